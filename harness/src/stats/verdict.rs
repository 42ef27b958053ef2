//! The verdict on an equilibrium value, from a fixed sample of runs from each of two initial states.
//!
//! Each start gives a Student interval, and the effect's interval spans both. That is wider than one pooled
//! interval, but it stays valid when one start has not quite equilibrated: a bias is declared only if both show it.
//!
//! Starts that disagree have not equilibrated, and decide nothing. The exception is a value that they bracket:
//! a slow approach cannot put both on one side of it.

use spincheck_reports::{Estimate, Verdict, percent};
use statrs::distribution::{Beta, ContinuousCDF, StudentsT};

use super::{Measurement, RunMeans};

/// No normal approximation rests on fewer runs.
pub const MIN_RUNS: usize = 32;

/// What the runs from one initial state gave.
#[derive(Debug, Clone, Copy)]
pub struct Start {
    pub measurement: Measurement,
    runs: usize,
    /// The runs whose value is not the commonest one.
    differing: usize,
}

impl Start {
    pub fn new(means: &RunMeans, formula: &dyn Fn(&[f64]) -> f64) -> Self {
        let mut values = means.each(formula);
        values.sort_by(f64::total_cmp);
        let commonest = values.chunk_by(|a, b| a == b).map(<[f64]>::len).max().unwrap_or_default();
        Self { measurement: means.jackknife(formula), runs: values.len(), differing: values.len() - commonest }
    }

    /// Whether nearly all runs gave one value, so that their scatter says nothing about rare events.
    fn is_frozen(&self) -> bool {
        self.differing < MIN_RUNS.min(self.runs / 2)
    }
}

/// What a value is held to.
#[derive(Debug, Clone, Copy)]
pub struct Standard {
    pub exact: f64,
    /// How far apart two runs' values can be.
    pub span: f64,
    /// Whether sound runs from the two starts approach the value from opposite sides.
    pub bracketed: bool,
    pub resolution: f64,
    pub tolerance: f64,
    pub alpha: f64,
}

#[derive(Debug)]
pub struct Judgement {
    pub verdict: Verdict,
    pub effect: Option<Estimate>,
    pub reason: String,
}

impl Standard {
    /// Half the width of a start's interval; not finite if it has none.
    fn margin(&self, start: &Start) -> f64 {
        let (runs, differing) = (start.runs as f64, start.differing as f64);
        if start.runs < MIN_RUNS {
            f64::NAN
        } else if start.is_frozen() {
            // The share of runs that would differ is bounded (Clopper and Pearson), and each differs by at most the span.
            let share = Beta::new(differing + 1.0, runs - differing).expect("some runs are alike");
            self.span * (share.inverse_cdf(1.0 - self.alpha) + differing / runs)
        } else {
            let student = StudentsT::new(0.0, 1.0, runs - 1.0).expect("there are several runs");
            -student.inverse_cdf(self.alpha / 2.0) * start.measurement.error
        }
    }

    /// Whether the two starts are shown to differ.
    pub fn tells_apart(&self, [a, b]: &[Start; 2]) -> bool {
        (a.measurement.mean - b.measurement.mean).abs() > self.margin(a).hypot(self.margin(b))
    }

    /// The verdict. `unsettled` names an observable on which the starts differ, if there is one.
    pub fn judge(&self, starts: &[Start; 2], unsettled: Option<&str>) -> Judgement {
        let [a, b] =
            starts.map(|start| (start.measurement.mean / self.exact - 1.0, self.margin(&start) / self.exact.abs()));
        let effect =
            Estimate { value: a.0.midpoint(b.0), low: (a.0 - a.1).min(b.0 - b.1), high: (a.0 + a.1).max(b.0 + b.1) };
        let effect = (a.0 + a.1 + b.0 + b.1).is_finite().then_some(effect);
        let runs = starts[0].runs;
        let (verdict, reason) = match (effect, unsettled) {
            _ if runs < MIN_RUNS => (Verdict::Inconclusive, format!("too few runs; give --runs {MIN_RUNS} or more")),
            (Some(effect), Some(_)) if self.bracketed && self.excludes(effect) => {
                (Verdict::Biased, "both starts lie on one side of the exact value, though they differ".into())
            }
            (_, Some(name)) => (
                Verdict::Inconclusive,
                format!("the two starts disagree on {name}, so there is no equilibrium yet; raise --discard"),
            ),
            (None, _) => {
                (Verdict::Inconclusive, "too few runs fluctuate to give an error; raise --until or --runs".into())
            }
            (Some(effect), None) => self.decide(effect, runs, a.1.max(b.1)),
        };
        Judgement { verdict, effect, reason }
    }

