//! From the counts of each system to the moments of each unit of evidence, and what follows from their averages.

use spincheck_kernels::spins::tally;

use super::physics::{Kind, Physics, reduced};
use crate::{Estimator, ROUND_TRIPS};

/// The moments of a measurement, per spin and averaged over replicas. The local field f is h plus the neighbours' pull.
#[derive(Clone, Copy)]
pub(super) enum Moment {
    Energy,
    Magnetisation,
    /// The size of the order parameter: the magnetisation, the stripes' amplitude, or the overlap with the next replica.
    Order,
    LinkOverlap,
    SwapRate,
    RoundTrips,
    Energy2,
    /// Of two replicas.
    EnergyProduct,
    Order2,
    Order4,
    SpinTimesField,
    FieldTanhField,
    /// The square of the difference between the first two replicas' energies, and that of its mean over 32 samples.
    Noise2,
    MeanNoise2,
}

use Moment::*;

const ALL: [Moment; 14] = [
    Energy,
    Magnetisation,
    Order,
    LinkOverlap,
    SwapRate,
    RoundTrips,
    Energy2,
    EnergyProduct,
    Order2,
    Order4,
    SpinTimesField,
    FieldTanhField,
    Noise2,
    MeanNoise2,
];
pub(super) const MOMENTS: usize = ALL.len();
const NODES: usize = 17;
/// The samples that may share their random numbers.
pub(super) const SHARERS: u32 = 32;

pub(super) type Moments = [f64; MOMENTS];

/// Which moments a case shows, and how it measures them.
#[derive(Clone)]
pub(super) struct Meter {
    pub physics: Physics,
    pub replicas: u32,
    /// The observables, and then the rest.
    order: Vec<Moment>,
    pub names: Vec<&'static str>,
}

impl Meter {
    pub fn new(physics: Physics, replicas: u32) -> Self {
        let (is_tempered, has_twins) = (physics.temperatures.len() > 1, replicas > 1);
        let order = match physics.kind {
            Kind::Ferromagnet => Some("abs_magnetisation"),
            Kind::Frustrated => Some("stripe"),
            Kind::Glass => has_twins.then_some("abs_overlap"),
        };
        let names = [
            Some("energy"),
            Some("magnetisation"),
            order,
            has_twins.then_some("link_overlap"),
            is_tempered.then_some("swap_rate"),
            is_tempered.then_some(ROUND_TRIPS),
        ];
        let mut order = ALL.to_vec();
        order.sort_by_key(|&moment| names.get(moment as usize).copied().flatten().is_none());
        Self { physics, replicas, order, names: names.into_iter().flatten().collect() }
    }

    /// A moment's place in a measurement.
    pub fn at(&self, moment: Moment) -> usize {
        self.order.iter().position(|&own| own as usize == moment as usize).unwrap_or_default()
    }

    /// The points of the overlap's distribution, from 0 to 1.
    pub fn nodes(&self) -> usize {
        if self.replicas > 1 { NODES } else { 0 }
    }

    /// The density at those of some systems' overlaps. Each is shared between the two points beside it.
    pub fn distribution(&self, systems: &[Moments]) -> impl Iterator<Item = f64> + use<> {
        let (mut densities, gaps) = ([0.0; NODES], NODES as f64 - 1.0);
        for place in systems.iter().map(|moments| moments[Order as usize] * gaps) {
            let (below, weight) = ((place as usize).min(NODES - 2), gaps / systems.len() as f64);
            densities[below] += weight * (below as f64 + 1.0 - place);
            densities[below + 1] += weight * (place - below as f64);
        }
        // The two ends stand for half a gap.
        (densities[0], densities[NODES - 1]) = (2.0 * densities[0], 2.0 * densities[NODES - 1]);
        densities.into_iter().take(self.nodes())
    }

    pub fn arranged(&self, moments: Moments) -> impl Iterator<Item = f64> {
        self.order.iter().map(move |&moment| moments[moment as usize])
    }

