//! The checks that start from a random state. It has every symmetry of the lattice, so some need no reference.
//!
//! All times are even, so that a sweep of either move has just ended.

use spincheck_kernels::{Bits, Error, Result};

use super::geometry::Geometry;
use super::measure::occupied;
use super::structure::Cells;
use super::{Case, recoil, solubility};
use crate::seam::Places;
use crate::study::{at_time, by_run};
use crate::{Ensemble, Estimator, Quantity, Study, Value};

const SEAM_TIME: u64 = 20;
const BALANCE_SWEEPS: u64 = 4;
const DIFFUSION_TIMES: [u64; 4] = [0, 2, 4, 10];
const EARLY: u64 = 2;
const LATE: u64 = 100;

pub(super) fn of(case: &Case, until: Option<u64>) -> Result<Vec<Study>> {
    if until.is_some_and(|until| until < 10 || until % 2 == 1) {
        return Err(Error::Input("--until must be even, and 10 or more".into()));
    } else if case.geometry.is_ring() {
        return Ok(vec![conservation()]);
    }
    let from_random = |study| Study { variants: vec![vec![("start", Value::Choice("random"))]], ..study };
    let [early, late] = [EARLY, until.unwrap_or(LATE)].map(|time| coarsening(case, time));
    let studies =
        [seam(case), attempt_rate(case), detailed_balance(case), diffusion(case), early, late].map(from_random);
    Ok([conservation()]
        .into_iter()
        .chain(studies)
        .chain([solubility::study(case, until), recoil::study(case)])
        .collect())
}

/// The share of runs that keep their number of particles.
fn conservation() -> Study {
    let kept = Quantity::relative("conservation", Estimator::plain("runs_intact", 0, 1.0), SEAM_TIME, 0.0);
    Study::new(SEAM_TIME, None, vec![kept], |ensemble| {
        let mut counts = Vec::new();
        ensemble.snapshots(&[0, SEAM_TIME], &mut |_, bits| counts.push(occupied(bits)))?;
        Ok(counts[0].iter().zip(&counts[1]).map(|(first, last)| f64::from(first == last)).collect())
    })
}

fn seam(case: &Case) -> Study {
    let places = Places::new(case.scheme.seam_period(case.geometry.edges()));
    places.study("seam", SEAM_TIME, move |ensemble| {
        at_time(ensemble, SEAM_TIME, |bits, run| places.of_marks(bits, |row| bits.row(run, row).iter().copied()))
    })
}

fn attempt_rate(case: &Case) -> Study {
    let places = Places::new(case.scheme.period(case.geometry.edges()));
    places.study("attempt-rate", case.stencil().span().into(), move |ensemble| {
        let mut counts = Vec::new();
        ensemble.attempts(&mut |run, site| {
            counts.resize_with(run as usize + 1, || vec![0; places.counters()]);
            places.count(site, &mut counts[run as usize]);
        });
        Ok(counts.iter().flat_map(|counts| places.features(counts, 3)).collect())
    })
}

/// The bonds that `detailed-balance` watches, by the layer that they start in: before the tile's edge or its middle.
const BONDS: [(&str, bool, i32); 6] = [
    ("across_edge", false, -1),
    ("before_edge", false, -2),
    ("after_edge", false, 0),
    ("across_middle", true, -1),
    ("before_middle", true, -2),
    ("after_middle", true, 0),
];

/// A run's fluxes between two moments, forward and then backward: for each of the [`BONDS`], of a particle from one
/// end to the other along y or z; and of any bond from two particles to fewer. Then a picture of the flux along y.
fn fluxes(geometry: Geometry, period: u32, [then, now]: [&Bits; 2], run: u32) -> Vec<i128> {
    let layers =
        BONDS.map(|(_, middle, offset)| (period + period / 2 * u32::from(middle)).wrapping_add_signed(offset) % period);
    let places = Places::new(period);
    let cells = (places.edge * places.edge) as usize;
    now.sum_rows(2 * BONDS.len() + 2 + cells, |row, sums| {
        let ([y, z], around) = (geometry.place(row), [then, now].map(|bits| geometry.surroundings(bits, run, row)));
        // By axis, and then for pairs.
        let mut flux = [[0; 2]; 3];
        for (column, (&a, &new_a)) in then.row(run, row).iter().zip(now.row(run, row)).enumerate() {
            for ((b, new_b), step) in around[0].of(column).zip(around[1].of(column)).zip(geometry.steps()) {
                let crossings =
                    [a & !b & !new_a & new_b, !a & b & new_a & !new_b].map(|marks| marks & now.live(column));
                let pairs = [a & b & !(new_a & new_b), !(a & b) & new_a & new_b];
                for (flux, (counts, marks)) in
                    flux.iter_mut().zip([(step[1] == 1, crossings), (step[2] == 1, crossings), (true, pairs)])
                {
                    if counts {
                        (0..2).for_each(|way| flux[way] += marks[way].count_ones());
                    }
                }
            }
        }
        let (of_bonds, map) = sums.split_at_mut(2 * BONDS.len() + 2);
        for (index, sums) in of_bonds.chunks_mut(2).enumerate() {
            let axes = layers
                .get(index)
                .map_or([false, false, true], |&layer| [y % period == layer, z % period == layer, false]);
            for (flux, _) in flux.iter().zip(axes).filter(|(_, counts)| *counts) {
                (0..2).for_each(|way| sums[way] += i128::from(flux[way]));
            }
        }
        // The net flux here, on top of the mean flux, all times twice the cells.
        let [forward, backward] = flux[0].map(i128::from);
        map.iter_mut().for_each(|cell| *cell += forward + backward);
        map[places.cell([y, z])] += 2 * cells as i128 * (forward - backward);
    })
}

