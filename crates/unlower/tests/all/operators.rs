//! Operators and costs, in what real compilers make of networks.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::{Value, json};
use unlower::Options;

use crate::support::*;

const FORMS: [&str; 3] = ["mlir", "mlirbc", "hlo"];

/// The folder of `networks.py`'s programs, and XLA's count of each one's FLOPs.
static NETWORKS: LazyLock<(PathBuf, Value)> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("networks");
    std::fs::create_dir_all(&folder).unwrap();
    let flops = serde_json::from_slice(&python("networks.py", [&folder])).unwrap();
    (folder, flops)
});

pub fn network_file(name: &str) -> PathBuf {
    NETWORKS.0.join(name)
}

fn network(name: &str, form: &str) -> Value {
    unlower::analyze(network_file(&format!("{name}.{form}")), &Options::default()).unwrap().to_json()
}

fn operators(report: &Value) -> &[Value] {
    report["operators"].as_array().unwrap()
}

/// Each operator's function, or else its kind.
fn names(report: &Value) -> Vec<&str> {
    operators(report)
        .iter()
        .map(|operator| operator.get("function").unwrap_or(&operator["kind"]).as_str().unwrap())
        .collect()
}

#[track_caller]
fn first<'a>(report: &'a Value, kind: &str) -> &'a Value {
    operators(report)
        .iter()
        .find(|operator| operator["kind"] == kind)
        .unwrap_or_else(|| panic!("no {kind} in {:?}", names(report)))
}

#[test]
fn an_encoder_is_three_blocks_in_every_form() {
    let block = ["layer_norm", "matmul", "attention", "matmul", "add", "layer_norm", "matmul", "gelu", "matmul", "add"];
    for form in FORMS {
        let report = network("encoder", form);
        assert_eq!(names(&report), block.repeat(3), "{form}");
        let (attention, norm) = (first(&report, "attention"), first(&report, "layer_norm"));
        assert_eq!(
            attention["dims"],
            json!({"batch": 2, "heads": 4, "queries": 40, "keys": 40, "head_dim": 16, "value_dim": 16})
        );
        assert_eq!(
            attention["parts"].as_array().unwrap().iter().map(|part| &part["kind"]).collect::<Vec<_>>(),
            ["matmul", "softmax", "matmul"]
        );
        assert_eq!(
            json!([attention["scale"], norm["epsilon"], norm["affine"], norm["basis"]]),
            json!([0.25, 1e-5, true, "verified"])
        );
        assert_eq!(
            json!([operators(&report)[6]["dims"], operators(&report)[6]["bias"]]),
            json!([{"m": 80, "k": 64, "n": 96}, true])
        );
        assert_eq!(
            json!([report["architecture"]["layers"][0]["count"], report["architecture"]["layers"][1]]),
            json!([3, null])
        );
        assert_eq!(
            report["architecture"]["cost"]["parameters"],
            3 * (4 * 64 + 64 * 192 + 64 * 64 + 2 * 64 * 96 + 96),
            "{form}"
        );
    }
}

#[test]
fn a_decoder_has_both_kinds_of_rope_and_grouped_heads() {
    for form in FORMS {
        let report = network("decoder", form);
        let mut counts = BTreeMap::new();
        names(&report).into_iter().for_each(|name| *counts.entry(name).or_insert(0) += 1);
        assert_eq!(
            json!(counts),
            json!({"attention": 1, "matmul": 3, "rms_norm": 1, "rope": 2, "silu": 1, "softmax": 1}),
            "{form}"
        );
        let attention = first(&report, "attention");
        assert_eq!(
            json!([attention["dims"]["heads"], attention["dims"]["queries"], attention["masked"]]),
            json!([4, 40, true]),
            "{form}"
        );
        let mut pairs: Vec<_> = operators(&report).iter().filter_map(|operator| operator["pairs"].as_str()).collect();
        pairs.sort_unstable();
        assert_eq!(json!([pairs, first(&report, "softmax")["log"]]), json!([["halves", "interleaved"], true]));
    }
}

#[test]
fn convolutions_pools_and_batch_norms_have_their_dimensions() {
    let report = network("convolutions", "mlir");
    assert_eq!(names(&report), ["conv", "conv", "conv_transpose"]);
    let dims = json!({"batch": 2, "in_channels": 64, "out_channels": 8, "groups": 1, "kernel": [5], "stride": [2], "dilation": [2], "output": [20]});
    assert_eq!(json!([operators(&report)[0]["dims"], operators(&report)[1]["dims"]["groups"]]), json!([dims, 4]));
    assert_eq!(names(&network("vision", "mlir")), ["conv", "batch_norm", "hard_swish", "max", "mean"]);
}

