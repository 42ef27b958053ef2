//! Clusters of neighbouring particles, found by flooding a word of sites at a time.

use std::collections::VecDeque;

use spincheck_kernels::Bits;

use super::geometry::Geometry;

/// A cluster of at least this many particles is condensed. Smaller ones make up the vapour.
const CONDENSED: u64 = 32;

pub(super) struct Clusters {
    /// The sizes of the condensed ones.
    pub sizes: Vec<u64>,
    /// The particles of the vapour, and the sites open to it: those that are free, and touch no condensed cluster.
    pub vapour: f64,
    pub open_sites: f64,
}

struct Flood<'a> {
    geometry: Geometry,
    bits: &'a Bits,
    /// By word: the particles not yet reached, and those whose neighbours have yet to be looked at.
    left: Vec<u32>,
    fresh: Vec<u32>,
    queue: VecDeque<usize>,
}

impl Flood<'_> {
    /// Gives `visit` the words and the bits of the neighbours of some sites of one word.
    #[inline]
    fn around(geometry: Geometry, bits: &Bits, word: usize, sites: u32, mut visit: impl FnMut(usize, u32)) {
        let length = bits.width().div_ceil(32) as usize;
        let ([y, z], column, top) = (geometry.place((word / length) as u32), word % length, (bits.width() - 1) % 32);
        let (before, first) = if column == 0 { (length - 1, top) } else { (column - 1, 31) };
        let (after, last) = if column == length - 1 { (0, top) } else { (column + 1, 31) };
        for &step in geometry.steps() {
            let row = geometry.moved([0, y, z], step).0 as usize * length;
            let (within, across) = match step[0] {
                0 => (sites, (column, 0)),
                1 => (sites << 1 & bits.live(column), (after, sites >> last)),
                _ => (sites >> 1, (before, (sites & 1) << first)),
            };
            visit(row + column, within);
            if across.1 != 0 {
                visit(row + across.0, across.1);
            }
        }
    }

    fn reach(&mut self, word: usize, sites: u32) {
        let found = sites & self.left[word];
        if found != 0 {
            if self.fresh[word] == 0 {
                self.queue.push_back(word);
            }
            (self.left[word], self.fresh[word]) = (self.left[word] ^ found, self.fresh[word] | found);
        }
    }

    /// The size of a particle's cluster. Its first few members are added to `members`.
    fn cluster(&mut self, word: usize, particle: u32, members: &mut Vec<(usize, u32)>) -> u64 {
        let mut size = 0;
        self.reach(word, particle);
        while let Some(word) = self.queue.pop_front() {
            let sites = std::mem::take(&mut self.fresh[word]);
            members.extend((size < CONDENSED).then_some((word, sites)));
            size += u64::from(sites.count_ones());
            Self::around(self.geometry, self.bits, word, sites, |word, sites| self.reach(word, sites));
        }
        size
    }
}

pub(super) fn of(geometry: Geometry, bits: &Bits, fixed: Option<&Bits>, run: u32) -> Clusters {
    let (mut condensed, mut sizes, mut members, mut vapour) = (bits.run(run).to_vec(), Vec::new(), Vec::new(), 0);
    let mut flood =
        Flood { geometry, bits, left: condensed.clone(), fresh: vec![0; condensed.len()], queue: VecDeque::new() };
    for word in 0..condensed.len() {
        while let left @ 1.. = flood.left[word] {
            members.clear();
            match flood.cluster(word, left & left.wrapping_neg(), &mut members) {
                size @ CONDENSED.. => sizes.push(size),
                size => {
                    vapour += size;
                    members.iter().for_each(|&(word, sites)| condensed[word] ^= sites);
                }
            }
        }
    }
    // The flood has left its own words clear.
    let mut closed = flood.left;
    for (word, &sites) in condensed.iter().enumerate().filter(|(_, sites)| **sites != 0) {
        closed[word] |= sites;
        Flood::around(geometry, bits, word, sites, |word, sites| closed[word] |= sites);
    }
    // A fixed site is closed too, and is no part of the vapour.
    for ((closed, &occupied), &fixed) in
        closed.iter_mut().zip(bits.run(run)).zip(fixed.map_or(&[][..], |fixed| fixed.run(run)))
    {
        vapour -= u64::from((occupied & fixed & !*closed).count_ones());
        *closed |= fixed;
    }
    Clusters { sizes, vapour: vapour as f64, open_sites: geometry.sites() - super::start::count(&closed) as f64 }
}
