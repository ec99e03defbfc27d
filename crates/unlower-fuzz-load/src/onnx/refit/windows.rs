//! Operators that slide a window over a tensor, or sample it.

use unlower_fuzz_core::{Array, Draw, Dtype, Rng, signed};
use unlower_fuzz_graph::data::between;

use super::new_axes;
use crate::onnx::call::Call;
use crate::onnx::draw::extents;

struct Window {
    kernel: Vec<usize>,
    strides: Vec<usize>,
    /// The kernel's extents with its dilations.
    spans: Vec<usize>,
    is_same: bool,
}

/// Sets one number from 1 to `most` for each axis, or leaves the attribute out, which means ones.
fn new_steps(call: &mut Call, name: &str, rank: usize, most: usize, rng: &mut Rng) -> Vec<usize> {
    let is_set = call.takes(name) && rng.bool();
    let steps: Vec<usize> = (0..rank).map(|_| if is_set { rng.usize(1..=most) } else { 1 }).collect();
    call.set_or_remove(name, is_set.then(|| signed(&steps)));
    steps
}

fn new_window(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<Window> {
    let rank = shape.len() - 2;
    if rank > 3 || shape[1..].contains(&0) {
        return None;
    }
    let kernel: Vec<usize> = (0..rank).map(|_| rng.pick(&[1, 2, 2, 3, 3, 4])).collect();
    let (strides, dilations) = (new_steps(call, "strides", rank, 3, rng), new_steps(call, "dilations", rank, 2, rng));
    let spans = kernel.iter().zip(dilations).map(|(extent, dilation)| (extent - 1) * dilation + 1).collect();
    let auto_pad = rng.pick(&["", "", "", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"]);
    call.set_or_remove("auto_pad", (!auto_pad.is_empty()).then_some(auto_pad));
    let has_pads = matches!(auto_pad, "" | "NOTSET") && !rng.one_in(3);
    let pads: Vec<usize> = kernel.iter().chain(&kernel).map(|&extent| rng.usize(..extent)).collect();
    call.set_or_remove("pads", has_pads.then(|| signed(&pads)));
    call.set_list("kernel_shape", &signed(&kernel));
    Some(Window { kernel, strides, spans, is_same: auto_pad.starts_with("SAME") })
}

impl Window {
    /// `shape`, with room for the window.
    fn room(&self, shape: &[usize], rng: &mut Rng) -> Vec<usize> {
        let grown = |(&extent, &span): (&usize, &usize)| if extent < span { span + rng.usize(..3) } else { extent };
        shape[..2].iter().copied().chain(shape[2..].iter().zip(&self.spans).map(grown)).collect()
    }

    /// Then `SAME` padding may be negative, of which the spec says nothing.
    fn skips_elements(&self) -> bool {
        self.is_same && self.strides.iter().zip(&self.spans).any(|(stride, span)| stride > span)
    }
}

pub(super) fn pool(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    let window = new_window(call, shape, rng).filter(|window| !window.skips_elements())?;
    call.set_or_remove("ceil_mode", rng.one_in(3).then_some(1i64));
    call.set_or_remove("count_include_pad", rng.bool().then_some(1i64));
    call.resize(0, &window.room(shape, rng), rng)
}

pub(super) fn convolution(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    let window = new_window(call, shape, rng).filter(|window| !window.skips_elements())?;
    if rng.bool() {
        call.remove("kernel_shape");
    }
    let (groups, taken, given) = (rng.pick(&[1, 1, 2, 3]), shape[1].min(3), rng.usize(1..=3));
    call.set_or_remove("group", (groups > 1).then_some(groups as i64));
    let mut data = if call.op == "ConvTranspose" { shape.to_vec() } else { window.room(shape, rng) };
    data[1] = groups * taken;
    let channels = if call.op == "ConvTranspose" { [groups * taken, given] } else { [groups * given, taken] };
    call.resize(0, &data, rng)?;
    call.resize(1, &[&channels[..], &window.kernel].concat(), rng)?;
    if call.op == "ConvInteger" {
        let zero_point = rng.pick(&[vec![], vec![groups * given]]);
        call.resize(3, &zero_point, rng);
        return Some(());
    }
    call.remove("B");
    if rng.bool() {
        call.set_operand("B", between(rng, call.array(0)?.dtype(), &[groups * given], -2.0, 2.0));
    }
    if call.op == "ConvTranspose" {
        let padding: Vec<usize> = window.strides.iter().map(|&stride| rng.usize(..stride)).collect();
        call.set_or_remove("output_padding", (!window.is_same && rng.bool()).then(|| signed(&padding)));
        let full = |axis: usize| window.strides[axis] * (data[axis + 2] - 1) + window.spans[axis];
        let sizes: Vec<usize> = (0..padding.len()).map(|axis| full(axis) - rng.usize(..window.spans[axis])).collect();
        let is_free = !["pads", "auto_pad"].iter().any(|name| call.attributes.contains_key(*name));
        call.set_or_remove("output_shape", (is_free && rng.bool()).then(|| signed(&sizes)));
    }
    Some(())
}

pub(super) fn resize(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    if shape.is_empty() || shape.contains(&0) {
        return None;
    }
    let axes = if rng.one_in(3) { new_axes(call, shape.len(), rng) } else { all_axes(call, shape.len()) };
    // Most models resize only the axes after the batch and the channels.
    let first = if shape.len() > 2 && !rng.one_in(8) { 2 } else { 0 };
    let factors: &[f64] = if call.op == "Resize" { &[0.5, 0.75, 1.0, 1.25, 1.5, 2.0, 3.0] } else { &[1.0, 2.0, 3.0] };
    let scales: Vec<f64> = axes.iter().map(|&axis| if axis < first { 1.0 } else { rng.pick(factors) }).collect();
    let sizes: Vec<i64> = axes.iter().zip(&scales).map(|(&axis, scale)| (shape[axis] as f64 * scale) as i64).collect();
    ["scales", "sizes", "roi"].iter().for_each(|name| call.remove(name));
    if call.takes("sizes") && rng.bool() {
        call.set_list("sizes", &sizes);
    } else {
        call.remove("keep_aspect_ratio_policy");
        call.set_operand("scales", Array::from_numbers(Dtype::F32, &[scales.len()], |at| scales[at]));
    }
    if call.text("coordinate_transformation_mode") == Some("tf_crop_and_resize") {
        let roi =
            Array::from_numbers(Dtype::F32, &[2 * axes.len()], |at| match (at / axes.len(), axes[at % axes.len()]) {
                (side, axis) if axis < first => side as f64,
                (side, _) => 0.75 * side as f64 + rng.pick(&[-0.125, 0.0, 0.25, 0.375]),
            });
        call.set_operand("roi", roi);
    }
    (!sizes.contains(&0)).then_some(())
}

fn all_axes(call: &mut Call, rank: usize) -> Vec<usize> {
    call.remove("axes");
    (0..rank).collect()
}

pub(super) fn affine_grid(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    let (&batch, rank) = (shape.first()?, rng.usize(2..=3));
    call.set_list("size", &signed(&[vec![batch], extents(rng, 1 + rank)].concat()));
    call.resize(0, &[batch, rank, rank + 1], rng)
}

pub(super) fn grid_sample(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    let rank = shape.len().checked_sub(2).filter(|rank| matches!(rank, 2 | 3) && !shape[1..].contains(&0))?;
    let grid = [&shape[..1], &extents(rng, rank), &[rank]].concat();
    let reach = rng.pick(&[1.0, 1.5, 4.0]);
    call.set_operand("grid", between(rng, call.array(1)?.dtype(), &grid, -reach, reach));
    Some(())
}
