//! What `rng` records.

use serde::{Deserialize, Serialize};

use super::{Estimate, Expected, Verdict};

/// What a test of random words looks at.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Group {
    /// The words of each stream in a row.
    #[default]
    Along,
    /// The streams side by side.
    Across,
    /// The words of a built-in generator at neighbouring places of a kernel.
    Layout,
    /// A simulation with an exact result.
    Physics,
}

/// One test of streams of random words.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct StreamTest {
    /// The generator, or where its words came from.
    pub rng: String,
    /// Its seed, if it is built in.
    pub seed: Option<u64>,
    /// The streams of 32-bit words. One of 64-bit words counts as two.
    pub streams: usize,
    /// The test's name.
    pub test: String,
    /// What it looks at.
    pub group: Group,
    /// Whether the generator is known to fail it.
    pub known: bool,
    /// What it found.
    pub verdict: Verdict,
    /// What it should find.
    #[serde(default)]
    pub expected: Expected,
    /// The chance of so extreme a stream, or a bound on it. In physics it is Student's, and the interval decides.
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
