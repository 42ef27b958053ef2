//! From a plan to a record. Every job is validated before the first one runs, and one that fails stops no other.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::time::Duration;

use spincheck_kernels::backend::{Backend, Device};
use spincheck_kernels::rng::Seed;
use spincheck_reports::{Forecast, Record, Remark};
use strum::VariantArray;

use crate::case::Case;
use crate::devices::{Pool, fastest};
use crate::jobs::{Ceilings, PROOF_SECONDS, Reference, Resolved, Task, Work};
use crate::plan::{Job, SimSpec};
use crate::{Error, Plan, Result, calibration};

/// What holds for a whole command.
#[derive(Debug, Clone)]
pub struct Settings {
    /// The chance that any sound case is called biased.
    pub alpha: f64,
    /// For jobs that name none. Without it, one is drawn.
    pub seed: Option<u64>,
    /// The backends to keep to, all of which must be present. Empty for whichever are.
    pub backends: Vec<Backend>,
    /// Whether a `bench` job runs on every device that it allows, or only on the fastest.
    pub time_everywhere: bool,
    /// Whether to refuse software adapters, and a machine whose GPU is not reached.
    pub require_hardware: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { alpha: 0.001, seed: None, backends: Vec::new(), time_everywhere: false, require_hardware: false }
    }
}

impl Settings {
    pub(crate) fn check(&self) -> Result<()> {
        if (1e-12..=0.5).contains(&self.alpha) {
            return Ok(());
        }
        Err(Error::Input(format!("--alpha {} is not allowed; give a chance from 1e-12 to 0.5", self.alpha)))
    }
}

/// A valid plan, with the devices for it.
pub struct Prepared {
    /// Each with its timeout.
    tasks: Vec<(Task, Option<Duration>)>,
    holes: Vec<Remark>,
    pool: Pool,
    settings: Settings,
}

type Action<'a> = Box<dyn Fn(&mut Record) -> Result<()> + 'a>;

/// One job, or one part of it, on one device.
pub(crate) struct Step<'a> {
    pub subject: String,
    pub timeout: Option<Duration>,
    task: &'a Task,
    seconds: f64,
    work: Action<'a>,
}

impl Step<'_> {
    /// Refuses it if it would overwrite a file.
    pub fn check_files(&self) -> Result<()> {
        match self.task {
            Task::Model(job) => {
                if let Work::Sim(sim) = &job.work {
                    sim.check_files()
                } else {
                    Ok(())
                }
            }
            Task::Streams(_) => Ok(()),
        }
    }

    /// What it finds, or why it failed.
    pub fn run(&self) -> Record {
        let mut record = Record { warnings: self.task.warnings(), ..Record::default() };
        if let Err(error) = (self.work)(&mut record) {
            record.failures.push(Remark::new(&self.subject, error));
        }
        record
    }
}

/// Validates a plan, and looks for the devices that it needs.
pub fn prepare(plan: &Plan, settings: &Settings) -> Result<Prepared> {
    settings.check()?;
    let seed = given_or_drawn(settings.seed)?;
    let (mut tasks, mut files) = (Vec::new(), HashSet::new());
    for planned in &plan.jobs {
        if let Job::Sim(SimSpec { dump, raw, write_couplings, .. }) = &planned.job
            && let Some(path) = dump.iter().chain(raw).chain(write_couplings).find(|&path| !files.insert(path))
        {
            return Err(Error::Input(format!("two jobs would write {}; give each its own file", path.display())));
        }
        let task = Task::new(&planned.job, seed)?;
        let timeout = planned.timeout.or(task.timeout());
        tasks.push((task, timeout));
    }
    let allowed = if settings.backends.is_empty() { Backend::VARIANTS } else { &settings.backends };
    tasks
        .retain(|(task, _)| task.case().and_then(|case| case.backend).is_none_or(|backend| allowed.contains(&backend)));
    if tasks.is_empty() {
        return Err(Error::Input("no job is left to run; widen --model or --backend, or add one to the plan".into()));
    }
    let is_used = |backend: &&Backend| {
        tasks.iter().filter_map(|(task, _)| task.case()).any(|case| case.backend.is_none_or(|named| named == **backend))
    };
    let used: Vec<_> =
        Backend::VARIANTS.iter().filter(|backend| allowed.contains(backend)).filter(is_used).copied().collect();
    // The only backend in use is as good as asked for.
    let required = if used.len() == 1 { &used } else { &settings.backends };
    let pool = Pool::probe(&used, required, settings.require_hardware)?;
    Ok(Prepared { tasks, holes: plan.holes.clone(), pool, settings: settings.clone() })
}

/// A drawn seed is below 2⁵³, so that any reader of JSON keeps it whole.
pub(crate) fn given_or_drawn(seed: Option<u64>) -> Result<Seed> {
    if let Some(seed) = seed {
        return Ok(Seed(seed));
    }
    let bits = getrandom::u64().map_err(|error| Error::Device(format!("cannot draw a seed: {error}; give --seed")))?;
    Ok(Seed(bits >> 11))
}

