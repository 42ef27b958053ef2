//! What the runs from one initial state say of one quantity.

use statrs::distribution::{Beta, ContinuousCDF, StudentsT};

use super::{Measurement, RunMeans};

/// No normal approximation rests on fewer runs.
pub const MIN_RUNS: usize = 32;

#[derive(Debug, Clone, Copy)]
pub struct Start {
    pub measurement: Measurement,
    pub(super) runs: usize,
    /// Half the width of its interval; not finite if it has none.
    pub(super) margin: f64,
}

impl Start {
    /// The interval misses with a chance of `alpha`. Two runs' values differ by at most `span`.
    pub fn new(means: &RunMeans, formula: &dyn Fn(&[f64]) -> f64, span: f64, alpha: f64) -> Self {
        let (measurement, mut values) = (means.jackknife(formula), means.each(formula));
        values.sort_by(f64::total_cmp);
        let runs = values.len();
        let alike = values.chunk_by(|a, b| a == b).map(<[f64]>::len).max().unwrap_or_default();
        let differing = runs - alike;
        let margin = if runs < MIN_RUNS {
            f64::NAN
        } else if differing < MIN_RUNS.min(runs / 2) {
            // Nearly all runs gave one value, so their scatter says nothing about rare events. What can be bounded
            // is the share of runs that would differ (Clopper and Pearson).
            let share = Beta::new(differing as f64 + 1.0, alike as f64).expect("some runs are alike");
            span * (share.inverse_cdf(1.0 - alpha) + differing as f64 / runs as f64)
        } else {
            let student = StudentsT::new(0.0, 1.0, runs as f64 - 1.0).expect("there are several runs");
            -student.inverse_cdf(alpha / 2.0) * measurement.error
        };
        Self { measurement, runs, margin }
    }

    /// Whether two starts are shown to differ.
    pub fn differ([a, b]: &[Self; 2]) -> bool {
        (a.measurement.mean - b.measurement.mean).abs() > a.margin.hypot(b.margin)
    }
}
