//! What a module is, without its graph.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use unlower_analysis::Sources;
use unlower_eval::{Interface, functions, is_entry_point};
use unlower_ir::{Attribute, Module, OpId, Symbol, Type, TypeId, ValueId};
use unlower_mlir::print::type_text;

use super::architecture::Architecture;
use super::input::{Input, ModuleEntry};
use super::{TEXT_LIMIT, json_size};
use crate::Analysis;

/// A module's format, size and interface.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Summary {
    /// `unlower.ir/1`
    schema: &'static str,
    pub(super) input: Input,
    /// Null in a brief report.
    pub(super) architecture: Option<Architecture>,
    /// Every module in the input.
    pub(super) modules: Vec<ModuleEntry>,
    /// The number of the one that the other fields describe.
    pub(super) module: usize,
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

pub(crate) fn short(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(&text[..text.len().min(4 * TEXT_LIMIT + 4)]);
    text.char_indices().nth(TEXT_LIMIT).map_or_else(|| text.to_string(), |(end, _)| format!("{}…", &text[..end]))
}

impl Summary {
    pub fn of(analysis: &Analysis) -> Self {
        let (module, is_full) = (analysis.module(), !analysis.options.brief);
        let (op_counts, mut dialects) = (op_counts(module), BTreeMap::new());
        for (name, count) in &op_counts {
            *dialects.entry(name.split('.').next().unwrap_or(name).to_owned()).or_default() += count;
        }
        let (functions, network) = (functions(module), is_full.then(|| analysis.overview()));
        let sources = is_full.then(|| Sources::of(module));
        let source_file = |(file, ops): (Symbol, usize)| SourceFile { file: short(&module.context[file]), ops };
        Self {
            schema: "unlower.ir/1",
            input: Input::of(analysis),
            architecture: network
                .zip(sources.as_ref())
                .map(|(network, sources)| Architecture::of(module, network, sources)),
            modules: analysis.reading.parts.iter().map(ModuleEntry::of).collect(),
            module: analysis.options.module,
            op_total: module.ops().len(),
            op_counts,
            dialects,
            function_count: functions.len(),
            entry_points: functions
                .into_iter()
                .filter(|&function| is_entry_point(module, function))
                .filter_map(|function| EntryPoint::of(module, function))
                .collect(),
            weights: is_full.then(|| {
                let unlower_analysis::Weights { bytes, tensors, absent } = unlower_analysis::Weights::of(module);
                Weights { bytes, tensors, absent }
            }),
            source_files: sources.map(|sources| sources.ops_by_file().into_iter().map(source_file).collect()),
            limitations: module
                .limitations
                .iter()
                .chain(network.into_iter().flat_map(|network| &network.limitations))
                .cloned()
                .collect(),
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
                json_size(&self.modules),
                self.architecture.as_ref().map_or(0, |architecture| json_size(&architecture.layers)),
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
                (Some(4), _) => ("modules", halve(&mut self.modules)),
                (Some(5), _) => ("layers", self.architecture.as_mut().map_or(0, Architecture::halve)),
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

impl EntryPoint {
    fn of(module: &Module, function: OpId) -> Option<Self> {
        let context = &module.context;
        let text = |ty: TypeId| {
            type_text(context, if module.habits.is_spelled_as_hlo { ty } else { context.plain_type(ty) }, TEXT_LIMIT)
        };
        let texts = |values: &[ValueId]| values.iter().map(|&value| text(module[value].ty)).collect();
        let Interface { inputs, outputs } = Interface::of(module, function);
        let results = match module.attribute(function, "function_type").map(|ty| context.plain(ty)) {
            Some(Attribute::Type(ty)) if let Type::Function { results, .. } = &context[*ty] => {
                Some(results.iter().copied().map(text).collect())
            }
            Some(_) => None,
            None => outputs.first().map(|values| texts(values)),
        };
        Some(Self { name: short(module.own_name(function)?), node: function.index(), inputs: texts(&inputs), results })
    }
}
