//! Facts that follow from a module's graph. They are kept in side tables, and the module is never changed.

mod flow;
mod sources;
mod symbols;
mod weights;

pub use flow::Flows;
pub use sources::ops_by_source_file;
pub use symbols::{SymbolTable, symbol_name};
pub use weights::{Weights, stored_bytes};
