//! `sim` of KPZ growth against reference values, and against heights that are summed site by site.

use spincheck::reports::Series;
use spincheck_kernels::Result;
use spincheck_kernels::backend::{Cpu, Engine};
use spincheck_kernels::rng::{Rng, Seed};
use spincheck_models::Params;

use crate::binary::record;
use crate::equipment::{GPUS, skip};
use crate::lattice::sites;

fn sim(options: &str) -> Series {
    record(&format!("sim --model kpz {options}"), 0).series.remove(0)
}

/// Within four standard errors of the two together.
#[track_caller]
fn assert_agrees(series: &Series, time: u64, observable: &str, value: f64, error: f64) {
    let (curve, index) = (&series.observables[observable], series.t.binary_search(&time).unwrap());
    let (mean, own) = (curve.mean[index].unwrap(), curve.error[index].unwrap());
    assert!((mean - value).abs() < 4.0 * own.hypot(error), "{observable} at {time}: {mean} ± {own} for {value}");
}

#[test]
fn exact_and_sequential_match_the_reference_table_on_every_backend() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/reference/kpz/exact_growth.csv");
    let Ok(table) = std::fs::read_to_string(path) else {
        return skip("the table of exact growth", "../shared/reference/kpz is not beside the checkout");
    };
    let rows: Vec<Vec<&str>> = table.lines().map(|line| line.split(',').collect()).collect();
    for backend in GPUS.iter().map(|device| device.backend.to_string()).chain(["cpu".into()]) {
        for (scheme, runs, last) in [("exact", 64, 300), ("sequential", 64, 30)] {
            let rows_used = || rows[1..].iter().filter(|row| row[0] == "256" && row[2].parse::<u64>().unwrap() <= last);
            let times = rows_used().map(|row| row[2]).collect::<Vec<_>>().join(",");
            let series = sim(&format!("--backend {backend} --scheme {scheme} --size 256 --runs {runs} --at {times}"));
            for (row, column) in rows_used().flat_map(|row| (3..13).step_by(2).map(move |column| (row, column))) {
                if let (Ok(value), Ok(error)) = (row[column].parse(), row[column + 1].parse()) {
                    assert_agrees(&series, row[2].parse().unwrap(), rows[0][column], value, error);
                }
            }
        }
    }
}

/// The values of an infinite lattice at t = 1, computed by waiting times in double precision.
#[test]
fn a_slow_rate_only_stretches_time() {
    for case in ["--size 2048 --runs 32 --set p=0.001 --at 1000", "--size 512 --runs 32 --at 1"] {
        let series = sim(case);
        assert_agrees(&series, series.t[0], "mean_height", 1.168_331_7, 1e-5);
        assert_agrees(&series, series.t[0], "width2", 0.544_100_5, 1e-5);
    }
}

#[test]
fn neither_clock_nor_height_wraps_at_late_times() {
    let [exact, sequential] =
        ["exact", "sequential"].map(|scheme| sim(&format!("--scheme {scheme} --size 8 --runs 32 --at 300000")));
    let heights = &sequential.observables["mean_height"];
    assert!(heights.mean[0].unwrap() > 100_000.0);
    assert_agrees(&exact, 300_000, "mean_height", heights.mean[0].unwrap(), heights.error[0].unwrap());
}

#[test]
fn a_front_shows_the_same_surface_however_often_it_is_looked_at() {
    let once = sim("--size 12 --runs 2 --set p=0.004 --set s=9000 --at 9000");
    // More times straddle a layer than there can be probes, so the front has to start again.
    let often = sim("--size 12 --runs 2 --set p=0.004 --set s=9000 --until 9000 --every 1");
    assert_eq!(once.state_hash, often.state_hash);
    assert!(often.observables["mean_height"].mean.is_sorted());
}

#[test]
fn equal_rates_leave_the_surface_where_it_is_and_removal_mirrors_deposition() {
    let level = sim("--size 16 --runs 256 --set p=0.5 --set q=0.5 --at 200");
    assert_agrees(&level, 200, "mean_height", 0.5, 0.0);
    assert_agrees(&level, 200, "skewness", 0.0, 0.0);
    assert_agrees(&sim("--size 256 --runs 32 --set p=0 --set q=1 --at 1"), 1, "mean_height", 1.0 - 1.168_331_7, 1e-5);
}

