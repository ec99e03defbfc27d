//! Custom calls whose meaning is fixed.

use unlower_ir::Type;
use unlower_tensor::{Class, Error, Result, Unary, Value, ensure};

use super::body::Body;
use super::control::results;
use super::reduction::reduce_windows;
use super::window::WindowLists;
use super::{library, sort};
use crate::item::Item;
use crate::walk::Site;

/// The targets of these factorise matrices, transform signals or draw random numbers.
const NUMERICAL_LIBRARIES: [&str; 7] = ["lapack_", "blas_", "cusolver_", "hipsolver_", "ducc_", "cu_threefry", "cu_lu"];

pub(super) fn custom_call<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let target = site.attr("call_target_name").or(site.attr("custom_call_target")).text()?;
    let function = |op| results(site, [site.operand(0)?.unary(op)?]);
    match target {
        "Sharding"
        | "LayoutConstraint"
        | "annotate_device_placement"
        | "MoveToHost"
        | "MoveToDevice"
        | "xla.sdy.FuncResultSharding"
        | "xla.sdy.PropagationBarrier" => site.items(),
        "SPMDFullToShardShape"
        | "SPMDShardToFullShape"
        | "xla.sdy.GlobalToLocalShape"
        | "xla.sdy.LocalToGlobalShape" => site.opaque(Class::DataMovement, "a computation for each device"),
        "AllocateBuffer" => results(site, [site.tracer.undefined(site.result_dtype()?, &site.result_shape()?)?]),
        // The stand-in for a dynamic size need not meet them.
        "shape_assertion" if site.tracer.is_recording() => Ok(Vec::new()),
        "shape_assertion" => {
            ensure(site.operand(0)?.integer()? != 0, "the inputs do not have the shapes that it asserts")?;
            Ok(Vec::new())
        }
        "mhlo.erf" => function(Unary::Erf),
        "mhlo.tan" => function(Unary::Tan),
        "mhlo.asin" => function(Unary::Asin),
        "mhlo.acos" => function(Unary::Acos),
        "mhlo.sinh" => function(Unary::Sinh),
        "mhlo.cosh" => function(Unary::Cosh),
        "mhlo.asinh" => function(Unary::Asinh),
        "mhlo.acosh" => function(Unary::Acosh),
        "mhlo.atanh" => function(Unary::Atanh),
        "mhlo.topk" => {
            let options = site.attr("mhlo.attributes");
            sort::top(site, options.field("k").size()?, options.field("largest").integer_or(1)? != 0)
        }
        "TopK" => {
            let count = declared_parts(site)?.first().and_then(|part| part.shape().last().copied());
            sort::top(site, count.ok_or(Error::invalid("it has no result"))?, true)
        }
        "stablehlo.dynamic_top_k" => sort::top(site, site.operand(1)?.integer()? as usize, true),
        "stablehlo.dynamic_reduce_window" => dynamic_reduce_window(site),
        _ if NUMERICAL_LIBRARIES.iter().any(|prefix| target.starts_with(prefix)) && site.tracer.is_recording() => {
            site.opaque_results(Class::Unknown)
        }
        _ => {
            let mut parts = declared_parts(site).unwrap_or_default();
            let dtype = parts.first().map_or_else(|| site.result_dtype(), |first| Ok(first.dtype()));
            let result = library::call(site, target, dtype)?;
            // The other parts are scratch memory.
            parts.splice(..parts.len().min(1), [result]);
            results(site, parts)
        }
    }
}

/// Undefined tensors in the types of the result, if that is a tuple.
fn declared_parts<'t>(site: &mut Site<'t>) -> Result<Vec<Value<'t>>> {
    let (context, tracer) = (&site.module.context, site.tracer);
    let Type::Tuple(parts) = &context[context.plain_type(site.result_type(0)?)] else {
        return Ok(Vec::new());
    };
    parts
        .iter()
        .map(|&part| site.make_item(part, 0, &mut |ty| tracer.undefined(ty.dtype, &ty.shape))?.value())
        .collect()
}

fn dynamic_reduce_window<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let count = site.operand_ids().len().saturating_sub(5);
    let list = |index: usize| site.operand(count + index)?.integers();
    let lists = WindowLists {
        sizes: list(0)?,
        strides: list(1)?,
        base_dilations: list(2)?,
        dilations: list(3)?,
        padding: list(4)?,
    };
    let reducer = site.attr("called_computations").items()?.pop().ok_or(Error::invalid("it has no body"))?;
    reduce_windows(site, Body::Computation(site.function(reducer)?), count, &lists)
}
