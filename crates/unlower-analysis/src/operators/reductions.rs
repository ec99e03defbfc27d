//! Reductions and pools, each with the division that makes it a mean.

use unlower_tensor::{Binary, NodeId, Primitive, Window};

use super::grouping::binary_name;
use super::scene::Scene;
use super::{Basis, Fact, Form, Kind};

pub(super) fn claim_all(scene: &mut Scene<'_>, is_data: &[bool]) {
    for id in scene.anchors() {
        let node = &scene.graph[id];
        let (Some(&input), true) = (node.operands.first(), scene.is_free(id)) else { continue };
        let (mut last, mut stages) = (id, Vec::new());
        let (op, mut form) = match &node.primitive {
            Primitive::Reduce(op, _) | Primitive::Window(op, _) => {
                while let Some((next, _)) =
                    scene.next_work(last).filter(|&(next, _)| is_next_stage(scene, last, next, *op))
                {
                    stages.push(std::mem::replace(&mut last, next));
                }
                (
                    *op,
                    match &scene.graph[last].primitive {
                        Primitive::Window(_, windows) => pool(&node.ty.shape, windows),
                        _ => reduction(scene.count(input), scene.count(last)),
                    },
                )
            }
            Primitive::ArgReduce(op, _) => {
                (*op, reduction(scene.count(input), scene.count(id)).with_flag("index", true))
            }
            &Primitive::Cumulative(op, axis) => (
                op,
                reduction(scene.count(id), scene.count(id) / node.ty.shape[axis].max(1) as u64)
                    .with_flag("cumulative", true),
            ),
            _ => continue,
        };
        let terms = match &node.primitive {
            Primitive::Window(_, windows) if last == id => windows.iter().map(|window| window.size as f64).product(),
            _ => scene.count(input) as f64 / scene.count(last) as f64,
        };
        let is_count = |by: Binary, other: NodeId| match scene.uniform(other) {
            Some(number) => (if by == Binary::Div { number / terms } else { number * terms } - 1.0).abs() < 0.01,
            // The number of elements that are not padding.
            None => by == Binary::Div && form.kind == Kind::Pool && scene.graph[other].is_constant,
        };
        let mean = scene.next_binary(last).filter(|&(_, by, other)| {
            op == Binary::Add && matches!(by, Binary::Mul | Binary::Div) && is_count(by, other)
        });
        form = form.with(
            "function",
            Fact::Word(if mean.is_some() {
                "mean"
            } else if op == Binary::Add {
                "sum"
            } else {
                binary_name(op)
            }),
        );
        if !node.is_constant || is_data[id.index()] && scene.next_work(last).is_none() {
            scene.claim(form, mean.map_or(last, |(root, ..)| root), stages.into_iter().chain([last]));
        }
    }
}

/// Compilers reduce one axis at a time, or tiles first.
fn is_next_stage(scene: &Scene<'_>, last: NodeId, next: NodeId, op: Binary) -> bool {
    let is_partial = match &scene.graph[last].primitive {
        Primitive::Window(_, windows) => {
            windows.iter().all(|window| window.size == window.stride) && scene.graph[next].operands[0] == last
        }
        _ => true,
    };
    is_partial && matches!(scene.graph[next].primitive, Primitive::Reduce(stage, _) if stage == op)
}

fn reduction(inputs: u64, outputs: u64) -> Form {
    Form::new(Kind::Reduce, Basis::Read).sized([("rows", outputs), ("size", inputs / outputs.max(1))])
}

fn pool(output: &[usize], windows: &[Window]) -> Form {
    let is_spatial = |window: &Window| window.size > 1 || window.stride > 1;
    let (spatial, others): (Vec<_>, Vec<_>) = windows.iter().zip(output).partition(|(window, _)| is_spatial(window));
    let mut form =
        Form::new(Kind::Pool, Basis::Read).sized([("planes", others.iter().map(|&(_, &size)| size as u64).product())]);
    form.dims.extend([
        ("kernel", Fact::sizes(spatial.iter().map(|(window, _)| window.size))),
        ("stride", Fact::sizes(spatial.iter().map(|(window, _)| window.stride))),
        ("output", Fact::sizes(spatial.iter().map(|&(_, &size)| size))),
    ]);
    form
}
