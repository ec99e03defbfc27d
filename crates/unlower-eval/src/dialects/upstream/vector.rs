//! The simple ops of the `vector` dialect. A vector is a tensor.

use unlower_tensor::{Binary, Dtype, Error, Result, Shape, Value};

use super::operands::Mixed;
use super::tensor::from_elements;
use crate::site::Rule;
use crate::walk::Site;

pub(super) fn rule(op: &str) -> Option<Rule> {
    Some(match op {
        "broadcast" | "splat" => Rule::One(|site| site.operand(0)?.broadcast_to(&fixed_shape(site)?)),
        "shape_cast" => Rule::One(|site| site.operand(0)?.reshape(&fixed_shape(site)?)),
        "step" => Rule::One(|site| site.tracer.iota(Dtype::I64, &fixed_shape(site)?, 0)),
        "from_elements" => Rule::One(from_elements),
        "transpose" => {
            Rule::One(|site| site.operand(0)?.transpose(&site.attr("permutation").or(site.attr("transp")).sizes()?))
        }
        "fma" => super::math::rule(op)?,
        "extract" => Rule::One(|site| {
            let name = if site.attr("position").is_present() { "position" } else { "static_position" };
            let (source, indices) = (site.operand(0)?, Mixed::from_operand(site, 1).values(name)?);
            if indices.is_empty() { Ok(source) } else { source.gather(&indices) }
        }),
        "reduction" => Rule::One(|site| reduce(site, &[0])),
        "multi_reduction" => Rule::One(|site| reduce(site, &site.attr("reduction_dims").sizes()?)),
        _ => return None,
    })
}

fn fixed_shape(site: &Site<'_>) -> Result<Shape> {
    match &site.module.context[site.result_type(0)?] {
        unlower_ir::Type::Vector { scalable, .. } if scalable.contains(&true) => {
            Err(Error::unsupported("a scalable vector"))
        }
        _ => site.result_shape(),
    }
}

fn reduce<'t>(site: &Site<'t>, axes: &[usize]) -> Result<Value<'t>> {
    let source = site.operand(0)?;
    let op = match (site.attr("kind").text()?, source.dtype() == Dtype::Bool) {
        ("add", false) => Binary::Add,
        ("maxsi" | "maximumf", false) => Binary::Max,
        ("minsi" | "minimumf", false) => Binary::Min,
        ("mul", _) => Binary::Mul,
        ("and", _) => Binary::And,
        ("or", _) => Binary::Or,
        ("xor" | "add", _) => Binary::Xor,
        _ => return Err(Error::unsupported("this kind of reduction")),
    };
    let total = source.reduce(op, axes)?;
    match site.optional(1)? {
        Some(start) => total.continuing(op, &start, source.count() / total.count().max(1)),
        None => Ok(total),
    }
}
