//! The departures of a comb at each offset, and their errors.
//!
//! A departure's error is the largest that any way of dividing the data gives: strips, stretches of time, groups of
//! runs, and the comb's teeth. Frames that are alike thus leave the strips to decide, and long structures the frames.
//! Without a seam all offsets have the same error, so it is pooled over them, but never taken below the offset's own.

use super::combs::{Comb, Shape};
use super::ledger::GROUPS;
use super::lines::{Lines, Part};

/// Fewer strips than this give no error.
const MIN_STRIPS: usize = 4;
/// The neighbouring offsets that share most of their lines.
const OVERLAP: f64 = 3.0;
/// The ratio within which one variance explains another.
const EXPLAINED: f64 = 1.5;
/// The offsets that one seam shows at.
const SEAM_WIDTH: usize = 7;
/// The most that neighbouring parts are taken to be correlated.
const MAX_CORRELATION: f64 = 0.8;

/// A shape's departure at each line, from the comb's lead on.
pub struct Filtered<'a> {
    lines: &'a Lines,
    pub shape: Shape,
    /// 1 for a line that counts, and 0 for one beside a wall.
    pub used: Vec<f64>,
    pub whole: Vec<f64>,
    /// For each way of dividing the data, what each part adds to the error of the whole.
    residuals: Vec<Vec<Vec<f64>>>,
}

impl<'a> Filtered<'a> {
    pub fn new(lines: &'a Lines, shape: Shape, margin: usize) -> Self {
        let edge = lines.means.len();
        let is_used = |at: usize| (margin..edge - margin).contains(&Comb::line(at, edge));
        let used: Vec<_> = (0..edge + Comb::LEAD).map(|at| f64::from(is_used(at))).collect();
        let filtered = |means: &[f64]| {
            let mean = means[margin..edge - margin].iter().sum::<f64>() / (edge - 2 * margin) as f64;
            let level = if shape == Shape::Band { mean } else { 0.0 };
            (0..used.len()).map(|at| used[at] * (shape.at(means, Comb::line(at, edge)) - level)).collect::<Vec<_>>()
        };
        let whole = filtered(&lines.means);
        let residual = |(weight, means): &Part| {
            filtered(means).iter().zip(&whole).map(|(own, whole)| weight * (own - whole)).collect()
        };
        // With many runs, a seam that comes and goes in time is no sign of chance.
        let divisions = [&lines.strips, &lines.groups, &lines.stretches]
            .into_iter()
            .take(if lines.groups.len() == GROUPS { 2 } else { 3 });
        Self {
            residuals: divisions.map(|parts| parts.iter().map(residual).collect()).collect(),
            lines,
            shape,
            used,
            whole,
        }
    }

    /// The freedom at one offset, if there are enough runs or strips to give an error by themselves.
    fn freedom(&self) -> Option<f64> {
        let counts = [(self.lines.groups.len(), GROUPS), (self.lines.strips.len(), MIN_STRIPS)];
        counts.into_iter().find(|(count, needed)| count >= needed).map(|(count, _)| count as f64 - 1.0)
    }

    pub fn has_parts(&self) -> bool {
        self.freedom().is_some()
    }
}

/// Those, summed over a comb's even teeth and over its odd ones.
pub struct Folded {
    sums: [Vec<f64>; 2],
    teeth: Vec<f64>,
    residuals: Vec<Vec<[Vec<f64>; 2]>>,
    between: Option<(f64, f64)>,
    freedom: Option<f64>,
}

pub struct Offset {
    pub offset: usize,
    pub teeth: f64,
    pub departure: f64,
    /// Pooled over offsets, and the largest of all.
    pub plain_error: f64,
    pub error: f64,
}

pub struct Errors {
    pub sign: f64,
    pub offsets: Vec<Offset>,
    pub freedom: f64,
}

impl Folded {
    pub fn new(filtered: &Filtered, comb: &Comb) -> Self {
        let (sums, counts) = (comb.fold(&filtered.whole), comb.fold(&filtered.used));
        let squares: Vec<_> = filtered.whole.iter().map(|value| value * value).collect();
        Self {
            teeth: counts[0].iter().zip(&counts[1]).map(|(even, odd)| even + odd).collect(),
            residuals: filtered
                .residuals
                .iter()
                .map(|parts| parts.iter().map(|part| comb.fold(part)).collect())
                .collect(),
            between: between_teeth(&sums, &counts, &comb.fold(&squares)),
            freedom: filtered.freedom(),
            sums,
        }
    }

    /// With the odd teeth multiplied by `sign`.
    pub fn errors(&self, sign: f64) -> Errors {
        let Self { sums: [even, odd], teeth, between, .. } = self;
        let (sum, offsets) =
            (|offset: usize| even[offset] + sign * odd[offset], (0..teeth.len()).filter(|&offset| teeth[offset] > 0.0));
        let found: Vec<_> = self.residuals.iter().map(|parts| variances(parts, sign, teeth)).collect();
        // A ring has no strips, and only its other lines tell how one scatters.
        let (along, freedom) = match (self.freedom, *between) {
            (Some(freedom), _) => (0.0, freedom),
            (_, Some(between)) => between,
            _ => (typical(offsets.clone().map(|offset| sum(offset).powi(2) / teeth[offset])), 0.5),
        };
        let of_parts = found.iter().map(|found| found.1).fold(0.0, f64::max);
        // If they scatter no more than its stretches of time explain, those count too.
        let stretches = self.residuals.last().filter(|_| self.freedom.is_none() && along <= EXPLAINED * of_parts);
        let freedom = stretches.map_or(freedom, |parts| freedom.max((parts.len() as f64 - 1.0) / 2.0));
        let pooled = of_parts.max(along);
        let at = |offset: usize| {
            let (count, least) = (teeth[offset], pooled.max(between.map_or(0.0, |between| between.0)));
            let variance = found.iter().map(|found| found.0[offset]).fold(least * count, f64::max);
            Offset {
                offset,
                teeth: count,
                departure: sum(offset) / count,
                plain_error: (pooled / count).sqrt(),
                error: variance.sqrt() / count,
            }
        };
        Errors {
            sign,
            freedom: freedom * (offsets.clone().count() as f64 / OVERLAP).max(1.0),
            offsets: offsets.map(at).collect(),
        }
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

/// The variance of a tooth about the mean of the even or the odd ones, and its freedom at one offset, if it has any.
fn between_teeth(sums: &[Vec<f64>; 2], counts: &[Vec<f64>; 2], squares: &[Vec<f64>; 2]) -> Option<(f64, f64)> {
    let (mut residual, mut freedom) = (0.0, 0.0);
    for ((sum, count), squares) in sums.iter().flatten().zip(counts.iter().flatten()).zip(squares.iter().flatten()) {
        residual += squares - sum * sum / count.max(1.0);
        freedom += (count - 1.0).max(0.0);
    }
    (freedom > 0.0).then(|| (residual.max(0.0) / freedom, (freedom / sums[0].len() as f64).max(0.5)))
}

/// The variance of numbers from their squares, which a seam among them hardly moves: by the median if they are normal,
/// and by all but the largest if most are zero.
fn typical(squares: impl Iterator<Item = f64>) -> f64 {
    let mut squares: Vec<_> = squares.collect();
    squares.sort_by(f64::total_cmp);
    let rest = &squares[..squares.len().saturating_sub(SEAM_WIDTH)];
    squares
        .get(squares.len() / 2)
        .map_or(0.0, |median| median / 0.455)
        .max(rest.iter().sum::<f64>() / rest.len() as f64)
}
