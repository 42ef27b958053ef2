//! Accepting flips with exact 32-bit probabilities, for about seven random bits a site.
//!
//! A site flips if a uniform 32-bit number lies below its class's threshold. Read from the top, the comparison
//! is decided by the first bit that differs, so each random bit settles half the sites still open, and one
//! word holds that bit for 32 sites. A bundle of four words goes through three stages:
//!
//! 1. Each word gets [`OWN_PLANES`] random words. One site in 32 is then open.
//! 2. The four are merged into one word, for [`MERGED_PLANES`] more. Where two open sites fall on the same bit,
//!    the later one sits this stage out.
//! 3. Each site still open takes a whole word, to compare with the rest of its threshold.
//!
//! No random bit serves two sites, and which site a bit serves depends only on bits already seen, so all
//! decisions are independent. The stages and the order of their draws are part of the trajectory.

use super::{Masks, Proposal};
use crate::Word;
use crate::rng::{OPENING_BLOCKS, Stream, Supply};

const OWN_PLANES: usize = 5;
const MERGED_PLANES: usize = 4;
const PLANES: usize = OWN_PLANES + MERGED_PLANES;
const MAX_CLASSES: usize = 50;

/// The random words that every bundle uses up, whatever its sites need after them.
pub(crate) const WORDS_PER_BUNDLE: usize = 4 * OWN_PLANES + MERGED_PLANES;

/// The blocks that a bundle gets from a buffer. Under one site in 10¹⁰ needs a later one, and takes an earlier one
/// again: that is less than the rounding of its threshold.
pub(crate) const BLOCKS_PER_BUNDLE: u32 = OPENING_BLOCKS as u32 + 4;

/// One word for each class.
type ByClass = [u32; MAX_CLASSES];

/// A rule's probabilities in units of 2⁻³².
pub(crate) struct Thresholds {
    classes: usize,
    /// All ones for a probability of 1, which 32 bits cannot hold.
    sure: ByClass,
    value: ByClass,
    /// The top bits of `value`, each spread over a word.
    planes: [ByClass; PLANES],
}

impl Thresholds {
    pub fn new(chances: &[f64]) -> Self {
        let mut scaled = [0u64; MAX_CLASSES];
        for (class, chance) in chances.iter().enumerate() {
            scaled[class] = (chance.min(1.0) * (1u64 << 32) as f64).round() as u64;
        }
        let spread = |bit: usize| scaled.map(|threshold| ((threshold >> bit) as u32 & 1).wrapping_neg());
        Self {
            classes: chances.len(),
            sure: spread(32),
            value: scaled.map(|threshold| threshold as u32),
            planes: std::array::from_fn(|plane| spread(31 - plane)),
        }
    }

    /// Whether any class needs a random number.
    pub fn is_random(&self) -> bool {
        self.value.iter().any(|&threshold| threshold != 0)
    }

    /// Those of several temperatures, at all of which the same classes are sure.
    pub fn of_ladder(chances: &[Vec<f64>]) -> Vec<Self> {
        let most =
            |class: usize| if chances.iter().all(|rung| rung[class] >= 1.0) { 1.0 } else { 1.0 - 2f64.powi(-32) };
        let capped = |rung: &Vec<f64>| {
            rung.iter().enumerate().map(|(class, chance)| chance.min(most(class))).collect::<Vec<_>>()
        };
        chances.iter().map(|rung| Self::new(&capped(rung))).collect()
    }

    /// Of each class, and zero for one that is sure.
    pub fn values(&self) -> &[u32] {
        &self.value[..self.classes]
    }
}

impl<W: Word> Odds<W> for Thresholds {
    #[inline(always)]
    fn sure(&self, class: usize, like: W) -> W {
        like.splat(self.sure[class])
    }

    #[inline(always)]
    fn value(&self, class: usize, like: W) -> W {
        like.splat(self.value[class])
    }

    #[inline(always)]
    fn plane(&self, plane: usize, class: usize, like: W) -> W {
        like.splat(self.planes[plane][class])
    }
}

/// Thresholds as words like a given one, and the decisions that follow from them.
pub(crate) trait Odds<W: Word> {
    /// All ones for a class whose probability is 1.
    fn sure(&self, class: usize, like: W) -> W;

    fn value(&self, class: usize, like: W) -> W;

    /// A bit of that, counted from the top, and spread over a word.
    fn plane(&self, plane: usize, class: usize, like: W) -> W;

    /// Which sites of a word flip, if all take the same random number.
    #[inline(always)]
    fn accept_word(&self, proposal: &Proposal<W, impl Masks<W>>, random: W) -> W {
        let zero = random.splat(0);
        self.certain(proposal)
            | of_sites(
                proposal.classes.as_ref(),
                #[inline(always)]
                |class| random.if_less(self.value(class, zero), !zero, zero),
            )
    }

