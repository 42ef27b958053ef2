//! Tries every comb, offset and shape on the lines of one feature.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::combs::{Comb, Shape};
use super::errors::{Errors, Filtered, Folded};
use super::lines::{Lines, Part};
use crate::stats::mean_and_error;

/// A pattern is preferred to one place, and borders to the lines beside them, unless these are that much clearer.
const SINGLE: f64 = 0.7;
const ON_LINES: f64 = 0.85;
/// The errors, by the scatter of its places, from which a departure repeats. Two places out of three give 2.
const REPEATED: f64 = 2.5;
/// A departure below this share is rounding.
const NEGLIGIBLE: f64 = 1e-5;

/// What a feature's lines are held to.
pub struct Search<'a> {
    pub lines: &'a Lines,
    pub combs: &'a [Comb],
    pub shapes: &'a [Shape],
    /// The lines at each end that are left out, beside a wall.
    pub margin: usize,
    /// What departures are shares of.
    pub scale: f64,
    /// The distance of the mean from the nearest value that it cannot pass.
    pub room: f64,
    /// The half lines by which the feature lies beyond its site.
    pub lag: isize,
    pub tolerance: f64,
    pub alpha: f64,
    /// The candidates of the whole search, which share that rate.
    pub candidates: f64,
}

/// One shape at one place.
#[derive(Debug, Clone)]
pub struct Candidate {
    pub shape: Shape,
    pub comb: Comb,
    pub alternates: bool,
    /// Its lines, each with its sign.
    pub places: Vec<(usize, f64)>,
    /// As a share, and the half width of its interval.
    pub departure: f64,
    pub margin: f64,
    /// The chance that the whole search finds one so far beyond the tolerance in sound data, at most.
    pub p_value: f64,
    /// Whether it lies on borders between lines, and not on lines.
    pub is_on_borders: bool,
    /// Whether its places agree, so that it is not the work of one.
    pub is_repeated: bool,
    pub is_significant: bool,
    /// Among one feature's candidates: how much of the profile it accounts for. Errors grow with a strong seam, and
    /// would blur that.
    fit: f64,
    /// Among those of different features: its departure over the plain error.
    pub clarity: f64,
}

impl Candidate {
    /// Its departure in some part of the data.
    pub fn within(&self, parts: &[Part]) -> f64 {
        let of_part =
            |means: &[f64]| self.places.iter().map(|&(line, sign)| sign * self.shape.at(means, line)).sum::<f64>();
        let weights: f64 = parts.iter().map(|part| part.0).sum();
        parts.iter().map(|(weight, means)| weight * of_part(means)).sum::<f64>() / weights / self.places.len() as f64
    }
}

impl Search<'_> {
    /// The strongest candidate, and a bound on every seam that repeats.
    pub fn run(&self) -> (Option<Candidate>, f64) {
        let (best, bound) = self.among(self.combs, self.candidates);
        // What proves a seam need not describe it best. Once it is proven, its comb's other shapes need not pay again.
        let described = best.as_ref().filter(|best| best.is_significant).and_then(|proof| {
            let clearest = self.among(std::slice::from_ref(&proof.comb), 1.0).0?;
            (clearest.is_repeated == proof.is_repeated).then_some(Candidate { p_value: proof.p_value, ..clearest })
        });
        (described.or(best), bound)
    }

    /// The same for some combs, where so many `candidates` share the false-alarm rate.
    fn among(&self, combs: &[Comb], candidates: f64) -> (Option<Candidate>, f64) {
        let (mut best, mut bound) = (None, NEGLIGIBLE);
        for &shape in self.shapes {
            let filtered = Filtered::new(self.lines, shape, self.margin);
            for comb in combs {
                let folded = Folded::new(&filtered, comb);
                for &sign in comb.signs() {
                    let reach = self.scan(&filtered, comb, &folded.errors(sign), candidates, &mut best);
                    bound = bound.max(if comb.teeth.len() > 1 { reach } else { 0.0 });
                }
            }
        }
        (best, bound)
    }

    /// Puts any better offset of a comb in `best`, and gives a bound on all.
    fn scan(
        &self,
        filtered: &Filtered,
        comb: &Comb,
        errors: &Errors,
        candidates: f64,
        best: &mut Option<Candidate>,
    ) -> f64 {
        let (student, sign) = (StudentsT::new(0.0, 1.0, errors.freedom).expect("there is some freedom"), errors.sign);
        let [sure, likely] = [self.alpha / 2.0 / candidates, self.alpha].map(|tail| -student.inverse_cdf(tail));
        let (is_on_borders, mut bound) = ((self.lag + isize::from(filtered.shape != Shape::Line)) % 2 != 0, 0f64);
        for found in &errors.offsets {
            let (size, least) = (found.departure.abs(), NEGLIGIBLE * self.scale);
            bound = bound.max((size + likely * found.plain_error) / self.scale);
            // Rare events have a long tail, which the variance of so many more of them covers.
            let error = (found.error * (1.0 + size / self.room).sqrt()).max(least);
            let t = (size - self.tolerance * self.scale) / error;
            let preference = if is_on_borders { 1.0 } else { ON_LINES };
            let fit = preference * if t > sure { size * found.teeth.sqrt() / filtered.shape.norm() } else { t / sure };
            let is_better = |fit| best.as_ref().is_none_or(|best| (best.is_significant, best.fit) < (t > sure, fit));
            if !is_better(fit) {
                continue;
            }
            let signed = |(number, tooth): (i32, &usize)| (tooth + found.offset, sign.powi(number));
            let places: Vec<_> =
                (0..).zip(&comb.teeth).map(signed).filter(|&(at, _)| filtered.used[at] > 0.0).collect();
            let over_places = mean_and_error(places.iter().map(|&(at, sign)| sign * filtered.whole[at]));
            let is_alone_between_walls = places.len() == 1 && self.margin > 0 && filtered.has_parts();
            let is_repeated = size >= REPEATED * over_places.error || is_alone_between_walls;
            let preference_of_places = if is_repeated || t <= sure { 1.0 } else { SINGLE };
            let candidate = Candidate {
                shape: filtered.shape,
                comb: comb.clone(),
                alternates: sign < 0.0,
                places: places.into_iter().map(|(at, sign)| (Comb::line(at, self.lines.means.len()), sign)).collect(),
                departure: found.departure / self.scale,
                margin: sure * error / self.scale,
                p_value: (2.0 * student.sf(t) * candidates).min(1.0),
                is_on_borders,
                is_repeated,
                is_significant: t > sure,
                fit: fit * preference_of_places,
                clarity: preference * preference_of_places * size / found.plain_error.max(least),
            };
            if is_better(candidate.fit) {
                *best = Some(candidate);
            }
        }
        bound
    }
}
