//! From the reading of each system to the moments of each unit of evidence, and what follows from their averages.

use strum::VariantArray;

use super::physics::{Kind, Physics, Spin};
use super::reading::Reading;
use crate::{Estimator, ROUND_TRIPS};

/// The moments of a measurement, per spin and averaged over replicas. See [`Reading`].
#[derive(Clone, Copy, VariantArray)]
pub(super) enum Moment {
    Energy,
    Magnetisation,
    Order,
    RowShifted,
    LinkOverlap,
    SwapRate,
    RoundTrips,
    Energy2,
    /// Of two replicas.
    EnergyProduct,
    Order2,
    Order4,
    Wave2,
    SelfLink,
    SpinTimesField,
    Response,
    /// 1 for a state that can occur.
    Soundness,
    /// The square of the difference between the first two replicas' energies, and that of its mean over 32 samples.
    Noise2,
    MeanNoise2,
    /// The sample's exact mean energy, if it is known, times the energy and times itself.
    EnergyTimesExact,
    Exact2,
}

use Moment::*;

pub(super) const MOMENTS: usize = Moment::VARIANTS.len();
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
            (physics.kind == Kind::Frustrated).then_some("row_shifted"),
            has_twins.then_some("link_overlap"),
            is_tempered.then_some("swap_rate"),
            is_tempered.then_some(ROUND_TRIPS),
        ];
        let mut order = Moment::VARIANTS.to_vec();
        order.sort_by_key(|&moment| names.get(moment as usize).copied().flatten().is_none());
        Self { physics, replicas, order, names: names.into_iter().flatten().collect() }
    }

    /// A moment's place in a measurement.
    pub fn at(&self, moment: Moment) -> usize {
        self.order.iter().position(|&own| own as usize == moment as usize).unwrap_or_default()
    }

    /// The points of the overlap's distribution, from 0 to 1.
    pub fn nodes(&self) -> usize {
        if self.replicas > 1 && self.physics.kind == Kind::Glass { NODES } else { 0 }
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

    /// Of one replica, with the energy of the next and the sample's exact one.
    pub fn moments(&self, reading: &Reading, next_energy: f64, exact: f64) -> Moments {
        let &Reading { energy, magnetisation, order, .. } = reading;
        std::array::from_fn(|moment| match Moment::VARIANTS[moment] {
            Energy => energy,
            Magnetisation => magnetisation,
            Order => order,
            RowShifted => reading.row_shifted,
            LinkOverlap => reading.link_overlap,
            Energy2 => energy * energy,
            EnergyProduct => energy * next_energy,
            Order2 => order.powi(2),
            Order4 => order.powi(4),
            Wave2 => reading.wave_square,
            SelfLink => reading.self_link,
            SpinTimesField => -2.0 * energy - self.physics.field * magnetisation,
            Response => reading.response,
            Soundness => reading.is_sound.into(),
            EnergyTimesExact => energy * exact,
            Exact2 => exact * exact,
            SwapRate | RoundTrips | Noise2 | MeanNoise2 => 0.0,
        })
    }

    pub fn plain(&self, name: &'static str, moment: Moment) -> Estimator {
        let span = self.physics.strongest_field() + self.physics.field.abs();
        Estimator::plain(name, self.at(moment), if let Energy = moment { span } else { 2.0 })
    }

    /// Of the overlap, from its longest wave along the last axis (Palassini and Caracciolo, 1999).
    fn correlation_length(&self) -> Estimator {
        let ([whole, wave], edge) =
            ([Order2, Wave2].map(|moment| self.at(moment)), self.physics.size[self.physics.size.len() - 1]);
        let step = 2.0 * libm::sin(std::f64::consts::PI / f64::from(edge));
        Estimator::derived("correlation_length", move |mean| (mean[whole] / mean[wave] - 1.0).sqrt() / step)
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
        averages.extend((self.nodes() > 0 && self.physics.spin == Spin::Ising).then(|| self.correlation_length()));
        averages
    }
}
