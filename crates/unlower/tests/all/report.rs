//! The fields of the JSON report.

use std::fs;

use serde_json::{Value, json};

use crate::support::*;

#[track_caller]
fn check_value(attribute: &str, want: Value) {
    assert_eq!(
        report(format!("module attributes {{a.b = {attribute}}} {{}}"))["nodes"][0]["attributes"]["a.b"]["value"],
        want
    );
}

fn result_of_type(ty: &str) -> Value {
    report(format!("%0 = \"a.b\"() : () -> {ty}"))["nodes"][1]["results"][0].take()
}

#[test]
fn attributes_are_plain_json() {
    check_value("[1, 0.1 : f32, true, \"x\", @f::@g, unit, i8]", json!([1, 0.1, true, "x", "f::g", true, "i8"]));
    check_value("[9007199254740993, 0x7FC00000 : f32, 0xFC00 : f16]", json!(["9007199254740993", "NaN", "-Infinity"]));
    check_value("array<i64: 2, -9223372036854775808>", json!([2, null]));
    check_value("dense<3> : tensor<2x1xi8>", json!([[3], [3]]));
    check_value(
        "dense<1.5> : tensor<1000000000x4xf8E4M3FN>",
        json!({"shape": [1_000_000_000, 4], "dtype": "f8E4M3FN", "bytes": 1, "splat": 1.5}),
    );
    check_value(
        "sparse<[[0, 1]], [2.5]> : tensor<3x4xf32>",
        json!({"shape": [3, 4], "dtype": "f32", "bytes": 20, "indices": [[0, 1]], "values": [2.5]}),
    );
    check_value("dense_resource<w> : tensor<2xf16>", json!({"resource": "w", "shape": [2], "dtype": "f16"}));
    check_value(
        "affine_map<(i)[n] -> (i * 2 - n, 7)>",
        json!({"dimensions": 1, "symbols": 1, "results": ["d0 * 2 - s0", 7]}),
    );
    check_value("#tosa.conv_quant<input_zp = -128, weight_zp = 0>", json!({"input_zp": -128, "weight_zp": 0}));
    check_value("#stablehlo<precision HIGHEST>", json!("HIGHEST"));
    check_value("#sdy.sharding<@m, [{\"x\", ?}]>", json!({"mesh": "m", "dimensions": [{"axes": ["x"], "open": true}]}));
    check_value("#acme.odd<1 + 2>", Value::Null);
}

#[test]
fn types_give_shape_bounds_and_quantisation() {
    let bounded = result_of_type("tensor<?x3xcomplex<f32>, #stablehlo.bounds<16, ?>>");
    assert_eq!(
        json!([bounded["shape"], bounded["dtype"], bounded["bounds"]]),
        json!([[null, 3], "complex<f32>", [16, null]])
    );
    assert_eq!(
        json!([result_of_type("f4E2M1FN")["shape"], result_of_type("tensor<*xf32>")["shape"]]),
        json!([[], null])
    );
    let quantized = result_of_type("tensor<2x!quant.uniform<u8<1:255>:f32:0, {0.5:128, 0.25}>>");
    let want = json!({"scheme": "per_axis", "expressed": "f32", "range": [1, 255], "axis": 0, "scales": [0.5, 0.25], "zero_points": [128, 0]});
    assert_eq!((&quantized["dtype"], &quantized["quantization"]), (&json!("ui8"), &want));
}

#[test]
fn long_text_is_cut_and_the_value_is_not() {
    let report = report(format!("module attributes {{a.b = \"{}\"}} {{}}", "x".repeat(300)));
    let attribute = &report["nodes"][0]["attributes"]["a.b"];
    assert_eq!(attribute["text"], format!("\"{}…", "x".repeat(255)));
    assert_eq!(attribute["value"], "x".repeat(300));
}

#[test]
fn a_location_is_kept_whole_and_the_summary_credits_the_users_frame() {
    let report = report(
        r#""a.b"() : () -> () loc("scope"(callsite("/v/site-packages/jax/lax.py":1:2 to 3:4 at fused<"m">["net.py":5:6])))"#,
    );
    assert_eq!(report["nodes"][1]["source"], json!({"file": "/v/site-packages/jax/lax.py", "line": 1, "column": 2}));
    assert_eq!(report["source_files"], json!([{"file": "net.py", "ops": 1}]));
    let at = |index: &Value| &report["locations"][index.as_u64().unwrap() as usize];
    let scope = at(&report["nodes"][1]["location"]);
    let (callee, caller) = (at(&at(&scope["child"])["callee"]), at(&at(&scope["child"])["caller"]));
    assert_eq!(
        json!([scope["name"], callee["end_line"], caller["metadata"], at(&caller["parts"][0])["line"]]),
        json!(["scope", 3, "\"m\"", 5])
    );
}

