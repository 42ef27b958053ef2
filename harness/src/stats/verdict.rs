//! From an effect and its interval to one of the three verdicts.

use spincheck_reports::{Estimate, Verdict, bound};

/// More runs than this are no useful advice.
const PRACTICAL_RUNS: f64 = 1e7;

/// What an effect is held to.
#[derive(Debug, Clone, Copy)]
pub struct Standard {
    pub tolerance: f64,
    /// What stands in for a tolerance of zero, in a pass.
    pub resolution: f64,
    /// Whether effects are ratios, to be told in percent.
    pub relative: bool,
}

#[derive(Debug, Clone)]
pub struct Judgement {
    pub verdict: Verdict,
    pub effect: Option<Estimate>,
    pub reason: String,
    /// Whether more runs could change it.
    pub is_open: bool,
}

impl Standard {
    /// The bound within which an interval passes.
    pub fn allowed(&self) -> f64 {
        if self.tolerance > 0.0 { self.tolerance } else { self.resolution }
    }

    /// The verdict on an effect that rests on so many runs.
    pub fn judge(&self, effect: Option<Estimate>, runs: u64) -> Judgement {
        let show = |value| bound(value, self.relative);
        let (verdict, reason) = match effect {
            _ if runs < super::MIN_RUNS as u64 => (
                Verdict::Inconclusive,
                format!("only {runs} runs, and it takes {}; raise --budget or --runs", super::MIN_RUNS),
            ),
            None => {
                (Verdict::Inconclusive, "too few runs fluctuate to give an interval; raise --budget or --runs".into())
            }
            Some(Estimate { low, high, .. }) if low.max(-high) > self.tolerance => {
                let beyond = if self.tolerance > 0.0 { format!("±{}", show(self.tolerance)) } else { "zero".into() };
                (Verdict::Biased, format!("the interval lies clear of {beyond}"))
            }
            Some(Estimate { low, high, .. }) if high.max(-low) <= self.allowed() => {
                (Verdict::Pass, format!("any bias is below {}", show(high.max(-low))))
            }
            Some(Estimate { value, low, high }) => {
                // An interval shrinks as the root of the runs, and its centre may be off by half its reach.
                let room = if self.tolerance > 0.0 { (value.abs() - self.tolerance).abs() } else { self.resolution };
                let factor = (0.75 * (high - low) / room).powi(2).max(2.0);
                let advice = match (runs as f64 * factor).ceil() {
                    needed @ ..PRACTICAL_RUNS => format!("about --runs {needed} would decide"),
                    _ => format!("that takes {factor:.0e} times the sample"),
                };
                let (furthest, allowed) = (show(high.max(-low)), show(self.allowed()));
                (
                    Verdict::Inconclusive,
                    format!("a bias of up to {furthest} is possible, and a pass needs {allowed}; {advice}"),
                )
            }
        };
        Judgement { verdict, effect, reason, is_open: verdict == Verdict::Inconclusive }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(tolerance: f64, [low, high]: [f64; 2], runs: u64) -> Verdict {
        let effect = Estimate { value: low.midpoint(high), low, high };
        Standard { tolerance, resolution: 0.01, relative: true }.judge(Some(effect), runs).verdict
    }

    #[test]
    fn each_of_the_three_verdicts_is_reached() {
        let verdicts =
            [[-0.005, 0.009], [0.001, 0.002], [-0.2, -0.1], [-0.005, 0.011]].map(|interval| verdict(0.0, interval, 32));
        assert_eq!(verdicts, [Verdict::Pass, Verdict::Biased, Verdict::Biased, Verdict::Inconclusive]);
    }

    #[test]
    fn a_tolerance_admits_a_smaller_bias_and_no_larger_one() {
        let verdicts = [[0.03, 0.04], [0.04, 0.06], [0.06, 0.07]].map(|interval| verdict(0.05, interval, 32));
        assert_eq!(verdicts, [Verdict::Pass, Verdict::Inconclusive, Verdict::Biased]);
    }

    #[test]
    fn too_few_runs_decide_nothing() {
        assert_eq!([[-1e-9, 1e-9], [0.5, 0.6]].map(|interval| verdict(0.0, interval, 31)), [Verdict::Inconclusive; 2]);
    }
}
