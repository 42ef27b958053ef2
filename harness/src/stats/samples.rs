//! Timing samples, which have outliers and no known distribution.

use spincheck_reports::Estimate;
use statrs::distribution::{Binomial, DiscreteCDF};
use statrs::statistics::{Data, Median};

/// The median of at least six samples, between the order statistics that hold it with a chance of 95% or more.
pub fn median(samples: &[f64]) -> Estimate {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    let below = Binomial::new(0.5, sorted.len() as u64).expect("a half is a probability");
    let outside = (1..).take_while(|&count| below.cdf(count) <= 0.025).count();
    Estimate { low: sorted[outside], high: sorted[sorted.len() - 1 - outside], value: Data::new(sorted).median() }
}

/// Whether the first and last thirds of the samples do not overlap, and their medians differ by more than 2%.
pub fn drifts(samples: &[f64]) -> bool {
    let third = samples.len() / 3;
    let (early, late) = (&samples[..third], &samples[samples.len() - third..]);
    let centre = |part: &[f64]| Data::new(part.to_vec()).median();
    let exceeds =
        |high: &[f64], low: &[f64]| high.iter().all(|a| low.iter().all(|b| a > b)) && centre(high) > 1.02 * centre(low);
    exceeds(early, late) || exceeds(late, early)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_has_the_tabulated_ranks() {
        let ranks = |count: u32| median(&(1..=count).rev().map(f64::from).collect::<Vec<_>>());
        assert_eq!(ranks(9), Estimate { low: 2.0, value: 5.0, high: 8.0 });
        assert_eq!(ranks(21), Estimate { low: 6.0, value: 11.0, high: 16.0 });
    }

    #[test]
    fn a_trend_is_drift_and_an_outlier_is_not() {
        let rising: Vec<f64> = (0..21).map(|index| 1.0 + 0.005 * f64::from(index)).collect();
        let spiked: Vec<f64> = (0..21).map(|index| if index == 20 { 9.0 } else { 1.0 }).collect();
        assert!(drifts(&rising));
        assert!(!drifts(&spiked));
    }
}
