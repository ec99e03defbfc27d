//! Writing MLIR. Constants and elementwise ops have their short syntax; others are generic, which every release reads.

use unlower_fuzz_core::{Array, Dtype, listed};
use unlower_fuzz_graph::{Attribute, Graph, Node, Origin};
use unlower_mlir::print::float_text;

use super::indexing::{GATHER_FIELDS, SCATTER_FIELDS};
use super::infer::{DOT_FIELDS, LAYOUT_FIELDS, infer, parameter_types};
use super::ops::elementwise;
use super::region::{Reader, Region, own_and_captured};
use super::types::{Fields, Type};

#[derive(Clone)]
pub struct Named {
    name: String,
    ty: Type,
}

#[derive(Default)]
struct Printer {
    text: String,
    depth: usize,
    /// How many values regions have had.
    locals: usize,
}

fn names(values: &[Named]) -> String {
    listed(values.iter().map(|value| &value.name))
}

fn types(values: &[Named]) -> String {
    listed(values.iter().map(|value| &value.ty))
}

fn declared(values: &[Named]) -> String {
    listed(values.iter().map(|Named { name, ty }| format!("{name}: {ty}")))
}

/// The function `main`; `None` if a node is invalid.
pub fn module(graph: &Graph) -> Option<String> {
    let named = |value: usize| Named { name: format!("%v{value}"), ty: Type::of(graph.array(value)) };
    let all = |values: &[usize]| values.iter().copied().map(named).collect::<Vec<_>>();
    let with_origin = |origin| (0..graph.values.len()).filter(move |&value| graph.values[value].origin == origin);
    let (mut printer, outputs) = (Printer::default(), all(&graph.outputs));
    let arguments: Vec<Named> = with_origin(Origin::Input).map(named).collect();
    printer.line(format!("func.func @main({}) -> ({}) {{", declared(&arguments), types(&outputs)));
    printer.depth = 1;
    with_origin(Origin::Constant).for_each(|value| printer.define(&named(value), graph.array(value)));
    for node in &graph.nodes {
        printer.node(node, &all(&node.operand_ids()), &all(&node.outputs))?;
    }
    printer.line(format!("return {} : {}", names(&outputs), types(&outputs)));
    Some(printer.text + "}\n")
}

impl Printer {
    fn line(&mut self, text: String) {
        self.text.extend(["  ".repeat(self.depth), text, "\n".into()]);
    }

    fn local(&mut self, ty: Type) -> Named {
        self.locals += 1;
        Named { name: format!("%r{}", self.locals), ty }
    }

    fn define(&mut self, Named { name, ty }: &Named, array: &Array) {
        let literal = match array.count() {
            0 => String::new(),
            _ => nested(array, if array.is_uniform() { &[] } else { array.shape() }, 0),
        };
        self.line(format!("{name} = stablehlo.constant dense<{literal}> : {ty}"));
    }

    fn node(&mut self, node: &Node, inputs: &[Named], results: &[Named]) -> Option<()> {
        let ((operands, captures), op) = (own_and_captured(node, inputs)?, &node.op);
        if op.starts_with("stablehlo.") && elementwise(node.name()).is_some() {
            self.line(format!("{} = {op} {} : {}", names(results), names(operands), types(results)));
            return Some(());
        }
        let mut start = format!("{} = \"{op}\"({})", names(results), names(operands));
        let operand_types: Vec<Type> = operands.iter().map(|operand| operand.ty.clone()).collect();
        let regions = Region::all_of(node);
        for (index, region) in regions.iter().enumerate() {
            self.line(start + if index == 0 { " ({" } else { ", {" });
            let parameters: Vec<Named> =
                parameter_types(node, &operand_types).into_iter().map(|ty| self.local(ty)).collect();
            if !parameters.is_empty() {
                self.line(format!("^bb0({}):", declared(&parameters)));
            }
            self.depth += 1;
            let given = region.walk(self, &parameters, captures)?;
            self.line(format!("stablehlo.return {} : {}", names(&given), types(&given)));
            self.depth -= 1;
            start = if index + 1 == regions.len() { "})" } else { "}" }.into();
        }
        let attributes = attributes(node);
        let attributes = if attributes.is_empty() { String::new() } else { format!(" {{{}}}", listed(attributes)) };
        let result_types = if results.len() == 1 { types(results) } else { format!("({})", types(results)) };
        self.line(format!("{start}{attributes} : ({}) -> {result_types}", types(operands)));
        Some(())
    }
}

impl Reader for Printer {
    type Value = Named;

    fn constant(&mut self, array: &Array) -> Named {
        let value = self.local(Type::of(array));
        self.define(&value, array);
        value
    }

