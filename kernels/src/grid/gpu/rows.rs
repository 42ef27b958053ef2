//! The kernel that copies cells into work-group memory, tries flips there, and writes back what changed.
//!
//! Each row of a cell is one word, and the same row of all cells lies side by side. So a worker writes only words
//! of its own, and the workers of a warp meet in no memory bank, whichever rows they pick. The cells around a
//! region are copied too, as far as they touch it.

use super::{MAX_THREADS, Parameters, Staged};
use crate::backend::Limits;
use crate::grid::Dynamics;
use crate::grid::flips::Flips;
use crate::grid::schedule::Schedule;
use crate::grid::shape::{Shape, wrapped};
use crate::record::{Array, Atomic, Kernel, Recorder, Value};
use crate::rng::Tap;
use crate::rule::Odds;
use crate::rule::{Neighbours, Rule};
use crate::{Divisor, Result, Word};

/// How a work-group's memory is laid out.
#[derive(Clone, Copy)]
pub(in crate::grid) struct Stage {
    /// The regions that one work-group takes.
    regions: u32,
    threads: u32,
    /// The cells beyond one face of all those regions.
    face: u32,
    /// The words from one row of a cell to the next.
    pitch: u32,
    edge: u32,
    rows: u32,
}

impl Stage {
    pub fn fit<const D: usize>(
        schedule: &Schedule<D>,
        Limits { shared_words, group_size, .. }: Limits,
    ) -> Option<Self> {
        let edge = schedule.cell[0];
        if schedule.clock.is_some()
            || schedule.steps == 1
            || !(2..=32).contains(&edge)
            || schedule.workers > MAX_THREADS
        {
            return None;
        }
        let stage = |wanted: u32| {
            let regions = (wanted / schedule.workers).max(1);
            let (threads, face) =
                ((regions * schedule.workers).next_multiple_of(32), regions * schedule.workers / schedule.team_edge);
            let pitch = (threads + 2 * D as u32 * face).next_multiple_of(32);
            Self { regions, threads, face, pitch, edge, rows: edge.pow(D as u32 - 1) }
        };
        group_size
            .map_or(vec![64, 32], |size| vec![size])
            .into_iter()
            .map(stage)
            .find(|stage| stage.pitch * stage.rows <= shared_words)
    }

