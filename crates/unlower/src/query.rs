//! Chooses ops by what they are, where they were written, and how they are connected.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unlower_analysis::{Dataflow, Direction, Kind, Operator, call_stack, scope};
use unlower_ir::{Module, OpId, ValueId};
use unlower_mlir::print::type_text;
use unlower_read::printable;

use crate::analysis::on_large_stack;
use crate::report::Matches;
use crate::{Analysis, Error};

const TYPE_LIMIT: usize = 4096;

/// Which ops to find: those that meet all that is given. In a pattern, `*` stands for any text.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Query {
    /// A pattern for the op, with or without its dialect, such as `dot_general` or `tosa.reduce_*`
    #[arg(long, value_name = "PATTERN")]
    pub op: Option<String>,
    /// A pattern for its own name, a result's, or its scope's, such as `*/attn/*`
    #[arg(long, value_name = "PATTERN")]
    pub name: Option<String>,
    /// The kind or function of the operator that it is in, such as `attention` or `gelu`, or that operator's index
    #[arg(long, value_name = "KIND")]
    pub operator: Option<String>,
    /// A pattern for a part of a result's type, such as `32x768` or `bf16`
    #[arg(long = "type", value_name = "PATTERN")]
    #[serde(rename = "type")]
    pub ty: Option<String>,
    /// A place in its call stack: `model.py`, `model.py:12` or `model.py:12-20`
    #[arg(long, value_name = "FILE:LINE")]
    pub line: Option<String>,
    /// The id of its node
    #[arg(long, value_name = "ID")]
    pub node: Option<usize>,
    /// A value that is computed from it: an id such as `%12`, or the name of an HLO instruction or an ONNX tensor
    #[arg(long, value_name = "VALUE")]
    pub producers: Option<String>,
    /// A value that it is computed from
    #[arg(long, value_name = "VALUE")]
    pub consumers: Option<String>,
    /// How many ops away those may be; 0 for any number. The default is 1
    #[arg(long, value_name = "N")]
    pub depth: Option<usize>,
    /// Two values, on a path from the first to the second of which it lies
    #[arg(long, num_args = 2, value_names = ["FROM", "TO"])]
    #[serde(default)]
    #[schemars(length(max = 2))]
    pub between: Vec<String>,
}

impl Analysis {
    /// The ops that `query` finds, with their operators, costs and call stacks, under the schema `unlower.query/1`.
    ///
    /// # Errors
    /// If it names a value, a node or a kind of operator that there is not.
    pub fn query(&self, query: &Query) -> Result<serde_json::Value, Error> {
        on_large_stack(|| Ok(serde_json::json!(Matches::of(self, &query.select(self)?, 0, usize::MAX, usize::MAX))))
    }
}

impl Query {
    pub(crate) fn select(&self, analysis: &Analysis) -> Result<Vec<OpId>, Error> {
        let (module, context) = (analysis.module(), &analysis.module().context);
        let mut ops: Vec<OpId> = module.ops().collect();
        if let Some(node) = self.node {
            let last = ops.len() - 1;
            ops = vec![*ops.get(node).ok_or_else(|| Error::invalid_arguments(format!("the nodes are 0 to {last}")))?];
        }
        if let Some(pattern) = &self.op {
            let with_dialect = format!("*.{pattern}");
            ops.retain(|&op| fits(pattern, module.name(op)) || fits(&with_dialect, module.name(op)));
        }
        if let Some(pattern) = &self.name {
            let labels =
                |op| module.results(op).filter_map(|value| module.value_label(value)).map(|label| &context[label]);
            ops.retain(|&op| {
                [module.own_name(op), scope(module, op)]
                    .into_iter()
                    .flatten()
                    .chain(labels(op))
                    .any(|name| fits(pattern, name))
            });
        }
        if let Some(pattern) = self.ty.as_ref().map(|pattern| format!("*{pattern}*")) {
            let mut known = vec![None; context.types().len()];
            let mut type_fits = |ty: unlower_ir::TypeId| {
                *known[ty.index()].get_or_insert_with(|| {
                    [ty, context.plain_type(ty)]
                        .iter()
                        .any(|&ty| fits(&pattern, type_text(context, ty, TYPE_LIMIT).as_bytes()))
                })
            };
            ops.retain(|&op| module.results(op).any(|value| type_fits(module[value].ty)));
        }
        if let Some(place) = &self.line {
            let (file, lines) = file_and_lines(place);
            let patterns = [file.to_owned(), format!("*/{file}"), format!("*\\{file}")];
            let is_there = |at: unlower_ir::Position| {
                lines.contains(&at.line) && patterns.iter().any(|pattern| fits(pattern, &context[at.file]))
            };
            ops.retain(|&op| call_stack(module, op).iter().any(|frame| is_there(frame.position)));
        }
        for wanted in self
            .connected(module)?
            .into_iter()
            .chain(self.operator.as_ref().map(|name| in_operators(analysis, name)).transpose()?)
        {
            ops.retain(|op| wanted[op.index()]);
        }
        Ok(ops)
    }

