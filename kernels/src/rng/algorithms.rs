//! The generators that simulations commonly use, good and bad, as recurrences on a state of words.

use super::{Moment, Purpose, Seed, round};
use crate::{Scalar, Word};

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

fn add<W: Word>([a, b]: Pair<W>, [c, d]: Pair<W>) -> Pair<W> {
    [a + c, (a + c).if_less(a, b + d + 1, b + d)]
}

fn xor<W: Word>([a, b]: Pair<W>, [c, d]: Pair<W>) -> Pair<W> {
    [a ^ c, b ^ d]
}

/// By from 1 to 31 bits.
fn rotate_left<W: Word>([low, high]: Pair<W>, bits: u32) -> Pair<W> {
    [(low << bits) | (high >> (32 - bits)), (high << bits) | (low >> (32 - bits))]
}

fn philox<W: Word>(rounds: u32, state: &mut [W], emit: impl FnMut(W)) {
    let (zero, moment) = (state[0].splat(0), Moment { key: [state[2], state[3]], time: state[1] });
    let counter = moment.stream(Purpose::Sweep(0), zero, state[0]).counter(zero);
    (0..rounds).fold(([counter], moment.key), |state, _| round(state)).0[0].into_iter().for_each(emit);
    [state[0], state[1]] = add([state[0], state[1]], [zero + 1, zero]);
}

fn lcg64<W: Word>(state: &mut [W]) -> W {
    let [factor, increment] = [6_364_136_223_846_793_005u64, 1_442_695_040_888_963_407]
        .map(|whole| [whole, whole >> 32].map(|half| state[0].splat(half as u32)));
    let (carry, low) = state[0].mul_wide(factor[0]);
    [state[0], state[1]] = add([low, carry + state[0] * factor[1] + state[1] * factor[0]], increment);
    state[1]
}

fn tinymt32<W: Word>(state: &mut [W]) -> W {
    let if_odd = |word: W, mask: u32| (word & 1) * mask;
    let mixed = (state[0] & 0x7FFF_FFFF) ^ state[1] ^ state[2];
    let x = mixed ^ (mixed << 1);
    let y = state[3] ^ (state[3] >> 1) ^ x;
    let new = [state[1], state[2] ^ if_odd(y, 0x8F70_11EE), x ^ (y << 10) ^ if_odd(y, 0xFC78_FF1F), y];
    state.copy_from_slice(&new);
    let sum = new[0] + (new[2] >> 8);
    y ^ sum ^ if_odd(sum, 0x3793_FDFF)
}

fn xorwow<W: Word>(state: &mut [W]) -> W {
    let (oldest, newest) = (state[0] ^ (state[0] >> 2), state[4]);
    state.copy_within(1..5, 0);
    (state[4], state[5]) = (newest ^ (newest << 4) ^ oldest ^ (oldest << 1), state[5] + 362_437);
    state[4] + state[5]
}

fn xoshiro256<W: Word>(state: &mut [W]) -> Pair<W> {
    let [a, b, c, d] = [0, 2, 4, 6].map(|low| [state[low], state[low + 1]]);
    let (shifted, c_new, d_new) = ([b[0] << 17, rotate_left(b, 17)[1]], xor(c, a), xor(d, b));
    // Swapping the halves turns a pair by 32 of the 45 bits.
    let new = [xor(a, d_new), xor(b, c_new), xor(c_new, shifted), rotate_left([d_new[1], d_new[0]], 13)];
    state.copy_from_slice(new.as_flattened());
    add(rotate_left(add(a, d), 23), a)
}

/// Renews a whole wheel. `next` gives a new word and an output from the words so many places back.
fn wheel<W: Word>(state: &mut [W], mut emit: impl FnMut(W), next: impl Fn(&dyn Fn(usize) -> W) -> (W, W)) {
    let length = state.len();
    for place in 0..length {
        let (word, output) = next(&|lag| state[if lag <= place { place - lag } else { place + length - lag }]);
        state[place] = word;
        emit(output);
    }
}

fn mt19937<W: Word>(back: &dyn Fn(usize) -> W) -> (W, W) {
    let joined = (back(624) & 0x8000_0000) | (back(623) & 0x7FFF_FFFF);
    let word = back(227) ^ (joined >> 1) ^ ((joined & 1) * 0x9908_B0DF);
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

    /// Moves a state on, and gives `emit` the one or more words that this yields.
    pub fn step<W: Word>(self, state: &mut [W], mut emit: impl FnMut(W)) {
        match self {
            Self::Philox => philox(10, state, emit),
            Self::Philox7 => philox(7, state, emit),
            Self::Philox4 => philox(4, state, emit),
            Self::Lcg64 => emit(lcg64(state)),
            Self::Lcg32 => wheel(state, emit, |back| [back(1) * 1_664_525 + 1_013_904_223; 2].into()),
            Self::Randu => wheel(state, emit, |back| ((back(1) | 1) * 65_539, ((back(1) | 1) * 65_539) << 1)),
            Self::TinyMt32 => emit(tinymt32(state)),
            Self::Mt19937 => wheel(state, emit, mt19937),
            Self::ParisiRapuano => wheel(state, emit, |back| (back(24) + back(55), (back(24) + back(55)) ^ back(61))),
            Self::R250 => wheel(state, emit, |back| [back(103) ^ back(250); 2].into()),
            Self::Xorwow => emit(xorwow(state)),
            Self::Xoshiro256 => xoshiro256(state).into_iter().for_each(emit),
        }
    }
}

/// One stream of a generator, on the host.
pub struct Sequence {
    algorithm: Algorithm,
    state: Vec<Scalar>,
    ready: Vec<u32>,
}

impl Sequence {
    /// With every word of its state drawn by Philox, from the seed and the number of the stream.
    pub fn seeded(algorithm: Algorithm, seed: Seed, stream: u32) -> Self {
        let (zero, moment) = (Scalar(0), Moment::new(seed, 0, Scalar(0)));
        let words = (0..).flat_map(|place| moment.stream(Purpose::Start(0), Scalar(stream), Scalar(place)).block(zero));
        Self { algorithm, state: words.take(algorithm.words()).collect(), ready: Vec::new() }
    }

    /// With so much added to the first word of its state.
    pub fn raised(mut self, by: u32) -> Self {
        self.state[0] = self.state[0] + by;
        self
    }

    /// Overwrites `words` with its next ones.
    pub fn fill(&mut self, words: &mut [u32]) {
        while self.ready.len() < words.len() {
            self.algorithm.step(&mut self.state, |word| self.ready.push(word.0));
        }
        words.copy_from_slice(self.ready.drain(..words.len()).as_slice());
    }
}
