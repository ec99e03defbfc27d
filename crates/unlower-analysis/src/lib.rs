//! Facts that follow from a module's graph. They are kept in side tables, and the module is never changed.

mod flow;
mod sources;
mod weights;

pub use flow::Flows;
pub use sources::{Sources, scope};
pub use weights::{Weights, constants, stored_bytes};
