//! The HLO text of shardings, meshes and replica groups.

use unlower_decode::{Error, Result};

use super::metadata::metadata_text;
use super::record::{Record, variant_name};
use super::spelling::{braced, integers, rows};
use crate::limits::{ATTRIBUTE_GROWTH, NESTING};
use crate::shape::{joined, tuple_body};

const KINDS: &str = "replicated maximal tuple other manual unknown unreduced";

pub(super) fn sharding(sharding: Record<'_>, depth: usize) -> Result<String> {
    NESTING.check(depth, sharding.offset())?;
    if sharding.has(14) {
        return named_sharding(sharding.record(14)?);
    }
    let mut text = match sharding.variant(1, KINDS)?.as_str() {
        "tuple" => return sharding_list(sharding, 5, depth),
        "maximal" => format!("maximal device={}", joined(sharding.integers(4)?, ",")),
        "other" if sharding.has(9) => {
            format!("devices=[{}]<={}", joined(sharding.integers(3)?, ","), iota(sharding, 9)?)
        }
        "other" => format!("devices=[{}]{}", joined(sharding.integers(3)?, ","), joined(sharding.integers(4)?, ",")),
        kind => kind.to_owned(),
    };
    if sharding.boolean(6)? {
        text += " last_tile_dim_replicate";
    }
    if sharding.has(8) {
        text += &format!(
            " last_tile_dims={}",
            braced(sharding.integers(8)?.into_iter().map(|kind| variant_name(kind, KINDS)), ", ")
        );
    }
    if sharding.boolean(11)? {
        text += &format!(" shard_{} {}", sharding.variant(13, "as like")?, sharding.integer(12)?);
    }
    match &sharding.map(7, metadata_text)?[..] {
        [] => {}
        [only] => text += &format!(" metadata={only}"),
        several => text += &format!(" metadata={}", braced(several, ", ")),
    }
    Ok(format!("{{{text}}}"))
}

pub(super) fn sharding_list(record: Record<'_>, number: u32, depth: usize) -> Result<String> {
    let elements = record.map(number, |element| sharding(element, depth + 1))?;
    Ok(format!("{{{}}}", tuple_body(&elements)))
}

/// `[4,2]T(1,0)`, from the field `number` and the next.
fn iota(record: Record<'_>, number: u32) -> Result<String> {
    let (sizes, order) = (joined(record.integers(number)?, ","), record.integers(number + 1)?);
    Ok(if order.is_sorted() { format!("[{sizes}]") } else { format!("[{sizes}]T({})", joined(order, ",")) })
}

struct Mesh {
    text: String,
    axes: Vec<String>,
    /// The size of the message that has the mesh, and of the text that its references to axes have made.
    holder_bytes: usize,
    spelled_bytes: usize,
}

impl Mesh {
    fn of(holder: Record<'_>, number: u32) -> Result<Self> {
        let (mesh, holder_bytes) = (holder.record(number)?, holder.message.bytes().len());
        let axes = mesh.map(1, |axis| Ok((format!("'{}'", axis.bytes(1)?.escape_ascii()), axis.integer(2)?)))?;
        let mut text = format!("mesh[{}]", joined(axes.iter().map(|(name, size)| format!("{name}={size}")), ","));
        let devices = mesh.integers(2)?;
        match &devices[..] {
            [device] if axes.is_empty() => text = format!("single_device[device_id={device}]"),
            [_, ..] => text += &format!(", device_ids=({})", joined(devices, ",")),
            [] if !mesh.record(3)?.integers(2)?.is_sorted() => {
                text += &format!(", device_ids=({})", iota(mesh.record(3)?, 1)?)
            }
            [] => {}
        }
        Ok(Self { text, axes: axes.into_iter().map(|axis| axis.0).collect(), holder_bytes, spelled_bytes: 0 })
    }

    /// The axes that a field of `record` refers to.
    fn axes(&mut self, record: Record<'_>, number: u32) -> Result<Vec<String>> {
        record.map(number, |axis| {
            let name = usize::try_from(axis.integer(1)?).ok().and_then(|index| self.axes.get(index));
            let name = name.ok_or_else(|| Error::new(axis.offset(), "the mesh lacks this axis"))?;
            self.spelled_bytes += name.len();
            ATTRIBUTE_GROWTH.check(self.spelled_bytes / self.holder_bytes, axis.offset())?;
            Ok(rows(axis, 2, [1, 2])?
                .last()
                .map_or_else(|| name.clone(), |[before, size]| format!("{name}:({before}){size}")))
        })
    }
}

fn named_sharding(sharding: Record<'_>) -> Result<String> {
    let mut mesh = Mesh::of(sharding, 2)?;
    let dimensions = sharding.map(3, |dimension| {
        let open = (!dimension.boolean(2)?).then(|| "?".to_owned());
        Ok(braced(mesh.axes(dimension, 1)?.into_iter().chain(open), ", "))
    })?;
    let reduction = if sharding.has(8) { sharding.variant(8, "sum max min")? } else { String::new() };
    let mut groups = Vec::new();
    for (number, name, prefix) in [(4, "replicated", ""), (5, "unreduced", reduction.as_str()), (7, "manual", "")] {
        groups.extend(Some((name, prefix, mesh.axes(sharding, number)?)).filter(|group| !group.2.is_empty()));
    }
    let mut parts = vec![mesh.text.clone()];
    match (&dimensions[..], &groups[..]) {
        _ if mesh.text.starts_with("single_device") => {}
        ([], []) => parts.push("replicated".to_owned()),
        ([], [(name @ ("unreduced" | "manual"), "", axes)]) if *axes == mesh.axes => parts.push((*name).to_owned()),
        _ => {
            parts.push(format!("[{}]", dimensions.join(", ")));
            parts.extend(groups.iter().map(|(name, prefix, axes)| format!("{name}={prefix}{}", braced(axes, ", "))));
        }
    }
    if sharding.has(6) {
        parts.push(format!("metadata={}", braced(sharding.map(6, metadata_text)?, ", ")));
    }
    Ok(braced(parts, ", "))
}

/// The groups of a collective instruction, in whichever of four places they are.
pub(super) fn replica_groups(instruction: Record<'_>) -> Result<String> {
    let list = instruction.record(87)?;
    let compact = if list.has(2) { list.record(2)? } else { instruction.record(92)? };
    if !compact.is_empty() {
        return Ok(format!("[{},{}]<={}", compact.integer(1)?, compact.integer(2)?, iota(compact, 3)?));
    }
    if instruction.has(93) {
        let groups = instruction.record(93)?;
        let mut mesh = Mesh::of(groups, 1)?;
        let axes = mesh.axes(groups, 2)?;
        return Ok(format!("{} {}", mesh.text, braced(axes, ",")));
    }
    let (holder, number) = if list.has(1) { (list, 1) } else { (instruction, 49) };
    holder.map(number, |group| integers(group, 1)).map(|groups| braced(groups, ","))
}
