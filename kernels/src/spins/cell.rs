//! One cell of a sheet: who its sites' neighbours are, and the update of one colour.

use super::layout::{Layout, Link, MAX_BONDS};
use super::{Around, SpinRule};
use crate::Word;
use crate::rng::{Stream, Supply};
use crate::rule::Odds;

/// A sheet's words, seen from one cell.
pub(super) trait Memory<W> {
    fn own(&self, colour: usize, row: usize) -> W;

    /// The word at the other end of a link, as it is stored.
    fn beside(&self, link: &Link) -> W;
}

pub(super) struct Cell<'a, W> {
    pub layout: &'a Layout,
    /// For each axis: zero if the cell is the first of its block, and zero if it is the last.
    pub gaps: [[W; 2]; 3],
}

impl<'a, W: Word> Cell<'a, W> {
    #[inline(always)]
    pub fn new(layout: &'a Layout, mut place: W) -> Self {
        let mut gaps = [[place; 2]; 3];
        for (axis, gaps) in gaps.iter_mut().enumerate() {
            let along;
            (place, along) = layout.by_edges[axis].divide(place);
            *gaps = [along, along ^ (layout.edges[axis] - 1)];
        }
        Self { layout, gaps }
    }

    /// What a shift along an axis adds to a place: within the block, and across its face. And the test for that.
    #[inline(always)]
    pub fn step(&self, axis: usize, shift: i32) -> (i32, i32, W) {
        let (stride, edge) = (self.layout.stride(axis) as i32, self.layout.edges[axis] as i32);
        (shift * stride, shift * stride * (1 - edge), self.gaps[axis][usize::from(shift > 0)])
    }

    /// A site, and its neighbours with the signs of their bonds. A set bit is a spin down, or a pull downwards.
    #[inline(always)]
    pub fn look(&self, memory: &impl Memory<W>, colour: usize, row: usize, signs: &Around<W>) -> (W, Around<W>) {
        let (site, layout) = (memory.own(colour, row), self.layout);
        let mut pulls = [site; MAX_BONDS];
        for (bond, pull) in pulls.iter_mut().enumerate() {
            if bond < 2 * layout.bonds.steps().len() {
                let link = &layout.links[colour][row][bond];
                let mut word = memory.beside(link);
                for axis in 0..3 {
                    if link.shift[axis] != 0 && layout.folds[axis] > 1 {
                        let is_ahead = link.shift[axis] > 0;
                        word =
                            self.gaps[axis][usize::from(is_ahead)].if_zero(layout.rotated(word, axis, is_ahead), word);
                    }
                }
                *pull = word ^ signs[bond];
            }
        }
        (site, pulls)
    }

    /// The new words of a colour. With `is_shared`, all samples of a word compare one random number.
    #[inline(always)]
    pub fn update<R: SpinRule>(
        &self,
        (rule, odds, is_shared): (&R, &impl Odds<W>, bool),
        memory: &impl Memory<W>,
        (colour, signs): (usize, &[Around<W>; 4]),
        (stream, supply): (Stream<W>, &impl Supply<W>),
    ) -> [W; 4] {
        let zero = signs[0][0].splat(0);
        let mut looks = [(zero, [zero; MAX_BONDS]); 4];
        for (row, look) in looks.iter_mut().enumerate() {
            *look = self.look(memory, colour, row, &signs[row]);
        }
        let [a, b, c, d] = looks;
        let proposals =
            [rule.propose(a.0, a.1), rule.propose(b.0, b.1), rule.propose(c.0, c.1), rule.propose(d.0, d.1)];
        let mut flips = [zero; 4];
        if is_shared {
            let random = match supply.opening() {
                Some(blocks) => blocks[0],
                None => stream.block(zero),
            };
            for row in 0..4 {
                flips[row] = odds.accept_word(&proposals[row], random[row]);
            }
        } else {
            flips = odds.accept_bundle(&proposals, [!zero; 4], stream, supply);
        }
        [a.0 ^ flips[0], b.0 ^ flips[1], c.0 ^ flips[2], d.0 ^ flips[3]]
    }
}
