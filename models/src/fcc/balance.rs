//! `detailed-balance`: the flux from one local state to another in a sweep, against its reverse, by place in the tile.

use spincheck_kernels::Bits;

use super::Case;
use super::geometry::Geometry;
use crate::seam::Places;
use crate::study::between;
use crate::{Ensemble, Estimator, Quantity, Study, Value};

const SWEEPS: u64 = 4;

/// The bonds that are watched, by the layer that they start in: before the tile's edge or its middle.
const BONDS: [(&str, bool, i32); 6] = [
    ("across_edge", false, -1),
    ("before_edge", false, -2),
    ("after_edge", false, 0),
    ("across_middle", true, -1),
    ("before_middle", true, -2),
    ("after_middle", true, 0),
];

/// The fluxes that are summed, each forward and then backward: of the [`BONDS`], of the same in all layers, and of pairs.
const ALL_LAYERS: usize = BONDS.len();
const PAIRS: usize = ALL_LAYERS + 1;

/// The fluxes of one row between two moments: of a particle from one end of a bond to the other, along y and along z;
/// and of a bond from two particles to fewer.
fn fluxes_of_row(geometry: Geometry, [then, now]: [&Bits; 2], run: u32, row: u32) -> [[i128; 2]; 3] {
    let (around, mut fluxes) = ([then, now].map(|bits| geometry.surroundings(bits, run, row)), [[0; 2]; 3]);
    for (column, (&a, &new_a)) in then.row(run, row).iter().zip(now.row(run, row)).enumerate() {
        for ((b, new_b), step) in around[0].of(column).zip(around[1].of(column)).zip(geometry.steps()) {
            let crossings = [a & !b & !new_a & new_b, !a & b & new_a & !new_b];
            let pairs = [a & b & !(new_a & new_b), !(a & b) & new_a & new_b];
            let kinds = fluxes.iter_mut().zip([(step[1] == 1, crossings), (step[2] == 1, crossings), (true, pairs)]);
            for (flux, (_, marks)) in kinds.filter(|(_, (counts, _))| *counts) {
                (0..2).for_each(|way| flux[way] += (marks[way] & now.live(column)).count_ones());
            }
        }
    }
    fluxes.map(|flux| flux.map(i128::from))
}

/// A run's fluxes, and then a picture of the net flux along y, by y and z.
fn fluxes(geometry: Geometry, period: u32, moments: [&Bits; 2], run: u32) -> Vec<i128> {
    let layer = |(_, middle, offset)| (period + period / 2 * u32::from(middle)).wrapping_add_signed(offset) % period;
    let (layers, places) = (BONDS.map(layer), Places::new(period));
    let cells = (places.edge * places.edge) as usize;
    moments[0].sum_rows(2 * (PAIRS + 1) + cells, |row, sums| {
        let ([y, z], [along_y, along_z, pairs]) = (geometry.place(row), fluxes_of_row(geometry, moments, run, row));
        let (totals, map) = sums.split_at_mut(2 * (PAIRS + 1));
        let mut add = |index: usize, flux: [i128; 2]| (0..2).for_each(|way| totals[2 * index + way] += flux[way]);
        for (coordinate, flux) in [(y, along_y), (z, along_z)] {
            (0..BONDS.len()).filter(|&bond| layers[bond] == coordinate % period).for_each(|bond| add(bond, flux));
            add(ALL_LAYERS, flux);
        }
        add(PAIRS, pairs);
        // The net flux here, on top of the mean flux, all times twice the cells.
        map.iter_mut().for_each(|cell| *cell += along_y[0] + along_y[1]);
        map[places.cell([y, z])] += 2 * cells as i128 * (along_y[0] - along_y[1]);
    })
}

/// One more than the net flux numbered `index`, in units of the mean flux one way: that `among` so many `places`.
fn net(name: &'static str, index: usize, among: usize, places: u32) -> Estimator {
    Estimator::derived(name, move |mean| {
        let one_way = mean[2 * among].midpoint(mean[2 * among + 1]) / f64::from(places);
        1.0 + (mean[2 * index] - mean[2 * index + 1]) / one_way
    })
}

/// A study of net fluxes over the first few sweeps.
fn study(case: &Case, sweeps: u64, nets: Vec<Estimator>, resolution: f64) -> Study {
    let (geometry, period) = (case.geometry, case.scheme.period(case.geometry.edges()));
    let times: Vec<u64> = (0..=sweeps).map(|sweep| sweep * u64::from(case.stencil().span())).collect();
    let until = times[times.len() - 1];
    let quantities =
        nets.into_iter().map(|net| Quantity::relative("detailed-balance", net, until, resolution)).collect();
    let measure =
        move |ensemble: &mut dyn Ensemble| between(ensemble, &times, |pair, run| fluxes(geometry, period, pair, run));
    Study { map_edge: Places::new(period).edge as usize, ..Study::new(until, None, quantities, measure) }
}

/// Inversion about a bond's middle turns one way across it into the other, so their fluxes are equal at any time.
pub(super) fn by_place(case: &Case) -> Study {
    let period = case.scheme.period(case.geometry.edges());
    study(
        case,
        SWEEPS,
        BONDS.iter().enumerate().map(|(index, bond)| net(bond.0, index, ALL_LAYERS, period)).collect(),
        0.01,
    )
}

/// A random origin hides those, but not that bonds break more often than they form. The two are equal only in
/// equilibrium, which a random start is if bonds cost nothing.
pub(super) fn of_bonds(case: &Case) -> Study {
    Study {
        variants: vec![vec![("eps", Value::Real(0.0))]],
        ..study(case, 1, vec![net("bond_breaking", PAIRS, PAIRS, 1)], 0.002)
    }
}
