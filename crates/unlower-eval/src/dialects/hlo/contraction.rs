//! Dot products and convolutions.

use unlower_tensor::{Convolution, Dtype, Error, Result, Shape, Value, ensure};

use super::is_xla;
use super::quantized::{real, real_dtype, stored};
use super::window::WindowLists;
use crate::attribute::Attr;
use crate::walk::Site;

const DOT_FIELDS: [&str; 4] =
    ["lhs_batching_dimensions", "rhs_batching_dimensions", "lhs_contracting_dimensions", "rhs_contracting_dimensions"];
const XLA_DOT_FIELDS: [&str; 4] = ["lhs_batch_dims", "rhs_batch_dims", "lhs_contracting_dims", "rhs_contracting_dims"];

pub(super) fn dot<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    ensure(site.operand_ids().len() == 2, "it does not have two operands")?;
    if !site.tracer.is_recording() && site.attr("algorithm").is_present() {
        return Err(Error::unsupported("a dot product with an algorithm of its own"));
    }
    let (left, right, numbers) = (real(site, 0)?, real(site, 1)?, site.attr("dot_dimension_numbers"));
    let axes = if is_xla(site) {
        XLA_DOT_FIELDS.map(|name| site.attr(name).sizes())
    } else if numbers.is_present() {
        DOT_FIELDS.map(|name| numbers.field(name).sizes())
    } else {
        [&[][..], &[], &[left.axis(-1)?], &[0]].map(|axes| Ok(Shape::from_slice(axes)))
    };
    stored(site, contract(&left, &right, axes, real_dtype(site)?)?)
}

/// `axes` are as in [`DOT_FIELDS`].
pub(super) fn contract<'t>(
    left: &Value<'t>,
    right: &Value<'t>,
    axes: [Result<Shape>; 4],
    dtype: Dtype,
) -> Result<Value<'t>> {
    let [left_batch, right_batch, left_summed, right_summed] = axes;
    left.contract(right, [&left_batch?, &right_batch?], [&left_summed?, &right_summed?], dtype)
}

pub(super) fn convolution<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let mut lists = WindowLists::of(site)?;
    if let Some(padding) = site.optional(2)? {
        lists.padding = padding.integers()?;
    }
    stored(site, convolve(site, lists, real_dtype(site)?)?)
}

/// The axes of one tensor, in the order of the primitive.
fn axes(numbers: Attr<'_>, [first, second, spatial]: [&'static str; 3]) -> Result<Shape> {
    Ok([numbers.field(first).size()?, numbers.field(second).size()?]
        .into_iter()
        .chain(numbers.field(spatial).sizes()?)
        .collect())
}

/// Of the first two operands.
pub(super) fn convolve<'t>(site: &Site<'t>, mut lists: WindowLists, dtype: Dtype) -> Result<Value<'t>> {
    let numbers = site.attr("dimension_numbers").or(site.attr("dim_labels"));
    let input = axes(numbers, ["input_batch_dimension", "input_feature_dimension", "input_spatial_dimensions"])?;
    let output = axes(numbers, ["output_batch_dimension", "output_feature_dimension", "output_spatial_dimensions"])?;
    let filters = ["kernel_output_feature_dimension", "kernel_input_feature_dimension", "kernel_spatial_dimensions"];
    let (mut x, mut kernel) = (real(site, 0)?.transpose(&input)?, real(site, 1)?.transpose(&axes(numbers, filters)?)?);
    let reversal = site.attr("window_reversal").or(site.attr("window").field("rhs_reversal")).integers()?;
    let reversed: Shape = (2..).zip(reversal).filter(|&(_, flag)| flag != 0).map(|(axis, _)| axis).collect();
    if !reversed.is_empty() {
        kernel = kernel.reverse(&reversed)?;
    }
    let [feature_groups, batch_groups] =
        ["feature_group_count", "batch_group_count"].map(|name| site.attr(name).optional(Attr::size));
    let (mut groups, batch_groups) = (feature_groups?.unwrap_or(1), batch_groups?.unwrap_or(1));
    if batch_groups != 1 {
        ensure(groups == 1, "it groups both its batch and its features")?;
        (x, groups) = (batch_groups_as_channels(&x, batch_groups)?, batch_groups);
    }
    lists.sizes = kernel.shape().iter().skip(2).map(|&size| size as i64).collect();
    let windows = lists.windows(lists.sizes.len())?;
    // This is how a matrix product looks once it has been compiled for a TPU.
    let result = match windows.is_empty() && groups == 1 {
        true => x.contract(&kernel, [&[], &[]], [&[1], &[1]], dtype),
        false => x.convolve(&kernel, Convolution { windows, groups }, dtype),
    };
    result?.untranspose(&output)
}

fn batch_groups_as_channels<'t>(x: &Value<'t>, groups: usize) -> Result<Value<'t>> {
    let (batch, channels, space) = match x.shape() {
        [batch, channels, space @ ..] if batch.checked_rem(groups) == Some(0) => (batch / groups, *channels, space),
        _ => return Err(Error::invalid("the batch does not divide into its groups")),
    };
    let split = x.reshape(&[&[groups, batch, channels], space].concat())?;
    split.move_axes(&[1], &[])?.reshape(&[&[batch, groups * channels], space].concat())
}
