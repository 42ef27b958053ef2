//! Recoil mixing: exchanges over a distance r with the density e^(−r/λ), in any direction, and their check.
//!
//! The check watches the kernels with the hops switched off. Each site that has been emptied then marks a jump, whose
//! other end is among the sites nearby that have been filled.

use spincheck_kernels::Bits;
use spincheck_kernels::grid::Recoil;

use super::Case;
use super::geometry::{Geometry, ball};
use crate::seam::set_bits;
use crate::study::between;
use crate::{Ensemble, Estimator, Quantity, Study, Value};

/// Chances come in units of 2⁻³¹, and there are hundreds of displacements to share a jump's among.
pub(super) const SMALLEST_RATE: f64 = 1e-6;
const STEPS: u64 = 16;
/// Distances are summed in units of one over this.
const SCALE: f64 = 65_536.0;

/// Every displacement between two sites up to `r_max`, with its length. The second half mirrors the first.
fn displacements(case: &Case) -> Vec<([i32; 3], f64)> {
    let joins_sites = |&(step, length): &([i32; 3], f64)| step.iter().sum::<i32>() % 2 == 0 && length > 0.0;
    ball(case.params.real("r_max"), [u32::MAX; 3]).filter(joins_sites).collect()
}

pub(super) fn of<const D: usize>(case: &Case) -> Option<Recoil<D>> {
    let (rate, lambda) = (case.params.real("recoil"), case.params.real("lambda"));
    (rate > 0.0).then(|| {
        let all = displacements(case);
        // The sites at a distance grow as its square.
        let weighted = |&(step, length): &([i32; 3], f64)| {
            (std::array::from_fn(|axis| step[axis]), libm::exp(-length / lambda) / (length * length))
        };
        Recoil {
            rate,
            displacements: all[..all.len() / 2].iter().map(weighted).collect(),
            drops: case.params.is("filter", "drop"),
        }
    })
}

/// For all emptied sites, and then for those beside the edge of a part: their number; and how many sites near them
/// were filled, and how far away, less what unrelated jumps would give.
fn jumps(geometry: Geometry, near: &[([i32; 3], f64)], part: u32, [then, now]: [&Bits; 2], run: u32) -> Vec<i128> {
    let changed = |row| then.row(run, row).iter().zip(now.row(run, row));
    let emptied = |row| changed(row).map(|(then, now)| then & !now);
    let all: u32 = (0..now.rows()).flat_map(emptied).map(u32::count_ones).sum();
    let unrelated = f64::from(all.saturating_sub(1)) / geometry.sites();
    now.sum_rows(6, |row, sums| {
        let [y, z] = geometry.place(row);
        for site in set_bits(emptied(row)).map(|x| [x, y, z]) {
            let mut found = [1.0, 0.0, 0.0];
            for &(step, length) in near {
                let (row, x) = geometry.moved(site, step);
                let excess = f64::from(now.get(run, row, x) & !then.get(run, row, x)) - unrelated;
                (found[1], found[2]) = (found[1] + excess, found[2] + excess * length);
            }
            let is_at_edge = site.iter().any(|coordinate| (coordinate + 1) % part < 2);
            sums.iter_mut()
                .zip(found.iter().cycle())
                .take(if is_at_edge { 6 } else { 3 })
                .for_each(|(sum, value)| *sum += (value * SCALE).round() as i128);
        }
    })
}

pub(super) fn study(case: &Case) -> Study {
    let (geometry, near) = (case.geometry, displacements(case));
    let part = of::<3>(case).and_then(|recoil| recoil.tile(geometry.size)).unwrap_or(geometry.size[0]) / 2;
    let at_edge = 1.0 - (1.0 - 2.0 / f64::from(part)).powi(3);
    let parts = [("rate", "range", 0, 1.0, 0.03), ("rate_at_edge", "range_at_edge", 3, at_edge, 0.05)];
    let quantities = parts.into_iter().flat_map(|(rate, range, first, share, resolution)| {
        // With half the sites occupied, every other jump empties one.
        let sites = SCALE * geometry.sites() * share * STEPS as f64 / 2.0;
        [
            Estimator::derived(rate, move |mean| mean[first] / sites),
            Estimator::derived(range, move |mean| mean[first + 2] / mean[first + 1]),
        ]
        .map(|estimator| Quantity::relative("recoil", estimator, STEPS, resolution))
    });
    let times: Vec<u64> = (0..=STEPS).collect();
    let measure = move |ensemble: &mut dyn Ensemble| {
        between(ensemble, &times, |pair, run| jumps(geometry, &near, part, pair, run))
    };
    let settings = vec![
        ("thermal", Value::Choice("off")),
        ("start", Value::Choice("random")),
        ("c", Value::Real(0.5)),
        ("inert", Value::Real(0.0)),
        ("attracting", Value::Real(0.0)),
    ];
    Study { variants: vec![settings], ..Study::new(STEPS, case.scheme.reference(), quantities.collect(), measure) }
}
