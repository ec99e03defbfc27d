//! A folder with a NumPy file for each tensor, and an index.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use unlower_fuzz_core::npy;
use unlower_ir::FloatKind::{F16, F32, F64};
use unlower_read::Files;

use super::elements::Stored;
use super::output::{Releasing, numbered_name};
use super::tensors::{Origin, Tensor};
use crate::analysis::buffered;
use crate::report::write_json;

/// The tensors in a folder of NumPy files.
#[derive(Serialize, JsonSchema)]
pub(crate) struct TensorIndex<'a> {
    /// `unlower.tensors/1`
    schema: &'static str,
    tensors: Vec<Entry<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Entry<'a> {
    file: String,
    name: &'a str,
    #[serde(flatten)]
    origin: &'a Origin,
}

fn kind(stored: Stored) -> Option<char> {
    match stored {
        Stored::Bool => Some('b'),
        Stored::Signed(_) => Some('i'),
        Stored::Unsigned(_) => Some('u'),
        Stored::Float(F16 | F32 | F64) => Some('f'),
        Stored::Complex(F32 | F64) => Some('c'),
        _ => None,
    }
}

pub(super) fn holds(stored: Stored) -> bool {
    kind(stored).is_some()
}

pub(super) fn write_all(tensors: &[Tensor], folder: &Path, inputs: &Files) -> io::Result<()> {
    let mut index = TensorIndex { schema: "unlower.tensors/1", tensors: Vec::new() };
    for (number, tensor) in tensors.iter().enumerate() {
        let file = numbered_name(number, tensors.len(), &tensor.name, "npy");
        buffered(Releasing::new(File::create_new(folder.join(&file))?, inputs), |out| write(tensor, out))?;
        index.tensors.push(Entry { file, name: &tensor.name, origin: &tensor.origin });
    }
    buffered(File::create_new(folder.join("index.json"))?, |out| write_json(&index, out))
}

fn write(tensor: &Tensor, out: &mut impl Write) -> io::Result<()> {
    let stored = tensor.encoding.stored;
    let header = npy::header(kind(stored).unwrap_or('V'), stored.bytes(), &tensor.shape);
    let too_deep = || io::Error::other(format!("{:?} has more axes than a NumPy file can state", tensor.name));
    out.write_all(&header.ok_or_else(too_deep)?)?;
    tensor.write(out)
}
