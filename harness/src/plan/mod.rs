//! What to run. A job is a `bench`, `check`, `sim` or `rng` command, and a plan is a list of them.

mod file;
mod suites;
pub(crate) mod values;

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args, Subcommand, value_parser};
use spincheck_kernels::backend::{Backend, InstructionSet};
use spincheck_kernels::rng::{Algorithm, Seeding};
use spincheck_reports::{Expected, Remark};

pub use suites::Suite;
pub use values::{MAX_TIMES, Size, Times};

use crate::Result;
use crate::rng::Trial;

/// The most runs in a case.
pub const MAX_RUNS: u32 = 1 << 24;

/// Jobs to run in order.
#[derive(Debug, Clone, Default)]
pub struct Plan {
    /// The jobs.
    pub jobs: Vec<Planned>,
    /// The cells of its matrices that cannot run, and why.
    pub holes: Vec<Remark>,
}

/// A job in a plan.
#[derive(Debug, Clone)]
pub struct Planned {
    /// What to do.
    pub job: Job,
    /// When `spincheck run` takes one of its steps to hang.
    pub timeout: Option<Duration>,
}

impl From<Job> for Plan {
    fn from(job: Job) -> Self {
        Self { jobs: vec![Planned { job, timeout: None }], holes: Vec::new() }
    }
}

impl Plan {
    /// Only the jobs of these models, or all if none is named.
    pub fn only(mut self, models: &[String]) -> Result<Self> {
        models.iter().try_for_each(|name| spincheck_models::find(name).map(drop))?;
        self.jobs.retain(|Planned { job, .. }| {
            models.is_empty() || job.case().is_some_and(|case| models.contains(&case.model))
        });
        let is_wanted =
            |word: &str| word.strip_prefix("--model=").is_some_and(|name| models.iter().any(|model| model == name));
        self.holes.retain(|hole| models.is_empty() || hole.subject.split(' ').any(is_wanted));
        Ok(self)
    }

    /// The same with one tolerance for all its checks, if one is given.
    pub fn tolerating(mut self, tolerance: Option<f64>) -> Self {
        for Planned { job, .. } in &mut self.jobs {
            if let (Job::Check(check), Some(tolerance)) = (job, tolerance) {
                check.tolerance = tolerance;
            }
        }
        self
    }
}

/// One thing to do.
#[derive(Debug, Clone, Subcommand)]
pub enum Job {
    /// Time one case, once its kernel has matched the scalar reference
    Bench(BenchSpec),
    /// Test one case against exact results, and its state hash on every device
    Check(CheckSpec),
    /// Run one case, and measure it at given times
    Sim(SimSpec),
    /// Test streams of random numbers, or write them for another tester
    Rng(RngSpec),
}

impl Job {
    /// What it runs, if that is a model.
    pub fn case(&self) -> Option<&CaseSpec> {
        match self {
            Self::Bench(BenchSpec { case, .. })
            | Self::Check(CheckSpec { case, .. })
            | Self::Sim(SimSpec { case, .. }) => Some(case),
            Self::Rng(_) => None,
        }
    }
}

/// A parser for an enum that lists its names.
pub(crate) fn named<T>() -> impl TypedValueParser<Value = T>
where
    T: strum::VariantNames + std::str::FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse())
}

/// A case, as the user gave it.
#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "Case")]
pub struct CaseSpec {
    /// The model; `spincheck list` shows them
    #[arg(long)]
    pub model: String,
    /// The order of updates, as NAME or NAME:key=value,... [default: one that is right for the case]
    #[arg(long)]
    pub scheme: Option<String>,
    /// The edge, or every edge: N, NxM or NxMxK [default: the model's]
    #[arg(long, allow_negative_numbers = true)]
    pub size: Option<Size>,
    /// Independent systems [default: 1; for check, as many as it takes to decide]
    #[arg(long, value_parser = value_parser!(u32).range(1..=i64::from(MAX_RUNS)), allow_negative_numbers = true)]
    pub runs: Option<u32>,
    /// A parameter of the model (repeatable)
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// The random number generator
    #[arg(long, value_name = "NAME", default_value = "philox", value_parser = named::<Algorithm>())]
    pub rng: Algorithm,
    /// How its streams are started; all ways but the first are known mistakes
    #[arg(long, value_name = "WAY", default_value = "distinct", value_parser = named::<Seeding>())]
    pub seeding: Seeding,
    /// Its seed [default: drawn, and recorded]
    #[arg(long, allow_negative_numbers = true)]
    pub seed: Option<u64>,
    /// The backend [default: the fastest hardware for the case]
    #[arg(long, value_parser = named::<Backend>())]
    pub backend: Option<Backend>,
    /// The device, by its index within its backend or by part of its name
    #[arg(long, value_name = "INDEX|NAME")]
    pub device: Option<String>,
    /// CPU threads [default: all]
    #[arg(long, value_parser = value_parser!(u16).range(1..=4096), allow_negative_numbers = true)]
    pub threads: Option<u16>,
    /// The CPU's instruction set [default: the widest]
    #[arg(long, value_parser = named::<InstructionSet>())]
    pub simd: Option<InstructionSet>,
    /// Cut each system into at least this many slabs, as far as its rows allow
    #[arg(long, default_value_t = 1, value_parser = value_parser!(u32).range(1..=4096), allow_negative_numbers = true)]
    pub slabs: u32,
    /// Keep wgpu to the features and limits that every adapter has
    #[arg(long)]
    pub portable: bool,
    /// The threads in a GPU's work-group [default: each kernel's own]
    #[arg(long, value_name = "N", value_parser = PossibleValuesParser::new(["32", "64", "128", "256"]).try_map(|size| size.parse::<u32>()))]
    pub group_size: Option<u32>,
}

