//! Where sites lie in memory: a word holds a *brick* of them, and bricks follow each other with x running fastest.

use super::Stencil;
use crate::rule::Neighbours;
use crate::{Divisor, Word};

#[derive(Clone)]
pub(crate) struct Shape<const D: usize> {
    pub size: [u32; D],
    /// The edges of a brick, which are powers of two.
    pub brick: [u32; D],
    /// Whether only the points with an even sum of coordinates are sites.
    pub sparse: bool,
    /// Whether coordinates wrap. If not, nothing may reach beyond the edges.
    pub periodic: bool,
    /// The bricks along each axis, and the words from one to the next.
    pub bricks: [u32; D],
    pub by_bricks: [Divisor; D],
    pub strides: [u32; D],
    pub run_words: u32,
    /// Where the sites of all runs end. Their anchors, or the marks of their fixed sites, follow.
    pub end: u32,
}

impl<const D: usize> Shape<D> {
    pub fn new(size: [u32; D], runs: u32, stencil: Stencil) -> Self {
        let brick = std::array::from_fn(|axis| stencil.brick()[axis]);
        let bricks: [u32; D] = std::array::from_fn(|axis| size[axis].div_ceil(brick[axis]));
        let (strides, run_words) =
            (std::array::from_fn(|axis| bricks[..axis].iter().product()), bricks.iter().product());
        let (sparse, by_bricks) = (stencil.is_sparse(D), bricks.map(Divisor::new));
        Self { size, brick, sparse, periodic: true, bricks, by_bricks, strides, run_words, end: run_words * runs }
    }

    /// The rows of bricks in a system.
    pub fn rows(&self) -> u32 {
        self.run_words / self.bricks[0]
    }

    /// A coordinate that is less than an edge too high, brought back into the system.
    #[inline(always)]
    pub fn wrap<W: Word>(&self, axis: usize, coordinate: W) -> W {
        if self.periodic { wrapped(coordinate, self.size[axis]) } else { coordinate }
    }

    /// A coordinate moved by a signed distance of at most an edge.
    #[inline(always)]
    pub fn shift<W: Word>(&self, axis: usize, coordinate: W, distance: W) -> W {
        let moved = coordinate + distance;
        if self.periodic { wrapped(moved, self.size[axis]).min(moved + self.size[axis]) } else { moved }
    }

    /// The site at `offset` from `origin`. If the lattice is sparse, two points along x stand for each site.
    #[inline(always)]
    pub fn site<W: Word>(&self, origin: [W; D], mut offset: [W; D]) -> [W; D] {
        if self.sparse {
            let mut parity = origin[0];
            for axis in 1..D {
                parity = parity ^ origin[axis] ^ offset[axis];
            }
            offset[0] = parity.splat(1).blend(parity, offset[0]);
        }
        for axis in 0..D {
            offset[axis] = self.wrap(axis, origin[axis] + offset[axis]);
        }
        offset
    }

    /// The word that holds a site.
    #[inline(always)]
    pub fn word<W: Word>(&self, system: W, site: &[W; D]) -> W {
        let mut word = system * self.run_words;
        for (axis, &coordinate) in site.iter().enumerate() {
            word = word + (coordinate >> self.brick[axis].ilog2()) * self.strides[axis];
        }
        word
    }

    /// In bricks that lie along rows: a site's word, its neighbours' words, and a byte each for its place in its word and
    /// those of its two neighbours along x. A word holds 2 to the power `shift` sites.
    #[inline(always)]
    pub fn neighbourhood<W: Word>(&self, system: W, site: [W; D], shift: u32) -> (W, Neighbours<W, D>, W) {
        let (row, x, width, last) = (self.row(system, &site), site[0], self.size[0], (1 << shift) - 1);
        let (word, before, after) = (row + (x >> shift), wrapped(x + (width - 1), width), wrapped(x + 1, width));
        let mut around = [[row + (before >> shift), row + (after >> shift)]; D];
        for axis in 1..D {
            around[axis] = self.across(word, axis, site[axis]);
        }
        (word, around, (x & last) | ((before & last) << 8) | ((after & last) << 16))
    }

    /// The first word of the row that holds a site.
    #[inline(always)]
    pub fn row<W: Word>(&self, system: W, site: &[W; D]) -> W {
        let mut word = system * self.run_words;
        for (&coordinate, stride) in site.iter().zip(self.strides).skip(1) {
            word = word + coordinate * stride;
        }
        word
    }

    /// The words before and after `word`, which is at `coordinate` along an axis other than x.
    #[inline(always)]
    pub fn across<W: Word>(&self, word: W, axis: usize, coordinate: W) -> [W; 2] {
        let (stride, last) = (self.strides[axis], self.size[axis] - 1);
        [
            coordinate.if_zero(word + last * stride, word - stride),
            (coordinate ^ last).if_zero(word - last * stride, word + stride),
        ]
    }

    /// A site and its nearest neighbours along the axes, each as its word and a mask of its bit.
    pub fn star<W: Word>(&self, system: W, site: [W; D]) -> Vec<(W, W)> {
        let moved = |axis, distance| {
            let mut moved = site;
            moved[axis] = self.shift(axis, site[axis], system.splat(distance));
            moved
        };
        let sites = (0..D).flat_map(|axis| [moved(axis, u32::MAX), moved(axis, 1)]).chain([site]);
        sites.map(|site| (self.word(system, &site), system.splat(1) << self.bit(&site))).collect()
    }

    /// A site's bit in its word.
    #[inline(always)]
    pub fn bit<W: Word>(&self, site: &[W; D]) -> W {
        let mut bit = site[0].splat(0);
        for axis in (0..D).rev() {
            bit = bit * self.brick[axis] + (site[axis] & (self.brick[axis] - 1));
        }
        bit >> u32::from(self.sparse)
    }

    /// The site at a bit of one of a system's words, and 1 if there is one, or else 0.
    #[inline(always)]
    pub fn locate<W: Word>(&self, mut word: W, bit: W) -> ([W; D], W) {
        let (zero, mut point) = (bit.splat(0), bit << u32::from(self.sparse));
        let (mut site, mut parity) = ([zero; D], zero);
        for (axis, coordinate) in site.iter_mut().enumerate() {
            let mut brick = word;
            if axis < D - 1 {
                (word, brick) = self.by_bricks[axis].divide(word);
            }
            *coordinate = brick * self.brick[axis] + (point & (self.brick[axis] - 1));
            (point, parity) = (point >> self.brick[axis].ilog2(), parity ^ *coordinate);
        }
        let exists = point.if_zero(site[0].if_less(zero + self.size[0], zero + 1, zero), zero);
        site[0] = (site[0] | (parity & u32::from(self.sparse))).min(zero + (self.size[0] - 1));
        (site, exists)
    }
}

/// A coordinate below twice the edge, brought back into the system.
#[inline(always)]
pub(super) fn wrapped<W: Word>(coordinate: W, edge: u32) -> W {
    coordinate.min(coordinate - edge)
}
