//! How the model leaves its initial state, against `sequential`.

use spincheck_kernels::rule::Neighbours;
use spincheck_kernels::{Bits, Scalar};

use super::rule::at_least;
use crate::sites::Systems;
use crate::study::by_run;
use crate::{Ensemble, Estimator, Quantity, Study, seam};

const TIMES: [u64; 5] = [0, 1, 2, 5, 10];
/// Seams are looked for while the system still relaxes: in equilibrium a tiling leaves none.
const SEAM_TIME: u64 = 2;

/// A run's bonds between unlike spins.
pub(super) fn unlike_bonds(bits: &Bits, run: u32) -> f64 {
    let of_word = |(live, site, [[_, right], [_, below]]): (u32, u32, Neighbours<u32, 2>)| {
        ((site ^ right) & live).count_ones() + (site ^ below).count_ones()
    };
    bits.sum_rows(1, |y, sums| sums[0] += i128::from(bits.around(run, y).map(of_word).sum::<u32>()))[0] as f64
}

/// A run's share of unlike bonds, and its overlap with the `first` state.
fn features(bits: &Bits, first: &Bits, run: u32) -> [f64; 2] {
    let turned: u64 =
        bits.run(run).iter().zip(first.run(run)).map(|(now, then)| u64::from((now ^ then).count_ones())).sum();
    let sites = f64::from(bits.width()) * f64::from(bits.rows());
    [unlike_bonds(bits, run) / (2.0 * sites), 1.0 - 2.0 * turned as f64 / sites]
}

fn relaxation() -> Study {
    let measure = |ensemble: &mut dyn Ensemble| {
        let (mut first, mut by_time) = (None, Vec::new());
        ensemble.snapshots(&TIMES, &mut |_, bits| {
            let first: &Bits = first.get_or_insert_with(|| bits.clone());
            by_time.push(bits.map_runs(|run| features(bits, first, run)));
        })?;
        Ok(by_run(&by_time))
    };
    let at_time = |(index, &time): (usize, &u64)| {
        [
            Quantity::absolute("relaxation", Estimator::plain("unlike_bonds", 2 * index, 1.0), time, 0.0005),
            Quantity::absolute("spin-autocorrelation", Estimator::plain("spin_auto", 2 * index + 1, 2.0), time, 0.005),
        ]
    };
    let quantities = TIMES.iter().enumerate().skip(1).flat_map(at_time).collect();
    Study::new(TIMES[TIMES.len() - 1], Some("sequential".into()), quantities, measure)
}

/// The spins that are unlike two or more of their neighbours.
fn on_walls(site: u32, neighbours: Neighbours<u32, 2>, _: u32) -> u32 {
    let [[a, b], [c, d]] = neighbours;
    at_least([a, b, c, d].map(|neighbour| Scalar(site ^ neighbour)))[1].0
}

pub(super) fn studies(systems: Systems) -> Vec<Study> {
    vec![relaxation(), seam::study(systems, SEAM_TIME, on_walls)]
}
