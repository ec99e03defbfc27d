//! The one function behind the command line, the MCP tool and the library.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::OnceLock;

use unlower_analysis::{Depth, Network};
use unlower_ir::Module;
use unlower_read::{Input, Reading};

use crate::Error;
use crate::report::{self, Summary};

/// Readers and printers recurse as deep as their limits on nesting allow, which a thread's usual stack cannot hold.
const STACK_BYTES: usize = 64 << 20;
const OUTPUT_BUFFER_BYTES: usize = 1 << 16;

/// How to read an input. Start from [`Options::default`], and set what you need.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Keep VHLO ops as the file stores them, instead of showing them as StableHLO.
    pub as_stored: bool,
    /// Hash the constants, which reads all the weights.
    pub digests: bool,
    /// Only read and count: leave out operators, costs, weights and source files.
    pub brief: bool,
    /// Which of the input's modules to read, from 0.
    pub module: usize,
    /// The major version of the LLVM that wrote a text. Without it, the syntax is the evidence.
    pub llvm: Option<u32>,
    /// The size to assume for each dynamic dimension, in operators, costs and runs.
    pub dynamic_size: Option<usize>,
}

/// A module that has been read.
pub struct Analysis {
    pub(crate) reading: Reading,
    pub(crate) options: Options,
    /// Whether VHLO ops were turned into StableHLO.
    pub(crate) was_vhlo: bool,
    network: OnceLock<Network>,
    overview: OnceLock<Network>,
}

/// Reads the file or the folder at `path`. Its content says what it is, never its name.
///
/// # Errors
/// If it cannot be opened, holds no IR, or is damaged.
pub fn analyze(path: impl AsRef<Path>, options: &Options) -> Result<Analysis, Error> {
    Analysis::new(Input::open(path.as_ref())?, options)
}

/// Reads a file's content.
///
/// # Errors
/// If it holds no IR, or is damaged.
pub fn analyze_bytes(bytes: impl Into<Vec<u8>>, options: &Options) -> Result<Analysis, Error> {
    Analysis::new(Input::new(bytes.into().into())?, options)
}

impl fmt::Debug for Analysis {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (format, ops) = (&self.reading.format, self.module().ops().len());
        out.debug_struct("Analysis").field("format", format).field("ops", &ops).finish_non_exhaustive()
    }
}

impl Analysis {
    pub(crate) fn new(input: Input, options: &Options) -> Result<Self, Error> {
        on_large_stack(|| {
            let mut reading = input.read(options.module, options.llvm)?;
            let was_vhlo = !options.as_stored && unlower_mlir::show_vhlo_as_stablehlo(&mut reading.module);
            Ok(Self { was_vhlo, ..Self::of(reading, options.clone()) })
        })
    }

    pub(crate) fn of(reading: Reading, options: Options) -> Self {
        Self { reading, options, was_vhlo: false, network: OnceLock::new(), overview: OnceLock::new() }
    }

    pub(crate) fn module(&self) -> &Module {
        &self.reading.module
    }

    pub(crate) fn network(&self) -> &Network {
        self.network
            .get_or_init(|| on_large_stack(|| Network::of(self.module(), self.options.dynamic_size, Depth::ByOp)))
    }

    /// The same, perhaps without what is by op.
    pub(crate) fn overview(&self) -> &Network {
        let work = || Network::of(self.module(), self.options.dynamic_size, Depth::Overview);
        self.network.get().unwrap_or_else(|| self.overview.get_or_init(|| on_large_stack(work)))
    }

    /// How many modules the input has. [`Options::module`] chooses among them.
    pub fn module_count(&self) -> usize {
        self.reading.parts.len()
    }

    /// How many ops there are of each name, nested ones and the module itself included.
    pub fn op_counts(&self) -> BTreeMap<String, usize> {
        report::op_counts(self.module())
    }

    /// What the reader did not understand, a sentence each. If there is nothing, the graph is exact.
    pub fn limitations(&self) -> &[String] {
        &self.module().limitations
    }

    /// One screen for a person to read.
    pub fn summary(&self) -> String {
        on_large_stack(|| Summary::of(self).to_string())
    }

    /// The whole report, with the schema `unlower.ir/1`. For a large module, prefer [`Self::write_json`].
    pub fn to_json(&self) -> serde_json::Value {
        on_large_stack(|| serde_json::to_value(report::Report::of(self)).unwrap_or_default())
    }

    /// Writes the same report, a node at a time.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_json(&self, out: impl Write) -> io::Result<()> {
        buffered(out, |out| report::Report::of(self).write(out))
    }

    /// Writes the module as MLIR text in the generic form.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_mlir(&self, out: impl Write) -> io::Result<()> {
        buffered(out, |out| unlower_mlir::print::write_module(self.module(), out))
    }
}

pub(crate) fn buffered<W: Write>(out: W, write: impl FnOnce(&mut BufWriter<W>) -> io::Result<()>) -> io::Result<()> {
    on_large_stack(|| {
        let mut out = BufWriter::with_capacity(OUTPUT_BUFFER_BYTES, out);
        write(&mut out).and_then(|()| out.flush())
    })
}

pub(crate) fn on_large_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES / 2, STACK_BYTES, work)
}
