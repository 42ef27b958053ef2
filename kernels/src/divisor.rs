//! Division of words by a number that is known beforehand, as a multiplication and a shift.

use crate::Word;

/// A positive divisor below 2³¹, for dividends below 2³¹.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Divisor {
    value: u32,
    /// ⌊log₂ value⌋.
    shift: u32,
    /// ⌈2^(32 + shift) / value⌉, which errs by less than 1/value on any dividend below 2³¹.
    reciprocal: u32,
}

impl Divisor {
    /// Prepares to divide by `value`.
    pub fn new(value: u32) -> Self {
        let shift = value.ilog2();
        let reciprocal = (1u64 << (32 + shift)).div_ceil(value.into()) as u32;
        Self { value, shift, reciprocal }
    }

    /// The quotient and the remainder.
    #[inline(always)]
    pub fn divide<W: Word>(&self, dividend: W) -> (W, W) {
        if self.value.is_power_of_two() {
            return (dividend >> self.shift, dividend & (self.value - 1));
        }
        let quotient = dividend.mul_wide(dividend.splat(self.reciprocal)).0 >> self.shift;
        (quotient, dividend - quotient * self.value)
    }
}
