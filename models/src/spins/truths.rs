//! What is exact in equilibrium.

use spincheck_kernels::rng::Seed;

use super::couplings::Disorder;
use super::measure::{Meter, Moment, Moment::*, SHARERS};
use super::physics::{Kind, Physics, Spin};
use crate::bonds::ahead;
use crate::ising2d::kaufman;
use crate::{Equilibrium, Estimator, Truth};

/// The most sites of a sample whose states are summed over.
const ENUMERATED_SITES: f64 = 16.0;
const KAUFMAN: &str = "Kaufman's solution at this size";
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

/// The mean energy per spin of one sample at each temperature. Given the spins of one colour, those of the other are
/// independent, so only the first are listed.
fn sample_energy(physics: &Physics, couplings: &[[f64; 3]]) -> Vec<f64> {
    let Physics { size, field, .. } = physics;
    let is_listed =
        |site: u32| size.iter().fold((site, 0), |(rest, sum), edge| (rest / edge, sum + rest % edge)).1 % 2 == 0;
    // For each other site, its neighbours' bits among those listed, and their couplings.
    let mut bonds = vec![Vec::new(); couplings.len() / 2];
    for (site, axis) in (0..couplings.len() as u32).flat_map(|site| (0..size.len()).map(move |axis| (site, axis))) {
        let [listed, other] =
            if is_listed(site) { [site, ahead(size, site, axis)] } else { [ahead(size, site, axis), site] };
        bonds[other as usize / 2].push((listed / 2, couplings[site as usize][axis]));
    }
    let at = |&temperature: &f64| {
        // The free energy and the mean energy of each other site, by the state of its neighbours.
        let of_site = |bonds: &Vec<(u32, f64)>| -> Vec<_> {
            let pull = |state: u32| {
                (0..).zip(bonds).map(move |(bit, bond)| bond.1 * (1.0 - 2.0 * f64::from(state >> bit & 1)))
            };
            let both = |f: f64| {
                [-f - temperature * libm::log1p(libm::exp(-2.0 * f / temperature)), -f * libm::tanh(f / temperature)]
            };
            (0..1 << bonds.len()).map(|state| both((pull(state).sum::<f64>() + field).abs())).collect()
        };
        let tables: Vec<_> = bonds.iter().map(of_site).collect();
        let of_state = |state: u32| {
            let own = -field * (bonds.len() as f64 - 2.0 * f64::from(state.count_ones()));
            bonds.iter().zip(&tables).fold([own; 2], |[free, mean], (bonds, table)| {
                let found =
                    table[(0..).zip(bonds).map(|(bit, bond)| (state >> bond.0 & 1) << bit).sum::<u32>() as usize];
                [free + found[0], mean + found[1]]
            })
        };
        let states: Vec<_> = (0..1 << bonds.len()).map(of_state).collect();
        let least = states.iter().map(|state| state[0]).fold(f64::MAX, f64::min);
        let weighted = states.iter().map(|[free, mean]| (libm::exp((least - free) / temperature), mean));
        let (total, sum) =
            weighted.fold((0.0, 0.0), |(total, sum), (weight, mean)| (total + weight, sum + weight * mean));
        sum / total / physics.sites()
    };
    physics.temperatures.iter().map(at).collect()
}

fn is_enumerable(physics: &Physics) -> bool {
    physics.spin == Spin::Ising && physics.sites() <= ENUMERATED_SITES && physics.temperatures[0] > 0.0
}

/// The same for so many samples of a glass that is small enough, and else none.
pub(super) fn sample_energies(physics: &Physics, seed: Seed, samples: u32) -> Vec<Vec<f64>> {
    let Some(disorder) = physics.disorder.as_ref().filter(|_| is_enumerable(physics)) else { return Vec::new() };
    let couplings =
        |sample| (0..physics.sites() as u32).map(|site| disorder.from(seed, sample, site)).collect::<Vec<_>>();
    (0..samples).map(|sample| sample_energy(physics, &couplings(sample))).collect()
}

/// Of a ring of unit vectors, whose transfer matrix has the spherical Bessel functions iₗ(β) as eigenvalues, 2l + 1
/// times each (Joyce, 1967). A long one has 1/β − coth β.
fn vector_ring(sites: f64, beta: f64) -> f64 {
    // From far above down, `ratio` is iₗ₊₁/iₗ, and the sums are over the higher orders, relative to this one.
    let (mut ratio, mut total, mut slope) = (0.0f64, 0.0, 0.0);
    for order in (0..30 + 10 * beta.sqrt() as u32).rev().map(f64::from) {
        let (share, count) = (libm::pow(ratio, sites), 2.0 * order + 1.0);
        (total, slope) = (count + share * total, count * (ratio + order / beta) + share * slope);
        ratio = 1.0 / (count / beta + ratio);
    }
    -slope / total
}

/// The exact figures of a square lattice of Ising spins with equal bonds and no field.
fn onsager_lattice(physics: &Physics, temperature: f64) -> Option<kaufman::Exact> {
    let ([near, far], size) = (physics.strengths.map(f64::abs), physics.size[..].try_into().ok()?);
    let is_plain = physics.spin == Spin::Ising && physics.disorder.is_none() && far == 0.0 && physics.field == 0.0;
    let exact = (is_plain && kaufman::RANGE.contains(&(temperature / near)))
        .then(|| kaufman::solve(size, temperature / near))?;
    Some(kaufman::Exact { energy: near * exact.energy, ..exact })
}

