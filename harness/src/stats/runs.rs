//! Errors over independent runs, the unit of evidence.

use spincheck_reports::Measured;

/// A value with its standard error. Either is NaN where it is undefined.
#[derive(Debug, Clone, Copy)]
pub struct Measurement {
    pub mean: f64,
    pub error: f64,
}

impl From<Measurement> for Measured {
    fn from(Measurement { mean, error }: Measurement) -> Self {
        let defined = |value: f64| value.is_finite().then_some(value);
        Self { mean: defined(mean), error: defined(error) }
    }
}

/// The mean of independent values.
pub fn mean_and_error(values: impl ExactSizeIterator<Item = f64> + Clone) -> Measurement {
    let count = values.len() as f64;
    let mean = values.clone().sum::<f64>() / count;
    let squares: f64 = values.map(|value| (value - mean).powi(2)).sum();
    Measurement { mean, error: (squares / (count * (count - 1.0))).sqrt() }
}

/// Each run's moments, averaged over time.
pub struct RunMeans {
    moments: usize,
    times: usize,
    sums: Vec<f64>,
}

impl RunMeans {
    pub fn new(runs: usize, moments: usize) -> Self {
        Self { moments, times: 0, sums: vec![0.0; runs * moments] }
    }

    /// Adds one time's moments, run after run.
    pub fn add(&mut self, values: &[f64]) {
        self.sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
        self.times += 1;
    }

    pub fn runs(&self) -> usize {
        self.sums.len() / self.moments
    }

    /// `formula` of each run on its own.
    pub fn each(&self, formula: &dyn Fn(&[f64]) -> f64) -> Vec<f64> {
        self.map(formula, |_, sum| sum / self.times as f64)
    }

    /// `formula` of the means over all runs, with the jackknife's error: the scatter when each run is left out.
    pub fn jackknife(&self, formula: &dyn Fn(&[f64]) -> f64) -> Measurement {
        let (runs, times) = (self.runs() as f64, self.times as f64);
        let total = |moment| self.sums.iter().skip(moment).step_by(self.moments).sum();
        let totals: Vec<f64> = (0..self.moments).map(total).collect();
        let without = self.map(formula, |moment, sum| (totals[moment] - sum) / ((runs - 1.0) * times));
        let means: Vec<f64> = totals.iter().map(|total| total / (runs * times)).collect();
        // A formula of one measurement is degenerate: its variance, for one, is always zero.
        let weight = if (runs - 1.0) * times < 2.0 { f64::NAN } else { runs - 1.0 };
        Measurement { mean: formula(&means), error: weight * mean_and_error(without.into_iter()).error }
    }

    fn map(&self, formula: &dyn Fn(&[f64]) -> f64, mean: impl Fn(usize, f64) -> f64) -> Vec<f64> {
        let mut means = vec![0.0; self.moments];
        let of_run = |sums: &[f64]| {
            means.iter_mut().zip(sums).enumerate().for_each(|(moment, (to, &sum))| *to = mean(moment, sum));
            formula(&means)
        };
        self.sums.chunks(self.moments).map(of_run).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn means_of(values: &[f64]) -> RunMeans {
        let mut means = RunMeans::new(values.len(), 1);
        means.add(values);
        means.add(values);
        means
    }

    #[test]
    fn the_jackknife_of_a_mean_is_its_standard_error() {
        let found = means_of(&[1.0, 2.0, 3.0, 6.0]).jackknife(&|mean| mean[0]);
        assert_eq!(found.mean, 3.0);
        assert!((found.error - (14.0f64 / 12.0).sqrt()).abs() < 1e-12);
    }

    #[test]
    fn the_jackknife_carries_an_error_through_a_formula() {
        let means = means_of(&[9.99, 10.01, 10.02, 9.98]);
        let (plain, squared) = (means.jackknife(&|mean| mean[0]), means.jackknife(&|mean| mean[0].powi(2)));
        assert!((squared.error / plain.error - 20.0).abs() < 1e-3);
    }

    #[test]
    fn one_run_has_no_error() {
        assert_eq!(
            Measured::from(means_of(&[2.0]).jackknife(&|mean| mean[0])),
            Measured { mean: Some(2.0), error: None }
        );
    }
}
