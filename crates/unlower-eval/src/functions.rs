//! Functions and HLO computations: which there are, and what each takes and gives.

use std::rc::Rc;

use unlower_ir::{BlockId, Module, OpId, ValueId};

const COMPUTATION: &[u8] = b"hlo.computation";

/// The functions that have a body. Nothing inside one is looked at.
pub fn functions(module: &Module) -> Vec<OpId> {
    let (mut found, mut next) = (Vec::new(), 0);
    while next < module.ops().len() {
        let op = OpId::new(next);
        let is_function = module.regions(op).first().is_some_and(|blocks| !blocks.is_empty())
            && (module.name(op) == COMPUTATION || module.attribute(op, "function_type").is_some());
        found.extend(is_function.then_some(op));
        next = if is_function { module.end_of(op) } else { next + 1 };
    }
    found
}

/// Whether code outside the module may call `function`.
pub fn is_entry_point(module: &Module, function: OpId) -> bool {
    let word = |name: &str| Some(&module.context[module.context.as_string(module.attribute(function, name)?)?]);
    match module.name(function) {
        COMPUTATION => module.attribute(function, "entry").is_some(),
        _ => {
            !matches!(word("sym_visibility"), Some(b"private" | b"nested"))
                && !matches!(word("linkage"), Some(b"private" | b"internal"))
        }
    }
}

/// The values by which a function meets its callers.
#[derive(Clone, Default)]
pub struct Interface {
    /// Its arguments, or its parameters in the order of their numbers.
    pub inputs: Rc<[ValueId]>,
    /// What it returns, for each place where it does.
    pub outputs: Rc<[Vec<ValueId>]>,
}

impl Interface {
    /// That of `function`, which is empty if it has no body.
    pub fn of(module: &Module, function: OpId) -> Self {
        let Some(body) = module.regions(function).first().filter(|body| !body.is_empty()) else {
            return Self::default();
        };
        if module.name(function) == COMPUTATION {
            return Self::of_computation(module, function, body[0]);
        }
        Self::of_region(module, body)
    }

    /// `body` has a block.
    pub(crate) fn of_region(module: &Module, body: &[BlockId]) -> Self {
        let outputs = exits(module, body).into_iter().map(|exit| module.operands(exit).to_vec()).collect();
        Self { inputs: module.arguments(body[0]).collect(), outputs }
    }

    fn of_computation(module: &Module, computation: OpId, body: BlockId) -> Self {
        let context = &module.context;
        let parameter = context.find_symbol("hlo.parameter");
        let mut parameters: Vec<OpId> =
            module.children(body).filter(|&op| Some(module[op].name) == parameter).collect();
        parameters
            .sort_by_cached_key(|&op| module.attribute(op, "parameter_number").and_then(|at| context.as_integer(at)));
        let root_name = module.attribute(computation, "root").and_then(|name| Some(&context[context.as_string(name)?]));
        // The root is nearly always the last.
        let mut backwards = (computation.index() + 1..module.end_of(computation)).rev().map(OpId::new);
        let root = backwards.find(|&op| module.own_name(op) == root_name);
        Self {
            inputs: parameters.into_iter().flat_map(|op| module.results(op)).collect(),
            outputs: root.into_iter().map(|root| module.results(root).collect()).collect(),
        }
    }
}

/// The last op of each block that does not branch on.
pub fn exits(module: &Module, blocks: &[BlockId]) -> Vec<OpId> {
    blocks.iter().filter_map(|&block| module.last_child(block)).filter(|&op| module.successors(op).is_empty()).collect()
}
