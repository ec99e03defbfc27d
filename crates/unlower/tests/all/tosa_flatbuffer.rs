//! A TOSA flatbuffer reads as the MLIR of the same graph does.
//!
//! `python/tosa_files.py` writes the files of TOSA 1.x. `legacy.tosa` holds the graph of `legacy.mlir`, which is
//! LLVM 19's, and was written through the Python serializer of TOSA 0.80.1.

use std::fs;

use serde_json::{Value, json};
use unlower::{Analysis, Options};

use crate::support::*;

fn file(name: &str) -> Vec<u8> {
    fs::read(in_repository("crates/unlower/tests/tosa").join(name)).unwrap()
}

fn open(name: &str) -> Analysis {
    read(file(name), &options(|options| options.digests = true))
}

/// The graph without what only one of the two forms has.
fn comparable(analysis: &Analysis) -> Vec<Value> {
    fn remove_names(values: &mut Value) {
        values.as_array_mut().unwrap().iter_mut().for_each(|value| drop(value.as_object_mut().unwrap().remove("name")));
    }
    let mut nodes = graph(analysis).split_off(1);
    for node in &mut nodes {
        node["source"].take();
        remove_names(&mut node["results"]);
        let blocks =
            node["regions"].as_array_mut().unwrap().iter_mut().flat_map(|region| region.as_array_mut().unwrap());
        blocks.for_each(|block| remove_names(&mut block["arguments"]));
        if node["op"] == "tosa.cast" && node["attributes"]["input_unsigned"]["value"] == false {
            node["attributes"] = json!({});
        }
    }
    nodes
}

#[test]
fn current_files_read_as_the_translator_reads_them() {
    for name in ["wide", "newer"] {
        let (stored, text) = (open(&format!("{name}.tosa")), open(&format!("{name}.mlir")));
        assert_eq!(stored.limitations(), [""; 0]);
        assert_same(name, &comparable(&stored), &comparable(&text));
    }
    mlir_opt(22, &[], &printed(&open("wide.tosa")));
}

#[test]
fn a_legacy_file_reads_as_llvm_19_spells_it() {
    let (stored, text) = (open("legacy.tosa"), open("legacy.mlir"));
    assert_eq!(stored.limitations(), [""; 0]);
    let mut nodes = comparable(&stored);
    for attributes in nodes.iter_mut().map(|node| node["attributes"].as_object_mut().unwrap()) {
        attributes.retain(|name, _| name != "arg_attrs" && name != "res_attrs");
    }
    assert_same("legacy", &nodes, &comparable(&text));
    mlir_opt(19, &[], &printed(&stored));
}

#[test]
fn locations_and_names_are_kept() {
    let analysis = open("newer.tosa");
    let text = String::from_utf8(mlir_opt(22, &["--mlir-print-debuginfo", "--mlir-print-local-scope"], &{
        // LLVM 22 lacks some of the ops and types, and would refuse them in a dialect that it knows.
        String::from_utf8(printed(&analysis)).unwrap().replace("tosa.", "later.").into_bytes()
    }))
    .unwrap();
    for location in [
        r#"loc(callsite("inner"("net.py":12:3) at callsite("main.py":4:1 at unknown)))"#,
        r#"loc(fused<"pass">["a \22b\22.py":1:2 to 3:4, "name"])"#,
        r#"loc("net.py":5:6 to :9)"#,
    ] {
        assert!(text.contains(location), "{location}");
    }
    assert_eq!(node(&analysis.to_json(), "tosa.argmin")["results"][0]["name"], "TosaOutput_0");
}

#[test]
fn constants_are_read_however_they_are_stored() {
    let attributes = |name: &str| node(&open(name).to_json(), "tosa.const")["attributes"].clone();
    // These are the file's bytes 4 and 5: `TO`.
    assert_eq!(attributes("odd/outside_data.tosa")["values"]["value"], json!([84, 79]));
    assert_eq!(attributes("odd/unpacked_floats.tosa")["values"]["value"], json!([1.0, -1.0]));
    let scaled = attributes("odd/scaled_constant.tosa");
    assert_eq!(scaled["values"]["text"], "dense<1.500000e+00> : tensor<1x64xf4E2M1FN>");
    assert_eq!(scaled["scales"]["value"], json!([[2.0, 0.5]]));
}

#[test]
fn operators_may_come_in_any_order() {
    let ops: Value = graph(&open("odd/unsorted.tosa")).iter().map(|node| node["op"].clone()).collect();
    assert_eq!(ops, json!(["builtin.module", "func.func", "tosa.abs", "tosa.const", "tosa.add", "func.return"]));
}

#[test]
fn what_is_unknown_or_missing_costs_only_itself() {
    let cases = [
        ("new_operator", "Operator 999 is not known"),
        ("new_element", "Element type 99 is not known"),
        ("new_feature", "features that are not known"),
        ("no_data", "has no data in the file"),
    ];
    for (name, limitation) in cases {
        let analysis = open(&format!("odd/{name}.tosa"));
        assert!(analysis.limitations()[0].contains(limitation), "{:?}", analysis.limitations());
        assert_eq!(analysis.op_counts()["tosa.add"], 1);
    }
}

#[test]
fn bad_files_and_other_versions_are_refused_with_a_place() {
    let cases = [
        ("short_data", "`w` has 2 bytes of data, and its type needs 1073741824"),
        ("undefined", "`t` is used where nothing has given it a value"),
        ("wrong_table", "`tosa.abs` has the attributes of another operator"),
        ("recursive", "over the limit on nesting of control flow"),
        ("exponential", "its shared parts may add up to"),
        ("early_draft", "an early draft of TOSA 1.0.0d"),
        ("version_0.90", "TOSA 0.90.0 is not read"),
        ("version_2", "TOSA 2.0.0 is not read"),
    ];
    for (name, part) in cases {
        let error = unlower::analyze_bytes(file(&format!("odd/{name}.tosa")), &Options::default()).expect_err(name);
        assert!(error.to_string().contains(part) && error.to_string().contains("at byte "), "{error}");
    }
}

#[test]
fn damage_anywhere_is_survived() {
    for (name, stride) in [("odd/scaled_constant.tosa", 1), ("newer.tosa", 17), ("legacy.tosa", 61)] {
        let (whole, mut outcomes) = (file(name), [0; 2]);
        for (at, byte) in (8..whole.len()).step_by(stride).flat_map(|at| [(at, 1), (at, 0xFF)]) {
            let mut damaged = whole.clone();
            damaged[at] = byte;
            let outcome = unlower::analyze_bytes(damaged, &Options::default());
            outcomes[usize::from(outcome.is_ok())] += 1;
            outcome.into_iter().for_each(|analysis| analysis.write_mlir(std::io::sink()).unwrap());
        }
        assert!(outcomes[0] > 0 && outcomes[1] > 0, "{name}: {outcomes:?}");
    }
}
