//! Reading and writing at indices.

use unlower_tensor::{Binary, Comparison, Dtype, Error, Result, Shape, Value, broadcast_shapes, ensure};

use super::arguments::Arguments;
use super::promotion::scaled;
use super::views::{position, range, with_axis};
use crate::item::Item;
use crate::site::Rule::{self, One};
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "embedding" => One(|site| site.operand(0)?.gather(&[site.operand(1)?])),
        "index_select" => One(|site| with_axis(site).and_then(|(x, axis)| x.take(axis, &vector(site, 2)?))),
        "gather" => {
            One(|site| with_axis(site).and_then(|(x, axis)| x.gather(&site.operand(2)?.as_indices_along(axis)?)))
        }
        "index" | "_unsafe_index" => One(index),
        "index_put" | "index_put.hacked_twin" | "_index_put_impl" | "_unsafe_index_put.hacked_twin" => One(index_put),
        "scatter.src" | "scatter.value" => One(|site| scatter(site, None)),
        "scatter_add" => One(|site| scatter(site, Some(Binary::Add))),
        "scatter_reduce.two" => One(|site| match (site.string_or(4, "")?, site.is_set(5)?) {
            ("sum", true) => scatter(site, Some(Binary::Add)),
            ("prod", true) => scatter(site, Some(Binary::Mul)),
            ("amax", true) => scatter(site, Some(Binary::Max)),
            ("amin", true) => scatter(site, Some(Binary::Min)),
            _ => Err(Error::unsupported("a scatter that averages, or that leaves out what is there")),
        }),
        "index_add" => One(|site| {
            write_along(site, &vector(site, 2)?, &scaled(site.operand(3)?, site.optional(4)?)?, Some(Binary::Add))
        }),
        "index_copy" => One(|site| write_along(site, &vector(site, 2)?, &site.operand(3)?, None)),
        "slice_scatter" => One(|site| {
            let axis = site.operand(0)?.axis(site.int_or(2, 0)?)?;
            let (start, size, step) = range(site, 3, site.operand(0)?.size(axis)?)?;
            ensure(site.operand(1)?.size(axis)? == size, "the source is not of the slice's size")?;
            write_slice(&site.operand(0)?, &site.operand(1)?, axis, start, step)
        }),
        "select_scatter" => One(|site| {
            let [x, source] = site.operands()?;
            let axis = x.axis(site.int(2)?)?;
            let start = position(site.int(3)?, x.size(axis)?);
            ensure((0..x.size(axis)? as i64).contains(&start), "an index is out of range")?;
            write_slice(&x, &source.unsqueeze(&[axis])?, axis, start, 1)
        }),
        "one_hot" => One(|site| {
            let (x, classes) = (site.operand(0)?, site.natural(1)?);
            let labels = site.tracer.iota(x.dtype(), &[classes], 0)?;
            x.unsqueeze(&[x.rank()])?.compare(Comparison::Eq, labels)?.convert(site.dtype_or(Dtype::I64))
        }),
        _ => return None,
    })
}

fn vector<'t>(site: &Site<'t>, index: usize) -> Result<Value<'t>> {
    site.operand(index).and_then(|indices| indices.reshape(&[indices.count()]))
}

/// NumPy's advanced indices.
struct Picks<'t> {
    axes: Shape,
    indices: Vec<Value<'t>>,
    /// That of the indices, broadcast together.
    shape: Shape,
    /// Where their axes are in the result: in place of the indexed axes if those are adjacent, and otherwise first.
    place: usize,
}

impl<'t> Picks<'t> {
    fn of(x: &Value<'t>, list: &[Item<'t>]) -> Result<Self> {
        ensure(list.len() <= x.rank(), "it has too many indices")?;
        let (mut axes, mut indices, mut shape) = (Shape::new(), Vec::new(), Shape::new());
        for (axis, item) in list.iter().enumerate().filter(|(_, item)| !matches!(item, Item::Nothing)) {
            let index = item.value()?;
            if !index.dtype().is_signed_integer() {
                return Err(Error::unsupported("indexing with a mask"));
            }
            let index = index.convert(Dtype::I64)?;
            shape = broadcast_shapes(&shape, index.shape())?;
            indices.push(index.compare(Comparison::Lt, 0.0)?.select(&index.add(x.size(axis)? as f64)?, &index)?);
            axes.push(axis);
        }
        let place = axes.first().zip(axes.last()).filter(|&(first, last)| last - first + 1 == axes.len());
        Ok(Self { place: place.map_or(0, |(&first, _)| first), axes, indices, shape })
    }
}