    /// For each condition on connections, by op: whether it meets it.
    fn connected(&self, module: &Module) -> Result<Vec<Vec<bool>>, Error> {
        let depth = self.depth.map_or(1, |depth| if depth == 0 { usize::MAX } else { depth });
        let (from, to) = match &self.between[..] {
            [] => (None, None),
            [from, to] => (Some(from), Some(to)),
            _ => return Err(Error::invalid_arguments("`between` takes two values")),
        };
        let conditions = [
            (self.producers.as_ref(), Direction::Producers, depth),
            (self.consumers.as_ref(), Direction::Consumers, depth),
            (from, Direction::Consumers, usize::MAX),
            (to, Direction::Producers, usize::MAX),
        ];
        let mut dataflow = None;
        let reach = |(name, direction, depth): (Option<&String>, _, _)| {
            name.map(|name| {
                Ok(dataflow.get_or_insert_with(|| Dataflow::of(module)).reach(value(module, name)?, direction, depth))
            })
        };
        conditions.into_iter().filter_map(reach).collect()
    }
}

/// Whether `pattern` stands for all of `text`.
fn fits(pattern: &str, text: &[u8]) -> bool {
    let mut parts = pattern.split('*').map(str::as_bytes);
    let (Some(rest), last) = (text.strip_prefix(parts.next().unwrap_or_default()), parts.next_back()) else {
        return false;
    };
    let rest = parts.try_fold(rest, |rest: &[u8], part| Some(&rest[memchr::memmem::find(rest, part)? + part.len()..]));
    rest.is_some_and(|rest| last.map_or(rest.is_empty(), |last| rest.ends_with(last)))
}

fn file_and_lines(place: &str) -> (&str, std::ops::RangeInclusive<u32>) {
    let split = place.rsplit_once(':').and_then(|(file, lines)| {
        let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
        let (first, last): (u32, u32) = (first.parse().ok()?, last.parse().ok()?);
        Some((file, first.min(last)..=first.max(last)))
    });
    split.unwrap_or((place, 0..=u32::MAX))
}

fn value(module: &Module, given: &str) -> Result<ValueId, Error> {
    let (name, context) = (given.strip_prefix('%').unwrap_or(given), &module.context);
    let found = match name.parse::<u32>() {
        Ok(id) => module.value_numbers().into_iter().position(|number| number == id).map(ValueId::new),
        Err(_) => {
            let labelled = module
                .values()
                .find(|&value| module.value_label(value).is_some_and(|label| &context[label] == name.as_bytes()));
            labelled.or_else(|| {
                module
                    .ops()
                    .filter(|&op| module.own_name(op) == Some(name.as_bytes()))
                    .find_map(|op| module.results(op).next())
            })
        }
    };
    found.ok_or_else(|| {
        Error::invalid_arguments(format!(
            "there is no value `{}`; values have the ids that a query shows, not the names in MLIR text",
            printable(given)
        ))
    })
}

/// By op: whether it is in an operator that `name` describes, or in such a part of one.
fn in_operators(analysis: &Analysis, name: &str) -> Result<Vec<bool>, Error> {
    let (operators, mut wanted) = (&analysis.network().operators, vec![false; analysis.module().ops().len()]);
    let is_it = |operator: &&Operator| operator.kind.name() == name || operator.function() == Some(name);
    let chosen: Vec<&Operator> = match name.parse::<usize>() {
        Ok(index) => operators.get(index).into_iter().collect(),
        Err(_) => operators.iter().flat_map(with_parts).filter(is_it).collect(),
    };
    if chosen.is_empty() && !Kind::ALL.iter().any(|kind| kind.name() == name) {
        let mut names: Vec<&str> = operators
            .iter()
            .flat_map(with_parts)
            .flat_map(|operator| [Some(operator.kind.name()), operator.function()])
            .flatten()
            .collect();
        names.sort_unstable();
        names.dedup();
        return Err(Error::invalid_arguments(format!(
            "there is no operator `{}`; the module has {}: {}",
            printable(name),
            operators.len(),
            names.join(", ")
        )));
    }
    chosen.iter().flat_map(|operator| &operator.ops).for_each(|op| wanted[op.index()] = true);
    Ok(wanted)
}

fn with_parts(operator: &Operator) -> impl Iterator<Item = &Operator> {
    [operator].into_iter().chain(&operator.parts)
}
