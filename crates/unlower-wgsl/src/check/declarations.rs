//! Checks directives and declarations.

use super::predeclared::is_known_extension;
use super::{Body, Checker, Meaning, UNKNOWN, VOID};
use crate::reflect::Extent;
use crate::syntax::{Kind, NodeId};
use crate::{
    Access, AddressSpace, Const, ConstId, ExprId, Function, FunctionId, Global, GlobalId, HOLE, Io, Layout, Local,
    LocalId, LocalKind, Member, Override, OverrideId, Parameter, Scalar, Stage, Struct, Type, TypeId, Value,
};

impl Checker<'_> {
    pub(super) fn directive(&mut self, node: NodeId) {
        let syntax = self.syntax;
        let list = match syntax[node].text {
            "enable" => &mut self.shader.enables,
            "requires" => &mut self.shader.requires,
            _ => return,
        };
        for &name in syntax.children(node) {
            list.push(syntax[name].text.into());
            self.foreign_extension |= !is_known_extension(syntax[name].text);
        }
    }

    pub(super) fn declaration(&mut self, node: NodeId) {
        let (name, span) = (self.syntax[node].text.into(), self.syntax[node].span);
        self.body = Body::default();
        match self.syntax[node].kind {
            Kind::Struct => self.structure(node),
            Kind::Var => self.global(node),
            Kind::Const => self.constant(node, false),
            Kind::ConstAssert => self.const_assert(node),
            Kind::Function => self.function(node),
            Kind::Alias => self.meanings[node] = Meaning::Type(self.declared_type(node).unwrap_or(UNKNOWN)),
            Kind::Override => {
                let (ty, init) = self.typed_initializer(node);
                let id = self.number_attribute(node, "id");
                self.meanings[node] = Meaning::Override(OverrideId(self.shader.overrides.len() as u32));
                self.shader.overrides.push(Override { name, id, ty, init, span });
            }
            _ => {}
        }
    }

    /// The type and the initialiser of a `var`, `let`, `const` or `override`. Only a `const` may stay abstract.
    fn typed_initializer(&mut self, node: NodeId) -> (TypeId, Option<ExprId>) {
        let syntax = self.syntax;
        let declared = self.declared_type(node);
        let init = syntax.parts(node).last().filter(|&&last| !matches!(syntax[last].kind, Kind::Type | Kind::Template));
        let init = init.map(|&init| self.value(init));
        match (declared, init) {
            (Some(ty), Some(init)) => self.convert(init, ty),
            (None, Some(init)) if syntax[node].kind != Kind::Const => self.concretize(init),
            (None, None) => self.error_at(node, "needs a type or an initialiser"),
            _ => {}
        }
        (declared.or(init.map(|init| self.ty(init))).unwrap_or(UNKNOWN), init)
    }

    pub(super) fn constant(&mut self, node: NodeId, local: bool) {
        let (ty, Some(init)) = self.typed_initializer(node) else { return };
        self.require_constant(init);
        let value = self.shader[init].value.clone().filter(|_| self.ty(init) == ty);
        self.meanings[node] = Meaning::Const(ConstId(self.shader.consts.len() as u32));
        let node = self.syntax[node];
        self.shader.consts.push(Const { name: node.text.into(), ty, value, init, local, span: node.span });
    }

    pub(super) fn const_assert(&mut self, node: NodeId) {
        let Some(&condition) = self.syntax.parts(node).first() else { return };
        let condition = self.condition(condition);
        self.require_constant(condition);
        if self.shader[condition].value == Some(Value::Bool(false)) {
            self.error(self.syntax[node].span, "this assertion is false".into());
        }
    }

    /// Declares a `let` or a `var` in a function.
    pub(super) fn local_variable(&mut self, node: NodeId) -> LocalId {
        let (ty, init) = self.typed_initializer(node);
        self.local(node, if self.syntax[node].kind == Kind::Let { LocalKind::Let } else { LocalKind::Var }, ty, init)
    }

    fn local(&mut self, node: NodeId, kind: LocalKind, ty: TypeId, init: Option<ExprId>) -> LocalId {
        let id = LocalId(self.shader.locals.len() as u32);
        self.meanings[node] = Meaning::Local(id);
        let node = self.syntax[node];
        let ty = self.nestable(ty, node.span);
        self.shader.locals.push(Local { name: node.text.into(), kind, ty, init, span: node.span });
        id
    }

    fn global(&mut self, node: NodeId) {
        let syntax = self.syntax;
        let (ty, init) = self.typed_initializer(node);
        let (space, access) = match syntax.child(node, Kind::Template).map(|template| syntax.children(template)) {
            Some(&[space, ref access @ ..]) => self.space_and_access(space, access.first().copied()),
            _ => {
                if !matches!(self.shader[ty], Type::Unknown | Type::Texture(..) | Type::Sampler { .. }) {
                    self.error_at(node, "needs an address space");
                }
                (Some(AddressSpace::Handle), Some(Access::Read))
            }
        };
        let is_bound = ["group", "binding"].map(|name| syntax.attribute(node, name).is_some());
        let global = Global {
            name: syntax[node].text.into(),
            ty,
            space: space.unwrap_or(if is_bound.contains(&true) {
                AddressSpace::Storage
            } else {
                AddressSpace::Private
            }),
            access: access.unwrap_or(Access::ReadWrite),
            uncertain: space.is_none() || access.is_none(),
            group: self.number_attribute(node, "group"),
            binding: self.number_attribute(node, "binding"),
            init,
            span: syntax[node].span,
        };
        if global.is_resource() && is_bound.contains(&false) {
            self.error_at(node, "needs `@group` and `@binding`");
        }
        self.meanings[node] = Meaning::Global(GlobalId(self.shader.globals.len() as u32));
        self.shader.globals.push(global);
    }

    /// The argument of an attribute, unless it is absent or unknown.
    fn number_attribute(&mut self, node: NodeId, name: &str) -> Option<u32> {
        let syntax = self.syntax;
        let &[argument] = syntax.attribute(node, name)? else {
            self.error(syntax[node].span, format!("`@{name}` takes one argument"));
            return None;
        };
        let expr = self.value(argument);
        let expr = self.integer(expr);
        self.require_constant(expr);
        let number = u32::try_from(self.shader[expr].value.as_ref()?.as_i64()?).ok();
        if number.is_none() {
            self.error(syntax[argument].span, format!("`@{name}` must not be negative"));
        }
        number
    }

    fn io(&mut self, node: NodeId) -> Io {
        let syntax = self.syntax;
        let word = |name| Some(syntax[*syntax.attribute(node, name)?.first()?].text.into());
        // Nothing asks for this number, but its errors count.
        self.number_attribute(node, "blend_src");
        Io {
            location: self.number_attribute(node, "location"),
            builtin: word("builtin"),
            interpolation: word("interpolate"),
        }
    }

    fn structure(&mut self, node: NodeId) {
        let syntax = self.syntax;
        let (mut members, mut extents, mut incomplete) = (Vec::new(), Vec::new(), false);
        for &member in syntax.parts(node) {
            if syntax[member].kind == Kind::Hole {
                incomplete = true;
                continue;
            }
            let span = syntax[member].span;
            let ty = self.declared_type(member).unwrap_or(UNKNOWN);
            let ty = self.nestable(ty, span);
            extents.push(self.member_extent(member, ty).filter(|_| !incomplete));
            members.push(Member { name: syntax[member].text.into(), ty, layout: None, io: self.io(member), span });
        }
        let item = Struct { name: syntax[node].text.into(), members, incomplete, ty: UNKNOWN, span: syntax[node].span };
        let ty = self.add_struct(item, &extents);
        for (index, member) in syntax.children_of(node, Kind::Member).enumerate() {
            let name = syntax[member].text;
            if !name.contains(HOLE) && self.members.insert((ty, name), index as u32).is_some() {
                self.error_at(member, "is declared twice");
            }
        }
        self.meanings[node] = Meaning::Type(ty);
    }

    /// The size and the alignment of a member, after `@size` and `@align`.
    fn member_extent(&mut self, member: NodeId, ty: TypeId) -> Option<Layout> {
        let syntax = self.syntax;
        let natural = self.shader.layout(ty);
        let mut number = |name, natural: Option<u32>| match syntax.attribute(member, name) {
            Some(_) => self.number_attribute(member, name),
            None => natural,
        };
        let (size, align) = (number("size", natural.map(|it| it.size)), number("align", natural.map(|it| it.align)));
        let layout = Layout { size: size?, align: align? };
        if !layout.align.is_power_of_two() {
            self.error_at(member, "has an `@align` that is not a power of two");
        } else if natural.is_some_and(|natural| layout.size < natural.size) {
            self.error_at(member, "has a `@size` below the size of its type");
        } else if !syntax.children_of(member, Kind::Attribute).any(|attribute| syntax[attribute].text.contains(HOLE)) {
            return Some(layout);
        }
        None
    }

    fn function(&mut self, node: NodeId) {
        let syntax = self.syntax;
        let (expressions, statements) = (self.shader.expressions.len(), self.shader.statements.len());
        let stage = syntax.children_of(node, Kind::Attribute).find_map(|child| Stage::from_name(syntax[child].text));
        let workgroup_size = self.workgroup_size(node, stage);
        let mut parameters = Vec::new();
        for parameter in syntax.children_of(node, Kind::Parameter) {
            let ty = self.declared_type(parameter).unwrap_or(UNKNOWN);
            let local = self.local(parameter, LocalKind::Parameter(parameters.len() as u32), ty, None);
            parameters.push(Parameter { local, io: self.io(parameter) });
        }
        let returned = syntax.child(node, Kind::Result);
        self.body.result = returned.and_then(|returned| self.declared_type(returned));
        let result_io = returned.map(|returned| self.io(returned)).unwrap_or_default();
        // Holes in attributes and types hide no use of a resource.
        self.body.uncertain = syntax.child(node, Kind::Hole).is_some();
        let body = syntax.child(node, Kind::Block).map(|block| self.block(block)).unwrap_or_default();

        let Body { result, mut callees, uncertain } = std::mem::take(&mut self.body);
        callees.sort_unstable();
        callees.dedup();
        self.meanings[node] = Meaning::Function(FunctionId(self.shader.functions.len() as u32));
        self.extents.push(Extent {
            expressions: expressions..self.shader.expressions.len(),
            statements: statements..self.shader.statements.len(),
        });
        let (name, span, result) = (syntax[node].text.into(), syntax[node].span, result.unwrap_or(VOID));
        self.shader.functions.push(Function {
            name,
            stage,
            workgroup_size,
            parameters,
            result,
            result_io,
            body,
            callees,
            uncertain,
            span,
        });
    }

    fn workgroup_size(&mut self, node: NodeId, stage: Option<Stage>) -> Vec<ExprId> {
        let arguments = self.syntax.attribute(node, "workgroup_size").unwrap_or_default();
        if stage == Some(Stage::Compute) && !(1..=3).contains(&arguments.len()) {
            self.error_at(node, "needs a `@workgroup_size` with one to three arguments");
        }
        let sizes: Vec<_> = arguments.iter().map(|&argument| self.value(argument)).collect();
        let unsigned = sizes.iter().any(|&size| self.leaf(self.ty(size)) == Some(Scalar::U32));
        for &size in &sizes {
            self.convert_to_vector(size, 1, if unsigned { Scalar::U32 } else { Scalar::I32 });
            if self.shader[size].value.as_ref().and_then(Value::as_i64).is_some_and(|size| size < 1) {
                self.error(self.shader[size].span, "a workgroup size must be at least 1".into());
            }
        }
        sizes
    }
}
