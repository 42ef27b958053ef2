//! The energy of Ising spins with two shells of neighbours: E = −Σ J s·s′ − h Σ s.

use spincheck_kernels::spins::{Bonds, tally};

/// The members of the family.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Ferromagnet,
    Frustrated,
    Glass,
}

#[derive(Debug, Clone)]
pub(super) struct Physics {
    pub kind: Kind,
    pub size: Vec<u32>,
    /// The strength of the bonds of each shell.
    pub strengths: [f64; 2],
    pub field: f64,
    /// The chance that a bond is positive.
    pub positive: f64,
    pub heat_bath: bool,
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

    /// What the neighbours give a site, if so many of each of some `shells` pull against it.
    pub fn support(&self, shells: [usize; 2], against: [usize; 2]) -> f64 {
        (0..2).map(|shell| self.strengths[shell] * (shells[shell] as f64 - 2.0 * against[shell] as f64)).sum()
    }

    /// What a spin down, and an unsatisfied bond of each shell, add to the energy.
    pub fn weights(&self) -> [f64; 3] {
        [self.field, self.strengths[0], self.strengths[1]].map(|strength| 2.0 * strength)
    }

    /// Per spin, from the counts of a system.
    pub fn energy(&self, counts: &[u32]) -> f64 {
        let all_up = -self.support(self.bonds().shells(), [0; 2]) / 2.0 - self.field;
        let counted = [tally::DOWN, tally::UNSATISFIED[0], tally::UNSATISFIED[1]].map(|tally| f64::from(counts[tally]));
        all_up + self.weights().iter().zip(counted).map(|(weight, count)| weight * count).sum::<f64>() / self.sites()
    }

    /// Sweeps to forget the start. It is several times the square of the length that has to order, and in a glass a
    /// power of it that grows as 7.5/T, which tempering cuts short if its ladder leaves the glass.
    pub fn relaxation(&self) -> u64 {
        let (edge, temperature) = (self.size.iter().copied().max().map_or(0.0, f64::from), self.temperatures[0]);
        let above = |critical: f64, exponent: f64| {
            edge.min(2.0 + 2.0 * (temperature / critical - 1.0).max(0.0).powf(-exponent))
        };
        let hottest = self.temperatures[self.temperatures.len() - 1];
        let glassy = || {
            let exponent = if hottest > temperature { (7.5 / hottest).max(6.0) } else { 7.5 / temperature };
            above(1.1, 2.5).powf(exponent) / 4.0
        };
        let ordering = match self.kind {
            Kind::Glass if self.positive.fract() > 0.0 => {
                glassy().max(8.0 * above(4.52 * (2.0 * self.positive - 1.0).abs().max(0.25), 0.7).powi(2))
            }
            Kind::Frustrated => {
                16.0 * above(2.27 * (self.strengths[0].abs() + 2.0 * self.strengths[1].abs()), 1.0).powi(2)
            }
            _ => 8.0 * above(4.52, 0.7).powi(2),
        };
        (ordering + 4.0 * temperature).min(1e12) as u64 + 100
    }
}
