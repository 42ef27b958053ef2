//! A lattice gas: a particle and a hole trade places, with a chance that depends on the neighbours gained.
//!
//! A brick has an edge of 4, which on the fcc lattice makes 32 sites. Two neighbours and all of theirs fit a *window*
//! of that edge too. It overlaps 2^D bricks, and no two of its sites have the same bit in theirs. So the window is
//! those bricks blended, with no shift, and counting a site's neighbours takes one mask. The price: edges are
//! multiples of 4.
//!
//! The deciding word gives a direction and a remainder to accept with, so each hop's chance is exact to 2⁻³².

use super::Dynamics;
use super::Stencil;
use super::gpu::{Staged, boxed};
use super::jumps::{Jumps, Recoil, parts_differ};
use super::moves::{Moves, Outcome, Tables, Target};
use super::shape::Shape;
use crate::backend::Limits;
use crate::{Divisor, Result, Scalar, Word};

/// Where each table of 32 begins: the steps by direction, a site's neighbours by its bit, the sites of a brick from
/// some layer on, and the thresholds. The jumps follow.
const STEPS: u32 = 0;
const NEIGHBOURS: u32 = 32;
const LAYERS: u32 = 64;
const THRESHOLDS: u32 = 96;
pub(super) const NEAR_WORDS: u32 = 128;

/// The dynamics of a lattice gas on a ring, or on the fcc lattice.
#[derive(Debug, Clone)]
pub struct Gas<const D: usize> {
    /// The steps to a site's neighbours, of which an attempt picks one: an even number, of at most 1 along each axis.
    pub steps: Vec<[i32; D]>,
    /// The chance of a hop that gains from −7 to 7 neighbours: into the picked site, and out of it.
    pub chances: [[f64; 15]; 2],
    /// Exchanges over a distance, if there are any.
    pub recoil: Option<Recoil<D>>,
    /// Whether some sites never change.
    pub has_fixed_sites: bool,
    /// A planted fault: the edge of parts, such that a hop between two of them changes only the picked site.
    pub loses_between: Option<u32>,
}

pub(crate) struct Swaps<const D: usize> {
    directions: u32,
    table: Vec<u32>,
    jumps: Option<Jumps>,
    has_fixed_sites: bool,
    loses_between: Option<Divisor>,
}

/// A displacement, as a signed byte for each axis.
pub(super) fn packed<const D: usize>(step: [i32; D]) -> u32 {
    step.iter().rev().fold(0, |word, &distance| word << 8 | u32::from((distance + 128) as u8))
}

#[inline(always)]
fn unpacked<W: Word>(step: W, axis: usize) -> W {
    ((step >> (8 * axis as u32)) & 255) - 128
}

impl<const D: usize> Swaps<D> {
    /// Hops whose chances are scaled by `thermal`, and `jumps` beside them with their table.
    pub fn new(gas: &Gas<D>, thermal: f64, jumps: Option<(Jumps, Vec<u32>)>) -> Self {
        let (brick, mut table) = (Shape::new([4; D], 1, Stencil::Swap { span: 1 }), vec![0; NEAR_WORDS as usize]);
        let mut set = |start: u32, index: u32, bits: u32| table[(start + index) as usize] |= bits;
        (0..).zip(&gas.steps).for_each(|(direction, &step)| set(STEPS, direction, packed(step)));
        for bit in 0..32 {
            let (site, Scalar(1)) = brick.locate(Scalar(0), Scalar(bit)) else { continue };
            for step in &gas.steps {
                let neighbour = std::array::from_fn(|axis| site[axis] + step[axis] as u32);
                set(NEIGHBOURS, bit, 1 << brick.bit(&neighbour).0);
            }
            for (axis, Scalar(coordinate)) in (0..).zip(site) {
                (0..=coordinate).for_each(|layer| set(LAYERS, 8 * axis + layer, 1 << bit));
            }
        }
        for (gain, (inward, outward)) in (0..).zip(gas.chances[0].iter().zip(&gas.chances[1])) {
            // A remainder is even, so the largest word makes a hop certain.
            let threshold = |chance: f64| (chance * thermal * (1u64 << 32) as f64).round() as u32;
            set(THRESHOLDS, 14 - gain, threshold(*inward));
            set(THRESHOLDS, 16 + gain, threshold(*outward));
        }
        let (jumps, their_table) = jumps.unzip();
        table.extend(their_table.into_iter().flatten());
        Self {
            directions: gas.steps.len() as u32,
            table,
            jumps,
            has_fixed_sites: gas.has_fixed_sites,
            loses_between: gas.loses_between.map(Divisor::new),
        }
    }

