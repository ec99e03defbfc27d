//! Batch normalisation.

use unlower_tensor::{Binary, Result, Shape, Value};

use super::control::results;
use super::quantized::refuse_quantized;
use crate::item::Item;
use crate::walk::Site;

struct Features {
    axis: usize,
    others: Shape,
    epsilon: f64,
}

impl Features {
    fn of(site: &Site<'_>) -> Result<Self> {
        refuse_quantized(site)?;
        let (axis, rank) = (site.attr("feature_index").size()?, site.operand(0)?.rank());
        let others = (0..rank).filter(|&other| other != axis).collect();
        Ok(Self { axis, others, epsilon: site.attr("epsilon").number()? })
    }

    /// An operand with one number for each feature, ready to broadcast.
    fn operand<'t>(&self, site: &Site<'t>, index: usize) -> Result<Value<'t>> {
        site.operand(index)?.broadcast(site.operand(0)?.shape(), &[self.axis])
    }

    fn normalised<'t>(&self, site: &Site<'t>, centred: &Value<'t>, variance: &Value<'t>) -> Result<Value<'t>> {
        centred.mul(variance.add(self.epsilon)?.rsqrt()?)?.mul(self.operand(site, 1)?)?.add(self.operand(site, 2)?)
    }
}

pub(super) fn inference<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let features = Features::of(site)?;
    let variance = site.operand(4)?.unsqueeze(&features.others)?;
    features.normalised(site, &site.operand(0)?.sub(features.operand(site, 3)?)?, &variance)
}

pub(super) fn training<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let (features, x) = (Features::of(site)?, site.operand(0)?);
    let (others, mean) = (&features.others, x.mean(&features.others)?);
    let centred = x.sub(&mean)?;
    let variance = centred.mul(&centred)?.mean(others)?;
    results(site, [features.normalised(site, &centred, &variance)?, mean.squeeze(others)?, variance.squeeze(others)?])
}

pub(super) fn gradient<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let (features, [x, _, _, variance, incoming]) = (Features::of(site)?, site.operands()?);
    let others = &features.others;
    let inverse_deviation = variance.unsqueeze(others)?.add(features.epsilon)?.rsqrt()?;
    let normalised = x.sub(features.operand(site, 2)?)?.mul(&inverse_deviation)?;
    let weighted = incoming.mul(&normalised)?;
    let projected = incoming.sub(incoming.mean(others)?)?.sub(normalised.mul(weighted.mean(others)?)?)?;
    let of_input = projected.mul(features.operand(site, 1)?)?.mul(inverse_deviation)?;
    results(site, [of_input, weighted.reduce(Binary::Add, others)?, incoming.reduce(Binary::Add, others)?])
}
