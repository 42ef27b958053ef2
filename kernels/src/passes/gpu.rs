//! Passes on a GPU, as recorded kernels.

use std::ops::Range;

use super::{Arguments, BUFFERS, Pass, Ready, Thread};
use crate::Result;
use crate::backend::{Buffer, Gpu, Launch, MAX_GROUPS, pieces};
use crate::record::{Array, Atomic, Kernel, Recorder, Value};
use crate::rng::{Moment, Rng};

const GROUP_SIZE: u32 = 128;
/// The most calls at one time that are worth replaying.
const REPLAYED_CALLS: usize = 24;

struct Recorded<'k> {
    k: &'k Recorder,
    buffers: [Array<'k>; BUFFERS],
}

impl<'k> Thread<Value<'k>> for Recorded<'k> {
    fn load_each<const N: usize>(
        &self,
        buffer: usize,
        index: Value<'k>,
        offsets: [u32; N],
        count: usize,
    ) -> [Value<'k>; N] {
        std::array::from_fn(|at| if at < count { self.buffers[buffer].load(index, offsets[at]) } else { index })
    }

    fn look_up(&self, buffer: usize, index: Value<'k>, offset: u32) -> Value<'k> {
        self.load(buffer, index, offset)
    }

    fn store(&self, buffer: usize, index: Value<'k>, offset: u32, word: Value<'k>) {
        self.buffers[buffer].store(index, offset, word);
    }

    fn fetch_add(&self, buffer: usize, index: Value<'k>, offset: u32, word: Value<'k>) -> Value<'k> {
        self.buffers[buffer].fetch(Atomic::Add, index, offset, word)
    }

    fn when(&self, condition: Value<'k>, body: impl FnOnce()) {
        self.k.when(condition, body);
    }

    fn fold<const N: usize>(
        &self,
        range: Range<Value<'k>>,
        state: [Value<'k>; N],
        step: impl Fn(Value<'k>, [Value<'k>; N]) -> [Value<'k>; N],
    ) -> [Value<'k>; N] {
        let variables = state.map(|word| self.k.variable(word));
        let current = || variables.map(|variable| variable.get());
        self.k.for_range(range.start, range.end, 1, |at| {
            variables.iter().zip(step(at, current())).for_each(|(variable, next)| variable.set(next));
        });
        current()
    }
}

pub(crate) struct OnGpu {
    gpu: Box<dyn Gpu>,
    rng: Rng,
    buffers: Vec<Buffer>,
    /// Of each pass.
    launches: Vec<Vec<Launch>>,
}

impl OnGpu {
    pub fn new(mut gpu: Box<dyn Gpu>, rng: Rng, buffers: [(usize, Vec<u32>); BUFFERS]) -> Result<Self> {
        let filled = |(length, words): (usize, Vec<u32>)| {
            let buffer = gpu.allocate(length)?;
            if words.is_empty() { Ok(buffer) } else { gpu.write(buffer, &words).map(|()| buffer) }
        };
        let buffers = buffers.into_iter().map(filled).collect::<Result<_>>()?;
        Ok(Self { gpu, rng, buffers, launches: Vec::new() })
    }

    pub fn prepare<P: Pass>(&mut self, pass: &P) -> Result<Ready> {
        let (threads, group_size) = (pass.extent().0, self.gpu.limits().group_size.unwrap_or(GROUP_SIZE));
        let kernel = Kernel::record(P::NAME, group_size, |k| {
            let thread = Recorded { k, buffers: std::array::from_fn(|_| k.buffer()) };
            let [time, a, b, c, low, high, first] = k.arguments();
            let (number, moment) = (first + k.index(), Moment { key: [low, high], time, rounds: self.rng.rounds() });
            k.when(number.below(k.constant(threads)), || pass.run(&thread, number, moment, [a, b, c]));
        })?;
        let (program, [low, high]) = (self.gpu.compile(&kernel)?, self.rng.seed.key());
        let launch = |groups: Range<u32>| {
            Launch::new(
                program,
                groups.len() as u32,
                &self.buffers,
                &[0, 0, 0, 0, low, high, groups.start * group_size],
            )
        };
        self.launches.push(pieces(0..threads.div_ceil(group_size), MAX_GROUPS).map(launch).collect());
        Ok(Ready(self.launches.len() - 1))
    }

    pub fn repeat(&mut self, calls: &[(Ready, Arguments)], mut times: Range<u32>) -> Result<()> {
        let Self { gpu, launches, .. } = self;
        let with = |launch: &Launch, arguments: &Arguments| {
            let mut launch = launch.clone();
            launch.arguments[1..4].copy_from_slice(arguments);
            launch
        };
        let of = |calls: &[(Ready, Arguments)]| -> Vec<_> {
            calls
                .iter()
                .flat_map(|(pass, arguments)| launches[pass.0].iter().map(|launch| with(launch, arguments)))
                .collect()
        };
        if calls.len() <= REPLAYED_CALLS {
            return gpu.repeat(&of(calls), times);
        }
        times.try_for_each(|time| calls.chunks(1).try_for_each(|call| gpu.repeat(&of(call), time..time + 1)))
    }

    pub fn read(&mut self, buffer: usize, words: usize) -> Result<Vec<u32>> {
        if words == 0 { self.gpu.finish().map(|()| Vec::new()) } else { self.gpu.read(self.buffers[buffer], words) }
    }
}
