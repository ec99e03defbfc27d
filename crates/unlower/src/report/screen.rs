//! The summary as one screen of text.

use std::fmt::{self, Formatter, Result};

use unlower_read::printable;

use super::architecture::{Architecture, Layer};
use super::input::ModuleEntry;
use super::summary::{EntryPoint, Summary, by_count};
use super::words::{byte_size, cost_words, counted, field, first, flop_count, grouped, lines, with_commas};

const MOST_LAYER_LINES: usize = 8;
const MOST_LAYERS: usize = 24;
const MOST_ENTRY_POINTS: usize = 4;
const MOST_TYPES: usize = 10;
const MOST_OPS: usize = 20;
const MOST_ITEMS: usize = 6;

/// A run of one type is written once, with its length.
fn type_list(types: &[String], before: &str, after: &str) -> Vec<String> {
    let run = |run: &[String]| if run.len() > 1 { format!("{} × {}", run.len(), run[0]) } else { run[0].clone() };
    let runs: Vec<_> = types.chunk_by(|a, b| a == b).collect();
    let (shown, hidden) = runs.split_at(runs.len().min(MOST_TYPES));
    let more = (!hidden.is_empty()).then(|| format!("and {} more", grouped(hidden.iter().map(|run| run.len()).sum())));
    let mut words = with_commas(shown.iter().copied().map(run).chain(more).collect());
    words.resize(words.len().max(1), String::new());
    words[0].insert_str(0, before);
    words.last_mut().into_iter().for_each(|last| last.push_str(after));
    words
}

fn signature(entry: &EntryPoint) -> Vec<String> {
    let results = match entry.results.as_deref() {
        None | Some([]) => Vec::new(),
        Some(one @ [_]) => type_list(one, "-> ", ""),
        Some(several) => type_list(several, "-> (", ")"),
    };
    [type_list(&entry.inputs, &format!("@{}(", entry.name), ")"), results].concat()
}

fn layer_words(layers: &[Layer]) -> Vec<String> {
    let words = |layer: &Layer| match layer {
        Layer::Operator(label) => vec![format!("{label},")],
        Layer::More { more } => vec![format!("{} more,", grouped(*more))],
        Layer::Repeated { count, block, .. } => {
            let (mut words, (open, close)) =
                (layer_words(block), if block.len() > 1 { ("(", "),") } else { ("", ",") });
            words.first_mut().into_iter().for_each(|first| first.insert_str(0, &format!("{count} × {open}")));
            words.last_mut().into_iter().for_each(|last| last.push_str(close));
            words
        }
    };
    let mut words: Vec<String> = layers.iter().flat_map(words).collect();
    if words.len() > MOST_LAYERS {
        words.splice(MOST_LAYERS.., ["…,".to_owned()]);
    }
    words.last_mut().and_then(String::pop);
    words
}

impl fmt::Display for Architecture {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        if self.layers.is_empty() {
            return Ok(());
        }
        // A block of more than a few operators gets a line of its own.
        let is_block = |layer: &Layer| matches!(layer, Layer::Repeated { length: 4.., .. });
        let rows: Vec<&[Layer]> = self.layers.chunk_by(|a, b| !is_block(a) && !is_block(b)).collect();
        for (index, row) in rows.iter().take(MOST_LAYER_LINES).enumerate() {
            let words = match row {
                [only @ Layer::Repeated { count, block, .. }] if is_block(only) => {
                    [vec![format!("{count} × block:")], layer_words(block)].concat()
                }
                _ => layer_words(row),
            };
            field(out, if index == 0 { "Network" } else { "" }, words)?;
        }
        lines(out, "", (rows.len() > MOST_LAYER_LINES).then(|| "…".to_owned()))?;
        field(out, "Cost", with_commas(cost_words(self.cost.cost())))?;
        let names: Vec<String> = self
            .heaviest
            .iter()
            .map(|heavy| {
                if heavy.count > 1 { format!("{} × {}", heavy.count, heavy.operator) } else { heavy.operator.clone() }
            })
            .collect();
        let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
        for (index, (heavy, name)) in self.heaviest.iter().zip(&names).enumerate() {
            let Some((flops, total)) =
                heavy.cost.cost().flops.zip(self.cost.cost().flops).filter(|&(flops, _)| flops > 0)
            else {
                break;
            };
            let file = heavy.source.as_ref().and_then(|source| source.rsplit(['/', '\\']).next()).unwrap_or_default();
            let row = format!(
                "{:3.0}%  {:>11}  {name:width$}  {file}",
                100.0 * flops as f64 / total as f64,
                flop_count(flops)
            );
            field(out, if index == 0 { "Heaviest" } else { "" }, [row.trim_end()])?;
        }
        writeln!(out)
    }
}

