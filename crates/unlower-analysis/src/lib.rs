//! Facts that follow from a module's graph. They are kept in side tables, and the module is never changed.

mod flow;
mod functions;
mod sources;
mod symbols;
mod weights;

pub use flow::Flows;
pub use functions::{Interface, functions, is_entry_point};
pub use sources::{Sources, scope};
pub use symbols::SymbolTable;
pub use weights::{Weights, constants, stored_bytes};
