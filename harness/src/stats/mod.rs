//! Statistics. They know no model.

mod runs;
mod samples;
mod start;
mod verdict;

pub use runs::{Measurement, RunMeans, mean_and_error};
pub use samples::{drifts, median};
pub use start::{MIN_RUNS, Start};
pub use verdict::{Judgement, Settling, Standard};
