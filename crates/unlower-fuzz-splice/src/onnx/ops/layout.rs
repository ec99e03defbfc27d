//! Ops that move elements, or look at shapes.

use unlower_fuzz_core::{Array, Draw, Dtype, signed};
use unlower_fuzz_graph::Node;

use super::Kind::{Any, Number};
use super::elementwise::unary;
use super::{Family, family};
use crate::chance::Chance;
use crate::onnx::step::Step;

pub const FAMILIES: &[Family] = &[
    family(22, Any, 0..=6, "Reshape", reshape),
    family(4, Any, 1..=6, "Flatten", flatten),
    family(8, Any, 1..=6, "Squeeze", squeeze),
    family(8, Any, 0..=4, "Unsqueeze", unsqueeze),
    family(26, Any, 2..=6, "Transpose", transpose),
    family(7, Any, 0..=5, "Expand", expand),
    family(4, Any, 1..=5, "Tile", tile),
    family(12, Any, 1..=6, "Concat", concat),
    family(7, Any, 1..=6, "Split", split),
    family(14, Any, 1..=6, "Slice", slice),
    family(10, Number, 1..=5, "Pad", pad),
    family(4, Number, 4..=4, "DepthToSpace SpaceToDepth", blocks),
    family(2, Any, 2..=5, "Trilu", triangle),
    family(1, Number, 1..=5, "CenterCropPad", crop),
    family(1, Number, 2..=2, "EyeLike", unary),
    family(2, Any, 1..=6, "Shape", shape),
    family(1, Any, 0..=6, "Size", unary),
];

fn reshape(step: &mut Step) -> Option<Node> {
    let mut shape = step.shape.clone();
    let axis = step.rng.usize(..=step.rank);
    match step.rng.u32(..3) {
        0 => shape = step.rng.factors(shape.iter().product()),
        1 if axis + 1 < step.rank => shape[axis] *= shape.remove(axis + 1),
        _ => {
            let rest = shape.split_off(axis).iter().product();
            shape.extend(step.rng.factors(rest));
        }
    }
    (shape.len() <= 5).then_some(())?;
    let (mut written, copies) = (signed(&shape), step.rng.percent(25));
    for axis in (0..shape.len()).filter(|&axis| copies && step.shape.get(axis) == Some(&shape[axis])) {
        written[axis] = 0;
    }
    if step.rng.percent(35) {
        written[step.rng.usize(..shape.len())] = -1;
    }
    Some(step.on_lists(&[&written]))
}

fn flatten(step: &mut Step) -> Option<Node> {
    let (axis, node) = (step.axis()?.1, step.alone());
    Some(step.maybe(node, "axis", [axis]))
}

fn squeeze(step: &mut Step) -> Option<Node> {
    let mut axes: Vec<usize> = (0..step.rank).filter(|&axis| step.shape[axis] == 1).collect();
    step.rng.shuffle(&mut axes);
    axes.truncate(step.rng.choice(1..axes.len() + 1)?);
    let axes = step.all_spelled(&axes, step.rank);
    Some(if step.rng.percent(20) { step.alone() } else { step.on_lists(&[&axes]) })
}

fn unsqueeze(step: &mut Step) -> Option<Node> {
    let added = step.rng.weighted(&[(3, 1), (1, 2)]);
    let axes = step.rng.permutation(step.rank + added);
    let axes = step.all_spelled(&axes[..added], axes.len());
    Some(step.on_lists(&[&axes]))
}

fn transpose(step: &mut Step) -> Option<Node> {
    let mut order: Vec<usize> = (0..step.rank).collect();
    match step.rng.u32(..10) {
        0 => return Some(step.alone()),
        1 | 2 => order.swap(step.rank - 2, step.rank - 1),
        // Between channels first and channels last.
        3 => order[1..].rotate_left(1),
        4 => order[1..].rotate_right(1),
        _ => step.rng.shuffle(&mut order),
    }
    Some(step.alone().with("perm", signed(&order)))
}

fn expand(step: &mut Step) -> Option<Node> {
    let mut shape = step.broadcast_shape();
    if shape.len() == step.rank && step.rng.bool() {
        shape.insert(0, step.rng.usize(1..=3));
    }
    Some(step.on_lists(&[&signed(&shape)]))
}

fn tile(step: &mut Step) -> Option<Node> {
    let repeats: Vec<i64> = (0..step.rank).map(|_| step.rng.weighted(&[(6, 1), (3, 2), (1, 3)])).collect();
    Some(step.on_lists(&[&repeats]))
}

fn concat(step: &mut Step) -> Option<Node> {
    let ((axis, written), dtype, mut node) = (step.axis()?, step.dtype, step.alone());
    for _ in 0..step.rng.weighted(&[(1, 0), (8, 1), (3, 2)]) {
        let mut shape = step.shape.clone();
        let agrees = |other: &[usize]| {
            other.len() == shape.len() && (0..shape.len()).all(|each| each == axis || other[each] == shape[each])
        };
        let other = step.existing(|array| array.dtype() == dtype && agrees(array.shape()));
        shape[axis] = step.rng.weighted(&[(1, 0), (12, 1), (8, 2), (12, shape[axis])]);
        node.inputs.push(Some(other.unwrap_or_else(|| step.weights(&shape))));
    }
    step.rng.shuffle(&mut node.inputs);
    Some(node.with("axis", written))
}

