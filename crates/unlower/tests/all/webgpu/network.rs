//! What kernels compute, in reports and exports. The recognition itself is tested in `unlower-lift`.

use std::fs;
use std::path::Path;
use std::process::Output;

use serde_json::{Value, json};

use super::{analyzed, app, capture, column, kinds, tvm_library};
use crate::support::*;

const ACTIVATION: &str = "z[at] = max(y[at], 0.0);";
/// How long it loops depends on the data.
const HALVINGS: &str = "var n = 0.0; for (var v = abs(y[at]); v > 1e-3; v /= 2) { n += 1; } z[at] = n;";

fn layers() -> String {
    fs::read_to_string(app("layers.js")).unwrap()
}

fn export(input: &Path, output: &Path, flags: &[&str]) -> Output {
    run(UNLOWER, &[&["export", input.to_str().unwrap(), "-o", output.to_str().unwrap()], flags].concat(), b"")
}

/// The answer and the messages of an export of the folder's capture as ONNX.
fn onnx(folder: &Path, flags: &[&str]) -> (Value, String) {
    let flags = [&["--to", "onnx", "--json"], flags].concat();
    let output = export(&folder.join("app.capture"), &folder.join("model.onnx"), &flags);
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(output.status.success(), answer["error"].is_null());
    (answer, String::from_utf8(output.stderr).unwrap())
}

#[test]
fn a_model_in_onnxruntime_web_comes_back() {
    let dist = in_repository("node_modules/onnxruntime-web/dist");
    assert_eq!(lines(&python("recovered_network.py", [UNLOWER.into(), dist])), ["it computes the same"]);
}

#[test]
fn a_report_has_operators_and_what_each_kernel_touches() {
    let report = analyzed(&app("layers.js"), &[]);
    assert_eq!(column(&report["operators"], "/kind"), json!(["matmul", "elementwise"]));
    let (product, kernel) = (&report["operators"][0], &report["dispatches"][0]["kernel"]);
    assert_eq!(
        json!(["dims", "basis", "dispatches", "shaders", "flops"].map(|field| &product[field])),
        json!([{"m": 4, "k": 8, "n": 6}, "verified", [0], [0], 384])
    );
    assert_eq!(
        [column(&kernel["reads"], "/shape"), column(&kernel["writes"], "/name")],
        [json!([[4, 8], [8, 6]]), json!(["y"])]
    );
    assert!(kernel["trials"]["elements"].as_u64().unwrap() >= 24);
    let summary = unlower::analyze_webgpu(app("layers.js")).unwrap().summary();
    assert!(summary.starts_with("Network      matmul 4×8×6, relu\n"), "{summary}");
    assert!(summary.contains("layers.js:33") && summary.contains("2 of 2 dispatches verified"), "{summary}");
    let brief = analyzed(&app("layers.js"), &["--brief"]);
    assert_eq!([&brief["operators"], &brief["dispatches"][0]["kernel"]], [&json!([]), &Value::Null]);
}

#[test]
fn the_capture_of_release_0_1_gives_its_network() {
    let (path, folder) =
        (in_repository("crates/unlower-capture/tests/released/0.1.capture"), tempfile::tempdir().unwrap());
    let report = analyzed(&path, &[]);
    assert_eq!(column(&report["dispatches"], "/workgroups"), json!([[1, 4, 1], [1, 4, 1], [1, 4, 1]]));
    assert_eq!(column(&report["operators"], "/kind"), json!(["matmul", "elementwise", "matmul", "softmax"]));
    assert_eq!(column(&report["operators"], "/basis"), json!(vec!["verified"; 4]));
    assert_eq!(report["operators"][2]["dims"], json!({"m": 4, "k": 16, "n": 5}));
    assert_eq!(kinds(&report), ["missing_entry_point", "browser_error", "browser_error"]);
    fs::copy(path, folder.path().join("app.capture")).unwrap();
    let network = &onnx(folder.path(), &[]).0["network"];
    assert_eq!([&network["check"]["verdict"], &network["check"]["elements"]], [&json!("agrees"), &json!(20)]);
    assert_eq!([&network["input_uploads"], &network["missing"]], [&json!([3]), &json!([])]);
}

