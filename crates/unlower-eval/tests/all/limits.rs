//! What is too long or too wide to evaluate.

use unlower_eval::{entry_points, evaluate, record};

use crate::cases::{numbers_of, parsed};

/// How often a loop goes round in all, if the body of a reduction of `count` elements counts up to `turns`.
fn total_turns(count: usize, turns: i64) -> Result<f64, String> {
    let module = parsed(&format!(
        r#"func.func @main() -> tensor<i64> {{
          %ones = stablehlo.constant dense<1> : tensor<{count}xi64>
          %zero = stablehlo.constant dense<0> : tensor<i64>
          %one = stablehlo.constant dense<1> : tensor<i64>
          %turns = stablehlo.constant dense<{turns}> : tensor<i64>
          %sum = "stablehlo.reduce"(%ones, %zero) ({{
          ^body(%so_far: tensor<i64>, %next: tensor<i64>):
            %counted = "stablehlo.while"(%zero) ({{
            ^test(%i: tensor<i64>):
              %goes_on = stablehlo.compare NE, %i, %turns : (tensor<i64>, tensor<i64>) -> tensor<i1>
              stablehlo.return %goes_on : tensor<i1>
            }}, {{
            ^turn(%i: tensor<i64>):
              %later = stablehlo.add %i, %one : tensor<i64>
              stablehlo.return %later : tensor<i64>
            }}) : (tensor<i64>) -> tensor<i64>
            %more = stablehlo.add %so_far, %counted : tensor<i64>
            stablehlo.return %more : tensor<i64>
          }}) {{dimensions = array<i64: 0>}} : (tensor<{count}xi64>, tensor<i64>) -> tensor<i64>
          return %sum : tensor<i64>
        }}"#
    ));
    // This budget allows 68,036 turns.
    let outputs = evaluate(&module, entry_points(&module)[0], &[], 100_000_000, None);
    Ok(outputs.map_err(|failure| failure.reason.to_string())?[0].number(0))
}

#[test]
fn the_turns_in_a_body_are_limited_for_each_element() {
    assert_eq!(total_turns(2, 40_000), Ok(80_000.0));
    assert_eq!(total_turns(2, -1).unwrap_err(), "over the limit on calls and turns of loops");
}

#[test]
fn a_number_of_more_than_64_bits_is_not_cut_short() {
    for (number, ty) in [("18446744073709551617", "i128"), ("1.0", "f128")] {
        let text = format!("func.func @main() -> {ty} {{ %x = arith.constant {number} : {ty}\nreturn %x : {ty} }}");
        assert_eq!(numbers_of(&text).unwrap_err(), "a constant of this element type is not supported");
    }
}

#[test]
fn a_width_that_is_too_great_to_keep_is_not_known() {
    for element in ["complex<i40000>", "i65568"] {
        let ty = format!("tensor<2x{element}>");
        let module = parsed(&format!("func.func @main(%x: {ty}) -> {ty} {{ return %x : {ty} }}"));
        let recording = record(&module, &entry_points(&module), 1);
        assert_eq!(recording.graph[recording.outputs[0]].ty.dtype, unlower_tensor::Dtype::UNKNOWN);
    }
}
