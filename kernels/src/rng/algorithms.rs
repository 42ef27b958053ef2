//! The generators that simulations commonly use, good and bad, as recurrences on a state of words.

use super::{Moment, Purpose, ROUNDS};
use crate::Word;

/// The most words in the state of a generator that is no wheel.
pub(super) const HELD_WORDS: usize = 8;
/// What the counter of `xorwow` gains in a step.
pub(super) const WEYL_STEP: u32 = 362_437;

/// The factor and the increment of each linear congruence.
pub(super) const LCG64: [u64; 2] = [6_364_136_223_846_793_005, 1_442_695_040_888_963_407];
pub(super) const LCG32: [u64; 2] = [1_664_525, 1_013_904_223];
pub(super) const RANDU: [u64; 2] = [65_539, 0];

/// The factor and the increment of one congruence after another.
#[inline(always)]
pub(super) fn compose([a, c]: [u64; 2], [b, d]: [u64; 2]) -> [u64; 2] {
    [a.wrapping_mul(b), a.wrapping_mul(d).wrapping_add(c)]
}

/// A generator.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantArray, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Algorithm {
    /// Philox4x32-10, over consecutive places.
    Philox,
    /// The fewest rounds that its authors recommend.
    #[strum(serialize = "philox-7-rounds")]
    Philox7,
    /// Too few.
    #[strum(serialize = "philox-4-rounds")]
    Philox4,
    /// The high half of a linear congruence modulo 2⁶⁴, with Knuth's constants for MMIX.
    Lcg64,
    /// One modulo 2³², with the constants of Numerical Recipes.
    Lcg32,
    /// 65539 x modulo 2³¹, in the high bits of a word.
    Randu,
    /// Saito and Matsumoto's, with the parameters of RFC 8682.
    TinyMt32,
    /// Matsumoto and Nishimura's Mersenne Twister.
    Mt19937,
    /// x[k] = x[k − 24] + x[k − 55], given out as x[k] ⊕ x[k − 61].
    #[strum(serialize = "parisi-rapuano")]
    ParisiRapuano,
    /// x[k] = x[k − 103] ⊕ x[k − 250].
    R250,
    /// Marsaglia's shifts with a counter, which is cuRAND's default.
    Xorwow,
    /// Blackman and Vigna's xoshiro256++, with the low half of each output first.
    Xoshiro256,
}

/// A 64-bit number, with its low half first.
type Pair<W> = [W; 2];
type State<W> = [W; HELD_WORDS];

#[inline(always)]
fn add<W: Word>([a, b]: Pair<W>, [c, d]: Pair<W>) -> Pair<W> {
    [a + c, (a + c).if_less(a, b + d + 1, b + d)]
}

#[inline(always)]
fn xor<W: Word>([a, b]: Pair<W>, [c, d]: Pair<W>) -> Pair<W> {
    [a ^ c, b ^ d]
}

/// By from 1 to 31 bits.
#[inline(always)]
fn rotate_left<W: Word>([low, high]: Pair<W>, bits: u32) -> Pair<W> {
    [(low << bits) | (high >> (32 - bits)), (high << bits) | (low >> (32 - bits))]
}

/// `mask` if the word is odd, else zero.
#[inline(always)]
fn if_odd<W: Word>(word: W, mask: u32) -> W {
    (word.splat(0) - (word & 1)) & mask
}

#[inline(always)]
fn philox<W: Word>(rounds: u32, state: &mut State<W>) -> [W; 4] {
    let (zero, moment) = (state[0].splat(0), Moment { key: [state[2], state[3]], time: state[1], rounds });
    let block = moment.stream(Purpose::Sweep(0), zero, state[0]).block(zero);
    [state[0], state[1]] = add([state[0], state[1]], [zero + 1, zero]);
    block
}

/// Each word comes straight from the first state, so that none waits for the one before.
#[inline(always)]
fn lcg64<W: Word>(state: &mut State<W>) -> [W; 4] {
    let ([low, high, ..], zero, mut steps) = (*state, state[0].splat(0), [1, 0]);
    let mut block = [zero; 4];
    for word in &mut block {
        steps = compose(LCG64, steps);
        let ([factor, increment], (carry, product)) = (steps, low.mul_wide(zero + steps[0] as u32));
        let product = [product, carry + low * (factor >> 32) as u32 + high * factor as u32];
        [state[0], state[1]] = add(product, [zero + increment as u32, zero + (increment >> 32) as u32]);
        *word = state[1];
    }
    block
}

#[inline(always)]
fn lcg32<W: Word>(state: &mut State<W>) -> W {
    state[0] = state[0] * LCG32[0] as u32 + LCG32[1] as u32;
    state[0]
}

#[inline(always)]
fn randu<W: Word>(state: &mut State<W>) -> W {
    state[0] = (state[0] | 1) * RANDU[0] as u32;
    state[0] << 1
}

