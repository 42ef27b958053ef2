//! The charts of speed, of equilibrium and of series.

use std::io;

use plotters::prelude::IntoLogRange;

use super::plot::{Chart, Line, Plot, TIME, Ticks, decades, padded};
use crate::tables::grouped;
use crate::{Case, Check, Curve, Estimate, Expected, Profile, Record, Series, Timing, Verdict, generators};

/// A series is thinned to about this many points.
const SERIES_POINTS: usize = 200;

pub(super) fn device(case: &Case) -> String {
    format!("{}: {}", case.engine(), case.device)
}

/// Time and rate against size, for each workload that was timed at several sizes; or for all, if none was and no
/// table of generators shows them.
pub(super) fn speed(record: &Record) -> io::Result<Vec<Chart>> {
    let devices = grouped(&record.timings, |timing| device(&timing.case));
    let workload = |timing: &Timing| format!("{}, runs={}", timing.case.physics(), timing.case.runs);
    let mut workloads = grouped(&record.timings, workload);
    let has_sizes = |timings: &[&Timing]| timings.iter().any(|timing| timing.case.size != timings[0].case.size);
    if generators::are_compared(record) || workloads.iter().any(|(_, timings)| has_sizes(timings)) {
        workloads.retain(|(_, timings)| has_sizes(timings));
    }
    let mut charts = Vec::new();
    for (title, timings) in workloads {
        let plot = |y_label: String, figure: fn(&Timing) -> Estimate| {
            let line = |(colour, (name, _)): (usize, &(String, _))| {
                let own = timings.iter().filter(|timing| device(&timing.case) == *name);
                Line::through(name, colour, own.map(|timing| (edge(&timing.case), figure(timing))))
            };
            let lines = devices.iter().enumerate().filter_map(line).collect();
            let plot = Plot { title: format!("{y_label}: {title}"), x_label: "edge, sites".into(), y_label, lines };
            let (x, y) = plot.extent();
            plot.draw((x.start / 1.5..x.end * 1.5).log_scale().base(2.0), decades(y).log_scale())
        };
        charts.push(plot(format!("ns/{}", timings[0].unit), |timing| timing.ns_per_update)?);
        charts.push(plot("updates/s".into(), |timing| timing.updates_per_s)?);
    }
    Ok(charts)
}

/// The edge of a cube with as many sites.
pub(super) fn edge(case: &Case) -> f64 {
    case.size.iter().copied().map(f64::from).product::<f64>().powf(1.0 / case.size.len() as f64)
}

/// The effects of the statistical checks, a chart for each name. Controls would be far off the scale.
pub(super) fn effects(record: &Record) -> io::Result<Vec<Chart>> {
    let drawn = record.checks.iter().filter(|check| check.evidence.is_some() && check.effect.is_some());
    let chart = |(name, checks): (String, Vec<&Check>)| {
        let line = |(index, check): (usize, &Check)| {
            let Estimate { value, low, high } = check.effect.unwrap_or_default();
            let point = (index as f64 + 1.0, Estimate { value: 100.0 * value, low: 100.0 * low, high: 100.0 * high });
            let name = format!("{}. {}: {}, {}", index + 1, check.verdict, check.case.physics(), check.case.edges());
            Line { name, colour: usize::from(check.verdict != Verdict::Pass), points: vec![point], joined: false }
        };
        let lines: Vec<_> = checks.into_iter().enumerate().map(line).collect();
        let plot = Plot {
            title: format!("{name}, against its exact value"),
            x_label: "case".into(),
            y_label: "effect, %".into(),
            lines,
        };
        let (x, y) = plot.extent();
        let reach = (1.2 * y.start.abs().max(y.end.abs())).max(1e-9);
        let cases = (1..=plot.lines.len()).map(|case| case as f64).collect();
        plot.draw(Ticks(0.5..x.end + 0.5, cases), -reach..reach)
    };
    grouped(drawn.filter(|check| check.expected != Expected::Biased), |check| check.check.clone())
        .into_iter()
        .map(chart)
        .collect()
}

/// A curve's point, with its standard error.
fn point(curve: &Curve, index: usize) -> Option<Estimate> {
    let (value, error) = (curve.mean[index]?, curve.error[index].unwrap_or_default());
    Some(Estimate { value, low: value - error, high: value + error })
}

/// Each observable against time.
pub(super) fn series(series: &Series) -> io::Result<Vec<Chart>> {
    let mut charts = Vec::new();
    for (name, curve) in &series.observables {
        let indices = (0..series.t.len()).step_by(series.t.len().div_ceil(SERIES_POINTS).max(1));
        let points = indices.filter_map(|index| Some((series.t[index] as f64, point(curve, index)?))).collect();
        let title = format!("{name}: {}, {}", series.case.physics(), series.case.systems());
        let lines = vec![Line { name: device(&series.case), colour: 0, points, joined: true }];
        let plot = Plot { title, x_label: TIME.into(), y_label: name.clone(), lines };
        if plot.lines[0].points.len() < 2 {
            continue;
        }
        let (x, y) = plot.extent();
        let y = padded(y);
        // Times that were spaced by their logarithm have their median far below the middle.
        let logarithmic = x.start > 0.0 && (series.t[series.t.len() / 2] as f64) < x.end / 5.0;
        charts.push(if logarithmic { plot.draw(x.log_scale(), y) } else { plot.draw(x, y) }?);
    }
    Ok(charts)
}

/// The density against the layer, with a line for each time.
pub(super) fn profiles(series: &Series) -> io::Result<Option<Chart>> {
    let line = |(colour, Profile { t, density }): (usize, &Profile)| {
        let points = (0..density.mean.len()).filter_map(|layer| Some((layer as f64, point(density, layer)?))).collect();
        Line { name: format!("t = {t}"), colour, points, joined: true }
    };
    let title = format!("density profile: {}, {}", series.case.physics(), series.case.systems());
    let lines: Vec<_> = series.profiles.iter().enumerate().map(line).filter(|line| line.points.len() > 1).collect();
    let plot = Plot { title, x_label: "layer".into(), y_label: "particles per site".into(), lines };
    let (x, y) = plot.extent();
    (!plot.lines.is_empty()).then(|| plot.draw(x, padded(y))).transpose()
}
