//! Effective exponents: least-squares slopes on logarithmic axes, over each decade back from the last time.

use spincheck_models::PowerLaw;
use spincheck_reports::Exponent;

use crate::stats::Runs;

/// The times of a decade that a fit takes, evenly spaced in their logarithm, at most.
const POINTS: u32 = 8;

pub struct PowerLawFits {
    law: PowerLaw,
    windows: Vec<Vec<u64>>,
    /// The observable of every run, at each time that some window has.
    values: Vec<(u64, Vec<f64>)>,
}

impl PowerLawFits {
    pub fn new(law: PowerLaw, times: &[u64]) -> Self {
        let window = |end: u64| {
            let start = end as f64 / 10.0;
            // The last time up to each mark.
            let nearest = |point| {
                let mark = (start * 10f64.powf(f64::from(point) / f64::from(POINTS))).round() as u64;
                times[times.partition_point(|&time| time <= mark).saturating_sub(1)]
            };
            let mut window: Vec<u64> =
                (0..=POINTS).map(nearest).filter(|&time| time <= end && 2.0 * time as f64 >= start).collect();
            window.dedup();
            window
        };
        let ends = std::iter::successors(times.last().copied(), |end| Some(end / 10)).take_while(|&end| end >= 10);
        // A fit needs its window to span a factor of three, or it is mostly noise.
        let windows =
            ends.map(window).filter(|window| window.len() >= 2 && window[window.len() - 1] >= 3 * window[0]).collect();
        Self { law, windows, values: Vec::new() }
    }

    pub fn add(&mut self, time: u64, values: &[f64], moments: usize) {
        if self.windows.iter().any(|window| window.contains(&time)) {
            self.values.push((time, values[self.law.observable..].iter().copied().step_by(moments).collect()));
        }
    }

    pub fn exponents(&self) -> Vec<Exponent> {
        let fit = |window: &Vec<u64>| {
            let columns: Vec<_> =
                self.values.iter().filter(|(time, _)| window.contains(time)).map(|(_, runs)| runs).collect();
            let by_run: Vec<f64> =
                (0..columns[0].len()).flat_map(|run| columns.iter().map(move |runs| runs[run])).collect();
            let logs: Vec<f64> = window.iter().map(|&time| (time as f64).ln()).collect();
            let centre = logs.iter().sum::<f64>() / logs.len() as f64;
            let weight = self.law.factor / logs.iter().map(|log| (log - centre).powi(2)).sum::<f64>();
            let slope = |means: &[f64]| {
                weight * logs.iter().zip(means).map(|(log, mean)| (log - centre) * mean.ln()).sum::<f64>()
            };
            let value = Runs::new(window.len(), &by_run).jackknife(&slope).into();
            Exponent { name: self.law.name.into(), window: [window[0], window[window.len() - 1]], value }
        };
        self.windows.iter().map(fit).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pure_power_law_gives_its_exponent_in_every_decade() {
        let times: Vec<u64> = (0..=1000).collect();
        let mut fits = PowerLawFits::new(PowerLaw { name: "beta", observable: 1, factor: 0.5 }, &times);
        times.iter().for_each(|&time| fits.add(time, &[0.0, 3.0 * (time as f64).powf(0.48)], 2));
        let found = fits.exponents();
        assert_eq!(found.iter().map(|fit| fit.window).collect::<Vec<_>>(), [[100, 1000], [10, 100], [1, 10]]);
        assert!(found.iter().all(|fit| (fit.value.mean.unwrap() - 0.24).abs() < 1e-12));
    }
}
