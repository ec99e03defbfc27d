//! Branches and loops.

use unlower_tensor::{Class, Dtype, Error, Result, Shape, Ty, Value, ensure};

use super::node::opset;
use crate::attribute::sizes;
use crate::item::{Item, dimensions_of, dtype_of, items, values};
use crate::site::Rule::{self, Many};
use crate::walk::Site;

type Items<'t> = Vec<Item<'t>>;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(Many(match name {
        // The first region is for true.
        "If" => |site| site.run_branch(&site.operand(0)?.not()?, 2, |site, branch| site.run_region(branch, Vec::new())),
        "Loop" => run_loop,
        "Scan" => scan,
        _ => return None,
    }))
}

/// A body is recorded once for all its turns, which holds only if they see the same types.
fn keeps_types<'t>(before: &[Item<'t>], after: &[Item<'t>]) -> bool {
    let is_same = |pair: (&Item<'t>, &Item<'t>)| match pair {
        (Item::Tensor(before), Item::Tensor(after)) => before.ty() == after.ty(),
        (Item::List(before), Item::List(after)) => keeps_types(before, after),
        (before, after) => std::mem::discriminant(before) == std::mem::discriminant(after),
    };
    before.len() == after.len() && before.iter().zip(after).all(is_same)
}

/// The values that each turn of a loop gives, by output.
#[derive(Default)]
struct Collected<'t>(Vec<Vec<Value<'t>>>);

impl<'t> Collected<'t> {
    /// Takes those after the ones that stand for `carried`.
    fn take_from(&mut self, site: &Site<'t>, carried: &[Item<'t>], mut results: Items<'t>) -> Result<Items<'t>> {
        ensure(results.len() >= carried.len(), "its body gives too few values")?;
        let outputs = values(&results.split_off(carried.len()))?;
        if site.tracer.is_recording() && !keeps_types(carried, &results) {
            return Err(Error::unsupported("a loop whose values change their shapes"));
        }
        self.0.resize(outputs.len(), Vec::new());
        self.0.iter_mut().zip(outputs).for_each(|(turns, output)| turns.push(output));
        Ok(results)
    }

    /// With the turns along a new first axis. A recording has seen one turn, which stands for `trips`.
    fn stacked(self, site: &Site<'t>, trips: usize) -> Result<Vec<Value<'t>>> {
        let stack = |turns: Vec<Value<'t>>| match turns.first() {
            Some(turn) if site.tracer.is_recording() => {
                let shape: Shape = [trips].iter().chain(turn.shape()).copied().collect();
                site.tracer.opaque(Class::Control, &[turn], Ty::new(turn.dtype(), &shape)?)
            }
            _ => Value::concat(&turns.iter().map(|turn| turn.unsqueeze(&[0])).collect::<Result<Vec<_>>>()?, 0),
        };
        self.0.into_iter().map(stack).collect()
    }
}

/// Runs `body` on each slice of `inputs` along their first axis. It gives the next state and then its outputs.
pub(super) fn run_scan<'t>(
    site: &mut Site<'t>,
    state: Items<'t>,
    inputs: &[Value<'t>],
    mut body: impl FnMut(&mut Site<'t>, Items<'t>) -> Result<Items<'t>>,
) -> Result<(Items<'t>, Vec<Value<'t>>)> {
    let trips = inputs.first().ok_or(Error::invalid("it has nothing to scan"))?.size(0)?;
    ensure(inputs.iter().all(|input| input.shape().first() == Some(&trips)), "its inputs differ in length")?;
    if trips == 0 {
        return Err(Error::unsupported("a scan of no steps"));
    }
    let mut collected = Collected::default();
    let state = site.run_counted(Some(trips as u64), state, |site, counter, state| {
        let slices: Vec<_> = inputs.iter().map(|input| input.take(0, &counter)).collect::<Result<_>>()?;
        let results = body(site, [state.clone(), items(slices)].concat())?;
        collected.take_from(site, &state, results)
    })?;
    Ok((state, collected.stacked(site, trips)?))
}

