//! The checks of growth. There is no equilibrium, so each compares kinetics with a scheme that has the true ones.
//!
//! Many runs of one sweep are the sharpest test, and late times show what a bias grows into. They are reported apart.

use std::f64::consts::TAU;

use spincheck_kernels::grid;
use spincheck_kernels::{Bits, Error, Result};

use super::Case;
use super::surface::{self, HEIGHT_AUTO, MEAN_HEIGHT, OBSERVABLES, SKEWNESS, SLOPE_AUTO, Surface, WIDTH2};
use crate::schemes::Scheme;
use crate::sites::GROWTH_SPEED;
use crate::study::at_time;
use crate::{Ensemble, Estimator, Quantity, Study, seam};

const LATE: u64 = 300;
const SEAM_TIME: u64 = 30;
/// The times of an autocorrelation curve, in halves of `s`.
const CURVE: [u64; 5] = [3, 4, 6, 10, 20];

pub(super) fn of(case: &Case, checks: &[&str], until: Option<u64>) -> Result<Vec<Study>> {
    Ok(vec![
        early(case),
        late(case, checks, until)?,
        speed(case, until.unwrap_or(LATE)),
        seam::study(case.systems, SEAM_TIME, surface::minima),
        spectrum(case),
    ])
}

impl Case {
    /// A study whose features are all the observables at each of the `times`, with autocorrelations against `s`.
    fn study(&self, times: Vec<u64>, s: u64, quantities: Vec<Quantity>) -> Study {
        let until = times[times.len() - 1];
        let measure = move |ensemble: &mut dyn Ensemble| {
            let mut by_time = Vec::new();
            surface::observe(ensemble, &[s], &times, |_, values, _| by_time.push(values.to_vec()))?;
            let of_run = |first| by_time.iter().flat_map(move |values| &values[first..first + OBSERVABLES.len()]);
            Ok((0..by_time[0].len()).step_by(OBSERVABLES.len()).flat_map(of_run).copied().collect())
        };
        Study::new(until, self.systems.scheme.reference(), quantities, measure)
    }

    /// The width, mean height and skewness at the study's `index`-th time, to these resolutions.
    fn growth(&self, index: usize, time: u64, [width, height, skewness]: [f64; 3]) -> [Quantity; 3] {
        // A surface that sinks passes through zero, so it is measured from where it began.
        let (level, height) = match self.rule.sink {
            0.0 => (observable(index, MEAN_HEIGHT), height),
            _ => (Estimator::derived("rise", move |mean| mean[index * OBSERVABLES.len() + MEAN_HEIGHT] - 0.5), 0.005),
        };
        [
            Quantity::relative("growth", observable(index, WIDTH2), time, width),
            self.of_rise("growth", level, time, height, time as f64),
            Quantity::absolute("growth", observable(index, SKEWNESS), time, skewness),
        ]
    }

    /// A height, or a speed, as the `rise` in so many `steps`. With p near q the surface hardly moves, and a ratio would
    /// mean nothing. It is then compared by difference, in units of what the larger rate alone would give.
    fn of_rise(&self, check: &'static str, rise: Estimator, time: u64, resolution: f64, steps: f64) -> Quantity {
        let rate = self.rule.rise.max(self.rule.sink);
        if (self.rule.rise - self.rule.sink).abs() >= 0.2 * rate {
            return Quantity::relative(check, rise, time, resolution);
        }
        let scaled =
            Estimator::derived("scaled_rise", move |mean| (rise.formula)(mean) / (GROWTH_SPEED * rate * steps));
        Quantity::absolute(check, scaled, time, resolution)
    }
}

fn observable(index: usize, observable: usize) -> Estimator {
    Estimator::plain(OBSERVABLES[observable], index * OBSERVABLES.len() + observable, f64::INFINITY)
}

fn early(case: &Case) -> Study {
    case.study(vec![1], u64::MAX, case.growth(0, 1, [0.001, 0.001, 0.005]).into())
}

