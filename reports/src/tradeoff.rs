//! Speed against bias: which scheme of a model is the fastest that can be trusted.

use crate::numbers::{bound, digits};
use crate::tables::grouped;
use crate::{Check, Record, Timing, Verdict};

/// The schemes of one model and parameters that were both timed and checked.
pub(crate) struct Tradeoff<'a> {
    pub title: String,
    /// The fastest first.
    pub schemes: Vec<Candidate<'a>>,
}

pub(crate) struct Candidate<'a> {
    /// Its fastest timing on hardware.
    pub timing: &'a Timing,
    pub checks: Vec<&'a Check>,
}

/// Those with at least two schemes to choose from.
pub(crate) fn of(record: &Record) -> Vec<Tradeoff<'_>> {
    let kinetic = record.checks.iter().filter(|check| !check.parts.is_empty());
    let tradeoff = |(title, checks): (String, Vec<_>)| {
        let mut schemes: Vec<_> = grouped(checks, |check: &Check| check.case.scheme.clone())
            .into_iter()
            .filter_map(|(_, checks)| candidate(record, checks))
            .collect();
        schemes.sort_by(|a, b| b.timing.updates_per_s.value.total_cmp(&a.timing.updates_per_s.value));
        (schemes.len() > 1).then_some(Tradeoff { title, schemes })
    };
    grouped(kinetic, |check| format!("{}{} {}", check.case.model, check.case.under(), check.case.settings()))
        .into_iter()
        .filter_map(tradeoff)
        .collect()
}

fn candidate<'a>(record: &'a Record, checks: Vec<&'a Check>) -> Option<Candidate<'a>> {
    let timings = record
        .timings
        .iter()
        .filter(|timing| !timing.case.software && timing.case.physics() == checks[0].case.physics());
    Some(Candidate { timing: timings.max_by(|a, b| a.updates_per_s.value.total_cmp(&b.updates_per_s.value))?, checks })
}

impl Tradeoff<'_> {
    pub fn sentence(&self) -> String {
        let has = |scheme: &Candidate, verdict| scheme.checks.iter().any(|check| check.verdict == verdict);
        let unbiased: Vec<_> = self.schemes.iter().filter(|scheme| !has(scheme, Verdict::Biased)).collect();
        let Some(place) = unbiased.iter().position(|scheme| !has(scheme, Verdict::Inconclusive)) else {
            let open = unbiased.first().map(|scheme| {
                format!(" The fastest undecided one is {}; more runs would tell.", scheme.timing.case.scheme)
            });
            return format!(
                "{}: none of the schemes that were timed passed all its checks.{}",
                self.title,
                open.unwrap_or_default()
            );
        };
        let Candidate { timing: Timing { case, updates_per_s, .. }, checks } = unbiased[place];
        let standard = match checks.iter().map(|check| check.parts[0].tolerance).fold(0.0, f64::max) {
            0.0 => "shows no bias".into(),
            tolerance => format!("stays within ±{}", bound(tolerance, true)),
        };
        let names: Vec<_> = checks.iter().map(|check| check.check.as_str()).collect();
        let flaw =
            if case.known_flaw.is_some() { " It is known to be biased, below what these checks resolve." } else { "" };
        let open: String = unbiased[..place]
            .iter()
            .map(|scheme| format!(" {} is faster, and undecided.", scheme.timing.case.scheme))
            .collect();
        format!(
            "{}: the fastest scheme that {standard} in {} is {}, at {} updates/ns ({}, on {}).{flaw}{open}",
            self.title,
            names.join(", "),
            case.scheme,
            digits(updates_per_s.value / 1e9, 3),
            case.systems(),
            case.engine()
        )
    }
}
