//! The signatures of ONNX's standard operators, from `tables/onnx.tsv`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use unlower_fuzz_core::{Dtype, dtype_name, dtype_named};

use crate::Attribute;

/// The newest operator set that the table and the evaluator know.
pub const NEWEST_VERSION: i64 = 29;

/// In the order of `TensorProto.DataType`.
const ELEMENTS: &str = "undefined float32 uint8 int8 uint16 int16 int32 int64 string bool float16 float64 uint32 \
    uint64 complex64 complex128 bfloat16 float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz uint4 int4 \
    float4_e2m1fn float8_e8m0fnu uint2 int2 float6_e2m3fn float6_e3m2fn";

/// The number by which attributes such as `Cast`'s `to` name a type.
pub fn dtype_code(dtype: Dtype) -> Option<i64> {
    ELEMENTS.split(' ').position(|name| name == dtype_name(dtype)).map(|code| code as i64)
}

/// One version of one operator.
#[derive(Debug)]
pub struct Schema {
    /// Its name.
    pub op: &'static str,
    /// The operator set that brought this version.
    pub since: i64,
    /// In order.
    pub inputs: Vec<Operand>,
    /// In order.
    pub outputs: Vec<Operand>,
    /// By name.
    pub attributes: Vec<AttributeSchema>,
}

/// An input or an output.
#[derive(Debug)]
pub struct Operand {
    /// As the specification has it.
    pub name: &'static str,
    /// Those with the same one have the same element type.
    pub variable: &'static str,
    /// The types that it may have, of those that an array can. It has none if it is a sequence or a string.
    pub dtypes: Vec<Dtype>,
    /// Whether it may be left out.
    pub is_optional: bool,
    /// Whether it stands for one or more.
    pub is_variadic: bool,
}

/// An attribute that an operator may have.
#[derive(Debug)]
pub struct AttributeSchema {
    /// As the specification has it.
    pub name: &'static str,
    /// `int`, `ints`, `float`, `floats`, `string`, `strings`, `tensor`, or one that a node here cannot have.
    pub kind: &'static str,
    /// Whether it must be given.
    pub is_required: bool,
    /// What it is when left out, unless that depends on the operands.
    pub default: Option<Attribute>,
}

impl Schema {
    /// What a node's input number `index` is.
    pub fn input(&self, index: usize) -> Option<&Operand> {
        operand_at(&self.inputs, index)
    }

    /// What a node's output number `index` is.
    pub fn output(&self, index: usize) -> Option<&Operand> {
        operand_at(&self.outputs, index)
    }

    /// By name.
    pub fn attribute(&self, name: &str) -> Option<&AttributeSchema> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    pub(super) fn default(&self, name: &str) -> Option<&Attribute> {
        self.attribute(name)?.default.as_ref()
    }
}

fn operand_at(operands: &[Operand], index: usize) -> Option<&Operand> {
    operands.get(index).or(operands.last().filter(|last| last.is_variadic))
}

/// Each operator's versions, oldest first. One that withdraws it has no schema.
type Table = BTreeMap<&'static str, Vec<(i64, Option<Schema>)>>;

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::new();
    for line in include_str!("../../tables/onnx.tsv").lines().filter(|line| !line.starts_with('#')) {
        let columns: Vec<&str> = line.split('\t').collect();
        if let [op, since, rest @ ..] = &columns[..]
            && let Ok(since) = since.parse()
        {
            table.entry(op).or_default().push((since, parse_schema(op, since, rest)));
        }
    }
    table
});

fn parse_schema(op: &'static str, since: i64, columns: &[&'static str]) -> Option<Schema> {
    let &[inputs, outputs, types, attributes] = columns else { return None };
    let operands = |column: &'static str| -> Option<Vec<Operand>> {
        column.split_whitespace().map(|text| parse_operand(text, types)).collect()
    };
    let attributes = attributes.split_whitespace().map(parse_attribute).collect::<Option<_>>()?;
    Some(Schema { op, since, inputs: operands(inputs)?, outputs: operands(outputs)?, attributes })
}

fn parse_operand(text: &'static str, types: &str) -> Option<Operand> {
    let (name, variable) = text.trim_end_matches(['?', '*']).split_once(':')?;
    let mask = types.split(' ').find_map(|entry| entry.strip_prefix(variable)?.strip_prefix('='))?;
    let mask = u64::from_str_radix(mask, 16).ok()?;
    let allowed = ELEMENTS.split(' ').enumerate().filter(|(code, _)| mask >> code & 1 == 1);
    let dtypes = allowed.filter_map(|(_, name)| dtype_named(name)).collect();
    Some(Operand { name, variable, dtypes, is_optional: text.ends_with('?'), is_variadic: text.ends_with('*') })
}

fn parse_attribute(text: &'static str) -> Option<AttributeSchema> {
    fn list<T: std::str::FromStr>(text: &str) -> Option<Vec<T>> {
        text.split_terminator(',').map(|item| item.parse().ok()).collect()
    }
    let (head, default) = text.split_once('=').map_or((text, None), |(head, default)| (head, Some(default)));
    let (name, kind) = head.trim_end_matches('!').split_once(':')?;
    let default = default.and_then(|text| match kind {
        "int" => text.parse().ok().map(Attribute::Integer),
        "ints" => list(text).map(Attribute::Integers),
        "float" => text.parse().ok().map(Attribute::Float),
        "floats" => list(text).map(Attribute::Floats),
        "strings" => list(text).map(Attribute::Texts),
        _ => Some(text.into()),
    });
    Some(AttributeSchema { name, kind, is_required: head.ends_with('!'), default })
}

/// The operator as operator set `version` has it, if it does.
pub fn schema(op: &str, version: i64) -> Option<&'static Schema> {
    TABLE.get(op)?.iter().rev().find(|(since, _)| *since <= version)?.1.as_ref()
}
