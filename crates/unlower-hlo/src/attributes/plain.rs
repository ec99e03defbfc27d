//! Values whose syntax alone gives their structure: HLO's lists and records, and JSON.

use unlower_decode::Result;
use unlower_ir::{AttrId, Attribute, FloatKind, NamedAttribute, Type};

use super::spelled;
use crate::graph::Graph;
use crate::limits::NESTING;
use crate::scanner::Scanner;

impl Graph {
    /// Reads a number, a word, a string, `{1,2}`, `(a, {b})` or `{key=value key=value}`.
    pub(super) fn parse_plain(&mut self, scanner: &mut Scanner<'_>, depth: usize) -> Result<AttrId> {
        NESTING.check(depth, scanner.at)?;
        let brackets = match scanner.peek() {
            b'{' => b"{}",
            b'(' => b"()",
            b'[' => b"[]",
            b'"' | b'\'' => return scanner.string().map(|text| self.context().string(text)),
            _ => {
                let atom = scanner.atom();
                if atom.is_empty() {
                    return Err(scanner.expected("a value"));
                }
                return Ok(self.number_or_boolean(atom).unwrap_or_else(|| self.context().string(atom)));
            }
        };
        let mut ahead = *scanner;
        if let Ok(integers) = ahead.list(brackets, Scanner::integer) {
            *scanner = ahead;
            return Ok(self.context().integer_array(64, &integers));
        }
        scanner.at += 1;
        let mut ahead = *scanner;
        let is_record = !ahead.word().is_empty() && ahead.eat(b'=');
        let (mut items, mut entries) = (Vec::new(), Vec::new());
        while !scanner.eat(brackets[1]) {
            if is_record {
                let key = self.context().symbol(scanner.name("a name")?);
                scanner.expect(b'=')?;
                entries.push((key, self.parse_plain(scanner, depth + 1)?));
            } else {
                items.push(self.parse_plain(scanner, depth + 1)?);
            }
            scanner.eat(b',');
        }
        Ok(if is_record { self.dictionary(&mut entries) } else { self.context().array(items) })
    }

    fn number_or_boolean(&mut self, atom: &str) -> Option<AttrId> {
        let context = self.context();
        if let Ok(value) = atom.parse() {
            return Some(context.boolean(value));
        }
        if let Ok(value) = atom.parse() {
            return Some(context.integer(64, value));
        }
        // As a float, an integer of more than 64 bits would lose digits.
        if atom.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit()) {
            return (!atom.is_empty()).then(|| context.string(atom));
        }
        let bits = atom.parse::<f64>().ok()?.to_bits().into();
        let ty = context.ty(Type::Float(FloatKind::F64));
        Some(context.attribute(Attribute::Float { ty, bits }))
    }

    /// `{key="text",key={any text}}`
    pub(super) fn parse_frontend_attributes(&mut self, scanner: &mut Scanner<'_>) -> Result<AttrId> {
        let mut entries = scanner.list(b"{}", |scanner| {
            scanner.peek();
            let key = scanner.take_while(|byte| !matches!(byte, b'=' | b'}')).trim_ascii_end();
            if key.is_empty() {
                return Err(scanner.expected("a name"));
            }
            scanner.expect(b'=')?;
            let value = scanner.string_or_braced()?;
            Ok((self.context().symbol(key), self.context().string(value)))
        })?;
        Ok(self.dictionary(&mut entries))
    }

    /// A backend's own string. It is structured if it is a JSON object, whether quoted or not.
    pub(super) fn parse_backend_config(&mut self, scanner: &mut Scanner<'_>) -> Result<AttrId> {
        let text = scanner.string_or_braced()?;
        let mut json = Scanner::new(&text);
        let object = (json.peek() == b'{').then(|| self.parse_json(&mut json, 0).ok()).flatten();
        Ok(object.filter(|_| json.is_at_end()).unwrap_or_else(|| self.context().string(&text)))
    }

    fn parse_json(&mut self, scanner: &mut Scanner<'_>, depth: usize) -> Result<AttrId> {
        NESTING.check(depth, scanner.at)?;
        match scanner.peek() {
            b'{' => {
                let mut entries = scanner.list(b"{}", |scanner| self.parse_json_member(scanner, depth))?;
                Ok(self.dictionary(&mut entries))
            }
            b'[' => scanner
                .list(b"[]", |scanner| self.parse_json(scanner, depth + 1))
                .map(|items| self.context().array(items)),
            b'"' => scanner.string().map(|text| self.context().string(text)),
            _ if scanner.eat_word("null") => Ok(spelled(self.context(), b"null", None)),
            _ => self.number_or_boolean(scanner.atom()).ok_or_else(|| scanner.expected("JSON")),
        }
    }

    fn parse_json_member(&mut self, scanner: &mut Scanner<'_>, depth: usize) -> Result<NamedAttribute> {
        let key = scanner.string()?;
        if key.is_empty() {
            return Err(scanner.expected("a name"));
        }
        scanner.expect(b':')?;
        Ok((self.context().symbol(key), self.parse_json(scanner, depth + 1)?))
    }
}

impl<'a> Scanner<'a> {
    /// XLA prints a string without quotes if it is one group in braces.
    fn string_or_braced(&mut self) -> Result<std::borrow::Cow<'a, [u8]>> {
        let start = self.start();
        if self.peek() == b'{' { self.skip_group().map(|()| self.since(start).into()) } else { self.string() }
    }
}
