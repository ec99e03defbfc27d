//! Builtin attributes.

use unlower_decode::{Error, Result, excerpt};
use unlower_ir::{AttrId, Attribute, FloatKind, NamedAttribute, Type, TypeId};

use super::Parser;
use super::scanner::{Number, NumberForm, Scanner};
use crate::limits;

impl Parser<'_, '_> {
    pub(super) fn attribute(&mut self) -> Result<AttrId> {
        let start = self.text.at;
        let attribute = self.nested(Self::new_attribute)?;
        limits::ATTRIBUTE_DEPTH
            .check(self.ir.context.attribute_extent(attribute).depth.into(), start)
            .map(|()| attribute)
    }

    fn new_attribute(&mut self) -> Result<AttrId> {
        let attribute = match self.text.peek() {
            b'#' => return self.dialect_attribute(),
            b'[' => Attribute::Array(self.list(b"[]", Self::attribute)?.into()),
            b'{' => return self.dictionary(),
            b'"' => {
                let text = self.text.string()?;
                let ty = self.after(":", Self::ty)?.filter(|&ty| self.ir.context[ty] != Type::None);
                Attribute::String { text: self.context().symbol(text), ty }
            }
            b'@' => self.symbol_reference()?,
            _ if self.text.is_at_number() => {
                let number = self.text.number()?;
                let default =
                    if number.form == NumberForm::Float { Type::Float(FloatKind::F64) } else { Type::int(64) };
                let ty = self.after(":", Self::ty)?.unwrap_or_else(|| self.context().ty(default));
                return self.typed_number(number, ty);
            }
            _ if self.is_at_type() => Attribute::Type(self.ty()?),
            _ => return self.keyword_attribute(),
        };
        Ok(self.context().attribute(attribute))
    }

    fn keyword_attribute(&mut self) -> Result<AttrId> {
        let start = self.text;
        if start.peek_word() == b"loc" {
            return self.whole_location().map(|location| self.context().attribute(Attribute::Location(location)));
        }
        let attribute = match self.text.word("an attribute")? {
            word @ (b"true" | b"false") => return Ok(self.context().boolean(word == b"true")),
            b"dense" => return self.dense_of(None),
            b"unit" => Attribute::Unit,
            b"array" => self.inside(b"<>", Self::dense_array)?,
            b"dense_resource" => self.dense_resource_of(None)?,
            b"sparse" => self.sparse_of(None)?,
            b"affine_map" => Attribute::AffineMap(Box::new(self.inside(b"<>", Self::affine_map)?)),
            b"affine_set" => Attribute::IntegerSet(Box::new(self.inside(b"<>", Self::integer_set)?)),
            b"strided" => self.inside(b"<>", Self::strided)?,
            b"distinct" => self.distinct()?,
            _ => return Err(start.expected("an attribute")),
        };
        Ok(self.context().attribute(attribute))
    }

    pub(super) fn typed_number(&mut self, number: Number<'_>, ty: TypeId) -> Result<AttrId> {
        let kind = self.ir.context.scalar_kind(ty).ok_or_else(|| Error::new(number.at, "this type has no numbers"))?;
        let mut bytes = Vec::new();
        number.encode(kind, &mut bytes)?;
        Ok(self.context().number(ty, kind.decode(&bytes)))
    }

    pub(super) fn string_attribute(&mut self) -> Result<AttrId> {
        self.text.string().map(|text| self.context().string(text))
    }

    pub(super) fn type_attribute(&mut self) -> Result<AttrId> {
        self.ty().map(|ty| self.context().attribute(Attribute::Type(ty)))
    }

    fn symbol_reference(&mut self) -> Result<Attribute> {
        let mut path = Vec::new();
        while path.is_empty() || self.text.eat_token("::") {
            path.push(self.ir.context.symbol(self.text.symbol_name()?));
        }
        Ok(Attribute::SymbolRef(path.into()))
    }

    fn strided(&mut self) -> Result<Attribute> {
        let strides = self.text.list(b"[]", Scanner::size)?.into();
        let offset =
            self.after(",", |parser| parser.text.expect_tokens("offset :").and_then(|()| parser.text.size()))?;
        Ok(Attribute::Strided { strides, offset: offset.unwrap_or(0) })
    }

    fn distinct(&mut self) -> Result<Attribute> {
        let id = self.inside(b"[]", |parser| parser.text.small())?;
        let referenced = self.inside(b"<>", |parser| match parser.text.peek() {
            b'>' => Ok(parser.context().attribute(Attribute::Unit)),
            _ => parser.attribute(),
        })?;
        Ok(Attribute::Distinct { id, referenced })
    }

    pub(super) fn dictionary(&mut self) -> Result<AttrId> {
        let (start, mut entries) = (self.text.at, Vec::new());
        self.entries(b"{}", &mut entries, |parser, _| parser.attribute())?;
        self.unique_dictionary(&mut entries, start)
    }

    /// Appends each `name = value` of a dictionary to `entries`.
    pub(super) fn entries(
        &mut self,
        brackets: &[u8; 2],
        entries: &mut Vec<NamedAttribute>,
        mut value: impl FnMut(&mut Self, &[u8]) -> Result<AttrId>,
    ) -> Result<()> {
        self.each_in(brackets, |parser| {
            let name = parser.text.word_or_string("an attribute's name")?;
            let value =
                if parser.text.eat(b'=') { value(parser, &name)? } else { parser.context().attribute(Attribute::Unit) };
            entries.push((parser.context().symbol(name), value));
            Ok(())
        })
    }

    #[inline]
    pub(super) fn unique_dictionary(&mut self, entries: &mut [NamedAttribute], at: usize) -> Result<AttrId> {
        if entries.is_empty() {
            return Ok(AttrId::EMPTY);
        }
        let dictionary = self.context().dictionary(entries);
        match entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            Some(pair) => {
                Err(Error::new(at, format!("the attribute `{}` is given twice", excerpt(&self.ir.context[pair[0].0]))))
            }
            None => Ok(dictionary),
        }
    }
}
