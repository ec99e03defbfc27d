//! The whole work, from an app to its operators and its network.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicU64;

use unlower_ir::Module;
use unlower_webgpu::{App, Problem};

use crate::element::Element;
use crate::kernel::lift_all;
use crate::launches::Launches;
use crate::limits::DISPATCHES;
use crate::network::{self, Assembly, Check, Network, Origin, Purpose, Step};
use crate::{Agreement, Operator, Progress, Refusal, lone, operators, problems};

/// What an app's kernels compute.
pub struct Recognition {
    /// The outermost ones, in the order in which they end. Each dispatch that was looked at is in at least one.
    pub operators: Vec<Operator>,
    /// By dispatch, for those that were looked at.
    pub kernels: Vec<Kernel>,
    /// What is wrong with the kernels.
    pub problems: Vec<Problem>,
    /// What was left out, a sentence each.
    pub limitations: Vec<String>,
    /// The uploads that seem to be inputs, and not weights.
    pub inputs: Vec<usize>,
    /// All that is understood, as ONNX operators. What an unknown kernel writes is an input.
    pub module: Module,
    network: Network,
}

/// What one dispatch was found to do.
#[derive(Clone, Debug, Default)]
pub struct Kernel {
    /// Why it is not understood, or a part of it is not.
    pub unknown: Option<String>,
    /// Whether sizes, uniforms or the grid had to be made up. The rest is then empty.
    pub is_assumed: bool,
    /// What it really reads.
    pub reads: Vec<Access>,
    /// What it really writes.
    pub writes: Vec<Access>,
    /// The part of its first output that one workgroup writes, along each axis.
    pub tile: Vec<usize>,
    /// How many workgroups were traced, unless all were.
    pub sampled_workgroups: Option<u64>,
    /// The result of its trials.
    pub agreement: Agreement,
}

/// A tensor in a binding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Access {
    /// The dispatch that has the binding: this one, or an earlier one that it is fused with.
    pub dispatch: usize,
    /// An index into that dispatch's bindings.
    pub binding: usize,
    /// Such as `f32` or `u4`.
    pub element: String,
    /// The axes that the kernel tells apart, the outermost in memory first.
    pub shape: Vec<usize>,
    /// From the binding's start.
    pub bytes: std::ops::Range<u64>,
}

/// A network to be written.
pub struct Export {
    /// ONNX operators.
    pub module: Module,
    /// The dispatches that it needs and that are not understood, each with the reason. Their results are inputs.
    pub unknown: BTreeMap<usize, String>,
    /// The names of its inputs.
    pub inputs: Vec<String>,
    /// Inputs that stand for weights or intermediate results whose values are not known.
    pub missing: Vec<String>,
    /// How it compares with the app's run.
    pub check: Check,
}

impl Recognition {
    /// Needs a large stack for a long chain of dispatches.
    pub fn of(app: &App, progress: Progress<'_>) -> Self {
        let spent = AtomicU64::new(0);
        let launches = Launches::of(app, &spent);
        let outcomes = lift_all(&launches.distinct.iter().map(|launch| &launch.job).collect::<Vec<_>>(), progress);
        let step = |(dispatch, launch): (usize, &Result<usize, Refusal>)| {
            let own = launches.get(dispatch);
            Step {
                outcome: launch.clone().and_then(|launch| outcomes[launch].clone()),
                bindings: own.iter().flat_map(|launch| &launch.bindings).map(|&binding| (dispatch, binding)).collect(),
                fused: None,
                is_absorbed: false,
                is_assumed: own.is_some_and(|launch| launch.is_assumed),
            }
        };
        let network = Network::of(app, launches.of.iter().enumerate().map(step).collect());
        let network = network::fuse(app, &launches, network, progress);
        let inputs = network::guess_inputs(app, &network);
        let assembly = network::assemble(app, &network, &inputs, Purpose::Analysis);
        let operators = operators::operators(app, &network, &assembly);
        let limitations = (app.dispatches.len() > DISPATCHES)
            .then(|| format!("Kernels are recognised in only the first {DISPATCHES} dispatches, which is the limit."));
        let used = assembly
            .inputs
            .iter()
            .filter_map(|input| if let Origin::Upload(upload) = input.1.0 { Some(upload) } else { None });
        Self {
            kernels: (0..network.steps.len()).map(|step| kernel(&network, &assembly, step)).collect(),
            problems: problems::problems(app, &launches, &network, &operators),
            limitations: limitations.into_iter().collect(),
            inputs: Vec::from_iter(used.filter(|upload| inputs.contains(upload)).collect::<BTreeSet<_>>()),
            operators,
            module: assembly.module,
            network,
        }
    }

