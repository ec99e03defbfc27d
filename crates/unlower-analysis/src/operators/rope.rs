//! Rotary position embeddings: pairs `(a, b)` of one tensor become `(a·cos − b·sin, b·cos + a·sin)`.

use unlower_tensor::{Binary, NodeId, Primitive, Unary, row_major_strides};

use super::layout::Layout;
use super::scene::Scene;
use super::term::Members;
use super::{Basis, Fact, Form, Kind};

/// Elements of a node, perhaps negated.
#[derive(PartialEq)]
struct Factor {
    place: (NodeId, Layout),
    is_negated: bool,
}

/// One of the two terms of a sum.
struct Summand {
    node: NodeId,
    factors: [Factor; 2],
    is_negated: bool,
}

struct Matcher<'a> {
    scene: &'a Scene<'a>,
    members: Members,
    /// Pairs of a product and its table of cosines or sines.
    tables: Vec<(NodeId, NodeId)>,
}

pub(super) fn claim_all(scene: &mut Scene<'_>) {
    let graph = scene.graph;
    let is_pair = |id: NodeId| matches!((&graph[id].primitive, &graph[id].operands[..]), (Primitive::Concat(_), &[a, b]) if graph[a].ty == graph[b].ty);
    for pair in scene.anchors().filter(|&id| is_pair(id)) {
        let Primitive::Concat(axis) = graph[pair].primitive else { continue };
        let mut matcher = Matcher { scene, members: Members::new(), tables: Vec::new() };
        let Some(root) = scene
            .is_free(pair)
            .then(|| matcher.joined_last(pair).or_else(|| matcher.joined_first(pair, axis)))
            .flatten()
        else {
            continue;
        };
        let (Matcher { members, tables, .. }, shape) = (matcher, &graph[pair].ty.shape);
        let is_interleaved = axis > 0 && shape[axis..].iter().product::<usize>() == 2;
        let size = if is_interleaved { 2 * shape[axis - 1] } else { shape[axis] } as u64;
        let form =
            Form::new(Kind::Rope, Basis::Structure).sized([("rows", scene.count(root) / size.max(1)), ("size", size)]);
        scene.claim(
            form.with("pairs", Fact::Word(if is_interleaved { "interleaved" } else { "halves" })),
            root,
            members.into_iter().chain([pair]),
        );
        scene.helpers.extend(tables);
    }
}

impl Matcher<'_> {
    fn factor(&mut self, id: NodeId, layout: Layout) -> Factor {
        let (id, layout) = self.scene.resolve(id, layout);
        let node = &self.scene.graph[id];
        let negated = match (&node.primitive, &node.operands[..]) {
            (Primitive::Unary(Unary::Neg), &[operand]) => operand,
            (Primitive::Binary(Binary::Mul), &[operand, sign] | &[sign, operand])
                if self.scene.uniform(sign) == Some(-1.0) =>
            {
                operand
            }
            (Primitive::Binary(Binary::Sub), &[zero, operand]) if self.scene.uniform(zero) == Some(0.0) => operand,
            _ => return Factor { place: (id, layout), is_negated: false },
        };
        self.members.push(id);
        Factor { place: self.scene.resolve(negated, layout), is_negated: true }
    }

    /// The two products that `id` adds or subtracts.
    fn summands(&mut self, id: NodeId, layout: Layout) -> Option<[Summand; 2]> {
        let (graph, (sum, layout)) = (self.scene.graph, self.scene.resolve(id, layout));
        let Primitive::Binary(op @ (Binary::Add | Binary::Sub)) = graph[sum].primitive else { return None };
        self.members.push(sum);
        let [first, second] = [0, 1].map(|side| {
            let Factor { place: (node, layout), is_negated } = self.factor(graph[sum].operands[side], layout.clone());
            (graph[node].primitive == Primitive::Binary(Binary::Mul) && self.scene.is_free(node)).then_some(())?;
            self.members.push(node);
            let factors = [0, 1].map(|side| self.factor(graph[node].operands[side], layout.clone()));
            Some(Summand {
                node,
                is_negated: is_negated
                    ^ factors[0].is_negated
                    ^ factors[1].is_negated
                    ^ (side == 1 && op == Binary::Sub),
                factors,
            })
        });
        Some([first?, second?])
    }

    fn note_table(&mut self, summand: &Summand, side: usize) {
        self.tables.push((summand.node, self.scene.graph[summand.node].operands[side]));
    }

    /// `concat(a·cos − b·sin, b·cos + a·sin)`
    fn joined_last(&mut self, pair: NodeId) -> Option<NodeId> {
        let halves = &self.scene.graph[pair].operands;
        let [first, second] = [0, 1].map(|half| self.summands(halves[half], self.scene.whole(halves[half])));
        let ([p, q], [r, s]) = (first?, second?);
        ([&p, &q, &r, &s].iter().filter(|summand| summand.is_negated).count() == 1).then_some(())?;
        // Where `summand` is `data · table`, the side of the table.
        let table_side = |summand: &Summand, data: &(NodeId, Layout), table: &(NodeId, Layout)| {
            (0..2).find(|&side| summand.factors[side].place == *table && summand.factors[1 - side].place == *data)
        };
        let sides = [(0, 0), (0, 1), (1, 0), (1, 1)].into_iter().find_map(|(of_p, of_q)| {
            let ([a, cos], [b, sin]) = (
                [1 - of_p, of_p].map(|side| &p.factors[side].place),
                [1 - of_q, of_q].map(|side| &q.factors[side].place),
            );
            (a.0 == b.0 && a.1.modes() == b.1.modes() && a.1.offset != b.1.offset && cos != sin && cos.0 != a.0)
                .then_some(())?;
            let others = table_side(&r, b, cos)
                .zip(table_side(&s, a, sin))
                .or_else(|| table_side(&r, a, sin).zip(table_side(&s, b, cos)))?;
            Some([of_p, of_q, others.0, others.1])
        })?;
        [p, q, r, s].iter().zip(sides).for_each(|(summand, side)| self.note_table(summand, side));
        Some(pair)
    }

    /// `x·cos + concat(−b, a)·sin`
    fn joined_first(&mut self, pair: NodeId, axis: usize) -> Option<NodeId> {
        let (scene, graph) = (self.scene, self.scene.graph);
        self.members.clear();
        let root = scene.next_work(scene.next_work(pair)?.0)?.0;
        let (halves, strides) = (&graph[pair].operands, row_major_strides(&graph[pair].ty.shape));
        let shape = &graph[halves[0]].ty.shape;
        let mut signs = [false; 2];
        for half in 0..2 {
            // In each half of the result, the plain term has the elements that the other half of `pair` has.
            let summands =
                self.summands(root, Layout::strided((half * shape[axis]) as i64 * strides[axis], shape, &strides))?;
            let moved = self.factor(halves[1 - half], scene.whole(halves[0]));
            let side_of = |summand: &Summand, is_it: &dyn Fn(&Factor) -> bool| summand.factors.iter().position(is_it);
            let (plain, side) = (0..2)
                .find_map(|which| Some((which, side_of(&summands[which], &|factor| factor.place == moved.place)?)))?;
            let turned = side_of(&summands[1 - plain], &|factor| factor.place.0 == pair)?;
            self.note_table(&summands[plain], 1 - side);
            self.note_table(&summands[1 - plain], 1 - turned);
            signs[half] = moved.is_negated;
        }
        (signs[0] != signs[1] && scene.count(root) == scene.count(pair)).then_some(root)
    }
}
