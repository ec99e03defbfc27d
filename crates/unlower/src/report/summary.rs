//! What a module is, without its graph.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use unlower_analysis::{ops_by_source_file, symbol_name};
use unlower_ir::{Attribute, Module, OpId, Symbol, Type, TypeId};
use unlower_mlir::print::type_text;
use unlower_read::{Encoding, Format};

use super::{TEXT_LIMIT, json_size};
use crate::Analysis;

/// A module's format, size and interface.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Summary {
    /// `unlower.ir/1`
    schema: &'static str,
    pub(super) input: Input,
    /// Every module in the file. The other fields describe the chosen one.
    pub(super) modules: Vec<ModuleEntry>,
    /// How many ops there are, nested ones and the module itself included.
    pub(super) op_total: usize,
    pub(super) op_counts: BTreeMap<String, usize>,
    /// How many ops each dialect has.
    pub(super) dialects: BTreeMap<String, usize>,
    /// How many functions have a body.
    pub(super) function_count: usize,
    /// Those of them that are public.
    pub(super) entry_points: Vec<EntryPoint>,
    /// Null in a brief report.
    pub(super) weights: Option<Weights>,
    /// Where the ops were written, most first, by the innermost frame that is not a framework's. Null in a brief report.
    pub(super) source_files: Option<Vec<SourceFile>>,
    /// What was not understood, a sentence each.
    pub(super) limitations: Vec<String>,
    /// For an answer of limited size: how many items were left out of each list.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    omitted: BTreeMap<&'static str, usize>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Input {
    /// `mlir-bytecode` or `mlir-text`.
    format: &'static str,
    pub bytecode_version: Option<u64>,
    /// The writer's name for itself. Text has none.
    pub producer: Option<String>,
    /// For text: the major versions of LLVM that have all its syntax. Where they differ in what a syntax means, it is
    /// read as the newest.
    pub llvm_versions: Option<Vec<u32>>,
    /// The size of the file.
    pub bytes: usize,
    /// `gzip`, or null.
    pub compression: Option<&'static str>,
    /// `utf-8` or `utf-16` for text.
    pub encoding: Option<&'static str>,
    /// `vhlo` if the file's VHLO ops are shown as StableHLO.
    pub converted_from: Option<&'static str>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct ModuleEntry {
    pub name: Option<String>,
    /// The pass that a log printed it after.
    pass: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct EntryPoint {
    pub name: String,
    node: usize,
    /// The type of each argument.
    pub inputs: Vec<String>,
    /// Null where the function's type is a dialect's own.
    pub results: Option<Vec<String>>,
}

/// Constant tensors, without splats. One that several ops share counts once.
#[derive(Serialize, JsonSchema)]
pub(super) struct Weights {
    pub bytes: u64,
    pub tensors: usize,
    /// How many more are named, with their data left out of the file.
    pub absent: usize,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct SourceFile {
    pub file: String,
    pub ops: usize,
}

pub(crate) fn op_counts(module: &Module) -> BTreeMap<String, usize> {
    let mut by_name = BTreeMap::new();
    for (name, count) in module.op_counts() {
        *by_name.entry(module.context.text(name).into_owned()).or_default() += count;
    }
    by_name
}

/// The functions that have a body. Nothing inside one is looked at.
fn functions(module: &Module) -> Vec<OpId> {
    let (mut found, mut next) = (Vec::new(), 0);
    while next < module.ops().len() {
        let op = OpId::new(next);
        let is_function = module.regions(op).first().is_some_and(|blocks| !blocks.is_empty())
            && module.attribute(op, "function_type").is_some();
        found.extend(is_function.then_some(op));
        next = if is_function { module.end_of(op) } else { next + 1 };
    }
    found
}

fn short(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(&text[..text.len().min(4 * TEXT_LIMIT + 4)]);
    text.char_indices().nth(TEXT_LIMIT).map_or_else(|| text.to_string(), |(end, _)| format!("{}…", &text[..end]))
}

impl Summary {
    pub fn of(analysis: &Analysis) -> Self {
        let (module, is_full) = (&analysis.module, !analysis.options.brief);
        let (op_counts, mut dialects) = (op_counts(module), BTreeMap::new());
        for (name, count) in &op_counts {
            *dialects.entry(name.split('.').next().unwrap_or(name).to_owned()).or_default() += count;
        }
        let functions = functions(module);
        let source_file = |(file, ops): (Symbol, usize)| SourceFile { file: short(&module.context[file]), ops };
        Self {
            schema: "unlower.ir/1",
            input: Input::of(analysis),
            modules: vec![ModuleEntry {
                name: symbol_name(module, OpId::ROOT).map(|name| short(&module.context[name])),
                pass: None,
            }],
            op_total: module.ops().len(),
            op_counts,
            dialects,
            function_count: functions.len(),
            entry_points: functions.into_iter().filter_map(|function| EntryPoint::of(module, function)).collect(),
            weights: is_full.then(|| {
                let unlower_analysis::Weights { bytes, tensors, absent } = unlower_analysis::Weights::of(module);
                Weights { bytes, tensors, absent }
            }),
            source_files: is_full.then(|| ops_by_source_file(module).into_iter().map(source_file).collect()),
            limitations: module.limitations.clone(),
            omitted: BTreeMap::new(),
        }
    }

