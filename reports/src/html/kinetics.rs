//! The charts of kinetic checks.

use std::io;

use plotters::prelude::IntoLogRange;

use super::plot::{Chart, Line, Plot, TIME, decades, heat_map, padded};
use crate::tables::grouped;
use crate::tradeoff::{self, Tradeoff};
use crate::{Check, Estimate, Measured, Part, Record, Verdict};

/// The fewest times that make a curve.
const CURVE_TIMES: usize = 3;
/// On a logarithmic axis, an interval that reaches zero is drawn down to this share of its top.
const FLOOR: f64 = 0.1;

pub(super) fn charts(record: &Record) -> io::Result<Vec<Chart>> {
    let mut charts = Vec::new();
    for tradeoff in tradeoff::of(record) {
        charts.extend(speed_against_bias(&tradeoff)?);
    }
    charts.extend(bias_against_tile(record)?);
    for check in &record.checks {
        charts.extend(curves(check)?);
        if !check.map.is_empty() {
            charts.push(heat_map(
                format!("{}, by place in the tile: {}", check.check, check.case.physics()),
                &check.map,
            )?);
        }
    }
    Ok(charts)
}

/// The size of an effect, with the interval of that. Unless it is a proven bias, its value is its bound.
fn magnitude(part: &Part) -> Option<Estimate> {
    let Estimate { value, low, high } = part.effect?;
    let (nearest, furthest) = (low.max(-high), high.max(-low));
    let size = if nearest > 0.0 {
        Estimate { value: value.abs(), low: nearest, high: furthest }
    } else {
        Estimate { value: furthest, low: 0.0, high: furthest }
    };
    (furthest > 0.0).then_some(Estimate { low: size.low.max(FLOOR * size.value), ..size })
}

/// The comparison that stands for a check's bias, if it is a relative one against another scheme.
fn lead(check: &Check) -> Option<&Part> {
    check.lead().filter(|part| part.relative && part.reference_scheme.is_some())
}

fn label(part: &Part) -> String {
    format!("{} at t = {}", part.quantity, part.t)
}

fn speed_against_bias(Tradeoff { title, schemes }: &Tradeoff) -> io::Result<Vec<Chart>> {
    let leads = schemes.iter().flat_map(|scheme| scheme.checks.iter().filter_map(|check| lead(check)));
    let mut charts = Vec::new();
    for (name, _) in grouped(leads, label) {
        let line = |(colour, scheme): (usize, &tradeoff::Candidate)| {
            let part = scheme.checks.iter().filter_map(|check| lead(check)).find(|part| label(part) == name)?;
            let kind = if part.verdict == Verdict::Biased { "" } else { " (not shown to be biased)" };
            let points = vec![(scheme.timing.updates_per_s.value / 1e9, magnitude(part)?)];
            Some(Line {
                name: format!("{}. {}{kind}", colour + 1, scheme.timing.case.scheme),
                colour,
                points,
                joined: false,
            })
        };
        let lines: Vec<_> = schemes.iter().enumerate().filter_map(line).collect();
        if lines.len() > 1 {
            let title = format!("Speed against bias in {name}: {title}");
            let plot =
                Plot { title, x_label: "updates/ns".into(), y_label: "relative bias, or its bound".into(), lines };
            let (x, y) = plot.extent();
            charts.push(plot.draw(decades(x).log_scale(), decades(y).log_scale())?);
        }
    }
    Ok(charts)
}

/// A scheme's tile, and its text without it.
fn split_tile(scheme: &str) -> Option<(f64, String)> {
    let (name, options) = scheme.split_once(":tile=")?;
    let (tile, rest) = options.split_once(',')?;
    Some((tile.parse().ok()?, format!("{name}:{rest}")))
}

/// A chart for each quantity, with a line for each family of schemes that was checked with several tiles.
fn bias_against_tile(record: &Record) -> io::Result<Vec<Chart>> {
    let tiled = record.checks.iter().filter(|check| lead(check).is_some() && split_tile(&check.case.scheme).is_some());
    let title = |check: &Check| {
        format!("{}: {} {}", lead(check).map(label).unwrap_or_default(), check.case.model, check.case.settings())
    };
    let mut charts = Vec::new();
    for (title, checks) in grouped(tiled, title) {
        let line = |(colour, (name, checks)): (usize, (String, Vec<&Check>))| {
            let point = |check: &&Check| Some((split_tile(&check.case.scheme)?.0, magnitude(lead(check)?)?));
            let mut points: Vec<_> = checks.iter().filter_map(point).collect();
            points.sort_by(|a, b| a.0.total_cmp(&b.0));
            (points.len() > 1).then_some(Line { name, colour, points, joined: true })
        };
        let families = grouped(checks, |check| split_tile(&check.case.scheme).unwrap_or_default().1);
        let lines: Vec<_> = families.into_iter().enumerate().filter_map(line).collect();
        if !lines.is_empty() {
            let plot = Plot {
                title: format!("Bias against the tile, in {title}"),
                x_label: "edge of a tile, sites".into(),
                y_label: "relative bias, or its bound".into(),
                lines,
            };
            let (x, y) = plot.extent();
            charts.push(plot.draw((x.start / 1.5..x.end * 1.5).log_scale().base(2.0), decades(y).log_scale())?);
        }
    }
    Ok(charts)
}

/// A quantity that was compared at several times, over its reference, and the residuals.
fn curves(check: &Check) -> io::Result<Vec<Chart>> {
    let mut charts = Vec::new();
    for (quantity, mut parts) in grouped(&check.parts, |part| part.quantity.clone()) {
        parts.retain(|part| part.effect.is_some());
        parts.sort_by_key(|part| part.t);
        if parts.len() < CURVE_TIMES {
            continue;
        }
        let line = |name: &str, colour, figure: &dyn Fn(&Part) -> Estimate| Line {
            name: name.into(),
            colour,
            points: parts.iter().map(|part| (part.t as f64, figure(part))).collect(),
            joined: true,
        };
        let spread = |Measured { mean, error }: Measured| {
            let (value, error) = (mean.unwrap_or_default(), error.unwrap_or_default());
            Estimate { value, low: value - error, high: value + error }
        };
        let reference =
            line(parts[0].reference_scheme.as_deref().unwrap_or_default(), 0, &|part| spread(part.reference));
        let values = vec![reference, line(&check.case.scheme, 1, &|part| spread(part.measured))];
        let residuals =
            vec![line("measured less true, with the check's intervals", 1, &|part| part.effect.unwrap_or_default())];
        for (y_label, lines) in [(quantity.clone(), values), (format!("residual of {quantity}"), residuals)] {
            let plot =
                Plot { title: format!("{y_label}: {}", check.case.physics()), x_label: TIME.into(), y_label, lines };
            let (x, y) = plot.extent();
            charts.push(plot.draw((x.start / 1.2..x.end * 1.2).log_scale(), padded(y.start.min(0.0)..y.end.max(0.0)))?);
        }
    }
    Ok(charts)
}
