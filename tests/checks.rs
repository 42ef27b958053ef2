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

#[test]
fn a_case_with_nothing_to_compare_with_does_not_pass() {
    assert_eq!(verdicts("--scheme all-at-once --set T=200", 3)[0], ("equilibrium".into(), Inconclusive));
}

#[test]
fn starts_in_different_phases_do_not_pass() {
    assert_eq!(verdicts("--set T=1 --set h=-0.1 --runs 256", 3)[0], ("local-field".into(), Inconclusive));
}

#[test]
fn a_sound_scheme_is_never_biased_however_short_its_runs() {
    let mut plan = String::new();
    for (scheme, rule) in [("checkerboard", "metropolis"), ("checkerboard", "heat-bath"), ("sequential", "metropolis")]
    {
        for (temperature, field) in
            [(0.8, 0.0), (2.269, 0.0), (5.0, 0.0), (100.0, 0.0), (2.0, -1.0), (1.5, -0.5), (4.0, 0.1)]
        {
            let short = [(0, 1), (1, 2), (3, 6), (0, 100)];
            let short = short.map(|(discard, until)| format!("runs = 4000\ndiscard = {discard}\nuntil = {until}"));
            let checks = if field == 0.0 { "['energy', 'specific-heat']" } else { "'local-field'" };
            for sample in short.iter().map(String::as_str).chain(["runs = 64"]) {
                plan += &format!(
                    "[[check]]\nmodel = 'ising2d'\nbackend = 'cpu'\nscheme = '{scheme}'\nsize = 8\nseed = 1\n\
                     set = {{ T = {temperature}, h = {field}, rule = '{rule}' }}\ncheck = {checks}\n{sample}\n"
                );
            }
        }
    }
    let record = spincheck::prepare(&spincheck::Plan::parse(&plan).unwrap(), &Default::default()).unwrap().run(drop);
    assert_eq!(record.checks.len(), 165);
    assert_eq!(record.checks.iter().find(|check| check.verdict == Biased), None);
}

#[test]
fn the_false_alarm_rate_is_split_over_checks_and_looks() {
    let shares = |runs| -> Vec<_> {
        let record = record(&format!("check --model ising2d --backend cpu --alpha 0.01 {runs}"), 0);
        record.checks.iter().filter_map(|check| Some(check.evidence.as_ref()?.alpha)).collect()
    };
    assert_eq!(shares("--runs 1024"), [0.005, 0.005]);
    // A first look leaves half for those that might follow.
    assert_eq!(shares(""), [0.0025, 0.0025]);
}

#[test]
fn a_wrong_kernel_gets_no_figure_even_if_nothing_would_flip() {
    for case in ["", "--set T=0.3 --set start=cold", "--set T=0.3 --set h=1.5"] {
        let record = record(&format!("bench --model ising2d --scheme stale-halo --size 64 --budget 10ms {case}"), 1);
        assert_eq!((record.timings.len(), record.checks[0].verdict), (0, Biased), "{case}");
    }
}

#[test]
fn a_large_case_is_proved_at_its_own_size_and_over_many_steps() {
    let check = record("check --model ising2d --backend cpu --size 8192 --check state-hash", 0).checks.remove(0);
    let proofs: Vec<_> = check.proofs.iter().map(|proof| (proof.size[1], proof.steps)).collect();
    assert_eq!(proofs, [(8192, 1), (8192, 2), (256, 1), (256, 300)]);
}
