//! How many attempts make a unit of time.
//!
//! A Poisson count is drawn by searching a table of its distribution function, in units of 2⁻³². The table takes
//! only the four basic operations, which round alike on every machine, and the search only integers.

use crate::Word;
use crate::rng::{Moment, Purpose};

/// The number of attempts in a sweep of N sites.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Clock {
    /// Poisson with mean N, as if each site had its own clock in continuous time.
    Poisson,
    /// Exactly N.
    Fixed,
}

/// The distribution of that number.
pub(super) struct Attempts {
    fewest: u32,
    /// Entry k is the chance of at most `fewest + k` attempts. Its length is a power of two.
    pub table: Vec<u32>,
}

impl Attempts {
    pub fn new(clock: Clock, sites: u32) -> Self {
        if clock == Clock::Fixed {
            return Self { fewest: sites, table: vec![u32::MAX] };
        }
        // Less than 2⁻³² of the distribution lies further from the mean than this.
        let reach = 7 * sites.isqrt() + 16;
        let fewest = sites.saturating_sub(reach);
        let (mut weight, mut total) = (1.0, 0.0);
        let cumulate = |count: u32| {
            total += weight;
            weight *= f64::from(sites) / f64::from(count + 1);
            total
        };
        let sums: Vec<f64> = (fewest..=sites + reach).map(cumulate).collect();
        let mut table: Vec<u32> = sums.iter().map(|sum| (sum / total * (1u64 << 32) as f64) as u32).collect();
        table.resize(table.len().next_power_of_two(), u32::MAX);
        Self { fewest, table }
    }

    /// A number that no draw reaches.
    pub fn bound(&self) -> u32 {
        self.fewest + self.table.len() as u32
    }

    /// The attempts of one system in one sweep. `entry` reads the table.
    pub fn draw<W: Word>(&self, moment: Moment<W>, system: W, entry: impl Fn(W) -> W) -> W {
        let zero = system.splat(0);
        let [random, ..] = moment.stream(Purpose::Clock, system, zero).block(zero);
        let halve = |passed: W, step: u32| entry(passed + (step - 1)).if_less(random, passed + step, passed);
        (0..self.table.len().ilog2()).rev().map(|level| 1 << level).fold(zero, halve) + self.fewest
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Scalar;

    #[test]
    fn the_table_is_the_poisson_distribution_function() {
        let attempts = Attempts::new(Clock::Poisson, 16);
        let chance = |count: u32| (1..=count).fold((-16f64).exp(), |p, k| p * 16.0 / f64::from(k));
        for (count, &entry) in (attempts.fewest..).zip(&attempts.table) {
            let exact = (0..=count).map(chance).sum::<f64>() * 2f64.powi(32);
            assert!((f64::from(entry) - exact).abs() <= 1.001, "at {count}: {entry} for {exact}");
        }
    }

    #[test]
    fn counts_have_the_mean_and_variance_of_their_clock() {
        let draws = 100_000;
        for (clock, sites) in [(Clock::Poisson, 16), (Clock::Poisson, 1 << 30), (Clock::Fixed, 576)] {
            let attempts = Attempts::new(clock, sites);
            let excess = |time| {
                let moment = Moment::new(crate::rng::Seed(1), time, Scalar(0));
                let count = attempts.draw(moment, Scalar(0), |index| Scalar(attempts.table[index.0 as usize]));
                f64::from(count.0) - f64::from(sites)
            };
            let moment = |power| (0..draws).map(|time| excess(time).powi(power)).sum::<f64>() / f64::from(draws);
            let variance = if clock == Clock::Poisson { f64::from(sites) } else { 0.0 };
            let five_sigma = 5.0 / f64::from(draws).sqrt();
            assert!(moment(1).abs() <= five_sigma * variance.sqrt());
            assert!((moment(2) - variance).abs() <= five_sigma * variance * 2f64.sqrt());
        }
    }
}
