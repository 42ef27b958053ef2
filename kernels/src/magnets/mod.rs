//! Spins of any kind, with any couplings, in one to three dimensions and under every scheme.
//!
//! A spin is a few words, or one bit of a word whose other bits are the same site of systems with the same couplings.
//! Each update is worked out on its own, which is some ten times as slow as the bit-sliced rules of
//! [`spins`](crate::spins). Under tempering the systems stay where they are, and trade temperatures.

mod colours;
mod layout;
mod picks;
mod running;
mod site;
mod sums;
mod swaps;

pub use layout::{Layout, MAX_BONDS};
pub use swaps::energy_weights;

use crate::Floats;
use crate::grid::Scheme;
use crate::rng::Rng;
use crate::spins::Tempering;

/// The most words of a spin, and the most sums of a measurement.
pub const SPIN_WORDS: usize = 6;
#[allow(missing_docs)]
pub const TERMS: usize = 17;

// The buffers. The state is the spins, and then their clocks or a copy of them. The fixed words are the tables of
// waits, that of the clock, and the couplings. The books are laid out by `swaps::Books`.
const STATE: usize = 0;
const FIXED: usize = 1;
const BOOKS: usize = 2;
const LOG: usize = 3;

/// What a rule sees of one site. Bond 2k + 1 leads along step k of the [`Layout`], and bond 2k back.
pub trait Site<W> {
    /// The words of its spin.
    fn own(&self) -> [W; SPIN_WORDS];

    /// How many it has.
    fn bonds(&self) -> usize;

    /// Those at the other end of a bond.
    fn neighbour(&self, bond: usize) -> [W; SPIN_WORDS];

    /// That bond's coupling.
    fn coupling(&self, bond: usize) -> W;

    /// Where it lies.
    fn coordinates(&self) -> [W; 3];

    /// The systems in a word, from its lowest bit on.
    fn bits(&self) -> u32;

    /// A word of the [`Magnet::heat`] of one of them.
    fn heat(&self, bit: u32, word: usize) -> W;

    /// Its random words: one block for a spin of several words, and else a block for each four bits.
    fn block(&self, number: u32) -> [W; 4];

    /// Minus the logarithm of a random word's share of 2³², in [`TICKS`](crate::rng::TICKS).
    fn wait(&self, random: W) -> W;
}

/// A kind of spin with its update rule. Mark the methods on words as `#[inline(always)]`.
pub trait Magnet: Clone + Send + Sync + 'static {
    /// Of a spin. If 1, it is a bit.
    const WORDS: usize;
    /// Whether it calculates in double precision.
    const IS_DOUBLE: bool = false;

    /// All that the rule needs to know of a temperature.
    fn heat(&self, temperature: f64) -> [u32; 2];

    /// A random spin, or else one that points up.
    fn start<W: Floats>(&self, random: [W; 4], is_random: bool) -> [W; SPIN_WORDS];

    /// The site's new spin.
    fn update<W: Floats>(&self, site: &impl Site<W>) -> [W; SPIN_WORDS];

    /// What a site adds to the first so many sums of its system, given the same site of the next replica. These are
    /// signed, and at most 2³⁰. The first is the energy.
    fn terms<W: Floats>(&self, site: &impl Site<W>, twin: &impl Site<W>, count: usize) -> [W; TERMS];
}

/// An order of updates.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// The colours in turn.
    Colours,
    /// A planted fault: all of them from the old state.
    AllAtOnce,
    /// Sites at random.
    Picks(Scheme),
}

/// The couplings, as the rule takes them.
#[derive(Clone, Copy)]
pub enum Couplings<'a> {
    /// Those along each step, the same everywhere.
    Uniform([u32; MAX_BONDS / 2]),
    /// Gives those from a site of a sample along each axis. Sites are numbered with x fastest.
    Quenched(&'a (dyn Fn(u32, u32) -> [u32; 3] + Sync)),
}

/// Everything that decides a trajectory, but for the couplings.
pub struct Spec<M> {
    /// The systems.
    pub layout: Layout,
    /// The order of updates.
    pub order: Order,
    /// The rule.
    pub rule: M,
    /// Another, which draws no random numbers, and the colour sweeps of it that follow each sweep of the first.
    pub relaxation: (M, u32),
    /// Whether spins start at random.
    pub random_start: bool,
    /// Of each rung.
    pub temperatures: Vec<f64>,
    /// If there are several. See [`energy_weights`].
    pub tempering: Option<Tempering>,
    /// The terms that a measurement sums.
    pub terms: usize,
    /// The random numbers, which must come by counter.
    pub rng: Rng,
}
