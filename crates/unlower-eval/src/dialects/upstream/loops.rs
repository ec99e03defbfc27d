//! The counted loops of `affine` and `scf`. A nest is raised to whole tensors if it can be, and else run turn by turn.

use unlower_ir::{AffineMap, BlockId, DYNAMIC, OpId, ValueId};
use unlower_tensor::{Binary, Dtype, Error, Result, Value, ensure};

use super::nest::{Nest, TermId};
use super::operands::{affine_map, body, lookup_all, malformed, segments, take};
use crate::item::{Item, dtype_of, values};
use crate::memory::Buffer;
use crate::site::only;
use crate::walk::Site;

/// The values that one induction variable takes.
pub(super) struct Range {
    pub first: TermId,
    pub step: TermId,
    pub trips: Option<u64>,
    pub dtype: Dtype,
}

/// How a loop's next carried values come from what its body yields.
pub(super) enum Carry<'t> {
    /// The body takes them, and yields the next.
    Arguments,
    /// For each: the value to combine it with, and the op and region that do so.
    Reductions(Vec<(ValueId, OpId, usize)>),
    /// They start at zero, and the body yields what to add.
    Sums(Vec<Value<'t>>),
    /// The body takes them as memory, and inserts slices.
    Shared,
}

/// Any counted loop.
pub(super) struct Loop<'t> {
    pub ranges: Vec<Range>,
    pub initial: &'t [ValueId],
    pub carry: Carry<'t>,
    pub body: BlockId,
}

type Bounds = Vec<[TermId; 3]>;

impl<'t> Loop<'t> {
    pub fn of(site: &mut Site<'t>, nest: &mut Nest<'t>, op: OpId) -> Result<Self> {
        let (module, body) = (site.module, body(site.module, op, 0)?);
        if site.attr_of(op, "unsignedCmp").is_present() {
            return Err(Error::unsupported("a loop with unsigned bounds"));
        }
        let mut rest = module.operands(op);
        let (bounds, carry) = match module.name(op) {
            b"affine.for" => (affine_for(site, nest, op, &mut rest)?, Carry::Arguments),
            b"affine.parallel" => (affine_parallel(site, nest, op, &mut rest)?, sums(site, op)?),
            b"scf.for" => (listed(site, nest, &mut rest, 1)?, Carry::Arguments),
            b"scf.parallel" => {
                let reduces = module.children(body).filter(|&child| module.name(child) == b"scf.reduce");
                let parts = reduces.flat_map(|op| (0..).zip(module.operands(op)).map(move |(at, &id)| (id, op, at)));
                (listed(site, nest, &mut rest, module.arguments(body).len())?, Carry::Reductions(parts.collect()))
            }
            _ => (forall(site, nest, op, &mut rest)?, Carry::Shared),
        };
        ensure(bounds.len() <= module.arguments(body).len(), "its body has too few arguments")?;
        let range = |([first, end, step], id): ([TermId; 3], ValueId)| {
            let (distance, stride) = (nest.distance(first, end), nest.integer_of(step));
            ensure(stride.is_none_or(|stride| stride > 0), "its step is not positive")?;
            let trips = distance.zip(stride).map(|(distance, stride)| (distance.max(0) as u64).div_ceil(stride as u64));
            Ok(Range { first, step, trips, dtype: dtype_of(&module.context, module[id].ty) })
        };
        let ranges = bounds.into_iter().zip(module.arguments(body)).map(range).collect::<Result<_>>()?;
        Ok(Self { ranges, initial: rest, carry, body })
    }
}

/// The lower bounds, then the upper ones, then the steps.
fn listed<'t>(site: &Site<'t>, nest: &mut Nest<'t>, rest: &mut &[ValueId], count: usize) -> Result<Bounds> {
    let mut next = || nest.terms(site, take(rest, count)?);
    Ok(zipped(next()?, next()?, next()?))
}

fn zipped(lower: Vec<TermId>, upper: Vec<TermId>, steps: Vec<TermId>) -> Bounds {
    lower.into_iter().zip(upper).zip(steps).map(|((lower, upper), step)| [lower, upper, step]).collect()
}

fn applied<'t>(site: &Site<'t>, nest: &mut Nest<'t>, map: &AffineMap, rest: &mut &[ValueId]) -> Result<Vec<TermId>> {
    let inputs = nest.terms(site, take(rest, map.dimensions as usize + map.symbols as usize)?)?;
    nest.apply(map, &inputs)
}

fn affine_for<'t>(site: &Site<'t>, nest: &mut Nest<'t>, op: OpId, rest: &mut &[ValueId]) -> Result<Bounds> {
    let mut bound = |name, old_name, extreme| {
        let all = applied(site, nest, affine_map(site.attr_of(op, name).or(site.attr_of(op, old_name)))?, rest)?;
        nest.extreme(extreme, &all)
    };
    let lower = bound("lowerBoundMap", "lower_bound", Binary::Max)?;
    let upper = bound("upperBoundMap", "upper_bound", Binary::Min)?;
    Ok(vec![[lower, upper, nest.constant(site.attr_of(op, "step").integer()?)]])
}

