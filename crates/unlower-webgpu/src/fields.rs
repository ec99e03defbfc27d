//! The members of a variable that a range of bytes fills, and their values.

use std::ops::Range;

use unlower_wgsl::{ArraySize, GlobalId, Scalar, Shader, Type, TypeId};

use crate::limits::{MAX_FIELDS, MAX_TYPE_DEPTH, MAX_VALUES};

/// A scalar, a vector, a matrix or an array of those, in a variable.
#[derive(Clone, Debug)]
pub struct Field {
    /// As WGSL names it, with `[]` for the elements of an array of structs: `particles[].velocity`.
    pub path: String,
    /// Its type.
    pub ty: TypeId,
    /// From the variable's start. In an array of structs, it is that of the first element in the range.
    pub offset: u64,
    /// In bytes; `None` for an array that is as long as the binding.
    pub size: Option<u64>,
    /// In an array of structs, the bytes from one element to the next.
    pub stride: Option<u64>,
}

/// The fields of a variable that overlap `range`, in order. There are at most 256.
pub fn fields(shader: &Shader, variable: GlobalId, range: Range<u64>) -> Vec<Field> {
    let variable = &shader[variable];
    let whole = Field { path: variable.name.clone(), ty: variable.ty, offset: 0, size: None, stride: None };
    let mut found = Vec::new();
    collect(shader, whole, &range, 0, &mut found);
    found
}

fn collect(shader: &Shader, mut field: Field, range: &Range<u64>, depth: usize, found: &mut Vec<Field>) {
    field.size = shader.fixed_size(field.ty);
    let end = field.size.map_or(u64::MAX, |size| field.offset.saturating_add(size));
    if end <= range.start || range.end <= field.offset || found.len() >= MAX_FIELDS || depth > MAX_TYPE_DEPTH {
        return;
    }
    match (&shader[field.ty], shader.stride(field.ty).map(u64::from)) {
        (&Type::Struct(id), _) => {
            for (member, layout) in shader[id].members.iter().map_while(|member| Some((member, member.layout?))) {
                let (path, offset) =
                    (format!("{}.{}", field.path, member.name), field.offset + u64::from(layout.offset));
                collect(shader, Field { path, ty: member.ty, offset, ..field }, range, depth + 1, found);
            }
        }
        (&Type::Array(element, _), Some(stride @ 1..)) if shader.scalar(element).is_none() => {
            let offset = field.offset + range.start.saturating_sub(field.offset) / stride * stride;
            let first = Field { path: field.path + "[]", ty: element, offset, size: None, stride: Some(stride) };
            collect(shader, first, range, depth + 1, found);
        }
        _ => found.push(field),
    }
}

impl Field {
    /// The scalars in `bytes`, which start where the field does; a matrix by columns. `None` if some are missing, or
    /// if there are more than 64.
    pub fn decode(&self, shader: &Shader, bytes: &[u8]) -> Option<Vec<f64>> {
        let mut values = Vec::new();
        decode(shader, self.ty, bytes, &mut values).map(|()| values)
    }
}

fn decode(shader: &Shader, ty: TypeId, bytes: &[u8], values: &mut Vec<f64>) -> Option<()> {
    let stride = shader.stride(ty).unwrap_or(0) as usize;
    let (columns, rows, scalar) = match shader[ty] {
        Type::Scalar(scalar) | Type::Atomic(scalar) => (1, 1, scalar),
        Type::Vector(rows, scalar) => (1, rows, scalar),
        Type::Matrix { columns, rows, scalar } => (columns, rows, scalar),
        Type::Array(element, ArraySize::Fixed(count)) => {
            return (0..count as usize)
                .try_for_each(|index| decode(shader, element, bytes.get(index * stride..)?, values));
        }
        _ => return None,
    };
    for column in 0..usize::from(columns) {
        for row in 0..usize::from(rows) {
            values.push(number(scalar, bytes.get(column * stride + row * scalar.size() as usize..)?)?);
        }
    }
    (values.len() <= MAX_VALUES).then_some(())
}

fn number(scalar: Scalar, bytes: &[u8]) -> Option<f64> {
    Some(match scalar {
        Scalar::F16 => half::f16::from_le_bytes(*bytes.first_chunk()?).into(),
        Scalar::F32 => f32::from_le_bytes(*bytes.first_chunk()?).into(),
        Scalar::I32 => i32::from_le_bytes(*bytes.first_chunk()?).into(),
        _ => u32::from_le_bytes(*bytes.first_chunk()?).into(),
    })
}
