//! Reductions over axes and over windows.

use unlower_tensor::{Binary, Class, Comparison, Dtype, Error, Padding, Result, Shape, Value, Window, ensure};

use super::argmax;
use super::body::{Body, operator};
use super::control::results;
use super::indexing::{Combiner, scatter_rows};
use super::quantized::{quantization, refuse_quantized};
use super::window::WindowLists;
use crate::item::{Item, items};
use crate::site::only;
use crate::walk::Site;

type Items<'t> = Result<Vec<Item<'t>>>;

pub(super) fn is_identity(op: Binary, initial: &Value<'_>) -> bool {
    let dtype = initial.dtype();
    let identity = dtype.number(op.identity(dtype));
    initial
        .uniform_word()
        .is_some_and(|word| word == op.identity(dtype) || dtype.is_float() && dtype.number(word) == identity)
}

fn with_initial<'t>(op: Binary, reduced: Value<'t>, initial: &Value<'t>) -> Result<Value<'t>> {
    if is_identity(op, initial) { Ok(reduced) } else { reduced.binary(op, initial) }
}

/// The first `count` operands: the inputs, then as many initial values, in the types that `body` takes.
fn inputs_and_initial<'t>(site: &mut Site<'t>, body: Body, count: usize) -> Result<[Vec<Value<'t>>; 2]> {
    let mut inputs: Vec<Value<'t>> = (0..count).map(|index| site.operand(index)).collect::<Result<_>>()?;
    let (module, parameters) = (site.module, body.interface(site).inputs);
    ensure(count > 0 && count.is_multiple_of(2) && parameters.len() == count, "its operands do not fit its body")?;
    let initial = inputs.split_off(count / 2);
    ensure(initial.iter().all(|initial| initial.rank() == 0), "an initial value is not a scalar")?;
    let scheme = |&id: &unlower_ir::ValueId| quantization(&module.context, module[id].ty);
    if !site.operand_ids().iter().take(count).map(scheme).eq(parameters.iter().map(scheme)) {
        return Err(Error::unsupported("a body with other quantised types than its operands"));
    }
    Ok([body.promote(site, &inputs)?, body.promote(site, &initial)?])
}

/// Folds `axes` with any body, in the order of their elements.
fn fold<'t>(
    site: &mut Site<'t>,
    body: Body,
    inputs: &[Value<'t>],
    initial: &[Value<'t>],
    axes: &[usize],
) -> Result<Vec<Value<'t>>> {
    let mut axes = Shape::from_slice(axes);
    axes.sort_unstable();
    let rows: Vec<Value<'t>> = inputs.iter().map(|input| merged_first(input, &axes)).collect::<Result<_>>()?;
    let (&length, shape) = rows.first().and_then(|row| row.shape().split_first()).unwrap_or((&0, &[]));
    let mut totals: Vec<Value<'t>> =
        initial.iter().map(|initial| initial.broadcast_to(shape)).collect::<Result<_>>()?;
    for index in 0..length as i64 {
        rows.iter().try_for_each(|row| row.at(0, index).map(|next| totals.push(next)))?;
        totals = body.apply(site, totals)?;
    }
    Ok(totals)
}

/// With `axes` as one, before the others.
fn merged_first<'t>(x: &Value<'t>, axes: &[usize]) -> Result<Value<'t>> {
    let moved = x.move_axes(axes, &[])?;
    let (merged, others) = moved.shape().split_at(axes.len());
    moved.reshape(&[&[merged.iter().product()], others].concat())
}

pub(super) fn reduce<'t>(site: &mut Site<'t>) -> Items<'t> {
    let (body, axes) = (Body::of(site, 0, "to_apply")?, site.attr("dimensions").sizes()?);
    let ([inputs, initial], formula) = (inputs_and_initial(site, body, site.operand_ids().len())?, body.formula(site));
    if let (Some(op), [input], [initial]) = (operator(&formula), &*inputs, &*initial) {
        return results(site, [with_initial(op, input.reduce(op, &axes)?, initial)?]);
    }
    if let Some(found) = argmax::extreme(&formula, &inputs, &initial, &axes)? {
        return results(site, found);
    }
    if site.tracer.is_recording() {
        return site.opaque_results(Class::Reduce);
    }
    fold(site, body, &inputs, &initial, &axes).and_then(|totals| results(site, totals))
}

pub(super) fn reduce_window<'t>(site: &mut Site<'t>) -> Items<'t> {
    reduce_windows(site, Body::of(site, 0, "to_apply")?, site.operand_ids().len(), &WindowLists::of(site)?)
}

