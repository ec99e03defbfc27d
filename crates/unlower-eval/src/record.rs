//! The part of the walk that only recording has: steps, and what stands in for an op that has no mapping.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use hashbrown::HashMap;
use smallvec::SmallVec;
use unlower_ir::{AttrId, BlockId, DYNAMIC, OpId, Symbol, Type, TypeId, ValueId};
use unlower_tensor::{Class, Dtype, Error, NodeId, Recipe, Result, Ty, Value};

use crate::entry::Unmapped;
use crate::item::Item;
use crate::memory::Buffer;
use crate::site::Rule;
use crate::walk::{DEEPEST, Site};

const MOST_RECIPES: usize = 1 << 14;

/// One op as it was met while recording. An op of a function is met once for each call.
#[derive(Clone, Debug)]
pub struct Step {
    /// Which.
    pub op: OpId,
    /// The number of the step that called or holds it, which is lower. A function's is its own.
    pub parent: u32,
    /// The node of its first result.
    pub result: Option<NodeId>,
    /// How often the steps inside it run each time that it does. `None` if that is not known.
    pub trips: Option<u64>,
    /// Its own arithmetic, without that of the steps inside it.
    pub flops: u64,
    /// The size of its operands and results.
    pub bytes: u64,
}

#[derive(PartialEq, Eq)]
pub(crate) struct Situation {
    op: (Symbol, AttrId, AttrId),
    result: TypeId,
    /// For a region that only applies one op to its two arguments, as most reductions' do: that op, and the type of all three.
    body: Option<((Symbol, AttrId, AttrId), TypeId)>,
    operands: [Option<Operand>; 3],
    is_in_loop: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Operand {
    ty: *const Ty,
    declared: TypeId,
    /// The first operand that is the same node.
    first_use: u8,
    /// If it is uniform. It is left 0 unless the op has a body, whose starting value matters.
    word: Option<u64>,
}

impl Hash for Situation {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let types = self.operands.iter().flatten().fold(0usize, |total, operand| {
            total.rotate_left(21) ^ operand.ty.addr() ^ operand.word.unwrap_or(0) as usize
        });
        (self.op, self.result, types).hash(state);
    }
}

/// Each with the op's bytes. `None` where the mapping depends on more than the situation.
pub(crate) type Recipes = HashMap<Situation, Option<(Recipe, u64)>>;

