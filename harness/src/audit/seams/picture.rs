//! The pictures of a feature: its profile along each axis, and a map.

use super::ledger::{CORNER, Ledger};

/// The most cells along an edge of the map.
const MAP_EDGE: usize = 64;
/// The most points in a profile.
const PROFILE_POINTS: usize = 1024;

/// The cell of each line, and how many there are. If a `period` is known and fits, the lines are folded by it.
fn cells(edge: usize, period: Option<usize>, most: usize) -> (Vec<usize>, usize) {
    let span = period.filter(|_| edge > most / 2).map_or(edge, |period| edge.min(2 * period));
    let width = span.div_ceil(most);
    ((0..edge).map(|line| line % span / width).collect(), span.div_ceil(width))
}

/// The means in so many cells, less their own mean, over `scale`.
fn departures(values: impl Iterator<Item = (usize, f64)>, count: usize, scale: f64) -> Vec<f64> {
    let mut sums = vec![(0.0, 0.0); count];
    values.for_each(|(cell, value)| sums[cell] = (sums[cell].0 + value, sums[cell].1 + 1.0));
    let mean = sums.iter().map(|cell| cell.0).sum::<f64>() / sums.iter().map(|cell| cell.1).sum::<f64>();
    sums.iter()
        .map(|&(sum, count)| (sum / count - mean) / scale)
        .map(|share| if share.is_finite() { share } else { 0.0 })
        .collect()
}

pub fn profile(means: &[f64], period: Option<usize>, scale: f64) -> Vec<f64> {
    let (cells, count) = cells(means.len(), period, PROFILE_POINTS);
    departures(cells.into_iter().zip(means.iter().copied()), count, scale)
}

/// Rows of departures from the mean, looking down z. Points with no site behind them have none.
pub fn map(ledger: &Ledger, size: [usize; 3], frame: &[f32], period: Option<usize>, scale: f64) -> Vec<Vec<f64>> {
    let edges = [size[0].min(CORNER), size[1].min(CORNER)];
    let [(columns, width), (rows, height)] = edges.map(|edge| cells(edge, period, MAP_EDGE));
    let point = |(at, sum): (usize, &f64)| {
        let (x, y) = (at % edges[0], at / edges[0]);
        let sites = (0..size[2]).filter(|z| !frame[(z * size[1] + y) * size[0] + x].is_nan()).count() as f64;
        (sites > 0.0).then(|| (rows[y] * width + columns[x], sum / sites / ledger.frames()))
    };
    let values = departures(ledger.corner.iter().enumerate().filter_map(point), width * height, scale);
    values.chunks(width).map(<[f64]>::to_vec).collect()
}
