//! The elements of a dense tensor as `raw_data` holds them, a piece at a time.

use std::io::{self, Write};

use unlower_ir::{Dense, DenseLayout};

use crate::elements::stored_bits;

/// A multiple of eight, so that each piece starts at a whole byte.
const ELEMENTS_AT_ONCE: u64 = 1 << 16;

/// How many bytes [`write`] gives. It saturates.
pub(super) fn size(dense: &Dense) -> u64 {
    let bits = stored_bits(dense.scalar.width()) << u32::from(dense.is_complex);
    dense.count.saturating_mul(bits.into()).div_ceil(8)
}

pub(super) fn write(dense: &Dense, out: &mut dyn Write) -> io::Result<()> {
    let (width, element_bytes) = (dense.scalar.width(), dense.scalar_bytes << u32::from(dense.is_complex));
    for start in (0..dense.count).step_by(ELEMENTS_AT_ONCE as usize) {
        let count = ELEMENTS_AT_ONCE.min(dense.count - start);
        let elements = match dense.layout {
            DenseLayout::Elements => dense.data.read(start as usize * element_bytes, count as usize * element_bytes),
            DenseLayout::Splat => dense.data.read(0, element_bytes).repeat(count as usize).into(),
            DenseLayout::Bits => {
                (start..start + count).map(|index| u8::from(dense.get(index).as_i64() == Some(1))).collect()
            }
        };
        if width < 8 { out.write_all(&packed(&elements, width)) } else { out.write_all(&elements) }?;
    }
    Ok(())
}

/// The low `width` bits of each byte, from the lowest bit on.
fn packed(elements: &[u8], width: u32) -> Vec<u8> {
    let (bits, mask) = (stored_bits(width) as usize, (1 << width) - 1);
    let mut bytes = Vec::with_capacity(elements.len());
    for group in elements.chunks(8) {
        let word = group.iter().rev().fold(0, |word, &element| word << bits | u64::from(element) & mask);
        bytes.extend_from_slice(&word.to_le_bytes()[..(group.len() * bits).div_ceil(8)]);
    }
    bytes
}
