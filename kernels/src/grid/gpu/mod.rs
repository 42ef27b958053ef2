//! Site picking on a GPU: a thread for each worker, and a launch for each phase.
//!
//! Cells of up to 32 sites a side are `staged` in work-group memory. Anything else is tried `direct`ly in device
//! memory, where a team can keep step only by a launch for each step.

mod direct;
mod staged;

use std::ops::Range;

use super::{Dynamics, Traversal};
use crate::backend::{Buffer, Gpu, Launch, MAX_GROUPS, Program, pieces};
use crate::record::{Atomic, Kernel, Recorder, Value};
use crate::rng::Moment;
use crate::rule::{self, Rule};
use crate::{Divisor, Result, Word};
use staged::Stage;

/// The steps of one worker in one launch, and the most launches a sweep that are worth replaying.
const LAUNCH_STEPS: u32 = 1 << 14;
const REPLAYED_LAUNCHES: usize = 16;
const TALLY_GROUP: u32 = 128;

/// What every sweep kernel is passed. Its *units* are regions if it is staged, else workers, over all systems.
struct Parameters<'k> {
    moment: Moment<Value<'k>>,
    /// With a clock there is one phase, and this is the number of sweeps to make.
    phase: Value<'k>,
    units: Range<Value<'k>>,
    steps: Range<Value<'k>>,
}

impl<'k> Parameters<'k> {
    fn new(k: &'k Recorder) -> Self {
        let [time, low, high, phase, first_unit, end_unit, first_step, end_step] = k.arguments();
        Self {
            moment: Moment { key: [low, high], time },
            phase,
            units: first_unit..end_unit,
            steps: first_step..end_step,
        }
    }
}

pub(super) struct OnGpu<R, const D: usize> {
    dynamics: Dynamics<R, D>,
    gpu: Box<dyn Gpu>,
    /// The sites, their anchors, and the clock's table.
    buffers: [Buffer; 3],
    sweep: Program,
    /// The units of one system, and of one work-group.
    units: (u32, u32),
    /// The steps that one launch may take.
    steps: u32,
    tally: Option<(Program, Buffer)>,
}

impl<const D: usize, R: Rule<D>> OnGpu<R, D> {
    pub fn start(dynamics: Dynamics<R, D>, mut gpu: Box<dyn Gpu>, words: &[u32]) -> Result<Self> {
        let schedule = &dynamics.schedule;
        let table = schedule.clock.as_ref().map_or(&[0][..], |clock| &clock.table);
        // The sites keep the words after them, which a read across a word's end may touch.
        let buffers =
            [gpu.allocate(words.len())?, gpu.allocate(dynamics.spec.runs as usize)?, gpu.allocate(table.len())?];
        gpu.write(buffers[2], table)?;
        if dynamics.spec.random_start {
            gpu.write(buffers[0], words)?;
        }
        let (kernel, units, steps) = match Stage::fit(schedule, gpu.limits().shared_words) {
            Some(stage) => (stage.kernel(&dynamics)?, (schedule.regions, stage.regions), schedule.steps),
            None => {
                let steps = if schedule.workers > 1 { 1 } else { LAUNCH_STEPS };
                (direct::kernel(&dynamics)?, (schedule.regions * schedule.workers, direct::GROUP_SIZE), steps)
            }
        };
        Ok(Self { sweep: gpu.compile(&kernel)?, dynamics, gpu, buffers, units, steps, tally: None })
    }

    /// The launches that start at `time`, for these phases.
    fn launches(&self, time: u32, phases: Range<u32>) -> impl Iterator<Item = Launch> + use<R, D> {
        let (sweep, buffers, (per_system, per_group), steps) = (self.sweep, self.buffers, self.units, self.steps);
        let (spec, all_steps) = (self.dynamics.spec, self.dynamics.schedule.steps);
        let [low, high] = spec.seed.key();
        let stretches = phases.flat_map(move |phase| pieces(0..all_steps, steps).map(move |steps| (phase, steps)));
        stretches.flat_map(move |(phase, steps)| {
            pieces(0..spec.runs * per_system, MAX_GROUPS * per_group).map(move |units| {
                let arguments = [time, low, high, phase, units.start, units.end, steps.start, steps.end];
                Launch::new(sweep, (units.len() as u32).div_ceil(per_group), &buffers, &arguments)
            })
        })
    }

