//! A finding's folder.

mod arrays;
mod dossier;
mod record;
mod report;

use std::path::{Path, PathBuf};

pub(crate) use self::arrays::{Entry, npy};
pub(crate) use self::dossier::Dossier;
pub(crate) use self::record::Record;
pub use self::record::{Exhibits, RECORD, record_schema};
use crate::{Error, Result};

pub(crate) fn model_file(format: &str) -> &'static str {
    match format {
        "onnx" => "model.onnx",
        "torch" | "tir" => "model.py",
        _ => "model.mlir",
    }
}

/// A file that a record names, which must be beside it.
pub(crate) fn within(folder: &Path, name: &str) -> Result<PathBuf> {
    match Path::new(name).file_name().is_some_and(|file| file == name) {
        true => Ok(folder.join(name)),
        false => Err(Error::Storage(format!("{}: {name:?} is not a file's name", folder.join(RECORD).display()))),
    }
}

/// The first line, cut to a length that suits a table.
pub(crate) fn headline(text: &str) -> String {
    const LONGEST: usize = 200;
    let line = text.trim().lines().next().unwrap_or_default();
    line.chars().take(LONGEST).chain(line.chars().nth(LONGEST).map(|_| '…')).collect()
}
