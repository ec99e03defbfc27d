//! `tm_tensor.scan`, which torch-mlir leaves among its linalg ops for a cumulative sum or product.

use unlower_tensor::{Binary, Dtype, Error, Result};

use super::operands::body;
use crate::item::{Item, items};
use crate::walk::Site;

/// Its body's one op, which must combine the two arguments.
fn operator(site: &Site<'_>) -> Option<Binary> {
    let (module, block) = (site.module, body(site.module, site.op, 0).ok()?);
    let [op, end] = module.children(block).take(3).collect::<Vec<_>>()[..] else { return None };
    let takes_both =
        module.arguments(block).len() == 2 && module.arguments(block).all(|id| module.operands(op).contains(&id));
    (takes_both && module.results(op).eq(module.operands(end).iter().copied())).then_some(())?;
    match module.name(op) {
        b"arith.addf" | b"arith.addi" => Some(Binary::Add),
        b"arith.mulf" | b"arith.muli" => Some(Binary::Mul),
        _ => None,
    }
}

pub(super) fn scan<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let ([input, _, accumulator], axis) = (site.operands()?, site.attr("dimension").size()?);
    let is_plain = site.attr("inclusive").flag()? && site.result_count() == 2 && input.dtype() != Dtype::Bool;
    let op = operator(site)
        .filter(|_| is_plain)
        .ok_or(Error::unsupported("a scan other than an inclusive sum or product"))?;
    let (running, length) = (input.cumulative(op, axis)?, input.size(axis)?);
    // The first step does not write to the accumulator.
    let last = if length > 1 { running.at(axis, length as i64 - 1)? } else { accumulator };
    Ok(items([running, last]))
}
