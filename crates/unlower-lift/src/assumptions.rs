//! Stand-ins for what only a run would tell. A kernel that needs them gets a kind, and no sizes.

use unlower_simulate::{Scalar, Units};
use unlower_wgsl::{EntryPoint, Shader, TypeId};

use crate::kernel::Job;

pub(crate) const BUFFER_BYTES: u64 = 16 << 20;
pub(crate) const TEXTURE_SIZE: u64 = 16;
pub(crate) const TEXTURE_DEPTH: u64 = 4;
/// Every size is the same, so that it does not matter which is which.
const INTEGER: f64 = 16.0;
const FLOAT: f64 = 0.25;
const UNIFORM_FIELDS: usize = 4096;
/// A kernel that still writes this far out takes its size from the grid or from its buffers.
const FARTHEST_WORKGROUP: u32 = 2048;
const OPEN_GRID: u32 = 3;
const WIDEST_ROW: u32 = 64;

pub(crate) fn uniform(shader: &Shader, ty: TypeId) -> Vec<u8> {
    let mut bytes = Vec::new();
    fill(shader, ty, 0, &mut bytes, &mut { UNIFORM_FIELDS });
    bytes
}

fn fill(shader: &Shader, ty: TypeId, offset: usize, bytes: &mut Vec<u8>, fields: &mut usize) {
    use unlower_wgsl::{ArraySize, Type};
    let Some(left) = fields.checked_sub(1).filter(|_| offset < 16 * UNIFORM_FIELDS) else { return };
    *fields = left;
    match (&shader[ty], shader.scalar(ty)) {
        (Type::Struct(id), _) => {
            for member in &shader[*id].members {
                member
                    .layout
                    .into_iter()
                    .for_each(|own| fill(shader, member.ty, offset + own.offset as usize, bytes, fields));
            }
        }
        (&Type::Array(element, ArraySize::Fixed(length)), _) => {
            let stride = shader.stride(ty).unwrap_or(0) as usize;
            (0..(length as usize).min(UNIFORM_FIELDS))
                .for_each(|index| fill(shader, element, offset + index * stride, bytes, fields));
        }
        (_, Some(scalar)) => {
            let (stored, number) = match scalar {
                unlower_wgsl::Scalar::F16 => (Scalar::F16, FLOAT),
                unlower_wgsl::Scalar::F32 => (Scalar::F32, FLOAT),
                _ => (Scalar::U32, INTEGER),
            };
            let (word, size) =
                (stored.encode(number).to_le_bytes(), shader.layout(ty).map_or(0, |layout| layout.size as usize));
            bytes.resize(offset, 0);
            bytes.extend(word[..stored.bytes() as usize].iter().cycle().take(size));
        }
        _ => {}
    }
}

/// Whether some override had no value.
pub(crate) fn complete_overrides(shader: &Shader, entry: &EntryPoint, constants: &mut Vec<(String, f64)>) -> bool {
    let given = constants.len();
    for constant in entry.overrides.iter().map(|&id| &shader[id]).filter(|constant| constant.init.is_none()) {
        let key = constant.key();
        if constants.iter().all(|known| known.0 != key) {
            constants.push((
                key,
                if shader.scalar(constant.ty).is_some_and(unlower_wgsl::Scalar::is_float) { FLOAT } else { INTEGER },
            ));
        }
    }
    constants.len() > given
}

/// Gives each unknown axis of the grid as many workgroups as write something of their own. Whether one has no end.
pub(crate) fn complete_grid(job: &mut Job<'_>, known: [Option<u32>; 3]) -> bool {
    let mut is_open = false;
    for axis in (0..3).filter(|&axis| known[axis].is_none()) {
        let mut written = |index: u32| {
            let mut workgroup = [0; 3];
            (workgroup[axis], job.stages[0].grid[axis]) = (index, FARTHEST_WORKGROUP + 1);
            let outcome = job.run(&mut job.memory(), Some(&[workgroup])).ok()?;
            let units: Vec<Units> = outcome.accesses.into_iter().map(|accesses| accesses.written).collect();
            units.iter().any(|units| !units.is_empty()).then_some(units)
        };
        let first = written(0).unwrap_or_default();
        let overlaps = |(own, first): (&Units, &Units)| own.ranges().any(|range| first.contains(range.start));
        let mut has_work = |index: u32| written(index).is_some_and(|own| !own.iter().zip(&first).any(overlaps));
        let (mut low, mut high) = (1, FARTHEST_WORKGROUP);
        if !has_work(1) {
            high = 1;
        } else if has_work(high) {
            // With no guard, a row ends where it runs into the next.
            let end = (2..=WIDEST_ROW).find(|&index| !has_work(index));
            is_open |= end.is_none();
            (low, high) = (end.unwrap_or(OPEN_GRID), 0);
        }
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if has_work(middle) { (middle + 1, high) } else { (low, middle) };
        }
        job.stages[0].grid[axis] = low;
    }
    is_open
}