/// A `bench` job.
#[derive(Debug, Clone, Args)]
pub struct BenchSpec {
    /// How long to sample for, such as 500ms or 10s
    #[arg(long, default_value = "1s", value_parser = values::budget)]
    pub budget: Duration,
    /// What to time.
    #[command(flatten)]
    pub case: CaseSpec,
}

/// A `check` job.
#[derive(Debug, Clone, Args)]
pub struct CheckSpec {
    /// A check to run (repeatable) [default: all that apply]
    #[arg(long = "check", value_name = "NAME", value_delimiter = ',')]
    pub checks: Vec<String>,
    /// The relative effect to put up with, such as 0.001 or 0.1%
    #[arg(long, default_value = "0", value_parser = values::share, allow_negative_numbers = true)]
    pub tolerance: f64,
    /// How long to sample for, while a check is undecided [default: 30s, or no limit with --runs]
    #[arg(long, value_parser = values::budget)]
    pub budget: Option<Duration>,
    /// The verdict that each check should get: biased for a control, any for a survey
    #[arg(long, default_value = "pass", value_parser = named::<Expected>())]
    pub expect: Expected,
    /// The time to equilibrate for [default: the model's estimate]
    #[arg(long, value_name = "T", value_parser = values::time, allow_negative_numbers = true)]
    pub discard: Option<u64>,
    /// The time to measure up to [default: the model's]
    #[arg(long, value_name = "T", value_parser = values::time, allow_negative_numbers = true)]
    pub until: Option<u64>,
    /// What to check.
    #[command(flatten)]
    pub case: CaseSpec,
}

/// A `sim` job.
#[derive(Debug, Clone, Args)]
#[command(group(ArgGroup::new("times").required(true).args(["at", "until"])))]
pub struct SimSpec {
    /// The times to measure at: T,T,... or log:FIRST..LAST/COUNT
    #[arg(long, allow_negative_numbers = true)]
    pub at: Option<Times>,
    /// The last time to measure at
    #[arg(long, value_name = "T", value_parser = values::time, allow_negative_numbers = true)]
    pub until: Option<u64>,
    /// The time between measurements [default: a hundredth of --until]
    #[arg(long, value_name = "T", value_parser = values::time, conflicts_with = "at", allow_negative_numbers = true)]
    pub every: Option<u64>,
    /// Also give time averages, over the measurements after this time
    #[arg(long, value_name = "T", value_parser = values::time, allow_negative_numbers = true)]
    pub discard: Option<u64>,
    /// Write the sites at every time: NAME.npy for numpy, or NAME.dump, a LAMMPS dump, for OVITO
    #[arg(long, value_name = "FILE")]
    pub dump: Option<PathBuf>,
    /// Write the observables of every run, sample and temperature at every time to DIR/raw.csv
    #[arg(long, value_name = "DIR")]
    pub raw: Option<PathBuf>,
    /// Write a glass's couplings, as --set couplings=FILE reads them
    #[arg(long, value_name = "FILE")]
    pub write_couplings: Option<PathBuf>,
    /// What to run.
    #[command(flatten)]
    pub case: CaseSpec,
}

/// An `rng` job.
#[derive(Debug, Clone, Args)]
#[command(group(ArgGroup::new("source").required(true).args(["rng", "stdin"])))]
pub struct RngSpec {
    /// A built-in generator
    #[arg(long, value_name = "NAME", value_parser = named::<Algorithm>())]
    pub rng: Option<Algorithm>,
    /// Its seed [default: drawn, and recorded]
    #[arg(long, conflicts_with = "stdin", allow_negative_numbers = true)]
    pub seed: Option<u64>,
    /// How its streams are started; all ways but the first are known mistakes
    #[arg(long, value_name = "WAY", default_value = "distinct", conflicts_with = "stdin", value_parser = named::<Seeding>())]
    pub seeding: Seeding,
    /// Read raw little-endian words from standard input
    #[arg(long)]
    pub stdin: bool,
    /// The bits of each word read: 32 or 64
    #[arg(long, value_name = "BITS", default_value_t = 32, conflicts_with = "rng")]
    pub word: usize,
    /// How many streams give a word each in turn [default: 1, or 16 under a mistaken seeding]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub streams: Option<usize>,
    /// Write the generator's raw words to standard output without end, and test nothing
    #[arg(long, conflicts_with_all = ["stdin", "words", "budget", "expect", "fail_fast"])]
    pub emit: bool,
    /// The 32-bit words that a pass takes, from all streams together
    #[arg(long, default_value_t = Trial::default().words, value_parser = values::count, allow_negative_numbers = true)]
    pub words: u64,
    /// How long to read for
    #[arg(long, default_value = "30s", value_parser = values::budget)]
    pub budget: Duration,
    /// Stop at the first test that fails
    #[arg(long, conflicts_with = "expect")]
    pub fail_fast: bool,
    /// The verdict that each test should get: biased for a generator's known failures, any for a survey
    #[arg(long, default_value = "pass", value_parser = named::<Expected>())]
    pub expect: Expected,
}
