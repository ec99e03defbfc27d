//! The summary as one screen of text.

use std::fmt::{self, Formatter, Result};

use unlower_read::printable;

use super::input::ModuleEntry;
use super::summary::{EntryPoint, Summary, by_count};

const WIDTH: usize = 100;
const LABEL_WIDTH: usize = 13;
const MOST_ENTRY_POINTS: usize = 4;
const MOST_TYPES: usize = 10;
const MOST_OPS: usize = 20;
const MOST_ITEMS: usize = 6;

/// `1,234,567`
pub(super) fn grouped(number: usize) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

pub(crate) fn byte_size(bytes: u64) -> String {
    let unit = [("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("KB", 1e3)].into_iter().find(|unit| bytes as f64 >= unit.1);
    unit.map_or_else(|| counted(bytes as usize, "byte"), |(name, size)| format!("{:.1} {name}", bytes as f64 / size))
}

/// The first `most` of `items`, and how many more there are.
fn first(items: impl ExactSizeIterator<Item = String>, most: usize) -> Vec<String> {
    let more = items.len().saturating_sub(most);
    items.take(most).chain((more > 0).then(|| format!("and {} more", grouped(more)))).collect()
}

fn with_commas(mut items: Vec<String>) -> Vec<String> {
    items.iter_mut().rev().skip(1).for_each(|item| item.push(','));
    items
}

/// Writes a label, and words after it that wrap under themselves.
fn field(out: &mut Formatter<'_>, label: &str, words: impl IntoIterator<Item: AsRef<str>>) -> Result {
    write!(out, "{label:0$}", LABEL_WIDTH - 1)?;
    let mut column = LABEL_WIDTH - 1;
    for (index, word) in words.into_iter().map(|word| printable(word.as_ref())).enumerate() {
        let width = 1 + word.chars().count();
        if index > 0 && column + width > WIDTH {
            column = LABEL_WIDTH + 1;
            write!(out, "\n{:column$}", "")?;
        }
        column += width;
        write!(out, " {word}")?;
    }
    writeln!(out)
}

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
        let limitations = first(self.limitations.iter().cloned(), MOST_ITEMS);
        limitations
            .iter()
            .enumerate()
            .try_for_each(|(index, text)| field(out, if index == 0 { "Limitations" } else { "" }, text.split(' ')))
    }
}
