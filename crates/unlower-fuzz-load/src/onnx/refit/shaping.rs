//! Operators that rearrange a tensor.

use unlower_fuzz_core::{Draw, Rng, signed};

use super::{new_axes, new_axis};
use crate::onnx::call::Call;
use crate::onnx::draw::{self, compatible, extent, from_either_end, positions};

pub(super) fn reshape(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    let kept = rng.usize(..=shape.len());
    let (mut target, mut left) = (shape[..kept].to_vec(), shape[kept..].iter().product::<usize>());
    while left != 1 || rng.one_in(4) {
        let factor =
            if left == 0 { 0 } else { rng.choice((1..=left).filter(|&by| left % by == 0).collect::<Vec<_>>())? };
        target.push(factor);
        left = left.checked_div(factor).unwrap_or(1);
    }
    if rng.one_in(3) {
        rng.shuffle(&mut target);
    }
    let is_empty = shape.contains(&0);
    let allows_zero = if is_empty { rng.bool() } else { rng.one_in(5) };
    let mut list = signed(&target);
    for (listed, &own) in list.iter_mut().zip(shape) {
        if !allows_zero && *listed == own as i64 && rng.bool() {
            *listed = 0;
        }
    }
    if let Some(axis) = rng.choice(0..list.len()).filter(|_| !is_empty && rng.bool()) {
        list[axis] = -1;
    }
    call.set_or_remove("allowzero", allows_zero.then_some(1i64));
    call.set_list("shape", &list);
    Some(())
}

pub(super) fn expand(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    call.set_list("shape", &signed(&compatible(rng, shape)));
    Some(())
}

pub(super) fn tile(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    let least = i64::from(!rng.one_in(6));
    call.set_list("repeats", &shape.iter().map(|_| rng.i64(least..=3)).collect::<Vec<_>>());
    Some(())
}

pub(super) fn squeeze(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    let mut shape = shape.to_vec();
    let axes = draw::some_axes(rng, shape.len());
    axes.iter().for_each(|&axis| shape[axis] = 1);
    match axes.is_empty() || rng.one_in(4) {
        true => call.remove("axes"),
        false => call.set_list("axes", &from_either_end(rng, &axes, shape.len())),
    }
    call.resize(0, &shape, rng)
}

pub(super) fn unsqueeze(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    let count = rng.usize(1..=3);
    let axes = positions(rng, count, shape.len() + count);
    call.set_list("axes", &from_either_end(rng, &axes, shape.len() + count));
    Some(())
}

pub(super) fn transpose(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    let mut order: Vec<i64> = (0..shape.len() as i64).collect();
    rng.shuffle(&mut order);
    call.set_or_remove("perm", (!order.is_empty() && !rng.one_in(4)).then_some(order));
    Some(())
}

pub(super) fn flatten(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    call.set_integer("axis", rng.i64(-(shape.len() as i64)..=shape.len() as i64));
    Some(())
}

/// The size of a part, which now and then is empty.
fn part(rng: &mut Rng) -> usize {
    if rng.one_in(8) { 0 } else { extent(rng) }
}

pub(super) fn concat(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    let (axis, mut shape) = (new_axis(call, shape.len(), rng)?, shape.to_vec());
    call.operands = vec![call.operands[0].clone(); rng.usize(1..=4)];
    (1..call.operands.len()).try_for_each(|operand| {
        shape[axis] = part(rng);
        call.resize(operand, &shape, rng)
    })
}

pub(super) fn split(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    let (axis, mut shape) = (new_axis(call, shape.len(), rng)?, shape.to_vec());
    call.results = rng.usize(1..=4);
    call.remove("split");
    call.remove("num_outputs");
    if rng.bool() {
        let parts: Vec<usize> = (0..call.results).map(|_| part(rng)).collect();
        shape[axis] = parts.iter().sum();
        call.set_list("split", &signed(&parts));
    } else {
        let each = extent(rng);
        // Only the last part may be smaller.
        let missing = if call.takes("num_outputs") { rng.usize(..each.min(call.results)) } else { 0 };
        shape[axis] = each * call.results - missing;
        call.set_integer("num_outputs", call.results as i64);
    }
    call.resize(0, &shape, rng)
}

pub(super) fn pad(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    let mode = rng.pick(&["constant", "constant", "reflect", "edge", "wrap"]);
    call.set_or_remove("mode", (mode != "constant" || rng.bool()).then_some(mode));
    let axes = new_axes(call, shape.len(), rng);
    // The spec does not say whether other modes see what a negative pad removes.
    let crops = mode == "constant" && rng.one_in(3);
    let mut amount = |&axis: &usize| {
        let extent = shape[axis] as i64;
        let most = match mode {
            "constant" => 3,
            "reflect" => extent - 1,
            "edge" => 3 * extent.min(1),
            _ => extent,
        };
        if rng.one_in(3) { 0 } else { rng.i64(if crops { -extent / 2 } else { 0 }..=most.clamp(0, 3)) }
    };
    call.set_list("pads", &axes.iter().chain(&axes).map(&mut amount).collect::<Vec<_>>());
    Some(())
}

pub(super) fn center_crop_pad(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    let count = new_axes(call, shape.len(), rng).len();
    call.set_list("shape", &signed(&draw::extents(rng, count)));
    (count > 0).then_some(())
}

pub(super) fn blocks(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    let &[batch, depth, height, width] = shape else { return None };
    let size = rng.usize(1..=3);
    call.set_integer("blocksize", size as i64);
    let shape = match call.op.as_str() {
        "DepthToSpace" => [batch, depth * size * size, height, width],
        _ => [batch, depth, height * size, width * size],
    };
    call.resize(0, &shape, rng)
}

pub(super) fn constant_of_shape(call: &mut Call, _: &[usize], rng: &mut Rng) -> Option<()> {
    let extents: Vec<usize> = (0..rng.usize(..=4)).map(|_| part(rng)).collect();
    call.set_list("input", &signed(&extents));
    Some(())
}
