//! The torch dialect. `tests/python/torch_fixtures.py` wrote the fixtures with torch and torch-mlir.

use std::path::Path;

use crate::cases::{assert_all_agree, from_folder, numbers_of};

#[test]
fn operators_agree_with_torch() {
    assert_all_agree(&from_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/torch")));
}

/// `ops` have the mutable `%x`, which is `[-1, 2]`, and define `%y`.
fn changing(ops: &str) -> Result<Vec<f64>, String> {
    numbers_of(&format!(
        r#"func.func @main() -> !torch.tensor {{
          %0 = torch.vtensor.literal(dense<[-1.0, 2.0]> : tensor<2xf32>) : !torch.vtensor<[2],f32>
          %x = "torch.copy.to_tensor"(%0) : (!torch.vtensor<[2],f32>) -> !torch.tensor
          {ops}
          return %y : !torch.tensor
        }}"#
    ))
}

#[test]
fn a_tensor_changes_in_place_only_if_nothing_else_sees_it() {
    let op = |result, name, operand| {
        format!("{result} = \"torch.aten.{name}\"({operand}) : (!torch.tensor) -> !torch.tensor\n")
    };
    assert_eq!(changing(&(op("%a", "relu_", "%x") + &op("%y", "square_", "%a"))).unwrap(), [0.0, 4.0]);
    let through_itself = op("%a", "relu_", "%x") + &op("%y", "neg", "%x");
    let through_a_view = op("%a", "t", "%x") + &op("%b", "relu_", "%a") + &op("%y", "neg", "%x");
    for ops in [through_itself, through_a_view] {
        assert_eq!(changing(&ops).unwrap_err(), "changing a tensor that may have other users is not supported");
    }
}

#[test]
fn python_loops_and_branches_run() {
    // sum(i if i % 2 else i * i for i in range(5)) / 4
    let module = r#"func.func @main() -> f64 {
      %true = torch.constant.bool true
      %zero = torch.constant.int 0
      %two = torch.constant.int 2
      %four = torch.constant.int 4
      %five = torch.constant.int 5
      %sum = torch.prim.Loop %five, %true, init(%zero) {
      ^bb0(%i: !torch.int, %so_far: !torch.int):
        %rest = torch.aten.remainder.int %i, %two : !torch.int, !torch.int -> !torch.int
        %odd = torch.aten.Bool.int %rest : !torch.int -> !torch.bool
        %term = torch.prim.If %odd -> (!torch.int) {
          torch.prim.If.yield %i : !torch.int
        } else {
          %square = torch.aten.mul.int %i, %i : !torch.int, !torch.int -> !torch.int
          torch.prim.If.yield %square : !torch.int
        }
        %next = torch.aten.add.int %so_far, %term : !torch.int, !torch.int -> !torch.int
        torch.prim.Loop.condition %true, iter(%next : !torch.int)
      } : (!torch.int, !torch.bool, !torch.int) -> !torch.int
      %quotient = torch.aten.div.int %sum, %four : !torch.int, !torch.int -> !torch.float
      %builtin = torch_c.to_f64 %quotient
      return %builtin : f64
    }"#;
    assert_eq!(numbers_of(module).unwrap(), [6.0]);
}
