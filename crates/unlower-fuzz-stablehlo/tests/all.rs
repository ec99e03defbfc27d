//! Generated programs against StableHLO's own verifier and XLA, and reading modules back.

#![expect(clippy::unwrap_used, reason = "these are tests")]

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use unlower_fuzz_core::{Array, Description, Expected, Guidance, Machine, Program, Rng, Setup, Stage};
use unlower_fuzz_stablehlo::{open, source};

/// With the harvest, if there is one.
struct Harvest(Option<PathBuf>);

impl Machine for Harvest {
    fn generated(&self, _script: &str) -> Result<PathBuf, String> {
        self.0.clone().ok_or("jax is not installed".into())
    }

    fn harvests(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn note(&self, _text: &str) {}
}

fn programs(
    stage: Stage,
    count: u64,
    harvest: Option<&Path>,
    seeds: Option<&Path>,
) -> Result<Vec<Box<dyn Program>>, String> {
    let (adapter, machine) =
        (Description { format: "stablehlo".into(), ..Description::default() }, Harvest(harvest.map(Into::into)));
    let setup = Setup { stage, adapter: &adapter, machine: &machine, seeds, compiler_tests: None, is_unguided: false };
    let (source, guidance) = (source(&setup)?.unwrap(), Guidance::default());
    Ok((0..count).filter_map(|index| source.program(index, &mut Rng::with_seed(index), &guidance)).collect())
}

fn text(program: &dyn Program) -> String {
    String::from_utf8(program.model().unwrap().bytes).unwrap()
}

/// The answer of `check.py` for each. It runs the first `runs`.
fn checked(programs: &[Box<dyn Program>], runs: usize) -> Vec<Value> {
    let (here, cases) = (Path::new(env!("CARGO_MANIFEST_DIR")), tempfile::NamedTempFile::new().unwrap());
    let case = |(index, program): (usize, &dyn Program)| {
        json!({"module": text(program), "inputs": program.model().unwrap().inputs, "is_run": index < runs}).to_string()
            + "\n"
    };
    fs::write(&cases, programs.iter().map(AsRef::as_ref).enumerate().map(case).collect::<String>()).unwrap();
    let output = Command::new(here.join("../../target/tools/python/bin/python"))
        .args([Path::new("-B"), &here.join("tests/check.py"), &here.join("../unlower-fuzz/workers"), cases.path()])
        .output()
        .expect("`cargo xtask test` installs this Python");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let answers: Vec<Value> =
        String::from_utf8(output.stdout).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(answers.len(), programs.len());
    answers
}

#[test]
fn programs_are_valid_and_xla_agrees_with_their_references() {
    const RUNS: usize = 24;
    let mut all = programs(Stage::Graph, 600, None, None).unwrap();
    let smaller: Vec<_> = all.iter().take(30).flat_map(|program| program.smaller().step_by(3)).collect();
    all.extend(smaller.into_iter().chain(programs(Stage::Load, 1500, None, None).unwrap()));
    assert!(all.len() > 1900, "{}", all.len());
    assert_eq!(all.iter().flat_map(|program| program.ops()).collect::<BTreeSet<_>>().len(), 85);
    let (mut agreements, mut fired) = (0, BTreeSet::new());
    for (program, answer) in all.iter().zip(checked(&all, RUNS)) {
        assert!(answer["invalid"].is_null(), "{}\n{}", answer["invalid"], program.listing());
        let reference = program.reference().unwrap();
        if let Ok(outputs) = serde_json::from_value::<Vec<Array>>(answer["outputs"].clone()) {
            agreements += usize::from(Expected::mismatch(&reference, &outputs).is_none());
            fired.extend(serde_json::from_value::<Vec<String>>(answer["fired"].clone()).unwrap());
        }
    }
    // One may be a bug of XLA's.
    assert!(agreements >= RUNS - 1, "{agreements}");
    assert!(fired.contains("algsimp") && fired.contains("fusion"), "{fired:?}");
}

#[test]
fn programs_follow_from_their_seeds() {
    for stage in [Stage::Load, Stage::Graph] {
        let [first, second] = [(); 2].map(|()| programs(stage, 40, None, None).unwrap());
        assert!(first.iter().map(|program| program.listing()).eq(second.iter().map(|program| program.listing())));
    }
}

#[test]
fn what_is_written_is_read_back() {
    let mut read = 0;
    for program in programs(Stage::Graph, 150, None, None).unwrap() {
        match open(text(&*program).as_bytes(), &mut Rng::with_seed(0)) {
            Ok(opened) => {
                assert_eq!(opened.ops(), program.ops());
                let result_types = |program| text(program).lines().next().unwrap().split("->").last().map(String::from);
                assert_eq!(result_types(&*opened), result_types(&*program));
                read += 1;
            }
            // Random inputs need not suit it.
            Err(reason) => assert!(reason.contains("no one right answer"), "{reason}\n{}", program.listing()),
        }
    }
    assert!(read > 120, "{read}");
}

#[test]
fn reduction_keeps_what_a_failure_needs() {
    let fails = |program: &dyn Program| program.features().contains("pad: negative padding");
    let failing = programs(Stage::Graph, 200, None, None).unwrap().into_iter().filter(|program| fails(&**program));
    let reduced: Vec<_> = (failing.take(4))
        .map(|program| {
            std::iter::successors(Some(program), |last| last.smaller().find(|next| fails(&**next)))
                .take(300)
                .last()
                .unwrap()
        })
        .collect();
    assert_eq!(reduced.len(), 4);
    for program in reduced {
        assert_eq!(program.ops(), ["stablehlo.pad"]);
        assert!(!program.features().contains("pad: interior padding"), "{}", program.listing());
    }
}

const HLO: &str = "HloModule m
sum {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT c = f32[] add(a, b)
}
ENTRY main {
  x = f32[2,3] parameter(0)
  zero = f32[] constant(0)
  t = f32[3,2] transpose(x), dimensions={1,0}
  d = f32[2,2] dot(x, t), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  p = f32[3,3] pad(d, zero), padding=1_0x0_0_1
  s = f32[2,3] slice(p), slice={[0:3:2], [0:3]}
  w = f32[2,2] reduce-window(s, zero), window={size=1x2 stride=1x2 pad=0_0x1_0}, to_apply=sum
  r = f32[2] reduce(w, zero), dimensions={1}, to_apply=sum
  ROOT e = f32[4,2] broadcast(r), dimensions={1}
}";

#[test]
fn hlo_is_read_as_stablehlo() {
    let program = open(HLO.as_bytes(), &mut Rng::with_seed(0)).unwrap();
    let names = ["transpose", "dot_general", "pad", "slice", "reduce_window", "reduce", "broadcast_in_dim"];
    assert_eq!(program.ops(), names.map(|name| format!("stablehlo.{name}")));
}

#[test]
fn seeds_give_patterns() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("model.hlo"), HLO).unwrap();
    fs::write(folder.path().join("notes.txt"), "no model").unwrap();
    let recipes = |seeds| {
        programs(Stage::Graph, 60, None, seeds)
            .unwrap()
            .iter()
            .flat_map(|program| program.recipes())
            .collect::<Vec<_>>()
    };
    let is_from_seed = |recipe: &String| recipe.starts_with("mined");
    assert!(recipes(Some(folder.path())).iter().any(is_from_seed) && !recipes(None).iter().any(is_from_seed));
}

