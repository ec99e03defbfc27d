//! Ops on each element.

use unlower_fuzz_core::{Array, Draw, Dtype, F16};
use unlower_fuzz_graph::{Node, data};

use super::Kind::{Any, Bool, Byte, Float, Integer, Number};
use super::{Family, family};
use crate::chance::{Chance, DTYPES};
use crate::onnx::step::{Step, cast};

pub const FAMILIES: &[Family] = &[
    family(24, Float, 0..=6, "Sigmoid Tanh Erf Exp Softplus Softsign HardSwish Mish Sin Cos Atan", unary),
    family(12, Float, 0..=6, "Sqrt Log Reciprocal", unary),
    family(6, Float, 0..=6, "Acos Acosh Asin Asinh Atanh Cosh Sinh Tan", unary),
    family(5, Float, 0..=6, "Floor Ceil Round", unary),
    family(1, Float, 0..=6, "IsNaN IsInf", unary),
    family(24, Number, 0..=6, "Relu Relu Abs Neg Sign", unary),
    family(4, Any, 0..=6, "Identity", unary),
    family(2, Float, 0..=6, "Dropout", unary),
    family(30, Bool, 0..=6, "Not", unary),
    family(2, Integer, 0..=6, "BitwiseNot", unary),
    family(16, Float, 0..=6, "LeakyRelu Elu Celu Selu HardSigmoid ThresholdedRelu Shrink Gelu Swish", activation),
    family(10, Number, 0..=6, "Clip", clip),
    family(3, Float, 0..=6, "PRelu", parametric_relu),
    family(64, Number, 0..=6, "Add Add Sub Mul Mul Div", binary),
    family(14, Number, 0..=6, "Min Max", variadic),
    family(5, Float, 0..=6, "Sum Mean", variadic),
    family(12, Number, 0..=6, "Equal Less Greater LessOrEqual GreaterOrEqual", binary),
    family(40, Bool, 0..=6, "And Or Xor Equal", binary),
    family(6, Integer, 0..=6, "BitwiseAnd BitwiseOr BitwiseXor", binary),
    family(2, Integer, 0..=6, "BitShift", shift),
    family(6, Number, 0..=6, "Pow", power),
    family(3, Number, 0..=6, "Mod", remainder),
    family(6, Number, 0..=6, "Where", select_from),
    family(50, Bool, 0..=6, "Where", select_by),
    family(18, Any, 0..=6, "Cast", convert),
    family(1, Any, 0..=6, "CastLike", convert_like),
    family(2, Float, 0..=6, "QuantizeLinear", quantise),
    family(1, Float, 1..=6, "DynamicQuantizeLinear", |step| Some(step.alone().with_outputs(3))),
    family(40, Byte, 0..=6, "DequantizeLinear", quantise),
];

pub fn unary(step: &mut Step) -> Option<Node> {
    Some(step.alone())
}

fn activation(step: &mut Step) -> Option<Node> {
    let node = step.alone();
    let (first, second) = match step.op {
        "Gelu" => return Some(step.maybe(node, "approximate", ["tanh", "none"])),
        "Selu" => ("alpha", Some("gamma")),
        "HardSigmoid" => ("alpha", Some("beta")),
        "Shrink" => ("lambd", Some("bias")),
        _ => ("alpha", None),
    };
    let node = step.maybe(node, first, [0.1, 1.0 / 6.0, 0.5, 1.0, 2.0f32]);
    Some(second.into_iter().fold(node, |node, name| step.maybe(node, name, [0.25, 0.5, 1.5f32])))
}

fn clip(step: &mut Step) -> Option<Node> {
    let low = step.rng.pick(&[-2.0, -1.0, -0.5, 0.0, 0.0, 0.25, 1.0]);
    let high = low + step.rng.pick(&[0.0, 0.5, 1.0, 2.0, 6.0]);
    let low = step.rng.percent(80).then(|| step.scalar(low));
    let high = step.rng.percent(80).then(|| step.scalar(high));
    let mut inputs = vec![Some(step.x), low, high];
    while inputs.pop_if(|last| last.is_none()).is_some() {}
    Some(Node::new("Clip", inputs))
}

fn parametric_relu(step: &mut Step) -> Option<Node> {
    let kept = &step.shape[step.rng.usize(..=step.rank)..];
    let shape: Vec<usize> = kept.iter().map(|&extent| if step.rng.bool() { extent } else { 1 }).collect();
    let slope = step.weights(&shape);
    Some(step.on(&[slope]))
}

