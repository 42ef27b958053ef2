//! Timing a case. A kernel that fails its proof, or ends in an impossible state, gets a verdict and no figure.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::time::Duration;

use spincheck_kernels::backend::{Backend, Device, Tuning};
use spincheck_kernels::ceiling::Generator;
use spincheck_reports::{Estimate, Phases, Record, Timing, Verdict};

use super::proof::exact_check;
use super::{Reference, clocked};
use crate::case::Case;
use crate::{Result, stats};

const SAMPLES: u32 = 21;
/// Taken even if they overrun the budget.
const MIN_SAMPLES: usize = 9;
const CEILING_BUDGET: Duration = Duration::from_millis(200);

pub struct Bench {
    pub budget: Duration,
}

/// The random words that each device makes in a second, as far as measured.
#[derive(Default)]
pub struct Ceilings(HashMap<(Backend, usize, Tuning), f64>);

impl Ceilings {
    fn of(&mut self, device: &Device, tuning: Tuning) -> Result<f64> {
        Ok(match self.0.entry((device.backend, device.index, tuning)) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(unknown) => {
                let mut generator = Generator::new(device.open(tuning)?)?;
                let timed = Timed::take(CEILING_BUDGET, u32::MAX.into(), |rounds| generator.draw(rounds))?;
                let shortest = timed.samples.iter().copied().fold(f64::MAX, f64::min);
                *unknown.insert(generator.words_per_round() * timed.steps as f64 / shortest)
            }
        })
    }
}

impl Bench {
    pub fn run(
        &self,
        case: &Case,
        device: &Device,
        reference: &Reference,
        ceilings: &mut Ceilings,
        record: &mut Record,
    ) -> Result<()> {
        // Before the proof, so that a case that does not fit is refused at once.
        let (mut ensemble, setup) = clocked(|| case.start(device))?;
        let (check, proof) = clocked(|| reference.check(device, ensemble.parts()))?;
        if check.verdict != Verdict::Pass {
            record.checks.push(check);
            return Ok(());
        }
        let timed = Timed::take(self.budget, case.facts.last_step, |steps| ensemble.advance(steps))?;
        let now = timed.warm_up_steps + timed.steps * timed.samples.len() as u64;
        if !ensemble.observe(&[now])?.chunks(case.facts.moments).all(|run| ensemble.is_possible(run)) {
            let reason = format!("after {now} steps, a run is in a state that cannot occur");
            record.checks.push(exact_check(case, device, "invariants", false, reason));
            return Ok(());
        }
        let (seconds, updates) = (stats::median(&timed.samples), case.updates_per_step() * timed.steps as f64);
        let times = |factor: f64| Estimate {
            value: seconds.value * factor,
            low: seconds.low * factor,
            high: seconds.high * factor,
        };
        let rate =
            Estimate { value: updates / seconds.value, low: updates / seconds.high, high: updates / seconds.low };
        let ceiling = ceilings.of(device, case.tuning)?;
        record.timings.push(Timing {
            case: case.on(device),
            unit: case.model.about().unit.into(),
            updates_per_s: rate,
            ns_per_update: times(1e9 / updates),
            ns_per_update_of_one_run: times(1e9 * f64::from(case.runs) / updates),
            steps_per_sample: timed.steps,
            drifting: stats::drifts(&timed.samples),
            warm_up_steps: timed.warm_up_steps,
            phases_s: Phases { setup, proof, warm_up: timed.warm_up, sampling: timed.samples.iter().sum() },
            samples_s: timed.samples,
            bytes_per_site: ensemble.bytes() / case.updates_per_step(),
            ceiling_words_per_s: ceiling,
            share_of_ceiling: rate.value * case.facts.random_words_per_update / ceiling,
            slabs: ensemble.parts(),
            proofs: check.proofs,
        });
        Ok(())
    }
}

/// Samples of equally many steps, in seconds.
struct Timed {
    warm_up_steps: u64,
    warm_up: f64,
    steps: u64,
    samples: Vec<f64>,
}

impl Timed {
    /// Warms up for a quarter of the budget, finding how many steps fill a sample, and then samples. `advance`
    /// returns when the device has finished, and is asked for fewer than `last_step` steps in all.
    fn take(budget: Duration, last_step: u64, mut advance: impl FnMut(u64) -> Result<()>) -> Result<Self> {
        let (budget, most) = (budget.as_secs_f64(), last_step / u64::from(4 * SAMPLES));
        let sample_time = budget / f64::from(SAMPLES);
        // The first step may compile kernels, so it is no part of the warm-up's quarter.
        let ((), first) = clocked(|| advance(1))?;
        let (mut steps, mut warm_up_steps, mut warm_up) = (1, 1, 0.0);
        while warm_up < budget / 4.0 && warm_up_steps < u64::from(SAMPLES) * most {
            let ((), seconds) = clocked(|| advance(steps))?;
            (warm_up_steps, warm_up) = (warm_up_steps + steps, warm_up + seconds);
            steps = ((steps as f64 * (sample_time / seconds).min(8.0)).round() as u64).clamp(1, most);
        }
        let mut samples: Vec<f64> = Vec::new();
        while samples.len() < MIN_SAMPLES
            || (samples.len() < SAMPLES as usize && samples.iter().sum::<f64>() < 1.5 * budget)
        {
            samples.push(clocked(|| advance(steps))?.1);
        }
        Ok(Self { warm_up_steps, warm_up: first + warm_up, steps, samples })
    }
}
