//! The load stage: JAX's harnesses and each op by itself, as they are and varied.

use std::fs;
use std::path::Path;

use serde::Deserialize;
use unlower_fuzz_core::{Array, Expected, Fixed, Model, Program, Rng, Setup};
use unlower_fuzz_graph::{Attribute, Graph, Origin, data};
use unlower_fuzz_load::{Argument, Instance};

use crate::dialect::ops::{elementwise, full_name, names};
use crate::dialect::types::{DTYPES, Fields, Type};
use crate::dialect::{DIALECT, evaluated, parsed};
use crate::draw::Maker;
use crate::forms::forms;
use crate::language::varied;
use crate::read::{self, Refusal};

const HARVEST_SCHEMA: &str = "unlower.harvest-jax/1";
const ATTEMPTS: usize = 8;
/// The ranks that are drawn, each as often as it is here.
const RANKS: [usize; 12] = [0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5];

#[derive(Deserialize)]
struct Harvested {
    module: String,
    inputs: Vec<Array>,
}

/// A call that a graph can hold.
struct Call {
    operator: String,
    graph: Graph,
    /// From which others like it can be drawn.
    sketch: Option<String>,
}

/// One with an op that no graph has.
struct Opaque {
    operator: String,
    program: Fixed,
}

pub fn instances(setup: &Setup) -> Result<Vec<Box<dyn Instance>>, String> {
    let (mut instances, mut rng): (Vec<Box<dyn Instance>>, _) = (Vec::new(), Rng::with_seed(0));
    for (name, sketch) in forms() {
        for graph in DTYPES.into_iter().filter_map(|dtype| drawn(&sketch, Type::scalar(dtype), false, &mut rng)) {
            instances.push(Box::new(Call { operator: full_name(name), graph, sketch: Some(sketch.clone()) }));
        }
    }
    match setup.machine.generated("harvest_jax") {
        Ok(path) => instances.extend(harvested(&path).map_err(|error| format!("{}: {error}", path.display()))?),
        Err(reason) => setup.machine.note(&format!("JAX's test harnesses are left out: {reason}")),
    }
    Ok(instances)
}

fn harvested(path: &Path) -> Result<Vec<Box<dyn Instance>>, String> {
    let text = fs::read_to_string(path).map_err(|error| error.to_string())?;
    let mut lines = text.lines().zip(1..);
    let header: Option<serde_json::Value> = lines.next().and_then(|line| serde_json::from_str(line.0).ok());
    if header.is_none_or(|header| header["schema"] != HARVEST_SCHEMA) {
        return Err(format!("it is not in the format {HARVEST_SCHEMA}"));
    }
    let call = |(line, number)| serde_json::from_str(line).map_err(|error| format!("line {number}: {error}"));
    Ok(lines.map(call).collect::<Result<Vec<Harvested>, _>>()?.into_iter().filter_map(instance).collect())
}

/// `None` for one that has no op, or no one right answer.
fn instance(Harvested { module: text, inputs }: Harvested) -> Option<Box<dyn Instance>> {
    let module = parsed(text.clone()).ok()?;
    let operator = match read::whole(&module, &inputs) {
        Ok(graph) => {
            // The list of ops ends with the most involved.
            let node = graph.nodes.iter().max_by_key(|node| names().position(|name| name == node.name()))?;
            return Some(Box::new(Call { operator: node.op.clone(), graph, sketch: None }));
        }
        Err(Refusal::Unknown(operator)) => operator,
        Err(Refusal::Other(_)) => return None,
    };
    let reference =
        evaluated(&module, inputs.iter()).map(|outputs| outputs.iter().map(Expected::from_tensor).collect());
    let inputs = inputs.into_iter().enumerate().map(|(index, array)| (format!("arg{index}"), array)).collect();
    let model = Model { bytes: text.clone().into_bytes(), inputs, ..Model::default() };
    let (ops, features) = (vec![operator.clone()], [format!("op:{operator}")].into());
    Some(Box::new(Opaque { operator, program: Fixed { model, reference, ops, features, listing: text } }))
}

fn drawn(sketch: &str, base: Type, is_edgy: bool, rng: &mut Rng) -> Option<Graph> {
    (0..ATTEMPTS).find_map(|_| {
        let (mut graph, rank) = (Graph::new(DIALECT, 0), rng.choice(RANKS)?);
        let mut maker = Maker::new(&mut graph, rng, base.clone());
        maker.is_edgy = is_edgy;
        maker.draw_shape(rank);
        graph.outputs = maker.draw(sketch)?;
        Some(graph.tidied())
    })
}

