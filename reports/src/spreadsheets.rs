//! The record as CSV tables, one row a figure, with every number in full.

use std::io::Write;

use crate::{Case, Estimate, Profile, Record};

const CASE: [&str; 15] = [
    "model",
    "backend",
    "device",
    "software",
    "scheme",
    "known_flaw",
    "size",
    "runs",
    "threads",
    "simd",
    "slabs",
    "portable",
    "rng",
    "seed",
    "params",
];

type Rows<'a> = Box<dyn Iterator<Item = (&'a Case, Vec<String>)> + 'a>;

/// A table's file name, the columns that follow those of the case, and its rows.
pub(crate) struct Sheet {
    pub name: &'static str,
    columns: &'static [&'static str],
    rows: fn(&Record) -> Rows<'_>,
}

pub(crate) const SHEETS: [Sheet; 7] = [
    Sheet {
        name: "timings.csv",
        columns: &[
            "unit",
            "updates_per_s",
            "updates_per_s_low",
            "updates_per_s_high",
            "ns_per_update",
            "ns_per_update_low",
            "ns_per_update_high",
            "share_of_ceiling",
            "drifting",
        ],
        rows: timings,
    },
    Sheet {
        name: "checks.csv",
        columns: &["check", "verdict", "expected", "effect", "effect_low", "effect_high", "reason"],
        rows: checks,
    },
    Sheet {
        name: "kinetics.csv",
        columns: &[
            "check",
            "quantity",
            "t",
            "verdict",
            "relative",
            "effect",
            "effect_low",
            "effect_high",
            "measured",
            "reference",
        ],
        rows: kinetics,
    },
    Sheet { name: "exponents.csv", columns: &["exponent", "from", "to", "mean", "error"], rows: exponents },
    Sheet { name: "series.csv", columns: &["t", "observable", "mean", "error"], rows: series },
    Sheet { name: "profiles.csv", columns: &["t", "layer", "mean", "error"], rows: profiles },
    Sheet { name: "averages.csv", columns: &["discard", "quantity", "mean", "error"], rows: averages },
];

impl Sheet {
    pub fn is_empty(&self, record: &Record) -> bool {
        (self.rows)(record).next().is_none()
    }

    pub fn write(&self, record: &Record, to: impl Write) -> std::io::Result<()> {
        let mut writer = csv::Writer::from_writer(to);
        writer.write_record(CASE.iter().chain(self.columns))?;
        for (case, cells) in (self.rows)(record) {
            writer.write_record(case_cells(case).iter().chain(&cells))?;
        }
        writer.flush()
    }
}

/// Text that a spreadsheet will not take for a formula.
fn text(text: &str) -> String {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{text}") } else { text.into() }
}

fn number(value: Option<f64>) -> String {
    value.map(|value| format!("{value:?}")).unwrap_or_default()
}

fn estimate(estimate: Option<Estimate>) -> Vec<String> {
    estimate.map_or([None; 3], |Estimate { value, low, high }| [value, low, high].map(Some)).map(number).into()
}

fn case_cells(case: &Case) -> [String; CASE.len()] {
    [
        text(&case.model),
        text(&case.backend),
        text(&case.device),
        case.software.to_string(),
        text(&case.scheme),
        text(case.known_flaw.as_deref().unwrap_or_default()),
        case.edges(),
        case.runs.to_string(),
        case.threads.to_string(),
        text(case.simd.as_deref().unwrap_or_default()),
        case.slabs.to_string(),
        case.portable.to_string(),
        text(&case.rng),
        case.seed.to_string(),
        text(&case.settings_without(&[])),
    ]
}

fn timings(record: &Record) -> Rows<'_> {
    Box::new(record.timings.iter().map(|timing| {
        let [rate, time] = [timing.updates_per_s, timing.ns_per_update].map(|figure| estimate(Some(figure)));
        let rest = vec![number(Some(timing.share_of_ceiling)), timing.drifting.to_string()];
        (&timing.case, [vec![text(&timing.unit)], rate, time, rest].concat())
    }))
}

fn checks(record: &Record) -> Rows<'_> {
    Box::new(record.checks.iter().map(|check| {
        let verdicts = vec![text(&check.check), check.verdict.to_string(), check.expected.to_string()];
        (&check.case, [verdicts, estimate(check.effect), vec![text(&check.reason)]].concat())
    }))
}

fn kinetics(record: &Record) -> Rows<'_> {
    Box::new(record.checks.iter().flat_map(|check| {
        check.parts.iter().map(move |part| {
            let what = vec![
                text(&check.check),
                text(&part.quantity),
                part.t.to_string(),
                part.verdict.to_string(),
                part.relative.to_string(),
            ];
            (
                &check.case,
                [what, estimate(part.effect), vec![number(part.measured.mean), number(part.reference.mean)]].concat(),
            )
        })
    }))
}

fn exponents(record: &Record) -> Rows<'_> {
    Box::new(record.series.iter().flat_map(|series| {
        series.exponents.iter().map(move |fit| {
            let [from, to] = fit.window.map(|time| time.to_string());
            (&series.case, vec![text(&fit.name), from, to, number(fit.value.mean), number(fit.value.error)])
        })
    }))
}

fn series(record: &Record) -> Rows<'_> {
    Box::new(record.series.iter().flat_map(|series| {
        series.t.iter().enumerate().flat_map(move |(index, t)| {
            series.observables.iter().map(move |(name, curve)| {
                (&series.case, vec![t.to_string(), text(name), number(curve.mean[index]), number(curve.error[index])])
            })
        })
    }))
}

fn profiles(record: &Record) -> Rows<'_> {
    Box::new(record.series.iter().flat_map(|series| {
        series.profiles.iter().flat_map(move |Profile { t, density }| {
            density.mean.iter().zip(&density.error).enumerate().map(move |(layer, (&mean, &error))| {
                (&series.case, vec![t.to_string(), layer.to_string(), number(mean), number(error)])
            })
        })
    }))
}

fn averages(record: &Record) -> Rows<'_> {
    Box::new(record.series.iter().flat_map(|series| {
        let discard = series.discard.unwrap_or_default();
        series.averages.iter().map(move |(name, found)| {
            (&series.case, vec![discard.to_string(), text(name), number(found.mean), number(found.error)])
        })
    }))
}
