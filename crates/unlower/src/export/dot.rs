//! The graph in Graphviz's language. An op with regions is a box around them.

use std::io::{self, Write};

use unlower_eval::SymbolTable;
use unlower_ir::{BlockId, Module, OpId, Owner, ValueId};
use unlower_mlir::print::type_text;
use unlower_read::printable;

use crate::report::short;

const TYPE_LIMIT: usize = 60;

/// Lines of text in which nothing means anything to Graphviz.
fn label(lines: impl IntoIterator<Item = String>) -> String {
    let escaped = |line: String| printable(&line).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("label=\"{}\"", lines.into_iter().map(escaped).collect::<Vec<_>>().join("\\n"))
}

pub(super) fn write(module: &Module, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "digraph {{\ngraph [fontname=Helvetica, style=rounded, color=gray60, newrank=true]")?;
    writeln!(
        out,
        "node [fontname=Helvetica, fontsize=11, shape=box, style=rounded]\nedge [fontname=Helvetica, fontsize=9]"
    )?;
    write_op(module, OpId::ROOT, out)?;
    // An edge inside a box would pull both its ends into it.
    let symbols = SymbolTable::of(module);
    module.ops().try_for_each(|op| write_edges(module, &symbols, op, out))?;
    writeln!(out, "}}")
}

fn write_op(module: &Module, op: OpId, out: &mut impl Write) -> io::Result<()> {
    let name = label([Some(module.name(op)), module.own_name(op)].into_iter().flatten().map(short));
    let blocks = || module.regions(op).iter().flatten();
    if blocks().next().is_none() {
        return writeln!(out, "n{} [{name}]", op.index());
    }
    writeln!(out, "subgraph cluster_{0} {{\nn{0} [{name}, style=\"rounded,filled\", fillcolor=gray90]", op.index())?;
    blocks().try_for_each(|&block| write_block(module, block, out))?;
    writeln!(out, "}}")
}

fn write_block(module: &Module, block: BlockId, out: &mut impl Write) -> io::Result<()> {
    let is_alone = module.regions(module[block].owner).iter().flatten().nth(1).is_none();
    if !is_alone {
        let (region, number) = (module[block].region, module[block].number);
        writeln!(
            out,
            "subgraph cluster_b{0} {{\nb{0} [label=\"region {region}, block {number}\", shape=plain]",
            block.index()
        )?;
    }
    for (number, argument) in module.arguments(block).enumerate() {
        let name = module
            .value_label(argument)
            .map_or_else(|| format!("argument {number}"), |name| short(&module.context[name]));
        writeln!(out, "{} [{}, shape=ellipse]", producer(module, argument), label([name]))?;
    }
    module.children(block).try_for_each(|op| write_op(module, op, out))?;
    if is_alone { Ok(()) } else { writeln!(out, "}}") }
}

fn producer(module: &Module, value: ValueId) -> String {
    match module[value].owner() {
        Owner::Op(op) => format!("n{}", op.index()),
        Owner::Block(_) => format!("a{}", value.index()),
    }
}

fn write_edges(module: &Module, symbols: &SymbolTable<'_>, op: OpId, out: &mut impl Write) -> io::Result<()> {
    for &operand in module.operands(op) {
        let ty = label([type_text(&module.context, module[operand].ty, TYPE_LIMIT)]);
        writeln!(out, "{} -> n{} [{ty}]", producer(module, operand), op.index())?;
    }
    if let Some(callee) = symbols.callee(op) {
        writeln!(out, "n{} -> n{} [style=dashed]", op.index(), callee.index())?;
    }
    let Some(block) = module[op].parent.map(|block| &module[block]) else { return Ok(()) };
    let siblings = &module.regions(block.owner)[block.region as usize];
    let mut targets = module.successors(op).iter().filter_map(|&number| siblings.get(number as usize));
    targets.try_for_each(|target| writeln!(out, "n{} -> b{} [style=dotted]", op.index(), target.index()))
}
