//! The IR as MLIR text in the generic form.

mod affine;
mod aliases;
mod attributes;
mod elements;
mod float;
mod ops;
mod spell;
mod types;

pub use affine::expression_text;
pub use elements::MOST_LISTED_ELEMENTS;
pub(crate) use float::double_text;
pub use float::float_text;
pub use ops::write_module;
pub(crate) use spell::{Quoted, Size, listed};
pub use spell::{attribute_text, location_text, type_text};
