//! Which worker may touch which sites when: every scheme, as phases, regions, workers and cells.
//!
//! | scheme | phases | region | cell | steps |
//! |---|---|---|---|---|
//! | sequential | 1 | the system | the system | by its clock |
//! | exact | 8 ticks | a word's sites | the same | by its clock |
//! | tiled | one per part | a part | a part | the part's sites |
//! | tiled, single hits | one per site of a tile | a part | a part | 1 |
//! | dead border | 1 | a tile less its rim | the same | the tile's sites |
//! | two layers | one per part | a part | an inner tile | the inner tile's sites |
//! | added | its own | its cell | the same | the tile's sites over the phases |
//!
//! That is a sweep. If it spans two units of time, each has half its phases, or half the steps of its only one.
//! Under `exact` the regions are not independent: their attempts carry times, which the traversal must respect.

use super::clock::Attempts;
use super::draws::Draws;
use super::shape::{Shape, wrapped};
use super::tiling::Placing;
use super::{Clock, Luck, Scheme, Spec, Visits};
use crate::rng::{Moment, Purpose};
use crate::{Divisor, Word};

/// The ticks of a sweep under `exact`. A word then has 4 attempts in a tick on average, and always fewer than 32.
const TICKS: u32 = 8;

/// An attempt under `exact`.
pub(crate) struct Event<W, const D: usize> {
    /// Its time within the tick, in 24 bits. Of two with one time, that of the earlier word or number comes first.
    pub stamp: W,
    /// Its site, and that one's bit in its word, modulo 32.
    pub site: [W; D],
    pub bit: W,
    /// 0 if it fell on a bit that is no site, else 1.
    pub exists: W,
    pub random: W,
}

pub(crate) struct Schedule<const D: usize> {
    scheme: Scheme,
    size: [u32; D],
    span: u32,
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
    /// Of a unit of time.
    pub phases: u32,
    /// The steps of a phase; with a clock, a bound on them.
    pub steps: u32,
    pub clock: Option<Attempts>,
    pub draws: Draws<D>,
}

impl<const D: usize> Schedule<D> {
    pub fn new(spec: &Spec<D>, is_random: bool) -> Self {
        let clock = match spec.scheme {
            Scheme::Sequential(clock) => Some(clock),
            Scheme::Exact => Some(Clock::Poisson),
            _ => None,
        };
        Self::with_clock(spec, is_random, clock.map(|clock| (clock, 1.0)))
    }

    /// With a clock, a region takes a share of its steps on average.
    pub fn with_clock(spec: &Spec<D>, is_random: bool, clock: Option<(Clock, f64)>) -> Self {
        let &Spec { size, scheme, stencil, .. } = spec;
        let (sites, parts, span) = (|edge: u32| stencil.sites(&[edge; D]) as u32, 1 << D, stencil.span());
        let (phases, team_edge, cell, steps) = match scheme {
            Scheme::Sequential(_) => (1, 1, size, stencil.sites(&size) as u32),
            Scheme::Exact => (TICKS, 1, [1; D], 32 / TICKS),
            Scheme::Tiled { tile, single_hits: true, .. } => (sites(tile), 1, [tile / 2; D], 1),
            Scheme::Tiled { tile, .. } => (parts, 1, [tile / 2; D], sites(tile / 2)),
            Scheme::DeadBorder { tile, .. } => (1, 1, [tile - stencil.rim(); D], sites(tile)),
            Scheme::TwoLayer { tile, inner, .. } => (parts, tile / 2 / inner, [inner; D], sites(inner)),
            Scheme::Added { tile, tiling } => {
                let Visits { phases, cell } = tiling.visits(tile, stencil);
                (phases, 1, [cell; D], sites(tile) / phases)
            }
        };
        let (phases, steps) = if phases == 1 { (1, steps / span) } else { (phases / span, steps) };
        let clock = clock.map(|(clock, share)| Attempts::new(clock, share * f64::from(steps)));
        let (workers, steps) = (team_edge.pow(D as u32), clock.as_ref().map_or(steps, Attempts::bound));
        Self {
            scheme,
            size,
            span,
            tiles: size.map(|edge| Divisor::new(edge / scheme.tile().unwrap_or(edge))),
            regions: (scheme.cells(&size, stencil) / u64::from(workers)) as u32,
            team_edge,
            by_team_edge: Divisor::new(team_edge),
            workers,
            cell,
            phases,
            steps,
            clock,
            draws: Draws::new(cell, is_random, steps),
        }
    }

