//! Parallel tempering, by trading temperatures.

use super::{BOOKS, Layout};
use crate::passes::{Arguments, Pass, Thread};
use crate::rng::{Moment, Purpose, ROUNDS};
use crate::spins::Ladder;
use crate::{Divisor, Floats};

/// The [`Tempering::weights`](crate::spins::Tempering::weights) of an energy that is summed in this unit.
pub fn energy_weights(unit: f64) -> [f64; 3] {
    [32, 16, 0].map(|shift| unit * 2f64.powi(shift))
}

/// Where each part of that buffer begins. Its first word belongs to `exact`.
#[derive(Clone, Copy)]
pub(super) struct Books {
    /// Each word of each system's heat, in the order that they lie in.
    pub heats: [u32; 2],
    /// The sheet that holds each system, in the order of the rungs.
    pub holders: u32,
    /// Three words for each system, of which its energy takes two.
    pub energies: u32,
    /// The ladder's own.
    pub ladder: u32,
}

impl Books {
    /// With their first words, given the heat of each rung.
    pub fn new(layout: &Layout, ladder: &Ladder, heats: &[[u32; 2]]) -> (Self, Vec<u32>) {
        let (&Layout { samples, replicas, rungs, .. }, mut words) = (layout, vec![0]);
        let mut add = |more: Vec<u32>| {
            words.extend(&more);
            (words.len() - more.len()) as u32
        };
        let stored = || 0..layout.leaves * layout.bits * samples;
        let heat =
            |word: usize| stored().map(|at| heats[(at / samples / replicas).min(rungs - 1) as usize][word]).collect();
        let books = Self {
            heats: [0, 1].map(|word| add(heat(word))),
            holders: add((0..layout.systems()).map(|at| at / samples).collect()),
            energies: add(vec![0; 3 * layout.systems() as usize]),
            ladder: add(ladder.fresh_books()),
        };
        (books, words)
    }
}

/// A round of swaps, of the pairs that begin at the rung of the first argument.
pub(super) struct Swaps {
    pub layout: Layout,
    pub ladder: Ladder,
    pub books: Books,
}

impl Pass for Swaps {
    const NAME: &'static str = "swap_magnets";
    const IS_WORTH_LANES: bool = false;

    fn extent(&self) -> (u32, u32) {
        (self.ladder.pairs(0) * self.layout.replicas * self.layout.samples, 16)
    }

    fn run<W: Floats>(&self, thread: &impl Thread<W>, number: W, moment: Moment<W>, [parity, ..]: Arguments<W>) {
        let (Self { layout, ladder, books }, zero) = (self, number.splat(0));
        let width = layout.replicas * layout.samples;
        let (pair, within) = Divisor::new(width).divide(number);
        let (rung, sample) = (pair * 2 + parity, layout.by_samples.divide(within).1);
        let trade = |[a, b]: [W; 2], offset: u32| {
            let words = [a, b].map(|index| thread.load(BOOKS, index, offset));
            thread.store(BOOKS, a, offset, words[1]);
            thread.store(BOOKS, b, offset, words[0]);
            words
        };
        thread.when(rung.if_less(zero + (layout.rungs - 1), zero + 1, zero), || {
            let cold = rung * width + within;
            let random = Moment { rounds: ROUNDS, ..moment }.stream(Purpose::Swap, zero, cold).block(zero)[0];
            let digits = |index, digit| match digit {
                0 => thread.load(BOOKS, index, books.energies + 1),
                1 => thread.load(BOOKS, index, books.energies) >> 16,
                _ => thread.load(BOOKS, index, books.energies) & 0xFFFF,
            };
            let load = |index, offset| thread.load(BOOKS, index, books.ladder + offset);
            let store = |index, offset, word| thread.store(BOOKS, index, books.ladder + offset, word);
            thread.when(ladder.swap([rung, cold], random, digits, (load, store)), || {
                let stored = trade([cold, cold + width], books.holders).map(|sheet| sheet * layout.samples + sample);
                for offset in books.heats {
                    trade(stored, offset);
                }
            });
        });
    }
}