#[test]
fn an_op_without_a_location_is_placed_in_the_input() {
    let report = report("\n  module {\n\n\"a.b\"() : () -> ()\n}");
    let places =
        [0, 1].map(|index| &report["locations"][report["nodes"][index]["location"].as_u64().unwrap() as usize]);
    assert_eq!(
        json!(places),
        json!([{"kind": "input", "line": 2, "column": 3}, {"kind": "input", "line": 4, "column": 1}])
    );
    assert_eq!(report["nodes"][1]["source"], Value::Null);
}

#[test]
fn values_flow_through_calls_loops_and_branches() {
    // Values are numbered as they are named here.
    let report = report(
        "func.func private @twice(%0: f32) -> f32 { %1 = arith.addf %0, %0 : f32  return %1 : f32 }
         func.func @main(%2: f32, %3: index, %4: i1) {
           %6 = scf.for %7 = %3 to %3 step %3 iter_args(%8 = %2) -> f32 {
             %9 = func.call @twice(%8) : (f32) -> f32
             scf.yield %9 : f32
           }
           cf.cond_br %4, ^end(%6 : f32), ^end(%2 : f32)
         ^end(%5: f32):
           return
         }",
    );
    assert_eq!(node(&report, "func.call")["callee"], 1);
    assert_eq!(node(&report, "func.call")["flows"], json!([[8, 0], [1, 9]]));
    assert_eq!(node(&report, "scf.for")["flows"], json!([[2, 8], [2, 6], [9, 8], [9, 6]]));
    assert_eq!(node(&report, "cf.cond_br")["flows"], json!([[6, 5], [2, 5]]));
    assert_eq!(node(&report, "cf.cond_br")["successors"], json!([1, 1]));
    assert_eq!(
        report["entry_points"],
        json!([{"name": "main", "node": 4, "inputs": ["f32", "index", "i1"], "results": []}])
    );
}

#[test]
fn weights_are_counted_and_hashed_only_on_request() {
    let text = fs::read(module("llvm22/resources.mlir")).unwrap();
    assert_eq!(report(text.clone())["resources"]["codes"], json!({"bytes": 4, "alignment": 1}));
    let hashed = read(text, &options(|options| options.digests = true)).to_json();
    // Of the bytes 01 7F 80 FF.
    assert_eq!(
        hashed["resources"]["codes"]["sha256"],
        "83603109464ed27bf088408ab7ce8a2cf5660447ec715e7ce53d819a0d7fd78f"
    );
    assert_eq!(hashed["weights"], json!({"bytes": 128 + 4 + 40 + 10, "tensors": 4, "absent": 0}));
}

#[test]
fn lines_that_look_alike_are_told_apart() {
    let report = report(
        "func.func @f(%i: index, %j: index, %m: memref<4x4xf32>, %a: tensor<2xf32>, %b: tensor<3xf32>) {
           %0 = affine.load %m[%i, %j] : memref<4x4xf32>
           %1 = affine.load %m[%j, %j] : memref<4x4xf32>
           %2 = affine.load %m[%j, %i] : memref<4x4xf32>
           %3 = \"a.b\"(%i) {s = \"%i\"} : (index) -> index
           %4 = \"a.b\"(%j) {s = \"%j\"} : (index) -> index
           return
         }",
    );
    let each = |key: &str| {
        (2..7).map(|index| report["nodes"][index].pointer(key).cloned().unwrap_or_default()).collect::<Value>()
    };
    assert_eq!(each("/operands"), json!([[2, 0, 1], [2, 1], [2, 1, 0], [0], [1]]));
    assert_eq!(each("/attributes/s/value"), json!([null, null, null, "%i", "%j"]));
}

#[test]
fn late_evidence_of_an_old_version_changes_how_earlier_ops_are_read() {
    let with = |last: &str| {
        report(format!("func.func @f(%x: f32) {{ affine.for %i = 0 to 4 {{ }}\n %0 = {last} %x, %x : f32\n return }}"))
    };
    assert_eq!(
        node(&with("arith.maximumf"), "affine.for")["attributes"]["upperBoundMap"]["value"]["results"],
        json!([4])
    );
    assert_eq!(node(&with("arith.maxf"), "affine.for")["attributes"]["upper_bound"]["value"]["results"], json!([4]));
    assert_eq!(with("arith.maxf")["input"]["llvm_versions"], json!([16, 17, 18]));
}

#[test]
fn each_node_starts_a_line() {
    let written = succeeded(run(UNLOWER, &["-", "--json"], &example()));
    let node_lines = lines(&written).into_iter().filter(|line| line.starts_with(r#"{"op":"#)).count();
    assert_eq!(report(example())["op_total"], node_lines);
}
