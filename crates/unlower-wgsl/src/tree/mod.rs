//! The typed tree.

mod builtin;
mod code;
mod declarations;
mod types;
mod value;

use std::ops::Index;

pub use builtin::Builtin;
pub use code::*;
pub use declarations::*;
pub use types::*;
pub use value::Value;

use crate::{Diagnostic, EntryPoint};

/// One shader module. Every id in it is valid, and indexes the shader itself.
///
/// Declarations come after those that they depend on, and otherwise in source order.
#[derive(Clone, Debug, Default)]
pub struct Shader {
    /// The text that all spans refer to.
    pub source: String,
    /// The errors, in source order.
    pub diagnostics: Vec<Diagnostic>,
    /// Whether the code has a [`HOLE`](crate::HOLE).
    pub has_holes: bool,
    /// The names in `enable` directives.
    pub enables: Vec<String>,
    /// The names in `requires` directives.
    pub requires: Vec<String>,
    /// Each type once, so that equal types have equal ids. Aliases are resolved.
    pub types: Vec<Type>,
    /// The declared structs, and those that builtin functions return.
    pub structs: Vec<Struct>,
    /// The `var` declarations at module scope.
    pub globals: Vec<Global>,
    /// The `override` declarations.
    pub overrides: Vec<Override>,
    /// The `const` declarations, at module scope and in functions.
    pub consts: Vec<Const>,
    /// The functions, callees first. A recursive call is a diagnostic and an unknown expression.
    pub functions: Vec<Function>,
    /// The parameters, `let`s and `var`s of all functions.
    pub locals: Vec<Local>,
    /// The statements of all functions.
    pub statements: Vec<Stmt>,
    /// All expressions, operands first. Each is the operand of at most one other.
    pub expressions: Vec<Expr>,
    /// The entry points, in source order.
    pub entry_points: Vec<EntryPoint>,
    pub(crate) layouts: Vec<Option<Layout>>,
}

macro_rules! ids {
    ($($id:ident $arena:ident $item:ident,)*) => {$(
        #[doc = concat!("An index into [`Shader::", stringify!($arena), "`].")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(pub u32);

        impl $id {
            /// The position in the arena, for side tables.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$id> for Shader {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$arena[id.index()]
            }
        }
    )*};
}

ids! {
    TypeId types Type,
    StructId structs Struct,
    GlobalId globals Global,
    OverrideId overrides Override,
    ConstId consts Const,
    FunctionId functions Function,
    LocalId locals Local,
    StmtId statements Stmt,
    ExprId expressions Expr,
}
