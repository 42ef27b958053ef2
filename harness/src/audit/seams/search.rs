//! Tries every comb, offset and shape on the lines of one feature.
//!
//! A departure's error is the largest that any way of dividing the data gives: strips, stretches of time, groups of
//! runs, and the comb's teeth. Frames that are alike thus leave the strips to decide, and long structures the frames.
//! Without a seam all offsets have the same error, so it is pooled over them, but never taken below the offset's own.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::combs::{Comb, Shape};
use super::ledger::{GROUPS, Lines, Part};
use crate::stats::mean_and_error;

/// Fewer strips than this give no error.
const MIN_STRIPS: usize = 4;
/// The neighbouring offsets that share most of their lines.
const OVERLAP: f64 = 3.0;
/// The most that neighbouring parts are taken to be correlated.
const MAX_CORRELATION: f64 = 0.8;
/// A departure below this share is rounding.
const NEGLIGIBLE: f64 = 1e-5;

/// What a feature's lines are held to.
pub struct Search<'a> {
    pub lines: &'a Lines,
    pub combs: &'a [Comb],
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
    /// Above 1, it is significant.
    pub strength: f64,
}

/// Its preference in ranking: a pattern over one place, and borders over the lines beside them.
fn rank(strength: f64, is_repeated: bool, is_on_borders: bool) -> (bool, f64) {
    (strength > 1.0, strength * if is_repeated { 1.0 } else { 0.7 } * if is_on_borders { 1.0 } else { 0.85 })
}

impl Candidate {
    pub fn rank(&self) -> (bool, f64) {
        rank(self.strength, self.is_repeated, self.is_on_borders)
    }

    /// Its departure in some part of the data.
    pub fn within(&self, parts: &[Part]) -> f64 {
        let of_part =
            |means: &[f64]| self.places.iter().map(|&(line, sign)| sign * self.shape.at(means, line)).sum::<f64>();
        let weights: f64 = parts.iter().map(|part| part.0).sum();
        parts.iter().map(|(weight, means)| weight * of_part(means)).sum::<f64>() / weights / self.places.len() as f64
    }
}

/// The variance of the sum of some parts' residuals at each offset, and the pooled one for a tooth.
fn variances(parts: &[[Vec<f64>; 2]], sign: f64, teeth: &[f64]) -> (Vec<f64>, f64) {
    let count = parts.len() as f64;
    let (mut own, mut last, mut products) = (vec![0.0; teeth.len()], vec![0.0; teeth.len()], 0.0);
    for [even, odd] in parts.iter().filter(|_| count > 1.0) {
        for offset in 0..teeth.len() {
            let residual = even[offset] + sign * odd[offset];
            own[offset] += residual * residual * count / (count - 1.0);
            products += residual * std::mem::replace(&mut last[offset], residual) * count / (count - 1.0);
        }
    }
    let squares: f64 = own.iter().sum();
    let correlation = (products / squares.max(f64::MIN_POSITIVE)).clamp(0.0, MAX_CORRELATION);
    (own, squares / teeth.iter().sum::<f64>() * (1.0 + correlation) / (1.0 - correlation))
}

