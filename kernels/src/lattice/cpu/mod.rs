//! Lattices on the CPU: who runs what.
//!
//! Small systems are dealt into stacks that fit a core's cache, and a thread takes a stack through all its
//! sweeps. A large system is cut into a slab for each thread, and the threads meet after each colour.

mod loops;

use std::ops::Range;

use rayon::prelude::*;

use super::colour::{RANDOM_START, Step, follow};
use super::slab::{Cut, Order, Slab, Transfer, exchange};
use super::survey::Survey;
use super::{Dynamics, Layout, Traversal};
use crate::backend::Cpu;
use crate::rng::{Bank, Starts};
use crate::rule::Rule;
use crate::{Result, Scalar};
use loops::{PassLoop, SurveyLoop};

/// The bundles of one colour in a stack of small systems: 64 KiB for both.
const STACK_BUNDLES: u64 = 2048;
/// A slab of fewer bundles is done sooner than another thread can be handed it.
const SLAB_BUNDLES: u64 = 512;

struct Stack {
    slabs: Vec<Slab>,
    words: Vec<Vec<u32>>,
    banks: Vec<Option<Bank>>,
}

/// What all threads share.
struct Worker<R> {
    dynamics: Dynamics<R>,
    cpu: Cpu,
}

pub(super) struct OnCpu<R> {
    worker: Worker<R>,
    layout: Layout,
    stacks: Vec<Stack>,
}

fn cut(layout: Layout, threads: u32, slabs: u32) -> Cut {
    let groups_in_stack = (STACK_BUNDLES / layout.bundles()).max(1) as u32;
    let stacks = layout.groups.div_ceil(groups_in_stack).next_multiple_of(threads);
    let shared_evenly = layout.groups.is_multiple_of(threads) || layout.groups >= 8 * threads;
    let sharers = if shared_evenly { 1 } else { layout.bundles() / SLAB_BUNDLES };
    Cut { order: Order::Planes, stacks, slabs: slabs.max(threads.min(sharers as u32)), words: u64::MAX }
}

impl<R: Rule<2>> OnCpu<R> {
    pub fn start(dynamics: Dynamics<R>, layout: Layout, cpu: Cpu, slabs: u32, starts: Option<Starts>) -> Result<Self> {
        let bank = |slab: &Slab| starts.as_ref().map(|starts| Bank::new(starts.of(slab.rows()), cpu.instructions));
        let allocate = |slabs: Vec<Slab>| Stack {
            words: slabs.iter().map(|slab| vec![0; slab.frame.words() as usize]).collect(),
            banks: slabs.iter().map(bank).collect(),
            slabs,
        };
        let mut stacks: Vec<_> =
            cut(layout, cpu.threads() as u32, slabs).apply(layout)?.into_iter().map(allocate).collect();
        let worker = Worker { dynamics, cpu };
        if worker.dynamics.spec.random_start {
            worker.cpu.install(|| stacks.par_iter_mut().for_each(|stack| worker.steps(stack, &RANDOM_START, 0)));
        }
        Ok(Self { worker, layout, stacks })
    }
}

impl<R: Rule<2>> Traversal for OnCpu<R> {
    fn run(&mut self, legs: &[Range<u32>], survey: Option<Survey>, sums: &mut [u64]) -> Result<()> {
        let Self { worker, layout, stacks } = self;
        let width = survey.map_or(0, |survey| survey.width::<R>(layout));
        let run = |stack: &mut Stack| {
            let mut sums = vec![0; legs.len() * width * stack.slabs[0].frame.groups as usize];
            let mut rest = &mut sums[..];
            for leg in legs {
                leg.clone().for_each(|time| worker.steps(stack, layout.scheme.sweep(), time));
                if let Some(survey) = survey {
                    let now;
                    (now, rest) = rest.split_at_mut(width * stack.slabs[0].frame.groups as usize);
                    worker.survey(stack, survey, now);
                }
            }
            sums
        };
        let forks_often = stacks[0].slabs.len() > 1;
        let run_all = || stacks.par_iter_mut().map(run).collect::<Vec<_>>();
        let by_stack = if forks_often { worker.cpu.install_awake(run_all) } else { worker.cpu.install(run_all) };
        for (stack, found) in stacks.iter().zip(by_stack).filter(|(_, found)| !found.is_empty()) {
            for (leg, found) in found.chunks(found.len() / legs.len()).enumerate() {
                let first = (leg * layout.groups as usize + stack.slabs[0].first_group as usize) * width;
                sums[first..][..found.len()].copy_from_slice(found);
            }
        }
        Ok(())
    }

    fn slabs(&self) -> usize {
        self.stacks[0].slabs.len()
    }

    fn download(&mut self) -> Result<Vec<(Slab, Vec<u32>)>> {
        Ok(self.stacks.iter().flat_map(|stack| stack.slabs.iter().copied().zip(stack.words.clone())).collect())
    }
}

impl<R: Rule<2>> Worker<R> {
    fn steps(&self, stack: &mut Stack, steps: &[Step], time: u32) {
        let dynamics = &self.dynamics;
        let whole = stack.slabs.len() == 1;
        for &step in steps {
            match step {
                Step::Pass(pass) => {
                    let run = |((slab, words), bank): ((_, &mut Vec<u32>), &mut Option<Bank>)| {
                        let bank = bank.as_mut().filter(|_| pass.draws());
                        self.cpu.run(PassLoop { dynamics, pass, slab, words, bank, time })
                    };
                    if whole {
                        run(((&stack.slabs[0], &mut stack.words[0]), &mut stack.banks[0]));
                        stack.exchange(pass.sheet());
                    } else {
                        stack.slabs.par_iter().zip(&mut stack.words).zip(&mut stack.banks).for_each(run);
                    }
                }
                Step::Follow if R::ANCHORED => {
                    let (frame, words) = (&stack.slabs[0].frame, &mut stack.words[0]);
                    for run in 0..frame.groups * frame.layout.weave {
                        let load = |index: Scalar, offset| Scalar(words[(index.0 + offset) as usize]);
                        words[(frame.anchors() + run) as usize] = follow(&dynamics.rule, frame, Scalar(run), load).0;
                    }
                }
                Step::Follow => {}
                Step::Exchange(_) if whole => {}
                Step::Exchange(sheet) => stack.exchange(sheet),
            }
        }
    }

    fn survey(&self, stack: &Stack, survey: Survey, sums: &mut [u64]) {
        let (rule, length) = (&self.dynamics.rule, sums.len());
        let of_slab = |(slab, words): (_, &Vec<u32>)| {
            let mut sums = vec![0; length];
            self.cpu.run(SurveyLoop { rule, survey, slab, words, sums: &mut sums });
            sums
        };
        for found in stack.slabs.par_iter().zip(&stack.words).map(of_slab).collect::<Vec<_>>() {
            sums.iter_mut().zip(found).for_each(|(sum, part)| *sum += u64::from(part));
        }
    }
}

impl Stack {
    fn exchange(&mut self, sheet: usize) {
        for Transfer { from: (from, source), to: (to, target), words } in exchange(&self.slabs, sheet) {
            match self.words.get_disjoint_mut([from, to]) {
                Ok([from, to]) => to[target..][..words].copy_from_slice(&from[source..][..words]),
                Err(_) => self.words[to].copy_within(source..source + words, target),
            }
        }
    }
}
