//! Attributes and types as custom syntax writes them: without the dialect's name, the type, or the number behind an enum.

use unlower_decode::{Error, Result};
use unlower_ir::{AttrId, Attribute, Blob, Symbol, Type, TypeId};

use crate::dialects::dialect_of;
use crate::limits;
use crate::text::Parser;
use crate::text::types::scalar_type;

/// Whether the value is a property that is no attribute in MLIR, and so must be printed among the properties.
#[inline]
pub(super) fn is_native(spelling: &str) -> bool {
    spelling.starts_with("flag")
}

/// The number of an enum's case, in a list like `a=0,b=1`.
pub(super) fn case_number(cases: &str, case: &[u8]) -> Option<i64> {
    cases.split(',').filter_map(|entry| entry.rsplit_once('=')).find(|entry| entry.0.as_bytes() == case)?.1.parse().ok()
}

impl<'s> Parser<'s, '_> {
    /// Whether a bare word is next, which in a dictionary can only be a case of the enum that `spelling` names.
    pub(super) fn is_at_enum_case(&self, spelling: &str) -> bool {
        let word = self.text.peek_word();
        spelling.starts_with("angle:")
            && !word.is_empty()
            && self.text.peek_at(word.len()) != b'<'
            && !self.is_at_type()
    }

    #[inline]
    pub(super) fn spelled_attribute(&mut self, op: Symbol, spelling: &'static str) -> Result<AttrId> {
        let colon = spelling.bytes().position(|byte| byte == b':');
        let (kind, detail) = colon.map_or((spelling, ""), |colon| (&spelling[..colon], &spelling[colon + 1..]));
        match (kind, self.text.peek()) {
            ("unit" | "flag", _) => Ok(self.context().attribute(Attribute::Unit)),
            ("name", _) => self.text.symbol_name().map(|name| self.context().string(name)),
            ("string", _) => self.string_attribute(),
            ("type", _) => self.type_attribute(),
            ("bool" | "number", b't' | b'f') | ("any", _) => self.attribute(),
            ("bool", _) => Err(self.text.expected("`true` or `false`")),
            ("array", b'[') => self.integer_array(detail[1..].parse().unwrap_or(64)),
            ("tensor", b'[') => self.integer_list_as_tensor(detail),
            ("number", _) if self.text.is_at_number() => {
                let ty = scalar_type(detail.as_bytes()).unwrap_or(Type::Unknown);
                let (number, ty) = (self.text.number()?, self.context().ty(ty));
                self.typed_number(number, ty)
            }
            ("enum", _) => self.enum_case(detail),
            ("flags", _) => self.flags(detail),
            ("angle" | "bare", next) if next != b'#' => self.abbreviated(op, spelling, kind == "angle", detail),
            ("array" | "tensor", b'a' | b'd') | (_, b'#') => self.attribute(),
            _ => Err(self.text.expected(if kind == "number" { "a number" } else { "`[`" })),
        }
    }

    /// A type, or the `<…>` of the one called `name`.
    #[inline]
    pub(super) fn spelled_type(&mut self, name: Option<&'static str>) -> Result<TypeId> {
        let Some(name) = name.filter(|_| self.text.peek() == b'<') else { return self.ty() };
        let (start, body) = (self.text, self.text.bracketed()?);
        if let Some(&known) = self.catalogue.short_types.get(&(name, body)) {
            return Ok(known);
        }
        let ty = self.type_with_meaning(name.as_bytes(), Some(start), &[b"!", name.as_bytes(), body].concat())?;
        limits::ATTRIBUTE_DEPTH.check(self.ir.context.type_extent(ty).depth.into(), start.at)?;
        self.catalogue.short_types.insert((name, body), ty);
        Ok(ty)
    }

    fn integer_list_as_tensor(&mut self, element: &str) -> Result<AttrId> {
        let start = self.text;
        let (element, width) = scalar_type(element.as_bytes())
            .map(|ty| (ty, if element == "i1" { 1 } else { 64 }))
            .unwrap_or((Type::Unknown, 64));
        let array = self.integer_array(width)?;
        let context = self.context();
        let (element, values) = (context.ty(element), context.as_integers(array).unwrap_or_default());
        let ty = context.ty(Type::tensor(&[values.len() as i64], element));
        let bytes: Vec<u8> =
            values.iter().flat_map(|value| value.to_le_bytes().into_iter().take(width.div_ceil(8) as usize)).collect();
        context.dense(ty, Blob::new(bytes)).ok_or_else(|| start.expected("a list of integers"))
    }

    /// A word or a string, stored as its number. `detail` is the integer type and the cases.
    fn enum_case(&mut self, detail: &str) -> Result<AttrId> {
        let (start, (ty, cases)) = (self.text, detail.split_once(':').unwrap_or_default());
        let number = case_number(cases, &self.text.word_or_string("a case of an enum")?);
        let number = number.ok_or_else(|| start.expected("a case of the enum"))?;
        Ok(self.context().integer(ty[1..].parse().unwrap_or(64), number))
    }

    /// `a|b`, or `keyword<a, b>`, stored as the bits of those cases. `detail` is the keyword, if any, and the cases.
    pub(super) fn flags(&mut self, detail: &str) -> Result<AttrId> {
        self.flag_bits(detail).map(|bits| self.context().integer(32, bits))
    }

    pub(super) fn flag_bits(&mut self, detail: &str) -> Result<i64> {
        let (keyword, cases) = detail.split_once(':').unwrap_or_default();
        // A default is given as a bare case.
        let (is_named, mut bits) = (!keyword.is_empty() && self.text.source != b"none", 0);
        if is_named {
            self.text.expect_token(keyword).and_then(|()| self.text.expect(b'<'))?;
        }
        loop {
            let start = self.text;
            bits |= case_number(cases, self.text.word("a flag")?).ok_or_else(|| start.expected("a flag"))?;
            if !self.text.eat(if is_named { b',' } else { b'|' }) {
                return if is_named { self.text.expect(b'>').map(|()| bits) } else { Ok(bits) };
            }
        }
    }

    /// The body of a dialect's attribute called `name`, in which `*` stands for the op's own dialect.
    fn abbreviated(&mut self, op: Symbol, spelling: &'static str, is_in_angles: bool, name: &str) -> Result<AttrId> {
        let start = self.text;
        let body = match start.peek() {
            b'<' => self.text.bracketed()?,
            b'[' | b'{' if !is_in_angles => self.text.bracketed()?,
            b'"' => self.text.raw_string()?,
            _ => self.words_with_bars()?,
        };
        if let Some(&known) = self.catalogue.abbreviated.get(&(op, spelling, body)) {
            return Ok(known);
        }
        let (dialect, name) = name.split_once('.').unwrap_or_default();
        let dialect = if dialect == "*" { dialect_of(&self.ir.context[op]) } else { dialect.as_bytes() };
        let bare = body.strip_prefix(b"<").and_then(|body| body.strip_suffix(b">")).unwrap_or(body);
        let space = if matches!(bare.first(), Some(b'[' | b'{')) { "" } else { " " };
        let parts: [&[u8]; 7] = match is_in_angles {
            true => [b"#", dialect, b".", name.as_bytes(), b"<", bare, b">"],
            false => [b"#", dialect, b"<", name.as_bytes(), space.as_bytes(), bare, b">"],
        };
        let attribute = self.attribute_from(parts.concat()).map_err(|error| Error::new(start.at, error.to_string()))?;
        self.catalogue.abbreviated.insert((op, spelling, body), attribute);
        Ok(attribute)
    }

    /// `a`, or `a|b` for several bits of an enum.
    fn words_with_bars(&mut self) -> Result<&'s [u8]> {
        let start = self.text.at;
        while self.text.word("an attribute").map(|_| self.text.eat(b'|'))? {}
        Ok(&self.text.source[start..self.text.previous_end])
    }

    /// Parses an attribute that custom syntax only implies.
    pub(super) fn attribute_from(&mut self, text: impl Into<bytes::Bytes>) -> Result<AttrId> {
        self.parse_apart(text.into(), |parser| parser.attribute())
    }
}
