//! A recorded computation.

use std::hash::BuildHasher;
use std::ops::Index;
use std::rc::Rc;

use foldhash::fast::FixedState;
use hashbrown::{HashMap, HashTable};
use smallvec::SmallVec;
use unlower_ir::Dense;

use crate::{Primitive, Tensor, Ty, kernels};

/// Folding a constant looks at no more nodes and elements than this.
const FOLDED_NODES: usize = 512;
const FOLDED_ELEMENTS: usize = 1 << 18;

/// A node's place in its graph. Operands have lower ones than their users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);

impl NodeId {
    /// From 0.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One use of a primitive.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Node {
    pub primitive: Primitive,
    pub operands: SmallVec<[NodeId; 4]>,
    pub ty: Rc<Ty>,
    /// What the tracer's user said it was working on.
    pub origin: u32,
    /// Whether it depends on no input and nothing opaque.
    pub is_constant: bool,
}

pub(crate) enum Constant {
    /// In the input, and not read yet. `None` if the input leaves its data out.
    Stored(Option<Dense>),
    Known(Tensor),
}

/// Primitives in the order in which they were recorded. A computation that was asked for twice is in it once.
#[derive(Default)]
pub struct Graph {
    nodes: Vec<Node>,
    /// With the top half of each one's hash, so that growing the table need not look at nodes.
    distinct: HashTable<(u32, NodeId)>,
    pub(crate) constants: Vec<Constant>,
}

impl Graph {
    /// Every node, operands first.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = NodeId> + DoubleEndedIterator + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    /// Whether a node is a tensor that the input stores or names, rather than one that a mapping made up.
    pub fn is_stored(&self, id: NodeId) -> bool {
        matches!(self[id].primitive, Primitive::Constant(number) if matches!(self.constants[number as usize], Constant::Stored(_)))
    }

    pub(crate) fn add(
        &mut self,
        primitive: Primitive,
        operands: SmallVec<[NodeId; 4]>,
        ty: Rc<Ty>,
        origin: u32,
    ) -> NodeId {
        let (id, nodes) = (NodeId(self.nodes.len() as u32), &self.nodes);
        let is_unique = matches!(primitive, Primitive::Input | Primitive::Opaque(_));
        // Compilers repeat cheap work, which patterns must see through. Two equal contractions are two operators.
        if !is_unique && !matches!(primitive, Primitive::Matmul { .. } | Primitive::Convolution(_)) {
            let shape = operands.is_empty().then_some(&ty);
            let hash = (FixedState::default().hash_one((&primitive, operands.as_slice(), shape)) >> 32) as u32;
            let widened = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
            let is_same = |&(other, known): &(u32, NodeId)| {
                let known = || &nodes[known.index()];
                other == hash && known().primitive == primitive && known().operands == operands && known().ty == ty
            };
            let found =
                self.distinct.entry(widened(hash), is_same, |entry| widened(entry.0)).or_insert((hash, id)).get().1;
            if found != id {
                return found;
            }
        }
        let is_constant = !is_unique && operands.iter().all(|operand| nodes[operand.index()].is_constant);
        self.nodes.push(Node { primitive, operands, ty, origin, is_constant });
        id
    }

    /// The arithmetic of one node.
    pub fn flops(&self, id: NodeId) -> u64 {
        let types: SmallVec<[&Ty; 4]> = self[id].operands.iter().take(2).map(|&operand| &*self[operand].ty).collect();
        kernels::flops(&self[id].primitive, &types, &self[id].ty)
    }

    /// The value of a constant node, unless that would take long or needs data that is not there.
    pub fn fold(&self, id: NodeId) -> Option<Tensor> {
        self[id].is_constant.then_some(())?;
        let (mut values, mut pending, mut elements) = (HashMap::<NodeId, Tensor>::new(), vec![id], 0);
        while let Some(&next) = pending.last() {
            let node = &self[next];
            (values.len() + pending.len() <= FOLDED_NODES).then_some(())?;
            if values.contains_key(&next) {
                pending.pop();
                continue;
            }
            let operands: Option<Vec<&Tensor>> = node.operands.iter().map(|operand| values.get(operand)).collect();
            let Some(operands) = operands else {
                pending.extend(node.operands.iter().filter(|&operand| !values.contains_key(operand)));
                continue;
            };
            let ty = Rc::clone(&node.ty);
            let types: Vec<&Ty> = operands.iter().map(|operand| &*operand.ty).collect();
            elements = kernels::steps(&node.primitive, &types, &ty).saturating_add(elements);
            (elements <= FOLDED_ELEMENTS as u64).then_some(())?;
            let value = match node.primitive {
                Primitive::Constant(number) => match &self.constants[number as usize] {
                    Constant::Stored(dense) => Tensor::from_dense(ty, dense.as_ref()?).ok()?,
                    Constant::Known(tensor) => tensor.clone(),
                },
                _ => kernels::run(&node.primitive, &operands, &ty).ok()?,
            };
            values.insert(next, value);
        }
        values.remove(&id)
    }
}

impl Index<NodeId> for Graph {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}
