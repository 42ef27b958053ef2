//! Exchanges over a distance, which are always accepted.
//!
//! `sequential` and `exact` make them in place of some hops. Under tiles they would reach beyond the border, so each
//! unit of time ends with a collective step of its own: double tiling with parts at least twice the range wide, and a
//! Poisson number of jumps in each. Jumps that could collide then belong to one worker, which makes them in turn, so
//! none is lost.

use super::clock::search;
use super::moves::Tables;
use super::swaps::{NEAR_WORDS, packed};
use crate::{Divisor, Word};

/// The jumps of a lattice gas.
#[derive(Debug, Clone)]
pub struct Recoil<const D: usize> {
    /// The jumps of a site in a unit of time.
    pub rate: f64,
    /// One of each pair of opposite displacements, with its weight. None is longer than the system, or than 127.
    pub displacements: Vec<([i32; D], f64)>,
    /// A planted fault: the collective step avoids collisions by dropping each jump that leaves its part.
    pub drops: bool,
}

impl<const D: usize> Recoil<D> {
    fn range(&self) -> u32 {
        self.displacements.iter().flat_map(|(step, _)| step).map(|distance| distance.unsigned_abs()).max().unwrap_or(0)
    }

    /// The smallest tile that the collective step can have, if any divides the system.
    pub fn tile(&self, size: [u32; D]) -> Option<u32> {
        let divides = |tile: &u32| size.iter().all(|edge| edge.is_multiple_of(*tile));
        (4 * self.range().max(2)..=size[0].min(1024)).step_by(4).find(divides)
    }

    /// Jumps that take this `share` of the attempts, and their table. Any that leaves its `part` is dropped.
    pub(super) fn jumps(&self, share: f64, part: Option<u32>) -> (Jumps, Vec<u32>) {
        let words = share * (1u64 << 32) as f64;
        let (total, mut sum) = (self.displacements.iter().map(|(_, weight)| weight).sum::<f64>(), 0.0);
        let mut last_word = |weight: f64| {
            sum += weight;
            ((sum / total * words).round() - 1.0) as u32
        };
        let mut table: Vec<u32> = self.displacements.iter().map(|&(_, weight)| last_word(weight)).collect();
        let (last, length) = (table[table.len() - 1], table.len().next_power_of_two());
        table.resize(length, u32::MAX);
        table.extend(self.displacements.iter().flat_map(|&(step, _)| [packed(step), packed(step.map(|along| -along))]));
        (Jumps { last, length, range: self.range(), part: part.map(Divisor::new) }, table)
    }
}

/// Jumps take the highest remainders of the deciding word. Their table is a distribution function, and then the steps.
pub(crate) struct Jumps {
    /// The last complement of a remainder that makes a jump.
    last: u32,
    length: usize,
    pub range: u32,
    part: Option<Divisor>,
}

impl Jumps {
    /// The step of an attempt that would otherwise make `hop`, and 1 if it is a jump. `sign` is a random bit.
    #[inline(always)]
    pub fn instead_of<W: Word>(&self, hop: W, remainder: W, sign: W, tables: &(impl Tables<W> + ?Sized)) -> (W, W) {
        let (zero, value) = (hop.splat(0), !remainder);
        let is_far = (zero + self.last).if_less(value, zero, zero + 1);
        let [step, _] = W::repeat(
            [hop, is_far],
            #[inline(always)]
            |state| state[1],
            #[inline(always)]
            |_| {
                let found = search(
                    value.min(zero + self.last),
                    self.length,
                    #[inline(always)]
                    |index| tables.any(NEAR_WORDS, index),
                );
                [is_far.if_zero(hop, tables.any(NEAR_WORDS + self.length as u32, found * 2 + sign)), zero]
            },
        );
        (step, is_far)
    }

    /// Where a jump ends: back at its start, if it is dropped.
    #[inline(always)]
    pub fn filtered<W: Word, const D: usize>(&self, start: [W; D], mut end: [W; D]) -> [W; D] {
        if let Some(part) = self.part {
            let leaves = parts_differ(part, start, end);
            for axis in 0..D {
                end[axis] = leaves.if_zero(end[axis], start[axis]);
            }
        }
        end
    }
}

/// Zero if two sites lie in the same one of the cubes with the edge `part`.
#[inline(always)]
pub(super) fn parts_differ<W: Word, const D: usize>(part: Divisor, a: [W; D], b: [W; D]) -> W {
    let mut differ = a[0].splat(0);
    for axis in 0..D {
        differ = differ | (part.divide(a[axis]).0 ^ part.divide(b[axis]).0);
    }
    differ
}
