//! What a set of runs says of one quantity: a value, with an interval that holds for skewed runs too.

use spincheck_reports::Estimate;
use statrs::distribution::{Beta, ContinuousCDF, StudentsT};

use super::{Formula, Measurement, Runs, mean_and_error};

/// No normal approximation rests on fewer runs.
pub const MIN_RUNS: usize = 32;

#[derive(Debug, Clone, Copy)]
pub struct Reading {
    pub measurement: Measurement,
    /// Half the width of its interval; not finite if it has none.
    pub(super) margin: f64,
}

impl Reading {
    /// The interval misses with a chance of `alpha`. Two runs' values differ by at most `span`.
    pub fn new(runs: &Runs, formula: Formula, span: f64, alpha: f64) -> Self {
        let ((mean, mut without), count) = (runs.leaving_out(formula), runs.len() as f64);
        let scatter = mean_and_error(without.iter().copied());
        let measurement = Measurement { mean, error: (count - 1.0) * scatter.error };
        without.sort_by(f64::total_cmp);
        let alike = without.chunk_by(|a, b| a == b).map(<[f64]>::len).max().unwrap_or_default();
        let differing = runs.len() - alike;
        let margin = if runs.len() < MIN_RUNS {
            f64::NAN
        } else if differing < MIN_RUNS.min(runs.len() / 2) {
            // Nearly all runs gave one value, so their scatter says nothing about rare events. What can be bounded
            // is the share of runs that would differ (Clopper and Pearson).
            let share = Beta::new(differing as f64 + 1.0, alike as f64).expect("some runs are alike");
            span * (share.inverse_cdf(1.0 - alpha) + differing as f64 / count)
        } else {
            let cubes: f64 = without.iter().map(|value| ((value - scatter.mean) / scatter.error).powi(3)).sum();
            return Self::skewed(measurement, count - 1.0, cubes / count.powf(2.5), count, alpha);
        };
        Self { measurement, margin }
    }

    /// The mean of so many independent values of some skewness, whose error has so many degrees of `freedom`.
    ///
    /// Skewness γ moves Student's quantile t by γ(2t² + 1)/6√n. A sample that has missed its tail shows too little of
    /// both scatter and skewness, so twice that is added, for a skewness one more than it shows.
    pub(super) fn skewed(measurement: Measurement, freedom: f64, skewness: f64, count: f64, alpha: f64) -> Self {
        let t = -StudentsT::new(0.0, 1.0, freedom).expect("there are several values").inverse_cdf(alpha / 2.0);
        let reach = t + (skewness.abs() + 1.0) * (2.0 * t * t + 1.0) / (3.0 * count.sqrt());
        Self { measurement, margin: reach * measurement.error }
    }

    /// A value that is known.
    pub fn exact(mean: f64) -> Self {
        Self { measurement: Measurement { mean, error: 0.0 }, margin: 0.0 }
    }

    /// This less an independent `truth`, if there is an interval.
    pub fn difference(&self, truth: &Self) -> Option<Estimate> {
        let (value, margin) = (self.measurement.mean - truth.measurement.mean, self.margin.hypot(truth.margin));
        (value + margin).is_finite().then_some(Estimate { value, low: value - margin, high: value + margin })
    }

    /// This over an independent `truth`, less one. The interval is Fieller's: all r for which this − r·truth may be 0.
    pub fn ratio(&self, truth: &Self) -> Option<Estimate> {
        let (ratio, scale) = (self.measurement.mean / truth.measurement.mean, truth.measurement.mean.abs());
        let (own, shrink) = (self.margin / scale, 1.0 - (truth.margin / scale).powi(2));
        let reach = (own * own * shrink + (ratio * truth.margin / scale).powi(2)).sqrt();
        let effect =
            Estimate { value: ratio - 1.0, low: (ratio - reach) / shrink - 1.0, high: (ratio + reach) / shrink - 1.0 };
        (shrink > 0.0 && (effect.low + effect.high).is_finite()).then_some(effect)
    }

    /// Whether two readings are shown to differ.
    pub fn differ([a, b]: &[Self; 2]) -> bool {
        a.difference(b).is_some_and(|difference| difference.low > 0.0 || difference.high < 0.0)
    }
}

#[cfg(test)]
pub(super) mod tests {
    use spincheck_kernels::Scalar;
    use spincheck_kernels::rng::philox;

    use super::*;

    /// Seeded exponential numbers of mean 1.
    pub fn exponentials(stream: u32, count: u32) -> impl Iterator<Item = f64> {
        let words =
            (0..count / 4).flat_map(move |block| philox([[stream, block, 0, 0].map(Scalar)], [Scalar(0); 2])[0]);
        words.map(|Scalar(word)| -((f64::from(word) + 0.5) / 2f64.powi(32)).ln())
    }

    /// Each value keeps 0.9 of the last, so τ = ½ (1 + 0.9)/(1 − 0.9). The mean is 0, and its variance 100/n.
    pub fn autoregressive(stream: u32, count: u32) -> Vec<f64> {
        let next = |value: &mut f64, noise: f64| {
            *value = 0.9 * *value + noise - 1.0;
            Some(*value)
        };
        exponentials(stream, count + 100).scan(0.0, next).skip(100).collect()
    }

    pub fn reading(values: impl Iterator<Item = f64>, span: f64, alpha: f64) -> Reading {
        Reading::new(&Runs::new(1, &values.collect::<Vec<_>>()), &|mean| mean[0], span, alpha)
    }

    /// Plain Student intervals miss these about ten times as often as they promise.
    #[test]
    fn the_default_alpha_holds_on_skewed_runs() {
        let (alpha, trials) = (0.001, 20_000);
        // The powers of an exponential number have these means; their skewness is 2 and 4.
        for (runs, power, mean) in [(32, 1.0, 1.0), (128, 1.0, 1.0), (128, 1.5, 0.75 * std::f64::consts::PI.sqrt())] {
            let misses = |trial: &u32| {
                let found = reading(exponentials(*trial, runs).map(|value| value.powf(power)), f64::INFINITY, alpha);
                Reading::differ(&[found, Reading::exact(mean)])
            };
            let count = (0..trials).filter(misses).count();
            assert!(count as f64 <= alpha * f64::from(trials), "{count} for {runs} runs of power {power}");
        }
    }

    #[test]
    fn a_ratio_allows_for_the_error_of_its_truth() {
        let with = |mean, margin| Reading { margin, ..Reading::exact(mean) };
        let effect = with(3.0, 0.0).ratio(&with(2.0, 1.0)).unwrap();
        assert_eq!([effect.low, effect.value, effect.high], [0.0, 0.5, 2.0]);
        assert_eq!(with(3.0, 0.1).ratio(&with(2.0, 2.5)), None);
    }
}
