//! What the input is, and which modules it has.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;
use unlower_read::{Container, Encoding, Format, Moment, Part, Place, printable};

use super::fitting;
use super::summary::short;
use crate::{Analysis, Error};

#[derive(Serialize, JsonSchema)]
pub(super) struct Input {
    /// Of the chosen module: `mlir-bytecode`, `mlir-text`, `hlo-text`, `hlo-proto`, `onnx` or `tosa-flatbuffer`.
    format: &'static str,
    /// What holds it: `jax-export`, `saved-model`, `binary`, `log`, `split-file` or `folder`. Null if nothing does.
    container: Option<&'static str>,
    bytecode_version: Option<u64>,
    /// The writer's name for itself, in the formats that have one.
    pub producer: Option<String>,
    /// For MLIR text: the major versions of LLVM that have all its syntax. Where they differ in what a syntax means,
    /// it is read as the newest.
    pub llvm_versions: Option<Vec<u32>>,
    /// For a TOSA flatbuffer.
    tosa_version: Option<String>,
    /// The size of the file. For a folder, of the chosen module's file.
    pub bytes: usize,
    /// `gzip`, or null.
    pub compression: Option<&'static str>,
    /// `utf-8` or `utf-16` for text.
    pub encoding: Option<&'static str>,
    /// `vhlo` if the file's VHLO ops are shown as StableHLO.
    pub converted_from: Option<&'static str>,
    /// The format and the container in words.
    #[serde(skip)]
    pub description: String,
}

impl Input {
    pub fn of(analysis: &Analysis) -> Self {
        let (format, source) = (&analysis.reading.format, &analysis.reading.source);
        let (name, words) = match format {
            Format::MlirBytecode { version, .. } => ("mlir-bytecode", format!("MLIR bytecode version {version}")),
            Format::MlirText { .. } => ("mlir-text", "MLIR text".to_owned()),
            Format::HloText => ("hlo-text", "XLA HLO text".to_owned()),
            Format::HloProto => ("hlo-proto", "XLA HLO proto".to_owned()),
            Format::Onnx { .. } => ("onnx", "ONNX".to_owned()),
            Format::TosaFlatbuffer { version } => ("tosa-flatbuffer", format!("TOSA {version} flatbuffer")),
        };
        let container = analysis.reading.container.map(|container| match container {
            Container::JaxExport => ("jax-export", "a jax.export file"),
            Container::SavedModel => ("saved-model", "a SavedModel"),
            Container::Binary => ("binary", "a binary file"),
            Container::Log => ("log", "a log"),
            Container::SplitFile => ("split-file", "a split file"),
            Container::Folder => ("folder", "a folder"),
        });
        Self {
            format: name,
            container: container.map(|container| container.0),
            bytecode_version: if let Format::MlirBytecode { version, .. } = format { Some(*version) } else { None },
            producer: match format {
                Format::MlirBytecode { producer, .. } => Some(short(producer.as_bytes())),
                Format::Onnx { producer } if !producer.is_empty() => Some(short(producer.as_bytes())),
                _ => None,
            },
            llvm_versions: if let Format::MlirText { llvm } = format { Some(llvm.clone()) } else { None },
            tosa_version: if let Format::TosaFlatbuffer { version } = format { Some(version.clone()) } else { None },
            bytes: source.stored.len(),
            compression: source.was_compressed.then_some("gzip"),
            encoding: source.encoding.map(|encoding| if encoding == Encoding::Utf16 { "utf-16" } else { "utf-8" }),
            converted_from: analysis.was_vhlo.then_some("vhlo"),
            description: container.map_or_else(|| words.clone(), |(_, container)| format!("{words} in {container}")),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub(super) struct ModuleEntry {
    /// For a dump of one function, that function's.
    name: Option<String>,
    /// The compiler pass at which it was dumped.
    pass: Option<String>,
    /// With a pass: `before`, `after` or `after_failure`.
    #[serde(skip_serializing_if = "Option::is_none")]
    when: Option<&'static str>,
    #[serde(flatten)]
    place: Option<PlaceEntry>,
}

/// Where a module is, unless it is the whole input.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum PlaceEntry {
    Bytes { offset: usize, bytes: usize },
    Text { line: usize },
    File { file: String },
    Kernel { kernel_in: usize },
}

impl ModuleEntry {
    pub fn of(part: &Part) -> Self {
        let place = match &part.place {
            Place::Whole => None,
            Place::Bytes(range) => Some(PlaceEntry::Bytes { offset: range.start, bytes: range.len() }),
            Place::Text { line, .. } => Some(PlaceEntry::Text { line: *line }),
            Place::File(name) => Some(PlaceEntry::File { file: name.to_string_lossy().into_owned() }),
            Place::Kernel { host, .. } => Some(PlaceEntry::Kernel { kernel_in: *host }),
        };
        let when = part.pass.as_ref().map(|pass| match pass.moment {
            Moment::Before => "before",
            Moment::After => "after",
            Moment::AfterFailure => "after_failure",
        });
        Self { name: part.name.clone(), pass: part.pass.as_ref().map(|pass| pass.name.clone()), when, place }
    }

    /// What tells it from the others, for a person.
    pub fn facts(&self) -> Vec<String> {
        let pass = self.pass.as_ref().zip(self.when).map(|(pass, when)| match when {
            "after_failure" => format!("after {pass} failed"),
            _ => format!("{when} {pass}"),
        });
        let place = self.place.as_ref().map(|place| match place {
            PlaceEntry::Bytes { offset, bytes } => format!("{bytes} bytes from offset {offset}"),
            PlaceEntry::Text { line } => format!("from line {line}"),
            PlaceEntry::File { file } => format!("in {file}"),
            PlaceEntry::Kernel { kernel_in } => format!("a kernel in module {kernel_in}"),
        });
        [self.name.clone(), pass, place].into_iter().flatten().collect()
    }
}

/// Consecutive modules of an input.
#[derive(Serialize, JsonSchema)]
pub(crate) struct ModuleList {
    /// `unlower.modules/1`
    schema: &'static str,
    /// How many modules the input has.
    module_total: usize,
    /// The number of the first module here.
    offset: usize,
    /// Where the next page starts; null after the last.
    next_offset: Option<usize>,
    modules: Vec<ModuleEntry>,
}

impl ModuleList {
    /// At most `limit` modules and about `bytes` of JSON.
    pub fn of(parts: &[Part], offset: usize, limit: usize, bytes: usize) -> Result<Self, Error> {
        let modules = fitting(parts.iter().skip(offset).take(limit).map(ModuleEntry::of), bytes);
        if modules.is_empty() {
            let last = parts.len() - 1;
            return Err(Error::invalid_arguments(format!("the page is empty: the modules are 0 to {last}")));
        }
        let next_offset = Some(offset + modules.len()).filter(|&next| next < parts.len());
        Ok(Self { schema: "unlower.modules/1", module_total: parts.len(), offset, next_offset, modules })
    }
}

impl fmt::Display for ModuleList {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = (self.module_total - 1).to_string().len();
        (self.offset..)
            .zip(&self.modules)
            .try_for_each(|(index, entry)| writeln!(out, "{index:>digits$}  {}", printable(&entry.facts().join(", "))))
    }
}
