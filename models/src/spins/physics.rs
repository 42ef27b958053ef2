//! The energy of spins with one or two shells of neighbours: E = −Σ J s·s′ − h Σ s, with the field along z.

use spincheck_kernels::spins::Bonds;

use super::couplings::Disorder;

/// What orders, and so which parameter measures it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Ferromagnet,
    Frustrated,
    Glass,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Spin {
    Ising,
    Vector { is_double: bool },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Update {
    Metropolis,
    HeatBath,
    OverRelaxation,
}

#[derive(Clone)]
pub(super) struct Physics {
    pub kind: Kind,
    pub spin: Spin,
    pub size: Vec<u32>,
    /// The strength of the bonds of each shell.
    pub strengths: [f64; 2],
    /// In a glass.
    pub disorder: Option<Disorder>,
    pub field: f64,
    pub update: Update,
    /// One temperature, or the rungs of a ladder from the coldest on.
    pub temperatures: Vec<f64>,
}

/// An energy over a temperature, with its limit at T = 0.
pub(super) fn reduced(energy: f64, temperature: f64) -> f64 {
    if energy == 0.0 { 0.0 } else { energy / temperature }
}

impl Physics {
    pub fn bonds(&self) -> Bonds {
        if self.kind == Kind::Frustrated { Bonds::Diagonal } else { Bonds::Cubic }
    }

    pub fn sites(&self) -> f64 {
        self.size.iter().copied().map(f64::from).product()
    }

    pub fn dimensions(&self) -> f64 {
        self.size.len() as f64
    }

    pub fn hottest(&self) -> f64 {
        self.temperatures[self.temperatures.len() - 1]
    }

    /// No local field is stronger.
    pub fn strongest_field(&self) -> f64 {
        let nearest = self.disorder.as_ref().map_or(self.strengths[0].abs(), Disorder::strongest);
        2.0 * self.dimensions() * (nearest + self.strengths[1].abs()) + self.field.abs()
    }

    /// What the neighbours give a site, if so many of each of some `shells` pull against it.
    pub fn support(&self, shells: [usize; 2], against: [usize; 2]) -> f64 {
        (0..2).map(|shell| self.strengths[shell] * (shells[shell] as f64 - 2.0 * against[shell] as f64)).sum()
    }

    /// What a spin down, and an unsatisfied bond of each shell, add to the energy.
    pub fn weights(&self) -> [f64; 3] {
        [self.field, self.strengths[0], self.strengths[1]].map(|strength| 2.0 * strength)
    }

    /// Per spin, from the counts of those three.
    pub fn energy(&self, counts: &[u32]) -> f64 {
        let all_up = -self.support(self.bonds().shells(), [0; 2]) / 2.0 - self.field;
        all_up
            + self.weights().iter().zip(counts).map(|(weight, &count)| weight * f64::from(count)).sum::<f64>()
                / self.sites()
    }

    /// Sweeps to forget the start. It is several times the square of the length that has to order, and in a glass a
    /// power of it that grows as 7.5/T, which tempering cuts short if its ladder leaves the glass.
    pub fn relaxation(&self) -> u64 {
        let scale = if let Some(Disorder::Given(table)) = &self.disorder { table.scale } else { 1.0 };
        let [temperature, hottest] = [self.temperatures[0], self.hottest()].map(|temperature| temperature / scale);
        let edge = self.size.iter().copied().max().map_or(0.0, f64::from);
        let above = |critical: f64, exponent: f64| {
            edge.min(2.0 + 2.0 * (temperature / critical - 1.0).max(0.0).powf(-exponent))
        };
        let ordered = |critical: [f64; 3], share: f64| 8.0 * above(share * critical[self.size.len() - 1], 0.7).powi(2);
        // A chain never orders, but from this temperature down its domains grow long.
        let ising = |share| ordered([1.5, 2.6, 4.52], share);
        let exponent = if hottest > temperature { (7.5 / hottest).max(6.0) } else { 7.5 / temperature };
        // Below three dimensions a glass orders only at T = 0.
        let length = if self.size.len() == 3 { above(1.1, 2.5) } else { edge.min(2.0 + 2.0 * temperature.powi(-3)) };
        let glassy = length.powf(exponent) / 4.0;
        // A direction that is drawn at random is taken in about T/6 of the attempts.
        let slowness = if self.update == Update::Metropolis { 1.0 + 3.0 / temperature } else { 1.0 };
        let ordering = match (self.spin, &self.disorder) {
            (Spin::Vector { .. }, None) => slowness * ordered([0.3, 0.8, 1.45], 1.0),
            (Spin::Vector { .. }, _) => slowness * (2.0 * above(0.15, 1.0).powi(5)).max(libm::exp(1.5 / hottest)),
            _ if self.kind == Kind::Frustrated => {
                16.0 * above(2.27 * (self.strengths[0].abs() + 2.0 * self.strengths[1].abs()), 1.0).powi(2)
            }
            (_, None | Some(Disorder::Signs(0.0 | 1.0))) => ising(1.0),
            (_, Some(Disorder::Signs(positive))) => glassy.max(ising((2.0 * positive - 1.0).abs().max(0.25))),
            // The strongest bonds hold pairs of spins together, which turn over a barrier.
            _ => glassy.max(libm::exp(6.0 / hottest)),
        };
        (ordering + 4.0 * temperature).min(1e12) as u64 + 100
    }
}
