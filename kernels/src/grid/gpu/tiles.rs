//! Sweeps on a GPU: a thread for each worker, and a launch for each phase.
//!
//! Small cells are staged in work-group memory, as `rows` or `boxed`. Anything else is tried `direct`ly in device
//! memory, where a team can keep step only by a launch for each step.

use std::ops::Range;

use super::{LAUNCH_STEPS, direct};
use crate::Result;
use crate::backend::{Buffer, Gpu, Launch, MAX_GROUPS, Program, pieces};
use crate::grid::Dynamics;
use crate::grid::moves::Moves;
use crate::record::{Kernel, Recorder, Value};
use crate::rng::{Moment, Rng, Store};

/// The most launches in a unit of time that are worth replaying.
const REPLAYED_LAUNCHES: usize = 24;

/// What every sweep kernel is passed. Its *units* are regions if it is staged, else workers, over all systems.
pub(super) struct Parameters<'k> {
    pub moment: Moment<Value<'k>>,
    /// A serial schedule has one phase, and this is then the number of further units of time to make.
    pub phase: Value<'k>,
    pub units: Range<Value<'k>>,
    pub steps: Range<Value<'k>>,
}

impl<'k> Parameters<'k> {
    pub fn new(k: &'k Recorder, rng: Rng) -> Self {
        let [time, low, high, phase, first_unit, end_unit, first_step, end_step] = k.arguments();
        Self {
            moment: Moment { key: [low, high], time, rounds: rng.rounds() },
            phase,
            units: first_unit..end_unit,
            steps: first_step..end_step,
        }
    }
}

/// A kernel whose work-groups each take some regions through a phase.
pub(crate) struct Staged {
    pub(super) kernel: Kernel,
    pub(super) regions: u32,
}

/// The kernel of one stage, and how its work is cut into launches.
pub(super) struct Sweep {
    program: Program,
    /// The sites, their anchors, the tables, and any store of generators.
    buffers: Vec<Buffer>,
    /// What must be launched before each phase.
    fills: Vec<Launch>,
    key: [u32; 2],
    phases: u32,
    is_serial: bool,
    /// The units of all systems, and of one work-group.
    units: (u32, u32),
    /// The steps of a phase, and of one launch.
    steps: (u32, u32),
}

impl Sweep {
    pub fn new<const D: usize, M: Moves<D>>(
        dynamics: &Dynamics<M, D>,
        gpu: &mut dyn Gpu,
        buffers: [Buffer; 3],
        store: Option<Store>,
    ) -> Result<Self> {
        let Dynamics { schedule, spec, .. } = dynamics;
        let regions = spec.runs * schedule.regions;
        let staged = M::staged(dynamics, gpu.limits()).filter(|_| schedule.steps <= 2 * LAUNCH_STEPS);
        let (kernel, units, steps) = match staged.transpose()? {
            Some(staged) => (staged.kernel, (regions, staged.regions), schedule.steps),
            None => {
                let steps = if schedule.workers > 1 { 1 } else { LAUNCH_STEPS };
                let threads = gpu.limits().group_size.unwrap_or(direct::GROUP_SIZE);
                (direct::kernel(dynamics, threads)?, (regions * schedule.workers, threads), steps)
            }
        };
        let (key, phases, is_serial) = (spec.rng.seed.key(), schedule.phases, schedule.is_serial());
        Ok(Self {
            program: gpu.compile(&kernel)?,
            buffers: buffers.into_iter().chain(store.as_ref().map(|store| store.buffer)).collect(),
            fills: store.map(|store| store.fills).unwrap_or_default(),
            key,
            phases,
            is_serial,
            units,
            steps: (schedule.steps, steps),
        })
    }

    /// The launches that start at `time`, for these phases.
    fn launches(&self, time: u32, phases: Range<u32>) -> impl Iterator<Item = Launch> {
        let &Self {
            program, ref buffers, key: [low, high], units: (units, per_group), steps: (steps, per_launch), ..
        } = self;
        let stretches = phases.flat_map(move |phase| pieces(0..steps, per_launch).map(move |steps| (phase, steps)));
        stretches.flat_map(move |(phase, steps)| {
            let fills = if steps.start == 0 { &self.fills[..] } else { &[] };
            fills.iter().cloned().chain(pieces(0..units, MAX_GROUPS * per_group).map(move |units| {
                let arguments = [time, low, high, phase, units.start, units.end, steps.start, steps.end];
                Launch::new(program, (units.len() as u32).div_ceil(per_group), buffers, &arguments)
            }))
        })
    }
}

/// Starts all the stages, for each of these units of time.
pub(super) fn run(stages: &[Sweep], gpu: &mut dyn Gpu, mut times: Range<u32>) -> Result<()> {
    if let [sweep @ Sweep { is_serial: true, .. }] = stages {
        let together = if sweep.fills.is_empty() { LAUNCH_STEPS / sweep.steps.0 } else { 1 };
        let stretches = pieces(times, together).map(|times| (times.start, times.len() as u32));
        return stretches
            .flat_map(|(time, count)| sweep.launches(time, count - 1..count))
            .try_for_each(|launch| gpu.launch(&launch));
    }
    let unit = |time| stages.iter().flat_map(move |sweep| sweep.launches(time, 0..sweep.phases));
    let first: Vec<_> = unit(0).take(REPLAYED_LAUNCHES + 1).collect();
    if first.len() <= REPLAYED_LAUNCHES {
        return gpu.repeat(&first, times);
    }
    times.try_for_each(|time| unit(time).try_for_each(|launch| gpu.launch(&launch)))
}
