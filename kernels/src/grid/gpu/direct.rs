//! The kernel that tries sites where they lie in device memory.

use super::Parameters;
use crate::grid::Dynamics;
use crate::grid::moves::Moves;
use crate::record::{Atomic, Kernel};
use crate::rng::{Moment, Tap};
use crate::{Divisor, Result, Word};

pub(super) const GROUP_SIZE: u32 = 64;

pub(super) fn kernel<const D: usize, M: Moves<D>>(dynamics: &Dynamics<M, D>, group_size: u32) -> Result<Kernel> {
    let Dynamics { schedule, shape, moves, spec, deal } = dynamics;
    let per_block = schedule.draws.per_block;
    Kernel::record("direct_attempts", group_size, |k| {
        let (sites, anchors, table, store) = (k.buffer(), k.buffer(), k.buffer(), Tap::bind(k, *deal));
        let Parameters { moment, phase, units, steps } = Parameters::new(k, spec.rng);
        let unit = units.start + k.index();
        let (region, worker) = Divisor::new(schedule.workers).divide(unit);
        let (system, region) = Divisor::new(schedule.regions).divide(region);
        let attempt = |site, random| {
            let pick = moves.pick(shape, system, site, random, &table);
            let outcome = moves.attempt(&pick, |word| sites.load(word, 0), |word| sites.load(word, shape.end), &table);
            let targets = moves.targets(&pick);
            k.when(outcome.accepted, || {
                for target in &targets[..M::TARGETS] {
                    let flip = target.mask << target.bit;
                    match schedule.regions * schedule.workers {
                        1 => sites.store(target.word, 0, sites.load(target.word, 0) ^ flip),
                        _ => sites.atomic(Atomic::Xor, target.word, 0, flip),
                    }
                }
                k.when(targets[0].off_origin(shape, system).equals(0) & u32::from(M::ANCHORED), || {
                    anchors.store(system, 0, anchors.load(system, 0) + outcome.lift);
                });
            });
        };
        let work = |moment, phase| {
            let origin = schedule.cell_origin(schedule.corner(moment, system, phase), region, worker);
            let entry = |index| table.load(index, moves.table().len() as u32);
            let end = schedule.steps_of(moment, system, phase, region, entry).min(steps.end);
            let tap = Tap::open(k, store, || schedule.place(system, region, worker));
            let blocks = [steps.start, end + (per_block - 1)].map(|step| step >> per_block.ilog2());
            k.for_range(blocks[0], blocks[1], 1, |block| {
                let random = schedule.block(moment, [system, phase, region, worker, block], tap.next(block));
                for number in 0..per_block {
                    let step = block * per_block + number;
                    k.when(step.below(end) & (step.below(steps.start) ^ 1), || {
                        let (offset, random) = schedule.draws.attempt(&random, number);
                        attempt(shape.site(origin, offset), random);
                    });
                }
            });
            // A block that the next launch goes on with is drawn again then.
            tap.close(k, || (steps.end & (per_block - 1)).equals(0) | steps.end.equals(schedule.steps));
        };
        k.when(unit.below(units.end), || match schedule.is_serial() {
            true => k.for_range(moment.time, moment.time + phase + 1, 1, |time| {
                work(Moment { time, ..moment }, k.constant(0));
            }),
            false => work(moment, phase),
        });
    })
}
