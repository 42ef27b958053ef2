//! The schemes that pick sites, with a thread for each worker of their [`Schedule`]. A team keeps step by a call for each.

use super::site::{Frame, Luck};
use super::{FIXED, Layout, Magnet};
use crate::backend::pieces;
use crate::grid::{Placing, Schedule, Scheme, Shape, Spec, Stencil};
use crate::passes::{Arguments, Pass, Thread};
use crate::rng::{Moment, Purpose, Rng, STRETCHES};
use crate::{Divisor, Floats, Word};

/// The steps of one thread in one call.
const CALL_STEPS: u32 = 1 << 13;
/// Where the clock's table begins among the fixed words.
pub(super) const CLOCK: u32 = 2 * STRETCHES as u32;

pub(super) struct Plan<const D: usize> {
    schedule: Schedule<D>,
    shape: Shape<D>,
    by_regions: Divisor,
    by_workers: Divisor,
}

/// One of any dimension, so that a rule is compiled once for all.
pub(super) enum AnyPlan {
    Chain(Plan<1>),
    Square(Plan<2>),
    Cube(Plan<3>),
}

macro_rules! with {
    ($any:expr, $plan:ident => $body:expr) => {
        match $any {
            AnyPlan::Chain($plan) => $body,
            AnyPlan::Square($plan) => $body,
            AnyPlan::Cube($plan) => $body,
        }
    };
}

/// A worker in one phase.
#[derive(Clone, Copy)]
struct Worker<W> {
    system: W,
    phase: W,
    region: W,
    member: W,
    origin: [W; 3],
    steps: W,
}

#[inline(always)]
fn resized<W: Word, const FROM: usize, const TO: usize>(from: [W; FROM]) -> [W; TO] {
    let mut to = [from[0].splat(0); TO];
    to[..FROM.min(TO)].copy_from_slice(&from[..FROM.min(TO)]);
    to
}

impl<const D: usize> Plan<D> {
    fn new(layout: &Layout, scheme: Scheme, rng: Rng) -> Self {
        let spec =
            Spec { size: std::array::from_fn(|axis| layout.size[axis]), runs: 1, scheme, stencil: Stencil::Flip, rng };
        let schedule = Schedule::new(&spec, true);
        let [by_regions, by_workers] = [schedule.regions, schedule.workers].map(Divisor::new);
        Self { schedule, shape: Shape::new(spec.size, 1, spec.stencil), by_regions, by_workers }
    }

    fn calls(&self) -> Vec<Arguments> {
        let Schedule { phases, steps, workers, .. } = self.schedule;
        let of_phase = |phase| {
            pieces(0..steps, if workers > 1 { 1 } else { CALL_STEPS }).map(move |steps| [phase, steps.start, steps.end])
        };
        (0..phases).flat_map(of_phase).collect()
    }

    #[inline(always)]
    fn worker<W: Floats + Placing>(
        &self,
        thread: &impl Thread<W>,
        number: W,
        moment: Moment<W>,
        phase: W,
    ) -> Worker<W> {
        let (rest, member) = self.by_workers.divide(number);
        let (system, region) = self.by_regions.divide(rest);
        let origin = self.schedule.cell_origin(self.schedule.corner(moment, system, phase), region, member);
        let steps = self.schedule.steps_of(
            moment,
            system,
            phase,
            region,
            #[inline(always)]
            |index| thread.load(FIXED, index, CLOCK),
        );
        Worker { system, phase, region, member, origin: resized(origin), steps }
    }

    /// The site of a step, its deciding word, and a number that no other attempt of the system has in this sweep.
    #[inline(always)]
    fn pick<W: Word>(&self, moment: Moment<W>, worker: Worker<W>, step: W) -> ([W; 3], W, W) {
        let (schedule, Worker { system, phase, region, member, origin, .. }) = (&self.schedule, worker);
        let (block, second) = if schedule.draws.per_block == 1 { (step, step.splat(0)) } else { (step >> 1, step & 1) };
        let random = schedule.block(moment, [system, phase, region, member, block], None);
        let ((mut offset, first_word), (other, other_word)) =
            (schedule.draws.attempt(&random, 0), schedule.draws.attempt(&random, 1));
        for axis in 0..D {
            offset[axis] = second.if_zero(offset[axis], other[axis]);
        }
        let number = ((region * schedule.workers + member) * schedule.phases + phase) * schedule.steps + step;
        (resized(self.shape.site(resized(origin), offset)), second.if_zero(first_word, other_word), number)
    }
}

impl AnyPlan {
    pub fn new(layout: &Layout, scheme: Scheme, rng: Rng) -> Self {
        match layout.dimensions {
            1 => Self::Chain(Plan::new(layout, scheme, rng)),
            2 => Self::Square(Plan::new(layout, scheme, rng)),
            _ => Self::Cube(Plan::new(layout, scheme, rng)),
        }
    }

    pub fn clock_table(&self) -> &[u32] {
        with!(self, plan => plan.schedule.clock.as_ref().map_or(&[], |clock| &clock.table))
    }

    /// Those of a sweep: each has a phase, and the first and the end of its steps.
    pub fn calls(&self) -> Vec<Arguments> {
        with!(self, plan => plan.calls())
    }
}

pub(super) struct Attempts<M> {
    pub frame: Frame<M>,
    pub plan: AnyPlan,
}

impl<M: Magnet> Pass for Attempts<M> {
    const NAME: &'static str = "pick_magnets";

    fn extent(&self) -> (u32, u32) {
        let (regions, workers, steps) =
            with!(&self.plan, plan => (plan.schedule.regions, plan.schedule.workers, plan.schedule.steps));
        (self.frame.layout.systems() * regions * workers, 8 * if workers > 1 { 1 } else { steps.min(CALL_STEPS) })
    }

    #[inline(always)]
    fn run<W: Floats + Placing>(&self, thread: &impl Thread<W>, number: W, moment: Moment<W>, arguments: Arguments<W>) {
        let (Self { frame, plan }, [phase, start, end]) = (self, arguments);
        let worker = with!(plan, plan => plan.worker(thread, number, moment, phase));
        let (leaf, sample) = frame.layout.by_samples.divide(worker.system);
        thread.fold(
            start..end.min(worker.steps),
            [],
            #[inline(always)]
            |step, []: [W; 0]| {
                let (site, word, number) = with!(plan, plan => plan.pick(moment, worker, step));
                let luck = match M::WORDS {
                    1 => Luck::Given([word; 4]),
                    _ => Luck::Stream(moment.stream(Purpose::Sweep(0), worker.system, number)),
                };
                frame.update(thread, &frame.seat(thread, sample, site), leaf, luck);
                []
            },
        );
    }
}
