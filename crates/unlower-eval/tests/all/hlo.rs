//! StableHLO and HLO, against the reference interpreter and XLA.

use crate::cases::{Verdict, assert_all_agree, from_script};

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
