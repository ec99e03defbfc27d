//! Numbers and lists as a person reads them, in labelled fields.

use std::fmt::{Formatter, Result};

use unlower_analysis::Cost;
use unlower_ir::{Module, Position};
use unlower_read::printable;

use super::short;

const WIDTH: usize = 100;
const LABEL_WIDTH: usize = 13;

/// An input's or a compiler's words must not steer a terminal.
pub(crate) fn printable_lines(text: &str) -> String {
    text.split('\n').map(printable).collect::<Vec<_>>().join("\n")
}

/// `1,234,567`
pub(crate) fn grouped(number: usize) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

pub(crate) fn counted(count: usize, noun: &str) -> String {
    let plural = if noun.ends_with("ch") { "es" } else { "s" };
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { plural })
}

pub(crate) fn byte_size(bytes: u64) -> String {
    with_prefix(bytes, "B").unwrap_or_else(|| counted(bytes as usize, "byte"))
}

pub(crate) fn flop_count(flops: u64) -> String {
    with_prefix(flops, "FLOP").unwrap_or_else(|| format!("{flops} FLOP"))
}

fn with_prefix(count: u64, unit: &str) -> Option<String> {
    let prefixes = [('P', 1e15), ('T', 1e12), ('G', 1e9), ('M', 1e6), ('K', 1e3)];
    let (prefix, size) = prefixes.into_iter().find(|prefix| count as f64 >= prefix.1)?;
    Some(format!("{:.1} {prefix}{unit}", count as f64 / size))
}

/// `model.py:12`
pub(crate) fn file_line(module: &Module, position: Position) -> String {
    format!("{}:{}", short(&module.context[position.file]), position.line)
}

pub(crate) fn cost_words(cost: Cost) -> Vec<String> {
    let parameters = (cost.parameters > 0).then(|| counted(cost.parameters as usize, "parameter"));
    let flops = cost.flops.map_or_else(|| "FLOPs not known".to_owned(), flop_count);
    parameters.into_iter().chain([flops]).chain(cost.bytes.map(|bytes| format!("{} moved", byte_size(bytes)))).collect()
}

/// The first `most` of `items`, and how many more there are.
pub(crate) fn first(items: impl ExactSizeIterator<Item = String>, most: usize) -> Vec<String> {
    let more = items.len().saturating_sub(most);
    items.take(most).chain((more > 0).then(|| format!("and {} more", grouped(more)))).collect()
}

pub(crate) fn with_commas(mut items: Vec<String>) -> Vec<String> {
    items.iter_mut().rev().skip(1).for_each(|item| item.push(','));
    items
}

/// Writes a label, and words after it that wrap under themselves.
pub(crate) fn field(out: &mut Formatter<'_>, label: &str, words: impl IntoIterator<Item: AsRef<str>>) -> Result {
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

/// Writes a label, and sentences after it that each start a line. With none it writes nothing.
pub(crate) fn lines(out: &mut Formatter<'_>, label: &str, sentences: impl IntoIterator<Item = String>) -> Result {
    let labels = [label].into_iter().chain(std::iter::repeat(""));
    labels.zip(sentences).try_for_each(|(label, sentence)| field(out, label, sentence.split(' ')))
}
