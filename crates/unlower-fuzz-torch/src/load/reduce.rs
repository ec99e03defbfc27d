//! Plainer forms of a call. Some may be invalid, which eager PyTorch then says.

use std::collections::BTreeSet;

use unlower_fuzz_core::{Array, BF16, Dtype, F16, Program};

use super::call::Call;
use super::value::Value;
use crate::choices::fewer_settings;

/// Boldest first. No step undoes another, so every chain ends.
pub fn plainer(call: &Call) -> Vec<Call> {
    let mut steps = Vec::new();
    for relative in &call.relatives {
        steps.push(Call::clone(relative));
        let retyped = call.dtype().map(|dtype| relative.retyped(dtype));
        steps.extend(retyped.map(|retyped| Call { settings: call.settings.clone(), ..retyped }));
    }
    steps.retain(|step| step.features().len() <= call.features().len());

    let call = &Call { relatives: Vec::new(), ..call.clone() };
    steps.extend(fewer_settings(&call.settings).map(|settings| Call { settings, ..call.clone() }));
    steps.push(call.with_leaves(|leaf| leaf.array().cloned().map(Value::Input)));
    steps.extend(plainer_dtypes(call.dtype()).iter().map(|&dtype| call.retyped(dtype)));
    steps.extend(fewer_arguments(call));
    steps.extend(plainer_shapes(call));
    steps.extend(milder_values(call));

    let mut distinct: Vec<Call> = Vec::new();
    for step in steps {
        let is_same = |other: &Call| (&other.arguments, &other.settings) == (&step.arguments, &step.settings);
        // NaN is unequal to itself, which the listings are not.
        if !is_same(call) && !distinct.iter().any(is_same) && step.listing() != call.listing() {
            distinct.push(step);
        }
    }
    distinct
}

fn plainer_dtypes(dtype: Option<Dtype>) -> &'static [Dtype] {
    match dtype {
        None | Some(Dtype::F32) => &[],
        Some(BF16) => &[Dtype::F32, F16],
        Some(Dtype::Float(_) | Dtype::I64) => &[Dtype::F32],
        Some(Dtype::I32) => &[Dtype::F32, Dtype::I64],
        Some(_) => &[Dtype::F32, Dtype::I64, Dtype::I32],
    }
}

fn fewer_arguments(call: &Call) -> Vec<Call> {
    let without = |is_dropped: &dyn Fn(usize) -> bool| {
        let kept = call.arguments.iter().enumerate().filter(|(at, _)| !is_dropped(*at));
        Call { arguments: kept.map(|(_, argument)| argument.clone()).collect(), ..call.clone() }
    };
    let positional = call.arguments.iter().take_while(|argument| argument.0.is_none()).count();
    let mut steps = vec![without(&|at| at >= positional)];
    steps.extend((positional.max(2) - 1..call.arguments.len()).rev().map(|dropped| without(&|at| at == dropped)));

    let rank = call.arrays().next().map_or(0, |array| array.shape().len() as i64);
    steps.push(call.with_leaves(|leaf| match leaf {
        Value::Integer(negative @ ..0) => Some(Value::Integer((negative + rank).max(0))),
        _ => None,
    }));
    steps.push(call.with_leaves(|leaf| (*leaf == Value::Name("True".into())).then(|| Value::Name("False".into()))));
    steps
}

fn plainer_shapes(call: &Call) -> Vec<Call> {
    let reshaped = |shape_of: &dyn Fn(&[usize]) -> Vec<usize>| {
        call.with_arrays(|array| match shape_of(array.shape()) {
            shape if array.count() == 0 && array.dtype().is_float() => mild(&array.resized(&shape)),
            shape => array.resized(&shape),
        })
    };
    let mut steps = vec![reshaped(&|shape| if shape.is_empty() { vec![1] } else { shape.into() })];
    let extents: BTreeSet<usize> = call.arrays().flat_map(|array| array.shape().to_vec()).collect();
    for &old in extents.iter().rev().filter(|extent| !(1..=3).contains(*extent)) {
        steps.push(reshaped(&|shape| shape.iter().map(|&extent| if extent == old { 2 } else { extent }).collect()));
    }
    steps.push(reshaped(&|shape| shape[usize::from(shape.len() > 1)..].into()));
    steps
}

/// Distinct where the type allows, and within the domain of most functions.
fn mild(array: &Array) -> Array {
    let number = |index: usize| match array.dtype() {
        Dtype::Float(_) => ((index * 37 + 16) % 61 + 2) as f64 / 64.0,
        Dtype::Bool => (index % 2) as f64,
        _ => (index % 5 + 1) as f64,
    };
    Array::from_numbers(array.dtype(), array.shape(), number)
}

fn milder_values(call: &Call) -> Vec<Call> {
    let tamed = |is_tame: fn(f64) -> bool| {
        call.with_data(|array| {
            let mild = mild(array);
            let bits = |index| if is_tame(array.number(index)) { array.bits(index) } else { mild.bits(index) };
            Array::from_bits(array.dtype(), array.shape(), bits)
        })
    };
    vec![call.with_data(mild), tamed(f64::is_finite), tamed(|number| !number.is_finite() || number.abs() <= 10.0)]
}
