//! What Triton's types and layouts stand for. Pointers and descriptors all refer to memory, so each means a memref.

use unlower_decode::Result;
use unlower_ir::{AttrId, Context, Type, TypeId};

use super::Parser;
use super::scanner::Scanner;
use crate::versions::Versions;

impl<'s> Parser<'s, '_> {
    /// `name` is the type's whole name.
    pub(super) fn triton_meaning(&mut self, name: &[u8], body: Option<Scanner<'s>>) -> Result<Option<TypeId>> {
        let parse = match name {
            b"tt.ptr" => Self::pointer,
            b"tt.tensordesc" | b"ttng.tensordesc_im2col" => Self::tensor_descriptor,
            b"ttg.memdesc" | b"tt.memdesc" => Self::memory_descriptor,
            _ => return Ok(None),
        };
        let meaning = body.map(|body| self.reread(body, |parser| parser.inside(b"<>", parse))).transpose()?;
        Ok(meaning.flatten().map(|meaning| self.context().ty(meaning)))
    }

    /// `f32` or `tensor<64x32xf16>`, and perhaps an address space.
    fn pointer(&mut self) -> Result<Type> {
        let (pointee, space) = (self.ty()?, self.after(",", Self::plain_value)?);
        Ok(match self.ir.context[pointee].clone() {
            Type::Tensor { shape: Some(shape), element, encoding } => {
                Type::MemRef { shape: Some(shape), element, layout: encoding, space }
            }
            _ => Type::MemRef { shape: None, element: pointee, layout: None, space },
        })
    }

    /// `64x32xf16, #shared`. Up to 3.7 there is `tensor<…>` around it.
    fn tensor_descriptor(&mut self) -> Result<Type> {
        if self.text.is_at_token("tensor") {
            self.evidence.observe(Versions::between(20, 23));
            return self.pointer();
        }
        self.evidence.observe(Versions::since(23));
        let (shape, element) = (self.shape()?, self.ty()?);
        Ok(Type::MemRef { shape, element, layout: self.after(",", Self::attribute)?, space: None })
    }

    /// `64x32xf16, #shared, #smem, mutable, 3x64x32`, where the last is the shape of the whole allocation.
    fn memory_descriptor(&mut self) -> Result<Type> {
        let (shape, element, mut attributes) = (self.shape()?, self.ty()?, Vec::new());
        while self.text.eat(b',') {
            if self.text.peek() == b'#' {
                attributes.push(self.attribute()?);
            } else if !self.text.eat_token("mutable") {
                while self.text.unsigned().map(|_| self.text.eat(b'x'))? {}
            }
        }
        Ok(Type::MemRef { shape, element, layout: attributes.first().copied(), space: attributes.get(1).copied() })
    }

    /// `<[32:+4] {order = [1, 0]}>` or `<{offset = […]}, alignment = 128>`, as one dictionary.
    pub(super) fn shared_layout(&mut self) -> Result<AttrId> {
        let (at, mut entries) = (self.text.at, Vec::new());
        self.text.expect(b'<')?;
        if self.text.peek() == b'[' {
            let pairs = self.text.list(b"[]", |text| {
                Ok((text.unsigned()?, text.expect_tokens(": +").and_then(|()| text.unsigned())?))
            })?;
            let (intervals, paddings): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
            for (name, values) in [("intervals", intervals), ("paddings", paddings)] {
                entries.push((self.context().symbol(name), self.context().integer_array(64, &values)));
            }
        }
        entries.extend(self.list(b"{}", Self::plain_field)?);
        entries.extend(self.after(",", Self::plain_field)?);
        self.text.expect(b'>')?;
        self.unique_dictionary(&mut entries, at)
    }
}

/// What a load from a pointer, or from a tensor of pointers, gives.
pub(super) fn pointee(context: &mut Context, pointers: TypeId) -> Option<TypeId> {
    let pointer = context[pointers].element().unwrap_or(pointers);
    let Type::MemRef { shape, element, layout, .. } = context[context.plain_type(pointer)].clone() else { return None };
    let pointee = if shape.is_some() { context.ty(Type::Tensor { shape, element, encoding: layout }) } else { element };
    Some(context[pointers].with_element(pointee).map_or(pointee, |tensor| context.ty(tensor)))
}
