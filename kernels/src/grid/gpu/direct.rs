//! The kernel that tries sites where they lie in device memory.

use super::Parameters;
use crate::grid::Dynamics;
use crate::grid::site::Pick;
use crate::record::{Atomic, Kernel};
use crate::rng::Moment;
use crate::rule::Rule;
use crate::{Divisor, Result, Word};

pub(super) const GROUP_SIZE: u32 = 64;

pub(super) fn kernel<const D: usize, R: Rule<D>>(dynamics: &Dynamics<R, D>) -> Result<Kernel> {
    let Dynamics { schedule, shape, rule, .. } = dynamics;
    let per_block = schedule.draws.per_block;
    Kernel::record("direct_attempts", GROUP_SIZE, |k| {
        let (sites, anchors, table) = (k.buffer(), k.buffer(), k.buffer());
        let Parameters { moment, phase, units, steps } = Parameters::new(k);
        let unit = units.start + k.index();
        let (region, worker) = Divisor::new(schedule.workers).divide(unit);
        let (system, region) = Divisor::new(schedule.regions).divide(region);
        let work = |moment, phase, end| {
            let origin = schedule.cell_origin(schedule.corner(moment, system, phase), region, worker);
            let blocks = [steps.start, end + (per_block - 1)].map(|step| step >> per_block.ilog2());
            k.for_range(blocks[0], blocks[1], 1, |block| {
                let random = schedule.block(moment, system, phase, region, worker, block);
                for attempt in 0..per_block {
                    let step = block * per_block + attempt;
                    k.when(step.below(end) & (step.below(steps.start) ^ 1), || {
                        let pick = Pick::new(shape, system, origin, schedule.draws.attempt(&random, attempt));
                        let (word, flip) = pick.attempt(dynamics, |index| sites.load(index, 0));
                        match schedule.regions * schedule.workers {
                            1 => sites.store(pick.word, 0, word ^ flip),
                            _ => k.when(flip, || sites.atomic(Atomic::Xor, pick.word, 0, flip)),
                        }
                        k.when(pick.off_origin(shape, system).equals(0) & u32::from(R::ANCHORED), || {
                            anchors.store(system, 0, rule.follow(anchors.load(system, 0), word ^ flip, word >> 1));
                        });
                    });
                }
            });
        };
        k.when(unit.below(units.end), || match &schedule.clock {
            Some(clock) => k.for_range(moment.time, moment.time + phase, 1, |time| {
                let moment = Moment { time, ..moment };
                work(moment, k.constant(0), clock.draw(moment, system, |index| table.load(index, 0)).min(steps.end));
            }),
            None => work(moment, phase, steps.end),
        });
    })
}
