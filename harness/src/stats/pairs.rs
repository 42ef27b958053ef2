//! Paired timings that are looked at after every pair.
//!
//! Each value is the logarithm of a new time over the old one next to it. Their median gets a confidence sequence
//! (Robbins, 1970): intervals that all hold at once, so sampling may stop whenever one decides. It rests on signs alone,
//! so a pair that a busy spell has split counts no more than any other.

use spincheck_reports::{Estimate, Outcome};
use statrs::function::beta::ln_beta;
use statrs::statistics::{Data, Median};

use super::{MIN_RUNS, Reading, Runs};

/// Whether so few of so many values below a number rule it out as their median. The odds are those of a coin of any
/// bias, under Jeffreys' prior, against a fair one; Ville's inequality bounds the chance that they ever reach 1/alpha.
fn rules_out(below: usize, count: usize, alpha: f64) -> bool {
    let odds = ln_beta(below as f64 + 0.5, (count - below) as f64 + 0.5) - ln_beta(0.5, 0.5) + count as f64 * 2f64.ln();
    odds >= -alpha.ln()
}

/// The pairs that it takes to give any interval.
pub fn fewest_pairs(alpha: f64) -> usize {
    (1..).find(|&count| rules_out(0, count, alpha)).expect("the odds grow without bound")
}

fn median(values: &[f64], alpha: f64) -> Option<Estimate> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let outside = (0..sorted.len() / 2).take_while(|&below| rules_out(below, sorted.len(), alpha)).last()?;
    Some(Estimate { low: sorted[outside], high: sorted[sorted.len() - 1 - outside], value: Data::new(sorted).median() })
}

/// Of the first 32, 64, 128, … values, with look k taking 1/k(k + 1) of alpha.
fn mean(values: &[f64], alpha: f64) -> Option<Estimate> {
    let look = (values.len() / MIN_RUNS).checked_ilog2()? + 1;
    let runs = Runs::new(1, &values[..MIN_RUNS << (look - 1)]);
    Reading::new(&runs, &|mean| mean[0], f64::INFINITY, alpha / f64::from(look * (look + 1)))
        .difference(&Reading::exact(0.0))
}

/// What the pairs so far say of a `threshold`, which is a logarithm too.
pub struct Paired {
    pub outcome: Outcome,
    pub interval: Option<Estimate>,
    /// Whether the mean lies above the threshold, and the median is not shown to: only some runs are slower.
    pub is_uneven: bool,
}

impl Paired {
    /// Each of the two intervals lies wholly above its true value with a chance of about half of `alpha`.
    pub fn judge(values: &[f64], threshold: f64, alpha: f64) -> Self {
        let (median, is_high) = (median(values, alpha), values.iter().sum::<f64>() > threshold * values.len() as f64);
        let (outcome, interval, is_uneven) = match (median, mean(values, alpha)) {
            (Some(typical), _) if typical.low > threshold => (Outcome::Regression, median, false),
            (_, Some(mean)) if mean.low > threshold => (Outcome::Regression, Some(mean), true),
            (Some(typical), _) if typical.high <= threshold && !is_high => (Outcome::Pass, median, false),
            _ => (Outcome::Inconclusive, median, median.is_some_and(|typical| typical.high <= threshold)),
        };
        Self { outcome, interval, is_uneven }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::reading::tests::exponentials;

    /// The outcomes of gates of up to 200 pairs. Noise is 2% as a rule, and a busy spell splits one pair in ten.
    fn outcomes(slowdown: impl Fn(usize) -> f64, alpha: f64) -> [usize; 3] {
        let mut counts = [0; 3];
        for gate in 0..300 {
            let draws: Vec<_> = exponentials(gate, 800).collect();
            let noise = |draws: &[f64]| 0.02 * draws[0] + if draws[1] > 3.0 { 0.5 } else { 0.0 };
            let pairs =
                draws.chunks(4).enumerate().map(|(pair, draws)| slowdown(pair) + noise(draws) - noise(&draws[2..]));
            let values: Vec<_> = pairs.collect();
            let looks = (1..=values.len()).map(|count| Paired::judge(&values[..count], 0.05, alpha).outcome);
            counts[looks.into_iter().find(|&outcome| outcome != Outcome::Inconclusive).unwrap_or_default() as usize] +=
                1;
        }
        counts
    }

    #[test]
    fn looking_after_every_pair_keeps_the_error_rate_at_the_threshold() {
        let [passes, _, regressions] = outcomes(|_| 0.05, 0.1);
        assert!(passes <= 30 && regressions <= 30, "{passes} and {regressions} of 300");
    }

    #[test]
    fn no_change_passes_and_twice_the_threshold_is_caught() {
        assert_eq!([0.0, 0.1].map(|slowdown| outcomes(|_| slowdown, 0.001)), [[300, 0, 0], [0, 0, 300]]);
    }

    #[test]
    fn a_program_that_is_slow_in_one_run_of_three_never_passes_and_is_caught_as_a_rule() {
        let [passes, open, caught] = outcomes(|pair| if pair % 3 == 0 { 1.0 } else { 0.0 }, 0.001);
        assert!(passes == 0 && caught > 9 * open, "{passes}, {open} and {caught}");
    }

    /// The odds of n heads in a row are C(2n, n)/2ⁿ: 1270 for thirteen, and 660 for twelve.
    #[test]
    fn thirteen_pairs_are_the_fewest_at_the_default_alpha() {
        assert_eq!(fewest_pairs(0.001), 13);
    }
}
