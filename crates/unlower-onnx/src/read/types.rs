//! A `TypeProto` as a type.

use unlower_decode::Result;
use unlower_decode::protobuf::Message;
use unlower_ir::{DYNAMIC, Piece, Type, TypeId};

use super::{Reader, integer, part, text};
use crate::limits::TYPE_DEPTH;
use crate::schema::{pair, ty};
use crate::{dialect, elements};

impl Reader<'_> {
    pub(super) fn ty(&mut self, message: Message<'_>, depth: usize) -> Result<TypeId> {
        TYPE_DEPTH.check(depth, message.range().start)?;
        let choices = message.filter(|field| !field.as_ref().is_ok_and(|field| field.number == ty::DENOTATION));
        let Some(field) = choices.last().transpose()? else { return Ok(TypeId::UNKNOWN) };
        let denotation = text(message, ty::DENOTATION)?;
        let (head, parts) = match field.number {
            ty::TENSOR => return self.tensor_type(field.message()?, denotation),
            ty::SPARSE => (dialect::SPARSE, vec![Piece::Type(self.tensor_type(field.message()?, denotation)?)]),
            ty::SEQUENCE | ty::OPTIONAL => {
                let element = self.ty(part(field.message()?, ty::ELEMENT)?, depth + 1)?;
                (
                    if field.number == ty::SEQUENCE { dialect::SEQUENCE } else { dialect::OPTIONAL },
                    vec![Piece::Type(element)],
                )
            }
            ty::MAP => {
                let key = self.element(integer(field.message()?, pair::KEY)?);
                let value = self.ty(part(field.message()?, pair::VALUE)?, depth + 1)?;
                (dialect::MAP, vec![Piece::Type(key), Piece::Type(value)])
            }
            ty::OPAQUE => {
                let names = [text(field.message()?, pair::KEY)?, text(field.message()?, pair::VALUE)?];
                (dialect::OPAQUE, names.map(|name| Piece::Attribute(self.module.context.string(name))).into())
            }
            number => {
                self.notes.add(format!("Field {number} of TypeProto is not known, so the type is unknown"));
                return Ok(TypeId::UNKNOWN);
            }
        };
        let spelling = dialect::spell(&mut self.module.context, head, &parts);
        Ok(self.module.context.ty(Type::Dialect { spelling, meaning: None }))
    }

    pub(super) fn element(&mut self, code: i64) -> TypeId {
        elements::type_of(&mut self.module.context, code).unwrap_or_else(|| {
            self.notes.add(format!("Element type {code} is not known"));
            elements::placeholder(&mut self.module.context, code)
        })
    }

    fn tensor_type(&mut self, message: Message<'_>, denotation: &[u8]) -> Result<TypeId> {
        let element = self.element(integer(message, ty::ELEMENT)?);
        let (mut sizes, mut names, mut denotations) = (Vec::new(), Vec::new(), Vec::new());
        let shape = message.get(ty::SHAPE)?.map(|shape| shape.message()).transpose()?;
        for dimension in shape.unwrap_or_default().all(ty::DIM) {
            let dimension = dimension?.message()?;
            let size = dimension.get(ty::DIM_VALUE)?.map(|size| size.integer()).transpose()?;
            // Some converters write -1 for a size that is not known.
            sizes.push(size.filter(|&size| size >= 0).unwrap_or(DYNAMIC));
            names.push(text(dimension, ty::DIM_PARAM)?);
            denotations.push(text(dimension, ty::DIM_DENOTATION)?);
        }

        let (context, mut entries) = (&mut self.module.context, Vec::new());
        for (key, texts) in [(dialect::DIM_PARAMS, names), (dialect::DIM_DENOTATIONS, denotations)] {
            if texts.iter().any(|text| !text.is_empty()) {
                let texts: Vec<_> = texts.into_iter().map(|text| context.string(text)).collect();
                entries.push((key, context.array(texts)));
            }
        }
        // MLIR has no encoding on a tensor without a rank.
        if !denotation.is_empty() && shape.is_some() {
            entries.push((dialect::DENOTATION, context.string(denotation)));
        }
        let encoding = (!entries.is_empty()).then(|| context.record(entries));
        Ok(context.ty(Type::Tensor { shape: shape.map(|_| sizes.into()), element, encoding }))
    }
}
