//! `gather` and `scatter`, which place a window in their operand for each vector of indices.

use unlower_tensor::{Binary, Class, Comparison, Dtype, Error, Result, Shape, Value, ensure};

use super::body::{Body, operator};
use super::control::results;
use super::movement::sizes_in;
use super::quantized::refuse_quantized;
use crate::item::Item;
use crate::walk::Site;

const GATHER_NAMES: [&str; 5] =
    ["offset_dims", "collapsed_slice_dims", "operand_batching_dims", "start_indices_batching_dims", "start_index_map"];
const SCATTER_NAMES: [&str; 5] = [
    "update_window_dims",
    "inserted_window_dims",
    "input_batching_dims",
    "scatter_indices_batching_dims",
    "scatter_dims_to_operand_dims",
];

fn misfit() -> Error {
    Error::invalid("its dimension numbers do not fit its operands")
}

/// One axis of the operand.
struct Axis<'t> {
    number: usize,
    length: usize,
    /// Which axis of the gathered tensor or of the updates the window runs along, unless it is dropped there.
    place: Option<usize>,
    /// The window's size.
    size: usize,
    /// Where each window starts, in the shape of the batch; `None` for always at 0.
    start: Option<Value<'t>>,
    /// Whether `start` only counts along the batch, and so is in range.
    is_batching: bool,
}

struct Windows<'t> {
    batch: Shape,
    /// Which axes of the gathered tensor or of the updates are those of the batch.
    batch_places: Shape,
    axes: Vec<Axis<'t>>,
}

impl<'t> Windows<'t> {
    /// The windows' sizes are left at 1.
    fn of(site: &Site<'t>, record: &'static str, names: [&'static str; 5], indices: &Value<'t>) -> Result<Self> {
        let field = |name| site.attr(record).field(name).or(site.attr(name));
        let [places, dropped, batching, index_batching, indexed] = names.map(|name| field(name).sizes());
        let (places, dropped, batching, index_batching, indexed) =
            (places?, dropped?, batching?, index_batching?, indexed?);
        let (x, vector_axis) = (site.operand(0)?, field("index_vector_dim").size()?);
        let indices = if vector_axis == indices.rank() { indices.unsqueeze(&[vector_axis])? } else { indices.clone() };
        let fits = indices.size(vector_axis)? == indexed.len()
            && places.len() + dropped.len() + batching.len() == x.rank()
            && indexed.iter().all(|&axis| axis < x.rank());
        fits.then_some(()).ok_or_else(misfit)?;
        let mut batch = Shape::from_slice(indices.shape());
        batch.remove(vector_axis);
        let (mut axes, mut next_places) = (Vec::new(), places.iter().copied());
        for (number, &length) in x.shape().iter().enumerate() {
            let partner = batching.iter().zip(&index_batching).find(|pair| *pair.0 == number).map(|pair| *pair.1);
            let start = match (partner, indexed.iter().position(|&axis| axis == number)) {
                (Some(partner), _) => {
                    Some(site.tracer.iota(Dtype::I64, &batch, partner - usize::from(partner > vector_axis))?)
                }
                (None, component) => component.map(|at| indices.at(vector_axis, at as i64)).transpose()?,
            };
            let is_kept = partner.is_none() && !dropped.contains(&number);
            let place = is_kept.then(|| next_places.next().ok_or_else(misfit)).transpose()?;
            axes.push(Axis { number, length, place, size: 1, start, is_batching: partner.is_some() });
        }
        let batch_places = (0..batch.len() + places.len()).filter(|axis| !places.contains(axis)).collect();
        Ok(Self { batch, batch_places, axes })
    }

    /// Puts the axes that have a start first, and gives the new order.
    fn indexed_first(&mut self) -> Shape {
        self.axes.sort_by_key(|axis| axis.start.is_none());
        self.axes.iter().map(|axis| axis.number).collect()
    }

    /// The shape with the batch first and then the window, and the place that each of those axes really has.
    fn arrangement(&self) -> (Shape, Shape) {
        let window = self.axes.iter().filter_map(|axis| Some((axis.size, axis.place?)));
        self.batch.iter().copied().zip(self.batch_places.iter().copied()).chain(window).unzip()
    }

    /// For each axis with a start, the index of every element: by batch, then by the wide ones among those axes.
    fn indices(&self) -> Result<Vec<Value<'t>>> {
        let indexed = || self.axes.iter().filter_map(|axis| Some((axis.start.as_ref()?, axis.size)));
        let wide = indexed().map(|(_, size)| size).filter(|&size| size != 1);
        let shape: Shape = self.batch.iter().copied().chain(wide).collect();
        let (batch_axes, mut wide_axes): (Shape, _) = ((0..self.batch.len()).collect(), self.batch.len()..);
        let index = |(start, size): (&Value<'t>, usize)| {
            let start = start.broadcast(&shape, &batch_axes)?;
            match (size != 1).then(|| wide_axes.next()).flatten() {
                Some(axis) => start.convert(Dtype::I64)?.add(start.tracer().iota(Dtype::I64, &shape, axis)?),
                None => Ok(start),
            }
        };
        indexed().map(index).collect()
    }
}

