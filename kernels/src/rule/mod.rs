//! What a model tells a traversal about sites of one bit.

mod accept;

pub(crate) use accept::{BLOCKS_PER_BUNDLE, Odds, Thresholds, WORDS_PER_BUNDLE};

use crate::{Scalar, Word};

/// For each axis, the neighbour before and the one after.
pub type Neighbours<W, const D: usize> = [[W; 2]; D];

/// A fixed number of words, that is, an array.
pub trait Masks<W>: Copy + AsRef<[W]> + AsMut<[W]> {
    /// How many.
    const COUNT: usize;
}

impl<W: Copy, const N: usize> Masks<W> for [W; N] {
    const COUNT: usize = N;
}

/// Which sites would flip, and how readily.
pub struct Proposal<W, C> {
    /// Sites that flip without a random number.
    pub certain: W,
    /// Each other site is in class `i + 1` for the last mask `i` that marks it, or in class 0 if none does.
    pub classes: C,
}

/// An update rule in `D` dimensions.
///
/// It is pure and bit-sliced: each bit of its words is another site, and it draws no random numbers. So one
/// rule serves schemes that update 32 sites at a stroke, and those that pick one.
/// Mark its methods on words as `#[inline(always)]`.
pub trait Rule<const D: usize>: Send + Sync + 'static {
    /// Whether the bits are the low end of an integer field, such as a height. The field's whole value, its
    /// *anchor*, is then kept for the site at the origin.
    const ANCHORED: bool = false;

    /// One mask for each class but the first.
    type Classes<W: Word>: Masks<W>;
    /// One mask for each thing counted.
    type Tallies<W: Word>: Masks<W>;

    /// The probability of a flip in each class. It is honoured to 2⁻³².
    fn chances(&self) -> Vec<f64>;

    /// Classes the sites by their surroundings. `odd` marks those whose coordinates have an odd sum.
    fn propose<W: Word>(&self, site: W, neighbours: Neighbours<W, D>, odd: W) -> Proposal<W, Self::Classes<W>>;

    /// Marks the sites that a measurement counts.
    fn tally<W: Word>(&self, site: W, neighbours: Neighbours<W, D>) -> Self::Tallies<W>;

    /// The anchor after an attempt at the origin, given that site and the next along x in their lowest bits.
    #[inline(always)]
    fn follow<W: Word>(&self, anchor: W, _site: W, _next: W) -> W {
        anchor
    }
}

/// How many things a rule counts.
pub fn tallies<const D: usize, R: Rule<D>>() -> usize {
    R::Tallies::<Scalar>::COUNT
}

/// For each count from 0 on, those of the `live` sites at which at least so many of the words are set.
#[inline(always)]
pub fn at_least<W: Word, const N: usize>(words: &[W], live: W) -> [W; N] {
    let mut counts = [live.splat(0); N];
    counts[0] = live;
    for &word in words {
        for count in (1..N).rev() {
            counts[count] = counts[count] | (counts[count - 1] & word);
        }
    }
    counts
}
