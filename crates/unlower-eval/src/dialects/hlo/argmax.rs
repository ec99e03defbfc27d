//! JAX writes `argmax` as a reduction of pairs of a value and its index.

use unlower_tensor::{Binary, Primitive, Result, Value, row_major_strides};

use super::reduction::is_identity;

/// The extreme and its index, if that is what the reduction finds.
pub(super) fn extreme<'t>(
    formula: &str,
    inputs: &[Value<'t>],
    initial: &[Value<'t>],
    axes: &[usize],
) -> Result<Option<[Value<'t>; 2]>> {
    let ([x, indices], [start, first_index], &[axis]) = (inputs, initial, axes) else {
        return Ok(None);
    };
    let is_formula = |keeps: &str| {
        formula == format!("select({keeps},p0,p2),select(or({}),p1,p3)", sorted(keeps, "and(Eq(p0,p2),Lt(p1,p3))"))
    };
    // XLA drops the test for NaN where there can be none.
    let finds = |&(_, better): &(Binary, &str)| {
        is_formula(&format!("or({better}(p0,p2),Ne(p0,p0))"))
            || !x.dtype().is_float() && is_formula(&format!("{better}(p0,p2)"))
    };
    let Some((op, _)) = [(Binary::Max, "Gt"), (Binary::Min, "Lt")].into_iter().find(finds) else {
        return Ok(None);
    };
    if !is_identity(op, start) || first_index.uniform_word() != Some(0) || !counts_along(indices, axis)? {
        return Ok(None);
    }
    Ok(Some([x.reduce(op, axes)?, x.arg_reduce(op, axis)?.convert(indices.dtype())?]))
}

fn sorted(a: &str, b: &str) -> String {
    format!("{},{}", a.min(b), a.max(b))
}

/// Whether each element is its own index along `axis`, which is not empty.
fn counts_along(indices: &Value<'_>, axis: usize) -> Result<bool> {
    let size = indices.size(axis)?;
    if indices.count() == 0 || indices.dtype().is_float() || size as i128 - 1 > indices.dtype().integer_range().1 {
        return Ok(false);
    }
    if let Some(tensor) = indices.tensor() {
        let stride = row_major_strides(indices.shape()).get(axis).map_or(1, |&stride| stride as usize);
        let counts =
            |index| tensor.integer(index) == Some((index / stride % size) as i128) && tensor.bound(index) == 0.0;
        return Ok((0..indices.count()).all(counts));
    }
    let Some((graph, id)) = indices.tracer().graph().zip(indices.node()) else {
        return Ok(false);
    };
    let (node, is_ramp) =
        (&graph[id], |&id| graph[id].primitive == Primitive::Iota(0) && *graph[id].ty.shape == [size]);
    Ok(match &node.primitive {
        Primitive::Iota(counted) => *counted == axis,
        Primitive::Reshape => node.operands.iter().all(is_ramp),
        Primitive::View(view) => {
            let steps = view.strides.iter().enumerate().all(|(other, &stride)| stride == i64::from(other == axis));
            steps && view.offset == 0 && node.operands.iter().all(is_ramp)
        }
        _ => false,
    })
}
