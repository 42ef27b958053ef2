//! From a plan to a record. Every job is validated before the first one runs, and one that fails stops no other.

use spincheck_kernels::backend::{Backend, Device};
use spincheck_kernels::rng::Seed;
use spincheck_reports::{Record, Remark};
use strum::VariantArray;

use crate::case::Case;
use crate::devices::{Pool, fastest};
use crate::jobs::{Ceilings, Reference, Resolved, Streams, Task, Work};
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
    jobs: Vec<Resolved>,
    streams: Vec<Streams>,
    pool: Pool,
    settings: Settings,
}

/// Validates a plan, and looks for the devices that it needs.
pub fn prepare(plan: &Plan, settings: &Settings) -> Result<Prepared> {
    settings.check()?;
    let seed = given_or_drawn(settings.seed)?;
    let (mut jobs, mut streams) = (Vec::new(), Vec::new());
    for job in &plan.jobs {
        match Task::new(job, seed)? {
            Task::Model(job) => jobs.push(*job),
            Task::Streams(job) => streams.push(job),
        }
    }
    let allowed = if settings.backends.is_empty() { Backend::VARIANTS } else { &settings.backends };
    jobs.retain(|job| job.case.backend.is_none_or(|backend| allowed.contains(&backend)));
    if jobs.is_empty() && streams.is_empty() {
        return Err(Error::Input("no job is left to run; widen --model or --backend, or add one to the plan".into()));
    }
    let is_used = |backend: &Backend| {
        allowed.contains(backend) && jobs.iter().any(|job| job.case.backend.is_none_or(|named| named == *backend))
    };
    let used: Vec<_> = Backend::VARIANTS.iter().copied().filter(is_used).collect();
    // The only backend in use is as good as asked for.
    let required = if used.len() == 1 { &used } else { &settings.backends };
    let pool = Pool::probe(&used, required, settings.require_hardware)?;
    Ok(Prepared { jobs, streams, pool, settings: settings.clone() })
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
    /// Runs the jobs of models in order and then the tests of generators, and tells `progress` of each as it starts.
    pub fn run(&self, mut progress: impl FnMut(String)) -> Record {
        let mut record = Record { alpha: self.settings.alpha, ..self.pool.record() };
        let alpha = self.share(&self.jobs, self.streams.len());
        self.run_jobs(&self.jobs, alpha, &mut record, &mut progress);
        for job in &self.streams {
            progress(job.to_string());
            if let Err(error) = job.run(alpha, &mut record) {
                record.failures.push(Remark { subject: job.to_string(), reason: error.to_string() });
            }
        }
        record
    }

    /// The false-alarm rate of each test of these jobs, and of so many more.
    fn share(&self, jobs: &[Resolved], more: usize) -> f64 {
        self.settings.alpha / (jobs.iter().map(Resolved::statistical_tests).sum::<usize>() + more).max(1) as f64
    }

    /// Runs each job as a command of its own under `repeats` seeds, and counts its verdicts.
    pub fn calibrate(&self, repeats: u32, mut progress: impl FnMut(String)) -> Record {
        let mut record = Record { alpha: self.settings.alpha, ..self.pool.record() };
        for (number, job) in (0..).zip(&self.jobs) {
            let mut outcomes = Vec::new();
            for repeat in 0..repeats {
                progress(format!("{job}: seed {} of {repeats}", repeat + 1));
                let case = Case { rng: job.case.rng.child(number).child(repeat), ..job.case.clone() };
                let mut outcome = Record::default();
                let alone = [Resolved { case, work: job.work.clone() }];
                self.run_jobs(&alone, self.share(&alone, 0), &mut outcome, drop);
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

    fn run_jobs(&self, jobs: &[Resolved], alpha: f64, record: &mut Record, mut progress: impl FnMut(String)) {
        let mut ceilings = Ceilings::default();
        for (number, job) in (1..).zip(jobs) {
            let case = &job.case;
            let is_new = |flaw: &Remark| !job.expects_flaws() && !record.warnings.contains(flaw);
            record.warnings.extend(case.flaws().filter(is_new).collect::<Vec<_>>());
            let devices = match self.pool.matching(case) {
                Ok(devices) => devices,
                Err(error) => {
                    record.failures.push(Remark { subject: job.to_string(), reason: error.to_string() });
                    continue;
                }
            };
            let best = [fastest(&devices, case)];
            let mut on_each =
                |record: &mut Record, devices: &[&Device], work: &mut dyn FnMut(&Device, &mut Record) -> Result<()>| {
                    for device in devices {
                        let subject = format!("{job} on {}", device.backend);
                        progress(format!("job {number} of {}: {subject}", jobs.len()));
                        if let Err(error) = work(device, record) {
                            record.failures.push(Remark { subject, reason: error.to_string() });
                        }
                    }
                };
            let reference = Reference::new(case);
            match &job.work {
                Work::Bench(bench) => {
                    let devices = if self.settings.time_everywhere { &devices[..] } else { &best };
                    on_each(record, devices, &mut |device, record| {
                        bench.run(case, device, &reference, &mut ceilings, record)
                    });
                }
                Work::Check(check) => {
                    on_each(record, &best, &mut |_, record| check.statistics(case, &devices, alpha, record));
                    on_each(record, &devices, &mut |device, record| check.state_hash(case, device, &reference, record));
                }
                Work::Sim(sim) => on_each(record, &best, &mut |device, record| sim.run(case, device, record)),
            }
        }
    }
}
