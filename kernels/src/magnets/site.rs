//! One site of a sample with its bonds, and how a rule sees it in one leaf.

use super::swaps::Books;
use super::{BOOKS, FIXED, Layout, MAX_BONDS, Magnet, SPIN_WORDS, STATE, Site};
use crate::Floats;
use crate::passes::Thread;
use crate::rng::{STRETCHES, Stream, wait};

/// What every pass knows.
#[derive(Clone)]
pub(super) struct Frame<M> {
    pub layout: Layout,
    pub rule: M,
    /// The couplings along each step, or else where their planes begin.
    pub couplings: Result<[u32; MAX_BONDS / 2], u32>,
    /// The heat of all systems, or else the books that have each one's.
    pub heat: Result<[u32; 2], Books>,
    /// From a spin to the copy that its neighbours see, which only a planted fault has.
    pub stale: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Seat<W> {
    pub sample: W,
    pub site: [W; 3],
    pub number: W,
    pub spot: W,
    /// By bond.
    pub around: [W; MAX_BONDS],
    couplings: [W; MAX_BONDS],
}

/// Where an update's random words come from.
#[derive(Clone, Copy)]
pub(super) enum Luck<W> {
    Stream(Stream<W>),
    Given([W; 4]),
}

pub(super) struct View<'a, W, M, T> {
    pub frame: &'a Frame<M>,
    pub thread: &'a T,
    pub seat: &'a Seat<W>,
    pub leaf: W,
    /// The leaf's bit that the rule sees as the lowest.
    pub bit: W,
    pub luck: Luck<W>,
}

impl<M: Magnet> Frame<M> {
    /// The words of all spins.
    #[inline(always)]
    pub fn words(&self) -> u32 {
        self.layout.leaves * M::WORDS as u32 * self.layout.spots()
    }

    #[inline(always)]
    pub fn seat<W: Floats>(&self, thread: &impl Thread<W>, sample: W, site: [W; 3]) -> Seat<W> {
        let (layout, zero) = (&self.layout, sample.splat(0));
        let (colour, number) = ((site[0] ^ site[1] ^ site[2]) & 1, layout.number(site));
        let origin = layout.origin(sample);
        let spot = origin + layout.offset(colour, number);
        let mut seat = Seat { sample, site, number, spot, around: [spot; MAX_BONDS], couplings: [zero; MAX_BONDS] };
        // What a step back and a step ahead along each axis add to a site's number.
        let (mut moves, mut stride) = ([[zero; 2]; 3], 1u32);
        for axis in 0..3 {
            let last = layout.size[axis] - 1;
            moves[axis] = [
                site[axis].if_zero(zero + last * stride, zero - stride),
                (site[axis] ^ last).if_zero(zero - last * stride, zero + stride),
            ];
            stride *= layout.size[axis];
        }
        for bond in 0..MAX_BONDS {
            if bond < 2 * layout.steps.len() {
                let (step, is_ahead) = (bond / 2, bond % 2);
                let (there, colour) = match step {
                    2 | 3 if layout.has_diagonals() => (moves[0][is_ahead] + moves[1][is_ahead ^ (step % 2)], colour),
                    _ => (moves[step % 3][is_ahead], colour ^ 1),
                };
                seat.around[bond] = origin + layout.offset(colour, number + there);
                let owner = if is_ahead == 1 { spot } else { seat.around[bond] };
                seat.couplings[bond] = match self.couplings {
                    Ok(uniform) => zero + uniform[step],
                    Err(start) => thread.load(FIXED, owner, start + step as u32 * layout.spots()),
                };
            }
        }
        seat
    }

    #[inline(always)]
    pub fn store<W: Floats>(&self, thread: &impl Thread<W>, leaf: W, spot: W, spin: [W; SPIN_WORDS]) {
        let spots = self.layout.spots();
        for (word, &value) in spin.iter().enumerate().take(M::WORDS) {
            thread.store(STATE, leaf * (M::WORDS as u32 * spots) + spot, word as u32 * spots, value);
        }
    }

    #[inline(always)]
    pub fn update<W: Floats>(&self, thread: &impl Thread<W>, seat: &Seat<W>, leaf: W, luck: Luck<W>) {
        let spin = self.rule.update(&View { frame: self, thread, seat, leaf, bit: leaf.splat(0), luck });
        self.store(thread, leaf, seat.spot, spin);
    }
}

/// The tables of waits come first among the fixed words.
#[inline(always)]
pub(super) fn waited<W: Floats>(thread: &impl Thread<W>, random: W) -> W {
    wait(
        random,
        #[inline(always)]
        |table, index| thread.look_up(FIXED, index, (table * STRETCHES) as u32),
    )
}

impl<W: Floats, M: Magnet, T: Thread<W>> View<'_, W, M, T> {
    #[inline(always)]
    fn load(&self, spot: W, offset: u32) -> [W; SPIN_WORDS] {
        let (spots, mut offsets) = (self.frame.layout.spots(), [offset; SPIN_WORDS]);
        for word in 1..M::WORDS {
            offsets[word] = offsets[word - 1] + spots;
        }
        let found = self.thread.load_each(STATE, self.leaf * (M::WORDS as u32 * spots) + spot, offsets, M::WORDS);
        if M::WORDS == 1 { [found[0] >> self.bit; SPIN_WORDS] } else { found }
    }
}

impl<W: Floats, M: Magnet, T: Thread<W>> Site<W> for View<'_, W, M, T> {
    #[inline(always)]
    fn own(&self) -> [W; SPIN_WORDS] {
        self.load(self.seat.spot, 0)
    }

    #[inline(always)]
    fn bonds(&self) -> usize {
        2 * self.frame.layout.steps.len()
    }

    #[inline(always)]
    fn neighbour(&self, bond: usize) -> [W; SPIN_WORDS] {
        self.load(self.seat.around[bond], self.frame.stale)
    }

    #[inline(always)]
    fn coupling(&self, bond: usize) -> W {
        self.seat.couplings[bond]
    }

    #[inline(always)]
    fn coordinates(&self) -> [W; 3] {
        self.seat.site
    }

    #[inline(always)]
    fn bits(&self) -> u32 {
        self.frame.layout.bits
    }

    #[inline(always)]
    fn heat(&self, bit: u32, word: usize) -> W {
        let Layout { bits, samples, .. } = self.frame.layout;
        match self.frame.heat {
            Ok(heat) => self.leaf.splat(heat[word]),
            Err(books) => {
                let first = (self.leaf * bits + self.bit) * samples + self.seat.sample;
                self.thread.load(BOOKS, first, books.heats[word] + bit * samples)
            }
        }
    }

    #[inline(always)]
    fn block(&self, number: u32) -> [W; 4] {
        match &self.luck {
            Luck::Stream(stream) => stream.block(self.leaf.splat(number)),
            Luck::Given(block) => *block,
        }
    }

    #[inline(always)]
    fn wait(&self, random: W) -> W {
        waited(self.thread, random)
    }
}
