//! The three kinds of job, resolved and ready to run.

mod bench;
mod check;
mod proof;
mod schedule;
mod sim;

use std::fmt;
use std::time::Instant;

use spincheck_kernels::rng::Seed;
use spincheck_models::Ensemble;

pub use bench::Ceilings;
pub use check::check_names;
pub use proof::Reference;

use crate::case::Case;
use crate::plan::Job;
use crate::{Error, Result};

/// Measurements are fetched in batches of about this many values.
const BATCH_VALUES: usize = 1 << 20;

pub struct Resolved {
    pub case: Case,
    pub work: Work,
}

pub enum Work {
    Bench(bench::Bench),
    Check(check::Check),
    Sim(sim::Sim),
}

impl Resolved {
    /// Validates a job. `seed` serves if it names none.
    pub fn new(job: &Job, seed: Seed) -> Result<Self> {
        Ok(match job {
            Job::Bench(spec) => {
                let case = Case::resolve(&spec.case, |about| about.large_size, seed)?;
                Self { case, work: Work::Bench(bench::Bench { budget: spec.budget }) }
            }
            Job::Check(spec) => {
                let (case, check) =
                    check::Check::new(spec, Case::resolve(&spec.case, |about| about.small_size, seed)?)?;
                Self { case, work: Work::Check(check) }
            }
            Job::Sim(spec) => {
                let case = Case::resolve(&spec.case, |about| about.small_size, seed)?;
                Self { work: Work::Sim(sim::Sim::new(spec, &case)?), case }
            }
        })
    }

    /// How many shares of the false-alarm rate it takes.
    pub fn statistical_tests(&self) -> usize {
        if let Work::Check(check) = &self.work { check.statistical_tests() } else { 0 }
    }

    pub fn is_control(&self) -> bool {
        matches!(&self.work, Work::Check(check) if check.is_control())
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

/// Gives `visit` each of the `times`, with the moments of all runs then.
fn sample(case: &Case, ensemble: &mut dyn Ensemble, times: &[u64], mut visit: impl FnMut(u64, &[f64])) -> Result<()> {
    let values_per_time = case.runs as usize * case.facts.moments;
    for batch in times.chunks(BATCH_VALUES.div_ceil(values_per_time)) {
        let values = ensemble.observe(batch)?;
        batch.iter().zip(values.chunks(values_per_time)).for_each(|(&time, values)| visit(time, values));
    }
    Ok(())
}

/// A result, and the seconds that it took.
fn clocked<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let start = Instant::now();
    Ok((work()?, start.elapsed().as_secs_f64()))
}

fn hex(hash: u64) -> String {
    format!("{hash:016x}")
}
