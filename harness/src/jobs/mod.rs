//! The kinds of job, resolved and ready to run.

mod bench;
mod check;
mod dump;
mod power_laws;
mod proof;
mod sim;
mod slices;
mod streams;
mod time_averages;

use std::fmt;
use std::rc::Rc;
use std::time::Instant;

use spincheck_kernels::rng::Seed;
use spincheck_reports::Expected;

pub use bench::Ceilings;
pub use check::check_names;
pub use proof::Reference;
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
}

impl Resolved {
    /// How many shares of the false-alarm rate it takes.
    pub fn statistical_tests(&self) -> usize {
        if let Work::Check(check) = &self.work { check.statistical_tests() } else { 0 }
    }

    /// Whether it exists to find out about a flaw.
    pub fn expects_flaws(&self) -> bool {
        matches!(&self.work, Work::Check(check) if check.expected != Expected::Pass)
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
fn clocked<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let start = Instant::now();
    Ok((work()?, start.elapsed().as_secs_f64()))
}

fn hex(hash: u64) -> String {
    format!("{hash:016x}")
}