#[test]
fn a_gelu_is_found_in_a_polynomial() {
    FORMS.into_iter().for_each(|form| assert_eq!(names(&network("polynomial_gelu", form)), ["gelu"]));
}

#[test]
fn near_misses_are_not_named() {
    for form in FORMS {
        let report = network("near_misses", form);
        let named = ["softmax", "layer_norm", "rms_norm", "batch_norm", "gelu", "rope"];
        assert!(names(&report).iter().all(|name| !named.contains(name)), "{form}: {:?}", names(&report));
        assert_eq!(names(&network("sum_over_queries", form)), ["matmul", "softmax", "matmul"]);
        let report = network("not_attention", form);
        assert_eq!(
            report["architecture"]["operator_counts"],
            json!({"elementwise": 1, "matmul": 4, "softmax": 2}),
            "{form}"
        );
    }
}

#[test]
fn the_flops_of_matmuls_and_convolutions_are_those_that_xla_counts() {
    for (name, form) in ["matmuls", "convolutions"].into_iter().flat_map(|name| FORMS.map(|form| (name, form))) {
        assert_eq!(network(name, form)["architecture"]["cost"]["flops"], NETWORKS.1[name], "{name}.{form}");
    }
}

#[test]
fn a_loop_multiplies_its_costs_and_lines_have_theirs() {
    for form in FORMS {
        let report = network("scanned", form);
        let (matmul, flops) = (first(&report, "matmul"), 5 * 2 * 80 * 64 * 64);
        assert_eq!(
            json!([matmul["runs"], matmul["flops"], report["architecture"]["cost"]["parameters"]]),
            json!([5, flops, 5 * 64 * 64]),
            "{form}"
        );
        let line = &report["costs"]["lines"][0];
        assert_eq!(
            json!([line["line"], line["flops"]]),
            json!([matmul["source"]["line"], flops + 5 * 80 * 64]),
            "{form}"
        );
    }
}

#[test]
fn what_depends_on_a_dynamic_size_is_null_until_one_is_given() {
    let report = network("dynamic", "mlirbc");
    assert_eq!(names(&report), names(&network("encoder", "mlir")));
    assert_eq!(
        json!([first(&report, "matmul")["dims"], report["architecture"]["cost"]["flops"]]),
        json!([{"m": null, "k": 64, "n": 192}, null])
    );
    assert_eq!(first(&report, "attention")["dims"]["heads"], 4);
    let sized =
        unlower::analyze(network_file("dynamic.mlirbc"), &options(|options| options.dynamic_size = Some(5))).unwrap();
    assert_eq!(first(&sized.to_json(), "matmul")["flops"], 2 * 25 * 64 * 192);
}

#[test]
fn loop_nests_have_the_operators_that_they_were_lowered_from() {
    let dims = |name: &str| {
        let report = unlower::analyze(module(name), &Options::default()).unwrap().to_json();
        json!([names(&report), operators(&report).iter().map(|operator| &operator["dims"]).collect::<Vec<_>>()])
    };
    let source = dims("llvm22/tosa_float.mlir");
    assert_eq!(source[0], json!(["conv", "relu6", "max", "matmul", "sigmoid"]));
    for lowered in ["llvm22/linalg.mlir", "llvm22/affine.mlir", "llvm16/affine.mlir", "llvm24/affine.mlirbc"] {
        assert_eq!(dims(lowered), source, "{lowered}");
    }
}

#[test]
fn an_op_with_no_meaning_is_an_unknown_operator_and_is_named() {
    let report = report(
        r#"func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
             %0 = "acme.magic"(%x) : (tensor<4xf32>) -> tensor<4xf32>
             %1 = stablehlo.tanh %0 : tensor<4xf32>
             return %1 : tensor<4xf32> }"#,
    );
    assert_eq!(json!([names(&report), operators(&report)[0]["flops"]]), json!([["unknown", "tanh"], null]));
    assert!(report["limitations"].to_string().contains("meaning is not known: 1 `acme.magic`"));
}

#[test]
fn calls_that_double_without_end_are_cut_short() {
    let function = |level: usize| {
        let call = |result: &str, operand: &str| format!("{result} = call @f{}({operand}) : (f32) -> f32\n", level + 1);
        format!("func.func @f{level}(%x: f32) -> f32 {{\n{}{}return %1 : f32\n}}\n", call("%0", "%x"), call("%1", "%0"))
    };
    let text = (0..60).map(function).collect::<String>() + "func.func @f60(%x: f32) -> f32 { return %x : f32 }";
    assert!(read(text, &Options::default()).summary().contains("over the limit on steps"));
}
