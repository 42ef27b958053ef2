//! A [`Rule`] tried at single sites. Its bricks are 32 sites of a row, as in [`Bits`](crate::Bits).

use super::Dynamics;
use super::gpu::{Staged, rows};
use super::moves::{Moves, Outcome, Tables, Target};
use super::shape::Shape;
use crate::backend::Limits;
use crate::rule::{Neighbours, Odds, Rule, Thresholds};
use crate::{Result, Word};

pub(crate) struct Flips<R> {
    pub rule: R,
    pub thresholds: Thresholds,
}

impl<R> Flips<R> {
    pub fn new<const D: usize>(rule: R) -> Self
    where
        R: Rule<D>,
    {
        Self { thresholds: Thresholds::new(&rule.chances()), rule }
    }
}

impl<const D: usize> Shape<D> {
    /// The bits of a row's word that are sites.
    pub(super) fn live<W: Word>(&self, column: W) -> W {
        let last = u32::MAX >> (32 * self.bricks[0] - self.size[0]);
        (column ^ (self.bricks[0] - 1)).if_zero(column.splat(last), column.splat(u32::MAX))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Pick<W, const D: usize> {
    word: W,
    /// The site's x, then those of its two neighbours along x, then its parity: one byte each, modulo 32.
    bits: W,
    /// The neighbours' words.
    around: Neighbours<W, D>,
    random: W,
}

impl<const D: usize, R: Rule<D>> Moves<D> for Flips<R> {
    const ANCHORED: bool = R::ANCHORED;
    const TARGETS: usize = 1;

    type Pick<W: Copy> = Pick<W, D>;
    type Tallies<W: Word> = R::Tallies<W>;

    fn is_random(&self) -> bool {
        self.thresholds.is_random()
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
        let ((word, around, places), mut parity) = (shape.neighbourhood(system, site, 5), site[0]);
        for &coordinate in &site[1..] {
            parity = parity ^ coordinate;
        }
        Pick { word, bits: places | (parity << 24), around, random }
    }

    #[inline(always)]
    fn map<A: Copy, B: Copy>(pick: &Pick<A, D>, change: impl Fn(&A) -> B) -> Pick<B, D> {
        let around = pick.around.each_ref().map(|pair| pair.each_ref().map(&change));
        Pick { word: change(&pick.word), bits: change(&pick.bits), around, random: change(&pick.random) }
    }

    #[inline(always)]
    fn targets<W: Word>(&self, pick: &Pick<W, D>) -> [Target<W>; 2] {
        [Target { word: pick.word, bit: pick.bits, mask: pick.word.splat(1) }; 2]
    }

    #[inline(always)]
    fn attempt<W: Word>(
        &self,
        &Pick { word, bits, around: mut neighbours, random }: &Pick<W, D>,
        load: impl Fn(W) -> W,
        _: impl Fn(W) -> W,
        _: &(impl Tables<W> + ?Sized),
    ) -> Outcome<W> {
        for (axis, [before, after]) in neighbours.iter_mut().enumerate() {
            let shifts = if axis == 0 { [bits >> 8, bits >> 16] } else { [bits; 2] };
            (*before, *after) = (load(*before) >> shifts[0], load(*after) >> shifts[1]);
        }
        let site = load(word) >> bits;
        let accepted =
            self.thresholds.accept_site(&self.rule.propose(site, neighbours, bits >> 24), site.splat(1), random);
        // A site's bit is bit 1 of its field, which is all that `follow` needs of the anchor.
        let anchor = (site & 1) << 1;
        Outcome { accepted, lift: self.rule.follow(anchor, site ^ accepted, neighbours[0][1]) - anchor }
    }

    fn readers<W: Word>(&self, shape: &Shape<D>, system: W, site: [W; D], _: &impl Tables<W>) -> Vec<(W, W)> {
        shape.star(system, site)
    }

    fn tally<W: Word>(&self, shape: &Shape<D>, row: W, column: W, load: impl Fn(W) -> W) -> R::Tallies<W> {
        let (word, last) = (row * shape.bricks[0] + column, shape.bricks[0] - 1);
        let (site, top) = (load(word), row.splat((shape.size[0] - 1) % 32));
        let before = load(column.if_zero(word + last, word - 1)) >> column.if_zero(top, row.splat(31));
        let after = load((column ^ last).if_zero(word - last, word + 1)) << (column ^ last).if_zero(top, row.splat(31));
        let (mut neighbours, mut rest) = ([[(site << 1) | before, (site >> 1) | after]; D], row);
        for (axis, pair) in neighbours.iter_mut().enumerate().skip(1) {
            let coordinate;
            (rest, coordinate) = shape.by_bricks[axis].divide(rest);
            *pair = shape.across(word, axis, coordinate).map(&load);
        }
        let mut marks = self.rule.tally(site, neighbours);
        marks.as_mut().iter_mut().for_each(|mark| *mark = *mark & shape.live(column));
        marks
    }

    fn staged(dynamics: &Dynamics<Self, D>, limits: Limits) -> Option<Result<Staged>> {
        rows::Stage::fit(&dynamics.schedule, limits).map(|stage| stage.kernel(dynamics))
    }
}
