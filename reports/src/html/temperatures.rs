//! Averages against temperature for each size, and the critical temperature against the field.

use std::io;

use super::plot::{Chart, Line, Plot, padded};
use crate::tables::grouped;
use crate::temperatures::{Scan, crossing, family, number, scans};
use crate::{Curve, Estimate, Record};

const AVERAGES: [&str; 8] = [
    "abs_magnetisation",
    "stripe",
    "row_shifted",
    "abs_overlap",
    "correlation_length",
    "binder",
    "susceptibility",
    "specific_heat",
];

fn chart(title: String, [x_label, y_label]: [&str; 2], lines: Vec<Line>) -> Option<io::Result<Chart>> {
    let plot = Plot { title, x_label: x_label.into(), y_label: y_label.into(), lines };
    let (x, y) = plot.extent();
    (!plot.lines.is_empty()).then(|| plot.draw(padded(x), padded(y)))
}

fn point([x, value, error]: [f64; 3]) -> (f64, Estimate) {
    (x, Estimate { value, low: value - error, high: value + error })
}

/// Their distribution at the lowest temperature.
fn overlaps((colour, scan): (usize, &Scan)) -> Option<Line> {
    let by_temperature =
        scan.series.iter().filter_map(|series| Some((number(&series.case, "T")?, &series.distribution)));
    let (temperature, Curve { mean, error }) = by_temperature.min_by(|a, b| a.0.total_cmp(&b.0))?;
    let node = |(at, (own, error)): (usize, (&Option<f64>, &Option<f64>))| {
        Some(point([at as f64 / (mean.len() as f64 - 1.0), (*own)?, (*error)?]))
    };
    Line::through(
        &format!("{}, T = {temperature}", scan.case.edges()),
        colour,
        mean.iter().zip(error).enumerate().filter_map(node),
    )
}

pub(super) fn charts(record: &Record) -> io::Result<Vec<Chart>> {
    let (families, mut charts) = (scans(record), Vec::new());
    for (title, scans) in &families {
        for average in AVERAGES {
            let line = |(colour, scan): (usize, &Scan)| {
                Line::through(&scan.case.edges(), colour, scan.of(average).into_iter().map(point))
            };
            charts.extend(chart(
                format!("{average} of {title}"),
                ["T", average],
                scans.iter().enumerate().filter_map(line).collect(),
            ));
        }
    }
    for (title, scans) in &families {
        charts.extend(chart(
            format!("Overlaps of {title}"),
            ["|q|", "P(|q|)"],
            scans.iter().enumerate().filter_map(overlaps).collect(),
        ));
    }
    for (title, fields) in grouped(&families, |(_, scans)| family(scans[0].case, &["h"])) {
        let critical = |(_, scans): &&(String, Vec<Scan>)| {
            let [small, large] = scans.last_chunk()?;
            let found = crossing(small, large)?;
            Some(point([number(small.case, "h")?, found.mean?, found.error?]))
        };
        let line = Line::through("crossing of the two largest sizes", 0, fields.iter().filter_map(critical));
        charts.extend(chart(
            format!("Phase diagram of {title}"),
            ["h", "T"],
            line.filter(|line| line.points.len() > 1).into_iter().collect(),
        ));
    }
    charts.into_iter().collect()
}
