//! From counts of sites to observables, their averages, and the exact values of those.

use std::ops::RangeInclusive;

use spincheck_kernels::Result;
use spincheck_kernels::lattice::Lattice;

use super::{Physics, kaufman};
use crate::{Ensemble, Equilibrium, Estimator, Truth};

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

/// Outside these temperatures, rounding spoils the specific heat that Kaufman's formula gives.
const KAUFMAN_RANGE: RangeInclusive<f64> = 0.5..=100.0;

pub(super) struct Running {
    pub physics: Physics,
    pub lattice: Lattice,
}

impl Ensemble for Running {
    fn advance(&mut self, steps: u64) -> Result<()> {
        self.lattice.advance(steps)
    }

    fn observe(&mut self, times: &[u64]) -> Result<Vec<f64>> {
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
        let counts = self.lattice.observe(times)?;
        Ok(counts.chunks(self.lattice.tallies()).map(moments).collect::<Vec<_>>().into_flattened())
    }

    fn state_hash(&mut self) -> Result<u64> {
        self.lattice.state_hash()
    }

    /// Every ring of a periodic lattice has an even number of unlike bonds, and each unlike bond ends on one of
    /// the minority's spins.
    fn is_possible(&self, moments: &[f64]) -> bool {
        let sites = self.physics.sites();
        let bonds = moments[S_F] + moments[E];
        let (unlike, minority) =
            ((sites * (1.0 - bonds / 2.0)).round(), (sites * (1.0 - moments[ABS_M]) / 2.0).round());
        unlike % 2.0 == 0.0 && (0.0..=4.0 * minority).contains(&unlike)
    }

    fn parts(&self) -> u32 {
        self.lattice.slabs()
    }

    fn bytes(&self) -> f64 {
        self.lattice.bytes()
    }
}

fn plain(name: &'static str, moment: usize, span: f64) -> Estimator {
    Estimator { name, formula: Box::new(move |mean| mean[moment]), span }
}

fn derived(name: &'static str, formula: impl Fn(&[f64]) -> f64 + 'static) -> Estimator {
    Estimator { name, formula: Box::new(formula), span: f64::INFINITY }
}

impl Physics {
    fn energy(self) -> Estimator {
        plain("energy", E, 4.0 + 2.0 * self.field.abs())
    }

    fn specific_heat(self, name: &'static str) -> Estimator {
        derived(name, move |mean| self.sites() * (mean[E2] - mean[E].powi(2)) / self.temperature.powi(2))
    }

    pub(super) fn averages(self) -> Vec<Estimator> {
        vec![
            self.energy(),
            plain("magnetisation", M, 2.0),
            plain("abs_magnetisation", ABS_M, 1.0),
            self.specific_heat("specific_heat"),
            derived("susceptibility", move |mean| self.sites() * (mean[M2] - mean[ABS_M].powi(2)) / self.temperature),
            derived("binder", |mean| 1.0 - mean[M4] / (3.0 * mean[M2].powi(2))),
        ]
    }

    pub(super) fn equilibrium(self) -> Equilibrium {
        let (witnesses, truths, excuse) = if self.field != 0.0 && self.temperature > 0.0 {
            let identity = Truth {
                estimator: derived("local-field", |mean| mean[S_F] / mean[F_TANH_F]),
                exact: 1.0,
                source: "the identity ⟨s f⟩ = ⟨f tanh βf⟩ for the local field f",
                resolution: 0.01,
                bracketed: false,
            };
            // The identity holds in a metastable phase too, so it cannot tell whether the starts have met.
            let witnesses = vec![self.energy(), plain("magnetisation", M, 2.0)];
            (witnesses, vec![identity], "Kaufman's solution holds only for h = 0")
        } else if KAUFMAN_RANGE.contains(&self.temperature) {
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
    use spincheck_kernels::backend::{Cpu, Engine};
    use spincheck_kernels::rng::Seed;

    use super::*;
    use crate::ising2d::Ising2d;
    use crate::{Model, Params};

    #[test]
    fn a_miscounted_bond_is_not_a_possible_state() -> Result<()> {
        let params = Params::parse(Ising2d.about().keys, ["h=0.3"])?;
        let mut ensemble =
            Ising2d.configure(&[8], 1, &params, None)?.start(Engine::Cpu(Cpu::new(Some(1), None)?), Seed(1), 1)?;
        let mut moments = ensemble.observe(&[3])?;
        assert!(ensemble.is_possible(&moments));
        moments[E] += 2.0 / 64.0;
        assert!(!ensemble.is_possible(&moments));
        Ok(())
    }
}