fn unusual(case: &str) -> Value {
    let script = fs::read_to_string(app("unusual.js")).unwrap().replace("cases.CASE", &format!("cases.{case}"));
    unlower::analyze_webgpu_bytes(script).unwrap().to_json()
}

#[test]
fn unusual_kernels_are_understood_no_less_and_no_more_than_they_can_be() {
    for (case, bases) in [
        ("halfAWord", &["verified"][..]),
        ("unknownConstant", &["verified", "structure"]),
        // The second does not read what the first wrote, so they are no one operator.
        ("otherLayer", &["verified", "verified"]),
    ] {
        assert_eq!(column(&unusual(case)["operators"], "/basis"), json!(bases), "{case}");
    }
    let kernel = &unusual("sparseOutput")["dispatches"][0]["kernel"];
    assert!(kernel["sampled_workgroups"].is_u64(), "{kernel}");
    assert_eq!(column(&kernel["writes"], "/name"), json!(["y", "z", "w"]), "{kernel}");
}

#[test]
fn kernels_that_would_take_very_long_to_understand_end_at_once() {
    for (case, reason) in
        [("sharedSums", "no common formula"), ("hugeUniform", "bytes in a uniform"), ("immediates", "var<immediate>")]
    {
        assert!(unusual(case)["dispatches"][0]["kernel"]["unknown"].to_string().contains(reason), "{case}");
    }
    assert_eq!(unusual("nestedStructs")["dispatches"].as_array().unwrap().len(), 50);
    assert!(kinds(&unusual("nestedArrays")).contains(&"wgsl_error"));
    assert!(!kinds(&unusual("indexFormat")).contains(&"out_of_range"));
}

#[test]
fn a_shader_alone_has_operators_by_entry_point() {
    let report = unlower::analyze_webgpu_bytes(layers().split('`').nth(1).unwrap()).unwrap().to_json();
    let facts = ["kind", "entry_point", "basis"].map(|field| &report["operators"][0][field]);
    assert_eq!(facts, ["matmul", "first", "structure"]);
}

#[test]
fn a_fault_in_a_kernel_is_a_problem() {
    let script = layers().replace("z[at] =", "z[at + 1] =");
    assert_eq!(kinds(&unlower::analyze_webgpu_bytes(&*script).unwrap().to_json()), ["out_of_bounds"]);
    assert_eq!(run(UNLOWER, &["-", "--strict"], script.as_bytes()).status.code(), Some(3));
}

#[test]
fn inputs_can_be_chosen_and_the_network_is_a_module() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, file) = (folder.path(), folder.path().join("app.capture"));
    capture(folder, &layers(), &[]);
    let network = &onnx(folder, &["--input-uploads", "0"]).0["network"];
    let facts = json!([network["inputs"], network["guessed"], network["check"]["verdict"]]);
    assert_eq!(facts, json!([["upload0"], false, "agrees"]));
    let (wrong, said) = onnx(folder, &["--input-uploads", "2"]);
    assert_eq!(wrong["error"]["code"], "invalid_arguments");
    assert!(said.contains("upload 0: Float32Array, 192 bytes, read as w"), "{said}");

    let [path, model] = [&file, &folder.join("model.onnx")].map(|path| path.to_str().unwrap().to_owned());
    let json = |arguments: &[&str]| serde_json::from_slice::<Value>(&succeeded(run(UNLOWER, arguments, b""))).unwrap();
    assert_eq!(column(&json(&["query", &path, "--op", "MatMul", "--json"])["nodes"], "/op"), json!(["onnx.MatMul"]));
    assert!(String::from_utf8(succeeded(run(UNLOWER, &["print", &path], b""))).unwrap().contains("onnx.MatMul"));
    assert_eq!(onnx(folder, &[]).0["network"]["guessed"], true);
    assert_eq!(json(&["diff", &path, &model, "--run", "--json"])["run"]["verdict"], "equal");
    for format in ["safetensors", "npy", "dot", "html", "rea"] {
        succeeded(export(&file, &folder.join(format), &["--to", format]));
    }
    let bundle: Value = serde_json::from_slice(&fs::read(folder.join("rea")).unwrap()).unwrap();
    assert_eq!(bundle["records"][0]["normalized_result"]["operators"][0]["kind"], "matmul");
    assert_eq!(export(&file, &file, &["--to", "onnx"]).status.code(), Some(1));
}

