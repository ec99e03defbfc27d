//! Attention and rotary embeddings.

use unlower_tensor::{Binary, Comparison, Dtype, Error, Result, Value, ensure};

use super::making::diagonals;
use super::node::{element_type, scaled, share, unknown_mode};
use super::slicing::pad_axis;
use crate::attribute::Attr;
use crate::item::{Item, items};
use crate::site::Rule::{self, Many, One};
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "Attention" => Many(attention),
        "RotaryEmbedding" => One(rotary_embedding),
        _ => return None,
    })
}

/// `[batch, heads, sequence, size]`, from that or from `[batch, sequence, heads · size]`.
pub(super) fn split_heads<'t>(x: &Value<'t>, heads: Attr<'_>) -> Result<Value<'t>> {
    if x.rank() == 4 {
        return Ok(x.clone());
    }
    let ([batch, length, hidden], heads) = (x.sizes()?, heads.size()?);
    x.reshape(&[batch, length, heads, share(hidden, heads)?])?.transpose(&[0, 2, 1, 3])
}

pub(super) fn join_heads<'t>(x: &Value<'t>) -> Result<Value<'t>> {
    let [batch, heads, length, size] = x.sizes()?;
    x.transpose(&[0, 2, 1, 3])?.reshape(&[batch, length, heads * size])
}

/// Keys or values, with each head repeated for the query heads that share it.
fn repeat_heads<'t>(x: &Value<'t>, heads: usize) -> Result<Value<'t>> {
    let [batch, own, length, size] = x.sizes()?;
    if own == heads {
        return Ok(x.clone());
    }
    x.broadcast(&[batch, own, share(heads, own)?, length, size], &[0, 1, 3, 4])?.reshape(&[batch, heads, length, size])
}

pub(super) fn after_past<'t>(past: Option<Value<'t>>, new: Value<'t>) -> Result<Value<'t>> {
    past.map_or(Ok(new.clone()), |past| Value::concat(&[past, new], 2))
}

pub(super) fn scores<'t>(query: &Value<'t>, key: &Value<'t>, scale: Option<f64>) -> Result<Value<'t>> {
    let [_, heads, _, size] = query.sizes()?;
    let products = query.contract(&repeat_heads(key, heads)?, [&[0, 1], &[0, 1]], [&[3], &[3]], query.dtype())?;
    scaled(products, scale.unwrap_or(1.0 / (size as f64).sqrt()))
}

pub(super) fn soft_cap<'t>(site: &Site<'t>, scores: &Value<'t>) -> Result<Value<'t>> {
    let cap = site.attr("softcap").number_or(0.0)?;
    if cap > 0.0 { scores.div(cap)?.tanh()?.mul(cap) } else { Ok(scores.clone()) }
}

/// Lets each query see only the keys from `before` places before its own to `after` places after it; a negative number
/// sets no limit. The first query stands at key number `offset`.
pub(super) fn within_reach<'t>(
    site: &Site<'t>,
    mut scores: Value<'t>,
    offset: &Value<'t>,
    [before, after]: [i64; 2],
) -> Result<Value<'t>> {
    let [_, _, queries, keys] = scores.sizes()?;
    for (reach, side, sign) in [(before, Comparison::Ge, -1), (after, Comparison::Le, 1)] {
        if reach >= 0 {
            let is_seen = diagonals(site, [queries, keys], sign * reach)?.compare(side, offset)?;
            scores = is_seen.select(&scores, f64::NEG_INFINITY)?;
        }
    }
    Ok(scores)
}

pub(super) fn mix<'t>(weights: &Value<'t>, value: &Value<'t>) -> Result<Value<'t>> {
    weights.matmul(&repeat_heads(value, weights.size(1)?)?)
}

