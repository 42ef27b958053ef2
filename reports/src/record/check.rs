//! What `check` and `calibrate` record.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Case, Estimate, Measured, Outcome, Picture, Proof};

/// What a check concludes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    /// Any bias is within the tolerance, or within the check's resolution.
    Pass,
    /// A bias beyond the tolerance is proven.
    Biased,
    /// Neither is shown.
    #[default]
    Inconclusive,
}

/// One check of one case.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Check {
    /// What ran.
    pub case: Case,
    /// The check's name.
    pub check: String,
    /// What it found.
    pub verdict: Verdict,
    /// What it should have found.
    pub expected: Expected,
    /// Measured over true, less one; of a kinetic check, that of its decisive part.
    /// For an exact check, 0 if it holds and 1 if not. None if there is no interval.
    pub effect: Option<Estimate>,
    /// The verdict's grounds, in a sentence.
    pub reason: String,
    /// Of an equilibrium check.
    pub evidence: Option<Evidence>,
    /// Of a kinetic check: each comparison.
    pub parts: Vec<Part>,
    /// Of a check by place in the tile: the local observable over its mean, less one, by row and column.
    pub map: Vec<Vec<f64>>,
    /// Of a `transition-matrix` check.
    pub matrix: Option<Matrix>,
    /// Of a hash check.
    pub proofs: Vec<Proof>,
}

impl Check {
    /// The part that stands for it in comparisons between cases, whichever was decisive: the first.
    pub fn lead(&self) -> Option<&Part> {
        self.parts.first()
    }

    /// The part that its verdict and effect come from.
    pub fn decisive(&self) -> Option<&Part> {
        self.parts.iter().find(|part| part.decisive)
    }

    /// Whether it shows a bias, or is a control that slipped through.
    pub fn is_finding(&self) -> bool {
        self.expected.is_upset_by(self.verdict)
    }
}

/// What the exact transition matrix P of one sweep does with the Boltzmann law π, and whether the kernel follows it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Matrix {
    /// The states of the system.
    pub states: usize,
    /// Whether πP = π.
    pub keeps_law: bool,
    /// The largest |πP − π|.
    pub law: f64,
    /// Whether every flux πᵢPᵢⱼ equals its reverse.
    pub detailed_balance: bool,
    /// The largest difference between the two that was found.
    pub balance: f64,
    /// Whether all pairs of states were looked at. If not, a breach is still found, but maybe not the largest.
    pub exhaustive: bool,
    /// What `law` and `balance` can owe to the rounding of thresholds.
    pub rounding: f64,
    /// Whether every state leads to every other, with no period.
    pub ergodic: bool,
    /// The eigenvalues of modulus 1, at the least.
    pub cycles: usize,
    /// The probability of the states that are cut off from the likeliest.
    pub weight_apart: f64,
    /// The attempts of a sweep from π that succeed, on average.
    pub changes_per_sweep: f64,
    /// Whether the kernel's transitions fit the matrix.
    pub kernel: Verdict,
    /// The transitions that this rests on.
    pub transitions: u64,
    /// The chance of so poor a fit, if there were enough.
    pub p_value: Option<f64>,
    /// The pair of states that breaks detailed balance most, and a pair that is cut off, where there are such.
    pub pictures: Vec<Picture>,
}

/// The verdict that a job should get.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Expected {
    /// A bias is a finding.
    #[default]
    Pass,
    /// A control: anything but a bias is a finding.
    Biased,
    /// A survey: no verdict bears on the exit status.
    Any,
}

impl Expected {
    /// Whether a verdict is a finding.
    pub fn is_upset_by(self, verdict: Verdict) -> bool {
        self != Self::Any && (verdict == Verdict::Biased) != (self == Self::Biased)
    }

    /// What a verdict means for a command.
    pub fn outcome(self, verdict: Verdict) -> Outcome {
        match (self, verdict) {
            _ if self.is_upset_by(verdict) => Outcome::Regression,
            (Self::Pass, Verdict::Inconclusive) => Outcome::Inconclusive,
            _ => Outcome::Pass,
        }
    }
}

/// One comparison of a kinetic check.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Part {
    /// What is compared.
    pub quantity: String,
    /// When.
    pub t: u64,
    /// What this comparison alone concludes.
    pub verdict: Verdict,
    /// Whether the check takes its verdict and effect from this one.
    pub decisive: bool,
    /// Whether the effect is a ratio less one, or else a difference.
    pub relative: bool,
    /// None if there is no interval.
    pub effect: Option<Estimate>,
    /// The case's value.
    pub measured: Measured,
    /// The true one.
    pub reference: Measured,
    /// The scheme that gave it, or none if symmetry did.
    pub reference_scheme: Option<String>,
    /// The runs of each scheme.
    pub runs: u64,
    /// The share of the false-alarm rate that its last look took.
    pub alpha: f64,
    /// The effect that is put up with.
    pub tolerance: f64,
    /// What stands in for a tolerance of zero.
    pub resolution: f64,
}

/// How one check job fared under many seeds.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    /// The case, with the first seed.
    pub case: Case,
    /// The checks of the job.
    pub checks: Vec<String>,
    /// `pass` for a clean case, whose alarms are false; else the alarms measure the power.
    pub expected: Expected,
    /// The seeds tried.
    pub repeats: u64,
    /// The share of them with any `biased` verdict, with a 95% interval.
    pub alarms: Estimate,
    /// The share in which every check passed.
    pub passes: f64,
    /// The first check's effect, averaged over the seeds.
    pub mean_effect: Option<f64>,
    /// Of a clean case: the share of all intervals that hold the true effect, zero.
    pub coverage: Option<f64>,
    /// Whether a clean case has significantly more alarms than `alpha` allows.
    pub too_many_alarms: bool,
}

/// What a statistical check rests on.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    /// The truth.
    pub exact: f64,
    /// Where it comes from.
    pub source: String,
    /// What each initial state gave.
    pub starts: BTreeMap<String, Measured>,
    /// This check's share of the false-alarm rate.
    pub alpha: f64,
    /// The effect that is put up with.
    pub tolerance: f64,
    /// What stands in for a tolerance of zero.
    pub resolution: f64,
    /// Steps before measuring began.
    pub discard: u64,
    /// The time of the last measurement.
    pub until: u64,
    /// Steps between measurements.
    pub every: u64,
    /// Independent measurements of the model's first observable, per second of measuring.
    pub independent_samples_per_s: Option<f64>,
}
