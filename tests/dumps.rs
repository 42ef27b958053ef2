//! The snapshots that `sim --dump` writes.

use std::fs;

use spincheck::reports::{Record, Series};

use crate::binary::{command, finish};

/// A case's series, and its file of that name.
fn dumped(case: &str, name: &str) -> (Series, Vec<u8>) {
    let folder = tempfile::tempdir().unwrap();
    let sim =
        || finish(command(&format!("sim --backend cpu --seed 1 --json {case} --dump {name}")).current_dir(&folder));
    let (first, again) = (sim(), sim());
    assert!(first.status == 0 && again.status == 2 && again.stderr.contains("never overwritten"), "{}", first.stderr);
    (
        serde_json::from_str::<Record>(&first.stdout).unwrap().series.remove(0),
        fs::read(folder.path().join(name)).unwrap(),
    )
}

fn array<T: npyz::Deserialize>(file: &[u8]) -> (Vec<u64>, Vec<T>) {
    let file = npyz::NpyFile::new(file).unwrap();
    (file.shape().into(), file.into_vec().unwrap())
}

fn means(series: &Series, observable: &str) -> Vec<f64> {
    series.observables[observable].mean.iter().flatten().copied().collect()
}

#[test]
fn an_array_has_the_spins_or_heights_that_were_measured() {
    let (series, file) = dumped("--model ising2d --size 8x4 --runs 2 --at 0,1,5", "spins.npy");
    let (shape, spins) = array::<i8>(&file);
    let found: Vec<_> =
        spins.chunks(64).map(|spins| spins.iter().copied().map(f64::from).sum::<f64>() / 64.0).collect();
    assert_eq!((shape, found), (vec![3, 2, 4, 8], means(&series, "magnetisation")));

    let (series, file) = dumped("--model kpz --size 64x4 --at 3,300", "heights.npy");
    let found: Vec<_> =
        array::<i32>(&file).1.chunks(256).map(|heights| f64::from(heights.iter().sum::<i32>()) / 256.0).collect();
    assert_eq!((found, series.slices.len()), (means(&series, "mean_height"), 2));
}

#[test]
fn particles_are_kept_and_fixed_sites_stay_under_every_scheme() {
    for scheme in ["exact", "tiled", "two-layer:tile=32 --set grain=2"] {
        let case = "--model fcc-kmc --set c=0.25 --set inert=0.125 --set attracting=0.0625 --set recoil=0.01 --at 0,20";
        let (shape, kinds) = array::<i8>(&dumped(&format!("{case} --scheme {scheme}"), "gas.npy").1);
        assert_eq!(shape, [2, 1, 32, 32, 32]);
        let (first, last) = kinds.split_at(32_768);
        for kinds in [first, last] {
            let count = |range: std::ops::RangeInclusive<i8>| kinds.iter().filter(|kind| range.contains(kind)).count();
            assert_eq!([-1..=-1, 1..=3, 4..=4, 5..=5].map(count), [16_384, 4096, 2048, 1024]);
        }
        assert!(
            first != last
                && first.iter().zip(last).all(|(a, b)| a == b || [a, b].iter().all(|kind| (0..=3).contains(*kind)))
        );
    }
}

/// Else the start would lack the symmetry that `detailed-balance` takes for its truth.
#[test]
fn a_grain_is_cut_off_on_either_side() {
    let file = dumped("--model fcc-kmc --size 16 --set inert=0.02 --set grain=4 --runs 400 --at 0", "gas.npy").1;
    let ends_upward = |run: &&[i8]| {
        let layers: Vec<_> = run.chunks(256).map(|layer| layer.iter().filter(|&&kind| kind == 4).count()).collect();
        let end = |step: usize| (0..16).find(|z| layers[(z + step) % 16] == 0 && layers[*z] > 0).map(|z| layers[z]);
        end(1) > end(15)
    };
    assert!((140..260).contains(&array::<i8>(&file).1.chunks(4096).filter(ends_upward).count()));
}

#[test]
fn a_lammps_dump_lists_the_sites_of_the_array_and_neither_changes_the_run() {
    let case = "--model fcc-kmc --size 12x8x4 --at 0,2";
    let ((series, text), (_, file)) = (dumped(case, "gas.dump"), dumped(case, "gas.npy"));
    assert_eq!(series.state_hash, crate::gas::sim("--size 12x8x4 --at 2").state_hash);
    let frame = |(time, kinds): (u32, &[i8])| {
        let atom = |(point, kind): (usize, &i8)| {
            format!("{} {kind} {} {} {}\n", point + 1, point % 12, point / 12 % 8, point / 96)
        };
        let atoms: String = kinds.iter().enumerate().filter(|(_, kind)| **kind > 0).map(atom).collect();
        format!(
            "ITEM: TIMESTEP\n{time}\nITEM: NUMBER OF ATOMS\n58\nITEM: BOX BOUNDS pp pp pp\n0 12\n0 8\n0 4\nITEM: ATOMS id type x y z\n{atoms}"
        )
    };
    assert_eq!(
        String::from_utf8(text).unwrap(),
        [0, 2].into_iter().zip(array(&file).1.chunks(384)).map(frame).collect::<String>()
    );
}
