//! Writes a module's weights, graph or report, or an app's network or shaders, for other programs.

mod dot;
mod elements;
mod network;
mod npy;
mod output;
mod plan;
pub(crate) mod rea;
mod safetensors;
mod shaders;
mod tensors;

use std::fmt;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unlower_read::printable;

pub use self::network::{ReadbackCheck, RecoveredNetwork};
pub(crate) use self::npy::TensorIndex;
pub(crate) use self::output::{refuse_inputs, would_replace_input};
pub(crate) use self::plan::Plan;
pub use self::rea::Generation;
use crate::report::{byte_size, counted};
use crate::{Analysis, Error, WebGpuAnalysis};

/// What [`Analysis::export`] and [`WebGpuAnalysis::export`] write. An app's tensors and graph are its network's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
#[non_exhaustive]
pub enum ExportFormat {
    /// The constant tensors, in one file
    Safetensors,
    /// The constant tensors, as a folder of NumPy files with an `index.json`
    Npy,
    /// The graph, for Graphviz
    Dot,
    /// An interactive diagram, as one offline page
    Html,
    /// The model, if its ops are ONNX's; or the network that a WebGPU app runs
    Onnx,
    /// An app's shaders, formatted, as a folder; or a shader alone, as a file
    Wgsl,
    /// The report, as an Evidence bundle for REA
    Rea,
}

/// What some formats need to know. Start from [`ExportOptions::default`], and set what you need.
#[derive(Clone, Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct ExportOptions {
    /// For an app's `onnx`: the uploads that are inputs and not weights, by their numbers. The default is a guess
    #[arg(long, value_name = "N,…", value_delimiter = ',')]
    pub input_uploads: Vec<usize>,
    /// For an app's `onnx`: write it even if kernels are unknown, with their results as inputs
    #[arg(long)]
    pub partial: bool,
    /// For `rea`: which generation of the format. The default is `b`
    #[arg(long, value_enum)]
    pub generation: Option<Generation>,
}

impl ExportOptions {
    /// Refuses those that would have no effect.
    fn check(&self, format: ExportFormat, is_app: bool) -> Result<(), Error> {
        if (self.partial || !self.input_uploads.is_empty()) && !(is_app && format == ExportFormat::Onnx) {
            return Err(Error::usage("`input_uploads` and `partial` are for the `onnx` of a WebGPU app"));
        }
        match self.generation {
            Some(_) if format != ExportFormat::Rea => Err(Error::usage("`generation` is for `rea`")),
            _ => Ok(()),
        }
    }
}

/// What an export wrote.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Exported {
    /// `unlower.export/1`
    schema: &'static str,
    /// The file or the folder.
    pub output: String,
    /// Its size.
    pub bytes: u64,
    /// How many tensors it has, for the formats that are lists of them.
    pub tensors: Option<usize>,
    /// How many shaders it has, for a folder of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shaders: Option<usize>,
    /// Why it is not to be trusted: a recovered network does not give the app's results.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
    /// For the ONNX of an app.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub network: Option<RecoveredNetwork>,
    /// What was not understood, left out or stored as another type, a sentence each.
    pub limitations: Vec<String>,
}

impl fmt::Display for Exported {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = |count: Option<usize>, noun| count.map(|count| format!("{}, ", counted(count, noun)));
        let items = count(self.tensors, "tensor").or(count(self.shaders, "shader")).unwrap_or_default();
        writeln!(out, "Wrote {}: {items}{}", printable(&self.output), byte_size(self.bytes))?;
        self.network.iter().try_for_each(|network| write!(out, "{network}"))
    }
}

impl Analysis {
    /// Writes to `out`, and replaces a file that is there. If it fails, nothing is changed.
    ///
    /// # Errors
    /// If the module has nothing for that format, or if `out` cannot be written or is one of the input's files.
    pub fn export(
        &self,
        format: ExportFormat,
        out: impl AsRef<Path>,
        options: &ExportOptions,
    ) -> Result<Exported, Error> {
        Plan::of(self, format, options)?.save(out.as_ref())
    }
}

impl WebGpuAnalysis {
    /// Writes to `out`, and replaces a file that is there. If it fails, nothing is changed. A network that does not
    /// give the app's results is written all the same: see [`Exported::warning`].
    ///
    /// # Errors
    /// If the app has nothing for that format, if its network needs a kernel that is not understood, or if `out`
    /// cannot be written or is one of the input's files.
    pub fn export(
        &self,
        format: ExportFormat,
        out: impl AsRef<Path>,
        options: &ExportOptions,
    ) -> Result<Exported, Error> {
        Plan::of_app(self, format, options)?.save(out.as_ref())
    }
}
