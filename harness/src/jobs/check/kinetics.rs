//! Runs from the initial state, against those of a scheme with the true kinetics, or against symmetry.
//!
//! A check has several *parts*, which share its false-alarm rate and may come from different studies. It is biased
//! as soon as one part is, and passes when all do. Of the studies that could still decide something, the one whose
//! next look costs least goes next.

use spincheck_kernels::rng::Rng;
use spincheck_models::{Quantity, Study};
use spincheck_reports::{Check, Part, Verdict};

use super::Terms;
use super::sampler::{Effort, Sampler};
use crate::case::Case;
use crate::stats::{Judgement, Reading, Standard};
use crate::{Error, Result};

pub struct KineticChecks {
    pub names: Vec<&'static str>,
    pub studies: Vec<Study>,
    pub effort: Effort,
}

/// A part, with what does not go into the record.
struct Compared {
    check: &'static str,
    part: Part,
    reason: String,
    /// How far its interval reaches, in units of what a pass allows.
    reach: f64,
}

/// A study under way.
struct Progress<'a> {
    study: &'a Study,
    sampler: Sampler<'a>,
    parts: Vec<Compared>,
}

/// The case, and then its reference if the study has one. That always has the default generator.
fn arms(case: &Case, study: &Study) -> Result<Vec<Case>> {
    let reference = |scheme: &String| {
        let refused = |why| Error::Input(format!("this case is judged against {scheme}, and {why}"));
        let reference = case.reshaped(&case.facts.size, case.runs, scheme).map_err(refused)?;
        Ok(Case { rng: Rng::philox(case.rng.seed), ..reference })
    };
    let references = study.reference.iter().map(reference);
    std::iter::once(Ok(case.clone())).chain(references).collect()
}

impl KineticChecks {
    pub fn new(case: &Case, names: Vec<&'static str>, studies: Vec<Study>, effort: Effort) -> Result<Self> {
        studies.iter().try_for_each(|study| arms(case, study).map(drop))?;
        Ok(Self { names, studies, effort })
    }

    pub(super) fn run<'a>(&'a self, terms: Terms<'a>) -> Result<Vec<Check>> {
        let start = |(stream, study): (u32, &'a Study)| {
            Ok(Progress {
                study,
                sampler: Sampler::new(
                    arms(terms.case, study)?,
                    &study.variants,
                    stream,
                    study.until,
                    terms.devices,
                    self.effort,
                ),
                parts: Vec::new(),
            })
        };
        let mut all = (1..).zip(&self.studies).map(start).collect::<Result<Vec<_>>>()?;
        loop {
            let parts = all.iter().flat_map(|progress| &progress.parts);
            let biased: Vec<_> =
                parts.filter(|found| found.part.verdict == Verdict::Biased).map(|found| found.check).collect();
            let is_open =
                |found: &Compared| found.part.verdict == Verdict::Inconclusive && !biased.contains(&found.check);
            let useful = |progress: &&mut Progress| {
                progress.sampler.can_grow() && (progress.parts.is_empty() || progress.parts.iter().any(is_open))
            };
            let Some(next) = all
                .iter_mut()
                .filter(useful)
                .min_by_key(|progress| progress.sampler.next_look() * progress.study.until)
            else {
                return Ok(self.names.iter().filter_map(|name| conclude(terms, name, &all)).collect());
            };
            next.sampler.grow(terms.deadline, &mut |_, ensemble| (next.study.measure)(ensemble))?;
            next.parts =
                next.study.quantities.iter().map(|quantity| self.compare(terms, quantity, &next.sampler)).collect();
        }
    }

    fn compare(&self, terms: Terms, quantity: &Quantity, sampler: &Sampler) -> Compared {
        let Quantity { check, ref estimator, time, relative, resolution } = *quantity;
        let is_invariant = resolution == 0.0;
        let siblings =
            self.studies.iter().flat_map(|study| &study.quantities).filter(|other| other.check == check).count();
        let (alpha, tolerance) =
            (sampler.share(terms.alpha / siblings as f64), if is_invariant { 0.0 } else { terms.tolerance });
        let reading = |arm: usize| {
            let (case, runs) = sampler.arms.get(arm)?;
            Some(match case.facts.deterministic || is_invariant {
                true => Reading::exact((estimator.formula)(&runs.means())),
                false => Reading::new(runs, &estimator.formula, estimator.span, alpha),
            })
        };
        let [own, truth] = [0, 1].map(|arm| reading(arm).unwrap_or(Reading::exact(1.0)));
        let standard = Standard { tolerance, resolution, relative };
        let Judgement { verdict, effect, reason, .. } =
            standard.judge(if relative { own.ratio(&truth) } else { own.difference(&truth) }, sampler.runs);
        let reason = match verdict {
            Verdict::Pass if is_invariant => format!("it holds in all {} runs", sampler.runs),
            Verdict::Biased if is_invariant => "it fails in some runs".into(),
            _ => reason,
        };
        let part = Part {
            quantity: estimator.name.into(),
            t: time,
            verdict,
            decisive: false,
            relative,
            effect,
            measured: own.measurement.into(),
            reference: truth.measurement.into(),
            reference_scheme: sampler.arms.get(1).map(|(case, _)| case.facts.scheme.clone()),
            runs: sampler.runs,
            alpha,
            tolerance,
            resolution,
        };
        Compared {
            check,
            part,
            reason,
            reach: effect.map_or(f64::INFINITY, |effect| effect.high.max(-effect.low) / standard.allowed()),
        }
    }
}

/// A check from its parts. The decisive one is the first that is biased, or else the one least sure to pass.
fn conclude(terms: Terms, name: &str, all: &[Progress]) -> Option<Check> {
    let mut parts: Vec<(&Progress, &Compared)> =
        all.iter().flat_map(|progress| progress.parts.iter().map(move |found| (progress, found))).collect();
    parts.retain(|(_, found)| found.check == name);
    let biased = parts.iter().position(|(_, found)| found.part.verdict == Verdict::Biased);
    let decisive =
        biased.or_else(|| (0..parts.len()).max_by(|&a, &b| parts[a].1.reach.total_cmp(&parts[b].1.reach)))?;
    let (Progress { study, sampler, .. }, Compared { part, reason, .. }) = parts[decisive];

    let is_self = part.reference_scheme.as_ref() == Some(&terms.case.facts.scheme);
    let caveat =
        if is_self { " (the scheme is the reference, so this only compares its runs with each other)" } else { "" };
    let means = sampler.arms[0].1.means();
    let cells = &means[means.len() - study.map_edge.pow(2)..];
    let mean = cells.iter().sum::<f64>() / cells.len() as f64;
    let rows = cells.chunks(study.map_edge.max(1)).filter(|_| mean > 0.0);
    Some(Check {
        case: terms.case_after(sampler),
        check: name.into(),
        verdict: part.verdict,
        effect: part.effect,
        reason: format!("{} at t = {}: {reason}{caveat}", part.quantity, part.t),
        parts: (0..)
            .zip(&parts)
            .map(|(index, (_, found))| Part { decisive: index == decisive, ..found.part.clone() })
            .collect(),
        map: rows.map(|row| row.iter().map(|cell| cell / mean - 1.0).collect()).collect(),
        ..Check::default()
    })
}
