//! The safetensors format: the length of a JSON header, the header, and the data.

use std::io::{self, Write};

use serde_json::{Map, json};
use unlower_ir::FloatKind;

use super::elements::Stored;
use super::tensors::Tensor;

/// Its readers refuse a longer one.
const LONGEST_HEADER: usize = 100_000_000;

fn dtype(stored: Stored) -> Option<String> {
    let name = match stored {
        Stored::Signed(bytes) => return Some(format!("I{}", 8 * bytes)),
        Stored::Unsigned(bytes) => return Some(format!("U{}", 8 * bytes)),
        Stored::Bool => "BOOL",
        Stored::Float(FloatKind::F64) => "F64",
        Stored::Float(FloatKind::F32) => "F32",
        Stored::Float(FloatKind::F16) => "F16",
        Stored::Float(FloatKind::BF16) => "BF16",
        Stored::Float(FloatKind::F8E5M2) => "F8_E5M2",
        Stored::Float(FloatKind::F8E4M3FN) => "F8_E4M3",
        Stored::Complex(FloatKind::F32) => "C64",
        _ => return None,
    };
    Some(name.to_owned())
}

pub(super) fn holds(stored: Stored) -> bool {
    dtype(stored).is_some()
}

pub(super) fn write(tensors: &[Tensor], out: &mut impl Write) -> io::Result<()> {
    // The format allows no gaps, so this order is what keeps each tensor aligned.
    let mut widest_first: Vec<&Tensor> = tensors.iter().collect();
    widest_first.sort_by_key(|tensor| std::cmp::Reverse(tensor.encoding.stored.bytes()));
    let origins = tensors.iter().map(|tensor| (tensor.name.clone(), json!(tensor.origin).to_string().into()));
    let mut entries = Map::from_iter([("__metadata__".to_owned(), Map::from_iter(origins).into())]);
    let mut end = 0;
    for tensor in &widest_first {
        let offsets = [end, end + tensor.bytes()];
        end = offsets[1];
        let entry = json!({"dtype": dtype(tensor.encoding.stored), "shape": tensor.shape, "data_offsets": offsets});
        entries.insert(tensor.name.clone(), entry);
    }
    let mut header = serde_json::to_vec(&entries)?;
    header.resize(header.len().next_multiple_of(8), b' ');
    if header.len() > LONGEST_HEADER {
        return Err(io::Error::other("there are too many tensors for the header of a safetensors file"));
    }
    out.write_all(&(header.len() as u64).to_le_bytes())?;
    out.write_all(&header)?;
    widest_first.into_iter().try_for_each(|tensor| tensor.write(out))
}
