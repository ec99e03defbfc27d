//! Which op a symbol names.

use hashbrown::HashMap;
use unlower_ir::{AttrId, Attribute, Module, OpId, Symbol};

/// The attributes by which an op names the function that it runs.
const CALLEE_ATTRIBUTES: [&str; 4] = ["callee", "decomposition", "calls", "to_apply"];

/// The ops of a module that others can refer to, by the op that holds them.
pub struct SymbolTable<'m> {
    module: &'m Module,
    ops: HashMap<(OpId, &'m [u8]), OpId>,
    /// Those of [`CALLEE_ATTRIBUTES`] that the module has.
    callee_attributes: Vec<Symbol>,
}

impl<'m> SymbolTable<'m> {
    /// Finds every op that defines a symbol, and every HLO computation.
    pub fn of(module: &'m Module) -> Self {
        let is_symbol = |&op: &OpId| module.op_label(op).is_none() || !module.regions(op).is_empty();
        let entry = |op| Some(((module.parent(op)?, module.own_name(op)?), op));
        let callee_attributes = CALLEE_ATTRIBUTES.iter().filter_map(|name| module.context.find_symbol(name)).collect();
        Self { module, callee_attributes, ops: module.ops().filter(is_symbol).filter_map(entry).collect() }
    }

    /// The function that `op` calls, if it calls one that is in the module.
    pub fn callee(&self, op: OpId) -> Option<OpId> {
        let named = |&name: &Symbol| self.module.attributes(op).find(|attribute| attribute.0 == name);
        self.resolve(op, self.callee_attributes.iter().find_map(named)?.1)
    }

    /// The computation of each branch of an HLO conditional.
    pub fn branches(&self, op: OpId) -> Vec<Option<OpId>> {
        let listed = self.module.attribute(op, "branch_computations").map(|list| self.module.context.plain(list));
        let references = match listed {
            Some(Attribute::Array(references)) => references.to_vec(),
            _ => ["true_computation", "false_computation"]
                .iter()
                .filter_map(|name| self.module.attribute(op, name))
                .collect(),
        };
        references.into_iter().map(|reference| self.resolve(op, reference)).collect()
    }

    /// The op that `reference`, an attribute of `op`, names.
    pub fn resolve(&self, op: OpId, reference: AttrId) -> Option<OpId> {
        let (module, context) = (self.module, &self.module.context);
        let path = match context.plain(reference) {
            Attribute::SymbolRef(path) => path,
            // VHLO stores symbols as strings.
            Attribute::String { text, .. } => std::slice::from_ref(text),
            _ => return None,
        };
        let (first, mut ancestors) =
            (&context[*path.first()?], std::iter::successors(module.parent(op), |&op| module.parent(op)));
        let scope = ancestors
            .find(|&scope| module.name(scope).ends_with(b"module") || self.ops.contains_key(&(scope, first)))?;
        path.iter().try_fold(scope, |scope, &name| self.ops.get(&(scope, &context[name])).copied())
    }
}
