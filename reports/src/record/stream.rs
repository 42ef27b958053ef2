//! What `rng` records.

use serde::{Deserialize, Serialize};

use super::{Estimate, Verdict};

/// One test of a stream of random words.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct StreamTest {
    /// The generator, or where its words came from.
    pub rng: String,
    /// Its seed, if it is built in.
    pub seed: Option<u64>,
    /// The test's name.
    pub test: String,
    /// Whether it is a simulation with an exact result, or else part of the battery.
    pub in_physics: bool,
    /// What it found.
    pub verdict: Verdict,
    /// Of the battery: the chance of so extreme a stream, or a bound on it.
    pub p_value: Option<f64>,
    /// In physics: measured over true, less one.
    pub effect: Option<Estimate>,
    /// The words read by its last look.
    pub words: u64,
    /// That look's share of the false-alarm rate.
    pub alpha: f64,
    /// The verdict's grounds.
    pub reason: String,
}
