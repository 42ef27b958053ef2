//! The gate of stored results.

use std::fs;

use serde_json::json;
use spincheck::reports::*;

use crate::binary::{self, command, finish};

/// A record with a timing at each of these speeds, in units of 10⁹ updates/s, a check and a hash.
pub fn sample(speeds: &[f64]) -> Record {
    let case = |edge| Case {
        model: "ising2d".into(),
        scheme: "checkerboard".into(),
        backend: "cpu".into(),
        device: "Abacus".into(),
        size: vec![edge; 2],
        runs: 1,
        rng: "philox".into(),
        seeding: "distinct".into(),
        ..Case::default()
    };
    let around = |value: f64| Estimate { value, low: 0.999 * value, high: 1.001 * value };
    let timing = |(power, speed): (u32, &f64)| Timing {
        case: case(1 << power),
        unit: "spin".into(),
        updates_per_s: around(1e9 * speed),
        ns_per_update: around(1.0 / speed),
        samples_s: vec![4f64.powi(power as i32) / (1e9 * speed)],
        sample_steps: vec![1.0],
        ..Timing::default()
    };
    Record {
        format: FORMAT,
        machine: Machine { cpu: "Abacus".into(), ..Machine::default() },
        timings: (6..).zip(speeds).map(timing).collect(),
        checks: vec![Check { case: case(16), check: "energy".into(), verdict: Verdict::Pass, ..Check::default() }],
        series: vec![Series { case: case(16), t: vec![10], state_hash: "aa".into(), ..Series::default() }],
        ..Record::default()
    }
}

/// Each side is a folder with these files.
fn gate(sides: [&[(&str, String)]; 2], options: &str) -> binary::Outcome {
    let folder = tempfile::tempdir().unwrap();
    for (side, files) in ["base", "new"].into_iter().zip(sides) {
        for (path, text) in files.iter().map(|(name, text)| (folder.path().join(side).join(name), text)) {
            fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
        }
    }
    finish(command(&format!("gate base new {options}")).current_dir(&folder))
}

fn after(change: impl Fn(&mut Record), options: &str) -> binary::Outcome {
    let (base, mut new) = (sample(&[1.0, 2.0]), sample(&[1.01, 2.02]));
    change(&mut new);
    gate([&[(RECORD, base.json())], &[(RECORD, new.json())]], options)
}

#[test]
fn a_slowdown_must_exceed_what_processes_vary_by() {
    let status = |speed, options| after(|new| new.timings[0] = sample(&[speed]).timings.remove(0), options).status;
    assert_eq!([1.0, 0.92, 0.8].map(|speed| status(speed, "")), [0, 3, 1]);
    assert_eq!([status(0.92, "--noise 0"), status(0.8, "--noise 10%"), status(0.8, "--accept 64x64")], [1, 3, 0]);
    let crowded =
        |new: &mut Record| new.timings[0] = Timing { interference: Some(0.4), ..sample(&[0.6]).timings.remove(0) };
    assert_eq!(after(crowded, "").status, 3);
    let with_ceiling = |speed, ceiling_words_per_s| {
        let timings = vec![Timing { ceiling_words_per_s, ..sample(&[speed]).timings.remove(0) }];
        [(RECORD, Record { timings, ..sample(&[]) }.json())]
    };
    let news = [with_ceiling(0.6, 1e9), with_ceiling(0.6, 0.7e9), with_ceiling(1.0, 1.4e9)];
    assert_eq!(news.map(|new| gate([&with_ceiling(1.0, 1e9), &new], "").status), [1, 3, 3]);
}

#[test]
fn more_processes_decide_what_one_cannot_and_copies_do_not() {
    let side = |speed: f64, step: f64| {
        ["a", "b", "c", "d", "e", "f", "g", "h"]
            .into_iter()
            .zip(0..)
            .map(|(name, number)| (format!("{name}/{RECORD}"), sample(&[speed + step * f64::from(number)]).json()))
            .collect::<Vec<_>>()
    };
    let status = |step| {
        let sides = [side(1.0, step), side(0.9, step)];
        let [base, new] = sides
            .each_ref()
            .map(|side| side.iter().map(|(name, text)| (name.as_str(), text.clone())).collect::<Vec<_>>());
        gate([&base, &new], "").status
    };
    assert_eq!([0.0, 0.001].map(status), [3, 1]);
}

#[test]
fn a_lost_case_a_worse_verdict_and_another_hash_are_findings_that_can_be_accepted() {
    type Change = fn(&mut Record);
    let findings: [(Change, _); 4] = [
        (|new| drop(new.timings.pop()), "vanished"),
        (|new| new.checks.clear(), "vanished"),
        (|new| (new.checks[0].verdict, new.checks[0].case.runs) = (Verdict::Inconclusive, 64), "verdict"),
        (|new| new.series[0].state_hash = "bb".into(), "hash"),
    ];
    for (change, aspect) in findings {
        assert_eq!(
            ["", "--accept speed", &format!("--accept {aspect}")].map(|options| after(change, options).status),
            [1, 1, 0],
            "{aspect}"
        );
    }
    let innocent: [Change; 4] = [
        |new| new.timings[0].case.seed = 7,
        |new| (new.series[0].state_hash, new.series[0].case.seed) = ("bb".into(), 7),
        |new| (new.series[0].state_hash, new.series[0].case.trajectory) = ("bb".into(), 7),
        |new| (new.series[0].state_hash, new.series[0].t) = ("bb".into(), vec![11]),
    ];
    assert_eq!(innocent.map(|change| after(change, "").status), [0; 4]);
}

