//! The IR that every reader ends in: ops with regions and SSA values, in arenas.
//!
//! A [`Module`] holds ops in pre-order, so an op's descendants are the ops that follow it. Types,
//! attributes, names and locations live in its [`Context`] and are named by 32-bit ids. The model is
//! MLIR's, but nothing here knows a dialect or a file format, and nothing is verified beyond
//! structure: every id is valid, and every operand is defined.

mod affine;
mod attribute;
mod blob;
mod builder;
mod context;
mod elements;
mod extent;
mod float;
mod ids;
mod labels;
mod location;
mod module;
mod plain;
mod rearrange;
mod symbols;
mod types;

pub use affine::{AffineExpr, AffineMap, AffineOp, IntegerSet};
pub use attribute::{Attribute, NamedAttribute, Piece, Spelling};
pub use blob::Blob;
pub use builder::Builder;
pub use context::Context;
pub use elements::{Dense, DenseLayout, Scalar, ScalarKind};
pub use extent::Extent;
pub use float::FloatKind;
pub use ids::{AttrId, BlockId, LocId, OpId, SpanId, Symbol, TypeId, ValueId};
pub use labels::Label;
pub use location::{Location, Position, Span};
pub use module::{Block, Habits, Module, Op, Owner, Region, Resource, ResourceValue, Value};
pub use types::{DYNAMIC, Quantized, Scheme, Signedness, Type};
