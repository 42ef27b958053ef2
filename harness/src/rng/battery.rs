//! Significance tests of one stream. Each takes it a block at a time, and can give a p-value for all so far.
//!
//! Where a test has several statistics, its p-value is the least of theirs times their number.

use spincheck_kernels::rng::shortest_recurrence;
use statrs::distribution::{Binomial, ChiSquared, ContinuousCDF, Discrete, DiscreteCDF, Normal, Poisson};

use super::rank::rank_deficit;
use crate::stats::Fit;

/// The words of a block.
pub const BLOCK: usize = 1 << 20;
/// Tests that sort or eliminate take one block in so many.
pub const DEAR: u64 = 4;

pub trait Test: Send {
    /// `number` counts the blocks from 0.
    fn take(&mut self, block: &[u32], number: u64);

    fn p_value(&self) -> f64;
}

/// Every test, by name, for blocks that so many streams take turns to begin.
pub fn all(streams: usize) -> Vec<(&'static str, Box<dyn Test>)> {
    vec![
        ("bit-frequency", Box::new(Frequency::new())),
        ("repeats", Box::<Repeats>::default()),
        ("serial", Box::new(Triples::new())),
        ("gap", Box::new(Gaps { counts: [0; 128], open: 0 })),
        ("birthday-spacings", Box::<Birthdays>::default()),
        ("matrix-rank", Box::<Ranks>::default()),
        ("linear-complexity", Box::new(Complexity { shortest: usize::MAX, streams })),
        ("hamming-weight", Box::new(Weights(vec![0; 3usize.pow(TUPLE as u32)]))),
    ]
}

pub fn least(p_values: impl ExactSizeIterator<Item = f64>) -> f64 {
    (p_values.len() as f64 * p_values.fold(1.0, f64::min)).min(1.0)
}

/// The chance of a Poisson count so far out, on either side.
fn poisson(count: u64, mean: f64) -> f64 {
    let law = Poisson::new(mean).expect("a block has been taken");
    least([law.cdf(count), count.checked_sub(1).map_or(1.0, |fewer| law.sf(fewer))].into_iter())
}

/// Of counts against their chances, in any order.
pub fn fit(outcomes: impl Iterator<Item = (f64, u64)>) -> f64 {
    let (mut outcomes, mut fit) = (outcomes.collect::<Vec<_>>(), Fit::default());
    outcomes.sort_by(|a, b| a.0.total_cmp(&b.0));
    fit.add(outcomes.into_iter());
    fit.p_value().unwrap_or(1.0)
}

/// Sorts, and counts the values that equal the one before.
fn duplicates<T: Ord>(values: &mut [T]) -> u64 {
    values.sort_unstable();
    values.windows(2).filter(|pair| pair[0] == pair[1]).count() as u64
}

/// Each of the 32 bits is set half the time.
pub struct Frequency {
    bytes: [[u64; 256]; 4],
}

impl Frequency {
    pub fn new() -> Self {
        Self { bytes: [[0; 256]; 4] }
    }
}

impl Test for Frequency {
    fn take(&mut self, block: &[u32], _: u64) {
        for word in block {
            self.bytes.iter_mut().zip(word.to_le_bytes()).for_each(|(counts, byte)| counts[usize::from(byte)] += 1);
        }
    }

    fn p_value(&self) -> f64 {
        let words = self.bytes[0].iter().sum::<u64>() as f64;
        least((0..32usize).map(|bit| {
            let set: u64 =
                (0..256).filter(|byte| byte >> (bit % 8) & 1 == 1).map(|byte| self.bytes[bit / 8][byte]).sum();
            2.0 * Normal::standard().sf((2.0 * set as f64 - words).abs() / words.sqrt())
        }))
    }
}

/// The stream never comes back to its first four words, and single words recur as often as chance has it.
#[derive(Default)]
struct Repeats {
    /// Those four, and the last four read.
    first: u128,
    window: u128,
    returns: u64,
    found: u64,
    expected: f64,
}

impl Test for Repeats {
    fn take(&mut self, block: &[u32], number: u64) {
        let append = |window: u128, &word: &u32| window << 32 | u128::from(word);
        if number == 0 {
            self.first = block[..4].iter().fold(0, append);
        }
        for word in block {
            self.window = append(self.window, word);
            self.returns += u64::from(self.window == self.first);
        }
        if number.is_multiple_of(DEAR) {
            let mut words = block[..BLOCK / 2].to_vec();
            self.found += duplicates(&mut words);
            self.expected += (words.len() as f64).powi(2) / 2f64.powi(33);
        }
    }

