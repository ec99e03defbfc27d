//! The text that a writer keeps with an operator. MLIR's writer puts a location there, in MLIR's syntax.

use unlower_ir::{Context, LocId, Location, Position, Span};

use crate::limits::LOCATION_DEPTH;

/// The location that `text` spells or, if it spells none, one with `text` as its name.
pub(crate) fn parse(context: &mut Context, text: &[u8]) -> LocId {
    let mut parser = Parser { context, rest: text };
    match parser.whole() {
        Some(location) => location,
        None if text.is_empty() => LocId::UNKNOWN,
        None => parser.named(text, LocId::UNKNOWN),
    }
}

struct Parser<'p> {
    context: &'p mut Context,
    rest: &'p [u8],
}

impl Parser<'_> {
    fn whole(&mut self) -> Option<LocId> {
        self.eat("loc(")?;
        let location = self.location(0)?;
        (self.rest == b")").then_some(location)
    }

    fn eat(&mut self, token: &str) -> Option<()> {
        self.rest = self.rest.trim_ascii_start().strip_prefix(token.as_bytes())?;
        Some(())
    }

    fn location(&mut self, depth: usize) -> Option<LocId> {
        let inner = Some(depth + 1).filter(|&inner| inner <= LOCATION_DEPTH)?;
        if self.eat("unknown").is_some() {
            return Some(LocId::UNKNOWN);
        }
        if self.eat("callsite(").is_some() {
            let (callee, (), caller, ()) =
                (self.location(inner)?, self.eat("at")?, self.location(inner)?, self.eat(")")?);
            return Some(self.context.location(Location::CallSite { callee, caller }));
        }
        if self.eat("fused").is_some() {
            return self.fused(inner);
        }
        let text = self.string()?;
        if self.eat(":").is_some() {
            return self.span(&text);
        }
        let child = if self.eat("(").is_some() {
            self.location(inner).filter(|_| self.eat(")").is_some())?
        } else {
            LocId::UNKNOWN
        };
        Some(self.named(&text, child))
    }

    fn named(&mut self, name: &[u8], child: LocId) -> LocId {
        let name = self.context.label(name);
        self.context.location(Location::Name { name, child })
    }

    /// `<"metadata">[a, b]`
    fn fused(&mut self, depth: usize) -> Option<LocId> {
        let metadata =
            if self.eat("<").is_some() { Some(self.string().filter(|_| self.eat(">").is_some())?) } else { None };
        let mut parts = Vec::new();
        self.eat("[")?;
        while self.eat("]").is_none() {
            parts.push(self.location(depth)?);
            self.eat(",");
        }
        let metadata = metadata.map(|text| self.context.string(text));
        Some(self.context.fused(&parts, metadata))
    }

    /// `1:2`, `1:2 to :5` or `1:2 to 3:5`
    fn span(&mut self, file: &[u8]) -> Option<LocId> {
        let line = self.number()?;
        let column = self.eat(":").map_or(Some(0), |()| self.number())?;
        let (end_line, end_column) = match self.eat("to") {
            Some(()) => (self.number().unwrap_or(line), self.eat(":").and_then(|()| self.number())?),
            None => (line, column),
        };
        let start = Position { file: self.context.symbol(file), line, column };
        Some(self.context.file_location(Span { start, end_line, end_column }))
    }

    fn number(&mut self) -> Option<u32> {
        let text = self.rest.trim_ascii_start();
        let (digits, rest) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
        self.rest = rest;
        str::from_utf8(digits).ok()?.parse().ok()
    }

    fn string(&mut self) -> Option<Vec<u8>> {
        self.eat("\"")?;
        let mut text = Vec::new();
        loop {
            let (byte, rest) = match self.rest {
                [b'"', ..] => return self.eat("\"").map(|()| text),
                [b'\\', escaped @ (b'\\' | b'"'), rest @ ..] => (*escaped, rest),
                [b'\\', high, low, rest @ ..] => {
                    (u8::from_str_radix(str::from_utf8(&[*high, *low]).ok()?, 16).ok()?, rest)
                }
                [byte, rest @ ..] => (*byte, rest),
                [] => return None,
            };
            text.push(byte);
            self.rest = rest;
        }
    }
}
