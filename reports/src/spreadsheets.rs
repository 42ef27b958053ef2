//! The record as CSV tables, one row a figure, with every number in full.

use std::io::Write;

use crate::{Case, Estimate, Profile, Record};

const CASE: [&str; 17] = [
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
    "group_size",
    "rng",
    "seeding",
    "seed",
    "params",
];

/// The cells of each row, after those of its case if the table is of cases.
type Rows<'a> = Box<dyn Iterator<Item = (Option<&'a Case>, Vec<String>)> + 'a>;

/// A table's file name, the columns that follow those of the case, and its rows.
pub(crate) struct Sheet {
    pub name: &'static str,
    columns: &'static [&'static str],
    rows: fn(&Record) -> Rows<'_>,
}

pub(crate) const SHEETS: [Sheet; 13] = [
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
            "interference",
            "watts",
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
    Sheet {
        name: "streams.csv",
        columns: &[
            "rng",
            "seed",
            "streams",
            "group",
            "test",
            "verdict",
            "expected",
            "known",
            "p_value",
            "effect",
            "effect_low",
            "effect_high",
            "words",
            "reason",
        ],
        rows: streams,
    },
    Sheet {
        name: "gates.csv",
        columns: &[
            "name",
            "aspect",
            "outcome",
            "counts_as",
            "unit",
            "base",
            "new",
            "slowdown",
            "slowdown_low",
            "slowdown_high",
            "reason",
        ],
        rows: gates,
    },
    Sheet {
        name: "standings.csv",
        columns: &[
            "machine",
            "updates_per_s",
            "over_first",
            "over_first_low",
            "over_first_high",
            "over_first_best",
            "over_first_best_low",
            "over_first_best_high",
            "over_cpu",
            "over_cpu_low",
            "over_cpu_high",
            "job_s",
            "share_of_ceiling",
            "updates_per_joule",
            "updates_per_s_per_price",
        ],
        rows: standings,
    },
    Sheet {
        name: "audits.csv",
        columns: &[
            "files",
            "test",
            "against",
            "verdict",
            "effect",
            "effect_low",
            "effect_high",
            "p_value",
            "bound",
            "reason",
        ],
        rows: audits,
    },
    Sheet {
        name: "differences.csv",
        columns: &[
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
        rows: differences,
    },
    Sheet {
        name: "trends.csv",
        columns: &["name", "date", "commit", "updates_per_s", "low", "high", "change"],
        rows: trends,
    },
];

impl Sheet {
    pub fn is_empty(&self, record: &Record) -> bool {
        (self.rows)(record).next().is_none()
    }

    pub fn write(&self, record: &Record, to: impl Write) -> std::io::Result<()> {
        let mut writer = csv::Writer::from_writer(to);
        for (number, (case, cells)) in (self.rows)(record).enumerate() {
            if number == 0 {
                writer.write_record(case.map(|_| CASE).iter().flatten().chain(self.columns))?;
            }
            writer.write_record(case.map(case_cells).iter().flatten().chain(&cells))?;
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
        case.group_size.map(|threads| threads.to_string()).unwrap_or_default(),
        text(&case.rng),
        text(&case.seeding),
        case.seed.to_string(),
        text(&case.settings_without(&[])),
    ]
}

fn timings(record: &Record) -> Rows<'_> {
    Box::new(record.timings.iter().map(|timing| {
        let [rate, time] = [timing.updates_per_s, timing.ns_per_update].map(|figure| estimate(Some(figure)));
        let rest = vec![
            number(Some(timing.share_of_ceiling)),
            timing.drifting.to_string(),
            number(timing.interference),
            number(timing.watts),
        ];
        (Some(&timing.case), [vec![text(&timing.unit)], rate, time, rest].concat())
    }))
}

fn checks(record: &Record) -> Rows<'_> {
    Box::new(record.checks.iter().map(|check| {
        let verdicts = vec![text(&check.check), check.verdict.to_string(), check.expected.to_string()];
        (Some(&check.case), [verdicts, estimate(check.effect), vec![text(&check.reason)]].concat())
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
                Some(&check.case),
                [what, estimate(part.effect), vec![number(part.measured.mean), number(part.reference.mean)]].concat(),
            )
        })
    }))
}

