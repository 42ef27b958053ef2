//! Sites of up to 16 states. A word holds eight of a row, with a byte for each bit of their labels.
//!
//! An attempt proposes the label that differs from the site's own in a random set of bits, and fails if there is no
//! such state. That is symmetric, and it does not depend on the site, so attempts can be prepared and ordered like flips.

use super::Dynamics;
use super::gpu::Staged;
use super::moves::{Moves, Outcome, Tables, Target};
use super::shape::Shape;
use crate::backend::Limits;
use crate::rng::{Moment, Purpose, Seed};
use crate::rule::Neighbours;
use crate::{Bits, Result, Scalar, Word};

/// The lowest bit of each byte.
const PLANES: u32 = 0x0101_0101;

/// An update rule for sites that hold a label from 0 up. It sees one site, and draws no random numbers.
///
/// With q states, each other one is proposed in 1/(2ᵇ − 1) of the attempts, where b is the bits of a label: with three
/// states or four, in a third. Mark [`class`](Self::class) as `#[inline(always)]`.
pub trait Relabel<const D: usize>: Send + Sync + 'static {
    /// From 2 to 16.
    const STATES: u32;

    /// The probability of a change in each class.
    fn chances(&self) -> Vec<f64>;

    /// The class of the change from an `old` label to a `new` one.
    fn class<W: Word>(&self, old: W, new: W, neighbours: Neighbours<W, D>) -> W;
}

pub(crate) struct Labels<R> {
    rule: R,
    thresholds: Vec<u32>,
}

impl<R> Labels<R> {
    pub fn new<const D: usize>(rule: R) -> Self
    where
        R: Relabel<D>,
    {
        const { assert!(2 <= R::STATES && R::STATES <= 16, "a site has from 2 to 16 states") };
        // A class beyond the rule's own never changes.
        let chances = rule.chances().into_iter().chain([0.0]);
        Self { thresholds: chances.map(|chance| (chance * 2f64.powi(32)).round() as u32).collect(), rule }
    }
}

/// The label of a word's first site.
#[inline(always)]
fn gathered<W: Word>(word: W) -> W {
    ((word & PLANES) * 0x0102_0408) >> 24
}

/// The converse.
#[inline(always)]
fn spread<W: Word>(label: W) -> W {
    (label * 0x0020_4081) & PLANES
}

impl Bits {
    /// The labels along a row of a snapshot of [`Grid::of_labels`](super::Grid::of_labels), with zeros up to a
    /// multiple of eight.
    pub fn labels(&self, run: u32, row: u32) -> impl Iterator<Item = u32> {
        self.row(run, row).iter().flat_map(|&word| (0..8).map(move |site| gathered(Scalar(word >> site)).0))
    }
}

/// Gives each site of a run any of so many states.
pub(super) fn randomise<const D: usize>(shape: &Shape<D>, states: u32, seed: Seed, run: u32, words: &mut [u32]) {
    let moment = Moment::new(seed, 0, Scalar(0));
    for (place, word) in (0..).zip(words) {
        let stream = moment.stream(Purpose::Start(0), Scalar(run), Scalar(place));
        let sites = 0..shape.size[0] - place % shape.bricks[0] * 8;
        let random = [0, 1].into_iter().flat_map(|draw| stream.block(Scalar(draw)));
        *word = sites.zip(random).map(|(site, random)| spread(random.mul_wide(Scalar(states)).0).0 << site).sum();
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Pick<W, const D: usize> {
    word: W,
    /// The site's place in its word, and then those of its two neighbours along x: one byte each.
    places: W,
    /// The neighbours' words.
    around: Neighbours<W, D>,
    /// The bits of the label that would change.
    change: W,
    random: W,
}

impl<const D: usize, R: Relabel<D>> Moves<D> for Labels<R> {
    const ANCHORED: bool = false;
    const TARGETS: usize = 1;
    const IS_WIDE: bool = true;

    type Pick<W: Copy> = Pick<W, D>;
    type Tallies<W: Word> = [W; 0];

    fn is_random(&self) -> bool {
        true
    }

    fn table(&self) -> &[u32] {
        &self.thresholds
    }

    #[inline(always)]
    fn pick<W: Word>(
        &self,
        shape: &Shape<D>,
        system: W,
        site: [W; D],
        random: W,
        _: &(impl Tables<W> + ?Sized),
    ) -> Pick<W, D> {
        let (word, around, places) = shape.neighbourhood(system, site, 3);
        let (change, random) = random.mul_wide(random.splat(R::STATES.next_power_of_two() - 1));
        Pick { word, places, around, change: change + 1, random }
    }

    #[inline(always)]
    fn map<A: Copy, B: Copy>(pick: &Pick<A, D>, map: impl Fn(&A) -> B) -> Pick<B, D> {
        let [word, places, change, random] = [&pick.word, &pick.places, &pick.change, &pick.random].map(&map);
        Pick { word, places, around: pick.around.each_ref().map(|pair| pair.each_ref().map(&map)), change, random }
    }

    #[inline(always)]
    fn targets<W: Word>(&self, pick: &Pick<W, D>) -> [Target<W>; 2] {
        [Target { word: pick.word, bit: pick.places, mask: spread(pick.change) }; 2]
    }

    #[inline(always)]
    fn attempt<W: Word>(
        &self,
        &Pick { word, places, around: mut neighbours, change, random }: &Pick<W, D>,
        load: impl Fn(W) -> W,
        _: impl Fn(W) -> W,
        tables: &(impl Tables<W> + ?Sized),
    ) -> Outcome<W> {
        for (axis, [before, after]) in neighbours.iter_mut().enumerate() {
            let shifts = if axis == 0 { [places >> 8, places >> 16] } else { [places; 2] };
            (*before, *after) = (gathered(load(*before) >> shifts[0]), gathered(load(*after) >> shifts[1]));
        }
        let (zero, old) = (word.splat(0), gathered(load(word) >> places));
        let (new, never) = (old ^ change, zero + (self.thresholds.len() as u32 - 1));
        let class = new.if_less(zero + R::STATES, self.rule.class(old, new, neighbours).min(never), never);
        Outcome { accepted: random.if_less(tables.any(0, class), zero + 1, zero), lift: zero }
    }

    fn readers<W: Word>(&self, shape: &Shape<D>, system: W, site: [W; D], _: &impl Tables<W>) -> Vec<(W, W)> {
        shape.star(system, site)
    }

    fn tally<W: Word>(&self, _: &Shape<D>, _: W, _: W, _: impl Fn(W) -> W) -> [W; 0] {
        []
    }

    fn staged(_: &Dynamics<Self, D>, _: Limits) -> Option<Result<Staged>> {
        None
    }
}
