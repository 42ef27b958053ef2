//! Initial states. Inert sites are placed first, then attracting ones, then the particles on what is left.

use std::ops::Range;

use spincheck_kernels::rng::{Moment, Purpose, Seed};
use spincheck_kernels::{Bits, Scalar};

use super::Case;
use super::geometry::{Geometry, ball};
use crate::Params;

/// The places that are tried for a sphere, before it may touch another. They get fewer as the box fills.
const TRIES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Start {
    Random,
    /// Across y, or else across the diagonal.
    Slab {
        diagonal: bool,
    },
    Spheres,
}

impl Start {
    pub fn of(params: &Params) -> Self {
        let others = [
            ("slab100", Self::Slab { diagonal: false }),
            ("slab111", Self::Slab { diagonal: true }),
            ("spheres", Self::Spheres),
        ];
        others.into_iter().find(|(name, _)| params.is("start", name)).map_or(Self::Random, |(_, start)| start)
    }
}

impl Case {
    /// The layers of the density profile, which runs across the slab if there is one, and else along y.
    pub(super) fn layers(&self) -> u32 {
        if self.start == (Start::Slab { diagonal: true }) {
            self.geometry.diagonal_layers()
        } else {
            self.geometry.layers()
        }
    }

    /// Those that a slab fills, in the middle of the box.
    pub(super) fn slab(&self) -> Range<u32> {
        let thickness = (self.params.real("c") * f64::from(self.layers())).round() as u32;
        (self.layers() - thickness) / 2..(self.layers() + thickness) / 2
    }
}

/// The occupied sites, and the fixed ones if there are any.
pub(super) fn fill(case: &Case, seed: Seed, empty: Bits) -> (Bits, Option<Bits>) {
    let (moment, params) = (Moment::new(seed, 0, Scalar(0)), &case.params);
    let layer = |number, taken| Layer { geometry: case.geometry, moment, purpose: Purpose::Start(number), taken };
    let particles = |layer: Layer, empty| match case.start {
        Start::Random => layer.scattered(empty, case.count("c")),
        Start::Slab { diagonal } => layer.slab(empty, case.slab(), diagonal),
        Start::Spheres => {
            layer.spheres(empty, case.count("c"), [0.5, 1.5].map(|factor| factor * params.real("radius")))
        }
    };
    if case.fixed_share() == 0.0 {
        return (particles(layer(0, None), empty), None);
    }
    let grains = |layer: Layer, key| match params.real("grain") {
        ..1.0 => layer.scattered(empty.clone(), case.count(key)),
        radius => layer.spheres(empty.clone(), case.count(key), [radius; 2]),
    };
    let inert = grains(layer(1, None), "inert");
    let attracting = grains(layer(2, Some(&inert)), "attracting");
    let fixed = joined(inert.clone(), &attracting);
    (joined(particles(layer(0, Some(&fixed)), empty.clone()), &attracting), Some(fixed))
}

fn joined(mut bits: Bits, other: &Bits) -> Bits {
    bits.edit_rows(|run, row, words| words.iter_mut().zip(other.row(run, row)).for_each(|(word, more)| *word |= more));
    bits
}

/// Sites of one kind, to be placed where none is `taken`.
#[derive(Clone, Copy)]
struct Layer<'a> {
    geometry: Geometry,
    moment: Moment<Scalar>,
    purpose: Purpose,
    taken: Option<&'a Bits>,
}

