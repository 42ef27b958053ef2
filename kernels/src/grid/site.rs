//! Finding a site and its neighbours among the words of all the systems, to try it or to count it.

use super::Dynamics;
use super::schedule::wrapped;
use crate::rule::{Neighbours, Rule};
use crate::{Divisor, Word};

/// Where sites lie in memory.
pub(super) struct Shape<const D: usize> {
    pub size: [u32; D],
    pub row_words: u32,
    pub rows: u32,
    pub run_words: u32,
    /// Where the sites end, and a word for each run's anchor begins.
    pub anchors: u32,
    /// The words between neighbours along each axis but x.
    pub strides: [u32; D],
}

impl<const D: usize> Shape<D> {
    pub fn new(size: [u32; D], runs: u32) -> Self {
        let (row_words, rows) = (size[0].div_ceil(32), size[1..].iter().product());
        let strides = std::array::from_fn(|axis| size[..axis].iter().skip(1).product::<u32>() * row_words);
        Self { size, row_words, rows, run_words: rows * row_words, anchors: rows * row_words * runs, strides }
    }

    /// The bits of a row's word that are sites.
    pub fn live<W: Word>(&self, column: W) -> W {
        let last = u32::MAX >> (32 * self.row_words - self.size[0]);
        (column ^ (self.row_words - 1)).if_zero(column.splat(last), column.splat(u32::MAX))
    }

    /// The first word of the row that holds a site.
    #[inline(always)]
    pub fn row<W: Word>(&self, system: W, site: &[W; D]) -> W {
        let mut word = system * self.run_words;
        for (&coordinate, stride) in site.iter().zip(self.strides).skip(1) {
            word = word + coordinate * stride;
        }
        word
    }

    /// The words before and after `word`, which is at `coordinate` along an axis other than x.
    #[inline(always)]
    fn across<W: Word>(&self, word: W, axis: usize, coordinate: W) -> [W; 2] {
        let (stride, last) = (self.strides[axis], self.size[axis] - 1);
        [
            coordinate.if_zero(word + last * stride, word - stride),
            (coordinate ^ last).if_zero(word - last * stride, word + stride),
        ]
    }

    /// The rule's marks on one word of one row of all the systems. `row` counts from the first system's first.
    pub fn tally<W: Word, R: Rule<D>>(&self, rule: &R, row: W, column: W, load: impl Fn(W) -> W) -> R::Tallies<W> {
        let (word, last) = (row * self.row_words + column, self.row_words - 1);
        let (site, top) = (load(word), row.splat((self.size[0] - 1) % 32));
        let before = load(column.if_zero(word + last, word - 1)) >> column.if_zero(top, row.splat(31));
        let after = load((column ^ last).if_zero(word - last, word + 1)) << (column ^ last).if_zero(top, row.splat(31));
        let (mut neighbours, mut rest) = ([[(site << 1) | before, (site >> 1) | after]; D], row);
        for (axis, pair) in neighbours.iter_mut().enumerate().skip(1) {
            let coordinate;
            (rest, coordinate) = Divisor::new(self.size[axis]).divide(rest);
            *pair = self.across(word, axis, coordinate).map(&load);
        }
        let mut marks = rule.tally(site, neighbours);
        marks.as_mut().iter_mut().for_each(|mark| *mark = *mark & self.live(column));
        marks
    }
}

/// An attempt, as far as it does not depend on the state, and so can be prepared for many at once.
#[derive(Clone, Copy)]
pub(super) struct Pick<W, const D: usize> {
    pub word: W,
    /// The site's x, then those of its two neighbours along x, then its parity: one byte each, modulo 32.
    pub bits: W,
    /// The neighbours' words.
    pub around: Neighbours<W, D>,
    pub random: W,
}

impl<W: Word, const D: usize> Pick<W, D> {
    /// The attempt on the site at `offset` from the `origin` of a cell.
    #[inline(always)]
    pub fn new(shape: &Shape<D>, system: W, origin: [W; D], (offset, random): ([W; D], W)) -> Self {
        let (mut site, mut parity) = (origin, system.splat(0));
        for axis in 0..D {
            site[axis] = wrapped(origin[axis] + offset[axis], shape.size[axis]);
            parity = parity ^ site[axis];
        }
        let (row, x, width) = (shape.row(system, &site), site[0], shape.size[0]);
        let (word, before, after) = (row + (x >> 5), wrapped(x + (width - 1), width), wrapped(x + 1, width));
        let mut around = [[row + (before >> 5), row + (after >> 5)]; D];
        for axis in 1..D {
            around[axis] = shape.across(word, axis, site[axis]);
        }
        Self { word, bits: (x & 31) | ((before & 31) << 8) | ((after & 31) << 16) | (parity << 24), around, random }
    }

    /// The site's word, and the bit to flip in it, if any.
    #[inline(always)]
    pub fn attempt(&self, dynamics: &Dynamics<impl Rule<D>, D>, load: impl Fn(W) -> W) -> (W, W) {
        let (word, mut neighbours) = (load(self.word), self.around);
        for (axis, [before, after]) in neighbours.iter_mut().enumerate() {
            let shifts = if axis == 0 { [self.bits >> 8, self.bits >> 16] } else { [self.bits; 2] };
            (*before, *after) = (load(*before) >> shifts[0], load(*after) >> shifts[1]);
        }
        let proposal = dynamics.rule.propose(word >> self.bits, neighbours, self.bits >> 24);
        (word, dynamics.thresholds.accept_site(&proposal, word.splat(1), self.random) << self.bits)
    }

    /// Zero if the site is the origin of `system`.
    #[inline(always)]
    pub fn off_origin(&self, shape: &Shape<D>, system: W) -> W {
        (self.word - system * shape.run_words) | (self.bits & 31)
    }
}
