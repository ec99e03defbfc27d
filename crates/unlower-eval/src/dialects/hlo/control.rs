//! Calls, loops, branches and tuples.

use unlower_tensor::{Class, Dtype, Error, Result, Value};

use super::body::Body;
use crate::item::Item;
use crate::site::{Rule, only};
use crate::walk::Site;

/// Tuples are walked and dropped by recursion.
const DEEPEST_TUPLE: usize = 64;

type Items<'t> = Result<Vec<Item<'t>>>;

pub(super) fn rule(op: &str) -> Option<Rule> {
    Some(Rule::Many(match op {
        "copy"
        | "optimization_barrier"
        | "opt_barrier"
        | "add_dependency"
        | "domain"
        | "sharding_constraint"
        | "reshard"
        | "propagation_barrier"
        | "data_flow_edge" => |site| site.items(),
        "after_all" | "create_token" => |_| Ok(vec![Item::Nothing]),
        "tuple" => |site| Ok(vec![tuple(site, site.items()?)?]),
        "get_tuple_element" => |site| element(site, site.attr("index").size()?),
        "call" => |site| call(site, "to_apply"),
        "fusion" | "named_computation" => |site| call(site, "calls"),
        "composite" => |site| site.call(site.function(site.attr("decomposition"))?, site.items()?),
        "manual_computation" => manual_computation,
        "map" => return Some(Rule::One(map)),
        "while" => run_while,
        "if" => |site| site.run_branch(&site.operand(0)?, 2, |site, truth| site.run_region(1 - truth, Vec::new())),
        "case" => |site| {
            let count = site.module.regions(site.op).len();
            site.run_branch(&site.operand(0)?, count, |site, number| site.run_region(number, Vec::new()))
        },
        "conditional" => conditional,
        "copy_start" => |site| Ok(vec![tuple(site, vec![site.item(0)?, site.item(0)?, Item::Nothing])?]),
        "copy_done" => |site| element(site, 0),
        "async_start" => async_start,
        "async_update" => |site| site.items(),
        "async_done" => |site| element(site, 1),
        _ => return None,
    }))
}

fn tuple<'t>(site: &Site<'t>, parts: Vec<Item<'t>>) -> Result<Item<'t>> {
    check_nesting(site, &parts, DEEPEST_TUPLE).map(|()| Item::List(parts.into()))
}

fn check_nesting(site: &Site<'_>, parts: &[Item<'_>], room: usize) -> Result<()> {
    let room = room.checked_sub(1).ok_or(Error::Limit("nested tuples (64)"))?;
    site.tracer.spend(1 + parts.len() as u64 / 16)?;
    parts.iter().try_for_each(
        |part| {
            if let Item::List(inner) = part { check_nesting(site, inner, room) } else { Ok(()) }
        },
    )
}

/// Where StableHLO has several results, HLO has a tuple.
pub(super) fn results<'t>(site: &Site<'t>, values: impl IntoIterator<Item = Value<'t>>) -> Items<'t> {
    let (context, items) = (&site.module.context, crate::item::items(values));
    let is_tuple = matches!(context[context.plain_type(site.result_type(0)?)], unlower_ir::Type::Tuple(_));
    Ok(if is_tuple { vec![Item::List(items.into())] } else { items })
}

fn element<'t>(site: &Site<'t>, index: usize) -> Items<'t> {
    Ok(vec![site.item(0)?.list()?.get(index).ok_or(Error::invalid("the tuple has no such element"))?.clone()])
}

fn call<'t>(site: &mut Site<'t>, attribute: &'static str) -> Items<'t> {
    Body::of(site, 0, attribute)?.run(site, site.items()?)
}

/// The result that `async_done` will give is the second part of a tuple.
fn async_start<'t>(site: &mut Site<'t>) -> Items<'t> {
    if !site.module.regions(site.op).is_empty() {
        let outputs = site.run_region(0, site.items()?)?;
        return outputs.into_iter().map(|output| tuple(site, vec![Item::Nothing, output])).collect();
    }
    if !site.attr("calls").is_present() {
        return site.opaque(Class::DataMovement, "an asynchronous op with no computation");
    }
    let mut parts = vec![Item::List(site.items()?.into())];
    parts.extend(call(site, "calls")?);
    parts.push(Item::Nothing);
    Ok(vec![tuple(site, parts)?])
}

/// Its body is what one device does with its shard.
fn manual_computation<'t>(site: &mut Site<'t>) -> Items<'t> {
    if !site.tracer.is_recording() {
        return Err(Error::unsupported("a computation for each device"));
    }
    let resharded = |site: &mut Site<'t>, ids: Vec<unlower_ir::ValueId>, items: Vec<Item<'t>>| -> Items<'t> {
        let tracer = site.tracer;
        let reshard = |(id, item): (unlower_ir::ValueId, Item<'t>)| {
            let source = item.value().ok();
            let sources: Vec<&Value<'t>> = source.iter().collect();
            site.make_item(site.module[id].ty, 0, &mut |ty| tracer.opaque(Class::DataMovement, &sources, ty))
        };
        ids.into_iter().zip(items).map(reshard).collect()
    };
    let body = Body::Region(0);
    let parameters = body.interface(site).inputs.to_vec();
    let shards = resharded(site, parameters, site.items()?)?;
    let shards = body.run(site, shards)?;
    resharded(site, site.module.results(site.op).collect(), shards)
}

fn map<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let results = Body::of(site, 0, "to_apply")?.apply(site, site.operands_from(0)?)?;
    only(&crate::item::items(results))
}

fn run_while<'t>(site: &mut Site<'t>) -> Items<'t> {
    let (condition, body) = (Body::of(site, 0, "condition")?, Body::of(site, 1, "body")?);
    site.run_while(
        site.items()?,
        |site, carried| only(&condition.run(site, carried)?),
        |site, carried| body.run(site, carried),
    )
}

fn conditional<'t>(site: &mut Site<'t>) -> Items<'t> {
    let branches = match site.attr("branch_computations") {
        listed if listed.is_present() => listed.items()?,
        _ => vec![site.attr("true_computation"), site.attr("false_computation")],
    };
    let index = site.operand(0)?;
    // The branch for true comes first.
    let index = if index.dtype() == Dtype::Bool { index.not()? } else { index };
    site.run_branch(&index, branches.len(), |site, number| {
        let branch = branches.get(number).ok_or(Error::invalid("it has no such branch"))?;
        site.call(site.function(*branch)?, vec![site.item(number + 1)?])
    })
}
