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
const MAX_CLASSES: usize = 16;

/// The random words that every bundle uses up, whatever its sites need after them.
pub(crate) const WORDS_PER_BUNDLE: usize = 4 * OWN_PLANES + MERGED_PLANES;

/// The blocks that a bundle gets from a buffer. Under one site in 10¹⁰ needs a later one, and takes an earlier one
/// again: that is less than the rounding of its threshold.
pub(crate) const BLOCKS_PER_BUNDLE: u32 = OPENING_BLOCKS as u32 + 4;

/// One word for each class.
type ByClass = [u32; MAX_CLASSES];

/// A rule's probabilities in units of 2⁻³².
pub(crate) struct Thresholds {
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
            sure: spread(32),
            value: scaled.map(|threshold| threshold as u32),
            planes: std::array::from_fn(|plane| spread(31 - plane)),
        }
    }

    /// Whether any class needs a random number.
    pub fn is_random(&self) -> bool {
        self.value.iter().any(|&threshold| threshold != 0)
    }

    /// Whether the one site that `bit` marks flips, given a whole random word: `bit` or zero.
    #[inline(always)]
    pub fn accept_site<W: Word>(&self, proposal: &Proposal<W, impl Masks<W>>, bit: W, random: W) -> W {
        let threshold = of_site(&self.value, proposal.classes.as_ref(), bit);
        random.if_less(threshold, bit, self.certain(proposal) & bit)
    }

    /// Which of the `live` sites of a bundle flip.
    #[inline(always)]
    pub fn accept_bundle<W: Word, C: Masks<W>>(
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
            for (plane, block) in self.planes[..OWN_PLANES].iter().zip(&own_blocks) {
                compare(block[row], of_sites(plane, classes, zero), &mut flips[row], &mut open[row]);
            }
            merged[row] = open[row] & !pool;
            for (pooled, &class) in pool_classes.as_mut().iter_mut().zip(classes) {
                *pooled = pool.blend(*pooled, class);
            }
            pool = pool | open[row];
        }

        let mut pool_flips = zero;
        for (plane, &random) in self.planes[OWN_PLANES..].iter().zip(&merged_block) {
            compare(random, of_sites(plane, pool_classes.as_ref(), zero), &mut pool_flips, &mut pool);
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
    fn settle<W: Word>(
        &self,
        mut state: [W; 9],
        proposals: &[Proposal<W, impl Masks<W>>; 4],
        merged: [W; 4],
        random: [W; 4],
    ) -> [W; 9] {
        for row in 0..4 {
            let (flips, open) = (state[row], state[4 + row]);
            let bit = open & (open.splat(0) - open);
            let threshold = of_site(&self.value, proposals[row].classes.as_ref(), bit);
            let rest = (merged[row] & bit).if_zero(threshold << OWN_PLANES as u32, threshold << PLANES as u32);
            (state[row], state[4 + row]) = (random[row].if_less(rest, flips | bit, flips), open ^ bit);
        }
        state
    }

    #[inline(always)]
    fn certain<W: Word>(&self, proposal: &Proposal<W, impl Masks<W>>) -> W {
        proposal.certain | of_sites(&self.sure, proposal.classes.as_ref(), proposal.certain)
    }
}

/// One step of the comparison: an open site flips if its random bit is below its threshold's, and stays open if
/// the two are equal.
#[inline(always)]
fn compare<W: Word>(random: W, threshold: W, flips: &mut W, open: &mut W) {
    *flips = *flips | (*open & !random & threshold);
    *open = *open & !(random ^ threshold);
}

/// For each site of a word, the bit that `table` has for its class.
#[inline(always)]
fn of_sites<W: Word>(table: &ByClass, classes: &[W], like: W) -> W {
    let mut bits = like.splat(table[0]);
    for (class, &entry) in classes.iter().zip(&table[1..]) {
        bits = class.blend(like.splat(entry), bits);
    }
    bits
}

/// The word that `table` has for the class of the site that `bit` marks.
#[inline(always)]
fn of_site<W: Word>(table: &ByClass, classes: &[W], bit: W) -> W {
    let mut word = bit.splat(table[0]);
    for (&class, &entry) in classes.iter().zip(&table[1..]) {
        word = (class & bit).if_zero(word, bit.splat(entry));
    }
    word
}
