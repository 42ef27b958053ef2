//! What a model offers the harness. A *step* is the model's unit of time, such as a sweep.

use spincheck_kernels::Result;
use spincheck_kernels::backend::Engine;
use spincheck_kernels::rng::Seed;

use crate::{Key, Params};

/// A kind of system.
pub trait Model: Sync {
    /// What holds for all its cases.
    fn about(&self) -> &'static About;

    /// Validates one case. Without a `scheme`, it takes one that is right for the case.
    fn configure(&self, size: &[u32], runs: u32, params: &Params, scheme: Option<&str>) -> Result<Box<dyn Setup>>;
}

/// A valid case of a model.
pub trait Setup {
    /// What the case comes to.
    fn facts(&self) -> Facts;

    /// Puts its systems on a device, each in at least `parts` pieces if it can be cut so finely.
    fn start(&self, engine: Engine, seed: Seed, parts: u32) -> Result<Box<dyn Ensemble>>;

    /// The quantities that follow from time averages.
    fn averages(&self) -> Vec<Estimator>;

    /// What is known exactly about its equilibrium.
    fn equilibrium(&self) -> Equilibrium;
}

/// The independent runs of a case, under way.
pub trait Ensemble {
    /// Takes more steps, and returns when the device has finished them.
    fn advance(&mut self, steps: u64) -> Result<()>;

    /// Goes to each of the ascending `times` and measures there, which never alters the trajectory.
    /// Values are ordered by time, then run, and each run has [`Facts::moments`] of them.
    fn observe(&mut self, times: &[u64]) -> Result<Vec<f64>>;

    /// A digest of the state, the same on every backend.
    fn state_hash(&mut self) -> Result<u64>;

    /// Whether one run's measurement is one that a sound state can give.
    fn is_possible(&self, moments: &[f64]) -> bool;

    /// The pieces that each system was cut into.
    fn parts(&self) -> u32;

    /// The memory that the state takes.
    fn bytes(&self) -> f64;
}

/// A model's description.
pub struct About {
    /// Its name on the command line.
    pub name: &'static str,
    /// One line for `list`.
    pub summary: &'static str,
    /// What one update is called.
    pub unit: &'static str,
    /// What `--set` takes.
    pub keys: &'static [Key],
    /// What `--scheme` takes.
    pub schemes: &'static [SchemeEntry],
    /// The names of the first moments of a measurement.
    pub observables: &'static [&'static str],
    /// The checks that some of its cases have a [`Truth`] for.
    pub checks: &'static [&'static str],
    /// The default size for timing.
    pub large_size: u32,
    /// The default size for statistics.
    pub small_size: u32,
}

/// A scheme's description.
pub struct SchemeEntry {
    /// Its name on the command line.
    pub name: &'static str,
    /// One line for `list`.
    pub summary: &'static str,
    /// What may follow the name and a colon.
    pub options: &'static [Key],
}

/// What follows from a valid case.
#[derive(Debug, Clone)]
pub struct Facts {
    /// The size, with every edge written out.
    pub size: Vec<u32>,
    /// A valid size about half as large, which runs on kernels of the same kind.
    pub half_size: Option<Vec<u32>>,
    /// The scheme, with every option written out.
    pub scheme: String,
    /// The scheme whose trajectory this one claims to follow: itself, as a rule.
    pub follows: String,
    /// Why the scheme's results are not to be trusted, if that is known beforehand.
    pub known_flaw: Option<&'static str>,
    /// The updates that a step makes in one run.
    pub updates_per_step: f64,
    /// The fewest random words that an update takes.
    pub random_words_per_update: f64,
    /// Whether the updates of one run come strictly one after another.
    pub serial: bool,
    /// How many threads could be busy at once.
    pub workers: u64,
    /// The last time that can be reached.
    pub last_step: u64,
    /// The values in one run's measurement: the observables, then whatever estimators need beside them.
    pub moments: usize,
}

/// A function of the means of a measurement's moments.
pub type Formula = Box<dyn Fn(&[f64]) -> f64>;

/// A named quantity that follows from time averages.
pub struct Estimator {
    /// Its name in a record.
    pub name: &'static str,
    /// How it follows.
    pub formula: Formula,
    /// How far apart it can be for two states, if it is a plain mean; else infinity.
    pub span: f64,
}

/// An equilibrium value that is exact at the case's size.
pub struct Truth {
    /// The quantity, named for the check.
    pub estimator: Estimator,
    /// Its value, which is not zero.
    pub exact: f64,
    /// Where that comes from.
    pub source: &'static str,
    /// The relative bound within which the check must confine a bias, to pass.
    pub resolution: f64,
    /// Whether sound runs from the two starts approach the value from opposite sides, once the
    /// [relaxation time](Equilibrium::relaxation) has passed. Early on, they may overshoot.
    pub bracketed: bool,
}

/// How to check a case's equilibrium.
pub struct Equilibrium {
    /// The parameter that chooses the initial state, and two of its values that lie far apart.
    /// The first is a random state.
    pub starts: (&'static str, [&'static str; 2]),
    /// Steps enough to forget either, by a generous estimate.
    pub relaxation: u64,
    /// What both starts must agree on, beside the truths.
    pub witnesses: Vec<Estimator>,
    /// What can be checked.
    pub truths: Vec<Truth>,
    /// Why the model's other checks do not apply.
    pub excuse: &'static str,
}
