//! Gives each op a node, with calls expanded in place, and connects them.

mod calls;
mod edges;
mod minor;

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};
use unlower_analysis::{Call, Flows};
use unlower_eval::{SymbolTable, entry_points, functions};
use unlower_ir::{BlockId, Location, Module, OpId, Type, ValueId};
use unlower_view::{Edge, Kind, Node, NodeId, Port, Section};

use super::folding::Role;
use super::panels::fields;
use super::sketch::{Notes, Sketch};
use super::words::{joined, loop_range, op_title};
use crate::report::short;

/// Expanding calls may add this many nodes to one for each op. Later calls only link to their function.
const SPARE_NODES: usize = 150_000;

/// Where a value comes from.
#[derive(Clone, Copy)]
struct Origin {
    node: NodeId,
    /// Which result, if there are several.
    number: Option<usize>,
    /// For a view of a buffer: the value that stands for all of that.
    buffer: ValueId,
}

/// Where the walk is.
#[derive(Clone, Copy)]
struct Place {
    parent: NodeId,
    call: Option<Call>,
    depth: usize,
    loops: usize,
}

struct Walk<'s, 'a> {
    sketch: &'s mut Sketch<'a>,
    module: &'a Module,
    symbols: SymbolTable<'a>,
    flows: Flows<'a>,
    roles: Vec<Option<Role>>,
    functions: HashSet<OpId>,
    /// The first node that shows each function's body.
    expanded: HashMap<OpId, NodeId>,
    running: Vec<OpId>,
    /// Calls that were not expanded, with their functions.
    closed_calls: Vec<(NodeId, OpId)>,
    /// By value, in the calls that are running.
    origins: Vec<Option<Origin>>,
    /// Uses that come before their definitions.
    early_uses: Vec<(ValueId, Port)>,
    /// The latest write to each buffer.
    writers: HashMap<ValueId, NodeId>,
    folded_inputs: HashSet<ValueId>,
    most_nodes: usize,
}

/// Puts the module's ops under `top`. It gives the number of calls that were not expanded.
pub(super) fn walk(sketch: &mut Sketch<'_>, top: NodeId) -> usize {
    let (module, functions) = (sketch.module, functions(sketch.module));
    let mut walk = Walk {
        most_nodes: sketch.graph.nodes.len() + module.ops().len() + SPARE_NODES,
        sketch,
        module,
        symbols: SymbolTable::of(module),
        flows: Flows::of(module),
        roles: vec![None; module.context.symbol_count()],
        functions: functions.iter().copied().collect(),
        expanded: HashMap::new(),
        running: Vec::new(),
        closed_calls: Vec::new(),
        origins: vec![None; module.values().len()],
        early_uses: Vec::new(),
        writers: HashMap::new(),
        folded_inputs: HashSet::new(),
    };
    let call = walk.sketch.network.instances.get(Call::OUTSIDE, OpId::ROOT).map(|instance| instance.inner);
    let place = Place { parent: top, call, depth: 0, loops: 0 };
    walk.sketch.nodes.insert(OpId::ROOT, vec![top]);
    walk.regions(OpId::ROOT, place);
    let entries = entry_points(module).into_iter().filter(|&entry| entry != OpId::ROOT).map(|entry| (entry, true));
    for (function, is_entry) in entries.chain(functions.iter().map(|&function| (function, false))) {
        if is_entry || !walk.expanded.contains_key(&function) {
            walk.outer_function(function, is_entry, place);
        }
    }
    walk.connect_early_uses();
    for &(call, function) in &walk.closed_calls {
        let link = walk.expanded.get(&function).map(|&body| (function_name(module, function), body));
        let section =
            walk.sketch.panels.page.section("Its body is shown at", &Section::Links(link.into_iter().collect()));
        walk.sketch.graph[call].panel.push(section);
    }
    walk.closed_calls.len()
}

fn function_name(module: &Module, function: OpId) -> String {
    format!("@{}", module.own_name(function).map(short).unwrap_or_default())
}

