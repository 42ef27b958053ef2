//! The exact transition matrix of one sweep, for a system small enough to list all its states.
//!
//! The chance of each change is read off the kernels' own attempt, by finding the deciding word at which it stops
//! accepting, and the cells come from their own schedule. The matrix is never stored: a `sweep` is a tree of sparse
//! steps, which is applied to a few vectors at a time. `findings` draws the conclusions.

mod findings;
mod sweep;

use std::collections::HashMap;

use rayon::prelude::*;

pub use findings::{Findings, ranked};

use crate::backend::Cpu;
use crate::grid::{Flips, Gas, Moves, Scheme, Shape, Spec, Stencil, Swaps, bricks};
use crate::rng::{Rng, Seed};
use crate::rule::Rule;
use crate::{Bits, Error, Result, Scalar};
use sweep::{Change, Sweep, WIDTH};

/// The most states times sites.
const MAX_ENTRIES: f64 = (1 << 24) as f64;
/// The smallest chance of a change, so that what a scheme does to it stands well clear of its rounding.
const SMALLEST_CHANCE: f64 = 1e-4;

/// Refuses a system in which some change costs so many kT that its chance is lost in rounding.
pub fn check_cost(cost: f64) -> Result<()> {
    if libm::exp(-cost) >= SMALLEST_CHANCE {
        return Ok(());
    }
    let most = -libm::log(SMALLEST_CHANCE);
    Err(Error::Input(format!("it is too cold to tell a fault from rounding; no change may cost over {most:.1} kT")))
}

/// An order of flips.
#[derive(Debug, Clone, Copy)]
pub enum Order {
    /// The checkerboard.
    Colours,
    /// A scheme that picks sites.
    Picks(Scheme),
}

/// A system that is small enough, before its states are listed.
pub struct Outline<const D: usize> {
    spec: Spec<D>,
    in_colours: bool,
    /// The sites that are set, if their number is kept.
    particles: Option<usize>,
    states: u32,
    work: f64,
}

impl<const D: usize> Outline<D> {
    /// Sites that flip. It is refused if applying a sweep to a vector would take more than `work` steps.
    pub fn of_flips(size: [u32; D], order: Order, work: f64) -> Result<Self> {
        let scheme = if let Order::Picks(scheme) = order { scheme } else { Scheme::Exact };
        let spec = Spec { size, runs: 1, scheme, stencil: Stencil::Flip, rng: Rng::philox(Seed(0)) };
        Self::new(spec, matches!(order, Order::Colours), None, work)
    }

    /// The same for a gas of so many particles.
    pub fn of_swaps(spec: Spec<D>, particles: u64, work: f64) -> Result<Self> {
        Self::new(spec, false, Some(particles as usize), work)
    }

    fn new(spec: Spec<D>, in_colours: bool, particles: Option<usize>, most: f64) -> Result<Self> {
        let sites = spec.stencil.sites(&spec.size);
        let (states, changes) = match particles.map(|particles| (particles as f64).min(sites - particles as f64)) {
            None => (sites.exp2(), 1.0),
            Some(few) => {
                let ways = (0..few.min(64.0) as u32)
                    .map(f64::from)
                    .fold(1.0, |ways, placed| ways * (sites - placed) / (placed + 1.0));
                (ways.round(), (24.0 * few / sites).min(6.0))
            }
        };
        if let Scheme::Added { .. } = spec.scheme {
            return Err(Error::Input("the branches of an added scheme cannot be listed".into()));
        } else if states < 2.0 {
            return Err(Error::Input("it has only one state".into()));
        } else if states * sites > MAX_ENTRIES {
            return Err(Error::Input(
                "it has too many states; take 4x4 spins, a short ring, or one or two particles on 8x8x8".into(),
            ));
        }
        let (attempts, cell) = if in_colours { (sites, 1.0) } else { sweep::effort(&spec) };
        let work = attempts * (cell + states * (1.0 + cell * changes));
        if work > most {
            return Err(Error::Input(
                "its sweep has too many branches; fix the origin or the order, or take fewer states".into(),
            ));
        }
        Ok(Self { spec: Spec { runs: states as u32, ..spec }, in_colours, particles, states: states as u32, work })
    }

