//! Where the workers get their blocks, under a generator with state. Each worker is a place.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use super::schedule::Schedule;
use super::{Scheme, Spec};
use crate::Result;
use crate::backend::{InstructionSet, Lanes, pieces};
use crate::rng::{Bank, Deal, Starts};

/// A row has as many whole regions as give up to so many places.
const ROW_PLACES: u32 = 64;
/// The blocks that the CPU makes at a time, which fit its second cache.
const BATCH_BLOCKS: u32 = 1 << 13;

impl<const D: usize> Schedule<D> {
    pub(super) fn row_regions(&self) -> u32 {
        (ROW_PLACES / self.workers).clamp(1, self.regions)
    }

    /// The rows of one system. The last is filled up with places that nobody has.
    fn rows(&self) -> u32 {
        self.regions.div_ceil(self.row_regions())
    }

    pub(super) fn deal(&self, spec: &Spec<D>) -> Result<Option<Deal>> {
        if spec.scheme == Scheme::Exact {
            spec.rng.check_counted()?;
        }
        let rows = u64::from(spec.runs) * u64::from(self.rows());
        Deal::new(spec.rng, rows, self.row_regions() * self.workers, self.blocks())
    }

    /// A worker's place in that deal.
    pub(super) fn place<W: crate::Word>(&self, system: W, region: W, worker: W) -> W {
        (system * (self.rows() * self.row_regions()) + region) * self.workers + worker
    }
}

/// On the CPU, a bank for each row, which one thread uses at a time. There are none if numbers come by counter.
#[derive(Default)]
pub(super) struct Banks {
    rows: Vec<Mutex<Bank>>,
    in_lockstep: bool,
}

/// Some steps of some regions.
pub(super) struct Batch<'a> {
    pub regions: Range<u32>,
    pub steps: Range<u32>,
    bank: Option<&'a Bank>,
}

impl Banks {
    pub fn new(starts: &Starts, instructions: InstructionSet) -> Self {
        let bank = |row| Mutex::new(Bank::new(starts.of([row].into_iter()), instructions));
        Self { rows: (0..starts.deal.rows).map(bank).collect(), in_lockstep: starts.deal.algorithm.is_wheel() }
    }

    /// Cuts a phase of so many `steps` into batches. If there are banks, `regions` are whole rows.
    pub fn each_batch<const D: usize>(
        &self,
        schedule: &Schedule<D>,
        system: u32,
        regions: Range<u32>,
        steps: u32,
        mut visit: impl FnMut(Batch),
    ) {
        if self.rows.is_empty() {
            return visit(Batch { regions, steps: 0..steps, bank: None });
        }
        let (per_block, together) = (schedule.draws.per_block, schedule.row_regions());
        let blocks = if self.in_lockstep { schedule.blocks() } else { steps.div_ceil(per_block) };
        for regions in pieces(regions, together) {
            let row = &self.rows[(system * schedule.rows() + regions.start / together) as usize];
            let mut bank = row.lock().unwrap_or_else(PoisonError::into_inner);
            for blocks in pieces(0..blocks, BATCH_BLOCKS / (together * schedule.workers)) {
                bank.fill(blocks.len() as u32);
                let [start, end] = [blocks.start, blocks.end].map(|block| steps.min(block * per_block));
                visit(Batch { regions: regions.clone(), steps: start..end, bank: Some(&bank) });
            }
            bank.release();
        }
    }
}

impl Batch<'_> {
    /// A worker's block, if it does not come by counter. Its region and its number count from the batch's first.
    #[inline(always)]
    pub fn block<W: Lanes>(&self, workers: u32, region: W, worker: W, block: W) -> Option<[W; 4]> {
        Some(self.bank?.gather(region * workers + worker, block))
    }
}