impl Walk<'_, '_> {
    fn regions(&mut self, op: OpId, place: Place) {
        let (module, regions) = (self.module, self.module.regions(op));
        let is_alone = regions.iter().flatten().count() == 1;
        for (region, blocks) in regions.iter().enumerate() {
            let mut add_group = |number| {
                let title = match (regions.len(), blocks.len()) {
                    (2, 1) if module.name(op).windows(5).any(|word| word == b"while") => {
                        ["condition", "body"][region].into()
                    }
                    (_, 1) => format!("region {region}"),
                    (1, _) => format!("^bb{number}"),
                    _ => format!("region {region} ^bb{number}"),
                };
                self.sketch.add(Node {
                    is_open: blocks.len() == 1,
                    is_basic_block: blocks.len() > 1,
                    ..Node::new(Some(place.parent), Kind::Group, title)
                })
            };
            let groups: Vec<_> =
                (0..blocks.len()).map(|number| if is_alone { place.parent } else { add_group(number) }).collect();
            for (&block, &parent) in blocks.iter().zip(&groups) {
                self.arguments(block, Place { parent, ..place });
            }
            for (&block, &parent) in blocks.iter().zip(&groups) {
                module.children(block).for_each(|op| self.op(op, Place { parent, ..place }));
                let targets = module.last_child(block).map_or(&[][..], |last| module.successors(last));
                for &target in targets.iter().filter_map(|&number| groups.get(number as usize)) {
                    let from = Port { node: parent, name: "branch".to_owned() };
                    self.sketch.graph.edges.push(Edge { is_dashed: true, ..Edge::new(from, target, "") });
                }
                if !is_alone {
                    self.gather(parent);
                }
            }
        }
    }

    fn arguments(&mut self, block: BlockId, place: Place) {
        let (module, context) = (self.module, &self.module.context);
        let is_loop = is_loop(module, module[block].owner);
        for (number, (argument, &location)) in module.arguments(block).zip(module.argument_locations(block)).enumerate()
        {
            let is_counter = is_loop && context[module[argument].ty] == Type::Index;
            let name = match (module.value_label(argument), context[location]) {
                (Some(name), _) => Some(short(&context[name])),
                (_, Location::Name { name, .. }) if self.functions.contains(&module[block].owner) => {
                    Some(short(&context[name]))
                }
                _ => None,
            };
            let title = match is_counter {
                true => format!("i{}", place.loops.saturating_sub(1) + number),
                false => name.unwrap_or_else(|| format!("arg{number}")),
            };
            let id = self.terminal(place.parent, Kind::Input, title.clone(), argument);
            self.origins[argument.index()] = Some(Origin { node: id, number: None, buffer: argument });
            match is_counter {
                true => self.fold(id, title, false),
                false => self.fold_if_weight(id, &title, argument),
            }
        }
    }

    fn terminal(&mut self, parent: NodeId, kind: Kind, title: String, value: ValueId) -> NodeId {
        let ty = self.module[value].ty;
        let (text, quantisation) = self.sketch.panels.ty(ty);
        let section = self.sketch.panels.page.section("", &fields([("type", text.clone())]));
        let (panel, measures) =
            ([section].into_iter().chain(quantisation).collect(), self.sketch.measures(Some(ty), None));
        self.sketch.add(Node { panel, measures, keywords: vec![text], ..Node::new(Some(parent), kind, title) })
    }