    /// Its chain under a rule of flips.
    pub fn flipping(&self, rule: impl Rule<D>, host: &Cpu) -> Chain {
        self.chain(&Flips::new(rule), host)
    }

    /// Its chain under the hops of a gas.
    pub fn swapping(&self, gas: &Gas<D>, host: &Cpu) -> Chain {
        self.chain(&Swaps::new(gas, 1.0, None), host)
    }

    /// Every state, as a run.
    fn list(&self, shape: &Shape<D>, sites: &[[Scalar; D]]) -> Vec<u32> {
        let mut words = vec![0; shape.end as usize];
        let mut chosen: Vec<usize> = (0..self.particles.unwrap_or_default()).collect();
        for state in 0..self.states {
            if self.particles.is_none() {
                chosen = (0..sites.len()).filter(|site| state >> site & 1 == 1).collect();
            }
            for site in chosen.iter().map(|&site| &sites[site]) {
                words[shape.word(Scalar(state), site).0 as usize] |= 1 << shape.bit(site).0;
            }
            // The next combination: the last particle that can move on does, and those after it close up.
            if let Some(last) = (0..chosen.len()).rfind(|&place| chosen[place] + chosen.len() - place < sites.len()) {
                let first = chosen[last] + 1;
                chosen[last..].iter_mut().zip(first..).for_each(|(site, next)| *site = next);
            }
        }
        words
    }

    fn chain<M: Moves<D>>(&self, moves: &M, host: &Cpu) -> Chain {
        let Spec { size, stencil, .. } = self.spec;
        let shape = Shape::new(size, self.states, stencil);
        let located = (0..32 * shape.run_words).map(|bit| shape.locate(Scalar(bit / 32), Scalar(bit % 32)));
        let sites: Vec<_> = located.filter(|(_, exists)| exists.0 == 1).map(|(site, _)| site).collect();
        let words = self.list(&shape, &sites);
        let numbers: HashMap<&[u32], u32> = words.chunks(shape.run_words as usize).zip(0..).collect();
        let changes =
            host.install(|| sites.par_iter().map(|&site| changes_at(moves, &shape, site, &words, &numbers)).collect());

        let copy = |into: &mut [u32]| {
            if stencil == Stencil::Flip {
                into[..words.len()].copy_from_slice(&words);
            }
            Ok(())
        };
        let mut states = Bits::gather(&size, self.states, host, copy).expect("a copy cannot fail");
        if stencil != Stencil::Flip {
            bricks::unpack(&shape, &words, &mut states);
        }
        let sweep = host.install(|| Sweep::new(&self.spec, self.in_colours, &sites, changes));
        // Each chance is rounded by up to 2⁻³², there and back, and their sum likewise.
        let rounding = 4.0 * sites.len() as f64 * f64::from(moves.branches()) / 2f64.powi(32);
        let numbers = (0..self.states).map(|state| (states.run(state).into(), state as usize)).collect();
        Chain {
            states,
            numbers,
            sparse: shape.sparse,
            sweep,
            work: self.work,
            rounding,
            span: stencil.span(),
            host: host.clone(),
        }
    }
}