    /// Halves its largest list until it takes at most `bytes` of JSON. The commonest items stay.
    pub fn within(mut self, bytes: usize) -> Self {
        fn halve<T>(list: &mut Vec<T>) -> usize {
            list.drain(list.len() / 2..).count()
        }
        fn halve_counts(counts: &mut BTreeMap<String, usize>) -> usize {
            let mut sorted = by_count(counts).into_iter().map(|(name, count)| (name.to_owned(), count)).collect();
            let dropped = halve(&mut sorted);
            *counts = sorted.into_iter().collect();
            dropped
        }
        while json_size(&self) > bytes {
            let sizes = [
                json_size(&self.op_counts),
                json_size(&self.dialects),
                json_size(&self.entry_points),
                json_size(&self.source_files),
                json_size(&self.limitations),
            ];
            let (name, dropped) = match ((0..sizes.len()).max_by_key(|&index| sizes[index]), &mut self.entry_points[..])
            {
                (Some(0), _) => ("op_counts", halve_counts(&mut self.op_counts)),
                (Some(1), _) => ("dialects", halve_counts(&mut self.dialects)),
                (Some(2), [EntryPoint { inputs, results: Some(results), .. }]) if results.len() > inputs.len() => {
                    ("results", halve(results))
                }
                (Some(2), [only]) if !only.inputs.is_empty() => ("inputs", halve(&mut only.inputs)),
                (Some(2), _) => ("entry_points", halve(&mut self.entry_points)),
                (Some(3), _) => ("source_files", self.source_files.as_mut().map_or(0, halve)),
                _ => ("limitations", halve(&mut self.limitations)),
            };
            if dropped == 0 {
                break;
            }
            *self.omitted.entry(name).or_default() += dropped;
        }
        self
    }
}

/// Most first, and by name among equals.
pub(super) fn by_count(counts: &BTreeMap<String, usize>) -> Vec<(&str, usize)> {
    let mut sorted: Vec<_> = counts.iter().map(|(name, &count)| (name.as_str(), count)).collect();
    sorted.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    sorted
}

impl Input {
    fn of(analysis: &Analysis) -> Self {
        let (format, bytecode_version, producer, llvm_versions) = match &analysis.format {
            Format::MlirBytecode { version, producer } => {
                ("mlir-bytecode", Some(*version), Some(short(producer.as_bytes())), None)
            }
            Format::MlirText { llvm } => ("mlir-text", None, None, Some(llvm.clone())),
        };
        let source = &analysis.source;
        Self {
            format,
            bytecode_version,
            producer,
            llvm_versions,
            bytes: source.stored_size,
            compression: source.was_compressed.then_some("gzip"),
            encoding: source.encoding.map(|encoding| if encoding == Encoding::Utf16 { "utf-16" } else { "utf-8" }),
            converted_from: analysis.was_vhlo.then_some("vhlo"),
        }
    }
}

impl EntryPoint {
    fn of(module: &Module, function: OpId) -> Option<Self> {
        let context = &module.context;
        let word = |name: &str| {
            module.attribute(function, name).and_then(|value| context.as_string(value)).map(|text| &context[text])
        };
        if matches!(word("sym_visibility"), Some(b"private" | b"nested"))
            || matches!(word("linkage"), Some(b"private" | b"internal"))
        {
            return None;
        }
        let text = |ty: TypeId| type_text(context, ty, TEXT_LIMIT);
        let results = match context.plain(module.attribute(function, "function_type")?) {
            Attribute::Type(ty) if let Type::Function { results, .. } = &context[*ty] => {
                Some(results.iter().copied().map(text).collect())
            }
            _ => None,
        };
        let inputs = module
            .arguments(module.regions(function)[0][0])
            .map(|argument| text(context.plain_type(module[argument].ty)))
            .collect();
        Some(Self { name: short(word("sym_name")?), node: function.index(), inputs, results })
    }
}
