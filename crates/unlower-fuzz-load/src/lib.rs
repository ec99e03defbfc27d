//! The load stage: operator instances from libraries' tests, ordered and varied.

mod classes;
mod harvest;
mod instance;
mod mentions;
mod onnx;
mod ordering;

pub use harvest::{Harvested, read_harvest};
pub use instance::{Argument, Instance};
pub use onnx::source;
pub use ordering::ordered;