impl Call {
    /// With another element type, constants for inputs, edge values, or one attribute changed.
    fn twisted(&self, mut graph: Graph, rng: &mut Rng) -> Option<Graph> {
        let steering = graph.nodes.iter().flat_map(|node| {
            node.operand_ids().into_iter().enumerate().filter(|&(index, _)| DIALECT.is_structural(node, index))
        });
        let steering: Vec<usize> = steering.map(|operand| operand.1).collect();
        let is_data = |value: usize| !steering.contains(&value);
        let (from, to) = (graph.values.first()?.array.dtype(), rng.choice(DTYPES)?);
        match rng.u8(..if self.sketch.is_some() { 2 } else { 4 }) {
            0 => (graph.values.iter_mut().filter(|value| value.origin == Origin::Input && rng.u8(..4) != 0))
                .for_each(|value| value.origin = Origin::Constant),
            1 => {
                let is_elementwise = graph.nodes.iter().all(|node| elementwise(node.name()).is_some());
                for (_, value) in graph
                    .values
                    .iter_mut()
                    .enumerate()
                    .filter(|(id, value)| is_data(*id) && value.origin == Origin::Input)
                {
                    value.array = data::edges(rng, value.array.dtype(), value.array.shape());
                    if is_elementwise && rng.bool() {
                        value.array = with_special_floats(&value.array, rng);
                    }
                }
            }
            2 => {
                for (_, value) in graph
                    .values
                    .iter_mut()
                    .enumerate()
                    .filter(|(id, value)| is_data(*id) && value.array.dtype() == from)
                {
                    value.array = value.array.cast(to);
                }
                graph.nodes.iter_mut().for_each(|node| DIALECT.retype(node, from, to));
            }
            _ => {
                let index = graph.nodes.iter().rposition(|node| node.op == self.operator)?;
                graph.nodes[index] = varied(&graph, &graph.nodes[index], rng)?;
            }
        }
        graph.refresh().ok().map(|()| graph)
    }
}

/// With some infinities and NaNs, for which IEEE 754 defines each elementwise op.
fn with_special_floats(array: &Array, rng: &mut Rng) -> Array {
    if !array.dtype().is_float() {
        return array.clone();
    }
    Array::from_numbers(array.dtype(), array.shape(), |index| {
        [f64::INFINITY, f64::NEG_INFINITY, f64::NAN].get(rng.usize(..8)).copied().unwrap_or(array.number(index))
    })
}

impl Instance for Call {
    fn operator(&self) -> &str {
        &self.operator
    }

    fn arguments(&self) -> Vec<(String, Argument)> {
        let Some(node) = self.graph.nodes.iter().rfind(|node| node.op == self.operator) else { return Vec::new() };
        let operands =
            node.arrays(&self.graph).into_iter().enumerate().map(|(index, array)| (index.to_string(), array.into()));
        let attributes = node.attributes.iter().map(|(name, value)| {
            let argument = match value {
                Attribute::Integer(integer) => Argument::Integer(*integer),
                Attribute::Integers(list) => Argument::List(list.iter().copied().map(Argument::Integer).collect()),
                other => Argument::Text(other.to_string()),
            };
            (name.clone(), argument)
        });
        operands.chain(attributes).collect()
    }

    fn program(&self) -> Option<Box<dyn Program>> {
        Some(Box::new(self.graph.clone()))
    }

    fn varied(&self, _turn: u64, rng: &mut Rng) -> Option<Box<dyn Program>> {
        let graph = match &self.sketch {
            Some(sketch) => {
                let dtype = self.graph.values.first()?.array.dtype();
                let (dtype, is_edgy) = (rng.choice([dtype, DTYPES[0], DTYPES[1]])?, rng.bool());
                let graph = drawn(sketch, Type::scalar(dtype), is_edgy, rng)?;
                rng.bool().then(|| self.twisted(graph.clone(), rng)).flatten().unwrap_or(graph)
            }
            None => {
                let graph = self.twisted(self.graph.clone(), rng)?;
                self.twisted(graph.clone(), rng).unwrap_or(graph)
            }
        };
        Some(Box::new(graph))
    }
}

impl Instance for Opaque {
    fn operator(&self) -> &str {
        &self.operator
    }

    fn arguments(&self) -> Vec<(String, Argument)> {
        self.program.model.inputs.iter().map(|(name, array)| (name.clone(), array.into())).collect()
    }

    fn program(&self) -> Option<Box<dyn Program>> {
        Some(Box::new(self.program.clone()))
    }

    fn varied(&self, _turn: u64, _rng: &mut Rng) -> Option<Box<dyn Program>> {
        None
    }
}
