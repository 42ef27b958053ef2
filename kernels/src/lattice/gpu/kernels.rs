//! Lattices on a GPU: the kernels. Sizes and thresholds are compiled in; the seed and the time are arguments.

use crate::backend::{Limits, MAX_GROUPS};
use crate::lattice::bundle::{Bundle, Cursor, Origin};
use crate::lattice::colour::{Pass, Step, follow};
use crate::lattice::layout::BAND;
use crate::lattice::slab::{Frame, Order, Slab};
use crate::lattice::survey::Survey;
use crate::lattice::{Dynamics, Layout};
use crate::record::{Array, Atomic, Kernel, Recorder, Value};
use crate::rng::{Deal, Moment, Rng, Seed, Tap};
use crate::rule::Rule;
use crate::{Divisor, Result, Word};

pub(super) const GROUP_SIZE: u32 = 128;
/// The largest work-group that every adapter allows.
const MAX_GROUP_SIZE: u32 = 256;
/// From this many bundles on, a thread takes two, which share some of their arithmetic.
const WALK_BUNDLES: u32 = 1 << 21;
/// Enough threads for a survey to fill a large GPU.
const SURVEY_THREADS: u32 = 1 << 17;

/// A kernel's purpose.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Job {
    Pass(Pass),
    /// Sweeps up to the time in the extra argument.
    Resident(Tile),
    Follow,
    /// Adds to the log, from the word in the extra argument on.
    Survey(Survey),
}

impl Job {
    /// Whether it draws from the case's generator.
    pub fn draws(self) -> bool {
        matches!(self, Self::Resident(_) | Self::Pass(Pass::Update { .. }))
    }

    /// The kernel, and the number of work-groups to launch. Those of a pass have `group_size` threads.
    pub fn record(self, dynamics: &Dynamics<impl Rule<2>>, frame: &Frame, group_size: u32) -> Result<(Kernel, u32)> {
        match self {
            Self::Pass(pass) => pass_kernel(dynamics, frame, pass, group_size),
            Self::Resident(tile) => resident_kernel(dynamics, frame, tile),
            Self::Follow => follow_kernel(&dynamics.rule, frame),
            Self::Survey(survey) => survey_kernel(dynamics, frame, survey),
        }
    }
}

/// What every launch passes. [`parameters`] receives it.
pub(super) fn arguments(seed: Seed, time: u32, slab: &Slab, extra: u32) -> [u32; 6] {
    let [low, high] = seed.key();
    [time, low, high, slab.first_group, slab.first_band, extra]
}

fn parameters(k: &Recorder, rng: Rng) -> (Moment<Value<'_>>, Origin<Value<'_>>, Value<'_>) {
    let [time, low, high, group, band, extra] = k.arguments();
    (Moment { key: [low, high], time, rounds: rng.rounds() }, Origin { group, band }, extra)
}

/// Declares the store of a frame's generators, if they have state and the kernel `draws` from them.
fn store<'k>(k: &'k Recorder, deal: Option<Deal>, frame: &Frame, draws: bool) -> Option<(Deal, Array<'k>)> {
    Tap::bind(k, deal.filter(|_| draws).map(|deal| Deal { rows: frame.bands() * frame.groups, ..deal }))
}

/// A bundle's place in an array that holds a frame.
struct Spot<'k> {
    k: &'k Recorder,
    array: Array<'k>,
    frame: Frame,
    band: Value<'k>,
    word: Value<'k>,
}

