//! What holds with no PyTorch at hand.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use unlower_fuzz_core::{Array, Dtype, Program, Stage};

use crate::{Harvested, Programs};

fn line(operator: &str, name: &str, value: Value) -> Value {
    let x = Array::from_numbers(Dtype::F32, &[2, 5], |index| index as f64 - 2.5);
    json!({
        "format": "torch", "version": 1, "operator": operator, "aten": ["cumsum"],
        "arguments": [[null, {"input": x}], [name, value]],
        "twists": [[[0, {"like": {"dtype": "float32", "shape": [0, 17]}}]], [[1, {"integer": -1}]]],
        "dtypes": ["float32", "bfloat16", "int8"], "takes_any_values": true, "takes_extremes": true,
    })
}

#[expect(clippy::unwrap_used, reason = "a test's helper")]
fn load(lines: &[Value], count: u64) -> (Programs, Vec<String>) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, lines.iter().map(|line| format!("{line}\n")).collect::<String>()).unwrap();
    let machine = Harvested::new(file.path().into());
    (machine.programs(Stage::Load, count), machine.notes.take())
}

/// Takes the first step, or the last, until there is none.
fn reduced(mut program: Box<dyn Program>, is_boldest: bool) -> Option<Box<dyn Program>> {
    for _ in 0..500 {
        let next = if is_boldest { program.smaller().next() } else { program.smaller().last() };
        match next {
            Some(next) => program = next,
            None => return Some(program),
        }
    }
    None
}

#[test]
fn a_call_becomes_a_module() {
    let lines = [json!({"format": "onnx"}), line("torch.cumsum", "dim", json!({"integer": 1}))];
    let (programs, notes) = load(&lines, 1);
    let expected = "import torch\nimport torch.nn.functional as F\n\n\nclass Model(torch.nn.Module):\n    \
        def forward(self, x0):\n        y = torch.cumsum(x0, dim=1)\n        \
        return (y,) if isinstance(y, torch.Tensor) else tuple(y)\n";
    assert_eq!(programs.unwrap()[0].model().unwrap().bytes, expected.as_bytes());
    assert_eq!(notes, ["PyTorch's own samples are left out: there is no torch"]);
}

#[test]
fn a_harvest_cannot_bring_code() {
    let one = json!({"integer": 1});
    let huge = json!({"input": {"dtype": "float32", "shape": [0, 1u64 << 40], "data": ""}});
    let cases = [
        (line("torch.os.getcwd", "dim", one.clone()), "is not an operator"),
        (line("torch.save", "f", json!({"text": "file"})), "is not an operator"),
        (line("torch.Tensor.__class__", "dim", one.clone()), "is not an operator"),
        (line("torch.abs(x0); print", "dim", one.clone()), "is not an operator"),
        (line("torch.abs", "a=print(), b", one), "is not a name"),
        (line("torch.abs", "dim", json!({"text": "\" + print() + \""})), "is not allowed"),
        (line("torch.abs", "dim", json!({"list": [{"name": "os.getcwd()"}]})), "is not allowed"),
        (line("torch.abs", "dim", json!({"float": "print()"})), "invalid float"),
        (line("torch.abs", "dim", huge), "is not allowed"),
        (json!({"format": "torch", "version": 2}), "its version is 2, which needs a newer unlower"),
    ];
    for (line, why) in cases {
        let (programs, notes) = load(&[line], 1);
        assert!(programs.is_err_and(|error| error.contains("no operator instance")));
        assert!(notes[1].contains("line 1: ") && notes[1].contains(why), "{notes:?}");
    }
}

#[test]
fn calls_are_varied_and_reduce_to_plain_ones() {
    let programs = load(&[line("torch.cumsum", "dim", json!({"integer": 1}))], 300).0.unwrap();
    let features: BTreeSet<String> = programs.iter().flat_map(|program| program.features()).collect();
    for feature in ["empty tensor", "bfloat16", "int8", "negative argument", "NaN or infinity", "setting:layout"] {
        assert!(features.contains(feature), "{feature} is not among {features:?}");
    }
    for (index, program) in programs.into_iter().enumerate() {
        assert_eq!(Vec::from_iter(reduced(program, index % 2 == 0).unwrap().features()), ["op:cumsum"]);
    }
}

#[test]
fn graphs_are_diverse_and_repeatable() {
    let [first, second] = [1500, 100].map(|count| Harvested::default().programs(Stage::Graph, count).unwrap());
    assert!(first.iter().zip(&second).all(|(a, b)| a.model().unwrap().bytes == b.model().unwrap().bytes));
    let features = first.iter().flat_map(|program| program.features());
    let ops: BTreeSet<String> = features.filter(|feature| feature.starts_with("op:")).collect();
    assert!(first.len() > 1450 && ops.len() >= 80, "{} programs have {ops:?}", first.len());
}

#[test]
fn the_reduction_of_graphs_ends() {
    for (index, program) in Harvested::default().programs(Stage::Graph, 30).unwrap().into_iter().enumerate() {
        let (listing, size) = (program.listing(), program.listing().lines().count());
        let smallest = reduced(program, true).map(|smallest| smallest.listing().lines().count());
        assert!(smallest.is_some_and(|smallest| smallest <= size), "program {index}:\n{listing}");
    }
}
