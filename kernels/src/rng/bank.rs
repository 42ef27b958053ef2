//! Generators with state on the CPU. They fill a buffer behind one call, so no traversal is compiled once for each.

use std::cell::RefCell;
use std::ops::Range;

use super::algorithms::HELD_WORDS;
use super::sequence::Line;
use super::{Algorithm, Deal, OPENING_BLOCKS, Supply};
use crate::Scalar;
use crate::backend::{InstructionSet, Lanes, MAX_LANES, Task};

/// At least so many places of a pass get their blocks at a time.
const WINDOW: usize = 128;

/// The generators of one [`Deal`], and the blocks that they made last.
pub(crate) struct Bank {
    deal: Deal,
    instructions: InstructionSet,
    /// Wheel after wheel. Or else each word has a plane, with room for lanes to overhang.
    states: Vec<u32>,
    line: Line,
    /// Each word of the blocks has a plane of `pitch` places, which begins with the first of the `window`.
    buffer: Vec<u32>,
    pitch: usize,
    window: Range<usize>,
}

impl Bank {
    pub fn new((deal, mut states): (Deal, Vec<u32>), instructions: InstructionSet) -> Self {
        if !deal.algorithm.is_wheel() {
            let planes = states.chunks(deal.places() as usize);
            states = planes.flat_map(|plane| [plane, &[0; MAX_LANES]]).flatten().copied().collect();
        }
        Self { deal, instructions, states, line: Line::default(), buffer: Vec::new(), pitch: 0, window: 0..0 }
    }

    /// Makes the next so many blocks of every place.
    pub fn fill(&mut self, blocks: u32) {
        self.fill_window(0..self.deal.places() as usize, blocks);
    }

    /// Gives up the memory of those.
    pub fn release(&mut self) {
        (self.buffer, self.line) = Default::default();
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

    /// The same for some places, which must be whole rows for wheels.
    fn fill_window(&mut self, window: Range<usize>, blocks: u32) {
        let Self {
            deal: Deal { algorithm, width, .. },
            instructions,
            ref mut states,
            ref mut line,
            ref mut buffer,
            ..
        } = *self;
        let (planes, width) = (4 * blocks as usize, width as usize);
        let pitch = if window.len() == 1 { 1 } else { window.len().next_multiple_of(MAX_LANES) };
        buffer.resize(planes * pitch + MAX_LANES, 0);
        if algorithm.is_wheel() {
            let wheels = states.chunks_mut(algorithm.words()).skip(window.start / width);
            for (first, state) in (0..window.len()).step_by(width).zip(wheels) {
                line.turn(algorithm, instructions, state, planes * width);
                for (plane, words) in buffer.chunks_exact_mut(pitch).zip(line.outputs.chunks_exact(width)).take(planes)
                {
                    // Small systems have a word in a row, which is not worth a call.
                    match words {
                        &[word] => plane[first] = word,
                        _ => plane[first..][..width].copy_from_slice(words),
                    }
                }
            }
        } else {
            let buffer = &mut buffer[..planes * pitch];
            Steps { algorithm, states, first: window.start, pitch, wanted: None, buffer }.on(instructions);
        }
        (self.pitch, self.window) = (pitch, window);
    }

    /// The planes of a pass's blocks, from the place `first` on. A pass asks for its places in order.
    #[inline(never)]
    fn opening(&mut self, first: usize) -> (&[u32], usize) {
        if first == 0 || first == self.window.end {
            let Deal { algorithm, width, blocks, .. } = self.deal;
            // No vector of places may straddle two windows.
            let rows = (MAX_LANES >> width.trailing_zeros()).max(1) * width as usize;
            let (unit, blocks) = if algorithm.is_wheel() { (rows, blocks) } else { (MAX_LANES, OPENING_BLOCKS as u32) };
            self.fill_window(first..(first + WINDOW.next_multiple_of(unit)).min(self.deal.places() as usize), blocks);
        }
        (&self.buffer[first - self.window.start..], self.pitch)
    }

    /// Writes the planes of a later block, for the places that want it.
    #[inline(never)]
    fn later(&mut self, first: usize, draw: u32, wanted: &[u32], buffer: &mut [u32]) {
        let Self { deal: Deal { algorithm, blocks, .. }, instructions, ref mut states, .. } = *self;
        if !algorithm.is_wheel() {
            return Steps { algorithm, states, first, pitch: wanted.len(), wanted: Some(wanted), buffer }
                .on(instructions);
        }
        for (plane, words) in (4 * (draw % blocks) as usize..).zip(buffer.chunks_mut(wanted.len())) {
            words.copy_from_slice(&self.buffer[plane * self.pitch + first - self.window.start..][..wanted.len()]);
        }
    }
}

/// Fills the planes of a buffer from the held states of some places.
struct Steps<'a> {
    algorithm: Algorithm,
    states: &'a mut [u32],
    first: usize,
    pitch: usize,
    /// If it is given, a state stays as it was where this is zero.
    wanted: Option<&'a [u32]>,
    buffer: &'a mut [u32],
}

impl Steps<'_> {
    fn on(self, instructions: InstructionSet) {
        if self.pitch == 1 { self.run(Scalar(0)) } else { instructions.run(self) }
    }
}

impl Task for Steps<'_> {
    #[inline(always)]
    fn run<W: Lanes>(self, zero: W) {
        let Self { algorithm, states, first, pitch, wanted, buffer } = self;
        let (words, plane) = (algorithm.words(), states.len() / algorithm.words());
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
            let moves = wanted.map_or(
                zero + 1,
                #[inline(always)]
                |wanted| zero.load(&wanted[place..]),
            );
            for (word, held) in state.into_iter().enumerate().filter(|(word, _)| *word < words) {
                let home = &mut states[word * plane + first + place..];
                moves.if_zero(zero.load(home), held).store(home);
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
    fn load<const N: usize>(&self, (planes, pitch): (&[u32], usize)) -> [[W; 4]; N] {
        let mut blocks = [[self.zero; 4]; N];
        for (plane, word) in blocks.as_flattened_mut().iter_mut().enumerate() {
            *word = self.zero.load(&planes[plane * pitch..]);
        }
        blocks
    }
}

impl<W: Lanes> Supply<W> for Till<'_, '_, W> {
    #[inline(always)]
    fn opening(&self) -> Option<[[W; 4]; OPENING_BLOCKS]> {
        Some(self.load(self.bank?.borrow_mut().opening(self.first as usize)))
    }

    #[inline(always)]
    fn block(&self, draw: W, wanted: W) -> Option<[W; 4]> {
        let (mut bank, mut lanes, mut planes) = (self.bank?.borrow_mut(), [0; MAX_LANES], [0; 4 * MAX_LANES]);
        wanted.store(&mut lanes);
        bank.later(self.first as usize, draw.lane(0).0, &lanes[..W::COUNT], &mut planes[..4 * W::COUNT]);
        Some(self.load::<1>((&planes, W::COUNT))[0])
    }
}
