//! One case and seed give one trajectory, wherever and however it runs.

use spincheck_kernels::backend::InstructionSet;

use crate::binary::record;
use crate::equipment::gpu_setups;

fn hash(options: &str) -> String {
    record(&format!("sim --model ising2d {options}"), 0).series.remove(0).state_hash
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
    let hashes = [
        "--size 1000",
        "--size 24 --runs 9 --set h=0.2 --set rule=heat-bath",
        "--size 10 --runs 2 --scheme sequential",
    ]
    .map(|case| hash(&format!("{case} --at 10 --backend cpu")));
    assert_eq!(
        (spincheck_kernels::TRAJECTORY_VERSION, hashes.join(" ").as_str()),
        (1, "dcfae0dee00c50d6 57f158d935decccb 58511ddbec3246f7")
    );
}