    /// A system's rows are counted in sections whose sums fit 32 bits: the rows in one, and how many there are.
    fn sections(&self) -> (u32, u32) {
        let shape = &self.dynamics.shape;
        let rows = ((1 << 31) / shape.size[0]).min(shape.rows);
        (rows, shape.rows.div_ceil(rows))
    }

    /// Each thread counts one row.
    fn tally_kernel(&self) -> Result<Kernel> {
        let (Dynamics { rule, shape, .. }, (section_rows, sections)) = (&self.dynamics, self.sections());
        let tallies = rule::tallies::<D, R>() as u32;
        Kernel::record("tally", TALLY_GROUP, |k| {
            let (sites, log, [first, end, first_column, end_column]) = (k.buffer(), k.buffer(), k.arguments());
            let row = first + k.index();
            k.when(row.below(end), || {
                let counts: Vec<_> = (0..tallies).map(|_| k.variable(k.constant(0))).collect();
                k.for_range(first_column, end_column, 1, |column| {
                    let marks = shape.tally(rule, row, column, |index| sites.load(index, 0));
                    counts
                        .iter()
                        .zip(marks.as_ref())
                        .for_each(|(count, mark)| count.set(count.get() + mark.count_ones()));
                });
                let (system, own_row) = Divisor::new(shape.rows).divide(row);
                let slot = (system * sections + Divisor::new(section_rows).divide(own_row).0) * tallies;
                (0..).zip(counts).for_each(|(offset, count)| log.atomic(Atomic::Add, slot, offset, count.get()));
            });
        })
    }
}

impl<const D: usize, R: Rule<D>> Traversal for OnGpu<R, D> {
    fn run(&mut self, times: Range<u32>) -> Result<()> {
        let schedule = &self.dynamics.schedule;
        let one_sweep: Vec<_> = self.launches(0, 0..schedule.phases).take(REPLAYED_LAUNCHES + 1).collect();
        if schedule.clock.is_none() && one_sweep.len() <= REPLAYED_LAUNCHES {
            self.gpu.repeat(&one_sweep, times)?;
        } else {
            for times in pieces(times, if schedule.clock.is_some() { LAUNCH_STEPS / schedule.steps } else { 1 }) {
                let sweeps = times.len() as u32;
                let phases = if schedule.clock.is_some() { sweeps..sweeps + 1 } else { 0..schedule.phases };
                self.launches(times.start, phases).try_for_each(|launch| self.gpu.launch(&launch))?;
            }
        }
        self.gpu.finish()
    }

    fn tally(&mut self) -> Result<Vec<u64>> {
        let (tallies, sections, shape) = (rule::tallies::<D, R>(), self.sections().1 as usize, &self.dynamics.shape);
        let words = self.dynamics.spec.runs as usize * sections * tallies;
        let (program, log) = match self.tally {
            Some(ready) => ready,
            None => *self.tally.insert((self.gpu.compile(&self.tally_kernel()?)?, self.gpu.allocate(words)?)),
        };
        self.gpu.clear(log)?;
        for rows in pieces(0..self.dynamics.spec.runs * shape.rows, MAX_GROUPS * TALLY_GROUP) {
            for columns in pieces(0..shape.row_words, LAUNCH_STEPS) {
                let (groups, arguments) =
                    ((rows.len() as u32).div_ceil(TALLY_GROUP), [rows.start, rows.end, columns.start, columns.end]);
                self.gpu.launch(&Launch::new(program, groups, &[self.buffers[0], log], &arguments))?;
            }
        }
        let total = |log: &[u32], tally| log.iter().skip(tally).step_by(tallies).copied().map(u64::from).sum();
        let log = self.gpu.read(log, words)?;
        Ok(log.chunks(sections * tallies).flat_map(|log| (0..tallies).map(move |tally| total(log, tally))).collect())
    }

    fn download(&mut self, into: &mut [u32]) -> Result<()> {
        let (anchors, runs) = (self.dynamics.shape.anchors as usize, self.dynamics.spec.runs as usize);
        self.gpu.copy((self.buffers[1], 0), (self.buffers[0], anchors), runs)?;
        self.gpu.read_into(self.buffers[0], into)
    }
}
