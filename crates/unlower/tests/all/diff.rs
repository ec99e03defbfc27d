//! `unlower diff`

use std::fs;

use serde_json::{Value, json};
use unlower::{DiffOptions, Options};

use crate::operators::network_file;
use crate::support::*;

const PROGRAM: &str = "func.func @main(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %w = stablehlo.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %t = stablehlo.transpose %x, dims = [1, 0] : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %p = stablehlo.multiply %t, %w : tensor<2x2xf32>
  %d = stablehlo.subtract %p, %x : tensor<2x2xf32>
  %y = stablehlo.tanh %d : tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}";

fn diff_within(a: impl Into<Vec<u8>>, b: impl Into<Vec<u8>>, steps: Option<u64>) -> Value {
    let mut options = DiffOptions::default();
    (options.run, options.steps) = (true, steps);
    read(a, &Options::default()).diff(&read(b, &Options::default()), &options)
}

fn diff(a: impl Into<Vec<u8>>, b: impl Into<Vec<u8>>) -> Value {
    diff_within(a, b, None)
}

/// The changes, the verdict, and the op of the first value that differs.
#[track_caller]
fn assert_edit(from: &str, to: &str, expected: Value) {
    let found = diff(PROGRAM, PROGRAM.replace(from, to));
    let change = |entry: &Value| {
        format!("{} {}", entry["change"].as_str().unwrap(), entry["op"].as_str().unwrap().replace("stablehlo.", ""))
    };
    let changes: Vec<String> = found["changes"].as_array().unwrap().iter().map(change).collect();
    assert_eq!(
        json!([changes, found["run"]["verdict"], found["run"]["first_difference"]["a"]["op"]]),
        expected,
        "{to}"
    );
}

#[test]
fn each_kind_of_change_is_told_apart() {
    assert_edit("%p", "%renamed", json!([[], "equal", null]));
    assert_edit("4.0", "4.001", json!([["weights constant"], "different", "stablehlo.constant"]));
    assert_edit("[1, 0]", "[0, 1]", json!([["changed transpose"], "different", "stablehlo.transpose"]));
    assert_edit("%p, %x", "%x, %p", json!([["rewired subtract"], "different", "stablehlo.subtract"]));
    assert_edit("%t, %w", "%w, %t", json!([["rewired multiply"], "equal", null]));
    assert_edit(
        "subtract",
        "add",
        json!([["removed subtract", "rewired tanh", "added add"], "different", "stablehlo.tanh"]),
    );
}

#[test]
fn the_format_and_the_order_of_ops_do_not_count() {
    let mut reordered: Vec<&str> = PROGRAM.lines().collect();
    reordered.swap(1, 2);
    assert_eq!(diff(PROGRAM, reordered.join("\n"))["changes"], json!([]));
    for name in ["tosa_wide", "tosa_float", "resources", "linalg"] {
        let text = fs::read(module(&format!("llvm22/{name}.mlir"))).unwrap();
        assert_eq!(diff(mlir_opt(22, &["--emit-bytecode"], &text), text)["changes"], json!([]), "{name}");
    }
    let elided = diff(PROGRAM, PROGRAM.replace("dense<[[1.0, 2.0], [3.0, 4.0]]>", "dense_resource<__elided__>"));
    assert!(elided["changes"] == json!([]) && elided["limitations"].to_string().contains("cannot be compared"));
}

#[test]
fn lowerings_compute_the_same_until_a_constant_is_changed() {
    let [tosa, linalg, affine] = ["tosa_float", "linalg", "affine"]
        .map(|name| fs::read_to_string(module(&format!("llvm22/{name}.mlir"))).unwrap());
    for lowered in [&linalg, &affine] {
        let found = diff(&*tosa, &**lowered);
        assert_eq!(
            json!([found["same_structure"], found["operators"]["added"], found["run"]["verdict"]]),
            json!([false, [], "equal"])
        );
    }
    let changed = linalg.replace("5.000000e-01, -1.000000e+00", "5.100000e-01, -1.000000e+00");
    let run = &diff(tosa, changed)["run"];
    assert_eq!(json!([run["verdict"], run["first_difference"]["a"]["op"]]), json!(["different", "tosa.conv2d"]));
}

#[test]
fn what_xla_optimised_computes_the_same_and_pairs_by_source_line() {
    for name in ["polynomial_gelu", "near_misses", "sum_over_queries"] {
        let [before, after] = ["mlir", "hlo"].map(|form| fs::read(network_file(&format!("{name}.{form}"))).unwrap());
        let found = diff(before, after);
        assert_eq!(found["run"]["verdict"], "equal", "{name}: {}", found["run"]);
        let is_paired =
            |line: &Value| line["a"].to_string().contains("stablehlo.") && line["b"].to_string().contains("hlo.");
        assert!(found["lines"].as_array().unwrap().iter().any(is_paired));
    }
}

