//! A recorded computation.

use std::num::NonZeroU32;
use std::ops::Index;
use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;
use unlower_ir::Dense;

use crate::{Primitive, Tensor, Ty, kernels};

/// Folding a constant looks at no more nodes and elements than this.
const FOLDED_NODES: usize = 512;
const FOLDED_ELEMENTS: usize = 1 << 18;
/// A node is compared with this many of the latest users of its operand.
const MOST_COMPARED: usize = 48;

/// A node's place in its graph. Operands have lower ones than their users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(NonZeroU32);

impl NodeId {
    #[inline]
    fn new(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    /// From 0.
    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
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
    /// A list of the nodes whose latest operand this is, in which a repeat of one is looked for.
    latest_user: Option<NodeId>,
    earlier_user: Option<NodeId>,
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
    /// Equal types are one allocation.
    types: HashSet<Rc<Ty>>,
    leaves: HashMap<(Primitive, *const Ty), NodeId>,
    pub(crate) constants: Vec<Constant>,
}

impl Graph {
    pub(crate) fn reserve(&mut self, nodes: usize) {
        self.nodes.reserve(nodes);
    }

    /// Every node, operands first.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = NodeId> + DoubleEndedIterator + use<> {
        (0..self.nodes.len()).map(NodeId::new)
    }

    /// Whether any node is a [`Primitive::Constant`].
    pub fn has_constants(&self) -> bool {
        !self.constants.is_empty()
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
        let id = NodeId::new(self.nodes.len());
        let is_shared = operands.iter().take(2).any(|&operand| Rc::ptr_eq(&self[operand].ty, &ty));
        let ty = if is_shared { ty } else { Rc::clone(self.types.get_or_insert(ty)) };
        let is_given = matches!(primitive, Primitive::Input | Primitive::Opaque(_));
        let mut earlier_user = None;
        // Compilers repeat cheap work, which patterns must see through. Two equal contractions are two operators.
        if !is_given && !matches!(primitive, Primitive::Matmul { .. } | Primitive::Convolution(_)) {
            let is_same = |&known: &NodeId| {
                self[known].operands == operands
                    && self[known].primitive == primitive
                    && Rc::ptr_eq(&self[known].ty, &ty)
            };
            let Some(&anchor) = operands.iter().max_by_key(|&&operand| (!self[operand].is_constant, operand)) else {
                let known = *self.leaves.entry((primitive.clone(), Rc::as_ptr(&ty))).or_insert(id);
                self.nodes.extend((known == id).then(|| Node {
                    primitive,
                    operands,
                    ty,
                    origin,
                    is_constant: true,
                    latest_user: None,
                    earlier_user,
                }));
                return known;
            };
            let users = std::iter::successors(self[anchor].latest_user, |&user| self[user].earlier_user);
            if let Some(known) = users.take(MOST_COMPARED).find(is_same) {
                return known;
            }
            earlier_user = self.nodes[anchor.index()].latest_user.replace(id);
        }
        let is_constant = !is_given && operands.iter().all(|&operand| self[operand].is_constant);
        self.nodes.push(Node { primitive, operands, ty, origin, is_constant, latest_user: None, earlier_user });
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
