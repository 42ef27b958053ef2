//! How often a check job raises an alarm, over many seeds.

use spincheck_reports::{Calibration, Check, Estimate, Expected, Verdict};
use statrs::distribution::{Beta, Binomial, ContinuousCDF, DiscreteCDF};

/// The chance that sound checks are found to raise too many alarms.
const SIGNIFICANCE: f64 = 0.001;

/// A share with Clopper and Pearson's 95% interval.
fn share(hits: u64, trials: u64) -> Estimate {
    let (hits, misses) = (hits as f64, (trials - hits) as f64);
    let quantile = |a, b, level, edge| Beta::new(a, b).map_or(edge, |beta| beta.inverse_cdf(level));
    Estimate {
        value: hits / (hits + misses),
        low: quantile(hits, misses + 1.0, 0.025, 0.0),
        high: quantile(hits + 1.0, misses, 0.975, 1.0),
    }
}

/// `outcomes` has the checks of each seed. None if there are none.
pub fn summarise(outcomes: &[Vec<Check>], alpha: f64) -> Option<Calibration> {
    let (first, repeats) = (outcomes.first()?.first()?, outcomes.len() as u64);
    let count = |matches: fn(&Vec<Check>) -> bool| outcomes.iter().filter(|checks| matches(checks)).count() as u64;
    let alarms = count(|checks| checks.iter().any(|check| check.verdict == Verdict::Biased));
    let passes = count(|checks| checks.iter().all(|check| check.verdict == Verdict::Pass));
    let mean = |values: Vec<f64>| (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64);
    let intervals = outcomes.iter().flatten().flat_map(|check| {
        check.parts.iter().map(|part| part.effect).chain(check.evidence.iter().map(|_| check.effect)).flatten()
    });
    let covered = intervals.map(|effect| f64::from(effect.low <= 0.0 && 0.0 <= effect.high)).collect();
    let is_clean = first.expected == Expected::Pass;
    let chance = Binomial::new(alpha, repeats).expect("alpha is a probability");
    Some(Calibration {
        case: first.case.clone(),
        checks: outcomes[0].iter().map(|check| check.check.clone()).collect(),
        expected: first.expected,
        repeats,
        alarms: share(alarms, repeats),
        passes: passes as f64 / repeats as f64,
        mean_effect: mean(
            outcomes
                .iter()
                .filter_map(|checks| Some(checks[0].lead().map_or(checks[0].effect, |part| part.effect)?.value))
                .collect(),
        ),
        coverage: mean(covered).filter(|_| is_clean),
        too_many_alarms: is_clean && alarms > 0 && chance.sf(alarms - 1) < SIGNIFICANCE,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn alarms_are_too_many_only_if_chance_cannot_explain_them() {
        let with_alarms = |alarms| {
            let outcome = |seed| {
                vec![Check { verdict: if seed < alarms { Verdict::Biased } else { Verdict::Pass }, ..Check::default() }]
            };
            summarise(&(0..1000).map(outcome).collect::<Vec<_>>(), 0.05).unwrap()
        };
        assert_eq!([0, 60, 80].map(|alarms| with_alarms(alarms).too_many_alarms), [false, false, true]);
        // The rule of three, at 2.5%.
        assert!((with_alarms(0).alarms.high - 3.68e-3).abs() < 1e-4);
    }
}
