//! `compare` and `report`.

use std::fs;

use spincheck::reports::{Case, Machine, RECORD, Record, Timing};

use crate::binary::{Outcome, command, finish};
use crate::stored::sample;

fn with_records(records: &[(String, Record)], line: &str) -> Outcome {
    let root = tempfile::tempdir().unwrap();
    for (folder, record) in records.iter().map(|(name, record)| (root.path().join(name), record)) {
        fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(RECORD), record.json())).unwrap();
    }
    finish(command(&format!("{line} --json --out out")).current_dir(&root))
}

/// A small machine, and a large one with a GPU, a software adapter and a case of its own.
fn machines() -> [(String, Record); 2] {
    let mut large = sample(&[2.0, 8.0, 50.0]);
    for (backend, software, speeds) in [("cuda", false, [1.0, 80.0]), ("wgpu", true, [900.0; 2])] {
        let on_gpu = |timing: Timing| Timing {
            case: Case { backend: backend.into(), software, ..timing.case },
            watts: Some(400.0),
            ..timing
        };
        large.timings.extend(sample(&speeds).timings.into_iter().map(on_gpu));
    }
    [("small".into(), sample(&[1.0, 1.0])), ("large".into(), large)]
}

#[test]
fn machines_are_compared_on_equal_cases_by_backend_and_by_their_best() {
    let outcome =
        with_records(&machines(), "compare small large --steps 1e9 --watts small=50 --price 100,4000 --published");
    let record: Record = serde_json::from_str(&outcome.stdout).unwrap();
    let means: Vec<_> = record
        .means
        .iter()
        .map(|mean| format!("{} over {}: {:.2}", mean.backend, mean.over, mean.ratio.value))
        .collect();
    assert_eq!(
        means,
        ["cpu over cpu of small: 4.00", "cuda over its own CPU: 2.24", "best over the best of small: 12.65"]
    );
    // Two processes vary by 2% each.
    assert!((record.means[0].ratio.high / 4.0 - 1.057).abs() < 1e-3);

    let [first, .., gpu] = &record.standings[..] else { panic!("{}", outcome.stdout) };
    assert_eq!((record.standings.len(), record.skipped.len()), (6, 2));
    assert_eq!(
        (first.updates_per_joule, first.watts_are_stated, first.job_s.map(f64::round)),
        (Some(2e7), true, Some(4096.0))
    );
    assert_eq!(
        (gpu.updates_per_joule, gpu.watts_are_stated, gpu.updates_per_s_per_price),
        (Some(2e8), false, Some(2e7))
    );
    assert!(!record.published.is_empty() && record.published.iter().all(|figure| figure.model == "ising2d"));
    for (line, fix) in [("--watts 50", "each machine in order"), ("--price larg=1", "did you mean `large`")] {
        let outcome = with_records(&machines(), &format!("compare small large {line}"));
        assert!(outcome.status == 2 && outcome.stderr.contains(fix), "{}", outcome.stderr);
    }
}

/// Twelve days. The first case has one stray, and the second is slower from the eighth on.
fn history() -> Vec<(String, Record)> {
    let day = |day: u32| {
        let wobble = 1.0 + 0.002 * f64::from(day * 7 % 12);
        let record = sample(&[if day == 4 { 0.6 } else { wobble }, if day < 8 { wobble } else { 0.8 * wobble }]);
        let machine =
            Machine { date: format!("2026-01-{day:02}T00:00:00Z"), commit: Some(format!("c{day}")), ..record.machine };
        (format!("history/{day}"), Record { machine, ..record })
    };
    (1..=12).map(day).collect()
}

#[test]
fn a_history_marks_the_commit_where_a_change_began() {
    let record: Record = serde_json::from_str(&with_records(&history(), "report history").stdout).unwrap();
    let points = record.trends.iter().flat_map(|trend| &trend.points);
    let changes: Vec<_> =
        points.filter_map(|point| Some((point.commit.as_str(), (10.0 * point.change?).round()))).collect();
    assert_eq!((changes, record.timings.len(), record.machine.commit.as_deref()), (vec![("c8", -2.0)], 2, Some("c12")));

    let mut mixed = history();
    mixed[3].1.machine.cpu = "Slide rule".into();
    assert!(with_records(&mixed, "report history").stderr.contains("different hardware"));
}
