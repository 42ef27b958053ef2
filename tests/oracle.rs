//! The exact one-sweep matrices. The known figures come from dense matrices of plain emulations of the schemes.

use spincheck::reports::Verdict::{Biased, Pass};
use spincheck::reports::{Check, Matrix};
use spincheck_kernels::backend::Cpu;
use spincheck_kernels::grid::{Clock, Gas, Scheme, Spec, Stencil};
use spincheck_kernels::oracle::{Order, Outline};
use spincheck_kernels::rng::{Rng, Seed};
use spincheck_kernels::rule::{Neighbours, Proposal, Rule};
use spincheck_kernels::{Result, Word};

use crate::binary::{command, finish, record};
use crate::equipment::GPUS;

const RING: &str = "--model fcc-kmc --size 12 --set dim=1 --set c=0.25 --set eps=1";

/// A survey of one case, whose kernel must follow its matrix.
fn matrix(case: &str) -> Matrix {
    let check: Check = record(&format!("check --check transition-matrix --expect any {case}"), 0).checks.remove(0);
    let matrix = check.matrix.unwrap();
    assert_eq!(matrix.kernel, Pass, "{case}");
    matrix
}

/// To the seven digits given.
#[track_caller]
fn assert_figure(found: f64, known: f64) {
    assert!((found - known).abs() <= 6e-7 * known + 3e-11, "{found:e} for {known:e}");
}

#[test]
fn a_ring_of_twelve_sites_has_the_known_figures_under_each_scheme() {
    for (scheme, by_move) in [
        ("sequential:clock=fixed", [[0.0, 0.0], [0.0, 0.0]]),
        ("tiled:tile=6,origin=fixed,order=fixed", [[1.813189e-3, 1.041456e-3], [0.0, 5.582424e-4]]),
        ("tiled:tile=6,origin=fixed", [[3.193339e-4, 1.024364e-4], [0.0, 0.0]]),
        ("tiled:tile=6", [[1.779378e-4, 3.961855e-5], [0.0, 0.0]]),
        ("tiled:tile=6,origin=fixed,hits=single", [[2.634642e-4, 1.115621e-4], [0.0, 0.0]]),
    ] {
        for (kind, [law, balance]) in ["particle", "exchange"].into_iter().zip(by_move) {
            let found = matrix(&format!("{RING} --scheme {scheme} --set move={kind} --backend cpu"));
            assert_figure(found.law, law);
            assert_figure(found.balance, balance);
            assert_eq!([found.keeps_law, found.detailed_balance, found.ergodic], [law == 0.0, balance == 0.0, true]);
            assert_eq!((found.states, found.pictures.len()), (220, usize::from(balance > 0.0)));
        }
    }
}

#[test]
fn particles_that_hop_one_way_carry_the_known_current() -> Result<()> {
    let tiled =
        |random_origin, random_order, single_hits| Scheme::Tiled { tile: 6, random_origin, random_order, single_hits };
    let gas = Gas {
        steps: vec![[1]; 2],
        chances: [[0.0; 15], [1.0; 15]],
        recoil: None,
        has_fixed_sites: false,
        loses_between: None,
    };
    for (scheme, current) in [
        (Scheme::Sequential(Clock::Fixed), 0.242_424_24),
        (tiled(false, false, false), 0.265_563_06),
        (tiled(false, true, false), 0.259_434_48),
        (tiled(true, true, false), 0.259_476_98),
        (tiled(false, true, true), 0.246_768_89),
    ] {
        let spec = Spec { size: [12], runs: 1, scheme, stencil: Stencil::Swap { span: 1 }, rng: Rng::philox(Seed(0)) };
        let chain = Outline::of_swaps(spec, 4, f64::MAX)?.swapping(&gas, &Cpu::new(None, None)?);
        let rows = chain.rows(&(0..495).collect::<Vec<_>>());
        let sweep = |law: Vec<f64>, _| {
            (0..495).map(|to| law.iter().zip(&rows).map(|(weight, row)| weight * row[to]).sum()).collect()
        };
        let stationary = (0..150).fold(vec![1.0; 495], sweep);
        let found = chain.examine(&stationary.iter().map(|weight| weight.ln()).collect::<Vec<_>>());
        assert!(
            found.keeps_law() && (found.changes / 12.0 - current).abs() < 6e-9,
            "{scheme}: {}",
            found.changes / 12.0
        );
    }
    Ok(())
}

/// Metropolis in a chain at T = 2. Only a spin like both its neighbours has to pay.
struct Chain;

impl Rule<1> for Chain {
    type Classes<W: Word> = [W; 0];
    type Tallies<W: Word> = [W; 0];

