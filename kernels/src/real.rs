//! Floating point in either precision, on the same three kinds of [`Word`].
//!
//! Every instruction set of a CPU gives the same bits, since it never fuses a product with a sum. GPUs do, and round
//! quotients and roots as they like. The functions are series written here, because Vulkan has none in double precision.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2, LOG2_E};
use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::{Scalar, Word};

/// Adding this leaves a small number's nearest integer in the low word of a double.
pub(crate) const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
/// 1/n! and 1/(2n + 1).
const SERIES: [[f64; 18]; 2] = {
    let (mut series, mut n) = ([[1.0; 18]; 2], 1);
    while n < 18 {
        (series[0][n], series[1][n]) = (series[0][n - 1] / n as f64, 1.0 / (2 * n + 1) as f64);
        n += 1;
    }
    series
};

/// An operation behind the methods of [`Real`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub enum Math {
    Constant(f64),
    Add,
    Sub,
    Mul,
    Div,
    Sqrt,
    IfLess,
    OfWords,
    Words,
    OfSigned,
    Round,
}

/// A word that can also carry real numbers, each in a pair of words whose meaning is its own affair.
pub trait Floats: Word {
    /// Takes as many operands as it needs. An integer is the first of its pair.
    fn calculate(math: Math, is_double: bool, operands: [[Self; 2]; 4]) -> [Self; 2];
}

/// A number in single precision, or in double.
#[derive(Clone, Copy)]
pub struct Real<W, const DOUBLE: bool>([W; 2]);

impl<W: Floats, const DOUBLE: bool> Real<W, DOUBLE> {
    /// The bits of the fraction in the high word, and the exponent of 1.
    const FORMAT: (u32, u32) = if DOUBLE { (20, 1023) } else { (23, 127) };

    #[inline(always)]
    fn unary(math: Math, operand: [W; 2]) -> [W; 2] {
        W::calculate(math, DOUBLE, [operand; 4])
    }

    /// A constant, in words like a given one.
    #[inline(always)]
    pub fn constant(like: W, value: f64) -> Self {
        Self(Self::unary(Math::Constant(value), [like; 2]))
    }

    /// A constant of the same kind.
    #[inline(always)]
    pub fn splat(self, value: f64) -> Self {
        Self::constant(self.0[0], value)
    }

    /// From its IEEE bits, the high word first. Single precision has only that.
    #[inline(always)]
    pub fn of_words(words: [W; 2]) -> Self {
        Self(Self::unary(Math::OfWords, words))
    }

    /// The converse.
    #[inline(always)]
    pub fn words(self) -> [W; 2] {
        Self::unary(Math::Words, self.0)
    }

    /// From an integer in two's complement.
    #[inline(always)]
    pub fn of_signed(word: W) -> Self {
        Self(Self::unary(Math::OfSigned, [word; 2]))
    }

    /// The nearest such integer, which must exist.
    #[inline(always)]
    pub fn round(self) -> W {
        Self::unary(Math::Round, self.0)[0]
    }

    /// The square root.
    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self(Self::unary(Math::Sqrt, self.0))
    }

    /// `then` if `self < bound`, else `otherwise`.
    #[inline(always)]
    pub fn if_less(self, bound: Self, then: Self, otherwise: Self) -> Self {
        Self(W::calculate(Math::IfLess, DOUBLE, [self.0, bound.0, then.0, otherwise.0]))
    }

    /// Itself, or `least` if that is more.
    #[inline(always)]
    pub fn at_least(self, least: f64) -> Self {
        self.if_less(self.splat(least), self.splat(least), self)
    }

    /// A random word as a number between 0 and 1. It is never either, and keeps its relative precision near 0.
    #[inline(always)]
    pub fn uniform(random: W) -> Self {
        (Self::of_signed(random >> 1) + 0.5) * (2f64.powi(-31) - if DOUBLE { 0.0 } else { 2f64.powi(-55) })
    }

    /// The sum of so many powers of itself, times every `step`-th of some coefficients.
    #[inline(always)]
    fn series(self, coefficients: &[f64], step: usize, terms: [usize; 2]) -> Self {
        let last = terms[usize::from(DOUBLE)] - 1;
        let mut sum = self.splat(coefficients[last * step]);
        for term in (0..last).rev() {
            sum = sum * self + coefficients[term * step];
        }
        sum
    }

    /// eˣ − 1, for an x up to 80.
    #[inline(always)]
    pub fn exp_m1(self) -> Self {
        let (x, (fraction, one)) = (self.at_least(-80.0), Self::FORMAT);
        let exponent = (x * LOG2_E).round();
        let rest = x - Self::of_signed(exponent) * LN_2;
        let power = Self::of_words([(exponent + one) << fraction, exponent.splat(0)]);
        power * rest * rest.series(&SERIES[0][1..], 1, [7, 13]) + (power - 1.0)
    }

    /// The natural logarithm of a positive number.
    #[inline(always)]
    pub fn ln(self) -> Self {
        let (exponent, excess) = self.split();
        exponent * LN_2 + excess.ln_near_one()
    }

    /// ln(1 + x), for an x up to 0.4.
    #[inline(always)]
    pub fn ln_1p(self) -> Self {
        let ((exponent, excess), near) = ((self + 1.0).at_least(1e-30).split(), self.splat(FRAC_1_SQRT_2 - 1.0));
        near.if_less(self, self.splat(0.0), exponent) * LN_2 + near.if_less(self, self, excess).ln_near_one()
    }

    /// The k and the x of 2ᵏ(1 + x), with 1 + x between √½ and √2.
    #[inline(always)]
    fn split(self) -> (Self, Self) {
        let ([high, low], (fraction, one)) = (self.words(), Self::FORMAT);
        let to_next = ((2.0 - 2.0 * FRAC_1_SQRT_2) * f64::from(1 << fraction)) as u32;
        let exponent = ((high + to_next) >> fraction) - one;
        (Self::of_signed(exponent), Self::of_words([high - (exponent << fraction), low]) - 1.0)
    }

    #[inline(always)]
    fn ln_near_one(self) -> Self {
        let ratio = self / (self + 2.0);
        (ratio + ratio) * (ratio * ratio).series(&SERIES[1], 1, [5, 10])
    }

    /// The cosine and the sine of an angle in units of 2⁻³² turns.
    #[inline(always)]
    pub fn cos_sin(turn: W) -> [Self; 2] {
        let quarter = (turn + (1 << 29)) >> 30;
        let angle = Self::of_signed(turn << 2) * (FRAC_PI_2 * 2f64.powi(-32));
        let square = -(angle * angle);
        let cos = square.series(&SERIES[0], 2, [5, 9]).words();
        let sin = (angle * square.series(&SERIES[0][1..], 2, [5, 9])).words();
        let (odd, signs) = (quarter & 1, [((quarter + 1) >> 1) << 31, (quarter >> 1) << 31]);
        [
            Self::of_words([odd.if_zero(cos[0], sin[0]) ^ signs[0], odd.if_zero(cos[1], sin[1])]),
            Self::of_words([odd.if_zero(sin[0], cos[0]) ^ signs[1], odd.if_zero(sin[1], cos[1])]),
        ]
    }
}

