//! Contractions, norms and other layers with weights.

use unlower_fuzz_core::{Array, Draw, Dtype, Rng};
use unlower_fuzz_graph::data::between;

use super::new_axis;
use crate::onnx::call::Call;
use crate::onnx::draw::{compatible, extent, extents, positions, within};

pub(super) fn matmul(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    let (&inner, batch) = (shape.last()?, &shape[..shape.len().saturating_sub(2)]);
    let other = if rng.one_in(4) { vec![inner] } else { [compatible(rng, batch), vec![inner, extent(rng)]].concat() };
    // A zero point is a scalar, or has an element for each column of a matrix.
    call.resize(2, &[], rng);
    call.resize(3, if other.len() == 2 && rng.bool() { &other[1..] } else { &[] }, rng);
    call.resize(1, &other, rng)
}

pub(super) fn gemm(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    let &[rows, inner] = shape else { return None };
    let columns = extent(rng);
    for (operand, name, mut shape) in [(0, "transA", [rows, inner]), (1, "transB", [inner, columns])] {
        let is_transposed = rng.bool();
        call.set_or_remove(name, is_transposed.then_some(1i64));
        shape.rotate_left(is_transposed.into());
        call.resize(operand, &shape, rng)?;
    }
    call.resize(2, &within(rng, &[rows, columns]), rng);
    Some(())
}

pub(super) fn einsum(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    const LETTERS: [char; 4] = ['k', 'i', 'b', 'j'];
    let sizes: Vec<usize> = shape.iter().copied().chain(extents(rng, LETTERS.len())).collect();
    let batch = rng.one_in(4).then(|| extents(rng, 1));
    let dots = if batch.is_some() { "..." } else { "" };
    let spelled = |term: &[usize]| format!("{dots}{}", term.iter().map(|&letter| LETTERS[letter]).collect::<String>());
    call.operands = vec![call.operands[0].clone(); rng.pick(&[1, 2, 2, 3])];
    let mut terms = Vec::new();
    for operand in 0..call.operands.len() {
        let count = rng.usize(1..=3);
        let mut term = positions(rng, count, LETTERS.len());
        if rng.one_in(8) {
            term.push(term[0]);
        }
        let own: Vec<usize> = batch.iter().flatten().copied().chain(term.iter().map(|&letter| sizes[letter])).collect();
        call.resize(operand, &own, rng)?;
        terms.push(term);
    }
    let mut kept = positions(rng, LETTERS.len(), LETTERS.len());
    kept.retain(|letter| terms.iter().any(|term| term.contains(letter)) && rng.bool());
    let operands = terms.iter().map(|term| spelled(term)).collect::<Vec<_>>().join(rng.pick(&[",", ",", ", "]));
    let result = if rng.one_in(3) { String::new() } else { format!("->{}", spelled(&kept)) };
    call.set_or_remove("equation", Some(operands + &result));
    Some(())
}

pub(super) fn channel_norm(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    let groups = rng.choice((1..=shape[1]).filter(|&groups| shape[1].is_multiple_of(groups)).collect::<Vec<_>>())?;
    call.set_integer("num_groups", groups as i64);
    (1..call.operands.len()).try_for_each(|operand| call.resize(operand, &shape[1..2], rng))
}

pub(super) fn layer_norm(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    let normalised = &shape[new_axis(call, shape.len(), rng)?..];
    let weights = if rng.one_in(4) { within(rng, shape) } else { normalised.to_vec() };
    call.resize(2, &weights, rng);
    call.resize(1, &weights, rng)
}

pub(super) fn quantisation(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    call.remove("axis");
    call.remove("block_size");
    let mut scales = Vec::new();
    if rng.bool() {
        let axis = new_axis(call, shape.len(), rng)?;
        scales = vec![shape[axis]];
        if call.takes("block_size") && rng.one_in(4) {
            call.set_integer("block_size", 2);
            scales = shape.to_vec();
            scales[axis] = shape[axis].div_ceil(2);
        }
    }
    let scale = Array::from_numbers(call.array(1)?.dtype(), &scales, |_| rng.pick(&[0.125, 0.5, 1.0, 2.0, 0.3]));
    let name = call.operand_name(1);
    call.set_operand(name, scale);
    call.resize(2, &scales, rng);
    Some(())
}

pub(super) fn loss(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    let last = shape[1].checked_sub(1)?;
    let labels = between(rng, call.array(1)?.dtype(), &[&shape[..1], &shape[2..]].concat(), 0.0, last as f64);
    let name = call.operand_name(1);
    call.set_operand(name, labels);
    call.set_or_remove("ignore_index", rng.bool().then(|| rng.i64(-1..=last as i64)));
    call.resize(2, &shape[1..2], rng);
    Some(())
}

pub(super) fn recurrence(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    let &[steps, batch, features] = shape else { return None };
    let gates = match call.op.as_str() {
        "RNN" => 1,
        "GRU" => 3,
        _ => 4,
    };
    let direction = rng.pick(&["forward", "reverse", "bidirectional"]);
    let (ways, hidden, dtype) = (1 + usize::from(direction == "bidirectional"), extent(rng), call.array(0)?.dtype());
    let is_batch_first = call.takes("layout") && rng.one_in(4);
    call.attributes.retain(|name, _| !name.starts_with("activation"));
    call.set_or_remove("direction", Some(direction));
    call.set_or_remove("layout", is_batch_first.then_some(1i64));
    call.set_integer("hidden_size", hidden as i64);
    let ordered = |a, b, c| if is_batch_first { vec![b, a, c] } else { vec![a, b, c] };
    call.operands.truncate(1);
    for (name, one_in_so_many, shape) in [
        ("X", 1, ordered(steps, batch, features)),
        ("W", 1, vec![ways, gates * hidden, features]),
        ("R", 1, vec![ways, gates * hidden, hidden]),
        ("B", 2, vec![ways, 2 * gates * hidden]),
        ("initial_h", 2, ordered(ways, batch, hidden)),
        ("initial_c", 2, ordered(ways, batch, hidden)),
        ("P", 4, vec![ways, 3 * hidden]),
    ] {
        if rng.one_in(one_in_so_many) {
            call.set_operand(name, between(rng, dtype, &shape, -1.0, 1.0));
        }
    }
    if steps > 0 && rng.one_in(4) {
        call.set_operand("sequence_lens", between(rng, Dtype::I32, &[batch], 1.0, steps as f64));
    }
    (!shape.contains(&0)).then_some(())
}
