//! How a block of random words is shared out among attempts. This is part of the trajectory.
//!
//! An attempt needs a site of its cell and, unless the rule is certain, a whole word to decide with. If the cell's
//! edges are powers of two, a few bits give the site exactly, and a block serves up to 16 attempts. Otherwise each
//! coordinate takes a word.

use crate::Word;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Draws<const D: usize> {
    cell: [u32; D],
    /// The bits set aside for one attempt's site, if they are packed.
    slot: Option<u32>,
    /// The attempts that one block serves.
    pub per_block: u32,
}

impl<const D: usize> Draws<D> {
    /// For at most `steps` attempts in a row.
    pub fn new(cell: [u32; D], is_random: bool, steps: u32) -> Self {
        let bits: u32 = cell.iter().map(|edge| edge.ilog2()).sum();
        let packed = cell.iter().all(|edge| edge.is_power_of_two()) && bits <= 32;
        let slot = packed.then(|| if is_random { 32 } else { bits.next_power_of_two().max(8) });
        let per_block = slot.map_or(1, |slot| if is_random { 2 } else { 128 / slot });
        Self { cell, slot, per_block: per_block.min(1 << steps.ilog2()) }
    }

    /// A worker's block, with the top bit of each coordinate taken from its team's: all hit the same part.
    #[inline(always)]
    pub fn in_part<W: Word>(&self, mut own: [W; 4], team: [W; 4]) -> [W; 4] {
        let (mut tops, mut bits) = (0u32, 0);
        for edge in self.cell {
            bits += edge.ilog2();
            tops |= 1u32.wrapping_shl(bits - 1);
        }
        let (mask, words) = match self.slot {
            Some(slot) => {
                (tops * (u32::MAX / (u32::MAX >> (32 - slot))), (self.per_block * slot).div_ceil(32) as usize)
            }
            None => (1 << 31, D),
        };
        for (own, team) in own.iter_mut().zip(team).take(words) {
            *own = own.splat(mask).blend(team, *own);
        }
        own
    }

    /// The site within the cell, and the deciding word, of one of a block's attempts.
    #[inline(always)]
    pub fn attempt<W: Word>(&self, block: &[W; 4], attempt: u32) -> ([W; D], W) {
        let mut site = [block[0]; D];
        let mut first = self.slot.map_or(0, |slot| attempt * slot);
        for (axis, (coordinate, edge)) in site.iter_mut().zip(self.cell).enumerate() {
            *coordinate = match self.slot {
                Some(_) => (block[first as usize / 32 % 4] >> (first % 32)) & (edge - 1),
                None => block[axis].mul_wide(block[0].splat(edge)).0,
            };
            first += edge.ilog2();
        }
        // A rule that is certain ignores the word, which may then hold sites.
        (site, block[3 - attempt as usize % 2])
    }
}
