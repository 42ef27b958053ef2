//! The kernel that copies the bricks around each region into work-group memory, tries swaps there, and writes back
//! what changed.
//!
//! A region's *box* is a small lattice with open ends, in which the same code finds sites as in the whole system. The
//! boxes of a work-group are interleaved, so that regions with one worker each meet in no memory bank.

use super::{MAX_THREADS, Parameters, Staged};
use crate::backend::Limits;
use crate::grid::Dynamics;
use crate::grid::moves::Moves;
use crate::grid::shape::Shape;
use crate::grid::swaps::{NEAR_WORDS, Swaps, from_layer};
use crate::record::{Atomic, Kernel, Value};
use crate::rng::Tap;
use crate::{Divisor, Result, Word};

/// How a work-group's memory is laid out.
pub(in crate::grid) struct Stage<const D: usize> {
    /// The regions that one work-group takes, and their edge.
    regions: u32,
    edge: u32,
    threads: u32,
    boxes: Shape<D>,
    /// The sites, and then the marks of any fixed ones.
    planes: u32,
}

impl<const D: usize> Stage<D> {
    pub fn fit(
        Dynamics { schedule, spec, moves, .. }: &Dynamics<Swaps<D>, D>,
        Limits { shared_words, group_size, .. }: Limits,
    ) -> Option<Self> {
        if schedule.clock.is_some() || schedule.steps == 1 || moves.is_faulty() || schedule.workers > 2 * MAX_THREADS {
            return None;
        }
        let (edge, planes) = (schedule.cell[0] * schedule.team_edge, 1 + u32::from(moves.has_fixed_sites()));
        let stage = |wanted: u32| {
            let regions = (wanted / schedule.workers).max(1);
            let one = Shape::new([edge.next_multiple_of(4) + 8; D], regions, spec.stencil);
            let boxes =
                Shape { periodic: false, strides: one.strides.map(|stride| stride * regions), run_words: 1, ..one };
            Self {
                regions,
                edge,
                threads: (regions * schedule.workers).next_multiple_of(32).min(MAX_THREADS),
                boxes,
                planes,
            }
        };
        group_size
            .map_or(vec![64, 32, 16, 8], |size| vec![size])
            .into_iter()
            .map(stage)
            .find(|stage| planes * stage.boxes.end + NEAR_WORDS <= shared_words)
    }

    pub fn kernel(&self, Dynamics { schedule, shape, moves, spec, deal }: &Dynamics<Swaps<D>, D>) -> Result<Staged> {
        let Self { regions, edge, threads, ref boxes, planes } = *self;
        let kernel = Kernel::record("staged_swaps", threads, |k| {
            let (sites, _, table, store) = (k.buffer(), k.buffer(), k.buffer(), Tap::bind(k, *deal));
            let (shared, tables, zero) = (k.shared(planes * boxes.end), k.shared(NEAR_WORDS), k.constant(0));
            let Parameters { moment, phase, units, .. } = Parameters::new(k, spec.rng);
            let (seat, slot) = Divisor::new(regions).divide(k.thread());
            let unit = units.start + k.group() * regions + slot;
            let (system, region) = Divisor::new(schedule.regions).divide(unit);
            let team = schedule.workers.min(threads);
            let is_worker = seat.below(zero + team) & unit.below(units.end);
            let origin = schedule.cell_origin(schedule.corner(moment, system, phase), region, zero);
            // The box begins with the brick of the first site that can be read.
            let first: [_; D] = std::array::from_fn(|axis| shape.shift(axis, origin[axis], zero - 2));
            let inside = first.map(|coordinate| (coordinate & 3) + 2);
            let each_brick = |visit: &dyn Fn(Value, Value, [Value; D])| {
                k.for_range(seat, is_worker.if_zero(zero, zero + boxes.end / regions), team, |brick| {
                    let (corner, _) = boxes.locate(brick, zero);
                    let there = std::array::from_fn(|axis| {
                        Divisor::new(shape.size[axis]).divide((first[axis] & !3) + corner[axis]).1
                    });
                    visit(brick * regions + slot, shape.word(system, &there), corner);
                });
            };
            k.for_range(k.thread(), zero + NEAR_WORDS, threads, |index| tables.store(index, 0, table.load(index, 0)));
            each_brick(&|here, there, _| {
                (0..planes)
                    .for_each(|plane| shared.store(here, plane * boxes.end, sites.load(there, plane * shape.end)));
            });
            k.barrier();

            // A thread may stand in for several workers. Where all have one, nothing is left to decide at run time.
            let always_or = |holds: bool, condition| if holds { zero + 1 } else { condition };
            let is_full = regions == 1 && schedule.workers.is_multiple_of(threads);
            let workers = (0..schedule.workers).step_by(team as usize).map(|first| seat + first);
            let workers: Vec<_> = workers
                .map(|worker| (worker, always_or(is_full, is_worker & worker.below(zero + schedule.workers))))
                .collect();
            let attempt = |worker, (offset, random)| {
                let place = schedule.seat(worker);
                let cell = std::array::from_fn(|axis| inside[axis] + place[axis] * schedule.cell[axis]);
                let pick = moves.pick(boxes, slot, boxes.site(cell, offset), random, &tables);
                let (load, fixed) = (|word| shared.load(word, 0), |word| shared.load(word, boxes.end));
                k.when(moves.attempt(&pick, load, fixed, &tables).accepted, || {
                    for target in moves.targets(&pick) {
                        shared.atomic(Atomic::Xor, target.word, 0, target.mask << target.bit);
                    }
                });
            };
            let taps: Vec<_> = workers
                .iter()
                .map(|&(worker, exists)| Tap::open(k, store, || schedule.place(system, region, worker) * exists))
                .collect();
            let (steps, per_block) = (schedule.steps, schedule.draws.per_block);
            k.for_range(zero, zero + schedule.blocks(), 1, |block| {
                let random: Vec<_> = workers
                    .iter()
                    .zip(&taps)
                    .map(|(&(worker, _), tap)| {
                        schedule.block(moment, [system, phase, region, worker, block], tap.next(block))
                    })
                    .collect();
                for number in 0..per_block {
                    let is_due =
                        always_or(steps.is_multiple_of(per_block), (block * per_block + number).below(zero + steps));
                    for (&(worker, exists), random) in workers.iter().zip(&random) {
                        k.when(is_due & exists, || attempt(worker, schedule.draws.attempt(random, number)));
                    }
                    if schedule.workers > 1 {
                        k.barrier();
                    }
                }
            });
            workers.iter().zip(taps).for_each(|(&(_, exists), tap)| tap.close(k, || exists));

            // Other regions may have changed the box's outer sites, but none within a step of this one.
            each_brick(&|here, there, corner| {
                let mut change = shared.load(here, 0) ^ sites.load(there, 0);
                for axis in 0..D {
                    let [from, to] = [inside[axis] - 1, inside[axis] + edge + 1]
                        .map(|bound| from_layer(axis, (bound.max(corner[axis]) - corner[axis]).min(zero + 4), &tables));
                    change = change & from & !to;
                }
                k.when(change, || sites.atomic(Atomic::Xor, there, 0, change));
            });
        });
        Ok(Staged { kernel: kernel?, regions })
    }
}
