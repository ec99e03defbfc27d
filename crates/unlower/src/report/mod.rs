//! What an analysis says, as JSON and as text. These types are the contract, and the IR is free to change under them.

mod architecture;
mod attributes;
mod digests;
mod input;
mod json;
mod locations;
mod matches;
mod nodes;
mod operators;
mod page;
mod screen;
mod sections;
mod summary;
mod types;
mod words;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{self, Write};

use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use serde_json::Value;
use unlower_analysis::Sources;
use unlower_ir::OpId;

pub(crate) use self::architecture::{Architecture, Costs, OperatorList};
use self::digests::ResourceEntry;
pub(crate) use self::input::ModuleList;
use self::json::JsonWriter;
pub(crate) use self::json::write_json;
use self::locations::{AllLocations, LocationEntry};
pub(crate) use self::matches::Matches;
use self::nodes::{Node, Nodes};
use self::operators::OperatorEntry;
pub(crate) use self::operators::{CostEntry, basis_name, fact_words, form_label, label, serialize_facts};
pub(crate) use self::page::{OperatorPage, Page};
pub(crate) use self::sections::Sections;
pub(crate) use self::summary::{Summary, op_counts, short};
pub(crate) use self::words::{
    byte_size, counted, field, file_line, first, flop_count, grouped, lines, printable_lines, with_commas,
};
use crate::Analysis;

/// Longer text of a type or an attribute is cut.
const TEXT_LIMIT: usize = 256;
/// About how many bytes of JSON one attribute's value may take.
const VALUE_BYTES: usize = 1 << 18;

/// A module as a dataflow graph.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Report<'a> {
    #[serde(flatten)]
    summary: Summary,
    /// The file's named blobs.
    resources: BTreeMap<String, ResourceEntry>,
    /// Every op in pre-order, the module first. A node's index is its id.
    #[schemars(with = "Vec<Node>")]
    nodes: AllNodes<'a>,
    /// Where ops came from. A location's parts are earlier entries.
    #[schemars(with = "Vec<LocationEntry>")]
    locations: AllLocations<'a>,
    /// The outermost recognised operators, in the order of execution. Null in a brief report.
    #[schemars(with = "Option<Vec<OperatorEntry>>")]
    operators: Option<AllOperators<'a>>,
    /// Null in a brief report.
    costs: Option<Costs>,
}

struct AllOperators<'a>(&'a Analysis, Sources<'a>);

impl Serialize for AllOperators<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(analysis, sources) = self;
        serializer.collect_seq(
            analysis.network().operators.iter().map(|operator| OperatorEntry::of(analysis.module(), sources, operator)),
        )
    }
}

/// Makes each node as it is written, so that the report is never in memory whole.
struct AllNodes<'a>(RefCell<Nodes<'a>>);

impl Serialize for AllNodes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut nodes = self.0.borrow_mut();
        serializer.collect_seq(nodes.module.ops().map(|op| nodes.node(op)))
    }
}

impl<'a> Report<'a> {
    pub fn of(analysis: &'a Analysis) -> Self {
        let sources = (!analysis.options.brief).then(|| Sources::of(analysis.module()));
        Self {
            costs: sources.as_ref().map(|sources| Costs::of(analysis.module(), analysis.network(), sources)),
            summary: Summary::of(analysis),
            resources: digests::resources(analysis),
            nodes: AllNodes(RefCell::new(Nodes::of(analysis, VALUE_BYTES))),
            locations: AllLocations(&analysis.module().context),
            operators: sources.map(|sources| AllOperators(analysis, sources)),
        }
    }

    /// The same JSON as `serialize` gives, with the nodes written by [`Node::write`].
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let mut nodes = self.nodes.0.borrow_mut();
        JsonWriter::line(out, |json| {
            json.open_object(&self.summary)?;
            json.member(",\"resources\":", &self.resources)?;
            for op in nodes.module.ops() {
                json.raw(if op == OpId::ROOT { ",\"nodes\":[\n" } else { ",\n" })?;
                nodes.node(op).write(json)?;
            }
            json.raw("],\"locations\":").and_then(|()| json.value(&self.locations))?;
            json.raw(",\"operators\":").and_then(|()| json.value(&self.operators))?;
            json.raw(",\"costs\":").and_then(|()| json.value(&self.costs))?;
            json.raw("}")
        })
    }
}

pub(crate) fn json_size(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}

/// The first items, up to about `bytes` of JSON; but always one, however large.
pub(crate) fn fitting<T: Serialize>(items: impl Iterator<Item = T>, bytes: usize) -> Vec<T> {
    let mut total = 0;
    let fits = |(index, item): &(usize, T)| {
        total += if bytes == usize::MAX { 0 } else { json_size(item) };
        total <= bytes || *index == 0
    };
    items.enumerate().take_while(fits).map(|(_, item)| item).collect()
}

/// Cuts a list of sentences to about `bytes`, and ends it with how many more there were.
pub(crate) fn keep_within(sentences: &mut Vec<String>, bytes: usize) {
    let mut total = 0;
    let fits = |sentence: &&String| {
        total += json_size(sentence);
        total <= bytes
    };
    let kept = sentences.iter().take_while(fits).count();
    if let more @ 1.. = sentences.drain(kept..).count() {
        sentences.push(format!("And {more} more."));
    }
}

/// A name from the input. Bytecode can repeat a very long one for a byte or two each time.
fn name_text(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    const LONGEST: usize = 1 << 14;
    if let Some(text) = str::from_utf8(&bytes[..bytes.len().min(LONGEST + 1)]).ok().filter(|text| text.len() <= LONGEST)
    {
        return text.into();
    }
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(LONGEST)]);
    if bytes.len() > LONGEST { format!("{text}…").into() } else { text }
}

/// An integer that every JSON reader holds exactly, or else its digits as a string.
fn integer(value: i128) -> Value {
    const LARGEST_EXACT: u128 = 1 << 53;
    if value.unsigned_abs() <= LARGEST_EXACT { (value as i64).into() } else { value.to_string().into() }
}

/// A size, stride or offset; null if it is dynamic.
fn size(value: i64) -> Value {
    if value == unlower_ir::DYNAMIC { Value::Null } else { integer(value.into()) }
}

pub(crate) fn float(value: f64) -> Value {
    match value {
        _ if value.is_nan() => "NaN".into(),
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ => value.into(),
    }
}
