//! TOSA, against its lowering in three versions of MLIR, and against the specification where there is none.

use crate::cases::{assert_all_agree, from_script, numbers_of};

#[test]
fn operators_agree_with_their_lowering() {
    assert_all_agree(&from_script("tosa_operators.py"));
}

#[test]
fn integer_resize_repeats_the_edge() {
    let module = r#"func.func @main() -> tensor<1x1x4x1xi32> {
      %x = "tosa.const"() {value = dense<[[[[8], [16]]]]> : tensor<1x1x2x1xi8>} : () -> tensor<1x1x2x1xi8>
      %y = "tosa.resize"(%x) {mode = "BILINEAR", scale = array<i64: 1, 1, 4, 2>, offset = array<i64: 0, -1>,
        border = array<i64: 0, 1>} : (tensor<1x1x2x1xi8>) -> tensor<1x1x4x1xi32>
      return %y : tensor<1x1x4x1xi32>
    }"#;
    assert_eq!(numbers_of(module).unwrap(), [32.0, 40.0, 56.0, 64.0]);
}

#[test]
fn shapes_are_computed() {
    let module = r#"func.func @main() -> tensor<15x2x8xf32> {
      %x = "tosa.const"() {values = dense<1.0> : tensor<5x1x1xf32>} : () -> tensor<5x1x1xf32>
      %two = "tosa.const_shape"() {values = dense<2> : tensor<1xindex>} : () -> !tosa.shape<1>
      %five = "tosa.dim"(%x) {axis = 0 : i32} : (tensor<5x1x1xf32>) -> !tosa.shape<1>
      %a = "tosa.div_ceil_shape"(%five, %two) : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
      %b = "tosa.log2_floor_shape"(%five) : (!tosa.shape<1>) -> !tosa.shape<1>
      %c = "tosa.exp2_shape"(%a) : (!tosa.shape<1>) -> !tosa.shape<1>
      %all = "tosa.concat_shape"(%a, %b, %c) : (!tosa.shape<1>, !tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<3>
      %y = "tosa.tile"(%x, %all) : (tensor<5x1x1xf32>, !tosa.shape<3>) -> tensor<15x2x8xf32>
      return %y : tensor<15x2x8xf32>
    }"#;
    assert_eq!(numbers_of(module).unwrap(), [1.0; 240]);
}

#[test]
fn variables_keep_what_was_written() {
    let module = r#""tosa.variable"() {sym_name = "state", initial_value = dense<3> : tensor<1xi32>} : () -> ()
    func.func @main() -> tensor<1xi32> {
      %old = "tosa.variable_read"() {name = "state"} : () -> tensor<1xi32>
      %sum = "tosa.add"(%old, %old) : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
      "tosa.variable_write"(%sum) {name = "state"} : (tensor<1xi32>) -> ()
      %new = "tosa.variable_read"() {name = "state"} : () -> tensor<1xi32>
      return %new : tensor<1xi32>
    }"#;
    assert_eq!(numbers_of(module).unwrap(), [6.0]);
}
