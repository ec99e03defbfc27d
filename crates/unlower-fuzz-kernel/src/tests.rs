use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use fastrand::Rng;
use serde_json::{Value, json};
use unlower_fuzz_core::{Description, Program};

use crate::expr::{Expr, FLOAT_ONE, Op, Ty};
use crate::interpret::Memory;
use crate::kernel::{Form, Kernel};
use crate::program::Test;
use crate::{Kernels, features, open, reduce};

fn kernels(format: &str) -> impl Iterator<Item = Kernel> {
    let abilities = json!({"webgpu": true, "passes": ["transform", "canonicalize", "affine-loop-tile"]});
    let abilities = abilities.as_object().cloned().unwrap();
    let source = Kernels::new(&Description { format: format.into(), abilities, ..Description::default() }).unwrap();
    (0..).filter_map(move |seed| source.kernel(&mut Rng::with_seed(seed)))
}

#[test]
fn arithmetic_is_exact_and_refuses_what_is_undefined() {
    let min = i64::from(i32::MIN);
    for (ty, a, op, b, expected) in [
        (Ty::I32, 3, Op::FloorDiv, -4, Some(-1)),
        (Ty::I32, -7, Op::FloorDiv, 2, Some(-4)),
        (Ty::I32, -7, Op::TruncDiv, 2, Some(-3)),
        (Ty::I32, 7, Op::FloorMod, -4, Some(-1)),
        (Ty::I32, -7, Op::TruncMod, 4, Some(-3)),
        (Ty::I32, -7, Op::CeilDiv, 2, Some(-3)),
        (Ty::I32, -7, Op::ShiftRight, 1, Some(-4)),
        (Ty::F32, FLOAT_ONE * 3, Op::Divide, FLOAT_ONE * 2, Some(FLOAT_ONE * 3 / 2)),
        (Ty::I32, 1, Op::FloorMod, 0, None),
        (Ty::I32, min, Op::TruncMod, -1, None),
        (Ty::I32, 1, Op::ShiftLeft, 31, None),
        (Ty::I8, 1, Op::ShiftRight, 8, None),
        (Ty::I8, 100, Op::Add, 28, None),
        (Ty::U8, 1, Op::Sub, 2, None),
        (Ty::F32, FLOAT_ONE * 3, Op::Divide, FLOAT_ONE * 3, None),
        (Ty::F32, 1, Op::Mul, 1, None),
    ] {
        let span = Memory::new(None).span(&Expr::constant(ty, a).with(op, Expr::constant(ty, b)), &[]);
        assert_eq!(span.ok().map(|span| span.0), expected, "{ty:?} {a} {op:?} {b}");
    }
    for (from, number, to, expected) in
        [(Ty::I32, 200, Ty::I8, -56), (Ty::I8, -1, Ty::U16, 65535), (Ty::F32, -96, Ty::I32, -1)]
    {
        assert_eq!(Memory::new(None).span(&Expr::constant(from, number).cast(to), &[]), Ok((expected, expected)));
    }
}

#[test]
fn kernels_are_valid_varied_and_the_same_each_time() {
    let all: Vec<Kernel> = kernels("tir").take(1500).chain(kernels("linalg").take(500)).collect();
    assert!(all.iter().all(|kernel| Memory::of(kernel).is_ok()));
    assert!(kernels("tir").take(50).eq(all[..50].iter().cloned()));
    let seen: BTreeSet<String> =
        all.iter().flat_map(|kernel| features::ops(kernel).into_iter().chain(features::features(kernel))).collect();
    let wanted = "truncmod ceildiv shiftleft argmax reduce_mul recurrence float16 split compute_at rfactor vectorize \
                  transform_layout software_pipeline rolling_buffer cache_in_shared reduce_across_threads \
                  transform.fuse transform.pack transform.split_reduction affine-loop-tile";
    for name in wanted.split(' ').chain(["op:quotient by a negative", "wrapping cast", "symbolic extent"]) {
        assert!(seen.contains(name), "no kernel has {name}");
    }
}

/// Takes the first smaller kernel that `fails`, until there is none. Also counts the tries.
fn reduced(mut kernel: Kernel, fails: impl Fn(&Kernel) -> bool) -> (Kernel, usize) {
    let (mut place, mut tries) = ((0, 0), 0);
    loop {
        let found = reduce::smaller(&kernel, place).inspect(|_| tries += 1).find(|(smaller, _)| fails(smaller));
        let Some(next) = found else { return (kernel, tries) };
        (kernel, place) = next;
    }
}

