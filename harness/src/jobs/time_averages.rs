//! A series' averages over time. Their errors are over runs, or, if those are few, over blocks of time.

use spincheck_models::Estimator;
use spincheck_reports::Series;

use crate::stats::{MIN_RUNS, Measurement, Runs, blocked};

pub struct TimeAverages {
    discard: u64,
    moments: usize,
    times: Vec<u64>,
    /// Each run's moments, summed over time.
    sums: Vec<f64>,
    /// Each time's moments, averaged over runs.
    series: Vec<f64>,
}

impl TimeAverages {
    pub fn new(discard: u64, runs: usize, moments: usize) -> Self {
        Self { discard, moments, times: Vec::new(), sums: vec![0.0; runs * moments], series: Vec::new() }
    }

    /// Takes one time's moments, run after run, unless it is too early.
    pub fn add(&mut self, time: u64, values: &[f64]) {
        if time > self.discard {
            let runs = (values.len() / self.moments) as f64;
            self.times.push(time);
            self.sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
            self.series.extend(
                (0..self.moments).map(|moment| values[moment..].iter().step_by(self.moments).sum::<f64>() / runs),
            );
        }
    }

    /// Each run's moments, averaged over time.
    pub fn by_run(&self) -> Vec<f64> {
        self.sums.iter().map(|sum| sum / self.times.len() as f64).collect()
    }

    /// The time between measurements, if it is always the same. The last may come early.
    fn spacing(&self) -> Option<u64> {
        let gaps: Vec<u64> = self.times.windows(2).map(|pair| pair[1] - pair[0]).collect();
        gaps.split_last().filter(|(_, rest)| rest.iter().all(|&gap| gap == gaps[0])).map(|_| gaps[0])
    }

    pub fn report(&self, estimators: &[Estimator], series: &mut Series) {
        let (count, runs, spacing) =
            (self.sums.len() / self.moments, Runs::new(self.moments, &self.by_run()), self.spacing());
        for Estimator { name, formula, .. } in estimators {
            let mut found = runs.jackknife(formula);
            // A formula of one measurement is degenerate: its variance, for one, is always zero.
            if (count - 1) * self.times.len() < 2 {
                found.error = f64::NAN;
            }
            if let Some((spacing, (Measurement { error, .. }, time))) =
                spacing.zip(blocked(self.moments, &self.series, formula))
            {
                series.autocorrelation_times.insert((*name).into(), time * spacing as f64);
                if count < MIN_RUNS {
                    found.error = error;
                }
            }
            series.averages.insert((*name).into(), found.into());
        }
    }
}
