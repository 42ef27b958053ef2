//! What `audit` records.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Estimate, Expected, Measured, Verdict};

/// What an audit looks for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum AuditKind {
    /// Lines that differ from their surroundings.
    #[default]
    Seams,
    /// Averages over time that differ from a reference's.
    Equilibrium,
    /// Averages over runs that do, at some time.
    Curves,
}

/// One test of another program's output.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Audit {
    /// The file, or the first and the last.
    pub files: String,
    /// What they were found to hold.
    pub data: String,
    /// Their size, as they are stored.
    pub bytes: u64,
    /// The seconds that it took to read them, with all that is summed on the way.
    pub reading_s: f64,
    /// What was looked for.
    pub test: AuditKind,
    /// What they were held against.
    pub against: Option<String>,
    /// The seed of a model's runs.
    pub seed: Option<u64>,
    /// What it found.
    pub verdict: Verdict,
    /// `any` if that does not bear on the exit status.
    pub expected: Expected,
    /// Of the strongest seam, or of the decisive difference.
    pub effect: Option<Estimate>,
    /// Whether that is a ratio less one, or else a difference.
    pub relative: bool,
    /// The chance that the whole search finds so strong a seam in sound data, at most.
    pub p_value: Option<f64>,
    /// The largest seam that may have been missed.
    pub bound: Option<f64>,
    /// This test's share of the false-alarm rate.
    pub alpha: f64,
    /// The effect that is put up with.
    pub tolerance: f64,
    /// The verdict's grounds.
    pub reason: String,
    /// What the test cannot see.
    pub limits: String,
    /// The strongest along each axis that has any.
    pub seams: Vec<Seam>,
    /// The feature that the map and the profiles show.
    pub pictured: String,
    /// Its departure from its mean, by row and column, looking down z. A large lattice is folded by two periods.
    pub map: Vec<Vec<f64>>,
    /// The same for the lines along each axis.
    pub profiles: BTreeMap<String, Vec<f64>>,
    /// Each comparison with the reference.
    pub differences: Vec<Difference>,
}

/// Evenly spaced lines that depart from their surroundings.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Seam {
    /// `x`, `y` or `z`.
    pub axis: String,
    /// In the file's coordinates: lines such as `16`, or borders such as `15|16`.
    pub places: Vec<String>,
    /// Their distance, in sites.
    pub period: usize,
    /// What departs.
    pub feature: String,
    /// Whether the two sides of a border depart in opposite directions. The step is twice the effect.
    pub is_step: bool,
    /// Whether the sign changes from one place to the next.
    pub alternates: bool,
    /// The departure, as a share of the feature's mean.
    pub effect: Estimate,
    /// As in [`Audit`]; 0 if no statistics were needed.
    pub p_value: f64,
}

/// One figure on both sides of a comparison.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    /// A column, or a figure of the snapshots.
    pub quantity: String,
    /// None for an average over time.
    pub t: Option<f64>,
    /// What this comparison alone concludes.
    pub verdict: Verdict,
    /// Whether the audit passes only if this does.
    pub is_needed: bool,
    /// Whether the effect is a ratio less one, or else a difference.
    pub relative: bool,
    /// None if there is no interval.
    pub effect: Option<Estimate>,
    /// In the files.
    pub measured: Measured,
    /// In the reference.
    pub reference: Measured,
}