    /// For a shader on its own. The app that stands in has one dispatch for each compute entry point.
    pub fn of_shader(source: &str, progress: Progress<'_>) -> (Self, App) {
        let app = lone::app(source);
        (Self::of(&app, progress), app)
    }

    /// What leads to the app's readbacks, with these uploads as its inputs. It is run and compared with them.
    pub fn export(&self, app: &App, inputs: &[usize]) -> Export {
        let assembly = network::assemble(app, &self.network, &inputs.iter().copied().collect(), Purpose::Export);
        let check = network::check(app, &assembly);
        let (mut unknown, mut missing) = (BTreeMap::new(), Vec::new());
        for (name, (origin, ..)) in &assembly.inputs {
            match (origin, origin.step()) {
                (Origin::Upload(upload), _) if inputs.contains(upload) => {}
                (_, Some(step)) => {
                    let reason = reason(&self.network, &assembly, step);
                    unknown.insert(step, reason.unwrap_or_else(|| "its sizes depend on run time".to_owned()));
                }
                _ => missing.push(name.clone()),
            }
        }
        // With no readback, everything counts.
        if assembly.outputs.iter().all(Option::is_none) {
            unknown.extend(
                self.kernels.iter().enumerate().filter_map(|(step, kernel)| Some((step, kernel.unknown.clone()?))),
            );
        }
        let inputs = assembly.inputs.into_iter().map(|input| input.0).collect();
        Export { module: assembly.module, unknown, inputs, missing, check }
    }
}

fn reason(network: &Network, assembly: &Assembly, step: usize) -> Option<String> {
    let reason = match &network.steps[step].outcome {
        Ok(lifted) => lifted.opaque.first().map(|opaque| &opaque.reason).or(assembly.failures.get(&step)),
        Err(reason) => Some(reason),
    };

    reason.filter(|_| !network.steps[step].is_absorbed).map(|reason| reason.0.to_string())
}

fn kernel(network: &Network, assembly: &Assembly, step: usize) -> Kernel {
    let own = &network.steps[step];
    let mut kernel =
        Kernel { unknown: reason(network, assembly, step), is_assumed: own.is_assumed, ..Kernel::default() };
    let Some(lifted) = own.lifted().filter(|_| !own.is_assumed) else { return kernel };
    let access = |source: usize, element: Element, shape, elements: std::ops::Range<u64>| {
        let (dispatch, binding) = own.bindings[source];
        let bytes = elements.start * element.bits() / 8..(elements.end * element.bits()).div_ceil(8);
        Access { dispatch, binding, element: element.name(), shape, bytes }
    };
    for formula in own.formulas() {
        for load in formula.loads() {
            let (mut strides, reach) = (load.strides.clone(), formula.reach(load));
            strides.sort_by_key(|stride| std::cmp::Reverse(stride.1.abs()));
            let shape = strides.iter().map(|stride| formula.sizes[stride.0]).collect();
            let read = access(load.source, load.stored, shape, reach.start.max(0) as u64..reach.end.max(0) as u64);
            let is_new = kernel.reads.iter().all(|other| {
                (other.dispatch, other.binding, &other.bytes) != (read.dispatch, read.binding, &read.bytes)
            });
            kernel.reads.extend(is_new.then_some(read));
        }
    }
    for output in &lifted.outputs {
        let shapes =
            output.pieces.iter().map(|piece| (piece.formula.sizes[..piece.formula.outer].to_vec(), piece.extent()));
        kernel.writes.extend(shapes.map(|(shape, extent)| access(output.source, output.element, shape, extent)));
    }
    Kernel { tile: lifted.tile.clone(), sampled_workgroups: lifted.sampled, agreement: lifted.agreement, ..kernel }
}