    fn op(&mut self, node: &Node, operands: &[Named]) -> Option<Vec<Named>> {
        let operand_types: Vec<Type> = operands.iter().map(|operand| operand.ty.clone()).collect();
        let results: Vec<Named> = infer(node, &operand_types)?.into_iter().map(|ty| self.local(ty)).collect();
        self.node(node, operands, &results).map(|()| results)
    }
}

/// The elements from number `first` on that fill `shape`.
fn nested(array: &Array, shape: &[usize], first: usize) -> String {
    match (shape, array.dtype()) {
        ([size, inner @ ..], _) => {
            let stride: usize = inner.iter().product();
            format!("[{}]", listed((0..*size).map(|row| nested(array, inner, first + row * stride))))
        }
        (_, Dtype::Float(kind)) => float_text(kind, array.bits(first).into()),
        (_, Dtype::Bool) => (array.bits(first) != 0).to_string(),
        _ => array.element_text(first),
    }
}

fn attributes(node: &Node) -> Vec<String> {
    let record = |name: &str, fields: &[&str]| {
        let given = fields.iter().filter(|field| !node.list(field).is_empty());
        let lists = given.map(|field| format!("{field} = {:?}", node.list(field)));
        let vector = node.number("index_vector_dim").map(|axis| format!("index_vector_dim = {axis}"));
        format!("#stablehlo.{name}<{}>", listed(lists.chain(vector)))
    };
    let (mut written, in_record): (_, &[&str]) = match node.name() {
        "dot_general" => (vec![format!("dot_dimension_numbers = {}", record("dot", &DOT_FIELDS))], &DOT_FIELDS),
        "gather" => (vec![format!("dimension_numbers = {}", record("gather", &GATHER_FIELDS))], &GATHER_FIELDS),
        "scatter" => {
            (vec![format!("scatter_dimension_numbers = {}", record("scatter", &SCATTER_FIELDS))], &SCATTER_FIELDS)
        }
        "convolution" => (convolution_attributes(node), &LAYOUT_FIELDS),
        _ => (Vec::new(), &[]),
    };
    let others = node.attributes.iter().filter(|(name, _)| !in_record.contains(&name.as_str()));
    written.extend(others.filter_map(|(name, value)| Some(format!("{name} = {}", attribute(name, value)?))));
    written
}

fn convolution_attributes(node: &Node) -> Vec<String> {
    let layout = |field: &str, letters: [&str; 2]| {
        let axes = node.list(field);
        let role = |axis: i64| axes.iter().position(|&other| other == axis).unwrap_or(0);
        let label = |role: usize| letters.get(role).map_or_else(|| (role - 2).to_string(), |&letter| letter.into());
        listed((0..axes.len() as i64).map(role).map(label))
    };
    let [input, kernel, output] = LAYOUT_FIELDS;
    let (input, kernel, output) = (layout(input, ["b", "f"]), layout(kernel, ["o", "i"]), layout(output, ["b", "f"]));
    let required = ["batch_group_count", "feature_group_count"].into_iter().filter(|name| node.number(name).is_none());
    let numbers = format!("dimension_numbers = #stablehlo.conv<[{input}]x[{kernel}]->[{output}]>");
    [numbers].into_iter().chain(required.map(|name| format!("{name} = 1 : i64"))).collect()
}

/// `None` for one that is written elsewhere.
fn attribute(name: &str, value: &Attribute) -> Option<String> {
    Some(match (name, value) {
        ("shape" | "captures" | "index_vector_dim", _) => return None,
        ("padding", Attribute::Integers(list)) => {
            format!(
                "dense<[{}]> : tensor<{}x2xi64>",
                listed(list.chunks(2).map(|pair| format!("{pair:?}"))),
                list.len() / 2
            )
        }
        ("window_reversal", Attribute::Integers(list)) => {
            format!("array<i1: {}>", listed(list.iter().map(|&flag| flag != 0)))
        }
        (_, Attribute::Integers(list)) if list.is_empty() => "array<i64>".into(),
        (_, Attribute::Integers(list)) => format!("array<i64: {}>", listed(list)),
        ("is_stable" | "indices_are_sorted" | "unique_indices", Attribute::Integer(flag)) => (*flag != 0).to_string(),
        ("exponent_bits" | "mantissa_bits", Attribute::Integer(bits)) => format!("{bits} : i32"),
        (_, Attribute::Integer(number)) => format!("{number} : i64"),
        (_, Attribute::Float(number)) => {
            format!("{} : f32", nested(&Array::scalar(Dtype::F32, (*number).into()), &[], 0))
        }
        ("comparison_direction", Attribute::Text(direction)) => format!("#stablehlo<comparison_direction {direction}>"),
        ("compare_type", Attribute::Text(order)) => format!("#stablehlo<comparison_type {order}>"),
        _ => return None,
    })
}
