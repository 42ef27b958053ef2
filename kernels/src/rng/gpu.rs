//! Generators with state on a GPU. A held one runs in the registers of its place's thread. A wheel runs in the
//! memory of a work-group, as many words at once as its shortest lag allows.

use super::algorithms::HELD_WORDS;
use super::{Deal, OPENING_BLOCKS, Supply};
use crate::backend::{Buffer, Gpu, Launch, MAX_GROUPS, pieces};
use crate::record::{Array, Kernel, Recorder, Value, Variable};
use crate::{Divisor, Error, Result, Word};

/// The rounds of a wheel in one launch.
const LAUNCH_ROUNDS: u32 = 1 << 14;

/// A [`Deal`] in device memory: its states, and then its buffer.
#[derive(Clone)]
pub(crate) struct Store {
    pub buffer: Buffer,
    /// What must be launched before each pass.
    pub fills: Vec<Launch>,
}

impl Store {
    pub fn new((deal, states): (Deal, Vec<u32>), gpu: &mut dyn Gpu) -> Result<Self> {
        if deal.words() as u64 > gpu.limits().buffer_words.min(1 << 31) {
            return Err(Error::Device(format!(
                "{} needs more than the device's largest buffer for this case; lower --size or --runs",
                deal.algorithm
            )));
        }
        let (buffer, mut fills) = (gpu.allocate(deal.words())?, Vec::new());
        gpu.write(buffer, &states)?;
        if let Some(lag) = deal.algorithm.shortest_lag() {
            let program = gpu.compile(&fill_kernel(&deal, lag)?)?;
            for rows in pieces(0..deal.rows, MAX_GROUPS) {
                fills.extend(pieces(0..4 * deal.blocks * deal.width, lag * LAUNCH_ROUNDS).map(|words| {
                    Launch::new(
                        program,
                        rows.len() as u32,
                        &[buffer],
                        &[0, rows.start, words.start, words.len() as u32],
                    )
                }));
            }
        }
        Ok(Self { buffer, fills })
    }
}

/// Each work-group turns the wheel of one row, in a ring of its own memory, for a stretch of the row's words.
fn fill_kernel(deal: &Deal, lag: u32) -> Result<Kernel> {
    let (length, threads) = (deal.algorithm.words() as u32, lag.next_multiple_of(32));
    let last = (length + lag).next_power_of_two() - 1;
    Kernel::record("fill", threads, |k| {
        let (memory, ring, [_, first_row, first_word, words]) = (k.buffer(), k.shared(last + 1), k.arguments());
        let (row, thread, end) = (first_row + k.group(), k.thread(), k.constant(length));
        k.for_range(thread, end, threads, |word| ring.store(word, 0, memory.load(row * length + word, 0)));
        k.barrier();
        k.for_range(k.constant(0), words, lag, |done| {
            let number = done + thread;
            k.when(number.below(words.min(done + lag)), || {
                let (word, output) = deal.algorithm.turn(|lag| ring.load((number + (length - lag)) & last, 0));
                ring.store((number + length) & last, 0, word);
                let (plane, place) = Divisor::new(deal.width).divide(first_word + number);
                memory.store(plane * deal.places() + row * deal.width + place, deal.state_words() as u32, output);
            });
            k.barrier();
        });
        k.for_range(thread, end, threads, |word| {
            memory.store(row * length + word, 0, ring.load((words + word) & last, 0));
        });
    })
}

/// The blocks of one place in a kernel, if they come from a [`Store`].
pub(crate) struct Tap<'k>(Option<Place<'k>>);

struct Place<'k> {
    deal: Deal,
    memory: Array<'k>,
    number: Value<'k>,
    /// Nothing, for a wheel.
    state: Vec<Variable<'k>>,
}

impl<'k> Tap<'k> {
    /// Declares the store as the kernel's next buffer, if there is one.
    pub fn bind(k: &'k Recorder, deal: Option<Deal>) -> Option<(Deal, Array<'k>)> {
        deal.map(|deal| (deal, k.buffer()))
    }

    /// Takes up the state of the place with this number.
    pub fn open(k: &'k Recorder, store: Option<(Deal, Array<'k>)>, number: impl FnOnce() -> Value<'k>) -> Self {
        Self(store.map(|(deal, memory)| {
            let (number, held) = (number(), if deal.algorithm.is_wheel() { 0 } else { deal.algorithm.words() });
            let state = (0..held as u32).map(|word| k.variable(memory.load(number, word * deal.places()))).collect();
            Place { deal, memory, number, state }
        }))
    }

    /// The next block, which is number `draw` of the pass.
    pub fn next(&self, draw: Value<'k>) -> Option<[Value<'k>; 4]> {
        let Place { deal, memory, number, state } = self.0.as_ref()?;
        if state.is_empty() {
            let first = Divisor::new(deal.blocks).divide(draw).1 * (4 * deal.places()) + *number;
            return Some([0, 1, 2, 3].map(|word| memory.load(first, deal.state_words() as u32 + word * deal.places())));
        }
        let mut words: [_; HELD_WORDS] = std::array::from_fn(|word| state.get(word).map_or(draw, Variable::get));
        let block = deal.algorithm.block(&mut words);
        state.iter().zip(words).for_each(|(variable, word)| variable.set(word));
        Some(block)
    }

    /// Puts the state back, where a condition holds.
    pub fn close(&self, k: &'k Recorder, condition: impl FnOnce() -> Value<'k>) {
        if let Some(Place { deal, memory, number, state }) = &self.0 {
            k.when(condition(), || {
                (0..).zip(state).for_each(|(word, held)| memory.store(*number, word * deal.places(), held.get()));
            });
        }
    }
}

impl<'k> Supply<Value<'k>> for Tap<'k> {
    fn opening(&self) -> Option<[[Value<'k>; 4]; OPENING_BLOCKS]> {
        let number = self.0.as_ref()?.number;
        (0..OPENING_BLOCKS as u32)
            .map(|draw| self.next(number.splat(draw)))
            .collect::<Option<Vec<_>>>()?
            .try_into()
            .ok()
    }

    fn block(&self, draw: Value<'k>, _: Value<'k>) -> Option<[Value<'k>; 4]> {
        self.next(draw)
    }
}
