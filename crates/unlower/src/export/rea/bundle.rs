//! A bundle of one record, with as much of a report as REA takes.

use std::io::{self, Write};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Finding, Generation};
use crate::report::{Report, Summary, write_json};
use crate::webgpu::report::AppSummary;
use crate::{Analysis, WebGpuAnalysis};

/// REA's limits on a bundle, less some room for what is around a result.
const MOST_VALUES: usize = 990_000;
const MOST_BYTES: usize = 60 << 20;
const DEEPEST: usize = 60;
const LONGEST_STRING: usize = 1 << 20;
/// The JSON of a node has at least this many values.
const VALUES_PER_NODE: usize = 12;
const SUMMARY_BYTES: usize = 1 << 20;

/// Counts its values into `total`.
fn is_within_limits(value: &Value, depth: usize, total: &mut usize) -> bool {
    *total += 1;
    (*total <= MOST_VALUES && depth <= DEEPEST)
        && match value {
            Value::String(text) => text.len() <= LONGEST_STRING,
            Value::Array(items) => items.iter().all(|item| is_within_limits(item, depth + 1, total)),
            Value::Object(entries) => entries.values().all(|item| is_within_limits(item, depth + 1, total)),
            _ => true,
        }
}

/// Hashes all that it is given, and keeps it while it is small enough.
struct Collected(Sha256, Option<Vec<u8>>);

impl Write for Collected {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        self.1.take_if(|kept| kept.len() + bytes.len() > MOST_BYTES);
        self.1.iter_mut().for_each(|kept| kept.extend(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Collected {
    /// Writes a bundle with the whole report or, if REA would refuse that, with the summary and the report's digest.
    fn write_bundle(
        self,
        about: impl Fn(Value) -> Finding,
        summary: impl FnOnce() -> Value,
        generation: Generation,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let whole = self.1.and_then(|json| serde_json::from_slice(&json).ok());
        let finding = whole.filter(|report| is_within_limits(report, 0, &mut 0)).map(&about).unwrap_or_else(|| {
            let mut finding = about(summary());
            finding.result["report_sha256"] = format!("{:x}", self.0.finalize()).into();
            finding
                .limitations
                .push("The graph is too large for a bundle. `report_sha256` is the digest of `unlower --json`.".into());
            finding
        });
        write_json(&finding.into_bundle(generation), out)
    }
}

pub(crate) fn write_bundle(analysis: &Analysis, generation: Generation, out: &mut impl Write) -> io::Result<()> {
    let may_fit = analysis.module().ops().len() <= MOST_VALUES / VALUES_PER_NODE;
    let mut collected = Collected(Sha256::new(), may_fit.then(Vec::new));
    Report::of(analysis).write(&mut collected)?;
    let summary = || json!(Summary::of(analysis).within(SUMMARY_BYTES));
    collected.write_bundle(|result| Finding::about(analysis, result), summary, generation, out)
}

pub(crate) fn write_app_bundle(
    analysis: &WebGpuAnalysis,
    generation: Generation,
    out: &mut impl Write,
) -> io::Result<()> {
    let mut collected = Collected(Sha256::new(), Some(Vec::new()));
    analysis.write_json(&mut collected)?;
    let summary = || json!(AppSummary::of(analysis).within(SUMMARY_BYTES));
    collected.write_bundle(|result| Finding::about_app(analysis, result), summary, generation, out)
}
