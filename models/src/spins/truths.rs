//! What is exact in equilibrium.

use super::measure::{Meter, Moment::*, SHARERS};
use super::physics::{Kind, Physics};
use crate::ising2d::kaufman;
use crate::{Equilibrium, Estimator, Truth};

/// How closely a temperature must lie on the Nishimori line, in its reciprocal.
const ON_THE_LINE: f64 = 1e-6;

/// The energy per spin of a square lattice of 4 by 4, from all its states.
fn enumerated(physics: &Physics, temperature: f64) -> f64 {
    // A row is four bits. These move a state one site along x, and one along y.
    let (right, up) = (|state: u16| (state >> 1) & 0x7777 | (state << 3) & 0x8888, |state: u16| state.rotate_right(4));
    let energy = |state: u16| {
        let unlike = |a: u16, b: u16| (a ^ b).count_ones();
        let shells = [
            unlike(state, right(state)) + unlike(state, up(state)),
            unlike(state, up(right(state))) + unlike(right(state), up(state)),
        ];
        physics.energy(&[state.count_ones(), shells[0], shells[1]])
    };
    let least = (0..=u16::MAX).map(energy).fold(f64::MAX, f64::min);
    let weighted = (0..=u16::MAX).map(energy).map(|energy| (libm::exp(16.0 * (least - energy) / temperature), energy));
    let (total, sum) =
        weighted.fold((0.0, 0.0), |(total, sum), (weight, energy)| (total + weight, sum + weight * energy));
    sum / total
}

fn energy(physics: &Physics, temperature: f64) -> Option<(f64, &'static str)> {
    let ([near, far], nishimori) = (physics.strengths, libm::atanh(2.0 * physics.positive - 1.0));
    match (physics.kind, &physics.size[..]) {
        (Kind::Frustrated, [4, 4]) => Some((enumerated(physics, temperature), "the sum over all states")),
        _ if physics.field != 0.0 => None,
        (Kind::Frustrated, &[width, height]) if far == 0.0 && kaufman::RANGE.contains(&(temperature / near.abs())) => {
            Some((
                near.abs() * kaufman::solve([width, height], temperature / near.abs()).energy,
                "Kaufman's solution at this size",
            ))
        }
        (Kind::Glass, _) if (nishimori.abs() * temperature - 1.0).abs() < ON_THE_LINE => {
            Some((-3.0 * libm::tanh(temperature.recip()), "Nishimori's energy, −tanh β a bond"))
        }
        _ => None,
    }
}

impl Meter {
    /// Of one temperature, for runs of so many samples.
    pub fn equilibrium(&self, temperature: f64, samples: u32) -> Equilibrium {
        let truth =
            |estimator, (exact, source), resolution| Truth { estimator, exact, source, resolution, bracketed: false };
        let ratio = |name, [above, below]: [usize; 2], factor: f64| {
            Estimator::derived(name, move |mean| factor * mean[above] / mean[below])
        };
        let mut truths = Vec::new();
        if temperature > 0.0 {
            let identity = ratio("local-field", [SpinTimesField, FieldTanhField].map(|moment| self.at(moment)), 1.0);
            truths.push(truth(identity, (1.0, "the identity ⟨s f⟩ = ⟨f tanh βf⟩ for the local field f"), 0.01));
            let exact = energy(&self.physics, temperature).filter(|found| found.0 != 0.0);
            truths.extend(exact.map(|exact| truth(self.plain("energy", Energy), exact, 0.01)));
        }
        if temperature > 0.0 && self.replicas > 1 && samples.is_multiple_of(SHARERS) {
            let spread = ratio("independence", [MeanNoise2, Noise2].map(|moment| self.at(moment)), SHARERS.into());
            truths.push(truth(
                spread,
                (1.0, "the thermal noise of 32 samples adds up as that of independent ones"),
                0.1,
            ));
        }
        // The replicas of a cold start begin as one, and those of a hot start apart, so their overlaps close in from both sides.
        let witnesses = [("energy", Energy), ("the order parameter", Order2), ("link_overlap", LinkOverlap)];
        Equilibrium {
            starts: ("start", ["hot", "cold"]),
            relaxation: self.physics.relaxation(),
            witnesses: witnesses.into_iter().map(|(name, moment)| self.plain(name, moment)).collect(),
            truths,
            excuse: "it takes T > 0; an exact energy 4x4 sites, J2 = h = 0, or the Nishimori line; and independence two replicas of a multiple of 32 samples",
        }
    }
}
