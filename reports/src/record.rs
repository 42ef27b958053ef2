//! The record's types. Their field names are those of `record.json`, which users' scripts depend on.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The version of the record's format.
pub const FORMAT: u32 = 1;

/// All that one command found.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// See [`FORMAT`].
    pub format: u32,
    /// Where and when it ran.
    pub machine: Machine,
    /// The chance that any sound case of the command is called biased.
    pub alpha: f64,
    /// From `bench` jobs.
    pub timings: Vec<Timing>,
    /// From `check` jobs, and from kernels that failed their proof before timing.
    pub checks: Vec<Check>,
    /// From `sim` jobs.
    pub series: Vec<Series>,
    /// From `calibrate`.
    pub calibrations: Vec<Calibration>,
    /// Backends that are absent.
    pub skipped: Vec<Remark>,
    /// Jobs that could not run.
    pub failures: Vec<Remark>,
    /// What a reader must know before trusting a figure.
    pub warnings: Vec<Remark>,
    /// From `list`.
    pub models: Vec<Model>,
}

impl Record {
    /// Whether any job came to something.
    pub fn has_results(&self) -> bool {
        !(self.timings.is_empty() && self.checks.is_empty() && self.series.is_empty() && self.calibrations.is_empty())
    }

    /// The record as JSON.
    pub fn json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a record has only string keys") + "\n"
    }
}

/// The computer and the program.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    /// When the command started, in RFC 3339.
    pub date: String,
    /// The operating system and architecture.
    pub os: String,
    /// The CPU's name.
    pub cpu: String,
    /// The devices of the backends that were looked at.
    pub devices: Vec<Device>,
    /// spincheck's version.
    pub version: String,
    /// The commit that it was built from, if it was built from a checkout.
    pub commit: Option<String>,
    /// The compiler that built it.
    pub compiler: String,
}

/// A processor, as one backend sees it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Device {
    /// `cpu`, `wgpu` or `cuda`.
    pub backend: String,
    /// What `--device` takes, within that backend.
    pub index: usize,
    /// The maker's name for it.
    pub name: String,
    /// Its driver, or a CPU's threads and instructions.
    pub driver: String,
    /// Whether it is a GPU emulated on the CPU.
    pub software: bool,
    /// Its memory.
    pub memory_bytes: u64,
}

/// Something said of a backend, a check or a job.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Remark {
    /// What it is about.
    pub subject: String,
    /// The cause, and the cure if there is one.
    pub reason: String,
}

/// Enough to repeat a simulation.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// The model's name.
    pub model: String,
    /// `cpu`, `wgpu` or `cuda`.
    pub backend: String,
    /// The device's name.
    pub device: String,
    /// Whether that is a GPU emulated on the CPU.
    pub software: bool,
    /// The scheme, with all its options.
    pub scheme: String,
    /// Why the scheme's results are not to be trusted, if that is known beforehand.
    pub known_flaw: Option<String>,
    /// Every edge.
    pub size: Vec<u32>,
    /// Independent systems. An equilibrium check has this many from each start.
    pub runs: u32,
    /// CPU threads; 1 on a GPU.
    pub threads: usize,
    /// Processes.
    pub ranks: u32,
    /// The CPU's instruction set.
    pub simd: Option<String>,
    /// The fewest slabs that were asked for.
    pub slabs: u32,
    /// Whether wgpu was kept from optional features.
    pub portable: bool,
    /// The generator.
    pub rng: String,
    /// Its key.
    pub seed: u64,
    /// State hashes compare only at equal versions.
    pub trajectory: u32,
    /// Every parameter, defaults too.
    pub params: BTreeMap<String, Param>,
    /// The lesser of those that have their defaults, which titles leave out.
    #[serde(default)]
    pub untouched: Vec<String>,
}

/// The value of a parameter.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Param {
    /// A number.
    Number(f64),
    /// Several.
    List(Vec<f64>),
    /// A word.
    Text(String),
}

/// A value with an interval.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

/// The speed of one case.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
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
    /// The device's measured rate of random words.
    pub ceiling_words_per_s: f64,
    /// The share of that rate which the updates need at the least.
    pub share_of_ceiling: f64,
    /// The slabs that each system was in fact cut into.
    pub slabs: u32,
    /// The comparisons with the scalar reference, made before timing.
    pub proofs: Vec<Proof>,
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
}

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
        self.expected != Expected::Any && (self.verdict == Verdict::Biased) != (self.expected == Expected::Biased)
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

/// Sites drawn with a letter each. A space is no site.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Picture {
    /// What it shows.
    pub title: String,
    /// From y = 0 on.
    pub rows: Vec<String>,
    /// What letters stand for. Digits are shades, from the lowest value to the highest.
    pub legend: Vec<(char, String)>,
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

/// A value with its standard error over runs. Either is absent where it is undefined.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Measured {
    pub mean: Option<f64>,
    pub error: Option<f64>,
}

/// The course of one case.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Series {
    /// What ran.
    pub case: Case,
    /// Of all runs, at the last time.
    pub state_hash: String,
    /// The times of measurement.
    pub t: Vec<u64>,
    /// Each observable at those times.
    pub observables: BTreeMap<String, Curve>,
    /// Time averages take the measurements after this time.
    pub discard: Option<u64>,
    /// What follows from time averages, if `discard` is given.
    pub averages: BTreeMap<String, Measured>,
    /// The integrated autocorrelation time of each of those, in steps, where the series was long enough to tell.
    pub autocorrelation_times: BTreeMap<String, f64>,
    /// Effective exponents, decade by decade, the latest first.
    pub exponents: Vec<Exponent>,
    /// The density in each layer, at up to four of the times, if the model has one.
    #[serde(default)]
    pub profiles: Vec<Profile>,
    /// A slice of the first run at those times.
    #[serde(default)]
    pub slices: Vec<Picture>,
}

/// A density against place, at one time.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Profile {
    pub t: u64,
    pub density: Curve,
}

/// An exponent fitted over a window of time.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Exponent {
    /// Its name.
    pub name: String,
    /// The first and the last time of the fit.
    pub window: [u64; 2],
    /// With its jackknife error over runs.
    pub value: Measured,
}

/// Means and standard errors over runs, in line with [`Series::t`] or with a profile's layers.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Curve {
    pub mean: Vec<Option<f64>>,
    pub error: Vec<Option<f64>>,
}

impl Curve {
    /// Adds a point.
    pub fn push(&mut self, Measured { mean, error }: Measured) {
        self.mean.push(mean);
        self.error.push(error);
    }
}

/// What `list` says of a model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Model {
    pub name: String,
    pub summary: String,
    pub keys: Vec<Entry>,
    pub schemes: Vec<Entry>,
    pub observables: Vec<String>,
    pub checks: Vec<String>,
}

/// A name that an option takes, and its meaning.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Entry {
    pub name: String,
    pub summary: String,
}
