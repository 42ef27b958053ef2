//! The checks that start from a random state. It has every symmetry of the lattice, so some need no reference.
//!
//! All times are even, so that a sweep of either move has just ended.

use spincheck_kernels::{Bits, Error, Result};

use super::geometry::Geometry;
use super::measure::occupied;
use super::structure::Cells;
use super::{Case, balance, recoil, solubility};
use crate::seam::Places;
use crate::study::{at_time, by_run};
use crate::{Estimator, Quantity, Study, Value};

const SEAM_TIME: u64 = 20;
const DIFFUSION_TIMES: [u64; 4] = [0, 2, 4, 10];
const EARLY: u64 = 2;
const LATE: u64 = 100;

pub(super) fn of(case: &Case, until: Option<u64>) -> Result<Vec<Study>> {
    if until.is_some_and(|until| until < 10 || until % 2 == 1) {
        return Err(Error::Input("--until must be even, and 10 or more".into()));
    } else if case.geometry.is_ring() {
        return Ok(vec![conservation()]);
    }
    let from_random = |study: Study| Study {
        variants: vec![[&study.variants[0][..], &[("start", Value::Choice("random"))]].concat()],
        ..study
    };
    let [early, late] = [EARLY, until.unwrap_or(LATE)].map(|time| coarsening(case, time));
    let studies = [
        seam(case),
        attempt_rate(case),
        balance::by_place(case),
        balance::of_bonds(case),
        diffusion(case),
        early,
        late,
    ];
    Ok([conservation(), solubility::study(case, until), recoil::study(case)]
        .into_iter()
        .chain(studies.map(from_random))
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
        })?;
        Ok(counts.iter().flat_map(|counts| places.features(counts, 3)).collect())
    })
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
    // A box of edge 4 has but one wave number.
    let has_length = is_late && !geometry.size.contains(&4);
    let bonds = part("bonds", 0, if is_late { 0.01 } else { 0.001 });
    let quantities = [bonds].into_iter().chain(has_length.then(|| part("domain_length", 1, 0.05))).collect();
    Study::new(time, case.scheme.reference(), quantities, move |ensemble| {
        at_time(ensemble, time, |bits, run| {
            let length = has_length.then(|| Cells::new(geometry, bits, run).domain_length());
            [geometry.census(bits, run).bonds / geometry.sites()].into_iter().chain(length).collect()
        })
    })
}
