//! Opens what `replay` and `reduce` are given.

use std::path::Path;

use unlower_fuzz::{DATABASE, RECORD, Subject};
use unlower_fuzz_core::{Program, Rng};
use unlower_fuzz_graph::{Dialect, Graph, onnx};
use unlower_read::Format;

use crate::{Error, Options, analyze};

/// Whether a finding is wanted just as it is stored, or in a form that can be reduced.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Replay,
    Reduce,
}

fn revived(format: &str, keepsake: &[u8]) -> Option<Box<dyn Program>> {
    let graph = |dialect: &'static dyn Dialect| {
        // Reduction takes every node to be valid, and the file may have been edited.
        let mut graph = Graph::from_keepsake(dialect, keepsake)?;
        graph.refresh().ok().map(|()| Box::new(graph) as _)
    };
    match format {
        "onnx" => graph(&onnx::ONNX),
        "stablehlo" => graph(unlower_fuzz_stablehlo::DIALECT),
        "tir" | "linalg" => unlower_fuzz_kernel::open(keepsake),
        _ => None,
    }
}

/// A finding's folder or its record; or a model, whose inputs follow from `seed`.
pub(crate) fn open(path: &Path, purpose: Purpose, seed: u64) -> Result<Subject, Error> {
    let folder = if path.ends_with(RECORD) { path.parent().unwrap_or(path) } else { path };
    if folder.join(RECORD).exists() {
        return Ok(Subject::finding(folder, |format, keepsake| {
            (purpose == Purpose::Reduce).then(|| revived(format, keepsake))?
        })?);
    }
    let about = |error: Error| error.about(&path.to_string_lossy());
    if path.join(DATABASE).exists() {
        return Err(about(Error::invalid_arguments("it is a whole campaign; give one folder of its `findings`")));
    }
    let (analysis, mut bytes, rng) =
        (analyze(path, &Options::default()).map_err(about)?, Vec::new(), &mut Rng::with_seed(seed));
    let subject = if matches!(analysis.reading.format, Format::Onnx { .. }) {
        unlower_onnx::write(analysis.module(), &mut bytes)
            .map_err(|error| error.to_string())
            .and_then(|()| onnx::read(&bytes, &[], rng))
            .map(|graph| Subject::model(Box::new(graph), "onnx"))
    } else {
        analysis.write_mlir(&mut bytes).map_err(Error::internal)?;
        unlower_fuzz_stablehlo::open(&bytes, rng).map(|program| Subject::model(program, "stablehlo"))
    };
    subject.map_err(|why| {
        about(Error::invalid_arguments(format!("it cannot be made a test: {}", unlower_read::printable(&why))))
    })
}
