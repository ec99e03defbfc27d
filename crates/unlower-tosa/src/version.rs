//! Which schema a file was written with.

use unlower_decode::flatbuffer::Table;
use unlower_decode::{Error, Notes, Result};

use crate::schema::Schema;
use crate::tables::{Fields, block, compatibility, graph, region, version};

/// Bit 1 is for block-scaled types, and bit 2 for casts from unsigned integers.
const KNOWN_FEATURES: u64 = 0b111;
/// A release of TOSA's tools.
const FIRST_TO_PACK_FLOATS: [i64; 3] = [2026, 2, 1];

/// The schema, and the version as TOSA's tools spell it: `1.1.0d` is a draft.
pub(crate) fn identify(root: Table<'_>, notes: &mut Notes) -> Result<(Schema, String)> {
    let refusal = |offset, which: &str| {
        Error::new(offset, format!("{which} is not read: only flatbuffers of TOSA 0.70, 0.80 and 1.x are"))
    };
    // Up to 0.60, each release made its own number the default, which is not stored.
    let unstated = || refusal(root.offset, "TOSA 0.60 or earlier");
    let table = root.table(graph::VERSION)?.ok_or_else(unstated)?;
    let [major, minor, patch] =
        version::NUMBERS.map(|slot| table.scalar(slot)?.map(i32::from_le_bytes).ok_or_else(unstated));
    let (major, minor, is_draft) = (major?, minor?, table.scalar(version::DRAFT)? != Some([0]));
    let version = format!("{major}.{minor}.{}{}", patch?, if is_draft { "d" } else { "" });
    let schema = match (major, minor) {
        (0, 70 | 80) => Schema::Legacy,
        (1, _) if is_draft && is_early_draft(root)? => {
            return Err(Error::new(
                table.offset,
                format!(
                    "this is an early draft of TOSA {version}, from before the schema was settled, and is not read"
                ),
            ));
        }
        (1, _) => Schema::Current,
        _ => return Err(refusal(table.offset, &format!("TOSA {version}"))),
    };
    let features = root.table(graph::COMPATIBILITY)?.map_or(Ok(0), |table| table.long(compatibility::FEATURES))?;
    if features & !KNOWN_FEATURES != 0 {
        notes.add(format!(
            "The file needs features that are not known ({features:#x}), which may change what its ops mean"
        ));
    }
    Ok((schema, version))
}

/// Whether the writer is known to pack floats of four and six bits. Earlier ones give each a byte.
pub(crate) fn packs_floats(root: Table<'_>) -> Result<bool> {
    let Some(writer) = root.table(graph::SOFTWARE_VERSION)? else { return Ok(false) };
    let [year, month, patch] = version::NUMBERS.map(|slot| writer.signed(slot));
    Ok([year?, month?, patch?] >= FIRST_TO_PACK_FLOATS)
}

/// Drafts with other numbers for the element types have the same versions as later files, but no list of shapes.
fn is_early_draft(root: Table<'_>) -> Result<bool> {
    let blocks = root.tables(graph::REGIONS)?.first().map(|first| first.tables(region::BLOCKS)).transpose()?;
    let Some(&first) = blocks.unwrap_or_default().first() else { return Ok(false) };
    Ok(root.table(graph::SOFTWARE_VERSION)?.is_none() && first.vector(block::SHAPES, 4)?.is_none())
}
