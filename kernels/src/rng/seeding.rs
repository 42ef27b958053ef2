//! Ways to start many streams of one generator: a sound one, and common mistakes.

use rayon::prelude::*;

use super::skip::coming;
use super::{Algorithm, Moment, Purpose, Rng, Seed, Skip};
use crate::Scalar;

/// 2⁶⁴ over the golden ratio. Its multiples spread around a cycle almost evenly, however many there are, and unlike
/// those of a power of two they leave the low bits of a congruence unlike.
const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;
/// The blocks between two shifted streams.
const SHIFT: usize = 250;

/// How the streams of a case are started.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantArray, strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Seeding {
    /// Each skips far ahead of the one before. Where a generator cannot skip, Philox draws each state.
    Distinct,
    /// All take the seed.
    Same,
    /// Each starts 1000 words after the one before.
    Shifted,
    /// The first word of the state counts up from stream to stream.
    Consecutive,
    /// Each adds its number to the seed, and so repeats a stream of the next seed.
    SeedPlusRank,
}

impl Rng {
    /// A state that Philox draws from the seed and a number.
    pub(super) fn drawn(self, number: u32) -> Vec<u32> {
        let (zero, moment) = (Scalar(0), Moment::new(self.seed, 0, Scalar(0)));
        let words = (0..).flat_map(|place| moment.stream(Purpose::State, Scalar(number), Scalar(place)).block(zero));
        words.take(self.algorithm.words()).map(|word| word.0).collect()
    }

    /// The first states of so many streams, one after another. None depends on how many follow it.
    pub fn states(self, streams: usize) -> Vec<u32> {
        let (algorithm, words) = (self.algorithm, self.algorithm.words());
        let mut states = self.drawn(0).repeat(streams);
        let mut each = |start: &(dyn Fn(u32, &mut [u32]) + Sync)| {
            states.par_chunks_mut(words).enumerate().for_each(|(stream, state)| start(stream as u32, state));
        };
        match self.seeding {
            Seeding::Same => {}
            Seeding::Consecutive => each(&|stream, state| state[0] = state[0].wrapping_add(stream)),
            Seeding::SeedPlusRank => each(&|stream, state| {
                state.copy_from_slice(&Self { seed: Seed(self.seed.0.wrapping_add(stream.into())), ..self }.drawn(0));
            }),
            Seeding::Shifted => (words..states.len()).step_by(words).for_each(|first| {
                states.copy_within(first - words..first, first);
                shift(algorithm, &mut states[first..][..words]);
            }),
            Seeding::Distinct if streams == 1 => {}
            Seeding::Distinct => match Skip::new(algorithm, stride(algorithm)) {
                Some(skip) => spread(skip, &mut states, words),
                None => each(&|stream, state| state.copy_from_slice(&self.drawn(stream))),
            },
        }
        states
    }
}

/// The blocks between two distinct streams: the golden part of a congruence's cycle, or of 2⁶⁴.
fn stride(algorithm: Algorithm) -> u64 {
    let cycle_bits = match algorithm {
        Algorithm::Randu => 27,
        Algorithm::Lcg32 => 30,
        Algorithm::Lcg64 => 62,
        _ => 64,
    };
    GOLDEN >> (64 - cycle_bits) | 1
}

/// Makes each state the one before it after a skip. The known ones are doubled, so that all threads have work.
fn spread(mut skip: Skip, states: &mut [u32], words: usize) {
    let mut known = words;
    while known < states.len() {
        let (early, late) = states.split_at_mut(known);
        late.par_chunks_mut(words).zip(early.par_chunks(words)).for_each(|(late, early)| {
            late.copy_from_slice(early);
            skip.apply(late);
        });
        (skip, known) = (skip.doubled(), 2 * known);
    }
}

fn shift(algorithm: Algorithm, state: &mut [u32]) {
    let steps = if algorithm.is_wheel() { 4 * SHIFT } else { SHIFT };
    let (states, pitch) = coming(algorithm, state, steps);
    state.copy_from_slice(&states[steps * pitch..][..state.len()]);
}
