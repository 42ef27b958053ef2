//! Averages over time, after the first eighth of each run, or after its first half if it still drifts then.
//!
//! A drift that is too small to prove can still part two sides. So it is carried on as the slowest usual relaxation
//! would, as 1/√t, and no bias is declared that this could undo.

use super::point::{PRINTING, Pair, Point};
use super::side::{Column, Sums};
use crate::stats::{FEWEST_POOLED, MIN_RUNS, Measurement, Reading, Runs, correlated, mean_and_error};

/// The part of a run that is left out, and how many times the drift between the halves of the rest is still to come.
const WINDOWS: [(usize, f64); 2] = [(8, 2.2), (2, 5.9)];
/// The errors from which a drift is taken for real.
const DRIFTING: f64 = 3.5;
/// The deviations from which a frozen value cannot be a sound one.
const FROZEN: f64 = 10.0;

/// A column that has settled.
pub struct Level {
    reading: Reading,
    deviation: f64,
    /// How far its mean might yet move.
    to_come: f64,
}

fn mean(blocks: &[Sums], is_signed: bool) -> f64 {
    let all = blocks.iter().fold(Sums::default(), |all, &sums| all + sums);
    (if is_signed { all.signed } else { all.absolute }) / all.count
}

/// Each run's average over its second half.
fn run_means(column: &Column, is_signed: bool) -> Vec<f64> {
    column.blocks(2).iter().map(|blocks| mean(blocks, is_signed)).collect()
}

fn is_frozen(column: &Column) -> bool {
    let means: Vec<_> = column.blocks(WINDOWS[0].0).concat().chunks(1).map(|block| mean(block, true)).collect();
    means.len() >= MIN_RUNS && means.iter().all(|mean| *mean == means[0])
}

impl Level {
    pub fn of(column: &Column, is_signed: bool, alpha: f64) -> Option<Self> {
        WINDOWS.into_iter().find_map(|(parts, reach)| {
            let runs = column.blocks(parts);
            let means: Vec<_> = runs.iter().map(|blocks| mean(blocks, is_signed)).collect();
            let halves = runs.iter().filter(|blocks| blocks.len() > 1).map(|blocks| blocks.split_at(blocks.len() / 2));
            let drifts: Vec<_> = halves.map(|(early, late)| mean(late, is_signed) - mean(early, is_signed)).collect();
            let mut drift = mean_and_error(drifts.into_iter());
            let reading = if runs.len() >= MIN_RUNS {
                Reading::new(&Runs::new(1, &means), &|mean| mean[0], f64::INFINITY, alpha)
            } else {
                let series: Vec<Vec<_>> =
                    runs.iter().map(|blocks| blocks.chunks(1).map(|block| mean(block, is_signed)).collect()).collect();
                correlated(&series, alpha).inspect(|reading| {
                    // A drift inflates this error itself, and only several runs show it apart from that.
                    drift.error = (2.0 * reading.measurement.error).min(if runs.len() >= FEWEST_POOLED {
                        drift.error
                    } else {
                        f64::MAX
                    });
                })?
            };
            let (all, to_come) = (runs.concat(), if drift.mean.is_finite() { reach * drift.mean } else { 0.0 });
            let squares =
                all.iter().map(|sums| sums.squares).sum::<f64>() / all.iter().map(|sums| sums.count).sum::<f64>();
            let deviation = (squares - mean(&all, is_signed).powi(2)).max(0.0).sqrt();
            let is_drifting = drift.mean.abs() > DRIFTING * drift.error;
            (!is_drifting).then_some(Self { reading, deviation, to_come })
        })
    }

    /// Whether a column has settled, in size at least.
    pub fn exists(column: &Column) -> bool {
        column.is_conserved() || [true, false].into_iter().any(|is_signed| Self::of(column, is_signed, 0.05).is_some())
    }

    fn straddles_zero(&self) -> bool {
        self.reading.measurement.mean.abs() < self.deviation
    }
}

