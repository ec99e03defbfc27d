//! The formats that hold one module each, and their readers.

use std::ops::Range;

use bytes::Bytes;
use unlower_ir::Module;
use unlower_mlir::{bytecode, text};

use crate::Error;

/// How a module was stored.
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
    /// XLA HLO as text.
    HloText,
    /// An `HloModuleProto` or an `HloProto`.
    HloProto,
    /// An ONNX model.
    Onnx {
        /// The writer's name and version.
        producer: String,
    },
    /// A TOSA flatbuffer.
    TosaFlatbuffer {
        /// The version of TOSA.
        version: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    MlirBytecode,
    MlirText,
    HloText,
    HloProto,
    Onnx,
    TosaFlatbuffer,
}

/// What a reader needs besides the bytes.
pub(crate) struct Surroundings<'a> {
    /// The major version of the LLVM that wrote a text, if the user said it.
    pub llvm: Option<u32>,
    /// Gives a file that the module names, for weights that are kept outside it.
    pub neighbour: &'a mut dyn FnMut(&str) -> Option<Bytes>,
}

impl Language {
    pub fn of_binary(bytes: &[u8]) -> Option<Self> {
        Some(match bytes {
            _ if bytes.starts_with(bytecode::MAGIC) => Self::MlirBytecode,
            _ if unlower_tosa::is_flatbuffer(bytes) => Self::TosaFlatbuffer,
            _ if unlower_onnx::is_model(bytes) => Self::Onnx,
            _ if unlower_hlo::is_proto(bytes) => Self::HloProto,
            _ => return None,
        })
    }

    pub fn of_text(text: &[u8]) -> Self {
        if unlower_hlo::is_text(text) { Self::HloText } else { Self::MlirText }
    }

    pub fn is_text(self) -> bool {
        matches!(self, Self::MlirText | Self::HloText)
    }

    /// Reads the module that stands at `range` of `file`. Errors give places in the whole file.
    pub fn read(self, file: &Bytes, range: Range<usize>, around: Surroundings<'_>) -> Result<(Format, Module), Error> {
        let bytes = file.slice(range.clone());
        let outcome = match self {
            Self::MlirText => {
                let read = match range.len() == file.len() {
                    true => text::read(file, around.llvm),
                    false => text::read_part(&file.slice(..range.end), range.start, around.llvm),
                };
                let (module, llvm) = read.map_err(|error| Error::in_text(file, range.end, &error))?;
                return Ok((Format::MlirText { llvm }, module));
            }
            Self::MlirBytecode => bytecode::Container::read(&bytes).and_then(|container| {
                let module = bytecode::read(&bytes, &container)?;
                Ok((Format::MlirBytecode { version: container.version, producer: container.producer }, module))
            }),
            Self::HloText => unlower_hlo::read_text(&bytes).map(|module| (Format::HloText, module)),
            Self::HloProto => unlower_hlo::read_proto(&bytes).map(|module| (Format::HloProto, module)),
            Self::Onnx => unlower_onnx::read(&bytes, around.neighbour)
                .map(|(module, producer)| (Format::Onnx { producer }, module)),
            Self::TosaFlatbuffer => {
                unlower_tosa::read(&bytes).map(|(module, version)| (Format::TosaFlatbuffer { version }, module))
            }
        };
        let (format, mut module) = outcome.map_err(|error| match error.shifted(range.start) {
            error if self.is_text() => Error::in_text(file, range.end, &error),
            error => Error::from(error),
        })?;
        module.habits.is_spelled_as_hlo = matches!(self, Self::HloText | Self::HloProto);
        Ok((format, module))
    }
}
