//! The spin family: its packings, its tempering, and one trajectory on every backend.

use spincheck::reports::{Record, Series, Verdict};
use spincheck_kernels::backend::InstructionSet;

use crate::audit::Desk;
use crate::binary::{command, finish, record};
use crate::equipment::gpu_setups;

fn sim(case: &str) -> Vec<Series> {
    record(&format!("sim --backend cpu {case}"), 0).series
}

fn last(series: &Series, observable: &str) -> f64 {
    series.observables[observable].mean.last().unwrap().unwrap()
}

/// The dump is unpacked by other code than the counts, and its bonds are found here by plain arithmetic.
#[test]
fn the_counts_are_those_of_the_plain_lattice_under_every_packing() {
    let cubic = ("ising3d --set h=0.3", [16, 8, 12], vec![([1, 0, 0], 1.0), ([0, 1, 0], 1.0), ([0, 0, 1], 1.0)]);
    let square = (
        "j1j2 --set h=0.3 --set J2=0.25",
        [48, 64, 1],
        vec![([1, 0, 0], -1.0), ([0, 1, 0], -1.0), ([1, 1, 0], 0.25), ([1, 63, 0], 0.25)],
    );
    for (model, size @ [width, height, depth], bonds) in [cubic, square] {
        for packing in [1, 4, 32] {
            let (desk, edges) =
                (Desk::new(), size.iter().filter(|&&edge| edge > 1).map(usize::to_string).collect::<Vec<_>>());
            let case = format!("--model {model} --size {} --runs 3 --set packing={packing} --at 5", edges.join("x"));
            let series = desk.record(&format!("sim --backend cpu --seed 1 {case} --dump a.npy"), &[0]).series.remove(0);
            let spins: Vec<i8> = npyz::NpyFile::new(&std::fs::read(desk.0.path().join("a.npy")).unwrap()[..])
                .unwrap()
                .into_vec()
                .unwrap();
            let sites = width * height * depth;
            let energy = |at: usize| {
                let beside = |[x, y, z]: [usize; 3]| {
                    at / sites * sites
                        + (at + x) % width
                        + (at / width + y) % height * width
                        + (at / width / height + z) % depth * width * height
                };
                -f64::from(spins[at])
                    * (0.3
                        + bonds.iter().map(|&(step, strength)| strength * f64::from(spins[beside(step)])).sum::<f64>())
            };
            let plain = (0..3 * sites).map(energy).sum::<f64>() / (3 * sites) as f64;
            assert!((plain - last(&series, "energy")).abs() < 1e-12, "{case}");
        }
    }
}

/// From a cold start at T = 0 no random number decides anything.
#[test]
fn a_glass_descends_alike_under_every_packing() {
    let descent = |packing| {
        let case = "--model ea-pmj --size 16x8x12 --set T=0 --set start=cold --set samples=5 --set p=0.6 --at 0,1,9";
        sim(&format!("{case} --set packing={packing}")).remove(0).observables
    };
    let whole = descent(32);
    let energies = &whole["energy"].mean;
    assert!((energies[0].unwrap() + 0.6).abs() < 0.07 && energies[2].unwrap() < -1.5, "{energies:?}");
    [1, 2, 4, 8, 16].into_iter().for_each(|packing| assert_eq!(descent(packing), whole));
}

#[test]
fn every_backend_follows_one_trajectory_and_counts_alike() {
    let ladder = "--set temperatures=1.6..1.7/5 --set swap_every=3";
    let cases = [
        "ising3d --size 32x16x24".into(),
        "ising3d --size 6 --runs 40 --set rule=heat-bath --set h=0.1 --scheme all-at-once".into(),
        format!("j1j2 --size 64x32 --runs 3 --set h=2.5 {ladder}"),
        "j1j2 --size 12 --runs 33 --set J2=0.3 --scheme two-colours".into(),
        format!("ea-pmj --size 16 --set samples=40 --set replicas=3 --set packing=32 {ladder}"),
        format!("ea-pmj --size 8 --set samples=6 --set h=0.2 --rng xorwow {ladder}"),
        format!("ea-pmj --size 4 --set samples=64 --set shared_random=true --rng parisi-rapuano {ladder}"),
    ];
    for case in cases {
        let run = |engine: &str| {
            let series = record(&format!("sim --model {case} --at 1,20 {engine}"), 0).series;
            // Debug output lets NaN equal itself.
            series
                .into_iter()
                .map(|series| format!("{} {:?}", series.state_hash, series.observables))
                .collect::<Vec<_>>()
        };
        let reference = run("--simd scalar --threads 1");
        let on_gpus = gpu_setups()
            .filter(|(_, tuning)| !tuning.portable)
            .map(|(device, _)| format!("--backend {} --device {}", device.backend, device.index));
        for engine in InstructionSet::available().map(|set| format!("--simd {set}")).chain(on_gpus) {
            assert_eq!(run(&engine), reference, "{case} {engine}");
        }
    }
}

/// The sum over all states of 4 by 4 gives the energy of each rung.
#[test]
fn each_temperature_of_a_ladder_has_its_boltzmann_law_unless_swaps_are_careless() {
    let case = "check --backend cpu --model j1j2 --size 4 --runs 512 --check energy --set rule=heat-bath --set h=1 \
                --set temperatures=1.5,2,3,4 --set swap_every=1";
    let temperatures: Vec<_> = record(case, 0).checks.iter().map(|check| check.case.params["T"].to_string()).collect();
    assert_eq!(temperatures, ["1.5", "2", "3", "4"]);
    assert!(
        record(&format!("{case} --set swaps=always"), 1).checks.iter().any(|check| check.verdict == Verdict::Biased)
    );
}

