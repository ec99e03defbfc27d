//! What starts with `#` or `!`: aliases, and the attributes and types of dialects, which are kept as they are spelled.

use unlower_decode::{Error, Result, excerpt};
use unlower_ir::{AttrId, Attribute, Piece, TypeId};

use super::Parser;
use super::names::Name;
use super::scanner::Scanner;
use crate::dialects::Spelled;

/// `#dialect.name<body>`, `#dialect.name` or `#dialect<body>`, or the same with `!`.
#[derive(Clone, Copy)]
pub(super) struct Term<'s> {
    /// Without the sigil.
    pub name: &'s [u8],
    /// At the body's opening bracket, if there is a body.
    pub body: Option<Scanner<'s>>,
    pub spelling: &'s [u8],
}

impl Term<'_> {
    fn is_alias(&self) -> bool {
        self.body.is_none() && !self.name.contains(&b'.')
    }

    fn undefined(&self, at: usize) -> Error {
        Error::new(at, format!("the alias `{}` is not defined before here", excerpt(self.spelling)))
    }
}

impl<'s> Parser<'s, '_> {
    fn term(&mut self) -> Result<Term<'s>> {
        let start = self.text;
        let name = self.text.name(start.peek(), "the name of a dialect or an alias")?;
        let body = (self.text.peek() == b'<' && self.text.at == self.text.previous_end).then_some(self.text);
        if body.is_some() {
            self.text.bracketed()?;
        }
        Ok(Term { name, body, spelling: &start.source[start.at..self.text.previous_end] })
    }

    /// Reads a body that was skipped. It gives `None` unless `parse` takes exactly that body.
    pub(super) fn reread<T>(
        &mut self,
        body: Scanner<'s>,
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        let after = std::mem::replace(&mut self.text, body);
        let parsed = self.attempt(parse).map(|parsed| parsed.filter(|_| self.text.at == after.at));
        self.text = after;
        parsed
    }

    pub(super) fn dialect_type(&mut self) -> Result<TypeId> {
        let (at, term) = (self.text.at, self.term()?);
        if let Some(&known) = self.known_types.get(term.spelling) {
            return Ok(known);
        }
        let body = term.body.unwrap_or(self.text);
        let understood = match term.name {
            _ if term.is_alias() => return Err(term.undefined(at)),
            b"quant.uniform" | b"quant.any" | b"quant.calibrated" => {
                self.reread(body, |parser| parser.quant_type(&term.name[6..]))?
            }
            name if let Some(kind) = name.strip_prefix(b"vhlo.") => {
                self.reread(body, |parser| parser.vhlo_type(kind))?
            }
            b"unlower.unknown" => Some(TypeId::UNKNOWN),
            _ => Some(self.type_with_meaning(term.name, term.body, term.spelling)?),
        };
        let ty = understood.unwrap_or_else(|| self.kept_as_text(term).into_type(self.context(), None));
        self.known_types.insert(term.spelling, ty);
        Ok(ty)
    }

    /// The type as it is spelled, with the builtin type that it stands for, if we know one.
    pub(super) fn type_with_meaning(
        &mut self,
        name: &[u8],
        body: Option<Scanner<'s>>,
        spelling: &[u8],
    ) -> Result<TypeId> {
        let meaning = self.one_meaning_deeper(|parser| match name.strip_prefix(b"torch.") {
            Some(kind) => parser.torch_meaning(kind, body),
            None => parser.triton_meaning(name, body),
        })?;
        Ok(self.spelled(spelling).into_type(self.context(), meaning))
    }

    pub(super) fn dialect_attribute(&mut self) -> Result<AttrId> {
        let (at, term) = (self.text.at, self.term()?);
        let attribute = match self.known_attributes.get(term.spelling) {
            Some(&known) if term.is_alias() => return Ok(known),
            Some(&known) => known,
            None if term.is_alias() => {
                let location =
                    self.location_aliases.defined(Name::of_alias(term.name)).ok_or_else(|| term.undefined(at))?;
                return Ok(self.context().attribute(Attribute::Location(location)));
            }
            None => self.new_dialect_attribute(term)?,
        };
        let Some(ty) = self.after(":", Self::ty)? else { return Ok(attribute) };
        let Attribute::Dialect { spelling, meaning, .. } = self.ir.context[attribute].clone() else {
            return Ok(attribute);
        };
        Ok(self.context().attribute(Attribute::Dialect { spelling, ty: Some(ty), meaning }))
    }

    fn new_dialect_attribute(&mut self, term: Term<'s>) -> Result<AttrId> {
        let attribute = match term.body {
            Some(body) if crate::dialects::dialect_of(term.name) == b"vhlo" => {
                let understood = self.reread(body, |parser| parser.vhlo_attribute(term.name))?;
                understood.unwrap_or_else(|| self.kept_as_text(term).into_attribute(self.context(), None))
            }
            _ => self.with_meaning(term)?,
        };
        self.known_attributes.insert(term.spelling, attribute);
        Ok(attribute)
    }

    fn kept_as_text(&mut self, term: Term<'_>) -> Spelled {
        self.notes.add(format!("`{}` was not understood, and is kept as text", excerpt(term.spelling)));
        self.spelled(term.spelling)
    }

    /// The text, on one line, with each alias in it replaced by what it names.
    pub(super) fn spelled(&mut self, spelling: &[u8]) -> Spelled {
        let mut spelled = Spelled::new(&spelling[..1]);
        let mut rest = &spelling[1..];
        while let Some(stop) = rest.iter().position(|byte| b"\"#!\r\n".contains(byte)) {
            let (before, mut text) = (&rest[..stop], Scanner { source: &rest[stop..], at: 0, previous_end: 0 });
            (spelled, rest) = match text.peek() {
                b'"' if text.raw_string().is_ok() => {
                    (spelled.text(&rest[..stop + text.previous_end]), &rest[stop + text.previous_end..])
                }
                b'\r' | b'\n' => {
                    let (before, after) = (before.trim_ascii_end(), text.rest().trim_ascii_start());
                    let is_at_bracket = before.last().is_some_and(|last| b"<[({".contains(last))
                        || after.first().is_some_and(|next| b">])}".contains(next));
                    (spelled.text(before).text(if is_at_bracket { "" } else { " " }), after)
                }
                _ => {
                    let (key, after) = text.rest().split_at(1 + text.peek_name().len());
                    let spelled = spelled.text(before);
                    (
                        match self.alias(key).filter(|_| after.first() != Some(&b'<') && !key.contains(&b'.')) {
                            Some(piece) => spelled.piece(piece),
                            None => spelled.text(key),
                        },
                        after,
                    )
                }
            };
        }
        spelled.text(rest)
    }

    fn alias(&mut self, key: &[u8]) -> Option<Piece> {
        if key[0] == b'!' {
            return self.known_types.get(key).copied().map(Piece::Type);
        }
        let location = self
            .location_aliases
            .defined(Name::of_alias(&key[1..]))
            .map(|location| self.context().attribute(Attribute::Location(location)));
        self.known_attributes.get(key).copied().or(location).map(Piece::Attribute)
    }
}
