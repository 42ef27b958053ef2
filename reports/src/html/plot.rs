//! Drawing with plotters, as SVG. Titles and legends are left to the page, where they can wrap.

use std::io;
use std::ops::Range;

use plotters::coord::ranged1d::{AsRangedCoord, ValueFormatter};
use plotters::prelude::*;

use crate::Estimate;
use crate::numbers::{digits, signed_percent};

/// Okabe and Ito's colours, which the colour-blind can tell apart.
pub(super) const COLOURS: [RGBColor; 8] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(190, 178, 30),
    RGBColor(110, 110, 110),
];
/// The label of an axis of simulated time.
pub(super) const TIME: &str = "t, Monte Carlo steps";
/// Legible on a light page and on a dark one.
const INK: RGBColor = RGBColor(128, 128, 128);

pub(super) struct Chart {
    pub title: String,
    pub svg: String,
    /// Each line's colour in CSS, and its name.
    pub legend: Vec<(String, String)>,
}

/// Points with error bars. A single point whose name begins with a number, as in `3. exact`, is labelled with it.
pub(super) struct Line {
    pub name: String,
    pub colour: usize,
    pub points: Vec<(f64, Estimate)>,
    pub joined: bool,
}

impl Line {
    /// From left to right, if there are any points.
    pub fn through(name: &str, colour: usize, points: impl Iterator<Item = (f64, Estimate)>) -> Option<Self> {
        let mut points: Vec<_> = points.collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        (!points.is_empty()).then(|| Self { name: name.into(), colour, points, joined: true })
    }
}

pub(super) struct Plot {
    pub title: String,
    pub x_label: String,
    pub y_label: String,
    pub lines: Vec<Line>,
}

/// A linear axis with ticks at given places.
pub(super) struct Ticks(pub Range<f64>, pub Vec<f64>);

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
    pub fn extent(&self) -> (Range<f64>, Range<f64>) {
        let widen = |range: Range<f64>, low: f64, high: f64| range.start.min(low)..range.end.max(high);
        let none = || f64::MAX..f64::MIN;
        let points = self.lines.iter().flat_map(|line| &line.points);
        points.fold((none(), none()), |(xs, ys), &(x, y)| (widen(xs, x, x), widen(ys, y.low, y.high)))
    }

    pub fn draw<X, Y>(&self, x: X, y: Y) -> io::Result<Chart>
    where
        X: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
        Y: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
    {
        let colour = |line: &Line| COLOURS[line.colour % COLOURS.len()];
        let (x, y): (X::CoordDescType, Y::CoordDescType) = (x.into(), y.into());
        // Plotters would look for ticks without end.
        if ![x.range(), y.range()].iter().all(|range| (range.end - range.start).is_finite()) {
            return Ok(Chart {
                title: format!("{}: off any scale", self.title),
                svg: String::new(),
                legend: Vec::new(),
            });
        }
        let mut svg = String::new();
        let mut paint = |x, y| -> Result<(), DrawingAreaErrorKind<io::Error>> {
            let area = SVGBackend::with_string(&mut svg, (540, 330)).into_drawing_area();
            let mut builder = ChartBuilder::on(&area);
            builder.margin(10).margin_right(24).x_label_area_size(42).y_label_area_size(68);
            let mut chart = builder.build_cartesian_2d::<X::CoordDescType, Y::CoordDescType>(x, y)?;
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
                if let (Some((number, _)), &[(x, y)]) = (line.name.split_once(". "), &line.points[..]) {
                    let label =
                        Text::new(number.to_string(), (6, -14), ("sans-serif", 14).into_font().color(&colour(line)));
                    chart.draw_series([EmptyElement::at((x, y.value)) + label])?;
                }
                let (style, width) = (colour(line).filled(), if line.points.len() > 20 { 3 } else { 8 });
                let bar = |&(x, y): &(f64, Estimate)| ErrorBar::new_vertical(x, y.low, y.value, y.high, style, width);
                chart.draw_series(line.points.iter().map(bar))?;
            }
            area.present()
        };
        paint(x, y).map_err(io::Error::other)?;
        let entry = |line: &Line| (css(colour(line)), line.name.clone());
        Ok(Chart { title: self.title.clone(), svg, legend: self.lines.iter().map(entry).collect() })
    }
}

/// The whole decades around a range of positive numbers.
pub(super) fn decades(range: Range<f64>) -> Range<f64> {
    10f64.powf(range.start.log10().floor())..10f64.powf(range.end.log10().floor() + 1.0)
}

/// A range with some room at either end.
pub(super) fn padded(range: Range<f64>) -> Range<f64> {
    let margin = (0.05 * (range.end - range.start)).max(1e-6);
    range.start - margin..range.end + margin
}

/// A picture of relative deviations, from blue below zero to red above.
pub(super) fn heat_map(title: String, rows: &[Vec<f64>]) -> io::Result<Chart> {
    let reach = rows.iter().flatten().fold(f64::MIN_POSITIVE, |reach, value| value.abs().max(reach));
    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, (540, 330)).into_drawing_area().shrink((110, 5), (320, 320));
        let columns = rows.first().map_or(1, |row| row.len().max(1));
        for (cell, value) in area.split_evenly((rows.len(), columns)).iter().zip(rows.iter().flatten()) {
            cell.fill(&COLOURS[usize::from(*value > 0.0)].mix(value.abs() / reach)).map_err(io::Error::other)?;
        }
        area.present().map_err(io::Error::other)?;
    }
    let legend = [(1, reach), (0, -reach)]
        .map(|(colour, value)| (css(COLOURS[colour]), format!("{} of the mean", signed_percent(value))));
    Ok(Chart { title, svg, legend: legend.into() })
}

pub(super) fn css(RGBColor(red, green, blue): RGBColor) -> String {
    format!("rgb({red},{green},{blue})")
}
