//! `--model`: a user's output against exact values where there are any, and else against runs of the model.

use spincheck_models::{Equilibrium, Field, Truth, Value, unknown};
use spincheck_readers::plain_name;
use spincheck_reports::{Audit, Verdict};

use super::gauge::{MEAN, is_main, power};
use super::point::{Pair, Point};
use super::side::{Column, Side};
use super::steady::{self, Known};
use super::{Reference, chosen, conclude, conventions, curves, has_settled, left_out, listed, standard};
use crate::audit::data::Data;
use crate::audit::{AuditSpec, Mode};
use crate::case::Case;
use crate::stats::MIN_RUNS;
use crate::{Error, Result};

/// The fewest and the most runs of a reference, and its rows in each when they are averaged over time.
const RUNS: [usize; 2] = [256, 1 << 14];
const ROWS: [u64; 2] = [32, 512];

/// The user's columns in the model's units, each with the name of the reference's column.
pub struct Matched<'a>(Vec<(Column<'a>, String)>);

impl<'a> Matched<'a> {
    fn new(own: &'a Data, case: &Case, spec: &'a AuditSpec) -> Result<Self> {
        let (observables, sites) = (&case.facts.observables, case.facts.sites);
        let initials = |name: &str| {
            name.chars().take(1).chain(name.chars().skip(1).filter(char::is_ascii_digit)).collect::<String>()
        };
        let observable = |name: &str| {
            let plain = plain_name(name).replace("ization", "isation");
            let plain = plain.trim_end_matches("_per_spin").trim_end_matches("_per_site");
            let abbreviated = observables.iter().find(|known| {
                initials(known) == plain.replace('_', "") && ["e", "m", "w2"].contains(&&*initials(known))
            });
            observables.iter().find(|known| *known == plain).or(abbreviated).cloned()
        };
        let mut matched = Vec::new();
        for (mut column, named) in chosen(own, spec)? {
            let name = named.unwrap_or(&column.name);
            let found = if own.frames.is_some() { Some(name.into()) } else { observable(name) };
            let Some(found) = found else {
                if spec.columns.is_empty() {
                    continue;
                }
                return Err(Error::Input(format!(
                    "{}; name one with --column NAME=OBSERVABLE",
                    unknown("observable", name, observables.iter().map(String::as_str))
                )));
            };
            let applies =
                |name: &Option<String>| name.as_ref().is_none_or(|name| [&column.name, &found].contains(&name));
            let factor: f64 =
                spec.reference.scale.iter().filter(|scale| applies(&scale.0)).map(|scale| scale.1.at(sites)).product();
            let units = if own.frames.is_some() { power(&column.name) } else { 1 };
            (column.factor, column.time_scale) = (factor.powi(units), spec.reference.time_scale.at(sites));
            column.averaged = spec.reference.runs.into();
            matched.push((column, found));
        }
        let is_known = |name: &&String| matched.iter().any(|(column, found)| [&column.name, found].contains(name));
        if let Some(name) = spec.reference.scale.iter().flat_map(|scale| &scale.0).find(|name| !is_known(name)) {
            return Err(Error::Input(format!(
                "--scale names `{name}`, which is not among the columns that are compared"
            )));
        } else if matched.is_empty() {
            return Err(Error::Input(format!(
                "none of the columns {} is named like an observable; pair one with --column NAME=OBSERVABLE, out of {}",
                listed(&own.side.columns()),
                observables.join(", ")
            )));
        }
        Ok(Self(matched))
    }

    pub fn pairs(&self, side: &'a Side) -> Vec<Pair<'a>> {
        let others = side.columns();
        let pair = |(own, name): &(Column<'a>, String)| {
            let other = others.iter().find(|other| other.name == *name)?.clone();
            Some(Pair { own: own.clone(), other, is_main: is_main(name) })
        };
        self.0.iter().filter_map(pair).collect()
    }
}

/// All that a comparison with a model works from.
pub struct Trial<'a> {
    pub own: &'a Data,
    pub matched: Matched<'a>,
    pub reference: &'a Reference,
    pub spec: &'a AuditSpec,
    /// Of the user's rows, in sweeps.
    pub times: Vec<f64>,
    alpha: f64,
}