    fn p_value(&self) -> f64 {
        if self.returns > 1 { 0.0 } else { poisson(self.found, self.expected) }
    }
}

/// Three words in a row fill a cube evenly, but not too evenly: by their top five bits, and by their lowest.
pub struct Triples([Vec<u64>; 2]);

impl Triples {
    pub fn new() -> Self {
        Self([vec![0; 1 << 15], vec![0; 1 << 15]])
    }
}

impl Test for Triples {
    fn take(&mut self, block: &[u32], _: u64) {
        for (counts, shift) in self.0.iter_mut().zip([27, 0]) {
            let cell = |triple: &[u32]| triple.iter().fold(0, |cell, word| cell << 5 | (word >> shift & 31) as usize);
            block.chunks_exact(3).for_each(|triple| counts[cell(triple)] += 1);
        }
    }

    fn p_value(&self) -> f64 {
        least(self.0.iter().map(|counts| {
            let (law, mean) = (
                ChiSquared::new(counts.len() as f64 - 1.0).expect("there are cells"),
                counts.iter().sum::<u64>() as f64 / counts.len() as f64,
            );
            let chi_squared = counts.iter().map(|&count| (count as f64 - mean).powi(2) / mean).sum();
            least([law.cdf(chi_squared), law.sf(chi_squared)].into_iter())
        }))
    }
}

/// The gaps between words in the lowest sixteenth are geometric. The last count is of those that get that long.
struct Gaps {
    counts: [u64; 128],
    open: usize,
}

impl Test for Gaps {
    fn take(&mut self, block: &[u32], _: u64) {
        for word in block {
            let ends = word >> 28 == 0 || self.open == self.counts.len() - 2;
            self.counts[self.open + usize::from(word >> 28 != 0)] += u64::from(ends);
            self.open = if ends { 0 } else { self.open + 1 };
        }
    }

    fn p_value(&self) -> f64 {
        let chance =
            |gap: usize| (15f64 / 16.0).powi(gap as i32) / if gap == self.counts.len() - 1 { 1.0 } else { 16.0 };
        fit(self.counts.iter().enumerate().map(|(gap, &count)| (chance(gap), count)))
    }
}

/// Among n days of a year of 2⁵², each from two words, equal spacings are Poisson with the mean n³/2⁵⁴ (Marsaglia).
#[derive(Default)]
struct Birthdays {
    found: u64,
    expected: f64,
}

impl Test for Birthdays {
    fn take(&mut self, block: &[u32], number: u64) {
        if number.is_multiple_of(DEAR) {
            let mut days: Vec<u64> =
                block.chunks_exact(2).map(|pair| u64::from(pair[0] >> 6) << 26 | u64::from(pair[1] >> 6)).collect();
            days.sort_unstable();
            self.found += duplicates(&mut days.windows(2).map(|pair| pair[1] - pair[0]).collect::<Vec<_>>());
            self.expected += (days.len() as f64).powi(3) / 2f64.powi(54);
        }
    }

    fn p_value(&self) -> f64 {
        poisson(self.found, self.expected)
    }
}

/// Matrices of 512² bits have nearly full rank: of whole words, of their lowest bits, and of their highest.
#[derive(Default)]
struct Ranks {
    matrices: u32,
    worst: usize,
}

impl Test for Ranks {
    fn take(&mut self, block: &[u32], number: u64) {
        for (shift, bits) in [(0, 32), (0, 1), (31, 1)].into_iter().filter(|_| number.is_multiple_of(DEAR)) {
            let packed = |words: &[u32]| {
                words.iter().fold(0, |packed, word| packed << bits | u64::from(word >> shift & u32::MAX >> (32 - bits)))
            };
            let rows = block.chunks(512 / bits).take(512).map(|row| row.chunks(64 / bits).map(packed).collect());
            (self.matrices, self.worst) = (self.matrices + 1, self.worst.max(rank_deficit(rows.collect())));
        }
    }

    /// A deficit of d or more has a chance below 4·2^(−d²).
    fn p_value(&self) -> f64 {
        (f64::from(self.matrices) * 4.0 * (-(self.worst.pow(2) as f64)).exp2()).min(1.0)
    }
}

