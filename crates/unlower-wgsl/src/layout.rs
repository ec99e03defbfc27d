//! Sizes, alignments and strides, and what a type is made of.

use crate::limits::MAX_TYPE_BYTES;
use crate::{ArraySize, Layout, Member, MemberLayout, Scalar, Shader, Type, TypeId};

impl Shader {
    /// The size and alignment of a type, unless it has none or is not known from the shader alone.
    pub fn layout(&self, ty: TypeId) -> Option<Layout> {
        self.layouts[ty.index()]
    }

    /// The size of a type, unless it is not known or depends on the binding.
    pub fn fixed_size(&self, ty: TypeId) -> Option<u64> {
        self.layout(ty).filter(|_| self.runtime_array(ty).is_none()).map(|layout| layout.size.into())
    }

    /// The distance in bytes between an array's elements, a matrix's columns or a vector's components.
    pub fn stride(&self, ty: TypeId) -> Option<u32> {
        match self[ty] {
            Type::Array(element, _) => self.layout(element).map(Layout::stride),
            Type::Matrix { rows, scalar, .. } => Some(vector_layout(rows, scalar).stride()),
            Type::Vector(_, scalar) => Some(scalar.size()),
            _ => None,
        }
    }

    /// The type behind a reference or a pointer, or else `ty` itself.
    pub fn store_type(&self, ty: TypeId) -> TypeId {
        match self[ty] {
            Type::Reference(view) | Type::Pointer(view) => view.store,
            _ => ty,
        }
    }

    /// The scalar that a scalar, vector, matrix, atomic or array of those consists of.
    pub fn scalar(&self, ty: TypeId) -> Option<Scalar> {
        match self[ty] {
            Type::Scalar(scalar) | Type::Vector(_, scalar) | Type::Atomic(scalar) => Some(scalar),
            Type::Matrix { scalar, .. } => Some(scalar),
            Type::Array(element, _) => self.scalar(element),
            _ => None,
        }
    }

    /// The offset and the stride of the runtime-sized array that `ty` is or ends with.
    pub fn runtime_array(&self, ty: TypeId) -> Option<(u32, u32)> {
        match self[ty] {
            Type::Array(_, ArraySize::Runtime) => Some((0, self.stride(ty)?)),
            Type::Struct(id) => {
                let last = self[id].members.last()?;
                let (offset, stride) = self.runtime_array(last.ty)?;
                Some((last.layout?.offset.checked_add(offset)?, stride))
            }
            _ => None,
        }
    }
}

fn vector_layout(size: u8, scalar: Scalar) -> Layout {
    Layout { size: u32::from(size) * scalar.size(), align: u32::from(size.next_power_of_two()) * scalar.size() }
}

/// The layout of a type whose parts are in `shader`, unless it is unknown or too large.
pub(crate) fn lay_out(shader: &Shader, ty: &Type) -> Option<Layout> {
    let repeated = |element: Layout, count: u32| {
        Some(Layout {
            size: bounded(u64::from(element.stride()) * u64::from(count), element.align)?,
            align: element.align,
        })
    };
    match *ty {
        Type::Scalar(scalar) | Type::Atomic(scalar) => Some(vector_layout(1, scalar)),
        Type::Vector(size, scalar) => Some(vector_layout(size, scalar)),
        Type::Matrix { columns, rows, scalar } => repeated(vector_layout(rows, scalar), columns.into()),
        Type::Array(element, ArraySize::Fixed(count)) => repeated(shader.layout(element)?, count),
        Type::Array(element, ArraySize::Runtime) => repeated(shader.layout(element)?, 1),
        Type::Struct(id) if !shader[id].incomplete => {
            let members = &shader[id].members;
            let last = members.last()?.layout?;
            let align = members.iter().filter_map(|member| Some(member.layout?.align)).max()?;
            Some(Layout { size: bounded(u64::from(last.offset) + u64::from(last.size), align)?, align })
        }
        _ => None,
    }
}

/// Rounds a size up, unless that is too large.
fn bounded(size: u64, align: u32) -> Option<u32> {
    Some(size.next_multiple_of(align.into())).filter(|&size| size <= MAX_TYPE_BYTES).map(|size| size as u32)
}

/// Gives members their places, up to the first whose size or alignment is unknown. Fails if they get too large.
pub(crate) fn place_members(members: &mut [Member], extents: &[Option<Layout>], complete: bool) -> Option<()> {
    let mut places: Vec<MemberLayout> = Vec::new();
    let mut end = 0;
    for Layout { size, align } in extents.iter().map_while(|&extent| extent) {
        let offset = bounded(end, align)?;
        if let Some(previous) = places.last_mut() {
            previous.padding = offset - end as u32;
        }
        places.push(MemberLayout { offset, size, align, padding: 0 });
        end = u64::from(offset) + u64::from(size);
    }
    let total = bounded(end, places.iter().map(|place| place.align).max().unwrap_or(1))?;
    if let Some(last) = places.get_mut(members.len().wrapping_sub(1)).filter(|_| complete) {
        last.padding = total - end as u32;
    }
    members.iter_mut().zip(places).for_each(|(member, place)| member.layout = Some(place));
    Some(())
}
