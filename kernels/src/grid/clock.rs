//! How many attempts fall in a stretch of time.
//!
//! A Poisson count is drawn by searching a table of its distribution function, in units of 2⁻³². The table takes
//! only the four basic operations, which round alike on every machine, and the search only integers.

use crate::Word;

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
pub(crate) struct Attempts {
    fewest: u32,
    /// Entry k is the chance of at most `fewest + k` attempts. Its length is a power of two.
    pub table: Vec<u32>,
}

impl Attempts {
    pub fn new(clock: Clock, mean: f64) -> Self {
        let middle = mean as u32;
        if clock == Clock::Fixed {
            return Self { fewest: middle, table: vec![u32::MAX] };
        }
        // Less than 2⁻³² of the distribution lies further from the mean than this.
        let reach = 7 * middle.isqrt() + 16;
        let fewest = middle.saturating_sub(reach);
        let (mut weight, mut total) = (1.0, 0.0);
        let cumulate = |count: u32| {
            total += weight;
            weight *= mean / f64::from(count + 1);
            total
        };
        let sums: Vec<f64> = (fewest..=middle + reach).map(cumulate).collect();
        let entries = sums.iter().map(|sum| (sum / total * (1u64 << 32) as f64) as u32);
        let mut table: Vec<u32> = entries.take_while(|&entry| entry < u32::MAX).collect();
        table.resize((table.len() + 1).next_power_of_two(), u32::MAX);
        Self { fewest, table }
    }

    /// A number that no draw reaches.
    pub fn bound(&self) -> u32 {
        self.fewest + self.table.len() as u32
    }

    /// The chance of each number from 0 on.
    pub fn chances(&self) -> Vec<f64> {
        let below = |count: u32| {
            count.checked_sub(self.fewest + 1).map_or(0.0, |entry| f64::from(self.table[entry as usize]) + 1.0)
        };
        let mut chances: Vec<_> =
            (0..self.bound()).map(|count| (below(count + 1) - below(count)) / 2f64.powi(32)).collect();
        chances.truncate(chances.iter().rposition(|&chance| chance > 0.0).map_or(0, |last| last + 1));
        chances
    }

    /// The number that a random word stands for. `entry` reads the table.
    #[inline(always)]
    pub fn draw<W: Word>(&self, random: W, entry: impl Fn(W) -> W) -> W {
        search(random, self.table.len(), entry) + self.fewest
    }
}

/// How many entries of an ascending table lie below `value`. Its length is a power of two, and the last never does.
#[inline(always)]
pub(super) fn search<W: Word>(value: W, length: usize, entry: impl Fn(W) -> W) -> W {
    let mut passed = value.splat(0);
    for level in (0..length.ilog2()).rev() {
        passed = entry(passed + ((1 << level) - 1)).if_less(value, passed + (1 << level), passed);
    }
    passed
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Scalar;

    #[test]
    fn the_table_is_the_poisson_distribution_function() {
        let attempts = Attempts::new(Clock::Poisson, 16.0);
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
            let attempts = Attempts::new(clock, sites.into());
            let excess = |time| {
                let [[random, ..]] = crate::rng::philox([[Scalar(time); 4]], [Scalar(1); 2]);
                let count = attempts.draw(random, |index| Scalar(attempts.table[index.0 as usize]));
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
