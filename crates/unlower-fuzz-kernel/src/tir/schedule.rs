//! Schedules for a CPU: a random walk over TVM's primitives.

use fastrand::Rng;
use unlower_fuzz_core::{Draw, listed};

use super::nests::{Block, Loop, Nests};
use super::walk::{FACTORS, Move, Walk};
use crate::expr::{Expr, Op};
use crate::kernel::Kernel;
use crate::step::{Need, Part, Step, dial};

const MOST_UNROLLED: usize = 8;
const MOST_LANES: usize = 17;

/// Those that need loops as they were written.
const OPENINGS: &[Move] = &[
    inline,
    inline,
    layout,
    layout,
    block_layout,
    whole_block,
    whole_block,
    pad_einsum,
    pad_einsum,
    epilogue,
    epilogue,
    rolling_buffer,
];
const MIDDLE: &[Move] = &[
    split,
    split,
    split,
    split,
    split,
    fuse,
    fuse,
    reorder,
    reorder,
    reorder,
    place,
    place,
    place,
    place,
    cache_read,
    cache_write,
    rfactor,
    rfactor,
    inline,
    storage,
    merge,
];
/// Those after which little else is allowed.
const ENDINGS: &[Move] =
    &[mark, mark, mark, mark, mark, decompose, decompose, pipeline, rolling_buffer, regroup, layout];

pub(super) fn steps(kernel: &Kernel, count: usize, rng: &mut Rng) -> Vec<Step> {
    let nests = Nests::new(kernel);
    let Some(block) = nests.blocks.last().cloned() else { return Vec::new() };
    let mut walk = Walk { kernel, rng, at: nests.blocks.len() - 1, nests, block, laid_out: Vec::new() };
    let phases = [(OPENINGS, walk.rng.usize(..3) * count / 6), (MIDDLE, count * 2 / 3), (ENDINGS, count.div_ceil(4))];
    let turns = phases.into_iter().flat_map(|(moves, count)| std::iter::repeat_n(moves, count));
    turns.filter_map(|moves| (0..12).find_map(|_| walk.advance(moves))).collect()
}

fn split(walk: &mut Walk<'_>) -> Option<Step> {
    let depth = walk.depth(|it| it.extent.is_none_or(|extent| extent > 2))?;
    let old = walk.block.loops[depth];
    let mut factors: Vec<Option<usize>> =
        (0..walk.rng.pick(&[1, 1, 1, 2])).map(|_| Some(walk.rng.pick(&FACTORS))).collect();
    let rest = old.extent.map(|extent| extent.div_ceil(factors.iter().flatten().product()));
    factors.insert(if walk.rng.odds(1, 5) { 1 } else { 0 }, None);
    let new: Vec<Loop> = factors.iter().map(|factor| walk.nests.fresh(old.is_reduction, factor.or(rest))).collect();
    walk.nests.replace(&[old], &new);
    let factors = listed(factors.iter().map(|factor| factor.map_or("None".into(), |factor| dial(factor, 1))));
    let option = if walk.rng.odds(1, 6) { ", preserve_unit_iters=False" } else { "" };
    walk.step("split", format!("{}, [{factors}]{option}", walk.block.at(depth)))
}

fn fuse(walk: &mut Walk<'_>) -> Option<Step> {
    let depth = walk.depth(|_| true)?;
    let &[outer, inner] = walk.block.loops.get(depth..depth + 2)? else { return None };
    (outer.is_reduction == inner.is_reduction && !inner.is_marked && walk.nests.is_chain(&[outer, inner]))
        .then_some(())?;
    let fused = walk.nests.fresh(outer.is_reduction, outer.extent.zip(inner.extent).map(|(a, b)| a * b));
    walk.nests.replace(&[outer, inner], &[fused]);
    walk.step("fuse", format!("*s.get_loops({:?})[{}:][:2]", walk.block.name, dial(depth, 0)))
}

fn reorder(walk: &mut Walk<'_>) -> Option<Step> {
    let (outer, inner) = (walk.depth(|_| true)?, walk.depth(|_| true)?);
    let old = walk.block.loops.get(outer..=inner).filter(|run| run.len() > 1 && walk.nests.is_chain(run))?;
    let mut new = old.to_vec();
    new.swap(0, inner - outer);
    walk.nests.replace(old, &new);
    walk.step("reorder", format!("{}, {}", walk.block.at(inner), walk.block.at(outer)))
}

