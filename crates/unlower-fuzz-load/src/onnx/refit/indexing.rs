//! Operators that take indices or bounds.

use unlower_fuzz_core::{Array, Draw, Dtype, Rng};
use unlower_fuzz_graph::data::between;

use super::{new_axes, new_axis};
use crate::onnx::call::Call;
use crate::onnx::draw::{self, either_end, extent, positions};

pub(super) fn range(call: &mut Call, _: &[usize], rng: &mut Rng) -> Option<()> {
    let dtype = call.array(0)?.dtype();
    let unit = if dtype.is_float() { 0.25 } else { 1.0 };
    let (start, step) = (rng.i32(-9..=9), rng.pick(&[1i32, 2, 3, 4, -1, -2, -3]));
    let limit = start + step.signum() * rng.i32(-2..=12);
    for (name, number) in [("start", start), ("limit", limit), ("delta", step)] {
        call.set_operand(name, Array::scalar(dtype, f64::from(number) * unit));
    }
    Some(())
}

pub(super) fn slice(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    let axes = new_axes(call, shape.len(), rng);
    let has_steps = call.takes("steps") && !rng.one_in(3);
    let [mut starts, mut ends, mut steps] = [const { Vec::new() }; 3];
    for axis in axes {
        let count = shape[axis];
        let step = if has_steps { rng.pick(&[1, 1, 2, 3, 7, -1, -1, -2, -3]) } else { 1 };
        // Below the first element and above the last one.
        let low = rng.pick(&[-(count as i64) - 1, -1000, i32::MIN.into(), i64::MIN]);
        let high = rng.pick(&[count as i64, count as i64 + 1, i32::MAX.into(), i64::MAX]);
        let mut bounds = [rng.usize(..=count), rng.usize(..=count)];
        bounds.sort_unstable();
        let mut bounds = [(bounds[0], low), (bounds[1], high)].map(|(position, beyond)| match position < count {
            true if !rng.one_in(3) => either_end(rng, position, count),
            _ => beyond,
        });
        if (step < 0) != rng.one_in(12) {
            bounds.reverse();
        }
        starts.push(bounds[0]);
        ends.push(bounds[1]);
        steps.push(step);
    }
    call.set_list("starts", &starts);
    call.set_list("ends", &ends);
    if has_steps {
        call.set_list("steps", &steps)
    } else {
        call.remove("steps")
    }
    Some(())
}

/// Sets the operand `indices`. Each is a position, and the number of positions that there are.
fn set_indices(call: &mut Call, shape: &[usize], indices: &[(usize, usize)], rng: &mut Rng) -> Option<()> {
    let has_negative = rng.bool();
    let array = Array::from_integers(call.array(1)?.dtype(), shape, |at| match indices[at] {
        (position, count) if has_negative => either_end(rng, position, count).into(),
        (position, _) => position as i128,
    });
    call.set_operand("indices", array);
    Some(())
}

pub(super) fn gather(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    let count = shape[new_axis(call, shape.len(), rng)?];
    let own = if rng.one_in(12) { vec![0] } else { draw::shape(rng, 2) };
    let indices: Option<Vec<_>> = (0..own.iter().product()).map(|_| Some((rng.choice(0..count)?, count))).collect();
    set_indices(call, &own, &indices?, rng)
}

/// A scatter that does not reduce may write to each place once.
fn may_repeat(call: &Call) -> bool {
    call.op.starts_with("Gather") || call.text("reduction").is_some_and(|reduction| reduction != "none")
}

pub(super) fn elements(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    let (axis, may_repeat) = (new_axis(call, shape.len(), rng)?, may_repeat(call));
    let count = Some(shape[axis]).filter(|&count| count > 0)?;
    let mut own: Vec<_> = shape.iter().map(|&all| if rng.bool() { all } else { rng.usize(all.min(1)..=all) }).collect();
    if may_repeat {
        own[axis] = extent(rng);
    }
    let (order, stride) = (positions(rng, count, count), own[axis + 1..].iter().product::<usize>());
    let position = |at: usize| match may_repeat {
        true => (rng.usize(..count), count),
        false => (order[(at / stride % own[axis] + at % stride) % count], count),
    };
    let indices: Vec<_> = (0..own.iter().product()).map(position).collect();
    call.resize(2, &own, rng);
    set_indices(call, &own, &indices, rng)
}

pub(super) fn tuples(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    let batch_rank = if call.takes("batch_dims") && rng.bool() { rng.choice(0..shape.len())? } else { 0 };
    call.set_or_remove("batch_dims", (batch_rank > 0).then_some(batch_rank as i64));
    let (batch, rest) = shape.split_at(batch_rank);
    let (indexed, slice) = rest.split_at(rng.choice(1..rest.len() + 1)?);
    let outer = [batch, &draw::shape(rng, 2)].concat();
    let (count, places) = (outer.iter().product::<usize>(), indexed.iter().product::<usize>());
    let chosen = match may_repeat(call) {
        true => (0..count).map(|_| rng.choice(0..places)).collect::<Option<_>>()?,
        false => Some(positions(rng, count, places)).filter(|chosen| chosen.len() == count)?,
    };
    let coordinate = |place: usize, axis: usize| place / indexed[axis + 1..].iter().product::<usize>() % indexed[axis];
    let tuple = |place| (0..indexed.len()).map(move |axis| (coordinate(place, axis), indexed[axis]));
    let indices: Vec<_> = chosen.into_iter().flat_map(tuple).collect();
    call.resize(2, &[&outer, slice].concat(), rng);
    set_indices(call, &[&outer[..], &[indexed.len()]].concat(), &indices, rng)
}

pub(super) fn one_hot(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    new_axis(call, shape.len() + 1, rng)?;
    let (depth, beyond) = (extent(rng) as f64, f64::from(u8::from(rng.one_in(3))));
    let low = if rng.bool() { 0.0 } else { -depth - beyond };
    let indices = between(rng, Dtype::I64, shape, low, depth - 1.0 + beyond);
    let dtype = call.array(0)?.dtype();
    call.set_operand("indices", Array::from_numbers(dtype, shape, |at| indices.number(at)));
    call.set_operand("depth", Array::scalar(call.array(1)?.dtype(), depth).resized(rng.pick(&[&[][..], &[1]])));
    Some(())
}

pub(super) fn top_k(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    let count = shape[new_axis(call, shape.len(), rng)?];
    call.set_list("K", &[rng.choice(1..count + 1)? as i64]);
    Some(())
}

pub(super) fn trilu(call: &mut Call, _: &[usize], rng: &mut Rng) -> Option<()> {
    call.set_integer("k", rng.pick(&[0, 1, -1, 2, -2, 7, -7]));
    Some(())
}

pub(super) fn compress(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    call.remove("axis");
    let count = if rng.one_in(3) { shape.iter().product() } else { shape[new_axis(call, shape.len(), rng)?] };
    // The condition may be shorter than the axis.
    let length = if rng.bool() { count } else { rng.usize(..=count) };
    call.resize(1, &[length], rng).filter(|()| !shape.is_empty())
}

pub(super) fn reverse_sequence(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    let batch = rng.usize(..2);
    call.set_integer("batch_axis", batch as i64);
    call.set_integer("time_axis", 1 - batch as i64);
    let lengths: Option<Vec<i64>> =
        (0..shape[batch]).map(|_| rng.choice(1..shape[1 - batch] + 1).map(|n| n as i64)).collect();
    call.set_list("sequence_lens", &lengths?);
    Some(())
}
