//! Sweeps on the CPU, phase by phase. Neighbouring regions own different bits of one word, so threads flip atomically.

use std::ops::Range;

use rayon::prelude::*;

use super::{Memory, OnCpu, PREPARED, SHARED};
use crate::backend::{Lanes, Task, pieces};
use crate::grid::Dynamics;
use crate::grid::moves::{Moves, Target};
use crate::grid::supply::{Banks, Batch};
use crate::{Divisor, Scalar};

/// The most blocks of random words that one task numbers.
const TASK_BLOCKS: u32 = 1 << 30;

impl<M, const D: usize> Dynamics<M, D> {
    /// The regions that a thread takes at a time, if so many share a system.
    pub(super) fn piece(&self, sharers: u32) -> u32 {
        let (regions, attempts) = (self.schedule.regions, self.schedule.steps * self.schedule.workers);
        let piece = if sharers == 1 { regions } else { regions.div_ceil(4 * sharers).max(SHARED.div_ceil(attempts)) };
        piece.next_multiple_of(if self.deal.is_some() { self.schedule.row_regions() } else { 1 })
    }
}

impl<const D: usize, M: Moves<D>> OnCpu<M, D> {
    /// Takes one system through some units of time.
    pub(super) fn sweeps(&self, system: u32, times: Range<u32>, sharers: u32) {
        for (time, dynamics) in times.flat_map(|time| self.stages.iter().map(move |dynamics| (time, dynamics))) {
            let (Dynamics { schedule, shape, spec, .. }, piece) = (dynamics, dynamics.piece(sharers));
            let (moment, shared) = (spec.rng.moment(time, Scalar(0)), piece < schedule.regions);
            let (memory, counted) = (Memory { words: &self.words, end: shape.end, shared }, Banks::default());
            let banks = if dynamics.deal.is_some() { &self.banks } else { &counted };
            // With a clock, each region has its own number of steps.
            let (table, together) = match &schedule.clock {
                Some(clock) => (&clock.table[..], 1),
                None if dynamics.deal.is_some() => (&[][..], piece),
                None => (&[][..], TASK_BLOCKS / (schedule.steps * schedule.workers)),
            };
            for phase in (0..schedule.phases).map(Scalar) {
                let corner = schedule.corner(moment, Scalar(system), phase);
                let run = |regions| {
                    for regions in pieces(regions, together) {
                        let entry = |index: Scalar| index.gather(table);
                        let steps = schedule.steps_of(moment, Scalar(system), phase, Scalar(regions.start), entry).0;
                        banks.each_batch(schedule, system, regions, steps, |batch| {
                            self.cpu.run(Regions { dynamics, memory, system, time, phase, corner, batch });
                        });
                    }
                };
                if shared {
                    pieces(0..schedule.regions, piece).collect::<Vec<_>>().into_par_iter().for_each(run);
                } else {
                    run(0..schedule.regions);
                }
            }
        }
    }
}

/// Some regions of one phase of one system.
struct Regions<'a, M, const D: usize> {
    dynamics: &'a Dynamics<M, D>,
    memory: Memory<'a>,
    system: u32,
    time: u32,
    phase: Scalar,
    corner: [Scalar; D],
    batch: Batch<'a>,
}

impl<const D: usize, M: Moves<D>> Task for Regions<'_, M, D> {
    /// Blocks of random words are numbered by region, then by their order in time, then by worker. The blocks of
    /// all workers for the same steps make a *round*, which is prepared whole.
    #[inline(always)]
    fn run<W: Lanes>(self, zero: W) {
        let Self { dynamics: Dynamics { schedule, shape, spec, moves, .. }, memory, system, time, batch, .. } = self;
        let (regions, steps) = (batch.regions.clone(), batch.steps.len() as u32);
        let (workers, per_block) = (schedule.workers, schedule.draws.per_block);
        let blocks = steps.div_ceil(per_block);
        let (by_workers, by_blocks) = (Divisor::new(workers), Divisor::new(blocks.max(1)));
        let (moment, phase, mut corner) = (spec.rng.moment(time, zero), zero + self.phase.0, [zero; D]);
        for (lanes, place) in corner.iter_mut().zip(self.corner) {
            *lanes = zero + place.0;
        }
        let at_once = (PREPARED / per_block).div_ceil(workers).min(regions.len() as u32 * blocks);
        let mut prepared = Vec::with_capacity(((at_once * workers).div_ceil(W::COUNT as u32) * per_block) as usize);
        for rounds in pieces(0..regions.len() as u32 * blocks, at_once) {
            prepared.clear();
            for first in (rounds.start * workers..rounds.end * workers).step_by(W::COUNT) {
                let (round, worker) = by_workers.divide(zero.ramp(first));
                let (region, block) = by_blocks.divide(round);
                let origin = schedule.cell_origin(corner, region + regions.start, worker);
                let address =
                    [zero + system, phase, region + regions.start, worker, block + batch.steps.start / per_block];
                let random = schedule.block(moment, address, batch.block(workers, region, worker, block));
                for attempt in 0..per_block {
                    let (offset, random) = schedule.draws.attempt(&random, attempt);
                    prepared.push(moves.pick(shape, zero + system, shape.site(origin, offset), random, moves.table()));
                }
            }
            for round in rounds.clone() {
                let done = by_blocks.divide(Scalar(round)).1.0 * per_block;
                let first = ((round - rounds.start) * workers) as usize;
                for attempt in 0..per_block.min(steps - done) as usize {
                    for index in first..first + workers as usize {
                        let picks = &prepared[index / W::COUNT * per_block as usize + attempt];
                        let is_origin = |site: Target<_>| site.off_origin(shape, Scalar(system)).0 == 0;
                        memory.attempt(moves, (picks, index % W::COUNT), is_origin, |lift| memory.lift(system, lift));
                    }
                }
            }
        }
    }
}
