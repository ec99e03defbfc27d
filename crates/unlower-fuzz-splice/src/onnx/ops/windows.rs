//! Convolutions, pools and resizing.

use unlower_fuzz_core::{Array, Draw, Dtype, signed};
use unlower_fuzz_graph::Node;

use super::Kind::{Byte, Float};
use super::elementwise::unary;
use super::layers::{divisor_of, small_bytes};
use super::{Family, family};
use crate::chance::Chance;
use crate::onnx::step::Step;

pub const FAMILIES: &[Family] = &[
    family(28, Float, 3..=5, "Conv", convolution),
    family(10, Byte, 4..=4, "ConvInteger", convolution),
    family(5, Float, 3..=4, "ConvTranspose", transposed_convolution),
    family(20, Float, 3..=5, "MaxPool MaxPool AveragePool AveragePool LpPool", pool),
    family(5, Float, 3..=5, "GlobalAveragePool GlobalAveragePool GlobalMaxPool GlobalLpPool", unary),
    family(5, Float, 3..=4, "Resize", resize),
];

fn kernel(step: &mut Step) -> Vec<usize> {
    step.shape[2..].iter().map(|&extent| step.rng.usize(1..=extent.min(3))).collect()
}

/// Adds strides, padding and dilations, each or not.
fn windowed(step: &mut Step, mut node: Node, kernel: &[usize], may_dilate: bool) -> Node {
    if step.rng.percent(40) {
        node = node.with("strides", kernel.iter().map(|_| step.rng.i64(1..=2)).collect::<Vec<_>>());
    }
    match step.rng.u32(..10) {
        0..4 => {
            let starts: Vec<usize> = kernel.iter().map(|&size| step.rng.usize(..size)).collect();
            let ends = kernel.iter().map(|&size| step.rng.usize(..size)).collect();
            let ends = if step.rng.bool() { ends } else { starts.clone() };
            node = node.with("pads", signed(&[starts, ends].concat()));
        }
        4 => return node.with("auto_pad", step.rng.pick(&["SAME_UPPER", "SAME_LOWER", "VALID"])),
        _ => {}
    }
    if may_dilate && step.rng.percent(15) {
        let fitting = kernel.iter().zip(&step.shape[2..]).map(|(&size, &extent)| 1 + i64::from(2 * size - 1 <= extent));
        node = node.with("dilations", fitting.collect::<Vec<_>>());
    }
    node
}

/// The node of either convolution. `channels` gives the first two sizes of its weights, for so many groups and filters
/// in each.
fn filtered(step: &mut Step, channels: fn(usize, usize, usize) -> [usize; 2]) -> Node {
    let groups = if step.rng.percent(30) { divisor_of(step, step.shape[1]) } else { 1 };
    let (kernel, filters) = (kernel(step), step.rng.usize(1..=if groups == 1 { 4 } else { 2 }));
    let shape = [&channels(step.shape[1], groups, filters)[..], &kernel].concat();
    let operands = match step.dtype.is_float() {
        true => [step.weights(&shape), step.weights(&[groups * filters])],
        false => [small_bytes(step, &shape), small_bytes(step, &[])],
    };
    let count = step.rng.usize(1..=2);
    let mut node = step.on(&operands[..count]);
    if groups > 1 {
        node = node.with("group", groups as i64);
    }
    let node = step.maybe(node, "kernel_shape", [&signed(&kernel)[..]]);
    windowed(step, node, &kernel, true)
}

fn convolution(step: &mut Step) -> Option<Node> {
    Some(filtered(step, |channels, groups, filters| [groups * filters, channels / groups]))
}

fn transposed_convolution(step: &mut Step) -> Option<Node> {
    let mut node = filtered(step, |channels, _, filters| [channels, filters]);
    // What it means here has changed between releases of the specification.
    node.attributes.remove("auto_pad");
    Some(node)
}

fn pool(step: &mut Step) -> Option<Node> {
    let (kernel, version) = (kernel(step), step.graph.version);
    let (node, has_newer_attributes, may_dilate) = match (step.op, step.alone().with("kernel_shape", signed(&kernel))) {
        ("MaxPool", node) => (node, version >= 10, version >= 10),
        ("AveragePool", node) => (step.maybe(node, "count_include_pad", [false, true]), version >= 10, version >= 19),
        (_, node) => (step.maybe(node, "p", [1, 2, 3]), version >= 18, version >= 18),
    };
    let node = windowed(step, node, &kernel, may_dilate);
    Some(if has_newer_attributes && step.rng.percent(20) { node.with("ceil_mode", true) } else { node })
}

fn resize(step: &mut Step) -> Option<Node> {
    (step.graph.version >= 11).then_some(())?;
    let mut scale = |axis: usize| match step.rng.pick(&[1.0, 2.0, 2.0, 3.0, 0.5, 1.5]) {
        // Where a length is not whole, the scale that places the samples is in dispute.
        scale if axis < 2 || step.shape[axis] as f64 * scale % 1.0 != 0.0 => 1.0,
        scale => scale,
    };
    let scales: Vec<f64> = (0..step.rank).map(&mut scale).collect();
    let none = (step.graph.version < 13).then(|| step.graph.constant(Array::from_numbers(Dtype::F32, &[0], |_| 0.0)));
    let node = if step.rng.bool() {
        let scales = step.graph.constant(Array::from_numbers(Dtype::F32, &[step.rank], |axis| scales[axis]));
        Node::new("Resize", [Some(step.x), none, Some(scales)])
    } else {
        let sizes = Array::from_numbers(Dtype::I64, &[step.rank], |axis| scales[axis] * step.shape[axis] as f64);
        Node::new("Resize", [Some(step.x), none, none, Some(step.graph.constant(sizes))])
    };
    let node = step.maybe(node, "coordinate_transformation_mode", ["asymmetric", "align_corners", "half_pixel"]);
    Some(if step.rng.bool() {
        node.with("mode", "linear")
    } else {
        step.maybe(node, "nearest_mode", ["floor", "ceil"])
    })
}
