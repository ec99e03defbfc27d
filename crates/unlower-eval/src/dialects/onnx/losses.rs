//! Losses for classification.

use unlower_tensor::{Binary, Comparison, Dtype, Result, Value};

use super::node::{axes_from, unknown_mode};
use crate::attribute::Attr;
use crate::item::items;
use crate::site::Rule::{self, Many, One};
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "NegativeLogLikelihoodLoss" => One(|site| likelihood_loss(site, &site.operand(0)?)),
        "SoftmaxCrossEntropyLoss" => Many(|site| {
            let logarithms = site.operand(0)?.log_softmax(&[1])?;
            Ok(items([likelihood_loss(site, &logarithms)?, logarithms]))
        }),
        _ => return None,
    })
}

/// `logarithms` has the classes along axis 1.
fn likelihood_loss<'t>(site: &Site<'t>, logarithms: &Value<'t>) -> Result<Value<'t>> {
    let labels = site.operand(1)?.convert(Dtype::I64)?;
    let is_counted = site.attr("ignore_index").optional(|ignored: Attr<'_>| {
        labels.compare(Comparison::Ne, site.tracer.integer(Dtype::I64, ignored.integer()?)?)
    })?;
    let counted = |x: Value<'t>| is_counted.as_ref().map_or(Ok(x.clone()), |is_counted| is_counted.select(&x, 0.0));
    let labels = counted(labels)?;
    let losses = logarithms.gather(&labels.unsqueeze(&[1])?.as_indices_along(1)?)?.squeeze(&[1])?.neg()?;
    let (losses, weights) = match site.optional(2)?.map(|weights| weights.take(0, &labels)).transpose()? {
        Some(weights) => (losses.mul(&weights)?, weights),
        None => (losses.clone(), losses.filled(1.0)?),
    };
    let total = |x: Value<'t>| counted(x)?.reduce(Binary::Add, &axes_from(&labels, 0));
    match site.attr("reduction").text_or("mean")? {
        "none" => counted(losses),
        "sum" => total(losses),
        "mean" => total(losses)?.div(total(weights)?),
        other => Err(unknown_mode("reduction", other)),
    }
}
