//! The torch dialect of torch-mlir, as imported and as simplified. Python's numbers are tensors with no dimensions.

mod activations;
mod arguments;
mod contractions;
mod creation;
mod elementwise;
mod indexing;
mod norms;
mod pools;
mod promotion;
mod python;
mod reductions;
mod upsampling;
mod views;

use unlower_ir::Owner;
use unlower_tensor::{Error, Result};

use self::arguments::Arguments;
use crate::item::Item;
use crate::site::{Rule, only};
use crate::walk::Site;

/// Overloads that differ only in whether an operand is a tensor or a number.
const OPERAND_KINDS: [&str; 9] = [
    "Tensor",
    "Scalar",
    "Tensor_Tensor",
    "Tensor_Scalar",
    "Scalar_Tensor",
    "self",
    "ScalarSelf",
    "ScalarOther",
    "Tensor_hacked_twin",
];

/// `name` is without `torch.`.
pub(super) fn rule(name: &str) -> Option<Rule> {
    match name.strip_prefix("aten.") {
        Some(name) => aten(name).or_else(|| aten(&functional_name(name)?).map(|_| Rule::Many(by_name))),
        None if name == "operator" => Some(Rule::Many(by_name)),
        None => {
            python::rule(name).or_else(|| views::rule(name)).or_else(|| creation::rule(name)).or_else(|| match name {
                "prims.sqrt" => aten("sqrt"),
                _ => reductions::rule(name),
            })
        }
    }
}

/// `name` is without `torch_c.`. These only change how a value is typed.
pub(super) fn conversion_rule(name: &str) -> Option<Rule> {
    let (direction, kind) = name.split_once('_')?;
    (matches!(direction, "to" | "from") && matches!(kind, "builtin_tensor" | "i1" | "i64" | "f64"))
        .then_some(Rule::One(|site| site.operand(0)?.bitcast(site.dtype_or(site.operand(0)?.dtype()))))
}

fn without_operand_kinds(name: &str) -> &str {
    name.rsplit_once('.').filter(|(_, kinds)| OPERAND_KINDS.contains(kinds)).map_or(name, |(name, _)| name)
}

fn aten(name: &str) -> Option<Rule> {
    let name = without_operand_kinds(name);
    let families = [
        elementwise::rule,
        activations::rule,
        views::rule,
        contractions::rule,
        reductions::rule,
        norms::rule,
        indexing::rule,
        creation::rule,
        pools::rule,
        upsampling::rule,
        python::aten_rule,
    ];
    families.iter().find_map(|rule| rule(name))
}

/// `add.Tensor` for `add_.Tensor`.
fn functional_name(name: &str) -> Option<String> {
    let (base, overload) = name.split_at(name.find('.').unwrap_or(name.len()));
    Some(format!("{}{overload}", base.strip_suffix('_').filter(|base| !base.ends_with('_'))?))
}

/// For `torch.operator`, and for the in-place spellings.
fn by_name<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let name = if site.name() == "operator" { site.attr("name").text()? } else { site.name() };
    let name = name.strip_prefix("torch.").unwrap_or(name);
    let lacking = || Error::unsupported(format!("the operator {name}"));
    let Some(operator) = name.strip_prefix("aten.") else {
        return apply(site, rule(name).filter(|_| name.starts_with("prims.")).ok_or_else(lacking)?);
    };
    if let Some(rule) = aten(operator) {
        return apply(site, rule);
    }
    let rule = functional_name(operator).and_then(|name| aten(&name)).ok_or_else(lacking)?;
    if site.is_mutable(0) && !site.tracer.is_recording() && !is_unshared(site)? {
        return Err(Error::unsupported("changing a tensor that may have other users"));
    }
    Ok(vec![only(&apply(site, rule)?)?.convert(site.operand(0)?.dtype())?.into()])
}

/// Whether the first operand is a new tensor that only this op sees. Changing it is then the same as making another.
fn is_unshared(site: &Site<'_>) -> Result<bool> {
    let (module, Some(&tensor)) = (site.module, site.operand_ids().first()) else { return Ok(false) };
    let Owner::Op(maker) = module[tensor].owner() else { return Ok(false) };
    let name = str::from_utf8(module.name(maker)).unwrap_or_default();
    let is_new = name.strip_prefix("torch.aten.").map_or(name == "torch.copy.to_tensor", |name| {
        let name = without_operand_kinds(name);
        // The result of an earlier change has passed this test already.
        functional_name(name).is_some()
            || [elementwise::rule, contractions::rule, norms::rule, pools::rule].iter().any(|rule| rule(name).is_some())
                && name != "einsum"
    });
    site.tracer.spend(module.ops().len() as u64)?;
    let is_used_here_only = module.ops().all(|op| op == site.op || !module.operands(op).contains(&tensor));
    Ok(is_new && is_used_here_only && module[maker].parent == module[site.op].parent)
}

fn apply<'t>(site: &mut Site<'t>, rule: Rule) -> Result<Vec<Item<'t>>> {
    match rule {
        Rule::One(map) => Ok(vec![map(site)?.into()]),
        Rule::Many(map) => map(site),
        Rule::Skip => Ok(Vec::new()),
        _ => Err(Error::unsupported("this op")),
    }
}

/// For a result that most users drop, such as the indices of maxima: its arithmetic does not count as the op's.
fn uncounted<T>(site: &Site<'_>, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let counted = site.tracer.take_flops();
    let outcome = work();
    site.tracer.take_flops();
    site.tracer.add_flops(counted);
    outcome
}