    fn chances(&self) -> Vec<f64> {
        vec![(-2f64).exp()]
    }

    fn propose<W: Word>(&self, site: W, [[before, after]]: Neighbours<W, 1>, _: W) -> Proposal<W, [W; 0]> {
        Proposal { certain: (site ^ before) | (site ^ after), classes: [] }
    }

    fn tally<W: Word>(&self, _: W, _: Neighbours<W, 1>) -> [W; 0] {
        []
    }
}

#[test]
fn checkerboard_metropolis_on_a_ring_of_eight_spins_does_not_converge() -> Result<()> {
    let chain = Outline::of_flips([8], Order::Colours, f64::MAX)?.flipping(Chain, &Cpu::new(None, None)?);
    let log_weight = |state| {
        let spins = chain.states().run(state)[0] as u8;
        -f64::from((spins ^ spins.rotate_left(1)).count_ones())
    };
    let found = chain.examine(&chain.states().map_runs(log_weight));
    assert_figure(found.balance, 6.159098e-3);
    assert_eq!((found.keeps_law(), found.cycles), (true, 7));
    Ok(())
}

#[test]
fn sixteen_spins_show_what_each_order_of_updates_keeps() {
    for (case, properties) in [
        ("sequential:clock=fixed", [true, true, true]),
        ("checkerboard --set rule=heat-bath --set h=0.3", [true, false, true]),
        ("checkerboard", [true, false, false]),
    ] {
        let found = matrix(&format!("--model ising2d --size 4 --backend cpu --scheme {case}"));
        assert_eq!([found.keeps_law, found.detailed_balance, found.ergodic], properties, "{case}");
        assert_eq!(found.pictures.len(), properties.iter().filter(|holds| !**holds).count());
    }
}

#[test]
fn faults_still_show_in_the_coldest_cases_that_are_admitted() {
    let ring =
        "--model fcc-kmc --size 12 --set dim=1 --set c=0.5 --set eps=9.2 --set move=particle --scheme tiled:tile=6";
    let spins =
        "--model ising2d --size 4 --set T=0.87 --set rule=heat-bath --scheme tiled:tile=4,origin=fixed,order=fixed";
    for case in [ring, spins] {
        let found =
            record(&format!("check --check transition-matrix --backend cpu --budget 1s {case}"), 1).checks.remove(0);
        assert!(found.matrix.is_some_and(|matrix| matrix.balance > 10.0 * matrix.rounding), "{case}");
    }
}

#[test]
fn a_scheme_that_is_not_ergodic_is_found_unasked_and_drawn() {
    let outcome =
        finish(&mut command("check --model ising2d --size 4 --scheme checkerboard --backend cpu --runs 32 --seed 1"));
    assert!(outcome.status == 1 && outcome.stdout.contains("a sweep is not ergodic") && outcome.stdout.contains("#"));
}

#[test]
fn a_kernel_that_strays_from_its_matrix_is_caught() {
    let line = "check --model ising2d --size 4 --scheme all-at-once --set rule=heat-bath --check transition-matrix";
    let found = record(line, 1).checks.remove(0).matrix.unwrap();
    assert_eq!((found.keeps_law, found.ergodic, found.kernel), (true, true, Biased));
}

#[test]
fn particles_on_the_fcc_lattice_keep_the_law_unless_tiles_move_only_their_own() {
    for (case, keeps_law) in [
        ("--size 4 --set c=0.09 --scheme exact", true),
        ("--size 4 --set c=0.91 --scheme sequential --set move=particle", true),
        ("--size 8 --set c=0.004 --scheme tiled:tile=8,origin=fixed", true),
        ("--size 8 --set c=0.004 --scheme tiled:tile=8,origin=fixed --set move=particle", false),
    ] {
        let found = matrix(&format!("--model fcc-kmc --set eps=1 --backend cpu {case}"));
        assert_eq!([found.keeps_law, found.detailed_balance], [keeps_law; 2], "{case}");
    }
}

#[test]
fn the_kernels_of_every_scheme_and_backend_follow_their_matrices() {
    for backend in GPUS.iter().map(|device| device.backend.to_string()).chain(["cpu".into()]) {
        for scheme in [
            "exact",
            "sequential",
            "dead-border:tile=6",
            "two-layer:tile=12,inner=6",
            "tiled:tile=6,hits=single,order=fixed",
        ] {
            matrix(&format!("{RING} --scheme {scheme} --backend {backend}"));
        }
    }
    matrix("--model fcc-kmc --size 24 --set dim=1 --set c=0.08 --set move=particle --scheme two-layer:tile=24,inner=6");
}
