//! Plans: their matrices, and what becomes of a run that goes wrong.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use spincheck::plan::{Job, Suite};
use spincheck::reports::Record;

use crate::binary::{command, finish};

#[test]
fn a_plan_runs_in_order_and_a_job_that_fails_stops_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let plan = "\u{feff}[[sim]]\r\nmodel = 'ising2d'\r\nat = [2, 1]\r\n[[bench]]\r\nmodel = 'ising2d'\r\nsize = 8000000\r\n\
                [[sim]]\r\nmodel = 'ising2d'\r\nuntil = 1e1\r\nseed = 5\r\nset.T = 2\r\n";
    fs::write(folder.path().join("plan.toml"), plan).unwrap();
    let outcome = finish(command("run plan.toml --backend cpu --seed 1 --json --out results").current_dir(&folder));
    let record: Record = serde_json::from_str(&outcome.stdout).unwrap();
    let sims: Vec<_> = record.series.iter().map(|series| (series.case.seed, series.t.len())).collect();
    assert_eq!((outcome.status, sims, record.failures.len()), (4, vec![(1, 2), (5, 10)], 1));
}

#[test]
fn the_plans_of_the_project_are_valid() {
    let plans: Vec<_> = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../plans")).unwrap().collect();
    assert!(!plans.is_empty());
    for entry in plans {
        assert!(!spincheck::Plan::read(&entry.unwrap().path()).unwrap().jobs.is_empty());
    }
}

fn run(folder: &Path, options: &str) -> Command {
    let mut run = command(&format!("run plan.toml --backend cpu --json {options}"));
    run.current_dir(folder);
    run
}

#[test]
fn a_matrix_has_every_cell_that_can_run_and_a_dry_run_runs_none() {
    let folder = tempfile::tempdir().unwrap();
    let plan = "[[bench]]\nmodel = ['ising2d', 'kpz']\nrng = ['philox', 'lcg64']\nsize = [64, 128]\ngroup-size = [64, 128]\nbudget = '1h'\n\
                [[sim]]\nmodel = 'kpz'\nat = [1, 2]\nset = { p = [0.5, 1], s = [[1, 2]] }\ntimeout = '3s'";
    fs::write(folder.path().join("plan.toml"), plan).unwrap();
    let outcome = finish(&mut run(folder.path(), "--dry-run"));
    let Record { forecasts, skipped, .. } = serde_json::from_str(&outcome.stdout).unwrap();
    // A CPU has no work-groups, so it takes each case once.
    assert_eq!((outcome.status, forecasts.len(), skipped.len()), (0, 6 + 2, 4));
    assert!(skipped.iter().all(|hole| hole.subject.contains("kpz") && hole.reason.contains("counter-based")));
    assert!((3600.0..7200.0).contains(&forecasts[0].expected_s) && forecasts[7].timeout_s == Some(3.0));
    assert!(forecasts[7].subject.contains("p=1 q=0 s=1,2") && fs::read_dir(&folder).unwrap().count() == 1);
}

#[test]
fn every_suite_is_valid_and_has_cases_with_a_fixed_seed() {
    for suite in [Suite::Quick, Suite::Standard, Suite::Full, Suite::Schemes, Suite::Generators] {
        let plan = suite.plan().unwrap();
        let is_fixed = |job: &Job| job.case().is_some_and(|case| case.seed.is_some());
        assert!(plan.holes.is_empty() && plan.jobs.iter().any(|planned| is_fixed(&planned.job)), "{suite:?}");
    }
}

/// The second job would take days.
const ENDLESS: &str = "[[sim]]\nmodel = 'ising2d'\nat = 1\ndump = 'first.npy'\n\
                       [[sim]]\nmodel = 'ising2d'\nsize = 2048\nthreads = 1\nat = 4e9\n\
                       [[sim]]\nmodel = 'kpz'\nat = 2\ntimeout = '10m'\n";

#[test]
fn an_interrupted_run_goes_on_and_a_step_that_hangs_costs_only_itself() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("plan.toml"), ENDLESS).unwrap();
    let saved = || Record::parse(&fs::read_to_string(folder.path().join("out/record.json")).ok()?).ok();
    let mut first = run(folder.path(), "--out out").stdout(Stdio::null()).spawn().unwrap();
    while saved().is_none_or(|record| record.series.is_empty()) {
        assert_eq!(first.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(10));
    }
    let busy = finish(&mut run(folder.path(), "--out out"));
    first.kill().and_then(|()| first.wait()).unwrap();
    assert!(busy.status == 2 && busy.stderr.contains("another spincheck"));

    let before = saved().unwrap();
    for (refused, why) in
        [(run(folder.path(), "--out out --seed 1"), "another plan"), (command("gate out out"), "unfinished")].iter_mut()
    {
        let outcome = finish(refused.current_dir(&folder));
        assert!(outcome.status == 2 && outcome.stderr.contains(*why), "{}", outcome.stderr);
    }
    assert_eq!(finish(&mut run(folder.path(), "--out out --timeout 200ms")).status, 4);
    let after = saved().unwrap();
    assert_eq!(
        (&after.series[0], after.series[1].case.seed, after.unfinished),
        (&before.series[0], before.series[0].case.seed, None)
    );
    assert!(
        after.failures.len() == 1
            && after.failures[0].reason.contains("hung")
            && after.failures[0].subject.contains("2048")
    );
    assert!(finish(&mut run(folder.path(), "--out out")).stderr.contains("never overwritten"));
}
