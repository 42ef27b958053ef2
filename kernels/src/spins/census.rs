//! Counting the sites of each sample. Words are added up bit by bit, and told apart only at the end.

use super::cell::{Cell, Memory};
use super::{Around, Bonds, Layout};
use crate::rule::at_least;
use crate::{Floats, Real, Word};

/// The binary digits of a counter.
const DIGITS: usize = 12;
/// The cells that fit in one.
pub(super) const MAX_CELLS: u32 = 64;

/// The number of a count.
pub mod tally {
    /// Spins down.
    pub const DOWN: usize = 0;
    /// Unsatisfied bonds to the nearest sites, and to the next.
    pub const UNSATISFIED: [usize; 2] = [1, 2];
    /// Spins down at odd x and even y, at the converse, and where both are odd.
    pub const DOWN_BY_PARITY: [usize; 3] = [3, 4, 5];
    /// Spins and nearest bonds that differ from those of the next replica.
    pub const APART: [usize; 2] = [6, 7];

    /// Sites that at least so many of the nearest and of the next pull downwards. Not both are 0.
    pub fn pulled(bonds: super::Bonds, [nearest, next]: [usize; 2]) -> usize {
        7 + nearest + next * (bonds.shells()[0] + 1)
    }

    /// The first of two: the cosine and the sine of the longest wave along z, summed over the spins that differ from
    /// those of the next replica. They are signed, in units of 1/[`wave_scale`].
    pub fn wave(bonds: super::Bonds) -> usize {
        pulled(bonds, bonds.shells()) + 1
    }

    /// For systems of so many sites.
    pub fn wave_scale(sites: f64) -> f64 {
        2f64.powi(31) / sites.max(256.0)
    }

    /// How many there are.
    pub fn count(bonds: super::Bonds) -> usize {
        wave(bonds) + 2
    }
}

/// What is counted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Census {
    /// Only what makes the energy, with or without the spins down.
    Energy {
        has_field: bool,
    },
    Whole,
}

/// A sum at each bit, in carry-save form: a word costs one full adder, on average.
#[derive(Clone, Copy)]
pub(super) struct Counter<W> {
    digits: [W; DIGITS],
    /// A word that waits for its partner, at each set bit of `count`.
    waiting: [W; DIGITS],
    count: u32,
}

#[inline(always)]
fn full_adder<W: Word>(a: W, b: W, c: W) -> (W, W) {
    (a ^ b ^ c, (a & b) | (c & (a | b)))
}

impl<W: Word> Counter<W> {
    #[inline(always)]
    pub fn new(zero: W) -> Self {
        Self { digits: [zero; DIGITS], waiting: [zero; DIGITS], count: 0 }
    }

    #[inline(always)]
    fn add(&mut self, mut word: W) {
        let carries = self.count.trailing_ones() as usize;
        for digit in 0..carries {
            (self.digits[digit], word) = full_adder(self.digits[digit], self.waiting[digit], word);
        }
        (self.waiting[carries], self.count) = (word, self.count + 1);
    }

    /// The digits of the sums. It takes no more words after that.
    #[inline(always)]
    pub fn finish(&mut self) -> &[W] {
        let (zero, used) = (self.digits[0].splat(0), (u32::BITS - self.count.leading_zeros()) as usize);
        let mut carry = zero;
        for digit in 0..used {
            let waiting = if self.count >> digit & 1 == 1 { self.waiting[digit] } else { zero };
            (self.digits[digit], carry) = full_adder(self.digits[digit], waiting, carry);
        }
        &self.digits[..used]
    }
}

/// The sum over the bits that `mask` marks.
#[inline(always)]
pub(super) fn total<W: Word>(digits: &[W], mask: W) -> W {
    let mut total = mask.splat(0);
    for &digit in digits.iter().rev() {
        total = total + total + (digit & mask).count_ones();
    }
    total
}

/// What the spins of one layer of a cell add to [`tally::wave`], in each block along z.
pub(super) struct Wave<W>([(u32, [W; 2]); 32], usize);

impl<W: Floats> Wave<W> {
    /// Of the lower layer of the cell at a place, or of its upper one.
    #[inline(always)]
    pub fn new(layout: &Layout, place: W, layer: u32) -> Self {
        let (depth, folds) = (layout.size[2], layout.folds[2]);
        let scale = tally::wave_scale(layout.size.iter().copied().map(f64::from).product());
        let (mut blocks, z) = ([(0, [place; 2]); 32], Cell::new(layout, place).gaps[2][0] * 2 + layer);
        for (block, found) in (0..folds).zip(&mut blocks) {
            let [cos, sin] =
                Real::<W, false>::cos_sin((z + block * (depth / folds)) * (u32::MAX / depth).wrapping_add(1));
            *found =
                (u32::MAX >> (32 - 32 / folds) << (block * 32 / folds), [(cos * scale).round(), (sin * scale).round()]);
        }
        Self(blocks, folds as usize)
    }

    /// As [`total`], with each bit weighted.
    #[inline(always)]
    pub fn totals(&self, digits: &[W], mask: W) -> [W; 2] {
        let mut totals = [mask.splat(0); 2];
        for &(block, [cos, sin]) in &self.0[..self.1] {
            let count = total(digits, mask & block);
            totals = [totals[0] + count * cos, totals[1] + count * sin];
        }
        totals
    }
}

impl Census {
    pub fn tallies(self, bonds: Bonds) -> usize {
        if self == Self::Whole { tally::count(bonds) } else { 3 }
    }

    /// Adds one site of a cell to the counters. `memories` are of its sheet and of the next replica's.
    #[inline(always)]
    pub fn add<W: Word, M: Memory<W>>(
        self,
        cell: &Cell<W>,
        memories: [&M; 2],
        (colour, row, signs): (usize, usize, &Around<W>),
        live: W,
        counters: &mut [Counter<W>],
    ) {
        let (bonds, (site, pulls)) = (cell.layout.bonds, cell.look(memories[0], colour, row, signs));
        let [nearest, next] = bonds.shells();
        for bond in (1..nearest + next).step_by(2) {
            counters[tally::UNSATISFIED[usize::from(bond >= nearest)]].add((site ^ pulls[bond]) & live);
        }
        if self != (Self::Energy { has_field: false }) {
            counters[tally::DOWN].add(site & live);
        }
        if self != Self::Whole {
            return;
        }
        if bonds == Bonds::Diagonal && colour > 0 {
            counters[tally::DOWN_BY_PARITY[colour - 1]].add(site & live);
        }
        if cell.layout.replicas > 1 {
            let (twin, twin_pulls) = cell.look(memories[1], colour, row, signs);
            counters[tally::APART[0]].add((site ^ twin) & live);
            // These two count the cell's layers, which a `Wave` turns into the tallies.
            counters[tally::wave(bonds) + row / 2].add((site ^ twin) & live);
            for bond in (1..nearest).step_by(2) {
                counters[tally::APART[1]].add((site ^ twin ^ pulls[bond] ^ twin_pulls[bond]) & live);
            }
        }
        let shells: [[W; 7]; 2] = match bonds {
            Bonds::Cubic => [at_least(&pulls[..6], live), [live; 7]],
            Bonds::Diagonal => [at_least(&pulls[..4], live), at_least(&pulls[4..], live)],
        };
        for far in 0..=next {
            for near in usize::from(far == 0)..=nearest {
                counters[tally::pulled(bonds, [near, far])].add(shells[0][near] & shells[1][far]);
            }
        }
    }
}
