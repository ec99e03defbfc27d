//! ONNX is read as the onnx package writes it, and written as that package accepts it.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;
use unlower::{Analysis, ExportFormat, ExportOptions, Options};

use crate::support::*;

fn tool(command: &str, path: &Path) -> Value {
    serde_json::from_slice(&python("onnx_tool.py", [Path::new(command), path])).unwrap_or_default()
}

fn models(which: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    tool(which, folder.path());
    folder
}

#[track_caller]
fn open(path: &Path) -> Analysis {
    unlower::analyze(path, &Options::default()).unwrap_or_else(|error| panic!("{error}"))
}

/// Writes each model back, and returns what the onnx package says of the pairs.
fn round_trip(folder: &Path) -> Value {
    for path in files_in(folder).into_iter().filter(|path| path.extension().is_some_and(|end| end == "onnx")) {
        let analysis = open(&path);
        assert_eq!(analysis.limitations(), [""; 0], "{}", path.display());
        let outcome = analysis.export(ExportFormat::Onnx, path.with_extension("written"), &ExportOptions::default());
        outcome.unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    }
    tool("compare", folder)
}

#[track_caller]
fn check_refusal(analysis: &Analysis, part: &str) {
    let folder = tempfile::tempdir().unwrap();
    let message = analysis
        .export(ExportFormat::Onnx, folder.path().join("out.onnx"), &ExportOptions::default())
        .expect_err(part)
        .to_string();
    assert!(message.contains(part), "{message}");
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn the_packages_own_models_are_written_back_unchanged() {
    let outcome = round_trip(models("suite").path());
    assert_eq!(outcome["different"], json!([]));
    assert!(outcome["valid"].as_u64().unwrap() > 1500, "{outcome}");
}

#[test]
fn every_element_type_and_rare_feature_is_written_back_unchanged() {
    assert_eq!(round_trip(models("samples").path()), json!({"models": 4, "valid": 4, "different": []}));
}

#[test]
fn the_report_has_what_the_model_says() {
    let folder = models("samples");
    let analysis = open(&folder.path().join("structure.onnx"));
    let report = analysis.to_json();
    assert_eq!((&report["input"]["format"], &report["input"]["producer"]), (&json!("onnx"), &json!("tests 1.0")));

    // An input that has an initializer is a weight, and not an argument.
    let arguments = &node(&report, "func.func")["regions"][0][0]["arguments"];
    assert_eq!(
        [&arguments[0]["name"], &arguments[1]["name"], &arguments[2]],
        [&json!("x"), &json!("flag"), &json!(null)]
    );
    assert_eq!(arguments[0]["shape"], json!([null, 2]));
    assert!(arguments[0]["type"].as_str().unwrap().contains(r#"dim_params = ["batch", ""]"#));

    let relu = node(&report, "onnx.Relu");
    assert_eq!((&relu["name"], &relu["results"][0]["type"]), (&json!("act"), &json!(null)));
    assert_eq!((&relu["source"]["file"], &relu["source"]["line"]), (&json!("net.py"), &json!(12)));

    let (choice, negation) = (node(&report, "onnx.If"), node(&report, "onnx.Neg"));
    assert_eq!(choice["results"][0]["type"], "tensor<*xf32>");
    assert_eq!((&negation["parent"]["region"], &negation["operands"][0]), (&json!(0), &relu["results"][0]["id"]));

    let clip = node(&report, "onnx.Clip");
    assert_eq!(clip["operands"][1], node(&report, "onnx.none")["results"][0]["id"]);
    assert_eq!((&clip["source"]["file"], &clip["source"]["line"]), (&json!("old.py"), &json!(7)));
    assert_eq!(node(&report, "onnx.LayerNormalization")["results"][1]["type"], "none");
    assert_eq!(node(&report, "onnx.my.layers.nn.Leak")["attributes"]["callee"]["text"], "@my.layers.nn.Leak");

    for name in ["structure.onnx", "rare_features.onnx", "every_element_type.onnx"] {
        mlir_opt(22, &[], &printed(&open(&folder.path().join(name))));
    }
    let unsorted = open(&folder.path().join("odd/unsorted.onnx"));
    assert_same("unsorted", &graph(&unsorted), &graph(&analysis));
    assert_eq!(open(&folder.path().join("odd/long_text.onnx")).op_counts(), analysis.op_counts());
}

#[test]
fn what_is_unknown_or_missing_costs_only_itself() {
    let folder = models("samples");
    let check = |name: &str, limitation: &str, refusal: Option<&str>| {
        let analysis = open(&folder.path().join(name));
        assert!(analysis.limitations().iter().any(|line| line.contains(limitation)), "{:?}", analysis.limitations());
        assert!(analysis.op_counts()["onnx.initializer"] >= 2);
        refusal.into_iter().for_each(|refusal| check_refusal(&analysis, refusal));
    };
    check("odd/cycle.onnx", "is used where nothing has defined it", Some("nothing has defined it"));
    check("odd/new_element.onnx", "Element type 99 is not known", Some("data was not read"));
    check("odd/new_field.onnx", "Field 127 of NodeProto is not known", None);
    fs::write(folder.path().join("weights.bin"), "short").unwrap();
    check("external.onnx", "`weights.bin` is too short", Some("weights.bin@"));
    // It is long enough to pass for the data of a small tensor.
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 96\n", "4d".repeat(32));
    fs::write(folder.path().join("weights.bin"), pointer).unwrap();
    check("external.onnx", "`weights.bin` is a Git LFS pointer", Some("weights.bin@0"));
    fs::remove_file(folder.path().join("weights.bin")).unwrap();
    check("external.onnx", "`weights.bin` was not found", Some("weights.bin@"));
}

#[test]
fn bad_models_are_refused_with_a_place() {
    let folder = models("samples");
    let check = |bytes: &[u8], part: &str| {
        let message = unlower::analyze_bytes(bytes, &Options::default()).expect_err(part).to_string();
        assert!(message.contains(part) && message.contains("at byte "), "{message}");
    };
    let file = |name: &str| fs::read(folder.path().join(name)).unwrap();
    check(&file("odd/short_data.onnx"), "tensor `scale` has 8 bytes of data, and its type needs 8796093022208");
    check(&file("odd/deep_type.onnx"), "over the limit on nesting of sequence");
    check(&file("odd/deep_graph.onnx"), "over the limit on nesting of graphs");
    check(&file("structure.onnx")[..300], "protobuf field 7 has");

    for name in ["structure.onnx", "rare_features.onnx"] {
        let (whole, mut read_count) = (file(name), 0);
        for (at, byte) in (0..whole.len()).flat_map(|at| [(at, 0), (at, 0x7F), (at, 0xFF)]) {
            let mut damaged = whole.clone();
            damaged[at] = byte;
            let Ok(analysis) = unlower::analyze_bytes(damaged, &Options::default()) else { continue };
            analysis.write_json(std::io::sink()).and_then(|()| analysis.write_mlir(std::io::sink())).unwrap();
            read_count += 1;
        }
        assert!((1..3 * whole.len()).contains(&read_count));
    }
}

#[test]
fn a_module_with_no_names_gets_them() {
    let text = r#"func.func @main(%x: tensor<2xf32>, %flag: tensor<i1>) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) {
        %w = "onnx.initializer"() {value = dense<3.0> : tensor<2xf32>} : () -> tensor<2xf32>
        %none = "onnx.none"() : () -> none
        %most = "onnx.Constant"() {value = dense<5.0> : tensor<f32>} : () -> tensor<f32>
        %scaled = "onnx.Mul"(%x, %w) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
        %y = "onnx.If"(%flag) ({
            %clipped = "onnx.Clip"(%scaled, %none, %most) : (tensor<2xf32>, none, tensor<f32>) -> tensor<2xf32>
            "onnx.yield"(%clipped) : (tensor<2xf32>) -> ()
        }, {
            "onnx.yield"(%x) : (tensor<2xf32>) -> ()
        }) : (tensor<i1>) -> tensor<2xf32>
        return %y, %y, %x : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>
    }"#;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("named.onnx");
    read(text, &Options::default()).export(ExportFormat::Onnx, &path, &ExportOptions::default()).unwrap();
    let outputs: Value = tool("run", &path).as_object().unwrap().values().cloned().collect();
    assert_eq!(outputs, json!([[3.0, 5.0], [3.0, 5.0], [1.0, 2.0]]));
}

#[test]
fn a_module_that_onnx_cannot_hold_is_refused() {
    let check = |op: &str, part| {
        check_refusal(&read(format!("func.func @main() {{\n%0 = {op}\nreturn\n}}"), &Options::default()), part);
    };
    let constant = |ty: &str| format!(r#""onnx.initializer"() {{value = dense<1> : {ty}}} : () -> {ty}"#);
    check("arith.constant 1 : i32", "`arith.constant` is not an ONNX operator");
    check(&constant("tensor<600000000xi32>"), "2 GB");
    check(&constant("tensor<2xi7>"), "an element type that ONNX does not have");
    check(r#""onnx.Odd"() {flag} : () -> tensor<f32>"#, "the attribute `flag`");
    check(r#""onnx.Odd"() : () -> memref<f32>"#, "not a tensor");
}
