//! Checking a case: its statistics on the fastest device, and its state hash on all.

mod equilibrium;
mod kinetics;
mod matrix;
mod sampler;
mod schedule;

use std::time::{Duration, Instant};

use spincheck_kernels::backend::Device;
use spincheck_models::{About, Enumeration, unknown};
use spincheck_reports::{self as reports, Expected, Record};

use super::proof::STATE_HASH;
use super::{Reference, reachable};
use crate::case::Case;
use crate::plan::CheckSpec;
use crate::stats::MIN_RUNS;
use crate::{Error, Result};
use equilibrium::EquilibriumChecks;
use kinetics::KineticChecks;
use matrix::TRANSITION_MATRIX;
use sampler::Effort;
use schedule::Schedule;

const DEFAULT_BUDGET: Duration = Duration::from_secs(30);
/// The runs that a kinetic check usually takes, and what its reference and its measuring multiply their time by.
const USUAL_RUNS: f64 = 512.0;
const KINETIC_COST: f64 = 4.0;

/// Every check of a model.
pub fn check_names(about: &'static About) -> impl Iterator<Item = &'static str> {
    about
        .equilibrium_checks
        .iter()
        .chain(about.kinetic_checks)
        .copied()
        .chain(about.is_enumerable.then_some(TRANSITION_MATRIX))
        .chain([STATE_HASH])
}

pub struct Check {
    pub expected: Expected,
    equilibrium: Option<EquilibriumChecks>,
    kinetics: KineticChecks,
    matrix: Option<Enumeration>,
    pub hashes: bool,
    /// Why no equilibrium is checked, if all checks were asked for and none applies.
    excuse: Option<&'static str>,
    tolerance: f64,
    pub budget: Option<Duration>,
}

/// What the statistical checks of one job share.
#[derive(Clone, Copy)]
struct Terms<'a> {
    case: &'a Case,
    devices: &'a [&'a Device],
    /// The false-alarm rate of each check.
    alpha: f64,
    tolerance: f64,
    deadline: Option<Instant>,
}

fn unsuited(check: &str, why: impl std::fmt::Display) -> Error {
    Error::Input(format!("the {check} check does not apply: {why}"))
}

impl Check {
    pub fn new(spec: &CheckSpec, case: &Case) -> Result<Self> {
        let (about, setup, named) = (case.model.about(), case.setup()?, !spec.checks.is_empty());
        if let Some(name) = spec.checks.iter().find(|name| !check_names(about).any(|known| known == *name)) {
            return Err(unknown("check", name, check_names(about)));
        } else if spec.expect == Expected::Biased && !named {
            return Err(Error::Input("a control must name the checks that have to catch it; add --check".into()));
        }
        let is_named = |name: &str| spec.checks.iter().any(|given| given == name);
        let effort = |first| Effort { first: spec.case.runs.unwrap_or(first), fixed: spec.case.runs.is_some() };

        let (mut equilibrium, mut excuse) = (None, None);
        let by_rung =
            case.rungs().iter().map(|rung| Ok(rung.setup()?.equilibrium())).collect::<Result<Option<Vec<_>>>>()?;
        if let Some(known) = by_rung {
            let applies =
                |name: &&str| known.iter().flat_map(|known| &known.truths).any(|truth| truth.estimator.name == *name);
            if let Some(name) = about.equilibrium_checks.iter().find(|name| is_named(name) && !applies(name)) {
                return Err(unsuited(name, known[0].excuse));
            }
            let names: Vec<_> = about
                .equilibrium_checks
                .iter()
                .copied()
                .filter(applies)
                .filter(|name| !named || is_named(name))
                .collect();
            excuse = (!named && names.is_empty()).then_some(known[0].excuse);
            if !names.is_empty() {
                let (schedule, first) = Schedule::new(spec, case, known[0].relaxation)?;
                equilibrium = Some(EquilibriumChecks { known, names, schedule, effort: effort(first) });
            }
        } else if spec.discard.is_some() {
            return Err(Error::Input(format!("{} has no equilibrium to wait for; leave out --discard", about.name)));
        }

        let wanted = |name: &&str| if named { is_named(name) } else { case.facts.claims_kinetics };
        let mut names = Vec::new();
        for name in about.kinetic_checks.iter().copied().filter(wanted) {
            match setup.objection(name, named) {
                Some(why) if named => return Err(unsuited(name, why)),
                Some(_) => {}
                None => names.push(name),
            }
        }
        let mut studies = setup.studies(&names, spec.until)?;
        studies.iter_mut().for_each(|study| study.quantities.retain(|quantity| names.contains(&quantity.check)));
        studies.retain(|study| !study.quantities.is_empty());
        studies.iter().try_for_each(|study| reachable(case, study.until))?;
        let kinetics = KineticChecks::new(case, names, studies, effort(MIN_RUNS as u32))?;

        let matrix = match is_named(TRANSITION_MATRIX) {
            true => Some(setup.enumeration(matrix::MOST_WORK).map_err(|why| unsuited(TRANSITION_MATRIX, why))?),
            false => setup.enumeration(matrix::UNASKED_WORK).ok().filter(|_| !named),
        };

        let budget = spec.budget.or(spec.case.runs.is_none().then_some(DEFAULT_BUDGET));
        let hashes = !named || is_named(STATE_HASH);
        Ok(Self {
            expected: spec.expect,
            equilibrium,
            kinetics,
            matrix,
            hashes,
            excuse,
            tolerance: spec.tolerance,
            budget,
        })
    }