impl<'t> Site<'t> {
    /// Runs `work` as a new step, for the current op.
    pub(crate) fn in_step<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (outer, number) = (self.step, self.steps.len() as u32);
        self.charge_flops();
        let parent = if self.depth == 0 { number } else { outer };
        self.steps.push(Step { op: self.op, parent, result: None, trips: Some(1), flops: 0, bytes: 0 });
        self.step = number;
        self.tracer.set_origin(number);
        let outcome = self.tracer.spend(1).and_then(|()| work(self));
        self.charge_flops();
        self.step = outer;
        self.tracer.set_origin(outer);
        outcome
    }

    fn charge_flops(&mut self) {
        if let Some(step) = self.steps.get_mut(self.step as usize) {
            step.flops = step.flops.saturating_add(self.tracer.take_flops());
        }
    }

    /// Says how often the steps inside the current one run.
    pub fn set_trips(&mut self, trips: Option<u64>) {
        self.steps.get_mut(self.step as usize).into_iter().for_each(|step| step.trips = trips);
    }

    /// An op that cannot be mapped costs only itself.
    pub(crate) fn record(&mut self, rule: Option<Rule>) -> Result<()> {
        let (module, op, step) = (self.module, self.op, self.step as usize);
        match self.apply_remembering(rule) {
            Ok(()) => return Ok(()),
            Err(Error::Limit("steps")) => return Err(Error::Limit("steps")),
            Err(reason) => {
                self.tracer.take_flops();
                self.steps[step].flops = 0;
                let has_rule = rule.is_some();
                self.unmapped
                    .entry(module[op].name)
                    .or_insert(Unmapped { first: op, count: 0, has_rule, reason })
                    .count += 1;
                if self.steps.len() == step + 1 {
                    self.record_unknown_regions()?;
                }
                let results = self.opaque_results(Class::Unknown)?;
                self.bind_all(module.results(op), results)?;
            }
        }
        self.note_result(self.bytes());
        Ok(())
    }

    /// The size of the op's operands and results.
    fn bytes(&self) -> u64 {
        let (module, op) = (self.module, self.op);
        let mut bytes = 0u64;
        for id in module.operands(op).iter().copied().chain(module.results(op)) {
            let size = |item: &Item<'t>| if let Item::Tensor(value) = item { value.ty().bytes() } else { 0 };
            bytes = bytes.saturating_add(match &self.env[id.index()] {
                Some(Item::List(items)) if items.len() <= DEEPEST => {
                    items.iter().map(size).fold(0, u64::saturating_add)
                }
                item => item.as_ref().map_or(0, size),
            });
        }
        bytes
    }

    fn note_result(&mut self, bytes: u64) {
        let step = &mut self.steps[self.step as usize];
        step.bytes = bytes;
        if let Some(Some(Item::Tensor(value))) = self.module.results(self.op).next().map(|id| &self.env[id.index()]) {
            step.result = value.node();
        }
    }

    /// Large modules have few kinds of op and of type, so most ops repeat what an earlier one did.
    fn apply_remembering(&mut self, rule: Option<Rule>) -> Result<()> {
        let (tracer, situation) = (self.tracer, self.situation());
        let known = situation.as_ref().map(|(situation, ..)| self.recipes.get(situation));
        if let (Some(Some(Some((recipe, bytes)))), Some((_, operands, result))) = (known, &situation) {
            let (value, step) =
                (tracer.follow(recipe, operands)?.ok_or(Error::NotKnown)?, &mut self.steps[self.step as usize]);
            (step.bytes, step.result) = (*bytes, value.node());
            self.bind(*result, value.into());
            return Ok(());
        }
        let is_new = matches!(known, Some(None)) && self.recipes.len() < MOST_RECIPES;
        // Other rules may call functions, or give lists.
        let is_plain = |situation: &Situation| {
            situation.body.is_some() || matches!(rule, Some(Rule::Unary(_) | Rule::Binary(_) | Rule::One(_)))
        };
        match situation.filter(|(situation, ..)| is_new && is_plain(situation)) {
            Some((situation, operands, result)) => {
                let steps = self.steps.len();
                let (_, recipe) = tracer.learn(&operands, situation.body.is_some(), || {
                    self.apply(rule).and_then(|()| self.lookup(result)?.value())
                })?;
                self.recipes.insert(
                    situation,
                    recipe.filter(|_| self.steps.len() == steps).map(|recipe| (recipe, self.bytes())),
                );
            }
            None => self.apply(rule)?,
        }
        self.note_result(self.bytes());
        Ok(())
    }

    /// See [`Situation::body`].
    fn plain_body(&self, blocks: &[BlockId]) -> Option<((Symbol, AttrId, AttrId), TypeId)> {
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
        is_plain.then_some(((module[op].name, module[op].properties, module[op].attributes), module[result].ty))
    }

    /// For an op with a few tensors as operands, one result and no region but a plain one: all that its mapping may depend on without
    /// looking at the graph. Also gives its operands and its result.
    fn situation(&self) -> Option<(Situation, SmallVec<[NodeId; 4]>, ValueId)> {
        let (module, op, ids) = (self.module, &self.module[self.op], self.operand_ids());
        let result =
            module.results(self.op).next().filter(|_| self.result_count() == 1 && (1..=3).contains(&ids.len()))?;
        let body = match module.regions(self.op) {
            _ if !self.onnx_calls.is_empty() => return None,
            [] => None,
            [region] if matches!(module.context[module[result].ty], Type::Tensor { shape: Some(_), .. }) => {
                Some(self.plain_body(region)?)
            }
            _ => return None,
        };
        let (mut operands, mut nodes) = ([None; 3], SmallVec::new());
        for (slot, &id) in operands.iter_mut().zip(ids) {
            let Some(Item::Tensor(value)) = &self.env[id.index()] else { return None };
            nodes.push(value.node()?);
            let first_use = nodes.iter().position(|node| Some(node) == nodes.last())? as u8;
            let word = value.uniform_word().map(|word| if body.is_some() { word } else { 0 });
            *slot = Some(Operand { ty: Rc::as_ptr(value.ty()), declared: module[id].ty, first_use, word });
        }
        let is_in_loop = self.open_loops > 0;
        Some((
            Situation {
                op: (op.name, op.properties, op.attributes),
                result: module[result].ty,
                body,
                operands,
                is_in_loop,
            },
            nodes,
            result,
        ))
    }

    /// What is inside an op is worth recognising even if the op is not known.
    fn record_unknown_regions(&mut self) -> Result<()> {
        for (index, blocks) in self.module.regions(self.op).iter().enumerate().filter(|(_, blocks)| !blocks.is_empty())
        {
            let arguments = self.inputs(self.module.arguments(blocks[0]))?;
            self.open_loops += 1;
            let outcome = self.run_region(index, arguments);
            self.open_loops -= 1;
            self.set_trips(None);
            outcome
                .map(drop)
                .or_else(|error| if matches!(error, Error::Limit("steps")) { Err(error) } else { Ok(()) })?;
        }
        Ok(())
    }

    pub(crate) fn inputs(&mut self, ids: impl Iterator<Item = ValueId>) -> Result<Vec<Item<'t>>> {
        let tracer = self.tracer;
        ids.map(|id| self.make_item(self.module[id].ty, 0, &mut |ty| tracer.input(ty))).collect()
    }

    /// Results of the declared types, which depend on all the operands. Buffers among those may have been written.
    pub(crate) fn opaque_results(&mut self, class: Class) -> Result<Vec<Item<'t>>> {
        let (tracer, mut operands, mut buffers) = (self.tracer, Vec::new(), Vec::new());
        for item in self.operand_ids().iter().filter_map(|id| self.env[id.index()].as_ref()) {
            item.visit(tracer, &mut |value| operands.push(value.clone()))?;
            buffers.extend(if let Item::Buffer(buffer) = item { Some(Rc::clone(buffer)) } else { None });
        }
        let operands: Vec<&Value<'t>> = operands.iter().collect();
        buffers.iter().try_for_each(|buffer| buffer.clobber(&operands))?;
        let mut make = |ty| tracer.opaque(class, &operands, ty);
        // An op with no result is there for its effect, so its operands are needed.
        if self.result_count() == 0 && buffers.is_empty() && !operands.is_empty() {
            make(Ty::new(Dtype::UNKNOWN, &[])?)?;
        }
        self.module.results(self.op).map(|id| self.make_item(self.module[id].ty, 0, &mut make)).collect()
    }

    /// An item of a declared type, with `make` for each tensor in it.
    pub(crate) fn make_item(
        &mut self,
        ty: TypeId,
        depth: usize,
        make: &mut dyn FnMut(Rc<Ty>) -> Result<Value<'t>>,
    ) -> Result<Item<'t>> {
        let context = &self.module.context;
        self.tracer.spend(1)?;
        Ok(match (&context[context.plain_type(ty)], self.concrete(ty)) {
            (Type::Tuple(parts), _) if depth < DEEPEST => {
                Item::List(parts.iter().map(|&part| self.make_item(part, depth + 1, make)).collect::<Result<_>>()?)
            }
            (Type::None, _) => Item::Nothing,
            (declared, Some(concrete)) => {
                self.has_dynamic_sizes |= declared.shape().is_some_and(|shape| shape.contains(&DYNAMIC));
                let value = make(concrete)?;
                if matches!(declared, Type::MemRef { .. }) {
                    Item::Buffer(Buffer::holding(value))
                } else {
                    Item::Tensor(value)
                }
            }
            (_, None) if self.tracer.is_recording() => Item::Unshaped(make(Ty::new(Dtype::UNKNOWN, &[])?)?),
            (_, None) => {
                return Err(Error::unsupported("an input that is no tensor of a known rank and at most 2^52 elements"));
            }
        })
    }
}