#[test]
fn the_deterministic_automaton_rises_by_two_each_sweep() {
    assert_eq!(
        sim("--scheme checkerboard --size 12 --runs 3 --at 0,1,77").observables["mean_height"].mean,
        [0.5, 2.5, 154.5].map(Some)
    );
}

#[test]
fn the_observables_are_those_of_the_heights() -> Result<()> {
    let model = spincheck_models::find("kpz")?;
    let (width, height) = (42, 10);
    let setup = model.configure(&[width, height], 1, &Params::parse(model.about().keys, ["s=5"])?, None)?;
    let start = || setup.start(Engine::Cpu(Cpu::new(Some(1), None)?), Rng::philox(Seed(1)), 1);
    let (width, count) = (width as usize, (width * height) as usize);
    let mut surfaces: Vec<Vec<f64>> = Vec::new();
    start()?.snapshots(&[5, 40], &mut |_, bits| {
        // Of the two heights that a step allows, take the one whose bit 1 is the site's.
        let (marks, mut heights) = (sites(bits, 0), vec![bits.anchors[0]]);
        for site in 1..count {
            let before = heights[if site % width == 0 { site - width } else { site - 1 }];
            heights.push(if ((before + 1) & 2 != 0) == marks[site] { before + 1 } else { before - 1 });
        }
        surfaces.push(heights.into_iter().map(|height| height as f64).collect());
    })?;
    let (then, now) = (&surfaces[0], &surfaces[1]);
    let mean = |value: &dyn Fn(usize) -> f64| (0..count).map(value).sum::<f64>() / count as f64;
    let around = |site: usize| {
        let row = site / width * width;
        [
            row + (site + 1) % width,
            (site + width) % count,
            row + (site + width - 1) % width,
            (site + count - width) % count,
        ]
    };
    let (level, earlier) = (mean(&|site| now[site]), mean(&|site| then[site]));
    let moment = |power| mean(&|site| (now[site] - level).powi(power));
    let expected = [
        level,
        moment(2),
        mean(&|site| around(site).iter().all(|&next| now[next] > now[site]).into()),
        moment(3) / moment(2).powf(1.5),
        moment(4) / moment(2).powi(2) - 3.0,
        mean(&|site| {
            around(site)[..2].iter().map(|&next| (now[next] - now[site]) * (then[next] - then[site])).sum::<f64>() / 2.0
        }),
        mean(&|site| now[site] * then[site]) - level * earlier,
    ];
    let mut found = Vec::new();
    start()?.observe(&[40], &mut |_, values| found = values.to_vec())?;
    assert!(
        found.len() == 7 && found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-9),
        "{found:?} {expected:?}"
    );

    let study = setup
        .studies(&["growth-speed"], Some(50))?
        .into_iter()
        .find(|study| study.quantities[0].check == "growth-speed")
        .unwrap();
    start()?.observe(&[50], &mut |_, values| found = values.to_vec())?;
    assert!(((study.measure)(&mut *start()?)?[0] - (found[0] - earlier) / 45.0).abs() < 1e-12);
    Ok(())
}

#[test]
fn one_long_run_gets_its_error_from_its_autocorrelation_time() {
    let case = "--size 8 --discard 200 --every 1";
    let [one, many] = ["--until 60000", "--until 2000 --runs 256"].map(|runs| sim(&format!("{case} {runs}")));
    let [one_width, many_width] = [&one, &many].map(|series| series.averages["width2"]);
    assert!(
        (one_width.mean.unwrap() - many_width.mean.unwrap()).abs()
            < 4.0 * one_width.error.unwrap().hypot(many_width.error.unwrap())
    );
    // Both errors are of the same process, and fall as the root of the time measured.
    let ratio = one_width.error.unwrap() / many_width.error.unwrap() * (59_800.0f64 / (256.0 * 1800.0)).sqrt();
    assert!((0.8..1.25).contains(&ratio) && one.autocorrelation_times["width2"] > 1.0, "{ratio}");
}
