//! Evidence for REA, the reverse-engineering toolkit for agents. Nothing else in unlower knows this format.

mod bundle;

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};
use unlower_read::{Files, Place};

pub(super) use self::bundle::{write_app_bundle, write_bundle};
use crate::report::keep_within;
use crate::{Analysis, Error, WebGpuAnalysis};

/// A generation of REA's Evidence format. Each release of REA refuses all but its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
#[non_exhaustive]
pub enum Generation {
    /// For REA 3.1
    A,
    /// For REA 6.10 and later
    #[default]
    B,
}

/// One finding, as REA stores it. The answer is in its `normalized_result`.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Record {
    evidence_id: String,
    #[serde(flatten)]
    fields: Map<String, Value>,
}

/// What a record says, whatever its generation.
pub(crate) struct Finding {
    name: String,
    path: String,
    sha256: String,
    /// The first and the last byte.
    range: [usize; 2],
    version: &'static str,
    predicate_type: String,
    pub operation: &'static str,
    /// Without paths, so that one file has one id on every machine.
    pub parameters: Map<String, Value>,
    result: Value,
    confidence: &'static str,
    limitations: Vec<String>,
}

/// A folder's subject is its page.
pub(crate) fn check_subject(analysis: &WebGpuAnalysis) -> Result<(), Error> {
    match analysis.path.is_some() && analysis.files.paths().next().is_none() {
        true => Err(Error::invalid_arguments("evidence is of a file: give the app's main script")),
        false => Ok(()),
    }
}

impl Finding {
    /// About `range` of `stored`, which is the content of the first of `files`.
    fn new(stored: &[u8], files: &Files, range: Range<usize>, result: Value, limitations: &[String]) -> Self {
        let path = files.paths().next();
        let hash = stored.chunks(16 << 20).inspect(|_| files.release_pages()).fold(Sha256::new(), Sha256::chain_update);
        Self {
            name: path.and_then(|path| path.file_name()).map_or("-".into(), |name| name.to_string_lossy().into()),
            path: path.map_or("-".into(), |path| path.to_string_lossy().into()),
            sha256: format!("{:x}", hash.finalize()),
            range: [range.start, range.end.saturating_sub(1).max(range.start)],
            version: env!("CARGO_PKG_VERSION"),
            predicate_type: result["schema"].as_str().unwrap_or("unlower.ir/1").replace('/', "/v"),
            operation: "analyze_mlir_artifact",
            parameters: Map::new(),
            result,
            confidence: "derived",
            limitations: limitations.to_vec(),
        }
    }

    pub fn about(analysis: &Analysis, result: Value) -> Self {
        let (reading, options) = (&analysis.reading, &analysis.options);
        let stored = &reading.source.stored;
        let range = match &reading.parts[options.module].place {
            Place::Bytes(range) if !reading.source.was_compressed => range.clone(),
            _ => 0..stored.len(),
        };
        let parameters = [
            ("as_stored", json!(options.as_stored)),
            ("digests", json!(options.digests)),
            ("module", json!(options.module)),
            ("llvm", json!(options.llvm)),
            ("dynamic_size", json!(options.dynamic_size)),
        ];
        Self {
            parameters: parameters.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
            // Operators and costs are worked out, and the rest is read.
            confidence: if options.brief { "observed" } else { "derived" },
            ..Self::new(stored, &reading.files, range, result, analysis.limitations())
        }
    }

    pub fn about_app(analysis: &WebGpuAnalysis, result: Value) -> Self {
        let stored = &analysis.stored.stored;
        Self {
            operation: if analysis.shader().is_some() { "analyze_wgsl_shader" } else { "analyze_webgpu_application" },
            ..Self::new(stored, &analysis.files, 0..stored.len(), result, analysis.limitations())
        }
    }

    /// With at most about `bytes` of limitations.
    pub fn within(mut self, bytes: usize) -> Self {
        keep_within(&mut self.limitations, bytes);
        self
    }

    fn artifact(&self) -> Value {
        json!({"digest": {"sha256": self.sha256}, "format": "file", "architecture": null})
    }

    fn provider(&self) -> Value {
        json!({"id": "unlower", "name": "unlower", "version": self.version})
    }

    pub fn into_record(self, generation: Generation) -> Record {
        let mut record = json!({
            "provider": self.provider(), "predicate_type": self.predicate_type, "operation": self.operation,
            "parameters": self.parameters, "raw_result": null, "confidence": self.confidence,
            "authority": "shipped-artifact", "environment": null, "limitations": self.limitations,
            "locations": [{"kind": "file-offset-range", "start": self.range[0], "end": self.range[1]}],
            "evidence_links": [],
        });
        match generation {
            Generation::A => (record["subject"], record["schema_version"]) = (self.artifact(), 2.into()),
            Generation::B => {
                record["subject"] = json!({"kind": "file", "sha256": self.sha256, "format": "file", "architecture": null, "selection": null});
                (record["analysis_profile"], record["relationship_coverage"]) = (Value::Null, Value::Null);
            }
        }
        record["normalized_result"] = self.result;
        // The id covers all that is there now, and nothing that follows.
        let evidence_id =
            format!("ev_{:x}", Sha256::digest(serde_json_canonicalizer::to_vec(&record).unwrap_or_default()));
        if generation == Generation::B {
            (record["subject"], record["evidence_format"]) = (json!({"identity": record["subject"]}), 2.into());
        }
        (record["subject"]["name"], record["subject"]["local_path"]) = (self.name.into(), self.path.into());
        Record { evidence_id, fields: if let Value::Object(fields) = record { fields } else { Map::new() } }
    }

    fn into_bundle(self, generation: Generation) -> Value {
        let marker = if generation == Generation::A { "bundle_version" } else { "evidence_format" };
        json!({
            marker: 2, "artifacts": [self.artifact()], "providers": [self.provider()],
            "environments": [], "scenarios": [], "captures": [], "unknowns": [], "records": [self.into_record(generation)],
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(generation: Generation) -> Value {
        let analysis = crate::analyze_bytes("module {}\n", &crate::Options::default()).unwrap();
        let finding = Finding {
            version: "0.1.0",
            predicate_type: "unlower.mlir-graph/v1".into(),
            parameters: Map::new(),
            confidence: "observed",
            ..Finding::about(&analysis, json!({"ops": ["builtin.module"]}))
        };
        finding.into_bundle(generation)["records"][0]["evidence_id"].take()
    }

    #[test]
    fn the_id_is_the_one_that_rea_3_1_accepted() {
        assert_eq!(id(Generation::A), "ev_0cf2452c5b542466b58e9836d9fd747c0bdde1d59cd2a630b9183501e63ca375");
    }

    #[test]
    fn the_later_id_follows_our_reading_of_rea_6_11() {
        assert_eq!(id(Generation::B), "ev_3f3146ae222848c4908a34d693d8217914aceeee3d7f92075dca69ccad593639");
    }
}
