//! Changes to a call. Each gives `None` if it does not apply. What comes of it may be invalid, and is checked later.

use unlower_fuzz_core::{Array, Draw, Dtype, Rng};
use unlower_fuzz_graph::{Attribute, Origin, data};

use super::attributes::{self, ordinary_type};
use super::call::Call;
use super::draw::{self, extent};
use super::refit::refit;

pub(super) type Twist = fn(&mut Call, &mut Rng) -> Option<()>;

/// Gives the first operand `shape`, and the others what fits it. If we do not know what does, some axes get `size`.
fn reshaped(call: &mut Call, shape: &[usize], size: usize, rng: &mut Rng) -> Option<()> {
    let mut changed = call.clone();
    if refit(&mut call.clone(), rng).is_none() {
        relabel(&mut changed, size, rng)?;
    } else {
        if !call.is_structural(0) {
            changed.resize(0, shape, rng)?;
        }
        refit(&mut changed, rng)?;
    }
    *call = changed;
    Some(())
}

/// Gives every axis of one size another, which needs no knowledge of the operator.
fn relabel(call: &mut Call, to: usize, rng: &mut Rng) -> Option<()> {
    let data: Vec<usize> = call.present().filter(|&operand| !call.is_structural(operand)).collect();
    // The batch is the one axis that is sure to have a meaning when it is empty.
    let sizes = data.iter().filter_map(|&operand| call.shape(operand)).flatten();
    let from = rng.choice(sizes.take(if to == 0 { 1 } else { usize::MAX }).collect::<Vec<_>>())?;
    for operand in data {
        let shape: Vec<usize> = call.shape(operand)?.iter().map(|&size| if size == from { to } else { size }).collect();
        (!shape.iter().skip(1).any(|&size| size == 0)).then_some(())?;
        call.resize(operand, &shape, rng)?;
    }
    (from != to).then_some(())
}

/// Other shapes, of the same rank or not, and all that depends on them.
pub(super) fn shapes(call: &mut Call, rng: &mut Rng) -> Option<()> {
    let own = call.shape(0)?.len();
    let rank = rng.pick(&[own, own, own, own + 1, own.saturating_sub(1), 0, 1, 2, 3, 4, 5]);
    reshaped(call, &draw::extents(rng, rank), extent(rng), rng)
}

/// An axis that is empty, of size one, or a little longer than a vector register; or a scalar.
pub(super) fn edge_shapes(call: &mut Call, rng: &mut Rng) -> Option<()> {
    let mut shape: Vec<usize> = call.shape(0)?.iter().map(|&size| size.min(5)).collect();
    let (axis, size) = (rng.choice(0..shape.len())?, rng.pick(&[0, 0, 0, 1, 1, 9, 17, 35]));
    match rng.u8(..6) {
        0 => shape.clear(),
        1 => shape.fill(1),
        _ => shape[axis] = size,
    }
    reshaped(call, &shape, size, rng)
}

fn elements(rng: &mut Rng, kind: u8, dtype: Dtype, shape: &[usize]) -> Array {
    let mild = data::random(rng, dtype, shape);
    let factor = rng.pick(&[10.0, 100.0, 100.0, 1e3, 1e-3, -1.0]);
    let special = rng.pick(&[f64::INFINITY, f64::NEG_INFINITY, f64::NAN]);
    match kind {
        0 => mild,
        1 => data::between(rng, dtype, shape, -3.0, 3.0).cast(Dtype::I64).cast(dtype),
        2 | 3 | 6 => Array::from_numbers(dtype, shape, |at| mild.number(at) * factor),
        4 => Array::from_numbers(dtype, shape, |at| mild.number(at) + 100f64.copysign(factor)),
        5 if dtype.is_float() => Array::from_numbers(dtype, shape, |at| rng.pick(&[special, mild.number(at)])),
        _ => data::edges(rng, dtype, shape),
    }
}