#[test]
fn what_cannot_be_compared_is_refused_with_its_file_and_its_cause() {
    let whole = sample(&[1.0]).json();
    let changed = |old, new| whole.replace(old, new);
    for (text, cause) in [
        (whole[..whole.len() / 2].into(), "cut short"),
        (String::new(), "empty"),
        ("{\"name\": \"a package\"}".into(), "not a spincheck record"),
        ("[".repeat(100_000), "not a spincheck record"),
        (changed("\"format\": 1", "\"format\": 2"), "format 2"),
        (changed("1000000000.0", "-1"), "no positive number"),
        (changed("1000000000.0", "null"), "damaged"),
        (changed("Abacus", "Slide rule"), "different hardware"),
    ] {
        let outcome = gate([&[(RECORD, whole.clone())], &[(RECORD, text)]], "");
        assert!(
            outcome.status == 2 && outcome.stderr.contains(cause) && outcome.stderr.contains("new/record.json"),
            "{}",
            outcome.stderr
        );
    }
    let against = |text, options| gate([&[(RECORD, whole.clone())], &[(RECORD, text)]], options);
    assert!(against(changed("ising2d", "kpz"), "").stderr.contains("no case in common"));
    assert_eq!(against(format!("\u{feff}{}", changed("Abacus", "Slide rule")), "--any-hardware").status, 0);
}

#[test]
fn criterion_and_google_benchmark_are_gated_in_any_unit() {
    let google = |time: f64, unit: &str, fails: bool| {
        let runs = json!([
            { "name": "sweep/64", "run_type": "iteration", "real_time": time, "time_unit": unit },
            { "name": "sweep/64_mean", "run_name": "sweep/64", "aggregate_name": "mean", "real_time": 9e9, "time_unit": unit },
            { "name": "other", "real_time": 1.0, "error_occurred": fails },
        ]);
        vec![("out.json", json!({ "context": { "num_cpus": 2 }, "benchmarks": runs }).to_string())]
    };
    let base = google(2000.0, "ns", false);
    let news = [google(1.9, "us", false), google(3.0, "us", false), google(1.9, "us", true)];
    assert_eq!(news.map(|new| gate([&base, &new], "").status), [0, 1, 1]);

    let table = |time| {
        vec![(
            "table.json",
            format!(
                "Benchmark  Time  CPU   Iterations\n\x1b[32msweep/64  \x1b[0m{time} us  1 us  9\nother  1 ns  1 ns  9 n=1\n"
            ),
        )]
    };
    let undefined = vec![("out.json", base[0].1.replace("\"num_cpus\":2", "\"num_cpus\":2,\"load\": NaN\n"))];
    assert_eq!([table(1.9), table(3.0), undefined].map(|new| gate([&base, &new], "").status), [0, 1, 0]);
    let twice =
        |time| vec![("log.json", format!("test a ... bench: 1,000 ns/iter\ntest a ... bench: {time} ns/iter\n"))];
    assert_eq!(["990", "2,000"].map(|time| gate([&twice("1,000"), &twice(time)], "").status), [0, 1]);

    let estimates =
        |time: f64| json!({ "mean": { "point_estimate": time, "standard_error": 1.0 }, "slope": null }).to_string();
    let criterion = |time| {
        let name = json!({ "full_id": "sweep/a very long name of a benchmark" }).to_string();
        let latest = [("sweep/new/benchmark.json", name.clone()), ("sweep/new/estimates.json", estimates(time))];
        [latest, [("sweep/base/benchmark.json", name), ("sweep/base/estimates.json", estimates(1.0))]].concat()
    };
    let printed = |time| {
        let times = format!("time:   [{time} µs {time} µs {time} µs]");
        vec![(
            "printed.json",
            format!("sweep/a very long name of a benchmark\r\n      {times}\r\n change:\r\n time: [+1% +2% +3%]\r\n"),
        )]
    };
    let news = [criterion(1900.0), criterion(3000.0), printed(1.9), printed(3.0)];
    assert_eq!(news.map(|new| gate([&criterion(2000.0), &new], "").status), [0, 1, 0, 1]);
}

#[test]
fn a_sound_record_beside_it_hides_no_fault() {
    let sound = sample(&[1.0]);
    let on_gpu = |name: &str| {
        sound
            .json()
            .replace("\"cpu\",", "\"cuda\",")
            .replace("\"device\": \"Abacus\"", &format!("\"device\": \"{name}\""))
    };
    let base = [("a.json", sound.json()), ("b.json", on_gpu("One"))];
    let status = |faulty: String| {
        gate([&base, &[("a.json", faulty), (RECORD, sound.json()), ("z.json", on_gpu("One"))]], "").status
    };
    let crashed = Record { failures: vec![Remark::new("a new step", "it crashed")], ..sound.clone() };
    let biased = Record {
        checks: vec![Check { check: "new".into(), verdict: Verdict::Biased, ..Check::default() }],
        ..sound.clone()
    };
    assert_eq!(
        [sound.json(), on_gpu("Two"), sound.json().replace("\"aa\"", "\"bb\""), crashed.json(), biased.json()]
            .map(status),
        [0, 2, 1, 4, 1]
    );
}

#[test]
fn a_timing_that_drifts_shows_no_regression_within_its_drift() {
    let slow = |drifting| Timing {
        drifting,
        samples_s: vec![1.0, 0.7],
        sample_steps: vec![1.0; 2],
        ..sample(&[0.7]).timings.remove(0)
    };
    assert_eq!([false, true].map(|drifting| after(|new| new.timings[0] = slow(drifting), "").status), [1, 3]);
}
