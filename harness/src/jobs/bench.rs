//! Timing a case. A kernel that fails its proof, or ends in an impossible state, gets a verdict and no figure.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::time::Duration;

use spincheck_kernels::backend::{Backend, Device, Tuning};
use spincheck_kernels::ceiling::Generator;
use spincheck_models::Ensemble;
use spincheck_reports::{Estimate, Phases, Record, Timing, Verdict};

use super::proof::broken_invariants;
use super::{PROOF_SECONDS, Reference, clocked, meters};
use crate::case::Case;
use crate::{Result, stats};

const SAMPLES: u32 = 21;
/// Taken even if they overrun the budget.
const MIN_SAMPLES: usize = 9;
/// A card takes so long to show its power. A shorter budget has no time for that.
const POWER_TIME: Duration = Duration::from_secs(1);
const CEILING_BUDGET: Duration = Duration::from_millis(120);

#[derive(Clone)]
pub struct Bench {
    pub budget: Duration,
}

/// The random words that each device and generator makes in a second, as far as measured.
#[derive(Default)]
pub struct Ceilings(HashMap<(Backend, usize, Tuning, String), f64>);

impl Ceilings {
    fn of(&mut self, device: &Device, &Case { tuning, rng, .. }: &Case) -> Result<f64> {
        // A CPU that is shared changes from one case to the next.
        self.0.retain(|key, _| key.0 != Backend::Cpu);
        Ok(match self.0.entry((device.backend, device.index, tuning, crate::rng::name(rng))) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(unknown) => {
                let mut generator = Generator::new(device.open(tuning)?, rng)?;
                let timed = Timed::take(CEILING_BUDGET, u32::MAX.into(), |rounds| {
                    generator.draw(rounds).map(|()| rounds as f64)
                })?;
                let shortest = timed.per_step().into_iter().fold(f64::MAX, f64::min);
                *unknown.insert(generator.words_per_round() / shortest)
            }
        })
    }
}

impl Bench {
    /// A rough forecast.
    pub fn seconds(&self, case: &Case, device: &Device) -> f64 {
        let fewest = case.seconds(device, case.runs.into(), MIN_SAMPLES as f64 + 2.0);
        let is_metered = self.budget >= POWER_TIME && device.backend != Backend::Cpu && !device.software;
        PROOF_SECONDS
            + fewest.max(1.25 * self.budget.as_secs_f64())
            + if is_metered { POWER_TIME.as_secs_f64() } else { 0.0 }
    }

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
        let events = |ensemble: &dyn Ensemble| ensemble.events().map_or(0.0, |(_, count)| count);
        let mut events_before = Vec::new();
        let (timed, interference) = meters::with_interference(|| {
            Timed::take(self.budget, case.facts.last_step, |steps| {
                let before = ensemble.time();
                events_before.push(events(&*ensemble));
                ensemble.advance(steps).map(|()| ensemble.time() - before)
            })
        });
        let timed = timed?;
        let sampling: f64 = timed.seconds.iter().sum();
        let events_rate = (events(&*ensemble) - events_before[events_before.len() - timed.seconds.len()]) / sampling;
        let events_per_s = ensemble.events().map(|(name, _)| (name.into(), events_rate)).into_iter().collect();
        // Apart from the timing, which reading the meter might disturb.
        let steps = (POWER_TIME.as_secs_f64() / stats::median(&timed.per_step()).value)
            .ceil()
            .min(case.facts.last_step as f64 / 4.0);
        let watts =
            if self.budget < POWER_TIME { None } else { meters::watts(device, || ensemble.advance(steps as u64))? };
        if !ensemble.is_sound()? {
            record.checks.push(broken_invariants(case, device));
            return Ok(());
        }
        let (seconds, updates) = (stats::median(&timed.per_step()), case.updates_per_step());
        let times = |factor: f64| Estimate {
            value: seconds.value * factor,
            low: seconds.low * factor,
            high: seconds.high * factor,
        };
        let rate =
            Estimate { value: updates / seconds.value, low: updates / seconds.high, high: updates / seconds.low };
        let ceiling = ceilings.of(device, case)?;
        record.timings.push(Timing {
            case: case.on(device),
            unit: case.model.about().unit.into(),
            updates_per_s: rate,
            ns_per_update: times(1e9 / updates),
            ns_per_update_of_one_run: times(1e9 * case.systems() / updates),
            events_per_s,
            drifting: stats::drifts(&timed.per_step()),
            warm_up_steps: timed.warm_up_steps,
            phases_s: Phases { setup, proof, warm_up: timed.warm_up, sampling },
            samples_s: timed.seconds,
            sample_steps: timed.steps,
            bytes_per_site: ensemble.bytes() / (case.facts.sites * case.systems()),
            ceiling_words_per_s: ceiling,
            share_of_ceiling: rate.value * case.facts.random_words_per_update / ceiling,
            interference,
            watts,
            slabs: ensemble.parts(),
            proofs: check.proofs,
        });
        Ok(())
    }
}

/// Samples, each asked for equally many steps.
#[derive(Default)]
struct Timed {
    warm_up_steps: f64,
    warm_up: f64,
    steps: Vec<f64>,
    seconds: Vec<f64>,
}

impl Timed {
    /// Warms up for a quarter of the budget, finding how many steps fill a sample, and then samples. `advance`
    /// returns the steps that it took when the device has finished, and is asked for fewer than `last_step` in all.
    fn take(budget: Duration, last_step: u64, mut advance: impl FnMut(u64) -> Result<f64>) -> Result<Self> {
        let (budget, most) = (budget.as_secs_f64(), last_step / u64::from(4 * SAMPLES));
        let sample_time = budget / f64::from(SAMPLES);
        // The first step may compile kernels, so it is no part of the warm-up's quarter.
        let (warm_up_steps, first) = clocked(|| advance(1))?;
        let (mut timed, mut steps) = (Self { warm_up_steps, warm_up: first, ..Self::default() }, 1);
        while timed.warm_up < first + budget / 4.0 && timed.warm_up_steps < f64::from(SAMPLES) * most as f64 {
            let (taken, seconds) = clocked(|| advance(steps))?;
            (timed.warm_up_steps, timed.warm_up) = (timed.warm_up_steps + taken, timed.warm_up + seconds);
            steps = ((taken.max(steps as f64) * (sample_time / seconds).min(8.0)).round() as u64).clamp(1, most);
        }
        while timed.seconds.len() < MIN_SAMPLES
            || (timed.seconds.len() < SAMPLES as usize && timed.seconds.iter().sum::<f64>() < 1.5 * budget)
        {
            let (taken, seconds) = clocked(|| advance(steps))?;
            timed.steps.push(taken);
            timed.seconds.push(seconds);
        }
        Ok(timed)
    }

    fn per_step(&self) -> Vec<f64> {
        self.seconds.iter().zip(&self.steps).map(|(seconds, steps)| seconds / steps).collect()
    }
}
