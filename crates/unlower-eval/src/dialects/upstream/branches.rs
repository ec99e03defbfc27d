//! Branches, and loops that do not count: `cf`, and the rest of `scf` and `affine`.

use std::cell::RefCell;

use unlower_ir::Attribute;
use unlower_tensor::{Comparison, Dtype, Error, Result, Value, ensure};

use super::nest::Nest;
use super::operands::{lookup_all, malformed, segments, take};
use crate::item::Item;
use crate::site::Rule;
use crate::walk::Site;

pub(super) fn rule(op: &str) -> Option<Rule> {
    Some(match op {
        "br" => Rule::Branch(|site| Ok((0, site.items()?))),
        "cond_br" => Rule::Branch(|site| {
            let [_, if_true, if_false] = segments(site, site.op)?;
            let (number, arguments) = if site.operand(0)?.integer()? != 0 { (0, if_true) } else { (1, if_false) };
            Ok((number, lookup_all(site, arguments)?))
        }),
        "switch" => Rule::Branch(switch),
        "assert" => Rule::Many(|site| check(&site.operand(0)?).map(|()| Vec::new())),
        "if" => Rule::Many(branch),
        "index_switch" => Rule::Many(index_switch),
        "while" => Rule::Many(repeat),
        "execute_region" | "forall.in_parallel" | "foreach_thread.perform_concurrently" => {
            Rule::Many(|site| site.run_region(0, Vec::new()))
        }
        // The loop that it ends applies it.
        "reduce" => Rule::Skip,
        _ => return None,
    })
}

/// While evaluating, fails if any element is certainly false.
pub(super) fn check(condition: &Value<'_>) -> Result<()> {
    let Some(tensor) = condition.tensor() else { return Ok(()) };
    let may_hold = |index| tensor.number(index) != 0.0 || tensor.bound(index) > 0.0;
    ensure((0..condition.count()).all(may_hold), "an assertion fails")
}

fn switch<'t>(site: &mut Site<'t>) -> Result<(usize, Vec<Item<'t>>)> {
    let ([_, default, mut rest], flag) = (segments(site, site.op)?, site.operand(0)?);
    let spare = 64 - flag.dtype().width().clamp(1, 64);
    let (cases, flag) = (site.attr("case_values").integers()?, flag.integer()?);
    for (number, (case, count)) in (1..).zip(cases.into_iter().zip(site.attr("case_operand_segments").sizes()?)) {
        let arguments = take(&mut rest, count)?;
        if case << spare == flag << spare {
            return Ok((number, lookup_all(site, arguments)?));
        }
    }
    Ok((0, lookup_all(site, default)?))
}

fn affine_condition<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let attr = site.attr("condition");
    let Some(Attribute::IntegerSet(set)) = attr.plain() else { return Err(attr.is_not("an integer set")) };
    let (mut nest, mut holds) = (Nest::new(site.tracer), site.tracer.integer(Dtype::Bool, 1)?);
    let inputs = nest.terms(site, site.operand_ids())?;
    for (term, &is_equality) in nest.apply(&set.map, &inputs)?.into_iter().zip(&set.equalities) {
        let comparison = if is_equality { Comparison::Eq } else { Comparison::Ge };
        holds = holds.and(nest.value(site, term)?.compare(comparison, 0.0)?)?;
    }
    Ok(holds)
}

fn branch<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let condition = if site.module.name(site.op) == b"affine.if" { affine_condition(site) } else { site.operand(0) }?;
    site.run_branch(&condition, 2, |site, is_true| match site.module.regions(site.op).get(1 - is_true) {
        Some(blocks) if blocks.is_empty() => Ok(Vec::new()),
        _ => site.run_region(1 - is_true, Vec::new()),
    })
}

/// The default is its first region.
fn index_switch<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let (index, cases) = (site.operand(0)?, site.attr("cases").integers()?);
    let number = match index.integer() {
        Err(Error::NotKnown) => index,
        known => {
            let known = known?;
            let place = cases.iter().position(|&case| case == known);
            site.tracer.integer(Dtype::I64, place.map_or(0, |place| place as i64 + 1))?
        }
    };
    site.run_branch(&number, cases.len() + 1, |site, number| site.run_region(number, Vec::new()))
}

/// The first region hands values on: to the second, or out of the loop.
fn repeat<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let handed = RefCell::new(Vec::new());
    let condition = |site: &mut Site<'t>, carried| {
        let results = site.run_region(0, carried)?;
        let (test, rest) = results.split_first().ok_or_else(malformed)?;
        handed.replace(rest.to_vec());
        test.value()
    };
    site.run_while(site.items()?, condition, |site, _| site.run_region(1, handed.borrow().clone()))?;
    if site.tracer.is_recording() { site.merge(&[handed.take()]) } else { Ok(handed.take()) }
}