    /// The cells before and after a worker's along each axis: a teammate's, or one beyond the face.
    fn cells_around<'k, const D: usize>(&self, schedule: &Schedule<D>, cell: Value<'k>) -> Neighbours<Value<'k>, D> {
        let seat = schedule.seat(cell);
        std::array::from_fn(|axis| {
            let step = schedule.team_edge.pow(axis as u32);
            let (above, below) = Divisor::new(step).divide(cell);
            let beyond =
                schedule.by_team_edge.divide(above).0 * step + below + (self.threads + 2 * axis as u32 * self.face);
            [
                seat[axis].if_zero(beyond, cell - step),
                (seat[axis] ^ (schedule.team_edge - 1)).if_zero(beyond + self.face, cell + step),
            ]
        })
    }

    /// The words from a row to the next along an axis other than x.
    fn step(&self, axis: usize) -> u32 {
        self.pitch * self.edge.pow(axis as u32 - 1)
    }

    /// A number for each site of a cell.
    fn number<'k, const D: usize>(&self, site: [Value<'k>; D]) -> Value<'k> {
        (1..D).fold(site[0], |number, axis| number + site[axis] * self.step(axis))
    }

    pub fn kernel<const D: usize, R: Rule<D>>(self, dynamics: &Dynamics<Flips<R>, D>) -> Result<Staged> {
        let Dynamics { schedule, shape, moves: Flips { rule, .. }, spec, deal } = dynamics;
        let Self { edge, pitch, .. } = self;
        let kernel = Kernel::record("staged_flips", self.threads, |k| {
            let (sites, anchors, _, store) = (k.buffer(), k.buffer(), k.buffer(), Tap::bind(k, *deal));
            let shared = k.shared(pitch * self.rows);
            let (Parameters { moment, phase, units, .. }, cell) = (Parameters::new(k, spec.rng), k.thread());
            let (slot, worker) = Divisor::new(schedule.workers).divide(cell);
            let unit = units.start + k.group() * self.regions + if self.regions == 1 { k.constant(0) } else { slot };
            let (system, region) = Divisor::new(schedule.regions).divide(unit);
            let corner = schedule.corner(moment, system, phase);
            let origin = schedule.cell_origin(corner, region, worker);
            // Threads without a cell go through the motions on their own words, since barriers need them.
            let is_worker = slot.below(k.constant(self.regions)) & unit.below(units.end);
            let around = self.cells_around(schedule, cell).map(|pair| pair.map(|other| is_worker.if_zero(cell, other)));
            let source = Source { k, stage: self, shape, sites, system, origin };
            k.when(is_worker, || source.copy_in(shared, cell, around));
            k.barrier();

            let parity = origin.into_iter().fold(k.constant(0), |parity, place| parity ^ place);
            let worker_at = Worker { stage: self, shared, cell, around, parity };
            let tap = Tap::open(k, store, || schedule.place(system, region, worker) * is_worker);
            let sweep = |anchor_site: Option<Value>| {
                k.for_range(k.constant(0), k.constant(schedule.blocks()), 1, |block| {
                    let random = schedule.block(moment, [system, phase, region, worker, block], tap.next(block));
                    for number in 0..schedule.draws.per_block {
                        let (site, random) = schedule.draws.attempt(&random, number);
                        let (new, next) = worker_at.attempt(&dynamics.moves, site, random);
                        if let Some(anchor_site) = anchor_site {
                            k.when((self.number(site) ^ anchor_site).equals(0), || {
                                anchors.store(
                                    system,
                                    0,
                                    rule.follow(anchors.load(system, 0), new >> site[0], next >> site[0]),
                                );
                            });
                        }
                        if schedule.workers > 1 {
                            k.barrier();
                        }
                    }
                });
            };
            // Watching for the origin costs a quarter of the time, so only the region that has it does so.
            let reach = |origin, edge| {
                from_origin(shape, origin).into_iter().fold(k.constant(0), Word::max).below(k.constant(edge))
            };
            let watches = match R::ANCHORED {
                true if self.regions > 1 && schedule.workers > 1 => k.constant(1),
                true => reach(schedule.cell_origin(corner, region, k.constant(0)), edge * schedule.team_edge),
                false => k.constant(0),
            };
            let anchor_site = (is_worker & reach(origin, edge))
                .if_zero(k.constant(u32::MAX), self.number(from_origin(shape, origin)));
            k.when(watches, || sweep(Some(anchor_site)));
            k.when(watches ^ 1, || sweep(None));
            k.when(is_worker, || source.copy_out(shared, cell));
            tap.close(k, || is_worker);
        });
        Ok(Staged { kernel: kernel?, regions: self.regions })
    }
}

/// How far the system's origin lies beyond a site.
fn from_origin<'k, const D: usize>(shape: &Shape<D>, site: [Value<'k>; D]) -> [Value<'k>; D] {
    std::array::from_fn(|axis| wrapped(site[axis].splat(shape.size[axis]) - site[axis], shape.size[axis]))
}

/// One worker's cell in work-group memory.
struct Worker<'k, const D: usize> {
    stage: Stage,
    shared: Array<'k>,
    cell: Value<'k>,
    around: Neighbours<Value<'k>, D>,
    /// Of the cell's first site, in the lowest bit.
    parity: Value<'k>,
}