fn index<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let x = site.operand(0)?;
    let Picks { axes, indices, shape, place } = Picks::of(&x, site.item(1)?.list()?)?;
    x.move_axes(&axes, &[])?.gather(&indices)?.move_axes(&(shape.len()..shape.len() + place).collect::<Shape>(), &[])
}

fn index_put<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (x, list, accumulates) = (site.operand(0)?, site.item(1)?, site.is_set(3)?);
    let updates = site.operand(2)?.convert(x.dtype())?;
    if let [Item::Tensor(mask)] = list.list()?
        && mask.dtype() == Dtype::Bool
        && updates.count() == 1
    {
        let (mask, update) = (mask.broadcast(x.shape(), &(0..mask.rank()).collect::<Shape>())?, updates.reshape(&[])?);
        return mask.select(&if accumulates { x.add(update)? } else { update }, &x);
    }
    let Picks { axes, indices, shape, place } = Picks::of(&x, list.list()?)?;
    let moved = x.move_axes(&axes, &[])?;
    let mut whole: Shape = moved.shape().iter().skip(axes.len()).copied().collect();
    whole.insert_from_slice(place, &shape);
    let updates = updates.broadcast_to(&whole)?.move_axes(&(place..place + shape.len()).collect::<Shape>(), &[])?;
    restored(&moved.scatter(&indices, &updates, accumulates.then_some(Binary::Add))?, &axes)
}

/// Undoes moving `axes` to the front.
fn restored<'t>(moved: &Value<'t>, axes: &[usize]) -> Result<Value<'t>> {
    moved.untranspose(
        &axes.iter().copied().chain((0..moved.rank()).filter(|axis| !axes.contains(axis))).collect::<Shape>(),
    )
}

fn scatter<'t>(site: &Site<'t>, combine: Option<Binary>) -> Result<Value<'t>> {
    let ((x, axis), indices) = (with_axis(site)?, site.operand(2)?);
    let mut source = site.operand(3)?.convert(x.dtype())?;
    if source.rank() > 0 {
        source = source.slice(&vec![0; source.rank()], indices.shape(), &vec![1; source.rank()])?;
    }
    ensure(indices.rank() == x.rank(), "the indices do not fit their tensor")?;
    x.scatter(&indices.as_indices_along(axis)?, &source, combine)
}

fn write_along<'t>(
    site: &Site<'t>,
    indices: &Value<'t>,
    source: &Value<'t>,
    combine: Option<Binary>,
) -> Result<Value<'t>> {
    let (x, axis) = with_axis(site)?;
    let written =
        x.move_axes(&[axis], &[])?.scatter(std::slice::from_ref(indices), &source.move_axes(&[axis], &[])?, combine)?;
    restored(&written, &[axis])
}

fn write_slice<'t>(x: &Value<'t>, source: &Value<'t>, axis: usize, start: i64, step: i64) -> Result<Value<'t>> {
    let (tracer, source) = (x.tracer(), source.convert(x.dtype())?);
    if step == 1 {
        let starts = (0..x.rank()).map(|other| tracer.integer(Dtype::I64, if other == axis { start } else { 0 }));
        return x.clone().dynamic_update(&source, &starts.collect::<Result<Vec<_>>>()?);
    }
    let indices = tracer.iota(Dtype::I64, &[source.size(axis)?], 0)?.mul(step as f64)?.add(start as f64)?;
    restored(&x.move_axes(&[axis], &[])?.scatter(&[indices], &source.move_axes(&[axis], &[])?, None)?, &[axis])
}
