//! What the commands print and write.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use spincheck::reports::{Record, Verdict};

use crate::binary::{command, finish, record};
use crate::equipment::GPUS;

/// The binary on a machine where neither GPU backend finds anything.
fn without_gpus(line: &str) -> Command {
    let mut command = command(line);
    command.envs([("WGPU_BACKEND", "noop"), ("CUDA_VISIBLE_DEVICES", "")]);
    command
}

#[test]
fn run_times_and_checks_every_model_on_every_device_and_writes_the_report() {
    let home = tempfile::tempdir().unwrap();
    let outcome = finish(command("run --seed 1").current_dir(&home));
    assert_eq!(outcome.status, 0, "{}{}", outcome.stdout, outcome.stderr);
    let report = home.path().join(outcome.stdout.lines().last().unwrap().strip_prefix("Report: ").unwrap());
    let read = |name| fs::read_to_string(report.with_file_name(name)).unwrap();
    let record: Record = serde_json::from_str(&read("record.json")).unwrap();

    let present: BTreeSet<_> = GPUS.iter().map(|device| device.backend.to_string()).chain(["cpu".into()]).collect();
    for about in spincheck_models::models().iter().map(|model| model.about()) {
        let timed = record.timings.iter().map(|timing| &timing.case).filter(|case| case.model == about.name);
        assert_eq!(timed.map(|case| case.backend.clone()).collect::<BTreeSet<_>>(), present);
        let matrix = about.is_enumerable.then_some(&"transition-matrix");
        for name in about.equilibrium_checks.iter().chain(about.kinetic_checks).chain(matrix) {
            let own = record.checks.iter().filter(|check| check.case.model == about.name && check.check == *name);
            let verdicts: Vec<_> = own.map(|check| check.verdict).collect();
            assert!(
                verdicts.contains(&Verdict::Pass) && verdicts.contains(&Verdict::Biased),
                "{name} lacks a case or a control"
            );
        }
    }
    assert_eq!(read("timings.csv").lines().count(), 1 + record.timings.len());
    assert_eq!(read("checks.csv").lines().count(), 1 + record.checks.len());
    let page = read("report.html");
    assert!(page.contains("<svg") && page.contains("ns/spin") && page.contains("updates/s"));
    assert!(!page.contains("src=") && !page.replace("href=\"#", "").contains("href=") && !page.contains("<script"));
}

#[test]
fn a_timing_follows_from_its_own_samples() {
    let timing = record("bench --model ising2d --size 100x50 --runs 3 --budget 20ms", 0).timings.remove(0);
    let rates = timing.samples_s.iter().zip(&timing.sample_steps).map(|(seconds, steps)| 15_000.0 * steps / seconds);
    let slower = rates.filter(|&rate| rate < timing.updates_per_s.value).count();
    assert!(slower.abs_diff(timing.samples_s.len() / 2) <= 1);
    assert!(
        timing.updates_per_s.low <= timing.updates_per_s.value
            && timing.updates_per_s.value <= timing.updates_per_s.high
    );
    assert!((timing.updates_per_s.low * timing.ns_per_update.high / 1e9 - 1.0).abs() < 1e-12);
    assert!((timing.ns_per_update_of_one_run.value / timing.ns_per_update.value - 3.0).abs() < 1e-12);
    assert_eq!(timing.proofs[1].state_hash, timing.proofs[1].reference_hash);
    assert!(!timing.case.software);
}

#[test]
fn a_gas_takes_a_bit_a_site_under_either_move() {
    for kind in ["exchange", "particle"] {
        let line = format!("bench --model fcc-kmc --backend cpu --size 16 --budget 10ms --set move={kind}");
        assert_eq!(record(&line, 0).timings[0].bytes_per_site, 0.125);
    }
}

