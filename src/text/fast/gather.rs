//! Moves chosen bits of a word together.
//!
//! ```text
//! bits      1 0 0 0 1 1
//! chosen    1 . 1 . . 1
//! gathered  1 0 1
//! ```

use fearless_simd::prelude::*;
use fearless_simd::{mask8x64, u8x64};

#[inline(always)]
pub fn gather<S: Simd>(simd: S, bits: u64, chosen: u64) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        return in_one_instruction(avx2, bits, chosen);
    }
    let bytes =
        mask8x64::from_bitmask(simd, bits).select(u8x64::splat(simd, 1), u8x64::splat(simd, 0));
    bytes.compress(mask8x64::from_bitmask(simd, chosen)).simd_eq(1).to_bitmask()
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn in_one_instruction(avx2: Avx2, bits: u64, chosen: u64) -> u64 {
        std::arch::x86_64::_pext_u64(bits, chosen)
    }
);
