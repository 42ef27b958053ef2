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
mod running;
mod tempering;

use rayon::prelude::*;

pub use census::tally;
pub use couplings::Signs;
pub use layout::{Bonds, Layout, MAX_BONDS};
pub use running::{Counts, Snapshot, Spins};
pub use tempering::Tempering;
pub(crate) use {running::LOG_WORDS, running::Roster, running::Traversal, tempering::Ladder};

use crate::backend::{Engine, MAX_LANES};
use crate::rng::{Deal, Moment, Purpose, Rng};
use crate::rule::{BLOCKS_PER_BUNDLE, Masks, Proposal, Thresholds};
use crate::{Bits, Result, Scalar, Word};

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

impl Spec {
    fn roster(&self) -> Roster {
        let Layout { replicas, sheets, bonds, .. } = self.layout;
        let (samples, tempering) = (self.layout.samples(), self.tempering.clone());
        Roster { samples, replicas, rungs: sheets / replicas, counts: tally::count(bonds), tempering }
    }

    /// From the words of each colour.
    fn snapshot(&self, colours: &[impl std::borrow::Borrow<[u32]>]) -> Snapshot {
        let layout = self.layout.clone();
        let locate = move |_: &[u32], [rung, replica, sample]: [u32; 3], site| {
            let (colour, word, bit) = layout.locate(rung * layout.replicas + replica, sample, site);
            (colour * 4 * layout.plane() as usize + word, bit)
        };
        Snapshot { words: colours.concat(), holders: Vec::new(), locate: Box::new(locate) }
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
    /// Allocates bit-sliced systems, and sets their initial state. Only a cubic lattice takes `signs`.
    pub fn of_slices<R: SpinRule>(rule: R, spec: Spec, signs: Option<Signs>, engine: Engine) -> Result<Self> {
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
        Ok(Self::new(spec.roster(), bytes, host, traversal))
    }
}
