//! Site picking on the CPU. Lanes prepare many attempts at once, and these are then made one by one.
//!
//! Threads take whole systems if there are enough, and otherwise share the regions of each phase. Neighbouring
//! regions own different bits of one word, so they flip atomically.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::site::Pick;
use super::{Dynamics, Traversal};
use crate::backend::{Cpu, Lanes, MAX_LANES, Task, pieces};
use crate::rng::Moment;
use crate::rule::{self, Rule};
use crate::{Divisor, Result, Scalar};

/// About this many attempts are prepared at a time, and at least this many are worth handing to another thread.
const PREPARED: u32 = 256;
const SHARED: u32 = 1 << 13;
/// The most blocks of random words that one task numbers.
const TASK_BLOCKS: u32 = 1 << 30;

pub(super) struct OnCpu<R, const D: usize> {
    dynamics: Dynamics<R, D>,
    cpu: Cpu,
    words: Vec<AtomicU32>,
}

impl<const D: usize, R: Rule<D>> OnCpu<R, D> {
    pub fn start(dynamics: Dynamics<R, D>, cpu: Cpu, words: Vec<u32>) -> Self {
        Self { dynamics, cpu, words: words.into_iter().map(AtomicU32::new).collect() }
    }

    fn load(&self, index: Scalar) -> Scalar {
        Scalar(self.words[index.0 as usize].load(Relaxed))
    }

    /// Takes one system through its sweeps, with its regions in pieces that other threads may take if `shared`.
    fn sweeps(&self, system: u32, times: Range<u32>, piece: u32, shared: bool) {
        let (schedule, mut prepared) = (&self.dynamics.schedule, Vec::new());
        for time in times {
            let moment = Moment::new(self.dynamics.spec.seed, time, Scalar(0));
            let steps = schedule.clock.as_ref().map_or(schedule.steps, |clock| {
                clock.draw(moment, Scalar(system), |index| Scalar(clock.table[index.0 as usize])).0
            });
            for phase in 0..schedule.phases {
                let corner = schedule.corner(moment, Scalar(system), Scalar(phase)).map(|place| place.0);
                let run = |prepared: &mut Vec<_>, regions| {
                    self.cpu.run(Regions { grid: self, system, time, phase, corner, regions, steps, shared, prepared });
                };
                let pieces = pieces(0..schedule.regions, piece);
                if shared {
                    pieces.collect::<Vec<_>>().into_par_iter().for_each_init(Vec::new, run);
                } else {
                    pieces.for_each(|regions| run(&mut prepared, regions));
                }
            }
        }
    }
}

impl<const D: usize, R: Rule<D>> Traversal for OnCpu<R, D> {
    fn run(&mut self, times: Range<u32>) -> Result<()> {
        let (schedule, runs, threads) = (&self.dynamics.schedule, self.dynamics.spec.runs, self.cpu.threads() as u32);
        let attempts = schedule.steps * schedule.workers;
        let piece = schedule.regions.div_ceil(4 * threads).max(SHARED.div_ceil(attempts));
        let shared = !runs.is_multiple_of(threads) && runs < 8 * threads && piece < schedule.regions;
        let piece = if shared { piece } else { schedule.regions }.min(TASK_BLOCKS / attempts);
        let all = || (0..runs).into_par_iter().for_each(|system| self.sweeps(system, times.clone(), piece, shared));
        if shared {
            self.cpu.install_awake(all)
        } else {
            self.cpu.install(all)
        }
        Ok(())
    }

    fn tally(&mut self) -> Result<Vec<u64>> {
        let (Dynamics { rule, shape, spec, .. }, tallies) = (&self.dynamics, rule::tallies::<D, R>());
        let mut counts = vec![0; spec.runs as usize * tallies];
        let count = |(system, counts): (usize, &mut [u64])| {
            for row in (0..shape.rows).map(|row| system as u32 * shape.rows + row) {
                for column in 0..shape.row_words {
                    let marks = shape.tally(rule, Scalar(row), Scalar(column), |index| self.load(index));
                    counts
                        .iter_mut()
                        .zip(marks.as_ref())
                        .for_each(|(count, mark)| *count += u64::from(mark.0.count_ones()));
                }
            }
        };
        self.cpu.install(|| counts.par_chunks_mut(tallies.max(1)).enumerate().for_each(count));
        Ok(counts)
    }

