//! The record as one page, which needs no other file and no network. Verdicts come first.

mod audits;
mod charts;
mod comparison;
mod files;
mod kinetics;
mod pictures;
mod plot;
mod temperatures;

use std::io;

use askama::Template;

use crate::numbers::digits;
use crate::tables::{self, Table, grouped};
use crate::{
    Record, Timing, audits as audited, comparison as compared, gates, generators, glasses, overview, tradeoff,
};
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
    sentences: Vec<(String, &'static str)>,
    choices: Vec<String>,
    headlines: Vec<Headline>,
    sections: Vec<Section>,
}

/// The page, and the name and the text of a file for each of its charts.
pub(crate) struct Report {
    pub page: String,
    pub charts: Vec<(String, String)>,
}

/// The report's page.
pub fn html(record: &Record) -> io::Result<String> {
    report(record).map(|report| report.page)
}

pub(crate) fn report(record: &Record) -> io::Result<Report> {
    let page = Page {
        record,
        sentences: overview::sentences(record),
        choices: tradeoff::of(record).iter().map(tradeoff::Tradeoff::sentence).collect(),
        headlines: headlines(record),
        sections: sections(record)?,
    };
    let charts = (1..)
        .zip(page.sections.iter().flat_map(|section| &section.charts))
        .map(|(number, chart)| files::of(number, chart));
    let report = charts.collect::<askama::Result<_>>().and_then(|charts| Ok(Report { page: page.render()?, charts }));
    report.map_err(askama::Error::into_io_error)
}

fn sections(record: &Record) -> io::Result<Vec<Section>> {
    let section = |title, note: &str, charts: Vec<Chart>, mut tables: Vec<Table>| {
        tables.retain(|table| !table.rows.is_empty());
        (!tables.is_empty() || !charts.is_empty()).then(|| Section { title, note: note.into(), charts, tables })
    };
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
    let series_tables = tables::all_series(record);
    let mut series_charts = Vec::new();
    for series in record.series.iter().filter(|series| !crate::temperatures::is_rung(series)) {
        series_charts
            .extend(pictures::of_series(series).chain(charts::series(series)?).chain(charts::profiles(series)?));
    }
    let audit_charts = record.audits.iter().map(audits::charts).collect::<io::Result<Vec<_>>>()?;
    let audit_details = record.audits.iter().flat_map(|audit| audited::details(audit, false));
    let sections = [
        section("Failures", "", vec![], vec![tables::remarks("Could not run", &record.failures)]),
        section(
            "Gate",
            "A slowdown is the new time over the old, less one.",
            comparison::pairs(record)?,
            vec![gates::table(record)],
        ),
        section(
            "Audit",
            &record.audits.iter().map(|audit| audit.limits.as_str()).collect::<String>(),
            audit_charts.into_iter().flatten().collect(),
            audited::verdicts(record).into_iter().chain(audit_details).collect(),
        ),
        section(
            "Overview",
            "A speed is that of the best size. Each entry links to its details.",
            vec![],
            vec![overview::grid(record)],
        ),
        section("Trends", "", comparison::trends(record)?, vec![compared::changes(record)]),
        section(
            "Machines compared",
            "Only cases that all machines have are compared.",
            vec![],
            vec![compared::means(record), compared::entrants(record)],
        ),
        section(
            "Case by case",
            "Ratios are of speeds, with 95% intervals that allow for the variation between processes.",
            comparison::sizes(record)?,
            compared::standings(record).into_iter().chain([compared::published(record)]).collect(),
        ),
        section("Warnings", "", vec![], vec![tables::remarks("Before you trust a figure", &record.warnings)]),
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
        section("Forecast", "", vec![], vec![tables::forecasts(record)]),
        section("Speed", speed, charts::speed(record)?, tables::timings(record)),
        section("Spin glasses", glasses::NOTE, vec![], glasses::tables(record)),
        section(
            "Temperatures",
            "Time averages, with standard errors.",
            temperatures::charts(record)?,
            vec![crate::temperatures::crossings(record)],
        ),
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
    Ok(sections.into_iter().flatten().collect())
}

/// Software adapters are never ranked as hardware, nor flawed schemes as sound ones.
fn headlines(record: &Record) -> Vec<Headline> {
    let hardware = record.timings.iter().filter(|timing| !timing.case.software && timing.case.known_flaw.is_none());
    let headline = |(device, timings): (String, Vec<&Timing>)| {
        let best = overview::fastest(timings)?;
        Some(Headline {
            rate: digits(best.updates_per_s.value / 1e9, 3),
            time: format!("{} ns/{}", digits(best.ns_per_update.value, 3), best.unit),
            device,
            case: format!(
                "{} {}{}, {}",
                best.case.model,
                best.case.scheme,
                best.case.randomness(),
                best.case.systems()
            ),
        })
    };
    grouped(hardware, |timing| charts::device(&timing.case)).into_iter().filter_map(headline).collect()
}
