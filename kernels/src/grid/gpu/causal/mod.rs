//! `exact` on a GPU, by relaxation: every attempt of a tick is tried at once, and tried again until all agree.
//!
//! Most attempts change nothing. So the first pass tries each against the state before the tick, and the flips of those
//! accepted are noted in the *history* of their words, with their times. A later pass takes only the attempts near a new
//! entry, and tries them against the state at their own time. One that changes its mind has its flips noted again, which
//! cancels them. The earliest wrong attempt is always put right, and the only outcome that survives a pass is that of
//! the attempts in order. Then the history is applied. The price is about 30 words beside each word of sites, and a
//! speed that falls as more attempts succeed.
//!
//! A *round* is a pass, and the device keeps track of the ticks itself, so the host can launch many rounds at a time.

mod kernels;
mod layout;
mod pass;
mod tick;

use std::ops::Range;

use crate::backend::{Buffer, Gpu, Launch, pieces};
use crate::grid::Dynamics;
use crate::grid::moves::Moves;
use crate::record::Kernel;
use crate::{Error, Result};
use kernels::{Kernels, THREADS, steer};
use layout::{FAILED, GROUPS, HEADER, IDLE, Layout, TICK};

/// Systems are taken in batches of about this many words, if they are smaller.
const BATCH_WORDS: u32 = 1 << 24;

pub(super) struct Causal {
    round: Vec<Launch>,
    history: Buffer,
    pub words: usize,
    /// The systems in all and in a batch, the words of one, and the ticks in a unit of time.
    systems: (u32, u32),
    run_words: u32,
    phases: u32,
    /// The rounds launched, which number the marks, and how many a tick has lately taken.
    rounds: u32,
    pace: f64,
}

impl Causal {
    pub fn new<const D: usize, M: Moves<D>>(
        dynamics: &Dynamics<M, D>,
        gpu: &mut dyn Gpu,
        buffers: [Buffer; 3],
    ) -> Result<Self> {
        let ([sites, anchors, table], Dynamics { shape, spec, schedule, .. }, limits) =
            (buffers, dynamics, gpu.limits());
        let room = limits.buffer_words.min(limits.memory / 8);
        let batch = ((room / if M::IS_WIDE { 40 } else { 32 }).min(BATCH_WORDS.into()) as u32 / shape.run_words)
            .clamp(1, spec.runs);
        let layout = Layout::new(batch * shape.run_words, M::TARGETS as u32, M::IS_WIDE);
        let lengths = layout.lengths();
        if lengths[0] > room {
            let [needed, room] = [lengths[0], room].map(|words| words as f64 / f64::from(1 << 28));
            return Err(Error::Device(format!(
                "exact needs a buffer of {needed:.2} GiB for this case, and the device allows {room:.2} GiB; lower --size"
            )));
        }
        let (history, log) = (gpu.allocate(lengths[0] as usize)?, gpu.allocate(lengths[1] as usize)?);
        let ([low, high], kernels) = (spec.rng.seed.key(), Kernels { dynamics, layout });
        let mut round = Vec::new();
        let mut add = |kernel: Result<Kernel>, groups: u32, buffers: &[Buffer]| -> Result<()> {
            round.push(Launch::new(gpu.compile(&kernel?)?, groups.min(GROUPS), buffers, &[0, low, high]));
            Ok(())
        };
        for again in [false, true] {
            add(kernels.try_attempts(again), layout.chunks, &[sites, table, history, log])?;
        }
        add(steer(), 1, &[history, log])?;
        if M::ANCHORED {
            add(kernels.lift_anchors(), batch.div_ceil(THREADS), &[sites, table, history, anchors])?;
        }
        add(kernels.note_changes(), layout.chunks, &[sites, table, history, log])?;
        let (words, systems) = ((lengths[0] + lengths[1]) as usize, (spec.runs, batch));
        Ok(Self {
            round,
            history,
            words,
            systems,
            run_words: shape.run_words,
            phases: schedule.phases,
            rounds: 1,
            pace: 4.0,
        })
    }

    /// Runs these units of time, and waits for them.
    pub fn run(&mut self, gpu: &mut dyn Gpu, times: Range<u32>) -> Result<()> {
        for systems in pieces(0..self.systems.0, self.systems.1) {
            for times in pieces(times.clone(), 1 << 9) {
                let (end, words) = (times.len() as u32 * self.phases, systems.len() as u32 * self.run_words);
                gpu.write(self.history, &[IDLE, 0, end, times.start, systems.start, words])?;
                let mut tick = 0;
                self.rounds = if self.rounds < 1 << 31 { self.rounds } else { 1 };
                while tick < end {
                    let count = (f64::from(end - tick) * self.pace) as u32 + 2;
                    let first = self.rounds;
                    self.rounds = first + count;
                    gpu.repeat(&self.round, first..self.rounds)?;
                    let header = gpu.read(self.history, HEADER as usize)?;
                    if header[FAILED as usize] != 0 {
                        return Err(Error::Device(
                            "too many attempts changed for exact on a GPU; use --backend cpu".into(),
                        ));
                    }
                    let done = header[TICK as usize] - tick;
                    tick += done;
                    self.pace = if tick == end {
                        0.97 * self.pace
                    } else {
                        (f64::from(count) / f64::from(done.max(1))).min(32.0)
                    };
                }
            }
        }
        Ok(())
    }
}
