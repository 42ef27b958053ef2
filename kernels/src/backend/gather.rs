//! x86's table look-up, which the SIMD library does not offer.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use fearless_simd::Level;

use super::MAX_LANES;

/// The entries that a register's worth of `numbers` picks, modulo `N`, if the CPU can gather so many.
#[inline(always)]
pub(super) fn gather<const N: usize>(level: Level, numbers: &[u32], table: &[u32; N]) -> Option<[u32; MAX_LANES]> {
    const { assert!(N.is_power_of_two() && N <= 1 << 30) };
    let (mask, table) = (N as i32 - 1, table.as_ptr().cast());
    match numbers.len() {
        // SAFETY: the level proves that the instructions exist, 16 words are read, and the mask keeps to the table.
        16 if level.as_avx512().is_some() => Some(bytemuck::cast(unsafe {
            let numbers = _mm512_and_si512(_mm512_loadu_si512(numbers.as_ptr().cast()), _mm512_set1_epi32(mask));
            _mm512_i32gather_epi32::<4>(numbers, table)
        })),
        // SAFETY: the same, with 8 words.
        8 if level.as_avx2().is_some() => Some(bytemuck::cast(unsafe {
            let numbers = _mm256_and_si256(_mm256_loadu_si256(numbers.as_ptr().cast()), _mm256_set1_epi32(mask));
            [_mm256_i32gather_epi32::<4>(table, numbers); 2]
        })),
        _ => None,
    }
}
