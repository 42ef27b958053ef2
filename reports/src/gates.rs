//! What a gate found, for people.

use crate::numbers::digits;
use crate::tables::{Row, Table, effect};
use crate::{Aspect, Gate, Outcome, Record};

impl Outcome {
    pub(crate) fn tone(self) -> &'static str {
        match self {
            Self::Pass => "good",
            Self::Inconclusive => "open",
            Self::Regression => "bad",
        }
    }
}

impl Gate {
    fn label(&self) -> String {
        match (self.outcome, self.counts_as) {
            (found, counted) if found == counted => found.to_string(),
            (found, Outcome::Pass) => format!("{found}, accepted"),
            (found, _) => format!("{found}, refused"),
        }
    }
}

fn worst_first(record: &Record) -> Vec<&Gate> {
    let mut gates: Vec<_> = record.gates.iter().collect();
    gates.sort_by_key(|gate| std::cmp::Reverse((gate.counts_as, gate.outcome)));
    gates
}

/// Every speed, and whatever else has changed, from the worst on.
pub(crate) fn table(record: &Record) -> Table {
    let mut gates = worst_first(record);
    gates.retain(|gate| gate.aspect == Aspect::Speed || gate.outcome != Outcome::Pass);
    let row = |gate: &Gate| {
        let [base, new] = gate
            .figures
            .map(|figures| figures.map(|figure| format!("{} {}", digits(figure, 4), gate.unit)))
            .unwrap_or_default();
        let slowdown = gate.slowdown.map(|slowdown| effect(slowdown, true)).unwrap_or_default();
        Row::new(
            [gate.label(), gate.aspect.to_string(), slowdown, base, new, gate.name.clone(), gate.reason.clone()],
            gate.counts_as.tone(),
        )
    };
    Table::of_rows("Gate", &["outcome", "of", "slowdown", "base", "new", "case", "grounds"], gates.into_iter().map(row))
}

/// The same in a sentence, with its tone.
pub(crate) fn sentence(record: &Record) -> Option<(String, &'static str)> {
    let gates = worst_first(record);
    let worst = gates.first()?.counts_as;
    let counts: Vec<_> = gates
        .chunk_by(|a, b| a.label() == b.label())
        .map(|alike| format!("{} {}", alike.len(), alike[0].label()))
        .collect();
    let verdict = match worst {
        Outcome::Pass => "passed",
        Outcome::Inconclusive => "left open",
        Outcome::Regression => "failed",
    };
    Some((format!("Gate {verdict}: {}.", counts.join("; ")), worst.tone()))
}
