//! Colour sweeps of Ising spins with more bonds than a square lattice has: in many samples, replicas and temperatures.
//!
//! A word may hold samples, sites that lie far apart, or some of each, so one large system is as fast as many small
//! ones. The price is a few rotations at the faces of blocks, and edges that can be halved. The arithmetic is written
//! once, in `cell`, `census` and `tempering`; `cpu` and `gpu` only arrange loops and memory around it.

mod cell;
mod census;
mod couplings;
mod cpu;
mod gpu;
mod layout;
mod tempering;

use std::ops::Range;

use rayon::prelude::*;

pub use census::tally;
pub use couplings::Signs;
pub use layout::{Bonds, Layout, MAX_BONDS};
pub use tempering::Tempering;

use crate::backend::{Cpu, Engine, MAX_LANES};
use crate::lattice::MAX_SWEEPS;
use crate::rng::{Deal, Moment, Purpose, Rng};
use crate::rule::{BLOCKS_PER_BUNDLE, Masks, Proposal, Thresholds};
use crate::{Bits, Error, Result, Scalar, Word};
use tempering::Ladder;

/// Measurements gather on the device up to so many words before they are read.
const LOG_WORDS: usize = 1 << 22;

/// A word for each bond of a site.
pub type Around<W> = [W; MAX_BONDS];

/// An update rule, bit-sliced like a [`Rule`](crate::rule::Rule). Mark `propose` as `#[inline(always)]`.
pub trait SpinRule: Send + Sync + 'static {
    /// One mask for each class but the first.
    type Classes<W: Word>: Masks<W>;

    /// The probability of a flip in each class, at each temperature.
    fn chances(&self) -> Vec<Vec<f64>>;

    /// Classes the sites, given those that are down, and for each bond those that it pulls downwards.
    fn propose<W: Word>(&self, down: W, pulls: Around<W>) -> Proposal<W, Self::Classes<W>>;
}

/// An order of updates.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// The colours in turn.
    Colours,
    /// A planted fault: all of them from the old state.
    AllAtOnce,
    /// A planted fault: the two colours of a checkerboard in turn, although diagonal neighbours share one.
    TwoColours,
}

impl Order {
    /// Each colour in its turn, and whether the copy that a planted fault reads its neighbours from is renewed first.
    fn turns(self, bonds: Bonds) -> Vec<(usize, bool)> {
        match self {
            Self::TwoColours => vec![(0, true), (3, false), (1, true), (2, false)],
            _ => (0..bonds.colours()).map(|colour| (colour, self == Self::AllAtOnce && colour == 0)).collect(),
        }
    }
}

/// Everything that decides a trajectory, but for the rule and the couplings.
#[derive(Debug, Clone)]
pub struct Spec {
    /// The systems.
    pub layout: Layout,
    /// The order of updates.
    pub order: Order,
    /// Whether the samples of a word share their random numbers. It must then have 32 of them.
    pub is_shared: bool,
    /// Whether spins start at random, or all up.
    pub random_start: bool,
    /// If there are several temperatures.
    pub tempering: Option<Tempering>,
    /// The random numbers.
    pub rng: Rng,
}

/// A rule with what the traversals need beside it.
struct Dynamics<R> {
    rule: R,
    /// Of each rung.
    thresholds: Vec<Thresholds>,
    ladder: Option<Ladder>,
    spec: Spec,
    deal: Option<Deal>,
}

/// What a traversal starts from: the words of each colour, and the couplings if there are any.
struct Initial {
    colours: Vec<Vec<u32>>,
    couplings: Option<Vec<u32>>,
}

/// A backend's loops and memory.
trait Traversal {
    fn sweep(&mut self, times: Range<u32>) -> Result<()>;

    /// One round of swaps at a time, of the pairs that begin at the rung `parity`.
    fn swap(&mut self, time: u32, parity: u32) -> Result<()>;

    /// Adds to the log the counts of every system, and then the first two planes of the ladder's books.
    fn survey(&mut self) -> Result<()>;

    /// Waits for the device, and takes the log.
    fn drain(&mut self) -> Result<Vec<u32>>;

