//! Schedules for a GPU. Each stage has one step, since half of a thread mapping would be a race of our own making. The
//! adapter gives a nest with no mapping to one thread.

use fastrand::Rng;
use unlower_fuzz_core::Draw;

use crate::kernel::{Kernel, Tensor};
use crate::step::{Need, Part, Step, dial};

const THREADS: [usize; 7] = [2, 3, 4, 4, 6, 8, 16];
const RULES: &str = "from tvm.s_tir.dlight import ApplyDefaultSchedule, gpu\n\
    passes.append(ApplyDefaultSchedule(gpu.Matmul(), gpu.GEMV(), gpu.Reduction(), gpu.GeneralReduction(), gpu.Fallback()))";

pub(super) fn steps(kernel: &Kernel, rng: &mut Rng) -> Vec<Step> {
    match rng.u8(..8) {
        0 => return vec![Part::new("dlight", RULES, &[]).into()],
        1 => {
            return vec![
                Part::new("default_gpu", "passes.append(tvm.s_tir.transform.DefaultGPUSchedule())", &[]).into(),
            ];
        }
        _ => {}
    }
    let (mut steps, mut placed) = (Vec::new(), Vec::new());
    for stage in kernel.stages().rev() {
        if placed.contains(&stage.id) {
            continue;
        }
        if stage.reduction().is_some() && (stage.shape.is_empty() || rng.odds(1, 3)) {
            steps.push(across_threads(stage, rng));
        } else if !stage.shape.is_empty() {
            steps.push(tiled(kernel, stage, &mut placed, rng));
        }
    }
    steps
}

fn opening(stage: &Tensor, rng: &mut Rng) -> String {
    let (rank, threads) = (stage.shape.len(), dial(rng.pick(&THREADS), 1));
    format!(
        "block, threads = s.get_sblock({:?}), {threads}\n\
         space, summed = s.get_loops(block)[:{rank}], s.get_loops(block)[{rank}:]\n",
        stage.name()
    )
}

fn across_threads(stage: &Tensor, rng: &mut Rng) -> Step {
    let mut text = opening(stage, rng);
    if stage.shape.is_empty() {
        text += "s.bind(s.add_unit_loop(summed[0]), \"blockIdx.x\")\n";
    } else {
        let rows = dial(rng.pick(&[1, 1, 2, 3]), 1);
        text += &format!(
            "group, row = s.split(s.fuse(*space), [None, {rows}])\n\
             s.bind(group, \"blockIdx.x\")\n\
             s.bind(row, \"threadIdx.y\")\n"
        );
    }
    text += rng.pick(&[
        "_, thread = s.split(s.fuse(*summed), [None, threads])\n",
        "thread, _ = s.split(s.fuse(*summed), [threads, None])\n",
    ]);
    Part::new("reduce_across_threads", text + r#"s.bind(thread, "threadIdx.x")"#, &[Need::axes(stage)]).into()
}

fn tiled(kernel: &Kernel, stage: &Tensor, placed: &mut Vec<usize>, rng: &mut Rng) -> Step {
    let mut text = opening(stage, rng);
    let mut small = || dial(rng.pick(&[1, 1, 2, 2, 3, 4]), 1);
    let (virtuals, inner, rows, depth) = (small(), small(), small(), small());
    let has_rows = stage.shape.len() > 1 && rng.bool();
    let columns = if has_rows { "space[-1]" } else { "s.fuse(*space)" };
    text += &format!("group, virtual, thread, inner = s.split({columns}, [None, {virtuals}, threads, {inner}])\n");
    if has_rows {
        text += &format!(
            "rows = {rows}\n\
             band, row = s.split(s.fuse(*space[:-1]), [None, rows])\n\
             s.reorder(band, group, virtual, row, thread)\n"
        );
        text += "s.bind(band, \"blockIdx.y\")\ns.bind(row, \"threadIdx.y\")\n";
    }
    // Where operands are fetched.
    let mut shelf = "thread";
    if stage.reduction().is_some() {
        text += &format!("turn, within = s.split(s.fuse(*summed), [None, {depth}])\ns.reorder(turn, within, inner)\n");
        shelf = rng.pick(&["turn", "turn", "thread"]);
    }
    text += "s.bind(group, \"blockIdx.x\")\ns.bind(thread, \"threadIdx.x\")";
    let mut parts = vec![Part::new("bind", text, &[Need::axes(stage)])];
    if rng.bool() {
        parts.push(Part::new("vthread", r#"s.bind(virtual, "vthread.x")"#, &[]));
    }
    if rng.odds(1, 3) {
        parts.push(Part::new(
            "reverse_compute_at",
            r#"s.reverse_compute_at(s.cache_write(block, 0, "local"), thread)"#,
            &[],
        ));
    }
    for operand in kernel.tensors.iter().filter(|it| stage.reads(it.id) && !it.shape.is_empty()) {
        let (name, scope) = (operand.name(), rng.pick(&["shared", "shared", "local"]));
        let is_private = operand.value().is_some() && !operand.is_output && kernel.consumers(operand.id).count() == 1;
        let (what, mut text, needs) = match rng.u8(..3) {
            0 => continue,
            1 if is_private && operand.reduction().is_none() => {
                placed.push(operand.id);
                (
                    "compute_in",
                    format!("fetch = s.get_sblock({name:?})\ns.set_scope(fetch, 0, {scope:?})\n"),
                    vec![Need::axes(operand)],
                )
            }
            _ => ("cache_in", format!("fetch = s.cache_read(block, {name:?}, {scope:?}, [block])\n"), Vec::new()),
        };
        text += &format!("s.compute_at(fetch, {shelf}, preserve_unit_loops=True)");
        if scope == "shared" {
            let (rank, rows) = (operand.shape.len(), if has_rows { "rows" } else { "1" });
            text += &format!(
                "\n_, y, x = s.split(s.fuse(*s.get_loops(fetch)[-{rank}:]), [None, {rows}, threads])\ns.bind(x, \"threadIdx.x\")"
            );
            text += if has_rows { "\ns.bind(y, \"threadIdx.y\")" } else { "" };
        }
        parts.push(Part::new(&format!("{what}_{scope}"), text, &needs));
    }
    if stage.reduction().is_some() && rng.bool() {
        parts.push(Part::new("decompose_reduction", "s.decompose_reduction(block, turn)", &[]));
    }
    if rng.odds(1, 4) {
        parts.push(Part::new("unroll", "s.unroll(inner)", &[]));
    }
    Step(parts)
}
