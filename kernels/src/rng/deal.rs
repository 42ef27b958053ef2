//! How the streams of a generator with state are dealt to places.

use super::{Algorithm, Rng};
use crate::backend::{Cpu, Engine, host_memory};
use crate::{Error, Result};

/// Some rows of places, which one piece of memory serves. Their places are numbered row after row.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Deal {
    pub algorithm: Algorithm,
    pub rows: u32,
    /// The places in a row.
    pub width: u32,
    /// The blocks that a wheel makes for each place in a pass.
    pub blocks: u32,
}

/// The first states of all the rows of a case.
pub(crate) struct Starts {
    pub deal: Deal,
    states: Vec<u32>,
}

impl Deal {
    /// The deal of a case, unless its numbers come by counter.
    pub fn new(rng: Rng, rows: u64, width: u32, blocks: u32) -> Result<Option<Self>> {
        if rng.is_counted() {
            Ok(None)
        } else if rows * u64::from(width) < 1 << 31 {
            Ok(Some(Self { algorithm: rng.algorithm, rows: rows as u32, width, blocks }))
        } else {
            Err(Error::Input("a generator with state serves fewer than 2^31 places; lower --size or --runs".into()))
        }
    }

    pub fn places(&self) -> u32 {
        self.rows * self.width
    }

    /// The words of state in a row.
    fn row_words(&self) -> usize {
        self.algorithm.words() * if self.algorithm.is_wheel() { 1 } else { self.width as usize }
    }

    pub fn state_words(&self) -> usize {
        self.rows as usize * self.row_words()
    }

    /// Those, and the words of a buffer for a whole pass, as a GPU has it.
    pub fn words(&self) -> usize {
        let buffer = if self.algorithm.is_wheel() { 4 * self.blocks as usize * self.places() as usize } else { 0 };
        self.state_words() + buffer
    }

    /// The words that it takes on a device.
    pub fn words_on(&self, engine: &Engine) -> usize {
        if let Engine::Cpu(_) = engine { self.state_words() } else { self.words() }
    }

    /// Works out the first states.
    pub fn start(self, rng: Rng, host: &Cpu) -> Result<Starts> {
        if 16 * self.state_words() as u64 > host_memory() {
            return Err(Error::Device("the generator's states do not fit main memory; lower --size or --runs".into()));
        }
        let streams = self.state_words() / self.algorithm.words();
        Ok(Starts { deal: self, states: host.install(|| rng.states(streams)) })
    }
}

impl Starts {
    /// The deal of some rows, and their states: wheel after wheel, or else the first word of all places, then the
    /// second, and so on.
    pub fn of(&self, rows: impl Iterator<Item = u32>) -> (Deal, Vec<u32>) {
        let (length, words) = (self.deal.row_words(), self.deal.algorithm.words());
        let states: Vec<_> = rows.flat_map(|row| &self.states[row as usize * length..][..length]).copied().collect();
        let deal = Deal { rows: (states.len() / length) as u32, ..self.deal };
        if deal.algorithm.is_wheel() {
            return (deal, states);
        }
        (deal, (0..words).flat_map(|word| states[word..].iter().step_by(words)).copied().collect())
    }
}