pub fn with_model(own: &Data, reference: &Reference, spec: &AuditSpec, alpha: f64) -> Result<Audit> {
    let (case, time_scale) = (&reference.case, spec.reference.time_scale.at(reference.case.facts.sites));
    if time_scale < 0.0 {
        return Err(Error::Input("--time-scale must be above zero".into()));
    }
    let (matched, equilibrium) = (Matched::new(own, case, spec)?, case.setup()?.equilibrium());
    let times: Vec<_> = own.side.times().iter().map(|time| time * time_scale).collect();
    let rises = matches!(case.model.about().field, Field::Heights) && own.frames.is_some();
    let is_steady = |(_, name): &(Column, String)| !(rises && name == MEAN);
    let judged = matched.0.iter().filter(|found| is_steady(found) && is_main(&found.1));
    let is_kinetic = equilibrium.as_ref().is_none_or(|known| {
        own.is_timed && own.side.runs() * spec.reference.runs as usize >= MIN_RUNS && times[0] < known.relaxation as f64
    });
    let is_settled = has_settled(&own.side, judged.map(|found| &found.0));
    let mode = spec.mode.unwrap_or(if is_kinetic && !is_settled { Mode::Curves } else { Mode::Equilibrium });
    let steady = Matched(matched.0.iter().filter(|found| is_steady(found)).cloned().collect());
    let (mut trial, has_equilibrium) =
        (Trial { own, matched: steady, reference, spec, times, alpha }, equilibrium.is_some());
    // A model with no known equilibrium is compared as curves after all, if averages give nothing, or not a surface's verdict.
    let is_surface = matches!(case.model.about().field, Field::Heights);
    let is_open = |audit: &Audit| audit.effect.is_none() || is_surface && audit.verdict == Verdict::Inconclusive;
    let is_final = |audit: &Audit| !is_open(audit) || has_equilibrium || !own.is_timed || spec.mode.is_some();
    let audit =
        match (mode == Mode::Equilibrium).then(|| trial.steady(equilibrium.as_ref())).transpose()?.filter(is_final) {
            Some(audit) => audit,
            None if own.is_timed => {
                trial.matched = matched;
                trial.curves()?
            }
            None => return Err(Error::Input(format!("{} has curves with no times; give --at or --every", own.name))),
        };
    let limits = left_out(own, trial.matched.0.iter().map(|found| &found.0)) + &audit.limits;
    Ok(Audit { alpha, seed: Some(case.rng.seed.0), limits, ..audit })
}

fn described(case: &Case, side: &Side) -> String {
    let settings: Vec<_> = case.params.iter().take(4).map(|(key, value)| format!("{key}={value}")).collect();
    format!("{} runs of {case}, {}", side.runs(), settings.join(" "))
}

