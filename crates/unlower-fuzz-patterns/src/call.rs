//! Writing a node in one line.

use unlower_fuzz_core::{Array, Dtype};
use unlower_fuzz_graph::{Attribute, Node, onnx};

use crate::Term;

/// A [`Call`], as in `call!("Conv", x, weights, bias; group = 2)`.
macro_rules! call {
    ($op:expr, $first:expr $(, $operand:expr)* $(; $($name:ident = $value:expr),+)?) => {
        $crate::call::Call::new($op, $first)$(.and($operand))*$($(.with(stringify!($name), $value))+)?
    };
}

/// The result of a `call!`.
macro_rules! op {
    ($($call:tt)+) => { call!($($call)+).result() };
}

/// A node that is not yet in its sketch.
pub struct Call<'s> {
    first: Term<'s>,
    node: Node,
}

impl<'s> Call<'s> {
    pub fn new(op: &str, first: Term<'s>) -> Self {
        Self { first, node: Node::new(op, [first.id]) }
    }

    pub fn and(mut self, operand: impl Operand<'s>) -> Self {
        self.node.inputs.push(operand.beside(self.first).map(|term| term.id));
        self
    }

    pub fn with(mut self, name: &str, value: impl Setting) -> Self {
        self.node.attributes.extend(value.attribute().map(|value| (name.into(), value)));
        self
    }

    pub fn results(mut self, count: usize) -> Vec<Term<'s>> {
        self.node.trim();
        let results = self.first.s.push(self.node.with_outputs(count)).unwrap_or_default();
        (0..count).map(|index| results.get(index).map_or(self.first, |&id| Term { id, ..self.first })).collect()
    }

    /// The first result. If `is_wanted`, the optional second is an output of the graph.
    pub fn with_extra_output(self, is_wanted: bool) -> Term<'s> {
        let results = self.results(1 + usize::from(is_wanted));
        if let Some(extra) = results.get(1) {
            extra.keep();
        }
        results[0]
    }

    pub fn result(self) -> Term<'s> {
        self.results(1)[0]
    }
}

/// A term, nothing, a list of integers, or a number that takes the first operand's type.
pub trait Operand<'s> {
    fn beside(self, first: Term<'s>) -> Option<Term<'s>>;
}

impl<'s> Operand<'s> for Term<'s> {
    fn beside(self, _: Term<'s>) -> Option<Term<'s>> {
        Some(self)
    }
}

impl<'s> Operand<'s> for f64 {
    fn beside(self, first: Term<'s>) -> Option<Term<'s>> {
        Some(first.s.scalar(first.dtype(), self))
    }
}

impl<'s> Operand<'s> for Vec<i64> {
    fn beside(self, first: Term<'s>) -> Option<Term<'s>> {
        Some(first.s.list(&self))
    }
}

impl<'s, T: Operand<'s>> Operand<'s> for Option<T> {
    fn beside(self, first: Term<'s>) -> Option<Term<'s>> {
        self?.beside(first)
    }
}

/// An attribute's value, or nothing.
pub trait Setting {
    fn attribute(self) -> Option<Attribute>;
}

macro_rules! settings {
    ($($source:ty),*) => {$(
        impl Setting for $source {
            fn attribute(self) -> Option<Attribute> {
                Some(self.into())
            }
        }
    )*};
}

settings!(i64, bool, Vec<i64>, &str, Array);

impl Setting for f64 {
    fn attribute(self) -> Option<Attribute> {
        Some(Attribute::Float(self as f32))
    }
}

impl Setting for Dtype {
    fn attribute(self) -> Option<Attribute> {
        onnx::dtype_code(self).map(Attribute::Integer)
    }
}

impl<T: Setting> Setting for Option<T> {
    fn attribute(self) -> Option<Attribute> {
        self?.attribute()
    }
}