#[test]
fn reduction_leaves_only_the_cause() {
    let is_cause = |node: &&Expr| node.op == Op::Max && node.args.iter().any(|arg| arg.op == Op::FloorMod);
    let fails = |kernel: &Kernel| kernel.stages().any(|stage| stage.nodes().iter().any(is_cause));
    for kernel in kernels("tir").filter(fails).take(8) {
        let (least, tries) = reduced(kernel, fails);
        assert_eq!(features::ops(&least), ["floormod", "max"]);
        assert!(tries <= 200, "{tries} tries");
    }
}

#[test]
fn a_step_keeps_the_stages_that_it_needs() {
    let fails = |kernel: &Kernel| kernel.steps.iter().any(|step| step.name() == "transform_layout");
    for kernel in kernels("tir").filter(fails).take(5) {
        let (least, _) = reduced(kernel, fails);
        assert_eq!((least.steps.len(), least.stages().count(), least.outputs().count()), (1, 2, 1));
    }
}

#[test]
fn a_keepsake_opens_as_the_same_program() {
    for kernel in kernels("tir").take(10).chain(kernels("linalg").take(10)) {
        let test = Test::new(kernel);
        let keepsake = String::from_utf8(test.keepsake().unwrap()).unwrap();
        assert_eq!(open(keepsake.as_bytes()).unwrap().listing(), test.listing());
        assert!(open(keepsake.replace("kernel/1", "kernel/0").as_bytes()).is_none());
        assert!(open(keepsake.replace(r#""shape":["#, r#""shape":[0,"#).as_bytes()).is_none());
    }
    assert!(open(b"{").is_none());
}

/// Runs `body` for each kernel's `case`, beside the adapters, and gives the JSON that it prints.
fn in_python(body: &str, kernels: &[Kernel]) -> Vec<Value> {
    let case = |kernel: &Kernel| {
        let model = Test::new(kernel.clone()).model().unwrap();
        json!({"text": String::from_utf8(model.bytes).unwrap(), "inputs": model.inputs, "settings": model.settings})
    };
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut python = Command::new(root.join("target/tools/python/bin/python"))
        .args(["-B", "-c", &format!("import json, sys\nfor case in json.load(sys.stdin):{body}")])
        .current_dir(root.join("crates/unlower-fuzz/workers"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("`cargo xtask test` installs this Python");
    python.stdin.take().unwrap().write_all(Value::from_iter(kernels.iter().map(case)).to_string().as_bytes()).unwrap();
    let output = python.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap().lines().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn tir_and_its_steps_are_python() {
    let all: Vec<Kernel> = kernels("tir").take(300).collect();
    let body = "
    import ast
    print(sum(isinstance(node, ast.FunctionDef) for node in ast.parse(case['text']).body))";
    assert_eq!(in_python(body, &all), all.iter().map(|kernel| kernel.steps.len() + 1).collect::<Vec<_>>());
}

#[test]
fn mlir_agrees_with_the_reference() {
    let of_form = |form| kernels("linalg").filter(move |kernel| kernel.form == form).take(12);
    let all: Vec<Kernel> = [Form::Linalg, Form::Affine, Form::Scf].into_iter().flat_map(of_form).collect();
    // The plain mode still reads the scripts.
    let body = "
    import adapter_mlir_linalg, api, numpy
    inputs = {name: numpy.frombuffer(bytes.fromhex(a['data']), a['dtype']).reshape(a['shape']) for name, a in case['inputs']}
    test = api.Test(case['text'].encode(), inputs, case['settings'], optimise=False)
    print(json.dumps([output.astype(float).ravel().tolist() for output in adapter_mlir_linalg.run(test)]))";
    let results = in_python(body, &all);
    assert_eq!(results.len(), all.len());
    for (kernel, actual) in all.into_iter().zip(results) {
        let test = Test::new(kernel);
        let expected: Vec<Vec<f64>> =
            test.reference().unwrap().iter().map(|output| output.array.numbers().collect()).collect();
        assert_eq!(serde_json::from_value::<Vec<Vec<f64>>>(actual).unwrap(), expected, "{}", test.listing());
    }
}
