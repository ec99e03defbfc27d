//! Running unlower and the real tools.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use unlower::{Analysis, Options};

pub const UNLOWER: &str = env!("CARGO_BIN_EXE_unlower");

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

pub fn module(name: &str) -> PathBuf {
    in_repository("crates/unlower/tests/modules").join(name)
}

pub fn example() -> Vec<u8> {
    std::fs::read(in_repository("examples/transformer.mlirbc")).unwrap()
}

pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    assert!(!files.is_empty(), "{} is empty", folder.display());
    files
}

pub fn run(program: impl AsRef<OsStr>, arguments: &[impl AsRef<OsStr>], input: &[u8]) -> Output {
    let mut command = Command::new(program);
    let child = command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child =
        child.unwrap_or_else(|error| panic!("cannot start {command:?} ({error}); `cargo xtask test` installs it"));
    let mut stdin = child.stdin.take().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    })
}

#[track_caller]
pub fn succeeded(output: Output) -> Vec<u8> {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

#[track_caller]
pub fn mlir_opt(llvm: u32, flags: &[&str], input: &[u8]) -> Vec<u8> {
    succeeded(run(format!("mlir-opt-{llvm}"), &[&["--allow-unregistered-dialect"], flags].concat(), input))
}

pub fn python(script: &str, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Vec<u8> {
    let script = in_repository("crates/unlower/tests/python").join(script).into_os_string();
    let arguments: Vec<_> =
        [script].into_iter().chain(arguments.into_iter().map(|argument| argument.as_ref().to_owned())).collect();
    succeeded(run(in_repository("target/tools/python/bin/python"), &arguments, b""))
}

pub fn options(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    change(&mut options);
    options
}

#[track_caller]
pub fn read(input: impl Into<Vec<u8>>, options: &Options) -> Analysis {
    unlower::analyze_bytes(input, options).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
pub fn report(input: impl Into<Vec<u8>>) -> Value {
    let (analysis, mut written) = (read(input, &Options::default()), Vec::new());
    let report = analysis.to_json();
    analysis.write_json(&mut written).unwrap();
    assert!(serde_json::from_slice::<Value>(&written).unwrap() == report, "the two writers of JSON differ");
    report
}

pub fn printed(analysis: &Analysis) -> Vec<u8> {
    let mut text = Vec::new();
    analysis.write_mlir(&mut text).unwrap();
    text
}

/// The first node of an op.
#[track_caller]
pub fn node<'a>(report: &'a Value, op: &str) -> &'a Value {
    report["nodes"].as_array().unwrap().iter().find(|node| node["op"] == op).unwrap_or_else(|| panic!("no {op}"))
}

/// The nodes without what text cannot give: how locations are numbered, and those of the ops that it only implies.
pub fn graph(analysis: &Analysis) -> Vec<Value> {
    let Value::Array(mut nodes) = analysis.to_json()["nodes"].take() else { panic!("no nodes") };
    for index in 0..nodes.len() {
        let parent = nodes[index]["parent"]["node"]
            .as_u64()
            .map(|parent| nodes[parent as usize]["op"].to_string())
            .unwrap_or_default();
        let node = &mut nodes[index];
        let op = node["op"].to_string();
        if parent.contains("linalg.")
            || parent.contains("vector.mask")
            || parent.ends_with(".reduce\"")
            || op.contains("yield")
            || op.contains("in_parallel")
        {
            node["source"].take();
        }
        node["location"].take();
        let blocks =
            node["regions"].as_array_mut().unwrap().iter_mut().flat_map(|region| region.as_array_mut().unwrap());
        for argument in blocks.flat_map(|block| block["arguments"].as_array_mut().unwrap()) {
            argument.as_object_mut().unwrap().remove("location");
        }
        // A cache that MLIR fills when it likes, and an attribute that LLVM 17 renamed.
        let attributes = node["attributes"].as_object_mut().unwrap();
        attributes.remove("linalg.memoized_indexing_maps");
        if let Some(sizes) = attributes.remove("operand_segment_sizes") {
            attributes.insert("operandSegmentSizes".to_owned(), sizes);
        }
    }
    nodes
}

#[track_caller]
pub fn assert_same<T: PartialEq + std::fmt::Display>(what: impl std::fmt::Debug, got: &[T], want: &[T]) {
    for (index, (got, want)) in got.iter().zip(want).enumerate() {
        assert!(got == want, "{what:?}, item {index}:\n got {got}\nwant {want}");
    }
    assert_eq!(got.len(), want.len(), "{what:?}");
}

pub fn lines(text: &[u8]) -> Vec<&str> {
    str::from_utf8(text).unwrap().lines().collect()
}
