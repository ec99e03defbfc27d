//! Tests of the whole product, against real MLIR tools. Run them with `cargo xtask test`, which installs those.

#![allow(clippy::unwrap_used, clippy::panic, reason = "that is how a test fails")]

mod bad_input;
mod capture;
mod command_line;
mod containers;
mod diff;
mod export;
mod fuzz;
mod hlo;
mod jaxlib;
mod library;
mod manual;
mod mcp;
mod mlir_opt;
mod onnx;
mod operators;
mod query;
mod report;
mod schemas;
mod support;
mod terminal;
mod torch_triton;
mod tosa_flatbuffer;
mod unknown;
mod view;
mod webgpu;
