//! The tables that people read, whether in a terminal or on a page.

use std::fmt;

use crate::numbers::{digits, measured, signed_percent};
use crate::{
    Calibration, Case, Check, Estimate, Expected, Measured, Model, Param, Part, Record, Remark, Series, Timing, Verdict,
};

/// A long series shows only about this many of its times.
const SERIES_ROWS: usize = 20;

pub(crate) struct Table {
    pub title: String,
    pub header: Vec<String>,
    pub rows: Vec<Row>,
}

/// Each cell has its text, and `good`, `bad` or `open` to colour it, or nothing.
pub(crate) struct Row {
    pub cells: Vec<(String, &'static str)>,
}

impl Row {
    /// With a tone for its first cell.
    pub fn new(cells: impl IntoIterator<Item = String>, tone: &'static str) -> Self {
        Self::toned(cells.into_iter().zip([tone].into_iter().chain(std::iter::repeat(""))))
    }

    pub fn toned(cells: impl IntoIterator<Item = (String, &'static str)>) -> Self {
        Self { cells: cells.into_iter().collect() }
    }
}

impl Table {
    pub fn new(title: impl Into<String>, header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        Self::of_rows(title, header, rows.into_iter().map(|cells| Row::new(cells, "")))
    }

    pub fn of_rows(title: impl Into<String>, header: &[&str], rows: impl Iterator<Item = Row>) -> Self {
        Self { title: title.into(), header: header.iter().map(|&name| name.into()).collect(), rows: rows.collect() }
    }
}

impl fmt::Display for Param {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::List(numbers) => numbers.iter().map(f64::to_string).collect::<Vec<_>>().join(",").fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

impl Case {
    pub(crate) fn edges(&self) -> String {
        self.size.iter().map(u32::to_string).collect::<Vec<_>>().join("x")
    }

    /// The parameters, but for those `hidden`.
    pub(crate) fn settings_without(&self, hidden: &[String]) -> String {
        let shown = self.params.iter().filter(|(key, _)| !hidden.contains(key));
        shown.map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(" ")
    }

    pub(crate) fn settings(&self) -> String {
        self.settings_without(&self.untouched)
    }

    /// The size, and the number of runs if there are several.
    pub(crate) fn systems(&self) -> String {
        if self.runs == 1 { self.edges() } else { format!("{}, {} runs", self.edges(), self.runs) }
    }

    /// What is simulated, but for its size.
    pub(crate) fn physics(&self) -> String {
        let flaw = if self.known_flaw.is_some() { " (known to be biased)" } else { "" };
        format!("{} {}{}{flaw} {}", self.model, self.scheme, self.under(), self.settings())
    }

    /// Words that name its generator, unless that is the default.
    pub(crate) fn under(&self) -> String {
        if self.generator() == "philox" { String::new() } else { format!(" under {}", self.generator()) }
    }

    /// With its seeding, if that is a mistake.
    pub(crate) fn generator(&self) -> String {
        if self.seeding == "distinct" { self.rng.clone() } else { format!("{}, {} seeding", self.rng, self.seeding) }
    }

    /// The backend, with whatever bears on its speed.
    pub(crate) fn engine(&self) -> String {
        let notes = [
            self.simd.as_ref().map(|simd| format!("{} × {simd}", self.threads)),
            self.software.then(|| "software".into()),
            self.portable.then(|| "portable".into()),
            (self.slabs > 1).then(|| format!("--slabs {}", self.slabs)),
        ];
        let notes: Vec<String> = notes.into_iter().flatten().collect();
        if notes.is_empty() { self.backend.clone() } else { format!("{} ({})", self.backend, notes.join(", ")) }
    }
}

impl Expected {
    pub(crate) fn tone(self, verdict: Verdict) -> &'static str {
        match verdict {
            _ if self.is_upset_by(verdict) => "bad",
            _ if self == Self::Any => "",
            Verdict::Inconclusive => "open",
            _ => "good",
        }
    }
}

impl Check {
    pub(crate) fn is_statistical(&self) -> bool {
        self.evidence.is_some() || !self.parts.is_empty()
    }