    pub fn statistical_tests(&self) -> usize {
        self.equilibrium.as_ref().map_or(0, |checks| checks.truths().count())
            + self.kinetics.names.len()
            + usize::from(self.matrix.is_some())
    }

    pub fn state_hash(&self, case: &Case, device: &Device, reference: &Reference, record: &mut Record) -> Result<()> {
        // A survey puts up with a biased scheme, but not with a wrong kernel.
        let expected = if self.expected == Expected::Any { Expected::Pass } else { self.expected };
        record.checks.push(reports::Check { expected, ..reference.check(device, case.slabs)? });
        Ok(())
    }

    /// A rough forecast for the statistical checks.
    pub fn seconds(&self, case: &Case, devices: &[&Device]) -> f64 {
        let time = |runs: f64, steps: u64| {
            devices.iter().map(|device| case.seconds(device, runs, steps as f64)).fold(f64::MAX, f64::min)
        };
        let equilibrium =
            self.equilibrium.iter().map(|checks| time(2.0 * f64::from(checks.effort.first), checks.schedule.until));
        let runs = if self.kinetics.effort.fixed { self.kinetics.effort.first.into() } else { USUAL_RUNS };
        let kinetics = self
            .kinetics
            .studies
            .iter()
            .map(|study| KINETIC_COST * time(runs * study.variants.len() as f64, study.until));
        let seconds = 0.1 + equilibrium.chain(kinetics).sum::<f64>() + f64::from(u8::from(self.matrix.is_some()));
        self.budget.map_or(seconds, |budget| seconds.min(budget.as_secs_f64()))
    }

    /// Runs the statistical checks, each with the false-alarm rate `alpha`.
    pub fn statistics(&self, case: &Case, devices: &[&Device], alpha: f64, record: &mut Record) -> Result<()> {
        let start = Instant::now();
        let terms = |part: u32| Terms {
            case,
            devices,
            alpha,
            tolerance: self.tolerance,
            deadline: self.budget.map(|budget| start + budget / part),
        };
        let mut keep = |checks: Vec<reports::Check>| {
            record.checks.extend(checks.into_iter().map(|check| reports::Check { expected: self.expected, ..check }));
        };
        if let Some(excuse) = self.excuse {
            keep(vec![reports::Check {
                case: case.on(devices[0]),
                check: "equilibrium".into(),
                reason: excuse.into(),
                ..Default::default()
            }]);
        }
        if let Some(enumeration) = &self.matrix {
            keep(vec![matrix::check(terms(if self.statistical_tests() > 1 { 3 } else { 1 }), enumeration)?]);
        }
        if let Some(equilibrium) = &self.equilibrium {
            keep(equilibrium.run(terms(if self.kinetics.names.is_empty() { 1 } else { 2 }))?);
        }
        keep(self.kinetics.run(terms(1))?);
        Ok(())
    }
}

impl Terms<'_> {
    /// The case as a record holds it, with the runs that were taken.
    fn case_after(&self, sampler: &sampler::Sampler) -> reports::Case {
        reports::Case { runs: sampler.runs.try_into().unwrap_or(u32::MAX), ..self.case.on(sampler.device) }
    }
}
