//! Generators with state on the CPU. They fill a buffer behind one call, so no traversal is compiled once for each.

use std::cell::RefCell;

use super::algorithms::HELD_WORDS;
use super::{Algorithm, Deal, OPENING_BLOCKS, Sequence, Supply};
use crate::Scalar;
use crate::backend::{InstructionSet, Lanes, MAX_LANES, Task};

/// The generators of one [`Deal`], and the blocks that they made last.
pub(crate) struct Bank {
    deal: Deal,
    instructions: InstructionSet,
    /// One of the two is empty. Each word of the held states has a plane, with room for lanes to overhang.
    wheels: Vec<Sequence>,
    states: Vec<u32>,
    /// Each word of the blocks has a plane of `pitch` places.
    buffer: Vec<u32>,
    pitch: usize,
}

impl Bank {
    pub fn new((deal, states): (Deal, Vec<u32>), instructions: InstructionSet) -> Self {
        let (algorithm, places) = (deal.algorithm, deal.places() as usize);
        let mut bank =
            Self { deal, instructions, wheels: Vec::new(), states: Vec::new(), buffer: Vec::new(), pitch: 0 };
        if algorithm.is_wheel() {
            let wheel = |state| Sequence::new(algorithm, state).using(instructions);
            bank.wheels = states.chunks(algorithm.words()).map(wheel).collect();
        } else {
            bank.states = states.chunks(places).flat_map(|plane| [plane, &[0; MAX_LANES]]).flatten().copied().collect();
        }
        bank
    }

    /// Makes the next so many blocks of every place.
    pub fn fill(&mut self, blocks: u32) {
        let (places, width) = (self.deal.places() as usize, self.deal.width as usize);
        let pitch = if places == 1 { 1 } else { places.next_multiple_of(MAX_LANES) };
        if self.wheels.is_empty() {
            return self.step(0, &vec![1; pitch], blocks);
        }
        self.clear(pitch, blocks);
        let mut words = vec![0; 4 * blocks as usize * width];
        for (first, wheel) in (0..).step_by(width).zip(&mut self.wheels) {
            wheel.fill(&mut words);
            for (plane, words) in self.buffer.chunks_mut(pitch).zip(words.chunks(width)) {
                plane[first..].iter_mut().zip(words).for_each(|(copy, word)| *copy = *word);
            }
        }
    }

    /// Gives up the memory of those.
    pub fn release(&mut self) {
        self.buffer = Vec::new();
    }

    /// One of those, for the place in each lane.
    #[inline(always)]
    pub fn gather<W: Lanes>(&self, place: W, block: W) -> [W; 4] {
        let pitch = self.pitch as u32;
        // Idle lanes may ask for anything.
        let first = (block * (4 * pitch) + place).min(place.splat(self.buffer.len() as u32 - 3 * pitch - 1));
        let mut words = [first; 4];
        for (plane, word) in words.iter_mut().enumerate() {
            *word = first.gather(&self.buffer[plane * self.pitch..]);
        }
        words
    }

    /// Begins a pass in which places draw through a [`Till`].
    pub fn begin(&mut self) -> &mut Self {
        if !self.wheels.is_empty() {
            self.fill(self.deal.blocks);
        }
        self
    }

    /// The planes of some `blocks` from number `draw` on, for the places from `first` on.
    #[inline(never)]
    fn draw(&mut self, first: usize, wanted: &[u32], draw: u32, blocks: u32) -> (&[u32], usize) {
        if self.wheels.is_empty() {
            self.step(first, wanted, blocks);
            return (&self.buffer, self.pitch);
        }
        (&self.buffer[4 * (draw % self.deal.blocks) as usize * self.pitch + first..], self.pitch)
    }

    fn clear(&mut self, pitch: usize, blocks: u32) {
        self.pitch = pitch;
        self.buffer.resize(self.buffer.len().max(4 * blocks as usize * pitch + MAX_LANES), 0);
    }

    fn step(&mut self, first: usize, wanted: &[u32], blocks: u32) {
        self.clear(wanted.len(), blocks);
        let Self { deal: Deal { algorithm, .. }, ref mut states, ref mut buffer, .. } = *self;
        let steps =
            Steps { algorithm, states, first, wanted, buffer: &mut buffer[..4 * blocks as usize * wanted.len()] };
        if wanted.len() == 1 { steps.run(Scalar(0)) } else { self.instructions.run(steps) }
    }
}

/// Fills the planes of a buffer from the held states of some places.
struct Steps<'a> {
    algorithm: Algorithm,
    states: &'a mut [u32],
    first: usize,
    wanted: &'a [u32],
    buffer: &'a mut [u32],
}

impl Task for Steps<'_> {
    #[inline(always)]
    fn run<W: Lanes>(self, zero: W) {
        let Self { algorithm, states, first, wanted, buffer } = self;
        let (words, pitch) = (algorithm.words(), wanted.len());
        let plane = states.len() / words;
        for place in (0..pitch).step_by(W::COUNT) {
            let mut state = [zero; HELD_WORDS];
            for (word, held) in state.iter_mut().enumerate() {
                *held = zero.load(&states[word.min(words - 1) * plane + first + place..]);
            }
            for planes in buffer.chunks_exact_mut(4 * pitch) {
                for (plane, word) in algorithm.block(&mut state).into_iter().enumerate() {
                    word.store(&mut planes[plane * pitch + place..]);
                }
            }
            for (word, held) in state.into_iter().enumerate().filter(|(word, _)| *word < words) {
                let home = &mut states[word * plane + first + place..];
                zero.load(&wanted[place..]).if_zero(zero.load(home), held).store(home);
            }
        }
    }
}

/// Where the places in the lanes draw their blocks: at a bank, if there is one, from place number `first` on.
pub(crate) struct Till<'a, 'b, W> {
    pub bank: Option<&'a RefCell<&'b mut Bank>>,
    pub first: u32,
    pub zero: W,
}

impl<W: Lanes> Till<'_, '_, W> {
    #[inline(always)]
    fn draw<const N: usize>(&self, draw: u32, wanted: W) -> Option<[[W; 4]; N]> {
        let (mut bank, mut lanes, mut blocks) = (self.bank?.borrow_mut(), [0; MAX_LANES], [[self.zero; 4]; N]);
        wanted.store(&mut lanes);
        let (planes, pitch) = bank.draw(self.first as usize, &lanes[..W::COUNT], draw, N as u32);
        for (plane, word) in blocks.as_flattened_mut().iter_mut().enumerate() {
            *word = self.zero.load(&planes[plane * pitch..]);
        }
        Some(blocks)
    }
}

impl<W: Lanes> Supply<W> for Till<'_, '_, W> {
    #[inline(always)]
    fn opening(&self) -> Option<[[W; 4]; OPENING_BLOCKS]> {
        self.draw(0, self.zero + 1)
    }

    #[inline(always)]
    fn block(&self, draw: W, wanted: W) -> Option<[W; 4]> {
        Some(self.draw::<1>(draw.lane(0).0, wanted)?[0])
    }
}