/// Moves a producer or a consumer beneath one of the block's loops.
fn place(walk: &mut Walk<'_>) -> Option<Step> {
    let is_reverse = walk.rng.odds(1, 3);
    let moved =
        walk.other(|block, it| if is_reverse { it.reads_from(block) } else { block.reads_from(it) && !it.is_output })?;
    let depth =
        walk.rng.choice(0..walk.block.loops.iter().take_while(|it| !(is_reverse && it.is_reduction)).count())?;
    walk.nests.attach(moved, &walk.block.loops[..=depth]);
    let (moved, name) = (&walk.nests.blocks[moved], if is_reverse { "reverse_compute_at" } else { "compute_at" });
    let option = if walk.rng.odds(1, 3) { "" } else { ", preserve_unit_loops=True" };
    Some(walk.part(name, format!("{:?}, {}{option}", moved.name, walk.block.at(depth)), &[moved.need]).into())
}

fn inline(walk: &mut Walk<'_>) -> Option<Step> {
    let is_reverse = walk.block.is_output || walk.rng.odds(1, 3);
    let keeper =
        walk.other(|block, it| if is_reverse { block.reads_from(it) && !it.is_output } else { it.reads_from(block) })?;
    let producers = walk.nests.blocks.iter().filter(|it| walk.block.reads_from(it));
    let is_simple = producers.count() == 1 && walk.nests.blocks[keeper].rank() == walk.block.rank();
    (!walk.block.is_reduction() && (is_simple || !is_reverse)).then_some(())?;
    let (gone, keeper) = (walk.block.clone(), &mut walk.nests.blocks[keeper]);
    keeper.reads.extend(gone.reads.iter().cloned());
    keeper.reads.retain(|read| read.0 != gone.writes && read.0 != keeper.writes);
    if is_reverse {
        (keeper.writes, keeper.is_output) = (gone.writes, gone.is_output);
    }
    walk.nests.blocks.remove(walk.at);
    walk.step(if is_reverse { "reverse_compute_inline" } else { "compute_inline" }, format!("{:?}", gone.name))
}

fn cache_read(walk: &mut Walk<'_>) -> Option<Step> {
    let read = walk.rng.choice(0..walk.block.reads.len())?;
    let ((buffer, rank), scope) = (walk.block.reads[read].clone(), walk.rng.pick(&["global", "local"]));
    let (cache, depth) = (format!("{buffer}_{scope}"), walk.rng.choice(0..walk.block.loops.len())?);
    walk.nests.blocks[walk.at].reads[read].0 = cache.clone();
    let copy = walk.nests.add_copy(&walk.block, &cache, (&buffer, &cache), rank);
    let mut parts =
        vec![walk.part("cache_read", format!("{0:?}, {buffer:?}, {scope:?}, [{0:?}]", walk.block.name), &[])];
    if !walk.rng.odds(1, 4) {
        walk.nests.attach(copy, &walk.block.loops[..=depth]);
        parts.push(walk.part(
            "compute_at",
            format!("{cache:?}, {}, preserve_unit_loops=True", walk.block.at(depth)),
            &[],
        ));
    }
    Some(Step(parts))
}

fn cache_write(walk: &mut Walk<'_>) -> Option<Step> {
    let (block, scope) = (walk.block.clone(), walk.rng.pick(&["global", "local"]));
    let cache = format!("{}_{scope}", block.writes);
    let copy = walk.nests.add_copy(&block, &cache, (&cache, &block.writes), block.rank());
    (walk.nests.blocks[walk.at].writes, walk.nests.blocks[walk.at].is_output) = (cache.clone(), false);
    let mut parts = vec![walk.part("cache_write", format!("{:?}, 0, {scope:?}", block.name), &[])];
    if let Some(depth) = walk.rng.choice(0..block.loops.iter().take_while(|it| !it.is_reduction).count()) {
        walk.nests.attach(copy, &block.loops[..=depth]);
        parts.push(walk.part(
            "reverse_compute_at",
            format!("{cache:?}, {}, preserve_unit_loops=True", block.at(depth)),
            &[],
        ));
    }
    Some(Step(parts))
}

fn rfactor(walk: &mut Walk<'_>) -> Option<Step> {
    let (depth, block) = (walk.depth(|it| it.is_reduction)?, walk.block.clone());
    (block.is_reduction() && walk.nests.is_chain(&block.loops)).then_some(())?;
    let (name, factored) = (format!("{}_rf", block.name), block.loops[depth].id);
    let loops: Vec<Loop> =
        block.loops.iter().map(|it| walk.nests.fresh(it.is_reduction && it.id != factored, it.extent)).collect();
    let own = &mut walk.nests.blocks[walk.at];
    own.loops.retain(|it| !it.is_reduction || it.id == factored);
    own.reads = vec![(name.clone(), block.rank() + 1)];
    walk.nests.blocks.push(Block {
        writes: name.clone(),
        name,
        axes: loops.clone(),
        loops,
        is_output: false,
        ..block.clone()
    });
    let axis = walk.rng.usize(..=block.rank());
    walk.step("rfactor", format!("{}, {}", block.at(depth), dial(axis, 0)))
}

