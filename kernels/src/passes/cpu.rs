//! Passes on the CPU: a thread in each lane, with a mask of those that are live.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::{Arguments, BUFFERS, Pass, Ready, Thread};
use crate::Scalar;
use crate::backend::{Cpu, InstructionSet, Lanes, MAX_LANES, Shared, Task};
use crate::rng::Rng;

/// The updates that are worth handing to another core.
const PIECE_UPDATES: u32 = 1 << 13;
/// Fewer threads than this run faster one by one.
const FEWEST_LANES: u32 = 3;

struct Lockstep<'a, W> {
    buffers: [Shared<'a>; BUFFERS],
    /// All ones, or zero.
    live: Cell<W>,
}

impl<W: Lanes> Thread<W> for Lockstep<'_, W> {
    #[inline(always)]
    fn load_each<const N: usize>(&self, buffer: usize, index: W, offsets: [u32; N], count: usize) -> [W; N] {
        self.buffers[buffer].load(index, offsets, count)
    }

    #[inline(always)]
    fn look_up(&self, buffer: usize, index: W, offset: u32) -> W {
        self.buffers[buffer].look_up(index, offset)
    }

    #[inline(always)]
    fn store(&self, buffer: usize, index: W, offset: u32, word: W) {
        self.buffers[buffer].store(index, offset, word, self.live.get());
    }

    #[inline(always)]
    fn fetch_add(&self, buffer: usize, index: W, offset: u32, word: W) -> W {
        self.buffers[buffer].fetch_add(index + offset, word, self.live.get())
    }

    #[inline(always)]
    fn when(&self, condition: W, body: impl FnOnce()) {
        let outside = self.live.get();
        self.live.set(condition.if_zero(condition, outside));
        if self.live.get().any() {
            body();
        }
        self.live.set(outside);
    }

    #[inline(always)]
    fn fold<const N: usize>(&self, range: Range<W>, mut state: [W; N], step: impl Fn(W, [W; N]) -> [W; N]) -> [W; N] {
        let (outside, mut at) = (self.live.get(), range.start);
        loop {
            let live = at.if_less(range.end, outside, at.splat(0));
            if !live.any() {
                self.live.set(outside);
                return state;
            }
            self.live.set(live);
            let next = step(at, state);
            for word in 0..N {
                state[word] = live.blend(next[word], state[word]);
            }
            at = at + 1;
        }
    }
}

#[derive(Clone, Copy)]
struct Call<'a> {
    buffers: [Shared<'a>; BUFFERS],
    rng: Rng,
    time: u32,
    arguments: Arguments,
}

struct Piece<'a, P> {
    pass: &'a P,
    call: Call<'a>,
    threads: Range<u32>,
}

impl<P: Pass> Task for Piece<'_, P> {
    #[inline(always)]
    fn run<W: Lanes>(self, zero: W) {
        let Self { pass, call: Call { buffers, rng, time, arguments: [a, b, c] }, threads } = self;
        for first in threads.clone().step_by(W::COUNT) {
            let (numbers, end) = (zero.ramp(first), zero + threads.end);
            let thread = Lockstep { buffers, live: Cell::new(numbers.if_less(end, !zero, zero)) };
            pass.run(&thread, numbers.min(end - 1), rng.moment(time, zero), [zero + a, zero + b, zero + c]);
        }
    }
}

/// A pass, with its type forgotten.
trait Callable: Send + Sync {
    fn call(&self, cpu: &Cpu, call: Call);
}

impl<P: Pass> Callable for P {
    fn call(&self, cpu: &Cpu, call: Call) {
        let (threads, updates) = self.extent();
        let length = PIECE_UPDATES.div_ceil(updates.max(1)).next_multiple_of(MAX_LANES as u32);
        (0..threads.div_ceil(length)).into_par_iter().for_each(|number| {
            let piece = Piece { pass: self, call, threads: number * length..threads.min((number + 1) * length) };
            if P::IS_WORTH_LANES {
                if threads < FEWEST_LANES { InstructionSet::Scalar.run(piece) } else { cpu.run(piece) }
            } else {
                piece.run(Scalar(0));
            }
        });
    }
}

pub(crate) struct OnCpu {
    cpu: Cpu,
    rng: Rng,
    buffers: [Vec<AtomicU32>; BUFFERS],
    passes: Vec<Box<dyn Callable>>,
}

impl OnCpu {
    pub fn new(cpu: Cpu, rng: Rng, buffers: [(usize, Vec<u32>); BUFFERS]) -> Self {
        let filled = |(length, mut words): (usize, Vec<u32>)| {
            words.resize(length, 0);
            words.into_iter().map(AtomicU32::new).collect()
        };
        Self { cpu, rng, buffers: buffers.map(filled), passes: Vec::new() }
    }

    pub fn prepare(&mut self, pass: impl Pass) -> Ready {
        self.passes.push(Box::new(pass));
        Ready(self.passes.len() - 1)
    }

    pub fn repeat(&self, calls: &[(Ready, Arguments)], times: Range<u32>) {
        let buffers = self.buffers.each_ref().map(|words| Shared(words));
        self.cpu.install(|| {
            for (time, &(pass, arguments)) in times.flat_map(|time| calls.iter().map(move |call| (time, call))) {
                self.passes[pass.0].call(&self.cpu, Call { buffers, rng: self.rng, time, arguments });
            }
        });
    }

    pub fn read(&self, buffer: usize, words: usize) -> Vec<u32> {
        self.buffers[buffer][..words].iter().map(|word| word.load(Relaxed)).collect()
    }
}