pub(super) fn gather<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let [x, indices] = site.operands()?;
    let sizes = if site.operand_ids().len() > 2 { sizes_in(site, 2)? } else { site.attr("slice_sizes").sizes()? };
    let mut windows = Windows::of(site, "dimension_numbers", GATHER_NAMES, &indices)?;
    ensure(sizes.len() == x.rank(), "the slice does not have every axis")?;
    for (axis, size) in windows.axes.iter_mut().zip(sizes) {
        let last = axis.length.checked_sub(size).ok_or(Error::invalid("the slice is larger than the operand"))?;
        axis.size = size;
        axis.start = match axis.start.take() {
            start if axis.is_batching => start,
            Some(start) if last > 0 => Some(start.clamp(0.0, last as f64)?),
            _ => None,
        };
    }
    let reach: Shape =
        windows.axes.iter().map(|axis| if axis.start.is_some() { axis.length } else { axis.size }).collect();
    let x = x.slice(&vec![0; x.rank()], &reach, &vec![1; x.rank()])?.transpose(&windows.indexed_first())?;
    let ((shape, places), indices) = (windows.arrangement(), windows.indices()?);
    let picked =
        if indices.is_empty() { x.broadcast_to(&[&windows.batch, x.shape()].concat()) } else { x.gather(&indices) };
    picked?.reshape(&shape)?.untranspose(&places)
}

pub(super) fn index_select<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let [x, indices] = site.operands()?;
    if site.attr("batch_dims").integer_or(0)? != 0 {
        return Err(Error::unsupported("`batch_dims`"));
    }
    x.take(x.axis(site.attr("dim").integer()?)?, &indices)
}

/// What a scatter makes of the old element and the update.
#[derive(Clone, Copy)]
pub(super) enum Combiner {
    /// `None` replaces.
    Operator(Option<Binary>),
    Other(Body),
}

impl Combiner {
    pub fn of(site: &mut Site<'_>, body: Body) -> Self {
        match &*body.formula(site) {
            "p1" => Self::Operator(None),
            formula => operator(formula).map_or(Self::Other(body), |op| Self::Operator(Some(op))),
        }
    }
}

pub(super) fn scatter<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let (body, operands) = (Body::of(site, 0, "to_apply")?, site.operands_from(0)?);
    let (targets, [indices, updates @ ..]) = operands.split_at(operands.len() / 2) else {
        return Err(misfit());
    };
    let combiner = Combiner::of(site, body);
    if matches!(combiner, Combiner::Other(_)) && site.tracer.is_recording() {
        return site.opaque_results(Class::Gather);
    }
    refuse_quantized(site)?;
    let (targets, updates) = (body.promote(site, targets)?, body.promote(site, updates)?);
    let (like, mut windows) =
        (updates.first().ok_or_else(misfit)?, Windows::of(site, "scatter_dimension_numbers", SCATTER_NAMES, indices)?);
    let drops_whole_windows = !site.module.name(site.op).starts_with(b"stablehlo.");
    for axis in &mut windows.axes {
        axis.size = axis.place.map_or(Ok(1), |place| like.size(place))?;
        axis.start = match axis.start.take() {
            None if axis.size == axis.length => None,
            None => Some(site.tracer.fill(Dtype::I64, &windows.batch, 0.0)?),
            Some(start) if axis.size == 1 => Some(start),
            Some(start) => Some(window_start(&start, axis, drops_whole_windows)?),
        };
    }
    let (order, (shape, places)) = (windows.indexed_first(), windows.arrangement());
    let mut indices = windows.indices()?;
    // Where no axis is indexed, one of size 1 is made up.
    let added: &[usize] = if indices.is_empty() { &[0] } else { &[] };
    if indices.is_empty() {
        indices.push(site.tracer.fill(Dtype::I64, &windows.batch, 0.0)?);
    }
    let whole = windows.axes.iter().filter(|axis| axis.start.is_none()).map(|axis| axis.size);
    let rows: Shape = indices.iter().take(1).flat_map(Value::shape).copied().chain(whole).collect();
    let arranged = |update: &Value<'t>| {
        let update = update.transpose(&places)?;
        (update.shape() == &*shape).then(|| update.reshape(&rows)).ok_or_else(misfit)?
    };
    let updates: Vec<Value<'t>> = updates.iter().map(arranged).collect::<Result<_>>()?;
    let targets = targets.iter().map(|target| target.transpose(&order)?.unsqueeze(added)).collect::<Result<_>>()?;
    let scattered = scatter_rows(site, combiner, targets, &indices, &updates)?;
    results(site, scattered.iter().map(|x| x.squeeze(added)?.untranspose(&order)).collect::<Result<Vec<_>>>()?)
}

