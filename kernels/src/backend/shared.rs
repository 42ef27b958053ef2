//! Words that all cores use at once, as the threads of a GPU do. They keep to the rules of a
//! [`Thread`](crate::passes::Thread), so whole registers can move without atomics.

#![allow(unsafe_code)]

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::{Lanes, MAX_LANES};

#[derive(Clone, Copy)]
pub(crate) struct Shared<'a>(pub &'a [AtomicU32]);

#[inline(always)]
fn listed<W: Lanes>(lanes: W) -> [u32; MAX_LANES] {
    let mut words = [0; MAX_LANES];
    lanes.store(&mut words);
    words
}

impl Shared<'_> {
    /// The first lane's index, if there are several whose words lie side by side, and within the buffer at an offset.
    #[inline(always)]
    fn run<W: Lanes>(self, index: W, offset: u32) -> Option<usize> {
        let first = index.lane(0).0;
        let fits = first as usize + offset as usize + W::COUNT <= self.0.len();
        (W::COUNT > 1 && fits && !(index ^ index.ramp(first)).any()).then_some(first as usize)
    }

    /// The words at the first `count` of some ascending offsets. A lane that points beyond the end gets zero.
    #[inline(always)]
    pub fn load<W: Lanes, const N: usize>(self, index: W, offsets: [u32; N], count: usize) -> [W; N] {
        let mut found = [index; N];
        if let Some(first) = self.run(index, offsets[count - 1]) {
            for at in 0..count {
                let words = &self.0[first + offsets[at] as usize..][..W::COUNT];
                // SAFETY: they are words of the same layout, and no other core writes them in this pass.
                found[at] = index.load(unsafe { std::slice::from_raw_parts(words.as_ptr().cast(), W::COUNT) });
            }
        } else if W::COUNT == 1 || N == 1 && !(index ^ index.lane(0).0).any() {
            for at in 0..count {
                found[at] = index.splat(self.word((index.lane(0) + offsets[at]).0));
            }
        } else {
            let mut words = [[0; MAX_LANES]; N];
            self.gather(&listed(index)[..W::COUNT], &offsets[..count], &mut words);
            for at in 0..count {
                found[at] = index.load(&words[at]);
            }
        }
        found
    }

    #[inline(always)]
    fn word(self, index: u32) -> u32 {
        self.0.get(index as usize).map_or(0, |found| found.load(Relaxed))
    }

    #[inline(never)]
    fn gather(self, index: &[u32], offsets: &[u32], found: &mut [[u32; MAX_LANES]]) {
        for (words, &offset) in found.iter_mut().zip(offsets) {
            words.iter_mut().zip(index).for_each(|(word, index)| *word = self.word(index.wrapping_add(offset)));
        }
    }

    #[inline(always)]
    pub fn look_up<W: Lanes>(self, index: W, offset: u32) -> W {
        // SAFETY: as for a load.
        index.look_up(unsafe { &*self.0[offset as usize..][..32].as_ptr().cast() })
    }

    #[inline(always)]
    pub fn store<W: Lanes>(self, index: W, offset: u32, word: W, live: W) {
        match self.run(index, offset) {
            Some(first) => {
                let words = self.0[first + offset as usize..].as_ptr().cast_mut().cast();
                // SAFETY: they fit, atomics may change behind a shared reference, and no other core touches these.
                let words = unsafe { std::slice::from_raw_parts_mut(words, W::COUNT) };
                if (!live).any() { live.blend(word, word.load(words)) } else { word }.store(words);
            }
            None if W::COUNT == 1 => self.0[(index.lane(0) + offset).0 as usize].store(word.lane(0).0, Relaxed),
            None => self.scatter(&listed(index + offset), &listed(word), &listed(live)),
        }
    }

    #[inline(never)]
    fn scatter(self, index: &[u32; MAX_LANES], words: &[u32; MAX_LANES], live: &[u32; MAX_LANES]) {
        (0..MAX_LANES)
            .filter(|&lane| live[lane] != 0)
            .for_each(|lane| self.0[index[lane] as usize].store(words[lane], Relaxed));
    }

    #[inline(always)]
    pub fn fetch_add<W: Lanes>(self, index: W, word: W, live: W) -> W {
        index.load(&self.add(&listed(index), listed(word & live)))
    }

    /// Lanes with nothing to add are left out, and get zero.
    #[inline(never)]
    fn add(self, index: &[u32; MAX_LANES], mut words: [u32; MAX_LANES]) -> [u32; MAX_LANES] {
        for (word, &index) in words.iter_mut().zip(index).filter(|(word, _)| **word != 0) {
            *word = self.0[index as usize].fetch_add(*word, Relaxed);
        }
        words
    }
}
