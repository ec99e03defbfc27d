//! A graph as a block, and its nodes as ops.

use hashbrown::HashMap;
use unlower_decode::{Result, excerpt};
use unlower_ir::{AttrId, Attribute, BlockId, LocId, OpId, Type, TypeId, ValueId};

use super::Reader;
use super::functions::op_name;
use super::outline::{Graph, Initializer, Node};
use super::records::Entries;
use crate::dialect;
use crate::schema::{self, value_info};

/// The names of one graph.
#[derive(Default)]
pub(super) struct Scope<'a> {
    /// The empty name is that of an omitted input.
    values: HashMap<&'a [u8], ValueId>,
    types: HashMap<&'a [u8], TypeId>,
}

impl<'a> Reader<'a> {
    /// Fills a region of an op with `graph`, and adds to that graph's `description`. Returns the block and its last op.
    pub(super) fn body(
        &mut self,
        graph: &Graph<'a>,
        (owner, region): (OpId, usize),
        terminator: &str,
        description: &mut Entries,
    ) -> Result<(BlockId, OpId)> {
        let types = self.declared_types(graph, description)?;
        self.scopes.push(Scope { values: HashMap::with_capacity(graph.nodes.len()), types });
        let block = self.module.open_block(owner, region);

        // An input with an initializer is a weight that a caller may override; old models list every weight so.
        let mut input_indices: HashMap<&[u8], Option<usize>> =
            graph.initializers.iter().map(|initializer| (initializer.name, None)).collect();
        for (index, &name) in graph.inputs.iter().enumerate() {
            if let Some(input_index) = input_indices.get_mut(name) {
                *input_index = Some(index);
            } else {
                let ty = self.declared_type(name).unwrap_or(TypeId::UNKNOWN);
                let argument = self.module.add_argument(block, ty, LocId::UNKNOWN);
                self.define(name, argument);
            }
        }
        for initializer in &graph.initializers {
            self.initializer(initializer, input_indices.remove(initializer.name).flatten())?;
        }
        graph.nodes.iter().try_for_each(|node| self.node(node))?;
        let end = self.op_using(terminator.as_bytes(), &graph.outputs, LocId::UNKNOWN);

        self.module.close_block(block);
        self.scopes.pop();
        Ok((block, end))
    }

