//! What a reader should see first.

use crate::numbers::digits;
use crate::tables::{self, Cell, Row, Table, anchor, grouped};
use crate::{Case, Check, Expected, Record, Timing, Verdict, gates};

/// The outcome in a few sentences, each with its tone.
pub(crate) fn sentences(record: &Record) -> Vec<(String, &'static str)> {
    let unfinished = record
        .unfinished
        .as_ref()
        .map(|left| (format!("Unfinished: {} of {} steps ran.", left.done, left.steps), "open"));
    let failures = (!record.failures.is_empty()).then(|| (format!("Could not run: {}.", record.failures.len()), "bad"));
    let worst = record.verdicts().map(|(expected, verdict)| expected.outcome(verdict)).max();
    let checks = worst.map(|worst| (tally(record), worst.tone()));
    let changes = record.trends.iter().flat_map(|trend| &trend.points).filter(|point| point.change.is_some()).count();
    let trends = (!record.trends.is_empty())
        .then(|| (format!("Changes of speed in {} trends: {changes}.", record.trends.len()), ""));
    [gates::sentence(record), checks, failures, unfinished, trends].into_iter().flatten().collect()
}

/// The checks in a sentence.
fn tally(record: &Record) -> String {
    let count = |expected, matches: fn(Verdict) -> bool| {
        record.verdicts().filter(|found| found.0 == expected && matches(found.1)).count()
    };
    let counts = [
        (count(Expected::Pass, |verdict| verdict == Verdict::Biased), "biased"),
        (count(Expected::Biased, |verdict| verdict != Verdict::Biased), "missed a planted fault"),
        (count(Expected::Pass, |verdict| verdict == Verdict::Inconclusive), "inconclusive"),
        (count(Expected::Pass, |verdict| verdict == Verdict::Pass), "passed"),
        (count(Expected::Biased, |verdict| verdict == Verdict::Biased), "caught a planted fault"),
        (count(Expected::Any, |verdict| verdict == Verdict::Biased), "surveyed and biased"),
        (count(Expected::Any, |verdict| verdict != Verdict::Biased), "surveyed and not shown to be biased"),
    ];
    let parts: Vec<_> =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")).collect();
    format!("Checks: {}.", parts.join(", "))
}

/// Each model and scheme on each backend: its best speed, and its worst verdict. Both link to their tables.
/// A control that was caught says nothing about the sound cases beside it.
pub(crate) fn grid(record: &Record) -> Table {
    let checks =
        || record.checks.iter().filter(|check| (check.expected, check.verdict) != (Expected::Biased, Verdict::Biased));
    let cases = || record.timings.iter().map(|timing| &timing.case).chain(checks().map(|check| &check.case));
    let backend = |case: &Case| format!("{}{}", case.backend, if case.software { " (software)" } else { "" });
    let kind = |case: &Case| format!("{} {}", case.model, case.scheme);
    let backends: Vec<_> = grouped(cases(), backend).into_iter().map(|(name, _)| name).collect();
    let row = |(name, cases): (String, Vec<&Case>)| {
        let cells = backends.iter().flat_map(|column| {
            let belongs = |case: &Case| kind(case) == name && backend(case) == *column;
            let timings = record.timings.iter().filter(|timing| belongs(&timing.case));
            [speed(timings), verdict(checks().filter(|check| belongs(&check.case)))]
        });
        let flaw = if cases.iter().all(|case| case.known_flaw.is_some()) { " (known to be biased)" } else { "" };
        Row {
            cells: [cases[0].model.clone(), cases[0].scheme.clone() + flaw]
                .map(Cell::from)
                .into_iter()
                .chain(cells)
                .collect(),
        }
    };
    let mut kinds = grouped(cases(), kind);
    kinds.sort_by_key(|(_, cases)| (&cases[0].model, cases[0].known_flaw.is_some()));
    let columns: Vec<_> = backends.iter().flat_map(|name| [format!("{name}, updates/ns"), "checks".into()]).collect();
    let header: Vec<_> = ["model", "scheme"].into_iter().chain(columns.iter().map(String::as_str)).collect();
    Table::of_rows("Best speed and worst verdict", &header, kinds.into_iter().map(row)).without_empty_columns()
}

/// Other random numbers stand in only where the default ones were not timed.
pub(crate) fn fastest<'a>(timings: impl IntoIterator<Item = &'a Timing>) -> Option<&'a Timing> {
    timings.into_iter().max_by_key(|timing| (timing.case.randomness().is_empty(), timing.updates_per_s.value.to_bits()))
}

fn speed<'a>(timings: impl Iterator<Item = &'a Timing>) -> Cell {
    fastest(timings).map_or_else(Cell::default, |best| Cell {
        link: anchor(&best.case.physics()),
        ..Cell::from(digits(best.updates_per_s.value / 1e9, 3) + &best.case.randomness())
    })
}

fn verdict<'a>(checks: impl Iterator<Item = &'a Check>) -> Cell {
    let severity = |check: &&Check| {
        (
            check.expected.outcome(check.verdict),
            check.verdict == Verdict::Biased,
            check.verdict != Verdict::Pass,
            check.is_statistical(),
        )
    };
    checks.max_by_key(severity).map_or_else(Cell::default, |worst| {
        // A hash proves the kernel, and not the scheme.
        let (text, tone) = match (worst.proofs.is_empty(), worst.expected, worst.verdict) {
            (false, Expected::Pass, Verdict::Pass) => ("same hash".into(), ""),
            (_, expected, verdict) => (tables::outcome(expected, verdict), expected.tone(verdict)),
        };
        Cell { text, tone, link: anchor(&worst.title()) }
    })
}
