//! Exponential waiting times in integers, the same on every backend.
//!
//! A random word is 2^(31 − z)·(1 + m), so its wait is (z + 1) ln 2 − ln(1 + m). The logarithm is interpolated in a
//! table whose entries hold their own slope in their low bits, so one look-up serves.

use std::f64::consts::LN_2;
use std::sync::LazyLock;

use crate::Word;

/// The ticks in a mean wait.
pub(super) const TICKS: u32 = 1 << 18;
/// No wait is longer: 32 ln 2.
pub(super) const LONGEST: u32 = 23 * TICKS;
pub(super) const ENTRIES: usize = 1 << 10;

const SLOPE_MASK: u32 = (1 << 10) - 1;
const FRACTION_BITS: u32 = 12;
/// The bits below a tick that the sum is worked out to.
const GUARD_BITS: u32 = 8;

/// ln(1 + m) in units of 2⁻³², fitted so that each stretch is right on average.
pub(super) static TABLE: LazyLock<[u32; ENTRIES]> = LazyLock::new(|| {
    std::array::from_fn(|index| {
        let middle = 1.0 + (index as f64 + 0.5) / ENTRIES as f64;
        let slope = (1024.0 / middle).round().min(f64::from(SLOPE_MASK));
        let mean = libm::log(middle) - 1.0 / (24.0 * (middle * ENTRIES as f64).powi(2));
        let start = mean * (1u64 << 32) as f64 - slope * f64::from((1 << FRACTION_BITS) - 1) / 2.0;
        ((start - slope) / 1024.0).round() as u32 * 1024 + slope as u32
    })
});

/// A wait, in ticks. `entry` reads [`TABLE`].
#[inline(always)]
pub(super) fn wait<W: Word>(random: W, entry: impl Fn(W) -> W) -> W {
    const LN_2_FIXED: u32 = (LN_2 * (TICKS << GUARD_BITS) as f64 + 0.5) as u32;
    let zeros = (random | 1).leading_zeros();
    let normal = random << zeros;
    let entry = entry((normal >> 21) & (ENTRIES as u32 - 1));
    let log = entry + (entry & SLOPE_MASK) * ((normal >> 9) & ((1 << FRACTION_BITS) - 1));
    (zeros * LN_2_FIXED + (LN_2_FIXED + (1 << (GUARD_BITS - 1)) - 1) - (log >> 6)) >> GUARD_BITS
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Scalar;

    fn ticks(random: u32) -> f64 {
        wait(Scalar(random), |index| Scalar(TABLE[index.0 as usize])).0.into()
    }

    #[test]
    fn a_wait_is_the_logarithm_to_within_a_tick_and_right_on_average() {
        let (count, mut total_error) = (1u32 << 24, 0.0);
        for index in 0..count {
            let random = index.wrapping_mul(0x9E37_79B9);
            let error = ticks(random) + (f64::from(random) + 0.5).ln().mul_add(1.0, -32.0 * LN_2) * f64::from(TICKS);
            if random >= 1 << 20 {
                assert!(error.abs() < 1.0, "{random}: {error}");
                total_error += error;
            }
        }
        let mean_error = total_error / f64::from(count) / f64::from(TICKS);
        assert!(mean_error.abs() < 3e-8, "{mean_error}");
    }

    #[test]
    fn the_extreme_words_give_waits_within_bounds() {
        assert_eq!(ticks(u32::MAX), 0.0);
        assert!([0, 1].iter().all(|&random| (22 * TICKS..LONGEST).contains(&(ticks(random) as u32))));
    }
}
