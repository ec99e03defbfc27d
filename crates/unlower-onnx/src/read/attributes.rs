//! An `AttributeProto` as an attribute. Those that hold graphs become regions instead.

use unlower_decode::protobuf::{Field, Message};
use unlower_decode::{Result, excerpt};
use unlower_ir::{AttrId, Attribute, FloatKind, Piece, Type};

use super::{Reader, integer, integers, text};
use crate::dialect;
use crate::schema::attribute::{self, Item, Kind};

impl<'a> Reader<'a> {
    /// The dictionary of these attributes.
    pub(super) fn attributes(&mut self, messages: &[Message<'a>]) -> Result<AttrId> {
        let mut entries = Vec::with_capacity(messages.len());
        for &message in messages {
            let name = text(message, attribute::NAME)?;
            if !text(message, attribute::DOC_STRING)?.is_empty() {
                self.notes.add("The documentation of an attribute is left out".to_owned());
            }
            let value = self.attribute(message)?.unwrap_or_else(|| {
                self.unknown_attribute(format!(
                    "The attribute `{}` holds a kind of value that is not read",
                    excerpt(name)
                ))
            });
            entries.push((self.module.context.symbol(name), value));
        }
        Ok(self.dictionary(entries))
    }

    fn attribute(&mut self, message: Message<'a>) -> Result<Option<AttrId>> {
        let (code, reference) = (integer(message, attribute::TYPE)?, text(message, attribute::REFERENCE)?);
        let context = &mut self.module.context;
        if !reference.is_empty() {
            let parts = [context.string(reference), context.integer(64, code)];
            return Ok(Some(self.term(dialect::REFERENCE, &parts)));
        }
        // The first version of the format has no `type`.
        let is_present = |kind: &Kind| message.all(kind.field).next().is_some();
        let Some(kind) = Kind::all().find(|kind| kind.code == code || (code == 0 && is_present(kind))) else {
            return Ok(None);
        };
        let float = context.ty(Type::Float(FloatKind::F32));
        Ok(Some(match (kind.item, kind.is_list) {
            // Writers that use proto3 leave out a value that is zero or empty.
            (Item::Float, false) => {
                let value = message.get(kind.field)?.map_or(Ok(0.0), |field| field.float())?;
                context.attribute(Attribute::Float { ty: float, bits: value.to_bits().into() })
            }
            (Item::Integer, false) => context.integer(64, integer(message, kind.field)?),
            (Item::Text, false) => context.string(text(message, kind.field)?),
            (_, false) => return message.get(kind.field)?.map_or(Ok(None), |field| self.item(kind.item, field)),
            (Item::Float, true) => {
                let mut data = Vec::new();
                for field in message.all(kind.field) {
                    data.extend_from_slice(&self.file[field?.fixed_range(4)?]);
                }
                context.attribute(Attribute::DenseArray { element: float, data: data.into() })
            }
            (Item::Integer, true) => context.integer_array(64, &integers(message, kind.field)?),
            (_, true) => {
                let items = message.all(kind.field).map(|field| self.item(kind.item, field?));
                let Some(items) = items.collect::<Result<Option<Vec<_>>>>()? else { return Ok(None) };
                if items.is_empty() && kind.item != Item::Text {
                    let code = self.module.context.integer(64, kind.code);
                    return Ok(Some(self.term(dialect::EMPTY_LIST, &[code])));
                }
                self.module.context.array(items)
            }
        }))
    }

    fn item(&mut self, item: Item, field: Field<'a>) -> Result<Option<AttrId>> {
        Ok(Some(match item {
            Item::Text => self.module.context.string(field.bytes()?),
            Item::Tensor => self.tensor(field.message()?)?.value,
            Item::Sparse => self.sparse_tensor(field.message()?)?.value,
            Item::Type => {
                let ty = self.ty(field.message()?, 0)?;
                self.module.context.attribute(Attribute::Type(ty))
            }
            Item::Float | Item::Integer | Item::Graph => return Ok(None),
        }))
    }

    fn term(&mut self, head: &str, parts: &[AttrId]) -> AttrId {
        let parts: Vec<_> = parts.iter().copied().map(Piece::Attribute).collect();
        let spelling = dialect::spell(&mut self.module.context, head, &parts);
        self.module.context.attribute(Attribute::Dialect { spelling, ty: None, meaning: None })
    }
}
