//! Reads MLIR of any version, XLA HLO, ONNX and TOSA flatbuffers into a dataflow graph. No LLVM is needed.
//!
//! ```
//! let text = "func.func @main(%x: tensor<?x4xf32>) -> tensor<?x4xf32> {
//!     %y = stablehlo.tanh %x : tensor<?x4xf32>
//!     return %y : tensor<?x4xf32>
//! }";
//! let analysis = unlower::analyze_bytes(text, &unlower::Options::default())?;
//! assert_eq!(analysis.op_counts()["stablehlo.tanh"], 1);
//!
//! // The report that `unlower --json` prints. Node 0 is the module, and node 1 the function.
//! let report = analysis.to_json();
//! assert_eq!(report["nodes"][2]["results"][0]["shape"], serde_json::json!([null, 4]));
//! # Ok::<(), unlower::Error>(())
//! ```
//!
//! [`analyze`] does the same for a file, which it maps into memory: weights are not read unless
//! [`Options::digests`] asks for their hashes.
//!
//! [`analyze_webgpu`] reads a WGSL shader, the source of a WebGPU app, or a capture of one, which [`capture()`] records.
//! [`WebGpuAnalysis::export`] writes the network that the app runs as ONNX.
//!
//! [`test_compiler`] looks for bugs in a compiler.
//!
//! Options and results may gain fields, and their enums variants. Of other crates, only [`serde_json::Value`] and
//! [`serde::Serialize`] are part of this API. Traits of `clap` and `schemars`, and `Deserialize`, are implemented for
//! the command and the MCP server.

#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct Manual;

mod analysis;
mod arguments;
mod capture;
mod cli;
mod diff;
mod error;
mod export;
mod face;
mod fuzz;
mod mcp;
mod progress;
mod query;
mod report;
mod resources;
mod schemas;
mod view;
mod webgpu;

pub use analysis::{Analysis, Options, analyze, analyze_bytes};
pub use capture::{CaptureOptions, CaptureProgress, Captured, Gpu, capture};
#[doc(hidden)]
pub use cli::main;
pub use diff::DiffOptions;
pub use error::Error;
pub use export::{ExportFormat, ExportOptions, Exported, Generation, ReadbackCheck, RecoveredNetwork};
pub use fuzz::{Campaign, CampaignProgress, FuzzOptions, Stage, test_compiler};
pub use query::Query;
pub use view::ViewOptions;
pub use webgpu::{WebGpuAnalysis, analyze_webgpu, analyze_webgpu_bytes};
