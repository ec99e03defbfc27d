//! The calls into cuBLAS, cuDNN and oneDNN that XLA makes of dot products, convolutions and softmax.

use unlower_tensor::{Dtype, Error, Result, Shape, Value};

use super::contraction::{contract, convolve};
use super::window::WindowLists;
use crate::attribute::Attr;
use crate::walk::Site;

/// `dtype` is that of the result.
pub(super) fn call<'t>(site: &Site<'t>, target: &str, dtype: Result<Dtype>) -> Result<Value<'t>> {
    let config = site.attr("backend_config");
    match target {
        "__cublas$gemm" | "__cublas$lt$matmul" => gemm(site, config.field("gemm_backend_config").or(config), dtype?),
        "__cudnn$convForward" => {
            let result = convolve(site, WindowLists::of(site)?, dtype?)?;
            scaled(
                result,
                config.field("cudnn_conv_backend_config").or(config).field("conv_result_scale").number_or(1.0)?,
            )
        }
        "__onednn$softmax" => {
            let x = site.operand(0)?;
            x.softmax(&[x.axis(config.field("onednn_softmax_config").field("softmax_axis").integer_or(0)?)?])
        }
        _ => Err(Error::unsupported(format!("the custom call `{target:.80}`"))),
    }
}

fn scaled(x: Value<'_>, factor: f64) -> Result<Value<'_>> {
    if factor == 1.0 { Ok(x) } else { x.mul(factor) }
}

/// JSON has a proto's 64-bit integers as strings.
fn axes(list: Attr<'_>) -> Result<Shape> {
    let axis = |item: Attr<'_>| item.text().ok().and_then(|text| text.parse().ok()).map_or_else(|| item.size(), Ok);
    list.sizes().or_else(|_| list.items()?.into_iter().map(axis).collect())
}

/// `activation(alpha · a · b + beta · c + bias)`
fn gemm<'t>(site: &Site<'t>, config: Attr<'t>, dtype: Dtype) -> Result<Value<'t>> {
    const FIELDS: [&str; 4] =
        ["lhs_batch_dimensions", "rhs_batch_dimensions", "lhs_contracting_dimensions", "rhs_contracting_dimensions"];
    let ([left, right], numbers) = (site.operands()?, config.field("dot_dimension_numbers"));
    if !numbers.is_present() || config.field("alpha_imag").number_or(0.0)? != 0.0 {
        return Err(Error::unsupported("this configuration of cuBLAS"));
    }
    let product = contract(&left, &right, FIELDS.map(|name| axes(numbers.field(name))), dtype)?;
    let mut result = scaled(product, config.field("alpha_real").number_or(0.0)?)?;
    let beta = config.field("beta").number_or(0.0)?;
    if beta != 0.0 {
        result = result.add(scaled(site.operand(2)?.convert(dtype)?, beta)?)?;
    }
    let epilogue = config.field("epilogue").text_or("DEFAULT")?;
    if epilogue.starts_with("BIAS") {
        // The bias runs along the axis that is fastest in memory.
        if !is_last_axis_fastest(site, result.rank())? {
            return Err(Error::unsupported("a bias for a result in this layout"));
        }
        result = result.add(site.operand(2 + usize::from(beta != 0.0))?.convert(dtype)?)?;
    }
    match epilogue {
        "DEFAULT" | "BIAS" => Ok(result),
        "RELU" | "BIAS_RELU" => result.max(0.0),
        "GELU" | "BIAS_GELU" => result.gelu(true),
        _ => Err(Error::unsupported("this epilogue of cuBLAS")),
    }
}

fn is_last_axis_fastest(site: &Site<'_>, rank: usize) -> Result<bool> {
    let (context, ty) = (&site.module.context, site.result_type(0)?);
    let first =
        if let unlower_ir::Type::Tuple(parts) = &context[context.plain_type(ty)] { parts.first() } else { None };
    Ok(super::layout::layout(context, *first.unwrap_or(&ty), rank)?.0.last().is_some_and(|&axis| axis + 1 == rank))
}
