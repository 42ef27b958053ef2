//! The record as one page, which needs no other file and no network. Verdicts come first.

mod charts;
mod kinetics;
mod pictures;
mod plot;

use std::io;

use askama::Template;

use crate::numbers::digits;
use crate::tables::{self, Table, grouped};
use crate::{Record, Timing, generators, tradeoff};
use plot::Chart;

struct Section {
    title: &'static str,
    note: String,
    charts: Vec<Chart>,
    tables: Vec<Table>,
}

/// The best figure of a backend.
struct Headline {
    rate: String,
    time: String,
    device: String,
    case: String,
}

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    record: &'a Record,
    tone: &'static str,
    tally: String,
    choices: Vec<String>,
    headlines: Vec<Headline>,
    sections: Vec<Section>,
}

/// The report.
pub fn html(record: &Record) -> io::Result<String> {
    let section = |title, note: &str, charts, mut tables: Vec<Table>| {
        tables.retain(|table| !table.rows.is_empty());
        (!tables.is_empty()).then(|| Section { title, note: note.into(), charts, tables })
    };
    let cautions =
        vec![tables::remarks("Could not run", &record.failures), tables::remarks("Warnings", &record.warnings)];
    let verdicts = format!(
        "An effect is measured over true, less one; where it has no % sign, a difference. \
         The chance that any sound case here is called biased is at most {}. A control is a planted fault, \
         which has to come out biased.",
        record.alpha
    );
    let speed = "Medians of timed samples, random numbers included, from kernels that matched the scalar reference \
                 first. The ceiling is the rate of the random number generator alone. A software adapter is a GPU \
                 emulated on the CPU, and says nothing about any GPU.";
    let verdict_tables = tables::checks(record).into_iter().chain([tables::evidence(record)]).collect();
    let series_tables = record.series.iter().flat_map(tables::series).collect();
    let mut series_charts = Vec::new();
    for series in &record.series {
        series_charts
            .extend(pictures::of_series(series).chain(charts::series(series)?).chain(charts::profiles(series)?));
    }
    let sections = [
        section("Cautions", "", vec![], cautions),
        section("Verdicts", &verdicts, charts::effects(record)?, verdict_tables),
        section(
            "Kinetics",
            "Each case against a scheme with the true kinetics, or against symmetry.",
            kinetics::charts(record)?,
            tables::parts(record),
        ),
        section(
            "Transition matrices",
            "The exact matrix P of one sweep of a small system, against its Boltzmann law π.",
            record.checks.iter().flat_map(pictures::of_matrix).collect(),
            record.checks.iter().filter_map(tables::matrix).collect(),
        ),
        section(
            "Random numbers",
            "A generator can fail the battery and leave the physics alone. In physics, a figure is the bias.",
            vec![],
            [generators::summary(record)]
                .into_iter()
                .chain(generators::grids(record))
                .chain(generators::costs(record))
                .collect(),
        ),
        section("Calibration", "", vec![], vec![tables::calibrations(record)]),
        section("Speed", speed, charts::speed(record)?, tables::timings(record)),
        section("Series", "Means over runs, with standard errors.", series_charts, series_tables),
        section("Tests of random numbers", "", vec![], generators::tests(record)),
        section(
            "Models",
            "",
            vec![],
            record.models.iter().map(tables::model).chain([generators::catalogue(record)]).collect(),
        ),
        section("Machine", "", vec![], vec![tables::devices(record), tables::remarks("Skipped", &record.skipped)]),
    ];
    let tones = record.verdicts().map(|(expected, verdict)| expected.tone(verdict));
    let tones: Vec<_> = tones.chain(record.failures.iter().map(|_| "bad")).collect();
    let page = Page {
        record,
        tone: ["bad", "open", "good"].into_iter().find(|tone| tones.contains(tone)).unwrap_or_default(),
        tally: tables::tally(record),
        choices: tradeoff::of(record).iter().map(tradeoff::Tradeoff::sentence).collect(),
        headlines: headlines(record),
        sections: sections.into_iter().flatten().collect(),
    };
    page.render().map_err(askama::Error::into_io_error)
}

/// Software adapters are never ranked as hardware, nor flawed schemes as sound ones.
fn headlines(record: &Record) -> Vec<Headline> {
    let hardware = record.timings.iter().filter(|timing| !timing.case.software && timing.case.known_flaw.is_none());
    let headline = |(device, timings): (String, Vec<&Timing>)| {
        let best = timings.into_iter().max_by(|a, b| a.updates_per_s.value.total_cmp(&b.updates_per_s.value))?;
        Some(Headline {
            rate: digits(best.updates_per_s.value / 1e9, 3),
            time: format!("{} ns/{}", digits(best.ns_per_update.value, 3), best.unit),
            device,
            case: format!("{} {}{}, {}", best.case.model, best.case.scheme, best.case.under(), best.case.systems()),
        })
    };
    grouped(hardware, |timing| charts::device(&timing.case)).into_iter().filter_map(headline).collect()
}