impl Trial<'_> {
    /// The user's times that a case can afford and come near, and the sweeps nearest to them.
    pub fn schedule(&self, case: &Case) -> Result<(Vec<f64>, Vec<u64>)> {
        let horizon = self.reference.horizon(case)?;
        let is_near = |time: &f64| *time <= horizon && (time.round() - time).abs() <= curves::NEAR * time;
        let times = curves::thinned(&self.times.iter().copied().filter(is_near).collect::<Vec<_>>());
        let mut sweeps: Vec<_> = times.iter().map(|time| time.round() as u64).collect();
        sweeps.dedup();
        Ok((times, sweeps))
    }

    /// Unless the clock is named, the two differ by about one attempt a sweep.
    pub fn curve_points(&self, index: usize, pair: &Pair, times: &[f64]) -> Vec<Point> {
        let is_clock_known = self.spec.reference.clock.is_some() || self.spec.reference.scheme.is_some();
        let slack = if is_clock_known { 0.0 } else { 2.0 / self.reference.case.facts.sites };
        curves::points(index, pair, times, slack, self.alpha / (self.matched.0.len() * times.len()) as f64)
    }

    fn curves(&self) -> Result<Audit> {
        let case = self.reference.kinetic()?;
        let (times, sweeps) = self.schedule(&case)?;
        let side = self.reference.run(
            &case,
            &sweeps,
            (4 * self.own.side.runs() * self.spec.reference.runs as usize).clamp(RUNS[0], RUNS[1]),
            0,
            1.0,
        )?;
        let points = |index: usize, pair: &Pair| self.curve_points(index, pair, &times);
        let mut audit = self.judge(&side, Mode::Curves, &points, |pairs| {
            let causes = [conventions::of_case(self, &case, pairs)?, conventions::of_time(self, &case)?];
            Ok(causes.into_iter().flatten().reduce(|first, second| format!("{first}; or {second}")))
        })?;
        if times.is_empty() && audit.effect.is_none() && !audit.reason.contains("--") {
            audit.reason = "none of its times is near a whole sweep that the model reaches within --budget".into();
        } else if audit.verdict == Verdict::Pass && times.last() < self.times.last() {
            audit.limits =
                format!("Times after {} were not compared; a larger --budget may reach them.", times[times.len() - 1]);
        }
        Ok(Audit { against: Some(described(&case, &side)), ..audit })
    }

    /// About as many rows as the user has, spread evenly over the `span` after a time.
    fn spread(&self, from: u64, span: u64) -> Vec<u64> {
        let rows = self.rows().min(span);
        (1..=rows).map(|row| from + row * span / rows).collect()
    }

    fn rows(&self) -> u64 {
        (self.own.side.rows() / 16).clamp(ROWS[0], ROWS[1])
    }

    fn steady(&self, equilibrium: Option<&Equilibrium>) -> Result<Audit> {
        let (reference, kinetic, age) =
            (self.reference, self.reference.kinetic()?, self.times[self.times.len() - 1] as u64);
        let runs = (2 * self.own.side.rows() / self.rows()).clamp(MIN_RUNS as u64, RUNS[1] as u64) as usize;
        let irregular = "its rows come at random intervals, and a plain mean is right only for even ones";
        let doubt = self.own.side.is_irregular().then(|| irregular.into());
        let Some(known) = equilibrium else {
            let times = self.spread(0, age.min(reference.horizon(&kinetic)? as u64).max(ROWS[0]));
            return self.levels((&kinetic, &reference.run(&kinetic, &times, runs, 0, 1.0)?), &[], &[], doubt);
        };
        let started = |case: &Case, start: usize| Case {
            params: case.params.with(&[(known.starts.0, Value::Choice(known.starts.1[start]))]),
            ..case.clone()
        };
        let (ordered, from) =
            (started(&reference.case, 1), known.relaxation.min(reference.horizon(&reference.case)? as u64 / 2));
        let young = (from.max(age) < known.relaxation)
            .then(|| format!("this lattice may take {} sweeps to relax", known.relaxation));
        let (times, doubt) = (self.spread(from, from.max(self.rows())), doubt.or(young).or_else(|| self.own.stuck()));
        let side = reference.run(&ordered, &times, runs, 0, 0.5)?;
        let quenched = reference.run(&started(&reference.case, 0), &times, MIN_RUNS, 1, 0.5)?;
        let audit = self.levels((&ordered, &side), &known.truths, &[&quenched], doubt)?;
        if audit.verdict != Verdict::Biased {
            return Ok(audit);
        }
        // Runs as young as the user's, and updated one site at a time, stay trapped far more often.
        let times = self.spread(0, age.min(known.relaxation).min(reference.horizon(&kinetic)? as u64).max(2));
        let young = reference.run(&started(&kinetic, 0), &times, MIN_RUNS, 2, 0.5)?;
        self.levels((&ordered, &side), &known.truths, &[&quenched, &young], None)
    }

    /// The user's averages against `truths`, or else against a case's runs.
    fn levels(
        &self,
        (case, side): (&Case, &Side),
        truths: &[Truth],
        quenched: &[&Side],
        doubt: Option<String>,
    ) -> Result<Audit> {
        let truth = |pair: &Pair| {
            truths.iter().find(|truth| truth.estimator.name == pair.other.name && self.own.frames.is_none())
        };
        let quenched: Vec<_> = quenched.iter().flat_map(|side| side.columns()).collect();
        let points = |index: usize, pair: &Pair| {
            let quenched = quenched.iter().filter(|column| column.name == pair.other.name).cloned().collect();
            let known = Known { exact: truth(pair).map(|truth| truth.exact), quenched };
            let is_symmetric =
                known.exact.is_none() && known.quenched.iter().take(1).chain([&pair.other]).any(Column::has_both_signs);
            vec![steady::point(index, pair, &known, is_symmetric, self.alpha / self.matched.0.len() as f64)]
        };
        let mut against: Vec<_> = self
            .matched
            .pairs(side)
            .iter()
            .map(|pair| truth(pair).map_or(described(case, side), |truth| truth.source.into()))
            .collect();
        against.dedup();
        Ok(Audit {
            against: Some(against.join(", and ")),
            ..self.judge(side, Mode::Equilibrium, &points, |_| Ok(doubt))?
        })
    }

    /// A column that only follows another convention is set aside, and the others may still show a bias.
    fn judge(
        &self,
        side: &Side,
        mode: Mode,
        points: &dyn Fn(usize, &Pair) -> Vec<Point>,
        doubt: impl FnOnce(&[Point]) -> Result<Option<String>>,
    ) -> Result<Audit> {
        let (pairs, standard) = (self.matched.pairs(side), standard(self.spec));
        let all: Vec<_> = pairs.iter().enumerate().flat_map(|(index, pair)| points(index, pair)).collect();
        let differs = |point: &&Point| point.agrees(standard.tolerance) == Some(false);
        let convention = |(index, pair): (usize, &Pair)| {
            all.iter().filter(differs).find(|point| point.pair == index)?;
            let is_free = self.own.frames.is_none() || power(&pair.own.name) > 0;
            let others = if self.own.frames.is_none() { side.columns() } else { Vec::new() };
            let found =
                conventions::of_values(pair, &others, self.reference.case.facts.sites, &|pair| points(index, pair));
            found.filter(|_| is_free).map(|convention| (index, convention))
        };
        let explained: Vec<_> = pairs.iter().enumerate().filter_map(convention).collect();
        let rest: Vec<_> =
            all.iter().filter(|point| explained.iter().all(|found| found.0 != point.pair)).cloned().collect();
        let doubt = if all.is_empty() || rest.iter().any(|point| differs(&point)) { doubt(&rest)? } else { None };
        let of_rest = conclude(&rest, mode, standard, doubt.clone());
        if explained.is_empty() || of_rest.verdict == Verdict::Biased {
            return Ok(of_rest);
        }
        let causes: Vec<_> = explained.into_iter().map(|found| found.1).chain(doubt).collect();
        let mut audit = conclude(&all, mode, standard, Some(causes.join("; and ")));
        audit
            .differences
            .iter_mut()
            .filter(|found| found.verdict == Verdict::Biased)
            .for_each(|found| found.verdict = Verdict::Inconclusive);
        Ok(audit)
    }
}
