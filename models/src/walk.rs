//! Random walks, which add up a correlation among many words in a row (Vattulainen, Ala-Nissila and Kankaala,
//! Phys. Rev. Lett. 73, 2513).

use crate::Truth;
use crate::assay::{Assay, of_means};

/// Odd, so that no walk ends where it began, and longer than the lags of common generators.
const STEPS: usize = 1001;

/// Walks in the plane. A word's top bit gives the step along x, and its next bit that along y.
pub(crate) struct Walks;

impl Assay for Walks {
    fn take(&mut self, words: &[u32]) -> [f64; 3] {
        let mut sums = [0.0; 3];
        for (walk, bit) in words.chunks_exact(STEPS).flat_map(|walk| [(walk, 31), (walk, 30)]) {
            let end =
                2.0 * f64::from(walk.iter().fold(0u32, |sum, word| sum.wrapping_add(word >> bit & 1))) - STEPS as f64;
            sums = [sums[0] + 1.0, sums[1] + end * end, sums[2] + f64::from(u8::from(end > 0.0))];
        }
        sums
    }

    fn truths(&self) -> [Truth; 2] {
        of_means(
            "the binomial law",
            [("walk-spread", STEPS as f64, STEPS.pow(2) as f64, 0.05), ("walk-side", 0.5, 1.0, 0.05)],
        )
    }
}
