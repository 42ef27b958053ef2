//! Borders that are never updated. They can freeze a whole lattice into a pattern that looks like order, but no order
//! leaves a grid of lines untouched between cells that change.

use spincheck_reports::{Estimate, Seam};

use super::Seams;
use super::lines::Floor;
use super::wording::places;
use crate::audit::sites::{AXES, Feature, GRADED_BONDS, Sites};

/// The changes of a line, for each of its sites and in all, from which it is surely alive.
const LIVELY: [f64; 2] = [0.25, 30.0];
/// A pinned surface soon stops. There it is enough that scattered changes would miss the lines with no more chance.
const BY_CHANCE: f64 = 1e-12;

/// The dead lines along each axis, if all have some.
pub fn lines(seams: &Seams, sites: &Sites, floor: &Floor, axes: &[usize]) -> Option<Vec<Seam>> {
    let bonds = seams.ledger(Feature::Unlike(*sites.steps.first()?))?;
    let unlike = bonds.totals(0).iter().sum::<f64>() / bonds.frames() / sites.count;
    let is_surface = seams.kinds.len() > 2 && unlike >= GRADED_BONDS;
    let of_axis = |&axis: &usize| {
        let (changes, edge) = (seams.ledger(Feature::Changed)?.totals(axis), sites.lattice.size[axis]);
        let is_dead =
            |period: usize, line: usize| changes[line % period..].iter().step_by(period).all(|&count| count == 0.0);
        let period = (4..=edge / 2)
            .find(|&period| edge.is_multiple_of(period) && (0..period).any(|line| is_dead(period, line)))?;
        let dead: Vec<_> = (0..edge).filter(|&line| is_dead(period, line)).map(|line| line as isize).collect();
        let lively = (LIVELY[0] * sites.count / edge as f64).max(LIVELY[1]);
        let is_lively = 2 * changes.iter().filter(|&&count| count >= lively).count() >= edge;
        let chance = (1.0 - dead.len() as f64 / edge as f64).powf(changes.iter().sum());
        let is_pinned = is_surface
            && chance < BY_CHANCE
            && changes.chunks(period).all(|cell| cell.iter().any(|&count| count > 0.0));
        (is_lively || is_pinned).then(|| Seam {
            axis: AXES[axis].into(),
            places: places(sites, axis, dead.into_iter(), false),
            period,
            feature: Feature::Changed.to_string(),
            effect: Estimate { value: -1.0, low: -1.0, high: -1.0 },
            ..Seam::default()
        })
    };
    axes.iter()
        .map(of_axis)
        .collect::<Option<_>>()
        .filter(|_| axes.len() > 1 && !sites.lattice.is_binned && !floor.totals.concat().contains(&0.0))
}