impl<'k> Spot<'k> {
    fn index(&self) -> Value<'k> {
        self.band * self.frame.band_step + self.word
    }

    fn bundle(&self, origin: Origin<Value<'k>>) -> Bundle<'_, Value<'k>> {
        Bundle::new(&self.frame, origin, self.band, self.word)
    }

    /// Writes the bundle's rows, and the halos of a whole frame.
    fn store(&self, sheet: usize, rows: [Value<'k>; 4]) {
        let Self { k, array, frame, band, word } = self;
        let (index, last_band, last_row) = (self.index(), frame.bands() - 1, (frame.rows - 1) % BAND);
        let write = |range: std::ops::Range<u32>| {
            range.for_each(|row| array.store(index, frame.row(sheet, row as i32), rows[row as usize]));
        };
        write(0..last_row + 1);
        if last_row + 1 < BAND {
            // The last band is short, and the halo lies where its other rows would.
            k.when(*band ^ last_band, || write(last_row + 1..BAND));
        }
        if frame.is_whole() {
            k.when(band.equals(0), || array.store(*word, frame.row(sheet, frame.rows as i32), rows[0]));
            k.when(band.equals(last_band), || array.store(*word, frame.row(sheet, -1), rows[last_row as usize]));
        }
    }

    fn tap(&self, store: Option<(Deal, Array<'k>)>) -> Tap<'k> {
        Tap::open(self.k, store, || self.band * self.frame.row_words + self.word)
    }

    fn apply(
        &self,
        pass: Pass,
        dynamics: &Dynamics<impl Rule<2>>,
        (moment, tap): (Moment<Value<'k>>, Tap<'k>),
        origin: Origin<Value<'k>>,
    ) {
        self.store(pass.sheet(), pass.apply(dynamics, (moment, &tap), &self.bundle(origin), self));
        tap.close(self.k, || self.k.constant(1));
    }
}

impl<'k> Cursor<Value<'k>> for Spot<'k> {
    fn load(&self, offset: u32) -> Value<'k> {
        self.array.load(self.index(), offset)
    }

    fn load_either(&self, test: Value<'k>, if_zero: u32, otherwise: u32) -> Value<'k> {
        let lower = if_zero.min(otherwise);
        self.array.load(self.index() + test.if_zero(test.splat(if_zero - lower), test.splat(otherwise - lower)), lower)
    }
}

/// Each thread takes one or two bands of one column.
fn pass_kernel(dynamics: &Dynamics<impl Rule<2>>, frame: &Frame, pass: Pass, group_size: u32) -> Result<(Kernel, u32)> {
    let walk = if frame.bundles() < WALK_BUNDLES.min(MAX_GROUPS * group_size) { 1 } else { 2 };
    let threads = frame.bands().div_ceil(walk) * frame.row_words;
    let kernel = Kernel::record("colour_pass", group_size, |k| {
        let (array, store) = (k.buffer(), store(k, dynamics.deal, frame, pass.draws()));
        let (moment, origin, _) = parameters(k, dynamics.spec.rng);
        let (strip, word) = frame.by_row_words.divide(k.index());
        let (first, bands) = (strip * walk, k.constant(frame.bands()));
        let visit = |band| {
            let spot = Spot { k, array, frame: *frame, band, word };
            spot.apply(pass, dynamics, (moment, spot.tap(store)), origin);
        };
        match walk {
            1 => k.when(first.below(bands), || visit(first)),
            _ => k.for_range(first, (first + walk).if_less(bands, first + walk, bands), 1, visit),
        }
    })?;
    Ok((kernel, threads.div_ceil(group_size)))
}

/// The groups of systems that one work-group keeps in its own memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Tile {
    groups: u32,
    threads: u32,
}

impl Tile {
    /// The tile that leaves the fewest threads idle, if systems are small enough to gain by one.
    pub fn fit(layout: Layout, Limits { shared_words, group_size, .. }: Limits) -> Option<Self> {
        let bundles = u32::try_from(layout.bundles()).ok().filter(|&bundles| bundles <= 2 * MAX_GROUP_SIZE)?;
        let tile = |groups: u32| {
            let rounds = (groups * bundles).div_ceil(MAX_GROUP_SIZE);
            Self {
                groups,
                threads: group_size.unwrap_or((groups * bundles).div_ceil(rounds).next_multiple_of(32).max(64)),
            }
        };
        (1..=(group_size.unwrap_or(MAX_GROUP_SIZE) / bundles).clamp(1, layout.groups))
            .map(tile)
            .filter(|tile| tile.frame(layout).anchors() <= shared_words)
            .min_by_key(|tile| (1 << 16) * tile.threads / tile.groups)
    }

    fn frame(self, layout: Layout) -> Frame {
        Frame::new(layout, self.groups, layout.height, Order::Planes)
    }
}

