//! Resizing images, one axis after the other.

use unlower_tensor::{Comparison, Dtype, Error, Result, Value, ensure};

use super::integers;
use crate::walk::Site;

/// Output index `i` samples the input at `(i * denominator + offset) / numerator`.
struct Sampling {
    numerator: i64,
    denominator: i64,
    offset: i64,
    border: i64,
}

pub(super) fn resize<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let all = [integers(site, "scale", 1)?, integers(site, "offset", 2)?, integers(site, "border", 3)?];
    ensure(all.iter().flatten().all(|&number| i32::try_from(number).is_ok()), "its scale is absurd")?;
    let [&[y_numerator, y_denominator, x_numerator, x_denominator], &[y_offset, x_offset], &[y_border, x_border]] =
        all.each_ref().map(Vec::as_slice)
    else {
        return Err(Error::invalid("its scale, offset or border is not of two axes"));
    };
    let is_bilinear = match site.attr("mode").text()? {
        "BILINEAR" => true,
        "NEAREST_NEIGHBOR" | "NEAREST" => false,
        other => return Err(Error::unsupported(format!("the mode {other}"))),
    };
    let rows = Sampling { numerator: y_numerator, denominator: y_denominator, offset: y_offset, border: y_border };
    let columns = Sampling { numerator: x_numerator, denominator: x_denominator, offset: x_offset, border: x_border };
    let input = site.operand(0)?.convert(site.result_dtype()?)?;
    rows.apply(&columns.apply(&input, 2, is_bilinear)?, 1, is_bilinear)
}

impl Sampling {
    fn apply<'t>(&self, input: &Value<'t>, axis: usize, is_bilinear: bool) -> Result<Value<'t>> {
        ensure(self.numerator > 0 && self.denominator > 0, "its scale is not positive")?;
        let last = input.size(axis)? as i128 - 1;
        let span = last * i128::from(self.numerator) + i128::from(self.border - self.offset);
        let size = usize::try_from(span / i128::from(self.denominator) + 1)
            .map_err(|_| Error::invalid("its size is negative"))?;
        let position =
            input.tracer().iota(Dtype::I64, &[size], 0)?.mul(self.denominator as f64)?.add(self.offset as f64)?;
        let unit = position.filled(self.numerator as f64)?;
        let (before, fraction) = (position.floor_div(&unit)?, position.modulo(&unit)?);
        let sample = |index: &Value<'t>| input.take(axis, &index.clamp(0.0, last as f64)?);
        if !is_bilinear {
            return sample(&fraction.mul(2.0)?.compare(Comparison::Ge, &unit)?.select(&before.add(1.0)?, &before)?);
        }
        // An integer result stays scaled by the numerator.
        let weight = |share: &Value<'t>| {
            let share = share.convert(input.dtype())?;
            let share = if input.dtype().is_float() { share.div(self.numerator as f64)? } else { share };
            share.reshape([size, 1, 1].get(..4 - axis).unwrap_or_default())
        };
        let (near, far) = (weight(&fraction)?, sample(&before.add(1.0)?)?);
        let whole = near.filled(if input.dtype().is_float() { 1.0 } else { self.numerator as f64 })?;
        sample(&before)?.mul(whole.sub(&near)?)?.add(far.mul(near)?)
    }
}
