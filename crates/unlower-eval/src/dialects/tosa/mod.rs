//! TOSA, before and after 1.0. Many attributes became operands in 1.0, so the rules look for both.

mod control;
mod elementwise;
mod fixed_point;
mod layers;
mod movement;
mod resize;

use unlower_tensor::{Dtype, Result, Shape, Value};

use crate::attribute::sizes;
use crate::site::Rule;
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    [elementwise::rule, movement::rule, layers::rule, fixed_point::rule, control::rule]
        .iter()
        .find_map(|rule| rule(name))
}

/// The integers of the attribute `name`, or else of the operand that stands for it.
fn integers(site: &Site<'_>, name: &'static str, operand: usize) -> Result<Vec<i64>> {
    site.attr(name).optional(|attr| attr.integers())?.map_or_else(|| site.operand(operand)?.integers(), Ok)
}

fn extents(site: &Site<'_>, name: &'static str, operand: usize) -> Result<Shape> {
    sizes(&integers(site, name, operand)?)
}

/// A scalar, or `None` if it is absent or 0. `names` are those of its own attribute and of its quantisation field.
fn zero_point<'t>(site: &Site<'t>, operand: usize, names: [&'static str; 2]) -> Result<Option<Value<'t>>> {
    let [own, field] = names;
    if let Some(point) = site.optional(operand)? {
        return if is_zero(&point) { Ok(None) } else { point.reshape(&[]).map(Some) };
    }
    match site.attr(own).or(site.attr("quantization_info").field(field)).integer_or(0)? {
        0 => Ok(None),
        point => site.tracer.integer(Dtype::I64, point).map(Some),
    }
}

/// `value - point` in `dtype`. Without a point, `value` as it is.
fn centred<'t>(value: Value<'t>, point: Option<Value<'t>>, dtype: Dtype) -> Result<Value<'t>> {
    match point {
        Some(point) => value.convert(dtype)?.sub(point.convert(dtype)?),
        None => Ok(value),
    }
}

fn is_zero(value: &Value<'_>) -> bool {
    value.uniform_word() == Some(0)
}
