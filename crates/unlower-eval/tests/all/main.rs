//! The evaluator against real implementations. Run these with `cargo xtask test`, which installs those.

#![allow(clippy::unwrap_used, clippy::panic, reason = "that is how a test fails")]

mod cases;
mod hlo;
mod limits;
mod onnx;
mod torch;
mod tosa;
mod upstream;
