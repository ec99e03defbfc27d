//! What a variable of a shader is given to run on: its memory, and what is known of its bytes.

use hashbrown::HashSet;
use unlower_simulate::Scalar;
use unlower_webgpu::{App, Binding, Origin};
use unlower_wgsl::{self as wgsl, AddressSpace, Dimension, Global, Shader, TextureKind, Type, TypeId};

use crate::kernel::{Memory, Role, Source};
use crate::limits::{BOUND_BYTES, UNIFORM_BYTES};
use crate::{Refusal, assumptions};

/// Libraries upload a single number in a buffer of up to this size.
const SCALAR_BYTES: u64 = 256;
/// Of integers, so many bytes tell how large indices may be, or are a kernel's parameters.
const INTEGER_BYTES: u64 = 4096;

/// Sets `is_assumed` if a size or a uniform had to be made up.
pub(crate) fn source(
    app: &App,
    shader: &Shader,
    variable: &Global,
    binding: &Binding,
    is_assumed: &mut bool,
) -> Result<Source, Refusal> {
    let holds_floats = holds_floats(shader, variable.ty);
    let (memory, role, bytes) = match &shader[variable.ty] {
        Type::Sampler { .. } => (Memory::Sampler, Role::Constant, Vec::new()),
        Type::Texture(dimension, kind) => (texture(app, binding, *dimension, kind, is_assumed), Role::Data, Vec::new()),
        _ if variable.space == AddressSpace::Uniform => {
            let least = shader.layout(variable.ty).map_or(0, |layout| layout.size.into());
            Refusal::over(least, UNIFORM_BYTES, "bytes in a uniform")?;
            let size = shader.fixed_size(variable.ty).unwrap_or(0);
            let bytes = app.bytes(&binding.version, size);
            *is_assumed |= bytes.is_none();
            let bytes = bytes.unwrap_or_else(|| assumptions::uniform(shader, variable.ty));
            (Memory::Buffer { size: size as usize }, Role::Constant, bytes)
        }
        _ => {
            // A binding is whole words, also if its type ends in half of one.
            let fixed = shader.fixed_size(variable.ty).map(|size| size.next_multiple_of(4));
            let bound = binding.resource.buffer().and_then(|range| range.size).map(|size| size / 4 * 4);
            // Whether the size matters shows in the search for the grid.
            let size = fixed.or(bound).unwrap_or(assumptions::BUFFER_BYTES).min(2 * BOUND_BYTES) as usize;
            let (role, bytes) = small_upload(app, binding, holds_floats).unwrap_or((Role::Data, Vec::new()));
            (Memory::Buffer { size }, role, bytes)
        }
    };
    Ok(Source { memory, role, holds_floats, bytes })
}

fn texture(app: &App, binding: &Binding, dimension: Dimension, kind: &TextureKind, is_assumed: &mut bool) -> Memory {
    let view = binding.resource.texture();
    let (size, level) = view.map_or(([None; 3], 0), |view| (app.textures[view.texture].size, view.mip_levels.start));
    let mut at_level = |size: Option<u64>, otherwise: u64| {
        *is_assumed |= size.is_none();
        (size.unwrap_or(otherwise) >> level.min(31)).max(1)
    };
    let is_3d = dimension == Dimension::D3;
    let [width, height] = [0, 1].map(|axis| at_level(size[axis], assumptions::TEXTURE_SIZE));
    let depth = if is_3d { at_level(size[2], assumptions::TEXTURE_DEPTH) } else { size[2].unwrap_or(1) };
    let scalar = match kind.channel() {
        Some(wgsl::Scalar::U32) => Scalar::U32,
        Some(wgsl::Scalar::I32) => Scalar::I32,
        _ => Scalar::F32,
    };
    Memory::Texture { size: [width, height, depth].map(|size| size.try_into().unwrap_or(u32::MAX)), is_3d, scalar }
}

/// One float or a few integers at the start of a binding that is only read. They may be parameters, and not data.
fn small_upload(app: &App, binding: &Binding, holds_floats: bool) -> Option<(Role, Vec<u8>)> {
    let (role, most) = if holds_floats { (Role::Scalar, SCALAR_BYTES) } else { (Role::Integers, INTEGER_BYTES) };
    let first = *app.contents(&binding.version).first()?;
    (matches!(first.origin, Origin::Upload(_)) && !binding.writes && first.size <= most).then_some(())?;
    let bytes = app.bytes(&binding.version, first.size)?;
    (!holds_floats || bytes.iter().skip(4).all(|&byte| byte == 0)).then_some((role, bytes))
}

/// Whether the type's first scalar is a float.
fn holds_floats(shader: &Shader, ty: TypeId) -> bool {
    match &shader[ty] {
        Type::Array(element, _) => holds_floats(shader, *element),
        Type::Struct(id) => shader[*id].members.first().is_some_and(|member| holds_floats(shader, member.ty)),
        _ => shader.scalar(ty).is_some_and(wgsl::Scalar::is_float),
    }
}

/// Each type is looked at once, since structs can have each other in exponentially many places.
pub(crate) fn has_atomics(shader: &Shader, ty: TypeId) -> bool {
    let (mut pending, mut seen) = (vec![ty], HashSet::new());
    while let Some(ty) = pending.pop() {
        match &shader[ty] {
            _ if !seen.insert(ty) => {}
            Type::Atomic(_) => return true,
            Type::Array(element, _) => pending.push(*element),
            Type::Struct(id) => pending.extend(shader[*id].members.iter().map(|member| member.ty)),
            _ => {}
        }
    }
    false
}
