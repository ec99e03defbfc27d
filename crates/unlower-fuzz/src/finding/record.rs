//! Reading `finding.json`, which names the other files of its folder.

use std::fs;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unlower_fuzz_core::Settings;

use super::{Entry, within};
use crate::cause::{Cause, Kind};
use crate::error::At;
use crate::summary::Compiler;
use crate::{Error, Result};

/// Every later release must read this one, which `crates/unlower/tests/released` holds.
pub(super) const SCHEMA: &str = "unlower.finding/1";
/// The record's name in a finding's folder.
pub const RECORD: &str = "finding.json";

/// `finding.json`. Paths are relative to its folder.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Record {
    pub schema: String,
    pub id: String,
    /// The name may be the path of an adapter.
    pub target: Compiler,
    pub stage: String,
    pub format: String,
    pub kind: Kind,
    pub message: String,
    /// What tells this bug from others, for `--known`. Its fields are no contract.
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub cause: Cause,
    pub model: String,
    pub listing: String,
    pub settings: Settings,
    pub optimise: bool,
    pub inputs: Vec<Entry>,
    pub expected: Option<Vec<Entry>>,
    pub actual: Vec<Entry>,
    pub shader: Option<serde_json::Value>,
    /// The IR before and after the guilty pass.
    pub dumps: Option<[String; 2]>,
    /// The program in its generator's form, to be reduced further.
    pub keepsake: Option<String>,
}

/// The JSON Schema of `finding.json`.
pub fn record_schema(generator: schemars::SchemaGenerator) -> schemars::Schema {
    generator.into_root_schema_for::<Record>()
}

impl Record {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(RECORD);
        let damaged = |why: String| Error::Storage(format!("{}: {why}", path.display()));
        let json: serde_json::Value =
            serde_json::from_slice(&fs::read(&path).at(&path)?).map_err(|error| damaged(error.to_string()))?;
        if json["schema"] != SCHEMA {
            return Err(damaged(format!("its schema is {}, and this unlower reads {SCHEMA}", json["schema"])));
        }
        serde_json::from_value(json).map_err(|error| damaged(error.to_string()))
    }
}

/// The files of the finding in a folder that hold IR.
pub struct Exhibits {
    /// The reduced model.
    pub model: PathBuf,
    /// The same as text.
    pub listing: String,
    /// What went wrong, in full.
    pub message: String,
    /// The IR before and after the guilty pass.
    pub dumps: Option<[PathBuf; 2]>,
}

impl Exhibits {
    /// From its record.
    pub fn read(folder: &Path) -> Result<Self> {
        let Record { model, listing, message, dumps, .. } = Record::read(folder)?;
        let dumps = dumps.map(|[before, after]| Ok::<_, Error>([within(folder, &before)?, within(folder, &after)?]));
        Ok(Self { model: within(folder, &model)?, listing, message, dumps: dumps.transpose()? })
    }
}
