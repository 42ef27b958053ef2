//! Philox4x32-10, and how its counters are dealt out.
//!
//! A counter-based generator has no state: a block of four words is a keyed bijection of its address. The
//! address is seed, system, time, place, purpose and draw, never a thread, so every backend and every cut of
//! a lattice sees the same numbers. The generator is that of Salmon, Moraes, Dror and Shaw (SC 2011).

use crate::{Scalar, Word};

const MULTIPLIERS: [u32; 2] = [0xD251_1F53, 0xCD9E_8D57];
const KEY_STEPS: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];

/// The rounds of the default generator.
pub(crate) const ROUNDS: u32 = 10;

/// The blocks that [`Stream::opening`] draws at once.
pub const OPENING_BLOCKS: usize = 7;

/// Philox4x32-10 of `N` counters under one key. Their rounds are interleaved, to hide the multiplier's latency.
#[inline(always)]
pub fn philox<W: Word, const N: usize>(counters: [[W; 4]; N], key: [W; 2]) -> [[W; 4]; N] {
    in_rounds(counters, key, ROUNDS)
}

#[inline(always)]
fn in_rounds<W: Word, const N: usize>(counters: [[W; 4]; N], key: [W; 2], rounds: u32) -> [[W; 4]; N] {
    // Not a loop, so that the work that the counters have in common shows, whatever the compiler would unroll.
    let state = round(round(round(round((counters, key)))));
    let state = if rounds > 4 { round(round(round(state))) } else { state };
    if rounds > 7 { round(round(round(state))).0 } else { state.0 }
}

#[inline(always)]
fn round<W: Word, const N: usize>((mut blocks, key): ([[W; 4]; N], [W; 2])) -> ([[W; 4]; N], [W; 2]) {
    for block in &mut blocks {
        let [a, b, c, d] = *block;
        let (high_a, low_a) = a.mul_wide(a.splat(MULTIPLIERS[0]));
        let (high_c, low_c) = c.mul_wide(c.splat(MULTIPLIERS[1]));
        *block = [high_c ^ b ^ key[0], low_c, high_a ^ d ^ key[1], low_a];
    }
    (blocks, [key[0] + KEY_STEPS[0], key[1] + KEY_STEPS[1]])
}

/// The key of all the random numbers of a case.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Seed(pub u64);

impl Seed {
    /// The two words of the Philox key.
    pub fn key(self) -> [u32; 2] {
        [self.0 as u32, (self.0 >> 32) as u32]
    }

    /// The `index`-th of a family of unrelated seeds.
    pub fn child(self, index: u32) -> Self {
        let zero = Scalar(0);
        let moment = Moment::new(self, 0, zero);
        let [low, high, ..] = moment.stream(Purpose::Child, zero, Scalar(index)).block(zero);
        Self(u64::from(high.0) << 32 | u64::from(low.0))
    }
}

/// What random numbers are for. Two purposes never share a counter.
#[derive(Debug, Clone, Copy)]
pub enum Purpose {
    /// Deriving a seed.
    Child,
    /// The number of attempts in a unit of time.
    Clock,
    /// A worker's attempts on random sites.
    Pick,
    /// Where the tiles lie, and the order of their parts.
    Origin,
    /// The part of a tile that a single hit goes to.
    Part,
    /// Waiting times.
    Wait,
    /// The initial state of another generator.
    State,
    /// A swap of temperatures.
    Swap,
    /// The couplings along an axis.
    Bond(usize),
    /// The initial state of a colour.
    Start(usize),
    /// The update of a colour.
    Sweep(usize),
}

impl Purpose {
    /// The top byte of the counter word whose other 24 bits number the draws.
    #[inline(always)]
    fn tag(self) -> u32 {
        let byte = match self {
            Self::Child => 0,
            Self::Clock => 1,
            Self::Pick => 2,
            Self::Origin => 3,
            Self::Part => 4,
            Self::Wait => 5,
            Self::State => 6,
            Self::Swap => 7,
            Self::Bond(axis) => 8 + axis as u32,
            Self::Start(colour) => 16 + colour as u32,
            Self::Sweep(colour) => 32 + colour as u32,
        };
        byte << 24
    }
}

/// A seed and a time: the part of an address that all places share.
#[derive(Clone, Copy)]
pub struct Moment<W> {
    /// See [`Seed::key`].
    pub key: [W; 2],
    /// Sweeps completed.
    pub time: W,
    /// Of Philox: 4, 7 or 10.
    pub rounds: u32,
}

impl<W: Word> Moment<W> {
    /// A moment of the default generator, in words like `zero`.
    #[inline(always)]
    pub fn new(seed: Seed, time: u32, zero: W) -> Self {
        let [low, high] = seed.key();
        Self { key: [zero + low, zero + high], time: zero + time, rounds: ROUNDS }
    }

    /// The numbers of one place in one system.
    #[inline(always)]
    pub fn stream(self, purpose: Purpose, system: W, place: W) -> Stream<W> {
        Stream { moment: self, tag: purpose.tag(), system, place }
    }
}

/// Up to 2²⁴ blocks that belong to one place, time and purpose.
#[derive(Clone, Copy)]
pub struct Stream<W> {
    moment: Moment<W>,
    tag: u32,
    system: W,
    place: W,
}

impl<W: Word> Stream<W> {
    /// The first round multiplies words 0 and 2. With the draw in word 1 and the time in word 2, five of a
    /// block's twenty products are common to all draws of a place, or to all places.
    #[inline(always)]
    fn counter(&self, draw: W) -> [W; 4] {
        [self.place, draw | self.tag, self.moment.time, self.system]
    }

    /// The block numbered `draw`.
    #[inline(always)]
    pub fn block(&self, draw: W) -> [W; 4] {
        in_rounds([self.counter(draw)], self.moment.key, self.moment.rounds)[0]
    }

    /// The first [`OPENING_BLOCKS`] blocks, a few at a time so that they fit a CPU's registers.
    #[inline(always)]
    pub fn opening(&self) -> [[W; 4]; OPENING_BLOCKS] {
        let (zero, Moment { key, rounds, .. }) = (self.place.splat(0), self.moment);
        let [a, b] = in_rounds([self.counter(zero), self.counter(zero + 1)], key, rounds);
        let [c, d] = in_rounds([self.counter(zero + 2), self.counter(zero + 3)], key, rounds);
        let [e, f, g] =
            in_rounds([self.counter(zero + 4), self.counter(zero + 5), self.counter(zero + 6)], key, rounds);
        [a, b, c, d, e, f, g]
    }
}
