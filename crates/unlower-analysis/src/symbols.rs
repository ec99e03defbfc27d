//! Which op a symbol names.

use hashbrown::HashMap;
use unlower_ir::{Attribute, Module, OpId, Symbol};

/// The attributes by which an op names the function that it runs.
const CALLEE_ATTRIBUTES: [&str; 2] = ["callee", "decomposition"];

/// The name that `op` gives itself.
pub fn symbol_name(module: &Module, op: OpId) -> Option<Symbol> {
    module.context.as_string(module.attribute(op, "sym_name")?)
}

/// The named ops of a module, by the op that holds them.
pub struct SymbolTable(HashMap<(OpId, Symbol), OpId>);

impl SymbolTable {
    /// Finds every named op.
    pub fn of(module: &Module) -> Self {
        Self(module.ops().filter_map(|op| Some(((module.parent(op)?, symbol_name(module, op)?), op))).collect())
    }

    /// The function that `op` calls, if it calls one that is in the module.
    pub fn callee(&self, module: &Module, op: OpId) -> Option<OpId> {
        let reference = CALLEE_ATTRIBUTES.into_iter().find_map(|name| module.attribute(op, name))?;
        let path = match module.context.plain(reference) {
            Attribute::SymbolRef(path) => path,
            // VHLO stores symbols as strings.
            Attribute::String { text, .. } => std::slice::from_ref(text),
            _ => return None,
        };
        let mut ancestors = std::iter::successors(module.parent(op), |&op| module.parent(op));
        let scope = ancestors
            .find(|&scope| module.name(scope).ends_with(b"module") || self.0.contains_key(&(scope, path[0])))?;
        path.iter().try_fold(scope, |scope, &name| self.0.get(&(scope, name)).copied())
    }
}
