//! What unlower does not know costs only itself, and is said.

use serde_json::{Value, json};

use crate::support::*;

#[track_caller]
fn assert_limitation(report: &Value, part: &str) {
    assert!(
        report["limitations"].as_array().unwrap().iter().any(|said| said.as_str().unwrap().contains(part)),
        "{}",
        report["limitations"]
    );
}

/// Bytecode in which a string has been replaced by another of its length.
fn with_renamed(text: &str, from: &str, to: &str) -> Vec<u8> {
    let mut stored = mlir_opt(22, &["--emit-bytecode"], text.as_bytes());
    let at = stored.windows(from.len()).rposition(|window| window == from.as_bytes()).unwrap();
    stored[at..][..to.len()].copy_from_slice(to.as_bytes());
    stored
}

#[test]
fn an_unknown_syntax_keeps_operands_results_regions_and_location() {
    let report = report(
        r#"func.func @f(%x: f32) -> f32 {
             %0:2 = acme.split %x by [2] {mode = "even"} : (f32) -> (f32, !acme.rest) loc("a.py":1:2)
             %1 = acme.loop %i = 0 to 4 with %0#1 {
               %2 = math.exp %0#0 : f32
               acme.next %i, %2
             }
             return %1 : f32
           }"#,
    );
    let split = node(&report, "acme.split");
    assert_eq!(
        json!([
            split["operands"],
            split["results"][1]["type"],
            split["attributes"]["mode"]["value"],
            split["source"]["line"]
        ]),
        json!([[0], "!acme.rest", "even", 1])
    );
    let repeat = node(&report, "acme.loop");
    // The result's type is known from its use, and the argument's is not.
    assert_eq!(
        json!([repeat["operands"], repeat["results"][0]["type"], repeat["regions"][0][0]["arguments"][0]["type"]]),
        json!([[2], "f32", null])
    );
    assert_eq!(node(&report, "acme.next")["operands"], json!([4, 5]));
    assert_limitation(&report, "The syntax of `acme.loop` is not known");
}

#[test]
fn an_unknown_syntax_may_run_over_several_lines() {
    let report = report(
        "acme.import private @g(%buffer : i32)
         func.func @f(%x: f32, %y: f32) {
           %0:2 = acme.assume
               %x<min = 0>,
               %y<min = 1>
             : f32, f32
           %1 = acme.run(%0#1) : (f32) -> f32 =
               (%inner: f32) {
             acme.done %inner
           }
           return
         }",
    );
    let operands = ["acme.import", "acme.assume", "acme.run", "acme.done"].map(|op| &node(&report, op)["operands"]);
    assert_eq!(json!(operands), json!([[], [0, 1], [3], [5]]));
}

#[test]
fn a_new_keyword_on_a_known_op_costs_only_that_op() {
    let report = report("func.func @f(%x: f32) -> f32 {\n %0 = math.exp %x approximately : f32\n return %0 : f32\n}");
    assert_eq!(node(&report, "func.return")["operands"], json!([1]));
    assert_limitation(&report, "`math.exp` on line 2 fits no known version");
}

#[test]
fn properties_that_fit_no_layout_are_shown_as_slots_and_never_under_wrong_names() {
    let text = "func.func @f(%x: tensor<2xf32>) -> tensor<4xf32> {
                  %0 = tensor.concat dim(0) %x, %x : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
                  return %0 : tensor<4xf32> }";
    // One op has no layout at all, and the other's wants an array where this blob has an integer.
    for op in ["concoc", "gather"] {
        let report = report(with_renamed(text, "concat", op));
        let renamed = node(&report, &format!("tensor.{op}"));
        assert_eq!(json!([renamed["operands"], renamed["attributes"]]), json!([[0, 0], {}]));
        assert_eq!(renamed["unnamed_slots"][0]["if_required"]["text"], "0 : i64");
        assert_limitation(&report, "No known layout fits");
    }
}

#[test]
fn a_binary_type_of_an_unknown_dialect_is_null_and_the_shape_stays() {
    let report = report(with_renamed("%0 = \"a.b\"() : () -> tensor<2x!quant.uniform<i8:f32, 1.0>>", "quant", "qvant"));
    assert_eq!(
        json!([report["nodes"][1]["results"][0]["shape"], report["nodes"][1]["results"][0]["dtype"]]),
        json!([[2], null])
    );
    assert_limitation(&report, "A binary type of the dialect `qvant`");
}

#[test]
fn a_vhlo_op_newer_than_the_tables_does_not_cost_the_file() {
    let mut stored = example();
    let at = stored.windows(12).position(|window| window == b"transpose_v1").unwrap();
    stored[at + 11] = b'9';
    let report = report(stored);
    assert_eq!(report["op_counts"], crate::support::report(example())["op_counts"]);
    assert_limitation(&report, "`vhlo.transpose_v9`");
}

#[test]
fn pasted_ops_may_lack_their_locations_and_weights() {
    let report = report("%0 = arith.constant dense_resource<__elided__> : tensor<8xf32> loc(#loc3)");
    assert_eq!(report["weights"]["absent"], 1);
    assert_limitation(&report, "never defined");
    assert_limitation(&report, "data is not in the file");
}
