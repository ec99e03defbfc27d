//! Constants, data movement, and shapes, which are lists of `i64`.

use unlower_tensor::{Binary, Dtype, Error, Padding, Result, Shape, Value, ensure};

use super::fixed_point::ceil_log2;
use super::{extents, integers, zero_point};
use crate::item::Item;
use crate::site::Rule::{self, Many, One};
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "const" => One(constant),
        "const_shape" => One(|site| site.constant(site.attr("values").or(site.attr("value")))),
        "identity" => One(|site| site.operand(0)),
        "concat" => One(|site| Value::concat(&site.operands_from(0)?, site.attr("axis").size()?)),
        "reshape" => One(|site| site.operand(0)?.reshape_inferring(&integers(site, "new_shape", 1)?)),
        "reverse" => One(|site| site.operand(0)?.reverse(&[site.attr("axis").size()?])),
        "tile" => One(|site| site.operand(0)?.tile(&extents(site, "multiples", 1)?)),
        "transpose" => One(|site| site.operand(0)?.transpose(&extents(site, "perms", 1)?)),
        "slice" => One(slice),
        "pad" => One(pad),
        "gather" => One(|site| gather(&site.operand(0)?, site.operand(1)?)),
        "row_gather" => One(gather_rows),
        "scatter" => One(|site| {
            let [values, indices, updates] = site.operands()?;
            values.scatter(&indices.as_indices_along(1)?, &updates, None)
        }),
        "dim" => One(|site| {
            let size = site.operand(0)?.size(site.attr("axis").size()?)?;
            site.tracer.integers(Dtype::I64, &[1], &[size as i64])
        }),
        "add_shape" => Rule::Binary(Binary::Add),
        "sub_shape" => Rule::Binary(Binary::Sub),
        "mul_shape" => Rule::Binary(Binary::Mul),
        "div_floor_shape" => Rule::Binary(Binary::Div),
        "mod_shape" => Rule::Binary(Binary::Rem),
        "max_shape" => Rule::Binary(Binary::Max),
        "min_shape" => Rule::Binary(Binary::Min),
        "div_ceil_shape" => One(|site| site.operand(0)?.neg()?.floor_div(&site.operand(1)?)?.neg()),
        "exp2_shape" => One(|site| site.operand(0)?.filled(1.0)?.binary(Binary::ShiftLeft, site.operand(0)?)),
        "log2_ceil_shape" => One(|site| ceil_log2(&site.operand(0)?)),
        "log2_floor_shape" => One(|site| ceil_log2(&site.operand(0)?.add(1.0)?)?.sub(1.0)),
        "concat_shape" => One(|site| Value::concat(&site.operands_from(0)?, 0)),
        "slice_shape" => One(|site| {
            let [shape, start, size] = site.operands()?;
            shape.slice_axis(0, start.integer()?, size.integer()? as usize, 1)
        }),
        "assert_equal_shape" => Many(assert_equal_shape),
        _ => return None,
    })
}

/// A quantised constant's data is signless, whatever its storage type is.
fn constant<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    site.constant(site.attr("values").or(site.attr("value")))?.bitcast(site.result_dtype()?)
}

fn slice<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (input, starts, sizes) = (site.operand(0)?, integers(site, "start", 1)?, integers(site, "size", 2)?);
    let size = |((&size, &start), &whole): ((&i64, &i64), &usize)| {
        if size == -1 { whole.wrapping_sub(start as usize) } else { size as usize }
    };
    let sizes: Shape = sizes.iter().zip(&starts).zip(input.shape()).map(size).collect();
    input.slice(&starts, &sizes, &vec![1; starts.len()])
}

fn pad<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (input, amounts) = (site.operand(0)?, site.operand(1)?.integers()?);
    let paddings: Vec<_> =
        amounts.as_chunks().0.iter().map(|&[low, high]| Padding { low, high, interior: 0 }).collect();
    // Before 1.0, the filler is the zero point unless it is given.
    let filler = match site.optional(2)? {
        Some(filler) => filler,
        None => zero_point(site, 2, ["input_zp"; 2])?.map_or_else(|| site.tracer.fill(input.dtype(), &[], 0.0), Ok)?,
    };
    input.pad(&filler.convert(input.dtype())?, &paddings)
}

fn gather<'t>(values: &Value<'t>, indices: Value<'t>) -> Result<Value<'t>> {
    match (values.sizes()?, indices.sizes()?) {
        ([1, _, _], [1, _]) => values.squeeze(&[0])?.gather(&[indices]),
        _ => values.gather(&indices.as_indices_along(1)?),
    }
}

/// Each index picks so many rows, from its own on.
fn gather_rows<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let [values, indices, rows] = site.operands()?;
    let offsets = site.tracer.iota(indices.dtype(), &[rows.integer()? as usize], 0)?;
    gather(&values, indices.unsqueeze(&[2])?.add(offsets)?.reshape_inferring(&[indices.size(0)? as i64, -1])?)
}

fn assert_equal_shape<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    // While recording, sizes may be stand-ins.
    if !site.tracer.is_recording() {
        let (a, b) = (site.operand(0)?.integers()?, site.operand(1)?.integers()?);
        let broadcasts = site.attr("allow_broadcast").flag()?;
        ensure(a.len() == b.len(), "the shapes differ in rank")?;
        if !a.iter().zip(&b).all(|(&a, &b)| a == b || broadcasts && (a == 1 || b == 1)) {
            return Err(Error::invalid(format!("the shapes {a:?} and {b:?} differ")));
        }
    }
    Ok(Vec::new())
}
