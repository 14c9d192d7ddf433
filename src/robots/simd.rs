//! SIMD primitives over 64 bytes, using the widest instructions that the CPU supports.

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u8x64};

/// Bytes per vector. A mask has one bit per byte, with the first byte in the lowest bit.
pub const LANES: usize = 64;

#[inline(always)]
pub fn load_vector<S: Simd>(simd: S, bytes: &[u8]) -> u8x64<S> {
    u8x64::from_slice(simd, &bytes[..LANES])
}

#[inline(always)]
pub fn mask_equal_bytes<S: Simd>(bytes: u8x64<S>, byte: u8) -> u64 {
    bytes.simd_eq(byte).to_bitmask()
}

/// The mask of the first `count` bytes.
#[inline(always)]
pub fn mask_first_bytes(count: usize) -> u64 {
    !u64::MAX.unbounded_shl(count.min(LANES) as u32)
}

/// Iterates over the indices of the set bits of `mask`, in ascending order.
#[inline(always)]
pub fn iter_set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = std::num::NonZero::new(mask)?.trailing_zeros();
        mask &= mask - 1;
        Some(index as usize)
    })
}

/// Eight byte sets, one per bit. A set contains a byte if it contains both its nibbles, so false
/// positives are possible.
#[derive(Clone, Copy, Debug, Default)]
pub struct ByteSets {
    by_low_nibble: [u8; 16],
    by_high_nibble: [u8; 16],
}

impl ByteSets {
    /// Builds sets whose union is exactly the ASCII `bytes`.
    pub const fn from_ascii(bytes: &[u8]) -> Self {
        let mut sets = Self {
            by_low_nibble: [0; 16],
            by_high_nibble: [0; 16],
        };
        let mut index = 0;
        while index < bytes.len() {
            sets.add_byte(1 << (bytes[index] >> 4), bytes[index]);
            index += 1;
        }
        sets
    }

    /// Builds one set from each element of `texts`.
    pub const fn from_sets<const COUNT: usize>(texts: [&[u8]; COUNT]) -> Self {
        let mut sets = Self::from_ascii(b"");
        let mut set_index = 0;
        while set_index < COUNT {
            let mut index = 0;
            while index < texts[set_index].len() {
                sets.add_byte(1 << set_index, texts[set_index][index]);
                index += 1;
            }
            set_index += 1;
        }
        sets
    }

    pub const fn add_byte(&mut self, sets: u8, byte: u8) {
        self.by_low_nibble[(byte & 15) as usize] |= sets;
        self.by_high_nibble[(byte >> 4) as usize] |= sets;
    }

    pub fn add_all_bytes(&mut self, sets: u8) {
        for nibble in 0..16 {
            self.add_byte(sets, nibble << 4 | nibble);
        }
    }

    /// Returns, for each byte, the bitmask of the sets that contain it.
    #[inline(always)]
    pub fn look_up_sets<S: Simd>(&self, bytes: u8x64<S>) -> u8x64<S> {
        let by_low = u8x64::block_splat(u8x16::load_array(bytes.simd, self.by_low_nibble));
        let by_high = u8x64::block_splat(u8x16::load_array(bytes.simd, self.by_high_nibble));
        by_low.swizzle_dyn_within_blocks(bytes & 15) & by_high.swizzle_dyn_within_blocks(bytes >> 4)
    }
}
