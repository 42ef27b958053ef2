//! Statistics. They know no model.

mod blocks;
mod counts;
mod equilibrium;
mod pairs;
mod processes;
mod reading;
mod runs;
mod samples;
mod series;
mod verdict;

pub use blocks::blocked;
pub use counts::Fit;
pub use equilibrium::{Settling, judge_starts};
pub use pairs::{Paired, fewest_pairs};
pub use processes::{PROCESS_NOISE, changes, error_within, errors_for, interference, ratio, relative_error};
pub use reading::{MIN_RUNS, Reading};
pub use runs::{Formula, Measurement, Runs, mean_and_error};
pub use samples::{drifts, median};
pub use series::{FEWEST_POOLED, correlated, two_sample_margin};
pub use verdict::{Judgement, Standard};
