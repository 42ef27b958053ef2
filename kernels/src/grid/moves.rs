//! What the traversals need of a rule that is tried at one site: `flips`, `labels` and `swaps` are its kinds.

use super::Dynamics;
use super::gpu::Staged;
use super::shape::Shape;
use crate::backend::{Lanes, Limits};
use crate::record::{Array, Value};
use crate::rule::Masks;
use crate::{Result, Word};

/// How far an attempt reaches, and what that means for the lattice.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stencil {
    /// A site flips, given its nearest neighbours.
    Flip,
    /// A site takes another of several states, given the same.
    Label,
    /// Two neighbours trade places, given the neighbours of both. In three dimensions the lattice is face-centred
    /// cubic: its sites are the points with an even sum of coordinates.
    Swap {
        /// The units of time that a sweep takes: 1 or 2.
        span: u32,
    },
}

impl Stencil {
    /// The units of time that a sweep takes.
    pub fn span(self) -> u32 {
        if let Self::Swap { span } = self { span } else { 1 }
    }

    pub(super) fn is_swap(self) -> bool {
        matches!(self, Self::Swap { .. })
    }

    pub(super) fn is_sparse(self, dimensions: usize) -> bool {
        self.is_swap() && dimensions == 3
    }

    /// The sites of a box with these edges.
    pub fn sites(self, edges: &[u32]) -> f64 {
        edges.iter().copied().map(f64::from).product::<f64>() / if self.is_sparse(edges.len()) { 2.0 } else { 1.0 }
    }

    /// How far along an axis an attempt reads.
    pub(super) fn reach(self) -> u32 {
        if self.is_swap() { 2 } else { 1 }
    }

    /// The layers that must lie between two attempts, for neither to read what the other writes.
    pub(super) fn border(self) -> u32 {
        2 * self.reach() - 1
    }

    /// The frozen layers of a tile under a dead border. A cell of the fcc lattice needs an even edge.
    pub(super) fn rim(self) -> u32 {
        if self.is_swap() { 4 } else { 1 }
    }

    /// The edges of the sites that share a word.
    pub(super) fn brick(self) -> [u32; 3] {
        match self {
            Self::Flip => [32, 1, 1],
            Self::Label => [8, 1, 1],
            Self::Swap { .. } => [4; 3],
        }
    }

    /// The words of a system.
    pub(super) fn words(self, size: &[u32]) -> f64 {
        size.iter().zip(self.brick()).map(|(edge, brick)| f64::from(edge.div_ceil(brick))).product()
    }
}

/// A rule's constants, wherever they are kept.
pub(crate) trait Tables<W> {
    /// An entry of the 32 that begin at `start`.
    fn near(&self, start: u32, index: W) -> W;

    /// Any entry from `start` on, which costs a CPU more.
    fn any(&self, start: u32, index: W) -> W;
}

impl<W: Lanes> Tables<W> for [u32] {
    #[inline(always)]
    fn near(&self, start: u32, index: W) -> W {
        index.look_up(self[start as usize..].first_chunk().expect("the table has 32 entries"))
    }

    #[inline(always)]
    fn any(&self, start: u32, index: W) -> W {
        index.gather(&self[start as usize..])
    }
}

impl<'k> Tables<Value<'k>> for Array<'k> {
    fn near(&self, start: u32, index: Value<'k>) -> Value<'k> {
        self.load(index, start)
    }

    fn any(&self, start: u32, index: Value<'k>) -> Value<'k> {
        self.load(index, start)
    }
}

/// A site in memory.
#[derive(Clone, Copy)]
pub(crate) struct Target<W> {
    pub word: W,
    /// Modulo 32.
    pub bit: W,
    /// What flips, from that bit up: 1 unless the site is wide, or a planted fault keeps it from being written.
    pub mask: W,
}

impl<W: Word> Target<W> {
    /// Zero if it is the origin of `system`.
    #[inline(always)]
    pub fn off_origin<const D: usize>(&self, shape: &Shape<D>, system: W) -> W {
        (self.word - system * shape.run_words) | (self.bit & 31)
    }
}

/// What comes of an attempt.
pub(crate) struct Outcome<W> {
    /// 1 if its targets flip, else 0.
    pub accepted: W,
    /// What an anchor at its site would gain.
    pub lift: W,
}

/// A rule, with its way of finding sites in memory. Mark its methods on words as `#[inline(always)]`.
pub(crate) trait Moves<const D: usize>: Sized + Send + Sync + 'static {
    /// See [`Rule::ANCHORED`](crate::rule::Rule::ANCHORED).
    const ANCHORED: bool;
    /// The sites that an attempt changes.
    const TARGETS: usize;
    /// Whether a site has several bits.
    const IS_WIDE: bool = false;

    /// An attempt, as far as it does not depend on the state, and so can be prepared for many at once.
    type Pick<W: Copy>: Copy;
    type Tallies<W: Word>: Masks<W>;

    /// Whether an attempt needs its deciding word.
    fn is_random(&self) -> bool;

    /// The equal stretches of the deciding word. Each stands for one change, which its lowest words accept.
    fn branches(&self) -> u32 {
        1
    }

    /// What [`Tables`] must hold.
    fn table(&self) -> &[u32] {
        &[]
    }

    /// Whether a second plane of words, from [`Shape::end`] on, marks sites that never change.
    fn has_fixed_sites(&self) -> bool {
        false
    }

    /// How far some attempts reach beyond the stencil, or 0.
    fn range(&self) -> u32 {
        0
    }

    /// 1 for such an attempt, else 0.
    fn is_far<W: Word>(&self, pick: &Self::Pick<W>) -> W {
        self.targets(pick)[0].word.splat(0)
    }

    fn pick<W: Word>(
        &self,
        shape: &Shape<D>,
        system: W,
        site: [W; D],
        random: W,
        tables: &(impl Tables<W> + ?Sized),
    ) -> Self::Pick<W>;

    /// The same attempt with each of its words changed.
    fn map<A: Copy, B: Copy>(pick: &Self::Pick<A>, change: impl Fn(&A) -> B) -> Self::Pick<B>;

    /// The first [`TARGETS`](Self::TARGETS) of these flip if it is accepted. The picked site comes first.
    fn targets<W: Word>(&self, pick: &Self::Pick<W>) -> [Target<W>; 2];

    /// A quick look at an attempt: 0 if it is sure to fail, else 1.
    #[inline(always)]
    fn may_succeed<W: Word>(&self, pick: &Self::Pick<W>, _load: impl Fn(W) -> W) -> W {
        self.targets(pick)[0].word.splat(1)
    }

    /// `load` reads a word of sites, and `fixed` the marks that go with it.
    fn attempt<W: Word>(
        &self,
        pick: &Self::Pick<W>,
        load: impl Fn(W) -> W,
        fixed: impl Fn(W) -> W,
        tables: &(impl Tables<W> + ?Sized),
    ) -> Outcome<W>;

    /// Words, with the sites in each whose attempts may read `site`, unless they are far.
    fn readers<W: Word>(&self, shape: &Shape<D>, system: W, site: [W; D], tables: &impl Tables<W>) -> Vec<(W, W)>;

    /// The rule's marks on one word of all the systems, given by its row and its place in that.
    fn tally<W: Word>(&self, shape: &Shape<D>, row: W, column: W, load: impl Fn(W) -> W) -> Self::Tallies<W>;

    /// A kernel that works in work-group memory, if the schedule lends itself to one.
    fn staged(dynamics: &Dynamics<Self, D>, limits: Limits) -> Option<Result<Staged>>;
}