    fn download(&mut self, into: &mut [u32]) -> Result<()> {
        into.iter_mut().zip(&mut self.words).for_each(|(copy, word)| *copy = *word.get_mut());
        Ok(())
    }
}

/// Some regions of one phase of one system.
struct Regions<'a, R, const D: usize> {
    grid: &'a OnCpu<R, D>,
    system: u32,
    time: u32,
    phase: u32,
    corner: [u32; D],
    regions: Range<u32>,
    steps: u32,
    shared: bool,
    prepared: &'a mut Vec<Pick<[u32; MAX_LANES], D>>,
}

impl<const D: usize, R: Rule<D>> Task for Regions<'_, R, D> {
    /// Blocks of random words are numbered by region, then by their order in time, then by worker. The blocks of
    /// all workers for the same steps make a *round*, which is prepared whole.
    #[inline(always)]
    fn run<W: Lanes>(self, zero: W) {
        let Self { grid, system, time, phase, regions, steps, shared, prepared, .. } = self;
        let Dynamics { schedule, shape, spec, rule, .. } = &grid.dynamics;
        let (workers, per_block) = (schedule.workers, schedule.draws.per_block);
        let blocks = steps.div_ceil(per_block);
        let (by_workers, by_blocks) = (Divisor::new(workers), Divisor::new(blocks.max(1)));
        let (moment, mut corner) = (Moment::new(spec.seed, time, zero), [zero; D]);
        for (lanes, place) in corner.iter_mut().zip(self.corner) {
            *lanes = zero + place;
        }
        let at_once = (PREPARED / per_block).div_ceil(workers);
        let blank = [0; MAX_LANES];
        let blank = Pick { word: blank, bits: blank, around: [[blank; 2]; D], random: blank };
        prepared.resize((at_once * workers).div_ceil(W::COUNT as u32) as usize * per_block as usize, blank);
        for rounds in pieces(0..regions.len() as u32 * blocks, at_once) {
            let firsts = (rounds.start * workers..rounds.end * workers).step_by(W::COUNT);
            for (first, picks) in firsts.zip(prepared.chunks_mut(per_block as usize)) {
                let (round, worker) = by_workers.divide(zero.ramp(first));
                let (region, block) = by_blocks.divide(round);
                let origin = schedule.cell_origin(corner, region + regions.start, worker);
                let random = schedule.block(moment, zero + system, zero + phase, region + regions.start, worker, block);
                for (attempt, pick) in (0..).zip(picks) {
                    pick.fill(Pick::new(shape, zero + system, origin, schedule.draws.attempt(&random, attempt)));
                }
            }
            for round in rounds.clone() {
                let done = by_blocks.divide(Scalar(round)).1.0 * per_block;
                let first = ((round - rounds.start) * workers) as usize;
                for attempt in 0..per_block.min(steps - done) as usize {
                    for index in first..first + workers as usize {
                        let pick = prepared[index / W::COUNT * per_block as usize + attempt].lane(index % W::COUNT);
                        let (word, flip) = pick.attempt(&grid.dynamics, |index| grid.load(index));
                        let (target, new) = (&grid.words[pick.word.0 as usize], word ^ flip);
                        if !shared {
                            target.store(new.0, Relaxed);
                        } else if flip.0 != 0 {
                            target.fetch_xor(flip.0, Relaxed);
                        }
                        if R::ANCHORED && pick.off_origin(shape, Scalar(system)).0 == 0 {
                            let anchor = Scalar(shape.anchors + system);
                            grid.words[anchor.0 as usize]
                                .store(rule.follow(grid.load(anchor), new, new >> 1).0, Relaxed);
                        }
                    }
                }
            }
        }
    }
}

impl<const D: usize> Pick<[u32; MAX_LANES], D> {
    #[inline(always)]
    fn fill<W: Lanes>(&mut self, picks: Pick<W, D>) {
        for (to, from) in self.around.as_flattened_mut().iter_mut().zip(picks.around.as_flattened()) {
            from.store(to);
        }
        picks.word.store(&mut self.word);
        picks.bits.store(&mut self.bits);
        picks.random.store(&mut self.random);
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> Pick<Scalar, D> {
        let of = |lanes: &[u32; MAX_LANES]| Scalar(lanes[lane]);
        let around = self.around.each_ref().map(|pair| pair.each_ref().map(of));
        Pick { word: of(&self.word), bits: of(&self.bits), around, random: of(&self.random) }
    }
}
