//! What is Python's rather than a tensor's: constants, lists, sizes, assertions, branches and loops.

use unlower_tensor::{Binary, Comparison, Dtype, Error, Result, Value, ensure};

use super::arguments::{Arguments, SCALAR_TYPES};
use super::views::{position, range};
use crate::item::Item;
use crate::site::Rule::{self, Many, One};
use crate::site::only;
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "constant.int" | "constant.bool" | "constant.float" | "constant.number" => One(number),
        "constant.none" | "prim.Uninitialized" | "prim.device" => Many(|_| Ok(vec![Item::Nothing])),
        "constant.str" | "constant.device" => {
            Many(|site| Ok(vec![site.attr("value").id.map_or(Item::Nothing, Item::Attribute)]))
        }
        "vtensor.literal" | "tensor.literal" => One(|site| {
            let literal = site.constant(site.attr("value"))?;
            literal.convert(site.dtype_or(literal.dtype()))
        }),
        // Sizes are read from tensors. A symbol only says which are equal.
        "symbolic_int" => One(|site| site.tracer.undefined(Dtype::I64, &[])),
        "bind_symbolic_shape" => Rule::Skip,
        "tensor_static_info_cast"
        | "copy.to_tensor"
        | "copy.to_vtensor"
        | "derefine"
        | "prim.unchecked_cast"
        | "prim.NumToTensor.Scalar" => Many(|site| site.items()),
        "prim.ListConstruct" | "prim.TupleConstruct" => Many(|site| {
            let items = site.items()?;
            ensure(depth(site, &items, 0)? < DEEPEST_LIST, "its lists nest too deeply")?;
            Ok(vec![Item::List(items.into())])
        }),
        "prim.ListUnpack" | "prim.TupleUnpack" => Many(|site| {
            let list = site.item(0)?;
            ensure(list.list()?.len() == site.result_count(), "the list is of another length")?;
            Ok(list.list()?.to_vec())
        }),
        "prim.TupleIndex" => Many(element),
        "prim.dtype" => One(|site| {
            let dtype = site.operand(0)?.dtype();
            let known = SCALAR_TYPES.iter().find(|known| known.1 == dtype);
            int(site, known.ok_or_else(|| Error::unsupported(format!("the number of the type {dtype}")))?.0)
        }),
        "prim.layout" => One(|site| int(site, 0)),
        "prim.max.int" => One(|site| site.operand(0)?.max(site.operand(1)?)),
        "prim.min.int" => One(|site| site.operand(0)?.min(site.operand(1)?)),
        "prim.max.self_int" => One(|site| fold(site, Binary::Max, Dtype::I64)),
        "prim.min.self_int" => One(|site| fold(site, Binary::Min, Dtype::I64)),
        "prim.abs.Scalar" => One(|site| site.operand(0)?.abs()),
        "prim.If" => {
            Many(|site| site.run_branch(&site.operand(0)?, 2, |site, truth| site.run_region(1 - truth, Vec::new())))
        }
        "prim.Loop" => Many(run_loop),
        "runtime.assert" => Many(assert),
        _ => return None,
    })
}

pub(super) fn aten_rule(name: &str) -> Option<Rule> {
    Some(match name {
        "size.int" | "sym_size.int" => {
            One(|site| site.operand(0).and_then(|x| int(site, x.size(x.axis(site.int(1)?)?)? as i64)))
        }
        "size" => Many(|site| {
            let x = site.operand(0)?;
            Ok(vec![Item::List(
                x.shape().iter().map(|&size| int(site, size as i64).map(Item::Tensor)).collect::<Result<_>>()?,
            )])
        }),
        "dim" => One(|site| int(site, site.operand(0)?.rank() as i64)),
        "numel" | "sym_numel" => One(|site| int(site, site.operand(0)?.count() as i64)),
        "len" => One(|site| int(site, site.operand(0)?.size(0)? as i64)),
        "len.t" => One(|site| int(site, site.item(0)?.list()?.len() as i64)),
        "is_floating_point" => One(|site| truth(site, site.operand(0)?.dtype().is_float())),
        "Int" | "Int.float" | "Int.bool" | "IntImplicit" => One(|site| scalar(site, Dtype::I64)),
        "Float" | "FloatImplicit" => One(|site| scalar(site, Dtype::F64)),
        "Bool" | "Bool.int" | "Bool.float" => One(|site| scalar(site, Dtype::Bool)),
        "item" | "_local_scalar_dense" | "ScalarImplicit" => One(|site| match site.operand(0)?.dtype() {
            Dtype::Int { .. } => scalar(site, site.dtype_or(Dtype::I64)),
            Dtype::Float(_) => scalar(site, site.dtype_or(Dtype::F64)),
            other => scalar(site, site.dtype_or(other)),
        }),
        "__getitem__.t" => Many(element),
        "add.t" => Many(|site| {
            let (first, second) = (site.item(0)?, site.item(1)?);
            list(site, [first.list()?, second.list()?].into_iter().flatten())
        }),
        "slice.t" => Many(|site| {
            let whole = site.item(0)?;
            let (start, size, step) = range(site, 1, whole.list()?.len())?;
            list(site, whole.list()?.iter().skip(start as usize).step_by(step as usize).take(size))
        }),
        "eq.int_list" => One(|site| truth(site, site.ints(0)? == site.ints(1)?)),
        "ne.int_list" => One(|site| truth(site, site.ints(0)? != site.ints(1)?)),
        "eq.str" => One(|site| truth(site, site.string_or(0, "")? == site.string_or(1, "")?)),
        "all.bool" => One(|site| fold(site, Binary::And, Dtype::Bool)),
        "any.bool" => One(|site| fold(site, Binary::Or, Dtype::Bool)),
        "_assert_scalar" | "_assert_async" | "_assert_async.msg" => Many(assert),
        "_assert_tensor_metadata" | "sym_constrain_range" | "sym_constrain_range_for_size" => Rule::Skip,
        _ => return None,
    })
}

