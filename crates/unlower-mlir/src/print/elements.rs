//! Dense tensors and numbers as text.

use std::fmt::{Result, Write};

use unlower_ir::{Blob, Dense, DenseLayout, Scalar};

use super::float::float_text;
use super::spell::Speller;

/// MLIR prints a longer tensor as its bytes.
pub const MOST_LISTED_ELEMENTS: u64 = 100;

impl<W: Write> Speller<'_, W> {
    pub(super) fn scalar(&mut self, scalar: &Scalar) -> Result {
        match scalar {
            Scalar::Bool(value) => write!(self, "{value}"),
            Scalar::Integer(value) => write!(self, "{value}"),
            Scalar::WideInteger(value) => write!(self, "{value}"),
            Scalar::Float(kind, bits) => self.write_str(&float_text(*kind, *bits)),
        }
    }

    /// What stands inside `dense<…>`.
    pub(super) fn dense_elements(&mut self, dense: &Dense, may_use_hex: bool) -> Result {
        let element = |speller: &mut Self, index: u64| {
            if !dense.is_complex {
                return speller.scalar(&dense.get(index));
            }
            speller.write_char('(')?;
            speller.scalar(&dense.get(2 * index))?;
            speller.write_char(',')?;
            speller.scalar(&dense.get(2 * index + 1))?;
            speller.write_char(')')
        };
        if dense.layout == DenseLayout::Splat {
            return element(self, 0);
        }
        // LLVM versions disagree on the bytes of a boolean tensor, and all of them read a list.
        if may_use_hex && dense.count > MOST_LISTED_ELEMENTS && dense.scalar.width() > 1 {
            return self.hexadecimal(&[], &dense.data);
        }
        self.nested_lists(self.context[dense.ty].shape().unwrap_or(&[]), dense.count, ["[", ", ", "]"], element)
    }

    pub(super) fn hexadecimal(&mut self, header: &[u8], data: &Blob) -> Result {
        const DIGITS: &[u8; 16] = b"0123456789ABCDEF";
        // Small steps, so that a writer that wants only the start does not make us read the weights.
        const STEP: usize = 256;
        self.write_str("\"0x")?;
        let mut text = String::with_capacity(2 * STEP);
        for bytes in std::iter::once(header.into()).chain((0..data.len()).step_by(STEP).map(|at| data.read(at, STEP))) {
            text.clear();
            text.extend(
                bytes.iter().flat_map(|byte| [byte >> 4, byte & 0xF]).map(|half| char::from(DIGITS[half as usize])),
            );
            self.write_str(&text)?;
        }
        self.write_char('"')
    }

    /// Writes `count` elements in row-major order, with brackets for each dimension of `shape`.
    pub(super) fn nested_lists(
        &mut self,
        shape: &[i64],
        count: u64,
        [open, comma, close]: [&str; 3],
        mut element: impl FnMut(&mut Self, u64) -> Result,
    ) -> Result {
        // How many dimensions start anew at an element.
        let boundaries = |index: u64| {
            let mut stride = 1u64;
            let strides = shape.iter().rev().map(|&size| {
                stride = stride.saturating_mul(size.unsigned_abs());
                stride
            });
            strides.take_while(|&stride| index.is_multiple_of(stride)).count()
        };
        (0..count).try_for_each(|index| {
            self.write_str(if index > 0 { comma } else { "" })?;
            (0..boundaries(index)).try_for_each(|_| self.write_str(open))?;
            element(self, index)?;
            (0..boundaries(index + 1)).try_for_each(|_| self.write_str(close))
        })
    }
}