impl Layer<'_> {
    fn block(self, run: u32, place: u32, draw: u32) -> [u32; 4] {
        self.moment.stream(self.purpose, Scalar(run), Scalar(place)).block(Scalar(draw)).map(|word| word.0)
    }

    fn row_words(self) -> u32 {
        self.geometry.size[0].div_ceil(32)
    }

    /// The sites of a word that may be set.
    fn free(self, run: u32, row: u32, column: u32) -> u32 {
        let live = u32::MAX >> (32 * (column + 1)).saturating_sub(self.geometry.size[0]);
        self.geometry.pattern(row) & live & !self.taken.map_or(0, |taken| taken.row(run, row)[column as usize])
    }

    /// A point's word, and its bit if it may be set, or else 0.
    fn find(self, run: u32, (row, x): (u32, u32)) -> (usize, u32) {
        ((row * self.row_words() + x / 32) as usize, self.free(run, row, x / 32) & 1 << (x % 32))
    }

    /// Random points, each with a word to spare.
    fn points(self, run: u32, draw: u32) -> impl Iterator<Item = ([u32; 3], u32)> {
        (0..=u32::MAX).map(move |number| {
            let random = self.block(run, number, draw);
            let coordinate =
                |axis: usize| ((u64::from(random[axis]) * u64::from(self.geometry.size[axis])) >> 32) as u32;
            (std::array::from_fn(coordinate), random[3])
        })
    }

    /// The sites that are not taken.
    fn room(self, run: u32) -> u64 {
        self.geometry.sites() as u64 - self.taken.map_or(0, |taken| count(taken.run(run)))
    }

    /// Sets or clears random sites until a run has so many.
    fn settle(self, run: u32, words: &mut [u32], wanted: u64) {
        let (had, wanted) = (count(words), wanted.min(self.room(run)));
        let mut toggle = |&(point, _): &([u32; 3], u32)| {
            let (word, bit) = self.find(run, self.geometry.moved(point, [0; 3]));
            let suits = bit != 0 && (words[word] & bit != 0) == (had > wanted);
            words[word] ^= if suits { bit } else { 0 };
            suits
        };
        self.points(run, 2).filter(|point| toggle(point)).take(had.abs_diff(wanted) as usize).for_each(drop);
    }

    /// Exactly so many, with every arrangement equally likely: a byte decides each site, and the count is then mended.
    fn scattered(self, mut bits: Bits, wanted: u64) -> Bits {
        let threshold = (256.0 * wanted as f64 / self.room(0).max(1) as f64).round() as u32;
        bits.edit_rows(|run, row, words| {
            for (column, word) in (0..).zip(words) {
                let half = |draw| {
                    let bytes = self.block(run, row * self.row_words() + column, draw).map(u32::to_le_bytes);
                    bytes
                        .as_flattened()
                        .iter()
                        .fold(0, |marks, &byte| marks << 2 | u32::from(u32::from(byte) < threshold))
                };
                *word = self.free(run, row, column)
                    & if self.geometry.is_ring() { half(0) | half(1) << 1 } else { 3 * half(0) };
            }
        });
        bits.edit_runs(|run, words| self.settle(run, words, wanted));
        bits
    }

    /// Whole layers, across y or across the diagonal.
    fn slab(self, mut bits: Bits, inside: Range<u32>, diagonal: bool) -> Bits {
        bits.edit_rows(|run, row, words| {
            let [y, z] = self.geometry.place(row);
            let is_inside = |x| inside.contains(&if diagonal { self.geometry.diagonal_layer([x, y, z]) } else { y });
            for (column, word) in (0..).zip(words) {
                *word = self.free(run, row, column)
                    & (0..32).fold(0, |marks, bit| marks | u32::from(is_inside(32 * column + bit)) << bit);
            }
        });
        bits
    }

    /// Spheres with radii in a range, apart where there is room, until they hold so many sites. The last is cut off.
    fn spheres(self, mut bits: Bits, wanted: u64, [smallest, largest]: [f64; 2]) -> Bits {
        // Which side is cut off is drawn, so that the state keeps the lattice's inversion symmetry.
        let sites = move |run, centre, radius, side: i32| {
            let steps = ball(radius, self.geometry.size.map(|edge| edge / 2));
            steps.map(move |(step, _)| self.find(run, self.geometry.moved(centre, step.map(|along| side * along))))
        };
        bits.edit_runs(|run, words| {
            let (mut missing, mut points, mut tries) = (wanted.min(self.room(run)), self.points(run, 3), TRIES);
            while missing > 0
                && let Some((last_resort, random)) = points.next()
            {
                let (radius, side) = (
                    smallest + (largest - smallest) * f64::from(random) / f64::from(u32::MAX),
                    [1, -1][random as usize % 2],
                );
                let is_apart =
                    |&centre: &_| sites(run, centre, radius + 2.0, 1).all(|(word, bit)| words[word] & bit == 0);
                let centre = points.by_ref().take(tries).map(|(centre, _)| centre).find(is_apart);
                tries = if centre.is_some() { TRIES } else { tries.saturating_sub(1) };
                for (word, bit) in sites(run, centre.unwrap_or(last_resort), radius, side) {
                    if missing > 0 && !words[word] & bit != 0 {
                        (words[word], missing) = (words[word] | bit, missing - 1);
                    }
                }
            }
        });
        bits
    }
}

/// The set bits.
pub(super) fn count(words: &[u32]) -> u64 {
    words.iter().map(|word| u64::from(word.count_ones())).sum()
}
