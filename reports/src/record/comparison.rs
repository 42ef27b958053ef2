//! What `compare` and `report` record.

use serde::{Deserialize, Serialize};

use super::{Case, Estimate};

/// One machine's best figure for one case on one backend. A ratio is of speeds, with a 95% interval.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    /// The machine's folder.
    pub machine: String,
    /// What ran.
    pub case: Case,
    /// When.
    pub date: String,
    /// As it was timed.
    pub updates_per_s: Estimate,
    /// Over the first machine's, on the same backend.
    pub over_first: Option<Estimate>,
    /// Of the machine's best backend: over the first machine's best.
    pub over_first_best: Option<Estimate>,
    /// Of a GPU: over the same machine's CPU.
    pub over_cpu: Option<Estimate>,
    /// The steps of the stated job.
    pub job_steps: u64,
    /// The time that they would take.
    pub job_s: Option<f64>,
    /// See [`Timing::share_of_ceiling`](super::Timing::share_of_ceiling).
    pub share_of_ceiling: f64,
    /// By the power that was stated, or else measured.
    pub updates_per_joule: Option<f64>,
    /// Whether it was stated.
    pub watts_are_stated: bool,
    /// Updates per second, over the stated price.
    pub updates_per_s_per_price: Option<f64>,
}

/// The geometric mean of one kind of ratio, over all the cases that have it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Mean {
    pub machine: String,
    /// A backend, or `best`.
    pub backend: String,
    /// What it is a ratio to.
    pub over: String,
    pub cases: usize,
    pub ratio: Estimate,
}

/// A figure that others published. It was not measured by this program.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Published {
    pub model: String,
    pub case: String,
    pub device: String,
    pub updates_per_s: f64,
    pub source: String,
}

/// The speed of one case through a machine's history.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Trend {
    /// The case.
    pub name: String,
    /// From the oldest on.
    pub points: Vec<Point>,
}

/// One record's part in that.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Point {
    pub date: String,
    /// Or the version, where there is none.
    pub commit: String,
    pub updates_per_s: Estimate,
    /// If a change begins here: the speed from here to the next change, over that before, less one.
    pub change: Option<f64>,
}
