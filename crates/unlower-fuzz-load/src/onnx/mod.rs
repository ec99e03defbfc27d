//! Instances of ONNX's operators.

mod attributes;
mod call;
mod draw;
mod record;
mod refit;
mod twists;
mod variation;
mod wiring;

use std::collections::HashSet;

use unlower_fuzz_core::{Draw, Expected, Fixed, Model, Program, Rng, Setup, Source, Stage};
use unlower_fuzz_graph::onnx::NEWEST_VERSION;
use unlower_fuzz_graph::{Attribute, Graph};

use self::call::Call;
use self::record::{Record, Stored};
use crate::{Argument, Instance, ordered, read_harvest};

/// How often a call that was made small is fitted anew, before it is given up.
const REFITS: u64 = 8;

struct OnnxInstance {
    operator: String,
    opset: i64,
    /// The newest opset that the compiler takes.
    newest: i64,
    /// One that our evaluator takes, and so can be varied.
    call: Option<Call>,
    /// Any other, which has only its stored answers.
    opaque: Option<Call>,
    stored: Option<Stored>,
}

/// The load stage for ONNX front ends: the onnx package's node cases, and what `unlower harvest` has collected.
pub fn source(setup: &Setup) -> Result<Option<Box<dyn Source>>, String> {
    if setup.stage != Stage::Load || setup.adapter.format != "onnx" {
        return Ok(None);
    }
    let mut records: Vec<Record> = read_harvest(&setup.machine.generated("harvest_onnx")?, setup.machine)?;
    for path in setup.machine.harvests() {
        records.extend(read_harvest(&path, setup.machine)?);
    }
    let stated = setup.adapter.abilities.get("opset").and_then(serde_json::Value::as_i64);
    let newest = stated.unwrap_or(NEWEST_VERSION).min(NEWEST_VERSION);
    let mut instances: Vec<_> = records.into_iter().map(|record| OnnxInstance::new(record, newest)).collect();
    // Where we can evaluate an operator, a call that we refuse is one whose result the specification leaves open.
    let evaluated: HashSet<String> = instances.iter().filter_map(|it| Some(it.call.as_ref()?.op.clone())).collect();
    instances.retain(|instance| instance.call.is_some() || !evaluated.contains(&instance.operator));
    let (usable, unusable): (Vec<_>, Vec<_>) = instances.into_iter().partition(|instance| instance.program().is_some());
    let tested: HashSet<&str> = usable.iter().map(|instance| instance.operator()).collect();
    let untested: HashSet<&str> = unusable.iter().map(Instance::operator).filter(|op| !tested.contains(op)).collect();
    if !untested.is_empty() {
        let count = untested.len();
        setup.machine.note(&format!("{count} ONNX operators are left out: they have no instance up to opset {newest}"));
    }
    ordered(usable.into_iter().map(|instance| Box::new(instance) as _).collect(), setup).map(Some)
}

impl OnnxInstance {
    fn new(record: Record, newest: i64) -> Self {
        let recorded = record.call();
        let refitted = |seed| {
            let mut call = recorded.clone().filter(|_| record.stored.is_none())?;
            refit::refit(&mut call, &mut Rng::with_seed(seed)).map(|()| call)
        };
        let mut candidates = recorded.clone().into_iter().chain((0..REFITS).filter_map(refitted));
        let call = candidates.find(|call| call.graph().is_some());
        let opaque = recorded.filter(|_| call.is_none());
        Self { operator: record.operator, opset: record.opset, newest, call, opaque, stored: record.stored }
    }

    /// `call`, which must give the stored answers.
    fn with_stored_answers(&self, call: &Call) -> Option<Box<dyn Program>> {
        let answers = &self.stored.as_ref()?.outputs;
        let (mut graph, node) = call.parts();
        (answers.len() == call.results).then_some(())?;
        graph.outputs = graph.push_known(node, answers.clone());
        let graph: Graph = variation::at_most(graph, self.newest)?;
        self.fixed(graph.model().ok()?, graph.listing())
    }

    fn fixed(&self, model: Model, listing: String) -> Option<Box<dyn Program>> {
        let Stored { ops, outputs, .. } = self.stored.as_ref()?;
        let reference = Ok(outputs.iter().cloned().map(Expected::approximate).collect());
        let features = ops.iter().map(|op| format!("op:{op}")).collect();
        Some(Box::new(Fixed { model, reference, ops: ops.clone(), features, listing }))
    }

    fn stored_model(&self) -> Option<Box<dyn Program>> {
        let Stored { model, ops, inputs, .. } = self.stored.as_ref().filter(|_| self.opset <= self.newest)?;
        let listed: String =
            inputs.iter().map(|(name, array)| format!("{} = input {array}\n", name.escape_debug())).collect();
        let listing = format!("opset {}\n{listed}{}", self.opset, ops.join(", ").escape_debug());
        self.fixed(Model { bytes: model.clone(), inputs: inputs.clone(), ..Model::default() }, listing)
    }
}

impl Instance for OnnxInstance {
    fn operator(&self) -> &str {
        &self.operator
    }

    fn arguments(&self) -> Vec<(String, Argument)> {
        let Some(call) = self.call.as_ref().or(self.opaque.as_ref()) else { return Vec::new() };
        let operands = call.present().filter_map(|index| {
            let array = call.array(index)?;
            let argument = match call.is_structural(index) && array.shape().len() < 2 {
                true => Argument::List(array.numbers().map(|number| Argument::Integer(number as i64)).collect()),
                false => array.into(),
            };
            Some((index.to_string(), argument))
        });
        operands.chain(call.attributes.iter().map(|(name, value)| (name.clone(), argument(value)))).collect()
    }

    fn program(&self) -> Option<Box<dyn Program>> {
        match (&self.call, &self.opaque) {
            (Some(call), _) => Some(Box::new(variation::at_most(call.graph()?, self.newest)?)),
            (None, Some(call)) => self.with_stored_answers(call),
            (None, None) => self.stored_model(),
        }
    }

    fn varied(&self, turn: u64, rng: &mut Rng) -> Option<Box<dyn Program>> {
        if let Some(call) = &self.call {
            return Some(Box::new(variation::varied(call, turn, self.newest, rng)?));
        }
        // Only the origins of its operands leave the answers as they are.
        let mut call = self.opaque.clone()?;
        rng.pick::<twists::Twist>(&[twists::all_constant, twists::origins])(&mut call, rng)?;
        self.with_stored_answers(&call)
    }
}

fn argument(attribute: &Attribute) -> Argument {
    match attribute {
        Attribute::Integer(integer) => Argument::Integer(*integer),
        Attribute::Integers(integers) => Argument::List(integers.iter().copied().map(Argument::Integer).collect()),
        Attribute::Float(number) => Argument::Float((*number).into()),
        Attribute::Floats(numbers) => {
            Argument::List(numbers.iter().map(|&each| Argument::Float(each.into())).collect())
        }
        Attribute::Text(text) => Argument::Text(text.clone()),
        Attribute::Texts(texts) => Argument::List(texts.iter().cloned().map(Argument::Text).collect()),
        Attribute::Tensor(array) => Argument::Text(array.type_text()),
    }
}