    /// Whether a system has one worker, who never waits for another.
    pub fn is_serial(&self) -> bool {
        matches!(self.scheme, Scheme::Sequential(_))
    }

    /// The steps of a region in a phase. `entry` reads the clock's table.
    #[inline(always)]
    pub fn steps_of<W: Word>(&self, moment: Moment<W>, system: W, phase: W, region: W, entry: impl Fn(W) -> W) -> W {
        match &self.clock {
            Some(clock) => clock.draw(moment.stream(Purpose::Clock, system, region).block(phase)[0], entry),
            None => system.splat(self.steps),
        }
    }

    /// Under `exact`, an attempt in a tick, by its `id`: 32 times the number of its word in the system, plus its own.
    #[inline(always)]
    pub fn event<W: Word>(&self, shape: &Shape<D>, moment: Moment<W>, system: W, tick: W, id: W) -> Event<W, D> {
        let [stamp, bit, random, _] = moment.stream(Purpose::Pick, system, id >> 5).block(tick * 32 + (id & 31));
        let (site, exists) = shape.locate(id >> 5, bit & 31);
        Event { stamp: stamp >> 8, site, bit, exists, random }
    }

    /// The blocks of one worker in one phase.
    pub fn blocks(&self) -> u32 {
        self.steps.div_ceil(self.draws.per_block)
    }

    /// Where a system's first region begins in a phase.
    #[inline(always)]
    pub fn corner<W: Placing>(&self, moment: Moment<W>, system: W, phase: W) -> [W; D] {
        let (zero, phase) = (system.splat(0), phase + (moment.time & (self.span - 1)) * self.phases);
        let sweep = Moment { time: moment.time >> (self.span - 1), ..moment };
        let random = sweep.stream(Purpose::Origin, system, zero).block(zero);
        let (random_origin, part) = match self.scheme {
            Scheme::Added { tile, tiling } => {
                let luck = Luck { of_sweep: random, of_phase: sweep.stream(Purpose::Part, system, zero).block(phase) };
                let (corner, mut within) = (W::corner(tiling, tile, phase, luck), [zero; D]);
                for axis in 0..D {
                    within[axis] = Divisor::new(tile).divide(corner[axis] & (u32::MAX >> 1)).1;
                }
                return within;
            }
            Scheme::Sequential(_) | Scheme::Exact => (false, zero),
            Scheme::DeadBorder { random_origin, .. } => (random_origin, zero),
            Scheme::Tiled { random_origin, random_order: false, .. } => (random_origin, phase),
            Scheme::Tiled { random_origin, single_hits: true, .. } => {
                (random_origin, sweep.stream(Purpose::Part, system, zero).block(phase)[0])
            }
            Scheme::Tiled { random_origin, .. } | Scheme::TwoLayer { random_origin, .. } => {
                (random_origin, shuffled::<W, D>(random[3]) >> (phase << 2))
            }
        };
        let (tile, mut origin) = (if random_origin { self.scheme.tile().unwrap_or_default() } else { 0 }, [zero; D]);
        for axis in 0..D {
            origin[axis] = if tile > 0 { random[axis].mul_wide(zero + tile).0 } else { zero };
        }
        self.part_corner(origin, part)
    }

    /// Where a part begins, in a tile that begins at `origin`.
    #[inline(always)]
    pub fn part_corner<W: Word>(&self, mut origin: [W; D], part: W) -> [W; D] {
        for (axis, coordinate) in (0..).zip(&mut origin) {
            *coordinate = *coordinate + ((part >> axis) & 1) * (self.scheme.tile().unwrap_or_default() / 2);
        }
        origin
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

    /// The random words of some steps of one worker; see [`Draws::attempt`]. They come by counter unless `supplied`.
    #[inline(always)]
    pub fn block<W: Word>(
        &self,
        moment: Moment<W>,
        [system, phase, region, worker, block]: [W; 5],
        supplied: Option<[W; 4]>,
    ) -> [W; 4] {
        let (place, draw) = match self.is_serial() {
            true => (block, phase),
            false => (region * self.workers + worker, phase * self.blocks() + block),
        };
        let own = match supplied {
            Some(words) => words,
            None => moment.stream(Purpose::Pick, system, place).block(draw),
        };
        match self.scheme {
            Scheme::TwoLayer { .. } => {
                self.draws.in_part(own, moment.stream(Purpose::Part, system, region).block(draw))
            }
            _ => own,
        }
    }
}

/// The 2^D parts in a random order, four bits each: Fisher and Yates' shuffle, on the digits of one word.
#[inline(always)]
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
