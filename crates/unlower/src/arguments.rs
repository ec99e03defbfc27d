//! Arguments that the commands and the MCP tools have in common.

use clap::{Args, ValueEnum};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{ExportFormat, Generation, Options};

#[derive(Args, Deserialize, JsonSchema)]
pub(crate) struct Reading {
    /// Keep VHLO ops, instead of showing them as StableHLO
    #[arg(long)]
    #[serde(default)]
    as_stored: bool,
    /// Which of the input's modules to read, from 0
    #[arg(long, value_name = "N", default_value_t = 0)]
    #[serde(default)]
    pub module: usize,
    /// The major version of the LLVM that wrote a text, where its syntax does not tell
    #[arg(long, value_name = "MAJOR", value_parser = clap::value_parser!(u32).range(16..))]
    #[schemars(range(min = 16))]
    llvm: Option<u32>,
}

impl Reading {
    pub fn options(&self) -> Options {
        Options { as_stored: self.as_stored, module: self.module, llvm: self.llvm, ..Options::default() }
    }
}

#[derive(Args, Deserialize, JsonSchema)]
pub(crate) struct Target {
    /// What to write
    #[arg(long, value_name = "FORMAT")]
    to: TargetName,
    /// For `rea`: which generation of the format
    #[arg(long, value_enum, default_value_t)]
    #[serde(default)]
    generation: Generation,
}

#[derive(Clone, Copy, ValueEnum, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum TargetName {
    /// The constant tensors, in one file
    Safetensors,
    /// The constant tensors, as a folder of NumPy files
    Npy,
    /// The graph, for Graphviz
    Dot,
    /// The model, if its ops are ONNX's
    Onnx,
    /// The report, as an Evidence bundle for REA
    Rea,
}

impl Target {
    pub fn format(&self) -> ExportFormat {
        match self.to {
            TargetName::Safetensors => ExportFormat::Safetensors,
            TargetName::Npy => ExportFormat::Npy,
            TargetName::Dot => ExportFormat::Dot,
            TargetName::Onnx => ExportFormat::Onnx,
            TargetName::Rea => ExportFormat::Rea(self.generation),
        }
    }
}
