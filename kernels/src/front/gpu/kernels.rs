//! The front on a GPU: the kernels. Each takes five arguments of its own, then the runs and the slab's first row.

use crate::front::FUSED;
use crate::front::layer::{Quad, Shape};
use crate::record::{Atomic, Kernel, Value};
use crate::rng::Moment;
use crate::rng::STRETCHES;
use crate::{Divisor, Result, Word};

pub(super) const GROUP_SIZE: u32 = 128;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Job {
    /// Makes `depth` layers, starting with an odd or an even one.
    Rise {
        depth: u32,
        odd: bool,
    },
    Extremes,
    Open,
    Collect,
}

impl Job {
    /// The kernel for a slab of so many rows. A rise has so many rounds of Philox, and threads in a work-group.
    pub fn record(self, shape: Shape, rows: u32, rounds: u32, threads: u32) -> Result<Kernel> {
        match self {
            Self::Rise { depth, odd } => rise_kernel(shape, rows, depth, odd, [rounds, threads]),
            Self::Extremes => extremes_kernel(shape, rows),
            Self::Open | Self::Collect => probe_kernel(shape, rows, self == Self::Open),
        }
    }
}

/// The halo rows on either side of a slab.
pub(super) fn halo(shape: Shape, rows: u32) -> u32 {
    if rows == shape.height { 0 } else { FUSED }
}

/// The threads on either side of a work-group, and of each system, whose results are spoilt by what lies beyond.
/// Two fused layers spoil one site, and a row's last quad may have only one.
fn apron(shape: Shape) -> u32 {
    if shape.last == 0 { 2 } else { 1 }
}

/// The work-groups across a row of all systems.
pub(super) fn columns(shape: Shape, runs: u32, threads: u32) -> u64 {
    (u64::from(shape.quads + 2 * apron(shape)) * u64::from(runs)).div_ceil((threads - 2 * apron(shape)).into())
}

/// Each thread walks down a strip of one column of quads, with the layers in a pipeline of registers, each a row
/// behind the one before. Memory is thus read and written once for all of them.
fn rise_kernel(shape: Shape, rows: u32, depth: u32, odd: bool, [rounds, threads]: [u32; 2]) -> Result<Kernel> {
    let (apron, halo) = (apron(shape), halo(shape, rows));
    Kernel::record("rise", threads, |k| {
        let (below, top, source) = (k.buffer(), k.buffer(), k.buffer());
        let (tables, edges) = (k.shared(2 * STRETCHES as u32), k.shared(2 * depth * threads + 2));
        let ([layer, low, high, shift, log_strips, runs, first_row], thread) = (k.arguments(), k.thread());
        for first in (0..2 * STRETCHES as u32).step_by(threads as usize) {
            let entries = k.constant(2 * STRETCHES as u32 - first);
            k.when(thread.below(entries), || tables.store(thread, first, source.load(thread, first)));
        }

        // Systems lie end to end, each between aprons that repeat its other end.
        let position = (k.group() >> log_strips) * (threads - 2 * apron) + thread;
        let (system, padded) = Divisor::new(shape.quads + 2 * apron).divide(position.max(k.constant(apron)) - apron);
        let column = shape.by_quads.divide(padded + (2 * shape.quads - apron)).1;
        let inside = |place, length| Value::below(k.constant(0) + place - apron, k.constant(length));
        let writes = inside(thread, threads - 2 * apron) & inside(padded, shape.quads) & system.below(runs);
        let (plane, quad) = (runs * shape.quads, system.min(runs - 1) * shape.quads + column);

        let one = k.constant(1);
        let strip_rows = (((k.constant(rows / 2) - 1) >> log_strips) + 1) * 2;
        let start = ((k.group() & ((one << log_strips) - 1)) * strip_rows).min(k.constant(rows));
        let end = (start + strip_rows).min(k.constant(rows));
        // Rows count from the slab's first, and may lie up to a system's height before or after it.
        let in_system = |row| {
            let y: Value = first_row + row;
            let y = y.min(y + shape.height);
            y.min(y - shape.height)
        };
        let index = |row| (if halo == 0 { in_system(row) } else { row + halo }) * 4 * plane + quad;

        let pipeline: Vec<[[_; 4]; 2]> =
            (0..depth).map(|_| [[(); 4]; 2].map(|row| row.map(|()| k.variable(one)))).collect();
        k.for_range(start, end + 2 * depth, 2, |step| {
            for half in 0..2 {
                // Row and layer move together down the pipeline, so all its stages lean the same way.
                let (row, odd) = (step + half - depth, (half + depth + 1 + u32::from(odd)) % 2 == 1);
                let mut times = [0, 1, 2, 3].map(|place| below.load(index(row) + plane * place, 0));
                let edge = |stage: u32| (2 * stage + half) * threads + 1;
                for (stage, [_, level]) in (0..).zip(&pipeline) {
                    let last = (column ^ (shape.quads - 1)).if_zero(level[shape.last].get(), level[3].get());
                    edges.store(thread, edge(stage), if odd { level[0].get() } else { last });
                }
                k.barrier();
                for (stage, held) in (0..).zip(&pipeline) {
                    let [above, level] = held.map(|row| row.map(|time| time.get()));
                    for place in 0..4 {
                        held[0][place].set(level[place]);
                        held[1][place].set(times[place]);
                    }
                    let (moment, y) =
                        (Moment { key: [low, high], time: layer + stage, rounds }, in_system(row - (stage + 1)));
                    let beside = edges.load(thread, if odd { edge(stage) + 1 } else { edge(stage) - 1 });
                    let quad = Quad { moment, system, column, y, odd };
                    times = shape.rise(quad, [above, level, times], beside, |table, index| {
                        tables.load(index, (table * STRETCHES) as u32)
                    });
                }
                k.when(writes & ((step + half).below(start + 2 * depth) ^ 1), || {
                    (0..)
                        .zip(times)
                        .for_each(|(place, time)| top.store(index(row - depth) + plane * place, 0, time - shift));
                });
            }
        });
    })
}