impl Summary {
    fn format_words(&self) -> Vec<String> {
        let input = &self.input;
        let notes = [
            Some(input.description.clone()),
            Some(byte_size(input.bytes as u64)),
            input.compression.map(String::from),
            input.encoding.filter(|&encoding| encoding != "utf-8").map(str::to_uppercase),
            input.converted_from.map(|_| "VHLO shown as StableHLO".to_owned()),
        ];
        with_commas(notes.into_iter().flatten().collect())
    }

    fn write_module(&self, out: &mut Formatter<'_>) -> Result {
        let facts = self.modules.get(self.module).map(ModuleEntry::facts).unwrap_or_default();
        if !facts.is_empty() {
            field(out, "Module", with_commas(facts))?;
        }
        match self.modules.len() {
            0 | 1 => Ok(()),
            count => {
                let advice = format!(
                    "{count}; this is number {}. `--modules` lists them, and `--module N` reads one",
                    self.module
                );
                field(out, "Modules", [advice])
            }
        }
    }

    /// Two columns, the commonest first.
    fn write_ops(&self, out: &mut Formatter<'_>) -> Result {
        let sorted = by_count(&self.op_counts);
        let (shown, hidden) = sorted.split_at(sorted.len().min(MOST_OPS));
        let digits = sorted.first().map_or(0, |&(_, count)| grouped(count).len());
        let cells: Vec<_> =
            shown.iter().map(|&(name, count)| format!("{:>digits$}  {}", grouped(count), printable(name))).collect();
        let (left, right) = cells.split_at(cells.len().div_ceil(2));
        let width = left.iter().map(|cell| cell.chars().count()).max().unwrap_or(0);
        for (row, cell) in left.iter().enumerate() {
            field(
                out,
                "",
                [right.get(row).map_or_else(|| cell.clone(), |beside| format!("{cell:width$}    {beside}"))],
            )?;
        }
        let ops = hidden.iter().map(|&(_, count)| count).sum();
        if hidden.is_empty() {
            Ok(())
        } else {
            field(out, "", [format!("and {} of {}", counted(ops, "op"), counted(hidden.len(), "other kind"))])
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        self.architecture.iter().try_for_each(|architecture| write!(out, "{architecture}"))?;
        field(out, "Format", self.format_words())?;
        self.input.producer.iter().try_for_each(|producer| field(out, "Producer", [producer]))?;
        match self.input.llvm_versions.as_deref() {
            Some([only]) => field(out, "Producer", [format!("not named; the syntax fits LLVM {only}")])?,
            Some([oldest, .., newest]) => {
                field(out, "Producer", [format!("not named; the syntax fits LLVM {oldest} to {newest}")])?
            }
            _ => {}
        }
        self.write_module(out)?;
        let dialects = by_count(&self.dialects).into_iter().map(|(name, count)| format!("{name} ({})", grouped(count)));
        field(out, "Dialects", with_commas(first(dialects, 2 * MOST_ITEMS)))?;
        for (index, entry) in self.entry_points.iter().take(MOST_ENTRY_POINTS).enumerate() {
            field(out, if index == 0 { "Entry" } else { "" }, signature(entry))?;
        }
        if let Some(more @ 1..) = self.entry_points.len().checked_sub(MOST_ENTRY_POINTS) {
            field(out, "", [format!("and {} more", grouped(more))])?;
        }
        if let Some(weights) = &self.weights {
            let stored = format!("{} in {}", byte_size(weights.bytes), counted(weights.tensors, "tensor"));
            let absent = (weights.absent > 0).then(|| format!("({} left out)", counted(weights.absent, "tensor")));
            field(
                out,
                "Weights",
                [if weights.tensors > 0 { stored } else { "none in the file".to_owned() }].into_iter().chain(absent),
            )?;
        }
        if let Some(files) = self.source_files.as_ref().filter(|files| !files.is_empty()) {
            let files = files.iter().map(|source| format!("{} ({})", source.file, counted(source.ops, "op")));
            field(out, "Sources", with_commas(first(files, MOST_ITEMS)))?;
        }
        field(
            out,
            "Ops",
            [format!("{} in total, {}", grouped(self.op_total), counted(self.function_count, "function"))],
        )?;
        self.write_ops(out)?;
        lines(out, "Limitations", first(self.limitations.iter().cloned(), MOST_ITEMS))
    }
}