    pub(super) fn is_faulty(&self) -> bool {
        self.loses_between.is_some()
    }
}

/// The sites of a brick from a `layer` on, which may be up to 4.
#[inline(always)]
pub(super) fn from_layer<W: Word>(axis: usize, layer: W, tables: &(impl Tables<W> + ?Sized)) -> W {
    tables.near(LAYERS, layer + 8 * axis as u32)
}

#[derive(Clone, Copy)]
pub(crate) struct Pick<W, const D: usize> {
    /// The window's first brick; for each axis the way to the second, and the bits that the first supplies.
    corner: W,
    strides: [W; D],
    near: [W; D],
    /// The words and the bits of the two sites, and their neighbours in the window.
    words: [W; 2],
    bits: [W; 2],
    neighbours: [W; 2],
    remainder: W,
    is_far: W,
    arrives: W,
}

impl<const D: usize> Moves<D> for Swaps<D> {
    const ANCHORED: bool = false;
    const TARGETS: usize = 2;

    type Pick<W: Copy> = Pick<W, D>;
    type Tallies<W: Word> = [W; 0];

    fn is_random(&self) -> bool {
        true
    }

    fn branches(&self) -> u32 {
        self.directions
    }

    fn table(&self) -> &[u32] {
        &self.table
    }

    fn has_fixed_sites(&self) -> bool {
        self.has_fixed_sites
    }

    fn range(&self) -> u32 {
        self.jumps.as_ref().map_or(0, |jumps| jumps.range)
    }

    #[inline(always)]
    fn is_far<W: Word>(&self, pick: &Pick<W, D>) -> W {
        pick.is_far
    }

    #[inline(always)]
    fn pick<W: Word>(
        &self,
        shape: &Shape<D>,
        system: W,
        site: [W; D],
        random: W,
        tables: &(impl Tables<W> + ?Sized),
    ) -> Pick<W, D> {
        let zero = random.splat(0);
        let (direction, remainder) = random.mul_wide(zero + self.directions);
        let hop = tables.near(STEPS, direction);
        let (step, is_far) = match &self.jumps {
            Some(jumps) => jumps.instead_of(hop, remainder, random >> 31, tables),
            None => (hop, zero),
        };
        let (mut other, mut first, mut strides, mut near) = (site, site, site, site);
        for axis in 0..D {
            other[axis] = shape.shift(axis, site[axis], unpacked(step, axis));
            // The window begins one layer before the earlier of the two.
            first[axis] = shape.shift(axis, site[axis], ((hop >> (8 * axis as u32 + 7)) & 1) - 2);
            let (stride, last) = (shape.strides[axis], shape.bricks[axis] - 1);
            strides[axis] = match shape.periodic {
                true => ((first[axis] >> 2) ^ last).if_zero(zero - last * stride, zero + stride),
                false => zero + stride,
            };
            near[axis] = from_layer(axis, first[axis] & 3, tables);
        }
        if let Some(jumps) = &self.jumps {
            other = jumps.filtered(site, other);
        }
        let bits = [shape.bit(&site), shape.bit(&other)];
        Pick {
            corner: shape.word(system, &first),
            strides,
            near,
            words: [shape.word(system, &site), shape.word(system, &other)],
            bits,
            neighbours: [tables.near(NEIGHBOURS, bits[0]), tables.near(NEIGHBOURS, bits[1])],
            remainder,
            is_far,
            arrives: match self.loses_between {
                Some(part) => parts_differ(part, site, other).if_zero(zero + 1, zero),
                None => zero + 1,
            },
        }
    }