/// Both signs, ties and zeros, large and small numbers, a large mean, infinities and NaN.
pub(super) fn values(call: &mut Call, rng: &mut Rng) -> Option<()> {
    let is_data = |&operand: &usize| !call.is_structural(operand) && !call.operand_name(operand).ends_with("_scale");
    let (data, kind): (Vec<usize>, _) = (call.present().filter(is_data).collect(), rng.u8(..9));
    let chosen = *rng.choice(&data)?;
    for operand in data {
        if operand == chosen || rng.bool() {
            let array = call.array(operand)?;
            call.put(operand, elements(rng, kind, array.dtype(), array.shape()));
        }
    }
    Some(())
}

/// Another element type for all the operands that must share one.
pub(super) fn types(call: &mut Call, rng: &mut Rng) -> Option<()> {
    let schema = call.schema;
    let operand = if rng.bool() { 0 } else { rng.choice(call.present().collect::<Vec<_>>())? };
    let (input, own) = (schema.input(operand)?, call.array(operand)?.dtype());
    // Integers have rules of their own more often than another float has.
    let wants_integer = rng.bool() && input.dtypes.iter().any(|dtype| !dtype.is_float());
    let is_wanted = |dtype: &Dtype| *dtype != own && !(wants_integer && dtype.is_float());
    let dtype = ordinary_type(rng, &input.dtypes.iter().copied().filter(is_wanted).collect::<Vec<_>>())?;
    let shares = |&other: &usize| schema.input(other).is_some_and(|other| other.variable == input.variable);
    for other in call.present().filter(shares).collect::<Vec<_>>() {
        let array = call.array(other)?;
        let converted = match call.is_structural(other) || dtype.is_float() && rng.one_in(4) {
            true => Array::from_numbers(dtype, array.shape(), |at| array.number(at)),
            false if rng.bool() && !dtype.is_float() => data::between(rng, dtype, array.shape(), -3.0, 5.0),
            false if dtype.is_float() && own.is_float() => array.cast(dtype),
            false => data::random(rng, dtype, array.shape()),
        };
        call.put(other, converted);
    }
    Some(())
}

/// Front ends compute a call of constants themselves, by other code than the operator's.
pub(super) fn all_constant(call: &mut Call, _: &mut Rng) -> Option<()> {
    let inputs = call.operands.iter_mut().flatten().filter(|value| value.origin == Origin::Input);
    (inputs.map(|value| value.origin = Origin::Constant).count() > 0).then_some(())
}

/// A constant in place of an input, or the reverse.
pub(super) fn origins(call: &mut Call, rng: &mut Rng) -> Option<()> {
    let present: Vec<usize> = call.present().collect();
    let value = call.operands[*rng.choice(&present)?].as_mut()?;
    value.origin = if value.origin == Origin::Input { Origin::Constant } else { Origin::Input };
    (present.len() > 1).then_some(())
}

pub(super) fn attributes(call: &mut Call, rng: &mut Rng) -> Option<()> {
    attributes::vary(call, rng)?;
    // These decide what other operands there must be.
    let crops = call.attributes.values().any(|value| *value == Attribute::from("tf_crop_and_resize"));
    if crops || call.op.starts_with("Scatter") { refit(call, rng) } else { Some(()) }
}

/// Adds or drops an optional operand or result.
pub(super) fn optionals(call: &mut Call, rng: &mut Rng) -> Option<()> {
    let schema = call.schema;
    let optional: Vec<usize> = (0..schema.inputs.len()).filter(|&index| schema.inputs[index].is_optional).collect();
    if schema.outputs.len() > 1 && (optional.is_empty() || rng.bool()) {
        // Its keys and values go together.
        let counts: Vec<usize> =
            (1..=schema.outputs.len()).filter(|&count| count != 2 || call.op != "Attention").collect();
        call.results = rng.pick(&counts);
        return Some(());
    }
    let operand = *rng.choice(&optional)?;
    let input = &schema.inputs[operand];
    if call.array(operand).is_some() {
        call.remove(input.name);
        return Some(());
    }
    if !call.is_structural(operand) {
        let sibling = call.present().find(|&other| schema.input(other).is_some_and(|it| it.variable == input.variable));
        let dtype = sibling.and_then(|other| call.array(other)).map(Array::dtype);
        let dtype = dtype.or_else(|| ordinary_type(rng, &input.dtypes))?;
        call.put(operand, data::random(rng, dtype, &[]));
    }
    refit(call, rng)
}
