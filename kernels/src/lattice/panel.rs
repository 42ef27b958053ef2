//! The words that a lattice's bundles draw, without the lattice.

use std::cell::RefCell;

use super::layout::BAND;
use super::{Layout, Scheme};
use crate::backend::Cpu;
use crate::rng::{Bank, OPENING_BLOCKS, Purpose, Rng, Supply, Till};
use crate::{Result, Scalar};

/// A checkerboard of some runs, each some bundles wide and high.
pub struct Panel {
    rng: Rng,
    layout: Layout,
    bank: Option<Bank>,
    time: u32,
}

impl Panel {
    /// The words that a bundle draws in a sweep, unless a site stays undecided for long.
    pub const WORDS: usize = 2 * 4 * OPENING_BLOCKS;

    /// At the start of its trajectory.
    pub fn new(rng: Rng, runs: u32, [columns, bands]: [u32; 2], host: &Cpu) -> Result<Self> {
        let layout = Layout::new([64 * columns, BAND * bands], runs, Scheme::Checkerboard);
        let starts = layout.deal(rng)?.map(|deal| deal.start(rng, host)).transpose()?;
        let bank = starts.map(|starts| Bank::new(starts.of(0..starts.deal.rows), host.instructions));
        Ok(Self { rng, layout, bank, time: 0 })
    }

    /// The words of the next sweep, by run, band, column and colour, and then in the order of their drawing.
    pub fn sweep(&mut self) -> Vec<u32> {
        let (zero, bundles) = (Scalar(0), self.layout.bundles() as u32);
        let mut words = vec![0; self.layout.workers() as usize * Self::WORDS];
        for colour in 0..2 {
            let bank = self.bank.as_mut().map(RefCell::new);
            for (first, words) in (0..).zip(words.chunks_mut(Self::WORDS)) {
                let [system, place] = [first / bundles, first % bundles].map(Scalar);
                let counted =
                    || self.rng.moment(self.time, zero).stream(Purpose::Sweep(colour), system, place).opening();
                let blocks = Till { bank: bank.as_ref(), first, zero }.opening().unwrap_or_else(counted);
                words[colour * Self::WORDS / 2..]
                    .iter_mut()
                    .zip(blocks.as_flattened())
                    .for_each(|(copy, word)| *copy = word.0);
            }
        }
        self.time += 1;
        words
    }
}
