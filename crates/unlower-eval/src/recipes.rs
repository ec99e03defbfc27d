//! Large modules have few kinds of op and of type, so most ops repeat what an earlier one recorded.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use hashbrown::HashMap;
use smallvec::SmallVec;
use unlower_ir::{AttrId, BlockId, OpId, Symbol, Type, TypeId, ValueId};
use unlower_tensor::{Error, NodeId, Primitive, Recipe, Result, Ty};

use crate::site::Rule;
use crate::walk::Site;

const MOST_RECIPES: usize = 1 << 14;
const MOST_OPERANDS: usize = 3;

/// Each with the op's bytes. `None` where the mapping depends on more than the situation.
pub(crate) type Recipes = HashMap<Situation, Option<(Recipe, u64)>>;

/// An op's name, properties and other attributes.
type Kind = (Symbol, AttrId, AttrId);

/// All that an op's mapping may depend on without looking at the graph.
#[derive(PartialEq, Eq)]
pub(crate) struct Situation {
    op: Kind,
    result: TypeId,
    /// For a region that only applies one op to its two arguments, as most reductions' do: that op, and the type of all three.
    body: Option<(Kind, TypeId)>,
    operands: [Operand; MOST_OPERANDS],
    is_in_loop: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Operand {
    ty: *const Ty,
    declared: TypeId,
    /// The first operand that is the same node.
    first_use: u8,
    is_uniform: bool,
    /// What a uniform one holds. It is left 0 unless the op has a body, whose starting value matters.
    word: u64,
}

impl Operand {
    const ABSENT: Self =
        Self { ty: std::ptr::null(), declared: TypeId::UNKNOWN, first_use: 0, is_uniform: false, word: 0 };
}

impl Hash for Situation {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let (name, properties, attributes) = self.op;
        let ids = [name.index(), properties.index(), attributes.index(), self.result.index()];
        let operands = self.operands.iter().map(|operand| operand.ty.addr() as u64 ^ operand.word);
        state.write_u64(ids.iter().fold(0, |all, &id| all.rotate_left(16) ^ id as u64));
        state.write_u64(operands.fold(0, |all, operand| all.rotate_left(21) ^ operand));
    }
}

impl Site<'_> {
    /// Applies `rule` to the current op, or follows the recipe of an earlier op in the same situation.
    pub(crate) fn apply_remembering(&mut self, rule: Option<Rule>) -> Result<()> {
        let (tracer, mut operands) = (self.tracer, SmallVec::new());
        let Some((situation, result)) = self.situation(&mut operands) else { return self.apply_anew(rule) };
        let known = self.recipes.get(&situation);
        if let Some(Some((recipe, bytes))) = known {
            let node = tracer.follow(recipe, &operands)?.ok_or(Error::NotKnown)?;
            let step = &mut self.steps[self.step as usize];
            (step.bytes, step.result) = (*bytes, Some(node));
            self.env.set_node(result, node);
            return Ok(());
        }
        // Other rules may call functions, or give lists.
        let has_body = situation.body.is_some();
        let is_plain = has_body || matches!(rule, Some(Rule::Unary(_) | Rule::Binary(_) | Rule::One(_)));
        if known.is_some() || !is_plain || self.recipes.len() >= MOST_RECIPES {
            return self.apply_anew(rule);
        }
        let steps = self.steps.len();
        let (_, recipe) =
            tracer.learn(&operands, has_body, || self.apply(rule).and_then(|()| self.lookup(result)?.value()))?;
        let bytes = self.note_result();
        self.recipes.insert(situation, recipe.filter(|_| self.steps.len() == steps).map(|recipe| (recipe, bytes)));
        Ok(())
    }

    fn apply_anew(&mut self, rule: Option<Rule>) -> Result<()> {
        self.apply(rule).map(|()| _ = self.note_result())
    }

    fn kind(&self, op: OpId) -> Kind {
        let op = &self.module[op];
        (op.name, op.properties, op.attributes)
    }

    /// See [`Situation::body`].
    fn plain_body(&self, blocks: &[BlockId]) -> Option<(Kind, TypeId)> {
        let (module, &[block]) = (self.module, blocks) else { return None };
        let mut ops = module.children(block);
        let (Some(op), Some(exit), None) = (ops.next(), ops.next(), ops.next()) else { return None };
        let (&[first, second], &[result]) = (module.operands(op), module.operands(exit)) else { return None };
        let is_wired = module.arguments(block).eq([first, second])
            && module.results(op).eq([result])
            && module.name(exit).ends_with(b".return");
        let is_plain = is_wired
            && module.regions(op).is_empty()
            && [first, second].iter().all(|&id| module[id].ty == module[result].ty);
        is_plain.then_some((self.kind(op), module[result].ty))
    }

    /// For an op with a few tensors as operands, one result and no region but a plain one. It also gives that result,
    /// and fills `nodes` with the operands.
    #[inline(always)]
    fn situation(&self, nodes: &mut SmallVec<[NodeId; 4]>) -> Option<(Situation, ValueId)> {
        let (module, ids, mut results) = (self.module, self.operand_ids(), self.module.results(self.op));
        let is_simple = results.len() == 1 && (1..=MOST_OPERANDS).contains(&ids.len()) && self.onnx_calls.is_empty();
        let result = results.next().filter(|_| is_simple)?;
        let gives_tensor = || {
            matches!(module.context[module.context.plain_type(module[result].ty)], Type::Tensor { shape: Some(_), .. })
        };
        let body = match module.regions(self.op) {
            [] => None,
            [region] if gives_tensor() => Some(self.plain_body(region)?),
            _ => return None,
        };
        let (graph, mut operands) = (self.tracer.graph()?, [Operand::ABSENT; MOST_OPERANDS]);
        for (slot, &id) in operands.iter_mut().zip(ids) {
            let node = self.env.node(id)?;
            let word = if let Primitive::Fill(word) = graph[node].primitive { Some(word) } else { None };
            *slot = Operand {
                ty: Rc::as_ptr(&graph[node].ty),
                declared: module[id].ty,
                first_use: nodes.iter().position(|&earlier| earlier == node).unwrap_or(nodes.len()) as u8,
                is_uniform: word.is_some(),
                word: word.filter(|_| body.is_some()).unwrap_or(0),
            };
            nodes.push(node);
        }
        let is_in_loop = self.open_loops > 0;
        Some((Situation { op: self.kind(self.op), result: module[result].ty, body, operands, is_in_loop }, result))
    }
}
