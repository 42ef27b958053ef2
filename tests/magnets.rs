//! Spins with any couplings: Gaussian glasses, unit vectors, chains, and the family under schemes that pick sites.

use std::fs;

use spincheck::reports::{Measured, Series, Verdict};
use spincheck_kernels::backend::InstructionSet;

use crate::audit::Desk;
use crate::binary::{command, finish, record};
use crate::equipment::gpu_setups;

fn sim(desk: &Desk, case: &str) -> Series {
    desk.record(&format!("sim --backend cpu --seed 1 --model {case}"), &[0]).series.remove(0)
}

fn bonds(text: &str) -> Vec<[f64; 4]> {
    let numbers =
        |line: &str| line.split(' ').map(|word| word.parse().unwrap()).collect::<Vec<_>>().try_into().unwrap();
    text.lines().filter(|line| !line.starts_with('#')).map(numbers).collect()
}

#[test]
fn the_energy_is_that_of_the_dumped_spins_and_the_written_couplings() {
    let cases = [
        ("ea-gauss --size 6x4x8", 1),
        ("ea-gauss --size 10 --set dim=1 --scheme exact", 1),
        ("ea-pmj --size 8 --set p=0.7 --set packing=2", 1),
        ("ea-pmj --size 8x12 --set dim=2 --scheme tiled:tile=4", 1),
        ("heisenberg --size 6x4x2 --set couplings=gauss --set over_relax=1", 3),
        ("heisenberg --size 6 --set dim=2 --set couplings=gauss --set precision=f64 --scheme sequential", 3),
    ];
    for (case, width) in cases {
        let desk = Desk::new();
        let crowd = "--set h=0.3 --set samples=3 --set replicas=1 --set temperatures=1,1.01,1.02 --set swap_every=1";
        let series = sim(&desk, &format!("{case} {crowd} --at 7 --dump a.npy --write-couplings j"));
        let bytes = fs::read(desk.0.path().join("a.npy")).unwrap();
        let array = npyz::NpyFile::new(&bytes[..]).unwrap();
        let values: Vec<f64> = match width {
            1 => array.data::<i8>().unwrap().map(|value| value.unwrap().into()).collect(),
            _ => array.data::<f32>().unwrap().map(|value| value.unwrap().into()).collect(),
        };
        let spins: Vec<_> = values.chunks(width).collect();
        let of_bond = |[sample, a, b, coupling]: [f64; 4]| {
            let [a, b] = [a, b].map(|site| spins[sample as usize * spins.len() / 3 + site as usize]);
            coupling * a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>()
        };
        let bonded: f64 = bonds(&fs::read_to_string(desk.0.path().join("j")).unwrap()).into_iter().map(of_bond).sum();
        let plain = -(bonded + 0.3 * spins.iter().map(|spin| spin[width - 1]).sum::<f64>()) / spins.len() as f64;
        assert!((plain - series.observables["energy"].mean[0].unwrap()).abs() < 3e-7, "{case}: {plain}");
    }
}

#[test]
fn raw_values_have_a_row_for_each_time_temperature_run_and_sample() {
    let (desk, case) = (Desk::new(), "ea-gauss --runs 2 --set samples=3 --set temperatures=1,2 --at 1,5 --raw found");
    let series = sim(&desk, case);
    let text = fs::read_to_string(desk.0.path().join("found/raw.csv")).unwrap();
    assert!(text.starts_with("t,T,run,sample,energy,") && text.lines().count() == 25 && text.contains("\n5,2,1,2,"));
    let energies = text.lines().filter(|line| line.starts_with("5,1,")).map(|line| line.split(',').nth(4).unwrap());
    let mean = energies.map(|energy| energy.parse::<f64>().unwrap()).sum::<f64>() / 6.0;
    assert!((mean - series.observables["energy"].mean[1].unwrap()).abs() < 1e-12);
    assert_eq!(finish(command(&format!("sim --model {case}")).current_dir(&desk.0)).status, 2);
}

#[test]
fn gaussian_couplings_have_the_moments_of_the_normal_law() {
    let desk = Desk::new();
    sim(&desk, "ea-gauss --size 16 --set samples=8 --at 0 --write-couplings j");
    let bonds = bonds(&fs::read_to_string(desk.0.path().join("j")).unwrap());
    for (power, exact, variance) in [(1, 0.0, 1.0), (2, 1.0, 2.0), (4, 3.0, 96.0)] {
        let mean = bonds.iter().map(|bond| bond[3].powi(power)).sum::<f64>() / bonds.len() as f64;
        assert!((mean - exact).abs() < 4.0 * (variance / bonds.len() as f64).sqrt(), "{power}: {mean}");
    }
}

