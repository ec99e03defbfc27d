//! How values pass into and out of regions, blocks and functions.
//!
//! An operand names its value directly. A block argument, or a result of an op with regions, instead takes
//! one of several values, by rules of the op's own. The bodies of reductions, maps and `linalg` ops see
//! single elements rather than the operands themselves, so they have no flow.

use hashbrown::HashMap;
use unlower_eval::{Interface, SymbolTable, exits};
use unlower_ir::{BlockId, Module, OpId, ValueId};

/// How an op passes values through its regions.
#[derive(Clone, Copy)]
enum Passing {
    /// The last operands start the body's arguments after the index; what it yields comes back, and is the result.
    Counted,
    /// A condition and a body, which both take the carried values.
    While,
    /// The condition region passes values on, to the body or out of the loop.
    WhileForwarding,
    /// Each region takes the last operands, if it has arguments, and yields the results.
    Alternatives,
}

fn passing(op: &[u8]) -> Option<Passing> {
    Some(match op {
        b"scf.for" | b"affine.for" => Passing::Counted,
        b"stablehlo.while" | b"mhlo.while" | b"vhlo.while_v1" | b"tosa.while_loop" => Passing::While,
        b"scf.while" => Passing::WhileForwarding,
        b"scf.if"
        | b"scf.index_switch"
        | b"scf.execute_region"
        | b"affine.if"
        | b"tosa.cond_if"
        | b"stablehlo.if"
        | b"stablehlo.case"
        | b"mhlo.if"
        | b"mhlo.case"
        | b"mhlo.fusion"
        | b"vhlo.if_v1"
        | b"vhlo.case_v1"
        | b"sdy.named_computation"
        | b"sdy.manual_computation"
        | b"memref.alloca_scope"
        | b"shape.assuming"
        | b"vector.mask" => Passing::Alternatives,
        _ => return None,
    })
}

/// Finds pairs of a value and another that may take it on.
pub struct Flows<'m> {
    module: &'m Module,
    /// What each function takes and gives, which every call to it needs.
    interfaces: HashMap<OpId, Interface>,
    pairs: Vec<[ValueId; 2]>,
}

impl<'m> Flows<'m> {
    /// Starts with nothing worked out.
    pub fn of(module: &'m Module) -> Self {
        Self { module, interfaces: HashMap::new(), pairs: Vec::new() }
    }

    /// The `[from, to]` pairs that `op` causes: by branching, by calling, or through its own regions.
    pub fn through(&mut self, op: OpId, symbols: &SymbolTable<'_>) -> &[[ValueId; 2]] {
        let module = self.module;
        self.pairs.clear();
        if module.name(op).starts_with(b"hlo.") {
            self.instruction(op, symbols);
        } else if let Some(callee) = symbols.callee(op) {
            self.call(module.operands(op), callee, module.results(op));
        } else if !module.successors(op).is_empty() {
            self.branch(op);
        } else if !module.regions(op).is_empty()
            && let Some(passing) = passing(module.name(op))
        {
            self.regions(op, passing);
        }
        &self.pairs
    }

    /// Pairs the two lists from their ends: what comes first in the longer is a bound, a condition or an index.
    fn pass(&mut self, from: &[ValueId], to: impl ExactSizeIterator<Item = ValueId>) {
        let count = from.len().min(to.len());
        let (from, skipped) = (&from[from.len() - count..], to.len() - count);
        self.pairs.extend(from.iter().zip(to.skip(skipped)).map(|(&from, to)| [from, to]));
    }

    fn interface(&mut self, function: OpId) -> Interface {
        self.interfaces.entry(function).or_insert_with(|| Interface::of(self.module, function)).clone()
    }

    fn call(&mut self, arguments: &[ValueId], callee: OpId, results: impl ExactSizeIterator<Item = ValueId> + Clone) {
        let Interface { inputs, outputs } = self.interface(callee);
        self.pass(&arguments[..inputs.len().min(arguments.len())], inputs.iter().copied());
        outputs.iter().for_each(|values| self.pass(values, results.clone()));
    }

    /// An HLO instruction has no regions: it names the computations that it runs.
    fn instruction(&mut self, op: OpId, symbols: &SymbolTable<'_>) {
        let (module, operands, results) = (self.module, self.module.operands(op), self.module.results(op));
        let named = |name: &str| symbols.resolve(op, module.attribute(op, name)?);
        match module.name(op) {
            b"hlo.call" | b"hlo.fusion" if let Some(callee) = symbols.callee(op) => {
                self.call(operands, callee, results)
            }
            b"hlo.while" if let (Some(condition), Some(body)) = (named("condition"), named("body")) => {
                let [condition, body] = [condition, body].map(|computation| self.interface(computation));
                for values in [operands].into_iter().chain(body.outputs.iter().map(Vec::as_slice)) {
                    self.pass(values, condition.inputs.iter().copied());
                    self.pass(values, body.inputs.iter().copied());
                    self.pass(values, results.clone());
                }
            }
            b"hlo.conditional" => {
                for (branch, operand) in symbols.branches(op).into_iter().zip(operands.iter().skip(1)) {
                    branch.into_iter().for_each(|branch| self.call(&[*operand], branch, results.clone()));
                }
            }
            _ => {}
        }
    }

    /// A branch lists its own operands, then those for each successor in turn.
    fn branch(&mut self, op: OpId) {
        let module = self.module;
        let Some(block) =
            module[op].parent.filter(|_| module.name(op).starts_with(b"cf.") || module.name(op).starts_with(b"llvm."))
        else {
            return;
        };
        let blocks = &module.regions(module[block].owner)[module[block].region as usize];
        let arguments = module.successors(op).iter().flat_map(|&number| module.arguments(blocks[number as usize]));
        let arguments: Vec<_> = arguments.take(module.operands(op).len()).collect();
        self.pass(module.operands(op), arguments.into_iter());
    }

    fn regions(&mut self, op: OpId, passing: Passing) {
        let (module, results) = (self.module, self.module.results(op));
        let entries: Vec<BlockId> = module.regions(op).iter().filter_map(|blocks| blocks.first().copied()).collect();
        let yields = |region: usize| {
            module
                .regions(op)
                .get(region)
                .into_iter()
                .flat_map(|blocks| exits(module, blocks))
                .map(|exit| module.operands(exit))
        };
        match (passing, &entries[..]) {
            (Passing::Counted, &[body]) => {
                let starts = &module.operands(op)[module.operands(op).len().saturating_sub(results.len())..];
                // A loop that never runs gives its starting values.
                for values in [starts].into_iter().chain(yields(0)) {
                    self.pass(values, module.arguments(body));
                    self.pass(values, results.clone());
                }
            }
            (Passing::While, &[condition, body]) => {
                for values in [module.operands(op)].into_iter().chain(yields(1)) {
                    self.pass(values, module.arguments(condition));
                    self.pass(values, module.arguments(body));
                    self.pass(values, results.clone());
                }
            }
            (Passing::WhileForwarding, &[condition, body]) => {
                [module.operands(op)]
                    .into_iter()
                    .chain(yields(1))
                    .for_each(|values| self.pass(values, module.arguments(condition)));
                for values in yields(0) {
                    self.pass(values, module.arguments(body));
                    self.pass(values, results.clone());
                }
            }
            (Passing::Alternatives, _) => {
                entries.iter().for_each(|&entry| self.pass(module.operands(op), module.arguments(entry)));
                (0..module.regions(op).len()).flat_map(yields).for_each(|values| self.pass(values, results.clone()));
            }
            _ => {}
        }
    }
}
