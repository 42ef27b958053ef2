//! Verdicts and exit statuses of `check`, and the proof that comes before a timing.

use spincheck::reports::Verdict::{self, Biased, Inconclusive, Pass};

use crate::binary::record;

fn verdicts(options: &str, status: i32) -> Vec<(String, Verdict)> {
    let checks = record(&format!("check --model ising2d --backend cpu {options}"), status).checks;
    checks.into_iter().map(|check| (check.check, check.verdict)).collect()
}

#[test]
fn the_default_case_passes_every_check_that_applies() {
    assert_eq!(verdicts("", 0), [("energy".into(), Pass), ("specific-heat".into(), Pass), ("state-hash".into(), Pass)]);
    assert_eq!(verdicts("--set h=0.1", 0), [("local-field".into(), Pass), ("state-hash".into(), Pass)]);
}

#[test]
fn updating_all_sites_at_once_is_biased_at_any_temperature() {
    for case in ["", "--set T=1.8", "--set T=4", "--set rule=heat-bath", "--set rule=heat-bath --set T=2", "--size 32"]
    {
        assert_eq!(verdicts(&format!("--scheme all-at-once --runs 256 {case}"), 1)[0], ("energy".into(), Biased));
    }
}

#[test]
fn a_stale_halo_shows_in_the_hash_and_in_the_energy() {
    let found = verdicts("--scheme stale-halo --set T=3 --set rule=heat-bath --check energy --check state-hash", 1);
    assert_eq!(found, [("energy".into(), Biased), ("state-hash".into(), Biased)]);
}

#[test]
fn a_tolerance_puts_up_with_a_bias_inside_it() {
    verdicts("--scheme all-at-once --set T=3 --set rule=heat-bath --check energy --tolerance 110%", 0);
}

#[test]
fn a_control_succeeds_if_it_is_caught_and_fails_if_not() {
    assert_eq!(verdicts("--scheme all-at-once --check energy --expect biased", 0)[0].1, Biased);
    assert_eq!(verdicts("--check energy --expect biased", 1)[0].1, Pass);
}

#[test]
fn too_little_evidence_is_inconclusive() {
    for case in [
        "--runs 31",
        "--runs 32 --discard 500 --until 501",
        "--size 64 --discard 0 --until 20",
        "--set T=0.5 --runs 64",
    ] {
        assert_eq!(verdicts(&format!("--check energy {case}"), 3)[0].1, Inconclusive, "{case}");
    }
}

/// The energy may be called biased while the starts still differ, if both lie on one side of it. That must
/// never happen to a sound scheme, however short its runs.
#[test]
fn a_sound_scheme_that_has_not_equilibrated_is_never_biased() {
    let mut plan = String::new();
    for (scheme, rule) in [("checkerboard", "metropolis"), ("checkerboard", "heat-bath"), ("sequential", "metropolis")]
    {
        for temperature in [0.8, 2.0, 2.269, 3.0, 5.0, 10.0, 100.0] {
            let short = [(0, 1), (1, 2), (2, 3), (3, 6), (10, 20)];
            let short = short.map(|(discard, until)| format!("runs = 20000\ndiscard = {discard}\nuntil = {until}"));
            for sample in short.iter().map(String::as_str).chain(["runs = 64"]) {
                plan += &format!(
                    "[[check]]\nmodel = 'ising2d'\nbackend = 'cpu'\nscheme = '{scheme}'\nsize = 8\nseed = 1\n\
                     set = {{ T = {temperature}, rule = '{rule}' }}\ncheck = ['energy', 'specific-heat']\n\
                     {sample}\n"
                );
            }
        }
    }
    let record = spincheck::prepare(&spincheck::Plan::parse(&plan).unwrap(), &Default::default()).unwrap().run(drop);
    assert_eq!(record.checks.len(), 252);
    assert_eq!(record.checks.iter().find(|check| check.verdict == Biased), None);
}

#[test]
fn the_false_alarm_rate_is_split_over_the_commands_tests() {
    let record = record("check --model ising2d --backend cpu --alpha 0.01", 0);
    let shares: Vec<_> = record.checks.iter().filter_map(|check| Some(check.evidence.as_ref()?.alpha)).collect();
    assert_eq!(shares, [0.005, 0.005]);
}

#[test]
fn a_wrong_kernel_gets_no_figure() {
    let record = record("bench --model ising2d --scheme stale-halo --size 64 --budget 10ms", 1);
    assert_eq!((record.timings.len(), record.checks[0].verdict), (0, Biased));
}
