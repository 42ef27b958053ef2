//! Timings from different processes, which differ by more than the samples within one of them do.

use spincheck_reports::{Estimate, Timing};
use statrs::distribution::{ContinuousCDF, Normal};
use statrs::statistics::{Data, Median};

/// The standard deviation of a time from process to process on a quiet machine, unless the data show more.
pub const PROCESS_NOISE: f64 = 0.02;
/// Clocks tick too coarsely to tell a smaller interference from none.
const IDLE: f64 = 0.03;

/// The number of standard errors that is exceeded with this chance.
pub fn errors_for(chance: f64) -> f64 {
    -Normal::standard().inverse_cdf(chance)
}

/// The relative standard error behind a 95% interval.
pub fn relative_error(Estimate { low, high, .. }: Estimate) -> f64 {
    (high / low).ln().abs() / (2.0 * errors_for(0.025))
}

/// The share of the CPU that others are known to have taken.
pub fn interference(timing: &Timing) -> f64 {
    (timing.interference.unwrap_or_default() - IDLE).max(0.0)
}

/// The relative error of a timing within its process. A busy machine adds to it. So does a drift, since the figure then
/// depends on the steps that happened to be timed.
pub fn error_within(timing: &Timing) -> f64 {
    let per_step = timing.seconds_per_step();
    let drift = per_step.first().zip(per_step.last()).map(|(first, last)| (last / first).ln());
    let drift = drift.filter(|drift| timing.drifting && drift.is_finite()).unwrap_or_default();
    relative_error(timing.updates_per_s).hypot(interference(timing) / 4.0).hypot(drift)
}

/// A ratio from its logarithm, with a 95% interval.
pub fn ratio(logarithm: f64, error: f64) -> Estimate {
    let [value, low, high] = [0.0, -1.0, 1.0].map(|side| (logarithm + side * errors_for(0.025) * error).exp());
    Estimate { value, low, high }
}

/// Where a level changes, in a history of logarithms with their errors within each process: the first place of each new
/// level, and the step to it. A lone stray between two points is no change.
///
/// The levels are those of least squares, with a price on each step that noise alone pays with the chance `alpha`.
pub fn changes(history: &[(f64, f64)], noise: f64, alpha: f64) -> Vec<(usize, f64)> {
    let count = history.len();
    let steps: Vec<_> = history.windows(2).map(|pair| (pair[1].0 - pair[0].0).abs()).collect();
    // Half of all differences of two normal values lie within 0.954 of their standard deviation.
    let noise = if count > 5 { noise.max(Data::new(steps).median() / 0.954) } else { noise };
    let mut sums = vec![[0.0; 3]];
    for (place, &(own, error)) in history.iter().enumerate() {
        let around = place.checked_sub(1).and_then(|before| history.get(before..place + 2));
        let value = around.map_or(own, |around| own.clamp(around[0].0.min(around[2].0), around[0].0.max(around[2].0)));
        let (weight, last) = ((noise * noise + error * error).max(1e-12).recip(), sums[place]);
        let value = value - history[0].0;
        sums.push([last[0] + weight, last[1] + weight * value, last[2] + weight * value * value]);
    }
    let over = |start: usize, end: usize| [0, 1, 2].map(|power| sums[end][power] - sums[start][power]);
    let (price, mut best) = (errors_for(alpha / (2 * count) as f64).powi(2), vec![(0.0, 0)]);
    for end in 1..=count {
        let cost = |start: usize| {
            let [weight, sum, squares] = over(start, end);
            (best[start].0 + squares - sum * sum / weight + price, start)
        };
        best.push((0..end).map(cost).min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a start"));
    }
    let mut edges: Vec<_> = std::iter::successors(Some(count), |&end| (end > 0).then(|| best[end].1)).collect();
    edges.reverse();
    let level = |start, end| over(start, end)[1] / over(start, end)[0];
    edges.windows(3).map(|edges| (edges[1], level(edges[1], edges[2]) - level(edges[0], edges[1]))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::reading::tests::exponentials;

    fn found(seed: u32, level: impl Fn(usize) -> f64) -> Vec<usize> {
        let draws: Vec<_> = exponentials(seed, 40 * 4).collect();
        let noise = draws.chunks(4).map(|draws| 0.01 * (draws[0] + draws[1] - draws[2] - draws[3]));
        let history: Vec<_> = noise.enumerate().map(|(place, noise)| (level(place) + noise, 0.0)).collect();
        changes(&history, PROCESS_NOISE, 0.001).into_iter().map(|(place, _)| place).collect()
    }

    #[test]
    fn a_step_and_a_dip_are_found_where_they_begin_and_a_stray_is_not() {
        for seed in 0..20 {
            assert_eq!(found(seed, |place| if place == 9 { -0.5 } else { 0.0 }), [0; 0]);
            assert_eq!(found(seed, |place| if place >= 25 { -0.2 } else { 0.0 }), [25]);
            assert_eq!(found(seed, |place| if (10..13).contains(&place) { -0.3 } else { 0.0 }), [10, 13]);
        }
    }
}