    fn declared_types(&mut self, graph: &Graph<'a>, description: &mut Entries) -> Result<HashMap<&'a [u8], TypeId>> {
        let (mut types, mut value_notes) = (HashMap::with_capacity(graph.declarations.len()), HashMap::new());
        for &(name, message) in &graph.declarations {
            let (mut ty, mut described) = (TypeId::UNKNOWN, Vec::new());
            for field in message {
                let field = field?;
                match field.number {
                    value_info::NAME => {}
                    value_info::TYPE => ty = self.ty(field.message()?, 0)?,
                    _ => described.push(field),
                }
            }
            let entries = self.record(&schema::VALUE_INFO, &described)?;
            let context = &mut self.module.context;
            if !entries.is_empty() {
                value_notes.insert(context.symbol(name), context.record(entries));
            }
            // An output often repeats an entry of `value_info`, and may say less.
            let detail = |ty: TypeId| (ty != TypeId::UNKNOWN, context[ty].shape().is_some());
            if detail(ty) >= detail(types.get(name).copied().unwrap_or(TypeId::UNKNOWN)) && detail(ty).0 {
                types.insert(name, ty);
            }
        }
        if !value_notes.is_empty() {
            description.push((dialect::VALUE_NOTES, self.dictionary(value_notes.into_iter().collect())));
        }
        Ok(types)
    }

    fn declared_type(&self, name: &[u8]) -> Option<TypeId> {
        self.scopes.last()?.types.get(name).copied()
    }

    fn define(&mut self, name: &'a [u8], value: ValueId) {
        let (Some(label), Some(scope)) = (self.label(name), self.scopes.last_mut()) else { return };
        self.module.set_value_label(value, label);
        if scope.values.insert(name, value).is_some() {
            self.notes.add(format!("`{}` is defined more than once; each use takes the latest", excerpt(name)));
        }
    }

    /// The value that `name` means here. If there is none, an op is added to stand for it.
    fn value(&mut self, name: &'a [u8]) -> ValueId {
        if let Some(&value) = self.scopes.iter().rev().find_map(|scope| scope.values.get(name)) {
            return value;
        }
        let (op, ty) = if name.is_empty() {
            (dialect::OMITTED, self.module.context.ty(Type::None))
        } else {
            self.notes.add(format!("`{}` is used where nothing has defined it", excerpt(name)));
            (dialect::UNDEFINED, self.declared_type(name).unwrap_or(TypeId::UNKNOWN))
        };
        let op = self.op_using(op.as_bytes(), &[], LocId::UNKNOWN);
        let value = self.module.add_result(op, ty);
        self.label(name).into_iter().for_each(|label| self.module.set_value_label(value, label));
        self.scopes.last_mut().and_then(|scope| scope.values.insert(name, value));
        value
    }

    fn op_using(&mut self, name: &[u8], inputs: &[&'a [u8]], location: LocId) -> OpId {
        let operands: Vec<ValueId> = inputs.iter().map(|input| self.value(input)).collect();
        let name = self.module.context.symbol(name);
        let op = self.module.add_op(name, location);
        operands.into_iter().for_each(|operand| self.module.add_operand(op, operand));
        op
    }

    fn initializer(&mut self, initializer: &Initializer<'a>, input_index: Option<usize>) -> Result<()> {
        let &Initializer { name, message, is_sparse } = initializer;
        let mut constant = if is_sparse { self.sparse_tensor(message) } else { self.tensor(message) }?;
        let op = self.op_using(dialect::INITIALIZER.as_bytes(), &[], LocId::UNKNOWN);
        let ty = input_index.and_then(|_| self.declared_type(name)).unwrap_or(constant.ty);
        let context = &mut self.module.context;
        constant.description.extend(input_index.map(|index| (dialect::INPUT_INDEX, context.integer(64, index as i64))));
        let (properties, attributes) =
            (context.record([("value", constant.value)]), context.record(constant.description));
        (self.module[op].properties, self.module[op].attributes) = (properties, attributes);
        let result = self.module.add_result(op, ty);
        self.define(name, result);
        Ok(())
    }

    fn node(&mut self, node: &Node<'a>) -> Result<()> {
        let name = op_name(node.domain, node.op_type);
        let mut description = self.record(&schema::NODE, &node.described)?;
        let properties = self.attributes(&node.attributes)?;
        let location = self.origin(&description);
        let op = self.op_using(&name, &node.inputs, location);
        self.label(node.name).into_iter().for_each(|label| self.module.set_op_label(op, label));

        let overload = description.iter().find(|entry| entry.0 == schema::OVERLOAD).map(|entry| entry.1);
        if let Some(&callee) = self.callees.get(&(self.module[op].name, overload))
            && self.module.context.entry(properties, "callee").is_none()
        {
            description.push(("callee", callee));
        }
        // Otherwise the op's name says where the domain ends.
        if node.op_type.contains(&b'.') || dialect::is_structural(&name) {
            let domain = if name.len() == dialect::PREFIX.len() + node.op_type.len() { &[] } else { node.domain };
            description.push((schema::DOMAIN, self.module.context.string(domain)));
        }
        if !node.subgraphs.is_empty() {
            description.push((dialect::REGIONS, self.regions(op, node)?));
        }
        (self.module[op].properties, self.module[op].attributes) =
            (properties, self.module.context.record(description));

        let context = &self.module.context;
        let stated = context.entry(properties, "value").filter(|_| name == dialect::CONSTANT.as_bytes());
        let stated = stated.and_then(|value| context[value].ty()).filter(|&ty| context[ty].shape().is_some());
        for &output in &node.outputs {
            let ty = match output {
                [] => self.module.context.ty(Type::None),
                _ => self.declared_type(output).or(stated).unwrap_or(TypeId::UNKNOWN),
            };
            let result = self.module.add_result(op, ty);
            self.define(output, result);
        }
        Ok(())
    }

    /// Adds the subgraphs of `node` to `op`, and returns what describes each.
    fn regions(&mut self, op: OpId, node: &Node<'a>) -> Result<AttrId> {
        let mut regions = Vec::new();
        for (index, subgraph) in node.subgraphs.iter().enumerate() {
            let mut description = self.record(&schema::GRAPH, &subgraph.graph.described)?;
            self.body(&subgraph.graph, (op, index), dialect::YIELD, &mut description)?;
            let context = &mut self.module.context;
            description.push((dialect::REGION_ATTRIBUTE, context.string(subgraph.attribute)));
            description.push((schema::NAME, context.string(subgraph.graph.name)));
            description
                .extend(subgraph.is_listed.then(|| (dialect::REGION_IS_LISTED, context.attribute(Attribute::Unit))));
            regions.push(context.record(description));
        }
        Ok(self.module.context.array(regions))
    }
}
