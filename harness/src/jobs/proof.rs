//! Proving a kernel: a few steps on the device must give the state hash of the scalar reference.
//!
//! Kernels are compiled for their size, so the proof takes the case itself wherever the reference can afford it.
//! If that leaves only a few steps, a smaller case follows, with enough to pass through every way that a backend
//! batches its launches. Both start at random where they can, since a frozen state would hide any fault.
//!
//! A real state has no common hash, and roundings grow. So it is compared number by number, after a few steps. A move
//! that a rounding decides leaves a patch of strays, so it takes enough spins for those to be a negligible share.

use std::cell::OnceCell;

use spincheck_kernels::backend::{Backend, Device, InstructionSet, Tuning};
use spincheck_models::{Agreement, Value};
use spincheck_reports::{Check, Estimate, Proof, Verdict};

use super::hex;
use crate::Result;
use crate::case::Case;

pub const STATE_HASH: &str = "state-hash";

/// Roughly how long a proof takes.
pub const PROOF_SECONDS: f64 = 0.5;

const LONG_STEPS: u64 = 300;
/// Of a real state: the fewest and the most spins, and the share of its numbers that may stray.
const REAL_SPINS: [f64; 2] = [(1 << 17) as f64, (1 << 22) as f64];
const STRAYS: f64 = 0.002;

/// What the scalar reference makes of a case. It is worked out when first needed.
pub struct Reference<'a> {
    case: &'a Case,
    trials: OnceCell<Result<Vec<Trial>>>,
}

/// A case, and the reference's states at two times: after one step, before a fault can have healed, and at the end.
struct Trial {
    case: Case,
    times: [u64; 2],
    states: [State; 2],
}

/// A hash, and any real numbers.
type State = (u64, Vec<f64>);

impl Trial {
    fn new(case: Case, steps: u64) -> Result<Self> {
        let tuning = Tuning { instructions: Some(InstructionSet::Scalar), ..case.tuning };
        let plain = Case { tuning, slabs: 1, ..case.reshaped(&case.facts.size, case.runs, &case.facts.follows)? };
        let times = [1, steps];
        Ok(Self { states: states(&plain, &Backend::Cpu.devices()?[0], times)?, case, times })
    }

    fn prove(&self, device: &Device, slabs: u32) -> Result<[Proof; 2]> {
        let found = states(&Case { slabs, ..self.case.clone() }, device, self.times)?;
        let strays = |index: usize, tolerance: f64| {
            let (own, reference) = (&found[index].1, &self.states[index].1);
            let near = own.iter().zip(reference).filter(|(own, reference)| (*own - *reference).abs() <= tolerance);
            1.0 - near.count() as f64 / reference.len() as f64
        };
        Ok([0, 1].map(|index| Proof {
            size: self.case.facts.size.clone(),
            runs: self.case.runs,
            steps: self.times[index],
            state_hash: hex(found[index].0),
            reference_hash: hex(self.states[index].0),
            strays: self.case.facts.agreement.as_ref().map(|agreement| strays(index, agreement.tolerance)),
        }))
    }
}

fn states(case: &Case, device: &Device, [early, late]: [u64; 2]) -> Result<[State; 2]> {
    let mut ensemble = case.start(device)?;
    let mut at = |time| Ok::<_, crate::Error>((ensemble.state_hash(time)?, ensemble.components()?));
    Ok([at(early)?, at(late)?])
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
        if let Some(agreement) = &self.case.facts.agreement {
            case.params = case.params.with(&agreement.settings);
            let case = shrunk(case, REAL_SPINS[1].min(allowance))?;
            let runs = case.runs * (REAL_SPINS[0] / (case.systems() * case.facts.sites)).ceil() as u32;
            return Ok(vec![Trial::new(case.reshaped(&case.facts.size, runs, &case.facts.scheme)?, few)?]);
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
        let is_wrong =
            |proof: &&Proof| proof.strays.map_or(proof.state_hash != proof.reference_hash, |strays| strays > STRAYS);
        let wrong = proofs.iter().find(is_wrong);
        let Proof { state_hash, reference_hash, steps, strays, .. } = wrong.unwrap_or(&proofs[proofs.len() - 1]);
        let reason = match strays.zip(self.case.facts.agreement.as_ref()) {
            Some((strays, Agreement { tolerance, .. })) => format!(
                "at t = {steps}, {:.4}% of the components lie within {tolerance:e} of the scalar reference's",
                100.0 * (1.0 - strays)
            ),
            None if wrong.is_some() => {
                format!("{state_hash} at t = {steps}, but {reference_hash} on the scalar reference")
            }
            None => format!("{state_hash} at t = {steps}, as on the scalar reference"),
        };
        let check = exact_check(self.case, device, STATE_HASH, wrong.is_none(), reason);
        Ok(Check { proofs, ..check })
    }
}

/// What a case gets in place of its figures, if it is not [sound](spincheck_models::Ensemble::is_sound).
pub fn broken_invariants(case: &Case, device: &Device) -> Check {
    exact_check(case, device, "invariants", false, "at the end, a run is in a state that cannot occur".into())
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

#[cfg(test)]
mod tests {
    use spincheck_kernels::rng::Seed;

    use super::*;
    use crate::plan::Plan;

    #[test]
    fn a_real_state_under_a_slightly_wrong_field_strays_from_its_reference() -> Result<()> {
        let plan =
            Plan::parse("[[bench]]\nmodel = 'heisenberg'\nsize = 8\nset = { rule = 'heat-bath', h = [0, 0.01] }")?;
        let [right, wrong] =
            [0, 1].map(|job| Case::resolve(plan.jobs[job].job.case().unwrap(), false, Seed(1)).unwrap());
        let (reference, cpu) = (Reference::new(&right), &Backend::Cpu.devices()?[0]);
        let mut trials = reference.trials()?;
        assert_eq!(reference.check(cpu, 1)?.verdict, Verdict::Pass);
        trials[0].case.params = wrong.params;
        assert_eq!(Reference { case: &right, trials: Ok(trials).into() }.check(cpu, 1)?.verdict, Verdict::Biased);
        Ok(())
    }
}
