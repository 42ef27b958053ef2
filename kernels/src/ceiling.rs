//! The generator on its own: no kernel that needs its numbers can be faster than it.

use std::hint::black_box;

use rayon::prelude::*;

use crate::backend::{Cpu, Engine, Gpu, Lanes, Launch, Task};
use crate::record::Kernel;
use crate::rng::{Moment, OPENING_BLOCKS, Purpose};
use crate::{Result, Word};

const CPU_PLACES_PER_THREAD: u32 = 1 << 14;
const GPU_GROUPS: u32 = 1 << 12;
const GPU_GROUP_SIZE: u32 = 256;
const GPU_PLACES_PER_THREAD: u32 = 8;

/// Draws Philox words as fast as a device can, and throws them away.
pub struct Generator(Source);

enum Source {
    Cpu(Cpu),
    Gpu(Box<dyn Gpu>, Launch),
}

impl Generator {
    /// Compiles what is needed.
    pub fn new(engine: Engine) -> Result<Self> {
        Ok(Self(match engine {
            Engine::Cpu(cpu) => Source::Cpu(cpu),
            Engine::Gpu(mut gpu) => {
                let program = gpu.compile(&kernel()?)?;
                let sink = gpu.allocate((GPU_GROUPS * GPU_GROUP_SIZE) as usize)?;
                Source::Gpu(gpu, Launch::new(program, GPU_GROUPS, &[sink], &[]))
            }
        }))
    }

    /// The words of one round.
    pub fn words_per_round(&self) -> f64 {
        let places = match &self.0 {
            Source::Cpu(cpu) => cpu.threads() as f64 * f64::from(CPU_PLACES_PER_THREAD),
            Source::Gpu(..) => f64::from(GPU_GROUPS * GPU_GROUP_SIZE * GPU_PLACES_PER_THREAD),
        };
        places * (4 * OPENING_BLOCKS) as f64
    }

    /// Returns when the device has drawn `rounds` rounds.
    pub fn draw(&mut self, rounds: u64) -> Result<()> {
        match &mut self.0 {
            Source::Cpu(cpu) => {
                let tasks = (0..rounds * cpu.threads() as u64).into_par_iter();
                cpu.install(|| tasks.for_each(|time| cpu.run(Round(time as u32))));
                Ok(())
            }
            Source::Gpu(gpu, launch) => {
                gpu.repeat(std::slice::from_ref(launch), 0..rounds as u32)?;
                gpu.finish()
            }
        }
    }
}

/// All of a place's words folded into one, so that none can be optimised away.
#[inline(always)]
fn folded<W: Word>(moment: Moment<W>, place: W) -> W {
    let mut sum = place;
    for [a, b, c, d] in moment.stream(Purpose::Sweep(0), place >> 10, place).opening() {
        sum = sum ^ a ^ b ^ c ^ d;
    }
    sum
}

struct Round(u32);

impl Task for Round {
    #[inline(always)]
    fn run<W: Lanes>(self, zero: W) {
        let moment = Moment { key: [zero + black_box(1), zero + black_box(2)], time: zero + self.0 };
        for first in (0..CPU_PLACES_PER_THREAD).step_by(W::COUNT) {
            black_box(folded(moment, zero.ramp(first)));
        }
    }
}

fn kernel() -> Result<Kernel> {
    Kernel::record("generate", GPU_GROUP_SIZE, |k| {
        let (sink, [time, key_low, key_high]) = (k.buffer(), k.arguments());
        let moment = Moment { key: [key_low, key_high], time };
        let (first, sum) = (k.index() * GPU_PLACES_PER_THREAD, k.variable(time));
        k.for_range(first, first + GPU_PLACES_PER_THREAD, 1, |place| sum.set(sum.get() ^ folded(moment, place)));
        sink.store(k.index(), 0, sum.get());
    })
}
