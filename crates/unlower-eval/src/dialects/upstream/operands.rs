//! The ways in which these dialects spell operands.

use std::rc::Rc;

use unlower_ir::{AffineMap, Attribute, BlockId, DYNAMIC, Module, OpId, ValueId};
use unlower_tensor::{Dtype, Error, Result, Shape, Value, ensure};

use crate::attribute::{Attr, sizes};
use crate::item::{Item, dimensions_of};
use crate::memory::{Buffer, Strides};
use crate::walk::Site;

pub fn malformed() -> Error {
    Error::invalid("its operands, attributes and regions do not fit together")
}

pub fn too_large() -> Error {
    Error::invalid("an index overflows")
}

pub fn affine_map(attr: Attr<'_>) -> Result<&AffineMap> {
    if let Some(Attribute::AffineMap(map)) = attr.plain() { Ok(map) } else { Err(attr.is_not("an affine map")) }
}

/// The one block of a region.
pub fn body(module: &Module, op: OpId, region: usize) -> Result<BlockId> {
    if let Some(&[block]) = module.regions(op).get(region).map(|blocks| &blocks[..]) {
        Ok(block)
    } else {
        Err(malformed())
    }
}

/// Removes the first `count` of `ids`, and gives them.
pub fn take<'a>(ids: &mut &'a [ValueId], count: usize) -> Result<&'a [ValueId]> {
    ids.split_off(..count).ok_or_else(malformed)
}

/// The operands of `op` in their groups.
pub fn segments<'t, const N: usize>(site: &Site<'t>, op: OpId) -> Result<[&'t [ValueId]; N]> {
    let counts = site.attr_of(op, "operandSegmentSizes").or(site.attr_of(op, "operand_segment_sizes")).sizes()?;
    let (mut rest, mut groups) = (site.module.operands(op), [&[][..]; N]);
    ensure(counts.len() == N, "its operands are not in their groups")?;
    for (group, count) in groups.iter_mut().zip(counts) {
        *group = take(&mut rest, count)?;
    }
    Ok(groups)
}

pub fn lookup_all<'t>(site: &Site<'t>, ids: &[ValueId]) -> Result<Vec<Item<'t>>> {
    ids.iter().map(|&id| site.lookup(id)).collect()
}

pub fn buffer<'t>(item: Item<'t>) -> Result<Rc<Buffer<'t>>> {
    if let Item::Buffer(buffer) = item { Ok(buffer) } else { Err(Error::invalid("expected a ranked memref")) }
}

/// A memref, or a tensor as one.
pub fn as_buffer<'t>(item: Item<'t>) -> Result<Rc<Buffer<'t>>> {
    if let Item::Buffer(buffer) = item { Ok(buffer) } else { item.value().map(Buffer::private) }
}

/// `None` for one that is known only at run time.
pub fn if_known(integer: Result<i64>) -> Result<Option<i64>> {
    if matches!(integer, Err(Error::NotKnown)) { Ok(None) } else { integer.map(Some) }
}

/// Reads lists in which each dynamic entry stands for the next operand.
pub struct Mixed<'s, 't> {
    site: &'s Site<'t>,
    next: usize,
}

impl<'s, 't> Mixed<'s, 't> {
    pub fn from_operand(site: &'s Site<'t>, next: usize) -> Self {
        Self { site, next }
    }

    fn operand(&mut self) -> Result<Value<'t>> {
        self.next += 1;
        self.site.operand(self.next - 1)
    }

    fn resolve(&mut self, entries: &[i64]) -> Result<Strides> {
        entries.iter().map(|&entry| if entry == DYNAMIC { self.operand()?.integer() } else { Ok(entry) }).collect()
    }

    pub fn integers(&mut self, name: &'static str) -> Result<Strides> {
        self.resolve(&self.site.attr(name).integers()?)
    }

    pub fn sizes(&mut self, name: &'static str) -> Result<Shape> {
        sizes(&self.integers(name)?)
    }

    pub fn values(&mut self, name: &'static str) -> Result<Vec<Value<'t>>> {
        let (tracer, entries) = (self.site.tracer, self.site.attr(name).integers()?);
        let value = |entry| if entry == DYNAMIC { self.operand() } else { tracer.integer(Dtype::I64, entry) };
        entries.into_iter().map(value).collect()
    }

    /// The shape of the result.
    pub fn result_shape(&mut self) -> Result<Shape> {
        sizes(&self.resolve(result_dimensions(self.site)?)?)
    }
}