/// Where every swap is accepted, a walker is back at the coldest of n rungs after 2n rounds.
#[test]
fn a_ladder_gives_a_series_for_each_rung_with_its_swaps_and_round_trips() {
    let case = "--model ising3d --size 4 --runs 2 --set temperatures=4..7/4 --set swap_every=2 --at 1600";
    let careless = sim(&format!("{case} --set swaps=always"));
    assert!(careless.len() == 4 && careless[..3].iter().all(|rung| last(rung, "swap_rate") == 1.0));
    assert!(
        (395.0..=400.0).contains(&last(&careless[0], "round_trips"))
            && careless[3].observables["swap_rate"].mean == [None]
    );
    let sound = sim(case);
    assert!(last(&sound[0], "swap_rate") < last(&sound[2], "swap_rate") && last(&sound[0], "round_trips") < 300.0);
}

/// Sizes this small cross within about a percent of the limit, 4.5115 (Ferrenberg, Xu and Landau, 2018).
#[test]
fn a_plan_finds_the_critical_point_and_draws_it() {
    let desk = Desk::new();
    let scan = "model = 'ising3d'\nsize = [4, 8]\nruns = 64\nset = { temperatures = '4.2..4.8/7' }\ndiscard = 500\nuntil = 5000";
    desk.write("plan.toml", format!("[[sim]]\n{scan}\nevery = 5"));
    let printed = finish(command("run plan.toml --backend cpu --seed 1 --out found").current_dir(&desk.0)).stdout;
    let crossing = printed.split_once("4x4x4 and 8x8x8").unwrap().1.split_whitespace().next().unwrap();
    assert!((crossing.parse::<f64>().unwrap() / 4.5115 - 1.0).abs() < 0.02, "{printed}");
    assert!(std::fs::read_to_string(desk.0.path().join("found/report.html")).unwrap().contains("binder of ising3d"));
}

#[test]
fn a_glass_is_averaged_only_once_it_has_equilibrated() {
    let run = |size: u32| -> Record {
        record(&format!("sim --backend cpu --model ea-pmj --size {size} --until 8000 --discard 4000"), 0)
    };
    let (small, large) = (run(4), run(12));
    assert!(small.warnings.is_empty() && small.series[0].averages["binder"].error > Some(0.001));
    let densities: Vec<_> = small.series[0].distribution.mean.iter().flatten().collect();
    let weighted = |at: usize| densities[at] * at as f64 / 256.0 / if at == 16 { 2.0 } else { 1.0 };
    assert!(((0..17).map(weighted).sum::<f64>() - small.series[0].averages["abs_overlap"].mean.unwrap()).abs() < 1e-9);
    assert!(large.series[0].averages.is_empty() && large.warnings[0].reason.contains("not averaged"));
}

#[test]
fn a_frozen_glass_or_a_ladder_that_does_not_work_is_not_averaged_but_a_ground_state_is() {
    let is_averaged =
        |case: &str| !sim(&format!("--model ea-pmj --until 4000 --discard 2000 {case}"))[0].averages.is_empty();
    let stuck = [
        "--size 8 --set p=0.8 --set T=0.3",
        "--set temperatures=0.2,0.25",
        "--set temperatures=0.2..1.6/4 --set swap_every=100000",
    ];
    assert_eq!(stuck.map(is_averaged), [false; 3]);
    assert!(
        is_averaged("--size 6 --set p=1 --set start=cold --set T=0.5 --set h=0.1")
            && is_averaged("--set temperatures=0.8..1.6/5")
    );
}

#[test]
fn a_dump_of_spins_in_three_dimensions_passes_its_own_audit() {
    let desk = Desk::new();
    desk.dump("a.npy", "--model ising3d --set T=5 --runs 40 --until 1000 --every 10", 2);
    desk.audit("a.npy --model ising3d --set T=5 --backend cpu", 0);
    desk.audit("a.npy --model ising3d --set T=5.5 --backend cpu", 1);
}

#[test]
fn what_a_case_cannot_be_is_refused_with_its_cure() {
    let cases = [
        ("ising3d --size 8x8", "three dimensions"),
        ("ising3d --size 6 --set packing=1", "packing=32 or more"),
        ("ising3d --set T=4 --set temperatures=1,2", "keep one"),
        ("ising3d --set temperatures=2,1", "ascending"),
        ("ising3d --set temperatures=1..2/99999999999", "2 to 1024"),
        ("ising3d --size 2048", "2^29 sites"),
        ("j1j2 --size 256 --set J1=1000 --set temperatures=0.001,1000", "too far apart"),
        ("j1j2 --size 10", "use 8 or 12"),
        ("ea-pmj --set shared_random=true --set samples=8", "multiple of 32"),
    ];
    for (case, cure) in cases {
        let outcome = finish(&mut command(&format!("sim --model {case} --at 1")));
        assert!(outcome.status == 2 && outcome.stderr.contains(cure), "{case}: {}", outcome.stderr);
    }
}
