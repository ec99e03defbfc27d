//! ONNX Runtime's attention operators, of the domain `com.microsoft`.

use unlower_tensor::{Comparison, Dtype, Error, Result, Value};

use super::attention::{after_past, join_heads, mix, rotate, scores, soft_cap, split_heads, within_reach};
use super::fused::{refuse_input, refuse_others};
use super::node::{plus, share};
use super::slicing::{chunks, pieces};
use crate::attribute::Attr;
use crate::item::{Item, items};
use crate::site::Rule::{self, Many, One};
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(match name.strip_prefix("com.microsoft.")? {
        "Attention" => One(projected),
        "MultiHeadAttention" => Many(multi_head),
        "GroupQueryAttention" => Many(group_query),
        "RotaryEmbedding" => One(rotary_embedding),
        _ => return None,
    })
}

fn three(parts: Vec<Value<'_>>) -> Result<[Value<'_>; 3]> {
    parts.try_into().map_err(|_| Error::invalid("expected a query, a key and a value"))
}

fn scale(site: &Site<'_>) -> Result<Option<f64>> {
    Ok(site.attr("scale").optional(Attr::number)?.filter(|&scale| scale != 0.0))
}

/// Input `mask` says which keys count, by their number or one by one. Input 5 is added to the scores.
fn attend<'t>(site: &Site<'t>, [query, key, value]: [&Value<'t>; 3], mask: usize) -> Result<Value<'t>> {
    let mut scores = plus(scores(query, key, scale(site)?)?, site.optional(5)?)?;
    let [batch, _, queries, keys] = scores.sizes()?;
    if let Some(mask) = site.optional(mask)? {
        let is_hidden = if mask.shape() == [batch] {
            site.tracer.iota(mask.dtype(), &[keys], 0)?.compare(Comparison::Ge, mask.reshape(&[batch, 1, 1, 1])?)?
        } else if mask.shape() == [batch, keys] {
            mask.unsqueeze(&[1, 2])?.compare(Comparison::Le, 0.0)?
        } else {
            return Err(Error::unsupported("a mask of this shape"));
        };
        let penalty = site.tracer.fill(scores.dtype(), &[], site.attr("mask_filter_value").number_or(-10000.0)?)?;
        scores = scores.add(is_hidden.select(&penalty, 0.0)?)?;
    }
    if site.attr("unidirectional").flag()? {
        let past = site.optional(6)?.map_or(Ok(0), |past| past.size(2))?;
        if past + queries != keys {
            return Err(Error::unsupported("a causal mask on keys of another length"));
        }
        scores = within_reach(site, scores, &site.tracer.integer(Dtype::I64, past as i64)?, [-1, 0])?;
    }
    join_heads(&mix(&scores.softmax(&[3])?, value)?)
}

fn projected<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    refuse_others(site, 6, &["num_heads", "scale", "mask_filter_value", "unidirectional", "qkv_hidden_sizes"])?;
    refuse_input(site, 4)?;
    let all = plus(site.operand(0)?.matmul(&site.operand(1)?)?, site.optional(2)?)?;
    let parts = match site.attr("qkv_hidden_sizes").optional(Attr::sizes)? {
        Some(widths) => pieces(&all, 2, &widths)?,
        None => chunks(&all, 2, 3, share(all.size(2)?, 3)?)?,
    };
    let [query, key, value] = three(parts)?.map(|part| split_heads(&part, site.attr("num_heads")));
    attend(site, [&query?, &key?, &value?], 3)
}

fn multi_head<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    refuse_others(site, 8, &["num_heads", "scale", "mask_filter_value", "unidirectional"])?;
    if site.optional(2)?.is_none() || site.operand(1)?.rank() != 3 || site.result_count() > 3 {
        return Err(Error::unsupported("packed inputs, keys in heads, or an output of scores"));
    }
    let mut parts: [Value<'t>; 3] = site.operands()?;
    if let Some(bias) = site.optional(3)? {
        let widths: Vec<usize> = parts.iter().map(|part| part.size(2)).collect::<Result<_>>()?;
        for (part, bias) in parts.iter_mut().zip(pieces(&bias, 0, &widths)?) {
            *part = part.add(bias)?;
        }
    }
    let [query, key, value] = parts.map(|part| split_heads(&part, site.attr("num_heads")));
    let (key, value) = (after_past(site.optional(6)?, key?)?, after_past(site.optional(7)?, value?)?);
    Ok(items([attend(site, [&query?, &key, &value], 4)?, key, value]))
}