/// Unit vectors are held to that on the CPU alone.
#[test]
fn every_backend_follows_one_trajectory_under_every_scheme() {
    let ladder = "--set temperatures=1.6..1.7/5 --set swap_every=3";
    let cases = [
        format!("ea-gauss --size 6x4x8 --set samples=16 --set replicas=7 --set h=0.2 {ladder}"),
        "ea-gauss --size 8 --set samples=3 --set rule=heat-bath --scheme all-at-once".into(),
        format!("ea-pmj --size 8 --set samples=5 --scheme two-layer:tile=8,inner=2 {ladder}"),
        format!("j1j2 --size 12x6 --runs 3 --set J2=0.3 --scheme exact {ladder}"),
        format!("ising3d --size 6 --runs 5 --scheme dead-border:tile=6 {ladder}"),
        format!("ising2d --size 34 --set dim=1 --runs 9 {ladder}"),
        format!("heisenberg --size 8 --set couplings=gauss --set replicas=2 --set over_relax=1 {ladder}"),
        "heisenberg --size 8 --runs 3 --set precision=f64 --set rule=heat-bath --scheme tiled:tile=4".into(),
    ];
    for case in cases {
        let run = |engine: &str| {
            let series = record(&format!("sim --model {case} --at 1,20 {engine}"), 0).series;
            series.iter().map(|series| format!("{} {:?}", series.state_hash, series.observables)).collect::<Vec<_>>()
        };
        let reference = run("--simd scalar --threads 1");
        let on_gpus = gpu_setups().filter(|_| !case.starts_with("heisenberg")).map(|(device, tuning)| {
            format!(
                "--backend {} --device {}{}",
                device.backend,
                device.index,
                if tuning.portable { " --portable" } else { "" }
            )
        });
        for engine in InstructionSet::available().map(|set| format!("--simd {set}")).chain(on_gpus) {
            assert_eq!(run(&engine), reference, "{case} {engine}");
        }
    }
}

#[test]
fn every_device_agrees_on_unit_vectors_and_repeats_itself() {
    let cases = [
        "--set couplings=gauss --set replicas=2 --set over_relax=9 --set temperatures=0.5,0.51",
        "--set precision=f64 --set rule=heat-bath --set h=0.2 --scheme exact",
    ];
    for case in cases {
        let checks = record(&format!("check --model heisenberg --check state-hash {case}"), 0).checks;
        assert!(checks.iter().flat_map(|check| &check.proofs).all(|proof| proof.strays.is_some()));
        // Each reflection multiplies roundings, so means are compared after one, as the check's spins are.
        let case = case.replace("over_relax=9", "over_relax=1");
        let run = |engine: &str| {
            record(&format!("sim --model heisenberg --runs 8 --at 1,2 {case} {engine}"), 0).series.remove(0)
        };
        let reference = run("--backend cpu");
        for (device, _) in gpu_setups().filter(|(device, tuning)| device.has_doubles && !tuning.portable) {
            let engine = format!("--backend {} --device {}", device.backend, device.index);
            let found = run(&engine);
            assert_eq!(found.state_hash, run(&engine).state_hash);
            for (name, curve) in reference.observables.iter().filter(|(name, _)| *name != "swap_rate") {
                assert!(
                    (curve.mean[0].unwrap() - found.observables[name].mean[0].unwrap()).abs() < 1e-6,
                    "{name} {engine}"
                );
            }
        }
    }
}

/// A ring's transfer matrix gives the energy of each rung.
#[test]
fn systems_that_trade_temperatures_have_their_boltzmann_laws_unless_swaps_are_careless() {
    for model in ["heisenberg", "heisenberg --set precision=f64 --set rule=heat-bath", "ising2d --set rule=heat-bath"] {
        let case = format!(
            "check --backend cpu --model {model} --set dim=1 --size 8 --runs 512 --check energy \
             --set temperatures=0.7,1,1.4 --set swap_every=1"
        );
        assert_eq!(record(&case, 0).checks.len(), 3);
        assert!(
            record(&format!("{case} --set swaps=always"), 1)
                .checks
                .iter()
                .any(|check| check.verdict == Verdict::Biased)
        );
    }
}

