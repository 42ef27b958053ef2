//! Between the bricks of a lattice gas and the rows of [`Bits`], which keep every point of the grid.

use rayon::prelude::*;

use super::shape::Shape;
use crate::backend::Cpu;
use crate::{Bits, Scalar};

/// Where the four points that a row has in each of its bricks lie.
struct Strip {
    /// The first of those bricks, within the system, and their first bit.
    word: usize,
    bit: u32,
    /// On the fcc lattice, the first of the four that is a site.
    parity: Option<u32>,
}

impl Strip {
    fn new<const D: usize>(shape: &Shape<D>, mut row: u32) -> Self {
        let mut site = [Scalar(0); D];
        for (coordinate, edge) in site.iter_mut().zip(shape.size).skip(1) {
            (row, coordinate.0) = (row / edge, row % edge);
        }
        let parity = shape.sparse.then(|| site.iter().map(|coordinate| coordinate.0).sum::<u32>() % 2);
        Self { word: shape.word(Scalar(0), &site).0 as usize, bit: shape.bit(&site).0, parity }
    }

    fn points(&self, brick: u32) -> u32 {
        let bits = brick >> self.bit;
        self.parity.map_or(bits & 15, |parity| ((bits & 1) | (bits & 2) << 1) << parity)
    }

    fn bits(&self, points: u32) -> u32 {
        self.parity.map_or(points & 15, |parity| (points >> parity & 1) | (points >> parity >> 1 & 2)) << self.bit
    }
}

/// The bricks of all runs.
pub(super) fn pack<const D: usize>(shape: &Shape<D>, bits: &Bits, host: &Cpu) -> Vec<u32> {
    let mut words = vec![0; shape.end as usize];
    // A layer of bricks takes consecutive rows.
    let layers = if D == 1 { 1 } else { shape.bricks[D - 1] };
    let (length, rows) = ((shape.run_words / layers) as usize, bits.rows() / layers);
    let fill = |(layer, words): (usize, &mut [u32])| {
        let (run, layer) = (layer as u32 / layers, layer as u32 % layers);
        for row in layer * rows..(layer + 1) * rows {
            let (strip, from) = (Strip::new(shape, row), bits.row(run, row));
            for (column, brick) in words[strip.word % length..][..shape.bricks[0] as usize].iter_mut().enumerate() {
                *brick |= strip.bits(from[column / 8] >> (column % 8 * 4));
            }
        }
    };
    host.install(|| words.par_chunks_mut(length).enumerate().for_each(fill));
    words
}

/// The converse.
pub(crate) fn unpack<const D: usize>(shape: &Shape<D>, words: &[u32], into: &mut Bits) {
    let strips: Vec<_> = (0..into.rows()).map(|row| Strip::new(shape, row)).collect();
    into.edit_rows(|run, row, points| {
        let strip = &strips[row as usize];
        let bricks = &words[(run * shape.run_words) as usize + strip.word..][..shape.bricks[0] as usize];
        for (word, bricks) in points.iter_mut().zip(bricks.chunks(8)) {
            *word = bricks.iter().rev().fold(0, |word, &brick| word << 4 | strip.points(brick));
        }
    });
}
