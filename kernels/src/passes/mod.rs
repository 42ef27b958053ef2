//! Kernels that are written once for every backend, loops and memory included.
//!
//! A [`Pass`] says what one thread does. A GPU records that, and a CPU runs a thread in each SIMD lane. The price is
//! that threads share nothing but buffers, and that a CPU loads lane by lane unless their words lie side by side.

mod cpu;
mod gpu;

use std::ops::Range;

use crate::backend::Engine;
use crate::grid::Placing;
use crate::rng::{Moment, Rng};
use crate::{Floats, Result};

/// As many as every adapter binds at once.
pub(crate) const BUFFERS: usize = 4;

/// What a thread can do besides arithmetic. Each access is to `index + offset` of the buffer with that number.
///
/// Unless both use `fetch_add`, or both store the same word, no thread may write what another reads or writes in that
/// pass. That holds for the accesses of a branch that is not taken, too.
pub(crate) trait Thread<W> {
    /// The word at each of the first `count` offsets.
    fn load_each<const N: usize>(&self, buffer: usize, index: W, offsets: [u32; N], count: usize) -> [W; N];

    #[inline(always)]
    fn load(&self, buffer: usize, index: W, offset: u32) -> W {
        let [word] = self.load_each(buffer, index, [offset], 1);
        word
    }

    /// The same for an index below 32.
    fn look_up(&self, buffer: usize, index: W, offset: u32) -> W;

    fn store(&self, buffer: usize, index: W, offset: u32, word: W);

    /// Gives the word as it was before.
    fn fetch_add(&self, buffer: usize, index: W, offset: u32, word: W) -> W;

    /// Runs `body` if `condition` is not zero.
    fn when(&self, condition: W, body: impl FnOnce());

    fn fold<const N: usize>(&self, range: Range<W>, state: [W; N], step: impl Fn(W, [W; N]) -> [W; N]) -> [W; N];
}

/// What a call passes, beside the time.
pub(crate) type Arguments<W = u32> = [W; 3];

/// The work of some threads. Mark `run` and its closures as `#[inline(always)]`.
pub(crate) trait Pass: Send + Sync + 'static {
    const NAME: &'static str;
    /// If not, a CPU runs it on scalars.
    const IS_WORTH_LANES: bool = true;

    /// Its threads, and about how many updates each is worth.
    fn extent(&self) -> (u32, u32);

    fn run<W: Floats + Placing>(&self, thread: &impl Thread<W>, number: W, moment: Moment<W>, arguments: Arguments<W>);
}

/// A pass that is ready to be called.
#[derive(Clone, Copy)]
pub(crate) struct Ready(usize);

/// A device with its buffers and passes.
pub(crate) enum Machine {
    Cpu(cpu::OnCpu),
    Gpu(gpu::OnGpu),
}

impl Machine {
    /// Each buffer has so many words, which begin with those given and are otherwise zero.
    pub fn new(engine: Engine, rng: Rng, buffers: [(usize, Vec<u32>); BUFFERS]) -> Result<Self> {
        Ok(match engine {
            Engine::Cpu(cpu) => Self::Cpu(cpu::OnCpu::new(cpu, rng, buffers)),
            Engine::Gpu(gpu) => Self::Gpu(gpu::OnGpu::new(gpu, rng, buffers)?),
        })
    }

    pub fn prepare(&mut self, pass: impl Pass) -> Result<Ready> {
        match self {
            Self::Cpu(cpu) => Ok(cpu.prepare(pass)),
            Self::Gpu(gpu) => gpu.prepare(&pass),
        }
    }

    /// Makes the calls in turn at each of the times. It may return before they are done.
    pub fn repeat(&mut self, calls: &[(Ready, Arguments)], times: Range<u32>) -> Result<()> {
        match self {
            Self::Cpu(cpu) => {
                cpu.repeat(calls, times);
                Ok(())
            }
            Self::Gpu(gpu) => gpu.repeat(calls, times),
        }
    }

    /// Waits for all calls, and copies out the start of a buffer.
    pub fn read(&mut self, buffer: usize, words: usize) -> Result<Vec<u32>> {
        match self {
            Self::Cpu(cpu) => Ok(cpu.read(buffer, words)),
            Self::Gpu(gpu) => gpu.read(buffer, words),
        }
    }
}

/// Sets words to those of another place, or to zero. Places are a buffer and an offset; the first argument moves `to`.
pub(crate) struct Transfer {
    pub from: Option<(usize, u32)>,
    pub to: (usize, u32),
    pub words: u32,
}

impl Pass for Transfer {
    const NAME: &'static str = "transfer";

    fn extent(&self) -> (u32, u32) {
        (self.words, 1)
    }

    #[inline(always)]
    fn run<W: Floats>(&self, thread: &impl Thread<W>, number: W, _: Moment<W>, [moved, ..]: Arguments<W>) {
        let word = match self.from {
            Some((buffer, offset)) => thread.load(buffer, number, offset),
            None => number.splat(0),
        };
        thread.store(self.to.0, number + moved, self.to.1, word);
    }
}