/// Only of a hidden stage, since the caller would have to know of any other's layout.
fn layout(walk: &mut Walk<'_>) -> Option<Step> {
    let stage = walk.stage().filter(|stage| !stage.is_output && !walk.laid_out.contains(&stage.id))?;
    let (id, ty, rank, axes) = (stage.id, stage.ty, stage.shape.len(), Need::axes(stage));
    let (map, has_gaps) = walk.index_map(rank)?;
    walk.laid_out.push(id);
    let pad = if has_gaps { format!(", pad_value=T.{}(0)", ty.name()) } else { String::new() };
    Some(
        walk.part("transform_layout", format!("{0:?}, {0:?}, {map}{pad}", walk.block.name), &[Need::Hidden(id), axes])
            .into(),
    )
}

fn block_layout(walk: &mut Walk<'_>) -> Option<Step> {
    let (need, mut order) = (Need::axes(walk.stage()?), (0..walk.block.axes.len()).collect::<Vec<_>>());
    (order.len() > 1 && !walk.stage()?.is_recurrence()).then_some(())?;
    let names = |order: &[usize]| listed(order.iter().map(|axis| format!("x{axis}")));
    let before = names(&order);
    walk.rng.shuffle(&mut order);
    if walk.rng.odds(1, 3) {
        return Some(
            walk.part("reorder_block_iter_var", format!("s.get_sblock({:?}), {order:?}", walk.block.name), &[need])
                .into(),
        );
    }
    let own = &mut walk.nests.blocks[walk.at];
    own.loops = order.iter().map(|&axis| own.axes[axis]).collect();
    Some(
        walk.part(
            "transform_block_layout",
            format!("{:?}, lambda {before}: [{}]", walk.block.name, names(&order)),
            &[need],
        )
        .into(),
    )
}