/// What an attempt at a site can do to each state.
fn changes_at<const D: usize, M: Moves<D>>(
    moves: &M,
    shape: &Shape<D>,
    site: [Scalar; D],
    words: &[u32],
    numbers: &HashMap<&[u32], u32>,
) -> Vec<Change> {
    let pick = |random: u64| moves.pick(shape, Scalar(0), site, Scalar(random as u32), moves.table());
    let bound = |branch: u32| (u64::from(branch) << 32).div_ceil(moves.branches().into());
    let mut changes = Vec::new();
    for branch in 0..moves.branches() {
        let (first, lowest) = (bound(branch), pick(bound(branch)));
        for (from, state) in (0..).zip(words.chunks(shape.run_words as usize)) {
            let load = |word: Scalar| Scalar(state[word.0 as usize]);
            let accepts = |pick: &_| moves.attempt(pick, load, |_| Scalar(0), moves.table()).accepted.0 == 1;
            if accepts(&lowest) {
                let (mut accepted, mut rejected, mut next) = (first, bound(branch + 1), state.to_vec());
                while rejected - accepted > 1 {
                    let middle = accepted.midpoint(rejected);
                    *if accepts(&pick(middle)) { &mut accepted } else { &mut rejected } = middle;
                }
                for target in &moves.targets(&lowest)[..M::TARGETS] {
                    next[target.word.0 as usize] ^= (Scalar(1) << target.bit).0;
                }
                changes.push(Change {
                    from,
                    to: numbers[&next[..]],
                    chance: (rejected - first) as f64 / 2f64.powi(32),
                });
            }
        }
    }
    changes
}

/// The states of a system, and one sweep of it.
pub struct Chain {
    states: Bits,
    numbers: HashMap<Box<[u32]>, usize>,
    sparse: bool,
    sweep: Sweep,
    work: f64,
    /// How far the rounding of thresholds can move a flux, in units of the largest probability.
    rounding: f64,
    span: u32,
    host: Cpu,
}

impl Chain {
    /// Every state, as a run.
    pub fn states(&self) -> &Bits {
        &self.states
    }

    /// The units of time that its sweep takes.
    pub fn span(&self) -> u32 {
        self.span
    }

    /// The number of a run's state, if it is one of these.
    pub fn number(&self, bits: &Bits, run: u32) -> Option<usize> {
        self.numbers.get(bits.run(run)).copied()
    }

    /// How many rows can be had for so much work.
    pub fn affordable_rows(&self, work: f64) -> usize {
        WIDTH * ((work / self.work) as usize).max(1)
    }

    /// For each of some states, the chance that a sweep takes it to every state.
    pub fn rows(&self, states: &[usize]) -> Vec<Vec<f64>> {
        self.lines(states, false)
    }

    /// Those rows of the matrix, or else its columns.
    fn lines(&self, states: &[usize], columns: bool) -> Vec<Vec<f64>> {
        let lines = |states: &[usize]| {
            let found = self.apply(|state, lane| f64::from(states.get(lane) == Some(&state)), columns).0;
            (0..states.len()).map(|lane| found.iter().map(|values| values[lane]).collect()).collect::<Vec<_>>()
        };
        self.host.install(|| states.par_chunks(WIDTH).flat_map(lines).collect())
    }

    /// A sweep of the vectors that `value` gives by state and lane: from the left, or else from the right. From the
    /// left, it also gives the changes that the first lane goes through on average.
    fn apply(&self, value: impl Fn(usize, usize) -> f64, from_right: bool) -> (Vec<[f64; WIDTH]>, f64) {
        let vectors = (0..self.numbers.len()).map(|state| std::array::from_fn(|lane| value(state, lane))).collect();
        self.host.install(|| self.sweep.apply(vectors, from_right))
    }

    /// A state in letters, `#` for a set site and `.` for a clear one. Layers stand side by side.
    pub fn draw(&self, state: usize) -> Vec<String> {
        let (bits, height) = (&self.states, self.states.size().get(1).copied().unwrap_or(1));
        let letter = |x, y, z| match bits.get(state as u32, z * height + y, x) {
            _ if self.sparse && (x + y + z) % 2 == 1 => ' ',
            true => '#',
            false => '.',
        };
        let row = |y, z| (0..bits.width()).map(|x| letter(x, y, z)).collect::<String>();
        (0..height).map(|y| (0..bits.rows() / height).map(|z| row(y, z)).collect::<Vec<_>>().join("  ")).collect()
    }
}
