//! The pictures of an audit: a map and profiles of the lines, or the differences over time.

use std::io;

use plotters::prelude::IntoLogRange;

use super::plot::{Chart, Line, Plot, decades, heat_map, padded};
use crate::tables::grouped;
use crate::{Audit, Difference, Estimate};

pub(super) fn charts(audit: &Audit) -> io::Result<Vec<Chart>> {
    let mut charts = Vec::new();
    if audit.map.len() > 1 {
        charts.push(heat_map(format!("Map of {}, x across and y down", audit.pictured), &audit.map)?);
    }
    let percent =
        |Estimate { value, low, high }| Estimate { value: 100.0 * value, low: 100.0 * low, high: 100.0 * high };
    let profile = |(colour, (axis, departures)): (usize, (&String, &Vec<f64>))| {
        let point = |(line, &value): (u32, &f64)| (line.into(), percent(Estimate { value, low: value, high: value }));
        Line::through(&format!("along {axis}"), colour, (0..).zip(departures).map(point))
    };
    let lines: Vec<_> = audit.profiles.iter().enumerate().filter_map(profile).collect();
    if !lines.is_empty() {
        let plot = Plot {
            title: format!("Profile of {}", audit.pictured),
            x_label: "line".into(),
            y_label: "departure, %".into(),
            lines,
        };
        let (x, y) = plot.extent();
        charts.push(plot.draw(padded(x), padded(y))?);
    }
    let shown = audit.differences.iter().filter(|found| found.relative && found.is_needed && found.t > Some(0.0));
    let curve = |(colour, (name, found)): (usize, (String, Vec<&Difference>))| {
        Line::through(&name, colour, found.iter().filter_map(|found| found.t.zip(found.effect.map(percent))))
    };
    let lines: Vec<_> =
        grouped(shown, |found| found.quantity.clone()).into_iter().enumerate().filter_map(curve).collect();
    if !lines.is_empty() {
        let plot = Plot {
            title: "Differences from the reference".into(),
            x_label: "t".into(),
            y_label: "effect, %".into(),
            lines,
        };
        let (x, y) = plot.extent();
        charts.push(plot.draw(decades(x).log_scale(), padded(y))?);
    }
    Ok(charts)
}
