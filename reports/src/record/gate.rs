//! What `gate` records.

use serde::{Deserialize, Serialize};

use super::Estimate;

/// What may differ between a base and something new.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Aspect {
    /// How long a case takes.
    #[default]
    Speed,
    /// Whether it is still there.
    Vanished,
    /// What a check of it finds.
    Verdict,
    /// Its state hash.
    Hash,
}

/// What a gate concludes, from the best to the worst.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    /// It is shown to be no worse than the threshold allows.
    Pass,
    /// The noise leaves it open.
    #[default]
    Inconclusive,
    /// It is shown to be worse.
    Regression,
}

/// One comparison.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Gate {
    /// The case, or the command.
    pub name: String,
    /// What is compared.
    pub aspect: Aspect,
    /// What was found.
    pub outcome: Outcome,
    /// What that counts as, after `--accept` and `--inconclusive`.
    pub counts_as: Outcome,
    /// Its grounds, in a sentence.
    pub reason: String,
    /// Of speed: the slowdown that is put up with.
    pub threshold: f64,
    /// The new time over the old, less one, if there is an interval.
    pub slowdown: Option<Estimate>,
    /// The unit of the figures.
    pub unit: String,
    /// Whether a higher figure is a shorter time.
    pub higher_is_better: bool,
    /// The typical figure of the base, and the new one.
    pub figures: Option<[f64; 2]>,
    /// Those of each pair of runs, if commands were run.
    pub pairs: Vec<[f64; 2]>,
}