fn exponents(record: &Record) -> Rows<'_> {
    Box::new(record.series.iter().flat_map(|series| {
        series.exponents.iter().map(move |fit| {
            let [from, to] = fit.window.map(|time| time.to_string());
            (Some(&series.case), vec![text(&fit.name), from, to, number(fit.value.mean), number(fit.value.error)])
        })
    }))
}

fn series(record: &Record) -> Rows<'_> {
    Box::new(record.series.iter().flat_map(|series| {
        series.t.iter().enumerate().flat_map(move |(index, t)| {
            series.observables.iter().map(move |(name, curve)| {
                (
                    Some(&series.case),
                    vec![t.to_string(), text(name), number(curve.mean[index]), number(curve.error[index])],
                )
            })
        })
    }))
}

fn profiles(record: &Record) -> Rows<'_> {
    Box::new(record.series.iter().flat_map(|series| {
        series.profiles.iter().flat_map(move |Profile { t, density }| {
            density.mean.iter().zip(&density.error).enumerate().map(move |(layer, (&mean, &error))| {
                (Some(&series.case), vec![t.to_string(), layer.to_string(), number(mean), number(error)])
            })
        })
    }))
}

fn averages(record: &Record) -> Rows<'_> {
    Box::new(record.series.iter().flat_map(|series| {
        let discard = series.discard.unwrap_or_default();
        series.averages.iter().map(move |(name, found)| {
            (Some(&series.case), vec![discard.to_string(), text(name), number(found.mean), number(found.error)])
        })
    }))
}

fn streams(record: &Record) -> Rows<'_> {
    Box::new(record.streams.iter().map(|found| {
        let what = vec![
            text(&found.rng),
            found.seed.map(|seed| seed.to_string()).unwrap_or_default(),
            found.streams.to_string(),
            found.group.to_string(),
            text(&found.test),
            found.verdict.to_string(),
            found.expected.to_string(),
            found.known.to_string(),
            number(found.p_value),
        ];
        (None, [what, estimate(found.effect), vec![found.words.to_string(), text(&found.reason)]].concat())
    }))
}

fn audits(record: &Record) -> Rows<'_> {
    Box::new(record.audits.iter().map(|audit| {
        let against = text(audit.against.as_deref().unwrap_or_default());
        let what = vec![text(&audit.files), audit.test.to_string(), against, audit.verdict.to_string()];
        let rest = vec![number(audit.p_value), number(audit.bound), text(&audit.reason)];
        (None, [what, estimate(audit.effect), rest].concat())
    }))
}

fn differences(record: &Record) -> Rows<'_> {
    Box::new(record.audits.iter().flat_map(|audit| &audit.differences).map(|found| {
        let what = vec![text(&found.quantity), number(found.t), found.verdict.to_string(), found.relative.to_string()];
        (None, [what, estimate(found.effect), vec![number(found.measured.mean), number(found.reference.mean)]].concat())
    }))
}

fn gates(record: &Record) -> Rows<'_> {
    Box::new(record.gates.iter().map(|gate| {
        let what = vec![
            text(&gate.name),
            gate.aspect.to_string(),
            gate.outcome.to_string(),
            gate.counts_as.to_string(),
            text(&gate.unit),
        ];
        let figures = [0, 1].map(|side| number(gate.figures.map(|figures| figures[side]))).into();
        (None, [what, figures, estimate(gate.slowdown), vec![text(&gate.reason)]].concat())
    }))
}

fn standings(record: &Record) -> Rows<'_> {
    Box::new(record.standings.iter().map(|found| {
        let ratios = [found.over_first, found.over_first_best, found.over_cpu].map(estimate).concat();
        let rest = [found.job_s, Some(found.share_of_ceiling), found.updates_per_joule, found.updates_per_s_per_price];
        (
            Some(&found.case),
            [vec![text(&found.machine), number(Some(found.updates_per_s.value))], ratios, rest.map(number).into()]
                .concat(),
        )
    }))
}

fn trends(record: &Record) -> Rows<'_> {
    Box::new(record.trends.iter().flat_map(|trend| {
        trend.points.iter().map(move |point| {
            let what = vec![text(&trend.name), text(&point.date), text(&point.commit)];
            (None, [what, estimate(Some(point.updates_per_s)), vec![number(point.change)]].concat())
        })
    }))
}
