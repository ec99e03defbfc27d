//! Attributes and locations as text.

use std::fmt::{Result, Write};

use unlower_ir::{
    AttrId, Attribute, FloatKind, LocId, Location, NamedAttribute, ScalarKind, Span, Symbol, Type, TypeId,
};

use super::affine;
use super::aliases::Item;
use super::float::float_text;
use super::spell::{Name, Quoted, Size, Speller, attribute_text, listed, separated};

impl<W: Write> Speller<'_, W> {
    pub(super) fn attribute(&mut self, attribute: AttrId) -> Result {
        match self.aliases {
            Some(aliases) if aliases.has(Item::Attribute(attribute)) => write!(self, "{}", Item::Attribute(attribute)),
            _ => self.whole_attribute(attribute),
        }
    }

    /// In an array or a memref type, `i64` and `f64` go without saying.
    pub(super) fn nested_attribute(&mut self, attribute: AttrId) -> Result {
        match self.context[attribute] {
            Attribute::Integer { ty, value } if self.context[ty] == Type::int(64) => write!(self, "{value}"),
            Attribute::Float { ty, bits }
                if self.context[ty] == Type::Float(FloatKind::F64)
                    && let text = float_text(FloatKind::F64, bits)
                    && text.contains('.') =>
            {
                self.write_str(&text)
            }
            _ => self.attribute(attribute),
        }
    }

    pub(super) fn whole_attribute(&mut self, id: AttrId) -> Result {
        let context = self.context;
        let attribute = &context[id];
        match attribute {
            Attribute::Unit => self.write_str("unit"),
            Attribute::Integer { ty, value } if context[*ty] == Type::int(1) => return write!(self, "{}", *value != 0),
            Attribute::Integer { value, .. } => write!(self, "{value}"),
            Attribute::WideInteger { value, .. } => write!(self, "{value}"),
            Attribute::Float { ty, bits } => match context.scalar_kind(*ty) {
                Some(ScalarKind::Float(kind)) => self.write_str(&float_text(kind, *bits)),
                _ => write!(self, "0x{bits:X}"),
            },
            Attribute::String { text, .. } => self.string(*text),
            Attribute::Type(ty) => self.ty(*ty),
            Attribute::Array(items) => {
                self.write_char('[')?;
                separated(self, items, |speller, &item| speller.nested_attribute(item))?;
                self.write_char(']')
            }
            Attribute::Dictionary(entries) => self.dictionary(entries.iter().copied()),
            Attribute::SymbolRef(path) => path.iter().enumerate().try_for_each(|(index, &name)| {
                write!(self, "{}@{}", if index > 0 { "::" } else { "" }, Name(&context[name]))
            }),
            Attribute::DenseArray { element, data } => self.dense_array(*element, data),
            Attribute::Dense(_) | Attribute::DenseStrings { .. } => {
                self.write_str("dense<")?;
                self.elements(id, true)?;
                self.write_char('>')
            }
            Attribute::Resource { name, .. } => write!(self, "dense_resource<{}>", Name(&context[*name])),
            Attribute::Sparse { indices, values, .. } => self.sparse(*indices, *values),
            Attribute::AffineMap(map) => affine::map(self, map),
            Attribute::IntegerSet(set) => affine::set(self, set),
            Attribute::Strided { strides, offset } => {
                write!(self, "strided<[{}]", listed(strides.iter().copied().map(Size)))?;
                if *offset == 0 { self.write_char('>') } else { write!(self, ", offset: {}>", Size(*offset)) }
            }
            Attribute::Location(location) => {
                self.write_str("loc(")?;
                self.location(*location)?;
                self.write_char(')')
            }
            Attribute::Distinct { id, referenced } => {
                write!(self, "distinct[{id}]<")?;
                if context[*referenced] != Attribute::Unit {
                    self.attribute(*referenced)?;
                }
                self.write_char('>')
            }
            Attribute::Dialect { meaning: Some(meaning), .. } if self.prefers_meanings() => {
                return self.attribute(*meaning);
            }
            Attribute::Dialect { .. } if self.prefers_meanings() => {
                return write!(self, "{}", Quoted(attribute_text(context, id, usize::MAX).as_bytes()));
            }
            Attribute::Dialect { spelling, .. } => self.pieces(spelling),
            Attribute::Unknown { id } => write!(self, "#unlower.unknown<{id}>"),
        }?;
        attribute.ty().map_or(Ok(()), |ty| {
            self.write_str(" : ")?;
            self.ty(ty)
        })
    }

    pub(super) fn dictionary(&mut self, entries: impl IntoIterator<Item = NamedAttribute>) -> Result {
        let context = self.context;
        self.write_char('{')?;
        separated(self, entries, |speller, (name, value)| speller.entry(&context[name], value))?;
        self.write_char('}')
    }

    pub(super) fn entry(&mut self, name: &[u8], value: AttrId) -> Result {
        write!(self, "{}", Name(name))?;
        if self.context[value] == Attribute::Unit {
            return Ok(());
        }
        self.write_str(" = ")?;
        self.attribute(value)
    }

    fn string(&mut self, text: Symbol) -> Result {
        write!(self.out, "{}", Quoted(&self.context[text]))
    }

    fn dense_array(&mut self, element: TypeId, data: &[u8]) -> Result {
        self.write_str("array<")?;
        self.ty(element)?;
        self.write_str(if data.is_empty() { "" } else { ": " })?;
        separated(self, self.context.scalars(element, data), |speller, scalar| speller.scalar(&scalar))?;
        self.write_char('>')
    }

    fn elements(&mut self, attribute: AttrId, may_use_hex: bool) -> Result {
        match &self.context[attribute] {
            Attribute::Dense(dense) => self.dense_elements(dense, may_use_hex),
            Attribute::DenseStrings { strings, .. } if strings.len() == 1 => self.string(strings[0]),
            Attribute::DenseStrings { ty, strings } => {
                let shape = self.context[*ty].shape().unwrap_or(&[]);
                let each = |speller: &mut Self, index: u64| speller.string(strings[index as usize]);
                self.nested_lists(shape, strings.len() as u64, ["[", ", ", "]"], each)
            }
            _ => self.attribute(attribute),
        }
    }

    fn sparse(&mut self, indices: AttrId, values: AttrId) -> Result {
        self.write_str("sparse<")?;
        if !matches!(&self.context[indices], Attribute::Dense(dense) if dense.count == 0) {
            self.elements(indices, false)?;
            self.write_str(", ")?;
            self.elements(values, true)?;
        }
        self.write_char('>')
    }

    pub(super) fn location(&mut self, location: LocId) -> Result {
        match self.aliases {
            Some(aliases) if aliases.has(Item::Location(location)) => write!(self, "{}", Item::Location(location)),
            _ => self.whole_location(location),
        }
    }

    pub(super) fn whole_location(&mut self, location: LocId) -> Result {
        let context = self.context;
        match context[location] {
            Location::Unknown | Location::Input { .. } => self.write_str("unknown"),
            Location::File(span) => {
                let Span { start, end_line, end_column } = context[span];
                write!(self, "{}:{}:{}", Quoted(&context[start.file]), start.line, start.column)?;
                match (end_line == start.line, end_column == start.column) {
                    (true, true) => Ok(()),
                    (true, false) => write!(self, " to :{end_column}"),
                    (false, _) => write!(self, " to {end_line}:{end_column}"),
                }
            }
            Location::Name { name, child: LocId::UNKNOWN } => write!(self, "{}", Quoted(&context[name])),
            Location::Name { name, child } => {
                write!(self, "{}(", Quoted(&context[name]))?;
                self.location(child)?;
                self.write_char(')')
            }
            Location::CallSite { callee, caller } => {
                self.write_str("callsite(")?;
                self.location(callee)?;
                self.write_str(" at ")?;
                self.location(caller)?;
                self.write_char(')')
            }
            fused @ Location::Fused { metadata, .. } => {
                self.write_str("fused")?;
                if let Some(metadata) = metadata {
                    self.write_char('<')?;
                    self.attribute(metadata)?;
                    self.write_char('>')?;
                }
                self.write_char('[')?;
                separated(self, context.fused_parts(&fused), |speller, &part| speller.location(part))?;
                self.write_char(']')
            }
        }
    }
}
