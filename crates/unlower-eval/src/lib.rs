//! What ops mean. Each dialect maps its ops onto the primitives of `unlower-tensor`, once, and the same mapping
//! serves to [`record`] a module for analysis and to [`evaluate`] it.
//!
//! Modules are not verified, so a mapping may meet any operands and attributes. It answers with an error.

mod attribute;
mod bindings;
mod constants;
mod control;
mod dialects;
mod entry;
mod functions;
mod item;
mod last_uses;
mod memory;
mod recipes;
mod record;
mod site;
mod symbols;
mod trip_count;
mod walk;

pub use entry::{Failure, Observer, Recording, Unmapped, entry_points, evaluate, input_types, record};
pub use functions::{Interface, exits, functions, is_entry_point};
pub use record::Step;
pub use symbols::SymbolTable;
