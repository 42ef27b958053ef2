//! Deposition on 4 × 4 sites, each picked by four bits of a word. So few sites all feel one another, and the surface
//! has so few shapes that its steady state can be solved for.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::Truth;
use crate::assay::{Assay, of_means};

const SITES: usize = 16;
/// The attempts after which the law of the shapes has settled, to the last digit.
const RELAXATION: usize = 600;

/// The bits of a word that pick a site.
#[derive(Clone, Copy)]
pub(crate) enum Bits {
    /// As scaling a uniform number does.
    Highest,
    /// As a remainder does.
    Lowest,
}

/// Every shape, by its number: what an attempt on each site makes of it, and its squared width.
struct Shapes {
    next: Vec<[u16; SITES]>,
    width2: Vec<f64>,
}

static SHAPES: LazyLock<Shapes> = LazyLock::new(|| {
    let mut shapes: Vec<[i32; SITES]> = vec![std::array::from_fn(|site| (site + site / 4) as i32 % 2)];
    let (mut numbers, mut next) = (HashMap::from([(shapes[0], 0)]), Vec::new());
    while let Some(&shape) = shapes.get(next.len()) {
        next.push(std::array::from_fn(|site| {
            let (mut heights, row) = (shape, site / 4 * 4);
            let around = [row + (site + 1) % 4, row + (site + 3) % 4, (site + 4) % SITES, (site + 12) % SITES];
            heights[site] += if around.iter().all(|&other| shape[other] > shape[site]) { 2 } else { 0 };
            *numbers.entry(heights.map(|height| height - heights[0])).or_insert_with_key(|&new| {
                shapes.push(new);
                shapes.len() as u16 - 1
            })
        }));
    }
    let moment =
        |shape: &[i32; SITES], power| f64::from(shape.iter().map(|height| height.pow(power)).sum::<i32>()) / 16.0;
    Shapes { next, width2: shapes.iter().map(|shape| moment(shape, 2) - moment(shape, 1).powi(2)).collect() }
});

/// The depositions in an attempt, and the squared width, in the steady state.
static STEADY: LazyLock<[f64; 2]> = LazyLock::new(|| {
    let Shapes { next, width2 } = &*SHAPES;
    let mut law = vec![1.0 / next.len() as f64; next.len()];
    for _ in 0..RELAXATION {
        for (chance, next) in std::mem::replace(&mut law, vec![0.0; next.len()]).into_iter().zip(next) {
            next.iter().for_each(|&shape| law[usize::from(shape)] += chance / 16.0);
        }
    }
    let minima = |shape: usize| next[shape].iter().filter(|&&other| usize::from(other) != shape).count() as f64;
    let mean = |value: &dyn Fn(usize) -> f64| law.iter().enumerate().map(|(shape, chance)| chance * value(shape)).sum();
    [mean(&|shape| minima(shape) / 16.0), mean(&|shape| width2[shape])]
});

pub(crate) struct Deposition {
    bits: Bits,
    shape: u16,
}

impl Deposition {
    pub fn new(bits: Bits) -> Self {
        Self { bits, shape: 0 }
    }
}

impl Assay for Deposition {
    fn take(&mut self, words: &[u32]) -> [f64; 3] {
        let (Shapes { next, width2 }, shift) = (&*SHAPES, if let Bits::Highest = self.bits { 28 } else { 0 });
        let (mut shape, mut depositions, mut widths) = (self.shape, 0u32, 0.0);
        for word in words {
            let after = next[usize::from(shape)][(word >> shift & 15) as usize];
            (depositions, shape) = (depositions + u32::from(after != shape), after);
            widths += width2[usize::from(shape)];
        }
        self.shape = shape;
        [words.len() as f64, depositions.into(), widths]
    }

    fn truths(&self) -> [Truth; 2] {
        let [speed, width] = match self.bits {
            Bits::Highest => ["kpz-speed", "kpz-width"],
            Bits::Lowest => ["kpz-modulo-speed", "kpz-modulo-width"],
        };
        of_means("the master equation at this size", [(speed, STEADY[0], 1.0, 0.01), (width, STEADY[1], 1.0, 0.01)])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A shape is a three-colouring of the torus, with one site's colour fixed. On 4 × 4 none of those can wind.
    #[test]
    fn the_surface_has_as_many_shapes_as_the_torus_has_colourings() {
        let digits = |row: u32| [1, 3, 9, 27].map(|unit| row / unit % 3);
        let rows: Vec<_> = (0..81).map(digits).filter(|row| (0..4).all(|x| row[x] != row[(x + 1) % 4])).collect();
        let fit = |a: &[u32; 4], b: &[u32; 4]| (0..4).all(|x| a[x] != b[x]);
        let between = |a, b| rows.iter().filter(|row| fit(row, a) && fit(row, b)).count();
        let colourings: usize = rows.iter().flat_map(|a| rows.iter().map(move |b| between(a, b).pow(2))).sum();
        assert_eq!(3 * SHAPES.next.len(), colourings);
    }
}
