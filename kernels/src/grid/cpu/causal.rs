//! `exact` on the CPU: the attempts of a tick are sorted by time, and made in that order.
//!
//! A large system is cut into slabs along its last axis. Each is run on a copy with a *ghost* zone on either side,
//! whose far end knows nothing of what lies beyond. Attempts have only one outcome that is consistent with all earlier
//! ones. So if neighbouring slabs accepted the same attempts around their cut, the ghosts did no harm, and the slabs
//! together are right. If not, the tick is redone with ghosts twice as deep. The scalar reference is never cut.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::{Memory, OnCpu, PREPARED};
use crate::Scalar;
use crate::backend::{Lanes, MAX_LANES, Task};
use crate::grid::Dynamics;
use crate::grid::moves::{Moves, Tables, Target};
use crate::grid::shape::{Shape, wrapped};

/// A slab has at least this many words, so as to be worth a thread, and if it can, no more than fit a core's cache.
const SLAB_WORDS: Range<u32> = 1 << 12..1 << 16;

/// One system in one tick.
#[derive(Clone, Copy)]
struct Tick<'a, M, const D: usize> {
    dynamics: &'a Dynamics<M, D>,
    system: u32,
    time: u32,
    phase: u32,
}

/// What came of a tick's attempts. It is kept from one to the next, for its room.
#[derive(Default)]
struct Found {
    /// Each as its time above its id, in order.
    order: Vec<u64>,
    /// The ids of those accepted, and what they add to the origin's anchor.
    accepted: Vec<u32>,
    lift: Scalar,
}

/// What a slab made of a tick.
struct Slab {
    words: Vec<AtomicU32>,
    /// The attempts that it accepted around its first and its last cut.
    accepted: [Vec<u32>; 2],
    lift: Scalar,
}

impl<const D: usize, M: Moves<D>> OnCpu<M, D> {
    /// Takes one system through some units of time.
    pub(super) fn ticks(&self, system: u32, times: Range<u32>, sharers: u32) {
        let dynamics @ Dynamics { shape, moves, spec, schedule, .. } = &self.stages[0];
        let memory = Memory { words: &self.words, end: shape.end, shared: false };
        // In layers of bricks: how far from a cut an attempt can matter to the other side.
        let zone = spec.stencil.border().max(2 * moves.range()).div_ceil(shape.brick[D - 1]);
        let (mut ghost, mut found) = (2 * (zone + 1), Found::default());
        for (time, phase) in times.flat_map(|time| (0..schedule.phases).map(move |phase| (time, phase))) {
            let tick = || Tick { dynamics, system, time, phase };
            let lift = loop {
                let cuts = cuts(shape, ghost, sharers);
                if cuts.len() < 3 || self.cpu.is_reference() {
                    self.cpu.run(Layers { tick: tick(), first: 0, shape, slot: system, memory, found: &mut found });
                    break found.lift;
                }
                let run = |found: &mut _, ends: &[u32]| self.slab(tick(), ends[0]..ends[1], zone, ghost, found);
                let slabs: Vec<Slab> = cuts.par_windows(2).map_init(Found::default, run).collect();
                if slabs.iter().zip(slabs.iter().cycle().skip(1)).all(|(a, b)| a.accepted[1] == b.accepted[0]) {
                    let (own, layer) = (&self.words[(system * shape.run_words) as usize..], shape.strides[D - 1]);
                    for (slab, ends) in slabs.iter().zip(cuts.windows(2)) {
                        let core = &own[(ends[0] * layer) as usize..(ends[1] * layer) as usize];
                        let new = &slab.words[(ghost * layer) as usize..];
                        core.iter().zip(new).for_each(|(word, new)| word.store(new.load(Relaxed), Relaxed));
                    }
                    break slabs[0].lift;
                }
                ghost *= 2;
            };
            if M::ANCHORED {
                memory.lift(system, lift);
            }
        }
    }

    /// Runs a tick on a copy of some layers and their ghosts, which is closed into a ring of its own.
    fn slab(&self, tick: Tick<M, D>, core: Range<u32>, zone: u32, ghost: u32, found: &mut Found) -> Slab {
        let Dynamics { shape: whole, moves, spec, .. } = tick.dynamics;
        let (layers, layer, mut size) = (whole.bricks[D - 1], whole.strides[D - 1], whole.size);
        size[D - 1] = (core.len() as u32 + 2 * ghost) * whole.brick[D - 1];
        let (shape, first) = (&Shape::new(size, 1, spec.stencil), (core.start + layers - ghost) % layers);
        let copy = |plane: u32| {
            let own = &self.words[(plane * whole.end + tick.system * whole.run_words) as usize..];
            let (before, after) = own[..whole.run_words as usize].split_at((first * layer) as usize);
            after.iter().chain(before).take(shape.run_words as usize).map(|word| AtomicU32::new(word.load(Relaxed)))
        };
        let words: Vec<_> = (0..=moves.has_fixed_sites().into()).flat_map(copy).collect();
        let memory = Memory { words: &words, end: shape.end, shared: false };
        self.cpu.run(Layers { tick, first, shape, slot: 0, memory, found });
        let around = |cut: u32| {
            let start = (cut + layers - zone) % layers * layer;
            let is_near =
                |id: &u32| wrapped(Scalar((id >> 5) + whole.run_words - start), whole.run_words).0 < 2 * zone * layer;
            found.accepted.iter().copied().filter(is_near).collect()
        };
        Slab { accepted: [core.start, core.end].map(around), lift: found.lift, words }
    }
}

