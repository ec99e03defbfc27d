//! The types in which torch computes.

use unlower_tensor::{Dtype, Result, Value};

use super::arguments::Arguments;
use crate::walk::Site;

fn category(dtype: Dtype) -> u8 {
    match dtype {
        Dtype::Bool => 0,
        Dtype::Int { .. } => 1,
        Dtype::Float(_) => 2,
        Dtype::Other { .. } => 3,
    }
}

/// As `torch.promote_types`.
pub(super) fn common(a: Dtype, b: Dtype) -> Dtype {
    let (low, high) = if (category(a), a.width()) <= (category(b), b.width()) { (a, b) } else { (b, a) };
    match (low, high) {
        _ if low == high => low,
        (Dtype::Float(_), Dtype::Float(_)) if low.width() == high.width() => Dtype::F32,
        (Dtype::Int { .. }, Dtype::Int { width, .. }) if low.width() == high.width() => {
            Dtype::signed((2 * width).min(64))
        }
        _ => high,
    }
}

/// In their common type.
pub(super) fn alike(parts: Vec<Value<'_>>) -> Result<Vec<Value<'_>>> {
    let dtype = parts.iter().map(Value::dtype).reduce(common).unwrap_or(Dtype::F32);
    parts.iter().map(|part| part.convert(dtype)).collect()
}

/// As `torch.result_type`: tensors with no dimensions, and after them numbers, count only if they are of a higher category.
pub(super) fn promoted(site: &Site<'_>, operands: &[usize]) -> Result<Dtype> {
    let (mut shaped, mut unshaped, mut numbers) = (None, None, None);
    for &index in operands {
        let Some(value) = site.optional(index)? else { continue };
        let group = match value.rank() {
            0 if site.is_number(index) => &mut numbers,
            0 => &mut unshaped,
            _ => &mut shaped,
        };
        *group = Some(group.map_or(value.dtype(), |known| common(known, value.dtype())));
    }
    if shaped.or(unshaped).is_some() {
        numbers = numbers.map(|dtype| if dtype.is_float() { Dtype::F32 } else { dtype });
    }
    let groups = [shaped, unshaped, numbers].into_iter().flatten();
    Ok(groups.reduce(|kept, next| if category(next) > category(kept) { next } else { kept }).unwrap_or(Dtype::F32))
}

/// The type of the result of arithmetic on these operands.
pub(super) fn arithmetic(site: &Site<'_>, operands: &[usize]) -> Result<Dtype> {
    site.declared_dtype().map_or_else(|| promoted(site, operands), Ok)
}

/// Likewise, where integers give a float.
pub(super) fn real(site: &Site<'_>, operands: &[usize]) -> Result<Dtype> {
    Ok(match arithmetic(site, operands)? {
        dtype if category(dtype) >= 2 => dtype,
        _ if operands.iter().all(|&index| site.is_number(index)) => Dtype::F64,
        _ => Dtype::F32,
    })
}

/// Within one op, torch keeps narrow floats in `f32`.
pub(super) fn wide(dtype: Dtype) -> Dtype {
    if dtype.is_float() && dtype.width() < 32 { Dtype::F32 } else { dtype }
}

pub(super) fn widened<'t>(value: &Value<'t>) -> Result<Value<'t>> {
    value.convert(wide(value.dtype()))
}

/// `value * factor`, which is left out for 1. A number is not rounded to a narrow float first.
pub(super) fn scaled<'t>(value: Value<'t>, factor: Option<Value<'t>>) -> Result<Value<'t>> {
    match factor {
        Some(factor) if !is_uniformly(&factor, 1.0) => {
            widened(&value)?.mul(factor.convert(wide(value.dtype()))?)?.convert(value.dtype())
        }
        _ => Ok(value),
    }
}

pub(super) fn is_uniformly(value: &Value<'_>, number: f64) -> bool {
    value.uniform_word().is_some_and(|word| value.dtype().number(word) == number)
}
