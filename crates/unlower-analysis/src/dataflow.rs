//! Follows values to the ops that they come from, and to those that they reach.

use std::collections::VecDeque;

use unlower_eval::SymbolTable;
use unlower_ir::{Module, Owner, Type, ValueId};

use crate::Flows;

/// Which way to follow a value.
#[derive(Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Direction {
    Producers,
    Consumers,
}

/// One step of the data from `from` to `to`. Ops and values share one numbering, ops first.
#[derive(Clone, Copy)]
struct Edge {
    from: u32,
    to: u32,
    crossing: Crossing,
}

#[derive(Clone, Copy, PartialEq)]
enum Crossing {
    None,
    IntoCallee,
    OutOfCallee,
}

/// Every way that data takes in a module: through operands, regions, branches, calls and buffers.
pub struct Dataflow {
    op_count: usize,
    vertex_count: usize,
    edges: Vec<Edge>,
}

impl Dataflow {
    /// Collects them.
    pub fn of(module: &Module) -> Self {
        let (op_count, symbols, mut flows) = (module.ops().len(), SymbolTable::of(module), Flows::of(module));
        let (mut edges, of_value) = (Vec::new(), |value: ValueId| op_count + value.index());
        let mut add =
            |from: usize, to: usize, crossing| edges.push(Edge { from: from as u32, to: to as u32, crossing });
        let block_of = |value: ValueId| match module[value].owner() {
            Owner::Op(op) => module[op].parent,
            Owner::Block(block) => Some(block),
        };
        for op in module.ops() {
            let (own, has_results) = (op.index(), module.results(op).len() > 0);
            module.operands(op).iter().for_each(|&operand| add(of_value(operand), own, Crossing::None));
            module.results(op).for_each(|result| add(own, of_value(result), Crossing::None));
            let pairs = flows.through(op, &symbols);
            let is_call = module.regions(op).is_empty() && module.successors(op).is_empty();
            for &[from, to] in pairs {
                let crossing = match (block_of(to) == module[op].parent, module.operands(op).contains(&from)) {
                    _ if !is_call => Crossing::None,
                    (true, false) => Crossing::OutOfCallee,
                    (false, true) => Crossing::IntoCallee,
                    _ => Crossing::None,
                };
                add(of_value(from), of_value(to), crossing);
            }
            // What an op does with a region that has no known flow depends on all of that region.
            let is_holder = module.attribute(op, "sym_name").is_some() || module.op_label(op).is_some() && !has_results;
            for &block in module.regions(op).iter().flatten().filter(|_| pairs.is_empty() && !is_holder) {
                for (&operand, argument) in module.operands(op).iter().zip(module.arguments(block)) {
                    add(of_value(operand), of_value(argument), Crossing::None);
                }
                module.last_child(block).into_iter().for_each(|last| add(last.index(), own, Crossing::None));
            }
            let is_buffer = |value: &&ValueId| matches!(module.context[module[**value].ty], Type::MemRef { .. });
            if let Some(&written) = module
                .operands(op)
                .iter()
                .rfind(is_buffer)
                .filter(|_| !has_results && !module.name(op).ends_with(b"return"))
            {
                add(own, of_value(written), Crossing::None);
            }
        }
        Self { op_count, vertex_count: op_count + module.values().len(), edges }
    }

    /// By op: whether it is reached from `value` within `depth` ops. What goes into a callee comes out only at the same call.
    pub fn reach(&mut self, value: ValueId, direction: Direction, depth: usize) -> Vec<bool> {
        let is_forward = direction == Direction::Consumers;
        let ends = |edge: &Edge| {
            if is_forward { (edge.from as usize, edge.to as usize) } else { (edge.to as usize, edge.from as usize) }
        };
        let [down, up] = if is_forward {
            [Crossing::IntoCallee, Crossing::OutOfCallee]
        } else {
            [Crossing::OutOfCallee, Crossing::IntoCallee]
        };
        self.edges.sort_unstable_by_key(ends);
        let mut is_seen = vec![[false; 2]; self.vertex_count];
        let mut pending = VecDeque::from([(self.op_count + value.index(), false, 0)]);
        while let Some((vertex, is_in_callee, ops)) = pending.pop_front() {
            if std::mem::replace(&mut is_seen[vertex][usize::from(is_in_callee)], true) {
                continue;
            }
            let edges = self.edges[self.edges.partition_point(|edge| ends(edge).0 < vertex)..].iter();
            for edge in
                edges.take_while(|edge| ends(edge).0 == vertex).filter(|edge| !(is_in_callee && edge.crossing == up))
            {
                let (next, is_in_callee) = (ends(edge).1, is_in_callee || edge.crossing == down);
                match next < self.op_count {
                    true if ops < depth => pending.push_back((next, is_in_callee, ops + 1)),
                    true => {}
                    false => pending.push_front((next, is_in_callee, ops)),
                }
            }
        }
        is_seen[..self.op_count].iter().map(|seen| seen.contains(&true)).collect()
    }
}