/// Inputs `tables` and the next are the cosines and sines for each position.
fn rotate_at<'t>(
    site: &Site<'t>,
    x: &Value<'t>,
    positions: &Value<'t>,
    tables: usize,
    flag: &'static str,
) -> Result<Value<'t>> {
    let [cos, sin] = [tables, tables + 1].map(|input| site.operand(input)?.take(0, positions));
    rotate(x, &cos?, &sin?, site.attr(flag).flag()?)
}

fn group_query<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let known =
        ["num_heads", "kv_num_heads", "scale", "softcap", "local_window_size", "do_rotary", "rotary_interleaved"];
    // Its default is not 0.
    let smooth = (site.attr("smooth_softmax").integer_or(0)? == -1).then_some("smooth_softmax");
    refuse_others(site, 9, &known.into_iter().chain(smooth).collect::<Vec<_>>())?;
    let (heads, shared) = (site.attr("num_heads"), site.attr("kv_num_heads"));
    let [mut query, mut key, value] = match site.optional(1)? {
        Some(key) => [
            split_heads(&site.operand(0)?, heads)?,
            split_heads(&key, shared)?,
            split_heads(&site.operand(2)?, shared)?,
        ],
        None => {
            let (all, counts) = (site.operand(0)?, [heads.size()?, shared.size()?, shared.size()?]);
            let ([batch, length, width], total) = (all.sizes()?, counts.into_iter().fold(0, usize::saturating_add));
            let all = all.reshape(&[batch, length, total, share(width, total)?])?.transpose(&[0, 2, 1, 3])?;
            three(pieces(&all, 1, &counts)?)?
        }
    };
    let (past, length) = (site.optional(3)?.map_or(Ok(0), |past| past.size(2))?, query.size(2)?);
    let ends = if site.tracer.is_recording() { Vec::new() } else { site.operand(5)?.integers()? };
    if ends.iter().any(|&end| end != (past + length) as i64 - 1) {
        return Err(Error::unsupported("a cache with unused room"));
    }
    let offset = site.tracer.integer(Dtype::I64, past as i64)?;
    if site.attr("do_rotary").flag()? {
        let positions = site.tracer.iota(Dtype::I64, &[1, length], 1)?.add(&offset)?;
        query = rotate_at(site, &query, &positions, 7, "rotary_interleaved")?;
        key = rotate_at(site, &key, &positions, 7, "rotary_interleaved")?;
    }
    let (key, value) = (after_past(site.optional(3)?, key)?, after_past(site.optional(4)?, value)?);
    let scores = soft_cap(site, &scores(&query, &key, scale(site)?)?)?;
    let before = site.attr("local_window_size").integer_or(-1)?.saturating_sub(1);
    let weights = within_reach(site, scores, &offset, [before, 0])?.softmax(&[3])?;
    Ok(items([join_heads(&mix(&weights, &value)?)?, key, value]))
}

fn rotary_embedding<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    refuse_others(site, 4, &["interleaved", "num_heads", "rotary_embedding_dim", "scale"])?;
    let [input, positions, cos] = site.operands()?;
    let (width, stated) = (2 * cos.size(1)?, site.attr("rotary_embedding_dim").integer_or(0)?);
    if site.attr("scale").number_or(1.0)? != 1.0 || ![0, width as i64].contains(&stated) {
        return Err(Error::unsupported("a scale, or tables of another width,"));
    }
    let x = match *input.shape() {
        [batch, length, hidden] if stated == 0 => {
            input.reshape(&[batch, length, share(hidden, width)?, width])?.transpose(&[0, 2, 1, 3])?
        }
        _ => split_heads(&input, site.attr("num_heads"))?,
    };
    // A single position is that of the first token.
    let positions = match positions.count() {
        1 => site.tracer.iota(positions.dtype(), &[1, x.size(2)?], 1)?.add(positions.reshape(&[])?)?,
        _ => positions,
    };
    let y = rotate_at(site, &x, &positions, 2, "interleaved")?;
    if input.rank() == 3 { join_heads(&y) } else { Ok(y) }
}
