//! The report's charts, as SVG. Titles and legends are left to the page, where they can wrap.

use std::io;
use std::ops::Range;

use plotters::coord::ranged1d::{AsRangedCoord, ValueFormatter};
use plotters::prelude::*;

use crate::numbers::digits;
use crate::tables::grouped;
use crate::{Case, Check, Estimate, Record, Timing, Verdict};

/// Okabe and Ito's colours, which the colour-blind can tell apart.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];
/// Legible on a light page and on a dark one.
const INK: RGBColor = RGBColor(128, 128, 128);
/// A series is thinned to about this many points.
const SERIES_POINTS: usize = 200;

pub(super) struct Chart {
    pub title: String,
    pub svg: String,
    /// Each line's colour in CSS, and its name.
    pub legend: Vec<(String, String)>,
}

/// Points with error bars.
struct Line {
    name: String,
    colour: usize,
    points: Vec<(f64, Estimate)>,
    joined: bool,
}

struct Plot {
    title: String,
    x_label: String,
    y_label: String,
    lines: Vec<Line>,
}

pub(super) fn device(case: &Case) -> String {
    format!("{}: {}", case.engine(), case.device)
}

/// Time and rate against size, for each workload that was timed at several sizes; or for all, if none was.
pub(super) fn speed(record: &Record) -> io::Result<Vec<Chart>> {
    let devices = grouped(&record.timings, |timing| device(&timing.case));
    let workload = |timing: &Timing| format!("{}, runs={}", timing.case.physics(), timing.case.runs);
    let mut workloads = grouped(&record.timings, workload);
    let has_sizes = |timings: &[&Timing]| timings.iter().any(|timing| timing.case.size != timings[0].case.size);
    if workloads.iter().any(|(_, timings)| has_sizes(timings)) {
        workloads.retain(|(_, timings)| has_sizes(timings));
    }
    let mut charts = Vec::new();
    for (title, timings) in workloads {
        let plot = |y_label: String, figure: fn(&Timing) -> Estimate| {
            let line = |(colour, (name, _)): (usize, &(String, _))| {
                let own = timings.iter().filter(|timing| device(&timing.case) == *name);
                let mut points: Vec<_> = own.map(|timing| (edge(&timing.case), figure(timing))).collect();
                points.sort_by(|a, b| a.0.total_cmp(&b.0));
                (!points.is_empty()).then(|| Line { name: name.clone(), colour, points, joined: true })
            };
            let lines = devices.iter().enumerate().filter_map(line).collect();
            let plot = Plot { title: format!("{y_label}: {title}"), x_label: "size (edge)".into(), y_label, lines };
            let (x, y) = plot.extent();
            let decades = 10f64.powf(y.start.log10().floor())..10f64.powf(y.end.log10().floor() + 1.0);
            plot.draw((x.start / 1.5..x.end * 1.5).log_scale().base(2.0), decades.log_scale())
        };
        charts.push(plot(format!("ns/{}", timings[0].unit), |timing| timing.ns_per_update)?);
        charts.push(plot("updates/s".into(), |timing| timing.updates_per_s)?);
    }
    Ok(charts)
}

/// The edge of a cube with as many sites.
fn edge(case: &Case) -> f64 {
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
    grouped(drawn.filter(|check| check.expected == Verdict::Pass), |check| check.check.clone())
        .into_iter()
        .map(chart)
        .collect()
}

/// Each observable against time.
pub(super) fn series(record: &Record) -> io::Result<Vec<Chart>> {
    let mut charts = Vec::new();
    for series in record.series.iter().filter(|series| series.t.len() > 1) {
        for (name, curve) in &series.observables {
            let point = |index: usize| {
                let (value, error) = (curve.mean[index]?, curve.error[index].unwrap_or_default());
                Some((series.t[index] as f64, Estimate { value, low: value - error, high: value + error }))
            };
            let points =
                (0..series.t.len()).step_by(series.t.len().div_ceil(SERIES_POINTS)).filter_map(point).collect();
            let title = format!("{name}: {}, {}", series.case.physics(), series.case.systems());
            let lines = vec![Line { name: device(&series.case), colour: 0, points, joined: true }];
            let plot = Plot { title, x_label: "t".into(), y_label: name.clone(), lines };
            let (x, y) = plot.extent();
            let margin = (0.05 * (y.end - y.start)).max(1e-6);
            let y = y.start - margin..y.end + margin;
            // Times that were spaced by their logarithm have their median far below the middle.
            let logarithmic = x.start > 0.0 && (series.t[series.t.len() / 2] as f64) < x.end / 5.0;
            charts.push(if logarithmic { plot.draw(x.log_scale(), y) } else { plot.draw(x, y) }?);
        }
    }
    Ok(charts)
}

