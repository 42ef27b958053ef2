//! A finding as a record holds it, and in words.

use spincheck_reports::{Estimate, Seam, signed_percent};

use super::combs::Shape;
use super::findings::{Finding, lag};
use super::search::Candidate;
use crate::audit::sites::{AXES, Sites};

/// The places that a sentence lists.
const LISTED: usize = 4;

/// Lines, or the borders that follow them, in the file's coordinates.
pub fn places(sites: &Sites, axis: usize, lines: impl Iterator<Item = isize>, are_borders: bool) -> Vec<String> {
    let (lattice, edge) = (&sites.lattice, sites.lattice.size[axis] as isize);
    let name = |line: isize| {
        ((lattice.origin[axis] + line.rem_euclid(edge) as f64 * lattice.spacing[axis]) * 1e4).round() / 1e4 + 0.0
    };
    let mut lines: Vec<_> = lines.map(|line| line.rem_euclid(edge)).collect();
    lines.sort_unstable();
    lines
        .into_iter()
        .map(|line| if are_borders { format!("{}|{}", name(line), name(line + 1)) } else { name(line).to_string() })
        .collect()
}

pub fn listed(seams: &[Seam]) -> String {
    let of_axis = |Seam { axis, places, .. }: &Seam| {
        let more = if places.len() > LISTED { format!(", … ({} in all)", places.len()) } else { String::new() };
        format!("{axis} = {}{more}", places[..places.len().min(LISTED)].join(", "))
    };
    seams.iter().map(of_axis).collect::<Vec<_>>().join(" and ")
}

impl Finding<'_> {
    pub fn effect(&self) -> Estimate {
        let Candidate { departure, margin, alternates, shape, .. } = self.best;
        let value =
            if alternates || self.task.segments > 1 || shape == Shape::Step { departure.abs() } else { departure };
        Estimate { value, low: value - margin, high: value + margin }
    }

    pub fn seams(&self, sites: &Sites) -> Vec<Seam> {
        let (best, feature) = (&self.best, self.task.measure.ledger.feature);
        let seam = |&axis: &usize| {
            let ahead = (lag(feature, axis) + isize::from(best.shape != Shape::Line)).div_euclid(2);
            Seam {
                axis: AXES[axis].into(),
                places: places(
                    sites,
                    axis,
                    best.places.iter().map(|place| place.0 as isize + ahead),
                    best.is_on_borders,
                ),
                period: best.comb.period,
                feature: feature.to_string(),
                is_step: best.shape == Shape::Step,
                alternates: best.alternates || self.task.segments > 1,
                effect: self.effect(),
                p_value: best.p_value,
            }
        };
        self.task.axes.iter().map(seam).collect()
    }

    pub fn sentence(&self, sites: &Sites) -> String {
        let (value, best) = (self.effect().value, &self.best);
        let size = match best.shape {
            Shape::Step => format!("steps by {}", &signed_percent(2.0 * value)[1..]),
            _ if best.alternates || self.task.segments > 1 => {
                format!("departs by ±{} in turn", &signed_percent(value)[1..])
            }
            _ => format!("departs by {}", signed_percent(value)),
        };
        let kind = if best.is_on_borders { "at the borders" } else { "on the lines" };
        let along = (self.task.segments > 1)
            .then(|| format!(", with the other sign in every second of {} stretches along them", self.task.segments));
        format!(
            "{} {size} {kind} {}{}",
            self.task.measure.ledger.feature,
            listed(&self.seams(sites)),
            along.unwrap_or_default()
        )
    }
}