#[test]
fn picked_sites_keep_the_equilibrium_of_diagonal_bonds_and_of_each_sample() {
    for scheme in ["sequential", "exact", "tiled:tile=4"] {
        record(
            &format!(
                "check --backend cpu --model j1j2 --size 4 --set T=3 --set h=1 --scheme {scheme} --runs 512 --check energy"
            ),
            0,
        );
    }
    let glass = "--model ea-gauss --size 4x2x2 --set T=2 --set h=0.2 --set samples=4 --runs 128 --scheme sequential";
    record(&format!("check --backend cpu {glass} --check sample-energy"), 0);
}

/// In a chain the overlap's correlation falls by u = tanh²β a site, which gives the length √u/(1 − u).
#[test]
fn the_correlation_length_is_the_chain_s_and_the_same_under_every_packing() {
    let length = |case: &str| {
        let Measured { mean, error } = sim(&Desk::new(), &format!("ea-pmj {case}")).averages["correlation_length"];
        (mean.unwrap(), error.unwrap())
    };
    let (chain, u) = (
        length(
            "--set dim=1 --size 16 --set T=1.6 --set rule=heat-bath --set samples=512 --discard 1000 --until 3000 --every 4",
        ),
        0.625f64.tanh().powi(2),
    );
    assert!((chain.0 - u.sqrt() / (1.0 - u)).abs() < 4.0 * chain.1 && chain.1 < 0.03, "{chain:?}");
    let cube = "--size 8x4x8 --set T=2 --set samples=64 --discard 500 --until 3500 --every 3";
    let picked = length(&format!("{cube} --scheme sequential"));
    for packing in [2, 32] {
        let sliced = length(&format!("{cube} --set packing={packing}"));
        assert!(
            (sliced.0 - picked.0).abs() < 4.0 * sliced.1.hypot(picked.1) && sliced.1 < 0.05,
            "{sliced:?} {picked:?}"
        );
    }
}

/// Between the fields 4 and 8 every second row is up, and the others alternate, each from either sign.
#[test]
fn a_strong_field_shifts_the_rows_and_a_weak_one_leaves_stripes() {
    for scheme in ["checkerboard", "sequential"] {
        let order = |field: u32| {
            let case = format!("j1j2 --size 16 --runs 8 --set T=0.7 --set h={field} --scheme {scheme} --at 3000");
            let series = sim(&Desk::new(), &case);
            ["row_shifted", "stripe"].map(|name| series.observables[name].mean[0].unwrap())
        };
        let (strong, weak) = (order(6), order(1));
        assert!(strong[0] > 0.5 && weak[0] < 0.1 && weak[1] > 0.7, "{strong:?} {weak:?}");
    }
}

#[test]
fn couplings_that_were_written_are_read_back_however_they_are_saved() {
    for model in ["ea-pmj --size 4x2x8", "ea-gauss --size 4x2x8", "heisenberg --size 4x2x8"] {
        let (desk, drawn) = (Desk::new(), if model.starts_with('h') { "gauss" } else { "random" });
        let first = sim(&desk, &format!("{model} --set couplings={drawn} --set samples=3 --at 3 --write-couplings j"));
        let clean = fs::read_to_string(desk.0.path().join("j")).unwrap();
        let rewritten = |line: fn([f64; 4]) -> String| bonds(&clean).into_iter().map(line).collect::<String>();
        let saved = [
            format!("\u{feff}sample,i,j,J\r\n{}", rewritten(|[s, a, b, j]| format!("{s},{a},{b},{j}\r\n"))),
            rewritten(|[s, a, b, j]| format!("{};{};{};{j}\n\n", s + 7.0, a + 1.0, b + 1.0).replace('.', ",")),
            format!(
                "64 64 192\n{}",
                rewritten(|[s, a, b, j]| format!(" {s}\t{a}  {b} {j:E} # bond\n").replace('E', "D"))
            ),
        ];
        for text in saved.iter().chain([&clean]) {
            desk.write("saved", text);
            let again = sim(&desk, &format!("{model} --set couplings=saved --at 3"));
            let energies = [&first, &again].map(|series| series.observables["energy"].mean[0].unwrap());
            assert!((energies[0] - energies[1]).abs() < 1e-6, "{model}: {}", &text[..80]);
        }
    }
}

