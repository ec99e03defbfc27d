//! ONNX models, read into the IR and written from it.
//!
//! A model is a `builtin.module` with a public `func.func` for its graph and a private one for each local function.
//! A node is an op called `onnx.` and its type, and a subgraph is a region. `docs/onnx.md` has the whole dialect.
//! Nothing here knows what an operator does, so no shape is inferred and no node is verified.

mod detect;
mod dialect;
mod elements;
mod limits;
mod read;
mod schema;
mod write;

pub use detect::is_model;
pub use read::read;
pub use write::write;
