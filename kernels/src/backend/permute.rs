//! Looking up a small table in x86's registers, which is several times quicker than gathering from memory.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use bytemuck::cast;
use fearless_simd::Level;

use super::MAX_LANES;

/// The entries that a register's worth of `numbers` picks, modulo 32, if the CPU has the instructions.
#[inline(always)]
pub(super) fn look_up(level: Level, numbers: &[u32], table: &[u32; 32]) -> Option<[u32; MAX_LANES]> {
    if let (Some(_), Ok(numbers)) = (level.as_avx512(), <[u32; 16]>::try_from(numbers)) {
        let [low, high]: [__m512i; 2] = cast(*table);
        // SAFETY: the level proves that the instruction exists.
        Some(cast(unsafe { _mm512_permutex2var_epi32(low, cast(numbers), high) }))
    } else if let (Some(_), Ok(numbers)) = (level.as_avx2(), <[u32; 8]>::try_from(numbers)) {
        let ([a, b, c, d], numbers): ([__m256; 4], __m256i) = (cast(*table), cast(numbers));
        // SAFETY: the level proves that the instructions exist.
        let found = unsafe {
            let (bit_3, bit_4) = (cast(_mm256_slli_epi32::<28>(numbers)), cast(_mm256_slli_epi32::<27>(numbers)));
            let low =
                _mm256_blendv_ps(_mm256_permutevar8x32_ps(a, numbers), _mm256_permutevar8x32_ps(b, numbers), bit_3);
            let high =
                _mm256_blendv_ps(_mm256_permutevar8x32_ps(c, numbers), _mm256_permutevar8x32_ps(d, numbers), bit_3);
            _mm256_blendv_ps(low, high, bit_4)
        };
        Some(cast([found; 2]))
    } else {
        None
    }
}
