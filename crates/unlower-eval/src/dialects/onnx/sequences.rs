//! Sequences, which are lists of tensors, and optionals, which are their content or nothing.

use unlower_tensor::{Dtype, Error, Result, Ty, Value, ensure};

use super::layout::with_unit_axes;
use super::node::axis;
use super::slicing::{chunks, pieces};
use crate::attribute::sizes;
use crate::item::{Item, items, values};
use crate::site::Rule::{self, Many, One};
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "SequenceEmpty" | "SequenceConstruct" => Many(|site| sequence(items(site.operands_from(0)?))),
        "SequenceLength" => One(|site| site.tracer.integer(Dtype::I64, site.item(0)?.list()?.len() as i64)),
        "SequenceAt" => Many(|site| Ok(vec![take_out(site)?.1])),
        "SequenceErase" => Many(|site| sequence(take_out(site)?.0)),
        "SequenceInsert" => Many(|site| {
            let mut list = elements(site)?;
            let place = place(site, 2, list.len())?.unwrap_or(list.len());
            ensure(place <= list.len(), "the position is out of range")?;
            list.insert(place, site.operand(1)?.into());
            sequence(list)
        }),
        "SplitToSequence" => Many(split),
        "ConcatFromSequence" => One(concat),
        "SequenceMap" => Many(map),
        "Optional" | "OptionalGetElement" => Many(|site| Ok(vec![site.item(0)?])),
        "OptionalHasElement" => One(|site| match site.item(0)? {
            Item::Unshaped(_) => site.tracer.input(Ty::new(Dtype::Bool, &[])?),
            item => site.tracer.integer(Dtype::Bool, (!matches!(item, Item::Nothing)).into()),
        }),
        _ => return None,
    })
}

fn sequence(list: Vec<Item<'_>>) -> Result<Vec<Item<'_>>> {
    Ok(vec![Item::List(list.into())])
}

/// Those of the first operand.
fn elements<'t>(site: &Site<'t>) -> Result<Vec<Item<'t>>> {
    let sequence = site.item(0)?;
    site.tracer.spend(sequence.list()?.len() as u64)?;
    Ok(sequence.list()?.to_vec())
}

/// One before the start is a very large one.
fn place(site: &Site<'_>, input: usize, length: usize) -> Result<Option<usize>> {
    let given = site.optional(input)?.map(|place| place.integer()).transpose()?;
    Ok(given.map(|place| if place < 0 { place + length as i64 } else { place } as usize))
}

/// The rest, and the element at the given position or else the last.
fn take_out<'t>(site: &Site<'t>) -> Result<(Vec<Item<'t>>, Item<'t>)> {
    let mut list = elements(site)?;
    let place = place(site, 1, list.len())?.unwrap_or(list.len().saturating_sub(1));
    ensure(place < list.len(), "the position is out of range")?;
    let element = list.remove(place);
    Ok((list, element))
}

fn split<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let x = site.operand(0)?;
    let axis = axis(site, &x, 0)?;
    let parts = match site.optional(1)? {
        Some(length) if length.rank() == 0 => {
            let length = usize::try_from(length.integer()?).ok().filter(|&length| length > 0);
            let length = length.ok_or(Error::invalid("the length of the pieces is not positive"))?;
            chunks(&x, axis, x.size(axis)?.div_ceil(length), length)?
        }
        Some(lengths) => pieces(&x, axis, &sizes(&lengths.integers()?)?)?,
        None if site.attr("keepdims").integer_or(1)? != 0 => chunks(&x, axis, x.size(axis)?, 1)?,
        None => chunks(&x, axis, x.size(axis)?, 1)?.iter().map(|part| part.squeeze(&[axis])).collect::<Result<_>>()?,
    };
    sequence(items(parts))
}

fn concat<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (mut parts, axis) = (values(&elements(site)?)?, site.attr("axis").integer()?);
    if site.attr("new_axis").flag()? {
        parts = parts.iter().map(|part| with_unit_axes(part, &[axis])).collect::<Result<_>>()?;
    }
    Value::concat(&parts, parts.first().map_or(Ok(0), |first| first.axis(axis))?)
}

fn map<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let (inputs, mut outputs) = (site.items()?, vec![Vec::new(); site.result_count()]);
    for index in 0..site.item(0)?.list()?.len() {
        site.tracer.spend(inputs.len() as u64)?;
        let argument = |input: &Item<'t>| match input {
            Item::List(list) => list.get(index).cloned().ok_or(Error::invalid("its sequences differ in length")),
            other => Ok(other.clone()),
        };
        let results = site.run_region(0, inputs.iter().map(argument).collect::<Result<_>>()?)?;
        ensure(results.len() == outputs.len(), "its body gives another number of values")?;
        for (output, result) in outputs.iter_mut().zip(results) {
            output.push(result.value()?.into());
        }
    }
    Ok(outputs.into_iter().map(|list: Vec<Item<'t>>| Item::List(list.into())).collect())
}