#[test]
fn inputs_cover_each_table_and_reach_far_clamps() {
    let lookups = |last: f64| {
        let gather = |ids: &str, rows: &str, count: usize| {
            format!(
                "%table_{ids} = arith.constant dense<[[{rows}]]> : tensor<1x{count}x1xf32>
                 %of_{ids} = tosa.gather %table_{ids}, %{ids} : (tensor<1x{count}x1xf32>, tensor<1x64xi32>) -> tensor<1x64x1xf32>"
            )
        };
        format!(
            "func.func @f(%tokens: tensor<1x64xi32>, %segments: tensor<1x64xi32>) -> tensor<1x64x1xf32> {{\n{}\n{}
               %sum = arith.addf %of_tokens, %of_segments : tensor<1x64x1xf32>
               return %sum : tensor<1x64x1xf32> }}",
            gather("tokens", &format!("[1.0], [2.0], [3.0], [4.0], [{last:?}]"), 5),
            gather("segments", "[1.0], [2.0]", 2),
        )
    };
    assert_eq!(diff(lookups(5.0), lookups(6.0))["run"]["verdict"], "different");
    let clamped = |limit: &str| {
        PROGRAM.replace("multiply", "minimum").replace("tanh", "negate").replace("[[1.0, 2.0], [3.0, 4.0]]", limit)
    };
    assert_eq!(diff(clamped("1.5"), clamped("2.0"))["run"]["verdict"], "different");
}

#[test]
fn a_run_that_shows_nothing_says_why() {
    let reason = |found: Value| format!("{} {}", found["run"]["verdict"], found["run"]["reason"]);
    let unknown = PROGRAM
        .replace("stablehlo.tanh %d : tensor<2x2xf32>", "\"acme.magic\"(%d) : (tensor<2x2xf32>) -> tensor<2x2xf32>");
    assert_eq!(
        reason(diff(PROGRAM, unknown)),
        r#""unknown" "B cannot be run: acme.magic (node 6): this op is not supported""#
    );
    assert!(reason(diff_within(PROGRAM, PROGRAM, Some(300))).contains("over the limit on steps"));
    assert!(reason(diff(PROGRAM, example())).contains("input 0 is f32[2, 2] in one and f32[1, 8, 16] in the other"));
    let all_nan = PROGRAM.replace("[[1.0, 2.0], [3.0, 4.0]]", "0x7FC00000");
    assert!(reason(diff(&*all_nan, &*all_nan)).contains("NaN"));
}

#[test]
fn a_log_shows_what_each_pass_did() {
    let function = |name: &str| {
        format!(
            "func.func @{name}(%x: i32) -> i32 {{\n%0 = arith.muli %x, %x : i32\n%1 = arith.muli %x, %x : i32\n%2 = arith.addi %0, %1 : i32\nreturn %2 : i32\n}}\n"
        )
    };
    let pipeline =
        "--pass-pipeline=builtin.module(symbol-dce,func.func(cse),symbol-dce,symbol-privatize{exclude=f},symbol-dce)";
    let flags = [pipeline, "--mlir-print-ir-after-all", "--mlir-disable-threading"];
    let log = run("mlir-opt-22", &flags, (function("f") + &function("g")).as_bytes()).stderr;
    let found: Value = serde_json::from_slice(&succeeded(run(UNLOWER, &["diff", "-", "--json"], &log))).unwrap();
    let brief = |pass: &Value| json!([pass["pass"], pass["removed"], pass["changed"]]);
    let expected = json!([
        ["CSE", {"arith.muli": 1}, {}],
        ["CSE", {"arith.muli": 1}, {}],
        ["SymbolPrivatize", {}, {"func.func": 1}],
        ["SymbolDCE", {"arith.addi": 1, "arith.muli": 1, "func.func": 1, "func.return": 1}, {}],
    ]);
    assert_eq!(found["passes"].as_array().unwrap()[1..].iter().map(brief).collect::<Value>(), expected);
}

#[test]
fn endless_loops_and_calls_are_stopped() {
    let branches = "func.func @main(%x: f32) -> f32 { cf.br ^again\n^again: cf.br ^again }";
    let turns = "func.func @main(%x: f32) -> f32 {
      %true = arith.constant true
      %y = scf.while (%a = %x) : (f32) -> f32 { scf.condition(%true) %a : f32 } do { ^bb0(%b: f32): scf.yield %b : f32 }
      return %y : f32 }";
    let calls = "func.func private @f0() { return }\n".to_owned()
        + &(0..60)
            .map(|n| {
                format!(
                    "func.func private @f{}() {{ call @f{n}() : () -> ()\ncall @f{n}() : () -> ()\nreturn }}\n",
                    n + 1
                )
            })
            .collect::<String>()
        + "func.func @main(%x: f32) -> f32 { call @f60() : () -> ()\nreturn %x : f32 }";
    for program in [branches, turns, &calls] {
        let reason = diff_within(program, program, Some(1 << 30))["run"]["reason"].to_string();
        assert!(reason.contains("over the limit on calls and turns of loops"), "{reason}");
    }
}

#[test]
fn what_is_left_of_terms_that_cancel_is_no_difference() {
    let program = |third: &str| {
        format!(
            "func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {{
          %three = arith.constant dense<3.0> : tensor<8xf32>
          %rounded = arith.constant dense<0.33333334> : tensor<8xf32>
          %third = {third} : tensor<8xf32>
          %whole = arith.mulf %third, %three : tensor<8xf32>
          %rest = arith.subf %whole, %x : tensor<8xf32>
          return %rest : tensor<8xf32> }}"
        )
    };
    let verdict = |third| diff(program("arith.divf %x, %three"), program(third))["run"]["verdict"].clone();
    assert_eq!([verdict("arith.mulf %x, %rounded"), verdict("arith.mulf %x, %three")], ["unknown", "different"]);
}
