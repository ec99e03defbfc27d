//! The flatbuffer of `jax.export`: a function's module, then that of its VJP, and so on.

use unlower_decode::flatbuffer::Table;
use unlower_mlir::bytecode::MAGIC;

use crate::language::Language;
use crate::part::short_name;
use crate::{Part, Place};

const FUNCTION_NAME: usize = 1;
const MODULE: usize = 13;
const VJP: usize = 17;

/// The format has no magic number, so this is `None` unless all of it is as it should be.
pub(super) fn parts(file: &[u8]) -> Option<Vec<Part>> {
    let (mut parts, mut next, mut total) = (Vec::new(), Some(Table::root(file).ok()?), 0);
    while let Some(exported) = next {
        let range = exported.vector(MODULE, 1).ok()??;
        // Modules that overlap would be read over and over.
        total += range.len();
        (total <= file.len() && file[range.clone()].starts_with(MAGIC)).then_some(())?;
        let name = exported.bytes(FUNCTION_NAME).ok()?.map(short_name);
        parts.push(Part { name, ..Part::new(Language::MlirBytecode, Place::Bytes(range)) });
        next = exported.table(VJP).ok()?;
    }
    Some(parts)
}