    /// Whether an interval lies wholly outside the tolerance.
    fn excludes(&self, effect: Estimate) -> bool {
        effect.low.max(-effect.high) > self.tolerance
    }

    fn decide(&self, effect: Estimate, runs: usize, margin: f64) -> (Verdict, String) {
        let furthest = effect.high.max(-effect.low);
        let allowed = if self.tolerance > 0.0 { self.tolerance } else { self.resolution };
        if self.excludes(effect) {
            let beyond = if self.tolerance > 0.0 { format!("±{}", percent(self.tolerance)) } else { "zero".into() };
            return (Verdict::Biased, format!("the interval lies clear of {beyond}"));
        } else if furthest <= allowed {
            return (Verdict::Pass, format!("any bias is below {}", percent(furthest)));
        }
        // An interval spans up to about two margins, which shrink as the root of the runs.
        let room = if self.tolerance > 0.0 { (effect.value.abs() - allowed).abs() } else { allowed };
        let needed = (runs as f64 * (2.0 * margin / room).powi(2).max(2.0)).ceil();
        let (bound, allowed) = (percent(furthest), percent(allowed));
        (
            Verdict::Inconclusive,
            format!(
                "a bias of up to {bound} is possible, and a pass needs {allowed}; about --runs {needed} would decide"
            ),
        )
    }
}

#[cfg(test)]
mod tests {
    use spincheck_kernels::Scalar;
    use spincheck_kernels::rng::philox;

    use super::*;

    const STANDARD: Standard =
        Standard { exact: -2.0, span: 4.0, bracketed: false, resolution: 0.01, tolerance: 0.0, alpha: 0.001 };

    fn start(values: &[f64]) -> Start {
        let mut means = RunMeans::new(values.len(), 1);
        means.add(values);
        Start::new(&means, &|mean| mean[0])
    }

    /// Runs with a relative `bias`, and a skewed relative scatter of `noise`.
    fn noisy(stream: u32, runs: u32, bias: f64, noise: f64) -> Start {
        let value = |run| {
            let [[Scalar(word), ..]] = philox([[stream, run, 0, 0].map(Scalar)], [Scalar(0); 2]);
            let exponential = -((f64::from(word) + 0.5) / 2f64.powi(32)).ln();
            STANDARD.exact * (1.0 + bias + noise * (exponential - 1.0))
        };
        start(&(0..runs).map(value).collect::<Vec<_>>())
    }

    fn verdict(standard: Standard, starts: [Start; 2]) -> Verdict {
        standard.judge(&starts, standard.tells_apart(&starts).then_some("energy")).verdict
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
    fn frozen_runs_are_biased_only_if_no_rare_event_could_explain_them() {
        let frozen = |value| [start(&[value; 256]); 2];
        assert_eq!(verdict(STANDARD, frozen(-2.000_001)), Verdict::Inconclusive);
        assert_eq!(verdict(STANDARD, frozen(2.0)), Verdict::Biased);
        assert_eq!(verdict(Standard { span: f64::INFINITY, ..STANDARD }, frozen(2.0)), Verdict::Inconclusive);
    }

    #[test]
    fn false_alarms_stay_below_alpha_on_skewed_runs_even_if_one_start_lags() {
        let (standard, trials) = (Standard { alpha: 0.05, ..STANDARD }, 2000);
        for lag in [0.0, -0.002, 0.002] {
            let alarm = |trial: &u32| {
                verdict(standard, [noisy(2 * trial, 32, lag, 0.01), noisy(2 * trial + 1, 32, 0.0, 0.01)])
                    == Verdict::Biased
            };
            assert!((0..trials).filter(alarm).count() as f64 <= standard.alpha * f64::from(trials));
        }
    }
}
