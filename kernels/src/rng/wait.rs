//! Exponential waiting times in integers, the same on every backend.
//!
//! A random word is 2^(31 − z)·(1 + m), so its wait is (z + 1) ln 2 − ln(1 + m). The logarithm is a parabola on
//! each of 32 stretches. So small a table fits a CPU's registers, and has an entry for each of a GPU's memory banks.

use std::f64::consts::LN_2;
use std::sync::LazyLock;

use crate::{Scalar, Word};

/// The ticks in a mean wait.
pub const TICKS: u32 = 1 << 18;
/// No wait is longer: 32 ln 2.
pub(crate) const LONGEST_WAIT: u32 = 23 * TICKS;
pub(crate) const STRETCHES: usize = 32;

/// The bits below a tick that the sum is worked out to.
const GUARD_BITS: u32 = 8;
const ONE: f64 = (TICKS << GUARD_BITS) as f64;

/// Each stretch's shape, which is its slope and its curvature in 16 bits each; and its start, which makes it right
/// on average.
pub(crate) static WAIT_TABLES: LazyLock<[[u32; STRETCHES]; 2]> = LazyLock::new(|| {
    let edge = |stretch: usize| 1.0 + stretch as f64 / STRETCHES as f64;
    let shapes: [u32; STRETCHES] = std::array::from_fn(|stretch| {
        // Taylor's series about the middle, with its cubic term replaced by the nearest line.
        let step = 1.0 / (STRETCHES as f64 * edge(stretch) + 0.5);
        let (curvature, slope) = (step * step / 2.0, step + step * step / 2.0 + step * step * step / 20.0);
        ((slope * ONE / 32.0).round() as u32) << 16 | (curvature * ONE).round() as u32
    });
    let starts = std::array::from_fn(|stretch| {
        let integral = |x: f64| x * libm::log(x) - x;
        let mean = (integral(edge(stretch + 1)) - integral(edge(stretch))) * STRETCHES as f64;
        let sum: u64 = (0..1 << 16).map(|fraction| u64::from(rise(Scalar(shapes[stretch]), Scalar(fraction)).0)).sum();
        (mean * ONE - sum as f64 / 65_536.0).round() as i32 as u32
    });
    [shapes, starts]
});

/// How far the logarithm rises over a 16-bit fraction of a stretch.
#[inline(always)]
fn rise<W: Word>(shape: W, fraction: W) -> W {
    (((shape >> 16) - (((shape & 0xFFFF) * fraction) >> 21)) * fraction) >> 11
}

/// A wait, in ticks. `entry` reads one of the [`WAIT_TABLES`].
#[inline(always)]
pub(crate) fn wait<W: Word>(random: W, entry: impl Fn(usize, W) -> W) -> W {
    const LN_2_FIXED: u32 = (LN_2 * ONE + 0.5) as u32;
    let zeros = (random | 1).leading_zeros();
    let normal = random << zeros;
    let stretch = (normal >> 26) & (STRETCHES as u32 - 1);
    let log = entry(1, stretch) + rise(entry(0, stretch), (normal >> 10) & 0xFFFF);
    (zeros * LN_2_FIXED + (LN_2_FIXED + (1 << (GUARD_BITS - 1)) - 1) - log) >> GUARD_BITS
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticks(random: u32) -> f64 {
        wait(Scalar(random), |table, index| Scalar(WAIT_TABLES[table][index.0 as usize])).0.into()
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
        assert!([0, 1].iter().all(|&random| (22 * TICKS..LONGEST_WAIT).contains(&(ticks(random) as u32))));
    }
}
