//! Each module under `modules/llvmN`, as `mlir-opt-N` writes it and reads it back.

use std::fs;
use std::path::PathBuf;

use unlower::Options;

use crate::support::*;

const GENERIC: [&str; 2] = ["--mlir-print-op-generic", "--mlir-print-local-scope"];

/// Each module in the tool's own custom syntax.
fn modules() -> impl Iterator<Item = (u32, PathBuf, Vec<u8>)> {
    let of_version = |llvm: u32| files_in(&module(&format!("llvm{llvm}"))).into_iter().map(move |path| (llvm, path));
    [16, 19, 22].into_iter().flat_map(of_version).map(|(llvm, path)| {
        let text = mlir_opt(llvm, &["--mlir-print-debuginfo"], &fs::read(&path).unwrap());
        (llvm, path, text)
    })
}

fn bytecode(llvm: u32, text: &[u8]) -> Vec<u8> {
    mlir_opt(llvm, &["--emit-bytecode"], text)
}

#[test]
fn text_and_bytecode_give_one_graph() {
    // Text spells nested debug attributes through aliases, and numbers distinct ones in another order.
    for (llvm, path, text) in modules().filter(|(_, path, _)| !path.ends_with("debug_info.mlir")) {
        let want = graph(&read(bytecode(llvm, &text), &Options::default()));
        let generic = mlir_opt(llvm, &["--mlir-print-op-generic", "--mlir-print-debuginfo"], &text);
        for form in [text, generic] {
            assert_same(&path, &graph(&read(form, &options(|options| options.llvm = Some(llvm)))), &want);
        }
    }
}

#[test]
fn every_bytecode_version_gives_one_graph() {
    for name in ["llvm22/control.mlir", "llvm22/linalg.mlir", "llvm22/resources.mlir"] {
        let text = fs::read(module(name)).unwrap();
        let want = graph(&read(bytecode(22, &text), &Options::default()));
        for version in 0..=6 {
            let older = read(
                mlir_opt(22, &["--emit-bytecode", &format!("--emit-bytecode-version={version}")], &text),
                &Options::default(),
            );
            assert_eq!(older.to_json()["input"]["bytecode_version"], version);
            assert_same((name, version), &graph(&older), &want);
        }
    }
}

#[test]
fn printed_bytecode_is_the_same_module_to_its_producer_with_all_its_locations() {
    let flags = [&GENERIC[..], &["--mlir-print-debuginfo"]].concat();
    for (llvm, path, text) in modules() {
        let ours = printed(&read(bytecode(llvm, &text), &Options::default()));
        assert_same(path, &lines(&mlir_opt(llvm, &flags, &ours)), &lines(&mlir_opt(llvm, &flags, &text)));
    }
}

#[test]
fn printed_text_is_the_same_module_to_its_producer() {
    for (llvm, path, text) in modules() {
        let in_own_syntax = |module: &[u8]| mlir_opt(llvm, &[], module);
        let ours = printed(&read(text.clone(), &options(|options| options.llvm = Some(llvm))));
        assert_same(&path, &lines(&in_own_syntax(&ours)), &lines(&in_own_syntax(&text)));
        // Where the text fits a later version too, ops carry what that one requires, and the earlier one accepts.
        let for_any_version = printed(&read(text.clone(), &Options::default()));
        assert_eq!(lines(&in_own_syntax(&for_any_version)).len(), lines(&in_own_syntax(&text)).len(), "{path:?}");
    }
}

#[test]
fn attributes_are_spelled_as_mlir_spells_them() {
    let source = fs::read(module("llvm22/constants.mlir")).unwrap();
    let theirs = String::from_utf8(mlir_opt(22, &GENERIC, &source)).unwrap();
    for input in [bytecode(22, &source), source] {
        for (name, attribute) in report(input)["nodes"][0]["attributes"].as_object().unwrap() {
            let text = attribute["text"].as_str().unwrap().trim_end_matches('…');
            assert!(theirs.contains(&format!("{name} = {text}")), "{name} = {text}\nis not in {theirs}");
        }
    }
}

#[test]
fn properties_are_named_by_evidence_whatever_the_producer_claims() {
    // `tosa.conv2d` has five slots in both versions, with different meanings.
    let mut stored = bytecode(19, &fs::read(module("llvm19/tosa_float.mlir")).unwrap());
    let want = graph(&read(stored.clone(), &Options::default()));
    assert_eq!(&stored[5..11], b"MLIR19");
    stored[9..11].copy_from_slice(b"22");
    let disguised = read(stored, &Options::default());
    assert_same("disguised", &graph(&disguised), &want);
    assert_eq!(node(&disguised.to_json(), "tosa.conv2d")["attributes"]["dilation"]["text"], "array<i64: 1, 1>");
}

#[test]
fn files_of_producers_that_are_not_installed_agree_with_their_text() {
    for (name, llvm) in [("llvm24/tosa_quant", 24), ("llvm24/affine", 24), ("jax-0.4.30/indexing.mhlo", 19)] {
        let [text, stored] = ["mlir", "mlirbc"].map(|suffix| fs::read(module(&format!("{name}.{suffix}"))).unwrap());
        let [text, stored] = [text, stored].map(|input| read(input, &options(|options| options.llvm = Some(llvm))));
        assert_eq!([text.limitations(), stored.limitations()].concat(), [""; 0]);
        let without_sources = |analysis| {
            graph(analysis)
                .into_iter()
                .map(|node| serde_json::json!([node["op"], node["operands"], node["results"]]))
                .collect::<Vec<_>>()
        };
        assert_same(name, &without_sources(&text), &without_sources(&stored));
        for (from_text, from_bytecode) in graph(&text).iter().zip(graph(&stored)) {
            for (key, attribute) in from_text["attributes"].as_object().unwrap() {
                assert_eq!(*attribute, from_bytecode["attributes"][key], "{name}: {key}");
            }
        }
    }
}