impl Search<'_> {
    /// The strongest candidate, and a bound on every seam that repeats.
    pub fn run(&self) -> (Option<Candidate>, f64) {
        let Lines { means, strips, stretches, groups } = self.lines;
        let (edge, has_runs, has_strips) = (means.len(), groups.len() == GROUPS, strips.len() >= MIN_STRIPS);
        let line = |at: usize| (at + edge - Comb::LEAD) % edge;
        let is_used = |at: usize| (self.margin..edge - self.margin).contains(&line(at));
        let used: Vec<_> = (0..edge + Comb::LEAD).map(|at| f64::from(is_used(at))).collect();
        let (mut best, mut bound) = (None::<Candidate>, 0f64);
        for shape in Shape::ALL {
            let filtered =
                |means: &[f64]| (0..used.len()).map(|at| used[at] * shape.at(means, line(at))).collect::<Vec<_>>();
            let whole = filtered(means);
            let residuals = |(weight, means): &Part| {
                filtered(means).iter().zip(&whole).map(|(own, whole)| weight * (own - whole)).collect::<Vec<_>>()
            };
            // With many runs, a seam that comes and goes in time is no sign of chance.
            let divisions = [strips, groups, stretches].into_iter().take(if has_runs { 2 } else { 3 });
            let divisions: Vec<Vec<_>> = divisions.map(|parts| parts.iter().map(residuals).collect()).collect();
            let squares: Vec<_> = whole.iter().map(|value| value * value).collect();
            let is_on_borders = (self.lag + isize::from(shape != Shape::Line)) % 2 != 0;
            for comb in self.combs {
                let (sums, counts) = (comb.fold(&whole), comb.fold(&used));
                let teeth: Vec<_> = counts[0].iter().zip(&counts[1]).map(|(even, odd)| even + odd).collect();
                let between = between_teeth(&sums, &counts, &comb.fold(&squares));
                let folded: Vec<Vec<_>> =
                    divisions.iter().map(|parts| parts.iter().map(|part| comb.fold(part)).collect()).collect();
                let offsets = || (0..comb.period).filter(|&offset| teeth[offset] > 0.0);
                for &sign in comb.signs() {
                    let sum = |offset: usize| sums[0][offset] + sign * sums[1][offset];
                    let found: Vec<_> = folded.iter().map(|parts| variances(parts, sign, &teeth)).collect();
                    let mut pooled = found.iter().map(|found| found.1).fold(0.0, f64::max);
                    let parts = match between {
                        _ if has_runs => GROUPS as f64 - 1.0,
                        _ if has_strips => strips.len() as f64 - 1.0,
                        Some((variance, parts)) => {
                            pooled = pooled.max(variance);
                            parts
                        }
                        None => {
                            pooled = pooled.max(typical(offsets().map(|offset| sum(offset).powi(2) / teeth[offset])));
                            0.5
                        }
                    };
                    let freedom = parts * (offsets().count() as f64 / OVERLAP).max(1.0);
                    let student = StudentsT::new(0.0, 1.0, freedom).expect("there is some freedom");
                    let [sure, likely] =
                        [self.alpha / 2.0 / self.candidates, self.alpha].map(|tail| -student.inverse_cdf(tail));
                    for offset in offsets() {
                        let (count, departure) = (teeth[offset], sum(offset) / teeth[offset]);
                        if comb.teeth.len() > 1 {
                            bound = bound.max((departure.abs() + likely * (pooled / count).sqrt()) / self.scale);
                        }
                        let least = pooled.max(between.map_or(0.0, |between| between.0)) * count;
                        let variance =
                            found.iter().map(|found| found.0[offset]).fold(least, f64::max) / (count * count);
                        // Rare events have a long tail, which the variance of so many more of them covers.
                        let error =
                            (variance * (1.0 + departure.abs() / self.room)).sqrt().max(NEGLIGIBLE * self.scale);
                        let t = (departure.abs() - self.tolerance * self.scale) / error;
                        if best.as_ref().is_some_and(|best| best.rank() >= rank(t / sure, true, is_on_borders)) {
                            continue;
                        }
                        let signed = |(number, tooth): (i32, &usize)| (tooth + offset, sign.powi(number));
                        let places: Vec<_> =
                            (0..).zip(&comb.teeth).map(signed).filter(|&(at, _)| is_used(at)).collect();
                        let over_places = mean_and_error(places.iter().map(|&(at, sign)| sign * whole[at]));
                        let is_alone_between_walls = places.len() == 1 && self.margin > 0 && (has_strips || has_runs);
                        let candidate = Candidate {
                            shape,
                            comb: comb.clone(),
                            alternates: sign < 0.0,
                            places: places.into_iter().map(|(at, sign)| (line(at), sign)).collect(),
                            departure: departure / self.scale,
                            margin: sure * error / self.scale,
                            p_value: (2.0 * student.sf(t) * self.candidates).min(1.0),
                            is_on_borders,
                            is_repeated: departure.abs() >= 2.0 * over_places.error || is_alone_between_walls,
                            strength: t / sure,
                        };
                        if best.as_ref().is_none_or(|best| best.rank() < candidate.rank()) {
                            best = Some(candidate);
                        }
                    }
                }
            }
        }
        (best, bound)
    }
}

/// The variance of a tooth about the mean of the even or the odd ones, and its freedom at one offset, if it has any.
fn between_teeth(sums: &[Vec<f64>; 2], counts: &[Vec<f64>; 2], squares: &[Vec<f64>; 2]) -> Option<(f64, f64)> {
    let (mut residual, mut freedom) = (0.0, 0.0);
    for ((sum, count), squares) in sums.iter().flatten().zip(counts.iter().flatten()).zip(squares.iter().flatten()) {
        residual += squares - sum * sum / count.max(1.0);
        freedom += (count - 1.0).max(0.0);
    }
    (freedom > 0.0).then(|| (residual.max(0.0) / freedom, (freedom / sums[0].len() as f64).max(0.5)))
}

/// The variance of normal numbers, from the median of their squares, which a few seams among them hardly move.
fn typical(squares: impl Iterator<Item = f64>) -> f64 {
    let mut squares: Vec<_> = squares.collect();
    squares.sort_by(f64::total_cmp);
    squares.get(squares.len() / 2).map_or(0.0, |median| median / 0.455)
}
