//! The recorded graph with what every pattern asks of it, and the operators that have been found in it so far.

use std::cell::Cell;
use std::rc::Rc;

use hashbrown::HashSet;
use unlower_eval::Recording;
use unlower_tensor::{Binary, Class, Graph, NodeId, Primitive, Unary};

use super::forms::{FormId, Forms};
use super::layout::Layout;
use super::{Form, Kind};

/// Patterns may take this many looks for each node, and so many more. It keeps their time linear.
const LOOKS_PER_NODE: usize = 64;
const SPARE_LOOKS: usize = 1 << 20;

#[derive(Clone, Copy, Default)]
struct Traits {
    /// The one node that uses it, if `users` is 1.
    user: Option<NodeId>,
    /// 0 if it is dead, and at most 2. An output counts as two.
    users: u8,
    /// The place of the operand that it hands on.
    passed: Option<Side>,
    is_uniform: bool,
    /// The bits of its number if it is uniform, and otherwise its resolution.
    measure: u64,
}

#[derive(Clone, Copy)]
enum Side {
    Left,
    Right,
}

/// An operator, and the node that is its result.
pub(super) struct Found {
    pub form: FormId,
    pub kind: Kind,
    pub root: NodeId,
    /// The number of the operator of which it is a part.
    pub whole: Option<u32>,
}

pub(super) struct Scene<'a> {
    pub graph: &'a Graph,
    traits: Vec<Traits>,
    /// By node: the number of its operator.
    pub owners: Vec<Option<u32>>,
    pub found: Vec<Found>,
    /// Pairs of a node and an operand of it that is a mask or a table of positions, and so no parameter.
    pub helpers: HashSet<(NodeId, NodeId)>,
    pub forms: Forms,
    /// The live nodes that are neither leaves, movements nor elementwise, and the square roots. Patterns start at these.
    anchors: Rc<Vec<NodeId>>,
    looks_left: Cell<usize>,
}

impl<'a> Scene<'a> {
    pub fn of(recording: &'a Recording) -> Self {
        let (graph, count) = (&recording.graph, recording.graph.ids().len());
        let mut traits = vec![Traits::default(); count];
        let loose = recording.steps.iter().filter(|_| recording.outputs.is_empty()).filter_map(|step| step.result);
        loose.for_each(|result| traits[result.index()].users = u8::MAX);
        recording.outputs.iter().for_each(|output| traits[output.index()].users = 2);
        for id in graph.ids().rev() {
            let (node, own) = (&graph[id], &mut traits[id.index()]);
            let always_counts =
                matches!(node.primitive, Primitive::Matmul { .. } | Primitive::Convolution(_) | Primitive::Opaque(_));
            if own.users == u8::MAX || own.users == 0 && always_counts {
                own.users = 2;
            }
            if own.users == 0 {
                continue;
            }
            for operand in &node.operands {
                let used = &mut traits[operand.index()];
                used.users =
                    if matches!(used.users, 0 | u8::MAX) || used.users == 1 && used.user == Some(id) { 1 } else { 2 };
                used.user = Some(id);
            }
        }
        let looks_left = Cell::new(LOOKS_PER_NODE * count + SPARE_LOOKS);
        let mut scene = Self {
            graph,
            traits,
            owners: vec![None; count],
            // Room that stays unused takes no memory, and growing would copy.
            found: Vec::with_capacity(count),
            helpers: HashSet::new(),
            forms: Forms::default(),
            anchors: Rc::default(),
            looks_left,
        };
        let mut anchors = Vec::with_capacity(count);
        for id in graph.ids() {
            scene.measure(id);
            let primitive = &graph[id].primitive;
            let is_slight = is_leaf(primitive) || is_movement(primitive) || primitive.is_elementwise();
            if (!is_slight || matches!(primitive, Primitive::Unary(Unary::Sqrt | Unary::Rsqrt))) && scene.is_live(id) {
                anchors.push(id);
            }
        }
        scene.anchors = anchors.into();
        scene
    }

    fn measure(&mut self, id: NodeId) {
        let node = &self.graph[id];
        let (count, is_movement) = (node.ty.count() as u64, is_movement(&node.primitive));
        let number = match node.primitive {
            _ if !node.is_constant || !self.is_live(id) => None,
            Primitive::Fill(word) => Some(node.ty.dtype.number(word)),
            _ if is_movement => self.uniform(node.operands[0]),
            _ => {
                let mut operands = [0.0; 3];
                let known = node
                    .operands
                    .iter()
                    .zip(&mut operands)
                    .try_for_each(|(&operand, slot)| self.uniform(operand).map(|number| *slot = number));
                let folded =
                    || (count == 1 && self.look(64)).then(|| self.graph.fold(id))?.map(|tensor| tensor.number(0));
                known.and_then(|()| node.primitive.on_reals(node.ty.dtype, operands)).or_else(folded)
            }
        };
        let inherited = || node.operands.iter().map(|&operand| self.resolution(operand)).max().unwrap_or(0);
        let measure = match number {
            Some(number) => number.to_bits(),
            None if is_movement || node.primitive.is_elementwise() => inherited().min(count),
            None => count,
        };
        let is_float = |id: NodeId| self.graph[id].ty.dtype.is_float();
        let passed = match (&node.primitive, &node.operands[..]) {
            (_, [_]) if is_movement => Some(Side::Left),
            (Primitive::Convert, &[operand]) if is_float(id) && is_float(operand) => Some(Side::Left),
            (Primitive::Binary(op @ (Binary::Add | Binary::Sub | Binary::Mul | Binary::Div)), &[left, right]) => {
                let neutral = Some(f64::from(matches!(op, Binary::Mul | Binary::Div)));
                let is_commuted = op.is_associative() && self.uniform(left) == neutral;
                (self.uniform(right) == neutral).then_some(Side::Left).or(is_commuted.then_some(Side::Right))
            }
            _ => None,
        };
        let traits = &mut self.traits[id.index()];
        (traits.passed, traits.is_uniform, traits.measure) = (passed, number.is_some(), measure);
    }

