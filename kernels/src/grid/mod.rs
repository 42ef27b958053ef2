//! Schemes that pick sites at random, on periodic lattices of one to three dimensions.
//!
//! All of them have one shape (`schedule`): a sweep is some *phases*; in a phase, *regions* are worked on
//! independently; a region's *workers* make one attempt each per step, in lockstep, each inside its own *cell*.
//! What an attempt does is up to its `moves`: `flips` of one site, changes of its `labels`, or `swaps` of two. All systems
//! lie in one buffer.

pub(crate) mod bricks;
mod clock;
mod cpu;
mod draws;
mod flips;
mod gpu;
mod jumps;
mod labels;
mod moves;
mod replay;
mod schedule;
mod scheme;
mod shape;
mod supply;
mod swaps;
mod tiling;

use std::ops::Range;

use rayon::prelude::*;

pub use clock::Clock;
pub use jumps::Recoil;
pub use labels::Relabel;
pub use moves::Stencil;
pub use scheme::Scheme;
pub use swaps::Gas;
pub use tiling::{AnyTiling, Luck, Tiling, Visits};
pub(crate) use {
    clock::Attempts, flips::Flips, moves::Moves, schedule::Schedule, shape::Shape, swaps::Swaps, tiling::Placing,
};

use crate::backend::{Cpu, Engine};
use crate::lattice::MAX_SWEEPS;
use crate::rng::{Deal, Moment, Purpose, Rng, Seed, Starts};
use crate::rule::{Rule, Thresholds};
use crate::{Bits, Error, Result, Scalar};

/// The child of a case's seed that keys its collective jumps. Other uses count theirs from 0.
const JUMPS_SEED: u32 = u32::MAX;

/// Everything that decides a trajectory, but for the rule and the initial state.
#[derive(Debug, Clone, Copy)]
pub struct Spec<const D: usize> {
    /// The edges, as [`Scheme::check_size`] accepts them.
    pub size: [u32; D],
    /// The number of independent systems.
    pub runs: u32,
    /// The order of updates.
    pub scheme: Scheme,
    /// The kind of rule.
    pub stencil: Stencil,
    /// The random numbers.
    pub rng: Rng,
}

impl<const D: usize> Spec<D> {
    /// How many threads could be busy at once.
    pub fn workers(&self) -> u64 {
        self.scheme.cells(&self.size, self.stencil).saturating_mul(self.runs.into())
    }

    /// The random words that an attempt takes under a rule with these chances.
    pub fn random_words_per_update(&self, chances: &[f64]) -> f64 {
        let per_block = Schedule::new(self, Thresholds::new(chances).is_random()).draws.per_block;
        if self.scheme == Scheme::Exact { 4.0 } else { 4.0 / f64::from(per_block) }
    }

    /// Refuses what the scheme or the device cannot run, before anything is allocated.
    fn check(&self, planes: u32, engine: &Engine) -> Result<()> {
        self.scheme.check_size(&self.size, self.stencil)?;
        Bits::check_room(&self.size, self.runs, engine)?;
        Bits::check_words((self.stencil.words(&self.size) * f64::from(planes) + 1.0) * f64::from(self.runs), engine)?;
        if self.workers() >= 1 << 31 {
            return Err(Error::Input(
                "a case may have 2^31 tiles in all; lower --size or --runs, or raise the tile".into(),
            ));
        }
        Ok(())
    }
}

/// A rule with what the traversals need beside it. A unit of time takes one of these, or two in turn.
pub(crate) struct Dynamics<M, const D: usize> {
    moves: M,
    spec: Spec<D>,
    shape: Shape<D>,
    schedule: Schedule<D>,
    /// If the generator has state.
    deal: Option<Deal>,
}

impl<const D: usize, M: Moves<D>> Dynamics<M, D> {
    fn new(moves: M, spec: Spec<D>) -> Self {
        let (shape, schedule) =
            (Shape::new(spec.size, spec.runs, spec.stencil), Schedule::new(&spec, moves.is_random()));
        Self { moves, spec, shape, schedule, deal: None }
    }
}