fn energy(physics: &Physics, temperature: f64) -> Option<(f64, &'static str)> {
    let bond = libm::tanh(temperature.recip());
    match (physics.spin, &physics.disorder, &physics.size[..]) {
        (_, _, [4, 4]) if physics.kind == Kind::Frustrated => {
            Some((enumerated(physics, temperature), "the sum over all states"))
        }
        _ if physics.field != 0.0 => None,
        (_, _, [_, _]) if physics.disorder.is_none() => {
            onsager_lattice(physics, temperature).map(|exact| (exact.energy, KAUFMAN))
        }
        (Spin::Ising, None, [_]) => {
            let round = libm::pow(bond, physics.sites() - 1.0);
            Some((-(bond + round) / (1.0 + round * bond), "the ring's transfer matrix"))
        }
        (_, None, [_]) if temperature > 1e-6 => {
            Some((vector_ring(physics.sites(), temperature.recip()), "the ring's transfer matrix"))
        }
        (_, Some(Disorder::Signs(positive)), _)
            if (libm::atanh(2.0 * positive - 1.0).abs() * temperature - 1.0).abs() < ON_THE_LINE =>
        {
            Some((-physics.dimensions() * bond, "Nishimori's energy, −tanh β a bond"))
        }
        _ => None,
    }
}

impl Meter {
    /// Of one temperature, for runs of so many samples.
    pub fn equilibrium(&self, temperature: f64, samples: u32) -> Equilibrium {
        let truth =
            |estimator, (exact, source), resolution| Truth { estimator, exact, source, resolution, bracketed: false };
        let (physics, has_twins) = (&self.physics, self.replicas > 1);
        let ratio = |name, moments: [Moment; 2], factor: f64| {
            let [above, below] = moments.map(|moment| self.at(moment));
            Estimator::derived(name, move |mean| factor * mean[above] / mean[below])
        };
        let identity = match physics.spin {
            Spin::Ising => "the identity ⟨s f⟩ = ⟨f tanh βf⟩ for the local field f",
            Spin::Vector { .. } => "the identity ⟨s·f⟩ = ⟨|f| coth β|f|⟩ − T for the local field f",
        };
        let truths = [
            onsager_lattice(physics, temperature).map(|exact| {
                truth(self.specific_heat("specific-heat", temperature), (exact.specific_heat, KAUFMAN), 0.05)
            }),
            Some(truth(ratio("local-field", [SpinTimesField, Response], 1.0), (1.0, identity), 0.01)),
            energy(physics, temperature)
                .filter(|found| found.0 != 0.0)
                .map(|exact| truth(self.plain("energy", Energy), exact, 0.01)),
            (physics.disorder.is_some() && is_enumerable(physics)).then(|| {
                truth(
                    ratio("sample-energy", [EnergyTimesExact, Exact2], 1.0),
                    (1.0, "each sample's sum over all states"),
                    0.005,
                )
            }),
            (has_twins && matches!(physics.disorder, Some(Disorder::Gauss))).then(|| {
                truth(
                    self.link_identity(temperature),
                    (1.0, "a Gaussian bond's energy, β times its loss of link overlap"),
                    0.02,
                )
            }),
            // It holds at all times, so the starts need not agree. Samples that have merged give 32, in every run alike.
            (has_twins && samples.is_multiple_of(SHARERS)).then(|| {
                let spread =
                    Estimator { span: SHARERS.into(), ..ratio("independence", [MeanNoise2, Noise2], SHARERS.into()) };
                let source = "the thermal noise of 32 samples adds up as that of independent ones";
                Truth { bracketed: true, ..truth(spread, (1.0, source), 0.1) }
            }),
        ];
        // The replicas of a cold start begin as one, and those of a hot start apart, so their overlaps close in from both sides.
        let witnesses = [("energy", Energy), ("the order parameter", Order2), ("link_overlap", LinkOverlap)];
        Equilibrium {
            starts: ("start", ["hot", "cold"]),
            relaxation: self.physics.relaxation(),
            witnesses: witnesses.into_iter().map(|(name, moment)| self.plain(name, moment)).collect(),
            truths: truths.into_iter().flatten().filter(|_| temperature > 0.0).collect(),
            excuse: "it takes T > 0, and energy and specific-heat a case with exact ones; sample-energy takes up to 16 sites, link-overlap \
                     two replicas with Gaussian couplings, and independence two of a multiple of 32 samples",
        }
    }

    /// By parts over the couplings, on average over samples (Katzgraber, Palassini and Young, 2001).
    fn link_identity(&self, temperature: f64) -> Estimator {
        let [energy, along, own, link] = [Energy, Magnetisation, SelfLink, LinkOverlap].map(|moment| self.at(moment));
        let (field, scale) = (self.physics.field, -temperature / self.physics.dimensions());
        Estimator::derived("link-overlap", move |mean| {
            scale * (mean[energy] + field * mean[along]) / (mean[own] - mean[link])
        })
    }
}
