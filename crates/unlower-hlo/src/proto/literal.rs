//! `LiteralProto`. Values stay in the file, unless they are varints or not in row-major order.

use bytes::Bytes;
use unlower_decode::protobuf::Message;
use unlower_decode::{Error, Result};
use unlower_ir::{AttrId, Blob, ScalarKind};

use super::Reader;
use super::record::Record;
use crate::element::Element;
use crate::limits::NESTING;

impl<'a> Reader<'a> {
    /// The value of the constant called `name`. That of a tuple is an array.
    pub(super) fn literal(&mut self, literal: Message<'a>, name: &[u8], depth: usize) -> Result<AttrId> {
        let (offset, literal) = (literal.range().start, Record::of(literal)?);
        NESTING.check(depth, offset)?;
        let ty = self.shape(literal.record(1)?.message, depth)?;
        if self.graph.elements_of(ty).is_some() {
            let values = literal.map(10, |element| self.literal(element.message, name, depth + 1))?;
            return Ok(self.graph.context().array(values));
        }
        let Some((sizes, array)) = self.graph.array_of(ty).and_then(|array| Some((array.largest_sizes()?, array)))
        else {
            return Ok(self.graph.undecoded_literal());
        };
        let (data, width) = (self.values(literal, array.element)?, array.element.bytes());
        let wanted = if sizes.contains(&0) {
            Some(0)
        } else {
            sizes.iter().try_fold(width, |bytes, &size| bytes.checked_mul(size as usize))
        };
        if wanted != Some(data.len()) {
            let message = format!("this constant has {} values, which do not fill its shape", data.len() / width);
            return if data.is_empty() {
                Ok(self.graph.absent_literal(ty, name))
            } else {
                Err(Error::new(offset, message))
            };
        }
        if literal.has(34) && literal.integers(34)? != sizes {
            self.graph.notes.add("A constant of dynamic size is shown up to its bounds".to_owned());
        }
        let data = match &array.layout {
            Some(layout) if !data.is_empty() => row_major(data, width, &sizes, &layout.minor_to_major),
            _ => Some(data),
        };
        let data =
            data.ok_or_else(|| Error::new(offset, "the layout of this constant is not an order of its dimensions"))?;
        self.graph.dense_literal(&array, &sizes, Blob::new(data), offset)
    }

    /// Little-endian, in the file's order.
    fn values(&self, literal: Record<'a>, element: &Element) -> Result<Bytes> {
        let (width, mut parts) = (element.scalar.bytes(), Vec::new());
        for field in literal.fields(element.literal_field) {
            let is_packed_booleans = || element.scalar == ScalarKind::BOOL && field.bytes().is_ok_and(<[u8]>::is_ascii);
            parts.push(match element.scalar {
                ScalarKind::Float(_) if width >= 4 => self.file.slice(field.fixed_range(width)?),
                _ if (width >= 4 || element.scalar == ScalarKind::BOOL) && !is_packed_booleans() => {
                    let mut decoded = Vec::new();
                    field.each_integer(|value| decoded.extend_from_slice(&value.to_le_bytes()[..width]))?;
                    decoded.into()
                }
                _ => self.file.slice(field.message()?.range()),
            });
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { parts.concat().into() })
    }
}

/// Reorders elements of `width` bytes that fill `sizes`; `None` unless `minor_to_major` has each dimension once.
fn row_major(data: Bytes, width: usize, sizes: &[i64], minor_to_major: &[i64]) -> Option<Bytes> {
    let (mut strides, mut stride) = (vec![None; sizes.len()], width);
    for &axis in minor_to_major {
        let axis = usize::try_from(axis).ok()?;
        strides.get_mut(axis)?.replace(stride).is_none().then_some(())?;
        stride *= sizes[axis] as usize;
    }
    let mut axes: Vec<(usize, usize)> =
        sizes.iter().zip(strides).map(|(&size, stride)| Some((size as usize, stride?))).collect::<Option<_>>()?;
    axes.retain(|&(size, _)| size > 1);
    if axes.is_sorted_by(|outer, inner| outer.1 > inner.1) {
        return Some(data);
    }
    let mut reordered = Vec::with_capacity(data.len());
    gather(&data, width, &axes, &mut reordered);
    Some(reordered.into())
}

fn gather(data: &[u8], width: usize, axes: &[(usize, usize)], out: &mut Vec<u8>) {
    match axes {
        [] => out.extend_from_slice(&data[..width]),
        [(size, stride), inner @ ..] => (0..*size).for_each(|index| gather(&data[index * stride..], width, inner, out)),
    }
}