#[test]
fn what_a_case_or_its_file_cannot_be_is_refused_with_its_cure() {
    let desk = Desk::new();
    let files = [
        ("ring", "0 1 1\n1 2 -1\n2 3 0.5\n3 0 1\n"),
        ("far", "0 1 1\n1 3 1\n2 3 1\n3 0 1\n"),
        ("twice", "0 1 1\n1 0 1\n2 3 1\n3 0 1\n"),
        ("word", "0 1 1\n1 2 one\n"),
        ("wide", "0 1 0.001\n1 2 0.001\n2 3 0.001\n3 0 1e6\n"),
        ("nan", "0 1 nan\n"),
        ("two", "0 0 1 1\n0 1 0 1\n1 0 1 1\n1 1 0 1\n"),
    ];
    files.into_iter().for_each(|(name, text)| desk.write(name, text));
    let ring = |rest: &str| format!("ea-gauss --set dim=1 --size 4 --set couplings={rest}");
    let cases = [
        (ring("far"), "1 and 3 are not neighbours"),
        (ring("twice"), "twice"),
        (ring("word"), "line 2: `one` is not a number"),
        (ring("wide"), "five digits"),
        (ring("nan"), "lies within"),
        (ring("ring --set samples=2"), "leave out samples"),
        (ring("ring --write-couplings far"), "never overwritten"),
        ("ea-gauss --set couplings=ring".into(), "check --size and dim"),
        ("ea-gauss --set dim=1 --size 2 --set couplings=two --runs 2".into(), "leave out --runs"),
        ("ea-pmj --set dim=1 --size 4 --set couplings=ring".into(), "use ea-gauss"),
        ("heisenberg --set couplings=gaus".into(), "ferro or gauss, or a file"),
        ("heisenberg --write-couplings j".into(), "only a glass"),
        ("heisenberg --set over_relax=1 --scheme exact".into(), "use --scheme checkerboard"),
        ("heisenberg --rng xorwow".into(), "counter-based"),
        ("heisenberg --set dim=4".into(), "1, 2 or 3"),
        ("ea-pmj --set shared_random=true --scheme exact".into(), "take --scheme checkerboard"),
        ("ea-gauss --set T=1e6".into(), "lower T"),
        ("ea-gauss --size 1024".into(), "2^28 sites"),
    ];
    for (case, cure) in cases {
        let outcome = finish(command(&format!("sim --model {case} --at 1")).current_dir(&desk.0));
        assert!(outcome.status == 2 && outcome.stderr.contains(cure), "{case}: {}", outcome.stderr);
    }
}

/// The file's ring is as cold at T = 30 as one of unit couplings at 0.3.
#[test]
fn a_frozen_glass_is_neither_averaged_nor_called_biased() {
    let desk = Desk::new();
    desk.write("strong", "0 1 100\n1 2 -130\n2 3 50\n3 0 90\n");
    let vectors = "heisenberg --size 4 --set couplings=gauss --set rule=heat-bath --set replicas=2";
    for case in [&format!("{vectors} --set T=0.01"), "ea-gauss --set dim=1 --size 4 --set couplings=strong --set T=30"]
    {
        assert!(sim(&desk, &format!("{case} --discard 3000 --until 4000")).averages.is_empty(), "{case}");
    }
    for case in [
        &format!("{vectors} --set T=0.003"),
        "ea-gauss --set samples=2 --set temperatures=0.1,3 --set swap_every=100000",
    ] {
        record(
            &format!("check --backend cpu --model {case} --runs 64 --discard 2500 --until 3000 --check link-overlap"),
            3,
        );
    }
}

#[test]
fn metropolis_is_sequential_by_default_where_colours_would_trap_it() {
    let scheme = |case: &str| sim(&Desk::new(), &format!("{case} --at 1")).case.scheme;
    for case in ["ising2d --set dim=1", "j1j2 --size 4", "ea-pmj --set dim=2"] {
        assert_eq!(
            [scheme(case), scheme(&format!("{case} --set rule=heat-bath"))],
            ["sequential:clock=poisson", "checkerboard"]
        );
    }
}

#[test]
fn a_report_sets_the_speed_of_glasses_beside_the_talk_and_list_names_the_holes() {
    let desk = Desk::new();
    desk.write("plan.toml", "[[bench]]\nmodel = 'ea-pmj'\nsize = [8, 16]\nbudget = '10ms'");
    desk.record("run plan.toml --backend cpu --out found", &[0]);
    let page = fs::read_to_string(desk.0.path().join("found/report.html")).unwrap();
    assert!(page.contains("By size: ea-pmj") && page.contains("8.48"));
    assert!(finish(&mut command("list")).stdout.contains("no over_relax, with picked sites"));
}
