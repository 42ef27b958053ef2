//! Deposition and removal, bit-sliced.
//!
//! A height's parity is its site's, so bit 1 of the height is the whole state. A neighbour is the higher one if
//! the two bits are alike at an even site, or unlike at an odd one.

use spincheck_kernels::Word;
use spincheck_kernels::rule::{Neighbours, Proposal, Rule};

#[derive(Clone, Copy)]
pub(super) struct Octahedra {
    pub rise: f64,
    pub sink: f64,
}

impl Rule<2> for Octahedra {
    const ANCHORED: bool = true;

    /// Maxima, then minima.
    type Classes<W: Word> = [W; 2];
    type Tallies<W: Word> = [W; 0];

    fn chances(&self) -> Vec<f64> {
        vec![0.0, self.sink, self.rise]
    }

    #[inline(always)]
    fn propose<W: Word>(&self, site: W, [[a, b], [c, d]]: Neighbours<W, 2>, odd: W) -> Proposal<W, [W; 2]> {
        let (level, lower) = (!((a ^ b) | (a ^ c) | (a ^ d)), site ^ odd ^ a);
        Proposal { certain: site.splat(0), classes: [level & lower, level & !lower] }
    }

    fn tally<W: Word>(&self, _: W, _: Neighbours<W, 2>) -> [W; 0] {
        []
    }

    /// A site that has just moved is above its neighbours if it rose.
    #[inline(always)]
    fn follow<W: Word>(&self, height: W, site: W, next: W) -> W {
        (((height >> 1) ^ site) & 1).if_zero(height, ((site ^ next) & 1).if_zero(height - 2, height + 2))
    }
}