/// Each work-group copies its tile in, sweeps it with a barrier after each colour, and copies it out.
fn resident_kernel(dynamics: &Dynamics<impl Rule<2>>, frame: &Frame, tile: Tile) -> Result<(Kernel, u32)> {
    let inner = tile.frame(frame.layout);
    let kernel = Kernel::record("resident_sweeps", tile.threads, |k| {
        let (state, store, shared) = (k.buffer(), store(k, dynamics.deal, frame, true), k.shared(inner.anchors()));
        let (moment, origin, end) = parameters(k, dynamics.spec.rng);
        let origin = Origin { group: origin.group + k.group() * tile.groups, ..origin };
        // Visits each bundle of the tile that the slab has, in work-group memory and in the slab.
        let each_bundle = |visit: &dyn Fn(&Spot, &Spot)| {
            for first in (0..inner.bundles()).step_by(tile.threads as usize) {
                let (band, word) = inner.by_row_words.divide(k.thread() + first);
                let near = Spot { k, array: shared, frame: inner, band, word };
                let far = Spot { k, array: state, frame: *frame, band, word: k.group() * inner.row_words + word };
                let exists = band.below(k.constant(inner.bands())) & far.word.below(k.constant(frame.row_words));
                k.when(exists, || visit(&near, &far));
            }
            k.barrier();
        };
        let copy =
            |from: &Spot, to: &Spot| (0..2).for_each(|sheet| to.store(sheet, from.bundle(origin).sites(from, sheet)));
        each_bundle(&|near, far| copy(far, near));
        k.for_range(moment.time, end, 1, |time| {
            for pass in frame.layout.scheme.sweep().iter().filter_map(Step::pass) {
                each_bundle(&|near, far| {
                    near.apply(pass, dynamics, (Moment { time, ..moment }, far.tap(store)), origin)
                });
            }
        });
        each_bundle(&|near, far| copy(near, far));
    })?;
    Ok((kernel, frame.groups.div_ceil(tile.groups)))
}

/// Each thread takes one run.
fn follow_kernel(rule: &impl Rule<2>, frame: &Frame) -> Result<(Kernel, u32)> {
    let runs = frame.groups * frame.layout.weave;
    let kernel = Kernel::record("follow", GROUP_SIZE, |k| {
        let (state, run) = (k.buffer(), k.index());
        k.when(run.below(k.constant(runs)), || {
            state.store(run, frame.anchors(), follow(rule, frame, run, |index, offset| state.load(index, offset)));
        });
    })?;
    Ok((kernel, runs.div_ceil(GROUP_SIZE)))
}

/// A team of threads shares out the bundles of each group of systems. A large team fills whole work-groups,
/// which sum among themselves before they add to the log.
fn survey_kernel<R: Rule<2>>(dynamics: &Dynamics<R>, frame: &Frame, survey: Survey) -> Result<(Kernel, u32)> {
    let (rule, layout) = (&dynamics.rule, &frame.layout);
    let (bundles, width) = (frame.bands() * layout.columns, survey.width::<R>(layout) as u32);
    let team = 1 << (SURVEY_THREADS / frame.groups).clamp(1, bundles).ilog2();
    let kernel = Kernel::record("survey", GROUP_SIZE, |k| {
        let (array, log, (_, origin, start)) = (k.buffer(), k.buffer(), parameters(k, dynamics.spec.rng));
        let large = team >= GROUP_SIZE;
        let (group, member) = Divisor::new(team).divide(k.index());
        let group = if large { Divisor::new(team / GROUP_SIZE).divide(k.group()).0 } else { group };
        k.when(group.below(k.constant(frame.groups)), || {
            let sums: Vec<_> = (0..width).map(|_| k.variable(k.constant(0))).collect();
            k.for_range(member, k.constant(bundles), team, |number| {
                let (band, column) = frame.by_columns.divide(number);
                let spot = Spot { k, array, frame: *frame, band, word: group * layout.columns + column };
                survey.apply(rule, layout, &spot.bundle(origin), &spot, |sum, part| {
                    sums[sum].set(sums[sum].get() + part)
                });
            });
            for (offset, sum) in (0..).zip(sums) {
                match start + group * width {
                    first if large => log.group_add(first, offset, sum.get()),
                    first => log.atomic(Atomic::Add, first, offset, sum.get()),
                }
            }
        });
    })?;
    Ok((kernel, (frame.groups * team).div_ceil(GROUP_SIZE)))
}
