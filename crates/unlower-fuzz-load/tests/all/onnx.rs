use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;
use unlower_fuzz_core::{Description, Guidance, Program};
use unlower_fuzz_load::source;

use crate::{Files, programs, setup};

/// Runs a script beside the workers, and gives what it prints.
fn python(script: &str, argument: &Path) -> String {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut python = Command::new(root.join("../../target/tools/python/bin/python"));
    python.arg("-B").arg(root.join(script)).arg(argument).env("PYTHONPATH", root.join("../unlower-fuzz/workers"));
    let output = python.env("ORT_DISABLE_TELEMETRY", "1").output().expect("`cargo xtask test` installs Python");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn first_programs(files: &Files, count: u64) -> Result<Vec<Box<dyn Program>>, String> {
    let abilities = [("opset".into(), 21.into())].into_iter().collect();
    let adapter = Description { format: "onnx".into(), abilities, ..Description::default() };
    Ok(programs(&*source(&setup(&adapter, files, None))?.unwrap(), count, &Guidance::default()))
}

#[test]
fn the_node_cases_and_their_variations_are_valid_and_diverse() {
    let folder = tempfile::tempdir().unwrap();
    let files = Files { cases: folder.path().join("cases"), ..Files::default() };
    python("../unlower-fuzz/workers/harvest_onnx.py", &files.cases);
    let programs = first_programs(&files, 3000).unwrap();
    let models: Vec<String> = programs.iter().map(|program| hex::encode(program.model().unwrap().bytes)).collect();
    fs::write(folder.path().join("models"), models.join("\n")).unwrap();
    let refused = python("tests/all/check_models.py", &folder.path().join("models"));
    assert!(programs.len() > 2900 && refused.lines().count() < 15, "{refused}");

    assert!(programs.iter().flat_map(|program| program.ops()).collect::<BTreeSet<_>>().len() > 160);
    let listings: Vec<String> = programs.iter().map(|program| program.listing()).collect();
    for twist in
        ["opset 10\n", "uint16[", "[0, ", "-9223372036854775808", "= Constant(", "= Shape(", "SAME_LOWER", "inf"]
    {
        assert!(listings.iter().any(|listing| listing.contains(twist)), "none has {twist:?}");
    }
    assert!(!listings.iter().any(|listing| listing.contains("opset 22")));
    let again = first_programs(&files, 300).unwrap();
    assert!(again.iter().zip(&listings).all(|(program, listing)| program.listing() == *listing));
}

#[test]
fn hooked_runs_become_small_instances() {
    let folder = tempfile::tempdir().unwrap();
    let (cases, harvests) = (folder.path().join("cases"), vec![folder.path().join("harvest")]);
    let files = Files { cases, harvests, ..Files::default() };
    fs::write(&files.cases, "{\"format\": \"torch\", \"version\": 7}\n").unwrap();
    python("tests/all/hooked_runs.py", &files.harvests[0]);
    let programs = first_programs(&files, 30).unwrap();
    let ops: BTreeSet<String> = programs.iter().filter_map(|program| program.ops().pop()).collect();
    assert_eq!(ops, ["Neg", "Relu", "Reshape"].map(String::from).into());
    let inputs: Vec<_> = programs.iter().flat_map(|program| program.model().unwrap().inputs).collect();
    assert!(inputs.iter().all(|(_, array)| array.shape().iter().all(|&size| size != 1000)));
}

#[test]
fn a_line_of_a_later_release_is_named_and_left_out() {
    let folder = tempfile::tempdir().unwrap();
    let files = Files { cases: folder.path().join("cases"), ..Files::default() };
    let x = json!({"dtype": "float32", "shape": [], "data": "0000803f"});
    let line = |version: u32, operator: &str| {
        let call = json!({"attributes": {}, "operands": [x], "results": 1});
        json!({"format": "onnx", "version": version, "operator": operator, "opset": 18, "call": call})
    };
    fs::write(&files.cases, format!("\n{}\n{{\n{}\n", line(9, "Neg"), line(1, "Abs"))).unwrap();
    assert_eq!(first_programs(&files, 1).unwrap()[0].ops(), ["Abs"]);
    let (place, why) = (files.cases.display(), "its version is 9, which needs a newer unlower");
    assert_eq!(*files.notes.borrow(), [format!("2 of the lines in {place} cannot be used; line 2: {why}")]);
}