fn affine_parallel<'t>(site: &Site<'t>, nest: &mut Nest<'t>, op: OpId, rest: &mut &[ValueId]) -> Result<Bounds> {
    let mut bounds = |map, groups, extreme| -> Result<Vec<TermId>> {
        let all = applied(site, nest, affine_map(site.attr_of(op, map))?, rest)?;
        let mut all = &all[..];
        let group = |length| nest.extreme(extreme, all.split_off(..length).ok_or_else(malformed)?);
        site.attr_of(op, groups).sizes()?.into_iter().map(group).collect()
    };
    let lower = bounds("lowerBoundsMap", "lowerBoundsGroups", Binary::Max)?;
    let upper = bounds("upperBoundsMap", "upperBoundsGroups", Binary::Min)?;
    let steps = site.attr_of(op, "steps").integers()?.into_iter().map(|step| nest.constant(step));
    Ok(zipped(lower, upper, steps.collect()))
}

/// Only the two kinds of sum have kept their numbers from one version to the next.
fn sums<'t>(site: &Site<'t>, op: OpId) -> Result<Carry<'t>> {
    let (module, kinds) = (site.module, site.attr_of(op, "reductions").integers()?);
    let dtypes = module.results(op).map(|id| dtype_of(&module.context, module[id].ty));
    if kinds.iter().any(|kind| !matches!(kind, 0 | 1)) || dtypes.clone().any(|dtype| dtype == Dtype::Bool) {
        return Err(Error::unsupported("a parallel reduction other than a sum"));
    }
    dtypes.map(|dtype| site.tracer.fill(dtype, &[], 0.0)).collect::<Result<_>>().map(Carry::Sums)
}

fn forall<'t>(site: &Site<'t>, nest: &mut Nest<'t>, op: OpId, rest: &mut &[ValueId]) -> Result<Bounds> {
    if site.module.name(op) == b"scf.foreach_thread" {
        let [counts, _] = segments(site, op)?;
        let (zero, one) = (nest.constant(0), nest.constant(1));
        return Ok(nest.terms(site, take(rest, counts.len())?)?.into_iter().map(|end| [zero, end, one]).collect());
    }
    let mut mixed = |name| -> Result<Vec<TermId>> {
        let term = |entry| match entry {
            DYNAMIC => nest.term(site, *rest.split_off_first().ok_or_else(malformed)?),
            _ => Ok(nest.constant(entry)),
        };
        site.attr_of(op, name).integers()?.into_iter().map(term).collect()
    };
    Ok(zipped(mixed("staticLowerBound")?, mixed("staticUpperBound")?, mixed("staticStep")?))
}

pub(super) fn run<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    match Nest::attempt(site, super::nest::run_alone)? {
        Ok(results) => Ok(results),
        Err(_) => run_turns(site),
    }
}

fn run_turns<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let mut nest = Nest::new(site.tracer);
    let Loop { ranges, initial, carry, .. } = Loop::of(site, &mut nest, site.op)?;
    let trips = ranges.iter().try_fold(1u64, |all, range| all.checked_mul(range.trips?));
    let mut variables = Vec::new();
    for range in &ranges {
        let [first, step] = [range.first, range.step].map(|term| nest.value(site, term)?.convert(Dtype::I64));
        variables.push((first?, step?, range));
    }
    let (mut initial, mut shared) = (lookup_all(site, initial)?, Vec::new());
    match &carry {
        Carry::Sums(zeros) => initial = crate::item::items(zeros.clone()),
        Carry::Shared => {
            shared.extend(values(&std::mem::take(&mut initial))?.into_iter().map(Buffer::holding).map(Item::Buffer));
        }
        Carry::Arguments | Carry::Reductions(_) => {}
    }
    let results = site.run_counted(trips, initial, |site, counter, carried| {
        let mut arguments = induction_variables(counter, &variables)?;
        match &carry {
            Carry::Arguments => {
                arguments.extend(carried);
                site.run_region(0, arguments)
            }
            Carry::Shared => site.run_region(0, [arguments, shared.clone()].concat()),
            Carry::Sums(_) => {
                let terms = values(&site.run_region(0, arguments)?)?;
                carried.iter().zip(terms).map(|(sum, term)| Ok(sum.value()?.add(term)?.into())).collect()
            }
            Carry::Reductions(parts) => {
                site.run_region(0, arguments)?;
                let combine = |(so_far, &(id, op, region)): (Item<'t>, _)| {
                    Ok(only(&site.run_region_of(op, region, vec![so_far, site.lookup(id)?])?)?.into())
                };
                carried.into_iter().zip(parts).map(combine).collect()
            }
        }
    })?;
    Ok([results, crate::item::items(values(&shared)?)].concat())
}

/// The last changes fastest.
fn induction_variables<'t>(counter: Value<'t>, ranges: &[(Value<'t>, Value<'t>, &Range)]) -> Result<Vec<Item<'t>>> {
    let (mut rest, mut variables) = (counter, Vec::new());
    for (place, (first, step, range)) in ranges.iter().enumerate().rev() {
        let mut turn = rest.clone();
        if let Some(trips) = range.trips.filter(|_| place > 0) {
            let trips = rest.tracer().integer(Dtype::I64, trips as i64)?;
            (turn, rest) = (rest.binary(Binary::Rem, &trips)?, rest.div(&trips)?);
        }
        variables.push(turn.mul(step)?.add(first)?.convert(range.dtype)?.into());
    }
    variables.reverse();
    Ok(variables)
}
