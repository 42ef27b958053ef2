//! One case and seed give one trajectory, wherever and however it runs.

use spincheck_kernels::backend::InstructionSet;

use crate::binary::record;
use crate::equipment::gpu_setups;

fn hash(options: &str) -> String {
    record(&format!("sim {} {options}", if options.contains("--model") { "" } else { "--model ising2d" }), 0)
        .series
        .remove(0)
        .state_hash
}

fn assert_same_everywhere(case: &str, slab_counts: &[u32]) {
    let cpu = |simd| [1, 2].map(|threads| format!("--backend cpu --simd {simd} --threads {threads}"));
    let gpus = gpu_setups().map(|(device, tuning)| {
        format!(
            "--backend {} --device {} {}",
            device.backend,
            device.index,
            if tuning.portable { "--portable" } else { "" }
        )
    });
    let expected = hash(&format!("{case} --backend cpu --simd scalar --threads 1"));
    for engine in InstructionSet::available().flat_map(cpu).chain(gpus) {
        for slabs in slab_counts {
            assert_eq!(hash(&format!("{case} {engine} --slabs {slabs}")), expected, "{case} {engine} --slabs {slabs}");
        }
    }
}

#[test]
fn checkerboard_gives_one_hash_at_every_size_and_cut() {
    for (size, sweeps) in [(4, 300), (24, 300), (80, 300), (1000, 70), (4096, 3)] {
        assert_same_everywhere(&format!("--scheme checkerboard --size {size} --at {sweeps}"), &[1, 7]);
    }
}

#[test]
fn batches_and_the_other_rules_give_one_hash() {
    assert_same_everywhere("--size 24 --runs 1001 --set rule=heat-bath --at 20", &[1, 2]);
    assert_same_everywhere("--size 138x6 --runs 35 --set h=-0.3 --at 20", &[1, 4096]);
    assert_same_everywhere("--size 1002x130 --runs 3 --set h=0.1 --set rule=heat-bath --at 5", &[1]);
    assert_same_everywhere("--size 4 --runs 1100000 --set rule=heat-bath --at 2", &[1]);
}

#[test]
fn sequential_gives_one_hash() {
    assert_same_everywhere("--scheme sequential --size 6x10 --runs 70 --set h=0.2 --at 400", &[1]);
    assert_same_everywhere("--scheme sequential --size 300 --at 2", &[1]);
    assert_same_everywhere("--scheme sequential:clock=fixed --size 24 --runs 3 --set rule=heat-bath --at 40", &[1]);
}

#[test]
fn exact_growth_gives_one_hash_at_every_size_and_cut() {
    for case in
        ["--size 64", "--size 10x6 --runs 7", "--size 1002x36", "--size 4", "--size 30x12 --runs 50 --set p=0.4"]
    {
        assert_same_everywhere(&format!("--model kpz {case} --at 3,400"), &[1, 3]);
    }
}

#[test]
fn every_scheme_of_growth_gives_one_hash() {
    for case in [
        "checkerboard --size 24 --runs 9 --set p=0.6 --set q=0.2",
        "sequential --size 34x8 --runs 3",
        "sequential --size 16 --runs 3 --set q=0.5",
        "tiled --size 512x48",
        "tiled:tile=12,order=fixed,origin=fixed --size 36x24 --runs 3 --set p=0.5",
        "tiled:tile=128 --size 256",
        "tiled:tile=8,hits=single --size 40",
        "dead-border --size 96x64",
        "two-layer --size 512",
        "two-layer:tile=24,inner=6 --size 72x24 --runs 3 --set q=0.3",
        "two-layer:tile=72,inner=2 --size 72",
    ] {
        assert_same_everywhere(&format!("--model kpz --scheme {case} --at 8"), &[1]);
    }
}

#[test]
fn tiled_spins_give_one_hash() {
    for scheme in ["tiled", "dead-border:tile=16", "two-layer:tile=32,inner=8"] {
        assert_same_everywhere(&format!("--scheme {scheme} --size 96x32 --runs 2 --set h=0.1 --at 8"), &[1]);
    }
}

/// The first of each model is large enough for a CPU's threads to take slabs, and the later ones accept the most.
#[test]
fn exact_gives_one_hash_for_every_rule() {
    for case in [
        "kpz --set q=0.3 --size 1024x512 --at 3",
        "kpz --set q=1 --size 70x34 --runs 3 --at 30",
        "ising2d --set T=1e9 --size 256 --at 3",
        "fcc-kmc --size 64x64x256 --at 2",
        "fcc-kmc --size 64x64x132 --set c=0.0002 --until 8 --every 1",
        "fcc-kmc --size 40x32x448 --set recoil=0.01 --set r_max=4 --set inert=0.05 --set attracting=0.02 --at 2",
        "fcc-kmc --set eps=0 --set c=0.5 --set move=particle --size 4 --runs 999 --at 9",
        "fcc-kmc --set eps=0 --set c=0.5 --runs 3 --at 9",
        "fcc-kmc --set dim=1 --size 12 --runs 100 --at 7",
    ] {
        assert_same_everywhere(&format!("--scheme exact --model {case}"), &[1]);
    }
}

#[test]
fn exact_gives_one_hash_where_a_gpu_takes_the_runs_in_batches() {
    let case = "--model kpz --set q=0.5 --size 4 --runs 270000 --at 1";
    for (device, _) in gpu_setups().filter(|(_, tuning)| tuning.portable) {
        assert_eq!(
            hash(&format!("{case} --backend wgpu --device {} --portable", device.index)),
            hash(&format!("{case} --backend cpu"))
        );
    }
}

