//! Whether the words of neighbouring streams go together.

use spincheck_kernels::backend::Cpu;
use spincheck_kernels::lattice::Panel;
use spincheck_kernels::rng::{Rng, Seed};
use statrs::distribution::{Binomial, Discrete};

use super::battery::{Frequency, Test, Triples, fit, least};
use crate::Result;

/// Three neighbours, each so many words after the last, fill a cube evenly. Two differ in each bit half the time, and
/// in as many bits at once as chance has it.
pub struct Neighbours {
    distance: usize,
    triples: Triples,
    differences: Frequency,
    weights: [u64; 33],
}

impl Neighbours {
    pub fn new(distance: usize) -> Self {
        Self { distance, triples: Triples::new(), differences: Frequency::new(), weights: [0; 33] }
    }
}

impl Test for Neighbours {
    fn take(&mut self, block: &[u32], number: u64) {
        let (far, mut triples) = (self.distance, Vec::with_capacity(block.len() / 3));
        for words in block.chunks_exact(3 * far) {
            triples.extend((0..far).map(|first| [words[first], words[first + far], words[first + 2 * far]]));
        }
        let differences: Vec<_> = triples.iter().map(|[a, b, c]| [a ^ b, b ^ c]).collect();
        self.triples.take(triples.as_flattened(), number);
        self.differences.take(differences.as_flattened(), number);
        differences.as_flattened().iter().for_each(|word| self.weights[word.count_ones() as usize] += 1);
    }

    fn p_value(&self) -> f64 {
        let law = Binomial::new(0.5, 32).expect("a half is a probability");
        let weights = fit((0..).map(|weight| law.pmf(weight)).zip(self.weights));
        least([self.triples.p_value(), self.differences.p_value(), weights].into_iter())
    }
}

/// The bundles along a row of the lattice that is sampled. Along every other axis there are three.
const COLUMNS: usize = 48;

/// The words of the checkerboard kernel on 3072 × 12 sites, in three runs under each of three consecutive seeds.
pub struct Layout([Panel; 3]);

impl Layout {
    /// Each axis, and the words from one neighbour to the next along it.
    pub const AXES: [(&str, usize); 5] = [
        ("places", Panel::WORDS),
        ("rows", COLUMNS * Panel::WORDS),
        ("runs", 3 * COLUMNS * Panel::WORDS),
        ("seeds", 9 * COLUMNS * Panel::WORDS),
        ("times", 27 * COLUMNS * Panel::WORDS),
    ];
    /// The words of three sweeps.
    pub const WORDS: usize = 81 * COLUMNS * Panel::WORDS;

    pub fn new(rng: Rng) -> Result<Self> {
        let host = Cpu::new(None, None)?;
        let [a, b, c] = [0, 1, 2].map(|later| {
            Panel::new(Rng { seed: Seed(rng.seed.0.wrapping_add(later)), ..rng }, 3, [COLUMNS as u32, 3], &host)
        });
        Ok(Self([a?, b?, c?]))
    }

    /// The next three sweeps.
    pub fn words(&mut self) -> Vec<u32> {
        (0..9).map(|turn| self.0[turn % 3].sweep()).collect::<Vec<_>>().concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::tests::philox;

    #[test]
    fn a_likeness_along_one_axis_shows_there_and_nowhere_else() {
        for (spoilt, (_, far)) in Layout::AXES.into_iter().enumerate() {
            let mut words = philox(1, Layout::WORDS);
            for place in (0..words.len()).filter(|place| place / far % 3 == 1) {
                words[place] = words[place] & !0x400 | words[place - far] & 0x400;
            }
            let is_caught = |(_, far)| {
                let mut test = Neighbours::new(far);
                test.take(&words, 0);
                test.p_value() < 1e-6
            };
            assert_eq!(Layout::AXES.map(is_caught), std::array::from_fn(|axis| axis == spoilt));
        }
    }
}