    fn download(&mut self) -> Result<Vec<Vec<u32>>>;
}

/// The words that one survey adds to the log.
fn survey_words(spec: &Spec) -> usize {
    let Spec { layout, tempering, .. } = spec;
    (layout.sheets * layout.samples()) as usize * (tally::count(layout.bonds) + if tempering.is_some() { 2 } else { 0 })
}

/// The running systems of one case.
pub struct Spins {
    spec: Spec,
    bytes: f64,
    time: u32,
    host: Cpu,
    traversal: Box<dyn Traversal>,
}

/// What was counted at one time.
pub struct Counts<'a> {
    spec: &'a Spec,
    time: u32,
    words: &'a [u32],
}

impl Counts<'_> {
    fn system(&self, [rung, replica, sample]: [u32; 3]) -> usize {
        ((rung * self.spec.layout.replicas + replica) * self.spec.layout.samples() + sample) as usize
    }

    /// Each [`tally`] of a rung's replica of a sample.
    pub fn of(&self, system: [u32; 3]) -> &[u32] {
        let tallies = tally::count(self.spec.layout.bonds);
        &self.words[self.system(system) * tallies..][..tallies]
    }

    /// The share of its swaps with the next rung up that were accepted so far, and the round trips along its ladder.
    pub fn swaps(&self, [rung, replica, sample]: [u32; 3]) -> Option<[f64; 2]> {
        let (layout, Tempering { every, betas, .. }) = (&self.spec.layout, self.spec.tempering.as_ref()?);
        let systems = (layout.sheets * layout.samples()) as usize;
        let (books, rounds) = (&self.words[systems * tally::count(layout.bonds)..], self.time.div_ceil(*every));
        let tried = if rung as usize + 1 < betas.len() { (rounds + 1 - rung % 2) / 2 } else { 0 };
        let (swaps, trips) =
            (books[self.system([rung, replica, sample])], books[systems + self.system([0, replica, sample])]);
        Some([f64::from(swaps) / f64::from(tried), trips.into()])
    }
}

/// A copy of all the systems.
pub struct Snapshot {
    layout: Layout,
    colours: Vec<Vec<u32>>,
}

impl Snapshot {
    /// One spin of a rung's replica of a sample.
    pub fn is_down(&self, [rung, replica, sample]: [u32; 3], site: [u32; 3]) -> bool {
        let (colour, word, bit) = self.layout.locate(rung * self.layout.replicas + replica, sample, site);
        self.colours[colour][word] >> bit & 1 == 1
    }
}

fn initial_words(spec: &Spec, colour: usize) -> Vec<u32> {
    let (layout, zero) = (&spec.layout, Scalar(0));
    let mut words = vec![0; 4 * layout.plane() as usize];
    words.par_chunks_mut(4).enumerate().filter(|_| spec.random_start).for_each(|(block, words)| {
        let random =
            Moment::new(spec.rng.seed, 0, zero).stream(Purpose::Start(colour), zero, Scalar(block as u32)).block(zero);
        let live = layout.places.saturating_sub(4 * block as u32 % layout.pitch) as usize;
        words.iter_mut().zip(random).take(live).for_each(|(word, random)| *word = random.0);
    });
    words
}

