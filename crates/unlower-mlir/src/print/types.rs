//! Types as text.

use std::fmt::{Result, Write};

use unlower_ir::{Quantized, Scheme, Signedness, Type, TypeId};

use super::aliases::Item;
use super::float::double_text;
use super::spell::{Quoted, Size, Speller, listed, separated, type_text};
use crate::dialects::quant::full_range;

impl<W: Write> Speller<'_, W> {
    pub(super) fn ty(&mut self, ty: TypeId) -> Result {
        match self.aliases {
            Some(aliases) if aliases.has(Item::Type(ty)) => write!(self, "{}", Item::Type(ty)),
            _ => self.whole_type(ty),
        }
    }

    pub(super) fn whole_type(&mut self, ty: TypeId) -> Result {
        match &self.context[ty] {
            Type::Integer { width, signedness: Signedness::Signless } => write!(self, "i{width}"),
            Type::Integer { width, signedness: Signedness::Signed } => write!(self, "si{width}"),
            Type::Integer { width, signedness: Signedness::Unsigned } => write!(self, "ui{width}"),
            Type::Index => self.write_str("index"),
            Type::Float(kind) => self.write_str(kind.name()),
            Type::None => self.write_str("none"),
            Type::Unknown => self.write_str("!unlower.unknown"),
            Type::Complex(part) => self.type_list("complex<", &[*part], ">"),
            Type::Tuple(types) => self.type_list("tuple<", types, ">"),
            Type::Function { inputs, results } => self.function_type(inputs, results),
            Type::Tensor { shape, element, encoding } => {
                self.shaped("tensor<", shape.as_deref(), *element)?;
                if let Some(encoding) = encoding {
                    self.write_str(", ")?;
                    self.attribute(*encoding)?;
                }
                self.write_char('>')
            }
            Type::MemRef { shape, element, layout, space } => {
                self.shaped("memref<", shape.as_deref(), *element)?;
                for &attribute in layout.iter().chain(space) {
                    self.write_str(", ")?;
                    self.nested_attribute(attribute)?;
                }
                self.write_char('>')
            }
            Type::Vector { shape, scalable, element } => {
                self.write_str("vector<")?;
                let joins = self.aliases.is_some_and(|aliases| aliases.joins_scalable);
                let is_joined =
                    |neighbour: Option<usize>| joins && neighbour.and_then(|at| scalable.get(at)) == Some(&true);
                for (at, (size, &is_scalable)) in shape.iter().zip(scalable).enumerate() {
                    let open = if is_scalable && !is_joined(at.checked_sub(1)) { "[" } else { "" };
                    let close = if is_scalable && !is_joined(Some(at + 1)) { "]" } else { "" };
                    write!(self, "{open}{size}{close}x")?;
                }
                self.type_list("", &[*element], ">")
            }
            Type::Quantized(quantized) => self.quantized(quantized),
            Type::Dialect { meaning: Some(meaning), .. } if self.prefers_meanings() => self.ty(*meaning),
            Type::Dialect { .. } if self.prefers_meanings() => {
                let text = type_text(self.context, ty, usize::MAX);
                write!(self, "!hlo.shape<{}>", Quoted(text.as_bytes()))
            }
            Type::Dialect { spelling, .. } => self.pieces(spelling),
        }
    }

    pub(super) fn function_type(&mut self, inputs: &[TypeId], results: &[TypeId]) -> Result {
        self.type_list("(", inputs, ") -> ")?;
        match *results {
            [only] if !matches!(self.context[only], Type::Function { .. }) => self.ty(only),
            _ => self.type_list("(", results, ")"),
        }
    }

    fn type_list(&mut self, open: &str, types: &[TypeId], close: &str) -> Result {
        self.write_str(open)?;
        separated(self, types, |speller, &ty| speller.ty(ty))?;
        self.write_str(close)
    }

    fn shaped(&mut self, open: &str, shape: Option<&[i64]>, element: TypeId) -> Result {
        self.write_str(open)?;
        match shape {
            Some(shape) => shape.iter().try_for_each(|&size| write!(self, "{}x", Size(size)))?,
            None => self.write_str("*x")?,
        }
        self.ty(element)
    }

    fn quantized(&mut self, quantized: &Quantized) -> Result {
        self.write_str(if quantized.scheme == Scheme::Any { "!quant.any<" } else { "!quant.uniform<" })?;
        match self.context[quantized.storage] {
            Type::Integer { width, signedness: Signedness::Signless } => {
                write!(self, "{}{width}", if quantized.signed { 'i' } else { 'u' })?
            }
            _ => self.ty(quantized.storage)?,
        }
        if Some(quantized.range) != full_range(&self.context[quantized.storage], quantized.signed) {
            write!(self, "<{}:{}>", quantized.range.0, quantized.range.1)?;
        }
        if let Some(expressed) = quantized.expressed {
            self.type_list(":", &[expressed], "")?;
        }
        let count = quantized.scales.len();
        match &quantized.scheme {
            Scheme::Any => {}
            Scheme::PerTensor => self.scales(quantized, "", &[])?,
            Scheme::PerAxis(axis) => self.scales(quantized, &format!(":{axis}"), &[count as i64])?,
            Scheme::Blockwise { blocks, shape } => {
                let blocks = listed(blocks.iter().map(|(dimension, size)| format!("{dimension}:{size}")));
                self.scales(quantized, &format!(":{{{blocks}}}"), shape)?;
            }
        }
        self.write_char('>')
    }

    fn scales(&mut self, quantized: &Quantized, axes: &str, shape: &[i64]) -> Result {
        write!(self, "{axes}, ")?;
        let comma = if shape.len() > 1 { ", " } else { "," };
        self.nested_lists(shape, quantized.scales.len() as u64, ["{", comma, "}"], |speller, index| {
            speller.write_str(&double_text(quantized.scales[index as usize]))?;
            match quantized.zero_points[index as usize] {
                0 => Ok(()),
                zero_point => write!(speller, ":{zero_point}"),
            }
        })
    }
}
