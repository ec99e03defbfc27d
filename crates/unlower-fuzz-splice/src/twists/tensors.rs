//! Twists on inputs and constants: their origins, types, shapes and elements.

use unlower_fuzz_core::{Array, BF16, Draw, Dtype, F16, Rng};
use unlower_fuzz_graph::{Attribute, Origin, ValueId};

use crate::chance::{Chance, DTYPES};
use crate::draft::{Draft, magnitude, steering};
use crate::extents::{extents, refilled, resize};

pub fn constant_to_input(draft: &mut Draft, rng: &mut Rng) -> Option<()> {
    // Many front ends honestly refuse a shape that comes at run time, so that is rare.
    let mut uses = if rng.percent(10) { draft.uses() } else { draft.data_uses() };
    uses.retain(|at| draft.graph.values[at.value].origin == Origin::Constant);
    let value = rng.choice(uses)?.value;
    draft.graph.values[value].origin = Origin::Input;
    draft.settle([value])
}

/// One input, or now and then all, which leaves everything to constant folding.
pub fn input_to_constant(draft: &mut Draft, rng: &mut Rng) -> Option<()> {
    let inputs = draft.data(Origin::Input);
    let chosen = [*rng.choice(&inputs)?];
    let chosen = if rng.percent(20) { &inputs[..] } else { &chosen[..] };
    chosen.iter().for_each(|&value| draft.graph.values[value].origin = Origin::Constant);
    Some(())
}

fn random_leaf(draft: &Draft, rng: &mut Rng) -> Option<ValueId> {
    rng.choice([draft.data(Origin::Input), draft.data(Origin::Constant)].concat())
}

/// Replaces one element type throughout.
pub fn other_type(draft: &mut Draft, rng: &mut Rng) -> Option<()> {
    let from = draft.graph.array(random_leaf(draft, rng)?).dtype();
    let (any, bfloat) = (rng.pick(&DTYPES).1, BF16);
    let likely = [(30, Dtype::F64), (24, F16), (6, Dtype::F32), (14, Dtype::I32), (10, Dtype::I64), (14, any)];
    let to = Some(if rng.percent(2) { bfloat } else { rng.weighted(&likely) }).filter(|&to| to != from)?;
    let steers = steering(&draft.graph);
    for (value, steers) in draft.graph.values.iter_mut().zip(steers) {
        if value.origin != Origin::Result && value.array.dtype() == from && !steers {
            value.array = converted(&value.array, to, if value.origin == Origin::Input { 3.0 } else { 1.0 });
        }
    }
    for node in &mut draft.graph.nodes {
        draft.graph.dialect.retype(node, from, to);
        for attribute in node.attributes.values_mut() {
            match attribute {
                Attribute::Tensor(array) if array.dtype() == from => *array = converted(array, to, 1.0),
                _ => {}
            }
        }
    }
    draft.settle_all()
}

/// Floats that become integers are scaled by `spread` and rounded away from zero, so that they differ and can divide.
fn converted(array: &Array, to: Dtype, spread: f64) -> Array {
    if to.is_float() || !array.dtype().is_float() {
        return array.cast(to);
    }
    Array::from_numbers(to, array.shape(), |index| match spread * array.number(index) {
        number if to == Dtype::Bool => f64::from(number > 0.0),
        number if to.is_signed_integer() => number.abs().ceil().copysign(number),
        number => number.abs().ceil(),
    })
}

/// Numbers that a pass looks for, and numbers that it might mistake for those that it looks for.
pub fn special_constant(draft: &mut Draft, rng: &mut Rng) -> Option<()> {
    let value = rng.choice(draft.data(Origin::Constant))?;
    let old = draft.graph.array(value);
    let special = rng.weighted(&[(4, 0.0), (4, 1.0), (3, -1.0), (2, 2.0), (1, 0.5), (1, -2.0), (1, 3.0), (1, 6.0)]);
    let (way, place) = (rng.u32(..10), rng.choice(0..old.count())?);
    let new = Array::from_numbers(old.dtype(), old.shape(), |index| match way {
        0 | 1 => -old.number(index),
        2 => old.number(index) * 1.0625,
        3 => old.number(index) + 1.0,
        4 if index != place => old.number(index),
        5 if index == place && index > 0 => old.number(index),
        _ => special,
    });
    draft.set(value, new)
}

/// Ties and zeros, one sign, or large numbers.
pub fn special_input(draft: &mut Draft, rng: &mut Rng) -> Option<()> {
    let value = rng.choice(draft.data(Origin::Input))?;
    let old = draft.graph.array(value);
    let (way, factor) = (rng.u32(..5), (100.0 / magnitude(old).max(1.0)).floor());
    let new = Array::from_numbers(old.dtype(), old.shape(), |index| match (way, old.number(index)) {
        (0, number) => number.round(),
        (1, number) => (2.0 * number).round() / 2.0,
        (2, number) => -number.abs(),
        (_, number) => number * factor,
    });
    draft.set(value, new)
}

/// Gives one operand another shape that may broadcast: a scalar, one element of a higher rank, another axis.
pub fn other_broadcast(draft: &mut Draft, rng: &mut Rng) -> Option<()> {
    let mut uses = draft.data_uses();
    uses.retain(|at| draft.graph.values[at.value].origin != Origin::Result);
    let at = rng.choice(uses)?;
    let (old, result) = (draft.graph.array(at.value), *draft.graph.nodes[at.node].outputs.first()?);
    let (own, full) = (old.shape(), draft.graph.array(result).shape());
    let shape = match rng.u32(..9) {
        0 => vec![],
        1 => vec![1; rng.usize(1..=full.len().max(1))],
        2 => vec![1; full.len() + 1],
        3 => [&[1], own].concat(),
        4 => [own, &[1]].concat(),
        5 => full[rng.usize(..=full.len())..].to_vec(),
        6 => full.iter().map(|&extent| if rng.bool() { extent } else { 1 }).collect(),
        7 => own.iter().map(|&extent| if rng.bool() { extent } else { 1 }).collect(),
        _ => [&[2], full].concat(),
    };
    (shape.len() <= 6 && old.count() > 0).then_some(())?;
    draft.set(at.value, refilled(old, &shape, rng))
}

/// Size one, the size of another axis, which hides a mix-up from shape checks, or one that fills vector registers.
pub fn other_extent(draft: &mut Draft, rng: &mut Rng) -> Option<()> {
    let other = rng.choice(extents(&draft.graph))?.max(1);
    let to = rng.weighted(&[(8, 1), (5, other), (1, 2), (1, 7), (2, 16), (1, 33)]);
    replace_extent(draft, to, rng)
}

pub fn empty_axis(draft: &mut Draft, rng: &mut Rng) -> Option<()> {
    replace_extent(draft, 0, rng)
}

fn replace_extent(draft: &mut Draft, to: usize, rng: &mut Rng) -> Option<()> {
    let input = rng.choice(draft.data(Origin::Input))?;
    let array = draft.graph.array(input).clone();
    let (mut shape, axis) = (array.shape().to_vec(), rng.choice(0..array.shape().len())?);
    let from = Some(std::mem::replace(&mut shape[axis], to)).filter(|&from| from != to && from > 0)?;
    let map = |extent| if extent == from { to } else { extent };
    let is_done = to <= 2 * from && draft.attempt(|draft| draft.set(input, refilled(&array, &shape, rng)))
        || draft.attempt(|draft| resize(draft, map, false, rng))
        || from > 1 && draft.attempt(|draft| resize(draft, map, true, rng));
    is_done.then_some(())
}
