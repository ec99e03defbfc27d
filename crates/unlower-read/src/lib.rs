//! From a file's bytes to a module: decompression, text encodings, and telling formats apart by their content.

mod encoding;
mod error;
mod load;

use bytes::Bytes;
use unlower_ir::Module;
use unlower_mlir::bytecode::{self, Container};

pub use self::encoding::Encoding;
pub use self::error::{Error, TextPosition, printable};
pub use self::load::{load_file, load_stream};

/// How much of an input's start tells what it is.
const SNIFFED_BYTES: usize = 4096;

/// An input with its compression and text encoding undone.
#[derive(Clone, Debug)]
pub struct Source {
    /// Bytecode, or UTF-8 text with no byte order mark.
    pub bytes: Bytes,
    /// The size of the input as it was given.
    pub stored_size: usize,
    /// Whether it was compressed with gzip.
    pub was_compressed: bool,
    /// `None` for bytecode.
    pub encoding: Option<Encoding>,
}

/// What kind of file a module came from.
#[derive(Clone, Debug)]
pub enum Format {
    /// MLIR bytecode.
    MlirBytecode {
        /// The version of the format.
        version: u64,
        /// The writer's name for itself.
        producer: String,
    },
    /// MLIR text.
    MlirText {
        /// The major versions of LLVM that have all the syntax in it, in order.
        llvm: Vec<u32>,
    },
}

impl Source {
    /// Undoes what stands between `stored` and its content.
    pub fn new(stored: Bytes) -> Result<Self, Error> {
        let (stored_size, was_compressed) = (stored.len(), load::is_gzip(&stored));
        let bytes = if was_compressed { load::gunzip(&stored)? } else { stored };
        if bytes.starts_with(bytecode::MAGIC) {
            return Ok(Self { bytes, stored_size, was_compressed, encoding: None });
        }
        let (bytes, encoding) = encoding::to_utf8(bytes)?;
        match other_kind(&bytes[..bytes.len().min(SNIFFED_BYTES)]) {
            Some(kind) => Err(Error::NotMlir(kind)),
            None => Ok(Self { bytes, stored_size, was_compressed, encoding: Some(encoding) }),
        }
    }

    /// The tables of contents of bytecode; `None` for text.
    pub fn container(&self) -> Result<Option<Container<'_>>, Error> {
        self.encoding.is_none().then(|| Container::read(&self.bytes).map_err(Error::in_bytecode)).transpose()
    }

    /// Reads the module. `llvm` is the major version that wrote a text, if the caller knows it.
    pub fn read(&self, llvm: Option<u32>) -> Result<(Format, Module), Error> {
        let Some(container) = self.container()? else {
            let (module, llvm) =
                unlower_mlir::text::read(&self.bytes, llvm).map_err(|error| Error::in_text(&self.bytes, &error))?;
            return Ok((Format::MlirText { llvm }, module));
        };
        let module = bytecode::read(&self.bytes, &container).map_err(Error::in_bytecode)?;
        Ok((Format::MlirBytecode { version: container.version, producer: container.producer }, module))
    }
}

/// What an input is, if its start shows that it is not MLIR text.
fn other_kind(start: &[u8]) -> Option<&'static str> {
    let is_binary = start.contains(&0);
    Some(match start {
        [] => "it is empty",
        [b'M', b'L', ..] if is_binary => {
            "it is MLIR bytecode that was saved as text, which destroyed it; write it with `-o`, not with `>`"
        }
        _ if is_binary => "it is a binary file that does not start with the magic number of MLIR bytecode (byte 0)",
        _ if start.starts_with(b"version https://git-lfs") => {
            "it is a Git LFS pointer; fetch the file with `git lfs pull`"
        }
        _ if start.trim_ascii_start().starts_with(b"HloModule ") => "it is XLA HLO",
        _ => return None,
    })
}