/// Of the first `count` operands. The padding is the initial value.
pub(super) fn reduce_windows<'t>(site: &mut Site<'t>, body: Body, count: usize, lists: &WindowLists) -> Items<'t> {
    let [inputs, initial] = inputs_and_initial(site, body, count)?;
    let windows = lists.windows(site.operand(0)?.rank())?;
    if let (Some(op), [input], [initial]) = (operator(&body.formula(site)), &*inputs, &*initial) {
        let reduced = if is_identity(op, initial) || matches!(op, Binary::Max | Binary::Min) {
            running_total(op, input, &windows).unwrap_or_else(|| input.reduce_windows(op, &windows))
        } else {
            let unpadded = |&window: &Window| Window { padding: Padding::default(), ..window };
            let (paddings, windows): (Vec<_>, Vec<_>) = windows.iter().map(|at| (at.padding, unpadded(at))).unzip();
            input.pad(initial, &paddings)?.reduce_windows(op, &windows)
        };
        return results(site, [with_initial(op, reduced?, initial)?]);
    }
    if site.tracer.is_recording() {
        return site.opaque_results(Class::Pool);
    }
    let taps: Vec<Value<'t>> =
        inputs.iter().zip(&initial).map(|(input, initial)| input.windows(initial, &windows)).collect::<Result<_>>()?;
    let axes: Shape = (windows.len()..2 * windows.len()).collect();
    fold(site, body, &taps, &initial, &axes).and_then(|totals| results(site, totals))
}

/// `cumsum` and its kin are windows as long as one axis, with padding on one side.
fn running_total<'t>(op: Binary, x: &Value<'t>, windows: &[Window]) -> Option<Result<Value<'t>>> {
    let mut sliding = windows.iter().zip(x.shape()).enumerate().filter(|(_, (window, _))| **window != Window::UNIT);
    let (axis, (window, &size)) = sliding.next().filter(|_| sliding.next().is_none())?;
    let padded = |low, high| Window { size, padding: Padding { low, high, interior: 0 }, ..Window::UNIT };
    if *window == padded(size as i64 - 1, 0) {
        return Some(x.cumulative(op, axis));
    }
    (*window == padded(0, size as i64 - 1)).then(|| x.reverse(&[axis])?.cumulative(op, axis)?.reverse(&[axis]))
}

/// Padding is never selected.
pub(super) fn select_and_scatter<'t>(site: &mut Site<'t>) -> Items<'t> {
    if site.tracer.is_recording() {
        return site.opaque_results(Class::Pool);
    }
    refuse_quantized(site)?;
    let (select, scatter) = (Body::of(site, 0, "select")?, Body::of(site, 1, "scatter")?);
    let ([x, source, initial], tracer) = (site.operands()?, site.tracer);
    let (windows, nowhere) = (WindowLists::of(site)?.windows(x.rank())?, tracer.integer(Dtype::I64, -1)?);
    let places = tracer.iota(Dtype::I64, &[x.count()], 0)?.reshape(x.shape())?;
    let axes: Shape = (x.rank()..2 * x.rank()).collect();
    let candidates = merged_first(&x.windows(&tracer.fill(x.dtype(), &[], 0.0)?, &windows)?, &axes)?;
    let places = merged_first(&places.windows(&nowhere, &windows)?, &axes)?;
    let (mut best, mut chosen) = (candidates.at(0, 0)?, places.at(0, 0)?);
    let mut has_chosen = chosen.compare(Comparison::Ge, 0.0)?;
    for tap in 1..places.size(0)? as i64 {
        let (candidate, place) = (candidates.at(0, tap)?, places.at(0, tap)?);
        let is_inside = place.compare(Comparison::Ge, 0.0)?;
        let wins = only(&items(select.apply(site, vec![best.clone(), candidate.clone()])?))?;
        let keeps = wins.and(&has_chosen)?.or(is_inside.not()?)?;
        (best, chosen) = (keeps.select(&best, candidate)?, keeps.select(&chosen, place)?);
        has_chosen = has_chosen.or(is_inside)?;
    }
    ensure(chosen.shape() == source.shape(), "the source does not have an element for each window")?;
    let [updates, initial] = [source, initial].map(|value| only(&items(scatter.promote(site, &[value])?)));
    let (target, combiner) = (initial?.broadcast_to(&[x.count()])?, Combiner::of(site, scatter));
    let scattered = scatter_rows(site, combiner, vec![target], &[chosen], &[updates?])?;
    Ok(vec![only(&items(scattered))?.reshape(x.shape())?.into()])
}
