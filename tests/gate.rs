//! The gate of two commands. Their figures are printed, so no test here depends on the clock.
#![cfg(unix)]

use std::fs;
use std::path::Path;

use spincheck::reports::{Aspect, Outcome, Record};

use crate::binary::{self, command, finish};

fn gate(folder: &Path, [base, new]: [&str; 2], options: &str) -> binary::Outcome {
    finish(command(&format!("gate --seed 1 --json {options}")).args(["--base", base, "--new", new]).current_dir(folder))
}

const METRIC: &str = r"--metric ^time=(\S+)$";

#[test]
fn a_slowdown_is_held_to_the_threshold_whichever_way_the_figure_points() {
    let folder = tempfile::tempdir().unwrap();
    for (new, options, status) in [
        ("104", "", 0),
        ("106", "", 1),
        ("106", "--threshold 10%", 0),
        ("106", "--accept", 0),
        ("106", "--accept hash", 1),
        ("1.06e2", "--higher-is-better", 0),
        ("90", "--higher-is-better", 1),
    ] {
        let outcome =
            gate(folder.path(), ["echo time=100", &format!("echo time={new} >&2")], &format!("{METRIC} {options}"));
        assert_eq!(outcome.status, status, "{new} {options}: {}", outcome.stderr);
    }
}

#[test]
fn the_setup_runs_once_and_each_pair_in_a_random_order() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("setup"), "printf s >>log; sleep 5 &").unwrap();
    let sides = ["printf b >>log; echo time=1", "printf n >>log; echo time=1"];
    let mut gate = command(&format!("gate --seed 1 {METRIC}"));
    assert_eq!(
        finish(gate.args(["--base", sides[0], "--new", sides[1], "--setup", "sh setup"]).current_dir(&folder)).status,
        0
    );
    let log = fs::read(folder.path().join("log")).unwrap();
    let count = |order: &[u8]| log[3..].chunks(2).filter(|pair| *pair == order).count();
    assert!(log.starts_with(b"sbn") && count(b"bn") + count(b"nb") == 13 && count(b"bn").min(count(b"nb")) > 0);
}

#[test]
fn noise_that_straddles_the_threshold_is_left_open_unless_told_otherwise() {
    let folder = tempfile::tempdir().unwrap();
    let wavering = "if rm odd 2>/dev/null; then echo time=90; else touch odd; echo time=120; fi";
    for (option, status) in [("", 3), ("--inconclusive pass", 0), ("--inconclusive fail", 1)] {
        let outcome = gate(folder.path(), ["echo time=100", wavering], &format!("{METRIC} --budget 200ms {option}"));
        let record: Record = serde_json::from_str(&outcome.stdout).unwrap();
        assert_eq!((outcome.status, record.gates[0].outcome), (status, Outcome::Inconclusive));
    }
}

#[test]
fn a_command_that_fails_or_gives_no_figure_is_never_counted_as_fast() {
    let folder = tempfile::tempdir().unwrap();
    for (new, options, cause) in [
        ("echo oops >&2; exit 7", "", "oops"),
        ("no-such-program", "", "127"),
        ("true", "--setup false", "--setup"),
        ("test ! -e ran && touch ran", "", "exit status: 1"),
        ("sleep 600; true", "--timeout 1s", "raise --timeout"),
        ("sleep 600 &", "--timeout 1s", "raise --timeout"),
        (r#"echo loading; echo '{"benchmarks": [{"name": "a", "real_time": 1}]}'"#, "", "cannot be read"),
        ("true", METRIC, "nothing that matches"),
        ("echo time=NaN", METRIC, "`NaN`"),
        ("echo time=0", METRIC, "no positive number"),
        ("echo time=1; echo time=2", METRIC, "several figures"),
        (r#"echo '{"format": 1, "timings": [{"updates_per_s"'"#, "", "cut short"),
    ] {
        let outcome = gate(folder.path(), ["echo time=100", new], &format!("{options} --inconclusive pass --accept"));
        assert!(outcome.status == 4 && outcome.stderr.contains(cause), "{new}: {}", outcome.stderr);
    }
}

#[test]
fn a_printed_record_is_judged_by_its_timings_and_its_other_changes() {
    let folder = tempfile::tempdir().unwrap();
    let base = crate::stored::sample(&[1.0, 1.0, 1.0]);
    fs::write(folder.path().join("base"), base.json()).unwrap();
    fs::write(folder.path().join("new"), crate::stored::sample(&[1.0, 0.5]).json()).unwrap();
    let outcome = gate(folder.path(), ["cat base", "cat new"], "");
    let record: Record = serde_json::from_str(&outcome.stdout).unwrap();
    let found: Vec<_> =
        record.gates.iter().filter(|gate| gate.outcome != Outcome::Pass).map(|gate| gate.aspect).collect();
    assert_eq!((outcome.status, found), (1, vec![Aspect::Speed, Aspect::Vanished]));
    assert_eq!(gate(folder.path(), ["cat base", "true"], "").status, 4);
}
