//! Functions, and the calls in which their bodies are shown.

use unlower_analysis::Call;
use unlower_eval::Interface;
use unlower_ir::{OpId, ValueId};
use unlower_view::{Kind, NodeId};

use super::{Origin, Place, Walk, function_name};
use crate::view::folding::weight_inputs;

const DEEPEST_EXPANSION: usize = 200;
/// The attributes by which an HLO instruction names computations, besides its callee and its branches.
const COMPUTATION_ATTRIBUTES: [&str; 4] = ["condition", "body", "select", "scatter"];

impl Walk<'_, '_> {
    /// A function that is not shown inside a call.
    pub(super) fn outer_function(&mut self, function: OpId, is_entry: bool, place: Place) {
        let (module, Interface { inputs, .. }) = (self.module, Interface::of(self.module, function));
        let holder = module.parent(function).and_then(|holder| self.sketch.nodes.get(&holder)?.first().copied());
        let id = self.sketch.add_op(holder.unwrap_or(place.parent), function, None);
        let node = &mut self.sketch.graph[id];
        (node.kind, node.title, node.is_open) = (Kind::Group, function_name(module, function), is_entry);
        self.folded_inputs = weight_inputs(module, module.regions(function)[0][0], &inputs);
        let call = self.sketch.network.instances.get(Call::OUTSIDE, function).map(|instance| instance.inner);
        self.function(function, Place { parent: id, call, ..place }, None);
        self.gather(id);
    }

    /// With `arguments`, values pass straight in and out, and it gives the origins of its results. Without, its inputs
    /// and outputs are nodes.
    pub(super) fn function(
        &mut self,
        function: OpId,
        place: Place,
        arguments: Option<&[ValueId]>,
    ) -> Vec<Option<Origin>> {
        let (module, Interface { inputs, outputs }) = (self.module, Interface::of(self.module, function));
        let inside = || (function.index()..module.end_of(function)).map(OpId::new);
        // An earlier call has left its own.
        if *self.expanded.entry(function).or_insert(place.parent) != place.parent {
            inside().flat_map(|op| module.results(op)).for_each(|result| self.origins[result.index()] = None);
        }
        self.running.push(function);
        let (blocks, results) = (&module.regions(function)[0], outputs.first().filter(|_| outputs.len() == 1));
        let exit = module
            .children(blocks[0])
            .last()
            .filter(|&last| module.results(last).len() == 0 && module.regions(last).is_empty());
        match (&blocks[..], results) {
            (&[body], Some(_)) => {
                match arguments {
                    Some(arguments) => inputs
                        .iter()
                        .zip(arguments)
                        .for_each(|(input, argument)| self.origins[input.index()] = self.origins[argument.index()]),
                    None => self.arguments(body, place),
                }
                for op in module.children(body) {
                    let is_given = arguments.is_some() && module.name(op) == b"hlo.parameter";
                    match is_given || Some(op) == exit {
                        true if arguments.is_none() && !module.operands(op).is_empty() => {}
                        true => self.sketch.nodes.entry(op).or_default().push(place.parent),
                        false => self.op(op, place),
                    }
                }
            }
            _ => self.regions(function, place),
        }
        self.running.pop();
        self.connect_early_uses();
        let results = results.filter(|_| blocks.len() == 1).map_or(&[][..], Vec::as_slice);
        for (number, &result) in results.iter().enumerate().filter(|_| arguments.is_none()) {
            let title = if results.len() > 1 { format!("output {number}") } else { "output".to_owned() };
            let output = self.terminal(place.parent, Kind::Output, title, result);
            self.connect(result, output.into());
            exit.into_iter().for_each(|exit| self.sketch.nodes.entry(exit).or_default().push(output));
        }
        results.iter().map(|result| self.origins[result.index()]).collect()
    }

    /// The functions that `op` runs, each with its role, as far as they may be expanded.
    pub(super) fn computations(&mut self, op: OpId, id: NodeId, depth: usize) -> Vec<(&'static str, OpId)> {
        let module = self.module;
        let mut found = Vec::from_iter(self.symbols.callee(op).map(|callee| ("", callee)));
        if module.habits.is_spelled_as_hlo {
            let named = |name| Some((name, self.symbols.resolve(op, module.attribute(op, name)?)?));
            found.extend(COMPUTATION_ATTRIBUTES.into_iter().filter_map(named));
            found.extend(self.symbols.branches(op).into_iter().flatten().map(|branch| ("", branch)));
        }
        found.retain(|&(_, function)| {
            let size = module.end_of(function) - function.index();
            let has_room =
                !self.expanded.contains_key(&function) || self.sketch.graph.nodes.len() + size < self.most_nodes;
            let may_expand = has_room && depth < DEEPEST_EXPANSION && !self.running.contains(&function);
            if !may_expand || !self.functions.contains(&function) {
                self.sketch.graph[id].subtitle = function_name(module, function);
                self.closed_calls.extend((!may_expand).then_some((id, function)));
            }
            may_expand && self.functions.contains(&function)
        });
        found
    }

    /// Whether `callee` takes the operands as they are, and not their elements.
    pub(super) fn passes_through(&mut self, op: OpId, callee: OpId) -> bool {
        let module = self.module;
        let is_call = !module.habits.is_spelled_as_hlo || matches!(module.name(op), b"hlo.call" | b"hlo.fusion");
        let is_known = |operand: &ValueId| self.origins[operand.index()].is_some();
        is_call
            && module.regions(op).is_empty()
            && module.regions(callee)[0].len() == 1
            && module.operands(op).iter().all(is_known)
            && Interface::of(module, callee).inputs.len() == module.operands(op).len()
    }
}
