//! Recording and evaluating whole functions.

use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use unlower_ir::{Module, OpId, ValueId};
use unlower_tensor::{Error, Graph, NodeId, Result, Tensor, Tracer, Ty, ensure};

use crate::item::Item;
use crate::record::Step;
use crate::walk::Site;
use crate::{SymbolTable, functions, is_entry_point};

/// Calls are recorded each time that they are made, so a recording may be larger than its module: by this many steps
/// for each op, and so many more.
const RECORDED_STEPS_PER_OP: u64 = 24;
const SPARE_RECORDED_STEPS: u64 = 2_000_000;

/// A module in tensor primitives, with its calls inlined. A node's origin is the number of a step.
pub struct Recording {
    /// What the entry points compute.
    pub graph: Graph,
    /// In the order of execution.
    pub steps: Vec<Step>,
    /// For each step that is a loop or a branch: how often the steps inside it run each time that it does, if that is known.
    pub trips: HashMap<u32, Option<u64>>,
    /// What the entry points return.
    pub outputs: Vec<NodeId>,
    /// The kinds of op that are opaque in the graph, in the module's order.
    pub unmapped: Vec<Unmapped>,
    /// Why it ends early, if it does.
    pub failure: Option<Failure>,
    /// Whether the stand-in for dynamic sizes was used.
    pub has_dynamic_sizes: bool,
}

impl Recording {
    /// How often the steps inside `step` run each time that it does. `None` if that is not known.
    pub fn trips_of(&self, step: u32) -> Option<u64> {
        self.trips.get(&step).copied().unwrap_or(Some(1))
    }
}

/// One kind of op that could not be mapped.
#[derive(Clone, Debug)]
pub struct Unmapped {
    /// The first of them.
    pub first: OpId,
    /// How many there were.
    pub count: usize,
    /// Whether other uses of the op can be mapped.
    pub has_rule: bool,
    /// Why the first could not.
    pub reason: Error,
}

/// Why a function could not be followed to its end.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The op at which it stopped.
    pub op: OpId,
    /// Why.
    pub reason: Error,
}

/// Sees each tensor that an op gives, in the order of execution.
pub type Observer<'a> = Box<dyn FnMut(OpId, ValueId, &Tensor) + 'a>;

/// The public functions that no other calls; failing that, the private ones; failing that, the module, whose ops
/// then stand loose in it.
pub fn entry_points(module: &Module) -> Vec<OpId> {
    let mut found = functions(module);
    if found.iter().any(|&function| is_entry_point(module, function)) {
        found.retain(|&function| is_entry_point(module, function));
    }
    if found.len() > 1 {
        let symbols = SymbolTable::of(module);
        let called: HashSet<OpId> = module.ops().filter_map(|op| symbols.callee(op)).collect();
        if found.iter().any(|function| !called.contains(function)) {
            found.retain(|function| !called.contains(function));
        }
    }
    let has_ops = module.regions(OpId::ROOT).first().is_some_and(|blocks| !blocks.is_empty());
    if found.is_empty() && has_ops { vec![OpId::ROOT] } else { found }
}

/// Records `functions`, with `dynamic_size` for each size that the module leaves open.
pub fn record(module: &Module, functions: &[OpId], dynamic_size: usize) -> Recording {
    let tracer = Tracer::recording(RECORDED_STEPS_PER_OP * module.ops().len() as u64 + SPARE_RECORDED_STEPS);
    let (mut site, mut outputs) = (Site::new(module, &tracer, dynamic_size), Vec::new());
    site.steps.reserve(module.ops().len());
    tracer.reserve(module.ops().len());
    let mut failure = None;
    for &function in functions {
        site.op = function;
        let outcome = site.in_step(|site| {
            let inputs = site.interface(function).inputs;
            let arguments = site.inputs(inputs.iter().copied())?;
            run(site, function, arguments, &mut |value| outputs.extend(value.node()))
        });
        failure = failure.or(outcome.err().map(|reason| Failure { op: function, reason }));
    }
    let mut unmapped: Vec<Unmapped> = site.unmapped.drain().map(|(_, unmapped)| unmapped).collect();
    unmapped.sort_by_key(|unmapped| unmapped.first);
    let (steps, trips) = (std::mem::take(&mut site.steps), std::mem::take(&mut site.trips));
    let has_dynamic_sizes = site.has_dynamic_sizes;
    drop(site);
    Recording { graph: tracer.into_graph(), steps, trips, outputs, unmapped, failure, has_dynamic_sizes }
}

/// Gives `output` the function's results, and then what its buffer arguments hold.
fn run<'t>(
    site: &mut Site<'t>,
    function: OpId,
    arguments: Vec<Item<'t>>,
    output: &mut impl FnMut(&unlower_tensor::Value<'t>),
) -> Result<()> {
    let buffers: Vec<Item<'t>> =
        arguments.iter().filter(|argument| matches!(argument, Item::Buffer(_))).cloned().collect();
    let results = site.call(function, arguments)?;
    results.iter().chain(&buffers).try_for_each(|item| item.visit(site.tracer, output))
}

/// The type of each tensor that `function` takes, with tuples flattened.
pub fn input_types(module: &Module, function: OpId, dynamic_size: usize) -> Result<Vec<Rc<Ty>>> {
    let (tracer, mut types) = (Tracer::recording(SPARE_RECORDED_STEPS), Vec::new());
    let mut site = Site::new(module, &tracer, dynamic_size);
    for &id in site.interface(function).inputs.iter() {
        site.make_item(module[id].ty, 0, &mut |ty| {
            tracer.input(ty).inspect(|value| types.push(Rc::clone(value.ty())))
        })?;
    }
    Ok(types)
}

/// Runs `function` within a budget of `steps`. It gives the results, with tuples flattened, and then what each buffer
/// argument holds.
pub fn evaluate(
    module: &Module,
    function: OpId,
    inputs: &[Tensor],
    steps: u64,
    observer: Option<Observer<'_>>,
) -> std::result::Result<Vec<Tensor>, Failure> {
    let (tracer, mut outputs, mut inputs) = (Tracer::evaluating(steps), Vec::new(), inputs.iter());
    let mut site = Site::new(module, &tracer, 1);
    site.observer = observer.map(|observer| -> Observer<'_> { observer });
    let mut next = |declared: Rc<Ty>| {
        let input = inputs.next().ok_or(Error::invalid("it takes more inputs"))?;
        ensure(
            input.ty().dtype == declared.dtype && input.ty().shape.len() == declared.shape.len(),
            "an input is not of its type",
        )?;
        tracer.tensor(input.clone())
    };
    let arguments: Result<Vec<_>> =
        site.interface(function).inputs.iter().map(|&id| site.make_item(module[id].ty, 0, &mut next)).collect();
    let outcome = arguments.and_then(|arguments| {
        ensure(inputs.len() == 0, "it takes fewer inputs")?;
        run(&mut site, function, arguments, &mut |value| outputs.extend(value.tensor().cloned()))
    });
    outcome.map(|()| outputs).map_err(|reason| Failure { op: site.failed_at.unwrap_or(function), reason })
}
