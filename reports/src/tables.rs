//! The tables that people read, whether in a terminal or on a page.

use std::fmt;

use crate::numbers::{digits, measured, signed_percent};
use crate::{Case, Check, Measured, Model, Param, Record, Remark, Series, Timing, Verdict};

/// A long series shows only about this many of its times.
const SERIES_ROWS: usize = 20;

pub(crate) struct Table {
    pub title: String,
    pub header: Vec<String>,
    pub rows: Vec<Row>,
}

pub(crate) struct Row {
    pub cells: Vec<String>,
    /// `good`, `bad` or `open`, to colour its first cell; or nothing.
    pub tone: &'static str,
}

impl Table {
    fn new(title: impl Into<String>, header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        let rows = rows.into_iter().map(|cells| Row { cells, tone: "" }).collect();
        Self { title: title.into(), header: header.iter().map(|&name| name.into()).collect(), rows }
    }
}

impl fmt::Display for Param {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

impl Case {
    pub(crate) fn edges(&self) -> String {
        self.size.iter().map(u32::to_string).collect::<Vec<_>>().join("x")
    }

    pub(crate) fn settings(&self) -> String {
        self.params.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(" ")
    }

    /// The size, and the number of runs if there are several.
    pub(crate) fn systems(&self) -> String {
        if self.runs == 1 { self.edges() } else { format!("{}, {} runs", self.edges(), self.runs) }
    }

    /// What is simulated, but for its size.
    pub(crate) fn physics(&self) -> String {
        let flaw = if self.known_flaw.is_some() { " (known to be biased)" } else { "" };
        format!("{} {}{flaw} {}", self.model, self.scheme, self.settings())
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

impl Check {
    pub(crate) fn tone(&self) -> &'static str {
        match self.verdict {
            _ if self.is_finding() => "bad",
            Verdict::Inconclusive => "open",
            _ => "good",
        }
    }

    fn outcome(&self) -> String {
        match (self.expected, self.verdict) {
            (Verdict::Biased, Verdict::Biased) => "biased (control, caught)".into(),
            (Verdict::Biased, verdict) => format!("{verdict} (control, MISSED)"),
            (_, verdict) => verdict.to_string(),
        }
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
        let drift = if timing.drifting { ", drifting" } else { "" };
        vec![
            timing.case.engine(),
            timing.case.systems(),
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

pub(crate) fn checks(record: &Record) -> Vec<Table> {
    let row = |check: &Check| {
        let effect = check.effect.filter(|_| check.evidence.is_some()).map(|effect| {
            let [value, low, high] = [effect.value, effect.low, effect.high].map(signed_percent);
            format!("{value} ({low} to {high})")
        });
        let cells = [
            check.outcome(),
            check.check.clone(),
            check.case.engine(),
            effect.unwrap_or_default(),
            check.reason.clone(),
        ];
        Row { cells: cells.into(), tone: check.tone() }
    };
    let table = |(title, checks): (String, Vec<&Check>)| Table {
        rows: checks.into_iter().map(row).collect(),
        ..Table::new(title, &["verdict", "check", "backend", "effect", "grounds"], [])
    };
    let title = |check: &Check| format!("{}, {}", check.case.physics(), check.case.systems());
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
    let averages = series.averages.iter().map(|(name, &value)| vec![name.clone(), measured(value)]);
    vec![
        Table::new(title, &header, (0..t.len()).rev().step_by(stride).rev().map(row)),
        Table::new(
            format!("Averages after t = {}", series.discard.unwrap_or_default()),
            &["quantity", "value"],
            averages,
        ),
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
        record.checks.iter().filter(|check| check.expected == expected && matches(check.verdict)).count()
    };
    let counts = [
        (count(Verdict::Pass, |verdict| verdict == Verdict::Biased), "biased"),
        (count(Verdict::Biased, |verdict| verdict != Verdict::Biased), "missed a planted fault"),
        (count(Verdict::Pass, |verdict| verdict == Verdict::Inconclusive), "inconclusive"),
        (count(Verdict::Pass, |verdict| verdict == Verdict::Pass), "passed"),
        (count(Verdict::Biased, |verdict| verdict == Verdict::Biased), "caught a planted fault"),
    ];
    let parts: Vec<_> =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")).collect();
    format!("Checks: {}.", if parts.is_empty() { "none were run".into() } else { parts.join(", ") })
}
