//! Modules that torch-mlir, Triton and Pallas wrote. The `write.py` in each folder writes them again.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use unlower::{Analysis, Options};

use crate::support::*;

/// Triton's parser locates the op that custom syntax only implies in the text itself, and not in the kernel.
fn comparable(analysis: &Analysis) -> Vec<Value> {
    let mut nodes = graph(analysis);
    for node in nodes.iter_mut().filter(|node| node["op"] == "ttg.warp_specialize.partitions") {
        node["source"].take();
    }
    nodes
}

/// Each module's generic form, which needs no table, and the path of the module without its suffixes.
fn generic_forms(folders: &[&str]) -> Vec<(PathBuf, Vec<Value>)> {
    let paths = folders.iter().flat_map(|folder| files_in(&module(folder)));
    let with_graph = |path: PathBuf| {
        let stem = PathBuf::from(path.to_str()?.strip_suffix(".generic.mlir")?);
        Some((stem, comparable(&read(fs::read(path).unwrap(), &Options::default()))))
    };
    let forms: Vec<_> = paths.filter_map(with_graph).collect();
    assert!(!forms.is_empty());
    forms
}

fn report_of(name: &str) -> Value {
    report(fs::read(module(name)).unwrap())
}

fn shapes_and_dtypes(values: &Value) -> Value {
    values.as_array().unwrap().iter().map(|value| json!([value["shape"], value["dtype"]])).collect()
}

#[test]
fn custom_and_generic_text_give_one_graph() {
    for (stem, want) in generic_forms(&["torch", "triton", "pallas"]) {
        let text = fs::read(stem.with_extension("mlir")).unwrap();
        assert_same(stem, &comparable(&read(text, &options(|options| options.llvm = Some(24)))), &want);
    }
}

#[test]
fn text_gives_the_same_ops_and_values_when_its_version_is_not_told() {
    let without_attributes = |mut nodes: Vec<Value>| {
        nodes.iter_mut().for_each(|node| node["attributes"] = Value::Null);
        nodes
    };
    for (stem, want) in generic_forms(&["torch", "triton", "pallas"]) {
        let got = comparable(&read(fs::read(stem.with_extension("mlir")).unwrap(), &Options::default()));
        assert_same(stem, &without_attributes(got), &without_attributes(want));
    }
}

#[test]
fn bytecode_gives_that_graph_with_its_properties_named() {
    for (stem, want) in generic_forms(&["torch", "pallas"]) {
        let stored = fs::read(stem.with_extension("mlirbc")).unwrap();
        assert_same(stem, &comparable(&read(stored, &Options::default())), &want);
    }
}

#[test]
fn printed_text_reads_back_as_the_same_graph() {
    for (stem, _) in generic_forms(&["torch", "triton", "pallas"]) {
        let first = read(fs::read(stem.with_extension("mlir")).unwrap(), &Options::default());
        assert_same(stem, &comparable(&read(printed(&first), &Options::default())), &comparable(&first));
    }
}

#[test]
fn torch_tensors_have_a_shape_and_a_dtype_as_far_as_they_are_known() {
    for suffix in ["mlir", "mlirbc"] {
        let network = report_of(&format!("torch/network.{suffix}"));
        assert_eq!(shapes_and_dtypes(&node(&network, "torch.aten.conv1d")["results"]), json!([[[null, 4, 3], "f32"]]));
        assert_eq!(node(&network, "torch.symbolic_int")["attributes"]["max_val"]["value"], 64);

        let script = report_of(&format!("torch/script.{suffix}"));
        let is_of_types = |node: &&Value| node["attributes"]["sym_name"]["value"] == "types";
        let arguments =
            &script["nodes"].as_array().unwrap().iter().find(is_of_types).unwrap()["regions"][0][0]["arguments"];
        let want = json!([[null, null], [null, "f16"], [[null, 3], null], [[2], "i8"], [[], "ui8"]]);
        assert_eq!(shapes_and_dtypes(arguments), want);
        assert_eq!(arguments[3]["type"], "!torch.vtensor<[2],!torch.qint8>");
        assert_eq!(arguments[3]["quantization"]["scheme"], "any");
    }
}

#[test]
fn triton_descriptors_have_a_shape_and_a_dtype() {
    let report = report_of("triton/specialized_100.mlir");
    let results = |op: &str| shapes_and_dtypes(&node(&report, op)["results"]);
    assert_eq!(results("ttng.reinterpret_tensor_descriptor"), json!([[[128, 128], "f16"]]));
    assert_eq!(results("ttg.memdesc_trans"), json!([[[128, 128], "f16"]]));
    assert_eq!(results("ttng.tmem_load"), json!([[[128, 128], "f32"]]));
}

#[test]
fn captures_of_warp_partitions_go_where_the_version_has_them() {
    let text = "tt.func @f(%n: i32) {
        ttg.warp_specialize(%n)
        default { ttg.warp_yield }
        partition0(%m: i32) num_warps(1) { ttg.warp_return } : (i32) -> ()
        tt.return
    }";
    for (llvm, holder, is_a_guess) in [
        (Some(22), "ttg.warp_specialize", false),
        (Some(24), "ttg.warp_specialize.partitions", false),
        (None, "ttg.warp_specialize.partitions", true),
    ] {
        let report = read(text, &options(|options| options.llvm = llvm)).to_json();
        assert_eq!(node(&report, holder)["operands"], json!([0]));
        assert_eq!(report["limitations"].to_string().contains("which op has the operands"), is_a_guess);
    }
}
