//! One stream of a generator, on the host.

use super::Algorithm;
use super::algorithms::HELD_WORDS;
use crate::Scalar;
use crate::backend::{InstructionSet, Lanes, MAX_LANES, Task};

/// The words that a [`Sequence`] makes at a time.
const TURN: usize = 1024;

/// A stream that is read in order.
pub struct Sequence {
    algorithm: Algorithm,
    state: Vec<u32>,
    /// Its outputs are ready, but for so many that are used up.
    line: Line,
    used: usize,
}

impl Sequence {
    /// From a state of [`Algorithm::words`] words. A wheel's oldest comes first.
    pub fn new(algorithm: Algorithm, state: &[u32]) -> Self {
        Self { algorithm, state: state.into(), line: Line::default(), used: TURN }
    }

    /// Overwrites `words` with its next ones.
    pub fn fill(&mut self, mut words: &mut [u32]) {
        while !words.is_empty() {
            if self.used == TURN {
                self.turn();
            }
            let part;
            (part, words) = words.split_at_mut(words.len().min(TURN - self.used));
            part.copy_from_slice(&self.line.outputs[self.used..][..part.len()]);
            self.used += part.len();
        }
    }

    fn turn(&mut self) {
        let Self { algorithm, ref mut state, ref mut line, .. } = *self;
        if algorithm.is_wheel() {
            line.turn(algorithm, InstructionSet::widest(), state, TURN);
        } else {
            let mut held: [_; HELD_WORDS] = std::array::from_fn(|word| Scalar(state[word.min(state.len() - 1)]));
            line.outputs.resize(TURN, 0);
            line.outputs.as_chunks_mut().0.fill_with(|| algorithm.block(&mut held).map(|word| word.0));
            state.iter_mut().zip(held).for_each(|(word, held)| *word = held.0);
        }
        self.used = 0;
    }
}

/// A wheel rolled out: its state and the words that follow, and their outputs. Both have room for lanes to overhang.
#[derive(Default)]
pub(super) struct Line {
    pub words: Vec<u32>,
    pub outputs: Vec<u32>,
}

impl Line {
    /// Moves a wheel's state on by so many words.
    pub fn turn(&mut self, algorithm: Algorithm, instructions: InstructionSet, state: &mut [u32], words: usize) {
        self.words.resize(state.len() + words + MAX_LANES, 0);
        self.outputs.resize(words + MAX_LANES, 0);
        self.words[..state.len()].copy_from_slice(state);
        instructions.run(Turn(algorithm, self));
        state.copy_from_slice(&self.words[words..][..state.len()]);
    }
}

struct Turn<'a>(Algorithm, &'a mut Line);

impl Task for Turn<'_> {
    #[inline(always)]
    fn run<W: Lanes>(self, zero: W) {
        let (algorithm, length, words, outputs) =
            (self.0, self.0.words(), &mut self.1.words[..], &mut self.1.outputs[..]);
        for done in (0..outputs.len() - MAX_LANES).step_by(W::COUNT) {
            let (word, output) = algorithm.turn(
                #[inline(always)]
                |lag| zero.load(&words[length + done - lag as usize..]),
            );
            word.store(&mut words[length + done..]);
            output.store(&mut outputs[done..]);
        }
    }
}
