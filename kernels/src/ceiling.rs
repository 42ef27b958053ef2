//! A generator on its own: no kernel that needs its numbers can be faster than it.

use std::hint::black_box;

use rayon::prelude::*;

use crate::backend::{Cpu, Engine, Gpu, Lanes, Launch, Task};
use crate::record::Kernel;
use crate::rng::{Bank, Deal, Moment, OPENING_BLOCKS, Purpose, ROUNDS, Rng, Seeding, Store, Supply, Tap};
use crate::{Result, Word};

const CPU_PLACES_PER_THREAD: u32 = 1 << 14;
/// A thread's generators with state fill so many places at a time, which keeps their words in its cache.
const CPU_BANK_PLACES: u32 = 128;
const GPU_GROUPS: u32 = 1 << 12;
const GPU_GROUP_SIZE: u32 = 256;
const GPU_PLACES_PER_THREAD: u32 = 8;

/// Draws words as fast as a device can, and throws them away. A wheel's go as far as its buffer.
pub struct Generator(Source);

enum Source {
    /// With a bank for each thread, if the generator has state.
    Cpu(Cpu, Rng, Vec<Option<Bank>>),
    Gpu(Box<dyn Gpu>, Vec<Launch>),
}

impl Generator {
    /// Compiles what is needed.
    pub fn new(engine: Engine, rng: Rng) -> Result<Self> {
        let host = engine.host()?;
        // Speed does not depend on the states, so they are made the quickest way.
        let states = |rows: u32, width, blocks| -> Result<_> {
            let Some(deal) = Deal::new(rng, rows.into(), width, blocks)? else { return Ok(None) };
            Ok(Some(deal.start(Rng { seeding: Seeding::Consecutive, ..rng }, &host)?.of(0..rows)))
        };
        Ok(Self(match engine {
            Engine::Cpu(cpu) => {
                let states = states(1, CPU_BANK_PLACES, OPENING_BLOCKS as u32)?;
                let bank = |_| states.clone().map(|states| Bank::new(states, cpu.instructions));
                Source::Cpu(cpu.clone(), rng, (0..cpu.threads()).map(bank).collect())
            }
            Engine::Gpu(mut gpu) => {
                let states = states(GPU_GROUPS, GPU_GROUP_SIZE, OPENING_BLOCKS as u32)?;
                let deal = states.as_ref().map(|(deal, _)| *deal);
                let launches = match states.map(|states| Store::new(states, &mut *gpu)).transpose()? {
                    Some(Store { fills, .. }) if !fills.is_empty() => {
                        vec![fills; GPU_PLACES_PER_THREAD as usize].concat()
                    }
                    store => {
                        let sink = gpu.allocate((GPU_GROUPS * GPU_GROUP_SIZE) as usize)?;
                        let buffers: Vec<_> = [sink].into_iter().chain(store.map(|store| store.buffer)).collect();
                        vec![Launch::new(gpu.compile(&kernel(rng, deal)?)?, GPU_GROUPS, &buffers, &[])]
                    }
                };
                Source::Gpu(gpu, launches)
            }
        }))
    }

    /// The words of one round.
    pub fn words_per_round(&self) -> f64 {
        let places = match &self.0 {
            Source::Cpu(cpu, ..) => cpu.threads() as f64 * f64::from(CPU_PLACES_PER_THREAD),
            Source::Gpu(..) => f64::from(GPU_GROUPS * GPU_GROUP_SIZE * GPU_PLACES_PER_THREAD),
        };
        places * (4 * OPENING_BLOCKS) as f64
    }

    /// Returns when the device has drawn `rounds` rounds.
    pub fn draw(&mut self, rounds: u64) -> Result<()> {
        match &mut self.0 {
            Source::Cpu(cpu, rng, banks) => {
                let round = |bank: &mut Option<Bank>, time| match bank {
                    Some(bank) => {
                        (0..CPU_PLACES_PER_THREAD / CPU_BANK_PLACES).for_each(|_| bank.fill(OPENING_BLOCKS as u32))
                    }
                    None => cpu.run(Round(*rng, time as u32)),
                };
                cpu.install(|| banks.par_iter_mut().for_each(|bank| (0..rounds).for_each(|time| round(bank, time))));
                Ok(())
            }
            Source::Gpu(gpu, launches) => {
                gpu.repeat(launches, 0..rounds as u32)?;
                gpu.finish()
            }
        }
    }
}

/// All of a place's words folded into one, so that none can be optimised away.
#[inline(always)]
fn folded<W: Word>(moment: Moment<W>, place: W, supplied: Option<[[W; 4]; OPENING_BLOCKS]>) -> W {
    let mut sum = place;
    for [a, b, c, d] in match supplied {
        Some(blocks) => blocks,
        None => moment.stream(Purpose::Sweep(0), place >> 10, place).opening(),
    } {
        sum = sum ^ a ^ b ^ c ^ d;
    }
    sum
}

struct Round(Rng, u32);

impl Task for Round {
    #[inline(always)]
    fn run<W: Lanes>(self, zero: W) {
        let moment = black_box(self.0).moment(self.1, zero);
        let places = (0..CPU_PLACES_PER_THREAD).step_by(W::COUNT);
        if moment.rounds == ROUNDS {
            for first in places {
                black_box(folded(Moment { rounds: ROUNDS, ..moment }, zero.ramp(first), None));
            }
        } else {
            for first in places {
                black_box(folded(moment, zero.ramp(first), None));
            }
        }
    }
}

fn kernel(rng: Rng, deal: Option<Deal>) -> Result<Kernel> {
    Kernel::record("generate", GPU_GROUP_SIZE, |k| {
        let (sink, store, [time, key_low, key_high]) = (k.buffer(), Tap::bind(k, deal), k.arguments());
        let moment = Moment { key: [key_low, key_high], time, rounds: rng.rounds() };
        let (first, sum, tap) =
            (k.index() * GPU_PLACES_PER_THREAD, k.variable(time), Tap::open(k, store, || k.index()));
        k.for_range(first, first + GPU_PLACES_PER_THREAD, 1, |place| {
            sum.set(sum.get() ^ folded(moment, place, tap.opening()));
        });
        tap.close(k, || k.constant(1));
        sink.store(k.index(), 0, sum.get());
    })
}
