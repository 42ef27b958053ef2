//! Site picking on a GPU: as `tiles`, or under `exact` in `causal` order.

pub(super) mod boxed;
mod causal;
mod direct;
pub(super) mod rows;
mod tiles;

use std::ops::Range;

pub(crate) use tiles::Staged;

use super::moves::Moves;
use super::{Dynamics, Scheme, Traversal};
use crate::backend::{Buffer, Gpu, Launch, MAX_GROUPS, Program, pieces};
use crate::record::{Atomic, Kernel};
use crate::rng::{Starts, Store};
use crate::rule::Masks;
use crate::{Divisor, Result, Scalar, Word};
use causal::Causal;
use tiles::{Parameters, Sweep};

/// The largest work-group that every adapter has.
const MAX_THREADS: u32 = 256;
/// The steps of one thread in one launch.
const LAUNCH_STEPS: u32 = 1 << 14;
const TALLY_GROUP: u32 = 128;

enum Order {
    Tiles(Vec<Sweep>),
    Causal(Causal),
}

pub(super) struct OnGpu<M, const D: usize> {
    /// The first stage.
    dynamics: Dynamics<M, D>,
    gpu: Box<dyn Gpu>,
    sites: Buffer,
    anchors: Buffer,
    order: Order,
    tally: Option<(Program, Buffer)>,
}

impl<const D: usize, M: Moves<D>> OnGpu<M, D> {
    pub fn start(
        mut stages: Vec<Dynamics<M, D>>,
        mut gpu: Box<dyn Gpu>,
        words: &[u32],
        starts: Option<Starts>,
    ) -> Result<Self> {
        // The sites keep the words after them, which a read across a word's end may touch.
        let (sites, anchors) = (gpu.allocate(words.len())?, gpu.allocate(stages[0].spec.runs as usize)?);
        if words.iter().any(|&word| word != 0) {
            gpu.write(sites, words)?;
        }
        // A stage's tables are its rule's, and then its clock's.
        let buffers = |Dynamics { moves, schedule, .. }: &Dynamics<M, D>, gpu: &mut dyn Gpu| {
            let words = [moves.table(), schedule.clock.as_ref().map_or(&[0], |clock| &clock.table)].concat();
            let table = gpu.allocate(words.len())?;
            gpu.write(table, &words).map(|()| [sites, anchors, table])
        };
        let order = if stages[0].spec.scheme == Scheme::Exact {
            let buffers = buffers(&stages[0], &mut *gpu)?;
            Order::Causal(Causal::new(&stages[0], &mut *gpu, buffers)?)
        } else {
            // Only the first stage has a store.
            let mut store = starts.map(|starts| Store::new(starts.of(0..starts.deal.rows), &mut *gpu)).transpose()?;
            let sweep = |stage| {
                buffers(stage, &mut *gpu).and_then(|buffers| Sweep::new(stage, &mut *gpu, buffers, store.take()))
            };
            Order::Tiles(stages.iter().map(sweep).collect::<Result<_>>()?)
        };
        Ok(Self { dynamics: stages.swap_remove(0), gpu, sites, anchors, order, tally: None })
    }

    /// A system's rows are counted in sections whose sums fit 32 bits: the rows in one, and how many there are.
    fn sections(&self) -> (u32, u32) {
        let shape = &self.dynamics.shape;
        let rows = ((1 << 31) / shape.size[0]).min(shape.rows());
        (rows, shape.rows().div_ceil(rows))
    }

    /// Each thread counts one row.
    fn tally_kernel(&self) -> Result<Kernel> {
        let (Dynamics { moves, shape, .. }, (section_rows, sections)) = (&self.dynamics, self.sections());
        let tallies = M::Tallies::<Scalar>::COUNT as u32;
        Kernel::record("tally", TALLY_GROUP, |k| {
            let (sites, log, [first, end, first_column, end_column]) = (k.buffer(), k.buffer(), k.arguments());
            let row = first + k.index();
            k.when(row.below(end), || {
                let counts: Vec<_> = (0..tallies).map(|_| k.variable(k.constant(0))).collect();
                k.for_range(first_column, end_column, 1, |column| {
                    let marks = moves.tally(shape, row, column, |index| sites.load(index, 0));
                    counts
                        .iter()
                        .zip(marks.as_ref())
                        .for_each(|(count, mark)| count.set(count.get() + mark.count_ones()));
                });
                let (system, own_row) = Divisor::new(shape.rows()).divide(row);
                let slot = (system * sections + Divisor::new(section_rows).divide(own_row).0) * tallies;
                (0..).zip(counts).for_each(|(offset, count)| log.atomic(Atomic::Add, slot, offset, count.get()));
            });
        })
    }
}

impl<const D: usize, M: Moves<D>> Traversal for OnGpu<M, D> {
    fn run(&mut self, times: Range<u32>) -> Result<()> {
        match &mut self.order {
            Order::Tiles(stages) => tiles::run(stages, &mut *self.gpu, times)?,
            Order::Causal(causal) => causal.run(&mut *self.gpu, times)?,
        }
        self.gpu.finish()
    }

    fn tally(&mut self) -> Result<Vec<u64>> {
        let (tallies, sections, shape) =
            (M::Tallies::<Scalar>::COUNT, self.sections().1 as usize, &self.dynamics.shape);
        let words = self.dynamics.spec.runs as usize * sections * tallies;
        let (program, log) = match self.tally {
            Some(ready) => ready,
            None => *self.tally.insert((self.gpu.compile(&self.tally_kernel()?)?, self.gpu.allocate(words)?)),
        };
        self.gpu.clear(log)?;
        for rows in pieces(0..self.dynamics.spec.runs * shape.rows(), MAX_GROUPS * TALLY_GROUP) {
            for columns in pieces(0..shape.bricks[0], LAUNCH_STEPS) {
                let (groups, arguments) =
                    ((rows.len() as u32).div_ceil(TALLY_GROUP), [rows.start, rows.end, columns.start, columns.end]);
                self.gpu.launch(&Launch::new(program, groups, &[self.sites, log], &arguments))?;
            }
        }
        let total = |log: &[u32], tally| log.iter().skip(tally).step_by(tallies).copied().map(u64::from).sum();
        let log = self.gpu.read(log, words)?;
        Ok(log.chunks(sections * tallies).flat_map(|log| (0..tallies).map(move |tally| total(log, tally))).collect())
    }

    fn download(&mut self, into: &mut [u32]) -> Result<()> {
        if M::ANCHORED {
            let (end, runs) = (self.dynamics.shape.end as usize, self.dynamics.spec.runs as usize);
            self.gpu.copy((self.anchors, 0), (self.sites, end), runs)?;
        }
        self.gpu.read_into(self.sites, into)
    }

    fn scratch_words(&self) -> usize {
        if let Order::Causal(causal) = &self.order { causal.words } else { 0 }
    }
}
