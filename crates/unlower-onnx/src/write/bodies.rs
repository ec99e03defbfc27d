//! A block as a graph or a function, and its ops as nodes.

use std::io;

use hashbrown::HashSet;
use unlower_decode::excerpt;
use unlower_ir::{AttrId, Attribute, BlockId, OpId, Owner, Type, TypeId, ValueId};

use super::attributes::attribute;
use super::encoded::Encoded;
use super::names::Name;
use super::records::record;
use super::{Writer, check, only_block, operator, refusal, tensors, types};
use crate::dialect;
use crate::limits::GRAPH_DEPTH;
use crate::schema::attribute::{Item, Kind};
use crate::schema::{self, function, graph, node, tensor, value_info};

/// A block's values with their names, and its nodes.
#[derive(Default)]
struct Body<'m> {
    inputs: Vec<(Name<'m>, ValueId)>,
    outputs: Vec<(Name<'m>, ValueId)>,
    /// Those that are neither.
    inner: Vec<(Name<'m>, ValueId)>,
    initializers: Vec<(Name<'m>, OpId)>,
    nodes: Vec<Encoded<'m>>,
}

impl<'m> Writer<'m> {
    pub(super) fn graph(&mut self, block: BlockId, name: &[u8], description: AttrId) -> io::Result<Encoded<'m>> {
        let (module, context, body) = (self.module, &self.module.context, self.body(block)?);
        let mut message = Encoded::default();
        body.nodes.into_iter().try_for_each(|node| message.message(graph::NODE, node))?;
        message.text(graph::NAME, name)?;
        for (name, op) in body.initializers {
            let value = module.attribute(op, "value").ok_or_else(|| refusal("an initializer has no `value`"))?;
            let mut described = record(context, &schema::TENSOR, module[op].attributes)?;
            described.text(tensor::NAME, &name)?;
            match context.plain(value) {
                Attribute::Sparse { .. } => {
                    message.message(graph::SPARSE_INITIALIZER, tensors::sparse(context, value, described)?)
                }
                _ => message.message(graph::INITIALIZER, tensors::dense(context, value, described)?),
            }?;
        }
        for (number, values) in [(graph::INPUT, &body.inputs), (graph::OUTPUT, &body.outputs)] {
            for (name, value) in values {
                message.message(number, self.declaration(name, *value, description)?)?;
            }
        }
        for (name, value) in body.inner.iter().filter(|(name, value)| self.needs_declaration(name, *value, description))
        {
            message.message(graph::VALUE_INFO, self.declaration(name, *value, description)?)?;
        }
        message.append(record(context, &schema::GRAPH, description)?)?;
        Ok(message)
    }

    pub(super) fn function(&mut self, op: OpId) -> io::Result<Encoded<'m>> {
        let (module, context, description) = (self.module, &self.module.context, self.module[op].attributes);
        let body = self.body(only_block(module, op, 0)?)?;
        if !body.initializers.is_empty() {
            return Err(refusal("a local function has an initializer, where it needs an `onnx.Constant`"));
        }
        let mut message = record(context, &schema::FUNCTION, description)?;
        if module.attribute(op, schema::NAME).is_none() {
            message
                .text(function::NAME, module.own_name(op).ok_or_else(|| refusal("a local function has no name"))?)?;
        }
        if module.attribute(op, schema::OPSET_IMPORT).is_none() {
            self.add_opsets(&mut message, function::OPSET_IMPORT)?;
        }
        body.inputs.iter().try_for_each(|input| message.text(function::INPUT, &input.0))?;
        body.outputs.iter().try_for_each(|output| message.text(function::OUTPUT, &output.0))?;
        body.nodes.into_iter().try_for_each(|node| message.message(function::NODE, node))?;
        for &(name, value) in
            context.entries(module.attribute(op, dialect::ATTRIBUTE_DEFAULTS).unwrap_or(AttrId::EMPTY))
        {
            message.message(function::ATTRIBUTE_DEFAULT, attribute(context, &context[name], value)?)?;
        }
        let values = body.inputs.iter().chain(&body.outputs).chain(&body.inner);
        for (name, value) in values.filter(|(name, value)| self.needs_declaration(name, *value, description)) {
            message.message(function::VALUE_INFO, self.declaration(name, *value, description)?)?;
        }
        Ok(message)
    }

    fn value_notes(&self, name: &[u8], description: AttrId) -> Option<AttrId> {
        let context = &self.module.context;
        context.entry(context.entry(description, dialect::VALUE_NOTES)?, str::from_utf8(name).ok()?)
    }

    /// Whether `value_info` would say anything new. A constant states its own type.
    fn needs_declaration(&self, name: &[u8], value: ValueId, description: AttrId) -> bool {
        let (module, ty) = (self.module, self.module[value].ty);
        let is_constant =
            |&op: &OpId| [dialect::INITIALIZER, dialect::CONSTANT].map(str::as_bytes).contains(&module.name(op));
        let owner = if let Owner::Op(op) = module[value].owner() { Some(op) } else { None };
        let stated = owner.filter(is_constant).and_then(|op| module.context.plain(module.attribute(op, "value")?).ty());
        let is_news = !matches!(module.context[ty], Type::Unknown | Type::None) && stated != Some(ty);
        is_news || self.value_notes(name, description).is_some()
    }

    fn declaration(&self, name: &[u8], value: ValueId, description: AttrId) -> io::Result<Encoded<'m>> {
        let (context, ty, mut message) = (&self.module.context, self.module[value].ty, Encoded::default());
        message.text(value_info::NAME, name)?;
        if ty != TypeId::UNKNOWN && context[ty] != Type::None {
            message.message(value_info::TYPE, types::ty(context, ty, 0)?)?;
        }
        let notes = self.value_notes(name, description).unwrap_or(AttrId::EMPTY);
        message.append(record(context, &schema::VALUE_INFO, notes)?)?;
        Ok(message)
    }

    fn body(&mut self, block: BlockId) -> io::Result<Body<'m>> {
        check(&GRAPH_DEPTH, self.depth)?;
        let (module, mark, mut body) = (self.module, self.names.enter(), Body::default());
        let is = |op, name: &str| module.name(op) == name.as_bytes() && module.attribute(op, schema::DOMAIN).is_none();
        let mut ops: Vec<OpId> = module.children(block).collect();
        let end = ops.pop().filter(|&end| is(end, dialect::RETURN) || is(end, dialect::YIELD));
        let end = end.ok_or_else(|| refusal("a block ends in neither `func.return` nor `onnx.yield`"))?;
        let (initializers, nodes): (Vec<_>, Vec<_>) = ops.into_iter().partition(|&op| is(op, dialect::INITIALIZER));

        self.define_inputs(block, &initializers, &mut body)?;
        self.depth += 1;
        for op in nodes {
            if is(op, dialect::UNDEFINED) {
                let label = module.results(op).next().and_then(|value| module.value_label(value));
                let name = label.map_or(&[][..], |label| &module.context[label]);
                return Err(refusal(format!("`{}` is used where nothing has defined it", excerpt(name))));
            }
            let node = if is(op, dialect::OMITTED) { None } else { Some(self.node(op)?) };
            let outputs: Vec<_> =
                module.results(op).map(|result| (self.names.define(result, "value"), result)).collect();
            if let Some(mut node) = node {
                outputs.iter().try_for_each(|output| node.text(node::OUTPUT, &output.0))?;
                body.nodes.push(node);
                body.inner.extend(outputs);
            }
        }
        self.depth -= 1;
        self.add_outputs(block, module.operands(end), &mut body)?;
        self.names.leave(mark);
        Ok(body)
    }

    /// Names the arguments and the initializers, which are in scope from the start.
    fn define_inputs(&mut self, block: BlockId, initializers: &[OpId], body: &mut Body<'m>) -> io::Result<()> {
        let module = self.module;
        let arguments: Vec<_> =
            module.arguments(block).map(|value| (self.names.define(value, "input"), value)).collect();
        let mut overridable = Vec::new();
        for &op in initializers {
            let result = module.results(op).next().ok_or_else(|| refusal("an initializer has no result"))?;
            let name = self.names.define(result, "weight");
            body.initializers.push((name.clone(), op));
            match module.attribute(op, dialect::INPUT_INDEX).and_then(|index| module.context.as_integer(index)) {
                Some(index) => overridable.push((index, (name, result))),
                None => body.inner.push((name, result)),
            }
        }
        overridable.sort_by_key(|input| input.0);
        let mut arguments = arguments.into_iter();
        for (index, input) in overridable {
            let before = usize::try_from(index).unwrap_or(0).saturating_sub(body.inputs.len());
            body.inputs.extend(arguments.by_ref().take(before).chain([input]));
        }
        body.inputs.extend(arguments);
        Ok(())
    }

    fn add_outputs(&mut self, block: BlockId, outputs: &[ValueId], body: &mut Body<'m>) -> io::Result<()> {
        let (module, mut listed) = (self.module, HashSet::new());
        for &value in outputs {
            let (home, is_argument) = match module[value].owner() {
                Owner::Op(op) => (module[op].parent, false),
                Owner::Block(home) => (Some(home), true),
            };
            // An output must be made in its own graph. Runtimes also want a name of its own for each, but a model
            // that was read keeps the names that it had.
            let shares_name = (!listed.insert(value) || is_argument) && module.value_label(value).is_none();
            let mut name = self.names.of(value)?;
            if !name.is_empty() && (home != Some(block) || shares_name) {
                let mut copy = Encoded::default();
                copy.text(node::INPUT, &name)?;
                name = self.names.invent("output");
                copy.text(node::OUTPUT, &name)?;
                copy.text(node::OP_TYPE, b"Identity")?;
                body.nodes.push(copy);
            }
            body.outputs.push((name, value));
        }
        body.inner.retain(|(_, value)| !listed.contains(value));
        Ok(())
    }

    /// All of a node but its outputs, which are not in scope in its subgraphs.
    fn node(&mut self, op: OpId) -> io::Result<Encoded<'m>> {
        let (module, context, mut message) = (self.module, &self.module.context, Encoded::default());
        let (domain, op_type) = operator(module, op)?;
        module.operands(op).iter().try_for_each(|&operand| message.text(node::INPUT, &self.names.of(operand)?))?;
        module.op_label(op).map_or(Ok(()), |label| message.text(node::NAME, &context[label]))?;
        message.text(node::OP_TYPE, op_type)?;
        if !domain.is_empty() {
            message.text(node::DOMAIN, domain)?;
        }
        let belongs_to_operator = |name: &[u8]| !name.starts_with(dialect::PREFIX.as_bytes()) && name != b"callee";
        let others =
            context.entries(module[op].attributes).iter().filter(|entry| belongs_to_operator(&context[entry.0]));
        for &(name, value) in context.entries(module[op].properties).iter().chain(others) {
            message.message(node::ATTRIBUTE, attribute(context, &context[name], value)?)?;
        }
        self.add_subgraphs(op, &mut message)?;
        message.append(record(context, &schema::NODE, module[op].attributes)?)?;
        Ok(message)
    }

    fn add_subgraphs(&mut self, op: OpId, message: &mut Encoded<'m>) -> io::Result<()> {
        let (module, context) = (self.module, &self.module.context);
        let descriptions = match module.attribute(op, dialect::REGIONS).map(|regions| context.plain(regions)) {
            Some(Attribute::Array(descriptions)) => &**descriptions,
            _ => &[],
        };
        let usual: &[&str] = if module.name(op) == b"onnx.If" { &dialect::BRANCHES } else { &["body"] };
        // The graphs of one list are next to each other.
        let mut attributes: Vec<(&[u8], Encoded<'m>)> = Vec::new();
        for region in 0..module.regions(op).len() {
            let description = descriptions.get(region).copied().unwrap_or(AttrId::EMPTY);
            let text = |key| Some(&context[context.as_string(context.entry(description, key)?)?]);
            let name = text(dialect::REGION_ATTRIBUTE).or(usual.get(region).map(|name| name.as_bytes()));
            let name = name.ok_or_else(|| refusal("`onnx.regions` does not say which attribute a region is"))?;
            let kind = Kind::of(Item::Graph, context.entry(description, dialect::REGION_IS_LISTED).is_some());
            let graph_name = text(schema::NAME).filter(|name| !name.is_empty()).unwrap_or(name);
            let graph = self.graph(only_block(module, op, region)?, graph_name, description)?;
            let mut attribute = match attributes.pop_if(|last| kind.is_list && last.0 == name) {
                Some((_, list)) => list,
                None => {
                    let mut attribute = Encoded::default();
                    attribute.text(schema::attribute::NAME, name)?;
                    attribute.integer(schema::attribute::TYPE, kind.code);
                    attribute
                }
            };
            attribute.message(kind.field, graph)?;
            attributes.push((name, attribute));
        }
        attributes.into_iter().try_for_each(|(_, attribute)| message.message(node::ATTRIBUTE, attribute))
    }
}
