//! Lattices on a GPU: buffers and launches.
//!
//! A large system takes one launch for each colour of each slab. Small ones would be bound by those launches,
//! so they stay in work-group memory for many sweeps. No launch runs long: a GPU that drives a display kills
//! one that does, and lavapipe silently ends a thread's loops after 65,535 rounds in all.

mod kernels;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;

use super::colour::{RANDOM_START, Step};
use super::slab::{Cut, Order, Slab, Transfer, exchange};
use super::survey::Survey;
use super::{Dynamics, Layout, Scheme, Traversal};
use crate::Result;
use crate::backend::{Buffer, Gpu, Launch, MAX_GROUPS, Program, pieces};
use crate::rng::{Starts, Store};
use crate::rule::Rule;
use kernels::{GROUP_SIZE, Job, Tile};

/// Bounds on one launch of the resident kernel: its sweeps, and its updates of bundles.
const RESIDENT_SWEEPS: u32 = 256;
const RESIDENT_BUNDLES: u32 = 1 << 25;
/// Measurements gather on the device up to this many words, or legs, before they are read.
const LOG_WORDS: usize = 1 << 22;
const LOG_LEGS: usize = 256;

/// A slab's state, the log of its measurements, and its generators if they have state.
struct Buffers {
    state: Buffer,
    log: Buffer,
    store: Option<Store>,
}

struct Stack {
    slabs: Vec<Slab>,
    buffers: Vec<Buffers>,
}

/// The device, and the kernels compiled so far with their numbers of work-groups.
struct Launcher<R> {
    gpu: Box<dyn Gpu>,
    dynamics: Dynamics<R>,
    programs: HashMap<(Job, u32, u32), (Program, u32)>,
}

pub(super) struct OnGpu<R> {
    launcher: Launcher<R>,
    layout: Layout,
    /// If systems stay in work-group memory.
    tile: Option<Tile>,
    stacks: Vec<Stack>,
    log_legs: usize,
}

impl<R: Rule<2>> OnGpu<R> {
    pub fn start(
        dynamics: Dynamics<R>,
        layout: Layout,
        mut gpu: Box<dyn Gpu>,
        slabs: u32,
        starts: Option<Starts>,
    ) -> Result<Self> {
        let limits = gpu.limits();
        // A slab's generators must fit one buffer too. A place has eight words of sites.
        let larger = dynamics.deal.map_or(1, |deal| deal.words().div_ceil(8 * deal.places() as usize)) as u64;
        // Smaller work-groups cover fewer words in one launch.
        let in_launch = 16 * u64::from(MAX_GROUPS) * u64::from(limits.group_size.unwrap_or(GROUP_SIZE));
        let words = (limits.buffer_words.min(1 << 31) / larger).min(in_launch);
        let cut = Cut { order: Order::Rows, stacks: layout.groups.div_ceil(MAX_GROUPS), slabs, words };
        let cut = cut.apply(layout)?;
        let width = Survey::Tallies.width::<R>(&layout).max(Survey::Hash.width::<R>(&layout));
        let log_legs = (LOG_WORDS / (width * layout.groups as usize * cut[0].len())).clamp(1, LOG_LEGS);
        let is_filled = dynamics.spec.rng.algorithm.is_wheel();
        let may_reside = layout.scheme == Scheme::Checkerboard && cut[0].len() == 1 && !R::ANCHORED && !is_filled;
        let tile = Tile::fit(layout, limits).filter(|_| may_reside);
        let mut allocate = |slab: &Slab| {
            let log = gpu.allocate(log_legs * width * slab.frame.groups as usize)?;
            let store = starts.as_ref().map(|starts| Store::new(starts.of(slab.rows()), &mut *gpu)).transpose()?;
            Ok(Buffers { state: gpu.allocate(slab.frame.words() as usize)?, log, store })
        };
        let stack =
            |slabs: Vec<Slab>| Ok(Stack { buffers: slabs.iter().map(&mut allocate).collect::<Result<_>>()?, slabs });
        let stacks: Vec<Stack> = cut.into_iter().map(stack).collect::<Result<_>>()?;
        let mut launcher = Launcher { gpu, dynamics, programs: HashMap::new() };
        if launcher.dynamics.spec.random_start {
            stacks.iter().try_for_each(|stack| launcher.steps(stack, &RANDOM_START, 0))?;
        }
        Ok(Self { launcher, layout, tile, stacks, log_legs })
    }

    /// Runs as many legs as the logs can hold, and adds the logs to `sums`.
    fn run_logged(&mut self, legs: &[Range<u32>], survey: Survey, sums: &mut [u64]) -> Result<()> {
        let Self { launcher, layout, tile, stacks, .. } = self;
        let width = survey.width::<R>(layout);
        for stack in stacks.iter() {
            let leg_words = width * stack.slabs[0].frame.groups as usize;
            stack.buffers.iter().try_for_each(|buffers| launcher.gpu.clear(buffers.log))?;
            for (index, leg) in legs.iter().enumerate() {
                launcher.sweeps(*tile, stack, leg.clone())?;
                for (slab, buffers) in stack.slabs.iter().zip(&stack.buffers) {
                    launcher.launch(Job::Survey(survey), slab, buffers, 0, (index * leg_words) as u32)?;
                }
            }
            for buffers in &stack.buffers {
                let log = launcher.gpu.read(buffers.log, legs.len() * leg_words)?;
                for (sums, found) in sums.chunks_mut(width * layout.groups as usize).zip(log.chunks(leg_words)) {
                    let sums = &mut sums[width * stack.slabs[0].first_group as usize..];
                    sums.iter_mut().zip(found).for_each(|(sum, &part)| *sum += u64::from(part));
                }
            }
        }
        Ok(())
    }
}