/// Raises two words to the complement of the earliest time, and to the latest.
fn extremes_kernel(shape: Shape, rows: u32) -> Result<Kernel> {
    Kernel::record("extremes", GROUP_SIZE, |k| {
        let (times, found, shared, [groups, _, _, _, _, runs]) = (k.buffer(), k.buffer(), k.shared(2), k.arguments());
        let (row_words, zero, is_first) = (runs * (4 * shape.quads), k.constant(0), k.thread().below(k.constant(2)));
        k.when(is_first, || shared.store(k.thread(), 0, zero));
        k.barrier();
        let (most, first, end) = ([(); 2].map(|()| k.variable(zero)), row_words * halo(shape, rows), row_words * rows);
        let index = k.variable(k.index());
        k.repeat_while(
            || index.get().below(end),
            || {
                let time = times.load(first + index.get(), 0);
                most.iter().zip([!time, time]).for_each(|(most, value)| most.set(most.get().max(value)));
                index.set(index.get() + groups * GROUP_SIZE);
            },
        );
        (0..).zip(most).for_each(|(offset, most)| shared.atomic(Atomic::Max, zero, offset, most.get()));
        k.barrier();
        k.when(is_first, || found.atomic(Atomic::Max, k.thread(), 0, shared.load(k.thread(), 0)));
    })
}

/// Each thread sets, or lifts the sites of, words of a probe.
fn probe_kernel(shape: Shape, rows: u32, opens: bool) -> Result<Kernel> {
    let columns = shape.width.div_ceil(32);
    Kernel::record("probe", GROUP_SIZE, |k| {
        let (times, probe, [layer, limit, groups, _, _, runs, first_row]) = (k.buffer(), k.buffer(), k.arguments());
        let (plane, index) = (runs * shape.quads, k.variable(k.index()));
        let update = || {
            let (rest, word) = Divisor::new(columns).divide(index.get());
            let (system, row) = Divisor::new(rows).divide(rest);
            let (y, first) = (first_row + row, (row + halo(shape, rows)) * 4 * plane + system * shape.quads);
            let (target, anchor) =
                ((system * shape.height + y) * columns + word, runs * (shape.height * columns) + system);
            let (sites, height) = if opens {
                (shape.flat(word, y, layer), k.constant(0))
            } else {
                let lifted = shape.lifted(word, (y ^ layer) & 1, limit, |column, place| {
                    times.load(first + plane * place + column, 0)
                });
                (probe.load(target, 0) ^ lifted, (lifted & 1) * 2)
            };
            probe.store(target, 0, sites);
            k.when((y | word).equals(0), || {
                probe.store(anchor, 0, if opens { height } else { probe.load(anchor, 0) + height })
            });
            index.set(index.get() + groups * GROUP_SIZE);
        };
        k.repeat_while(|| index.get().below(runs * (rows * columns)), update);
    })
}
