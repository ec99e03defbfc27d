//! The upstream dialects against `mlir-runner`, with each program at every level that `mlir-opt` lowers it to.

use std::collections::BTreeSet;

use unlower_ir::Module;
use unlower_tensor::{Class, Dtype, Primitive, Tensor, Ty};

use crate::cases::{self, Verdict, parsed};

/// The heavy primitives that a module is recorded as, and `opaque` if any work is left unexplained.
fn operators(module: &Module) -> BTreeSet<&'static str> {
    let recording = unlower_eval::record(module, &unlower_eval::entry_points(module), 6);
    assert!(recording.unmapped.is_empty(), "{:?}", recording.unmapped);
    let name = |id| match recording.graph[id].primitive {
        Primitive::Matmul { .. } => Some("matmul"),
        Primitive::Convolution(_) => Some("convolution"),
        Primitive::Window(..) => Some("window"),
        Primitive::Reduce(..) => Some("reduce"),
        Primitive::ArgReduce(..) => Some("arg_reduce"),
        Primitive::Gather => Some("gather"),
        Primitive::Opaque(Class::Control | Class::Reduce | Class::Unknown) => Some("opaque"),
        _ => None,
    };
    recording.graph.ids().filter_map(name).collect()
}

/// A case's first line may name the operators that it must be recorded as.
fn check(script: &str) {
    let folder = cases::written_by(script);
    let mut verdicts = cases::from_folder(folder.path());
    for (name, verdict) in verdicts.iter_mut().filter(|case| case.1 == Verdict::Agrees) {
        let path = folder.path().join(format!("{name}.module"));
        let text = std::fs::read_to_string(&path).unwrap();
        let Some(expected) = text.lines().next().unwrap().strip_prefix("// recorded as:") else { continue };
        let found = operators(&cases::read(&path));
        if found != expected.split_whitespace().collect() {
            *verdict = Verdict::Wrong(format!("recorded as {found:?}"));
        }
    }
    println!("{} cases", verdicts.len());
    cases::assert_all_agree(&verdicts);
}

#[test]
fn programs_agree_and_are_recognised_at_every_level() {
    check("upstream_programs.py");
}

#[test]
fn named_linalg_ops_agree() {
    check("upstream_named.py");
}

#[test]
fn scalar_ops_agree() {
    check("upstream_scalars.py");
}

#[test]
fn what_has_no_meaning_is_refused() {
    let refusals = [
        ("memref.store %x, %m[%four] : memref<4xf32>", "memref.store: a store out of range"),
        ("affine.for %i = 0 to 5 { affine.store %x, %m[%i] : memref<4xf32> }", "affine.store: a store out of range"),
        ("%no = arith.constant false\ncf.assert %no, \"no\"", "cf.assert: an assertion fails"),
        ("%y = arith.truncf %x upward : f32 to f16", "arith.truncf: rounding other than"),
        (
            "%y = memref.subview %m[%four] [2] [1] : memref<4xf32> to memref<2xf32, strided<[1], offset: ?>>",
            "memref.subview: a slice is out",
        ),
    ];
    for (op, reason) in refusals {
        let module = parsed(&format!(
            "func.func @main() {{\n%m = memref.alloc() : memref<4xf32>\n%x = arith.constant 1.0 : f32\n\
             %four = arith.constant 4 : index\n{op}\nreturn }}"
        ));
        let verdict = cases::judge(&module, &[], &[]);
        assert!(matches!(&verdict, Verdict::Refused(said) if said.starts_with(reason)), "{verdict:?}");
    }
}

#[test]
fn a_loop_that_cannot_be_raised_is_recorded_once_with_its_trips() {
    let module = parsed(
        "func.func @main(%m: memref<100xf32>) {
           affine.for %i = 1 to 100 step 2 {
             %a = affine.load %m[%i - 1] : memref<100xf32>
             %b = arith.addf %a, %a : f32
             affine.store %b, %m[%i] : memref<100xf32>
           }
           return }",
    );
    let recording = unlower_eval::record(&module, &unlower_eval::entry_points(&module), 6);
    let step = |name: &[u8]| recording.steps.iter().position(|step| module.name(step.op) == name).unwrap();
    assert_eq!(
        (recording.trips_of(step(b"affine.for") as u32), recording.steps[step(b"arith.addf")].flops),
        (Some(50), 1)
    );
}

/// The runner has no lowering for these ops.
#[test]
fn packing_softmax_scans_and_globals_agree_with_their_definitions() {
    let module = parsed(
        r#"ml_program.global private mutable @state(dense<[1, 2, 3, 4, 5]> : tensor<5xi32>) : tensor<5xi32>
        func.func @main() -> (tensor<5xi32>, tensor<3x2xi32>, tensor<5xi32>, tensor<2x2xf32>) {
          %x = ml_program.global_load @state : tensor<5xi32>
          %start = arith.constant dense<0> : tensor<i32>
          %sums:2 = "tm_tensor.scan"(%x, %x, %start) ({
          ^body(%a: i32, %b: i32):
            %s = arith.addi %a, %b : i32
            "tm_tensor.yield"(%s) : (i32) -> ()
          }) {dimension = 0, inclusive = true} : (tensor<5xi32>, tensor<5xi32>, tensor<i32>) -> (tensor<5xi32>, tensor<i32>)
          ml_program.global_store @state = %sums#0 : tensor<5xi32>
          %y = ml_program.global_load @state : tensor<5xi32>
          %nine = arith.constant 9 : i32
          %e = tensor.empty() : tensor<3x2xi32>
          %p = linalg.pack %x padding_value(%nine : i32) inner_dims_pos = [0] inner_tiles = [2] into %e : tensor<5xi32> -> tensor<3x2xi32>
          %u = linalg.unpack %p inner_dims_pos = [0] inner_tiles = [2] into %y : tensor<3x2xi32> -> tensor<5xi32>
          %k = arith.constant dense<[[1.0, 1.0], [-200.0, 0.0]]> : tensor<2x2xf32>
          %s = linalg.softmax dimension(1) ins(%k : tensor<2x2xf32>) outs(%k : tensor<2x2xf32>) -> tensor<2x2xf32>
          return %y, %p, %u, %s : tensor<5xi32>, tensor<3x2xi32>, tensor<5xi32>, tensor<2x2xf32>
        }"#,
    );
    let tensor = |dtype, shape: &[usize], numbers: &[f64]| {
        Tensor::from_numbers(Ty::new(dtype, shape).unwrap(), numbers.iter().copied()).unwrap()
    };
    let expected = [
        tensor(Dtype::I32, &[5], &[1.0, 3.0, 6.0, 10.0, 15.0]),
        tensor(Dtype::I32, &[3, 2], &[1.0, 2.0, 3.0, 4.0, 5.0, 9.0]),
        tensor(Dtype::I32, &[5], &[1.0, 2.0, 3.0, 4.0, 5.0]),
        tensor(Dtype::F32, &[2, 2], &[0.5, 0.5, 0.0, 1.0]),
    ];
    assert_eq!(cases::judge(&module, &[], &expected), Verdict::Agrees);
}