#[test]
fn an_unknown_kernel_is_named_and_exported_around_only_when_asked() {
    let folder = tempfile::tempdir().unwrap();
    let halves_first = layers()
        .replace("y[id.y * 6 + id.x] = sum;", "while (abs(sum) > 1e-3) { sum /= 2; } y[id.y * 6 + id.x] = sum;");
    let report = capture(folder.path(), &halves_first, &[]);
    assert_eq!(column(&report["operators"], "/basis"), json!(["label", "verified"]));
    let reason = report["dispatches"][0]["kernel"]["unknown"].as_str().unwrap();
    let (refusal, said) = onnx(folder.path(), &[]);
    assert_eq!(refusal["error"]["code"], "unknown_kernels");
    assert!(said.contains(&format!("dispatch 0: {reason}")) && !folder.path().join("model.onnx").exists(), "{said}");
    let network = &onnx(folder.path(), &["--partial"]).0["network"];
    assert_eq!([&network["unknown_dispatches"], &network["check"]["verdict"]], [&json!([0]), &json!("skipped")]);

    let summary = unlower::analyze_webgpu_bytes(layers().replace(ACTIVATION, HALVINGS)).unwrap().summary();
    assert!(summary.contains("1 of 2 dispatches verified, 1 unknown") && summary.contains("dispatch 1: "), "{summary}");
}

#[test]
fn a_network_that_gives_other_results_comes_with_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    // A dispatch with too few usage flags never runs in a browser, so the app reads zeros.
    capture(folder.path(), &layers().replace("buffer(48)", "buffer(48, COPY_DST)"), &[]);
    let (answer, said) = onnx(folder.path(), &[]);
    assert_eq!(answer["network"]["check"]["verdict"], "disagrees");
    assert!(said.contains(&format!("WARNING: {}", answer["warning"].as_str().unwrap())), "{said}");
}

#[test]
fn shaders_are_written_formatted_under_safe_names() {
    let folder = tempfile::tempdir().unwrap();
    let written = |name: &str, content: &[u8]| {
        let [input, output] = [name.to_owned(), format!("{name}.shaders")].map(|name| folder.path().join(name));
        fs::write(&input, content).unwrap();
        succeeded(export(&input, &output, &["--to", "wgsl"]));
        let file = |path: &std::path::PathBuf| {
            (path.file_name().unwrap().to_str().unwrap().to_owned(), fs::read_to_string(path).unwrap())
        };
        files_in(&output).iter().map(file).unzip::<_, _, Vec<_>, Vec<_>>()
    };
    let (names, texts) = written("app.js", layers().replace("max(y[at], 0.0)", "max(y[at], ${innerWidth})").as_bytes());
    assert_eq!(names, ["0000____a_product.wgsl", "0001_second.wgsl"]);
    assert!(texts[1].contains("max(y[at], ${innerWidth})"), "{}", texts[1]);
    assert_eq!(written("library.wasm", &tvm_library()).0, ["0000_first_kernel.wgsl", "0001_second_kernel.wgsl"]);

    let minified = texts[0].split_whitespace().collect::<Vec<_>>().join(" ");
    let formatted = succeeded(run(UNLOWER, &["export", "-", "--to", "wgsl"], minified.as_bytes()));
    assert!(lines(&formatted).iter().any(|line| line.trim_start() == "var sum = 0.0;"));
    assert_eq!(run(UNLOWER, &["export", "-", "--to", "wgsl"], layers().as_bytes()).status.code(), Some(2));
    let source = folder.path().join("app.js");
    assert_eq!(export(folder.path(), &source, &["--to", "dot"]).status.code(), Some(1));
}
