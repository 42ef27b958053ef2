//! Time averages from two initial states, against exact values.

use spincheck_models::{Ensemble, Equilibrium, Estimator, Truth, Value};
use spincheck_reports::{Check, Evidence, Verdict};

use super::Terms;
use super::sampler::{Effort, Sampler};
use super::schedule::Schedule;
use crate::Result;
use crate::case::Case;
use crate::jobs::clocked;
use crate::jobs::time_averages::TimeAverages;
use crate::stats::{Judgement, Reading, Settling, Standard, judge_starts, mean_and_error};

pub struct EquilibriumChecks {
    pub known: Equilibrium,
    pub names: Vec<&'static str>,
    pub schedule: Schedule,
    pub effort: Effort,
}

/// How many independent measurements of the first observable the runs were worth, and how long they took.
#[derive(Default)]
struct Yield {
    samples: f64,
    seconds: f64,
}

impl EquilibriumChecks {
    pub(super) fn run(&self, terms: Terms) -> Result<Vec<Check>> {
        let (key, choices) = self.known.starts;
        let starts = choices.map(|choice| Case {
            params: terms.case.params.with(&[(key, Value::Choice(choice))]),
            ..terms.case.clone()
        });
        let (mut sampler, mut gained) = (
            Sampler::new(starts.into(), &[Vec::new()], 0, self.schedule.until, terms.devices, self.effort),
            Yield::default(),
        );
        let mut checks: Vec<(Check, bool)> = Vec::new();
        while sampler.can_grow() && (checks.is_empty() || checks.iter().any(|(_, is_open)| *is_open)) {
            sampler.grow(terms.deadline, &mut |case, ensemble| self.measure(case, ensemble, &mut gained))?;
            checks = self.judge(terms, &sampler, gained.samples / gained.seconds);
        }
        Ok(checks.into_iter().map(|(check, _)| check).collect())
    }

    fn measure(&self, case: &Case, ensemble: &mut dyn Ensemble, gained: &mut Yield) -> Result<Vec<f64>> {
        let (moments, times) = (case.facts.moments, self.schedule.times());
        let (mut averages, mut variances) = (TimeAverages::new(0, case.runs as usize, moments), 0.0);
        let variance = |values: &[f64]| mean_and_error(values.iter().copied().step_by(moments)).error.powi(2);
        ensemble.advance(self.schedule.discard)?;
        let ((), seconds) = clocked(|| {
            ensemble.observe(&times, &mut |time, values| {
                averages.add(time, values);
                variances += variance(values);
            })
        })?;
        // The mean over runs at one time is worth `runs` samples; the time average, more by the ratio of variances.
        let by_run = averages.by_run();
        gained.samples += f64::from(case.runs) * variances / times.len() as f64 / variance(&by_run);
        gained.seconds += seconds;
        Ok(by_run)
    }

    /// Each check, and whether more runs could change it.
    fn judge(&self, terms: Terms, sampler: &Sampler, samples_per_s: f64) -> Vec<(Check, bool)> {
        let Equilibrium { starts: (_, choices), relaxation, ref witnesses, ref truths, .. } = self.known;
        let (alpha, tolerance, Schedule { discard, until }) =
            (sampler.share(terms.alpha), terms.tolerance, self.schedule);
        let starts = |of: &Estimator| [0, 1].map(|arm| Reading::new(&sampler.arms[arm].1, &of.formula, of.span, alpha));
        let mut compared = witnesses.iter().chain(truths.iter().map(|truth| &truth.estimator));
        let differ_on = compared.find(|estimator| Reading::differ(&starts(estimator))).map(|estimator| estimator.name);
        let check = |&Truth { ref estimator, exact, source, resolution, bracketed }| {
            let (starts, standard) = (starts(estimator), Standard { tolerance, resolution, relative: true });
            let settling = Settling { short_of: (discard < relaxation).then_some(relaxation), differ_on, bracketed };
            let Judgement { verdict, effect, reason, is_open } =
                judge_starts(standard, &starts, exact, sampler.runs, settling);
            let evidence = Some(Evidence {
                exact,
                source: source.into(),
                starts: choices
                    .map(String::from)
                    .into_iter()
                    .zip(starts.map(|start| start.measurement.into()))
                    .collect(),
                alpha,
                tolerance,
                resolution,
                discard,
                until,
                every: self.schedule.every(),
                independent_samples_per_s: (verdict == Verdict::Pass && samples_per_s.is_finite())
                    .then_some(samples_per_s),
            });
            let (case, check) = (terms.case_after(sampler), estimator.name.into());
            (Check { case, check, verdict, effect, reason, evidence, ..Check::default() }, is_open)
        };
        truths.iter().filter(|truth| self.names.contains(&truth.estimator.name)).map(check).collect()
    }
}
