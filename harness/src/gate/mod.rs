//! Deciding whether something new is worse than its base: by running both in turn, or from what each has stored.

mod changes;
mod commands;
mod records;
mod shell;

use spincheck_reports::{Aspect, Estimate, Gate, Outcome, Record, Remark, bound};

pub use commands::{Commands, gate_commands};
pub use records::{Records, gate_records};

use crate::stored::Figure;
use crate::{Settings, machine};

/// What a gate puts up with.
#[derive(Debug, Clone)]
pub struct Terms {
    /// The new time over the old, less one.
    pub threshold: f64,
    /// The chance that anything within the threshold is called a regression.
    pub alpha: f64,
    /// What a comparison counts as if the noise leaves it open.
    pub inconclusive: Outcome,
    /// The changes that are intended: each an [`Aspect`], part of a name, or `all`.
    pub accepted: Vec<String>,
}

impl Default for Terms {
    fn default() -> Self {
        Self {
            threshold: 0.05,
            alpha: Settings::default().alpha,
            inconclusive: Outcome::Inconclusive,
            accepted: Vec::new(),
        }
    }
}

impl Terms {
    /// The gate of a speed, from the interval of the logarithm of its time.
    fn of_speed(&self, like: &Figure, figures: [f64; 2], outcome: Outcome, logarithm: Option<Estimate>) -> Gate {
        let slowdown = logarithm.map(|found| Estimate {
            value: found.value.exp_m1(),
            low: found.low.exp_m1(),
            high: found.high.exp_m1(),
        });
        let (threshold, most) = (bound(self.threshold, true), slowdown.map_or(0.0, |slowdown| slowdown.high));
        let reason = match outcome {
            Outcome::Regression => format!("it is slower by more than {threshold}"),
            Outcome::Pass if most <= 0.0 => "it is no slower".into(),
            Outcome::Pass => format!("any slowdown is below {}", bound(most, true)),
            Outcome::Inconclusive => format!("the slowdown may lie on either side of {threshold}"),
        };
        Gate {
            name: like.name.clone(),
            outcome,
            reason,
            threshold: self.threshold,
            slowdown,
            unit: like.unit.clone(),
            higher_is_better: like.higher_is_better,
            figures: Some(figures),
            ..Gate::default()
        }
    }

    /// The record of some gates, each with what it counts as.
    fn record(&self, mut gates: Vec<Gate>, mut warnings: Vec<Remark>) -> Record {
        let admits = |pattern: &String, gate: &Gate| {
            gate.outcome != Outcome::Pass
                && pattern
                    .parse::<Aspect>()
                    .map_or(pattern == "all" || gate.name.contains(pattern), |aspect| aspect == gate.aspect)
        };
        for gate in &mut gates {
            gate.counts_as = match gate.outcome {
                _ if self.accepted.iter().any(|pattern| admits(pattern, gate)) => Outcome::Pass,
                Outcome::Inconclusive => self.inconclusive,
                outcome => outcome,
            };
        }
        let idle = self.accepted.iter().filter(|pattern| !gates.iter().any(|gate| admits(pattern, gate)));
        warnings.extend(idle.map(|pattern| Remark::new(format!("--accept {pattern}"), "it matches no finding")));
        Record { alpha: self.alpha, gates, warnings, ..machine::record(&[]) }
    }
}
