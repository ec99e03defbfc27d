//! Allocations, their views and globals: the `memref`, `bufferization` and `ml_program` dialects.

use std::rc::Rc;

use unlower_ir::{Attribute, DYNAMIC, Type, TypeId};
use unlower_tensor::{Dtype, Error, Result, Shape, Ty, Value, ensure, row_major_strides};

use super::indexing_maps::permutation;
use super::operands::{
    Mixed, Slice, affine_map, buffer, collapsed_shape, expanded_shape, if_known, kept_axes, malformed, segments,
};
use super::tensor::undefined;
use crate::attribute::{Attr, sizes};
use crate::item::{Item, items};
use crate::memory::{Buffer, Strides};
use crate::site::Rule;
use crate::walk::Site;

type Items<'t> = Result<Vec<Item<'t>>>;

pub(super) fn rule(op: &str) -> Option<Rule> {
    Some(match op {
        "global" | "dealloc" => Rule::Skip,
        "alloc" | "alloca" => Rule::Many(|site| fresh(undefined(site)?)),
        "get_global" => Rule::Many(|site| one(Item::Buffer(global(site, site.attr("name"))?))),
        "cast" | "memory_space_cast" | "assume_alignment" | "distinct_objects" => Rule::Many(|site| site.items()),
        "copy" => Rule::Many(|site| copy(site, &site.load(&*operand(site, 0)?)?)),
        "tensor_store" => Rule::Many(|site| copy(site, &site.operand(0)?)),
        "alloca_scope" => Rule::Many(|site| site.run_region(0, Vec::new())),
        "subview" => Rule::Many(|site| {
            let view = Slice::from_operand(site, 1)?.of(&*operand(site, 0)?)?;
            picked(&view, &kept_axes(site, &view.shape)?)
        }),
        "transpose" => {
            Rule::Many(|site| picked(&*operand(site, 0)?, &permutation(affine_map(site.attr("permutation"))?)?))
        }
        "collapse_shape" => Rule::Many(|site| reshaped(site, |shape| collapsed_shape(site, shape))),
        "expand_shape" => Rule::Many(|site| reshaped(site, |shape| expanded_shape(site, shape))),
        "reshape" => Rule::Many(|site| reshaped(site, |_| sizes(&site.load(&*operand(site, 1)?)?.integers()?))),
        "reinterpret_cast" => Rule::Many(reinterpret),
        "extract_strided_metadata" => Rule::Many(metadata),
        _ => return None,
    })
}

pub(super) fn bufferization_rule(op: &str) -> Option<Rule> {
    Some(match op {
        "dealloc_tensor" => Rule::Skip,
        "to_tensor" => Rule::One(|site| site.load(&*operand(site, 0)?)),
        "to_memref" | "to_buffer" => Rule::Many(|site| fresh(site.operand(0)?)),
        "clone" => Rule::Many(|site| fresh(site.load(&*operand(site, 0)?)?)),
        "alloc_tensor" => Rule::One(|site| match segments(site, site.op)? {
            [_, &[copied], _] => site.lookup(copied)?.value(),
            _ => undefined(site),
        }),
        "materialize_in_destination" => Rule::Many(|site| match site.result_count() {
            0 => copy(site, &site.operand(0)?),
            _ => one(site.operand(0)?),
        }),
        _ => return None,
    })
}

pub(super) fn ml_program_rule(op: &str) -> Option<Rule> {
    Some(match op {
        "global" | "func" => Rule::Skip,
        "global_load" | "global_load_const" => {
            Rule::One(|site| global(site, site.attr("global")).and_then(|global| site.load(&global)))
        }
        "global_store" => Rule::Many(|site| {
            let global = global(site, site.attr("global"))?;
            site.store(&global, &site.operand(0)?).map(|()| Vec::new())
        }),
        _ => return None,
    })
}

fn operand<'t>(site: &Site<'t>, index: usize) -> Result<Rc<Buffer<'t>>> {
    buffer(site.item(index)?)
}

/// The one result of a rule.
fn one<'t>(item: impl Into<Item<'t>>) -> Items<'t> {
    Ok(vec![item.into()])
}