    pub(crate) fn is_relative(&self) -> bool {
        self.decisive().is_none_or(|part| part.relative)
    }
}

pub(crate) fn outcome(expected: Expected, verdict: Verdict) -> String {
    match (expected, verdict) {
        (Expected::Biased, Verdict::Biased) => "biased (control, caught)".into(),
        (Expected::Biased, verdict) => format!("{verdict} (control, MISSED)"),
        (_, verdict) => verdict.to_string(),
    }
}

/// `items` by their `title`, in the order that titles first appear.
pub(crate) fn grouped<'a, T: 'a>(
    items: impl IntoIterator<Item = &'a T>,
    title: impl Fn(&T) -> String,
) -> Vec<(String, Vec<&'a T>)> {
    let mut groups: Vec<(String, Vec<&T>)> = Vec::new();
    for item in items {
        let title = title(item);
        match groups.iter_mut().find(|(known, _)| *known == title) {
            Some((_, members)) => members.push(item),
            None => groups.push((title, vec![item])),
        }
    }
    groups
}

pub(crate) fn timings(record: &Record) -> Vec<Table> {
    let row = |timing: &&Timing| {
        let rate = timing.updates_per_s;
        let events = timing.events_per_s.iter().map(|(name, rate)| format!(" ({} {name}/s)", digits(*rate, 3)));
        let drift = if timing.drifting { ", drifting" } else { "" };
        vec![
            timing.case.engine(),
            timing.case.systems() + &events.collect::<String>(),
            digits(rate.value, 4),
            format!("{} to {}{drift}", digits(rate.low, 4), digits(rate.high, 4)),
            digits(timing.ns_per_update.value, 3),
            digits(timing.ns_per_update_of_one_run.value, 3),
            format!("{:.0}%", 100.0 * timing.share_of_ceiling),
        ]
    };
    let table = |(title, timings): (String, Vec<&Timing>)| {
        let per_unit = format!("ns/{}", timings[0].unit);
        let header = ["backend", "size", "updates/s", "95% interval", &per_unit, "in one run", "of ceiling"];
        Table::new(title, &header, timings.iter().map(row))
    };
    grouped(&record.timings, |timing| timing.case.physics()).into_iter().map(table).collect()
}

pub(crate) fn effect(Estimate { value, low, high }: Estimate, relative: bool) -> String {
    let [value, low, high] =
        [value, low, high].map(|effect| if relative { signed_percent(effect) } else { digits(effect, 3) });
    format!("{value} ({low} to {high})")
}

/// The comparisons of each case's kinetic checks.
pub(crate) fn parts(record: &Record) -> Vec<Table> {
    let row = |(check, part): (&String, &Part)| {
        let shown = part.effect.map(|found| effect(found, part.relative)).unwrap_or_default();
        let reference =
            format!("{} ({})", measured(part.reference), part.reference_scheme.as_deref().unwrap_or("symmetry"));
        vec![
            check.clone(),
            part.quantity.clone(),
            part.t.to_string(),
            part.verdict.to_string(),
            shown,
            measured(part.measured),
            reference,
            part.runs.to_string(),
        ]
    };
    let table = |(title, checks): (String, Vec<&Check>)| {
        let mut parts: Vec<_> =
            checks.iter().flat_map(|check| check.parts.iter().map(|part| (&check.check, part))).collect();
        parts.sort_by_key(|&(check, part)| (check, part.t, &part.quantity));
        Table::new(
            title,
            &["check", "quantity", "t", "verdict", "effect", "measured", "true", "runs"],
            parts.into_iter().map(row),
        )
    };
    let title = |check: &Check| format!("Kinetics of {}, {}", check.case.physics(), check.case.edges());
    grouped(&record.checks, title).into_iter().map(table).collect()
}

/// The separate findings of a `transition-matrix` check.
pub(crate) fn matrix(check: &Check) -> Option<Table> {
    let (matrix, answer) = (check.matrix.as_ref()?, |holds| if holds { "yes" } else { "no" });
    let (rounding, reach) = (digits(matrix.rounding, 2), if matrix.exhaustive { "=" } else { "≥" });
    let fit = matrix.p_value.map(|p| format!(", p = {}", digits(p, 2))).unwrap_or_default();
    let rows = [
        (
            "keeps the Boltzmann law",
            answer(matrix.keeps_law),
            format!("max |πP − π| = {:.6e}; rounding explains {rounding}", matrix.law),
        ),
        (
            "obeys detailed balance",
            answer(matrix.detailed_balance),
            format!("max |πᵢPᵢⱼ − πⱼPⱼᵢ| {reach} {:.6e}", matrix.balance),
        ),
        (
            "is ergodic",
            answer(matrix.ergodic),
            format!(
                "eigenvalues of modulus 1: at least {}; weight cut off: {}",
                matrix.cycles,
                digits(matrix.weight_apart, 3)
            ),
        ),
        (
            "the kernel follows it",
            if matrix.kernel == Verdict::Inconclusive { "open" } else { answer(matrix.kernel == Verdict::Pass) },
            format!("{} transitions{fit}", matrix.transitions),
        ),
    ];
    let title =
        format!("One sweep of {}, {}, over its {} states", check.case.physics(), check.case.edges(), matrix.states);
    Some(Table::new(
        title,
        &["property", "holds", "figure"],
        rows.map(|(name, holds, figure)| vec![name.into(), holds.into(), figure]),
    ))
}

pub(crate) fn calibrations(record: &Record) -> Table {
    let row = |found: &Calibration| {
        let share = |share: f64| format!("{:.1}%", 100.0 * share);
        let kind = if found.expected == Expected::Pass { "false alarms" } else { "power" };
        let cells = vec![
            format!(
                "{kind} {} ({} to {})",
                share(found.alarms.value),
                share(found.alarms.low),
                share(found.alarms.high)
            ),
            share(found.passes),
            found.coverage.map(share).unwrap_or_default(),
            found.mean_effect.map(|effect| digits(effect, 2)).unwrap_or_default(),
            found.repeats.to_string(),
            format!(
                "{} {}{}, {}: {}",
                found.case.model,
                found.case.scheme,
                found.case.under(),
                found.case.systems(),
                found.checks.join(", ")
            ),
        ];
        Row::new(cells, if found.too_many_alarms { "bad" } else { "" })
    };
    let header = ["biased (95% interval)", "passed", "coverage", "mean effect", "seeds", "job"];
    Table::of_rows(format!("Calibration at alpha = {}", record.alpha), &header, record.calibrations.iter().map(row))
}

pub(crate) fn checks(record: &Record) -> Vec<Table> {
    let row = |check: &Check| {
        let shown = check.effect.filter(|_| check.is_statistical()).map(|found| effect(found, check.is_relative()));
        let cells = [
            outcome(check.expected, check.verdict),
            check.check.clone(),
            check.case.engine(),
            shown.unwrap_or_default(),
            check.reason.clone(),
        ];
        Row::new(cells, check.expected.tone(check.verdict))
    };
    let table = |(title, checks): (String, Vec<&Check>)| {
        Table::of_rows(title, &["verdict", "check", "backend", "effect", "grounds"], checks.into_iter().map(row))
    };
    let title = |check: &Check| format!("{}, {}", check.case.physics(), check.case.edges());
    grouped(&record.checks, title).into_iter().map(table).collect()
}

/// What each statistical check rests on.
pub(crate) fn evidence(record: &Record) -> Table {
    let row = |check: &Check| {
        let evidence = check.evidence.as_ref()?;
        let starts: Vec<_> =
            evidence.starts.iter().map(|(start, &found)| format!("{start} {}", measured(found))).collect();
        Some(vec![
            check.check.clone(),
            format!("{}, {}", check.case.physics(), check.case.systems()),
            digits(evidence.exact, 7),
            starts.join("; "),
            format!("{} to {}", evidence.discard, evidence.until),
            evidence.independent_samples_per_s.map(|rate| digits(rate, 2)).unwrap_or_default(),
        ])
    };
    let header = ["check", "case", "exact", "measured, by start", "times", "independent samples/s"];
    Table::new("Evidence", &header, record.checks.iter().filter_map(row))
}

pub(crate) fn series(series: &Series) -> Vec<Table> {
    let Series { case, t, observables, .. } = series;
    let row = |index: usize| {
        let values =
            observables.values().map(|curve| measured(Measured { mean: curve.mean[index], error: curve.error[index] }));
        std::iter::once(t[index].to_string()).chain(values).collect()
    };
    let stride = t.len().div_ceil(SERIES_ROWS).max(1);
    let thinned = if stride > 1 { format!("; one time in {stride}, of {}", t.len()) } else { String::new() };
    let title = format!(
        "{}, {}, on {}; seed {}, state hash {}{thinned}",
        case.physics(),
        case.systems(),
        case.engine(),
        case.seed,
        series.state_hash
    );
    let header: Vec<&str> = std::iter::once("t").chain(observables.keys().map(String::as_str)).collect();
    let averages = series.averages.iter().map(|(name, &value)| {
        vec![
            name.clone(),
            measured(value),
            series.autocorrelation_times.get(name).map(|&time| digits(time, 2)).unwrap_or_default(),
        ]
    });
    let exponents = series
        .exponents
        .iter()
        .map(|fit| vec![fit.name.clone(), format!("{} to {}", fit.window[0], fit.window[1]), measured(fit.value)]);
    vec![
        Table::new(title, &header, (0..t.len()).rev().step_by(stride).rev().map(row)),
        Table::new(
            format!("Averages after t = {}", series.discard.unwrap_or_default()),
            &["quantity", "value", "autocorrelation time"],
            averages,
        ),
        Table::new("Effective exponents", &["exponent", "window", "value"], exponents),
    ]
}

pub(crate) fn devices(record: &Record) -> Table {
    let rows = record.machine.devices.iter().map(|device| {
        let kind = if device.software { "software" } else { "hardware" };
        let memory = format!("{:.1} GiB", device.memory_bytes as f64 / f64::from(1 << 30));
        vec![
            device.backend.clone(),
            device.index.to_string(),
            device.name.clone(),
            kind.into(),
            memory,
            device.driver.clone(),
        ]
    });
    Table::new("Devices", &["backend", "index", "name", "kind", "memory", "driver"], rows)
}

pub(crate) fn remarks(title: &str, remarks: &[Remark]) -> Table {
    Table::new(
        title,
        &["what", "why"],
        remarks.iter().map(|remark| vec![remark.subject.clone(), remark.reason.clone()]),
    )
}

pub(crate) fn model(model: &Model) -> Table {
    let entries = [("--set", &model.keys), ("--scheme", &model.schemes)].into_iter().flat_map(|(option, entries)| {
        entries.iter().map(move |entry| vec![format!("{option} {}", entry.name), entry.summary.clone()])
    });
    let lists = [("--check", &model.checks), ("observables", &model.observables)];
    let rows = entries.chain(lists.map(|(name, list)| vec![name.into(), list.join(", ")]));
    Table::new(format!("{}: {}", model.name, model.summary), &["option", "meaning"], rows)
}

/// The checks in a sentence.
pub(crate) fn tally(record: &Record) -> String {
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
    format!("Checks: {}.", if parts.is_empty() { "none were run".into() } else { parts.join(", ") })
}
