//! Proving a kernel: a few steps on the device must give the state hash of the scalar reference.
//!
//! Kernels are compiled for their size, so the proof takes the case itself wherever the reference can afford it.
//! If that leaves only a few steps, a smaller case follows, with enough to pass through every way that a backend
//! batches its launches. Both start at random where they can, since a frozen state would hide any fault.

use std::cell::OnceCell;

use spincheck_kernels::backend::{Backend, Device, InstructionSet, Tuning};
use spincheck_models::Value;
use spincheck_reports::{Check, Estimate, Proof, Verdict};

use super::hex;
use crate::Result;
use crate::case::Case;

pub const STATE_HASH: &str = "state-hash";

/// Roughly how long a proof takes.
pub const PROOF_SECONDS: f64 = 0.5;

const LONG_STEPS: u64 = 300;

/// What the scalar reference makes of a case. It is worked out when first needed.
pub struct Reference<'a> {
    case: &'a Case,
    trials: OnceCell<Result<Vec<Trial>>>,
}

/// A case, and the reference's hashes at two times: after one step, before a fault can have healed, and at the end.
struct Trial {
    case: Case,
    times: [u64; 2],
    hashes: [u64; 2],
}

impl Trial {
    fn new(case: Case, steps: u64) -> Result<Self> {
        let tuning = Tuning { instructions: Some(InstructionSet::Scalar), ..case.tuning };
        let plain = Case { tuning, slabs: 1, ..case.reshaped(&case.facts.size, case.runs, &case.facts.follows)? };
        let times = [1, steps];
        Ok(Self { hashes: hashes(&plain, &Backend::Cpu.devices()?[0], times)?, case, times })
    }

    fn prove(&self, device: &Device, slabs: u32) -> Result<[Proof; 2]> {
        let found = hashes(&Case { slabs, ..self.case.clone() }, device, self.times)?;
        Ok([0, 1].map(|index| Proof {
            size: self.case.facts.size.clone(),
            runs: self.case.runs,
            steps: self.times[index],
            state_hash: hex(found[index]),
            reference_hash: hex(self.hashes[index]),
        }))
    }
}

fn hashes(case: &Case, device: &Device, [early, late]: [u64; 2]) -> Result<[u64; 2]> {
    let mut ensemble = case.start(device)?;
    Ok([ensemble.state_hash(early)?, ensemble.state_hash(late)?])
}

/// The case with fewer runs, and then a smaller size, until a step takes at most `updates` or it can shrink no more.
fn shrunk(mut case: Case, updates: f64) -> Result<Case> {
    while case.updates_per_step() > updates {
        case = match &case.facts.half_size {
            _ if case.runs > 1 => case.reshaped(&case.facts.size, case.runs / 2, &case.facts.scheme)?,
            Some(size) => case.reshaped(size, 1, &case.facts.scheme)?,
            None => break,
        };
    }
    Ok(case)
}

impl<'a> Reference<'a> {
    pub fn new(case: &'a Case) -> Self {
        Self { case, trials: OnceCell::new() }
    }

    fn trials(&self) -> Result<Vec<Trial>> {
        let ((few, allowance), mut case) = (self.case.facts.proof, self.case.clone());
        if let Some((key, random)) = case.model.about().random_start {
            case.params = case.params.with(&[(key, Value::Choice(random))]);
        }
        let (many, large) = (LONG_STEPS.max(2 * few), shrunk(case, 2.0 * allowance / few as f64)?);
        let small = shrunk(large.clone(), allowance / many as f64)?;
        let steps = ((allowance / small.updates_per_step()) as u64).clamp(few, many);
        let brief = (large.updates_per_step() > small.updates_per_step()).then(|| Trial::new(large, few));
        brief.into_iter().chain([Trial::new(small, steps)]).collect()
    }

    /// The `state-hash` check of a device, with the systems cut into `slabs`.
    pub fn check(&self, device: &Device, slabs: u32) -> Result<Check> {
        let trials = self.trials.get_or_init(|| self.trials()).as_ref().map_err(Clone::clone)?;
        let proofs = trials.iter().map(|trial| trial.prove(device, slabs)).collect::<Result<Vec<_>>>()?.concat();
        let wrong = proofs.iter().find(|proof| proof.state_hash != proof.reference_hash);
        let Proof { state_hash, reference_hash, steps, .. } = wrong.unwrap_or(&proofs[proofs.len() - 1]);
        let relation = if wrong.is_some() { format!("but {reference_hash} on") } else { "as on".into() };
        let reason = format!("{state_hash} at t = {steps}, {relation} the scalar reference");
        let check = exact_check(self.case, device, STATE_HASH, wrong.is_none(), reason);
        Ok(Check { proofs, ..check })
    }
}

/// A check that either holds or does not.
pub fn exact_check(case: &Case, device: &Device, name: &str, holds: bool, reason: String) -> Check {
    let effect = f64::from(u8::from(!holds));
    Check {
        case: case.on(device),
        check: name.into(),
        verdict: if holds { Verdict::Pass } else { Verdict::Biased },
        effect: Some(Estimate { value: effect, low: effect, high: effect }),
        reason,
        ..Check::default()
    }
}