/// StableHLO drops the elements that are out of range, and XLA every window that has such an element.
fn window_start<'t>(start: &Value<'t>, axis: &Axis<'t>, drops_whole_windows: bool) -> Result<Value<'t>> {
    let start = start.min(axis.length as f64)?.convert(Dtype::I64)?;
    if !drops_whole_windows {
        return Ok(start);
    }
    let last = axis.length as f64 - axis.size as f64;
    start.compare(Comparison::Ge, 0.0)?.and(start.compare(Comparison::Le, last)?)?.select(&start, axis.length as f64)
}

/// Where different updates meet, any of them may be the last.
fn replace<'t>(target: &Value<'t>, indices: &[Value<'t>], update: &Value<'t>) -> Result<Value<'t>> {
    let (tracer, replaced) = (target.tracer(), target.scatter(indices, update, None)?);
    if tracer.is_recording() {
        return Ok(replaced);
    }
    let one = tracer.integer(Dtype::I64, 1)?;
    let writes = tracer.fill(Dtype::I64, target.shape(), 0.0)?.scatter(indices, &one, Some(Binary::Add))?;
    let [greatest, least] = [Binary::Max, Binary::Min].map(|op| replaced.scatter(indices, update, Some(op)));
    let is_contested = writes.compare(Comparison::Gt, one)?.and(greatest?.compare(Comparison::Ne, least?)?)?;
    is_contested.select(&tracer.undefined(target.dtype(), target.shape())?, replaced)
}

/// As [`Value::scatter`], for several tensors at once and with any body.
pub(super) fn scatter_rows<'t>(
    site: &mut Site<'t>,
    combiner: Combiner,
    mut targets: Vec<Value<'t>>,
    indices: &[Value<'t>],
    updates: &[Value<'t>],
) -> Result<Vec<Value<'t>>> {
    let body = match (combiner, &*targets, updates) {
        (Combiner::Operator(None), [target], [update]) => return Ok(vec![replace(target, indices, update)?]),
        (Combiner::Operator(op), [target], [update]) => {
            return Ok(vec![target.scatter(indices, update, op)?]);
        }
        (Combiner::Operator(_), ..) => return Err(misfit()),
        (Combiner::Other(body), ..) => body,
    };
    let (count, rank) = indices.first().map_or((0, 0), |index| (index.count(), index.rank()));
    let row = |all: &Value<'t>, number: usize| {
        all.reshape(&[&[count], all.shape().get(rank..).unwrap_or_default()].concat())?.at(0, number as i64)
    };
    for number in 0..count {
        let at: Vec<Value<'t>> = indices.iter().map(|index| row(index, number)).collect::<Result<_>>()?;
        let old = targets.iter().map(|target| target.gather(&at));
        let new =
            body.apply(site, old.chain(updates.iter().map(|update| row(update, number))).collect::<Result<_>>()?)?;
        targets =
            targets.iter().zip(&new).map(|(target, new)| target.scatter(&at, new, None)).collect::<Result<_>>()?;
    }
    Ok(targets)
}