    /// Whether the one site that `bit` marks flips, given a whole random word: `bit` or zero.
    #[inline(always)]
    fn accept_site(&self, proposal: &Proposal<W, impl Masks<W>>, bit: W, random: W) -> W {
        let threshold = self.of_site(proposal.classes.as_ref(), bit);
        random.if_less(threshold, bit, self.certain(proposal) & bit)
    }

    /// Which of the `live` sites of a bundle flip.
    #[inline(always)]
    fn accept_bundle<C: Masks<W>>(
        &self,
        proposals: &[Proposal<W, C>; 4],
        live: [W; 4],
        stream: Stream<W>,
        supply: &impl Supply<W>,
    ) -> [W; 4] {
        // Some lane nearly always reaches the third stage, so its first block is drawn along with the others.
        let [own_blocks @ .., merged_block, last_block]: [_; OWN_PLANES + 2] = match supply.opening() {
            Some(blocks) => blocks,
            None => stream.opening(),
        };
        let zero = live[0].splat(0);
        let (mut flips, mut open, mut merged) = ([zero; 4], [zero; 4], [zero; 4]);
        let (mut pool, mut pool_classes) = (zero, proposals[0].classes);
        for row in 0..4 {
            let classes = proposals[row].classes.as_ref();
            let certain = self.certain(&proposals[row]);
            (flips[row], open[row]) = (live[row] & certain, live[row] & !certain);
            for (plane, block) in own_blocks.iter().enumerate() {
                compare(
                    block[row],
                    of_sites(
                        classes,
                        #[inline(always)]
                        |class| self.plane(plane, class, zero),
                    ),
                    &mut flips[row],
                    &mut open[row],
                );
            }
            merged[row] = open[row] & !pool;
            for (pooled, &class) in pool_classes.as_mut().iter_mut().zip(classes) {
                *pooled = pool.blend(*pooled, class);
            }
            pool = pool | open[row];
        }

        let mut pool_flips = zero;
        for (plane, &random) in (OWN_PLANES..).zip(&merged_block) {
            compare(
                random,
                of_sites(
                    pool_classes.as_ref(),
                    #[inline(always)]
                    |class| self.plane(plane, class, zero),
                ),
                &mut pool_flips,
                &mut pool,
            );
        }

        let mut state = [zero + OPENING_BLOCKS as u32; 9];
        for row in 0..4 {
            state[row] = flips[row] | (pool_flips & merged[row]);
            state[4 + row] = open[row] & (pool | !merged[row]);
        }
        let [a, b, c, d, ..] = W::repeat(
            self.settle(state, proposals, merged, last_block),
            #[inline(always)]
            |state| state[4] | state[5] | state[6] | state[7],
            #[inline(always)]
            |mut state| {
                let block = match supply.block(state[8], state[4] | state[5] | state[6] | state[7]) {
                    Some(block) => block,
                    None => stream.block(state[8]),
                };
                state[8] = state[8] + 1;
                self.settle(state, proposals, merged, block)
            },
        );
        [a, b, c, d]
    }

    /// Decides the lowest open site of each word. `state` is the four words of flips, the four of open sites,
    /// and the number of the next draw.
    #[inline(always)]
    fn settle(
        &self,
        mut state: [W; 9],
        proposals: &[Proposal<W, impl Masks<W>>; 4],
        merged: [W; 4],
        random: [W; 4],
    ) -> [W; 9] {
        for row in 0..4 {
            let (flips, open) = (state[row], state[4 + row]);
            let bit = open & (open.splat(0) - open);
            let threshold = self.of_site(proposals[row].classes.as_ref(), bit);
            let rest = (merged[row] & bit).if_zero(threshold << OWN_PLANES as u32, threshold << PLANES as u32);
            (state[row], state[4 + row]) = (random[row].if_less(rest, flips | bit, flips), open ^ bit);
        }
        state
    }

    #[inline(always)]
    fn certain(&self, proposal: &Proposal<W, impl Masks<W>>) -> W {
        proposal.certain
            | of_sites(
                proposal.classes.as_ref(),
                #[inline(always)]
                |class| self.sure(class, proposal.certain),
            )
    }

    /// The threshold of the site that `bit` marks.
    #[inline(always)]
    fn of_site(&self, classes: &[W], bit: W) -> W {
        let mut word = self.value(0, bit);
        for (class, &mask) in classes.iter().enumerate() {
            word = (mask & bit).if_zero(word, self.value(class + 1, bit));
        }
        word
    }
}

/// One step of the comparison: an open site flips if its random bit is below its threshold's, and stays open if
/// the two are equal.
#[inline(always)]
fn compare<W: Word>(random: W, threshold: W, flips: &mut W, open: &mut W) {
    *flips = *flips | (*open & !random & threshold);
    *open = *open & !(random ^ threshold);
}

/// For each site of a word, the bit that `entry` has for its class.
#[inline(always)]
fn of_sites<W: Word>(classes: &[W], entry: impl Fn(usize) -> W) -> W {
    let mut bits = entry(0);
    for (class, mask) in classes.iter().enumerate() {
        bits = mask.blend(entry(class + 1), bits);
    }
    bits
}
