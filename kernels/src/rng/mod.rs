//! Random numbers: the generators, and how their words reach the places of a lattice. They do so in one of three ways.
//!
//! - A *counter-based* generator is asked for a block of four words by its address (`philox`).
//! - A generator of a few words is *held* at each place, which draws its blocks in order, and only as it needs them.
//! - A *wheel* of many words serves a row of places. Before each pass it fills a buffer with a fixed number of blocks
//!   for each: first the first word of every place, then the second, and so on.
//!
//! Places and rows depend on the case alone, so each way gives one trajectory on every backend. What all workers must
//! agree on, such as the origin of the tiles, always comes by counter.

mod algorithms;
mod bank;
mod deal;
mod gpu;
mod philox;
mod polynomial;
mod seeding;
mod sequence;
mod skip;
mod wait;

pub use algorithms::Algorithm;
pub use philox::{Moment, OPENING_BLOCKS, Purpose, Seed, Stream, philox};
pub use polynomial::shortest_recurrence;
pub use seeding::Seeding;
pub use sequence::Sequence;
pub use skip::Skip;
pub use wait::TICKS;
pub(crate) use wait::{LONGEST_WAIT, STRETCHES, WAIT_TABLES, wait};
pub(crate) use {bank::Bank, bank::Till, deal::Deal, deal::Starts, gpu::Store, gpu::Tap, philox::ROUNDS};

use crate::{Error, Result, Word};

/// All that decides the random numbers of a case.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Rng {
    pub algorithm: Algorithm,
    pub seeding: Seeding,
    pub seed: Seed,
}

impl Rng {
    /// The default generator.
    pub fn philox(seed: Seed) -> Self {
        Self { algorithm: Algorithm::Philox, seeding: Seeding::Distinct, seed }
    }

    /// The same under a [child](Seed::child) of its seed.
    pub fn child(self, index: u32) -> Self {
        Self { seed: self.seed.child(index), ..self }
    }

    /// Whether any block can be had at any time. Under a bad seeding, Philox is stepped like the others.
    pub fn is_counted(self) -> bool {
        self.algorithm.rounds().is_some() && self.seeding == Seeding::Distinct
    }

    /// Refuses a generator that is not.
    pub fn check_counted(self) -> Result<()> {
        let why = "this case draws its numbers out of order, so it takes only a counter-based generator; \
                   use --rng philox with distinct seeding, or a --scheme that `spincheck list` does not exclude";
        if self.is_counted() { Ok(()) } else { Err(Error::Input(why.into())) }
    }

    /// The rounds of whatever comes by counter.
    pub(crate) fn rounds(self) -> u32 {
        self.algorithm.rounds().unwrap_or(ROUNDS)
    }

    /// A moment in words like `zero`.
    #[inline(always)]
    pub fn moment<W: Word>(self, time: u32, zero: W) -> Moment<W> {
        Moment { rounds: self.rounds(), ..Moment::new(self.seed, time, zero) }
    }
}

/// Where a bundle gets its blocks, if not by counter.
pub(crate) trait Supply<W> {
    /// The first [`OPENING_BLOCKS`] of a pass.
    fn opening(&self) -> Option<[[W; 4]; OPENING_BLOCKS]>;

    /// The next, which is number `draw`. A lane where `wanted` is zero gets any words, and uses up none.
    fn block(&self, draw: W, wanted: W) -> Option<[W; 4]>;
}
