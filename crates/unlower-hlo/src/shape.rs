//! Shapes: their text, and the types that stand for them.

use std::fmt::{self, Display};
use std::rc::Rc;

use unlower_decode::{Error, Result, excerpt};
use unlower_ir::{Context, DYNAMIC, Piece, Type, TypeId};

use crate::element::Element;
use crate::graph::Graph;
use crate::limits::{NESTING, RANK};
use crate::scanner::Scanner;

/// XLA prints a comment with the index before every this many elements of a tuple.
const INDEX_INTERVAL: usize = 5;
/// The parts of a layout that XLA reads and does not print, since they are the defaults.
const DEFAULT_DETAILS: [&str; 4] = ["L(1)", "E(0)", "S(0)", "M(0)"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Size {
    Fixed(i64),
    AtMost(i64),
    Unbounded,
}

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub minor_to_major: Vec<i64>,
    /// Tiles, memory space and so on, as they stand after the colon.
    pub details: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Array {
    pub element: &'static Element,
    pub sizes: Vec<Size>,
    pub layout: Option<Layout>,
}

/// What is known of a type that stands for a shape. Tokens and opaque values have none.
#[derive(Clone, Debug)]
pub(crate) enum Shape {
    Array(Rc<Array>),
    Tuple(Rc<[TypeId]>),
}

pub(crate) fn joined<T: Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

/// What XLA prints before the element of a tuple that has this index.
pub(crate) fn tuple_separator(index: usize) -> String {
    match index {
        0 => String::new(),
        _ if index.is_multiple_of(INDEX_INTERVAL) => format!(", /*index={index}*/"),
        _ => ", ".to_owned(),
    }
}

impl Display for Size {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(size) => write!(out, "{size}"),
            Self::AtMost(size) => write!(out, "<={size}"),
            Self::Unbounded => write!(out, "?"),
        }
    }
}

impl Layout {
    pub fn row_major(rank: usize) -> Self {
        Self { minor_to_major: (0..rank as i64).rev().collect(), details: String::new() }
    }
}

/// The text of an array's shape. The element type need not be a known one.
pub(crate) fn array_text(element: &str, sizes: &[Size], layout: Option<&Layout>) -> String {
    let layout = match layout {
        Some(Layout { minor_to_major, details }) if !details.is_empty() => {
            format!("{{{}:{details}}}", joined(minor_to_major, ","))
        }
        Some(layout) if !sizes.is_empty() => format!("{{{}}}", joined(&layout.minor_to_major, ",")),
        _ => String::new(),
    };
    format!("{element}[{}]{layout}", joined(sizes, ","))
}

impl Array {
    pub fn row_major(element: &'static Element, sizes: Vec<Size>) -> Self {
        Self { element, layout: Some(Layout::row_major(sizes.len())), sizes }
    }

    /// The sizes, with each bound for a size; `None` if there is one with no bound.
    pub fn largest_sizes(&self) -> Option<Vec<i64>> {
        let largest = |size: &Size| if let Size::Fixed(size) | Size::AtMost(size) = *size { Some(size) } else { None };
        self.sizes.iter().map(largest).collect()
    }

    /// The tensor type that has this element type and these sizes.
    pub fn tensor_of(&self, context: &mut Context, sizes: &[i64]) -> TypeId {
        let element = self.element.ty(context);
        context.ty(Type::tensor(sizes, element))
    }

    fn meaning(&self, context: &mut Context) -> TypeId {
        let split = |size: &Size| match *size {
            Size::Fixed(size) => (size, DYNAMIC),
            Size::AtMost(bound) => (DYNAMIC, bound),
            Size::Unbounded => (DYNAMIC, DYNAMIC),
        };
        let (sizes, bounds): (Vec<i64>, Vec<i64>) = self.sizes.iter().map(split).unzip();
        let encoding = bounds.iter().any(|&bound| bound != DYNAMIC).then(|| {
            let bounds = context.integer_array(64, &bounds);
            context.record([("bounds", bounds)])
        });
        let element = self.element.ty(context);
        context.ty(Type::Tensor { shape: Some(sizes.into()), element, encoding })
    }
}

impl Graph {
    pub fn array_of(&self, ty: TypeId) -> Option<Rc<Array>> {
        if let Shape::Array(array) = self.shapes.get(&ty)? { Some(Rc::clone(array)) } else { None }
    }

    pub fn elements_of(&self, ty: TypeId) -> Option<Rc<[TypeId]>> {
        if let Shape::Tuple(elements) = self.shapes.get(&ty)? { Some(Rc::clone(elements)) } else { None }
    }

    pub fn array_type(&mut self, array: Array) -> TypeId {
        let meaning = array.meaning(self.context());
        let ty = self.spelled_type(&array_text(array.element.name, &array.sizes, array.layout.as_ref()), Some(meaning));
        self.shapes.entry(ty).or_insert_with(|| Shape::Array(Rc::new(array)));
        ty
    }

    /// A token, an opaque value, or an array of an unknown element type.
    pub fn other_type(&mut self, element: &str, sizes: &[Size], layout: Option<&Layout>) -> TypeId {
        if matches!(element, "token" | "opaque") {
            return self.spelled_type(&array_text(element, sizes, None), None);
        }
        self.notes.add(format!("The element type `{}` is not known", excerpt(element.as_bytes())));
        self.spelled_type(&array_text(element, sizes, layout), None)
    }

    pub fn tuple_type(&mut self, elements: Vec<TypeId>) -> TypeId {
        let context = self.context();
        let mut spelling = vec![Piece::Text(context.symbol("("))];
        for (index, &element) in elements.iter().enumerate() {
            spelling.extend([Piece::Text(context.symbol(tuple_separator(index))), Piece::Type(element)]);
        }
        spelling.push(Piece::Text(context.symbol(")")));
        let meaning = Some(context.ty(Type::Tuple(elements.as_slice().into())));
        let ty = context.ty(Type::Dialect { spelling: spelling.into(), meaning });
        self.shapes.entry(ty).or_insert_with(|| Shape::Tuple(elements.into()));
        ty
    }

    /// `b(f32[2])`: an array that may be written in place.
    pub fn buffer_type(&mut self, array: TypeId) -> TypeId {
        let context = self.context();
        let spelling = [Piece::Text(context.symbol("b(")), Piece::Type(array), Piece::Text(context.symbol(")"))];
        let meaning = Some(context.plain_type(array));
        context.ty(Type::Dialect { spelling: spelling.into(), meaning })
    }

    fn spelled_type(&mut self, text: &str, meaning: Option<TypeId>) -> TypeId {
        let spelling = [Piece::Text(self.context().symbol(text))].into();
        self.context().ty(Type::Dialect { spelling, meaning })
    }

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