impl<const D: usize> Gas<D> {
    /// Hops with jumps among them, or else hops and then a collective step of jumps.
    fn stages(&self, spec: Spec<D>) -> Vec<Dynamics<Swaps<D>, D>> {
        let Some(recoil) = &self.recoil else { return vec![Dynamics::new(Swaps::new(self, 1.0, None), spec)] };
        let share = recoil.rate * f64::from(spec.stencil.span());
        let hops = |jumps| Dynamics::new(Swaps::new(self, 1.0 - share, jumps), spec);
        if spec.scheme.tile().is_none() {
            return vec![hops(Some(recoil.jumps(share, None)))];
        }
        let tile = recoil.tile(spec.size);
        let tiled = |tile| Scheme::Tiled { tile, random_origin: false, random_order: false, single_hits: false };
        let scheme = tile.map_or(Scheme::Sequential(Clock::Fixed), tiled);
        let spec = Spec {
            scheme,
            stencil: Stencil::Swap { span: 1 },
            rng: Rng::philox(spec.rng.seed.child(JUMPS_SEED)),
            ..spec
        };
        let part = recoil.drops.then_some(tile.unwrap_or(spec.size[0]) / 2);
        let jumps = Dynamics::new(Swaps::new(self, 0.0, Some(recoil.jumps(1.0, part))), spec);
        let schedule = Schedule::with_clock(&spec, true, Some((Clock::Poisson, recoil.rate)));
        vec![hops(None), Dynamics { schedule, ..jumps }]
    }
}

/// A backend's loops and memory.
trait Traversal {
    /// Runs these units of time, and waits for them.
    fn run(&mut self, times: Range<u32>) -> Result<()>;

    /// The rule's tallies, run after run.
    fn tally(&mut self) -> Result<Vec<u64>>;

    /// Copies out the sites, and then the anchors.
    fn download(&mut self, into: &mut [u32]) -> Result<()>;

    /// The words that it keeps beside those.
    fn scratch_words(&self) -> usize {
        0
    }
}

/// Fills [`Bits`] from the words of all the systems.
type Unpack = Box<dyn Fn(&[u32], &mut Bits)>;

/// The running systems of one case.
pub struct Grid {
    size: Vec<u32>,
    runs: u32,
    /// The words of the sites and their anchors, and how to unpack them if they are not rows.
    words: usize,
    unpack: Option<Unpack>,
    /// The words that the generators take.
    generators: usize,
    time: u32,
    host: Cpu,
    traversal: Box<dyn Traversal>,
}

impl Grid {
    /// Allocates systems whose sites flip, and sets them at random or all clear.
    pub fn of_flips<const D: usize>(rule: impl Rule<D>, spec: Spec<D>, random: bool, engine: Engine) -> Result<Self> {
        Self::of_sites(Flips::new(rule), spec, random.then_some(randomise), engine)
    }

    /// Allocates systems whose sites have several states, and gives them any or the first. See [`Bits::labels`].
    pub fn of_labels<const D: usize, R: Relabel<D>>(
        rule: R,
        spec: Spec<D>,
        random: bool,
        engine: Engine,
    ) -> Result<Self> {
        let fill =
            |shape: &Shape<D>, seed, run, words: &mut [u32]| labels::randomise(shape, R::STATES, seed, run, words);
        let mut grid = Self::of_sites(labels::Labels::new(rule), spec, random.then_some(fill), engine)?;
        grid.size[0] = 32 * spec.size[0].div_ceil(8);
        Ok(grid)
    }

    fn of_sites<const D: usize>(
        moves: impl Moves<D>,
        spec: Spec<D>,
        fill: Option<impl Fn(&Shape<D>, Seed, u32, &mut [u32]) + Sync>,
        engine: Engine,
    ) -> Result<Self> {
        spec.check(1, &engine)?;
        let (dynamics, host) = (Dynamics::new(moves, spec), engine.host()?);
        let (shape, mut words) = (&dynamics.shape, vec![0; (dynamics.shape.end + spec.runs) as usize]);
        if let Some(fill) = &fill {
            let systems = words[..shape.end as usize].par_chunks_mut(shape.run_words as usize).enumerate();
            host.install(|| systems.for_each(|(run, words)| fill(shape, spec.rng.seed, run as u32, words)));
        }
        Self::start(vec![dynamics], words, None, host, engine)
    }