    fn op(&mut self, op: OpId, place: Place) {
        let (module, operands, results) = (self.module, self.module.operands(op), self.module.results(op));
        let is_last = module[op].parent.is_some_and(|block| block_ends_with(module, block, op));
        let is_exit = is_last
            && results.len() == 0
            && matches!(op_title(module, op).as_str(), "yield" | "return" | "condition" | "terminator");
        if self.functions.contains(&op) {
            return;
        } else if is_exit && operands.is_empty() {
            return self.sketch.nodes.entry(op).or_default().push(place.parent);
        }
        let constant = self.constant(op);
        let id = self.sketch.add_op(place.parent, op, constant);
        let instance = place.call.and_then(|call| self.sketch.network.instances.get(call, op));
        instance.into_iter().for_each(|instance| self.sketch.add_instance(id, instance));
        let inner = Place {
            parent: id,
            depth: place.depth + 1,
            loops: place.loops + usize::from(is_loop(module, op)),
            ..place
        };
        let called = Place { call: instance.map(|instance| instance.inner), ..inner };
        let computations = self.computations(op, id, place.depth);
        if let &[("", callee)] = &computations[..]
            && self.passes_through(op, callee)
        {
            self.sketch.nodes.entry(callee).or_default().push(id);
            let node = &mut self.sketch.graph[id];
            (node.kind, node.is_open) = (Kind::Group, node.title != "fusion");
            node.keywords.push(function_name(module, callee));
            node.subtitle = module.own_name(op).filter(|_| !node.is_open).map(short).unwrap_or_default();
            node.title = if node.is_open { function_name(module, callee) } else { node.title.clone() };
            let origins = self.function(callee, called, Some(operands));
            for (number, result) in results.enumerate() {
                let own = Origin { node: id, number: Some(number), buffer: result };
                self.origins[result.index()] = origins.get(number).copied().flatten().or(Some(own));
            }
            return self.gather(id);
        }
        self.regions(op, inner);
        for &(role, function) in &computations {
            let title = if role.is_empty() { function_name(module, function) } else { role.to_owned() };
            let parent = self.sketch.add(Node { is_open: true, ..Node::new(Some(id), Kind::Group, title) });
            self.sketch.nodes.entry(function).or_default().push(parent);
            self.function(function, Place { parent, ..called }, None);
            self.gather(parent);
        }
        self.connect_op(op, id);
        match () {
            () if is_exit => self.sketch.graph[id].kind = Kind::Output,
            () if !self.sketch.notes[id.index()].members.is_empty() => {
                let subtitle = [Some(self.sketch.graph[id].subtitle.clone()), self.content(op, id, place)];
                self.sketch.graph[id].subtitle = joined(subtitle.into_iter().rev());
                self.gather(id);
            }
            () => self.fold_op(op, id, constant),
        }
    }

    /// A loop's counter, or the one op that a reduction or a map applies.
    fn content(&self, op: OpId, id: NodeId, place: Place) -> Option<String> {
        let Sketch { graph, notes, .. } = &*self.sketch;
        if is_loop(self.module, op) {
            return Some(format!("i{}{}", place.loops, loop_range(self.module, op).unwrap_or_default()));
        }
        let only_work = |holder: NodeId| {
            let mut work = notes[holder.index()]
                .members
                .iter()
                .filter(|&&node| matches!(graph[node].kind, Kind::Op | Kind::Group));
            work.next().copied().filter(|_| work.next().is_none())
        };
        // An HLO instruction has its computation in between.
        let only = only_work(id)
            .and_then(|only| if graph[only].kind == Kind::Group { only_work(only) } else { Some(only) })?;
        Some(graph[only].title.clone())
    }

    /// Notes on a node what most of its members are part of, and which weights they use.
    fn gather(&mut self, id: NodeId) {
        let (notes, graph) = (&mut self.sketch.notes, &mut *self.sketch.graph);
        let mut own = std::mem::take(&mut notes[id.index()]);
        own.folded.retain(|folded| folded.is_weight);
        let mut votes = BTreeMap::<_, usize>::new();
        for member in own.members.clone().into_iter().filter(|&member| !graph[member].is_minor) {
            let inner @ Notes { membership, cost, .. } = &notes[member.index()];
            own.membership.leads.extend_from_slice(&membership.leads);
            if membership.operator.is_some() {
                let is_arithmetic = cost.is_some_and(|cost| cost.flops != Some(0));
                *votes.entry((membership.operator, membership.part)).or_default() += if is_arithmetic { 4 } else { 1 };
            }
            own.fold_in(inner.weights());
        }
        if let Some((place, _)) =
            votes.into_iter().max_by_key(|vote| vote.1).filter(|_| own.membership.operator.is_none())
        {
            (own.membership.operator, own.membership.part) = place;
        }
        own.membership.leads.sort_unstable();
        graph[id].badges.retain(|_| own.op.is_some_and(|op| is_loop(self.module, op)));
        notes[id.index()] = own;
    }
}

fn is_loop(module: &Module, op: OpId) -> bool {
    [&b".for"[..], b".parallel", b".forall"].iter().any(|end| module.name(op).ends_with(end))
}

fn block_ends_with(module: &Module, block: BlockId, op: OpId) -> bool {
    let next = module.end_of(op);
    next == module.ops().len() || module[OpId::new(next)].parent != Some(block)
}
