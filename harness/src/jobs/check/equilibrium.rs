//! Time averages from two initial states, against exact values.

use std::borrow::Cow;

use spincheck_models::{Ensemble, Equilibrium, Estimator, ROUND_TRIPS, Truth, Value};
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
    /// Of each temperature.
    pub known: Vec<Equilibrium>,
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

/// Each run's moments at all its temperatures, as means over its units.
fn by_run<'v>(case: &Case, rungs: usize, values: &'v [f64]) -> Cow<'v, [f64]> {
    let (runs, units, moments) = (case.runs as usize, (case.units() / case.runs) as usize, case.facts.moments);
    let mean = |at: usize| {
        let (run, rung, moment) = (at / moments / rungs, at / moments % rungs, at % moments);
        values[(rung * runs + run) * units * moments + moment..].iter().step_by(moments).take(units).sum::<f64>()
            / units as f64
    };
    if rungs * units == 1 { values.into() } else { (0..runs * rungs * moments).map(mean).collect() }
}

/// Whether a glass has been along its ladder too seldom for that to have helped it.
fn is_unmixed(case: &Case, sampler: &Sampler) -> bool {
    let glass = case.facts.crowd.as_ref().filter(|crowd| crowd.is_glassy);
    let trips = case.facts.observables.iter().position(|name| name == ROUND_TRIPS);
    glass.zip(trips).is_some_and(|(crowd, at)| sampler.arms[0].1.means()[at] < crowd.rungs.len() as f64)
}

impl EquilibriumChecks {
    /// The truths that are checked, each with its temperature's place.
    pub fn truths(&self) -> impl Iterator<Item = (usize, &Truth)> {
        let all =
            self.known.iter().enumerate().flat_map(|(rung, known)| known.truths.iter().map(move |truth| (rung, truth)));
        all.filter(|(_, truth)| self.names.contains(&truth.estimator.name))
    }

    pub(super) fn run(&self, terms: Terms) -> Result<Vec<Check>> {
        let (key, choices) = self.known[0].starts;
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
        let (moments, times) = (case.facts.moments * self.known.len(), self.schedule.times());
        let (mut averages, mut variances) = (TimeAverages::new(0, case.runs as usize, moments), 0.0);
        let variance = |values: &[f64]| mean_and_error(values.iter().copied().step_by(moments)).error.powi(2);
        ensemble.advance(self.schedule.discard)?;
        let ((), seconds) = clocked(|| {
            ensemble.observe(&times, &mut |time, values| {
                let values = &by_run(case, self.known.len(), values);
                averages.add(time, values);
                variances += variance(values);
            })
        })?;
        // The mean over runs at one time is worth `runs` samples; the time average, more by the ratio of variances.
        let means = averages.by_run();
        gained.samples += f64::from(case.runs) * variances / times.len() as f64 / variance(&means);
        gained.seconds += seconds;
        Ok(means)
    }

    /// Each check, and whether more runs could change it.
    fn judge(&self, terms: Terms, sampler: &Sampler, samples_per_s: f64) -> Vec<(Check, bool)> {
        let (Equilibrium { starts: (_, choices), relaxation, .. }, rungs) = (&self.known[0], terms.case.rungs());
        let (alpha, tolerance, Schedule { discard, until }) =
            (sampler.share(terms.alpha), terms.tolerance, self.schedule);
        let starts = |rung: usize, of: &Estimator| {
            let formula = |means: &[f64]| (of.formula)(&means[rung * terms.case.facts.moments..]);
            [0, 1].map(|arm| Reading::new(&sampler.arms[arm].1, &formula, of.span, alpha))
        };
        let differing = |(rung, known): (usize, &Equilibrium)| {
            let mut compared = known.witnesses.iter().chain(known.truths.iter().map(|truth| &truth.estimator));
            compared.find(|estimator| Reading::differ(&starts(rung, estimator))).map(|estimator| estimator.name)
        };
        let (differ_on, relaxation) = (self.known.iter().enumerate().find_map(differing), *relaxation);
        let short_of =
            (discard < relaxation).then_some(relaxation).or(is_unmixed(terms.case, sampler).then_some(4 * discard));
        let check = |(rung, &Truth { ref estimator, exact, source, resolution, bracketed })| {
            let (starts, standard) = (starts(rung, estimator), Standard { tolerance, resolution, relative: true });
            let settling = Settling { short_of, differ_on, bracketed };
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
            let (case, check) = (Terms { case: &rungs[rung], ..terms }.case_after(sampler), estimator.name.into());
            (Check { case, check, verdict, effect, reason, evidence, ..Check::default() }, is_open)
        };
        self.truths().map(check).collect()
    }
}
