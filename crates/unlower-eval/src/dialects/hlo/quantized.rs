//! Arithmetic on a quantised type is that of the real numbers which it stands for, quantised again.

use unlower_ir::{Context, Quantized, Scheme, Type, TypeId};
use unlower_tensor::{Dtype, Error, Result, Tensor, Ty, Unary, Value};

use crate::item::dtype_of;
use crate::walk::Site;

pub(super) fn quantization(context: &Context, ty: TypeId) -> Option<&Quantized> {
    let element = context[context.plain_type(ty)].element()?;
    if let Type::Quantized(quantized) = &context[context.plain_type(element)] { Some(quantized) } else { None }
}

fn of_result<'t>(site: &Site<'t>) -> Option<&'t Quantized> {
    quantization(&site.module.context, site.result_type(0).ok()?)
}

fn expressed(site: &Site<'_>, quantized: &Quantized) -> Dtype {
    quantized.expressed.map_or(Dtype::F32, |ty| dtype_of(&site.module.context, ty))
}

/// The element type in which the result is computed.
pub(super) fn real_dtype(site: &Site<'_>) -> Result<Dtype> {
    of_result(site).map_or_else(|| site.result_dtype(), |quantized| Ok(expressed(site, quantized)))
}

/// For ops that would otherwise compute with what is stored.
pub(super) fn refuse_quantized(site: &Site<'_>) -> Result<()> {
    let module = site.module;
    let mut values = site.operand_ids().iter().copied().chain(module.results(site.op));
    match values.any(|id| quantization(&module.context, module[id].ty).is_some()) {
        true => Err(Error::unsupported("a quantised type here")),
        false => Ok(()),
    }
}

/// An operand, dequantised if it is quantised.
pub(super) fn real<'t>(site: &Site<'t>, index: usize) -> Result<Value<'t>> {
    let (module, value) = (site.module, site.operand(index)?);
    let Some(quantized) = site.operand_ids().get(index).and_then(|&id| quantization(&module.context, module[id].ty))
    else {
        return Ok(value);
    };
    let dtype = expressed(site, quantized);
    let (scale, zero_point) = parameters(quantized, &value, dtype)?;
    let centred = match zero_point {
        Some(zero_point) => value.convert(zero_point.dtype())?.sub(zero_point)?,
        None => value,
    };
    centred.convert(dtype)?.mul(scale)
}

/// `value` as the op's result, quantised if that is.
pub(super) fn stored<'t>(site: &Site<'t>, value: Value<'t>) -> Result<Value<'t>> {
    let Some(quantized) = of_result(site) else {
        return Ok(value);
    };
    let dtype = expressed(site, quantized);
    let (scale, zero_point) = parameters(quantized, &value, dtype)?;
    let mut steps = value.convert(dtype)?.div(scale)?;
    if let Some(zero_point) = zero_point {
        steps = steps.add(zero_point.convert(dtype)?)?;
    }
    let (least, greatest) = quantized.range;
    steps.clamp(least as f64, greatest as f64)?.unary(Unary::RoundEven)?.convert(site.result_dtype()?)
}

/// The scales, and the zero points unless all are 0. They broadcast to `like`.
fn parameters<'t>(quantized: &Quantized, like: &Value<'t>, dtype: Dtype) -> Result<(Value<'t>, Option<Value<'t>>)> {
    let (tracer, count) = (like.tracer(), quantized.scales.len());
    let (shape, places): (&[usize], &[usize]) = match quantized.scheme {
        Scheme::PerTensor => (&[], &[]),
        Scheme::PerAxis(axis) => (&[count], &[axis as usize]),
        _ => return Err(Error::unsupported("this scheme of quantisation")),
    };
    tracer.spend(count as u64 / 64)?;
    let scales = Tensor::from_numbers(Ty::new(dtype, shape)?, quantized.scales.iter().copied().map(f64::from_bits))?;
    let wide = if like.dtype().width() < 32 { Dtype::I32 } else { Dtype::I64 };
    let zero_points = || tracer.integers(wide, shape, &quantized.zero_points)?.broadcast(like.shape(), places);
    Ok((
        tracer.tensor(scales)?.broadcast(like.shape(), places)?,
        quantized.zero_points.iter().any(|&zero| zero != 0).then(zero_points).transpose()?,
    ))
}
