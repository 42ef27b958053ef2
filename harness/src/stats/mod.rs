//! Statistics. They know no model.

mod runs;
mod samples;
mod verdict;

pub use runs::{Measurement, RunMeans, mean_and_error};
pub use samples::{drifts, median};
pub use verdict::{Judgement, MIN_RUNS, Standard, Start};
