//! Moving a state far ahead, without the steps between.
//!
//! Steps of a linear congruence compose to another. Where a step is a matrix A over GF(2), Aⁿ = g(A) for the remainder
//! g of xⁿ by its characteristic polynomial, so the state far ahead is a sum of the next few (Haramoto, Matsumoto,
//! Nishimura, Panneton and L'Ecuyer, 2008). That polynomial is found from the generator's own words.

use super::algorithms::{HELD_WORDS, LCG32, LCG64, RANDU, WEYL_STEP, compose};
use super::polynomial::{Modulus, shortest_recurrence};
use super::sequence::Line;
use super::{Algorithm, Rng, Seed};
use crate::Scalar;
use crate::backend::{InstructionSet, Lanes, MAX_LANES, Task};

/// A number of blocks to pass over.
#[derive(Clone)]
pub struct Skip {
    algorithm: Algorithm,
    /// The factor and the increment of all the steps, for a congruence or for the counter of `xorwow`.
    affine: [u64; 2],
    /// For the others: the characteristic polynomial, and g.
    linear: Option<(Modulus, Vec<bool>)>,
}

impl Skip {
    /// Over so many blocks of four words, if the generator is linear.
    pub fn new(algorithm: Algorithm, blocks: u64) -> Option<Self> {
        let (step, is_binary) = match algorithm {
            Algorithm::Lcg64 => (LCG64, false),
            Algorithm::Lcg32 => (LCG32, false),
            Algorithm::Randu => (RANDU, false),
            Algorithm::Xorwow => ([1, WEYL_STEP.into()], true),
            Algorithm::TinyMt32 | Algorithm::Xoshiro256 | Algorithm::Mt19937 | Algorithm::R250 => ([1, 0], true),
            Algorithm::Philox | Algorithm::Philox7 | Algorithm::Philox4 | Algorithm::ParisiRapuano => return None,
        };
        let words = 4 * u128::from(blocks);
        let affine = (0..u128::BITS).rev().fold([1, 0], |power, bit| {
            compose(compose(power, power), if words >> bit & 1 == 1 { step } else { [1, 0] })
        });
        let linear = is_binary.then(|| {
            let (steps, any) = (64 * algorithm.words(), Rng { algorithm, ..Rng::philox(Seed(0)) }.drawn(0));
            let (states, pitch) = coming(algorithm, &any, steps);
            let bits = (1..steps + 1).map(|step| states[step * pitch] & 1 == 1);
            let modulus = Modulus::new(&shortest_recurrence(bits));
            let power = modulus.power(if pitch == 1 { words } else { blocks.into() });
            (modulus, power)
        });
        Some(Self { algorithm, affine, linear })
    }

    /// Over twice as many.
    pub fn doubled(self) -> Self {
        let linear = self.linear.map(|(modulus, power)| (modulus.clone(), modulus.square(&power, false)));
        Self { affine: compose(self.affine, self.affine), linear, ..self }
    }

    /// Moves a state on. Bits that no output depends on may come out otherwise than by stepping.
    pub fn apply(&self, state: &mut [u32]) {
        let moved = |whole: u64| compose(self.affine, [0, whole])[1];
        let Some((modulus, power)) = &self.linear else {
            let low = state[0] | u32::from(self.algorithm == Algorithm::Randu);
            let whole = moved(u64::from(state[state.len() - 1]) << 32 | u64::from(low));
            return state.copy_from_slice(&[whole as u32, (whole >> 32) as u32][..state.len()]);
        };
        let (states, pitch) = coming(self.algorithm, state, modulus.degree);
        InstructionSet::widest().run(Sum { states: &states, pitch, terms: power, sum: state });
        if self.algorithm == Algorithm::Xorwow {
            state[5] = moved(states[5].into()) as u32;
        }
    }
}

/// A state and the next so many, with the words from one to the next. A wheel steps by words, and the others by blocks.
pub(super) fn coming(algorithm: Algorithm, state: &[u32], steps: usize) -> (Vec<u32>, usize) {
    let (mut states, pitch) = if algorithm.is_wheel() {
        let mut line = Line::default();
        line.turn(algorithm, InstructionSet::widest(), &mut state.to_vec(), steps);
        (line.words, 1)
    } else {
        let mut states = [state, &vec![0; (steps + 1) * HELD_WORDS]].concat();
        let mut state = std::array::from_fn(|word| Scalar(states[word]));
        for next in states[HELD_WORDS..].as_chunks_mut().0.iter_mut().take(steps) {
            algorithm.block(&mut state);
            *next = state.map(|word| word.0);
        }
        (states, HELD_WORDS)
    };
    states.extend([0; SUMMED * MAX_LANES]);
    (states, pitch)
}

/// The registers that a sum is kept in, for as many words of a state at a time.
const SUMMED: usize = 8;

/// Adds up the states that a polynomial has terms for.
struct Sum<'a> {
    states: &'a [u32],
    pitch: usize,
    terms: &'a [bool],
    sum: &'a mut [u32],
}

impl Task for Sum<'_> {
    #[inline(always)]
    fn run<W: Lanes>(self, zero: W) {
        let (mut starts, mut count) = (vec![0; self.terms.len()], 0);
        for (step, &term) in self.terms.iter().enumerate() {
            starts[count] = step * self.pitch;
            count += usize::from(term);
        }
        for (first, part) in (0..).step_by(SUMMED * W::COUNT).zip(self.sum.chunks_mut(SUMMED * W::COUNT)) {
            let (mut sums, mut words) = ([zero; SUMMED], [0; SUMMED * MAX_LANES]);
            for start in &starts[..count] {
                let state = self.states[first + start..][..SUMMED * W::COUNT].chunks_exact(W::COUNT);
                for (sum, words) in sums.iter_mut().zip(state) {
                    *sum = *sum ^ zero.load(words);
                }
            }
            for (sum, words) in sums.into_iter().zip(words.chunks_exact_mut(W::COUNT)) {
                sum.store(words);
            }
            part.copy_from_slice(&words[..part.len()]);
        }
    }
}
