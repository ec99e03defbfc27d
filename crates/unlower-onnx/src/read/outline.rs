//! Which nodes a graph has and which names join them. This comes first, since nodes may be listed in any order.

use hashbrown::{HashMap, HashSet};
use unlower_decode::protobuf::{Field, Message};
use unlower_decode::{Error, Result, topological};

use super::{part, text};
use crate::dialect::BRANCHES;
use crate::limits::{GRAPH_DEPTH, NAME_BYTES};
use crate::schema::attribute::{self, Item, Kind};
use crate::schema::{function, graph, node, sparse, tensor, value_info};

/// A `GraphProto` or a `FunctionProto`.
#[derive(Default)]
pub(super) struct Graph<'a> {
    pub name: &'a [u8],
    pub inputs: Vec<&'a [u8]>,
    pub outputs: Vec<&'a [u8]>,
    /// Each `ValueInfoProto` with its name. Of two with one name, the later counts.
    pub declarations: Vec<(&'a [u8], Message<'a>)>,
    pub initializers: Vec<Initializer<'a>>,
    /// Each after those that it depends on.
    pub nodes: Vec<Node<'a>>,
    pub attribute_defaults: Vec<Message<'a>>,
    /// The fields that only describe it.
    pub described: Vec<Field<'a>>,
}

pub(super) struct Initializer<'a> {
    pub name: &'a [u8],
    pub message: Message<'a>,
    pub is_sparse: bool,
}

#[derive(Default)]
pub(super) struct Node<'a> {
    pub name: &'a [u8],
    pub op_type: &'a [u8],
    pub domain: &'a [u8],
    pub inputs: Vec<&'a [u8]>,
    pub outputs: Vec<&'a [u8]>,
    /// Those that hold no graph.
    pub attributes: Vec<Message<'a>>,
    pub subgraphs: Vec<Subgraph<'a>>,
    /// The names that its subgraphs use and do not define.
    pub captures: Vec<&'a [u8]>,
    pub described: Vec<Field<'a>>,
}

pub(super) struct Subgraph<'a> {
    pub attribute: &'a [u8],
    pub is_listed: bool,
    pub graph: Graph<'a>,
}

impl<'a> Graph<'a> {
    pub fn of_graph(message: Message<'a>, depth: usize) -> Result<Self> {
        GRAPH_DEPTH.check(depth, message.range().start)?;
        let (mut outline, mut inputs, mut outputs) = (Self::default(), Vec::new(), Vec::new());
        for field in message {
            let field = field?;
            match field.number {
                graph::NODE => outline.nodes.push(Node::of(field.message()?, depth)?),
                graph::NAME => outline.name = field.bytes()?,
                graph::INPUT => inputs.push(declaration(field)?),
                graph::OUTPUT => outputs.push(declaration(field)?),
                graph::VALUE_INFO => outline.declarations.push(declaration(field)?),
                graph::INITIALIZER | graph::SPARSE_INITIALIZER => {
                    let (message, is_sparse) = (field.message()?, field.number == graph::SPARSE_INITIALIZER);
                    let name = text(if is_sparse { part(message, sparse::VALUES)? } else { message }, tensor::NAME)?;
                    outline.initializers.push(Initializer { name, message, is_sparse });
                }
                _ => outline.described.push(field),
            }
        }
        outline.inputs = inputs.iter().map(|input| input.0).collect();
        outline.outputs = outputs.iter().map(|output| output.0).collect();
        outline.declarations.extend(outputs.into_iter().chain(inputs));
        Ok(outline.sorted())
    }

    pub fn of_function(message: Message<'a>) -> Result<Self> {
        let mut outline = Self::default();
        for field in message {
            let field = field?;
            match field.number {
                function::NODE => outline.nodes.push(Node::of(field.message()?, 0)?),
                function::INPUT => outline.inputs.push(field.bytes()?),
                function::OUTPUT => outline.outputs.push(field.bytes()?),
                function::VALUE_INFO => outline.declarations.push(declaration(field)?),
                function::ATTRIBUTE_DEFAULT => outline.attribute_defaults.push(field.message()?),
                _ => outline.described.push(field),
            }
        }
        Ok(outline.sorted())
    }

    /// The names that have values before any node runs.
    fn given(&self) -> HashSet<&'a [u8]> {
        self.inputs.iter().copied().chain(self.initializers.iter().map(|initializer| initializer.name)).collect()
    }

    fn sorted(mut self) -> Self {
        let given = self.given();
        let mut producers = HashMap::with_capacity(self.nodes.len());
        for (index, node) in self.nodes.iter().enumerate() {
            for &name in node.outputs.iter().filter(|&&name| !name.is_empty() && !given.contains(name)) {
                producers.entry(name).or_insert(index);
            }
        }
        self.nodes = topological(self.nodes, |node| {
            node.inputs.iter().chain(&node.captures).filter_map(|name| producers.get(name).copied()).collect()
        });
        self
    }

    fn add_captures_to(&self, captures: &mut Vec<&'a [u8]>) {
        let mut seen = self.given();
        for node in &self.nodes {
            captures.extend(node.inputs.iter().chain(&node.captures).filter(|&&name| seen.insert(name)));
            seen.extend(&node.outputs);
        }
        captures.extend(self.outputs.iter().filter(|&&name| seen.insert(name)));
    }
}

fn declaration(field: Field<'_>) -> Result<(&[u8], Message<'_>)> {
    let message = field.message()?;
    Ok((text(message, value_info::NAME)?, message))
}

impl<'a> Node<'a> {
    fn of(message: Message<'a>, depth: usize) -> Result<Self> {
        let mut outline = Self::default();
        for field in message {
            let field = field?;
            match field.number {
                node::INPUT => outline.inputs.push(field.bytes()?),
                node::OUTPUT => outline.outputs.push(field.bytes()?),
                node::NAME => outline.name = field.bytes()?,
                node::OP_TYPE => outline.op_type = field.bytes()?,
                node::DOMAIN => outline.domain = field.bytes()?,
                node::ATTRIBUTE => outline.add_attribute(field.message()?, depth)?,
                _ => outline.described.push(field),
            }
        }
        let offset = message.range().start;
        if outline.op_type.is_empty() {
            return Err(Error::new(offset, "a node names no operator"));
        }
        NAME_BYTES.check(outline.op_type.len().max(outline.domain.len()), offset)?;
        // Writers list the branches of an `If` in either order.
        outline.subgraphs.sort_by_key(|subgraph| subgraph.attribute != BRANCHES[0].as_bytes());
        outline.subgraphs.iter().for_each(|subgraph| subgraph.graph.add_captures_to(&mut outline.captures));
        Ok(outline)
    }

    fn add_attribute(&mut self, message: Message<'a>, depth: usize) -> Result<()> {
        let before = self.subgraphs.len();
        let (one, list) = (Kind::of(Item::Graph, false).field, Kind::of(Item::Graph, true).field);
        let name = text(message, attribute::NAME)?;
        for field in message {
            let field = field?;
            if field.number == one || field.number == list {
                NAME_BYTES.check(name.len(), field.offset)?;
                let graph = Graph::of_graph(field.message()?, depth + 1)?;
                self.subgraphs.push(Subgraph { attribute: name, is_listed: field.number == list, graph });
            }
        }
        if self.subgraphs.len() == before {
            self.attributes.push(message);
        }
        Ok(())
    }
}
