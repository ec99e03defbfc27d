//! How much work a primitive is: for the user's machine, and for the evaluator.

use crate::{Dtype, Primitive, Ty, Window};

/// Beyond this many pairs of a position and a tap, those that fall on padding are counted too.
const MOST_COUNTED_TAPS: u64 = 1 << 14;

fn product(sizes: impl IntoIterator<Item = usize>) -> u64 {
    sizes.into_iter().fold(1, |product, size| product.saturating_mul(size as u64))
}

/// How many terms each element of a matmul has.
fn terms(left: &Ty, contracted: u8) -> u64 {
    product(left.shape.iter().rev().take(contracted.into()).copied())
}

/// The pairs of a position and a tap that fall on an element of an axis of `size`.
fn taps_on_elements(window: &Window, size: usize, positions: usize) -> u64 {
    let all = product([positions, window.size]);
    if window.padding == Default::default() || all > MOST_COUNTED_TAPS {
        return all / (window.padding.interior as u64 + 1);
    }
    let spacing = window.padding.interior as i128 + 1;
    let places = (0..positions)
        .flat_map(|position| (0..window.size).map(move |tap| position * window.stride + tap * window.dilation));
    places
        .map(|place| place as i128 - i128::from(window.padding.low))
        .filter(|place| place % spacing == 0 && (0..size as i128).contains(&(place / spacing)))
        .count() as u64
}

/// A multiply-add is two, and any other operation on a float is one. Padding is not multiplied.
pub(crate) fn flops(primitive: &Primitive, operands: &[&Ty], ty: &Ty) -> u64 {
    let Some(first) = operands.first() else { return 0 };
    let count = ty.count() as u64;
    match primitive {
        Primitive::Matmul { contracted, .. } => (2 * count).saturating_mul(terms(first, *contracted)),
        Primitive::Convolution(convolution) => {
            let axes = convolution.windows.iter().zip(&first.shape[2..]).zip(&ty.shape[2..]);
            let taps = axes.map(|((window, &size), &positions)| taps_on_elements(window, size, positions));
            taps.fold(product([2, ty.shape[0], ty.shape[1], operands[1].shape[1]]), u64::saturating_mul)
        }
        _ if !matches!(first.dtype, Dtype::Float(_) | Dtype::Other { .. }) => 0,
        Primitive::Unary(_) | Primitive::Binary(_) | Primitive::Compare(_) | Primitive::Cumulative(..) => count,
        Primitive::Reduce(..) | Primitive::ArgReduce(..) => (first.count() as u64).saturating_sub(count),
        Primitive::Window(_, windows) => count.saturating_mul(product(windows.iter().map(|window| window.size)) - 1),
        Primitive::Scatter(Some(_)) => operands[1].count() as u64,
        _ => 0,
    }
}

/// The evaluator's work. It covers all that a kernel allocates.
pub(crate) fn steps(primitive: &Primitive, operands: &[&Ty], ty: &Ty) -> u64 {
    /// An operation with a bound takes about as long as this many multiply-adds in a matmul.
    const PER_ELEMENT: u64 = 8;
    let (count, read) = (ty.count() as u64, operands.iter().map(|operand| operand.count() as u64).max().unwrap_or(0));
    let taps = |windows: &[Window]| product(windows.iter().map(|window| window.size));
    let work = match primitive {
        Primitive::Reshape => return 0,
        Primitive::View(_) | Primitive::DynamicSlice | Primitive::Gather => 0,
        Primitive::Matmul { contracted, .. } => count.saturating_mul(terms(operands[0], *contracted)).max(read),
        Primitive::Convolution(convolution) => {
            let filters = (ty.shape[1] / convolution.groups).max(1) as u64;
            let terms = count.saturating_mul(taps(&convolution.windows)).saturating_mul(operands[1].shape[1] as u64);
            terms.saturating_add((terms / filters).saturating_mul(PER_ELEMENT)).max(read)
        }
        Primitive::Window(_, windows) => count.saturating_mul(taps(windows)).max(read).saturating_mul(PER_ELEMENT),
        Primitive::ArgSort(..) => read * 4 * PER_ELEMENT,
        _ => read * PER_ELEMENT,
    };
    work.max(count * PER_ELEMENT)
}
