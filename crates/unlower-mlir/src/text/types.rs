//! Builtin types.

use unlower_decode::Result;
use unlower_ir::{Attribute, DYNAMIC, FloatKind, Signedness, Type, TypeId};

use super::Parser;
use super::scanner::decimal;
use crate::dialects::Spelled;
use crate::limits;
use crate::versions::Versions;

/// How far to look for the end of a type that may have been parsed before.
const LONGEST_REMEMBERED: usize = 96;

/// A type that is a single word.
pub(super) fn scalar_type(word: &[u8]) -> Option<Type> {
    let (signedness, digits) = match word {
        b"index" => return Some(Type::Index),
        b"none" => return Some(Type::None),
        [b'i', digits @ ..] => (Signedness::Signless, digits),
        [b's', b'i', digits @ ..] => (Signedness::Signed, digits),
        [b'u', b'i', digits @ ..] => (Signedness::Unsigned, digits),
        _ => return FloatKind::named(word).map(Type::Float),
    };
    let width = decimal(digits).filter(|&width| !digits.is_empty() && width < 1 << 24)?;
    Some(Type::Integer { width: width as u32, signedness })
}

/// A builtin type that has only a name for us: `token`, or a small float format newer than our table.
fn is_named_only(word: &[u8]) -> bool {
    matches!(word, b"token" | [b'f', b'2'..=b'9', b'E', b'0'..=b'9', b'M', b'0'..=b'9', ..])
}

impl Parser<'_, '_> {
    pub(super) fn is_at_type(&self) -> bool {
        let word = self.text.peek_word();
        matches!(self.text.peek(), b'(' | b'!')
            || matches!(word, b"tensor" | b"memref" | b"vector" | b"complex" | b"tuple")
            || scalar_type(word).is_some()
            || is_named_only(word)
    }

    /// A file spells a few types very many times, so one without nested brackets is looked up by its text.
    #[inline]
    pub(super) fn ty(&mut self) -> Result<TypeId> {
        let (start, rest) = (self.text.at, self.text.rest());
        let is_shaped = rest.starts_with(b"tensor<") || rest.starts_with(b"memref<") || rest.starts_with(b"vector<");
        let end = is_shaped.then(|| memchr::memchr(b'>', &rest[..rest.len().min(LONGEST_REMEMBERED)])).flatten();
        let spelling = end.map(|end| &rest[..=end]);
        if let Some((spelling, &ty)) = spelling.and_then(|spelling| self.known_types.get_key_value(spelling)) {
            self.text.advance(spelling.len());
            return Ok(ty);
        }
        let ty = self.nested(Self::new_type)?;
        limits::ATTRIBUTE_DEPTH.check(self.ir.context.type_extent(ty).depth.into(), start)?;
        if let Some(spelling) = spelling.filter(|spelling| start + spelling.len() == self.text.previous_end) {
            self.known_types.insert(spelling, ty);
        }
        Ok(ty)
    }

    #[inline(never)]
    fn new_type(&mut self) -> Result<TypeId> {
        let (start, word) = (self.text, self.text.peek_word());
        self.text.advance(word.len());
        let ty = match word {
            b"" if start.peek() == b'!' => return self.dialect_type(),
            b"" if start.peek() == b'(' => {
                let inputs = self.list(b"()", Self::ty)?.into();
                self.text.expect_token("->")?;
                Type::Function { inputs, results: self.result_types()?.into() }
            }
            b"tensor" => self.inside(b"<>", Self::tensor)?,
            b"memref" => self.inside(b"<>", Self::memref)?,
            b"vector" => self.inside(b"<>", Self::vector)?,
            b"complex" => Type::Complex(self.inside(b"<>", Self::ty)?),
            b"tuple" => Type::Tuple(self.list(b"<>", Self::ty)?.into()),
            _ if let Some(scalar) = scalar_type(word) => scalar,
            _ if is_named_only(word) => return Ok(Spelled::new(word).into_type(self.context(), None)),
            _ => return Err(start.expected("a type")),
        };
        Ok(self.context().ty(ty))
    }

    /// What follows a function type's arrow: one type, or a list in parentheses.
    pub(super) fn result_types(&mut self) -> Result<Vec<TypeId>> {
        if self.text.peek() == b'(' { self.list(b"()", Self::ty) } else { Ok(vec![self.ty()?]) }
    }

    /// Types with commas between them and no brackets.
    pub(super) fn bare_types(&mut self) -> Result<Vec<TypeId>> {
        let mut types = vec![self.ty()?];
        while self.text.eat(b',') {
            types.push(self.ty()?);
        }
        Ok(types)
    }

    /// `2x?x`, or `*x` for no rank.
    pub(super) fn shape(&mut self) -> Result<Option<Box<[i64]>>> {
        if self.text.eat(b'*') {
            return self.text.expect(b'x').map(|()| None);
        }
        let mut shape = Vec::new();
        while self.text.peek().is_ascii_digit() || self.text.peek() == b'?' {
            shape.push(if self.text.eat(b'?') { DYNAMIC } else { self.text.unsigned()? });
            self.text.expect(b'x')?;
        }
        Ok(Some(shape.into()))
    }

    pub(super) fn tensor(&mut self) -> Result<Type> {
        Ok(Type::Tensor { shape: self.shape()?, element: self.ty()?, encoding: self.after(",", Self::attribute)? })
    }

    pub(super) fn memref(&mut self) -> Result<Type> {
        let (shape, element, mut layout, mut space) = (self.shape()?, self.ty()?, None, None);
        while let Some(attribute) = self.after(",", Self::attribute)? {
            match &self.ir.context[attribute] {
                Attribute::AffineMap(map) if map.is_identity() => {}
                Attribute::AffineMap(_) | Attribute::Strided { .. } => layout = Some(attribute),
                Attribute::Integer { value: 0, .. } => {}
                // Of two dialect attributes, the first is the layout.
                _ => layout = space.replace(attribute).or(layout),
            }
        }
        Ok(Type::MemRef { shape, element, layout, space })
    }

    fn vector(&mut self) -> Result<Type> {
        let (mut shape, mut scalable, mut is_scalable) = (Vec::new(), Vec::new(), false);
        while self.text.peek().is_ascii_digit() || self.text.peek() == b'[' {
            // LLVM 16 puts all the scalable dimensions in one pair of brackets; later versions give each its own.
            if is_scalable {
                self.evidence.observe(Versions::between(16, 16));
            } else if scalable.contains(&true) {
                self.evidence.observe(Versions::since(17));
            }
            is_scalable |= self.text.eat(b'[');
            shape.push(self.text.unsigned()?);
            scalable.push(is_scalable);
            is_scalable = is_scalable && !self.text.eat(b']');
            self.text.expect(b'x')?;
        }
        Ok(Type::Vector { shape: shape.into(), scalable: scalable.into(), element: self.ty()? })
    }
}
