//! How long an equilibrium check runs, and when it measures.

use crate::case::Case;
use crate::jobs::reachable;
use crate::plan::CheckSpec;
use crate::stats::MIN_RUNS;
use crate::{Error, Result};

/// The updates that the first look takes unless told: some seconds on two cores, in bulk and one at a time.
const UPDATES: f64 = (1u64 << 38) as f64;
const SERIAL_UPDATES: f64 = (1u64 << 31) as f64;
const DEFAULT_RUNS: f64 = 1024.0;
/// However small the system, a step takes about a microsecond.
const MAX_STEPS: u64 = 1 << 21;
const MIN_MEASURED_STEPS: u64 = 3000;
/// The most measurements of one run.
const MEASUREMENTS: u64 = 512;

#[derive(Clone, Copy)]
pub struct Schedule {
    pub discard: u64,
    pub until: u64,
}

impl Schedule {
    /// Fills in the times, and the runs of the first look, that `spec` leaves open.
    pub fn new(spec: &CheckSpec, case: &Case, relaxation: u64) -> Result<(Self, u32)> {
        let allowance = if case.facts.serial { SERIAL_UPDATES } else { UPDATES };
        let steps_of_all_runs = allowance / (2.0 * case.facts.updates_per_step);
        let affordable = ((2.0 * steps_of_all_runs / MIN_RUNS as f64) as u64).clamp(4, MAX_STEPS);
        let discard = spec.discard.unwrap_or(relaxation.min(spec.until.unwrap_or(affordable) / 4));
        let until = spec.until.unwrap_or(discard + (3 * discard).max(MIN_MEASURED_STEPS.min(affordable * 3 / 4)));
        if until <= discard {
            return Err(Error::Input(format!("nothing is measured; --until must be later than --discard {discard}")));
        }
        reachable(case, until)?;
        let runs = (steps_of_all_runs / until as f64).clamp(MIN_RUNS as f64, DEFAULT_RUNS) as u32;
        Ok((Self { discard, until }, spec.case.runs.unwrap_or(runs / 16 * 16)))
    }

    pub fn every(self) -> u64 {
        (self.until - self.discard).div_ceil(MEASUREMENTS)
    }

    pub fn times(self) -> Vec<u64> {
        let count = (self.until - self.discard) / self.every();
        (0..count).rev().map(|back| self.until - back * self.every()).collect()
    }
}
