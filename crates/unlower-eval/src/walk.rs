//! Walks a module's ops in order, and applies each one's rule.

use std::cell::OnceCell;
use std::rc::Rc;

use hashbrown::HashMap;
use unlower_ir::{AttrId, Blob, BlockId, DYNAMIC, Module, OpId, Symbol, ValueId};
use unlower_tensor::{Dtype, Error, Result, Tracer, Ty, Value, ensure};

use crate::bindings::Bindings;
use crate::entry::{Observer, Unmapped};
use crate::item::{Item, dimensions_of, dtype_of};
use crate::last_uses::last_uses;
use crate::recipes::Recipes;
use crate::record::Step;
use crate::site::Rule;
use crate::{Interface, SymbolTable, dialects};

/// Of calls and regions together, and of tuples.
pub(crate) const DEEPEST: usize = 200;
/// What an op costs the evaluator besides its primitives.
const STEPS_PER_OP: u64 = 100;
/// An evaluation may take this many turns, and one more for so many steps of its budget. The steps alone would let an endless
/// loop on scalars run for minutes.
const SPARE_TURNS: u64 = 1 << 16;
const STEPS_PER_TURN: u64 = 40_000;

/// The walk, and the op at which it stands.
pub(crate) struct Site<'t> {
    pub module: &'t Module,
    pub tracer: &'t Tracer,
    pub op: OpId,
    pub(crate) dynamic_size: usize,
    /// Whether a value has been made up with the stand-in for a dynamic size.
    pub(crate) has_dynamic_sizes: bool,
    pub(crate) types: Vec<Option<Option<Rc<Ty>>>>,
    pub(crate) constants: HashMap<(AttrId, Option<OpId>), Value<'t>>,
    /// For the dialects: what each global holds.
    pub globals: HashMap<OpId, Item<'t>>,
    pub(crate) steps: Vec<Step>,
    pub(crate) trips: HashMap<u32, Option<u64>>,
    pub(crate) step: u32,
    pub(crate) unmapped: HashMap<Symbol, Unmapped>,
    /// The innermost op at which evaluation failed.
    pub(crate) failed_at: Option<OpId>,
    pub(crate) observer: Option<Observer<'t>>,
    /// How many loops the walk is in whose bodies are recorded once for all their turns.
    pub open_loops: usize,
    /// Each call of a local ONNX function that the walk is in, and that function; the outermost first.
    pub onnx_calls: Vec<(OpId, OpId)>,
    pub(crate) recipes: Recipes,
    pub(crate) env: Bindings<'t>,
    rules: Vec<Option<Option<Rule>>>,
    symbols: OnceCell<SymbolTable<'t>>,
    resources: OnceCell<HashMap<Symbol, &'t Blob>>,
    interfaces: HashMap<OpId, Interface>,
    /// While evaluating, by op: the values that nothing needs after it.
    last_uses: HashMap<OpId, Vec<ValueId>>,
    calls: Vec<OpId>,
    turns_left: u64,
    pub(crate) depth: usize,
    is_inside_op: bool,
}

