//! Casts.

use unlower_ir::FloatKind;
use unlower_tensor::{Comparison, Dtype, Error, Result, Value};

use super::node::{element_type, largest, opset, required};
use crate::site::Rule::{self, One};
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(One(match name {
        "Cast" => |site| cast(site, &site.operand(0)?, required(element_type(site.attr("to"))?, "to")?),
        "CastLike" => |site| cast(site, &site.operand(0)?, site.operand(1)?.dtype()),
        "BitCast" => bitcast,
        _ => return None,
    }))
}

pub(super) fn cast<'t>(site: &Site<'t>, x: &Value<'t>, dtype: Dtype) -> Result<Value<'t>> {
    match dtype {
        _ if dtype == x.dtype() => Ok(x.clone()),
        Dtype::Float(FloatKind::F8E8M0FNU) => Err(Error::unsupported("rounding to f8E8M0FNU")),
        Dtype::Float(kind) if kind.width() == 8 && site.attr("saturate").integer_or(1)? != 0 => {
            let x = if x.dtype() == Dtype::F64 { x.clone() } else { x.convert(Dtype::F32)? };
            let clamped = x.clamp(-largest(dtype)?, largest(dtype)?)?;
            // Before operator set 24, these two make NaN of an infinity.
            match matches!(kind, FloatKind::F8E4M3FNUZ | FloatKind::F8E5M2FNUZ) && opset(site) < 24 {
                true => x.abs()?.compare(Comparison::Eq, f64::INFINITY)?.select(&x, clamped)?.convert(dtype),
                false => clamped.convert(dtype),
            }
        }
        _ => x.convert(dtype),
    }
}

/// A boolean is stored as a byte.
fn bitcast<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let stored = |dtype| if dtype == Dtype::Bool { Dtype::unsigned(8) } else { dtype };
    let (x, dtype) = (site.operand(0)?, required(element_type(site.attr("to"))?, "to")?);
    x.convert(stored(x.dtype()))?.bitcast(stored(dtype))?.convert(dtype)
}