impl<'k, const D: usize> Worker<'k, D> {
    /// Tries a site, and returns its row's new word, and the word of each site's next neighbour along x.
    fn attempt(&self, flips: &Flips<impl Rule<D>>, site: [Value<'k>; D], random: Value<'k>) -> (Value<'k>, Value<'k>) {
        let (Self { stage, shared, .. }, x, last) = (self, site[0], self.stage.edge - 1);
        // Sums are taken in bytes, where the compiler can see that it need not scale each of them.
        let (cell, around) = (self.cell * 4, self.around.map(|pair| pair.map(|cell| cell * 4)));
        let row = (1..D).fold(x.splat(0), |row, axis| row + site[axis] * (4 * stage.step(axis)));
        let load = |offset| shared.load((row + offset) >> 2, 0);
        let (word, side) = (load(cell), load(x.if_zero(around[0][0], around[0][1])));
        let neighbours = std::array::from_fn(|axis| {
            if axis == 0 {
                return [(word << 1) | (side >> last), (word >> 1) | (side << last)];
            }
            let ([before, after], step) = (around[axis], 4 * stage.step(axis));
            [
                site[axis].if_zero(before + last * step, cell - step),
                (site[axis] ^ last).if_zero(after - last * step, cell + step),
            ]
            .map(load)
        });
        let odd = site.into_iter().fold(self.parity, |parity, place| parity ^ place) << x;
        let proposal = flips.rule.propose(word, neighbours, odd);
        let new = word ^ flips.thresholds.accept_site(&proposal, x.splat(1) << x, random);
        shared.store((row + cell) >> 2, 0, new);
        (new, neighbours[0][1])
    }
}

/// One worker's cell in device memory.
struct Source<'a, 'k, const D: usize> {
    k: &'k Recorder,
    stage: Stage,
    shape: &'a Shape<D>,
    sites: Array<'k>,
    system: Value<'k>,
    origin: [Value<'k>; D],
}

impl<'k, const D: usize> Source<'_, 'k, D> {
    /// Visits the cell's rows, each with its offset in work-group memory, its place in the cell and its first site.
    fn each_row(&self, visit: impl FnOnce(Value<'k>, [Value<'k>; D], [Value<'k>; D])) {
        self.k.for_range(self.k.constant(0), self.k.constant(self.stage.rows), 1, |row| {
            let (mut place, mut site, mut rest) = (self.origin, self.origin, row);
            for axis in 1..D {
                (rest, place[axis]) = Divisor::new(self.stage.edge).divide(rest);
                site[axis] = wrapped(self.origin[axis] + place[axis], self.shape.size[axis]);
            }
            visit(row * self.stage.pitch, place, site);
        });
    }

    /// How many of a row's sites come before the system's end, and a mask of them.
    fn unwrapped(&self) -> (Value<'k>, Value<'k>) {
        let count = (self.k.constant(self.shape.size[0]) - self.origin[0]).min(self.k.constant(self.stage.edge));
        (count, self.k.constant(u32::MAX) >> (self.k.constant(32) - count))
    }

    /// The cell's width of sites from `site` on.
    fn fetch(&self, site: &[Value<'k>; D]) -> Value<'k> {
        let (row, x, (count, mask)) = (self.shape.row(self.system, site), site[0], self.unwrapped());
        let [low, high] = [0, 1].map(|offset| self.sites.load(row + (x >> 5), offset));
        let bits = self.k.variable(((low >> x) | (high << 1 << !x)) & mask);
        self.k.when(count ^ self.stage.edge, || {
            bits.set(bits.get() | ((self.sites.load(row, 0) << count) & (u32::MAX >> (32 - self.stage.edge))));
        });
        bits.get()
    }

    fn copy_in(&self, shared: Array<'k>, cell: Value<'k>, around: Neighbours<Value<'k>, D>) {
        let Self { k, stage: Stage { edge, threads, .. }, shape, .. } = *self;
        self.each_row(|offset, place, site| {
            shared.store(offset + cell, 0, self.fetch(&site));
            for (axis, side) in (0..D).flat_map(|axis| [(axis, 0), (axis, 1)]) {
                let (is_beyond, size) = (k.constant(threads - 1).below(around[axis][side]), shape.size[axis]);
                let (mut other, target) = (site, offset + around[axis][side]);
                other[axis] = wrapped(self.origin[axis] + [size - 1, edge][side], size);
                if axis == 0 {
                    k.when(is_beyond, || {
                        let word = self.sites.load(shape.row(self.system, &other) + (other[0] >> 5), 0);
                        shared.store(target, 0, ((word >> other[0]) & 1) << [edge - 1, 0][side]);
                    });
                } else {
                    // The row that touches this cell's first is the last of the cell before, and conversely.
                    let span = (edge - 1) * self.stage.step(axis);
                    let target = [target + span, target - span][side];
                    k.when(is_beyond & place[axis].equals([0, edge - 1][side]), || {
                        shared.store(target, 0, self.fetch(&other))
                    });
                }
            }
        });
    }

    fn copy_out(&self, shared: Array<'k>, cell: Value<'k>) {
        self.each_row(|offset, _, site| {
            let (row, x, (count, mask)) = (self.shape.row(self.system, &site), site[0], self.unwrapped());
            let change = shared.load(offset + cell, 0) ^ self.fetch(&site);
            let (word, straight) = (row + (x >> 5), change & mask);
            for (word, change) in
                [(word, straight << x), (word + 1, straight >> 1 >> !x), (row, change >> 1 >> (count - 1))]
            {
                self.k.when(change, || self.sites.atomic(Atomic::Xor, word, 0, change));
            }
        });
    }
}