/// A linear axis with ticks at given places.
struct Ticks(Range<f64>, Vec<f64>);

impl Ranged for Ticks {
    type FormatOption = plotters::coord::ranged1d::DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, limit: (i32, i32)) -> i32 {
        plotters::coord::types::RangedCoordf64::from(self.range()).map(value, limit)
    }

    fn key_points<Hint: plotters::coord::ranged1d::KeyPointHint>(&self, _: Hint) -> Vec<f64> {
        self.1.clone()
    }

    fn range(&self) -> Range<f64> {
        self.0.clone()
    }
}

/// A tick's label, without trailing zeros.
fn tick(value: &f64) -> String {
    let rounded: f64 = digits(*value, 6).parse().unwrap_or(*value);
    match rounded.abs() {
        ..1e-12 => "0".into(),
        1e-3..1e6 => rounded.to_string(),
        _ => format!("{rounded:e}"),
    }
}

impl Plot {
    /// The ranges that the points and their error bars cover.
    fn extent(&self) -> (Range<f64>, Range<f64>) {
        let widen = |range: Range<f64>, low: f64, high: f64| range.start.min(low)..range.end.max(high);
        let none = || f64::MAX..f64::MIN;
        let points = self.lines.iter().flat_map(|line| &line.points);
        points.fold((none(), none()), |(xs, ys), &(x, y)| (widen(xs, x, x), widen(ys, y.low, y.high)))
    }

    fn draw<X, Y>(&self, x: X, y: Y) -> io::Result<Chart>
    where
        X: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
        Y: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
    {
        let colour = |line: &Line| COLOURS[line.colour % COLOURS.len()];
        let mut svg = String::new();
        let mut paint = |x, y| -> Result<(), DrawingAreaErrorKind<io::Error>> {
            let area = SVGBackend::with_string(&mut svg, (540, 330)).into_drawing_area();
            let mut builder = ChartBuilder::on(&area);
            builder.margin(10).margin_right(24).x_label_area_size(42).y_label_area_size(68);
            let mut chart = builder.build_cartesian_2d::<X, Y>(x, y)?;
            let font = ("sans-serif", 16).into_font().color(&INK);
            let mut mesh = chart.configure_mesh();
            mesh.x_desc(&self.x_label).y_desc(&self.y_label).x_label_formatter(&tick).y_label_formatter(&tick);
            mesh.x_labels(10).y_labels(8).light_line_style(TRANSPARENT).bold_line_style(INK.mix(0.25)).axis_style(INK);
            mesh.label_style(font.clone()).axis_desc_style(font).draw()?;
            for line in &self.lines {
                if line.joined {
                    let path = line.points.iter().map(|&(x, y)| (x, y.value));
                    chart.draw_series(LineSeries::new(path, colour(line).stroke_width(2)))?;
                }
                let (style, width) = (colour(line).filled(), if line.points.len() > 20 { 3 } else { 8 });
                let bar = |&(x, y): &(f64, Estimate)| ErrorBar::new_vertical(x, y.low, y.value, y.high, style, width);
                chart.draw_series(line.points.iter().map(bar))?;
            }
            area.present()
        };
        paint(x, y).map_err(io::Error::other)?;
        let entry = |line| {
            let RGBColor(red, green, blue) = colour(line);
            (format!("rgb({red},{green},{blue})"), line.name.clone())
        };
        Ok(Chart { title: self.title.clone(), svg, legend: self.lines.iter().map(entry).collect() })
    }
}
