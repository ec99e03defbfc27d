//! What the printers of types, attributes and locations share.

use std::fmt::{self, Result, Write};

use unlower_decode::text::steers;
use unlower_ir::{AttrId, Context, DYNAMIC, LocId, Piece, TypeId};

use super::aliases::Aliases;

/// Writes types, attributes and locations as MLIR's generic form spells them.
pub(crate) struct Speller<'a, W> {
    pub(super) context: &'a Context,
    pub(super) out: W,
    /// Set when the text is for a parser. Without it nothing is abbreviated.
    pub(super) aliases: Option<&'a Aliases>,
}

impl<W: Write> Write for Speller<'_, W> {
    fn write_str(&mut self, text: &str) -> Result {
        self.out.write_str(text)
    }
}

impl<W: Write> Speller<'_, W> {
    pub(super) fn prefers_meanings(&self) -> bool {
        self.aliases.is_some_and(|aliases| aliases.prefers_meanings)
    }

    pub(super) fn pieces(&mut self, pieces: &[Piece]) -> Result {
        pieces.iter().try_for_each(|piece| match *piece {
            Piece::Text(text) if self.aliases.is_some() => self.escaping_controls(&self.context.text(text)),
            Piece::Text(text) => self.out.write_str(&self.context.text(text)),
            Piece::Attribute(attribute) => self.attribute(attribute),
            Piece::Type(ty) => self.ty(ty),
        })
    }

    /// A dialect's text may have control characters in its strings, where an escape means the same.
    fn escaping_controls(&mut self, mut text: &str) -> Result {
        let needs_escape = |&(_, character): &(usize, char)| steers(character) && !"\t\n".contains(character);
        while let Some((at, control)) = text.char_indices().find(needs_escape) {
            let end = at + control.len_utf8();
            self.out.write_str(&text[..at])?;
            text.as_bytes()[at..end].iter().try_for_each(|byte| write!(self.out, "\\{byte:02X}"))?;
            text = &text[end..];
        }
        self.out.write_str(text)
    }
}

pub(crate) fn separated<W: Write, T>(
    out: &mut W,
    items: impl IntoIterator<Item = T>,
    mut each: impl FnMut(&mut W, T) -> Result,
) -> Result {
    items.into_iter().enumerate().try_for_each(|(index, item)| {
        out.write_str(if index > 0 { ", " } else { "" })?;
        each(out, item)
    })
}

/// A string literal.
pub(crate) struct Quoted<'a>(pub &'a [u8]);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> Result {
        out.write_char('"')?;
        for &byte in self.0 {
            match byte {
                b'\\' => out.write_str("\\\\")?,
                b' '..=b'~' if byte != b'"' => out.write_char(byte.into())?,
                _ => write!(out, "\\{byte:02X}")?,
            }
        }
        out.write_char('"')
    }
}

/// A name: bare if it is an identifier, otherwise quoted.
pub(crate) struct Name<'a>(pub &'a [u8]);

impl fmt::Display for Name<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> Result {
        let starts_well = self.0.first().is_some_and(|&byte| byte.is_ascii_alphabetic() || byte == b'_');
        if starts_well && self.0.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_$.".contains(byte)) {
            out.write_str(&String::from_utf8_lossy(self.0))
        } else {
            Quoted(self.0).fmt(out)
        }
    }
}

/// A size, stride or offset that may be dynamic.
pub(crate) struct Size(pub i64);

impl fmt::Display for Size {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> Result {
        if self.0 == DYNAMIC { out.write_char('?') } else { self.0.fmt(out) }
    }
}

/// Items with commas between them.
pub(crate) fn listed<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut text = String::new();
    let _ = separated(&mut text, items, |out, item| write!(out, "{item}"));
    text
}

/// Stops the writer once it has `room` characters.
struct Cut {
    text: String,
    room: usize,
}

impl Write for Cut {
    fn write_str(&mut self, more: &str) -> Result {
        if let Some((end, _)) = more.char_indices().nth(self.room) {
            self.text.push_str(&more[..end]);
            self.text.push('…');
            return Err(fmt::Error);
        }
        self.room -= more.chars().count();
        self.text.push_str(more);
        Ok(())
    }
}

fn cut(context: &Context, room: usize, spell: impl FnOnce(&mut Speller<'_, Cut>) -> Result) -> String {
    let mut speller = Speller { context, out: Cut { text: String::new(), room }, aliases: None };
    // The only error is running out of room, and the text then ends in an ellipsis.
    let _ = spell(&mut speller);
    speller.out.text
}

/// A type's text. Past `limit` characters it is cut, and ends in `…`.
pub fn type_text(context: &Context, ty: TypeId, limit: usize) -> String {
    cut(context, limit, |speller| speller.ty(ty))
}

/// An attribute's text, cut in the same way.
pub fn attribute_text(context: &Context, attribute: AttrId, limit: usize) -> String {
    cut(context, limit, |speller| speller.attribute(attribute))
}

/// A location's text, without the `loc(…)` around it, cut in the same way.
pub fn location_text(context: &Context, location: LocId, limit: usize) -> String {
    cut(context, limit, |speller| speller.location(location))
}
