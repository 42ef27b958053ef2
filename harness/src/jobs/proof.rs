//! Proving a kernel: a few steps on the device must give the state hash of the scalar reference.
//!
//! Kernels are compiled for their size, so the proof takes the case itself wherever the reference can afford it.

use std::cell::OnceCell;

use spincheck_kernels::backend::{Backend, Device, InstructionSet, Tuning};
use spincheck_reports::{Check, Estimate, Proof, Verdict};

use super::hex;
use crate::Result;
use crate::case::Case;

pub const STATE_HASH: &str = "state-hash";

/// Enough steps to pass through every way that a backend batches its launches.
const MAX_STEPS: f64 = 300.0;
/// The updates that the reference does in about a second on one core, in bulk and one at a time.
const UPDATES: f64 = (1 << 30) as f64;
const SERIAL_UPDATES: f64 = (1 << 24) as f64;

/// What the scalar reference makes of a case. It is worked out when first needed.
pub struct Reference<'a> {
    case: &'a Case,
    outcome: OnceCell<Result<Outcome>>,
}

struct Outcome {
    /// The case, or a smaller one.
    case: Case,
    steps: u64,
    hash: u64,
}

impl<'a> Reference<'a> {
    pub fn new(case: &'a Case) -> Self {
        Self { case, outcome: OnceCell::new() }
    }

    fn compute(&self) -> Result<Outcome> {
        let allowance = if self.case.facts.serial { SERIAL_UPDATES } else { UPDATES };
        let mut case = self.case.clone();
        while case.updates_per_step() > allowance {
            case = match &case.facts.half_size {
                _ if case.runs > 1 => case.reshaped(&case.facts.size, case.runs / 2, &case.facts.scheme)?,
                Some(size) => case.reshaped(size, 1, &case.facts.scheme)?,
                None => break,
            };
        }
        let steps = (allowance / case.updates_per_step()).clamp(2.0, MAX_STEPS) as u64;
        let tuning = Tuning { instructions: Some(InstructionSet::Scalar), ..case.tuning };
        let plain = Case { tuning, slabs: 1, ..case.reshaped(&case.facts.size, case.runs, &case.facts.follows)? };
        Ok(Outcome { hash: hash_after(&plain, &Backend::Cpu.devices()?[0], steps)?, case, steps })
    }

    /// The `state-hash` check of a device.
    pub fn check(&self, device: &Device, expected: Verdict) -> Result<Check> {
        let Outcome { case, steps, hash } =
            self.outcome.get_or_init(|| self.compute()).as_ref().map_err(Clone::clone)?;
        let found = hash_after(case, device, *steps)?;
        let proof = Proof {
            size: case.facts.size.clone(),
            runs: case.runs,
            steps: *steps,
            state_hash: hex(found),
            reference_hash: hex(*hash),
        };
        let relation = if found == *hash { "as on".into() } else { format!("but {} on", proof.reference_hash) };
        let reason = format!("{} after {steps} steps, {relation} the scalar reference", proof.state_hash);
        Ok(Check { expected, proof: Some(proof), ..exact_check(self.case, device, STATE_HASH, found == *hash, reason) })
    }
}

fn hash_after(case: &Case, device: &Device, steps: u64) -> Result<u64> {
    let mut ensemble = case.start(device)?;
    ensemble.advance(steps)?;
    ensemble.state_hash()
}

/// A check that either holds or does not.
pub fn exact_check(case: &Case, device: &Device, name: &str, holds: bool, reason: String) -> Check {
    let effect = f64::from(u8::from(!holds));
    Check {
        case: case.on(device),
        check: name.into(),
        verdict: if holds { Verdict::Pass } else { Verdict::Biased },
        expected: Verdict::Pass,
        effect: Some(Estimate { value: effect, low: effect, high: effect }),
        reason,
        evidence: None,
        proof: None,
    }
}
