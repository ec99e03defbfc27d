//! The tensor primitives, onto which every dialect's ops are mapped.
//!
//! Code is written once, against [`Value`]. Under a recording [`Tracer`] it builds a [`Graph`], for patterns and
//! costs; under an evaluating one it computes. Shapes are always concrete.
//!
//! Integers are exact. A float is the real result, held in `f64` and not rounded to its type, with a bound on how
//! far from it an implementation in that type may be. Where rounding may change a decision, the bound covers both
//! outcomes, and an infinite one means that the element may be anything.

mod error;
mod graph;
mod kernels;
mod operands;
mod primitive;
mod recipe;
mod tensor;
mod tracer;
mod types;
mod value;

pub use error::{Error, Result, ensure};
pub use graph::{Graph, Node, NodeId};
pub use operands::Operands;
pub use primitive::{Axes, Binary, Class, Comparison, Convolution, Padding, Primitive, Strided, Unary, Window};
pub use recipe::Recipe;
pub use tensor::Tensor;
pub use tracer::Tracer;
pub use types::{Dtype, Shape, Ty, row_major_strides};
pub use value::{Operand, Value, broadcast_shapes};