#[inline(always)]
fn tinymt32<W: Word>(state: &mut State<W>) -> W {
    let [a, b, c, d, ..] = *state;
    let mixed = (a & 0x7FFF_FFFF) ^ b ^ c;
    let x = mixed ^ (mixed << 1);
    let y = d ^ (d >> 1) ^ x;
    state[..4].copy_from_slice(&[b, c ^ if_odd(y, 0x8F70_11EE), x ^ (y << 10) ^ if_odd(y, 0xFC78_FF1F), y]);
    let sum = b + (state[2] >> 8);
    y ^ sum ^ if_odd(sum, 0x3793_FDFF)
}

#[inline(always)]
fn xorwow<W: Word>(state: &mut State<W>) -> W {
    let [a, b, c, d, e, counter, ..] = *state;
    let oldest = a ^ (a >> 2);
    state[..6].copy_from_slice(&[b, c, d, e, e ^ (e << 4) ^ oldest ^ (oldest << 1), counter + WEYL_STEP]);
    state[4] + state[5]
}

#[inline(always)]
fn xoshiro256<W: Word>(state: &mut State<W>) -> Pair<W> {
    let [a, b, c, d] = [[state[0], state[1]], [state[2], state[3]], [state[4], state[5]], [state[6], state[7]]];
    let (shifted, c_new, d_new) = ([b[0] << 17, rotate_left(b, 17)[1]], xor(c, a), xor(d, b));
    // Swapping the halves turns a pair by 32 of the 45 bits.
    let new = [xor(a, d_new), xor(b, c_new), xor(c_new, shifted), rotate_left([d_new[1], d_new[0]], 13)];
    state.copy_from_slice(new.as_flattened());
    add(rotate_left(add(a, d), 23), a)
}

#[inline(always)]
fn mt19937<W: Word>(back: impl Fn(u32) -> W) -> (W, W) {
    let joined = (back(624) & 0x8000_0000) | (back(623) & 0x7FFF_FFFF);
    let word = back(227) ^ (joined >> 1) ^ if_odd(joined, 0x9908_B0DF);
    let tempered = word ^ (word >> 11);
    let tempered = tempered ^ ((tempered << 7) & 0x9D2C_5680);
    let tempered = tempered ^ ((tempered << 15) & 0xEFC6_0000);
    (word, tempered ^ (tempered >> 18))
}

impl Algorithm {
    /// The words of its state.
    pub fn words(self) -> usize {
        match self {
            Self::Lcg32 | Self::Randu => 1,
            Self::Lcg64 => 2,
            Self::Philox | Self::Philox7 | Self::Philox4 | Self::TinyMt32 => 4,
            Self::Xorwow => 6,
            Self::Xoshiro256 => 8,
            Self::ParisiRapuano => 61,
            Self::R250 => 250,
            Self::Mt19937 => 624,
        }
    }

    #[inline(always)]
    pub(super) fn rounds(self) -> Option<u32> {
        match self {
            Self::Philox => Some(ROUNDS),
            Self::Philox7 => Some(7),
            Self::Philox4 => Some(4),
            _ => None,
        }
    }

    /// Of a wheel: so many of its words can be made at once.
    pub(super) fn shortest_lag(self) -> Option<u32> {
        match self {
            Self::ParisiRapuano => Some(24),
            Self::R250 => Some(103),
            Self::Mt19937 => Some(227),
            _ => None,
        }
    }

    /// Whether its state is too large for every place to hold one.
    pub(crate) fn is_wheel(self) -> bool {
        self.shortest_lag().is_some()
    }

    /// The next block of a generator that is no wheel.
    #[inline(always)]
    pub(super) fn block<W: Word>(self, state: &mut State<W>) -> [W; 4] {
        match self {
            Self::Lcg64 => lcg64(state),
            Self::Lcg32 => [lcg32(state), lcg32(state), lcg32(state), lcg32(state)],
            Self::Randu => [randu(state), randu(state), randu(state), randu(state)],
            Self::TinyMt32 => [tinymt32(state), tinymt32(state), tinymt32(state), tinymt32(state)],
            Self::Xorwow => [xorwow(state), xorwow(state), xorwow(state), xorwow(state)],
            Self::Xoshiro256 => {
                let ([a, b], [c, d]) = (xoshiro256(state), xoshiro256(state));
                [a, b, c, d]
            }
            _ => philox(self.rounds().expect("it is no wheel"), state),
        }
    }

    /// A wheel's next word and its next output, from the words so many places `back`.
    #[inline(always)]
    pub(super) fn turn<W: Word>(self, back: impl Fn(u32) -> W) -> (W, W) {
        match self {
            Self::ParisiRapuano => (back(24) + back(55), (back(24) + back(55)) ^ back(61)),
            Self::R250 => [back(103) ^ back(250); 2].into(),
            _ => mt19937(back),
        }
    }
}
