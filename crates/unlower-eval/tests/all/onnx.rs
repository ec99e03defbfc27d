//! The ONNX mapping, against the onnx package's cases and against what ONNX Runtime computed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::cases::{Verdict, assert_all_agree, from_folder, from_script, read};

/// Cases whose stored outputs are not what their own models compute, within any honest bound.
const MISSTATED: [&str; 8] = [
    // Its outputs are written with four digits.
    "AveragePool.test_averagepool_2d_ceil_last_window_starts_on_pad",
    // It counts what `ceil_mode` adds as padding. ONNX Runtime does not: see the recorded case `average_overhang`.
    "AveragePool.test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True",
    // These compute in f64 and round once, and are given the outputs that NumPy computed in f32.
    "expanded.test_mish_expanded_ver29",
    "expanded.test_selu_default_expanded_ver29",
    "expanded.test_selu_example_expanded_ver29",
    "expanded.test_selu_expanded_ver29",
    "expanded.test_softplus_example_expanded_ver29",
    "expanded.test_softplus_expanded_ver29",
];

#[test]
fn node_cases_agree_or_are_refused_by_name() {
    let verdicts = from_script("onnx_node_cases.py");
    let (mut operators, mut faults) = (BTreeSet::new(), Vec::new());
    let (mut agreeing, mut loose, mut refused) = (0, 0, 0);
    for (name, verdict) in &verdicts {
        match (verdict, MISSTATED.contains(&name.as_str())) {
            (Verdict::Agrees, false) => {
                agreeing += 1;
                operators.extend(name.split('.').next().filter(|&operator| operator != "expanded"));
                continue;
            }
            (Verdict::Loose, false) => loose += 1,
            (Verdict::Refused(why), false) if why.starts_with("onnx.") && why.ends_with(" not supported") => {
                refused += 1
            }
            (Verdict::Wrong(_), true) => {}
            _ => faults.push(format!("{name}: {verdict:?}")),
        }
        println!("{name}: {verdict:?}");
    }
    println!("{agreeing} cases of {} operators agree, {loose} are loose and {refused} are refused", operators.len());
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(operators.len() >= 175 && agreeing >= 1990);
}

/// Written by `record_onnx_runtime.py`.
fn recorded() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recorded/onnx")
}

#[test]
fn early_operator_sets_functions_fused_operators_and_exports_agree_with_onnx_runtime() {
    assert_all_agree(&from_folder(&recorded()));
}

#[test]
fn recording_needs_no_types_between_the_nodes() {
    let files = std::fs::read_dir(recorded()).unwrap().map(|entry| entry.unwrap().path());
    let models: Vec<PathBuf> = files.filter(|path| path.extension().unwrap() == "module").collect();
    assert!(models.len() >= 40);
    for path in models {
        let module = read(&path);
        let recording = unlower_eval::record(&module, &unlower_eval::entry_points(&module), 6);
        assert!(recording.unmapped.is_empty(), "{}: {:?}", path.display(), recording.unmapped);
    }
}