/// Walking and dropping a list recurse.
const DEEPEST_LIST: usize = 32;

fn depth(site: &Site<'_>, items: &[Item<'_>], above: usize) -> Result<usize> {
    site.tracer.spend(items.len() as u64 / 8 + above.min(1) as u64)?;
    items.iter().try_fold(above, |deepest, item| match item {
        Item::List(inner) => Ok(deepest.max(depth(site, inner, above + 1)?)),
        _ => Ok(deepest),
    })
}

fn int<'t>(site: &Site<'t>, integer: i64) -> Result<Value<'t>> {
    site.tracer.integer(Dtype::I64, integer)
}

fn truth<'t>(site: &Site<'t>, holds: bool) -> Result<Value<'t>> {
    site.tracer.integer(Dtype::Bool, holds.into())
}

/// Half of a module's ops are these, so they take the short way.
fn number<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let value = site.attr("value");
    match site.concrete(site.result_type(0)?) {
        Some(ty) if ty.dtype == Dtype::I64 => site.tracer.fill_word(ty, value.integer()? as u64),
        Some(ty) if ty.dtype == Dtype::Bool => site.tracer.fill_word(ty, value.flag()?.into()),
        _ => site.constant(value),
    }
}

fn scalar<'t>(site: &Site<'t>, dtype: Dtype) -> Result<Value<'t>> {
    site.operand(0)?.reshape(&[])?.convert(dtype)
}

fn list<'a, 't: 'a>(site: &Site<'t>, items: impl Iterator<Item = &'a Item<'t>>) -> Result<Vec<Item<'t>>> {
    // A list takes far more memory than a step stands for.
    Ok(vec![Item::List(items.map(|item| site.tracer.spend(100).map(|()| item.clone())).collect::<Result<_>>()?)])
}

fn element<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let list = site.item(0)?;
    let element = list.list()?.get(position(site.int(1)?, list.list()?.len()) as usize);
    Ok(vec![element.ok_or(Error::invalid("an index is out of range"))?.clone()])
}

fn fold<'t>(site: &Site<'t>, op: Binary, dtype: Dtype) -> Result<Value<'t>> {
    site.tensors(0)?
        .iter()
        .try_fold(site.tracer.integer(dtype, op.identity(dtype) as i64)?, |sum, next| sum.binary(op, next))
}

/// While recording, sizes may be stand-ins.
fn assert<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    ensure(site.tracer.is_recording() || site.is_set(0)?, "its assertion fails").map(|()| Vec::new())
}

/// It runs while its condition holds, and at most so many times. The body gives the next condition first.
fn run_loop<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let limit = site.operand(0)?;
    let carried = [int(site, 0)?.into()].into_iter().chain(site.items()?.into_iter().skip(1)).collect();
    let part = |carried: &[Item<'t>], index: usize| only(carried.get(index..=index).unwrap_or_default());
    let finals = site.run_while(
        carried,
        |_, carried| part(&carried, 0)?.compare(Comparison::Lt, &limit)?.and(part(&carried, 1)?),
        |site, mut carried| {
            let next = part(&carried, 0)?.add(1.0)?;
            ensure(carried.len() >= 2, "it has no condition")?;
            carried.remove(1);
            Ok([next.into()].into_iter().chain(site.run_region(0, carried)?).collect())
        },
    )?;
    Ok(finals.into_iter().skip(2).collect())
}
