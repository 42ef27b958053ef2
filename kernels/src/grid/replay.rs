//! The attempts of a first sweep, made on no lattice.

use super::supply::Banks;
use super::{Schedule, Scheme, Shape, Spec};
use crate::backend::{Cpu, Lanes};
use crate::{Result, Scalar};

impl<const D: usize> Spec<D> {
    /// Gives `visit` the system and the site of each attempt of the first sweep, under a rule that needs random numbers.
    pub fn attempts(&self, mut visit: impl FnMut(u32, [u32; D])) -> Result<()> {
        let (schedule, shape) = (Schedule::new(self, true), Shape::new(self.size, self.runs, self.stencil));
        let banks = match schedule.deal(self)? {
            Some(deal) => Cpu::new(None, None)
                .and_then(|host| Ok(Banks::new(&deal.start(self.rng, &host)?, host.instructions)))?,
            None => Banks::default(),
        };
        for (run, time) in (0..self.runs).flat_map(|run| (0..self.stencil.span()).map(move |time| (run, time))) {
            for phase in 0..schedule.phases {
                self.phase(&schedule, &shape, &banks, [run, time, phase], |site| visit(run, site.map(|place| place.0)));
            }
        }
        Ok(())
    }

    fn phase(
        &self,
        schedule: &Schedule<D>,
        shape: &Shape<D>,
        banks: &Banks,
        [run, time, phase]: [u32; 3],
        mut visit: impl FnMut([Scalar; D]),
    ) {
        let (moment, system, phase) = (self.rng.moment(time, Scalar(0)), Scalar(run), Scalar(phase));
        let table = schedule.clock.as_ref().map_or(&[][..], |clock| &clock.table);
        let steps = |region| schedule.steps_of(moment, system, phase, Scalar(region), |index| index.gather(table)).0;
        if self.scheme == Scheme::Exact {
            let ids = (0..schedule.regions).flat_map(|word| (0..steps(word)).map(move |step| Scalar(32 * word + step)));
            let events = ids.map(|id| schedule.event(shape, moment, system, phase, id));
            return events.filter(|event| event.exists.0 == 1).for_each(|event| visit(event.site));
        }
        let (corner, workers, per_block) =
            (schedule.corner(moment, system, phase), schedule.workers, schedule.draws.per_block);
        banks.each_batch(schedule, run, 0..schedule.regions, steps(0), |batch| {
            for cell in batch.regions.start * workers..batch.regions.end * workers {
                let (region, worker) = (Scalar(cell / workers), Scalar(cell % workers));
                let origin = schedule.cell_origin(corner, region, worker);
                for step in batch.steps.clone() {
                    let (block, nearer) = (Scalar(step / per_block), Scalar((step - batch.steps.start) / per_block));
                    let supplied = batch.block(workers, region - batch.regions.start, worker, nearer);
                    let random = schedule.block(moment, [system, phase, region, worker, block], supplied);
                    visit(shape.site(origin, schedule.draws.attempt(&random, step % per_block).0));
                }
            }
        });
    }
}
