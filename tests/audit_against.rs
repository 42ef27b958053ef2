//! `audit` against another run and against a model.

use std::process::Command;

use spincheck::reports::{AuditKind, Series, Verdict};

use crate::audit::Desk;

fn series(desk: &Desk, case: &str, seed: u32) -> Series {
    desk.record(&format!("sim --backend cpu --seed {seed} {case}"), &[0]).series.remove(0)
}

/// A table of a series' time and two of its observables, each row as `row` turns it.
fn table(series: &Series, names: [&str; 2], row: impl Fn([f64; 3]) -> [f64; 3]) -> String {
    let line = |at: usize| {
        let [a, b] = names.map(|name| series.observables[name].mean[at].unwrap());
        row([series.t[at] as f64, a, b]).map(|value| value.to_string()).join(",") + "\n"
    };
    format!("t,{}\n{}", names.join(","), (0..series.t.len()).map(line).collect::<String>())
}

#[test]
fn a_random_origin_hides_from_the_search_and_not_from_a_comparison() {
    let (desk, case) = (Desk::new(), "--model kpz --size 64 --at 1,2,5,10 --runs 128");
    desk.dump("tiled.npy", &format!("{case} --scheme tiled"), 1);
    desk.dump("sound.npy", case, 2);
    desk.dump("serial.npy", &format!("{case} --scheme sequential"), 3);
    desk.audit("tiled.npy", 0);
    for other in ["--against serial.npy", "--model kpz --backend cpu"] {
        desk.audit(&format!("sound.npy {other}"), 0);
        let audit = desk.audit(&format!("tiled.npy {other}"), 1);
        let first = audit.differences.iter().find(|found| found.quantity == "variance" && found.t == Some(1.0));
        // As `check` finds for this scheme.
        assert!(
            first.and_then(|found| found.effect).is_some_and(|effect| (effect.low..effect.high).contains(&-0.0267))
        );
    }
}

