//! What a model offers the harness. A *step* is the model's unit of time, such as a sweep.

use std::ops::Range;

use spincheck_kernels::backend::{Cpu, Engine};
use spincheck_kernels::oracle::Chain;
use spincheck_kernels::rng::{Rng, Seed};
use spincheck_kernels::{Bits, Error, Result};

use crate::{Bond, Equilibrium, Estimator, Key, Params, PowerLaw, Setting, Study};

/// Is given each time of a list, in order, with what was found then.
pub type Visitor<'a, T> = &'a mut dyn FnMut(u64, &T);

/// Gives a visitor the value of each point of the grid, row by row, for some rows of one run. See [`Field`].
pub type Rows<'a> = &'a dyn Fn(u32, Range<u32>, &mut dyn FnMut(&[i32]));

/// Is given each time of a list, with the moments of every run, and the sites if they were asked for then.
pub type Watcher<'a> = &'a mut dyn FnMut(u64, &[f64], Option<Rows>);

/// A kind of system.
pub trait Model: Sync {
    /// What holds for all its cases.
    fn about(&self) -> &'static About;

    /// Validates one case. Without a `scheme`, it takes one that is right for the case.
    fn configure(&self, size: &[u32], runs: u32, params: &Params, scheme: Option<&str>) -> Result<Box<dyn Setup>>;

    /// An edge that suits a scheme: a large one for timing, or a small one for statistics.
    fn default_size(&self, scheme: Option<&str>, large: bool) -> Result<u32>;
}

/// A valid case of a model.
pub trait Setup {
    /// What the case comes to.
    fn facts(&self) -> Facts;

    /// Puts its systems on a device, each in at least `parts` pieces if it can be cut so finely.
    fn start(&self, engine: Engine, rng: Rng, parts: u32) -> Result<Box<dyn Ensemble>>;

    /// The quantities that follow from time averages.
    fn averages(&self) -> Vec<Estimator>;

    /// What is known exactly about its equilibrium, if it has one.
    fn equilibrium(&self) -> Option<Equilibrium>;

    /// The studies of its kinetics, which hold at least the quantities of these `checks`. Those of late times run
    /// `until` then, if it is given.
    fn studies(&self, checks: &[&str], until: Option<u64>) -> Result<Vec<Study>>;

    /// Why a kinetic check does not suit the case, if so. Some suit it only when they are `named`.
    fn objection(&self, _check: &str, _named: bool) -> Option<&'static str> {
        None
    }

    /// The couplings of all its samples under a seed, if they differ from bond to bond.
    fn bonds(&self, _seed: Seed) -> Option<Box<dyn Iterator<Item = Bond> + '_>> {
        None
    }

    /// The way to its sweep as a Markov chain, if applying that once takes at most so much `work`.
    fn enumeration(&self, _work: f64) -> Result<Enumeration> {
        Err(Error::Input("it takes a small case of ising2d in two dimensions or of fcc-kmc, at one temperature".into()))
    }
}

/// Lists the states of a case, on these threads.
pub type Enumeration = Box<dyn Fn(&Cpu) -> Enumerated>;

/// All the states of a case, and the way from one to the next.
pub struct Enumerated {
    /// The states, and a sweep.
    pub chain: Chain,
    /// The logarithm of each state's Boltzmann weight.
    pub log_weights: Vec<f64>,
}

/// The independent runs of a case, under way.
pub trait Ensemble {
    /// Takes about so many more steps, and returns when the device has finished them.
    fn advance(&mut self, steps: u64) -> Result<()>;

    /// The time that all runs have reached.
    fn time(&self) -> f64;

    /// The events so far, if the scheme makes those and no attempts: their name, and their number in all runs.
    fn events(&self) -> Option<(&'static str, f64)> {
        None
    }

    /// Goes to each of the ascending `times` and measures there, which never alters the trajectory.
    /// Each run has [`Facts::moments`] values.
    fn observe(&mut self, times: &[u64], visit: Visitor<[f64]>) -> Result<()> {
        self.watch(times, &[], &mut |time, values, _| visit(time, values))
    }

    /// The same, with the sites too at those of the times that are `shown`.
    fn watch(&mut self, times: &[u64], shown: &[u64], visit: Watcher) -> Result<()>;

    /// Gives `visit` the run and the site of each attempt of the first sweep.
    fn attempts(&self, _visit: &mut dyn FnMut(u32, &[u32])) -> Result<()> {
        Ok(())
    }

    /// Goes to each of the ascending `times`, and gives the sites as bits.
    fn snapshots(&mut self, _times: &[u64], _visit: Visitor<Bits>) -> Result<()> {
        Err(Error::Input("this model has no lattice of bits".into()))
    }