/// The slope of the mean height, from a tenth of the last time on.
fn speed(case: &Case, last: u64) -> Study {
    let measure = move |ensemble: &mut dyn Ensemble| {
        let mut heights = Vec::new();
        ensemble.snapshots(&[last / 10, last], &mut |_, bits| {
            heights.push(bits.map_runs(|run| Surface::new(bits, run).mean_height()))
        })?;
        Ok(heights[0].iter().zip(&heights[1]).map(|(first, end)| (end - first) / (last - last / 10) as f64).collect())
    };
    let quantities = vec![case.of_rise("growth-speed", Estimator::plain("speed", 0, f64::INFINITY), last, 0.005, 1.0)];
    Study::new(last, case.systems.scheme.reference(), quantities, measure)
}

fn late(case: &Case, checks: &[&str], until: Option<u64>) -> Result<Study> {
    let correlates = checks.iter().any(|check| check.ends_with("autocorrelation"));
    let s = if correlates { case.earlier[0] } else { u64::MAX };
    let last = until.unwrap_or(if correlates { LATE.max(2 * s) } else { LATE });
    if last < 10 || (correlates && last <= s) {
        return Err(Error::Input("--until must be 10 or more, and later than s".into()));
    }
    let curve = CURVE.iter().map(|halves| halves.saturating_mul(s) / 2).filter(|&time| s < time && time < last);
    let times: Vec<u64> = curve.filter(|_| correlates).chain([last]).collect();
    let mut quantities = Vec::from(case.growth(times.len() - 1, last, [0.15, 0.005, 0.1]));
    for (index, &time) in times.iter().enumerate().rev().filter(|&(_, &time)| time > s) {
        quantities.push(Quantity::absolute("slope-autocorrelation", observable(index, SLOPE_AUTO), time, 0.01));
        quantities.push(Quantity::absolute("height-autocorrelation", observable(index, HEIGHT_AUTO), time, 0.04));
    }
    Ok(case.study(times, s, quantities))
}

/// A run's structure factor |h(k)|²/N at each period's wave number, averaged over the two axes.
fn powers(bits: &Bits, run: u32, periods: &[u32]) -> Vec<f64> {
    let (surface, longest) = (Surface::new(bits, run), periods[0] as usize);
    let profiles = bits.sum_rows(2 * longest, |y, sums| {
        let (along_x, along_y) = sums.split_at_mut(longest);
        for (place, height) in (0..longest).cycle().zip(surface.row(y)) {
            along_x[place] += i128::from(height);
            along_y[y as usize % longest] += i128::from(height);
        }
    });
    let power = |&period: &u32| {
        let amplitude = |profile: &[i128], wave: fn(f64) -> f64| -> f64 {
            (0..)
                .zip(profile)
                .map(|(place, &sum)| sum as f64 * wave(TAU * f64::from(place % period) / f64::from(period)))
                .sum()
        };
        let of_axis = |profile| amplitude(profile, libm::cos).powi(2) + amplitude(profile, libm::sin).powi(2);
        profiles.chunks(longest).map(of_axis).sum::<f64>() / (2.0 * f64::from(bits.width()) * f64::from(bits.rows()))
    };
    periods.iter().map(power).collect()
}

/// A random origin moves the phase of the tiles' imprint, and leaves its power.
fn spectrum(case: &Case) -> Study {
    let inner =
        if let Scheme::Picks(grid::Scheme::TwoLayer { inner, .. }) = case.systems.scheme { Some(inner) } else { None };
    let periods: Vec<u32> = [case.systems.scheme.period(&case.systems.size)].into_iter().chain(inner).collect();
    let peak = |(feature, name)| {
        Quantity::relative("structure-factor", Estimator::plain(name, feature, f64::INFINITY), 1, 0.25)
    };
    let quantities = (0..periods.len()).zip(["power_at_tile", "power_at_inner"]).map(peak).collect();
    let measure = move |ensemble: &mut dyn Ensemble| at_time(ensemble, 1, |bits, run| powers(bits, run, &periods));
    Study::new(1, case.systems.scheme.reference(), quantities, measure)
}