    pub fn anchors(&self) -> impl Iterator<Item = NodeId> + use<> {
        let anchors = Rc::clone(&self.anchors);
        (0..anchors.len()).map(move |index| anchors[index])
    }

    /// Takes from the budget; false once that is spent.
    #[inline]
    pub fn look(&self, looks: usize) -> bool {
        self.looks_left.set(self.looks_left.get().saturating_sub(looks));
        !self.has_given_up()
    }

    pub fn has_given_up(&self) -> bool {
        self.looks_left.get() == 0
    }

    pub fn is_live(&self, id: NodeId) -> bool {
        self.traits[id.index()].users > 0
    }

    /// Whether it is live and belongs to no operator yet.
    #[inline]
    pub fn is_free(&self, id: NodeId) -> bool {
        self.is_live(id) && self.owners[id.index()].is_none()
    }

    /// The number that all its elements are.
    #[inline]
    pub fn uniform(&self, id: NodeId) -> Option<f64> {
        let traits = &self.traits[id.index()];
        traits.is_uniform.then_some(f64::from_bits(traits.measure))
    }

    /// The size of the largest tensor that it is made from by broadcasts and elementwise work.
    pub fn resolution(&self, id: NodeId) -> u64 {
        let traits = &self.traits[id.index()];
        if traits.is_uniform { 1 } else { traits.measure }
    }

    pub fn count(&self, id: NodeId) -> u64 {
        self.graph[id].ty.count() as u64
    }

    pub fn only_user(&self, id: NodeId) -> Option<NodeId> {
        let traits = &self.traits[id.index()];
        traits.user.filter(|_| traits.users == 1)
    }

    /// The operand whose numbers it hands on unchanged: moved, in another float type, times 1 or plus 0.
    #[inline]
    pub fn passed(&self, id: NodeId) -> Option<NodeId> {
        self.traits[id.index()].passed.map(|side| self.graph[id].operands[side as usize])
    }

    #[inline]
    pub fn is_transparent(&self, id: NodeId) -> bool {
        self.traits[id.index()].passed.is_some()
    }

    /// The one node that does something with `id`, if it is free, and the operand by which it gets it.
    pub fn next_work(&self, mut id: NodeId) -> Option<(NodeId, NodeId)> {
        loop {
            let user = self.only_user(id).filter(|&user| self.is_free(user) && self.look(1))?;
            if !self.is_transparent(user) {
                return Some((user, id));
            }
            id = user;
        }
    }

    /// The same, if that is a binary operator: its node, the operator, and its other operand.
    pub fn next_binary(&self, id: NodeId) -> Option<(NodeId, Binary, NodeId)> {
        let (user, own) = self.next_work(id)?;
        let (&Primitive::Binary(op), &[left, right]) = (&self.graph[user].primitive, &self.graph[user].operands[..])
        else {
            return None;
        };
        (left != right && (left == own || op.is_associative())).then_some((
            user,
            op,
            if left == own { right } else { left },
        ))
    }

    /// The node that really made the elements of `id`.
    pub fn base(&self, mut id: NodeId) -> NodeId {
        while let Some(operand) = self.passed(id).filter(|_| self.look(1)) {
            id = operand;
        }
        id
    }

    /// The same, as far as `layout` can follow, and where those elements are in it.
    #[inline]
    pub fn resolve(&self, mut id: NodeId, mut layout: Layout) -> (NodeId, Layout) {
        while let Some(operand) = self.passed(id).filter(|_| self.look(1)) {
            if let Primitive::View(view) = &self.graph[id].primitive {
                let Some(inner) =
                    layout.through(&Layout::strided(view.offset, &self.graph[id].ty.shape, &view.strides))
                else {
                    break;
                };
                layout = inner;
            }
            id = operand;
        }
        (id, layout)
    }

    /// The layout of all of `id`.
    pub fn whole(&self, id: NodeId) -> Layout {
        Layout::run(self.graph[id].ty.count(), 1)
    }

    /// Adds an operator that has `root` and those of `members` that are free, and gives its number.
    pub fn claim(&mut self, form: Form, root: NodeId, members: impl IntoIterator<Item = NodeId>) -> u32 {
        let form = self.forms.add(form);
        self.claim_as(form, root, members)
    }

    /// The same, for a form that has been added.
    pub fn claim_as(&mut self, form: FormId, root: NodeId, members: impl IntoIterator<Item = NodeId>) -> u32 {
        let number = self.found.len() as u32;
        self.found.push(Found { form, kind: self.forms[form].kind, root, whole: None });
        members.into_iter().for_each(|member| _ = self.owners[member.index()].get_or_insert(number));
        self.owners[root.index()].get_or_insert(number);
        number
    }

    /// Changes what operator `number` is.
    pub fn reform(&mut self, number: usize, change: impl FnOnce(Form) -> Form) {
        let found = &mut self.found[number];
        found.form = self.forms.add(change(Form::clone(&self.forms[found.form])));
        found.kind = self.forms[found.form].kind;
    }
}

pub(super) fn is_movement(primitive: &Primitive) -> bool {
    matches!(primitive, Primitive::Reshape | Primitive::View(_))
}

/// Whether it does no work of its own.
pub(super) fn is_leaf(primitive: &Primitive) -> bool {
    matches!(
        primitive,
        Primitive::Input
            | Primitive::Undefined
            | Primitive::Fill(_)
            | Primitive::Constant(_)
            | Primitive::Opaque(Class::Control)
    )
}