fn whole_block(walk: &mut Walk<'_>) -> Option<Step> {
    let name = walk.block.name.clone();
    match walk.rng.u8(..12) {
        0 => walk.step("cache_index", format!(r#"{name:?}, "global""#)),
        1 | 2 => {
            let buffer = walk.rng.pick(&["read", "write"]);
            walk.step("reindex", format!("{name:?}, ({buffer:?}, 0)"))
        }
        _ => {
            walk.stage()?.value().filter(|value| value.op == Op::If)?;
            let depth = walk.depth(|_| true)?;
            walk.step("decompose_padding", format!("{name:?}, {}", walk.block.at(depth)))
        }
    }
}

/// It pads with zeros, which only a sum of products ignores.
fn pad_einsum(walk: &mut Walk<'_>) -> Option<Step> {
    let needs = walk
        .stage()
        .filter(|stage| stage.is_contraction())
        .map(|stage| [Need::Contraction(stage.id), Need::axes(stage)])?;
    let factors = listed((0..walk.block.axes.len()).map(|_| walk.factor()));
    Some(walk.part("pad_einsum", format!("{:?}, [{factors}]", walk.block.name), &needs).into())
}

/// Of the epilogues that TVM documents, only a bias keeps its meaning.
fn epilogue(walk: &mut Walk<'_>) -> Option<Step> {
    let consumer =
        walk.other(|block, it| block.is_reduction() && !block.is_output && it.reads_from(block) && !it.is_reduction())?;
    let consumer = &walk.nests.blocks[consumer];
    let stage = walk.kernel.stages().find(|stage| stage.name() == consumer.name && walk.kernel.adds_bias(stage))?;
    let (blocks, needs) =
        (format!("{:?}, {:?}", walk.block.name, consumer.name), [consumer.need, Need::Bias(stage.id)]);
    Some(walk.part("fuse_reduction_epilogue", blocks, &needs).into())
}

fn storage(walk: &mut Walk<'_>) -> Option<Step> {
    let axis = walk.rng.choice(0..walk.block.rank()).filter(|_| !walk.block.is_output)?;
    if walk.rng.bool() {
        return walk.step("set_scope", format!(r#"{:?}, 0, "local""#, walk.block.name));
    }
    let (factor, offset) = (walk.rng.pick(&[2, 4, 8]), walk.rng.usize(..2));
    walk.step("storage_align", format!("{:?}, 0, {}, {factor}, {offset}", walk.block.name, dial(axis, 0)))
}

fn merge(walk: &mut Walk<'_>) -> Option<Step> {
    let outermost = |block: &Block| block.loops.first().map(|it| (it.extent, it.id));
    let other =
        walk.other(|block, it| outermost(block).zip(outermost(it)).is_some_and(|(a, b)| a.0 == b.0 && a.1 != b.1))?;
    let other = walk.nests.blocks[other].clone();
    (!(walk.block.reads_from(&other) || other.reads_from(&walk.block)) || walk.rng.odds(1, 4)).then_some(())?;
    walk.nests.replace(&other.loops[..1], &walk.block.loops[..1]);
    Some(walk.part("merge", format!("{}, {}", walk.block.at(0), other.at(0)), &[other.need]).into())
}

fn mark(walk: &mut Walk<'_>) -> Option<Step> {
    let within = |most: usize| move |it: &Loop| it.extent.is_some_and(|extent| extent <= most);
    let (name, depth, more) = match walk.rng.u8(..10) {
        0..=4 => {
            let innermost = walk.block.loops.iter().rfind(|it| !it.is_reduction)?.id;
            let is_any = walk.rng.odds(1, 5);
            (
                "vectorize",
                walk.depth(|it| !it.is_reduction && (is_any || it.id == innermost) && within(MOST_LANES)(it))?,
                "",
            )
        }
        5 | 6 => ("unroll", walk.depth(within(MOST_UNROLLED))?, ""),
        7 => ("parallel", walk.depth(|it| !it.is_reduction)?, ""),
        8 => ("annotate", walk.depth(|_| true)?, r#", "pragma_auto_unroll_max_step", 16"#),
        _ => ("annotate", walk.depth(|_| true)?, r#", "pragma_loop_partition_hint", 1"#),
    };
    let old = walk.block.loops[depth];
    walk.nests.replace(&[old], &[Loop { is_marked: true, ..old }]);
    walk.step(name, format!("{}{more}", walk.block.at(depth)))
}

fn decompose(walk: &mut Walk<'_>) -> Option<Step> {
    let first = walk.block.loops.iter().position(|it| it.is_reduction).filter(|_| walk.block.is_reduction())?;
    let depth = walk.rng.usize(..=first);
    walk.nests.blocks[walk.at].name += "_update";
    walk.step("decompose_reduction", format!("{:?}, {}", walk.block.name, walk.block.at(depth)))
}

/// Fetches an operand one turn or two ahead of its use.
fn pipeline(walk: &mut Walk<'_>) -> Option<Step> {
    let (depth, (buffer, _)) =
        (walk.depth(|it| it.extent.is_none_or(|extent| extent > 1))?, walk.rng.choice(walk.block.reads.clone())?);
    walk.nests.is_chain(&walk.block.loops[depth..]).then_some(())?;
    let (name, old) = (&walk.block.name, walk.block.loops[depth]);
    walk.nests.replace(&[old], &[Loop { is_marked: true, ..old }]);
    let fetch = format!(
        "loop = {}\nfetch = s.cache_read({name:?}, {buffer:?}, \"local\", [{name:?}])\ns.compute_at(fetch, loop)",
        walk.block.at(depth)
    );
    let (lead, order) = (dial(walk.rng.usize(1..=2), 1), walk.rng.pick(&["0, 1", "1, 0"]));
    let (name, marks) = match walk.rng.odds(1, 4) {
        true => ("double_buffer", r#"s.annotate(fetch, "double_buffer_scope", 0)"#.into()),
        false => {
            let stages = format!(r#"s.annotate(loop, "software_pipeline_stage", [0, {lead}])"#);
            ("software_pipeline", format!("{stages}\ns.annotate(loop, \"software_pipeline_order\", [{order}])"))
        }
    };
    Some(Part::new(name, format!("{fetch}\n{marks}"), &[walk.block.need]).into())
}

/// Keeps only the rows that a window still needs.
fn rolling_buffer(walk: &mut Walk<'_>) -> Option<Step> {
    let (id, name) = walk.stage().filter(|stage| !stage.is_output).map(|stage| (stage.id, stage.name()))?;
    let overlaps = |node: &&Expr| node.op == Op::Load(id) && node.args.iter().any(|index| index.op == Op::Add);
    let consumer = walk.kernel.consumers(id).find(|it| it.nodes().iter().any(overlaps))?;
    let depth = dial(walk.rng.choice(0..consumer.shape.len())?, 0);
    let text =
        format!("s.compute_at({name:?}, s.get_loops({:?})[{depth}])\ns.rolling_buffer({name:?}, 0)", consumer.name());
    Some(Part::new("rolling_buffer", text, &[Need::Hidden(id), Need::Stage(consumer.id)]).into())
}

fn regroup(walk: &mut Walk<'_>) -> Option<Step> {
    let depth = walk.depth(|_| true)?;
    let (at, extent) = (walk.block.at(depth), walk.block.loops[depth].extent);
    match extent.filter(|&extent| extent > 1 && walk.rng.bool()) {
        Some(extent) => {
            let first = walk.rng.usize(1..extent);
            walk.nests.blocks.remove(walk.at);
            walk.step("loop_partition", format!("{at}, [{}, None]", dial(first, 1)))
        }
        None => {
            walk.nests.blocks[walk.at].loops.drain(..depth);
            walk.step("blockize", at)
        }
    }
}
