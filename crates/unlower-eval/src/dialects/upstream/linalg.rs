//! The `linalg` dialect. Every structured op is a perfect nest of loops, on tensors as on buffers.

use std::rc::Rc;

use unlower_ir::{AffineExpr, AffineMap};
use unlower_tensor::{Class, Error, Result, Shape, Ty, Value, ensure};

use super::indexing_maps;
use super::nest::Nest;
use super::operands::{as_buffer, body, buffer, malformed, segments};
use crate::item::Item;
use crate::memory::Buffer;
use crate::site::Rule;
use crate::walk::Site;

/// The structured ops whose names do not spell their maps.
const OTHERS: &str = "generic contract map reduce transpose broadcast fill fill_rng_2d copy elementwise elemwise_unary \
    elemwise_binary abs add ceil div div_unsigned erf exp floor log max min mul negf powf reciprocal round rsqrt select \
    sqrt square sub tanh";

pub(super) fn rule(op: &str) -> Option<Rule> {
    let is_structured = OTHERS.split(' ').any(|known| known == op)
        || indexing_maps::contraction(op).is_some()
        || indexing_maps::windowed(op).is_some();
    match op {
        "softmax" => Some(Rule::Many(softmax)),
        // It is met alone only in the body of an op that could not be mapped.
        "index" => Some(Rule::Opaque(Class::Elementwise)),
        _ => is_structured.then_some(Rule::Many(structured)),
    }
}

fn softmax<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let result = site.load(&*as_buffer(site.item(0)?)?)?.softmax(&[site.attr("dimension").size()?])?;
    if site.result_count() == 0 {
        site.store(&*buffer(site.item(1)?)?, &result)?;
    }
    Ok(vec![result.into()])
}

struct Structured<'t> {
    sizes: Shape,
    /// The inputs, then the outputs.
    operands: Vec<(Rc<Buffer<'t>>, AffineMap)>,
    inputs: usize,
}

fn structured<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let op = Structured::of(site)?;
    if !op.sizes.contains(&0) {
        op.run(site)?;
    }
    op.outputs().take(site.result_count()).map(|(output, _)| output.read().map(Item::Tensor)).collect()
}

impl<'t> Structured<'t> {
    fn of(site: &Site<'t>) -> Result<Self> {
        let count = site.operand_ids().len();
        let inputs = match site.name() {
            "reduce" => count / 2,
            "map" | "transpose" | "broadcast" => count.saturating_sub(1),
            _ => segments(site, site.op).map(|[inputs, _]| inputs.len())?,
        };
        let operand = |index| match site.result_count() {
            _ if index < inputs => as_buffer(site.item(index)?),
            0 => buffer(site.item(index)?),
            _ => site.operand(index).map(Buffer::private),
        };
        let buffers: Vec<Rc<Buffer<'t>>> = (0..count).map(operand).collect::<Result<_>>()?;
        let maps =
            indexing_maps::of(site, &buffers.iter().map(|buffer| buffer.shape.len()).collect::<Shape>(), inputs)?;
        ensure(maps.len() == count, "it does not have a map for each operand")?;
        let mut sizes = vec![None; maps.first().map_or(0, |map| map.dimensions.min(64) as usize)];
        for (buffer, map) in buffers.iter().zip(&maps) {
            ensure(map.results.len() == buffer.shape.len(), "a map does not fit its operand")?;
            for (result, &size) in map.results.iter().zip(&buffer.shape) {
                if let &AffineExpr::Dimension(axis) = result {
                    let known = sizes.get_mut(axis as usize).ok_or_else(malformed)?.get_or_insert(size);
                    ensure(*known == size, "its operands differ in the size of a loop")?;
                }
            }
        }
        let sizes =
            sizes.into_iter().collect::<Option<Shape>>().ok_or(Error::invalid("no operand has a loop's size"))?;
        Ok(Self { sizes, operands: buffers.into_iter().zip(maps).collect(), inputs })
    }

    fn outputs(&self) -> impl Iterator<Item = &(Rc<Buffer<'t>>, AffineMap)> {
        self.operands.iter().skip(self.inputs)
    }

    /// All at once if it can be; else one step of the reductions at a time; else one element at a time.
    fn run(&self, site: &mut Site<'t>) -> Result<()> {
        let Err(reason) = Nest::attempt(site, |site| self.run_part(site, &[], 0))? else { return Ok(()) };
        if site.tracer.is_recording() {
            return if matches!(reason, Error::NotKnown) { self.record_fold(site) } else { Err(reason) };
        }
        let all: Shape = (0..self.sizes.len()).collect();
        let is_parallel =
            |axis: usize| self.outputs().all(|(_, map)| map.results.contains(&AffineExpr::Dimension(axis as u32)));
        let reduced: Shape = all.iter().copied().filter(|&axis| !is_parallel(axis)).collect();
        let (stepped, first) = match Nest::attempt(site, |site| self.run_part(site, &reduced, 0))? {
            Ok(()) => (reduced, 1),
            Err(_) => (all, 0),
        };
        let steps =
            stepped.iter().filter_map(|&axis| self.sizes.get(axis)).fold(1usize, |all, &size| all.saturating_mul(size));
        (first..steps).try_for_each(|step| self.run_part(site, &stepped, step))
    }

    /// The iterations in which the `stepped` loops are at their point number `step`.
    fn run_part(&self, site: &mut Site<'t>, stepped: &[usize], mut step: usize) -> Result<()> {
        let (mut nest, block) = (Nest::new(site.tracer), body(site.module, site.op, 0)?);
        let mut point = vec![None; self.sizes.len()];
        for (axis, (place, size)) in point.iter_mut().zip(&self.sizes).enumerate().rev() {
            if stepped.contains(&axis) {
                (*place, step) = (Some(step % size), step / size);
            }
        }
        for (place, &size) in point.into_iter().zip(&self.sizes) {
            let index = match place {
                Some(place) => nest.constant(place as i64),
                None => nest.enter(size)?,
            };
            nest.linalg_indices.push(index);
        }
        let (loops, mut arguments, mut places) = (nest.linalg_indices.clone(), Vec::new(), Vec::new());
        // The body of a `map` may have no argument for the output.
        let taken = site.module.arguments(block).len();
        for (buffer, map) in &self.operands {
            let indices = nest.apply(map, &loops)?;
            if arguments.len() < taken {
                arguments.push(nest.load(Rc::clone(buffer), indices.clone())?);
            }
            places.push((Rc::clone(buffer), indices));
        }
        let results = nest.scan(site, block, &arguments)?;
        ensure(results.len() + self.inputs == places.len(), "its body does not yield a value for each output")?;
        for (result, (buffer, indices)) in results.into_iter().zip(places.into_iter().skip(self.inputs)) {
            nest.store(result, buffer, indices)?;
        }
        nest.run(site)
    }

    /// A reduction with a body that is no primitive's.
    fn record_fold(&self, site: &Site<'t>) -> Result<()> {
        let read: Vec<Value<'t>> = self.operands.iter().map(|(buffer, _)| site.load(buffer)).collect::<Result<_>>()?;
        let read: Vec<&Value<'t>> = read.iter().collect();
        for (output, _) in self.outputs() {
            site.store(output, &site.tracer.opaque(Class::Reduce, &read, Ty::new(output.dtype(), &output.shape)?)?)?;
        }
        if read.iter().any(|value| value.dtype().is_float()) {
            site.tracer.add_flops(self.sizes.iter().fold(1, |all, &size| all.saturating_mul(size as u64)));
        }
        Ok(())
    }
}
