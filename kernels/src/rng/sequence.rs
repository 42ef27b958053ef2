//! One stream of a generator, on the host.

use super::Algorithm;
use super::algorithms::HELD_WORDS;
use crate::Scalar;
use crate::backend::{InstructionSet, Lanes, MAX_LANES, Task};

/// A stream that is read in order.
pub struct Sequence {
    algorithm: Algorithm,
    instructions: InstructionSet,
    /// The state. A wheel's is followed by room for its next turn.
    line: Vec<u32>,
    /// The words of one turn with room for lanes to overhang, and how many of them are used up.
    ready: Vec<u32>,
    used: usize,
}

impl Sequence {
    /// From a state of [`Algorithm::words`] words. A wheel's oldest comes first.
    pub fn new(algorithm: Algorithm, state: &[u32]) -> Self {
        let turn = if algorithm.is_wheel() { algorithm.words() } else { 256 };
        let line = [state, &vec![0; state.len() + MAX_LANES]].concat();
        Self { algorithm, instructions: InstructionSet::widest(), line, ready: vec![0; turn + MAX_LANES], used: turn }
    }

    pub(super) fn using(self, instructions: InstructionSet) -> Self {
        Self { instructions, ..self }
    }

    /// Overwrites `words` with its next ones.
    pub fn fill(&mut self, mut words: &mut [u32]) {
        let turn = self.ready.len() - MAX_LANES;
        while !words.is_empty() {
            if self.used == turn {
                self.turn(turn);
                self.used = 0;
            }
            let part;
            (part, words) = words.split_at_mut(words.len().min(turn - self.used));
            part.copy_from_slice(&self.ready[self.used..][..part.len()]);
            self.used += part.len();
        }
    }

    fn turn(&mut self, words: usize) {
        let Self { algorithm, line, ready, .. } = self;
        if algorithm.is_wheel() {
            self.instructions.run(Turn { algorithm: *algorithm, line, outputs: ready, words });
            line.copy_within(words..2 * words, 0);
        } else {
            let mut state: [_; HELD_WORDS] = std::array::from_fn(|word| Scalar(line[word]));
            ready[..words].as_chunks_mut().0.fill_with(|| algorithm.block(&mut state).map(|word| word.0));
            line[..HELD_WORDS].copy_from_slice(&state.map(|word| word.0));
        }
    }
}

/// Carries on a wheel's `line` for so many words. It and the `outputs` need room for lanes to overhang.
pub(super) struct Turn<'a> {
    pub algorithm: Algorithm,
    pub line: &'a mut [u32],
    pub outputs: &'a mut [u32],
    pub words: usize,
}

impl Task for Turn<'_> {
    #[inline(always)]
    fn run<W: Lanes>(self, zero: W) {
        let (length, Self { algorithm, line, outputs, words }) = (self.algorithm.words(), self);
        for done in (0..words).step_by(W::COUNT) {
            let (word, output) = algorithm.turn(
                #[inline(always)]
                |lag| zero.load(&line[length + done - lag as usize..]),
            );
            word.store(&mut line[length + done..]);
            output.store(&mut outputs[done..]);
        }
    }
}