fn scan<'t>(site: &mut Site<'t>) -> Result<Items<'t>> {
    if opset(site) < 9 {
        return Err(Error::unsupported("the batched scan of operator set 8"));
    }
    let mut state = site.items()?;
    let first = state.len().checked_sub(site.attr("num_scan_inputs").size()?);
    let inputs = values(&state.split_off(first.ok_or(Error::invalid("it has too few inputs"))?))?;
    let ways = |axes, directions| -> Result<_> {
        let [axes, directions] = [axes, directions].map(|name| site.attr(name).integers());
        let padded = |given: Vec<i64>| given.into_iter().chain(std::iter::repeat(0));
        Ok(padded(axes?).zip(padded(directions?)))
    };
    let output_ways = ways("scan_output_axes", "scan_output_directions")?;
    let directed = |x: Value<'t>, direction: i64| if direction == 0 { Ok(x) } else { x.reverse(&[0]) };
    let inputs: Vec<_> = (inputs.iter().zip(ways("scan_input_axes", "scan_input_directions")?))
        .map(|(x, (axis, direction))| directed(x.move_axes(&[x.axis(axis)?], &[])?, direction))
        .collect::<Result<_>>()?;
    let (mut results, outputs) = run_scan(site, state, &inputs, |site, arguments| site.run_region(0, arguments))?;
    for (y, (axis, direction)) in outputs.into_iter().zip(output_ways) {
        let before: Shape = (1..=y.axis(axis)?).collect();
        results.push(directed(y, direction)?.move_axes(&before, &[])?.into());
    }
    Ok(results)
}

/// What a loop that makes no turn gives for the output with this number, by the type that it or its body declares.
fn no_turns<'t>(site: &Site<'t>, index: usize) -> Result<Item<'t>> {
    let (module, context) = (site.module, &site.module.context);
    let end = module.regions(site.op).first().and_then(|blocks| module.children(*blocks.first()?).last());
    let of_turn = end.and_then(|end| module.operands(end).get(index + 1)).map(|&id| module[id].ty);
    let known =
        |ty, skipped: usize| Some((dtype_of(context, ty), sizes(dimensions_of(context, ty)?.get(skipped..)?).ok()?));
    let declared = known(site.result_type(index)?, 1).or_else(|| known(of_turn?, 0));
    let (dtype, shape) = declared.ok_or(Error::unsupported("an empty output of a shape that is not declared"))?;
    Ok(site.tracer.fill(dtype, &[&[0], shape.as_slice()].concat(), 0.0)?.into())
}

fn run_loop<'t>(site: &mut Site<'t>) -> Result<Items<'t>> {
    let (limit, condition) = (site.optional(0)?, site.optional(1)?);
    let mut carried: Items<'t> = site.items()?.into_iter().skip(2).collect();
    let limit = limit.map(|limit| limit.integer().map(|limit| limit.max(0) as u64));
    let (truth, mut collected) = (site.tracer.integer(Dtype::Bool, 1)?, Collected::default());
    // Without a condition to start with, the one that the body gives is ignored.
    let holds = |next: &Value<'t>| if condition.is_some() { next.integer().map(|next| next != 0) } else { Ok(true) };
    let mut goes_on = holds(condition.as_ref().unwrap_or(&truth));
    let mut turn = |site: &mut Site<'t>, counter: Value<'t>, carried: Items<'t>| {
        let mut results = site.run_region(0, [items([counter, truth.clone()]), carried.clone()].concat())?.into_iter();
        let next = results.next().ok_or(Error::invalid("its body gives no condition"))?.value()?;
        Ok((holds(&next), collected.take_from(site, &carried, results.collect())?))
    };
    let mut trips = 0;
    if site.tracer.is_recording() {
        let mut is_counted = matches!(goes_on, Ok(true));
        carried = site.run_counted(None, carried, |site, counter, carried| {
            let (goes_on, next) = turn(site, counter, carried)?;
            is_counted &= matches!(goes_on, Ok(true));
            Ok(next)
        })?;
        // Exporters write a `while` as a loop with the largest limit.
        let known = limit.and_then(Result::ok).filter(|&limit| is_counted && limit < i64::MAX as u64);
        site.set_trips(known);
        site.has_dynamic_sizes |= known.is_none() && site.result_count() > carried.len();
        trips = known.unwrap_or(site.dynamic_size as u64);
    } else {
        let limit = limit.transpose()?.unwrap_or(u64::MAX);
        while trips < limit && goes_on? {
            site.take_turn()?;
            (goes_on, carried) = turn(site, site.tracer.integer(Dtype::I64, trips as i64)?, carried)?;
            trips += 1;
        }
    }
    carried.extend(items(collected.stacked(site, trips as usize)?));
    for index in (carried.len()..site.result_count()).filter(|_| trips == 0) {
        carried.push(no_turns(site, index)?);
    }
    Ok(carried)
}
