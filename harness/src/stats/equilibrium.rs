//! The verdict on an equilibrium value, from runs from each of two initial states.
//!
//! The effect's interval spans those of both starts. That is wider than one pooled interval, but it stays valid when
//! one start has not quite equilibrated: a bias is declared only if both show it.
//!
//! Runs that have not equilibrated look biased too, and can even agree. So a bias is declared only after the
//! relaxation time, and only if the starts agree, or lie on one side of a value that they ought to bracket.

use spincheck_reports::{Estimate, Verdict};

use super::{Judgement, Reading, Standard};

/// The signs that runs may not have equilibrated.
#[derive(Debug, Clone, Copy)]
pub struct Settling<'a> {
    /// The relaxation time, if less than that was discarded.
    pub short_of: Option<u64>,
    /// A quantity on which the starts differ.
    pub differ_on: Option<&'a str>,
    /// Whether sound runs from the two starts approach the value from opposite sides.
    pub bracketed: bool,
}

pub fn judge_starts(standard: Standard, starts: &[Reading; 2], exact: f64, runs: u64, settling: Settling) -> Judgement {
    let [a, b] = starts.map(|start| start.ratio(&Reading::exact(exact)));
    let span = |(a, b): (Estimate, Estimate)| Estimate {
        value: a.value.midpoint(b.value),
        low: a.low.min(b.low),
        high: a.high.max(b.high),
    };
    let plain = standard.judge(a.zip(b).map(span), runs);
    let looks_biased = plain.verdict == Verdict::Biased;
    let (verdict, reason) = match settling {
        Settling { short_of: Some(relaxation), differ_on, .. } if looks_biased || differ_on.is_some() => (
            Verdict::Inconclusive,
            format!("the runs may not have equilibrated yet; give --discard {relaxation} or more"),
        ),
        Settling { differ_on: Some(_), bracketed: true, .. } if looks_biased => {
            (Verdict::Biased, "the two starts differ, and both lie on one side of the exact value".into())
        }
        Settling { differ_on: Some(name), .. } => (
            Verdict::Inconclusive,
            format!(
                "the two starts still differ in {name}; if a longer --discard does not help, some runs are trapped"
            ),
        ),
        _ => return plain,
    };
    Judgement { verdict, reason, is_open: false, ..plain }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::reading::tests::{exponentials, reading};

    const EXACT: f64 = -2.0;
    const SETTLED: Settling = Settling { short_of: None, differ_on: None, bracketed: false };

    /// Runs with a relative `bias`, and a skewed relative scatter of 1%.
    fn noisy(stream: u32, runs: u32, bias: f64, alpha: f64) -> Reading {
        reading(exponentials(stream, runs).map(|noise| EXACT * (1.0 + bias + 0.01 * (noise - 1.0))), 4.0, alpha)
    }

    fn verdict(starts: [Reading; 2], settling: Settling) -> Verdict {
        let settling = Settling { differ_on: Reading::differ(&starts).then_some("energy"), ..settling };
        judge_starts(Standard { tolerance: 0.0, resolution: 0.01, relative: true }, &starts, EXACT, 256, settling)
            .verdict
    }

    fn biases(first: f64, second: f64) -> [Reading; 2] {
        [noisy(0, 256, first, 0.001), noisy(1, 256, second, 0.001)]
    }

    #[test]
    fn starts_that_agree_decide() {
        assert_eq!([0.0, 0.02].map(|bias| verdict(biases(bias, bias), SETTLED)), [Verdict::Pass, Verdict::Biased]);
    }

    #[test]
    fn starts_that_differ_decide_only_if_they_fail_to_bracket_the_value() {
        let bracketed = Settling { bracketed: true, ..SETTLED };
        assert_eq!(verdict(biases(0.1, 0.2), SETTLED), Verdict::Inconclusive);
        assert_eq!(
            [0.1, -0.1].map(|bias| verdict(biases(bias, 0.2), bracketed)),
            [Verdict::Biased, Verdict::Inconclusive]
        );
    }

    #[test]
    fn no_bias_is_declared_before_the_relaxation_time() {
        let early = Settling { short_of: Some(100), ..SETTLED };
        assert_eq!([0.0, 0.1].map(|bias| verdict(biases(bias, bias), early)), [Verdict::Pass, Verdict::Inconclusive]);
    }

    #[test]
    fn frozen_runs_are_biased_only_if_no_rare_event_could_explain_them() {
        let frozen = |value, span| verdict([reading([value; 256].into_iter(), span, 0.001); 2], SETTLED);
        assert_eq!(frozen(-2.000_001, 4.0), Verdict::Inconclusive);
        assert_eq!(frozen(2.0, 4.0), Verdict::Biased);
        assert_eq!(frozen(2.0, f64::INFINITY), Verdict::Inconclusive);
    }

    #[test]
    fn false_alarms_stay_below_alpha_even_if_one_start_lags() {
        let (alpha, trials) = (0.05, 2000);
        for lag in [0.0, -0.005, 0.005] {
            let alarm = |trial: &u32| {
                verdict([noisy(2 * trial, 32, lag, alpha), noisy(2 * trial + 1, 32, 0.0, alpha)], SETTLED)
                    == Verdict::Biased
            };
            assert!((0..trials).filter(alarm).count() as f64 <= alpha * f64::from(trials));
        }
    }
}
