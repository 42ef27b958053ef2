//! What `bench` records.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Case, Estimate};

/// The speed of one case.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Timing {
    /// What ran.
    pub case: Case,
    /// What one update is called.
    pub unit: String,
    /// Over all runs: the median of the samples, with a 95% interval.
    pub updates_per_s: Estimate,
    /// Its inverse: the time per update over all runs (GUT).
    pub ns_per_update: Estimate,
    /// The time per update of one run (SUT).
    pub ns_per_update_of_one_run: Estimate,
    /// What a scheme that makes no attempts does make, by name, per second.
    pub events_per_s: BTreeMap<String, f64>,
    /// The time that each sample took, in their order.
    pub samples_s: Vec<f64>,
    /// The steps that each covered.
    pub sample_steps: Vec<f64>,
    /// Whether the last samples differ clearly from the first.
    pub drifting: bool,
    /// Steps before the first sample.
    pub warm_up_steps: f64,
    /// The time that each phase took.
    pub phases_s: Phases,
    /// Memory for the state, halos and padding included.
    pub bytes_per_site: f64,
    /// The device's measured rate of random words, from the case's generator.
    pub ceiling_words_per_s: f64,
    /// The share of that rate which the updates need at the least.
    pub share_of_ceiling: f64,
    /// The share of the CPU that other processes took meanwhile, if the sampling was long enough to tell.
    pub interference: Option<f64>,
    /// The power that an NVIDIA card drew under this case, by NVML.
    pub watts: Option<f64>,
    /// The slabs that each system was in fact cut into.
    pub slabs: u32,
    /// The comparisons with the scalar reference, made before timing.
    pub proofs: Vec<Proof>,
}

impl Timing {
    /// The time of one step in each sample, in their order.
    pub fn seconds_per_step(&self) -> Vec<f64> {
        self.samples_s.iter().zip(&self.sample_steps).map(|(seconds, steps)| seconds / steps).collect()
    }
}

/// Where the time of a `bench` job went. Only `sampling` enters the figure.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Phases {
    pub setup: f64,
    pub proof: f64,
    pub warm_up: f64,
    pub sampling: f64,
}

/// A short run from a random start on a device, beside the same on the scalar reference.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Proof {
    /// The case's size, or a smaller one if the reference would take too long.
    pub size: Vec<u32>,
    /// Likewise.
    pub runs: u32,
    /// Steps before the hashes were taken.
    pub steps: u64,
    /// The device's.
    pub state_hash: String,
    /// The reference's.
    pub reference_hash: String,
    /// Of a real state, whose hashes may differ: the share of its numbers that are not within the model's tolerance.
    pub strays: Option<f64>,
}
