//! What the campaign engine and the generators of tests share.
//!
//! A [`Source`] makes [`Program`]s. It keeps no state: a program follows from its index, its random numbers and the
//! [`Guidance`] that the engine has gathered, so a campaign can be shared out, stopped and resumed.

mod array;
mod draw;
mod expected;
mod guidance;
pub mod npy;
mod program;
mod source;
mod text;

pub use array::{Array, BF16, F16, dtype_name, dtype_named, signed};
pub use draw::Draw;
pub use expected::{Expected, Mismatch, Symptom};
pub use fastrand::Rng;
pub use guidance::{Experience, Guidance};
pub use program::{Control, Features, Fixed, Model, Program, Settings};
pub use source::{Description, Machine, Setup, Source, Stage};
pub use text::listed;
pub use unlower_ir::FloatKind;
pub use unlower_tensor::Dtype;
