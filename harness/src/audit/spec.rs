//! An audit, as the user asked for it.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use clap::{ArgGroup, Args, ValueEnum};
use spincheck_kernels::backend::Backend;
use spincheck_readers::Dtype;

use crate::plan::{Size, named, values};

/// The files of an audit, how to read them, and what to hold them against.
#[derive(Debug, Clone, Args)]
#[command(group(ArgGroup::new("other").args(["against", "model"])))]
pub struct AuditSpec {
    /// Snapshots (LAMMPS or SPPARKS dumps, .npy, text matrices, raw binary) or time series; plain or gzip
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// The effect to put up with, such as 1%
    #[arg(long, default_value = "0", value_parser = values::share, allow_hyphen_values = true)]
    pub tolerance: f64,
    /// The bound that a pass needs [default: 10% for seams; 2%, or part of the scatter, for a comparison]
    #[arg(long, value_parser = values::share, allow_hyphen_values = true)]
    pub resolution: Option<f64>,

    /// The edges of one frame, slowest first as in numpy: NX, NYxNX or NZxNYxNX
    #[arg(long, help_heading = "Reading", allow_negative_numbers = true)]
    pub shape: Option<Size>,
    /// The type of a raw file's values, such as int8, float64 or '>i4'
    #[arg(long, help_heading = "Reading", requires = "shape")]
    pub dtype: Option<Dtype>,
    /// A dump's column with the state, or a table's column to compare, by name or number (repeatable)
    #[arg(long = "column", value_name = "NAME[=OBSERVABLE]", help_heading = "Reading")]
    pub columns: Vec<String>,
    /// Leave out what comes up to this time; frames with no time count from 1
    #[arg(long, value_name = "T", value_parser = finite, help_heading = "Reading", allow_negative_numbers = true)]
    pub discard: Option<f64>,
    /// The times of each run's frames or rows, in place of the file's
    #[arg(long, value_name = "T,T,...", value_delimiter = ',', value_parser = finite, help_heading = "Reading")]
    pub at: Vec<f64>,
    /// The time between frames or rows that have none, and up to the first
    #[arg(long, value_name = "T", value_parser = positive, conflicts_with = "at", help_heading = "Reading")]
    pub every: Option<f64>,

    /// Look only for the seams of tiles with these edges, and of their halves: N, NXxNY or NXxNYxNZ
    #[arg(long, help_heading = "Seams", allow_negative_numbers = true)]
    pub tile: Option<Size>,
    /// The axes that end in walls
    #[arg(long, value_name = "x,y,z", value_delimiter = ',', ignore_case = true, help_heading = "Seams")]
    pub open: Vec<Axis>,

    /// The same output from a run that is trusted, such as a serial one
    #[arg(long, value_name = "FILE", num_args = 1.., help_heading = "Comparison")]
    pub against: Vec<PathBuf>,
    /// What to compare [default: equilibrium if the data has settled, or else curves]
    #[arg(long = "as", value_name = "WHAT", requires = "other", help_heading = "Comparison")]
    pub mode: Option<Mode>,
    /// Which model the files come from.
    #[command(flatten)]
    pub reference: ReferenceSpec,
}

/// The model that an audit's files are held against.
#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "Comparison with a model")]
pub struct ReferenceSpec {
    /// The model that the files should obey; `spincheck list` shows them
    #[arg(long)]
    pub model: Option<String>,
    /// Its edges [default: those of the snapshots]
    #[arg(long, requires = "model", allow_negative_numbers = true)]
    pub size: Option<Size>,
    /// A parameter of the model (repeatable)
    #[arg(long, value_name = "KEY=VALUE", requires = "model")]
    pub set: Vec<String>,
    /// The attempts in a sweep of your code [default: either, and the difference is put up with]
    #[arg(long, requires = "model", conflicts_with = "scheme")]
    pub clock: Option<Clock>,
    /// The order of updates whose kinetics you mean to have [default: random sites, one at a time]
    #[arg(long, requires = "model")]
    pub scheme: Option<String>,
    /// The sweeps in a unit of your time, such as 0.5 or 1/N; N is the number of sites
    #[arg(long, value_name = "FACTOR", default_value = "1", requires = "model")]
    pub time_scale: Factor,
    /// What turns your values into the model's, such as -1 or energy=1/N (repeatable)
    #[arg(long, value_name = "[NAME=]FACTOR", value_parser = scale, requires = "model", allow_hyphen_values = true)]
    pub scale: Vec<(Option<String>, Factor)>,
    /// The runs that each point of your curves is the mean of
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..), requires = "model")]
    pub runs: u32,
    /// How long the model may run for
    #[arg(long, default_value = "20s", value_parser = values::budget, requires = "model")]
    pub budget: Duration,
    /// Where it runs [default: the fastest hardware for the case]
    #[arg(long, value_parser = named::<Backend>(), requires = "model")]
    pub backend: Option<Backend>,
    /// Its seed [default: drawn, and recorded]
    #[arg(long, allow_negative_numbers = true)]
    pub seed: Option<u64>,
}

/// An axis of a frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
#[allow(missing_docs)]
pub enum Axis {
    X,
    Y,
    Z,
}

/// What a comparison looks at.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Mode {
    /// Averages over time
    Equilibrium,
    /// Averages over runs, time by time
    Curves,
}

/// How many attempts a sweep has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Clock {
    /// As many as there are sites
    Fixed,
    /// A Poisson number of them, as in continuous time
    Poisson,
}

/// A number times a power of the number of sites, as in `-2`, `N/2` or `1/N`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Factor {
    number: f64,
    power: i32,
}

impl Factor {
    pub(super) fn at(self, sites: f64) -> f64 {
        self.number * sites.powi(self.power)
    }
}

impl FromStr for Factor {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let term = |term: &str| match term.trim().strip_suffix('N') {
            Some("") => Some((1.0, 1)),
            Some("-") => Some((-1.0, 1)),
            Some(number) => number.parse().ok().zip(Some(1)),
            None => term.trim().parse().ok().zip(Some(0)),
        };
        let (above, below) = text.split_once('/').unwrap_or((text, "1"));
        let factor = term(above).zip(term(below)).map(|((a, m), (b, n))| Self { number: a / b, power: m - n });
        let factor = factor.filter(|factor| (1e-30..1e30).contains(&factor.number.abs()));
        factor.ok_or("write a number that is not zero, which may have N in it, such as -1, 0.5, 1/N or -1/2N".into())
    }
}

fn scale(text: &str) -> Result<(Option<String>, Factor), String> {
    let (name, factor) = text.rsplit_once('=').map_or((None, text), |(name, factor)| (Some(name.into()), factor));
    Ok((name, factor.parse()?))
}

fn finite(text: &str) -> Result<f64, String> {
    text.trim().parse().ok().filter(|time: &f64| time.is_finite()).ok_or("write a number, such as 250 or 1e5".into())
}

fn positive(text: &str) -> Result<f64, String> {
    finite(text).ok().filter(|&time| time > 0.0).ok_or("write a number above zero".into())
}
