//! The verdict on an equilibrium value, from a fixed sample of runs from each of two initial states.
//!
//! Each start gives a Student interval, and the effect's interval spans both. That is wider than one pooled
//! interval, but it stays valid when one start has not quite equilibrated: a bias is declared only if both show it.
//!
//! Runs that have not equilibrated look biased too, and can even agree. So a bias is declared only after the
//! relaxation time, and only if the starts agree, or lie on one side of a value that they ought to bracket.

use spincheck_reports::{Estimate, Verdict, percent};

use super::{MIN_RUNS, Start};

/// More runs than this are no useful advice.
const PRACTICAL_RUNS: f64 = 1e7;

/// What a value is held to.
#[derive(Debug, Clone, Copy)]
pub struct Standard {
    pub exact: f64,
    /// Whether sound runs from the two starts approach the value from opposite sides.
    pub bracketed: bool,
    pub resolution: f64,
    pub tolerance: f64,
}

/// The signs that runs may not have equilibrated.
#[derive(Debug, Clone, Copy)]
pub struct Settling<'a> {
    /// The relaxation time, if less than that was discarded.
    pub short_of: Option<u64>,
    /// A quantity on which the starts differ.
    pub differ_on: Option<&'a str>,
}

#[derive(Debug)]
pub struct Judgement {
    pub verdict: Verdict,
    pub effect: Option<Estimate>,
    pub reason: String,
}

impl Standard {
    pub fn judge(&self, starts: &[Start; 2], Settling { short_of, differ_on }: Settling) -> Judgement {
        let [(a, a_margin), (b, b_margin)] =
            starts.map(|start| (start.measurement.mean / self.exact - 1.0, start.margin / self.exact.abs()));
        let (low, high) = ((a - a_margin).min(b - b_margin), (a + a_margin).max(b + b_margin));
        let effect = (a + a_margin + b + b_margin).is_finite().then_some(Estimate { value: a.midpoint(b), low, high });
        let outside = effect.is_some() && low.max(-high) > self.tolerance;
        let open = |reason: String| (Verdict::Inconclusive, reason);
        let (verdict, reason) = match (short_of, differ_on, effect) {
            _ if starts[0].runs < MIN_RUNS => open(format!("too few runs; give --runs {MIN_RUNS} or more")),
            (Some(relaxation), ..) if outside || differ_on.is_some() => {
                open(format!("the runs may not have equilibrated yet; give --discard {relaxation} or more"))
            }
            (_, Some(_), _) if outside && self.bracketed => {
                (Verdict::Biased, "the two starts differ, and both lie on one side of the exact value".into())
            }
            (_, Some(name), _) => open(format!(
                "the two starts still differ in {name}; if a longer --discard does not help, some runs are trapped"
            )),
            (.., None) => open("too few runs fluctuate to give an error; raise --until or --runs".into()),
            _ if outside && self.tolerance > 0.0 => {
                (Verdict::Biased, format!("the interval lies clear of ±{}", percent(self.tolerance)))
            }
            _ if outside => (Verdict::Biased, "the interval lies clear of zero".into()),
            (.., Some(effect)) => self.bound(effect, starts[0].runs, a_margin.max(b_margin)),
        };
        Judgement { verdict, effect, reason }
    }

    /// The verdict on an effect that is not shown to be a bias.
    fn bound(&self, effect: Estimate, runs: usize, margin: f64) -> (Verdict, String) {
        let furthest = effect.high.max(-effect.low);
        let (allowed, room) = match self.tolerance {
            0.0 => (self.resolution, self.resolution),
            tolerance => (tolerance, (effect.value.abs() - tolerance).abs()),
        };
        if furthest <= allowed {
            return (Verdict::Pass, format!("any bias is below {}", percent(furthest)));
        }
        // An interval reaches out about two margins, which shrink as the root of the runs.
        let needed = (runs as f64 * (2.0 * margin / room).powi(2).max(2.0)).ceil();
        let advice = match needed {
            ..PRACTICAL_RUNS => format!("about --runs {needed} would decide"),
            _ => format!("that takes {:.0e} times the sample", needed / runs as f64),
        };
        let (furthest, allowed) = (percent(furthest), percent(allowed));
        (Verdict::Inconclusive, format!("a bias of up to {furthest} is possible, and a pass needs {allowed}; {advice}"))
    }
}

#[cfg(test)]
mod tests {
    use spincheck_kernels::Scalar;
    use spincheck_kernels::rng::philox;

    use super::*;
    use crate::stats::RunMeans;

    const STANDARD: Standard = Standard { exact: -2.0, bracketed: false, resolution: 0.01, tolerance: 0.0 };
    const ALPHA: f64 = 0.001;