    #[inline(always)]
    fn map<A: Copy, B: Copy>(pick: &Pick<A, D>, change: impl Fn(&A) -> B) -> Pick<B, D> {
        Pick {
            corner: change(&pick.corner),
            strides: pick.strides.each_ref().map(&change),
            near: pick.near.each_ref().map(&change),
            words: pick.words.each_ref().map(&change),
            bits: pick.bits.each_ref().map(&change),
            neighbours: pick.neighbours.each_ref().map(&change),
            remainder: change(&pick.remainder),
            is_far: change(&pick.is_far),
            arrives: change(&pick.arrives),
        }
    }

    #[inline(always)]
    fn targets<W: Word>(&self, &Pick { words, bits, arrives, .. }: &Pick<W, D>) -> [Target<W>; 2] {
        [
            Target { word: words[0], bit: bits[0], mask: arrives.splat(1) },
            Target { word: words[1], bit: bits[1], mask: arrives },
        ]
    }

    #[inline(always)]
    fn may_succeed<W: Word>(&self, &Pick { words, bits, .. }: &Pick<W, D>, load: impl Fn(W) -> W) -> W {
        ((load(words[0]) >> bits[0]) ^ (load(words[1]) >> bits[1])) & 1
    }

    #[inline(always)]
    fn attempt<W: Word>(
        &self,
        pick: &Pick<W, D>,
        load: impl Fn(W) -> W,
        fixed: impl Fn(W) -> W,
        tables: &(impl Tables<W> + ?Sized),
    ) -> Outcome<W> {
        let &Pick { corner, words, bits, neighbours, remainder, is_far, .. } = pick;
        let zero = corner.splat(0);
        let mut bricks = [zero; 8];
        for axis in 0..D {
            for brick in 0..1 << axis {
                bricks[brick + (1 << axis)] = bricks[brick] + pick.strides[axis];
            }
        }
        for brick in &mut bricks[..1 << D] {
            *brick = load(corner + *brick);
        }
        for axis in (0..D).rev() {
            for brick in 0..1 << axis {
                bricks[brick] = pick.near[axis].blend(bricks[brick], bricks[brick + (1 << axis)]);
            }
        }
        let window = bricks[0];
        let (here, there) = ((window >> bits[0]) & 1, if self.jumps.is_some() { load(words[1]) } else { window });
        let mut movable = (here ^ (there >> bits[1])) & 1;
        if self.has_fixed_sites {
            movable = movable & !((fixed(words[0]) >> bits[0]) | (fixed(words[1]) >> bits[1]));
        }
        // The counts include the pair itself. This makes the class 7 − gain for a hop inward, and 23 + gain outward.
        let class = (window & neighbours[1]).count_ones() - (window & neighbours[0]).count_ones() + here * 14 + 8;
        let threshold = tables.near(THRESHOLDS, if self.jumps.is_some() { class & 31 } else { class });
        Outcome { accepted: remainder.if_less(threshold, movable, movable & is_far), lift: zero }
    }

    /// The five layers within two steps of a site lie in two bricks.
    fn readers<W: Word>(&self, shape: &Shape<D>, system: W, site: [W; D], tables: &impl Tables<W>) -> Vec<(W, W)> {
        let ends: [_; D] = std::array::from_fn(|axis| {
            let [first, last] =
                [-2, 2].map(|distance: i32| shape.shift(axis, site[axis], system.splat(distance as u32)));
            [(first, from_layer(axis, first & 3, tables)), (last, !from_layer(axis, (last & 3) + 1, tables))]
        });
        let corner = |corner: usize| {
            let ends: [_; D] = std::array::from_fn(|axis| ends[axis][corner >> axis & 1]);
            (
                shape.word(system, &ends.map(|end| end.0)),
                ends.iter().fold(system.splat(u32::MAX), |sites, end| sites & end.1),
            )
        };
        (0..1 << D).map(corner).collect()
    }

    fn tally<W: Word>(&self, _: &Shape<D>, _: W, _: W, _: impl Fn(W) -> W) -> [W; 0] {
        []
    }

    fn staged(dynamics: &Dynamics<Self, D>, limits: Limits) -> Option<Result<Staged>> {
        boxed::Stage::fit(dynamics, limits).map(|stage| stage.kernel(dynamics))
    }
}
