//! The part of the walk that only recording has: steps, and what stands in for an op that has no mapping.

use std::rc::Rc;

use unlower_ir::{DYNAMIC, OpId, Type, TypeId, ValueId};
use unlower_tensor::{Class, Dtype, Error, NodeId, Result, Ty, Value};

use crate::entry::Unmapped;
use crate::item::Item;
use crate::memory::Buffer;
use crate::site::Rule;
use crate::walk::{DEEPEST, Site};

/// One op as it was met while recording. An op of a function is met once for each call.
#[derive(Clone, Debug)]
pub struct Step {
    /// Which.
    pub op: OpId,
    /// The number of the step that called or holds it, which is lower. A function's is its own.
    pub parent: u32,
    /// The node of its first result.
    pub result: Option<NodeId>,
    /// Its own arithmetic, without that of the steps inside it.
    pub flops: u64,
    /// The size of its operands and results.
    pub bytes: u64,
}

impl<'t> Site<'t> {
    /// Runs `work` as a new step, for the current op.
    pub(crate) fn in_step<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (outer, number) = (self.step, self.steps.len() as u32);
        self.charge_flops();
        let parent = if self.depth == 0 { number } else { outer };
        self.steps.push(Step { op: self.op, parent, result: None, flops: 0, bytes: 0 });
        self.step = number;
        self.tracer.set_origin(number);
        let outcome = self.tracer.spend(1).and_then(|()| work(self));
        self.charge_flops();
        self.step = outer;
        self.tracer.set_origin(outer);
        outcome
    }

    #[inline]
    fn charge_flops(&mut self) {
        if let Some(step) = self.steps.get_mut(self.step as usize) {
            step.flops = step.flops.saturating_add(self.tracer.take_flops());
        }
    }

    /// Says how often the steps inside the current one run.
    pub fn set_trips(&mut self, trips: Option<u64>) {
        if self.tracer.is_recording() {
            self.trips.insert(self.step, trips);
        }
    }

    /// An op that cannot be mapped costs only itself.
    pub(crate) fn record(&mut self, rule: Option<Rule>) -> Result<()> {
        let (module, op, step) = (self.module, self.op, self.step as usize);
        match self.apply_remembering(rule) {
            Ok(()) => return Ok(()),
            Err(error) if error.is_out_of_steps() => return Err(error),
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
        self.note_result();
        Ok(())
    }

    /// The size of the op's operands and results.
    fn bytes(&self) -> u64 {
        let (module, op) = (self.module, self.op);
        let mut bytes = 0u64;
        for id in module.operands(op).iter().copied().chain(module.results(op)) {
            let size = |item: &Item<'t>| if let Item::Tensor(value) = item { value.ty().bytes() } else { 0 };
            bytes = bytes.saturating_add(match self.env.get(id) {
                Some(Item::List(items)) if items.len() <= DEEPEST => {
                    items.iter().map(size).fold(0, u64::saturating_add)
                }
                item => item.as_ref().map_or(0, size),
            });
        }
        bytes
    }

    /// Completes the step of an op whose results are bound, and gives its bytes.
    pub(crate) fn note_result(&mut self) -> u64 {
        let (bytes, step) = (self.bytes(), &mut self.steps[self.step as usize]);
        step.bytes = bytes;
        step.result = self.module.results(self.op).next().and_then(|id| self.env.node(id));
        bytes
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
            if let Some(error) = outcome.err().filter(Error::is_out_of_steps) {
                return Err(error);
            }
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
        for item in self.operand_ids().iter().filter_map(|&id| self.env.get(id)) {
            item.visit(tracer, &mut |value| operands.push(value.clone()))?;
            buffers.extend(if let Item::Buffer(buffer) = item { Some(buffer) } else { None });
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
