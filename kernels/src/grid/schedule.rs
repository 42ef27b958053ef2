//! Which worker may touch which sites when: every scheme, as phases, regions, workers and cells.
//!
//! | scheme | phases | region | cell | steps |
//! |---|---|---|---|---|
//! | sequential | 1 | the system | the system | by its clock |
//! | tiled | one per part | a part | a part | the part's sites |
//! | tiled, single hits | one per site of a tile | a part | a part | 1 |
//! | dead border | 1 | a tile less its rim | the same | the tile's sites |
//! | two layers | one per part | a part | an inner tile | the inner tile's sites |

use super::clock::Attempts;
use super::draws::Draws;
use super::{Scheme, Spec};
use crate::rng::{Moment, Purpose};
use crate::{Divisor, Word};

pub(super) struct Schedule<const D: usize> {
    scheme: Scheme,
    size: [u32; D],
    /// The tiles along each axis.
    tiles: [Divisor; D],
    /// The regions of one system.
    pub regions: u32,
    /// The workers along each axis of a region.
    pub team_edge: u32,
    pub by_team_edge: Divisor,
    /// The workers of one region.
    pub workers: u32,
    pub cell: [u32; D],
    pub phases: u32,
    /// The steps of a phase; with a clock, a bound on them.
    pub steps: u32,
    pub clock: Option<Attempts>,
    pub draws: Draws<D>,
}

impl<const D: usize> Schedule<D> {
    pub fn new(&Spec { size, scheme, .. }: &Spec<D>, is_random: bool) -> Self {
        let volume = |edge: u32| edge.pow(D as u32);
        let clock = if let Scheme::Sequential(clock) = scheme {
            Some(Attempts::new(clock, size.iter().product()))
        } else {
            None
        };
        let (phases, team_edge, cell, steps) = match scheme {
            Scheme::Sequential(_) => (1, 1, size, clock.as_ref().map_or(0, Attempts::bound)),
            Scheme::Tiled { tile, single_hits: true, .. } => (volume(tile), 1, [tile / 2; D], 1),
            Scheme::Tiled { tile, .. } => (volume(2), 1, [tile / 2; D], volume(tile / 2)),
            Scheme::DeadBorder { tile, .. } => (1, 1, [tile - 1; D], volume(tile)),
            Scheme::TwoLayer { tile, inner, .. } => (volume(2), tile / 2 / inner, [inner; D], volume(inner)),
        };
        let (tiles, workers) = (size.map(|edge| Divisor::new(edge / scheme.tile().unwrap_or(edge))), volume(team_edge));
        let (regions, draws) = ((scheme.cells(&size) / u64::from(workers)) as u32, Draws::new(cell, is_random, steps));
        Self {
            scheme,
            size,
            tiles,
            regions,
            team_edge,
            by_team_edge: Divisor::new(team_edge),
            workers,
            cell,
            phases,
            steps,
            clock,
            draws,
        }
    }

    /// The Philox blocks of one worker in one phase.
    pub fn blocks(&self) -> u32 {
        self.steps.div_ceil(self.draws.per_block)
    }

    /// Where a system's first region begins in a phase.
    pub fn corner<W: Word>(&self, moment: Moment<W>, system: W, phase: W) -> [W; D] {
        let zero = system.splat(0);
        let random = moment.stream(Purpose::Origin, system, zero).block(zero);
        let (random_origin, part) = match self.scheme {
            Scheme::Sequential(_) => (false, zero),
            Scheme::DeadBorder { random_origin, .. } => (random_origin, zero),
            Scheme::Tiled { random_origin, random_order: false, .. } => (random_origin, phase),
            Scheme::Tiled { random_origin, single_hits: true, .. } => {
                (random_origin, moment.stream(Purpose::Part, system, zero).block(phase)[0])
            }
            Scheme::Tiled { random_origin, .. } | Scheme::TwoLayer { random_origin, .. } => {
                (random_origin, shuffled::<W, D>(random[3]) >> (phase << 2))
            }
        };
        let tile = self.scheme.tile().unwrap_or_default();
        std::array::from_fn(|axis| {
            let origin = if random_origin { random[axis].mul_wide(zero + tile).0 } else { zero };
            origin + ((part >> axis as u32) & 1) * (tile / 2)
        })
    }

    /// A worker's place in its team.
    #[inline(always)]
    pub fn seat<W: Word>(&self, mut worker: W) -> [W; D] {
        let mut seat = [worker; D];
        for place in &mut seat {
            (worker, *place) = self.by_team_edge.divide(worker);
        }
        seat
    }

    /// The first site of a worker's cell.
    #[inline(always)]
    pub fn cell_origin<W: Word>(&self, corner: [W; D], mut region: W, worker: W) -> [W; D] {
        let mut origin = self.seat(worker);
        for axis in 0..D {
            let tile;
            (region, tile) = self.tiles[axis].divide(region);
            let unwrapped =
                corner[axis] + tile * self.scheme.tile().unwrap_or_default() + origin[axis] * self.cell[axis];
            origin[axis] = wrapped(unwrapped, self.size[axis]);
        }
        origin
    }

    /// The random words of some steps of one worker; see [`Draws::attempt`].
    #[inline(always)]
    pub fn block<W: Word>(&self, moment: Moment<W>, system: W, phase: W, region: W, worker: W, block: W) -> [W; 4] {
        let (place, draw) = match self.clock {
            Some(_) => (block, phase),
            None => (region * self.workers + worker, phase * self.blocks() + block),
        };
        let own = moment.stream(Purpose::Pick, system, place).block(draw);
        match self.scheme {
            Scheme::TwoLayer { .. } => {
                self.draws.in_part(own, moment.stream(Purpose::Part, system, region).block(draw))
            }
            _ => own,
        }
    }
}

/// A coordinate below twice the edge, brought back into the system.
#[inline(always)]
pub(super) fn wrapped<W: Word>(coordinate: W, edge: u32) -> W {
    coordinate.min(coordinate - edge)
}

/// The 2^D parts in a random order, four bits each: Fisher and Yates' shuffle, on the digits of one word.
fn shuffled<W: Word, const D: usize>(mut random: W) -> W {
    let mut order = random.splat(0x7654_3210);
    for last in (1..1 << D).rev() {
        let other;
        (other, random) = random.mul_wide(random.splat(last + 1));
        let difference = ((order >> (4 * last)) ^ (order >> (other << 2))) & 7;
        order = order ^ (difference << (4 * last)) ^ (difference << (other << 2));
    }
    order
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;
    use crate::Scalar;

    #[test]
    fn every_order_of_the_parts_is_equally_likely() {
        let mut counts = HashMap::new();
        for step in 0..2400u64 {
            *counts.entry(shuffled::<_, 2>(Scalar((((2 * step + 1) << 31) / 2400) as u32)).0).or_insert(0) += 1;
        }
        let is_permutation = |order: u32| (0..4).map(|slot| 1 << (order >> (4 * slot) & 15)).sum::<u32>() == 15;
        assert!(counts.iter().all(|(&order, &count)| is_permutation(order) && count == 100));
    }
}
