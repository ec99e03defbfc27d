//! TVM's TIR: TVMScript, and schedules in Python.

mod gpu;
mod nests;
mod print;
mod schedule;
mod walk;

use fastrand::Rng;
pub(crate) use print::print;
use unlower_fuzz_core::Draw;

use crate::generate::Aim;
use crate::kernel::{Form, Kernel, Tensor};
use crate::step::{Need, Part, Step, dial};

/// Switches of the lowering, and passes that it does not run by default. Each keeps a program's meaning.
const OPTIONS: [(&str, &str); 9] = [
    ("partition_const_loop", r#"config["s_tir.LoopPartition"] = {"partition_const_loop": True}"#),
    (
        "partition_const_loop",
        r#"config["s_tir.LoopPartition"] = {"partition_const_loop": True, "no_unroll_loop_with_extent_one": True}"#,
    ),
    ("transitively_prove_inequalities", r#"config["tirx.StmtSimplify"] = {"transitively_prove_inequalities": True}"#),
    ("convert_boolean_to_and_of_ors", r#"config["tirx.StmtSimplify"] = {"convert_boolean_to_and_of_ors": True}"#),
    (
        "apply_constraints_to_boolean_branches",
        r#"config["tirx.StmtSimplify"] = {"apply_constraints_to_boolean_branches": True}"#,
    ),
    ("auto_unroll", r#"config["tirx.UnrollLoop"] = {"auto_max_step": 16, "unroll_local_access": True}"#),
    ("buffer_level_predication", r#"config["tirx.enable_buffer_level_predication"] = True"#),
    ("block_scope_hoisting", r#"config["s_tir.HoistIfThenElse"] = {"support_block_scope_hoisting": True}"#),
    ("llvm_optimisation", r#"target["opt-level"] = 3"#),
];

/// The simplifier has rules of its own for vectors, and for the indices that a split leaves.
fn in_lanes(stage: &Tensor, rng: &mut Rng) -> Step {
    let (name, lanes) = (stage.name(), dial(rng.pick(&[2, 3, 4, 4, 8]), 2));
    let split = format!("_, lane = s.split(s.get_loops({name:?})[-1], [None, {lanes}])");
    let mark = rng.pick(&["vectorize", "vectorize", "unroll"]);
    Step(vec![Part::new("split", split, &[Need::Stage(stage.id)]), Part::new(mark, format!("s.{mark}(lane)"), &[])])
}

pub(crate) fn steps(kernel: &Kernel, aim: Aim, rng: &mut Rng) -> Vec<Step> {
    let mut steps = match (kernel.form, aim) {
        (Form::Gpu, _) => gpu::steps(kernel, rng),
        (Form::Blocks, Aim::Pipeline) => schedule::steps(kernel, rng.usize(2..12), rng),
        (Form::Blocks, Aim::Arithmetic) => match rng.u8(..4) {
            0 => schedule::steps(kernel, rng.usize(2..8), rng),
            1 => kernel.stages().map(|stage| in_lanes(stage, rng)).collect(),
            _ => Vec::new(),
        },
        (Form::Statements, _) if rng.odds(1, 3) => {
            vec![Part::new("hoist_expression", "passes.append(tvm.s_tir.transform.HoistExpression())", &[]).into()]
        }
        _ => Vec::new(),
    };
    while kernel.form != Form::Gpu && rng.odds(1, 3) {
        let (name, text) = rng.pick(&OPTIONS);
        steps.push(Part::new(name, text, &[]).into());
    }
    steps
}
