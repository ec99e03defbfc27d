//! Sorting, and the total order of floats.

use unlower_tensor::{Class, Comparison, Dtype, Result, Value, ensure};

use super::body::Body;
use super::control::results;
use super::is_xla;
use super::movement::dimension;
use crate::item::{Item, items};
use crate::site::only;
use crate::walk::Site;

/// Numbers whose usual order, with NaN last, is the total order of `x`. A recording does not show the difference.
fn total_key<'t>(x: &Value<'t>) -> Result<Value<'t>> {
    let Some(tensor) = x.tensor().filter(|_| x.dtype().is_float()) else {
        return Ok(x.clone());
    };
    let (tracer, wide) = (x.tracer(), x.convert(Dtype::F64)?);
    let negative = |test: fn(f64) -> bool| {
        let marks: Vec<i64> =
            tensor.numbers().map(|number| (number.is_sign_negative() && test(number)).into()).collect();
        tracer.integers(Dtype::Bool, x.shape(), &marks)
    };
    let key = negative(|number| number == 0.0)?.select(&wide.filled(0f64.next_down())?, &wide)?;
    // Machines differ in the sign of a NaN that they compute.
    negative(f64::is_nan)?.select(&tracer.undefined(Dtype::F64, x.shape())?, key)
}

pub(super) fn compare_totally<'t>(comparison: Comparison, a: &Value<'t>, b: &Value<'t>) -> Result<Value<'t>> {
    let (a, b) = (total_key(a)?, total_key(b)?);
    let less = |a: &Value<'t>, b: &Value<'t>| a.compare(Comparison::Ge, b)?.not()?.and(a.compare(Comparison::Eq, a)?);
    match comparison {
        Comparison::Lt => less(&a, &b),
        Comparison::Gt => less(&b, &a),
        Comparison::Ge => less(&a, &b)?.not(),
        Comparison::Le => less(&b, &a)?.not(),
        Comparison::Ne => less(&a, &b)?.or(less(&b, &a)?),
        Comparison::Eq => less(&a, &b)?.or(less(&b, &a)?)?.not(),
    }
}

/// Equal elements keep their order, whether or not the op asks for that.
pub(super) fn sort<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let (body, inputs, key) = (Body::of(site, 0, "to_apply")?, site.operands_from(0)?, site.operand(0)?);
    let axis = if is_xla(site) { dimension(site)? } else { key.axis(site.attr("dimension").integer_or(-1)?)? };
    ensure(inputs.iter().all(|input| input.shape() == key.shape()), "its operands differ in shape")?;
    let order = match &*body.formula(site) {
        "Lt(p0,p1)" | "Gt(p1,p0)" => key.arg_sort(axis, false),
        "Gt(p0,p1)" | "Lt(p1,p0)" => key.arg_sort(axis, true),
        "TotalLt(p0,p1)" => total_key(&key)?.arg_sort(axis, false),
        "TotalGt(p0,p1)" => total_key(&key)?.arg_sort(axis, true),
        formula if is_jax_order(formula) => key.arg_sort(axis, false),
        _ if site.tracer.is_recording() => return site.opaque_results(Class::DataMovement),
        _ => order_by_network(site, body, &inputs, axis),
    };
    let indices = order?.as_indices_along(axis)?;
    results(site, inputs.iter().map(|input| input.gather(&indices)).collect::<Result<Vec<_>>>()?)
}

/// JAX makes all zeros one, and all NaNs, before it compares in total order. XLA then does that on their bits.
fn is_jax_order(formula: &str) -> bool {
    let [a, b] = ["p0", "p1"].map(|x| format!("select(Ne({x},{x}),NaN,select(Eq(0,{x}),0,{x}))"));
    let on_bits = |width: u8| {
        let key = |x: &str| {
            let (bits, magnitude) = (format!("as_i{width}({x})"), i64::MAX >> (64 - width));
            format!("select(Lt({bits},0),xor({magnitude},{bits}),{bits})")
        };
        formula == format!("Lt({},{})", key(&a), key(&b))
    };
    formula == format!("TotalLt({a},{b})") || [16, 32, 64].into_iter().any(on_bits)
}

/// The indices that sort `axis` by any comparator. A bitonic network lets that run on whole tensors.
fn order_by_network<'t>(site: &mut Site<'t>, body: Body, inputs: &[Value<'t>], axis: usize) -> Result<Value<'t>> {
    let (tracer, key) = (site.tracer, site.operand(0)?);
    let (length, mut order) = (key.size(axis)?, tracer.iota(Dtype::I64, key.shape(), axis)?);
    if key.count() == 0 {
        return Ok(order);
    }
    let (place, merges) = (order.clone(), length.next_power_of_two().ilog2());
    // Each merge mirrors its blocks, and then halves the distance.
    for mask in (1..=merges).flat_map(|merge| (0..merge - 1).map(|bit| 1 << bit).chain([(1 << merge) - 1]).rev()) {
        let partner = |own: usize| (if own ^ mask < length { own ^ mask } else { own }) as i64;
        let partners = tracer.integers(Dtype::I64, &[length], &(0..length).map(partner).collect::<Vec<_>>())?;
        let other = order.take(axis, &partners)?;
        let (own_indices, other_indices) = (order.as_indices_along(axis)?, other.as_indices_along(axis)?);
        let pairs = inputs.iter().map(|input| Ok([input.gather(&own_indices)?, input.gather(&other_indices)?]));
        let is_less = only(&items(body.apply(site, pairs.collect::<Result<Vec<_>>>()?.concat())?))?;
        let is_tie = is_less.compare(Comparison::Eq, is_less.take(axis, &partners)?)?;
        let goes_first = is_tie.select(&order.compare(Comparison::Lt, &other)?, is_less)?;
        let is_first = place.compare(Comparison::Lt, partners.broadcast(key.shape(), &[axis])?)?;
        order = goes_first.compare(Comparison::Eq, is_first)?.select(&order, other)?;
    }
    Ok(order)
}

pub(super) fn top_k<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    top(site, site.attr("k").size()?, site.attr("largest").integer_or(1)? != 0)
}

/// The first `count` along the last axis, and their indices.
pub(super) fn top<'t>(site: &Site<'t>, count: usize, is_largest: bool) -> Result<Vec<Item<'t>>> {
    let x = site.operand(0)?;
    let axis = x.axis(-1)?;
    let order = total_key(&x)?.arg_sort(axis, is_largest)?.slice_axis(axis, 0, count, 1)?;
    results(site, [x.gather(&order.as_indices_along(axis)?)?, order.convert(Dtype::I32)?])
}
