//! Speeds, for the services that track them. In both forms a higher figure is better.

use serde_json::{Map, Value, json};

use crate::{Estimate, Record};

/// The name, the unit and the speed of each timing, and of the new side of each gate.
fn speeds(record: &Record) -> Vec<(String, String, Estimate)> {
    let timings =
        record.timings.iter().map(|timing| (record.name_of(&timing.case), "updates/s".into(), timing.updates_per_s));
    let gates = record.gates.iter().filter_map(|gate| {
        let [_, new] = gate.figures?;
        let (value, unit) =
            if gate.higher_is_better { (new, gate.unit.clone()) } else { (1.0 / new, format!("1/{}", gate.unit)) };
        Some((gate.name.clone(), unit, Estimate { value, low: value, high: value }))
    });
    timings.chain(gates).collect()
}

fn pretty(json: Value) -> String {
    format!("{json:#}\n")
}

/// Bencher Metric Format.
pub(super) fn bencher(record: &Record) -> Option<String> {
    let entry = |(name, _, Estimate { value, low, high })| {
        (name, json!({ "throughput": { "value": value, "lower_value": low, "upper_value": high } }))
    };
    let entries: Map<_, _> = speeds(record).into_iter().map(entry).collect();
    (!entries.is_empty()).then(|| pretty(entries.into()))
}

/// What that action calls `customBiggerIsBetter`.
pub(super) fn github_action_benchmark(record: &Record) -> Option<String> {
    let entry = |(name, unit, Estimate { value, low, high })| json!({ "name": name, "unit": unit, "value": value, "range": format!("± {:.3e}", (high - low) / 2.0) });
    let entries: Vec<_> = speeds(record).into_iter().map(entry).collect();
    (!entries.is_empty()).then(|| pretty(entries.into()))
}