fn split(step: &mut Step) -> Option<Node> {
    let (axis, written) = step.axis()?;
    let extent = step.shape[axis];
    let parts = step.rng.weighted(&[(1, 1), (6, 2), (3, 3)]).min(extent);
    let node = if extent.is_multiple_of(parts) && step.rng.bool() {
        if step.graph.version >= 18 { step.alone().with("num_outputs", parts as i64) } else { step.alone() }
    } else {
        let mut sizes = vec![1; parts];
        (parts..extent).for_each(|_| sizes[step.rng.usize(..parts)] += 1);
        step.on_lists(&[&sizes])
    };
    Some(node.with("axis", written).with_outputs(parts))
}

fn slice(step: &mut Step) -> Option<Node> {
    let axes = step.some_of(step.rank);
    let (mut starts, mut ends, mut strides) = (Vec::new(), Vec::new(), Vec::new());
    for &axis in &axes {
        let extent = step.shape[axis] as i64;
        let first = if step.rng.bool() { 0 } else { step.rng.i64(0..extent) };
        let last = if step.rng.bool() { extent - 1 } else { step.rng.i64(first..extent) };
        let stride = if step.graph.version < 10 { 1 } else { step.rng.weighted(&[(12, 1), (3, 2), (3, -1), (1, -2)]) };
        let (start, end) = if stride > 0 { (first, last + 1) } else { (last, first - 1) };
        let mut spell = |index: i64| match index {
            -1 => step.rng.pick(&[-extent - 1, i64::MIN, -i64::MAX]),
            _ if index == extent => step.rng.pick(&[extent, extent + 3, i32::MAX.into(), i64::MAX]),
            _ => index - if step.rng.percent(25) { extent } else { 0 },
        };
        starts.push(spell(start));
        ends.push(spell(end));
        strides.push(stride);
    }
    let axes = step.all_spelled(&axes, step.rank);
    let has_strides = strides.iter().any(|&stride| stride != 1) || step.graph.version >= 10 && step.rng.bool();
    Some(step.on_lists(&[&starts[..], &ends, &axes, &strides][..3 + usize::from(has_strides)]))
}

fn pad(step: &mut Step) -> Option<Node> {
    let mode = step.rng.weighted(&[(14, "constant"), (3, "reflect"), (3, "edge"), (1, "wrap")]);
    let has_axes = step.graph.version >= 18 && step.rng.percent(20);
    let axes = if has_axes { step.some_of(step.rank) } else { (0..step.rank).collect() };
    let first_padded = if step.rank > 2 && step.rng.percent(60) { 2 } else { 0 };
    let mut amount = |&axis: &usize| match step.rng.weighted(&[(10, 0), (10, 1), (4, 2), (1, -1)]) {
        _ if axis < first_padded => 0,
        -1 if mode != "constant" || step.shape[axis] < 3 => 0,
        amount if matches!(mode, "reflect" | "wrap") => amount.min(step.shape[axis] as i64 - 1),
        amount => amount,
    };
    let pads: Vec<i64> = axes.iter().chain(&axes).map(&mut amount).collect();
    let mut node = step.on_lists(&[&pads]);
    let fill = step.rng.pick(&[0.0, 0.0, 1.0, -1.5]);
    let fill = (mode == "constant" && step.rng.bool()).then(|| step.scalar(fill));
    if has_axes {
        let axes = Array::list(&step.all_spelled(&axes, step.rank));
        node.inputs.extend([fill, Some(step.graph.constant(axes))]);
    } else {
        node.inputs.extend(fill.map(Some));
    }
    (mode != "wrap" || step.graph.version >= 19).then_some(())?;
    Some(if mode == "constant" { step.maybe(node, "mode", [mode]) } else { node.with("mode", mode) })
}

fn blocks(step: &mut Step) -> Option<Node> {
    let (node, is_to_space) = (step.alone().with("blocksize", 2), step.op == "DepthToSpace");
    let divides = |axis: usize, by| step.shape[axis].is_multiple_of(by);
    (if is_to_space { divides(1, 4) } else { divides(2, 2) && divides(3, 2) }).then_some(())?;
    Some(if is_to_space { step.maybe(node, "mode", ["CRD", "DCR"]) } else { node })
}

fn triangle(step: &mut Step) -> Option<Node> {
    let diagonal = step.graph.constant(Array::scalar(Dtype::I64, step.rng.i32(-2..=2).into()));
    let node = if step.rng.bool() { step.on(&[diagonal]) } else { step.alone() };
    Some(step.maybe(node, "upper", [false, true]))
}

fn crop(step: &mut Step) -> Option<Node> {
    let shape: Vec<i64> = step.shape.iter().map(|&extent| (extent as i64 + step.rng.i64(-2..=1)).max(1)).collect();
    Some(step.on_lists(&[&shape]))
}

fn shape(step: &mut Step) -> Option<Node> {
    let (node, start) = (step.alone(), step.axis()?.1);
    Some(if step.graph.version >= 15 { step.maybe(node, "start", [start]) } else { node })
}
