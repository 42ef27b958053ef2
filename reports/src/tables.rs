//! The tables that people read, whether in a terminal or on a page.

use std::hash::{DefaultHasher, Hash, Hasher};

use indexmap::IndexMap;

use crate::numbers::{digits, measured, signed_percent};
use crate::{
    Calibration, Check, Estimate, Expected, Measured, Model, Part, Record, Remark, Series, Timing, Verdict,
    temperatures,
};

/// A long series shows only about this many of its times.
const SERIES_ROWS: usize = 20;
/// The interference from which a timing is flagged.
const BUSY: f64 = 0.1;

pub(crate) struct Table {
    pub title: String,
    pub header: Vec<String>,
    pub rows: Vec<Row>,
}

pub(crate) struct Row {
    pub cells: Vec<Cell>,
}

#[derive(Default)]
pub(crate) struct Cell {
    pub text: String,
    /// `good`, `bad` or `open`, to colour it; or nothing.
    pub tone: &'static str,
    /// The [`anchor`] of another table, or nothing.
    pub link: String,
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

/// The first letters and digits of a title, fit for a file's name.
pub(crate) fn slug(title: &str) -> String {
    let words = title.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase().chars().take(60).collect()
}

/// The id of the table with this title.
pub(crate) fn anchor(title: &str) -> String {
    let mut hasher = DefaultHasher::new();
    title.hash(&mut hasher);
    format!("t{:x}", hasher.finish())
}

impl Row {
    /// With a tone for its first cell.
    pub fn new(cells: impl IntoIterator<Item = String>, tone: &'static str) -> Self {
        Self::toned(cells.into_iter().zip([tone].into_iter().chain(std::iter::repeat(""))))
    }

    pub fn toned(cells: impl IntoIterator<Item = (String, &'static str)>) -> Self {
        Self { cells: cells.into_iter().map(|(text, tone)| Cell { tone, ..text.into() }).collect() }
    }
}

impl Table {
    pub fn new(title: impl Into<String>, header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        Self::of_rows(title, header, rows.into_iter().map(|cells| Row::new(cells, "")))
    }

    pub fn of_rows(title: impl Into<String>, header: &[&str], rows: impl Iterator<Item = Row>) -> Self {
        Self { title: title.into(), header: header.iter().map(|&name| name.into()).collect(), rows: rows.collect() }
    }

    pub fn id(&self) -> String {
        anchor(&self.title)
    }

    pub fn without_empty_columns(mut self) -> Self {
        for column in (0..self.header.len()).rev() {
            if self.rows.iter().all(|row| row.cells[column].text.is_empty()) {
                self.header.remove(column);
                self.rows.iter_mut().for_each(|row| drop(row.cells.remove(column)));
            }
        }
        self
    }
}

impl Expected {
    pub(crate) fn tone(self, verdict: Verdict) -> &'static str {
        if self == Self::Any { "" } else { self.outcome(verdict).tone() }
    }
}

impl Check {
    /// That of its table.
    pub(crate) fn title(&self) -> String {
        format!("{}, {}", self.case.physics(), self.case.edges())
    }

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
pub fn grouped<'a, T: 'a>(
    items: impl IntoIterator<Item = &'a T>,
    title: impl Fn(&T) -> String,
) -> Vec<(String, Vec<&'a T>)> {
    let mut groups: IndexMap<String, Vec<&T>> = IndexMap::new();
    items.into_iter().for_each(|item| groups.entry(title(item)).or_default().push(item));
    groups.into_iter().collect()
}

pub(crate) fn timings(record: &Record) -> Vec<Table> {
    let row = |timing: &&Timing| {
        let rate = timing.updates_per_s;
        let events = timing.events_per_s.iter().map(|(name, rate)| format!(" ({} {name}/s)", digits(*rate, 3)));
        let drift = if timing.drifting { ", drifting" } else { "" };
        let busy = timing
            .interference
            .filter(|&share| share > BUSY)
            .map(|share| format!(", others took {:.0}% of the CPU", 100.0 * share));
        vec![
            timing.case.engine(),
            timing.case.systems() + &events.collect::<String>(),
            digits(rate.value, 4),
            format!("{} to {}{drift}{}", digits(rate.low, 4), digits(rate.high, 4), busy.unwrap_or_default()),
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
    grouped(&record.checks, Check::title).into_iter().map(table).collect()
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

/// Those of a ladder make one table.
pub(crate) fn all_series(record: &Record) -> Vec<Table> {
    let single = record.series.iter().filter(|series| !temperatures::is_rung(series));
    single.flat_map(series).chain(temperatures::ladders(record)).collect()
}

fn series(series: &Series) -> Vec<Table> {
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

pub(crate) fn forecasts(record: &Record) -> Table {
    let time = |seconds: f64| format!("{} s", digits(seconds, 2));
    let rows = record
        .forecasts
        .iter()
        .map(|step| vec![time(step.expected_s), step.timeout_s.map_or("none".into(), time), step.subject.clone()]);
    let total: f64 = record.forecasts.iter().map(|step| step.expected_s).sum();
    let title = format!("{} steps, which should take roughly {} min", record.forecasts.len(), digits(total / 60.0, 2));
    Table::new(title, &["roughly", "timeout", "step"], rows)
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
    let rows = rows.chain(model.holes.iter().map(|hole| vec![format!("no {}", hole.name), hole.summary.clone()]));
    Table::new(format!("{}: {}", model.name, model.summary), &["option", "meaning"], rows)
}