    /// A digest of the state at a time that has not been passed. It is the same on every backend, unless the case has
    /// only an [`Agreement`].
    fn state_hash(&mut self, time: u64) -> Result<u64>;

    /// The real numbers of the state as it is, if it has any.
    fn components(&mut self) -> Result<Vec<f64>> {
        Ok(Vec::new())
    }

    /// Whether every run is in a state that can occur.
    fn is_sound(&mut self) -> Result<bool>;

    /// The pieces that each system was cut into.
    fn parts(&self) -> u32 {
        1
    }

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
    /// The cells of the matrix that it does not have, each with the reason.
    pub holes: &'static [(&'static str, &'static str)],
    /// What it measures.
    pub observables: &'static [&'static str],
    /// What its sites hold.
    pub field: Field,
    /// The key and the choice that start it at random, if any do.
    pub random_start: Option<(&'static str, &'static str)>,
    /// The checks of its equilibrium. Each applies to the cases that have a truth of that name.
    pub equilibrium_checks: &'static [&'static str],
    /// The checks of its kinetics.
    pub kinetic_checks: &'static [&'static str],
    /// Whether a small case has an [`Enumeration`].
    pub is_enumerable: bool,
    /// The exponents that a series is fitted for.
    pub power_laws: &'static [PowerLaw],
}

/// What the points of a model's grid hold.
#[derive(Clone, Copy)]
pub enum Field {
    /// A height.
    Heights,
    /// A spin, +1 or −1.
    Spins,
    /// A unit vector: three values, which are the bits of numbers in single precision.
    Vectors,
    /// One of so many labels, from 0 on.
    Labels(u32),
    /// 0 for an empty site, −1 for a point that is no site, or one of these kinds from 1 on, each with its letter.
    Kinds(&'static [(char, &'static str)]),
}

/// A scheme's description.
#[derive(Clone, Copy)]
pub struct SchemeEntry {
    /// Its name on the command line.
    pub name: &'static str,
    /// One line for `list`.
    pub summary: &'static str,
    /// What may follow the name and a colon.
    pub options: &'static [Key],
}

/// What follows from a valid case.
#[derive(Debug, Clone, Default)]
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
    /// The sites of one system.
    pub sites: f64,
    /// If a run may have more than one system.
    pub crowd: Option<Crowd>,
    /// The updates that a step makes in a run.
    pub updates_per_step: f64,
    /// The fewest random words that an update takes.
    pub random_words_per_update: f64,
    /// Whether sites are updated one by one, which takes a CPU about a hundred times as long as in bulk.
    pub serial: bool,
    /// The steps that it takes to use every kernel, and the updates that scalar code makes in about a second.
    pub proof: (u64, f64),
    /// Whether the scheme claims the true kinetics, so that they are checked unasked.
    pub claims_kinetics: bool,
    /// Whether it draws its numbers out of order, and so takes only a counter-based generator.
    pub needs_counter: bool,
    /// Whether it calculates in double precision.
    pub needs_doubles: bool,
    /// If its state is real, and so depends on how a device rounds.
    pub agreement: Option<Agreement>,
    /// Whether its kernels are written for work-groups of one size.
    pub fixes_group_size: bool,
    /// Whether every run is the same, so that one gives exact values.
    pub deterministic: bool,
    /// How many threads could be busy at once.
    pub workers: u64,
    /// The last time that can be reached.
    pub last_step: u64,
    /// The names of the first values of a measurement.
    pub observables: Vec<String>,
    /// The values in one run's measurement: the observables, then whatever estimators need beside them.
    pub moments: usize,
    /// How many of the last of those make a density profile.
    pub profile: usize,
    /// Or how many make the probability density of the order parameter, at even steps from 0 to 1.
    pub distribution: usize,
}

/// How closely devices must agree on a real state, after the [steps of a proof](Facts::proof).
#[derive(Debug, Clone)]
pub struct Agreement {
    /// For each of its [components](Ensemble::components).
    pub tolerance: f64,
    /// What keeps roundings from growing beyond that, and still uses every kernel.
    pub settings: Vec<Setting>,
}

/// The observable that counts the round trips along a ladder of temperatures.
pub const ROUND_TRIPS: &str = "round_trips";

/// The systems of one run. A measurement has the moments of each of its units, in place of each run, rung after rung.
#[derive(Debug, Clone)]
pub struct Crowd {
    /// All of them.
    pub systems: f64,
    /// The independent sets of them, such as the samples of a glass.
    pub units: u32,
    /// If it has several temperatures: for each, the setting that makes [`Setup::averages`] and
    /// [`Setup::equilibrium`] speak of that.
    pub rungs: Vec<Setting>,
    /// Whether every run has the same few samples, so that the units of several runs are not independent.
    pub repeats: bool,
    /// Whether it may take longer to equilibrate than anyone waits.
    pub is_glassy: bool,
}
