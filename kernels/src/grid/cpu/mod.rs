//! Site picking on the CPU. Lanes prepare many attempts at once, and these are then made one by one.
//!
//! Threads take whole systems if there are enough, and otherwise share each one: as `tiles`, or under `exact` as
//! the overlapping slabs of `causal`.

mod causal;
mod tiles;

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::moves::{Moves, Outcome, Target};
use super::supply::Banks;
use super::{Dynamics, Scheme, Traversal};
use crate::backend::{Cpu, Lanes};
use crate::rng::Starts;
use crate::rule::Masks;
use crate::{Result, Scalar};

/// About this many attempts are prepared at a time, and at least this many are worth handing to another thread.
const PREPARED: u32 = 256;
const SHARED: u32 = 1 << 13;

pub(super) struct OnCpu<M, const D: usize> {
    stages: Vec<Dynamics<M, D>>,
    cpu: Cpu,
    words: Vec<AtomicU32>,
    /// Of the first stage.
    banks: Banks,
}

impl<const D: usize, M: Moves<D>> OnCpu<M, D> {
    pub fn start(stages: Vec<Dynamics<M, D>>, cpu: Cpu, words: Vec<u32>, starts: Option<Starts>) -> Self {
        let banks = starts.map(|starts| Banks::new(&starts, cpu.instructions)).unwrap_or_default();
        Self { stages, cpu, banks, words: words.into_iter().map(AtomicU32::new).collect() }
    }
}

/// Words of sites, with their fixed sites or anchors from `end` on.
#[derive(Clone, Copy)]
struct Memory<'a> {
    words: &'a [AtomicU32],
    end: u32,
    /// Whether other threads change other bits of the same words.
    shared: bool,
}

impl Memory<'_> {
    #[inline(always)]
    fn load(self, index: Scalar) -> Scalar {
        Scalar(self.words[index.0 as usize].load(Relaxed))
    }

    /// Makes the attempt of one lane, and gives 1 if it was accepted. If its site `is_origin`, `lift` is told of that.
    #[inline(always)]
    fn attempt<const D: usize, M: Moves<D>>(
        self,
        moves: &M,
        (picks, lane): (&M::Pick<impl Lanes>, usize),
        is_origin: impl FnOnce(Target<Scalar>) -> bool,
        lift: impl FnOnce(Scalar),
    ) -> Scalar {
        let pick = || M::map(picks, |lanes| lanes.lane(lane));
        if moves.may_succeed(&pick(), |word| self.load(word)).0 == 0 {
            Scalar(0)
        } else if M::ANCHORED && is_origin(moves.targets(&pick())[0]) {
            // Apart, so that no other attempt works out its lift.
            let outcome = self.make(moves, &pick());
            lift(outcome.lift);
            outcome.accepted
        } else {
            self.make(moves, &pick()).accepted
        }
    }

    #[inline(always)]
    fn make<const D: usize, M: Moves<D>>(self, moves: &M, pick: &M::Pick<Scalar>) -> Outcome<Scalar> {
        let outcome = moves.attempt(pick, |word| self.load(word), |word| self.load(word + self.end), moves.table());
        for target in &moves.targets(pick)[..M::TARGETS] {
            let (word, flip) =
                (&self.words[target.word.0 as usize], ((outcome.accepted * target.mask) << target.bit).0);
            if !self.shared {
                word.store(word.load(Relaxed) ^ flip, Relaxed);
            } else if flip != 0 {
                word.fetch_xor(flip, Relaxed);
            }
        }
        outcome
    }

    fn lift(self, system: u32, lift: Scalar) {
        self.words[(self.end + system) as usize].fetch_add(lift.0, Relaxed);
    }
}

impl<const D: usize, M: Moves<D>> Traversal for OnCpu<M, D> {
    fn run(&mut self, times: Range<u32>) -> Result<()> {
        let (spec, threads) = (self.stages[0].spec, self.cpu.threads() as u32);
        let sharers = if spec.runs.is_multiple_of(threads) || spec.runs >= 8 * threads { 1 } else { threads };
        let systems = (0..spec.runs).into_par_iter();
        if spec.scheme == Scheme::Exact {
            self.cpu.install(|| systems.for_each(|system| self.ticks(system, times.clone(), sharers)));
        } else if self.stages[0].piece(sharers) < self.stages[0].schedule.regions {
            self.cpu.install_awake(|| systems.for_each(|system| self.sweeps(system, times.clone(), sharers)));
        } else {
            self.cpu.install(|| systems.for_each(|system| self.sweeps(system, times.clone(), 1)));
        }
        Ok(())
    }

    fn tally(&mut self) -> Result<Vec<u64>> {
        let (Dynamics { moves, shape, spec, .. }, tallies) = (&self.stages[0], M::Tallies::<Scalar>::COUNT);
        let (memory, rows) = (Memory { words: &self.words, end: shape.end, shared: false }, shape.rows());
        let mut counts = vec![0; spec.runs as usize * tallies];
        let count = |(system, counts): (usize, &mut [u64])| {
            for row in (0..rows).map(|row| system as u32 * rows + row) {
                for column in 0..shape.bricks[0] {
                    let marks = moves.tally(shape, Scalar(row), Scalar(column), |index| memory.load(index));
                    counts
                        .iter_mut()
                        .zip(marks.as_ref())
                        .for_each(|(count, mark)| *count += u64::from(mark.0.count_ones()));
                }
            }
        };
        self.cpu.install(|| counts.par_chunks_mut(tallies.max(1)).enumerate().for_each(count));
        Ok(counts)
    }

    fn download(&mut self, into: &mut [u32]) -> Result<()> {
        into.iter_mut().zip(&mut self.words).for_each(|(copy, word)| *copy = *word.get_mut());
        Ok(())
    }
}
