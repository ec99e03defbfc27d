//! Constants, and tensors that are made from a shape.

use std::f64::consts::TAU;

use unlower_ir::Attribute;
use unlower_tensor::{Class, Comparison, Dtype, Error, Result, Tensor, Ty, Unary, Value, ensure};

use super::node::{element_type, opset, stashed};
use crate::attribute::sizes;
use crate::item::Item;
use crate::site::Rule::{self, Many, One};
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "initializer" | "Constant" => One(constant),
        // onnx-mlir has the second name, and the next op.
        "none" | "NoValue" => Many(|_| Ok(vec![Item::Nothing])),
        "EntryPoint" => Rule::Skip,
        "Shape" => One(shape),
        "Size" => One(|site| site.tracer.integer(Dtype::I64, site.operand(0)?.count() as i64)),
        "ConstantOfShape" => One(constant_of_shape),
        "Range" => One(range),
        "EyeLike" => One(eye),
        "HannWindow" => One(|site| cosine_window(site, &[0.5, -0.5])),
        "BlackmanWindow" => One(|site| cosine_window(site, &[0.42, -0.5, 0.08])),
        "HammingWindow" => One(|site| {
            let (alpha, beta) = if opset(site) < 29 { (25.0 / 46.0, 21.0 / 46.0) } else { (0.54, 0.46) };
            cosine_window(site, &[site.attr("alpha").number_or(alpha)?, -site.attr("beta").number_or(beta)?])
        }),
        "Bernoulli" | "RandomNormalLike" | "RandomUniformLike" => One(|site| random(site, site.operand(0)?.ty())),
        "RandomNormal" | "RandomUniform" => {
            One(|site| random(site, &*Ty::new(Dtype::F32, &site.attr("shape").sizes()?)?))
        }
        _ => return None,
    })
}

fn constant<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let single = ["value", "sparse_value", "value_int", "value_float"].into_iter().map(|name| site.attr(name));
    if let Some(value) = single.into_iter().find(|value| value.is_present()) {
        return match value.plain() {
            Some(Attribute::DenseStrings { .. }) => Err(Error::unsupported("a tensor of strings")),
            _ => site.constant(value),
        };
    }
    if site.attr("value_ints").is_present() {
        let integers = site.attr("value_ints").integers()?;
        site.tracer.spend(integers.len() as u64 / 8)?;
        return site.tracer.integers(Dtype::I64, &[integers.len()], &integers);
    }
    if site.attr("value_floats").is_present() {
        let numbers = site.attr("value_floats").numbers()?;
        site.tracer.spend(numbers.len() as u64 / 8)?;
        return site.tracer.tensor(Tensor::from_numbers(Ty::new(Dtype::F32, &[numbers.len()])?, numbers)?);
    }
    Err(Error::unsupported("a constant that is not of numbers"))
}

fn shape<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let x = site.operand(0)?;
    let rank = x.rank() as i64;
    let place = |name, default| {
        site.attr(name).integer_or(default).map(|at| if at < 0 { at + rank } else { at }.clamp(0, rank) as usize)
    };
    let kept = x.shape().get(place("start", 0)?..place("end", rank)?).unwrap_or_default();
    site.tracer.integers(Dtype::I64, &[kept.len()], &kept.iter().map(|&size| size as i64).collect::<Vec<_>>())
}

fn constant_of_shape<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let shape = sizes(&site.operand(0)?.integers()?)?;
    match site.attr("value") {
        value if value.is_present() => site.constant(value)?.reshape(&[])?.broadcast_to(&shape),
        _ => site.tracer.fill(Dtype::F32, &shape, 0.0),
    }
}

fn range<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let [start, limit, step] = site.operands()?;
    let dtype = start.dtype();
    ensure(step.number()? != 0.0, "its step is 0")?;
    let count = if dtype.is_float() {
        ((limit.number()? - start.number()?) / step.number()?).ceil() as usize
    } else {
        let (span, step) = (i128::from(limit.integer()?) - i128::from(start.integer()?), i128::from(step.integer()?));
        (span + step - step.signum()).checked_div(step).unwrap_or(0).max(0) as usize
    };
    let scalar = |x: &Value<'t>| if dtype.is_float() && dtype.width() < 32 { stashed(site, x) } else { Ok(x.clone()) };
    let (start, step) = (scalar(&start.reshape(&[])?)?, scalar(&step.reshape(&[])?)?);
    let numbers = site.tracer.iota(start.dtype(), &[count], 0)?;
    let numbers = if step.number()? == 1.0 { numbers } else { numbers.mul(step)? };
    if start.number()? == 0.0 { numbers } else { numbers.add(start)? }.convert(dtype)
}

/// For each element of a matrix: how far it is above the diagonal, less `offset`.
pub(super) fn diagonals<'t>(site: &Site<'t>, shape: [usize; 2], offset: i64) -> Result<Value<'t>> {
    let [rows, columns] = [0, 1].map(|axis| site.tracer.iota(Dtype::I64, &shape, axis));
    let diagonals = columns?.sub(rows?)?;
    if offset == 0 { Ok(diagonals) } else { diagonals.sub(offset.clamp(-1 << 53, 1 << 53) as f64) }
}

fn eye<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let x = site.operand(0)?;
    let is_on = diagonals(site, x.sizes()?, site.attr("k").integer_or(0)?)?.compare(Comparison::Eq, 0.0)?;
    is_on.convert(element_type(site.attr("dtype"))?.unwrap_or(x.dtype()))
}

/// `Σ weights[k] · cos(2πkn / period)`
fn cosine_window<'t>(site: &Site<'t>, weights: &[f64]) -> Result<Value<'t>> {
    let size = usize::try_from(site.operand(0)?.integer()?).map_err(|_| Error::invalid("its size is negative"))?;
    let period = size as f64 - f64::from(site.attr("periodic").integer_or(1)? == 0);
    let angles = site.tracer.iota(Dtype::F32, &[size], 0)?.mul(TAU)?.div(period)?;
    let first = angles.filled(weights.first().copied().unwrap_or(0.0))?;
    let window = weights.iter().enumerate().skip(1).try_fold(first, |sum, (harmonic, &weight)| {
        sum.add(angles.mul(harmonic as f64)?.unary(Unary::Cos)?.mul(weight)?)
    })?;
    let dtype = element_type(site.attr("output_datatype"))?.unwrap_or(Dtype::F32);
    window.convert(dtype)
}

fn random<'t>(site: &Site<'t>, like: &Ty) -> Result<Value<'t>> {
    if !site.tracer.is_recording() {
        return Err(Error::unsupported("drawing random numbers"));
    }
    let dtype = element_type(site.attr("dtype"))?.unwrap_or(like.dtype);
    let operands = site.operands_from(0)?;
    site.tracer.opaque(Class::Elementwise, &operands.iter().collect::<Vec<_>>(), Ty::new(dtype, &like.shape)?)
}
