//! Intervals where runs are too few to give them: from the correlation within runs, or from both sides' runs together.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{Measurement, Reading, mean_and_error};

/// The fewest runs, on two sides together, that give an interval.
pub const FEWEST_POOLED: usize = 8;
/// The fewest independent values that a series must be worth, and windows of summed correlations that it must be long.
const FEWEST_VALUES: f64 = 20.0;
const FEWEST_WINDOWS: f64 = 3.0;
/// The most that a window is wide, in distances between independent values.
const WINDOW: f64 = 5.0;

/// The mean of some stationary series, if they are long enough to show their correlation.
///
/// Autocovariances are summed while those of two neighbouring lags add up to more than zero (Geyer, Statistical Science
/// 7, 473, 1992). They are taken about the mean of all series, so series that disagree count as one value each.
pub fn correlated(series: &[Vec<f64>], alpha: f64) -> Option<Reading> {
    let all = series.concat();
    let (count, mean) = (all.len() as f64, mean_and_error(all.iter().copied()).mean);
    let covariance = |lag: usize| {
        let products = series.iter().flat_map(|run| run.iter().zip(run.iter().skip(lag)));
        products.map(|(a, b)| (a - mean) * (b - mean)).sum::<f64>() / count
    };
    let pairs = (0..).map(|pair| covariance(2 * pair) + covariance(2 * pair + 1)).take_while(|&sum| sum > 0.0);
    let (lags, sum) = pairs.fold((0.0, 0.0), |(lags, sum), pair| (lags + 2.0, sum + pair));
    // A long tail that adds little to the sum is noise, and costs no freedom.
    let variance = covariance(0);
    let windows = count / f64::min(2.0 * lags - 1.0, WINDOW * (2.0 * sum / variance - 1.0)).max(3.0);
    let error = ((2.0 * sum - variance).max(variance) / count * windows / (windows - 1.0)).sqrt();
    let skewness = all.iter().map(|value| (value - mean).powi(3)).sum::<f64>() / count / variance.powf(1.5);
    let varies = all.iter().any(|value| *value != all[0]);
    (windows >= FEWEST_WINDOWS && variance >= FEWEST_VALUES * error * error && varies)
        .then(|| Reading::skewed(Measurement { mean, error }, windows, skewness, variance / (error * error), alpha))
}

/// The half width of an interval for the difference of two means, which holds if both samples follow one law. Each value
/// of the first is the mean of so many `averaged` ones.
pub fn two_sample_margin(samples: [&[f64]; 2], averaged: f64, alpha: f64) -> Option<f64> {
    let (means, mut all) = (samples.map(|values| mean_and_error(values.iter().copied())), samples.concat());
    all.sort_by(f64::total_cmp);
    let differing = all.len() - all.chunk_by(|a, b| a == b).map(<[f64]>::len).max()?;
    if all.len() < FEWEST_POOLED || differing < FEWEST_POOLED.min(all.len() / 2) {
        return None;
    }
    let (a, b, freedom) = (samples[0].len() as f64 * averaged, samples[1].len() as f64, all.len() as f64 - 2.0);
    let residuals = |side: usize, scale: f64| samples[side].iter().map(move |value| scale * (value - means[side].mean));
    let moment = |power| {
        residuals(0, averaged.sqrt()).chain(residuals(1, 1.0)).map(|away| away.powi(power)).sum::<f64>() / freedom
    };
    let pooled = (moment(2) * (1.0 / a + 1.0 / b)).sqrt();
    let t = -StudentsT::new(0.0, 1.0, freedom).ok()?.inverse_cdf(alpha / 2.0);
    // The difference is as skewed as the smaller sample's mean, and not at all between equal ones. A sample shows too
    // little of its tail, so the skewness is taken for one more than it shows, as in a `Reading`.
    let skewness = ((moment(3) / moment(2).powf(1.5)).abs() + 1.0) * (1.0 / (a * a) - 1.0 / (b * b)).abs()
        / (1.0 / a + 1.0 / b).powf(1.5);
    Some((t + skewness * (t * t - 1.0) / 6.0) * pooled.max(means[0].error.hypot(means[1].error)))
        .filter(|margin| margin.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::reading::tests::{autoregressive as series, exponentials};

    #[test]
    fn correlated_series_keep_their_false_alarm_rate() {
        for count in [200, 1000] {
            let readings: Vec<_> = (0..2000).filter_map(|stream| correlated(&[series(stream, count)], 0.01)).collect();
            let misses = readings.iter().filter(|&&found| Reading::differ(&[found, Reading::exact(0.0)])).count();
            assert!(misses <= 20 && (count < 1000 || readings.len() > 1500), "{misses} of {}", readings.len());
        }
        let error = correlated(&[series(0, 40_000)], 0.01).unwrap().measurement.error;
        assert!((error / 0.05 - 1.0).abs() < 0.1, "{error}");
    }

    #[test]
    fn series_that_disagree_or_drift_give_no_interval() {
        let shifted = series(1, 1000).iter().map(|value| value + 20.0).collect();
        assert!(correlated(&[series(0, 1000), shifted], 0.01).is_none());
        assert!(correlated(&[(0..1000).map(f64::from).collect()], 0.01).is_none());
    }

    /// Student's interval misses one exponential run among many five times as often as it promises.
    #[test]
    fn even_one_skewed_run_can_be_held_against_many() {
        for [own, other] in [[1, 127], [4, 4], [8, 120]] {
            let misses = |stream: &u32| {
                let values: Vec<_> = exponentials(*stream, own + other).collect();
                let (a, b) = values.split_at(own as usize);
                let [mean_a, mean_b] = [a, b].map(|values| mean_and_error(values.iter().copied()).mean);
                (mean_a - mean_b).abs() > two_sample_margin([a, b], 1.0, 0.002).unwrap()
            };
            let count = (0..10_000).filter(misses).count();
            assert!(count <= 20, "{count} for {own} against {other}");
        }
    }
}