    /// What each of the [`tally::pulled`] adds to the mean of f tanh βf, and that mean if no neighbour pulls downwards.
    pub fn responses(&self, temperature: f64) -> (Vec<(usize, f64)>, f64) {
        let (physics, bonds) = (&self.physics, self.physics.bonds());
        let of = |near: usize, far: usize| {
            let field = physics.support(bonds.shells(), [near, far]) + physics.field;
            field * libm::tanh(reduced(field, temperature))
        };
        let rise = |near: usize, far: usize| of(near, far) - near.checked_sub(1).map_or(0.0, |fewer| of(fewer, far));
        let term = |[near, far]: [usize; 2]| {
            let step = rise(near, far) - far.checked_sub(1).map_or(0.0, |fewer| rise(near, fewer));
            (tally::pulled(bonds, [near, far]), step / physics.sites())
        };
        let counts = (0..=bonds.shells()[1]).flat_map(|far| (0..=bonds.shells()[0]).map(move |near| [near, far]));
        (counts.skip(1).map(term).collect(), of(0, 0))
    }

    /// Of one replica, with the energy of the next.
    pub fn moments(&self, counts: &[u32], next_energy: f64, (responses, base): &(Vec<(usize, f64)>, f64)) -> Moments {
        let (physics, share) = (&self.physics, |tally: usize| f64::from(counts[tally]) / self.physics.sites());
        let (energy, magnetisation) = (physics.energy(counts), 1.0 - 2.0 * share(tally::DOWN));
        let order = match physics.kind {
            Kind::Ferromagnet => magnetisation.abs(),
            Kind::Frustrated => {
                let [odd_x, odd_y, both] = tally::DOWN_BY_PARITY.map(share);
                let [across, along] = [odd_x, odd_y].map(|odd| 4.0 * (odd + both) - 2.0 * share(tally::DOWN));
                (across * across + along * along).sqrt()
            }
            Kind::Glass => (1.0 - 2.0 * share(tally::APART[0])).abs(),
        };
        ALL.map(|moment| match moment {
            Energy => energy,
            Magnetisation => magnetisation,
            Order => order,
            LinkOverlap => 1.0 - 2.0 * share(tally::APART[1]) / 3.0,
            Energy2 => energy * energy,
            EnergyProduct => energy * next_energy,
            Order2 => order.powi(2),
            Order4 => order.powi(4),
            SpinTimesField => -2.0 * energy - physics.field * magnetisation,
            FieldTanhField => {
                base + responses.iter().map(|&(tally, step)| step * f64::from(counts[tally])).sum::<f64>()
            }
            SwapRate | RoundTrips | Noise2 | MeanNoise2 => 0.0,
        })
    }

    pub fn plain(&self, name: &'static str, moment: Moment) -> Estimator {
        let span = 2.0
            * (self.physics.strengths.iter().map(|strength| 3.0 * strength.abs()).sum::<f64>()
                + self.physics.field.abs());
        Estimator::plain(name, self.at(moment), if let Energy = moment { span } else { 2.0 })
    }

    /// In a glass the thermal variance is that about each sample's own mean, which takes two replicas.
    pub fn specific_heat(&self, name: &'static str, temperature: f64) -> Estimator {
        let ([energy, square, product], scale) = (
            [Energy, Energy2, EnergyProduct].map(|moment| self.at(moment)),
            self.physics.sites() / temperature.powi(2),
        );
        let is_glass = self.physics.kind == Kind::Glass;
        Estimator::derived(name, move |mean| {
            scale * (mean[square] - if is_glass { mean[product] } else { mean[energy].powi(2) })
        })
    }

    pub fn averages(&self, temperature: f64) -> Vec<Estimator> {
        let mut averages: Vec<_> = self
            .order
            .iter()
            .zip(&self.names)
            .filter(|(moment, _)| !matches!(moment, SwapRate | RoundTrips))
            .map(|(&moment, name)| self.plain(name, moment))
            .collect();
        let (is_glass, sites) = (self.physics.kind == Kind::Glass, self.physics.sites());
        if !is_glass || self.replicas > 1 {
            let [first, second, fourth] = [Order, Order2, Order4].map(|moment| self.at(moment));
            let connected = move |mean: &[f64]| (mean[second] - mean[first].powi(2)) / temperature;
            averages.extend([
                self.specific_heat("specific_heat", temperature),
                Estimator::derived("susceptibility", move |mean| {
                    sites * if is_glass { mean[second] } else { connected(mean) }
                }),
                Estimator::derived("binder", move |mean| 1.0 - mean[fourth] / (3.0 * mean[second].powi(2))),
            ]);
        }
        averages
    }
}
