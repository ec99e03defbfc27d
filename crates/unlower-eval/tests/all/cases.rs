//! Cases that a script has had a real implementation run: a module, its inputs, and the outputs that came out.

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use unlower_ir::{FloatKind, Module};
use unlower_tensor::{Dtype, Tensor, Ty};

const STEPS: u64 = 20_000_000_000;

/// How one case went.
#[derive(Debug, PartialEq)]
pub enum Verdict {
    /// Every output is within its bounds, and nearly all the bounds are tight enough to mean something.
    Agrees,
    /// Every output is within its bounds, but many of those are wide or infinite.
    Loose,
    /// The evaluator named what it lacks.
    Refused(String),
    Wrong(String),
}

pub fn read(path: &Path) -> Module {
    let mut module = unlower_read::Input::open(path)
        .and_then(|input| input.read(0, None))
        .unwrap_or_else(|error| panic!("{}: {error}", path.display()))
        .module;
    unlower_mlir::show_vhlo_as_stablehlo(&mut module);
    module
}

pub fn parsed(text: &str) -> Module {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    read(file.path())
}

/// Runs a script of `tests/python`, which writes its cases with `cases.py`, and judges each.
pub fn from_script(script: &str) -> Vec<(String, Verdict)> {
    from_folder(written_by(script).path())
}

pub fn written_by(script: &str) -> tempfile::TempDir {
    let (root, folder) = (Path::new(env!("CARGO_MANIFEST_DIR")), tempfile::tempdir().unwrap());
    let mut python = Command::new(root.join("../../target/tools/python/bin/python"));
    let output = python.arg("-B").arg(root.join("tests/python").join(script)).arg(folder.path()).output();
    let output = output.expect("`cargo xtask test` installs the Python that the tests use");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    folder
}

pub fn from_folder(folder: &Path) -> Vec<(String, Verdict)> {
    let judged = |line: &str| {
        let case: Value = serde_json::from_str(line).unwrap();
        let tensors = |key: &str| case[key].as_array().unwrap().iter().map(tensor).collect::<Vec<_>>();
        let module = read(&folder.join(case["file"].as_str().unwrap()));
        (case["name"].as_str().unwrap().to_owned(), judge(&module, &tensors("inputs"), &tensors("outputs")))
    };
    std::fs::read_to_string(folder.join("cases.jsonl")).unwrap().lines().map(judged).collect()
}

#[track_caller]
pub fn assert_all_agree(verdicts: &[(String, Verdict)]) {
    let others: Vec<String> =
        verdicts.iter().filter(|case| case.1 != Verdict::Agrees).map(|case| format!("{case:?}")).collect();
    assert!(
        others.is_empty() && !verdicts.is_empty(),
        "{} of {}:\n{}",
        others.len(),
        verdicts.len(),
        others.join("\n")
    );
}

fn tensor(json: &Value) -> Tensor {
    let name = json["dtype"].as_str().unwrap();
    let dtype = match name.split_once('i') {
        _ if name == "i1" => Dtype::Bool,
        Some((sign @ ("" | "u"), width)) => Dtype::Int { width: width.parse().unwrap(), is_signed: sign.is_empty() },
        _ => Dtype::Float(FloatKind::named(name.as_bytes()).unwrap()),
    };
    let numbers = |key: &str| json[key].as_array().unwrap().iter().map(|number| number.as_u64().unwrap());
    let shape: Vec<usize> = numbers("shape").map(|size| size as usize).collect();
    Tensor::from_bits(Ty::new(dtype, &shape).unwrap(), numbers("bits")).unwrap()
}

pub fn judge(module: &Module, inputs: &[Tensor], expected: &[Tensor]) -> Verdict {
    let entry = unlower_eval::entry_points(module)[0];
    // Recording goes through the same mapping, and must reach the end too.
    if let Some(failure) = unlower_eval::record(module, &[entry], 6).failure {
        return Verdict::Wrong(format!("recording: {}", failure.reason));
    }
    let outputs = match unlower_eval::evaluate(module, entry, inputs, STEPS, None) {
        Ok(outputs) => outputs,
        Err(failure) => {
            return Verdict::Refused(format!(
                "{}: {}",
                String::from_utf8_lossy(module.name(failure.op)),
                failure.reason
            ));
        }
    };
    if outputs.len() < expected.len() {
        return Verdict::Wrong(format!("{} outputs for {}", outputs.len(), expected.len()));
    }
    for (number, (got, want)) in outputs.iter().zip(expected).enumerate() {
        if got.ty() != want.ty() {
            return Verdict::Wrong(format!("output {number} is {}, not {}", got.ty(), want.ty()));
        }
        if let Some(at) = got.first_mismatch(want).unwrap() {
            return Verdict::Wrong(format!(
                "output {number}[{at}] is {} ± {:e}, not {}",
                got.number(at),
                got.bound(at),
                want.number(at)
            ));
        }
    }
    if outputs.iter().take(expected.len()).all(is_tight) { Verdict::Agrees } else { Verdict::Loose }
}

fn is_tight(tensor: &Tensor) -> bool {
    let scale = tensor.numbers().map(f64::abs).filter(|size| size.is_finite()).fold(1.0, f64::max);
    let allowed = match tensor.ty().dtype {
        Dtype::Float(kind) => scale * if kind.precision() >= 24 { 0.01 } else { 0.3 },
        _ => 0.0,
    };
    4 * (0..tensor.ty().count()).filter(|&index| tensor.bound(index) > allowed).count() <= tensor.ty().count()
}

/// The elements of all that a module's text gives for no inputs, or why it is refused.
pub fn numbers_of(text: &str) -> Result<Vec<f64>, String> {
    let module = parsed(text);
    let outputs = unlower_eval::evaluate(&module, unlower_eval::entry_points(&module)[0], &[], STEPS, None);
    Ok(outputs.map_err(|failure| failure.reason.to_string())?.iter().flat_map(Tensor::numbers).collect())
}