/// What is known of the other side's column beyond its runs.
#[derive(Clone, Default)]
pub struct Known<'a> {
    pub exact: Option<f64>,
    /// The same column in runs from a random start, some of which may be trapped.
    pub quenched: Vec<Column<'a>>,
}

/// A run that keeps to one sign of an order parameter is as sound as one that keeps to the other. So where a column
/// takes both, its size is compared, unless both sides change sign freely.
pub fn is_signed(Pair { own, other, .. }: &Pair, is_symmetric: bool) -> bool {
    let is_free = |column: &Column| Level::of(column, true, 0.05).is_some_and(|level| level.straddles_zero());
    !is_symmetric || is_free(own) && is_free(other)
}

/// How far beyond the usual runs those of a random start are stuck, as in stripes, downwards and upwards.
fn trapped(usual: &[f64], quenched: &[f64]) -> [f64; 2] {
    let Measurement { mean, error } = mean_and_error(usual.iter().copied());
    let mut distances: Vec<_> = quenched.iter().map(|own| (own - mean).abs()).collect();
    distances.sort_by(f64::total_cmp);
    // Slower kinetics scatter more. The nearest quarter of normal numbers reaches 0.32 deviations.
    let deviation =
        (error * (usual.len() as f64).sqrt()).max(distances.get(distances.len() / 4).map_or(0.0, |near| near / 0.32));
    let strays = quenched.iter().map(|own| own - mean).filter(|away| away.abs() > 6.0 * deviation);
    strays.fold([0.0; 2], |[low, high], away| [low.min(1.5 * away), high.max(1.5 * away)])
}

pub fn point(index: usize, pair: &Pair, known: &Known, is_symmetric: bool, alpha: f64) -> Point {
    let (is_signed, is_fixed) = (is_signed(pair, is_symmetric), pair.own.is_conserved() && pair.other.is_conserved());
    let own = Level::of(&pair.own, is_signed, alpha);
    let other = Level::of(&pair.other, is_signed, alpha);
    let deviation = other.as_ref().or(own.as_ref()).map_or(0.0, |level| level.deviation);
    let other = known.exact.map(|exact| Level { reading: Reading::exact(exact), deviation, to_come: 0.0 }).or(other);
    let measured = |level: &Option<Level>, column| match level {
        Some(level) => level.reading.measurement,
        None => Measurement { error: f64::NAN, ..mean_and_error(run_means(column, is_signed).into_iter()) },
    };
    let (own_value, other_value) = (measured(&own, &pair.own), measured(&other, &pair.other));
    let margin = match (&own, &other) {
        // A column that has frozen is as good as one measurement.
        (None, Some(other)) if is_frozen(&pair.own) && !pair.other.is_conserved() => Ok(FROZEN * other.deviation),
        (None, _) => Err("has not settled, or its runs are too short or disagree"),
        (_, None) => Err("has not settled in the reference, or its runs are too short or disagree"),
        (Some(own), Some(other)) => {
            own.reading.difference(&other.reading).map(|found| found.high - found.value).ok_or("hardly ever varies")
        }
    };
    let to_come = |level: &Option<Level>| level.as_ref().map_or(0.0, |level| level.to_come);
    let (own_move, other_move) = (to_come(&own), -to_come(&other));
    let of_runs = |quenched| trapped(&run_means(&pair.other, is_signed), &run_means(quenched, is_signed));
    let stuck =
        known.quenched.iter().map(of_runs).fold([0.0; 2], |[low, high], own| [own[0].min(low), own[1].max(high)]);
    Point {
        pair: index,
        name: if is_signed { pair.own.name.clone() } else { format!("|{}|", pair.own.name) },
        time: None,
        own: own_value,
        other: other_value,
        deviation,
        margin: margin.map(|margin| margin + PRINTING * other_value.mean.abs()),
        leeway: [
            own_move.min(0.0) + other_move.min(0.0) - stuck[1],
            own_move.max(0.0) + other_move.max(0.0) - stuck[0],
        ],
        is_fixed: is_fixed && margin.is_err(),
        is_main: pair.is_main,
    }
}
