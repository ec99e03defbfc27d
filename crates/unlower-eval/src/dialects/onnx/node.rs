//! The conventions that ONNX's operators share.

use unlower_ir::{Attribute, FloatKind, Module, OpId, Type};
use unlower_tensor::{Dtype, Error, Result, Shape, Value, ensure};

use crate::attribute::Attr;
use crate::item::dtype_of;
use crate::walk::Site;

/// That of a module which names none.
const DEFAULT_OPSET: i64 = 21;

pub(super) fn opset_of(module: &Module, op: OpId) -> Option<i64> {
    module.context.as_integer(module.context.entry(module.attribute(op, "onnx.opset_import")?, "ai.onnx")?)
}

/// The operator set of the current node.
pub(super) fn opset(site: &Site<'_>) -> i64 {
    let of_function = site.onnx_calls.last().and_then(|&(_, function)| opset_of(site.module, function));
    of_function.or_else(|| opset_of(site.module, OpId::ROOT)).unwrap_or(DEFAULT_OPSET)
}

/// Integers that were an attribute in early operator sets, and are an input in later ones.
pub(super) fn listed(site: &Site<'_>, name: &'static str, input: usize) -> Result<Option<Vec<i64>>> {
    match site.optional(input)? {
        Some(list) => list.integers().map(Some),
        None => site.attr(name).optional(Attr::integers),
    }
}

pub(super) fn required<T>(given: Option<T>, name: &str) -> Result<T> {
    given.ok_or_else(|| Error::invalid(format!("`{name}` is missing")))
}

pub(super) fn wants_output(site: &Site<'_>, index: usize) -> bool {
    site.result_type(index).is_ok_and(|ty| !matches!(site.module.context[ty], Type::None))
}

pub(super) fn axis(site: &Site<'_>, x: &Value<'_>, default: i64) -> Result<usize> {
    x.axis(site.attr("axis").integer_or(default)?)
}

pub(super) fn axes(x: &Value<'_>, axes: &[i64]) -> Result<Shape> {
    ensure(axes.len() <= x.rank(), "there are too many axes")?;
    axes.iter().map(|&axis| x.axis(axis)).collect()
}

/// Those that are given, or else all.
pub(super) fn axes_or_all(x: &Value<'_>, given: Option<Vec<i64>>) -> Result<Shape> {
    given.map_or_else(|| Ok(axes_from(x, 0)), |given| axes(x, &given))
}

pub(super) fn axes_from(x: &Value<'_>, first: usize) -> Shape {
    (first..x.rank()).collect()
}

/// The sizes before `axis`, and the rest.
pub(super) fn split_shape<'v>(x: &'v Value<'_>, axis: usize) -> Result<(&'v [usize], &'v [usize])> {
    x.shape().split_at_checked(axis).ok_or(Error::invalid("an axis is out of range"))
}

/// The shape of `x`, with `sizes` in the place of `axis`.
pub(super) fn shape_with(x: &Value<'_>, axis: usize, sizes: &[usize]) -> Result<Shape> {
    Ok(split_shape(x, axis)?.0.iter().chain(sizes).chain(split_shape(x, axis + 1)?.1).copied().collect())
}

/// `size / parts`, which must leave nothing over.
pub(super) fn share(size: usize, parts: usize) -> Result<usize> {
    ensure(parts > 0 && size.is_multiple_of(parts), "a size does not divide evenly").map(|()| size / parts)
}

/// `vector` in a shape that broadcasts along `axis` of `x`.
pub(super) fn along<'t>(vector: &Value<'t>, x: &Value<'t>, axis: usize) -> Result<Value<'t>> {
    x.size(axis)?;
    vector.reshape(&(0..x.rank()).map(|other| if other == axis { vector.count() } else { 1 }).collect::<Shape>())
}

pub(super) fn scaled<'t>(x: Value<'t>, factor: f64) -> Result<Value<'t>> {
    if factor == 1.0 { Ok(x) } else { x.mul(factor) }
}

pub(super) fn plus<'t>(x: Value<'t>, term: Option<Value<'t>>) -> Result<Value<'t>> {
    match term {
        Some(term) => x.add(term.broadcast_to(x.shape())?),
        None => Ok(x),
    }
}

pub(super) fn unknown_mode(name: &str, mode: impl std::fmt::Display) -> Error {
    Error::unsupported(format!("`{name} = {mode}`"))
}

/// The element type that an attribute names, by its number in `TensorProto.DataType`. `None` if it names none.
pub(super) fn element_type(attr: Attr<'_>) -> Result<Option<Dtype>> {
    // onnx-mlir has the type itself.
    if let Some(&Attribute::Type(ty)) = attr.plain() {
        return Ok(Some(dtype_of(attr.context, ty)));
    }
    Ok(Some(match attr.integer_or(0)? {
        0 => return Ok(None),
        1 => Dtype::F32,
        2 => Dtype::unsigned(8),
        3 => Dtype::signed(8),
        4 => Dtype::unsigned(16),
        5 => Dtype::signed(16),
        6 => Dtype::I32,
        7 => Dtype::I64,
        8 => return Err(Error::unsupported("a tensor of strings")),
        9 => Dtype::Bool,
        10 => Dtype::Float(FloatKind::F16),
        11 => Dtype::F64,
        12 => Dtype::unsigned(32),
        13 => Dtype::unsigned(64),
        16 => Dtype::Float(FloatKind::BF16),
        17 => Dtype::Float(FloatKind::F8E4M3FN),
        18 => Dtype::Float(FloatKind::F8E4M3FNUZ),
        19 => Dtype::Float(FloatKind::F8E5M2),
        20 => Dtype::Float(FloatKind::F8E5M2FNUZ),
        21 => Dtype::unsigned(4),
        22 => Dtype::signed(4),
        23 => Dtype::Float(FloatKind::F4E2M1FN),
        24 => Dtype::Float(FloatKind::F8E8M0FNU),
        25 => Dtype::unsigned(2),
        26 => Dtype::signed(2),
        27 => Dtype::Float(FloatKind::F6E2M3FN),
        28 => Dtype::Float(FloatKind::F6E3M2FN),
        code => return Err(Error::unsupported(format!("element type {code}"))),
    }))
}

/// `x` in the type in which the node asks for its intermediate results.
pub(super) fn stashed<'t>(site: &Site<'t>, x: &Value<'t>) -> Result<Value<'t>> {
    x.convert(element_type(site.attr("stash_type"))?.unwrap_or(Dtype::F32))
}

/// `x` in at least 32 bits, for work whose intermediate results would overflow a narrower float.
pub(super) fn widened<'t>(x: &Value<'t>) -> Result<Value<'t>> {
    if x.dtype().width() < 32 { x.convert(Dtype::F32) } else { Ok(x.clone()) }
}

/// The largest finite number of a float type.
pub(super) fn largest(dtype: Dtype) -> Result<f64> {
    let Dtype::Float(kind) = dtype else { return Err(Error::invalid("expected floats")) };
    let top = kind.round(f64::INFINITY);
    Ok(match kind {
        FloatKind::F8E4M3FNUZ | FloatKind::F8E5M2FNUZ => kind.to_f64(0x7F),
        _ if kind.to_f64(top).is_finite() => kind.to_f64(top),
        _ => kind.to_f64(top.saturating_sub(1)),
    })
}
