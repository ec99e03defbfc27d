//! The ops that a query found.

use std::fmt;

use hashbrown::HashMap;
use schemars::JsonSchema;
use serde::Serialize;
use unlower_analysis::{Cost, Sources, call_stack, scope};
use unlower_ir::OpId;
use unlower_read::printable;

use super::locations::Source;
use super::nodes::{Node, Nodes};
use super::operators::{CostEntry, label};
use super::words::{cost_words, counted};
use super::{fitting, short};
use crate::Analysis;

const VALUE_BYTES: usize = 1024;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Matches<'a> {
    /// `unlower.query/1`
    schema: &'static str,
    /// How many ops were found.
    total: usize,
    /// Of them all.
    cost: CostEntry,
    /// Where the next page starts; null after the last.
    next_offset: Option<usize>,
    nodes: Vec<Match<'a>>,
    /// Whether the text shows each op's call stack.
    #[serde(skip)]
    pub shows_stacks: bool,
}

#[derive(Serialize, JsonSchema)]
struct Match<'a> {
    id: usize,
    #[serde(flatten)]
    node: Node<'a>,
    /// The first operator that it is in.
    operator: Option<OperatorReference>,
    /// The name that the framework gave its place in the model.
    scope: Option<String>,
    /// The innermost frame that is not a framework's.
    user_source: Option<Source<'a>>,
    /// The innermost frame first.
    call_stack: Vec<FrameEntry<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct OperatorReference {
    /// In the report's `operators`.
    index: usize,
    label: String,
}

#[derive(Serialize, JsonSchema)]
struct FrameEntry<'a> {
    function: Option<String>,
    #[serde(flatten)]
    source: Source<'a>,
}

impl<'a> Matches<'a> {
    /// Of `ops`, from `offset`: at most `limit` and about `bytes` of JSON.
    pub fn of(analysis: &'a Analysis, ops: &[OpId], offset: usize, limit: usize, bytes: usize) -> Self {
        let (module, context, network) = (analysis.module(), &analysis.module().context, analysis.network());
        let operators = network.operators.iter().enumerate().rev();
        let operator_of: HashMap<OpId, usize> =
            operators.flat_map(|(index, operator)| operator.ops.iter().map(move |&op| (op, index))).collect();
        let (mut all_nodes, sources) = (Nodes::of(analysis, VALUE_BYTES), Sources::of(module));
        let found = |&op: &OpId| {
            let frame = |frame: unlower_analysis::Frame| FrameEntry {
                function: frame.function.map(|name| short(&context[name])),
                source: Source::of(context, frame.position),
            };
            Match {
                id: op.index(),
                node: all_nodes.node(op),
                operator: operator_of
                    .get(&op)
                    .map(|&index| OperatorReference { index, label: label(module, &network.operators[index]) }),
                scope: scope(module, op).map(short),
                user_source: sources.line(op).map(|position| Source::of(context, position)),
                call_stack: call_stack(module, op).into_iter().map(frame).collect(),
            }
        };
        let nodes = fitting(ops.iter().skip(offset).take(limit).map(found), bytes);
        let cost = ops.iter().map(|op| network.costs[op.index()]).sum::<Cost>().into();
        let next_offset = Some(offset.saturating_add(nodes.len())).filter(|&next| next < ops.len());
        Self { schema: "unlower.query/1", total: ops.len(), cost, next_offset, nodes, shows_stacks: ops.len() == 1 }
    }
}

impl fmt::Display for Matches<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = self.nodes.last().map_or(0, |last| last.id.to_string().len());
        for found in &self.nodes {
            let operator = found.operator.as_ref().map(|operator| format!("in {}", operator.label));
            let notes: Vec<String> =
                operator.into_iter().chain(found.user_source.as_ref().map(Source::to_string)).collect();
            let separator = if notes.is_empty() { "" } else { "  // " };
            writeln!(
                out,
                "{:>digits$}  {}",
                found.id,
                printable(&format!("{}{separator}{}", found.node, notes.join(", ")))
            )?;
            let frames = found.call_stack.iter().map(|frame| {
                format!(
                    "at {}{}",
                    frame.source,
                    frame.function.as_ref().map(|name| format!(" in {name}")).unwrap_or_default()
                )
            });
            for line in found.scope.iter().cloned().chain(frames).filter(|_| self.shows_stacks) {
                writeln!(out, "{:digits$}    {}", "", printable(&line))?;
            }
        }
        let shown = self.next_offset.map(|_| format!(", of which {} are shown", self.nodes.len())).unwrap_or_default();
        writeln!(out, "{}{shown}: {}", counted(self.total, "op"), cost_words(self.cost.cost()).join(", "))
    }
}