/// Neither the lowest bits nor the highest follow a short linear recurrence.
struct Complexity {
    shortest: usize,
    streams: usize,
}

/// Over twice the state of the Mersenne Twister.
pub const COMPLEXITY_BITS: usize = 45_000;

impl Test for Complexity {
    fn take(&mut self, block: &[u32], number: u64) {
        for bit in [0, 31].into_iter().filter(|_| number.is_multiple_of(DEAR) && number / DEAR < self.streams as u64) {
            self.shortest = self
                .shortest
                .min(shortest_recurrence(block[..COMPLEXITY_BITS].iter().map(|word| word >> bit & 1 == 1)).len() - 1);
        }
    }

    /// No more than 2^(2L) strings have a complexity of L or less.
    fn p_value(&self) -> f64 {
        least(std::iter::repeat_n((2.0 * self.shortest as f64 - COMPLEXITY_BITS as f64).exp2(), 2 * self.streams))
    }
}

/// Whether a word has few set bits, about half or many says nothing about the next five.
struct Weights(Vec<u64>);

const TUPLE: usize = 6;

impl Test for Weights {
    fn take(&mut self, block: &[u32], _: u64) {
        let class = |word: &u32| usize::from(word.count_ones() > 14) + usize::from(word.count_ones() > 17);
        block
            .chunks_exact(TUPLE)
            .for_each(|words| self.0[words.iter().fold(0, |cell, word| 3 * cell + class(word))] += 1);
    }

    fn p_value(&self) -> f64 {
        let weights = Binomial::new(0.5, 32).expect("a half is a probability");
        let middle: f64 = (15..=17).map(|weight| weights.pmf(weight)).sum();
        let of_digit =
            |cell: usize, digit| if cell / 3usize.pow(digit) % 3 == 1 { middle } else { (1.0 - middle) / 2.0 };
        fit(self
            .0
            .iter()
            .enumerate()
            .map(|(cell, &count)| ((0..TUPLE as u32).map(|digit| of_digit(cell, digit)).product(), count)))
    }
}

#[cfg(test)]
mod tests {
    use rayon::prelude::*;

    use super::*;
    use crate::rng::neighbours::Neighbours;
    use crate::rng::tests::philox;

    /// Each test's p-value for a block of Philox, after `spoil`.
    fn p_values(seed: u64, spoil: impl Fn(&mut [u32])) -> Vec<(&'static str, f64)> {
        let mut block = philox(seed, BLOCK);
        spoil(&mut block);
        let judge = |(name, mut test): (_, Box<dyn Test>)| {
            test.take(&block, 0);
            (name, test.p_value())
        };
        all(1).into_iter().chain([("neighbours", Box::new(Neighbours::new(56)) as _)]).map(judge).collect()
    }

    #[test]
    fn no_test_gives_small_p_values_too_often() {
        let found: Vec<_> = (0..100).into_par_iter().map(|seed| p_values(seed, |_| ())).collect();
        for test in 0..found[0].len() {
            // Of 100 uniform values, more than 21 lie below 0.1 with a chance of 0.0003.
            assert!(found.iter().filter(|seed| seed[test].1 < 0.1).count() <= 21, "{}", found[0][test].0);
        }
    }

    #[test]
    fn each_test_catches_a_fault_of_its_kind() {
        type Fault = fn(&[u32], usize) -> u32;
        let faults: [Fault; 8] = [
            |words, at| words[at] | u32::from(at % 50 == 0) << 13,
            |words, at| words[at % 700_000],
            |words, at| if at % 30 == 2 { words[at - 1].wrapping_add(words[at - 2]) } else { words[at] },
            |words, at| if at % 20 == 5 && words[at - 5] >> 28 == 0 { words[at] >> 4 } else { words[at] },
            |words, at| words[at] & !0xF00,
            |words, at| if at >= 300 { words[at - 300] ^ words[at - 7] } else { words[at] },
            |words, at| if at >= 9000 { words[at] & !1 | (words[at - 9000] ^ words[at - 77]) & 1 } else { words[at] },
            |words, at| if at % 60 == 3 { words[at - 2].rotate_left(11) } else { words[at] },
        ];
        for (test, fault) in faults.into_iter().enumerate() {
            let (name, p) = p_values(1, |words| (0..BLOCK).for_each(|at| words[at] = fault(words, at)))[test];
            assert!(p < 1e-9, "{name}: {p}");
        }
    }
}