impl Prepared {
    /// Runs the jobs in order in this process, and tells `progress` of each step as it starts. No timeout applies.
    pub fn run(&self, mut progress: impl FnMut(String)) -> Record {
        let mut record = self.header();
        for step in self.steps() {
            progress(step.subject.clone());
            record.absorb(step.run());
        }
        record
    }

    /// The steps that it would take, and no result.
    pub fn forecast(&self) -> Record {
        let forecast = |step: Step| Forecast {
            subject: step.subject,
            expected_s: step.seconds,
            timeout_s: step.timeout.map(|time| time.as_secs_f64()),
        };
        Record { forecasts: self.steps().into_iter().map(forecast).collect(), ..self.header() }
    }

    /// Runs each job as a command of its own under `repeats` seeds, and counts its verdicts.
    pub fn calibrate(&self, repeats: u32, mut progress: impl FnMut(String)) -> Record {
        let mut record = self.header();
        let jobs = self.tasks.iter().filter_map(|(task, _)| if let Task::Model(job) = task { Some(job) } else { None });
        for (number, job) in (0..).zip(jobs) {
            let mut outcomes = Vec::new();
            for repeat in 0..repeats {
                progress(format!("{job}: seed {} of {repeats}", repeat + 1));
                let case = Case { rng: job.case.rng.child(number).child(repeat), ..job.case.clone() };
                let alone = [(Task::Model(Resolved { case, work: job.work.clone() }.into()), None)];
                let mut outcome = Record::default();
                self.steps_of(&alone).iter().for_each(|step| outcome.absorb(step.run()));
                if !outcome.failures.is_empty() {
                    record.failures.extend(outcome.failures);
                    break;
                }
                outcomes.push(outcome.checks);
            }
            record.calibrations.extend(calibration::summarise(&outcomes, self.settings.alpha));
        }
        record
    }

    /// The record before any step.
    pub(crate) fn header(&self) -> Record {
        let mut record = Record { alpha: self.settings.alpha, ..self.pool.record() };
        record.skipped.extend(self.holes.iter().cloned());
        record
    }

    pub(crate) fn steps(&self) -> Vec<Step<'_>> {
        self.steps_of(&self.tasks)
    }

    fn steps_of<'a>(&'a self, tasks: &'a [(Task, Option<Duration>)]) -> Vec<Step<'a>> {
        let alpha =
            self.settings.alpha / tasks.iter().map(|(task, _)| task.statistical_tests()).sum::<usize>().max(1) as f64;
        let (ceilings, mut timed, mut steps) = (Rc::new(RefCell::new(Ceilings::default())), HashMap::new(), Vec::new());
        for &(ref task, timeout) in tasks {
            let mut add = |subject, seconds, work| steps.push(Step { subject, timeout, task, seconds, work });
            let job = match task {
                Task::Model(job) => job,
                Task::Streams(job) => {
                    add(job.to_string(), job.seconds(), Box::new(move |record| job.run(alpha, record)));
                    continue;
                }
            };
            let (case, reference) = (&job.case, Rc::new(Reference::new(&job.case)));
            let devices = match self.pool.matching(case) {
                Ok(devices) => devices,
                Err(error) => {
                    add(job.to_string(), 0.0, Box::new(move |_| Err(error.clone())));
                    continue;
                }
            };
            let best = fastest(&devices, case);
            let on = |kind: &str, device: &Device| format!("{kind} {}", case.name_on(device));
            match &job.work {
                Work::Bench(bench) => {
                    for device in if self.settings.time_everywhere { devices } else { vec![best] } {
                        // Options that differ only for another backend make no second case here.
                        let first = *timed
                            .entry((on("bench", device), device.index, bench.budget))
                            .or_insert((case.tuning, case.rng.seed));
                        if first.0 == case.tuning || first.1 != case.rng.seed {
                            let (reference, ceilings) = (reference.clone(), ceilings.clone());
                            let work = move |record: &mut Record| {
                                bench.run(case, device, &reference, &mut ceilings.borrow_mut(), record)
                            };
                            add(on("bench", device), bench.seconds(case, device), Box::new(work));
                        }
                    }
                }
                Work::Check(check) => {
                    let all = devices.clone();
                    let work = move |record: &mut Record| check.statistics(case, &all, alpha, record);
                    add(on("check", best), check.seconds(case, &devices), Box::new(work));
                    for device in devices.into_iter().filter(|_| check.hashes) {
                        let reference = reference.clone();
                        add(
                            on("hash", device),
                            PROOF_SECONDS,
                            Box::new(move |record| check.state_hash(case, device, &reference, record)),
                        );
                    }
                }
                Work::Sim(sim) => {
                    add(on("sim", best), sim.seconds(case, best), Box::new(move |record| sim.run(case, best, record)))
                }
            }
        }
        steps
    }
}
