//! Schemes that pick sites at random, on periodic lattices of one to three dimensions with one bit a site.
//!
//! All of them have one shape (`schedule`): a sweep is some *phases*; in a phase, *regions* are worked on
//! independently; a region's *workers* make one attempt each per step, in lockstep, each inside its own *cell*.
//! Systems lie in memory as in [`Bits`], in one piece, followed by their anchors.

mod clock;
mod cpu;
mod draws;
mod gpu;
mod schedule;
mod scheme;
mod site;

use std::ops::Range;

use rayon::prelude::*;

pub use clock::Clock;
pub use scheme::Scheme;

use crate::backend::{Cpu, Engine};
use crate::lattice::MAX_SWEEPS;
use crate::rng::{Moment, Purpose, Seed};
use crate::rule::{Rule, Thresholds};
use crate::{Bits, Error, Result, Scalar};
use schedule::Schedule;
use site::Shape;

/// Everything that decides a trajectory, but for the rule.
#[derive(Debug, Clone, Copy)]
pub struct Spec<const D: usize> {
    /// The edges, as [`Scheme::check_size`] accepts them.
    pub size: [u32; D],
    /// The number of independent systems.
    pub runs: u32,
    /// The order of updates.
    pub scheme: Scheme,
    /// Whether sites start at random, or all clear.
    pub random_start: bool,
    /// The key of the random numbers.
    pub seed: Seed,
}

impl<const D: usize> Spec<D> {
    /// How many threads could be busy at once.
    pub fn workers(&self) -> u64 {
        self.scheme.cells(&self.size) * u64::from(self.runs)
    }

    /// The random words that an attempt takes under a rule with these chances.
    pub fn random_words_per_update(&self, chances: &[f64]) -> f64 {
        4.0 / f64::from(Schedule::new(self, Thresholds::new(chances).is_random()).draws.per_block)
    }
}

/// A rule with what the traversals need beside it.
struct Dynamics<R, const D: usize> {
    rule: R,
    thresholds: Thresholds,
    spec: Spec<D>,
    shape: Shape<D>,
    schedule: Schedule<D>,
}

/// A backend's loops and memory.
trait Traversal {
    /// Runs these sweeps, and waits for them.
    fn run(&mut self, times: Range<u32>) -> Result<()>;

    /// The rule's tallies, run after run.
    fn tally(&mut self) -> Result<Vec<u64>>;

    /// Copies out the sites, and then the anchors.
    fn download(&mut self, into: &mut [u32]) -> Result<()>;
}

/// The running systems of one case.
pub struct Grid {
    size: Vec<u32>,
    runs: u32,
    time: u32,
    host: Cpu,
    traversal: Box<dyn Traversal>,
}

impl Grid {
    /// Allocates the systems and sets their initial state.
    pub fn start<const D: usize, R: Rule<D>>(rule: R, spec: Spec<D>, engine: Engine) -> Result<Self> {
        spec.scheme.check_size(&spec.size)?;
        Bits::check_room(&spec.size, spec.runs, &engine)?;
        if spec.workers() >= 1 << 31 {
            return Err(Error::Input(
                "a case may have 2^31 tiles in all; lower --size or --runs, or raise the tile".into(),
            ));
        }
        let (thresholds, shape, host) =
            (Thresholds::new(&rule.chances()), Shape::new(spec.size, spec.runs), engine.host()?);
        let mut words = vec![0; (shape.anchors + spec.runs) as usize];
        if spec.random_start {
            let systems = words[..shape.anchors as usize].par_chunks_mut(shape.run_words as usize).enumerate();
            host.install(|| systems.for_each(|(run, words)| randomise(&shape, spec.seed, run as u32, words)));
        }
        let dynamics =
            Dynamics { schedule: Schedule::new(&spec, thresholds.is_random()), rule, thresholds, spec, shape };
        let traversal: Box<dyn Traversal> = match engine {
            Engine::Cpu(cpu) => Box::new(cpu::OnCpu::start(dynamics, cpu, words)),
            Engine::Gpu(gpu) => Box::new(gpu::OnGpu::start(dynamics, gpu, &words)?),
        };
        Ok(Self { size: spec.size.into(), runs: spec.runs, time: 0, host, traversal })
    }

    /// The memory that the state takes.
    pub fn bytes(&self) -> f64 {
        4.0 * (Bits::words_for(&self.size, self.runs) + f64::from(self.runs))
    }

    /// The sweeps done.
    pub fn time(&self) -> u64 {
        self.time.into()
    }

    /// Runs some more sweeps, and returns when the device has finished.
    pub fn advance(&mut self, sweeps: u64) -> Result<()> {
        let end = u32::try_from(sweeps.saturating_add(self.time()));
        let end = end.map_err(|_| Error::Input(format!("the clock ends at {MAX_SWEEPS} sweeps")))?;
        self.traversal.run(std::mem::replace(&mut self.time, end)..end)
    }

    /// Counts the sites that [`Rule::tally`] marks, by run and then tally.
    pub fn tally(&mut self) -> Result<Vec<u64>> {
        self.traversal.tally()
    }

    /// A copy of all the systems.
    pub fn snapshot(&mut self) -> Result<Bits> {
        Bits::gather(&self.size, self.runs, &self.host, |words| self.traversal.download(words))
    }
}

fn randomise<const D: usize>(shape: &Shape<D>, seed: Seed, run: u32, words: &mut [u32]) {
    let moment = Moment::new(seed, 0, Scalar(0));
    for (place, words) in (0..).zip(words.chunks_mut(4)) {
        let block = moment.stream(Purpose::Start(0), Scalar(run), Scalar(place)).block(Scalar(0));
        for ((word, random), index) in words.iter_mut().zip(block).zip(4 * place..) {
            *word = (random & shape.live(Scalar(index % shape.row_words))).0;
        }
    }
}
