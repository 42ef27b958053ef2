//! Whether counts fit known chances: Pearson's χ², summed over several draws with chances of their own.

use statrs::distribution::{ChiSquared, ContinuousCDF};

/// Rare outcomes are pooled until this many are expected, so that χ² holds far into its tail.
const EXPECTED: f64 = 50.0;

#[derive(Debug, Default)]
pub struct Fit {
    /// The draws that had enough company to be tested.
    pub tested: u64,
    /// Whether an outcome occurred that cannot.
    pub is_impossible: bool,
    chi_squared: f64,
    freedom: usize,
}

impl Fit {
    /// Adds outcomes, each with its chance and its count, from the least likely up.
    pub fn add(&mut self, outcomes: impl Iterator<Item = (f64, u64)> + Clone) {
        let draws: u64 = outcomes.clone().map(|(_, count)| count).sum();
        let (mut pools, mut open) = (Vec::new(), [0.0; 2]);
        for (chance, count) in outcomes {
            self.is_impossible |= chance == 0.0 && count > 0;
            open = [open[0] + chance * draws as f64, open[1] + count as f64];
            pools.extend((open[0] >= EXPECTED).then(|| std::mem::take(&mut open)));
        }
        if let [.., _, last] = &mut pools[..] {
            *last = [last[0] + open[0], last[1] + open[1]];
            self.chi_squared +=
                pools.iter().map(|[expected, found]| (found - expected).powi(2) / expected).sum::<f64>();
            (self.freedom, self.tested) = (self.freedom + pools.len() - 1, self.tested + draws);
        }
    }

    /// The chance of a fit as poor, if anything was tested.
    pub fn p_value(&self) -> Option<f64> {
        if self.is_impossible {
            Some(0.0)
        } else {
            Some(ChiSquared::new(self.freedom as f64).ok()?.sf(self.chi_squared))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn p_value(outcomes: &[(f64, u64)]) -> Option<f64> {
        let mut fit = Fit::default();
        fit.add(outcomes.iter().copied());
        fit.p_value()
    }

    #[test]
    fn two_sigma_on_a_coin_has_the_normal_tail() {
        assert!((p_value(&[(0.5, 4900), (0.5, 5100)]).unwrap() - 0.0455).abs() < 1e-4);
    }

    #[test]
    fn rare_outcomes_are_pooled_and_an_impossible_one_decides() {
        assert_eq!(p_value(&[(0.001, 3), (0.999, 997)]), None);
        assert_eq!(p_value(&[(0.0, 1), (1.0, 9)]), Some(0.0));
    }
}
