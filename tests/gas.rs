//! The lattice gas as `sim` runs it, against plain code and exact results.

use spincheck::reports::{Measured, Series};
use spincheck_kernels::Scalar;
use spincheck_kernels::rng::philox;

use crate::binary::record;
use crate::physics::{assert_agrees, last};

pub fn sim(options: &str) -> Series {
    record(&format!("sim --model fcc-kmc --backend cpu {options}"), 0).series.remove(0)
}

fn mean(series: &Series, observable: &str) -> f64 {
    last(series, observable).mean.unwrap()
}

/// The bonds per site of a plain 12³ gas after 8 sweeps of particle moves, at eps = 1.5 with 281 particles.
fn plain_bonds(run: u32) -> f64 {
    let mut words = (0..).flat_map(|block| philox([[run, block, 0, 0].map(Scalar)], [Scalar(7); 2])[0]);
    let mut uniform = move || f64::from(words.next().unwrap().0) / 2f64.powi(32);
    let cube = |range: std::ops::Range<i32>| {
        let (ys, xs) = (range.clone(), range.clone());
        range
            .flat_map(move |z| ys.clone().map(move |y| (y, z)))
            .flat_map(move |(y, z)| xs.clone().map(move |x| [x, y, z]))
    };
    let sites: Vec<_> = cube(0..12).filter(|site| site.iter().sum::<i32>() % 2 == 0).collect();
    let steps: Vec<_> = cube(-1..2).filter(|step| step.iter().map(|along| along * along).sum::<i32>() == 2).collect();
    let number = |site: [i32; 3]| site.iter().fold(0, |number, along| 12 * number + along.rem_euclid(12) as usize);
    let moved = |site: [i32; 3], step: &[i32; 3]| [0, 1, 2].map(|axis| site[axis] + step[axis]);
    let around =
        |occupied: &[bool], site| steps.iter().filter(|step| occupied[number(moved(site, step))]).count() as f64;
    let mut occupied = [false; 1728];
    while occupied.iter().filter(|&&taken| taken).count() < 281 {
        occupied[number(sites[(864.0 * uniform()) as usize])] = true;
    }
    let mut time = -uniform().ln() / 864.0;
    while time < 8.0 {
        let from = sites[(864.0 * uniform()) as usize];
        let to = moved(from, &steps[(12.0 * uniform()) as usize]);
        if occupied[number(from)] && !occupied[number(to)] {
            occupied[number(from)] = false;
            let hops = uniform() < (1.5 * (around(&occupied, to) - around(&occupied, from))).exp();
            occupied[number(if hops { to } else { from })] = true;
        }
        time -= uniform().ln() / 864.0;
    }
    sites.iter().filter(|&&site| occupied[number(site)]).map(|&site| around(&occupied, site)).sum::<f64>() / 1728.0
}

#[test]
fn both_moves_coarsen_at_the_pace_of_a_plain_simulation() {
    let runs: Vec<f64> = (0..2000).map(plain_bonds).collect();
    let plain = runs.iter().sum::<f64>() / 2000.0;
    let plain_error = (runs.iter().map(|bonds| (bonds - plain).powi(2)).sum::<f64>()).sqrt() / 2000.0;
    for case in ["exact", "exact --set move=particle", "sequential", "sequential --set move=particle"] {
        let found =
            last(&sim(&format!("--size 12 --set eps=1.5 --set c=0.325 --runs 4000 --at 8 --scheme {case}")), "bonds");
        assert_agrees(Measured { error: found.error.map(|error| error.hypot(plain_error)), ..found }, plain, 0.001);
    }
}

#[test]
fn without_bonds_only_particle_moves_in_tiles_lose_neighbours() {
    let exact = 6.0 * 3277.0 * 3276.0 / (16_384.0 * 16_383.0);
    for (case, percent) in
        [("exact", 0.0), ("tiled:tile=8,origin=fixed", 0.0), ("tiled:tile=8 --set move=particle", -0.31)]
    {
        let series =
            sim(&format!("--set eps=0 --set c=0.2 --runs 128 --until 100 --every 4 --discard 20 --scheme {case}"));
        let found = series.averages["bonds"];
        // The known shift has an error of 0.02%.
        let error = found.error.map(|error| error.hypot(if percent == 0.0 { 0.0 } else { 2e-4 * exact }));
        assert_agrees(Measured { error, ..found }, exact * (1.0 + percent / 100.0), 4e-4 * exact);
    }
}

#[test]
fn a_slab_is_measured_as_its_geometry_says() {
    let flat = sim("--size 40x32x24 --set start=slab100 --set c=0.25 --set eps=2 --at 0");
    // Of its 8 layers, the outer two lack 4 neighbours each.
    let expected = [
        ("bonds", 1.375),
        ("energy", -2.75),
        ("bulk", 0.75),
        ("interface", 0.25),
        ("clusters", 1.0),
        ("largest_cluster", 3840.0),
        ("solubility", 0.0),
        ("roughness", 0.0),
    ];
    assert_eq!(expected.map(|(name, _)| (name, mean(&flat, name))), expected);
    assert_eq!(
        flat.profiles[0].density.mean,
        (0..32).map(|y| Some(f64::from((12..20).contains(&y)))).collect::<Vec<_>>()
    );
    assert_eq!(flat.slices[0].rows[11..14], [".", "+", "#"].map(|letter| letter.repeat(40)));

    // The outer two of 8 close-packed layers lack 3 each.
    let diagonal = sim("--set start=slab111 --set c=0.5 --at 0");
    assert_eq!([mean(&diagonal, "bonds"), mean(&diagonal, "interface")], [3.0 - 3.0 / 16.0, 0.25]);
    assert_eq!(diagonal.profiles[0].density.mean.iter().flatten().sum::<f64>(), 8.0);
}

#[test]
fn the_domain_length_of_a_slab_is_near_its_period() {
    // The harmonics of a square wave, weighted as shells, shorten the period by 3.6%.
    let length = mean(&sim("--size 64 --set start=slab100 --set c=0.5 --at 0"), "domain_length");
    assert!((length / 64.0 - 0.964).abs() < 0.005, "{length}");
}

#[test]
fn a_thin_random_gas_is_all_vapour_and_spheres_are_clusters() {
    let thin = sim("--size 72x32x32 --set c=0.03125 --runs 64 --at 0");
    assert_eq!([mean(&thin, "solubility"), mean(&thin, "clusters")], [0.03125, 0.0]);
    assert_agrees(last(&thin, "dissolved"), (31.0f64 / 32.0).powi(12), 0.003);

    let spheres = sim("--size 96 --set start=spheres --set radius=6 --set c=0.02 --runs 16 --at 0");
    // The mean cube of a radius from 3 to 9 is 270, and every other point is a site.
    assert!((mean(&spheres, "mean_cluster_size") / (270.0 * 2.0 * std::f64::consts::PI / 3.0) - 1.0).abs() < 0.2);
}

#[test]
fn the_vapour_over_a_slab_has_the_known_density() {
    let series = sim(
        "--size 16 --set start=slab100 --set c=0.5 --set eps=1 --runs 256 --until 2000 --every 20 --discard 800 --scheme sequential",
    );
    assert_agrees(series.averages["solubility"], 1.053 * (-6f64).exp(), 6e-5);
}