/// The steps of docs/is-my-simulation-biased.md.
#[test]
fn the_guides_program_shows_its_borders_and_moving_them_only_hides_the_bias() {
    let (desk, source) = (Desk::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/sectors.c"));
    let program = desk.0.path().join("sectors");
    assert!(
        Command::new("cc")
            .args(["-O2", "-Wall", "-Wextra", "-Werror", source, "-lm", "-o"])
            .arg(&program)
            .status()
            .unwrap()
            .success()
    );
    for (name, order, seed) in
        [("fixed", "fixed", "1"), ("moving", "moving", "2"), ("serial", "serial", "3"), ("again", "serial", "4")]
    {
        desk.write(name, Command::new(&program).args([order, seed]).output().unwrap().stdout);
    }
    assert_eq!(desk.audit("fixed", 1).seams[0].places, ["15|16", "31|0"]);
    desk.audit("moving", 0);
    assert!(desk.audit("moving --against serial", 1).reason.starts_with("ripple_32"));
    desk.audit("again --against serial", 0);
}

#[test]
fn a_gas_is_held_against_its_model_whatever_it_calls_its_sites() {
    let (desk, gas) = (Desk::new(), "--model fcc-kmc --set move=particle");
    desk.dump("tiled.dump", &format!("{gas} --scheme tiled:tile=8 --until 900 --every 3"), 1);
    desk.dump("sound.dump", &format!("{gas} --until 900 --every 3"), 2);
    assert_eq!(desk.audit(&format!("tiled.dump {gas} --backend cpu"), 1).verdict, Verdict::Biased);
    desk.audit(&format!("sound.dump {gas} --backend cpu"), 0);
    let other = desk.audit(&format!("sound.dump {gas} --backend cpu --set c=0.32 --budget 1s"), 3);
    assert!(other.reason.contains("not the same system"), "{}", other.reason);
}

#[test]
fn a_series_in_equilibrium_is_held_against_kaufman_and_conventions_are_named() {
    let (desk, names) = (Desk::new(), ["energy", "magnetisation"]);
    let run = |temperature: f64, seed| {
        series(
            &desk,
            &format!("--model ising2d --size 32 --set T={temperature} --set start=cold --until 1e5 --every 5"),
            seed,
        )
    };
    let (sound, model) = (run(2.1, 1), "--model ising2d --size 32 --set T=2.1 --backend cpu");
    desk.write("sound", table(&sound, names, |row| row));
    desk.write("mirrored", table(&run(2.1, 2), names, |[t, e, m]| [t, e, -m]));
    desk.write("warm", table(&run(2.12, 3), names, |row| row));
    for other in [model, "--against sound"] {
        assert_eq!(desk.audit(&format!("mirrored {other}"), 0).test, AuditKind::Equilibrium);
        assert!(desk.audit(&format!("warm {other}"), 1).effect.is_some_and(|effect| effect.high < 0.0));
    }
    desk.audit(&format!("warm {model} --tolerance 3%"), 0);
    for (factor, cure) in [(-1.0, "energy=-1"), (1024.0, "energy=1/N"), (0.5, "energy=2")] {
        desk.write("other", table(&sound, names, |[t, e, m]| [t, factor * e, m]));
        assert!(desk.audit(&format!("other {model}"), 3).reason.contains(cure));
        desk.audit(&format!("other {model} --scale {cure}"), 0);
    }
    desk.write("negated", table(&sound, names, |[t, e, m]| [t, -e, m]));
    assert!(desk.audit("negated --against mirrored", 3).reason.contains("mirror images"));
    desk.write("renamed", table(&sound, names, |row| row).replace("energy", "Etot"));
    assert!(desk.audit("renamed --against mirrored", 0).limits.contains("NOT COMPARED: `Etot`"));
    desk.write("gaps", table(&sound, names, |[t, e, m]| [t, if t % 100.0 == 0.0 { f64::NAN } else { e }, m]));
    assert!(desk.record(&format!("audit gaps {model} --seed 1"), &[0]).warnings[0].reason.starts_with("1000 values"));
}

#[test]
fn runs_that_have_not_relaxed_or_are_trapped_are_not_biased() {
    let desk = Desk::new();
    for (number, (case, until)) in
        [("--size 256 --set T=2.0", 1000), ("--size 256", 1000), ("--size 64 --set T=1.5", 3000)]
            .into_iter()
            .enumerate()
    {
        for seed in 0..6 {
            let found =
                series(&desk, &format!("--model ising2d {case} --scheme sequential --until {until} --every 1"), seed);
            desk.write("young", table(&found, ["energy", "magnetisation"], |row| row));
            let statuses: &[i32] = if number < 2 { &[3] } else { &[0, 3] };
            desk.record(
                &format!(
                    "audit young --model ising2d {case} --backend cpu --seed 1 --budget {}s",
                    1 + 9 * (number / 2)
                ),
                statuses,
            );
        }
    }
}

#[test]
fn a_mean_curve_is_held_against_the_model_on_the_users_clock() {
    let (desk, names) = (Desk::new(), ["width2", "mean_height"]);
    let run = |scheme: &str| {
        series(&desk, &format!("--model kpz --size 64 --scheme {scheme} --at 1,2,4,8,16,32 --runs 200"), 2)
    };
    let (sound, model) = (run("sequential:clock=fixed"), "--model kpz --size 64 --runs 200 --backend cpu");
    desk.write("sound", table(&sound, names, |row| row));
    desk.write("tiled", table(&run("tiled"), names, |row| row));
    assert_eq!(desk.audit(&format!("sound {model} --clock fixed"), 0).test, AuditKind::Curves);
    desk.audit(&format!("tiled {model}"), 1);
    for (factor, cure) in [(2.0, "--time-scale 1/2"), (0.5, "--time-scale 2"), (4096.0, "--time-scale 1/N")] {
        desk.write("other", table(&sound, names, |[t, a, b]| [factor * t, a, b]));
        let audit = desk.audit(&format!("other {model} --budget 2s"), 3);
        assert!(audit.reason.contains(cure), "{}", audit.reason);
        desk.audit(&format!("other {model} {cure}"), 0);
    }
}

#[test]
fn another_start_or_sweep_order_is_named_and_not_called_biased() {
    let desk = Desk::new();
    desk.dump("a.npy", "--model ising2d --size 32 --set start=cold --at 1,2,5,10 --runs 256", 1);
    let (model, cure) = ("--model ising2d --backend cpu", "--scheme checkerboard --set start=cold");
    let audit = desk.audit(&format!("a.npy {model}"), 3);
    assert!(audit.reason.contains(cure), "{}", audit.reason);
    desk.audit(&format!("a.npy {model} {cure}"), 0);
}
