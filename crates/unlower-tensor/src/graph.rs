//! A recorded computation.

use std::num::NonZeroU32;
use std::ops::Index;
use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use unlower_ir::Dense;

use crate::{Operands, Primitive, Tensor, Ty, kernels};

/// Folding a constant looks at no more nodes and elements than this.
const FOLDED_NODES: usize = 512;
const FOLDED_ELEMENTS: usize = 1 << 18;
/// A node is compared with this many of the latest users of its operand.
const MOST_COMPARED: usize = 48;

/// A node's place in its graph. Operands have lower ones than their users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(NonZeroU32);

impl NodeId {
    pub(crate) const FIRST: Self = Self(NonZeroU32::MIN);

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
    pub operands: Operands,
    pub ty: Rc<Ty>,
    /// What the tracer's user said it was working on.
    pub origin: u32,
    /// Whether it depends on no input and nothing opaque.
    pub is_constant: bool,
}

/// Each node heads a list of those whose latest operand it is, in which a repeat of one is looked for.
#[derive(Clone, Copy)]
struct Links {
    latest_user: Option<NodeId>,
    /// The next in the list that this node is in.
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
    /// By node, while recording.
    links: Vec<Links>,
    /// Equal types are one allocation.
    types: HashSet<Rc<Ty>>,
    leaves: HashMap<(Primitive, *const Ty), NodeId>,
    pub(crate) constants: Vec<Constant>,
}

impl Graph {
    pub(crate) fn reserve(&mut self, nodes: usize) {
        self.nodes.reserve(nodes);
        self.links.reserve(nodes);
    }

    /// Without what only adding nodes needs.
    pub(crate) fn finished(self) -> Self {
        Self { nodes: self.nodes, constants: self.constants, ..Self::default() }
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

    /// The one allocation for the type of a node with these operands.
    pub(crate) fn intern(&mut self, ty: Rc<Ty>, operands: &[NodeId]) -> Rc<Ty> {
        let is_shared = operands.iter().take(2).any(|&operand| Rc::ptr_eq(&self[operand].ty, &ty));
        if is_shared { ty } else { Rc::clone(self.types.get_or_insert(ty)) }
    }

    /// `ty` is interned.
    #[inline]
    pub(crate) fn add(&mut self, primitive: &Primitive, operands: &[NodeId], ty: &Rc<Ty>, origin: u32) -> NodeId {
        let id = NodeId::new(self.nodes.len());
        let is_given = matches!(primitive, Primitive::Input | Primitive::Opaque(_));
        let latest_varying = operands.iter().filter(|&&operand| !self[operand].is_constant).max();
        let mut earlier_user = None;
        // Compilers repeat cheap work, which patterns must see through. Two equal contractions are two operators.
        if !is_given && !matches!(primitive, Primitive::Matmul { .. } | Primitive::Convolution(_)) {
            let is_same = |&known: &NodeId| {
                let known = &self[known];
                *known.operands == *operands && known.primitive == *primitive && Rc::ptr_eq(&known.ty, ty)
            };
            let known = match latest_varying.or_else(|| operands.iter().max()) {
                None => *self.leaves.entry((primitive.clone(), Rc::as_ptr(ty))).or_insert(id),
                Some(anchor) => {
                    earlier_user = self.links[anchor.index()].latest_user;
                    let users = std::iter::successors(earlier_user, |user| self.links[user.index()].earlier_user);
                    let known = users.take(MOST_COMPARED).find(is_same);
                    known.unwrap_or_else(|| *self.links[anchor.index()].latest_user.insert(id))
                }
            };
            if known != id {
                return known;
            }
        }
        let (primitive, is_constant) = (primitive.clone(), !is_given && latest_varying.is_none());
        self.nodes.push(Node { primitive, operands: operands.into(), ty: Rc::clone(ty), origin, is_constant });
        self.links.push(Links { latest_user: None, earlier_user });
        id
    }

    /// The arithmetic of one node.
    pub fn flops(&self, id: NodeId) -> u64 {
        let Node { primitive, operands, ty, .. } = &self[id];
        match operands[..] {
            [] => 0,
            [only] => kernels::flops(primitive, &[&self[only].ty], ty),
            [first, second, ..] => kernels::flops(primitive, &[&self[first].ty, &self[second].ty], ty),
        }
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
