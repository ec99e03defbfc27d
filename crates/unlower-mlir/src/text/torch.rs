//! The builtin types that the torch dialect's types stand for.

use unlower_decode::Result;
use unlower_ir::{FloatKind, Type, TypeId};

use super::Parser;
use super::scanner::Scanner;
use crate::dialects::quant::{full_range, unscaled};

impl<'s> Parser<'s, '_> {
    /// `kind` is the type's name without `torch.`.
    pub(super) fn torch_meaning(&mut self, kind: &[u8], body: Option<Scanner<'s>>) -> Result<Option<TypeId>> {
        let meaning = match (kind, body) {
            (b"int", None) => Some(Type::int(64)),
            (b"bool", None) => Some(Type::int(1)),
            (b"float", None) => Some(Type::Float(FloatKind::F64)),
            (b"qint8", None) => self.quantized(true, 8),
            (b"quint8", None) => self.quantized(false, 8),
            (b"qint16", None) => self.quantized(true, 16),
            (b"qint32", None) => self.quantized(true, 32),
            (b"tensor" | b"vtensor", None) => {
                Some(Type::Tensor { shape: None, element: TypeId::UNKNOWN, encoding: None })
            }
            (b"tensor" | b"vtensor", Some(body)) => {
                self.reread(body, |parser| parser.inside(b"<>", Self::torch_tensor))?
            }
            _ => None,
        };
        Ok(meaning.map(|meaning| self.context().ty(meaning)))
    }

    /// The scale and the zero point are operands of the op that makes the tensor, so the type has neither.
    fn quantized(&mut self, signed: bool, width: u32) -> Option<Type> {
        let (storage, range) = (self.context().ty(Type::int(width)), full_range(&Type::int(width), signed)?);
        Some(Type::Quantized(Box::new(unscaled(storage, signed, range, None))))
    }

    /// `[2,?],f32` or `*,unk`, and perhaps a sparse encoding.
    fn torch_tensor(&mut self) -> Result<Type> {
        let shape = (!self.text.eat(b'*')).then(|| self.text.list(b"[]", size)).transpose()?;
        self.text.expect(b',')?;
        let element = if self.text.eat_token("unk") { TypeId::UNKNOWN } else { self.ty()? };
        let element = self.ir.context.plain_type(element);
        Ok(Type::Tensor { shape: shape.map(Into::into), element, encoding: self.after(",", Self::attribute)? })
    }
}

/// torch-mlir prints an unknown size as `?`, and also reads the -1 that it stores.
fn size(text: &mut Scanner<'_>) -> Result<i64> {
    if text.eat(b'?') || text.eat_token("-1") { Ok(unlower_ir::DYNAMIC) } else { text.unsigned() }
}
