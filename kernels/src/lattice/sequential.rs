//! One random site at a time: the dynamics that other schemes are judged against.
//!
//! An attempt takes one Philox block: x, y, and the word that decides. It is split in two, because finding the
//! site does not depend on the state, and so can be done for many attempts at once.

use super::layout::BAND;
use super::slab::Frame;
use super::{Dynamics, Rule};
use crate::Word;
use crate::rng::{Moment, Purpose};

/// A site's word in the slab, and its bit there.
#[derive(Clone, Copy, Default)]
pub(super) struct Site<W> {
    pub word: W,
    pub bit: W,
}

/// An attempt, before the state is looked at.
#[derive(Clone, Copy, Default)]
pub(super) struct Pick<W> {
    /// The site, and then its neighbours in the order −x, +x, −y, +y.
    pub sites: [Site<W>; 5],
    /// The halo's copy of the site's word, or that word itself if no halo has one.
    pub mirror: W,
    pub random: W,
}

impl<W: Word> Pick<W> {
    /// The attempt numbered `attempt` of a sweep, on the frame's `group`, which is `system` among all.
    #[inline(always)]
    pub fn new(frame: &Frame, moment: Moment<W>, system: W, group: W, attempt: W) -> Self {
        let (width, height, zero) = (frame.layout.width, frame.layout.height, attempt.splat(0));
        let [x, y, random, _] = moment.stream(Purpose::Pick, system, attempt).block(zero);
        let (x, y) = (x.mul_wide(zero + width).0, y.mul_wide(zero + height).0);
        let (left, right) = (x.if_zero(zero + width, x) - 1, (x ^ (width - 1)).if_zero(zero, x + 1));
        let mirror_y = y.if_zero(zero + height, (y ^ (height - 1)).if_zero(zero - 1, y));
        let sites = [
            locate(frame, group, x, y),
            locate(frame, group, left, y),
            locate(frame, group, right, y),
            locate(frame, group, x, y - 1),
            locate(frame, group, x, y + 1),
        ];
        Self { sites, mirror: locate(frame, group, x, mirror_y).word, random }
    }

    /// The new value of the site's word, which belongs in its mirror too.
    #[inline(always)]
    pub fn attempt(&self, dynamics: &Dynamics<impl Rule>, load: impl Fn(W) -> W) -> W {
        let [site, around @ ..] = self.sites;
        let word = load(site.word);
        let proposal = dynamics.rule.propose(word >> site.bit, around.map(|site| load(site.word) >> site.bit));
        word ^ (dynamics.thresholds.accept_site(&proposal, word.splat(1), self.random) << site.bit)
    }
}

/// Site (x, y), where y may lie in a halo.
#[inline(always)]
fn locate<W: Word>(frame: &Frame, group: W, x: W, y: W) -> Site<W> {
    let row = ((y + BAND) >> BAND.ilog2()) * frame.band_step + (y & (BAND - 1)) * frame.row_step;
    let word = ((x ^ y) & 1) * frame.sheet_step + row + group * frame.layout.columns + (x >> 6);
    Site { word, bit: (x >> 1) & 31 }
}
