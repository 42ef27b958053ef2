//! The critical 16 × 16 lattice, driven by any stream of words: a test of those words, not of a scheme.
//!
//! Wolff's clusters use many words in a row for one decision each, and so feel correlations that Metropolis does not
//! (Ferrenberg, Landau and Wong, Phys. Rev. Lett. 69, 3382).

use super::kaufman;
use crate::assay::Assay;
use crate::{Estimator, Truth};

const EDGE: usize = 16;
const SITES: usize = EDGE * EDGE;
const TEMPERATURE: f64 = 2.269_185_314_213_022;
/// The measurements that are discarded at first.
const RELAXATION: u32 = 1000;

/// How the spins are updated.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Method {
    /// A word picks a site by its top bits, and the next decides.
    Metropolis,
    /// A word picks a site, and one more decides each bond of its cluster.
    Wolff,
}

/// That lattice, a row in each word.
pub(crate) struct Spins {
    method: Method,
    rows: [u16; EDGE],
    measured: u32,
}

fn neighbours(site: usize) -> [usize; 4] {
    let row = site - site % EDGE;
    [row + (site + 1) % EDGE, row + (site + EDGE - 1) % EDGE, (site + EDGE) % SITES, (site + SITES - EDGE) % SITES]
}

/// The words below this have the chance e^(−cost/T).
fn threshold(cost: f64) -> u32 {
    (libm::exp(-cost / TEMPERATURE) * 2f64.powi(32)) as u32
}

impl Spins {
    /// With all spins up.
    pub fn new(method: Method) -> Self {
        Self { method, rows: [0; EDGE], measured: 0 }
    }

    fn spin(&self, site: usize) -> u16 {
        self.rows[site / EDGE] >> (site % EDGE) & 1
    }

    fn flip(&mut self, site: usize) {
        self.rows[site / EDGE] ^= 1 << (site % EDGE);
    }

    fn energy(&self) -> f64 {
        let unlike = |y: usize| {
            (self.rows[y] ^ self.rows[y].rotate_left(1)).count_ones()
                + (self.rows[y] ^ self.rows[(y + 1) % EDGE]).count_ones()
        };
        2.0 * f64::from((0..EDGE).map(unlike).sum::<u32>()) / SITES as f64 - 2.0
    }

    /// A sweep, and the words that it took.
    fn sweep(&mut self, words: &[u32], thresholds: [u32; 2]) -> usize {
        for pair in words.chunks_exact(2).take(SITES) {
            let site = (pair[0] >> 24) as usize;
            let unlike = neighbours(site).iter().filter(|&&other| self.spin(other) != self.spin(site)).count();
            if thresholds.get(unlike).is_none_or(|&threshold| pair[1] < threshold) {
                self.flip(site);
            }
        }
        2 * SITES
    }

    /// A cluster, and the words that it took.
    fn cluster(&mut self, words: &[u32], stays_out: u32, open: &mut Vec<usize>) -> usize {
        let (first, mut taken) = ((words[0] >> 24) as usize, 1);
        let spin = self.spin(first);
        self.flip(first);
        open.push(first);
        while let Some(site) = open.pop() {
            for other in neighbours(site) {
                if self.spin(other) == spin {
                    if words[taken] < !stays_out {
                        self.flip(other);
                        open.push(other);
                    }
                    taken += 1;
                }
            }
        }
        taken
    }
}

impl Assay for Spins {
    fn reads_across(&self) -> bool {
        self.method == Method::Metropolis
    }

    /// The sums are of e and e².
    fn take(&mut self, mut words: &[u32]) -> [f64; 3] {
        let (mut sums, mut open, [to_break, to_flip @ ..]) = ([0.0; 3], Vec::new(), [2.0, 8.0, 4.0].map(threshold));
        while words.len() > 2 * SITES {
            words = &words[match self.method {
                Method::Metropolis => self.sweep(words, to_flip),
                Method::Wolff => self.cluster(words, to_break, &mut open),
            }..];
            self.measured = self.measured.saturating_add(1);
            if self.measured > RELAXATION {
                let energy = self.energy();
                sums = [sums[0] + 1.0, sums[1] + energy, sums[2] + energy * energy];
            }
        }
        sums
    }

    fn truths(&self) -> [Truth; 2] {
        let (exact, source) = (kaufman::solve([EDGE as u32; 2], TEMPERATURE), "Kaufman's solution at this size");
        let (names, resolutions) = match self.method {
            Method::Metropolis => (["metropolis-energy", "metropolis-specific-heat"], [0.05, 0.15]),
            Method::Wolff => (["wolff-energy", "wolff-specific-heat"], [0.01, 0.05]),
        };
        let energy = Estimator::derived(names[0], |mean| mean[1] / mean[0]);
        let heat = Estimator::derived(names[1], |mean| {
            SITES as f64 * (mean[2] / mean[0] - (mean[1] / mean[0]).powi(2)) / TEMPERATURE.powi(2)
        });
        [(energy, exact.energy, resolutions[0]), (heat, exact.specific_heat, resolutions[1])]
            .map(|(estimator, exact, resolution)| Truth { estimator, exact, source, resolution, bracketed: false })
    }
}
