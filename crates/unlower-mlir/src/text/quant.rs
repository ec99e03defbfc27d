//! Quantised types.

use unlower_decode::Result;
use unlower_ir::{Quantized, Scheme, Signedness, Type, TypeId};

use super::Parser;
use super::scanner::{Scanner, decimal};
use crate::dialects::quant::{calibrated, full_range, unscaled};
use crate::limits;

impl Scanner<'_> {
    /// `scale:zero_point`, or lists of them in braces. Returns the lists' shape.
    fn scales(&mut self, depth: usize, pairs: &mut Vec<(u64, i64)>) -> Result<Vec<i64>> {
        if self.peek() != b'{' {
            pairs.push((self.double()?, if self.eat(b':') { self.integer()? } else { 0 }));
            return Ok(Vec::new());
        }
        limits::ATTRIBUTE_DEPTH.check(depth, self.at)?;
        let rows = self.list(b"{}", |text| text.scales(depth + 1, pairs))?;
        if rows.windows(2).any(|pair| pair[0] != pair[1]) {
            return Err(self.error("the rows of scales differ in shape"));
        }
        Ok([rows.len() as i64].into_iter().chain(rows.into_iter().next().into_iter().flatten()).collect())
    }
}

impl Parser<'_, '_> {
    /// The body of `!quant.uniform`, `!quant.any` or `!quant.calibrated`.
    pub(super) fn quant_type(&mut self, kind: &[u8]) -> Result<TypeId> {
        self.inside(b"<>", |parser| {
            if kind == b"calibrated" {
                let expressed = parser.ty()?;
                parser.text.expect(b'<')?;
                let least = parser.text.double()?;
                parser.text.expect(b':')?;
                let greatest = parser.text.double()?;
                return parser.text.expect(b'>').map(|()| calibrated(parser.context(), expressed, least, greatest));
            }
            let mut quantized = parser.storage()?;
            if kind == b"uniform" {
                parser.scheme(&mut quantized)?;
            }
            Ok(parser.context().ty(Type::Quantized(Box::new(quantized))))
        })
    }

    fn storage(&mut self) -> Result<Quantized> {
        let start = self.text;
        let (storage, signed) = match self.text.word("a storage type")? {
            [b'u', digits @ ..] if let Some(width @ 1..=64) = decimal(digits) => (Type::int(width as u32), false),
            word => match super::types::scalar_type(word).ok_or_else(|| start.expected("a storage type"))? {
                unsigned @ Type::Integer { signedness: Signedness::Unsigned, .. } => (unsigned, false),
                other => (other, true),
            },
        };
        let range = match self.text.peek() {
            b'<' => self.inside(b"<>", |parser| parser.text.range())?,
            _ => full_range(&storage, signed).ok_or_else(|| start.expected("a storage type"))?,
        };
        let (storage, expressed) = (self.context().ty(storage), self.after(":", Self::ty)?);
        Ok(unscaled(storage, signed, range, expressed))
    }

    fn scheme(&mut self, quantized: &mut Quantized) -> Result<()> {
        let (has_axes, mut pairs) = (self.text.eat(b':'), Vec::new());
        let blocks =
            (has_axes && self.text.peek() == b'{').then(|| self.text.list(b"{}", Scanner::range)).transpose()?;
        let axis = (has_axes && blocks.is_none()).then(|| self.text.small()).transpose()?;
        self.text.expect(b',')?;
        let (start, shape) = (self.text, self.text.scales(0, &mut pairs)?);
        quantized.scheme = match (blocks, axis, shape.len()) {
            (Some(blocks), _, 1..) => Scheme::Blockwise { blocks: blocks.into(), shape: shape.into() },
            (_, Some(axis), 1) => Scheme::PerAxis(axis),
            (None, None, 0) => Scheme::PerTensor,
            _ => return Err(start.error("the scales do not have the shape that the type needs")),
        };
        (quantized.scales, quantized.zero_points) =
            (pairs.iter().map(|pair| pair.0).collect(), pairs.iter().map(|pair| pair.1).collect());
        Ok(())
    }
}