fn function(ty: &str, body: &str) -> String {
    format!("func.func @main(%x: {ty}) -> {ty} {{\n{body}\nreturn %y : {ty}\n}}")
}

#[test]
fn modules_that_cannot_be_reduced_are_refused_with_a_reason() {
    let integers = |op: &str, constant: i32| {
        let body = format!(
            "%c = stablehlo.constant dense<{constant}> : tensor<2xi32>\n%y = stablehlo.{op} %x, %c : tensor<2xi32>"
        );
        function("tensor<2xi32>", &body)
    };
    let floats = |body| function("tensor<2x2xf32>", body);
    let cases = [
        (integers("divide", 0), "stablehlo.divide: it has no one right answer"),
        (integers("shift_left", 32), "it shifts by more than the width"),
        (integers("atan2", 1), "its types or attributes are invalid"),
        (
            floats("%y = stablehlo.cholesky %x, lower = true : tensor<2x2xf32>"),
            "stablehlo.cholesky is not among the ops",
        ),
        (floats("%y = call @main(%x) : (tensor<2x2xf32>) -> tensor<2x2xf32>"), "a call is recursive"),
        (function("tensor<?xf32>", "%y = stablehlo.abs %x : tensor<?xf32>"), "a static shape"),
    ];
    for (module, reason) in cases {
        let error = open(module.as_bytes(), &mut Rng::with_seed(0)).err().unwrap();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn integer_products_must_fit_for_each_element_of_the_result() {
    let refusal = |rows: &str| {
        let ty = "tensor<2x2xi8>";
        let product = format!("stablehlo.dot_general %c, %c, contracting_dims = [1] x [1] : ({ty}, {ty}) -> {ty}");
        let body = format!("%c = stablehlo.constant dense<{rows}> : {ty}\n%y = {product}");
        open(function(ty, &body).as_bytes(), &mut Rng::with_seed(0)).err()
    };
    assert_eq!(refusal("[[11, 2], [-2, 11]]"), None);
    assert!(refusal("[[8, -8], [0, 0]]").unwrap().contains("a sum of products may overflow"));
}

#[test]
fn harvested_calls_become_programs() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let call = |body| json!({"module": function("tensor<f32>", body), "inputs": [Array::scalar(unlower_fuzz_core::Dtype::F32, 7.25)]});
    let calls = ["%y = stablehlo.abs %x : tensor<f32>", "%y = chlo.lgamma %x : tensor<f32> -> tensor<f32>"].map(call);
    fs::write(&file, format!("{}\n{}\n{}\n", json!({"schema": "unlower.harvest-jax/1"}), calls[0], calls[1])).unwrap();
    let all = programs(Stage::Load, 3000, Some(file.path()), None).unwrap();
    let is_harvested =
        |program: &&dyn Program| program.model().unwrap().inputs.iter().any(|input| input.1.numbers().eq([7.25]));
    let ops: BTreeSet<String> =
        all.iter().map(AsRef::as_ref).filter(is_harvested).flat_map(|program| program.ops()).collect();
    assert!(ops.contains("stablehlo.abs") && ops.contains("chlo.lgamma"), "{ops:?}");

    fs::write(&file, "{\"schema\": \"unlower.harvest-jax/2\"}\n").unwrap();
    assert!(programs(Stage::Load, 1, Some(file.path()), None).err().unwrap().contains("not in the format"));
}
