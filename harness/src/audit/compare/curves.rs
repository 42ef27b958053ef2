//! Averages over runs, at times that both sides have.
//!
//! If the sides obey one law, their runs scatter alike. So the scatter is pooled, and even one run can be held against
//! many.

use super::point::{PRINTING, Pair, Point};
use super::side::Column;
use crate::stats::{Measurement, mean_and_error, two_sample_margin};

/// The most times that are compared, spread evenly on a logarithmic scale.
const TIMES: usize = 12;
/// The share by which times may differ, as those of event-driven codes do.
pub const NEAR: f64 = 0.02;

pub fn thinned(times: &[f64]) -> Vec<f64> {
    let (first, last) =
        (times.iter().copied().find(|&time| time > 0.0).unwrap_or(1.0), times.last().copied().unwrap_or(1.0));
    let ratio = if times.len() > TIMES { (last / first).powf(1.0 / TIMES as f64) } else { 1.0 }.max(1.0 + 2.0 * NEAR);
    let mut kept: Vec<f64> = Vec::new();
    for &time in times.iter().filter(|&&time| time >= 0.0) {
        if kept.last().is_none_or(|&before| time > before * ratio) && time * ratio.sqrt() < last || time == last {
            kept.push(time);
        }
    }
    kept
}

/// A column at about one time.
pub struct Sample {
    pub time: f64,
    pub values: Vec<f64>,
    pub mean: Measurement,
    pub deviation: f64,
    /// What printing may have cost, if the runs do not scatter enough to average that out.
    rounding: f64,
}

impl Sample {
    pub fn of(column: &Column, time: f64) -> Option<Self> {
        let rows = column.near(time, NEAR);
        let values: Vec<_> = rows.iter().map(|row| row.1 * column.factor + column.offset).collect();
        let (mean, count) = (mean_and_error(values.iter().copied()), rows.len() as f64);
        let deviation = if rows.len() > 1 { mean.error * count.sqrt() } else { 0.0 };
        let divides = |unit: &f64| rows.iter().all(|row| (row.1 / unit - (row.1 / unit).round()).abs() < 1e-6);
        let unit = [1e-2, 1e-3, 1e-4, 1e-5, 1e-6].into_iter().find(divides).unwrap_or(0.0) * column.factor.abs();
        let rounding = PRINTING * mean.mean.abs() + if deviation < unit { unit / 2.0 } else { 0.0 };
        (!rows.is_empty()).then(|| Self {
            time: rows.iter().map(|row| row.0).sum::<f64>() / count,
            values,
            mean,
            deviation,
            rounding,
        })
    }

    fn is_uniform(&self) -> bool {
        self.values.iter().all(|value| (value - self.values[0]).abs() <= PRINTING * value.abs())
    }
}

/// `slack` is the share that is put up with for the clock.
pub fn points(index: usize, pair: &Pair, times: &[f64], slack: f64, alpha: f64) -> Vec<Point> {
    let both = |&time: &f64| Some((time, Sample::of(&pair.own, time)?, Sample::of(&pair.other, time)?));
    let samples: Vec<_> = times.iter().filter_map(both).collect();
    let point = |(at, (time, own, other)): (usize, &(f64, Sample, Sample))| {
        let neighbours = samples[at.saturating_sub(1)..].iter().take(3).map(|found| &found.2);
        let slopes = neighbours.map(|next| ((next.mean.mean - other.mean.mean) / (next.time - other.time)).abs());
        let slope =
            slopes.chain([(other.mean.mean / time).abs()]).filter(|slope| slope.is_finite()).fold(0.0, f64::max);
        let allowance =
            2.0 * slope * (own.time - other.time).abs() + slack * other.mean.mean.abs() + own.rounding + other.rounding;
        let is_conserved = pair.own.is_conserved() && pair.other.is_conserved();
        let margin = two_sample_margin([&own.values, &other.values], pair.own.averaged, alpha)
            .ok_or("has too few runs that differ");
        Point {
            pair: index,
            name: pair.own.name.clone(),
            time: Some(*time),
            own: own.mean,
            other: other.mean,
            deviation: if other.values.len() >= own.values.len() { other.deviation } else { own.deviation },
            margin: margin.map(|margin| margin + allowance),
            leeway: [0.0; 2],
            is_fixed: own.is_uniform()
                && other.is_uniform()
                && (is_conserved || own.values.len() + other.values.len() > 8),
            is_main: pair.is_main,
        }
    };
    samples.iter().enumerate().map(point).collect()
}