fn masked<'t>(site: &Site<'t>, scores: &Value<'t>) -> Result<Value<'t>> {
    let ([batch, _, queries, keys], mut scores) = (scores.sizes()?, scores.clone());
    if let Some(mask) = site.optional(3)? {
        let (last, is_boolean) = (mask.axis(-1)?, mask.dtype() == Dtype::Bool);
        let mask = if is_boolean { mask } else { mask.convert(scores.dtype())? };
        let missing = keys.saturating_sub(mask.size(last)?) as i64;
        let mask = pad_axis(&mask, if is_boolean { 0.0 } else { f64::NEG_INFINITY }, last, 0, missing)?;
        scores = if is_boolean { mask.select(&scores, f64::NEG_INFINITY)? } else { scores.add(mask)? };
    }
    let offset = match site.optional(6)? {
        Some(lengths) => {
            ensure(site.optional(4)?.is_none(), "it has both a past and the lengths of a cache")?;
            let lengths = lengths.reshape(&[batch, 1, 1, 1])?;
            let is_filled = site.tracer.iota(Dtype::I64, &[keys], 0)?.compare(Comparison::Lt, &lengths)?;
            scores = is_filled.select(&scores, f64::NEG_INFINITY)?;
            lengths.sub(queries as f64)?
        }
        None => site.tracer.integer(Dtype::I64, site.optional(4)?.map_or(Ok(0), |past| past.size(2))? as i64)?,
    };
    let after = if site.attr("is_causal").flag()? { 0 } else { site.attr("right_window_size").integer_or(-1)? };
    within_reach(site, scores, &offset, [site.attr("left_window_size").integer_or(-1)?, after])
}

fn attention<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let [query, key, value] = site.operands()?;
    let key = after_past(site.optional(4)?, split_heads(&key, site.attr("kv_num_heads"))?)?;
    let value = after_past(site.optional(5)?, split_heads(&value, site.attr("kv_num_heads"))?)?;
    let raw =
        scores(&split_heads(&query, site.attr("q_num_heads"))?, &key, site.attr("scale").optional(Attr::number)?)?;
    let capped = soft_cap(site, &raw)?;
    let masked = masked(site, &capped)?;
    let precision = element_type(site.attr("softmax_precision"))?.unwrap_or(query.dtype());
    let mut weights = masked.convert(precision)?.softmax(&[3])?.convert(query.dtype())?;
    // A query that sees no key gets zeros. A recording leaves that out, so that the softmax feeds the product.
    if !site.tracer.is_recording() {
        let sees_any = masked.compare(Comparison::Ne, f64::NEG_INFINITY)?.reduce_keeping(Binary::Or, &[3])?;
        weights = sees_any.select(&weights, 0.0)?;
    }
    let y = mix(&weights, &value.convert(query.dtype())?)?;
    let shown = match site.attr("qk_matmul_output_mode").integer_or(0)? {
        0 => raw,
        1 => capped,
        2 => masked,
        3 => weights,
        other => return Err(unknown_mode("qk_matmul_output_mode", other)),
    };
    Ok(items([if query.rank() == 3 { join_heads(&y)? } else { y }, key, value, shown]))
}

/// Turns pairs of `[batch, heads, sequence, size]`, as many as `cos` and `sin`, `[batch, sequence, pairs]`, have.
pub(super) fn rotate<'t>(x: &Value<'t>, cos: &Value<'t>, sin: &Value<'t>, is_interleaved: bool) -> Result<Value<'t>> {
    let ([batch, heads, length, size], [_, _, pairs]) = (x.sizes()?, cos.sizes()?);
    let rest = size.checked_sub(2 * pairs).ok_or(Error::invalid("it turns more than a head"))?;
    let (cos, sin) = (cos.unsqueeze(&[1])?, sin.unsqueeze(&[1])?);
    let (partner, step) = if is_interleaved { (1, 2) } else { (pairs as i64, 1) };
    let (a, b) = (x.slice_axis(3, 0, pairs, step)?, x.slice_axis(3, partner, pairs, step)?);
    let (first, second) = (a.mul(&cos)?.sub(b.mul(&sin)?)?, b.mul(&cos)?.add(a.mul(&sin)?)?);
    let turned = match is_interleaved {
        true => Value::concat(&[first.unsqueeze(&[4])?, second.unsqueeze(&[4])?], 4)?,
        false => Value::concat(&[first, second], 3)?,
    };
    let turned = turned.reshape(&[batch, heads, length, 2 * pairs])?;
    if rest == 0 { Ok(turned) } else { Value::concat(&[turned, x.slice_axis(3, 2 * pairs as i64, rest, 1)?], 3) }
}

fn rotary_embedding<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let input = site.operand(0)?;
    let x = split_heads(&input, site.attr("num_heads"))?;
    let width = site.attr("rotary_embedding_dim").optional(Attr::size)?.filter(|&width| width > 0);
    let pairs = share(width.unwrap_or(x.size(3)?), 2)?;
    let table = |input| {
        let table = site.operand(input)?;
        site.optional(3)?.map_or(Ok(table.clone()), |positions| table.take(0, &positions))?.slice_axis(2, 0, pairs, 1)
    };
    let y = rotate(&x, &table(1)?, &table(2)?, site.attr("interleaved").flag()?)?;
    if input.rank() == 3 { join_heads(&y) } else { Ok(y) }
}
