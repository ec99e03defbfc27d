//! The `tensor` dialect.

use unlower_ir::DYNAMIC;
use unlower_tensor::{Comparison, Dtype, Padding, Result, Shape, Value, ensure};

use super::nest::Nest;
use super::operands::{
    Mixed, Slice, body, buffer, collapsed_shape, expanded_shape, kept_axes, malformed, result_dimensions,
};
use crate::attribute::sizes;
use crate::memory::Buffer;
use crate::site::Rule;
use crate::walk::Site;

pub(super) fn rule(op: &str) -> Option<Rule> {
    Some(match op {
        "empty" => Rule::One(|site| undefined(site)),
        "cast" => Rule::One(|site| site.operand(0)),
        "bitcast" => Rule::One(|site| site.operand(0)?.bitcast(site.result_dtype()?)),
        "splat" => Rule::One(|site| site.operand(0)?.broadcast_to(&Mixed::from_operand(site, 1).result_shape()?)),
        "from_elements" => Rule::One(from_elements),
        "reshape" => Rule::One(|site| site.operand(0)?.reshape(&sizes(&site.operand(1)?.integers()?)?)),
        "collapse_shape" => {
            Rule::One(|site| site.operand(0).and_then(|x| x.reshape(&collapsed_shape(site, x.shape())?)))
        }
        "expand_shape" => Rule::One(|site| site.operand(0).and_then(|x| x.reshape(&expanded_shape(site, x.shape())?))),
        "concat" => Rule::One(|site| Value::concat(&site.operands_from(0)?, site.attr("dim").size()?)),
        "extract_slice" => Rule::One(extract_slice),
        "insert_slice" => Rule::One(insert_slice),
        "parallel_insert_slice" => Rule::Many(|site| {
            let place = Slice::from_operand(site, 2)?.of(&*buffer(site.item(1)?)?)?;
            site.store(&place, &site.operand(0)?.reshape(&place.shape)?).map(|()| Vec::new())
        }),
        "insert" => Rule::One(insert),
        "pad" => Rule::One(pad),
        "generate" => Rule::One(|site| generate(site, &Mixed::from_operand(site, 0).result_shape()?)),
        "gather" => Rule::One(gather),
        _ => return None,
    })
}

/// Of the result's type, whose dynamic sizes are the first operands.
pub(super) fn undefined<'t>(site: &Site<'t>) -> Result<Value<'t>> {
    site.tracer.undefined(site.result_dtype()?, &Mixed::from_operand(site, 0).result_shape()?)
}

pub(super) fn from_elements<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let parts: Vec<Value<'t>> = site.operands_from(0)?.iter().map(|x| x.reshape(&[1])).collect::<Result<_>>()?;
    if parts.is_empty() { undefined(site) } else { Value::concat(&parts, 0)?.reshape(&site.result_shape()?) }
}

/// Whether it is a plain block whose place is known only at run time.
fn is_moving(slice: &Slice<'_>, place: &Buffer<'_>) -> bool {
    place.offset.is_none() && slice.steps.iter().all(|&step| step == 1)
}

fn extract_slice<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (whole, slice) = (site.operand(0)?, Slice::from_operand(site, 1)?);
    let place = slice.of(&Buffer::private(whole.clone()))?;
    let part = if is_moving(&slice, &place) { whole.dynamic_slice(&slice.starts, &slice.sizes) } else { place.read() }?;
    part.reshape(&kept_axes(site, &slice.sizes)?.iter().map(|&axis| part.size(axis)).collect::<Result<Shape>>()?)
}

fn insert_slice<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let ([part, whole], slice) = (site.operands()?, Slice::from_operand(site, 2)?);
    let (part, result) = (part.reshape(&slice.sizes)?, Buffer::private(whole.clone()));
    let place = slice.of(&result)?;
    match slice.steps.iter().all(|&step| step == 1) && (whole.uniform_word().is_none() || place.offset.is_none()) {
        true => whole.dynamic_update(&part, &slice.starts),
        false => place.write(&part).and_then(|()| result.read()),
    }
}

fn insert<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let ([element, whole], starts) = (site.operands()?, site.operands_from(2)?);
    let (sizes, steps) = whole.shape().iter().map(|_| (1usize, 1i64)).unzip();
    let slice = Slice { starts, sizes, steps };
    slice.of(&Buffer::private(whole.clone()))?;
    whole.dynamic_update(&element.reshape(&slice.sizes)?, &slice.starts)
}

/// What the op's body yields for each index of `shape`. It is a scalar if that is the same everywhere.
fn yielded<'t>(site: &mut Site<'t>, shape: &[usize]) -> Result<Value<'t>> {
    let mut nest = Nest::new(site.tracer);
    let indices = shape.iter().map(|&size| nest.enter(size)).collect::<Result<Vec<_>>>()?;
    let [element] = nest.scan(site, body(site.module, site.op, 0)?, &indices)?[..] else { return Err(malformed()) };
    nest.run(site)?;
    nest.value(site, element)
}

fn generate<'t>(site: &mut Site<'t>, shape: &[usize]) -> Result<Value<'t>> {
    yielded(site, shape)?.broadcast_to(shape)
}

fn pad<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (source, mut mixed) = (site.operand(0)?, Mixed::from_operand(site, 1));
    let (low, high) = (mixed.integers("static_low")?, mixed.integers("static_high")?);
    let paddings: Vec<Padding> = low.iter().zip(high).map(|(&low, high)| Padding { low, high, interior: 0 }).collect();
    let shape: Option<Shape> =
        paddings.iter().zip(source.shape()).map(|(padding, &size)| padding.padded(size)).collect();
    let filler = yielded(site, &shape.ok_or_else(malformed)?)?;
    if filler.count() == 1 {
        return source.pad(&filler, &paddings);
    }
    let padded = |x: &Value<'t>| x.pad(&site.tracer.fill(x.dtype(), &[], 0.0)?, &paddings);
    let is_inside = padded(&site.tracer.fill(Dtype::I32, source.shape(), 1.0)?)?.compare(Comparison::Ne, 0.0)?;
    is_inside.select(&padded(&source)?, filler)
}

fn gather<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let ([source, indices], axes) = (site.operands()?, site.attr("gather_dims").sizes()?);
    let last = indices.axis(-1)?;
    let columns: Vec<Value<'t>> =
        (0..axes.len()).map(|column| indices.at(last, column as i64)).collect::<Result<_>>()?;
    let picked = source.move_axes(&axes, &[])?.gather(&columns)?;
    let declared = result_dimensions(site)?;
    if declared.len() == picked.rank() {
        return Ok(picked);
    }
    let places: Shape = axes.iter().map(|axis| last + axis).collect();
    ensure(places.iter().all(|&place| matches!(declared.get(place), Some(&(1 | DYNAMIC)))), "it drops some axes only")?;
    picked.unsqueeze(&places)
}
