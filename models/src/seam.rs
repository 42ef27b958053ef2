//! A local observable against position in the tile. Translation symmetry makes it uniform, so no reference is needed.

use spincheck_kernels::Bits;
use spincheck_kernels::rule::Neighbours;

use crate::sites::Systems;
use crate::{Ensemble, Estimator, Quantity, Study};

/// The cells along an edge of the picture, at most.
const MAP_EDGE: u32 = 16;
const RESOLUTION: f64 = 0.01;

/// Marks sites, given a word of them, their neighbours, and which of them are odd.
pub(crate) type Marks = fn(u32, Neighbours<u32, 2>, u32) -> u32;

/// The sites of a word of row `y` whose coordinates have an odd sum.
pub(crate) fn odd_sites(y: u32) -> u32 {
    0xAAAA_AAAA >> (y % 2)
}

/// A run's density of marks: overall, in the first and the last line of each period along either axis, and in
/// each cell of the picture.
fn densities(bits: &Bits, run: u32, period: u32, edge: u32, marks: Marks) -> Vec<f64> {
    let counts = bits.sum_rows(3 + (edge * edge) as usize, |y, counts| {
        for (column, (live, site, neighbours)) in bits.around(run, y).enumerate() {
            let mut marked = marks(site, neighbours, odd_sites(y)) & live;
            while marked != 0 {
                let place = [(32 * column as u32 + marked.trailing_zeros()) % period, y % period];
                counts[0] += 1;
                counts[1] += place.iter().filter(|&&line| line == 0).count() as i128;
                counts[2] += place.iter().filter(|&&line| line == period - 1).count() as i128;
                counts[3 + (place[1] * edge / period * edge + place[0] * edge / period) as usize] += 1;
                marked &= marked - 1;
            }
        }
    });
    let (sites, lines) = (f64::from(bits.width()) * f64::from(bits.rows()), f64::from(period) / 2.0);
    let weights = [1.0, lines, lines].into_iter().chain(std::iter::repeat(f64::from(edge * edge)));
    counts.iter().zip(weights).map(|(&count, weight)| count as f64 * weight / sites).collect()
}

/// The `seam` check of the marks at one time.
pub(crate) fn study(systems: Systems, time: u64, marks: Marks) -> Study {
    let period = systems.seam_period();
    let edge = (1..=MAP_EDGE).rev().find(|&edge| period.is_multiple_of(edge)).unwrap_or(1);
    let measure = move |ensemble: &mut dyn Ensemble| {
        let mut features = Vec::new();
        ensemble.snapshots(&[time], &mut |_, bits| {
            features = bits.map_runs(|run| densities(bits, run, period, edge, marks))
        })?;
        Ok(features.concat())
    };
    let line = |(name, feature): (_, usize)| {
        Quantity::relative("seam", Estimator::derived(name, move |mean| mean[feature] / mean[0]), time, RESOLUTION)
    };
    Study {
        until: time,
        measure: Box::new(measure),
        reference: None,
        quantities: [("first_line", 1), ("last_line", 2)].map(line).into(),
        map_edge: edge as usize,
    }
}
