//! The meaning of a dialect's attribute, as plain attributes.
//!
//! Most bodies are a keyword, a list or `name = value` pairs, and are read as such whatever the dialect.
//! A body that is none of these has no meaning, and only its text is kept.

use unlower_decode::Result;
use unlower_ir::{AttrId, Attribute, NamedAttribute};

use super::Parser;
use super::dialect_terms::Term;
use super::scanner::Scanner;
use crate::dialects::convolution::LETTERS;
use crate::dialects::hlo::{self, Record};

/// Each level reads its text again.
const DEEPEST: usize = 8;

impl<'s> Parser<'s, '_> {
    pub(super) fn with_meaning(&mut self, term: Term<'s>) -> Result<AttrId> {
        let (dialect, kind) = str::from_utf8(term.name).unwrap_or_default().split_once('.').unwrap_or_default();
        let meaning = match term.body {
            Some(body) => {
                self.one_meaning_deeper(|parser| parser.reread(body, |parser| parser.body_meaning(dialect, kind)))?
            }
            None => None,
        };
        let kind = if kind == "bounds" { hlo::BOUNDS.name } else { kind };
        let record = hlo::RECORDS.iter().find(|record| record.name == kind && matches!(dialect, "stablehlo" | "mhlo"));
        let canonical = record.zip(meaning).and_then(|(record, fields)| self.canonical(record, dialect, fields));
        Ok(canonical.unwrap_or_else(|| self.spelled(term.spelling).into_attribute(self.context(), meaning)))
    }

    pub(super) fn one_meaning_deeper<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        if self.meaning_depth == DEEPEST {
            return Ok(None);
        }
        self.meaning_depth += 1;
        let meaning = read(self);
        self.meaning_depth -= 1;
        meaning
    }

    /// The record as bytecode would give it, if we know all its fields.
    fn canonical(&mut self, record: &Record, dialect: &str, fields: AttrId) -> Option<AttrId> {
        let context = self.context();
        let Attribute::Dictionary(entries) = &context[fields] else { return None };
        let is_known = |name: &[u8]| record.fields.iter().any(|field| field.0.as_bytes() == name);
        // These two have nested records without their names, and are left as they are written.
        let is_flat = ![hlo::AXIS.name, hlo::MESH.name].contains(&record.name);
        (is_flat && entries.iter().all(|entry| is_known(&context[entry.0])))
            .then(|| record.attribute_from(context, dialect, fields))?
    }

    fn body_meaning(&mut self, dialect: &str, kind: &str) -> Result<AttrId> {
        match (dialect, kind) {
            ("stablehlo" | "mhlo", "conv") => self.inside(b"<>", Self::convolution_fields),
            ("stablehlo", "bounds") => {
                let bounds = self.text.list(b"<>", Scanner::size)?;
                let bounds = self.context().integer_array(64, &bounds);
                Ok(self.context().record([("bounds", bounds)]))
            }
            ("sdy", "sharding") => self.sharding(),
            ("sdy", "sharding_per_value") => self.inside(b"<>", |parser| parser.array_of(b"[]", Self::sharding)),
            ("sdy", "mesh") => self.mesh(),
            ("ttg", "padded_shared" | "shared_linear") => self.shared_layout(),
            // `#dialect<kind body>`
            ("", _) => self.inside(b"<>", |parser| parser.text.word("a name").and_then(|_| parser.plain_value())),
            _ => self.plain_body(),
        }
    }

    fn array_of(&mut self, brackets: &[u8; 2], item: impl FnMut(&mut Self) -> Result<AttrId>) -> Result<AttrId> {
        self.list(brackets, item).map(|items| self.context().array(items))
    }

    /// `<name = value, …>` is a dictionary, `<value>` is that value, and `<a, b>` is an array.
    fn plain_body(&mut self) -> Result<AttrId> {
        let mut ahead = self.text;
        if ahead.eat(b'<') && ahead.peek() == b'>' || self.is_at_fields() {
            return self.plain_fields(b"<>");
        }
        let items = self.list(b"<>", Self::plain_value)?;
        Ok(if let [only] = items[..] { only } else { self.context().array(items) })
    }

    /// Whether `name =` follows the bracket that is next.
    fn is_at_fields(&self) -> bool {
        let mut ahead = self.text;
        (ahead.eat(b'<') || ahead.eat(b'{')) && ahead.word_or_string("a name").is_ok() && ahead.peek() == b'='
    }

    pub(super) fn plain_field(&mut self) -> Result<NamedAttribute> {
        let name = self.text.word_or_string("a field's name")?;
        self.text.expect(b'=')?;
        Ok((self.context().symbol(name), self.plain_value()?))
    }

    fn plain_fields(&mut self, &[open, close]: &[u8; 2]) -> Result<AttrId> {
        let (at, mut entries) = (self.text.at, Vec::new());
        self.text.expect(open)?;
        // StableHLO allows a comma after the last field.
        while !self.text.eat(close) {
            entries.push(self.plain_field()?);
            self.text.eat(b',');
        }
        self.unique_dictionary(&mut entries, at)
    }

    pub(super) fn plain_value(&mut self) -> Result<AttrId> {
        self.nested(|parser| match parser.text.peek() {
            b'[' => parser.array_of(b"[]", Self::plain_value),
            b'{' if parser.is_at_fields() => parser.plain_fields(b"{}"),
            b'{' => parser.array_of(b"{}", Self::plain_value),
            b'<' => parser.plain_body(),
            b'"' => parser.axis(),
            b'?' => parser.text.size().map(|size| parser.context().integer(64, size)),
            _ if let word @ [_, ..] = parser.text.peek_word()
                && !matches!(word, b"true" | b"false")
                && parser.text.peek_at(word.len()) != b'<'
                && (word == b"none" || word == b"token" || !parser.is_at_type()) =>
            {
                parser.text.advance(word.len());
                Ok(parser.context().string(word))
            }
            _ => parser.attribute(),
        })
    }

    /// `[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]`, as the fields of the record.
    pub(super) fn convolution_fields(&mut self) -> Result<AttrId> {
        if self.text.eat_token("raw") {
            let mut entries = Vec::new();
            while entries.is_empty() || self.text.eat(b',') {
                entries.push(self.plain_field()?);
            }
            return self.unique_dictionary(&mut entries, self.text.at);
        }
        let mut values = Vec::new();
        for (letters, after) in LETTERS.into_iter().zip(["x", "->", ""]) {
            let start = self.text;
            let labels = self.text.list(b"[]", |text| match text.peek() {
                b'0'..=b'9' => text.unsigned().map(|index| index.to_string()),
                b'?' if text.eat(b'?') => Ok("?".to_owned()),
                _ => text.word("a dimension's label").map(|word| String::from_utf8_lossy(word).into_owned()),
            })?;
            let places: hashbrown::HashMap<&str, i64> = labels.iter().map(String::as_str).zip(0..).collect();
            let place = |label: &str| {
                places.get(label).copied().ok_or_else(|| start.error(format!("no dimension is labelled `{label}`")))
            };
            let spatial = (0..labels.iter().filter(|label| *label != "?").count().saturating_sub(2))
                .map(|index| place(&index.to_string()))
                .collect::<Result<Vec<_>>>()?;
            let context = &mut self.ir.context;
            values.extend([
                context.integer(64, place(letters[0])?),
                context.integer(64, place(letters[1])?),
                context.integer_array(64, &spatial),
            ]);
            if !after.is_empty() {
                self.text.expect_token(after)?;
            }
        }
        Ok(self.context().record(hlo::CONVOLUTION.fields.iter().map(|field| field.0).zip(values)))
    }

    /// A string; or Shardy's `"x":(2)4`, a part of a mesh axis.
    fn axis(&mut self) -> Result<AttrId> {
        let name = self.string_attribute()?;
        if !self.text.eat(b':') {
            return Ok(name);
        }
        let sizes = [self.inside(b"()", |parser| parser.text.integer())?, self.text.integer()?];
        let [pre_size, size] = sizes.map(|size| self.context().integer(64, size));
        Ok(self.context().record([("name", name), ("pre_size", pre_size), ("size", size)]))
    }

    /// `<["x"=2, "y"=4], device_ids=[…]>`
    fn mesh(&mut self) -> Result<AttrId> {
        self.inside(b"<>", |parser| {
            let axes = parser.array_of(b"[]", |parser| {
                let name = parser.string_attribute()?;
                parser.text.expect(b'=')?;
                parser.plain_value().map(|size| parser.context().record([("name", name), ("size", size)]))
            })?;
            let devices = parser
                .after(",", |parser| parser.text.expect_tokens("device_ids =").and_then(|()| parser.plain_value()))?;
            Ok(parser.context().record([("axes", axes)].into_iter().chain(devices.map(|ids| ("device_ids", ids)))))
        })
    }

    /// `<@mesh, [{"x", ?}p1, {}], replicated={"y"}>`
    fn sharding(&mut self) -> Result<AttrId> {
        self.inside(b"<>", |parser| {
            let mesh = if parser.text.eat_token("mesh") { parser.mesh()? } else { parser.attribute()? };
            parser.text.expect(b',')?;
            let mut fields = vec![("mesh", mesh), ("dimensions", parser.array_of(b"[]", Self::dimension_sharding)?)];
            for name in ["replicated", "unreduced"] {
                let mut ahead = parser.text;
                if ahead.eat(b',') && ahead.eat_token(name) && ahead.eat(b'=') {
                    parser.text = ahead;
                    if parser.text.peek() != b'{' && name == "unreduced" {
                        fields.push(("reduction", parser.plain_value()?));
                    }
                    fields.push((name, parser.array_of(b"{}", Self::axis)?));
                }
            }
            Ok(parser.context().record(fields))
        })
    }

    fn dimension_sharding(&mut self) -> Result<AttrId> {
        let axes = self.list(b"{}", |parser| (!parser.text.eat(b'?')).then(|| parser.axis()).transpose())?;
        let priority = self.text.eat(b'p').then(|| self.text.unsigned()).transpose()?;
        let context = self.context();
        let fields = [
            ("open", context.boolean(axes.contains(&None))),
            ("axes", context.array(axes.into_iter().flatten().collect::<Vec<_>>())),
        ];
        let priority = priority.map(|priority| ("priority", context.integer(64, priority)));
        Ok(context.record(fields.into_iter().chain(priority)))
    }
}
