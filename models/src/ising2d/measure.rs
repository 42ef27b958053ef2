//! From counts of sites to observables, their averages, and the exact values of those.

use spincheck_kernels::{Bits, Result};

use super::{Physics, kaufman};
use crate::sites::Sites;
use crate::{Ensemble, Equilibrium, Estimator, Truth, Visitor, Watcher};

pub(super) const OBSERVABLES: &[&str] = &["energy", "magnetisation", "abs_magnetisation"];

// The moments of one measurement, per spin. The local field f is h plus the four neighbours.
const E: usize = 0;
const M: usize = 1;
const ABS_M: usize = 2;
const E2: usize = 3;
const M2: usize = 4;
const M4: usize = 5;
const S_F: usize = 6;
const F_TANH_F: usize = 7;
pub(super) const MOMENTS: usize = 8;

/// Measurements are fetched in batches of about this many runs.
const BATCH_RUNS: usize = 1 << 17;

pub(super) struct Running {
    pub physics: Physics,
    pub runs: usize,
    pub sites: Sites,
}

impl Running {
    /// Every ring of a periodic lattice has an even number of unlike bonds, and each unlike bond ends on one of
    /// the minority's spins.
    fn is_possible(sites: f64, moments: &[f64]) -> bool {
        let bonds = moments[S_F] + moments[E];
        let (unlike, minority) =
            ((sites * (1.0 - bonds / 2.0)).round(), (sites * (1.0 - moments[ABS_M]) / 2.0).round());
        unlike % 2.0 == 0.0 && (0.0..=4.0 * minority).contains(&unlike)
    }
}

fn spins(bits: &Bits, run: u32, y: u32) -> Vec<i32> {
    (0..bits.width()).map(|x| if bits.get(run, y, x) { -1 } else { 1 }).collect()
}

impl Ensemble for Running {
    fn advance(&mut self, steps: u64) -> Result<()> {
        self.sites.advance(steps)
    }

    fn time(&self) -> f64 {
        self.sites.time()
    }

    fn watch(&mut self, times: &[u64], shown: &[u64], visit: Watcher) -> Result<()> {
        let (sites, h) = (self.physics.sites(), self.physics.field);
        let f_tanh_f = [4.0, 2.0, 0.0, -2.0, -4.0].map(|sum| (sum + h) * libm::tanh(self.physics.reduced(sum + h)));
        let rises = [0, 1, 2, 3].map(|down| (f_tanh_f[down + 1] - f_tanh_f[down]) / sites);
        let moments = |counts: &[u64]| {
            let m = (sites - 2.0 * counts[0] as f64) / sites;
            let bonds = 2.0 * (sites - (counts[1] + counts[2]) as f64) / sites;
            let e = -bonds - h * m;
            let risen: f64 = counts[3..].iter().zip(rises).map(|(&count, rise)| count as f64 * rise).sum();
            [e, m, m.abs(), e * e, m * m, m * m * m * m, 2.0 * bonds + h * m, f_tanh_f[0] + risen]
        };
        let mut values = Vec::new();
        let is_shown = |time: &u64| shown.binary_search(time).is_ok();
        for batch in times.split_inclusive(is_shown).flat_map(|times| times.chunks(BATCH_RUNS.div_ceil(self.runs))) {
            let counts = self.sites.tally(batch)?;
            for (&time, counts) in batch.iter().zip(counts.chunks(counts.len() / batch.len())) {
                values.clear();
                values.extend(counts.chunks(counts.len() / self.runs).map(moments));
                if is_shown(&time) {
                    self.sites.snapshots(&[time], &mut |_, bits| {
                        visit(
                            time,
                            values.as_flattened(),
                            Some(&|run, rows, visit| rows.for_each(|y| visit(&spins(bits, run, y)))),
                        );
                    })?;
                } else {
                    visit(time, values.as_flattened(), None);
                }
            }
        }
        Ok(())
    }

    fn snapshots(&mut self, times: &[u64], visit: Visitor<Bits>) -> Result<()> {
        self.sites.snapshots(times, visit)
    }

    fn state_hash(&mut self, time: u64) -> Result<u64> {
        self.sites.state_hash(time)
    }

    fn is_sound(&mut self) -> Result<bool> {
        let (mut sound, sites) = (true, self.physics.sites());
        self.observe(&[self.sites.open_time()], &mut |_, runs| {
            sound = runs.chunks(MOMENTS).all(|run| Self::is_possible(sites, run))
        })?;
        Ok(sound)
    }

    fn parts(&self) -> u32 {
        self.sites.slabs()
    }

    fn bytes(&self) -> f64 {
        self.sites.bytes()
    }
}

impl Physics {
    fn energy(self) -> Estimator {
        Estimator::plain("energy", E, 4.0 + 2.0 * self.field.abs())
    }

    fn specific_heat(self, name: &'static str) -> Estimator {
        Estimator::derived(name, move |mean| self.sites() * (mean[E2] - mean[E].powi(2)) / self.temperature.powi(2))
    }

    pub(super) fn averages(self) -> Vec<Estimator> {
        vec![
            self.energy(),
            Estimator::plain("magnetisation", M, 2.0),
            Estimator::plain("abs_magnetisation", ABS_M, 1.0),
            self.specific_heat("specific_heat"),
            Estimator::derived("susceptibility", move |mean| {
                self.sites() * (mean[M2] - mean[ABS_M].powi(2)) / self.temperature
            }),
            Estimator::derived("binder", |mean| 1.0 - mean[M4] / (3.0 * mean[M2].powi(2))),
        ]
    }

    pub(super) fn equilibrium(self) -> Equilibrium {
        let (witnesses, truths, excuse) = if self.field != 0.0 && self.temperature > 0.0 {
            let identity = Truth {
                estimator: Estimator::derived("local-field", |mean| mean[S_F] / mean[F_TANH_F]),
                exact: 1.0,
                source: "the identity ⟨s f⟩ = ⟨f tanh βf⟩ for the local field f",
                resolution: 0.01,
                bracketed: false,
            };
            // The identity holds in a metastable phase too, so it cannot tell whether the starts have met.
            let witnesses = vec![self.energy(), Estimator::plain("magnetisation", M, 2.0)];
            (witnesses, vec![identity], "Kaufman's solution holds only for h = 0")
        } else if kaufman::RANGE.contains(&self.temperature) {
            let (exact, source) = (kaufman::solve(self.size, self.temperature), "Kaufman's solution at this size");
            let truth =
                |estimator, exact, resolution, bracketed| Truth { estimator, exact, source, resolution, bracketed };
            let truths = vec![
                truth(self.energy(), exact.energy, 0.01, true),
                truth(self.specific_heat("specific-heat"), exact.specific_heat, 0.05, false),
            ];
            (vec![], truths, "it stands in for Kaufman's solution when h ≠ 0")
        } else {
            (vec![], vec![], "exact values are available for 0.5 ≤ T ≤ 100, or in a field for T > 0")
        };
        Equilibrium { starts: ("start", ["hot", "cold"]), relaxation: self.relaxation(), witnesses, truths, excuse }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_miscounted_bond_is_not_a_possible_state() {
        // One spin of 64 is down, with so many unlike bonds.
        let is_possible = |unlike: f64| {
            let (mut moments, bonds) = ([0.0; MOMENTS], 2.0 - unlike / 32.0);
            (moments[E], moments[S_F], moments[ABS_M]) = (-bonds, 2.0 * bonds, 62.0 / 64.0);
            Running::is_possible(64.0, &moments)
        };
        assert_eq!([4.0, 3.0, 6.0].map(is_possible), [true, false, false]);
    }
}
