//! Declarations. A name may contain a [`HOLE`](crate::HOLE). A span covers the whole declaration.

use super::types::keywords;
use super::{Access, AddressSpace, Block, ExprId, FunctionId, TypeId, Value};
use crate::Span;

/// A struct.
#[derive(Clone, Debug)]
pub struct Struct {
    /// The name. Those that builtin functions return start with `__`.
    pub name: String,
    /// The members, in order.
    pub members: Vec<Member>,
    /// Whether a hole may hide further members.
    pub incomplete: bool,
    /// The struct as a type, which has its size and alignment.
    pub ty: TypeId,
    /// Where it is declared.
    pub span: Span,
}

/// A member of a struct.
#[derive(Clone, Debug)]
pub struct Member {
    /// The name.
    pub name: String,
    /// The type.
    pub ty: TypeId,
    /// Its place in the struct, unless its type or something before it is unknown.
    pub layout: Option<MemberLayout>,
    /// Its attributes as an input or output of a stage.
    pub io: Io,
    /// Where it is declared.
    pub span: Span,
}

/// The place of a member in its struct, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberLayout {
    /// The offset from the start of the struct.
    pub offset: u32,
    /// The size of its type, or its `@size`.
    pub size: u32,
    /// The alignment of its type, or its `@align`.
    pub align: u32,
    /// The gap after `size` bytes, up to the next member or the end of the struct.
    pub padding: u32,
}

/// The attributes of an input or output of a stage.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Io {
    /// `@location`.
    pub location: Option<u32>,
    /// The name in `@builtin`, known or not.
    pub builtin: Option<String>,
    /// The first argument of `@interpolate`.
    pub interpolation: Option<String>,
}

/// A `var` at module scope.
#[derive(Clone, Debug)]
pub struct Global {
    /// The name.
    pub name: String,
    /// The type in memory.
    pub ty: TypeId,
    /// The address space.
    pub space: AddressSpace,
    /// The access mode, written or implied.
    pub access: Access,
    /// Whether a hole hides the address space or the access mode, which then read `storage` and `read_write`.
    pub uncertain: bool,
    /// `@group`, unless it is absent or hidden.
    pub group: Option<u32>,
    /// `@binding`, unless it is absent or hidden.
    pub binding: Option<u32>,
    /// The initial value of a private variable: a const-expression or an override-expression.
    pub init: Option<ExprId>,
    /// Where it is declared.
    pub span: Span,
}

impl Global {
    /// Whether a bind group provides it: a buffer, a texture or a sampler.
    pub fn is_resource(&self) -> bool {
        matches!(self.space, AddressSpace::Uniform | AddressSpace::Storage | AddressSpace::Handle)
    }
}

/// An `override`.
#[derive(Clone, Debug)]
pub struct Override {
    /// The name.
    pub name: String,
    /// `@id`.
    pub id: Option<u32>,
    /// The scalar type.
    pub ty: TypeId,
    /// The default, which may depend on other overrides.
    pub init: Option<ExprId>,
    /// Where it is declared.
    pub span: Span,
}

impl Override {
    /// What a pipeline's `constants` call it.
    pub fn key(&self) -> String {
        self.id.map_or_else(|| self.name.clone(), |id| id.to_string())
    }
}

/// A `const`.
#[derive(Clone, Debug)]
pub struct Const {
    /// The name.
    pub name: String,
    /// The type, which may be abstract.
    pub ty: TypeId,
    /// The value, unless a hole or an error hides it.
    pub value: Option<Value>,
    /// The expression.
    pub init: ExprId,
    /// Whether it is declared in a function.
    pub local: bool,
    /// Where it is declared.
    pub span: Span,
}

keywords! {
    /// A shader stage.
    Stage { Vertex "vertex", Fragment "fragment", Compute "compute", }
}

/// A function.
#[derive(Clone, Debug)]
pub struct Function {
    /// The name.
    pub name: String,
    /// The stage, if it is an entry point.
    pub stage: Option<Stage>,
    /// The one to three arguments of `@workgroup_size`; none without that attribute.
    pub workgroup_size: Vec<ExprId>,
    /// The parameters.
    pub parameters: Vec<Parameter>,
    /// The return type, or [`Type::Void`](super::Type::Void).
    pub result: TypeId,
    /// The attributes of the return type.
    pub result_io: Io,
    /// The body.
    pub body: Block,
    /// The functions that the body calls, each once.
    pub callees: Vec<FunctionId>,
    /// Whether a hole, an error or an unknown extension hides part of it.
    pub uncertain: bool,
    /// Where it is declared.
    pub span: Span,
}

/// A parameter of a function.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// Its name and type.
    pub local: super::LocalId,
    /// Its attributes as an input of a stage.
    pub io: Io,
}

/// A parameter, a `let`, or a `var` in a function.
#[derive(Clone, Debug)]
pub struct Local {
    /// The name.
    pub name: String,
    /// How it is declared.
    pub kind: LocalKind,
    /// The type of its value. The name of a `var` is an expression of the reference type to this.
    pub ty: TypeId,
    /// The initialiser. A `var` without one is zero, each time that its declaration runs.
    pub init: Option<ExprId>,
    /// Where it is declared.
    pub span: Span,
}

/// How a [`Local`] is declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LocalKind {
    /// As the parameter at this position.
    Parameter(u32),
    /// By `let`.
    Let,
    /// By `var`.
    Var,
}