/// The layers at which a system is cut, with both ends. A slab begins at an even one, so its sites keep their parity.
fn cuts<const D: usize>(shape: &Shape<D>, ghost: u32, sharers: u32) -> Vec<u32> {
    let layers = shape.bricks[D - 1];
    let for_cache = (shape.run_words / SLAB_WORDS.end).min(layers / ghost / 16);
    let most = if D == 1 { 1 } else { (shape.run_words / SLAB_WORDS.start).min(layers / ghost / 3) };
    let slabs = for_cache.max(1).next_multiple_of(sharers).min(most).max(1);
    (0..slabs).map(|cut| (u64::from(cut) * u64::from(layers) / u64::from(slabs)) as u32 & !1).chain([layers]).collect()
}

/// The attempts of a tick in the layers from `first` on, made in the system `slot` of a memory of that `shape`.
struct Layers<'a, M, const D: usize> {
    tick: Tick<'a, M, D>,
    first: u32,
    shape: &'a Shape<D>,
    slot: u32,
    memory: Memory<'a>,
    found: &'a mut Found,
}

impl<const D: usize, M: Moves<D>> Layers<'_, M, D> {
    /// Lists the attempts in order.
    #[inline(always)]
    fn sort<W: Lanes>(&mut self, zero: W) {
        let Tick { dynamics: Dynamics { schedule, shape: whole, spec, .. }, system, time, phase } = self.tick;
        let (moment, system, phase) = (spec.rng.moment(time, zero), zero + system, zero + phase);
        let table = &schedule.clock.as_ref().expect("exact has a clock").table[..];
        let start = self.first * whole.strides[D - 1];
        let end = start + self.shape.run_words;
        let (mut ids, mut count) = (Vec::new(), 0);
        for words in [0..end.saturating_sub(whole.run_words), start..end.min(whole.run_words)] {
            for first in words.clone().step_by(W::COUNT) {
                let counts = schedule.steps_of(
                    moment,
                    system,
                    phase,
                    zero.ramp(first),
                    #[inline(always)]
                    |index| table.near(0, index),
                );
                if ids.len() < count + 32 * MAX_LANES {
                    ids.resize(2 * count + 32 * MAX_LANES, 0);
                }
                for (lane, word) in (first..words.end).enumerate().take(W::COUNT) {
                    let own = counts.lane(lane).0;
                    // Writing more than is needed saves a branch that cannot be foreseen.
                    for number in (0..own.max(16)).step_by(W::COUNT) {
                        zero.ramp(32 * word + number).store(&mut ids[count + number as usize..]);
                    }
                    count += own as usize;
                }
            }
        }
        self.found.order.resize(count.next_multiple_of(W::COUNT), 0);
        for (ids, keys) in ids.chunks(W::COUNT).zip(self.found.order.chunks_exact_mut(W::COUNT)) {
            let stamps = schedule.event(whole, moment, system, phase, zero.load(ids)).stamp;
            for (lane, (key, &id)) in keys.iter_mut().zip(ids).enumerate() {
                *key = u64::from(stamps.lane(lane).0) << 32 | u64::from(id);
            }
        }
        self.found.order.truncate(count);
        radsort::sort_by_key(&mut self.found.order, |key| (key >> 32) as u32);
    }
}

impl<const D: usize, M: Moves<D>> Task for Layers<'_, M, D> {
    #[inline(always)]
    fn run<W: Lanes>(mut self, zero: W) {
        self.sort(zero);
        let Self { tick: Tick { dynamics, system, time, phase }, first, shape, slot, memory, found } = self;
        let Dynamics { schedule, shape: whole, spec, moves, .. } = dynamics;
        let (moment, back) = (spec.rng.moment(time, zero), zero - first * whole.brick[D - 1]);
        found.accepted.clear();
        found.lift = Scalar(0);
        let mut prepared = Vec::with_capacity(PREPARED as usize / W::COUNT);
        for keys in found.order.chunks(PREPARED as usize) {
            prepared.clear();
            for keys in keys.chunks(W::COUNT) {
                let mut ids = [keys[0] as u32; MAX_LANES];
                ids.iter_mut().zip(keys).for_each(|(id, &key)| *id = key as u32);
                let mut event = schedule.event(whole, moment, zero + system, zero + phase, zero.load(&ids));
                event.site[D - 1] = whole.shift(D - 1, event.site[D - 1], back);
                prepared.push((moves.pick(shape, zero + slot, event.site, event.random, moves.table()), event.exists));
            }
            let (mut accepted, mut count) = ([0; PREPARED as usize], 0);
            for (index, &key) in keys.iter().enumerate() {
                let ((picks, exists), lane) = (&prepared[index / W::COUNT], index % W::COUNT);
                if exists.lane(lane).0 == 0 {
                    continue;
                }
                let is_origin = |site: Target<Scalar>| (key as u32 >> 5) | (site.bit.0 & 31) == 0;
                // Unlike a branch, this costs the same whatever the outcome.
                accepted[count] = key as u32;
                count +=
                    memory.attempt(moves, (picks, lane), is_origin, |lift| found.lift = found.lift + lift).0 as usize;
            }
            found.accepted.extend(&accepted[..count]);
        }
    }
}
