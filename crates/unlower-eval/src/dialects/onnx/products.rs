//! Matrix products.

use unlower_tensor::{Error, Result, Value};

use super::node::{plus, scaled};
use crate::dialects::einsum::einsum;
use crate::site::Rule::{self, One};
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(One(match name {
        "MatMul" => |site| site.operand(0)?.matmul(&site.operand(1)?),
        "Gemm" => gemm,
        "GroupedMatMul" => grouped,
        "Einsum" => |site| einsum(site.attr("equation").text()?, &site.operands_from(0)?),
        _ => return None,
    }))
}

/// An operand, with its last two axes swapped if the attribute `flag` says so.
pub(super) fn oriented<'t>(site: &Site<'t>, input: usize, flag: &'static str) -> Result<Value<'t>> {
    let x = site.operand(input)?;
    if site.attr(flag).flag()? && x.rank() > 1 { x.move_axes(&[], &[x.rank() - 2]) } else { Ok(x) }
}

fn gemm<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let product = oriented(site, 0, "transA")?.matmul(&oriented(site, 1, "transB")?)?;
    let (alpha, beta) = (site.attr("alpha").number_or(1.0)?, site.attr("beta").number_or(1.0)?);
    if !product.dtype().is_float() && (alpha.fract() != 0.0 || beta.fract() != 0.0) {
        return Err(Error::unsupported("a fractional factor on integers"));
    }
    let bias = site.optional(2)?.filter(|_| beta != 0.0).map(|bias| scaled(bias, beta)).transpose()?;
    plus(scaled(product, alpha)?, bias)
}

fn grouped<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let [x, weights, groups] = site.operands()?;
    let summed = if site.attr("transB").flag()? { 3 } else { 2 };
    let product = x.contract(&weights.take(0, &groups)?, [&[0], &[0]], [&[1], &[summed]], x.dtype())?;
    plus(product, site.optional(3)?.map(|bias| bias.take(0, &groups)).transpose()?)
}
