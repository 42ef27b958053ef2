//! One machine's records: the latest results, and how each speed came to them.

use std::collections::HashSet;
use std::path::PathBuf;

use spincheck_reports::{Point, Record, Timing, Trend, grouped};

use crate::Result;
use crate::stats::{self, PROCESS_NOISE};
use crate::stored::{self, Results};

/// The results of the latest commit in some files and folders, and the trend of each case that was timed more than
/// once. A change of speed is marked if it exceeds the `threshold`; noise makes any with the chance `alpha`.
pub fn report(paths: &[PathBuf], threshold: f64, alpha: f64) -> Result<Record> {
    let mut all = Vec::new();
    for path in paths {
        all.extend(stored::records(path)?);
    }
    // A gate or a comparison is no part of a history. It is drawn only if there is nothing else.
    let is_own = |(_, results): &(_, Results)| results.record.gates.is_empty() && results.record.standings.is_empty();
    if all.iter().any(is_own) {
        all.retain(is_own);
        stored::check_hardware(&all, "use compare")?;
    }
    let cautions = Record { warnings: all.iter().filter_map(stored::unfinished).collect(), ..Record::default() };
    let mut records: Vec<_> = all.into_iter().map(|(_, results)| results.record).collect();
    records.sort_by(|a, b| a.machine.date.cmp(&b.machine.date));
    let trends = trends(&records, threshold, alpha);
    let mut latest = Record { unfinished: None, ..latest(records) };
    latest.absorb(cautions);
    Ok(if trends.is_empty() { latest } else { Record { trends, ..latest } })
}

fn trends(records: &[Record], threshold: f64, alpha: f64) -> Vec<Trend> {
    let timed: Vec<_> =
        records.iter().flat_map(|record| record.timings.iter().map(move |timing| (record, timing))).collect();
    let mut cases = grouped(&timed, |(record, timing)| record.name_of(&timing.case));
    for (_, history) in &mut cases {
        // A record counts once, however often it timed the case.
        history.dedup_by(|a, b| std::ptr::eq(a.0, b.0));
        // A report holds copies of the timings that it was made from.
        let mut seen = HashSet::new();
        history.retain(|(record, timing)| {
            seen.insert((timing.updates_per_s.value.to_bits(), record.machine.commit.clone()))
        });
    }
    cases.retain(|(_, history)| history.len() > 1);
    let alpha = alpha / cases.len() as f64;
    let trend = |(name, history): (String, Vec<&(&Record, &Timing)>)| {
        let point = |(Record { machine, .. }, timing): &&(&Record, &Timing)| Point {
            date: machine.date.clone(),
            commit: machine.commit.clone().unwrap_or(machine.version.clone()),
            updates_per_s: timing.updates_per_s,
            change: None,
        };
        let mut points: Vec<_> = history.iter().map(point).collect();
        let levels: Vec<_> =
            history.iter().map(|(_, timing)| (timing.updates_per_s.value.ln(), stats::error_within(timing))).collect();
        for (place, step) in stats::changes(&levels, PROCESS_NOISE, alpha) {
            points[place].change = (step.abs() > threshold.ln_1p()).then_some(step.exp_m1());
        }
        Trend { name, points }
    };
    cases.into_iter().map(trend).collect()
}

/// The last record, with what others of its build add to it.
fn latest(mut records: Vec<Record>) -> Record {
    let mut latest = records.pop().unwrap_or_default();
    let build = |record: &Record| (record.machine.version.clone(), record.machine.commit.clone());
    let own = build(&latest);
    for mut older in records.into_iter().rev().filter(|older| build(older) == own) {
        let timed: HashSet<_> = latest.timings.iter().map(|timing| latest.name_of(&timing.case)).collect();
        older.timings.retain(|timing| !timed.contains(&latest.name_of(&timing.case)));
        older.checks.retain(|check| !latest.checks.contains(check));
        older.series.retain(|series| !latest.series.contains(series));
        older.streams.retain(|found| !latest.streams.contains(found));
        // Each command had its own chance of a false alarm.
        latest.alpha += if older.verdicts().next().is_some() { older.alpha } else { 0.0 };
        for device in std::mem::take(&mut older.machine.devices) {
            if !latest
                .machine
                .devices
                .iter()
                .any(|known| (&known.backend, known.index) == (&device.backend, device.index))
            {
                latest.machine.devices.push(device);
            }
        }
        latest.absorb(older);
    }
    latest
}
