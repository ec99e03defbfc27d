//! Arrays as NumPy files.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unlower_fuzz_core::{Array, dtype_name, dtype_named, npy};

use super::within;
use crate::error::At;
use crate::{Error, Result};

/// An array in `finding.json`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Entry {
    pub file: String,
    /// The file holds the bits of a type that NumPy lacks as unsigned integers.
    pub dtype: String,
    pub shape: Vec<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// A file with how far each element of an output may be off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<String>,
}

impl Entry {
    pub fn new(file: String, array: &Array) -> Self {
        Self { file, dtype: dtype_name(array.dtype()).into(), shape: array.shape().into(), name: None, tolerance: None }
    }

    pub fn array(&self, folder: &Path) -> Result<Array> {
        self.read(folder, &self.file, &self.dtype)
    }

    pub fn tolerances(&self, folder: &Path) -> Result<Array> {
        self.read(folder, self.tolerance.as_deref().unwrap_or_default(), "float64")
    }

    fn read(&self, folder: &Path, file: &str, dtype: &str) -> Result<Array> {
        let path = within(folder, file)?;
        let bytes = std::fs::read(&path).at(&path)?;
        let array = dtype_named(dtype).and_then(|dtype| npy::decode(&bytes, dtype, &self.shape));
        array.ok_or_else(|| Error::Storage(format!("{} does not hold {dtype}{:?}", path.display(), self.shape)))
    }
}

pub(crate) fn npy(array: &Array) -> Result<Vec<u8>> {
    npy::encode(array).ok_or_else(|| Error::Storage("an array has more axes than a NumPy file can state".into()))
}