impl Spins {
    /// Allocates the systems and sets their initial state. Only a cubic lattice takes `signs`.
    pub fn start<R: SpinRule>(rule: R, spec: Spec, signs: Option<Signs>, engine: Engine) -> Result<Self> {
        let (layout, host) = (&spec.layout, engine.host()?);
        let deal =
            Deal::new(spec.rng, (layout.plane() as usize / MAX_LANES) as u64, MAX_LANES as u32, BLOCKS_PER_BUNDLE)?;
        let (colour_words, copies) =
            (4.0 * f64::from(layout.plane()), if spec.order == Order::Colours { 1.0 } else { 2.0 });
        let coupling_words = signs.map_or(0.0, |_| couplings::words(layout).into());
        let state_words = colour_words * layout.bonds.colours() as f64 * copies + coupling_words;
        let bytes = 4.0 * (state_words + deal.map_or(0.0, |deal| deal.words_on(&engine) as f64));
        let log_words =
            f64::from(layout.sheets) * f64::from(layout.samples()) * (tally::count(layout.bonds) + 8) as f64;
        engine.check_room(bytes + 4.0 * log_words)?;
        Engine::Cpu(host.clone()).check_room(8.0 * (state_words + log_words))?;
        Bits::check_words(colour_words.max(coupling_words).max(log_words), &engine)?;

        let sites = layout.size.iter().copied().map(f64::from).product::<f64>();
        let ladder = spec
            .tempering
            .as_ref()
            .map(|tempering| Ladder::new(tempering, [layout.samples(), layout.replicas], sites))
            .transpose()?;
        let initial = host.install(|| Initial {
            colours: (0..layout.bonds.colours()).map(|colour| initial_words(&spec, colour)).collect(),
            couplings: signs.map(|signs| couplings::pack(layout, signs)),
        });
        let starts = deal.map(|deal| deal.start(spec.rng, &host)).transpose()?;
        let dynamics =
            Dynamics { thresholds: Thresholds::of_ladder(&rule.chances()), rule, ladder, spec: spec.clone(), deal };
        let traversal: Box<dyn Traversal> = match engine {
            Engine::Cpu(cpu) => Box::new(cpu::OnCpu::start(dynamics, initial, starts, cpu)),
            Engine::Gpu(gpu) => Box::new(gpu::OnGpu::start(dynamics, initial, starts, gpu)?),
        };
        Ok(Self { spec, bytes, time: 0, host, traversal })
    }

    /// The memory that the state takes.
    pub fn bytes(&self) -> f64 {
        self.bytes
    }

    /// The sweeps done.
    pub fn time(&self) -> u64 {
        self.time.into()
    }

    fn launch_to(&mut self, time: u64) -> Result<()> {
        let end = u32::try_from(time).ok().filter(|&end| end >= self.time);
        let end = end.ok_or_else(|| {
            Error::Input(format!("times must ascend, up to {MAX_SWEEPS} sweeps; {time} follows {}", self.time))
        })?;
        while self.time < end {
            let every = self.spec.tempering.as_ref().map(|tempering| tempering.every);
            let due = every
                .and_then(|every| self.time.checked_next_multiple_of(every)?.checked_add(1))
                .filter(|&due| due <= end);
            self.traversal.sweep(self.time..due.unwrap_or(end))?;
            due.zip(every).map_or(Ok(()), |(due, every)| self.traversal.swap(due, (due - 1) / every % 2))?;
            self.time = due.unwrap_or(end);
        }
        Ok(())
    }

    /// Runs to a time, and returns when the device has finished.
    pub fn go_to(&mut self, time: u64) -> Result<()> {
        self.launch_to(time)?;
        self.traversal.drain().map(drop)
    }

    /// Runs to each of the ascending `times`, and counts there.
    pub fn observe(&mut self, times: &[u64], visit: &mut dyn FnMut(u64, &Counts)) -> Result<()> {
        let words = survey_words(&self.spec);
        for times in times.chunks((LOG_WORDS / words).max(1)) {
            times.iter().try_for_each(|&time| self.launch_to(time).and_then(|()| self.traversal.survey()))?;
            let log = self.traversal.drain()?;
            times
                .iter()
                .zip(log.chunks(words))
                .for_each(|(&time, words)| visit(time, &Counts { spec: &self.spec, time: time as u32, words }));
        }
        Ok(())
    }

    /// A copy of all the systems.
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        Ok(Snapshot { layout: self.spec.layout.clone(), colours: self.traversal.download()? })
    }

    /// A digest of them.
    pub fn state_hash(&mut self) -> Result<u64> {
        let words = self.traversal.download()?.concat();
        let size = [32 * MAX_LANES as u32, (words.len() / MAX_LANES) as u32];
        let fill = |into: &mut [u32]| {
            into[..words.len()].copy_from_slice(&words);
            Ok(())
        };
        Ok(Bits::gather(&size, 1, &self.host, fill)?.hash())
    }
}