#[test]
fn the_record_has_the_documented_fields_and_nothing_else_is_printed() {
    let line =
        "sim --model ising2d --backend cpu --threads 1 --size 8x6 --set T=3 --until 25 --every 10 --seed 7 --json";
    let record: Value = serde_json::from_str(&finish(&mut command(line)).stdout).unwrap();
    assert_eq!([&record["format"], &record["timings"], &record["checks"]], [&json!(1), &json!([]), &json!([])]);
    let series = &record["series"][0];
    let case = json!({ "model": "ising2d", "backend": "cpu", "scheme": "checkerboard", "size": [8, 6], "runs": 1,
        "threads": 1, "ranks": 1, "rng": "philox", "seeding": "distinct", "seed": 7, "trajectory": 2,
        "params": { "T": 3.0, "h": 0.0, "rule": "metropolis", "start": "hot", "dim": 2.0, "temperatures": [],
            "swap_every": 16.0, "swaps": "metropolis" } });
    case.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&series["case"][key], value, "{key}"));
    assert_eq!(series["t"], json!([10, 20, 25]));
    assert_eq!(series["observables"]["energy"]["error"], json!([null, null, null]));
}

#[test]
fn a_drawn_seed_is_new_each_time_and_repeats_the_run() {
    let sim = |seed: &str| {
        let stdout =
            finish(&mut command(&format!("sim --model ising2d --backend cpu --set T=9 --at 3 --json {seed}"))).stdout;
        serde_json::from_str::<Record>(&stdout).unwrap().series.remove(0)
    };
    let (first, second) = (sim(""), sim(""));
    assert!(first.case.seed < 1 << 53 && first.case.seed != second.case.seed && first.state_hash != second.state_hash);
    assert_eq!(sim(&format!("--seed {}", first.case.seed)), first);
}

#[test]
fn results_are_never_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let sim = || finish(command("sim --model ising2d --backend cpu --until 9 --discard 2 --out").arg(folder.path()));
    let saved =
        || ["record.json", "series.csv", "averages.csv"].map(|name| fs::read(folder.path().join(name)).unwrap());
    assert_eq!(sim().status, 0);
    let (first, again) = (saved(), sim());
    assert!(again.status == 2 && again.stderr.contains("never overwritten"));
    assert_eq!(saved(), first);
}

#[test]
fn an_absent_backend_is_skipped_with_its_reason_unless_it_was_asked_for() {
    let outcome = finish(&mut without_gpus("sim --model ising2d --size 4096 --at 1 --json"));
    let record: Record = serde_json::from_str(&outcome.stdout).unwrap();
    let skipped: Vec<_> = record.skipped.iter().map(|remark| remark.subject.as_str()).collect();
    assert_eq!((outcome.status, record.series[0].case.backend.as_str(), skipped), (0, "cpu", vec!["wgpu", "cuda"]));
    for line in [
        "bench --model ising2d --backend cuda",
        "bench --model ising2d --backend wgpu",
        "bench --model ising2d --require-hardware",
        "bench --model ising2d --device no-such-device",
        "bench --model ising2d --device 5",
        "run --backend cpu --backend cuda",
    ] {
        let outcome = finish(&mut without_gpus(line));
        assert!(outcome.status == 4 && outcome.stderr.contains("error: "), "{line}: {}", outcome.stderr);
    }
}

#[test]
fn a_lattice_too_large_for_memory_is_refused_on_every_backend() {
    for backend in GPUS.iter().map(|device| device.backend.to_string()).chain(["cpu".into()]) {
        for job in ["bench --size 8000000", "sim --at 1 --size 32768 --runs 1000000", "check --size 8000000"] {
            let outcome = finish(&mut command(&format!("{job} --model ising2d --backend {backend}")));
            assert!(outcome.status == 4 && outcome.stderr.contains("GiB of memory"), "{job}: {}", outcome.stderr);
        }
    }
}

#[test]
fn a_biased_scheme_is_called_so_wherever_it_is_used() {
    let outcome = finish(&mut command("sim --model ising2d --backend cpu --scheme all-at-once --at 1 --json"));
    assert!(outcome.stderr.contains("planted fault") && outcome.stdout.contains("planted fault"));
}

#[test]
fn closed_pipes_leave_the_exit_status_alone() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut check = command("check --model ising2d --backend cpu --scheme all-at-once --seed 1");
    assert_eq!(check.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap().code(), Some(1));
}

#[test]
fn list_and_devices_say_what_there_is() {
    let list = finish(&mut command("list")).stdout;
    assert!(["ising2d", "checkerboard", "heat-bath", "specific-heat"].iter().all(|name| list.contains(name)));
    let record: Record = serde_json::from_str(&finish(&mut command("devices --json")).stdout).unwrap();
    assert_eq!(record.machine.devices.len(), 1 + GPUS.len());
}
