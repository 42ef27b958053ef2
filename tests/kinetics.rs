//! Verdicts on kinetics. The known effects come from plain serial emulations of the schemes, at 256².

use spincheck::reports::Verdict::{Biased, Inconclusive, Pass};
use spincheck::reports::{Check, Expected, Part, Record};

use crate::binary::record;

pub fn checks(options: &str, status: i32) -> Vec<Check> {
    record(&format!("check --backend cpu {options}"), status).checks
}

pub fn part(checks: &[Check], quantity: &str, time: u64) -> Part {
    checks
        .iter()
        .flat_map(|check| &check.parts)
        .find(|part| part.quantity == quantity && part.t == time)
        .unwrap()
        .clone()
}

#[test]
fn exact_growth_passes_against_sequential() {
    let checks = checks("--model kpz --until 50", 0);
    assert_eq!(checks.len(), 7);
    assert_eq!(part(&checks, "width2", 1).reference_scheme.as_deref(), Some("sequential:clock=poisson"));
}

#[test]
fn each_tiling_narrows_the_first_sweep_by_the_known_amount() {
    for (scheme, percent, error) in [
        ("tiled:tile=8,origin=fixed", -5.50, 0.02),
        ("tiled:tile=16,origin=fixed", -2.66, 0.01),
        ("tiled:tile=16", -2.67, 0.01),
        ("tiled:tile=64", -0.60, 0.01),
        ("tiled:tile=8,origin=fixed,hits=single", -0.78, 0.01),
        ("dead-border:tile=32", 1.15, 0.01),
        ("two-layer:tile=64,inner=16", -0.76, 0.01),
        ("two-layer:tile=256,inner=16", -0.329, 0.007),
        ("checkerboard --set p=0.5", 13.6, 0.1),
    ] {
        let found = part(
            &checks(&format!("--model kpz --size 256 --check growth --until 10 --runs 256 --scheme {scheme}"), 1),
            "width2",
            1,
        );
        let own =
            100.0 * found.measured.error.unwrap().hypot(found.reference.error.unwrap()) / found.reference.mean.unwrap();
        let effect = 100.0 * found.effect.unwrap().value;
        assert!(
            found.verdict == Biased && (effect - percent).abs() < 4.0 * own.hypot(error),
            "{scheme}: {effect} ± {own}"
        );
    }
}

#[test]
fn single_hits_show_in_the_spectrum_with_either_origin() {
    for (scheme, ratio) in [("tile=16", 33.5), ("tile=16,origin=fixed", 33.5), ("tile=64,origin=fixed", 2.9)] {
        let found =
            checks(&format!("--model kpz --size 256 --check structure-factor --scheme tiled:hits=single,{scheme}"), 1);
        let effect = found[0].effect.unwrap();
        assert!((effect.low..effect.high).contains(&(ratio - 1.0)), "{scheme}: {effect:?}");
    }
}

#[test]
fn a_random_origin_hides_the_seam() {
    let seam = checks("--model kpz --check seam --runs 1024 --scheme tiled:origin=fixed", 1).remove(0);
    // The share of minima, 0.178, is 0.0056 higher in the first line of a part.
    let (effect, first_column) = (seam.effect.unwrap(), seam.map.iter().map(|row| row[0]).sum::<f64>() / 8.0);
    assert!((effect.low..effect.high).contains(&(0.0056 / 0.178)) && (effect.low..effect.high).contains(&first_column));
    assert_eq!(checks("--model kpz --check seam --scheme tiled", 0)[0].verdict, Pass);
}

#[test]
fn the_checkerboard_freezes_a_pattern_in() {
    let found = checks("--model kpz --scheme checkerboard --set p=0.95 --check slope-autocorrelation", 1);
    let late = part(&found, "slope_auto", 300);
    assert!((late.measured.mean.unwrap() - 0.2216).abs() < 4.0 * late.measured.error.unwrap().hypot(0.0007));
}

#[test]
fn tiled_spins_keep_the_equilibrium_and_not_the_kinetics() {
    let found =
        checks("--model ising2d --scheme tiled:tile=8 --size 16 --set T=4 --runs 256 --check energy,specific-heat", 0);
    assert_eq!(found.len(), 2);
    checks("--model ising2d --scheme tiled:tile=8 --check spin-autocorrelation", 1);
}

#[test]
fn too_small_a_sample_or_budget_never_passes() {
    for case in ["--runs 31", "--runs 32 --size 8", "--tolerance 1e-7 --budget 200ms --until 10"] {
        assert_eq!(checks(&format!("--model kpz --check growth {case}"), 3)[0].verdict, Inconclusive, "{case}");
    }
}

#[test]
fn a_deterministic_scheme_is_judged_by_its_one_outcome() {
    assert_eq!(checks("--model kpz --scheme checkerboard --check growth-speed --until 20", 1)[0].verdict, Biased);
}

#[test]
fn a_little_removal_leaves_a_tolerance_relative() {
    let case = "--model kpz --size 32 --set q=0.000001 --runs 256";
    checks(&format!("{case} --scheme checkerboard --set p=0.1 --check growth-speed --tolerance 1%"), 1);
    checks(&format!("{case} --scheme dead-border --check growth --until 100 --tolerance 50%"), 0);
}

#[test]
fn a_budget_that_is_too_short_for_a_first_look_ends_it() {
    let found = checks("--model kpz --size 512 --check growth-speed --budget 10ms", 3).remove(0);
    assert!(found.case.runs < 32 && found.reason.contains("raise --budget"));
}

#[test]
fn a_survey_names_the_fastest_scheme_within_its_tolerance() {
    let plan: String = ["exact", "tiled:tile=8", "checkerboard"]
        .map(|scheme| {
            let case = format!("model = 'kpz'\nscheme = '{scheme}'\nbackend = 'cpu'\nsize = 64\nseed = 1\n");
            format!("[[bench]]\n{case}budget = '10ms'\n[[check]]\n{case}check = 'growth'\nuntil = 10\nexpect = 'any'\ntolerance = '3%'\n")
        })
        .concat();
    let record: Record =
        spincheck::prepare(&spincheck::Plan::parse(&plan).unwrap(), &Default::default()).unwrap().run(drop);
    assert_eq!(spincheck::Status::of(&record), spincheck::Status::Success);
    let page = spincheck::reports::html(&record).unwrap();
    assert!(
        page.contains("the fastest scheme that stays within ±3.0% in growth is exact")
            && page.contains("Speed against bias")
    );
}

#[test]
fn calibration_finds_few_false_alarms_and_power_that_grows_with_the_fault() {
    let found = record("calibrate --repeats 12 --alpha 0.05", 0).calibrations;
    let power: Vec<f64> =
        found.iter().filter(|job| job.expected == Expected::Biased).map(|job| job.alarms.value).collect();
    assert!(found.iter().filter_map(|job| job.coverage).all(|coverage| coverage > 0.9));
    assert!(power[0] == 1.0 && power[3] < 1.0, "{power:?}");
}
