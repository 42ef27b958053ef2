//! Real order breaks translation symmetry too. It is told from a seam by its strength: a seam accounts for a few
//! percent of the variance between sites, and stripes or separated phases for most of it.

use rustfft::FftPlanner;
use rustfft::num_complex::Complex32;

use super::sites::{Census, sum};

/// A frame less its mean, or the sum of several such.
#[derive(Clone, Default)]
pub struct Pattern {
    sums: Vec<f32>,
    frames: f64,
    /// Of the frames' variances over all points.
    variances: f64,
}

/// The shares of the variance that a pattern has.
pub struct Shares {
    /// Of its strongest wave, by axis and by the wave number along that. The checkerboard is left out: it is the same
    /// on all lines, and can pose as no seam.
    waves: [Vec<f64>; 3],
    /// The mean of each line, in standard deviations.
    pub lines: [Vec<f64>; 3],
    pub whole: f64,
}

impl Pattern {
    pub fn add(&mut self, values: &[f32], census: &Census, sites: f64) {
        let mean = census.mean as f32;
        self.sums.resize(values.len(), 0.0);
        self.sums
            .iter_mut()
            .zip(values)
            .for_each(|(sum, value)| *sum += if value.is_nan() { 0.0 } else { value - mean });
        self.frames += 1.0;
        self.variances += census.variance * sites / values.len() as f64;
    }

    pub fn shares(&self, size: [usize; 3]) -> Shares {
        let (points, unit) = (self.sums.len() as f64, (self.variances * self.frames).sqrt().max(f64::MIN_POSITIVE));
        let place = |at: usize| [at % size[0], at / size[0] % size[1], at / size[0] / size[1]];
        let mut modes: Vec<_> =
            self.sums.iter().map(|&sum| Complex32::from((f64::from(sum) / unit / points) as f32)).collect();
        // Each turn transforms the fastest axis, and then makes it the slowest.
        for edge in size.into_iter().filter(|&edge| edge > 1) {
            FftPlanner::new().plan_fft_forward(edge).process(&mut modes);
            modes = (0..edge).flat_map(|first| modes.iter().skip(first).step_by(edge)).copied().collect();
        }
        let (mut waves, mut lines) = (size.map(|edge| vec![0.0; edge / 2 + 1]), size.map(|edge| vec![0.0; edge]));
        for (at, mode) in modes.iter().enumerate() {
            let numbers = [0, 1, 2].map(|axis| place(at)[axis].min(size[axis] - place(at)[axis]));
            let is_checkerboard =
                (0..3).all(|axis| numbers[axis] == size[axis] / 2) && size.iter().filter(|&&edge| edge > 1).count() > 1;
            for axis in 0..3 {
                lines[axis][place(at)[axis]] += f64::from(self.sums[at]) / unit * size[axis] as f64 / points;
                if !is_checkerboard {
                    waves[axis][numbers[axis]] = f64::max(waves[axis][numbers[axis]], 2.0 * f64::from(mode.norm_sqr()));
                }
            }
        }
        Shares { waves, lines, whole: sum(&self.sums, |sum| ((f64::from(sum) / unit) as f32).powi(2)) / points }
    }
}

impl Shares {
    /// That of the strongest wave with at least so many periods along an axis.
    pub fn wave(&self, axis: usize, periods: usize) -> f64 {
        self.waves[axis].iter().skip(periods.max(1)).copied().fold(0.0, f64::max)
    }
}
