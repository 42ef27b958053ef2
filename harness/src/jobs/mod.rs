//! The kinds of job, resolved and ready to run.

mod bench;
mod check;
mod couplings;
mod course;
mod dump;
mod meters;
mod output;
mod power_laws;
mod proof;
mod raw;
mod sim;
mod slices;
mod streams;
mod time_averages;

use std::fmt;
use std::rc::Rc;
use std::time::{Duration, Instant};

use spincheck_kernels::rng::Seed;
use spincheck_reports::{Expected, Remark};

pub use bench::Ceilings;
pub use check::check_names;
pub use proof::{PROOF_SECONDS, Reference};
pub use streams::Streams;

use crate::case::Case;
use crate::plan::Job;
use crate::{Error, Result};

pub enum Task {
    Model(Box<Resolved>),
    Streams(Streams),
}

pub struct Resolved {
    pub case: Case,
    pub work: Work,
}

#[derive(Clone)]
pub enum Work {
    Bench(bench::Bench),
    Check(Rc<check::Check>),
    Sim(sim::Sim),
}

impl Task {
    /// Validates a job. `seed` serves if it names none.
    pub fn new(job: &Job, seed: Seed) -> Result<Self> {
        let (work, case) = match job {
            Job::Bench(spec) => {
                (Work::Bench(bench::Bench { budget: spec.budget }), Case::resolve(&spec.case, true, seed)?)
            }
            Job::Check(spec) => {
                let case = Case::resolve(&spec.case, false, seed)?;
                (Work::Check(check::Check::new(spec, &case)?.into()), case)
            }
            Job::Sim(spec) => {
                let case = Case::resolve(&spec.case, false, seed)?;
                (Work::Sim(sim::Sim::new(spec, &case)?), case)
            }
            Job::Rng(spec) if spec.stdin || spec.emit => {
                return Err(Error::Input("a plan tests only built-in generators; leave out stdin and emit".into()));
            }
            Job::Rng(spec) => return Streams::new(spec, seed).map(Self::Streams),
        };
        Ok(Self::Model(Resolved { case, work }.into()))
    }

    pub fn case(&self) -> Option<&Case> {
        if let Self::Model(job) = self { Some(&job.case) } else { None }
    }

    /// How many shares of the false-alarm rate it takes.
    pub fn statistical_tests(&self) -> usize {
        let Self::Model(job) = self else { return 1 };
        if let Work::Check(check) = &job.work { check.statistical_tests() } else { 0 }
    }

    /// Its case's flaws, unless it exists to find out about them.
    pub fn warnings(&self) -> Vec<Remark> {
        match self {
            Self::Model(job) if !matches!(&job.work, Work::Check(check) if check.expected != Expected::Pass) => {
                job.case.flaws().collect()
            }
            _ => Vec::new(),
        }
    }

    /// When a step is taken to hang. Without a budget, nothing says how long it may take.
    pub fn timeout(&self) -> Option<Duration> {
        let budget = match self {
            Self::Streams(job) => Some(job.budget()),
            Self::Model(job) => match &job.work {
                Work::Bench(bench) => Some(bench.budget),
                Work::Check(check) => check.budget,
                Work::Sim(_) => None,
            },
        };
        budget.map(|budget| Duration::from_secs(600) + 10 * budget)
    }
}

impl fmt::Display for Resolved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.work {
            Work::Bench(_) => "bench",
            Work::Check(_) => "check",
            Work::Sim(_) => "sim",
        };
        write!(f, "{kind} {}", self.case)
    }
}

/// Refuses a time that the case's clock cannot reach.
fn reachable(case: &Case, time: u64) -> Result<()> {
    let last = case.facts.last_step;
    if time <= last {
        Ok(())
    } else {
        Err(Error::Input(format!("time {time} is too late; this model's clock ends at {last}")))
    }
}

/// A result, and the seconds that it took.
pub fn clocked<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let start = Instant::now();
    Ok((work()?, start.elapsed().as_secs_f64()))
}

fn hex(hash: u64) -> String {
    format!("{hash:016x}")
}
