//! `sim` against values that are exact at the size and time simulated.

use spincheck::reports::{Measured, Series};
use spincheck_models::ising2d::kaufman;

use crate::binary::record;

fn sim(options: &str) -> Series {
    record(&format!("sim --model ising2d {options}"), 0).series.remove(0)
}

pub fn last(series: &Series, observable: &str) -> Measured {
    let curve = &series.observables[observable];
    Measured { mean: *curve.mean.last().unwrap(), error: *curve.error.last().unwrap() }
}

/// Within four standard errors, which are themselves below `precision`.
#[track_caller]
pub fn assert_agrees(measured: Measured, exact: f64, precision: f64) {
    let (mean, error) = (measured.mean.unwrap(), measured.error.unwrap());
    assert!((mean - exact).abs() < 4.0 * error && error < precision, "{mean} ± {error} for {exact}");
}

#[test]
fn the_energy_of_a_batch_is_kaufmans() {
    let series = sim("--size 24 --set T=2.1 --runs 4096 --at 3000");
    assert_agrees(last(&series, "energy"), kaufman::solve([24, 24], 2.1).energy, 0.002);
}

#[test]
fn the_energy_of_a_large_awkward_lattice_is_kaufmans() {
    let series = sim("--size 1002x598 --set T=2 --set start=cold --runs 32 --until 400 --every 10 --discard 200");
    assert_agrees(series.averages["energy"], kaufman::solve([1002, 598], 2.0).energy, 1e-4);
}

/// The Boltzmann average, over all states of 4 × 4, of a function of the energy and magnetisation per spin.
fn enumerated(temperature: f64, field: f64, function: fn(f64, f64) -> f64) -> f64 {
    let (mut sum, mut weights) = (0.0, 0.0);
    for state in 0..1 << 16 {
        let spin = |x: u32, y: u32| f64::from(1 - 2 * (state >> (y % 4 * 4 + x % 4) & 1));
        let sites = || (0..16).map(|site| (site % 4, site / 4));
        let total: f64 = sites().map(|(x, y)| spin(x, y)).sum();
        let energy = -sites().map(|(x, y)| spin(x, y) * (spin(x + 1, y) + spin(x, y + 1))).sum::<f64>() - field * total;
        let weight = (-energy / temperature).exp();
        sum += weight * function(energy / 16.0, total / 16.0);
        weights += weight;
    }
    sum / weights
}

#[test]
fn all_averages_in_a_field_are_those_of_the_sum_over_states() {
    let (temperature, field) = (2.5, -0.15);
    let mean = |function| enumerated(temperature, field, function);
    let (energy, abs, square) = (mean(|e, _| e), mean(|_, m| m.abs()), mean(|_, m| m * m));
    let exact = [
        ("energy", energy),
        ("magnetisation", mean(|_, m| m)),
        ("abs_magnetisation", abs),
        ("specific_heat", 16.0 * (mean(|e, _| e * e) - energy * energy) / temperature.powi(2)),
        ("susceptibility", 16.0 * (square - abs * abs) / temperature),
        ("binder", 1.0 - mean(|_, m| m.powi(4)) / (3.0 * square * square)),
    ];
    for (scheme, rule) in
        [("checkerboard", "heat-bath"), ("sequential", "metropolis"), ("sequential:clock=fixed", "heat-bath")]
    {
        let case = format!("--size 4 --scheme {scheme} --set rule={rule} --set T={temperature} --set h={field}");
        let series = sim(&format!("{case} --runs 512 --until 4000 --every 4 --discard 400"));
        exact.iter().for_each(|&(name, value)| assert_agrees(series.averages[name], value, 0.005));
    }
}

/// When T is enormous, heat bath redraws a site, so the magnetisation is the chance of not having been picked.
#[test]
fn each_clock_of_sequential_has_its_own_kinetics() {
    for (clock, unpicked) in [("poisson", (-1f64).exp()), ("fixed", (15f64 / 16.0).powi(16))] {
        let case = "--size 4 --set T=1e9 --set rule=heat-bath --set start=cold --runs 200000 --at 1";
        assert_agrees(
            last(&sim(&format!("{case} --scheme sequential:clock={clock}")), "magnetisation"),
            unpicked,
            0.001,
        );
    }
}

#[test]
fn at_zero_temperature_the_ground_state_stays_unless_the_field_overturns_it() {
    for (field, magnetisation, energy) in [(0.0, 1.0, -2.0), (-3.5, 1.0, 1.5), (-4.5, -1.0, -6.5)] {
        let series = sim(&format!("--size 10 --set T=0 --set h={field} --set start=cold --at 5"));
        assert_eq!(
            [last(&series, "magnetisation").mean, last(&series, "energy").mean],
            [Some(magnetisation), Some(energy)]
        );
    }
}

#[test]
fn the_default_scheme_avoids_the_trap_at_edge_four() {
    let schemes = ["--size 4", "--size 4 --set rule=heat-bath", "--size 6"]
        .map(|case| sim(&format!("{case} --at 1")).case.scheme);
    assert_eq!(schemes, ["sequential:clock=poisson", "checkerboard", "checkerboard"]);
}
