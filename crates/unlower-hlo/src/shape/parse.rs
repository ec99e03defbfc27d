//! Reads the text of a shape.

use unlower_decode::{Error, Result};
use unlower_ir::TypeId;

use super::{Array, Layout, Size};
use crate::element::Element;
use crate::graph::Graph;
use crate::limits::{NESTING, RANK};
use crate::scanner::Scanner;

/// The parts of a layout that XLA reads and does not print, since they are the defaults.
const DEFAULT_DETAILS: [&str; 4] = ["L(1)", "E(0)", "S(0)", "M(0)"];

impl Graph {
    /// Reads a shape. An array with no layout gets the default one, as it does in XLA.
    pub fn parse_shape(&mut self, scanner: &mut Scanner<'_>, depth: usize) -> Result<TypeId> {
        let start = scanner.start();
        NESTING.check(depth, start)?;
        if scanner.peek() == b'(' {
            let elements = scanner.list(b"()", |scanner| self.parse_shape(scanner, depth + 1))?;
            return Ok(self.tuple_type(elements));
        }
        let name = scanner.name("a shape")?;
        if name == b"b" && scanner.eat(b'(') {
            let array = self.parse_shape(scanner, depth + 1)?;
            return scanner.expect(b')').map(|()| self.buffer_type(array));
        }
        let sizes = scanner.list(b"[]", parse_size)?;
        RANK.check(sizes.len(), start)?;
        let layout = if scanner.is_at_layout() { parse_layout(scanner)? } else { Layout::row_major(sizes.len()) };
        if layout.minor_to_major.len() != sizes.len() {
            let (rank, ordered) = (sizes.len(), layout.minor_to_major.len());
            return Err(Error::new(start, format!("this shape has {rank} dimensions, and its layout has {ordered}")));
        }
        Ok(match Element::named(name) {
            Some(element) => self.array_type(Array { element, sizes, layout: Some(layout) }),
            None => self.other_type(&String::from_utf8_lossy(name), &sizes, Some(&layout)),
        })
    }
}

fn parse_size(scanner: &mut Scanner<'_>) -> Result<Size> {
    if scanner.eat(b'?') {
        return Ok(Size::Unbounded);
    }
    let kind = if scanner.eat_text("<=") { Size::AtMost } else { Size::Fixed };
    if scanner.peek() == b'-' { Err(scanner.expected("a size")) } else { scanner.integer().map(kind) }
}

fn parse_layout(scanner: &mut Scanner<'_>) -> Result<Layout> {
    let mut inside = *scanner;
    scanner.skip_group()?;
    inside.expect(b'{')?;
    let minor_to_major =
        if inside.peek().is_ascii_digit() { inside.separated(b',', Scanner::integer)? } else { Vec::new() };
    if !inside.eat(b':') {
        return inside.expect(b'}').map(|()| Layout { minor_to_major, details: String::new() });
    }
    let mut details = String::from_utf8_lossy(scanner.since(inside.at)).into_owned();
    details.pop();
    details.retain(|character| !character.is_ascii_whitespace());
    let details = DEFAULT_DETAILS.iter().fold(details, |details, default| details.replace(default, ""));
    Ok(Layout { minor_to_major, details })
}

impl Scanner<'_> {
    /// Whether a shape is next, rather than a name or an opcode.
    #[inline]
    pub fn is_at_shape(&mut self) -> bool {
        let mut ahead = *self;
        matches!((ahead.word(), ahead.adjacent()), (b"" | b"b", b'(') | ([_, ..], b'['))
    }

    /// After a shape, a brace may also open the body of a computation.
    #[inline]
    fn is_at_layout(&self) -> bool {
        let mut ahead = *self;
        ahead.eat(b'{') && matches!(ahead.peek(), b'0'..=b'9' | b':' | b'}')
    }

    /// Moves over a shape without checking it.
    #[inline]
    pub fn skip_shape(&mut self) -> Result<()> {
        if !self.is_at_shape() {
            return Err(self.expected("a shape"));
        }
        self.word();
        let is_array = self.adjacent() == b'[';
        self.skip_group()?;
        if is_array && self.is_at_layout() { self.skip_group() } else { Ok(()) }
    }
}
