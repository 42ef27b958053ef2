//! The couplings of a glass: drawn for each sample, or given in a file. They depend on no scheme or packing.

use std::f64::consts::TAU;
use std::sync::Arc;

use spincheck_kernels::Scalar;
use spincheck_kernels::rng::{Moment, Purpose, Seed};

use crate::bonds::Table;

/// Gaussian couplings are multiples of this, and none is larger than the second.
const GRAIN: f64 = 1.0 / (1 << 20) as f64;
const LARGEST: f64 = 7.0;

#[derive(Clone)]
pub(super) enum Disorder {
    /// ±1, with this chance of +1.
    Signs(f64),
    Gauss,
    /// Every run has the same samples.
    Given(Arc<Table>),
}

impl Disorder {
    pub fn strongest(&self) -> f64 {
        match self {
            Self::Signs(_) => 1.0,
            Self::Gauss => LARGEST,
            Self::Given(table) => table.strongest,
        }
    }

    /// The signs of a sample's couplings along an axis, from the site 32 n on. A set bit is a negative one.
    pub fn signs(&self, seed: Seed, sample: u32, axis: usize, word: u32) -> u32 {
        let stream = Moment::new(seed, 0, Scalar(0)).stream(Purpose::Bond(axis), Scalar(sample), Scalar(word));
        match self {
            Self::Signs(0.5) => stream.block(Scalar(0))[0].0,
            Self::Signs(positive) => (0..8)
                .flat_map(|block| stream.block(Scalar(block)))
                .fold(0, |signs, random| signs << 1 | u32::from(f64::from(random.0) >= positive * 2f64.powi(32))),
            _ => (0..32).map(|bit| u32::from(self.from(seed, sample, 32 * word + bit)[axis] < 0.0) << bit).sum(),
        }
    }

    /// The couplings from a site of a sample along each axis.
    pub fn from(&self, seed: Seed, sample: u32, site: u32) -> [f64; 3] {
        match self {
            Self::Signs(_) => [0, 1, 2]
                .map(|axis| 1.0 - 2.0 * f64::from(self.signs(seed, sample, axis, site / 32) >> (site % 32) & 1)),
            Self::Given(table) => table.from(sample, site),
            // Box and Muller's method.
            Self::Gauss => {
                let stream = Moment::new(seed, 0, Scalar(0)).stream(Purpose::Bond(0), Scalar(sample), Scalar(site));
                let [a, b, c, d] = stream.block(Scalar(0)).map(|word| (f64::from(word.0) + 0.5) / 2f64.powi(32));
                let ([first, second], (sin, cos)) =
                    ([a, c].map(|share| (-2.0 * libm::log(share)).sqrt()), libm::sincos(TAU * b));
                [first * cos, first * sin, second * libm::cos(TAU * d)]
                    .map(|coupling| (coupling / GRAIN).round() * GRAIN)
            }
        }
    }
}