macro_rules! arithmetic {
    ($($name:ident $method:ident),*) => {$(
        impl<W: Floats, const DOUBLE: bool> $name for Real<W, DOUBLE> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, rhs: Self) -> Self {
                Self(W::calculate(Math::$name, DOUBLE, [self.0, rhs.0, rhs.0, rhs.0]))
            }
        }
        impl<W: Floats, const DOUBLE: bool> $name<f64> for Real<W, DOUBLE> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, rhs: f64) -> Self {
                self.$method(self.splat(rhs))
            }
        }
    )*};
}
arithmetic!(Add add, Sub sub, Mul mul, Div div);

impl<W: Floats, const DOUBLE: bool> Neg for Real<W, DOUBLE> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        self * -1.0
    }
}

/// Single precision is worked out in double and then rounded, which gives the same bits for these operations.
impl Floats for Scalar {
    #[inline(always)]
    fn calculate(math: Math, is_double: bool, operands: [[Self; 2]; 4]) -> [Self; 2] {
        let [a, b] = [0, 1].map(|operand| match operands[operand] {
            [high, low] if is_double => f64::from_bits(u64::from(high.0) << 32 | u64::from(low.0)),
            [bits, _] => f32::from_bits(bits.0).into(),
        });
        let value = match math {
            Math::Constant(value) => value,
            Math::Add => a + b,
            Math::Sub => a - b,
            Math::Mul => a * b,
            Math::Div => a / b,
            Math::Sqrt => a.sqrt(),
            Math::OfSigned => operands[0][0].0.cast_signed().into(),
            Math::IfLess => return std::hint::select_unpredictable(a < b, operands[2], operands[3]),
            Math::OfWords | Math::Words => return operands[0],
            Math::Round => return [Self((a + ROUNDER).to_bits() as u32); 2],
        };
        if is_double {
            [Self((value.to_bits() >> 32) as u32), Self(value.to_bits() as u32)]
        } else {
            [Self((value as f32).to_bits()); 2]
        }
    }
}

impl<const DOUBLE: bool> From<Real<Scalar, DOUBLE>> for f64 {
    fn from(Real([high, low]): Real<Scalar, DOUBLE>) -> Self {
        if DOUBLE { Self::from_bits(u64::from(high.0) << 32 | u64::from(low.0)) } else { f32::from_bits(high.0).into() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The largest relative error of the functions, and for the sine and the cosine the absolute one.
    fn worst<const DOUBLE: bool>() -> f64 {
        let errors = |step: u32| {
            let turn = step.wrapping_mul(0x9E37_79B9);
            let x = Real::<_, DOUBLE>::constant(Scalar(0), (-f64::from(step) / 400.0).exp() * 0.999);
            let (plain, angle) = (f64::from(x), f64::from(turn.cast_signed()) * FRAC_PI_2 / f64::from(1 << 30));
            let [cos, sin] = Real::<_, DOUBLE>::cos_sin(Scalar(turn)).map(f64::from);
            let relative = [
                (x.ln(), plain.ln()),
                ((-x).ln_1p(), (-plain).ln_1p()),
                ((x * -8.0).exp_m1(), (-8.0 * plain).exp_m1()),
            ];
            relative
                .map(|(found, exact)| f64::from(found) / exact - 1.0)
                .into_iter()
                .chain([cos - angle.cos(), sin - angle.sin()])
        };
        (0..10_000).flat_map(errors).map(f64::abs).max_by(f64::total_cmp).unwrap()
    }

    #[test]
    fn the_extreme_words_lie_strictly_between_0_and_1() {
        for word in [0, u32::MAX].map(Scalar) {
            let shares = [f64::from(Real::<_, false>::uniform(word)), Real::<_, true>::uniform(word).into()];
            assert!(shares.iter().all(|&share| 0.0 < share && share < 1.0), "{shares:?}");
        }
    }

    #[test]
    fn the_functions_are_right_to_a_few_roundings() {
        assert!(worst::<false>() < 3.0 * f64::from(f32::EPSILON), "{}", worst::<false>());
        assert!(worst::<true>() < 3.0 * f64::EPSILON, "{}", worst::<true>());
    }
}
