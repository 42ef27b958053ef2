//! What a model tells a lattice.

use crate::Word;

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

/// An update rule for sites of one bit.
///
/// It is pure and bit-sliced: each bit of its words is another site, and it draws no random numbers. So one
/// rule serves schemes that update 32 sites at a stroke, and those that pick one. Neighbours come in the order
/// −x, +x, −y, +y. Mark `propose` and `tally` as `#[inline(always)]`.
pub trait Rule: Send + Sync + 'static {
    /// One mask for each class but the first.
    type Classes<W: Word>: Masks<W>;
    /// One mask for each thing counted.
    type Tallies<W: Word>: Masks<W>;

    /// The probability of a flip in each class. It is honoured to 2⁻³².
    fn chances(&self) -> Vec<f64>;

    /// Classes the sites by their surroundings.
    fn propose<W: Word>(&self, site: W, neighbours: [W; 4]) -> Proposal<W, Self::Classes<W>>;

    /// Marks the sites that a measurement counts.
    fn tally<W: Word>(&self, site: W, neighbours: [W; 4]) -> Self::Tallies<W>;
}
