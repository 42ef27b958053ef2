//! What a model says can be measured of a case, and what that should come to.

use spincheck_kernels::{Bits, Result};

use crate::{Ensemble, Setting};

/// A function of the means of a measurement's moments.
pub type Formula = Box<dyn Fn(&[f64]) -> f64>;

/// A named quantity that follows from time averages.
pub struct Estimator {
    /// Its name in a record.
    pub name: &'static str,
    /// How it follows.
    pub formula: Formula,
    /// How far apart it can be for two states, if it is a plain mean; else infinity.
    pub span: f64,
}

impl Estimator {
    /// The mean of one moment.
    pub fn plain(name: &'static str, moment: usize, span: f64) -> Self {
        Self { name, formula: Box::new(move |mean| mean[moment]), span }
    }

    /// Any function of the means.
    pub fn derived(name: &'static str, formula: impl Fn(&[f64]) -> f64 + 'static) -> Self {
        Self { name, formula: Box::new(formula), span: f64::INFINITY }
    }
}

/// An exponent to fit: `factor` times the slope of an observable against time, on logarithmic axes.
#[derive(Debug, Clone, Copy)]
#[allow(missing_docs)]
pub struct PowerLaw {
    pub name: &'static str,
    pub observable: usize,
    pub factor: f64,
}

/// An equilibrium value that is exact at the case's size.
pub struct Truth {
    /// The quantity, named for the check.
    pub estimator: Estimator,
    /// Its value, which is not zero.
    pub exact: f64,
    /// Where that comes from.
    pub source: &'static str,
    /// The relative bound within which the check must confine a bias, to pass.
    pub resolution: f64,
    /// Whether sound runs from the two starts approach the value from opposite sides, once the
    /// [relaxation time](Equilibrium::relaxation) has passed. Early on, they may overshoot.
    pub bracketed: bool,
}

/// How to check a case's equilibrium.
pub struct Equilibrium {
    /// The parameter that chooses the initial state, and two of its values that lie far apart.
    /// The first is a random state.
    pub starts: (&'static str, [&'static str; 2]),
    /// Steps enough to forget either, by a generous estimate.
    pub relaxation: u64,
    /// What both starts must agree on, beside the truths.
    pub witnesses: Vec<Estimator>,
    /// What can be checked.
    pub truths: Vec<Truth>,
    /// Why the model's other checks do not apply.
    pub excuse: &'static str,
}

/// Takes fresh runs through some times, and gives each run's *features*, one run after another.
type Measure = Box<dyn Fn(&mut dyn Ensemble) -> Result<Vec<f64>>>;

/// One way of running a case from its start, and the kinetic quantities that it yields.
pub struct Study {
    /// The last time that it needs.
    pub until: u64,
    /// How a batch of runs is measured.
    pub measure: Measure,
    /// The scheme whose runs give the true values. Without one, symmetry makes every quantity 1.
    pub reference: Option<String>,
    /// What is compared.
    pub quantities: Vec<Quantity>,
    /// The edge of a square picture that the last features make, row by row; or 0.
    pub map_edge: usize,
    /// What it sets in place of the case's own values. A run of the study is one run of each of these, and has the
    /// features of all in turn.
    pub variants: Vec<Vec<Setting>>,
}

impl Study {
    /// A study of the case as it is, with no picture.
    pub fn new(
        until: u64,
        reference: Option<String>,
        quantities: Vec<Quantity>,
        measure: impl Fn(&mut dyn Ensemble) -> Result<Vec<f64>> + 'static,
    ) -> Self {
        Self { until, measure: Box::new(measure), reference, quantities, map_edge: 0, variants: vec![vec![]] }
    }
}

/// The `features` of each run at one time.
pub(crate) fn at_time(
    ensemble: &mut dyn Ensemble,
    time: u64,
    features: impl Fn(&Bits, u32) -> Vec<f64> + Sync,
) -> Result<Vec<f64>> {
    let mut found = Vec::new();
    ensemble.snapshots(&[time], &mut |_, bits| found = bits.map_runs(|run| features(bits, run)))?;
    Ok(found.concat())
}

/// Each run's features at all times, from those of all runs at each time.
pub(crate) fn by_run<F: AsRef<[f64]>>(by_time: &[Vec<F>]) -> Vec<f64> {
    (0..by_time[0].len()).flat_map(|run| by_time.iter().flat_map(move |runs| runs[run].as_ref())).copied().collect()
}

/// One comparison of a [`Study`].
pub struct Quantity {
    /// The check that it belongs to.
    pub check: &'static str,
    /// Its name, and how it follows from the means of the features.
    pub estimator: Estimator,
    /// When it is taken.
    pub time: u64,
    /// Whether its effect is a ratio less one, or, for a value that may be near zero, a difference.
    pub relative: bool,
    /// The bound within which a bias must be confined, to pass. With 0 it is an invariant, which holds or does not.
    pub resolution: f64,
}

impl Quantity {
    /// One that is compared by ratio.
    pub fn relative(check: &'static str, estimator: Estimator, time: u64, resolution: f64) -> Self {
        Self { check, estimator, time, relative: true, resolution }
    }

    /// One that is compared by difference.
    pub fn absolute(check: &'static str, estimator: Estimator, time: u64, resolution: f64) -> Self {
        Self { check, estimator, time, relative: false, resolution }
    }
}

/// Each run's `counts`, summed over the steps from each of the `times` to the next.
pub(crate) fn between(
    ensemble: &mut dyn Ensemble,
    times: &[u64],
    counts: impl Fn([&Bits; 2], u32) -> Vec<i128> + Sync,
) -> Result<Vec<f64>> {
    let (mut last, mut sums) = (None, Vec::new());
    ensemble.snapshots(times, &mut |_, bits| {
        if let Some(then) = last.replace(bits.clone()) {
            let found = bits.map_runs(|run| counts([&then, bits], run)).concat();
            sums.resize(found.len(), 0.0);
            sums.iter_mut().zip(found).for_each(|(sum, count)| *sum += count as f64);
        }
    })?;
    Ok(sums)
}
