//! StableHLO and HLO, against the reference interpreter and XLA.

use unlower_tensor::{Binary, Primitive};

use crate::cases::{Verdict, assert_all_agree, from_script, numbers_of, parsed};

/// Wide bounds are right for values at the edges, floats with two or three bits of mantissa, and updates that collide.
fn check(script: &str) {
    let mut verdicts = from_script(script);
    let may_be_loose = |name: &str| [".edge", "float8", ".replace"].iter().any(|word| name.contains(word));
    verdicts.retain(|(name, verdict)| !(*verdict == Verdict::Loose && may_be_loose(name)));
    assert_all_agree(&verdicts);
}

#[test]
fn elementwise_ops_agree_in_every_type() {
    check("hlo_elementwise.py");
}

#[test]
fn ops_with_random_attributes_agree() {
    check("hlo_structured.py");
}

#[test]
fn programs_agree_before_and_after_optimisation() {
    check("hlo_programs.py");
}

#[test]
fn ops_that_jax_does_not_write_agree() {
    check("hlo_by_hand.py");
}

/// The second of each kind follows the recipe of the first.
#[test]
fn reductions_that_differ_only_in_their_body_stay_apart() {
    let reduce = |(number, (input, op)): (usize, (&str, &str))| {
        format!(
            "%r{number} = stablehlo.reduce({input} init: %zero) applies stablehlo.{op} across dimensions = [0] \
             : (tensor<2xi32>, tensor<i32>) -> tensor<i32>\n"
        )
    };
    let reductions = [("%a", "add"), ("%a", "or"), ("%b", "add"), ("%b", "or")];
    let text = format!(
        "func.func @main() -> (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) {{
           %a = stablehlo.constant dense<[1, 3]> : tensor<2xi32>
           %b = stablehlo.constant dense<[4, 6]> : tensor<2xi32>
           %zero = stablehlo.constant dense<0> : tensor<i32>
           {}return %r0, %r1, %r2, %r3 : tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32> }}",
        reductions.into_iter().enumerate().map(reduce).collect::<String>()
    );
    assert_eq!(numbers_of(&text).unwrap(), [4.0, 3.0, 10.0, 6.0]);
    let module = parsed(&text);
    let recording = unlower_eval::record(&module, &unlower_eval::entry_points(&module), 1);
    for ((&output, op), total) in recording.outputs.iter().zip([Binary::Add, Binary::Or].repeat(2)).zip([4, 3, 10, 6]) {
        assert!(matches!(recording.graph[output].primitive, Primitive::Reduce(found, _) if found == op));
        assert_eq!(recording.graph.fold(output).unwrap().integer(0), Some(total));
    }
}