fn fresh(contents: Value<'_>) -> Items<'_> {
    one(Item::Buffer(Buffer::holding(contents)))
}

fn viewed(view: Result<Buffer<'_>>) -> Items<'_> {
    one(Item::Buffer(Rc::new(view?)))
}

/// Into the second operand.
fn copy<'t>(site: &Site<'t>, value: &Value<'t>) -> Items<'t> {
    site.store(&*operand(site, 1)?, value).map(|()| Vec::new())
}

fn global<'t>(site: &mut Site<'t>, reference: Attr<'t>) -> Result<Rc<Buffer<'t>>> {
    let op = reference.id.and_then(|id| site.symbols().resolve(site.op, id));
    let op = op.ok_or_else(|| reference.is_not("a global of this module"))?;
    if let Some(known) = site.globals.get(&op) {
        return buffer(known.clone());
    }
    let (initial, declared) =
        (site.attr_of(op, "initial_value").or(site.attr_of(op, "value")), site.attr_of(op, "type"));
    let ty = if let Some(&Attribute::Type(ty)) = declared.plain() { site.concrete(ty) } else { None };
    let ty: Rc<Ty> = ty.ok_or_else(|| declared.is_not("a ranked type"))?;
    let contents = match initial.plain() {
        Some(Attribute::Unit) => site.tracer.undefined(ty.dtype, &ty.shape),
        None | Some(Attribute::Dialect { .. }) => site.tracer.stored(ty, None),
        Some(_) => site.constant(initial),
    }?;
    let is_constant = match site.module.name(op) {
        b"memref.global" => site.attr_of(op, "constant").flag()?,
        _ => !site.attr_of(op, "is_mutable").flag()?,
    };
    let global = if is_constant { Buffer::private(contents) } else { Buffer::holding(contents) };
    site.globals.insert(op, Item::Buffer(Rc::clone(&global)));
    Ok(global)
}

/// A view with these of its axes.
fn picked<'t>(source: &Buffer<'t>, axes: &[usize]) -> Items<'t> {
    let axis = |&axis: &usize| source.shape.get(axis).copied().zip(source.strides.get(axis).copied());
    let (shape, strides) = axes.iter().map(axis).collect::<Option<(Shape, Strides)>>().ok_or_else(malformed)?;
    viewed(source.view(shape, strides, source.offset))
}

fn reshaped<'t>(site: &Site<'t>, shape: impl FnOnce(&[usize]) -> Result<Shape>) -> Items<'t> {
    let source = operand(site, 0)?;
    let shape = shape(&source.shape)?;
    let count = Ty::new(source.dtype(), &shape)?.count();
    ensure(count == source.shape.iter().product(), "a reshape changes the number of elements")?;
    let strides = if count == 0 { Some(row_major_strides(&shape)) } else { strides_for(&source, &shape) };
    viewed(source.view(shape, strides.ok_or(Error::invalid("the axes to merge are not contiguous"))?, source.offset))
}

/// The strides that show the same elements in the same order, in `shape`.
fn strides_for(source: &Buffer<'_>, shape: &[usize]) -> Option<Strides> {
    let mut old = source.shape.iter().zip(&source.strides).filter(|(size, _)| **size > 1).rev();
    // What is left of the run of evenly spaced elements that is being shared out.
    let (mut left, mut stride, mut strides) = (1usize, 1i64, Strides::new());
    for &size in shape.iter().rev() {
        while !left.is_multiple_of(size) {
            let (&more, &apart) = old.next()?;
            if left == 1 {
                stride = apart;
            }
            (stride.checked_mul(left as i64)? == apart).then_some(())?;
            left *= more;
        }
        strides.push(stride);
        (left, stride) = (left / size, stride.checked_mul(size as i64)?);
    }
    strides.reverse();
    Some(strides)
}

/// Arguments and allocations are held densely whatever their layout, which matters only to ops that look beneath it.
fn laid_out_as_declared<'t>(site: &Site<'t>) -> Result<Rc<Buffer<'t>>> {
    let (source, context) = (operand(site, 0)?, &site.module.context);
    let ty: Option<TypeId> = site.operand_ids().first().map(|&id| context.plain_type(site.module[id].ty));
    let agrees = match ty.map(|ty| &context[ty]) {
        Some(Type::MemRef { layout: Some(layout), .. }) => match context.plain(*layout) {
            Attribute::Strided { strides, offset } => {
                let mut axes = strides.iter().zip(&source.strides).zip(&source.shape);
                axes.all(|((declared, own), &size)| size == 1 || [DYNAMIC, *own].contains(declared))
                    && (*offset == DYNAMIC || source.offset.is_none_or(|own| own == *offset))
            }
            _ => false,
        },
        _ => true,
    };
    if agrees { Ok(source) } else { Err(Error::unsupported("looking beneath this layout")) }
}

fn reinterpret<'t>(site: &mut Site<'t>) -> Items<'t> {
    let (source, mut mixed) = (laid_out_as_declared(site)?, Mixed::from_operand(site, 1));
    let offset = if_known(mixed.values("static_offsets")?.first().ok_or_else(malformed)?.integer())?;
    viewed(source.view(mixed.sizes("static_sizes")?, mixed.integers("static_strides")?, offset))
}

fn metadata<'t>(site: &mut Site<'t>) -> Items<'t> {
    let source = laid_out_as_declared(site)?;
    let sizes = source.shape.iter().map(|&size| size as i64);
    let numbers =
        [source.offset.ok_or(Error::NotKnown)?].into_iter().chain(sizes).chain(source.strides.iter().copied());
    let numbers: Vec<Value<'t>> =
        numbers.map(|number| site.tracer.integer(Dtype::I64, number)).collect::<Result<_>>()?;
    Ok([viewed(source.view(Shape::new(), Strides::new(), Some(0)))?, items(numbers)].concat())
}