enum Exit<'t> {
    Return(Vec<Item<'t>>),
    Jump(u32, Vec<Item<'t>>),
}

impl<'t> Site<'t> {
    pub(crate) fn new(module: &'t Module, tracer: &'t Tracer, dynamic_size: usize) -> Self {
        Self {
            module,
            tracer,
            op: OpId::ROOT,
            dynamic_size,
            has_dynamic_sizes: false,
            types: vec![None; module.context.types().len()],
            constants: HashMap::new(),
            globals: HashMap::new(),
            steps: Vec::new(),
            trips: HashMap::new(),
            step: 0,
            unmapped: HashMap::new(),
            failed_at: None,
            observer: None,
            open_loops: 0,
            onnx_calls: Vec::new(),
            recipes: Recipes::new(),
            env: Bindings::new(tracer, module.values().len()),
            rules: vec![None; module.context.symbol_count()],
            symbols: OnceCell::new(),
            resources: OnceCell::new(),
            interfaces: HashMap::new(),
            last_uses: if tracer.is_recording() { HashMap::new() } else { last_uses(module) },
            calls: Vec::new(),
            turns_left: SPARE_TURNS + tracer.steps_left() / STEPS_PER_TURN,
            depth: 0,
            is_inside_op: false,
        }
    }

    pub fn symbols(&self) -> &SymbolTable<'t> {
        self.symbols.get_or_init(|| SymbolTable::of(self.module))
    }

    pub(crate) fn resource(&self, name: Symbol) -> Option<&'t Blob> {
        self.resources.get_or_init(|| self.module.blobs().collect()).get(&name).copied()
    }

    /// What any value of the module stands for now.
    #[inline]
    pub fn lookup(&self, id: ValueId) -> Result<Item<'t>> {
        self.env.get(id).ok_or_else(|| Error::invalid("a value is used before it is defined"))
    }

    #[inline]
    pub fn bind(&mut self, id: ValueId, item: Item<'t>) {
        self.env.set(id, item);
    }

    pub(crate) fn bind_all(&mut self, ids: impl ExactSizeIterator<Item = ValueId>, items: Vec<Item<'t>>) -> Result<()> {
        ensure(ids.len() == items.len(), "the number of arguments is wrong")?;
        ids.zip(items).for_each(|(id, item)| self.bind(id, item));
        Ok(())
    }

    /// Runs `work` as a part of the current op: the ops that it walks get no steps of their own, fail it if they fail,
    /// and may have other shapes than they declare. So a body for scalars can be applied to whole tensors.
    pub fn within_op<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let was_inside = std::mem::replace(&mut self.is_inside_op, true);
        // An op may apply its body once for each element, so only the turns of one application add up.
        let turns_left = self.turns_left;
        let outcome = work(self);
        (self.is_inside_op, self.turns_left) = (was_inside, turns_left);
        outcome
    }

    pub(crate) fn interface(&mut self, function: OpId) -> Interface {
        self.interfaces.entry(function).or_insert_with(|| Interface::of(self.module, function)).clone()
    }

    /// Counts a call, or a turn of a loop that has no count.
    pub(crate) fn take_turn(&mut self) -> Result<()> {
        if !self.tracer.is_recording() {
            self.turns_left = self.turns_left.checked_sub(1).ok_or(Error::Limit("calls and turns of loops"))?;
        }
        Ok(())
    }

    /// Runs a function or an HLO computation.
    pub fn call(&mut self, function: OpId, arguments: Vec<Item<'t>>) -> Result<Vec<Item<'t>>> {
        if self.tracer.is_recording() && self.calls.contains(&function) {
            return Err(Error::unsupported("recursion"));
        }
        self.take_turn()?;
        let (interface, is_recursive) = (self.interface(function), self.calls.contains(&function));
        // An inner call overwrites the values of the outer one.
        self.tracer.spend(if is_recursive { self.env.value_count() as u64 } else { 0 })?;
        let saved = is_recursive.then(|| self.env.clone());
        self.calls.push(function);
        let results = match self.module.name(function) {
            b"hlo.computation" => self.bind_all(interface.inputs.iter().copied(), arguments).and_then(|()| {
                self.run_region_of(function, 0, Vec::new())?;
                interface.outputs.iter().flatten().map(|&id| self.lookup(id)).collect()
            }),
            _ => self.run_region_of(function, 0, arguments),
        };
        self.calls.pop();
        if let Some(saved) = saved {
            self.env = saved;
        }
        results
    }

    /// Runs one of the current op's regions, and gives the operands of the op that ends it.
    pub fn run_region(&mut self, index: usize, arguments: Vec<Item<'t>>) -> Result<Vec<Item<'t>>> {
        self.run_region_of(self.op, index, arguments)
    }

    pub fn run_region_of(&mut self, op: OpId, index: usize, arguments: Vec<Item<'t>>) -> Result<Vec<Item<'t>>> {
        let blocks = self
            .module
            .regions(op)
            .get(index)
            .filter(|blocks| !blocks.is_empty())
            .ok_or(Error::invalid("it has no body"))?;
        if self.depth >= DEEPEST {
            return Err(Error::Limit("nested calls and regions (200)"));
        }
        self.depth += 1;
        let results = if self.tracer.is_recording() && blocks.len() > 1 {
            self.record_blocks(blocks, arguments)
        } else {
            self.follow_blocks(blocks, arguments)
        };
        self.depth -= 1;
        results
    }

    fn follow_blocks(&mut self, blocks: &[BlockId], arguments: Vec<Item<'t>>) -> Result<Vec<Item<'t>>> {
        let mut exit = Exit::Jump(0, arguments);
        loop {
            match exit {
                Exit::Return(results) => return Ok(results),
                Exit::Jump(number, arguments) => {
                    let block = *blocks.get(number as usize).ok_or(Error::invalid("it branches to no block"))?;
                    exit = self.run_block(block, arguments)?;
                    if matches!(exit, Exit::Jump(next, _) if next <= number) {
                        self.take_turn()?;
                    }
                }
            }
        }
    }

    /// Each block once, with nothing known about its arguments.
    fn record_blocks(&mut self, blocks: &[BlockId], arguments: Vec<Item<'t>>) -> Result<Vec<Item<'t>>> {
        self.set_trips(None);
        self.open_loops += 1;
        let (mut first, mut returns) = (Some(arguments), Vec::new());
        let outcome = blocks.iter().try_for_each(|&block| {
            let arguments = first.take().map_or_else(|| self.inputs(self.module.arguments(block)), Ok)?;
            if let Exit::Return(results) = self.run_block(block, arguments)? {
                returns.push(results);
            }
            Ok(())
        });
        self.open_loops -= 1;
        outcome.and_then(|()| self.merge(&returns))
    }

    fn run_block(&mut self, block: BlockId, arguments: Vec<Item<'t>>) -> Result<Exit<'t>> {
        let module = self.module;
        self.tracer.spend(1)?;
        self.bind_all(module.arguments(block), arguments)?;
        let mut ops = module.children(block).peekable();
        while let Some(op) = ops.next() {
            if ops.peek().is_none()
                && let Some(exit) = self.exit(op)?
            {
                return Ok(exit);
            }
            self.run_op(op)?;
        }
        Ok(Exit::Return(Vec::new()))
    }

    /// `None` unless `op` ends its block.
    fn exit(&mut self, op: OpId) -> Result<Option<Exit<'t>>> {
        let (module, name) = (self.module, self.module.name(op));
        if !module.successors(op).is_empty() {
            if self.tracer.is_recording() {
                return Ok(Some(Exit::Jump(u32::MAX, Vec::new())));
            }
            let outer = std::mem::replace(&mut self.op, op);
            let choice = if let Some(Rule::Branch(choose)) = self.rule(op) {
                choose(self)
            } else {
                Err(Error::unsupported("this op"))
            };
            self.op = outer;
            let (index, arguments) = choice.inspect_err(|_| _ = self.failed_at.get_or_insert(op))?;
            return Ok(Some(Exit::Jump(module.successors(op).get(index).copied().unwrap_or(u32::MAX), arguments)));
        }
        let is_return =
            [&b"return"[..], b"Return", b"yield", b"Yield", b".condition"].iter().any(|ending| name.ends_with(ending));
        let results = || module.operands(op).iter().map(|&id| self.lookup(id)).collect::<Result<_>>().map(Exit::Return);
        (is_return && module.results(op).len() == 0).then(results).transpose()
    }

    /// `None` if the op has no mapping.
    #[inline]
    pub fn rule(&mut self, op: OpId) -> Option<Rule> {
        let name = self.module[op].name;
        *self.rules[name.index()].get_or_insert_with(|| {
            dialects::onnx::rule_of_model(self.module, op, self.tracer.is_recording())
                .or_else(|| dialects::rule(str::from_utf8(&self.module.context[name]).ok()?))
        })
    }

    /// Binds the results of `op`, whose operands are bound.
    pub fn run_op(&mut self, op: OpId) -> Result<()> {
        let rule = self.rule(op);
        if matches!(rule, Some(Rule::Skip)) {
            return Ok(());
        }
        let outer = std::mem::replace(&mut self.op, op);
        let outcome = match self.tracer.is_recording() {
            true if self.is_inside_op => self.apply(rule),
            true => self.in_step(|site| site.record(rule)),
            false => self.evaluate(rule).inspect_err(|_| _ = self.failed_at.get_or_insert(op)),
        };
        self.op = outer;
        outcome
    }

    fn evaluate(&mut self, rule: Option<Rule>) -> Result<()> {
        self.tracer.spend(STEPS_PER_OP)?;
        self.apply(rule)?;
        if let Some(observer) = self.observer.as_mut().filter(|_| !self.is_inside_op) {
            for id in self.module.results(self.op) {
                if let Some(Item::Tensor(value)) = self.env.get(id) {
                    value.tensor().into_iter().for_each(|tensor| observer(self.op, id, tensor));
                }
            }
        }
        // A body that is a part of an op may be walked in any order.
        let dead = self.last_uses.get(&self.op).filter(|_| !self.is_inside_op);
        dead.into_iter().flatten().for_each(|&id| self.env.forget(id));
        Ok(())
    }

    pub(crate) fn apply(&mut self, rule: Option<Rule>) -> Result<()> {
        let mut ids = self.module.results(self.op);
        let results = match rule {
            Some(Rule::Unary(op)) => self.operand(0)?.unary(op),
            Some(Rule::Binary(op)) => self.operand(0)?.binary(op, self.operand(1)?),
            Some(Rule::One(map)) => map(self),
            Some(Rule::Opaque(class)) if self.tracer.is_recording() => {
                let results = self.opaque_results(class)?;
                return self.bind_all(ids, results);
            }
            Some(Rule::Many(map)) => {
                let results = map(self)?;
                ensure(results.len() >= ids.len(), "it has too many results")?;
                return ids.zip(results).try_for_each(|(id, item)| self.bind_checked(id, item));
            }
            _ => Err(Error::unsupported("this op")),
        };
        let (value, id) =
            (results?, ids.next().filter(|_| ids.len() == 0).ok_or(Error::invalid("it should have one result"))?);
        self.bind_checked(id, Item::Tensor(value))
    }

    /// A mapping that is wrong about a type is likely wrong about more.
    #[inline]
    pub(crate) fn bind_checked(&mut self, id: ValueId, item: Item<'t>) -> Result<()> {
        let (context, ty) = (&self.module.context, self.module[id].ty);
        if let Item::Tensor(value) = &item
            && self.concrete(ty).is_none_or(|declared| declared != *value.ty())
        {
            let fits = |(&declared, &size): (&i64, &usize)| declared == DYNAMIC || declared == size as i64;
            let shape_fits = dimensions_of(context, ty)
                .is_none_or(|sizes| sizes.len() == value.rank() && sizes.iter().zip(value.shape()).all(fits));
            if !(shape_fits || self.is_inside_op) || ![value.dtype(), Dtype::UNKNOWN].contains(&dtype_of(context, ty)) {
                return Err(Error::invalid(format!("it gives {}, which is not its declared type", value.ty())));
            }
        }
        self.bind(id, item);
        Ok(())
    }
}
