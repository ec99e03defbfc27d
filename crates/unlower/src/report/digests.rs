//! Hashes of constants, and the list of resources.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use sha2::{Digest, Sha256};
use unlower_ir::{AttrId, Attribute, Blob, Dense, DenseLayout, Module, ResourceValue, Scalar};
use unlower_mlir::print::MOST_LISTED_ELEMENTS;

use super::name_text;
use crate::Analysis;

#[derive(Serialize, JsonSchema)]
pub(super) struct ResourceEntry {
    bytes: usize,
    alignment: u32,
    /// Only with digests.
    #[serde(skip_serializing_if = "Option::is_none")]
    sha256: Option<String>,
}

pub(super) fn resources(analysis: &Analysis) -> BTreeMap<String, ResourceEntry> {
    let module = analysis.module();
    let blobs = module.resources.iter().filter_map(|resource| {
        let ResourceValue::Blob { alignment, data } = &resource.value else { return None };
        let entry = ResourceEntry {
            bytes: data.len(),
            alignment: *alignment,
            sha256: analysis.options.digests.then(|| of_blob(data)),
        };
        Some((name_text(&module.context[resource.name]).into_owned(), entry))
    });
    blobs.collect()
}

fn hash(chunks: impl Iterator<Item: AsRef<[u8]>>) -> String {
    format!("{:x}", chunks.fold(Sha256::new(), Sha256::chain_update).finalize())
}

fn of_blob(data: &Blob) -> String {
    hash(data.chunks())
}

/// The hash of a dense constant; for an array or a dictionary, that of the one large constant directly in it.
pub(super) fn of_attribute(module: &Module, attribute: AttrId) -> Option<String> {
    let context = &module.context;
    let parts: Vec<AttrId> = match context.plain(attribute) {
        Attribute::Dense(dense) => return Some(of_dense(dense, module.habits.packs_booleans)),
        Attribute::Array(items) => items.to_vec(),
        Attribute::Dictionary(entries) => entries.iter().map(|entry| entry.1).collect(),
        _ => return None,
    };
    let is_large = |part: &AttrId| matches!(context.plain(*part), Attribute::Dense(dense) if dense.count > MOST_LISTED_ELEMENTS && dense.layout != DenseLayout::Splat);
    let [only] = parts.into_iter().filter(is_large).collect::<Vec<_>>()[..] else { return None };
    of_attribute(module, only)
}

fn of_dense(dense: &Dense, packs_booleans: bool) -> String {
    if dense.scalar.width() != 1 || dense.layout == DenseLayout::Splat {
        return of_blob(&dense.data);
    }
    let bit = |index: u64| {
        u8::from(index < dense.count && !matches!(dense.get(index), Scalar::Bool(false) | Scalar::Integer(0)))
    };
    match packs_booleans {
        true => hash(
            (0..dense.count).step_by(8).map(|first| [(0..8).fold(0, |byte, place| byte | bit(first + place) << place)]),
        ),
        false => hash((0..dense.count).map(|index| [bit(index)])),
    }
}
