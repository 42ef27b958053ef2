//! Checking a case: its equilibrium against exact values on one device, and its state hash on all.
//!
//! The sample is fixed beforehand, from the case alone, so one seed gives one verdict on any machine.

use spincheck_kernels::backend::Device;
use spincheck_models::{About, Equilibrium, Truth, unknown};
use spincheck_reports::{self as reports, Evidence, Record, Remark, Verdict};

use super::bench::clocked;
use super::proof::STATE_HASH;
use super::{Reference, reachable, sample};
use crate::case::Case;
use crate::plan::{CheckSpec, Expect};
use crate::stats::{Judgement, MIN_RUNS, RunMeans, Standard, Start, mean_and_error};
use crate::{Error, Result};

/// The updates that a check takes unless told: some seconds on two cores, in bulk and one at a time.
const UPDATES: f64 = (1u64 << 38) as f64;
const SERIAL_UPDATES: f64 = (1u64 << 31) as f64;
const DEFAULT_RUNS: f64 = 1024.0;
const MIN_MEASURED_STEPS: u64 = 3000;
/// The most measurements of one run.
const MEASUREMENTS: u64 = 512;

/// Every check of a model.
pub fn check_names(about: &'static About) -> impl Iterator<Item = &'static str> {
    about.checks.iter().copied().chain([STATE_HASH])
}

pub struct Check {
    equilibrium: Equilibrium,
    /// The names of the checks to run.
    chosen: Vec<&'static str>,
    /// Whether they were named by the user.
    named: bool,
    schedule: Schedule,
    tolerance: f64,
    expected: Verdict,
}

#[derive(Clone, Copy)]
struct Schedule {
    discard: u64,
    until: u64,
}

impl Schedule {
    /// Fills in the times and the runs that `spec` leaves open.
    fn new(spec: &CheckSpec, case: &Case, relaxation: u64) -> Result<(Self, u32)> {
        let allowance = if case.facts.serial { SERIAL_UPDATES } else { UPDATES };
        let steps_of_all_runs = allowance / (2.0 * case.facts.updates_per_step);
        let affordable = ((2.0 * steps_of_all_runs / MIN_RUNS as f64) as u64).max(4);
        let discard = spec.discard.unwrap_or(relaxation.min(spec.until.unwrap_or(affordable) / 4));
        let until = spec.until.unwrap_or(discard + (3 * discard).max(MIN_MEASURED_STEPS.min(affordable * 3 / 4)));
        if until <= discard {
            return Err(Error::Input(format!("nothing is measured; --until must be later than --discard {discard}")));
        }
        reachable(case, until)?;
        let runs = (steps_of_all_runs / until as f64).clamp(MIN_RUNS as f64, DEFAULT_RUNS) as u32;
        Ok((Self { discard, until }, spec.case.runs.unwrap_or(runs / 16 * 16)))
    }

    fn every(self) -> u64 {
        (self.until - self.discard).div_ceil(MEASUREMENTS)
    }

    fn times(self) -> Vec<u64> {
        let count = (self.until - self.discard) / self.every();
        (0..count).rev().map(|back| self.until - back * self.every()).collect()
    }
}

/// What the runs from one initial state gave.
struct Sampled {
    means: RunMeans,
    /// How many independent measurements of the first observable they are worth.
    independent: f64,
    seconds: f64,
}

impl Check {
    /// The job, and its case with the number of runs settled.
    pub fn new(spec: &CheckSpec, case: Case) -> Result<(Case, Self)> {
        let (about, equilibrium) = (case.model.about(), case.setup()?.equilibrium());
        let applies =
            |name: &&str| *name == STATE_HASH || equilibrium.truths.iter().any(|truth| truth.estimator.name == *name);
        for name in &spec.checks {
            match check_names(about).find(|known| known == name) {
                None => return Err(unknown("check", name, check_names(about))),
                Some(name) if !applies(&name) => {
                    return Err(Error::Input(format!("the {name} check does not apply: {}", equilibrium.excuse)));
                }
                Some(_) => {}
            }
        }
        let named = !spec.checks.is_empty();
        if spec.expect == Expect::Biased && !named {
            return Err(Error::Input("a control must name the checks that have to catch it; add --check".into()));
        }
        let chosen: Vec<_> = check_names(about)
            .filter(applies)
            .filter(|name| !named || spec.checks.iter().any(|given| given == name))
            .collect();
        let (schedule, runs) = Schedule::new(spec, &case, equilibrium.relaxation)?;
        let runs = if chosen == [STATE_HASH] { case.runs } else { runs };
        let expected = if spec.expect == Expect::Biased { Verdict::Biased } else { Verdict::Pass };
        let check = Self { equilibrium, chosen, named, schedule, tolerance: spec.tolerance, expected };
        Ok((case.reshaped(&case.facts.size, runs, &case.facts.scheme)?, check))
    }

    pub fn statistical_tests(&self) -> usize {
        self.chosen.iter().filter(|&&name| name != STATE_HASH).count()
    }

    pub fn is_control(&self) -> bool {
        self.expected == Verdict::Biased
    }

    /// A remark, if the user asked for all checks and the physics gets none.
    pub fn unchecked(&self, case: &Case) -> Option<Remark> {
        let reason = format!("only the state hash is checked: {}", self.equilibrium.excuse);
        (!self.named && self.statistical_tests() == 0).then(|| Remark { subject: case.to_string(), reason })
    }

    pub fn state_hash(&self, device: &Device, reference: &Reference, record: &mut Record) -> Result<()> {
        if self.chosen.contains(&STATE_HASH) {
            record.checks.push(reference.check(device, self.expected)?);
        }
        Ok(())
    }

    /// Runs the statistical checks, each with the false-alarm rate `alpha`.
    pub fn equilibrium(&self, case: &Case, device: &Device, alpha: f64, record: &mut Record) -> Result<()> {
        if self.statistical_tests() == 0 {
            return Ok(());
        }
        let Equilibrium { starts: (key, choices), truths, .. } = &self.equilibrium;
        let from = |index: u32| Case {
            params: case.params.with(key, choices[index as usize]),
            seed: case.seed.child(index),
            ..case.clone()
        };
        let sampled = [self.sample(&from(0), device)?, self.sample(&from(1), device)?];
        let test = |&Truth { ref estimator, exact, span, bracketed, resolution, .. }| {
            let bracketed = bracketed && self.schedule.discard >= self.equilibrium.relaxation;
            let starts = sampled.each_ref().map(|sampled| Start::new(&sampled.means, &estimator.formula));
            (Standard { exact, span, bracketed, resolution, tolerance: self.tolerance, alpha }, starts)
        };
        let tests: Vec<_> = truths.iter().map(|truth| (truth, test(truth))).collect();
        let unsettled = tests.iter().find(|(_, (standard, starts))| standard.tells_apart(starts));
        let unsettled = unsettled.map(|(truth, _)| truth.estimator.name);
        let rate = (sampled[0].independent + sampled[1].independent) / (sampled[0].seconds + sampled[1].seconds);
        for (truth, (standard, starts)) in tests.iter().filter(|(truth, _)| self.chosen.contains(&truth.estimator.name))
        {
            let Judgement { verdict, effect, reason } = standard.judge(starts, unsettled);
            let evidence = Evidence {
                exact: truth.exact,
                source: truth.source.into(),
                starts: choices
                    .iter()
                    .zip(starts)
                    .map(|(&name, start)| (name.into(), start.measurement.into()))
                    .collect(),
                alpha,
                tolerance: self.tolerance,
                resolution: truth.resolution,
                discard: self.schedule.discard,
                until: self.schedule.until,
                every: self.schedule.every(),
                independent_samples_per_s: (verdict == Verdict::Pass && rate.is_finite()).then_some(rate),
            };
            record.checks.push(reports::Check {
                case: case.on(device),
                check: truth.estimator.name.into(),
                verdict,
                expected: self.expected,
                effect,
                reason,
                evidence: Some(evidence),
                proof: None,
            });
        }
        Ok(())
    }

    fn sample(&self, case: &Case, device: &Device) -> Result<Sampled> {
        let (moments, times) = (case.facts.moments, self.schedule.times());
        let mut ensemble = case.start(device)?;
        ensemble.advance(self.schedule.discard)?;
        let (mut means, mut variances) = (RunMeans::new(case.runs as usize, moments), 0.0);
        let ((), seconds) = clocked(|| {
            sample(case, &mut *ensemble, &times, |_, values| {
                means.add(values);
                variances += mean_and_error(values.iter().copied().step_by(moments)).error.powi(2);
            })
        })?;
        // The mean over runs at one time is worth `runs` samples; the time average, more by the ratio of variances.
        let gain = variances / times.len() as f64 / means.jackknife(&|mean| mean[0]).error.powi(2);
        Ok(Sampled { means, independent: gain * f64::from(case.runs), seconds })
    }
}