#[test]
fn every_scheme_of_the_gas_gives_one_hash() {
    for case in [
        "sequential --size 12x8x20 --runs 5 --set recoil=0.01",
        "tiled:tile=8 --size 8 --runs 5 --set recoil=0.01 --set filter=drop",
        "tiled:tile=12,order=fixed --size 36x24x12 --set move=particle --set start=spheres --set radius=3",
        "tiled:tile=8,hits=single --size 16",
        "tiled:tile=6 --set dim=1 --size 12 --runs 100",
        "dead-border:tile=16 --set start=slab111",
        "two-layer --size 128x64x64 --set recoil=0.01 --set inert=0.1 --set grain=3",
        "two-layer:tile=128 --size 128",
        "two-layer:tile=72,inner=12 --size 72",
    ] {
        assert_same_everywhere(&format!("--model fcc-kmc --scheme {case} --at 3"), &[1]);
    }
}

/// Each generator takes a turn, and each way of supplying words meets each kind of kernel.
#[test]
fn every_generator_gives_one_hash() {
    for case in [
        "xorwow --size 330x44 --runs 2",
        "mt19937 --size 330x44 --runs 2",
        "philox-7-rounds --size 330x44",
        "r250 --size 4 --runs 3 --set rule=heat-bath",
        "lcg64 --size 24 --runs 101",
        "philox --seeding shifted --size 24",
    ] {
        assert_same_everywhere(&format!("--rng {case} --scheme checkerboard --at 70"), &[1, 3]);
    }
    for case in [
        "tinymt32 --scheme sequential --size 6x10 --runs 70",
        "xoshiro256 --scheme sequential --size 200",
        "parisi-rapuano --scheme sequential --size 200",
        "lcg32 --scheme two-layer:tile=128,inner=2 --size 128",
        "r250 --scheme tiled:tile=4,hits=single --size 40 --runs 2",
        "xorwow --scheme two-layer --size 512x768 --model kpz",
        "mt19937 --scheme tiled:tile=12 --size 600x240 --model kpz --set q=0.3",
        "randu --scheme dead-border:tile=16 --size 48 --model fcc-kmc --set recoil=0.01",
        "lcg64 --scheme two-layer:tile=128 --size 128 --model fcc-kmc",
        "parisi-rapuano --scheme two-layer --size 64 --runs 3 --model fcc-kmc",
        "philox-4-rounds --scheme exact --size 32 --model fcc-kmc",
        "philox-7-rounds --size 64 --model kpz",
    ] {
        assert_same_everywhere(&format!("--rng {case} --at 3"), &[1]);
    }
}

#[test]
fn the_size_of_a_work_group_changes_no_hash() {
    for case in [
        "ising2d --size 24 --runs 70",
        "ising2d --size 1002x130",
        "ising2d --size 24 --runs 70 --scheme sequential",
        "kpz --size 1002x36",
        "kpz --size 160 --scheme tiled",
        "kpz --size 256 --runs 3 --scheme two-layer",
        "fcc-kmc --size 64 --scheme two-layer",
    ] {
        let expected = hash(&format!("--model {case} --at 5 --backend cpu"));
        for ((device, _), size) in
            gpu_setups().filter(|(_, tuning)| !tuning.portable).flat_map(|setup| [(setup, 32), (setup, 256)])
        {
            let engine = format!("--backend {} --device {} --group-size {size}", device.backend, device.index);
            assert_eq!(hash(&format!("--model {case} --at 5 {engine}")), expected, "{case} {engine}");
        }
    }
}

#[test]
fn measuring_leaves_the_trajectory_alone_and_is_the_same_on_every_gpu() {
    let case = "sim --model ising2d --size 26 --runs 50 --set h=0.1 --until 600 --every 2";
    let measured = record(&format!("{case} --backend cpu"), 0).series.remove(0);
    assert_eq!(measured.state_hash, hash("--size 26 --runs 50 --set h=0.1 --at 600 --backend cpu"));
    for (device, _) in gpu_setups().filter(|(_, tuning)| !tuning.portable) {
        let series =
            record(&format!("{case} --backend {} --device {}", device.backend, device.index), 0).series.remove(0);
        assert_eq!(
            (series.observables, series.state_hash),
            (measured.observables.clone(), measured.state_hash.clone())
        );
    }
}

/// These are the program's own hashes. If they change, `TRAJECTORY_VERSION` has to rise with them.
#[test]
fn the_trajectory_is_that_of_its_version() {
    let cases = [
        "--size 1000",
        "--size 24 --runs 9 --set h=0.2 --set rule=heat-bath",
        "--size 10 --runs 2 --scheme sequential",
        "--model kpz",
        "--model kpz --scheme two-layer",
        "--model kpz --scheme tiled:hits=single --set q=0.5",
        "--model kpz --set q=0.5",
        "--model fcc-kmc --set recoil=0.001",
        "--model fcc-kmc --scheme two-layer --set recoil=0.001 --set inert=0.01",
        "--model j1j2 --size 32 --set h=1",
        "--model ea-pmj --set temperatures=1,1.2 --set swap_every=2",
    ];
    let hashes = cases.map(|case| hash(&format!("{case} --at 10 --backend cpu"))[..8].to_string());
    assert_eq!(
        (spincheck_kernels::TRAJECTORY_VERSION, hashes.join(" ").as_str()),
        (2, "dcfae0de 57f158d9 5e63bf2d 29683768 47aa1dd3 50d5b307 37e280c5 77b1a04e f529a1f2 471e6a48 a8b862de")
    );
}
