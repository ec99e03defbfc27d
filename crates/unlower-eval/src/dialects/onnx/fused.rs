//! ONNX Runtime's fused operators, of the domain `com.microsoft`, which optimised transformers are made of.

use unlower_tensor::{Binary, Dtype, Error, Result, Value, ensure};

use super::arithmetic::swish;
use super::node::{plus, scaled, share};
use super::normalization::standardize;
use super::products::oriented;
use crate::item::{Item, items};
use crate::site::Rule::{self, Many, One};
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(match name.strip_prefix("com.microsoft.")? {
        "Gelu" | "BiasGelu" => One(|site| plus(site.operand(0)?, site.optional(1)?)?.gelu(false)),
        "FastGelu" => One(|site| plus(site.operand(0)?, site.optional(1)?)?.gelu(true)),
        "QuickGelu" => One(|site| swish(&site.operand(0)?, site.attr("alpha").number_or(1.702f32.into())?)),
        "FusedMatMul" => One(|site| {
            refuse_others(site, 2, &["alpha", "transA", "transB"])?;
            let product = oriented(site, 0, "transA")?.matmul(&oriented(site, 1, "transB")?)?;
            scaled(product, site.attr("alpha").number_or(1.0)?)
        }),
        "MatMulNBits" => One(packed_product),
        "SkipLayerNormalization" => Many(|site| {
            let sum = residual_sum(site, 4)?;
            Ok(with_sum(layer_norm(site, &sum, 2)?, sum))
        }),
        "SkipSimplifiedLayerNormalization" => Many(|site| {
            let sum = residual_sum(site, 3)?;
            let wide = sum.convert(Dtype::F32)?;
            let standard = wide.mul(wide.inverse_rms(&[wide.axis(-1)?], epsilon(site)?)?)?;
            Ok(with_sum(standard.convert(sum.dtype())?.mul(site.operand(2)?)?, sum))
        }),
        "EmbedLayerNormalization" => Many(embed),
        _ => return None,
    })
}

/// These operators gain inputs and attributes without a new version. One that is absent or 0 changes nothing.
pub(super) fn refuse_others(site: &Site<'_>, inputs: usize, attributes: &[&str]) -> Result<()> {
    for input in inputs..site.operand_ids().len() {
        refuse_input(site, input)?;
    }
    let context = &site.module.context;
    for (name, value) in site.module.attributes(site.op) {
        let name = context.text(name);
        if !name.starts_with("onnx") && !attributes.contains(&&*name) && context.as_integer(value) != Some(0) {
            return Err(Error::unsupported(format!("`{name}`")));
        }
    }
    Ok(())
}

pub(super) fn refuse_input(site: &Site<'_>, input: usize) -> Result<()> {
    site.optional(input)?.map_or(Ok(()), |_| Err(Error::unsupported(format!("input {input}"))))
}

fn epsilon(site: &Site<'_>) -> Result<f64> {
    site.attr("epsilon").number_or(1e-12f32.into())
}

/// The scale is input number `scale`, and the bias is the next.
fn layer_norm<'t>(site: &Site<'t>, x: &Value<'t>, scale: usize) -> Result<Value<'t>> {
    let standard = standardize(&x.convert(Dtype::F32)?, &[x.axis(-1)?], epsilon(site)?)?.standard;
    plus(standard.convert(x.dtype())?.mul(site.operand(scale)?)?, site.optional(scale + 1)?)
}

fn residual_sum<'t>(site: &Site<'t>, bias: usize) -> Result<Value<'t>> {
    plus(site.operand(0)?.add(site.operand(1)?)?, site.optional(bias)?)
}

/// The two outputs between these are for training, and the runtime does not write them.
fn with_sum<'t>(y: Value<'t>, sum: Value<'t>) -> Vec<Item<'t>> {
    vec![y.into(), Item::Nothing, Item::Nothing, sum.into()]
}

fn embed<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let tokens = site.operand(0)?;
    let [batch, length] = tokens.sizes()?;
    let positions = match site.optional(8)? {
        Some(positions) => site.operand(3)?.take(0, &positions)?,
        None => site.operand(3)?.slice_axis(0, 0, length, 1)?,
    };
    let segments = site.optional(1)?.map(|segments| site.operand(4)?.take(0, &segments)).transpose()?;
    let sum = plus(site.operand(2)?.take(0, &tokens)?.add(positions)?, segments)?;
    let lengths = match site.optional(7)? {
        Some(mask) => mask.reduce(Binary::Add, &[1])?,
        None => site.tracer.fill(Dtype::I32, &[batch], 0.0)?,
    };
    Ok(items([layer_norm(site, &sum, 5)?, lengths, sum]))
}

/// The fields of `bits` each in a tensor of bytes, lowest first, in `rows` rows.
fn unpack<'t>(bytes: &Value<'t>, rows: usize, bits: usize) -> Result<Value<'t>> {
    ensure(bytes.dtype() == Dtype::unsigned(8), "packed numbers are not bytes")?;
    let length = share(bytes.count(), rows)?;
    let shifts = bytes.tracer().iota(bytes.dtype(), &[8 / bits], 0)?.mul(bits as f64)?;
    let fields = bytes.reshape(&[rows, length, 1])?.binary(Binary::ShiftRightLogical, shifts)?;
    fields.and(f64::from((1 << bits) - 1))?.reshape(&[rows, length * (8 / bits)])
}

/// The weights have a row for each output, in blocks that each have a scale and a zero point.
fn packed_product<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    // `accuracy_level` lets the runtime quantise the other operand too, which the bounds do not cover.
    refuse_others(site, 6, &["K", "N", "bits", "block_size", "accuracy_level"])?;
    refuse_input(site, 4)?;
    if !site.tracer.is_recording() && site.attr("accuracy_level").integer_or(0)? > 1 {
        return Err(Error::unsupported("an `accuracy_level` above 1"));
    }
    let [x, packed, scales] = site.operands()?;
    let (rows, block) = (site.attr("N").size()?, site.attr("block_size").size()?);
    let bits = site.attr("bits").integer_or(4)? as usize;
    if ![2, 4, 8].contains(&bits) {
        return Err(Error::unsupported("this number of bits"));
    }
    let blocks = share(scales.count(), rows)?;
    let steps = unpack(&packed, rows, bits)?.reshape(&[rows, blocks, block])?.convert(x.dtype())?;
    let zeros = match site.optional(3)? {
        Some(zeros) if zeros.dtype().is_float() => zeros,
        Some(zeros) => unpack(&zeros, rows, bits)?.slice_axis(1, 0, blocks, 1)?.convert(x.dtype())?,
        None => scales.filled(f64::from(1 << (bits - 1)))?,
    };
    let weights = steps.sub(zeros.reshape(&[rows, blocks, 1])?)?.mul(scales.reshape(&[rows, blocks, 1])?)?;
    let weights = weights.reshape(&[rows, blocks * block])?.slice_axis(1, 0, site.attr("K").size()?, 1)?;
    plus(x.contract(&weights, [&[], &[]], [&[x.axis(-1)?], &[1]], x.dtype())?, site.optional(5)?)
}