    fn start(values: &[f64], span: f64, alpha: f64) -> Start {
        let mut means = RunMeans::new(values.len(), 1);
        means.add(values);
        Start::new(&means, &|mean| mean[0], span, alpha)
    }

    /// Runs with a relative `bias`, and a skewed relative scatter of `noise`.
    fn values(stream: u32, runs: u32, bias: f64, noise: f64) -> Vec<f64> {
        let value = |run| {
            let [[Scalar(word), ..]] = philox([[stream, run, 0, 0].map(Scalar)], [Scalar(0); 2]);
            let exponential = -((f64::from(word) + 0.5) / 2f64.powi(32)).ln();
            STANDARD.exact * (1.0 + bias + noise * (exponential - 1.0))
        };
        (0..runs).map(value).collect()
    }

    fn noisy(stream: u32, runs: u32, bias: f64, noise: f64) -> Start {
        start(&values(stream, runs, bias, noise), 4.0, ALPHA)
    }

    fn verdict(standard: Standard, starts: [Start; 2]) -> Verdict {
        standard
            .judge(&starts, Settling { short_of: None, differ_on: Start::differ(&starts).then_some("energy") })
            .verdict
    }

    fn both(runs: u32, bias: f64, noise: f64) -> [Start; 2] {
        [0, 1].map(|stream| noisy(stream, runs, bias, noise))
    }

    #[test]
    fn each_of_the_three_verdicts_is_reached() {
        assert_eq!(verdict(STANDARD, both(256, 0.0, 0.01)), Verdict::Pass);
        assert_eq!(verdict(STANDARD, both(256, 0.006, 0.01)), Verdict::Biased);
        assert_eq!(verdict(STANDARD, both(256, 0.0, 0.2)), Verdict::Inconclusive);
    }

    #[test]
    fn a_tolerance_admits_a_smaller_bias_and_no_larger_one() {
        let tolerant = Standard { tolerance: 0.05, ..STANDARD };
        let verdicts = [-0.03, -0.05, -0.07].map(|bias| verdict(tolerant, both(256, bias, 0.01)));
        assert_eq!(verdicts, [Verdict::Pass, Verdict::Inconclusive, Verdict::Biased]);
    }

    #[test]
    fn too_few_runs_decide_nothing() {
        assert_eq!([0.0, 0.5].map(|bias| verdict(STANDARD, both(31, bias, 1e-6))), [Verdict::Inconclusive; 2]);
    }

    #[test]
    fn starts_that_disagree_decide_nothing() {
        assert_eq!(verdict(STANDARD, [noisy(0, 256, 0.1, 0.01), noisy(1, 256, 0.2, 0.01)]), Verdict::Inconclusive);
    }

    #[test]
    fn starts_that_should_bracket_the_value_and_do_not_are_biased() {
        let bracketed = Standard { bracketed: true, ..STANDARD };
        let verdicts =
            [0.1, -0.1].map(|bias| verdict(bracketed, [noisy(0, 256, bias, 0.01), noisy(1, 256, 0.2, 0.01)]));
        assert_eq!(verdicts, [Verdict::Biased, Verdict::Inconclusive]);
    }

    #[test]
    fn no_bias_is_declared_before_the_relaxation_time() {
        let early = Settling { short_of: Some(100), differ_on: None };
        let verdicts = [0.0, 0.1].map(|bias| STANDARD.judge(&both(256, bias, 0.01), early).verdict);
        assert_eq!(verdicts, [Verdict::Pass, Verdict::Inconclusive]);
    }

    #[test]
    fn frozen_runs_are_biased_only_if_no_rare_event_could_explain_them() {
        let frozen = |value, span| verdict(STANDARD, [start(&[value; 256], span, ALPHA); 2]);
        assert_eq!(frozen(-2.000_001, 4.0), Verdict::Inconclusive);
        assert_eq!(frozen(2.0, 4.0), Verdict::Biased);
        assert_eq!(frozen(2.0, f64::INFINITY), Verdict::Inconclusive);
    }

    #[test]
    fn false_alarms_stay_below_alpha_on_skewed_runs_even_if_one_start_lags() {
        let (alpha, trials) = (0.05, 2000);
        for lag in [0.0, -0.002, 0.002] {
            let alarm = |trial: &u32| {
                let starts =
                    [(0, lag), (1, 0.0)].map(|(side, lag)| start(&values(2 * trial + side, 32, lag, 0.01), 4.0, alpha));
                verdict(STANDARD, starts) == Verdict::Biased
            };
            assert!((0..trials).filter(alarm).count() as f64 <= alpha * f64::from(trials));
        }
    }
}
