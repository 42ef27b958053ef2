//! Lengths from the density of each cubic cell of four sites.

use std::f64::consts::TAU;

use rustfft::FftPlanner;
use rustfft::num_complex::Complex32;
use spincheck_kernels::Bits;

use super::geometry::Geometry;
use crate::seam::set_bits;

/// The particles in each cell, with x running fastest.
pub(super) struct Cells {
    edges: [usize; 3],
    counts: Vec<u8>,
}

impl Cells {
    pub fn new(geometry: Geometry, bits: &Bits, run: u32) -> Self {
        let edges = geometry.size.map(|edge| edge.div_ceil(2) as usize);
        let mut counts = vec![0; edges.iter().product()];
        for row in 0..bits.rows() {
            let [y, z] = geometry.place(row).map(|coordinate| coordinate as usize / 2);
            let line = &mut counts[(z * edges[1] + y) * edges[0]..];
            set_bits(bits.row(run, row).iter().copied()).for_each(|x| line[x as usize / 2] += 1);
        }
        Self { edges, counts }
    }

    /// How much the occupied length of a column of cells along y varies: its standard deviation, in grid units.
    pub fn roughness(&self) -> f64 {
        let [width, height, depth] = self.edges;
        let mut lengths = vec![0.0; width * depth];
        for (row, counts) in self.counts.chunks(width).enumerate() {
            lengths[row / height * width..]
                .iter_mut()
                .zip(counts)
                .for_each(|(length, &count)| *length += f64::from(count) / 2.0);
        }
        let mean = lengths.iter().sum::<f64>() / lengths.len() as f64;
        (lengths.iter().map(|length| (length - mean).powi(2)).sum::<f64>() / lengths.len() as f64).sqrt()
    }

    /// 2π over the mean wave number of the spherically averaged structure factor, in grid units.
    pub fn domain_length(&self) -> f64 {
        let mean = self.counts.iter().map(|&count| f64::from(count)).sum::<f64>() / self.counts.len() as f64;
        let mut waves: Vec<_> =
            self.counts.iter().map(|&count| Complex32::from(f32::from(count) - mean as f32)).collect();
        let (mut planner, mut turned) = (FftPlanner::new(), waves.clone());
        for edge in self.edges {
            planner.plan_fft_forward(edge).process(&mut waves);
            // The next axis now runs fastest.
            transpose::transpose(&waves, &mut turned, edge, waves.len() / edge);
            std::mem::swap(&mut waves, &mut turned);
        }
        let [xs, ys, zs] = self.edges.map(|edge| {
            (0..edge).map(|mode| (TAU * mode.min(edge - mode) as f64 / (2 * edge) as f64).powi(2)).collect::<Vec<_>>()
        });
        let squares =
            zs.iter().flat_map(|z| ys.iter().map(move |y| y + z)).flat_map(|rest| xs.iter().map(move |x| x + rest));
        let (mut weights, mut numbers, has_shells) = (0.0, 0.0, self.edges[1] > 1);
        for (wave, square) in
            waves.iter().zip(squares).filter(|&(_, square)| 0.0 < square && square <= (TAU / 4.0).powi(2))
        {
            // A shell has modes in proportion to its area.
            let weight = f64::from(wave.norm_sqr()) / if has_shells { square } else { 1.0 };
            (weights, numbers) = (weights + weight, numbers + weight * square.sqrt());
        }
        TAU * weights / numbers
    }
}