impl<R: Rule<2>> Traversal for OnGpu<R> {
    fn run(&mut self, legs: &[Range<u32>], survey: Option<Survey>, sums: &mut [u64]) -> Result<()> {
        if let Some(survey) = survey {
            let logged = self.log_legs * survey.width::<R>(&self.layout) * self.layout.groups as usize;
            let mut chunks = legs.chunks(self.log_legs).zip(sums.chunks_mut(logged));
            return chunks.try_for_each(|(legs, sums)| self.run_logged(legs, survey, sums));
        }
        for stack in &self.stacks {
            legs.iter().try_for_each(|leg| self.launcher.sweeps(self.tile, stack, leg.clone()))?;
        }
        self.launcher.gpu.finish()
    }

    fn slabs(&self) -> usize {
        self.stacks[0].slabs.len()
    }

    fn download(&mut self) -> Result<Vec<(Slab, Vec<u32>)>> {
        let slabs = self.stacks.iter().flat_map(|stack| stack.slabs.iter().zip(&stack.buffers));
        slabs
            .map(|(&slab, buffers)| Ok((slab, self.launcher.gpu.read(buffers.state, slab.frame.words() as usize)?)))
            .collect()
    }
}

impl<R: Rule<2>> Launcher<R> {
    fn sweeps(&mut self, tile: Option<Tile>, stack: &Stack, mut times: Range<u32>) -> Result<()> {
        let (slab, buffers, steps) = (&stack.slabs[0], &stack.buffers[0], self.dynamics.spec.scheme.sweep());
        if let Some(tile) = tile {
            let mut legs = pieces(times, RESIDENT_SWEEPS.min(RESIDENT_BUNDLES / slab.frame.bundles()));
            legs.try_for_each(|times| self.launch(Job::Resident(tile), slab, buffers, times.start, times.end))
        } else if slab.frame.is_whole() {
            let job = |step: &Step| match step {
                Step::Follow => R::ANCHORED.then_some(Job::Follow),
                _ => step.pass().map(Job::Pass),
            };
            let launches = steps.iter().filter_map(job).map(|job| self.prepare(job, slab, buffers, 0, 0));
            let launches = launches.collect::<Result<Vec<_>>>()?.concat();
            self.gpu.repeat(&launches, times)
        } else {
            times.try_for_each(|time| self.steps(stack, steps, time))
        }
    }

    fn steps(&mut self, stack: &Stack, steps: &[Step], time: u32) -> Result<()> {
        for &step in steps {
            match step {
                Step::Pass(pass) => {
                    for (slab, buffers) in stack.slabs.iter().zip(&stack.buffers) {
                        self.launch(Job::Pass(pass), slab, buffers, time, 0)?;
                    }
                }
                Step::Follow if R::ANCHORED => self.launch(Job::Follow, &stack.slabs[0], &stack.buffers[0], 0, 0)?,
                Step::Follow => {}
                Step::Exchange(_) if stack.slabs.len() == 1 => {}
                Step::Exchange(sheet) => {
                    for Transfer { from, to, words } in exchange(&stack.slabs, sheet) {
                        let [from, to] = [from, to].map(|(slab, word)| (stack.buffers[slab].state, word));
                        self.gpu.copy(from, to, words)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn launch(&mut self, job: Job, slab: &Slab, buffers: &Buffers, time: u32, extra: u32) -> Result<()> {
        self.prepare(job, slab, buffers, time, extra)?.iter().try_for_each(|launch| self.gpu.launch(launch))
    }

    /// The launches of a job on a slab. It is compiled first, if no slab of that shape has needed it.
    fn prepare(&mut self, job: Job, slab: &Slab, buffers: &Buffers, time: u32, extra: u32) -> Result<Vec<Launch>> {
        let (program, groups) = match self.programs.entry((job, slab.frame.groups, slab.frame.rows)) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(unknown) => {
                let (kernel, groups) =
                    job.record(&self.dynamics, &slab.frame, self.gpu.limits().group_size.unwrap_or(GROUP_SIZE))?;
                *unknown.insert((self.gpu.compile(&kernel)?, groups))
            }
        };
        let (second, mut launches) = match (job, &buffers.store) {
            (Job::Survey(_), _) => (Some(buffers.log), Vec::new()),
            (_, Some(store)) if job.draws() => (Some(store.buffer), store.fills.clone()),
            _ => (None, Vec::new()),
        };
        let buffers: Vec<_> = [buffers.state].into_iter().chain(second).collect();
        let arguments = kernels::arguments(self.dynamics.spec.rng.seed, time, slab, extra);
        launches.push(Launch::new(program, groups, &buffers, &arguments));
        Ok(launches)
    }
}