fn binary(step: &mut Step) -> Option<Node> {
    let divides_by_new = step.op == "Div" && step.rng.percent(60);
    let other = if divides_by_new { divisor(step) } else { step.partner(step.dtype) };
    let mut node = step.on(&[other]);
    if step.rng.percent(30) {
        node.inputs.reverse();
    }
    Some(node)
}

fn divisor(step: &mut Step) -> usize {
    let shape = step.broadcast_shape();
    let is_negative = (step.dtype.is_float() || step.dtype.is_signed_integer()) && step.rng.percent(30);
    if is_negative { step.between(&shape, -4.0, -1.0) } else { step.between(&shape, 1.0, 4.0) }
}

fn variadic(step: &mut Step) -> Option<Node> {
    let count = step.rng.weighted(&[(1, 0), (7, 1), (2, 2)]);
    let others: Vec<usize> = (0..count).map(|_| step.partner(step.dtype)).collect();
    let mut node = step.on(&others);
    step.rng.shuffle(&mut node.inputs);
    Some(node)
}

fn shift(step: &mut Step) -> Option<Node> {
    let shape = step.broadcast_shape();
    let places = step.between(&shape, 0.0, 3.0);
    Some(step.on(&[places]).with("direction", step.rng.pick(&["LEFT", "RIGHT"])))
}

fn power(step: &mut Step) -> Option<Node> {
    let exponent = step.rng.pick(&[2.0, 2.0, 3.0, 1.0, 0.0, 0.5, -1.0, -0.5, -2.0, 1.5, 4.0]);
    let dtype = if step.rng.percent(15) { step.rng.pick(&[Dtype::I32, Dtype::I64, Dtype::F32]) } else { step.dtype };
    let shape = vec![1; step.rng.weighted(&[(6, 0), (2, 1), (1, step.rank + 1)])];
    let exponent = step.parameter(Array::from_numbers(dtype, &shape, |_| exponent));
    Some(step.on(&[exponent]))
}

fn remainder(step: &mut Step) -> Option<Node> {
    let divisor = divisor(step);
    Some(step.on(&[divisor]).with("fmod", step.dtype.is_float() || step.rng.percent(30)))
}

fn select_from(step: &mut Step) -> Option<Node> {
    let mut branches = [step.x, step.partner(step.dtype)];
    step.rng.shuffle(&mut branches);
    Some(Node::new("Where", [step.partner(Dtype::Bool), branches[0], branches[1]]))
}

fn select_by(step: &mut Step) -> Option<Node> {
    let dtype = step.rng.weighted(&DTYPES);
    let branches = [step.partner(dtype), step.partner(dtype)];
    Some(step.on(&branches))
}

fn target_type(step: &mut Step) -> Dtype {
    let any = step.rng.pick(&DTYPES).1;
    step.rng.weighted(&[(8, Dtype::F32), (2, Dtype::F64), (2, F16), (2, Dtype::I32), (2, Dtype::I64), (5, any)])
}

fn convert(step: &mut Step) -> Option<Node> {
    Some(cast(step.x, target_type(step)))
}

fn convert_like(step: &mut Step) -> Option<Node> {
    let dtype = target_type(step);
    let like = step.partner(dtype);
    Some(step.on(&[like]))
}

/// Either way; for the whole tensor or along an axis.
fn quantise(step: &mut Step) -> Option<Node> {
    let byte = step.rng.pick(&[Dtype::signed(8), Dtype::unsigned(8)]);
    let (real, stored) = if step.dtype.is_float() { (step.dtype, byte) } else { (Dtype::F32, step.dtype) };
    let axis = step.axis().filter(|_| step.graph.version >= 13 && step.rng.percent(25));
    let shape: Vec<usize> = axis.iter().map(|axis| step.shape[axis.0]).collect();
    let scale = step.graph.constant(data::between(step.rng, real, &shape, 0.02, 0.1));
    let middle = if stored.is_signed_integer() { 0.0 } else { 128.0 };
    let zero = step.graph.constant(data::between(step.rng, stored, &shape, middle - 8.0, middle + 8.0));
    let node = if step.rng.percent(80) { step.on(&[scale, zero]) } else { step.on(&[scale]) };
    Some(axis.into_iter().fold(node, |node, axis| node.with("axis", axis.1)))
}