pub fn result_dimensions<'t>(site: &Site<'t>) -> Result<&'t [i64]> {
    dimensions_of(&site.module.context, site.result_type(0)?).ok_or(Error::unsupported("a result without a rank"))
}

/// The offsets, sizes and strides of a subview or a slice.
pub struct Slice<'t> {
    pub starts: Vec<Value<'t>>,
    pub sizes: Shape,
    pub steps: Strides,
}

impl<'t> Slice<'t> {
    pub fn from_operand(site: &Site<'t>, first: usize) -> Result<Self> {
        let mut mixed = Mixed::from_operand(site, first);
        let starts = mixed.values("static_offsets")?;
        Ok(Self { starts, sizes: mixed.sizes("static_sizes")?, steps: mixed.integers("static_strides")? })
    }

    /// It, with every axis kept.
    pub fn of(&self, whole: &Buffer<'t>) -> Result<Buffer<'t>> {
        let counts = [self.starts.len(), self.sizes.len(), self.steps.len()];
        ensure(counts == [whole.shape.len(); 3], "a slice does not have every axis")?;
        let (mut offset, mut strides) = (whole.offset, Strides::new());
        let axes = self.starts.iter().zip(&self.sizes).zip(&self.steps).zip(whole.shape.iter().zip(&whole.strides));
        for (((start, &size), &step), (&limit, &stride)) in axes {
            let start = if_known(start.integer())?;
            let is_inside = |start: i64| {
                let ends = [start.into(), i128::from(start) + (size as i128 - 1) * i128::from(step)];
                size == 0 || ends.iter().all(|end| (0..limit as i128).contains(end))
            };
            ensure(start.is_none_or(is_inside), "a slice is out of range")?;
            let moved = |(offset, start): (i64, i64)| start.checked_mul(stride)?.checked_add(offset);
            offset = offset.zip(start).map(|pair| moved(pair).ok_or_else(too_large)).transpose()?;
            strides.push(stride.checked_mul(step).ok_or_else(too_large)?);
        }
        whole.view(self.sizes.clone(), strides, offset)
    }
}

/// The axes of `shape` that stay when some of size 1 are dropped to give the op's result.
pub fn kept_axes(site: &Site<'_>, shape: &[usize]) -> Result<Shape> {
    let (mut wanted, written) = (result_dimensions(site)?.iter().peekable(), site.attr("static_sizes").integers()?);
    let kept: Shape =
        (0..).zip(&written).filter(|(_, size)| wanted.next_if_eq(size).is_some()).map(|kept| kept.0).collect();
    let drops_only_ones = shape.iter().enumerate().all(|(axis, &size)| size == 1 || kept.contains(&axis));
    ensure(wanted.next().is_none() && drops_only_ones, "a slice does not fit its result")?;
    Ok(kept)
}

/// How many axes each group of a reassociation has.
pub fn group_lengths(site: &Site<'_>) -> Result<Shape> {
    site.attr("reassociation").items()?.into_iter().map(|group| Ok(group.integers()?.len())).collect()
}

pub fn collapsed_shape(site: &Site<'_>, shape: &[usize]) -> Result<Shape> {
    let mut sizes = shape.iter();
    Ok(group_lengths(site)?.into_iter().map(|length| sizes.by_ref().take(length).product()).collect())
}

pub fn expanded_shape(site: &Site<'_>, shape: &[usize]) -> Result<Shape> {
    if site.attr("static_output_shape").is_present() {
        return Mixed::from_operand(site, 1).sizes("static_output_shape");
    }
    // Before that attribute, a group had at most one dynamic size.
    let (mut declared, mut expanded) = (result_dimensions(site)?, Strides::new());
    for (length, &size) in group_lengths(site)?.into_iter().zip(shape) {
        let group = declared.split_off(..length).ok_or_else(malformed)?;
        let others = group.iter().filter(|&&size| size != DYNAMIC).fold(1i64, |all, &size| all.saturating_mul(size));
        expanded.extend(group.iter().map(|&own| if own == DYNAMIC { size as i64 / others.max(1) } else { own }));
    }
    expanded.extend_from_slice(declared);
    sizes(&expanded)
}
