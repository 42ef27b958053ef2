//! Errors from one time series, by cutting it into blocks much longer than its autocorrelation time.

use super::{Formula, MIN_RUNS, Measurement, Runs, mean_and_error};

/// A block of so many autocorrelation times underestimates the variance by about one part in as many.
const TIMES_IN_BLOCK: f64 = 16.0;

/// `formula` of the means of a series, with its error and its integrated autocorrelation time in measurements.
/// None if the series does not make enough blocks.
pub fn blocked(features: usize, series: &[f64], formula: Formula) -> Option<(Measurement, f64)> {
    let mut blocks = Runs::new(features, series);
    let (means, count) = (blocks.means(), series.len() / features);
    // The error that the formula would have if the measurements were independent.
    let mut moved = means.clone();
    let response = |row: &[f64]| {
        moved
            .iter_mut()
            .zip(means.iter().zip(row))
            .for_each(|(moved, (mean, own))| *moved = mean + (own - mean) / count as f64);
        formula(&moved) * count as f64
    };
    let responses: Vec<f64> = series.chunks(features).map(response).collect();
    let (mean, independent) = (formula(&means), mean_and_error(responses.into_iter()).error);
    while blocks.len() >= MIN_RUNS {
        let used = (blocks.len() * blocks.unit()) as f64 / count as f64;
        let error = blocks.jackknife(formula).error * used.sqrt();
        let time = (error / independent).powi(2) / 2.0;
        if blocks.unit() as f64 >= TIMES_IN_BLOCK * time {
            return Some((Measurement { mean, error }, time));
        }
        blocks.merge_pairs();
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::reading::tests::autoregressive;

    #[test]
    fn a_known_autocorrelation_time_and_error_are_found() {
        let (found, time) = blocked(1, &autoregressive(0, 1 << 20), &|mean| mean[0]).unwrap();
        assert!((time / 9.5 - 1.0).abs() < 0.1, "{time}");
        assert!((found.error / (10.0 / 1024.0) - 1.0).abs() < 0.05, "{}", found.error);
    }

    #[test]
    fn a_series_of_too_few_autocorrelation_times_gives_no_error() {
        assert!(blocked(1, &autoregressive(0, 1000), &|mean| mean[0]).is_none());
    }
}
