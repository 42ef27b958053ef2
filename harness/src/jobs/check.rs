//! Checking a case: its equilibrium against exact values on one device, and its state hash on all.

use spincheck_kernels::backend::Device;
use spincheck_models::{About, Equilibrium, Estimator, Truth, unknown};
use spincheck_reports::{self as reports, Evidence, Record, Verdict};

use super::proof::STATE_HASH;
use super::schedule::Schedule;
use super::{Reference, clocked, sample};
use crate::case::Case;
use crate::plan::{CheckSpec, Expect};
use crate::stats::{Judgement, RunMeans, Settling, Standard, Start, mean_and_error};
use crate::{Error, Result};

/// Every check of a model.
pub fn check_names(about: &'static About) -> impl Iterator<Item = &'static str> {
    about.checks.iter().copied().chain([STATE_HASH])
}

pub struct Check {
    equilibrium: Equilibrium,
    /// The names of the checks to run.
    chosen: Vec<&'static str>,
    /// Whether all checks were asked for, and none of the physics applies.
    unchecked: bool,
    schedule: Schedule,
    tolerance: f64,
    expected: Verdict,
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
        let unchecked = !named && equilibrium.truths.is_empty();
        let check = Self { equilibrium, chosen, unchecked, schedule, tolerance: spec.tolerance, expected };
        Ok((case.reshaped(&case.facts.size, runs, &case.facts.scheme)?, check))
    }

    pub fn statistical_tests(&self) -> usize {
        self.chosen.iter().filter(|&&name| name != STATE_HASH).count()
    }

    pub fn is_control(&self) -> bool {
        self.expected == Verdict::Biased
    }

    pub fn state_hash(&self, case: &Case, device: &Device, reference: &Reference, record: &mut Record) -> Result<()> {
        if self.chosen.contains(&STATE_HASH) {
            record.checks.push(reports::Check { expected: self.expected, ..reference.check(device, case.slabs)? });
        }
        Ok(())
    }

    /// Runs the statistical checks, each with the false-alarm rate `alpha`.
    pub fn equilibrium(&self, case: &Case, device: &Device, alpha: f64, record: &mut Record) -> Result<()> {
        let Equilibrium { starts: (key, choices), relaxation, ref witnesses, ref truths, excuse } = self.equilibrium;
        let entry = |name: &str, Judgement { verdict, effect, reason }, evidence| {
            let (case, check, expected) = (case.on(device), name.into(), self.expected);
            reports::Check { case, check, verdict, expected, effect, reason, evidence, proofs: Vec::new() }
        };
        if self.unchecked {
            let open = Judgement { verdict: Verdict::Inconclusive, effect: None, reason: excuse.into() };
            record.checks.push(entry("equilibrium", open, None));
        }
        if self.statistical_tests() == 0 {
            return Ok(());
        }
        let [first, second] = [0, 1].map(|index| {
            let (params, seed) = (case.params.with(key, choices[index]), case.seed.child(index as u32));
            Case { params, seed, ..case.clone() }
        });
        let sampled = [self.sample(&first, device)?, self.sample(&second, device)?];
        let starts =
            |of: &Estimator| sampled.each_ref().map(|runs| Start::new(&runs.means, &of.formula, of.span, alpha));
        let mut compared = witnesses.iter().chain(truths.iter().map(|truth| &truth.estimator));
        let settling = Settling {
            short_of: (self.schedule.discard < relaxation).then_some(relaxation),
            differ_on: compared.find(|estimator| Start::differ(&starts(estimator))).map(|estimator| estimator.name),
        };
        let rate = (sampled[0].independent + sampled[1].independent) / (sampled[0].seconds + sampled[1].seconds);
        for truth in truths.iter().filter(|truth| self.chosen.contains(&truth.estimator.name)) {
            let Truth { ref estimator, exact, source, resolution, bracketed } = *truth;
            let (starts, tolerance) = (starts(estimator), self.tolerance);
            let judgement = Standard { exact, bracketed, resolution, tolerance }.judge(&starts, settling);
            let measured = starts.map(|start| start.measurement.into());
            let evidence = Evidence {
                exact,
                source: source.into(),
                starts: choices.map(String::from).into_iter().zip(measured).collect(),
                alpha,
                tolerance,
                resolution,
                discard: self.schedule.discard,
                until: self.schedule.until,
                every: self.schedule.every(),
                independent_samples_per_s: (judgement.verdict == Verdict::Pass && rate.is_finite()).then_some(rate),
            };
            record.checks.push(entry(estimator.name, judgement, Some(evidence)));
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
