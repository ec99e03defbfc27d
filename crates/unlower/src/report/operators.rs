//! Operators and their costs as JSON.

use std::fmt::Write;

use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use unlower_analysis::{Basis, Cost, Fact, Kind, Operator, Sources};
use unlower_ir::{Module, OpId};

use super::locations::Source;
use super::{float, integer};

/// What one run of the module spends on something. Null where that depends on a dynamic size, or is not known.
#[derive(Serialize, JsonSchema)]
pub(crate) struct CostEntry {
    /// A multiply-add is two, and any other operation on a float is one.
    pub(super) flops: Count,
    /// Read and written.
    pub(super) bytes: Count,
    /// The elements of the stored weights that it is the first to use.
    pub(super) parameters: Count,
}

/// A string if it is beyond 2^53.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, JsonSchema)]
#[schemars(with = "Value", inline)]
pub(crate) struct Count(Option<u64>);

impl Serialize for Count {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Some(small @ ..0x1_0000_0000_0000) => serializer.serialize_u64(small),
            other => other.map(|count| integer(count.into())).serialize(serializer),
        }
    }
}

impl From<Cost> for CostEntry {
    fn from(cost: Cost) -> Self {
        Self { flops: Count(cost.flops), bytes: Count(cost.bytes), parameters: Count(Some(cost.parameters)) }
    }
}

impl CostEntry {
    pub const UNKNOWN: Self = Self { flops: Count(None), bytes: Count(None), parameters: Count(None) };

    pub fn cost(&self) -> Cost {
        Cost { flops: self.flops.0, bytes: self.bytes.0, parameters: self.parameters.0.unwrap_or(0) }
    }
}

/// Ops that together do one thing that a model's author would name. Finer facts, such as `function`, `bias` or
/// `epsilon`, are further fields.
#[derive(Serialize, JsonSchema)]
pub(super) struct OperatorEntry<'a> {
    /// `matmul`, `conv`, `conv_transpose`, `pool`, `softmax`, `layer_norm`, `rms_norm`, `batch_norm`, `attention`, `rope`,
    /// `reduce`, `gather`, `stencil`, `elementwise`, `data_movement` or `unknown`.
    kind: &'static str,
    /// Its ops, without constants. An op of a function that is called several times is in several operators.
    #[serde(serialize_with = "serialize_ops")]
    #[schemars(with = "Vec<usize>")]
    nodes: &'a [OpId],
    /// Null where a size is dynamic or not known.
    #[serde(serialize_with = "serialize_facts")]
    #[schemars(with = "serde_json::Map<String, Value>")]
    dims: &'a [(&'static str, Fact)],
    /// `read` (an op says it), `structure` (the graph's shape shows it) or `verified` (it was run and compared).
    basis: &'static str,
    #[serde(flatten, serialize_with = "serialize_facts")]
    #[schemars(with = "serde_json::Map<String, Value>")]
    facts: &'a [(&'static str, Fact)],
    #[serde(flatten)]
    cost: CostEntry,
    /// How often loops run it, unless that is once. Null if it is not known.
    #[serde(skip_serializing_if = "Option::is_none")]
    runs: Option<Count>,
    /// The line of the user's code that made its heaviest op.
    source: Option<Source<'a>>,
    /// The operators inside it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    parts: Vec<OperatorEntry<'a>>,
}

fn serialize_ops<S: Serializer>(ops: &&[OpId], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(ops.iter().map(|op| op.index()))
}

pub(crate) fn serialize_facts<S: Serializer>(
    facts: &&[(&'static str, Fact)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let value = |fact: &Fact| match fact {
        Fact::Size(size) => json!(Count(*size)),
        Fact::Sizes(sizes) => sizes.iter().map(|&size| json!(Count(size))).collect(),
        Fact::Number(bits) => bits.map_or(Value::Null, |bits| float(f64::from_bits(bits))),
        Fact::Word(word) => (*word).into(),
        Fact::Yes => true.into(),
    };
    serializer.collect_map(facts.iter().map(|(name, fact)| (name, value(fact))))
}

impl<'a> OperatorEntry<'a> {
    pub fn of(module: &'a Module, sources: &Sources<'_>, operator: &'a Operator) -> Self {
        Self {
            kind: operator.kind.name(),
            nodes: &operator.ops,
            dims: &operator.dims,
            basis: basis_name(operator.basis),
            facts: &operator.facts,
            cost: operator.cost.into(),
            runs: (operator.runs != Some(1)).then_some(Count(operator.runs)),
            source: sources.line(operator.main_op).map(|position| Source::of(&module.context, position)),
            parts: operator.parts.iter().map(|part| Self::of(module, sources, part)).collect(),
        }
    }
}

pub(crate) fn basis_name(basis: Basis) -> &'static str {
    match basis {
        Basis::Read => "read",
        Basis::Structure => "structure",
        Basis::Verified => "verified",
    }
}

pub(crate) fn fact_words(fact: &Fact) -> String {
    let size = |size: &Option<u64>| size.map_or_else(|| "?".to_owned(), |size| size.to_string());
    match fact {
        Fact::Size(one) => size(one),
        Fact::Sizes(several) => several.iter().map(size).collect::<Vec<_>>().join("×"),
        Fact::Number(bits) => bits.map_or_else(|| "?".to_owned(), |bits| f64::from_bits(bits).to_string()),
        Fact::Word(word) => (*word).to_owned(),
        Fact::Yes => "yes".to_owned(),
    }
}

/// A few words for an operator, such as `matmul 32×768×2304`.
pub(crate) fn form_label(kind: Kind, dims: &[(&'static str, Fact)], facts: &[(&'static str, Fact)]) -> String {
    let dim =
        |name: &str| dims.iter().find(|dim| dim.0 == name).map_or_else(|| "?".to_owned(), |dim| fact_words(&dim.1));
    let fact = |name: &str| facts.iter().find(|fact| fact.0 == name).map(|fact| fact_words(&fact.1));
    match kind {
        Kind::Matmul => format!("matmul {}", dims.iter().map(|dim| fact_words(&dim.1)).collect::<Vec<_>>().join("×")),
        Kind::Conv | Kind::ConvTranspose => {
            format!("{} {} {}→{}", kind.name(), dim("kernel"), dim("in_channels"), dim("out_channels"))
        }
        Kind::Attention if dim("heads") == "?" => format!("attention {}×{}", dim("queries"), dim("keys")),
        Kind::Attention => {
            format!("attention {}×{} ({} × {})", dim("queries"), dim("keys"), dim("heads"), dim("head_dim"))
        }
        Kind::Pool if let Some(function) = fact("function") => format!("{function} pool {}", dim("kernel")),
        Kind::Softmax if fact("log").is_some() => "log_softmax".to_owned(),
        _ => fact("function").unwrap_or_else(|| kind.name().to_owned()),
    }
}

/// The same for an operator of a module, with how often it runs.
pub(crate) fn label(module: &Module, operator: &Operator) -> String {
    let mut label = match operator.kind {
        Kind::Unknown => format!("unknown {}", super::short(module.name(operator.last_op))),
        kind => form_label(kind, &operator.dims, &operator.facts),
    };
    let _ = match operator.runs {
        Some(1) => Ok(()),
        Some(runs) => write!(label, " ({runs} runs)"),
        None => write!(label, " (? runs)"),
    };
    label
}