    /// Allocates a lattice gas. `fill` is given empty systems, and returns their particles and any fixed sites.
    pub fn of_swaps<const D: usize>(
        gas: &Gas<D>,
        spec: Spec<D>,
        fill: impl FnOnce(Bits) -> (Bits, Option<Bits>),
        engine: Engine,
    ) -> Result<Self> {
        spec.check(1 + u32::from(gas.has_fixed_sites), &engine)?;
        let (stages, host) = (gas.stages(spec), engine.host()?);
        let (particles, fixed) = fill(Bits::gather(&spec.size, spec.runs, &host, |_| Ok(()))?);
        let shape = stages[0].shape.clone();
        let words =
            [Some(particles), fixed].iter().flatten().flat_map(|bits| bricks::pack(&shape, bits, &host)).collect();
        Self::start(stages, words, Some(Box::new(move |words, into| bricks::unpack(&shape, words, into))), host, engine)
    }

    fn start<const D: usize, M: Moves<D>>(
        mut stages: Vec<Dynamics<M, D>>,
        words: Vec<u32>,
        unpack: Option<Unpack>,
        host: Cpu,
        engine: Engine,
    ) -> Result<Self> {
        let (Spec { size, runs, rng, .. }, length) = (stages[0].spec, words.len());
        let deal = stages[0].schedule.deal(&stages[0].spec)?;
        let generators = deal.map_or(0, |deal| deal.words_on(&engine));
        engine.check_room(4.0 * (length + generators) as f64)?;
        let starts: Option<Starts> = deal.map(|deal| deal.start(rng, &host)).transpose()?;
        stages[0].deal = deal;
        let traversal: Box<dyn Traversal> = match engine {
            Engine::Cpu(cpu) => Box::new(cpu::OnCpu::start(stages, cpu, words, starts)),
            Engine::Gpu(gpu) => Box::new(gpu::OnGpu::start(stages, gpu, &words, starts)?),
        };
        Ok(Self { size: size.into(), runs, words: length, generators, unpack, time: 0, host, traversal })
    }

    /// The memory that the state takes, with the generators and what the device needs to put attempts in order.
    pub fn bytes(&self) -> f64 {
        4.0 * (self.words + self.generators + self.traversal.scratch_words()) as f64
    }

    /// The units of time done.
    pub fn time(&self) -> u64 {
        self.time.into()
    }

    /// Runs some more units of time, and returns when the device has finished.
    pub fn advance(&mut self, steps: u64) -> Result<()> {
        let end = u32::try_from(steps.saturating_add(self.time()));
        let end = end.map_err(|_| Error::Input(format!("the clock ends at {MAX_SWEEPS} sweeps")))?;
        self.traversal.run(std::mem::replace(&mut self.time, end)..end)
    }

    /// Counts the sites that [`Rule::tally`] marks, by run and then tally.
    pub fn tally(&mut self) -> Result<Vec<u64>> {
        self.traversal.tally()
    }

    /// A copy of all the systems.
    pub fn snapshot(&mut self) -> Result<Bits> {
        let Some(unpack) = &self.unpack else {
            return Bits::gather(&self.size, self.runs, &self.host, |words| self.traversal.download(words));
        };
        let (mut words, mut bits) = (vec![0; self.words], Bits::gather(&self.size, self.runs, &self.host, |_| Ok(()))?);
        self.traversal.download(&mut words)?;
        unpack(&words, &mut bits);
        Ok(bits)
    }
}

fn randomise<const D: usize>(shape: &Shape<D>, seed: Seed, run: u32, words: &mut [u32]) {
    let moment = Moment::new(seed, 0, Scalar(0));
    for (place, words) in (0..).zip(words.chunks_mut(4)) {
        let block = moment.stream(Purpose::Start(0), Scalar(run), Scalar(place)).block(Scalar(0));
        for ((word, random), index) in words.iter_mut().zip(block).zip(4 * place..) {
            *word = (random & shape.live(Scalar(index % shape.bricks[0]))).0;
        }
    }
}