/// Inversion about a bond's middle turns one way across it into the other, so their fluxes are equal at any time.
/// Bonds form as often as they break only in equilibrium, which a random start is if they cost nothing.
fn detailed_balance(case: &Case) -> Study {
    let (geometry, period) = (case.geometry, case.scheme.period(case.geometry.edges()));
    let times: Vec<u64> = (0..=BALANCE_SWEEPS).map(|sweep| sweep * u64::from(case.stencil().span())).collect();
    let until = times[times.len() - 1];
    let names = BONDS.iter().map(|bond| bond.0).chain((case.params.real("eps") == 0.0).then_some("bond_breaking"));
    let ratio = |(index, name): (usize, _)| {
        let ratio = Estimator::derived(name, move |mean| mean[2 * index] / mean[2 * index + 1]);
        Quantity::relative("detailed-balance", ratio, until, 0.01)
    };
    let measure =
        move |ensemble: &mut dyn Ensemble| between(ensemble, &times, |pair, run| fluxes(geometry, period, pair, run));
    Study {
        map_edge: Places::new(period).edge as usize,
        ..Study::new(until, None, names.enumerate().map(ratio).collect(), measure)
    }
}

/// Each run's `counts`, summed over the steps from each of the `times` to the next.
pub(super) fn between(
    ensemble: &mut dyn Ensemble,
    times: &[u64],
    counts: impl Fn([&Bits; 2], u32) -> Vec<i128> + Sync,
) -> Result<Vec<f64>> {
    let (mut last, mut sums) = (None, Vec::new());
    ensemble.snapshots(times, &mut |_, bits| {
        if let Some(then) = last.replace(bits.clone()) {
            let found = bits.map_runs(|run| counts([&then, bits], run)).concat();
            sums.resize(found.len(), 0.0);
            sums.iter_mut().zip(found).for_each(|(sum, count)| *sum += count as f64);
        }
    })?;
    Ok(sums)
}

/// The correlation of a site at first with itself now, and with a neighbour now. Without bonds, these are the chances
/// that a lone particle has gone nowhere, and one step.
fn correlations(geometry: Geometry, first: &Bits, bits: &Bits, run: u32) -> [f64; 2] {
    let sums = bits.sum_rows(3, |row, sums| {
        let around = geometry.surroundings(bits, run, row);
        for (column, (then, now)) in first.row(run, row).iter().zip(bits.row(run, row)).enumerate() {
            let beside = around.of(column).map(|there| (then & there).count_ones()).sum();
            sums.iter_mut()
                .zip([then.count_ones(), (then & now).count_ones(), beside])
                .for_each(|(sum, count)| *sum += i128::from(count));
        }
    });
    let [density, same, beside] = [0, 1, 2].map(|index| sums[index] as f64 / geometry.sites());
    [same, beside / 12.0].map(|product| (product - density * density) / (density * (1.0 - density)))
}

fn diffusion(case: &Case) -> Study {
    let at_time = |(index, &time): (usize, &u64)| {
        [("same_site", 0, 0.003), ("next_site", 1, 0.001)].map(|(name, feature, resolution)| {
            Quantity::absolute("diffusion", Estimator::plain(name, 2 * index + feature, 2.0), time, resolution)
        })
    };
    let (geometry, quantities) =
        (case.geometry, DIFFUSION_TIMES.iter().enumerate().skip(1).flat_map(at_time).collect());
    Study::new(DIFFUSION_TIMES[DIFFUSION_TIMES.len() - 1], case.scheme.reference(), quantities, move |ensemble| {
        let (mut first, mut by_time) = (None, Vec::new());
        ensemble.snapshots(&DIFFUSION_TIMES, &mut |_, bits| {
            let first: &Bits = first.get_or_insert_with(|| bits.clone());
            by_time.push(bits.map_runs(|run| correlations(geometry, first, bits, run)));
        })?;
        Ok(by_run(&by_time))
    })
}

/// The bonds after one sweep are the sharper test. Later, the domains show what a bias grows into.
fn coarsening(case: &Case, time: u64) -> Study {
    let (geometry, is_late) = (case.geometry, time > EARLY);
    let part = |name, feature, resolution| {
        Quantity::relative("coarsening", Estimator::plain(name, feature, f64::INFINITY), time, resolution)
    };
    let quantities = if is_late {
        vec![part("bonds", 0, 0.01), part("domain_length", 1, 0.05)]
    } else {
        vec![part("bonds", 0, 0.001)]
    };
    Study::new(time, case.scheme.reference(), quantities, move |ensemble| {
        at_time(ensemble, time, |bits, run| {
            let length = is_late.then(|| Cells::new(geometry, bits, run).domain_length());
            [geometry.census(bits, run).bonds / geometry.sites()].into_iter().chain(length).collect()
        })
    })
}
