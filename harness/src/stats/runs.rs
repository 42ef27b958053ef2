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

/// A function of the means of some features.
pub type Formula<'a> = &'a dyn Fn(&[f64]) -> f64;

/// Beyond this many rows, neighbours are merged, so that memory stays bounded however many runs there are.
const MAX_ROWS: usize = 1 << 14;

/// The features of independent runs, or of blocks that are as good as independent.
#[derive(Default)]
pub struct Runs {
    features: usize,
    /// Each row is the mean of `unit` runs.
    rows: Vec<f64>,
    unit: usize,
    /// The sum of the runs that do not fill a row yet, and their number.
    rest: (Vec<f64>, usize),
}

impl Runs {
    /// `values` has the features of one run after another.
    pub fn new(features: usize, values: &[f64]) -> Self {
        let mut runs = Self { features, unit: 1, rest: (vec![0.0; features], 0), ..Self::default() };
        runs.extend(values);
        runs
    }

    pub fn extend(&mut self, values: &[f64]) {
        for run in values.chunks(self.features) {
            let (sum, count) = &mut self.rest;
            sum.iter_mut().zip(run).for_each(|(sum, value)| *sum += value);
            *count += 1;
            if *count == self.unit {
                self.rows.extend(sum.iter_mut().map(|sum| std::mem::take(sum) / self.unit as f64));
                *count = 0;
            }
            if self.len() == MAX_ROWS {
                self.merge_pairs();
            }
        }
    }

    /// Halves the rows. An odd one out is dropped.
    pub(super) fn merge_pairs(&mut self) {
        let features = self.features;
        let merge =
            |pair: &[f64]| (0..features).map(|index| pair[index].midpoint(pair[features + index])).collect::<Vec<_>>();
        (self.rows, self.unit) = (self.rows.chunks_exact(2 * features).flat_map(merge).collect(), 2 * self.unit);
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows.len() / self.features.max(1)
    }

    /// The runs in a row.
    pub(super) fn unit(&self) -> usize {
        self.unit
    }

    pub fn means(&self) -> Vec<f64> {
        let mean = |feature| self.rows.iter().skip(feature).step_by(self.features).sum::<f64>() / self.len() as f64;
        (0..self.features).map(mean).collect()
    }

    /// `formula` of the means, and of the means when each row in turn is left out.
    pub(super) fn leaving_out(&self, formula: Formula) -> (f64, Vec<f64>) {
        let (means, others) = (self.means(), self.len() as f64 - 1.0);
        let mut rest = means.clone();
        let without = |row: &[f64]| {
            rest.iter_mut()
                .zip(means.iter().zip(row))
                .for_each(|(rest, (mean, own))| *rest = mean + (mean - own) / others);
            formula(&rest)
        };
        (formula(&means), self.rows.chunks(self.features).map(without).collect())
    }

    /// `formula` of the means, with the jackknife's error.
    pub fn jackknife(&self, formula: Formula) -> Measurement {
        let (mean, without) = self.leaving_out(formula);
        Measurement { mean, error: (self.len() as f64 - 1.0) * mean_and_error(without.into_iter()).error }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_jackknife_of_a_mean_is_its_standard_error() {
        let found = Runs::new(1, &[1.0, 2.0, 3.0, 6.0]).jackknife(&|mean| mean[0]);
        assert_eq!(found.mean, 3.0);
        assert!((found.error - (14.0f64 / 12.0).sqrt()).abs() < 1e-12);
    }

    #[test]
    fn the_jackknife_carries_an_error_through_a_formula() {
        let runs = Runs::new(1, &[9.99, 10.01, 10.02, 9.98]);
        let (plain, squared) = (runs.jackknife(&|mean| mean[0]), runs.jackknife(&|mean| mean[0].powi(2)));
        assert!((squared.error / plain.error - 20.0).abs() < 1e-3);
    }

    #[test]
    fn one_run_has_no_error() {
        assert_eq!(
            Measured::from(Runs::new(1, &[2.0]).jackknife(&|mean| mean[0])),
            Measured { mean: Some(2.0), error: None }
        );
    }

    #[test]
    fn merging_rows_keeps_the_means() {
        let values: Vec<f64> = (0..100_000).flat_map(|run| [f64::from(run), 1.0]).collect();
        let runs = Runs::new(2, &values);
        assert_eq!((runs.len(), runs.means()), (12_500, vec![49_999.5, 1.0]));
    }
}
