//! The charts of gates, of machines side by side, and of trends.

use std::io;

use plotters::prelude::IntoLogRange;

use super::charts::edge;
use super::plot::{Chart, Line, Plot, decades, padded};
use crate::numbers::signed_percent;
use crate::tables::grouped;
use crate::{Estimate, Gate, Record, Standing, Trend};

fn exactly(value: f64) -> Estimate {
    Estimate { value, low: value, high: value }
}

/// Both sides' figures, pair by pair, where commands were run.
pub(super) fn pairs(record: &Record) -> io::Result<Vec<Chart>> {
    const MOST_POINTS: usize = 200;
    let chart = |gate: &Gate| {
        let line = |(colour, name): (usize, &str)| {
            let shown = gate.pairs.iter().enumerate().step_by(gate.pairs.len().div_ceil(MOST_POINTS));
            let points = shown.map(|(number, pair)| (number as f64 + 1.0, exactly(pair[colour]))).collect();
            Line { name: name.into(), colour, points, joined: false }
        };
        let lines = ["base", "new"].into_iter().enumerate().map(line).collect();
        let plot = Plot { title: gate.name.clone(), x_label: "pair".into(), y_label: gate.unit.clone(), lines };
        let (x, y) = plot.extent();
        plot.draw(padded(x), 0.0..1.1 * y.end)
    };
    record.gates.iter().filter(|gate| !gate.pairs.is_empty()).map(chart).collect()
}

/// Against size, for each workload that has several: the speed, and that over the CPU's.
pub(super) fn sizes(record: &Record) -> io::Result<Vec<Chart>> {
    let entrant = |standing: &Standing| format!("{} {}", standing.machine, standing.case.backend);
    let entrants = grouped(&record.standings, entrant);
    let workloads =
        grouped(&record.standings, |standing| format!("{}, runs={}", standing.case.physics(), standing.case.runs));
    let mut charts = Vec::new();
    for (title, standings) in
        workloads.iter().filter(|(_, all)| all.iter().any(|one| one.case.size != all[0].case.size))
    {
        let figures: [(_, fn(&Standing) -> _); 2] = [
            ("updates/s", |standing| Some(standing.updates_per_s)),
            ("speed over own CPU, times", |standing| standing.over_cpu),
        ];
        for (y_label, figure) in figures {
            let line = |(colour, (name, _)): (usize, &(String, _))| {
                let own = standings.iter().filter(|standing| entrant(standing) == *name);
                Line::through(name, colour, own.filter_map(|standing| Some((edge(&standing.case), figure(standing)?))))
            };
            let lines: Vec<_> = entrants.iter().enumerate().filter_map(line).collect();
            let plot = Plot {
                title: format!("{y_label}: {title}"),
                x_label: "edge, sites".into(),
                y_label: y_label.into(),
                lines,
            };
            let (x, y) = plot.extent();
            if !plot.lines.is_empty() {
                charts.push(plot.draw((x.start / 1.5..x.end * 1.5).log_scale().base(2.0), decades(y).log_scale())?);
            }
        }
    }
    Ok(charts)
}

/// Each case through the records, with a numbered mark where a change began.
pub(super) fn trends(record: &Record) -> io::Result<Vec<Chart>> {
    let chart = |Trend { name, points }: &Trend| {
        let numbered = || (1..).zip(points).map(|(number, point)| ((f64::from(number), point.updates_per_s), point));
        let changes = numbered().filter_map(|(place, point)| Some((place, point, point.change?)));
        let marks = (1..).zip(changes).map(|(mark, (place, point, change))| Line {
            name: format!("{mark}. {} from {}, {}", signed_percent(change), point.commit, point.date),
            colour: if change < 0.0 { 1 } else { 2 },
            points: vec![place],
            joined: false,
        });
        let span = format!("from {} to {}", points[0].commit, points[points.len() - 1].commit);
        let lines = Line::through(&span, 0, numbered().map(|(place, _)| place)).into_iter().chain(marks).collect();
        let plot = Plot { title: name.clone(), x_label: "record, by date".into(), y_label: "updates/s".into(), lines };
        let (x, y) = plot.extent();
        plot.draw(padded(x), 0.0..1.15 * y.end)
    };
    record.trends.iter().filter(|trend| !trend.points.is_empty()).map(chart).collect()
}
