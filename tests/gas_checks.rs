//! Verdicts on the lattice gas. The known effects come from plain serial emulations of the schemes.

use spincheck::reports::Verdict::{Biased, Pass};
use spincheck::reports::{Check, Verdict};

use crate::kinetics::{checks, part};
use crate::physics::assert_agrees;

fn gas(options: &str, status: i32) -> Vec<Check> {
    checks(&format!("--model fcc-kmc {options}"), status)
}

fn verdicts(checks: &[Check]) -> Vec<Verdict> {
    checks.iter().map(|check| check.verdict).collect()
}

#[test]
fn particle_moves_in_fixed_tiles_are_biased_in_all_but_their_attempts_and_their_number() {
    let found = gas("--scheme tiled:tile=8,origin=fixed --set move=particle --budget 10m", 1);
    assert_eq!(verdicts(&found), [Pass, Biased, Pass, Biased, Biased, Biased, Pass]);
}

#[test]
fn the_border_planes_gain_the_known_density() {
    for (case, percent) in [("--set move=particle", 1.38), ("--set move=exchange", 0.0)] {
        let found = gas(
            &format!(
                "--scheme tiled:tile=8,origin=fixed --set eps=0 --set c=0.2 --check seam --runs 1024 --expect any {case}"
            ),
            0,
        );
        for line in ["first_line", "last_line"] {
            assert_agrees(part(&found, line, 20).measured, 1.0 + percent / 100.0, 6e-4);
        }
    }
}

#[test]
fn a_fixed_order_breaks_detailed_balance_and_leaves_no_seam() {
    let found = gas("--scheme tiled:tile=8,origin=fixed,order=fixed --set eps=0 --check seam,detailed-balance", 1);
    assert_eq!(verdicts(&found), [Pass, Biased]);
    assert_eq!(found[1].map.len(), 8);
}

#[test]
fn a_random_origin_hides_the_flux_by_place_but_not_that_of_bonds() {
    let found = gas("--scheme tiled:tile=8 --set move=particle --check detailed-balance", 1);
    assert_eq!(found[0].decisive().unwrap().quantity, "bond_breaking");
}

#[test]
fn the_map_of_attempts_shows_a_dead_border() {
    let map = gas("--scheme dead-border:tile=8,origin=fixed --size 16 --check attempt-rate", 1).remove(0).map;
    assert!((0..8).all(|x| (0..8).all(|y| (map[y][x] == -1.0) == (x >= 4 || y >= 4))));
}

#[test]
fn without_bonds_the_density_spreads_as_a_lone_particle_walks() {
    // The chance of being back after a time t is the mean over wave vectors of exp(−t (1 − cos k·step)).
    let cosines: Vec<f64> = (0..32).map(|mode| (f64::from(mode) * std::f64::consts::TAU / 32.0).cos()).collect();
    let pairs = |x: f64| {
        cosines.iter().flat_map(|&y| cosines.iter().map(move |&z| (x * y + y * z + z * x) / 3.0)).collect::<Vec<_>>()
    };
    let found = gas("--set eps=0 --check diffusion --runs 512 --expect any", 0);
    for time in [2, 4, 10] {
        let back = cosines.iter().flat_map(|&x| pairs(x)).map(|mean| (time as f64 * (mean - 1.0)).exp()).sum::<f64>()
            / 32_768.0;
        assert_agrees(part(&found, "same_site", time).measured, back, 5e-4);
    }
}

#[test]
fn jumps_have_their_rate_and_range_under_every_scheme_unless_they_are_dropped() {
    // The 12, 6 and 24 nearest sites lie within 2.5.
    let shells = [(12.0, 2f64.sqrt()), (6.0, 2.0), (24.0, 6f64.sqrt())];
    let moment =
        |power| shells.iter().map(|&(sites, r): &(f64, f64)| sites * (-r / 2.0).exp() * r.powi(power - 2)).sum::<f64>();
    let case = "--set recoil=0.001 --set r_max=2.5 --check recoil --runs 256 --expect any";
    for scheme in ["exact", "tiled --set move=particle", "two-layer:tile=32"] {
        let found = gas(&format!("{case} --scheme {scheme}"), 0);
        for (rate, range) in [("rate", "range"), ("rate_at_edge", "range_at_edge")] {
            assert_agrees(part(&found, rate, 16).measured, 0.001, 1e-5);
            assert_agrees(part(&found, range, 16).measured, moment(1) / moment(0), 0.01);
        }
    }
    let dropped = gas(&format!("{case} --scheme tiled --set filter=drop"), 0);
    assert!(dropped[0].parts.iter().all(|part| part.verdict == Biased && part.effect.unwrap().value < 0.0));
}

#[test]
fn the_odds_over_a_slab_fit_the_exact_law() {
    let found = gas("--size 16 --set start=slab100 --check solubility --runs 128 --until 600 --expect any", 0);
    assert_agrees(part(&found, "c0_of_odds", 600).measured, 1.0, 0.05);
    assert_agrees(part(&found, "B_of_odds", 600).measured, 6.0, 0.08);
}

#[test]
fn lost_particles_are_found_whatever_the_tolerance_and_get_no_figure() {
    assert_eq!(verdicts(&gas("--scheme lost-halo --check conservation --tolerance 200%", 1)), [Biased]);
    assert!(
        crate::binary::record("bench --model fcc-kmc --scheme lost-halo --size 32 --budget 10ms", 1).timings.is_empty()
    );
}
