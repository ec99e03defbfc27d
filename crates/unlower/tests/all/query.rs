//! `unlower query`

use serde_json::{Value, json};

use crate::support::*;

const PROGRAM: &[u8] = br#"
func.func @main(%a: tensor<2xf32>, %b: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf16>) {
  %0 = stablehlo.abs %a : tensor<2xf32> loc("net/first"(callsite("inner"("/site-packages/jax/lax.py":7:1) at "forward"("src/model.py":12:4))))
  %1 = call @shared(%0) : (tensor<2xf32>) -> tensor<2xf32> loc("src/model.py":13:4)
  %2 = stablehlo.sine %b : tensor<2xf32> loc("src/other_model.py":12:4)
  %3 = call @shared(%2) : (tensor<2xf32>) -> tensor<2xf32>
  %4 = stablehlo.convert %3 : (tensor<2xf32>) -> tensor<2xf16>
  return %1, %4 : tensor<2xf32>, tensor<2xf16>
}
func.func private @shared(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = stablehlo.tanh %x : tensor<2xf32>
  return %0 : tensor<2xf32>
}"#;

fn query(arguments: &str) -> Value {
    let arguments: Vec<&str> = ["query", "-", "--json"].into_iter().chain(arguments.split(' ')).collect();
    serde_json::from_slice(&run(UNLOWER, &arguments, PROGRAM).stdout).unwrap()
}

#[track_caller]
fn assert_finds(arguments: &str, ops: &str) {
    let found = query(arguments);
    let name = |node: &Value| node["op"].as_str().unwrap().split_once('.').unwrap().1.to_owned();
    assert_eq!(found["nodes"].as_array().unwrap().iter().map(name).collect::<Vec<_>>().join(" "), ops, "{arguments}");
}

#[test]
fn ops_are_found_by_what_they_are() {
    assert_finds("--op stablehlo.*n*", "sine convert tanh");
    assert_finds("--op call", "call call");
    assert_finds("--op al", "");
    assert_finds("--type f16", "convert");
    assert_finds("--name net/*", "abs");
    assert_finds("--operator tanh --op stablehlo.tanh", "tanh");
    assert_eq!(query("--op tanh")["cost"]["flops"], 4);
}

#[test]
fn provenance_goes_both_ways() {
    assert_finds("--line model.py:12", "abs");
    assert_finds("--line model.py:12-13", "abs call");
    assert_finds("--line lax.py", "abs");
    let found = &query("--node 2")["nodes"][0];
    assert_eq!(
        json!([found["source"]["line"], found["user_source"]["line"], found["scope"]]),
        json!([7, 12, "net/first"])
    );
    assert_eq!(found["call_stack"][1], json!({"function": "forward", "file": "src/model.py", "line": 12, "column": 4}));
}

#[test]
fn dataflow_leaves_a_function_by_the_call_that_entered_it() {
    assert_finds("--consumers %0", "abs");
    assert_finds("--consumers %0 --depth 0", "abs call return tanh return");
    assert_finds("--producers %6 --depth 0", "sine call convert tanh");
    assert_finds("--between %1 %5", "sine call tanh");
}

#[test]
fn what_is_not_there_is_an_error() {
    for (arguments, part) in
        [("--producers %99", "no value `%99`"), ("--node 99", "0 to 10"), ("--operator gleu", "tanh")]
    {
        assert!(query(arguments)["error"]["message"].as_str().unwrap().contains(part), "{arguments}");
    }
}
