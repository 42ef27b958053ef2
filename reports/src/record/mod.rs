//! The record's types. Their field names are those of `record.json`, which users' scripts depend on.

mod audit;
mod check;
mod comparison;
mod gate;
mod series;
mod stream;
mod timing;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use audit::*;
pub use check::*;
pub use comparison::*;
pub use gate::*;
pub use series::*;
pub use stream::*;
pub use timing::*;

/// The version of the record's format.
pub const FORMAT: u32 = 1;

/// All that one command found.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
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
    /// From `rng`.
    pub streams: Vec<StreamTest>,
    /// From `audit`.
    pub audits: Vec<Audit>,
    /// From `gate`.
    pub gates: Vec<Gate>,
    /// From `compare`.
    pub standings: Vec<Standing>,
    /// Likewise.
    pub means: Vec<Mean>,
    /// Likewise.
    pub published: Vec<Published>,
    /// From `report`.
    pub trends: Vec<Trend>,
    /// From `--dry-run`.
    pub forecasts: Vec<Forecast>,
    /// How far a `run` has come, until it ends.
    pub unfinished: Option<Unfinished>,
    /// Backends that are absent, and cases that were left out.
    pub skipped: Vec<Remark>,
    /// Jobs that could not run.
    pub failures: Vec<Remark>,
    /// What a reader must know before trusting a figure.
    pub warnings: Vec<Remark>,
    /// From `list`.
    pub models: Vec<Model>,
    /// Likewise, each with the tests that it is known to fail.
    pub generators: Vec<Entry>,
}

impl Record {
    /// Whether any job came to something.
    pub fn has_results(&self) -> bool {
        !(self.timings.is_empty()
            && self.checks.is_empty()
            && self.series.is_empty()
            && self.calibrations.is_empty()
            && self.streams.is_empty()
            && self.audits.is_empty()
            && self.gates.is_empty()
            && self.standings.is_empty()
            && self.forecasts.is_empty())
    }

    /// Adds what some more jobs found. A remark is made once.
    pub fn absorb(&mut self, more: Self) {
        self.timings.extend(more.timings);
        self.checks.extend(more.checks);
        self.series.extend(more.series);
        self.calibrations.extend(more.calibrations);
        self.streams.extend(more.streams);
        self.audits.extend(more.audits);
        self.failures.extend(more.failures);
        for (known, remarks) in [(&mut self.skipped, more.skipped), (&mut self.warnings, more.warnings)] {
            for remark in remarks {
                if !known.contains(&remark) {
                    known.push(remark);
                }
            }
        }
    }

    /// What each check, test of streams and audit should have found, and what it did.
    pub fn verdicts(&self) -> impl Iterator<Item = (Expected, Verdict)> {
        let of_streams = self.streams.iter().map(|found| (found.expected, found.verdict));
        let of_audits = self.audits.iter().map(|audit| (audit.expected, audit.verdict));
        self.checks.iter().map(|check| (check.expected, check.verdict)).chain(of_streams).chain(of_audits)
    }

    /// The record as JSON.
    pub fn json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a record has only string keys") + "\n"
    }
}

/// A run that can go on. A step is one job on one device.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Unfinished {
    /// A digest of the jobs, the options and the program.
    pub plan: String,
    /// The seed of the jobs that name none.
    pub seed: u64,
    /// The steps that the record holds.
    pub done: usize,
    /// All of them.
    pub steps: usize,
}

/// A step that has not run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Forecast {
    /// The job, and its device.
    pub subject: String,
    /// A rough estimate of its time.
    pub expected_s: f64,
    /// When it would be taken to hang.
    pub timeout_s: Option<f64>,
}

/// The computer and the program.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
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

impl Remark {
    /// From whatever can be shown.
    pub fn new(subject: impl ToString, reason: impl ToString) -> Self {
        Self { subject: subject.to_string(), reason: reason.to_string() }
    }
}

/// Enough to repeat a simulation.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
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
    /// Why its results are not to be trusted, if that is known beforehand.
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
    /// The threads in a work-group, if they were chosen.
    pub group_size: Option<u32>,
    /// The generator.
    pub rng: String,
    /// How its streams are started.
    #[serde(default = "distinct")]
    pub seeding: String,
    /// Its seed.
    pub seed: u64,
    /// State hashes compare only at equal versions.
    pub trajectory: u32,
    /// Every parameter, defaults too.
    pub params: BTreeMap<String, Param>,
    /// The lesser of those that have their defaults, which titles leave out.
    pub untouched: Vec<String>,
}

fn distinct() -> String {
    "distinct".into()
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

/// A value with its standard error over runs. Either is absent where it is undefined.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Measured {
    pub mean: Option<f64>,
    pub error: Option<f64>,
}

/// What `list` says of a model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Model {
    pub name: String,
    pub summary: String,
    pub keys: Vec<Entry>,
    pub schemes: Vec<Entry>,
    /// The cells of the matrix that it does not have, each with the reason.
    pub holes: Vec<Entry>,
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
