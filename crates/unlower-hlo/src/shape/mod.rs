//! Shapes, and the types that stand for them, spelled as XLA spells them.

mod parse;

use std::fmt::{self, Display};
use std::rc::Rc;

use unlower_decode::excerpt;
use unlower_ir::{Context, DYNAMIC, Piece, Type, TypeId};

use crate::element::Element;
use crate::graph::Graph;

/// XLA prints a comment with the index before every this many elements of a tuple.
const INDEX_INTERVAL: usize = 5;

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
fn tuple_separator(index: usize) -> String {
    match index {
        0 => String::new(),
        _ if index.is_multiple_of(INDEX_INTERVAL) => format!(", /*index={index}*/"),
        _ => ", ".to_owned(),
    }
}

/// The elements of a tuple, without the brackets around them.
pub(crate) fn tuple_body(elements: &[String]) -> String {
    elements.iter().enumerate().map(|(index, element)| tuple_separator(index) + element).collect()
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
}
