//! The arithmetic of one layer.
//!
//! A layer holds one colour: in row y of layer k, the sites x = 2j + (y + k) mod 2. Four consecutive ones make a
//! *quad*, which takes one Philox block. A row is stored as four *planes*, the first times of all quads of all
//! systems, then the second, and so on, so that neighbouring threads and lanes read neighbouring words.

use crate::rng::wait;
use crate::rng::{Moment, Purpose};
use crate::{Divisor, Word};

#[derive(Debug, Clone, Copy)]
pub(super) struct Shape {
    pub width: u32,
    pub height: u32,
    /// The quads in a row of one system.
    pub quads: u32,
    pub by_quads: Divisor,
    /// The place of the row's last site in its quad. Any places after it repeat the quad's first time.
    pub last: usize,
}

/// A quad's place. Its moment's time is the layer.
#[derive(Clone, Copy)]
pub(super) struct Quad<W> {
    pub moment: Moment<W>,
    pub system: W,
    pub column: W,
    pub y: W,
    /// Whether its sites have odd x, and so lie to the right of those of the layer below.
    pub odd: bool,
}

impl Shape {
    pub fn new([width, height]: [u32; 2]) -> Self {
        let quads = width.div_ceil(8);
        Self { width, height, quads, by_quads: Divisor::new(quads), last: (width as usize / 2 - 1) % 4 }
    }

    /// The times of a quad, from three rows of the layer below and the nearest time `beside` the middle one: the
    /// first of the next quad if the sites are odd, else the last of the quad before.
    #[inline(always)]
    pub fn rise<W: Word>(
        &self,
        quad: Quad<W>,
        [above, level, below]: [[W; 4]; 3],
        beside: W,
        entry: impl Fn(usize, W) -> W,
    ) -> [W; 4] {
        let Quad { moment, system, column, y, odd } = quad;
        let from_end = column ^ (self.quads - 1);
        let mut sides =
            if odd { [level[1], level[2], level[3], beside] } else { [beside, level[0], level[1], level[2]] };
        for (place, side) in sides.iter_mut().enumerate().take(3) {
            if odd && place == self.last {
                *side = from_end.if_zero(beside, *side);
            }
        }
        let mut times = moment.stream(Purpose::Wait, system, y * self.quads + column).block(y.splat(0));
        for place in 0..4 {
            let time = above[place].max(level[place]).max(below[place]).max(sides[place]) + wait(times[place], &entry);
            times[place] = if place > self.last { from_end.if_zero(times[0], time) } else { time };
        }
        times
    }

    /// The sites of one word of a row of [`Bits`](crate::Bits) that the layer lifts by the time `limit`.
    /// `time` reads the row, given a quad's column and a place in it; `odd` is 0 or 1.
    #[inline(always)]
    pub fn lifted<W: Word>(&self, word: W, odd: W, limit: W, time: impl Fn(W, u32) -> W) -> W {
        let mut sites = word.splat(0);
        for quad in 0..self.quads.min(4) {
            let column = (word * 4 + quad).min(word.splat(self.quads - 1));
            for place in 0..4 {
                sites = time(column, place).if_less(limit, sites | (1 << (8 * quad + 2 * place)), sites);
            }
        }
        (sites << odd) & self.live(word)
    }

    /// The same word of a flat surface whose lowest sites are about to be lifted by `layer`.
    #[inline(always)]
    pub fn flat<W: Word>(&self, word: W, y: W, layer: W) -> W {
        let (zero, low) = (word.splat(0), word.splat(0x5555_5555) << ((y ^ layer) & 1));
        low.blend(zero - ((layer >> 1) & 1), zero - (((layer + 1) >> 1) & 1)) & self.live(word)
    }

    #[inline(always)]
    fn live<W: Word>(&self, word: W) -> W {
        let words = self.width.div_ceil(32);
        (word ^ (words - 1)).if_zero(word.splat(u32::MAX >> (32 * words - self.width)), word.splat(u32::MAX))
    }
}
