//! The load stage: calls that PyTorch's tests, or the user's, have made.

mod call;
mod reduce;
mod sample;
mod value;

use std::collections::HashMap;
use std::sync::Arc;

use serde::Deserialize;
use unlower_fuzz_core::{Program, Settings, Setup, Source, dtype_named};
use unlower_fuzz_load::{Harvested, Instance, read_harvest};

use self::call::Call;
use self::sample::{Freedoms, Sample, Twist};
use self::value::Value;
use crate::choices::Choices;
use crate::module::is_torch_dtype;

const NAMESPACES: [&str; 6] =
    ["torch.nn.functional.", "torch.linalg.", "torch.special.", "torch.fft.", "torch.Tensor.", "torch."];
/// The names in those namespaces that start so reach files, code or global state.
const NOT_OPERATORS: [&str; 11] =
    ["load", "save", "from_", "compile", "import_", "set_", "use_", "init_", "register_", "prepare_", "parse_"];
const SPECIAL_METHODS: &str = "getitem eq ne and or xor invert lshift rshift floordiv mod pow matmul reversed rsub rdiv \
                               rtruediv rfloordiv rmod rpow rmatmul rlshift rrshift";

#[derive(Deserialize)]
struct Line {
    operator: String,
    aten: Vec<String>,
    arguments: Vec<(Option<String>, Value)>,
    #[serde(default)]
    twists: Vec<Twist>,
    #[serde(default)]
    dtypes: Vec<String>,
    #[serde(default)]
    takes_any_values: bool,
    #[serde(default)]
    takes_extremes: bool,
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn is_operator(operator: &str) -> bool {
    if let Some(method) = operator.strip_prefix("torch.Tensor.__").and_then(|name| name.strip_suffix("__")) {
        return SPECIAL_METHODS.split(' ').any(|known| known == method);
    }
    let name = NAMESPACES.iter().find_map(|namespace| operator.strip_prefix(namespace));
    name.is_some_and(|name| is_identifier(name) && !NOT_OPERATORS.iter().any(|start| name.starts_with(start)))
}

impl Harvested for Line {
    const FORMAT: &str = "torch";
    const VERSION: u32 = 1;

    /// What it holds becomes Python source.
    fn check(&self) -> Result<(), String> {
        if !is_operator(&self.operator) {
            return Err(format!("{:?} is not an operator", self.operator));
        }
        let mut names = self.arguments.iter().filter_map(|argument| argument.0.as_ref()).chain(&self.aten);
        if let Some(name) = names.find(|name| !is_identifier(name)) {
            return Err(format!("{name:?} is not a name"));
        }
        self.arguments.iter().try_for_each(|argument| argument.1.check(false))?;
        self.twists.iter().flatten().try_for_each(|change| change.1.check(true))
    }
}

impl Line {
    fn into_parts(self) -> (Arc<Call>, Freedoms) {
        let Self { operator, aten, arguments, twists, dtypes, takes_any_values, takes_extremes } = self;
        let dtypes = dtypes.iter().filter(|name| is_torch_dtype(name)).filter_map(|name| dtype_named(name)).collect();
        let call = Call { operator, aten, arguments, settings: Settings::new(), relatives: Vec::new() };
        (Arc::new(call), Freedoms { twists, dtypes, takes_any_values, takes_extremes })
    }
}

pub fn source(setup: &Setup) -> Result<Box<dyn Source>, String> {
    let mut paths = setup.machine.harvests();
    match setup.machine.generated("harvest_torch") {
        Ok(path) => paths.insert(0, path),
        Err(why) => setup.machine.note(&format!("PyTorch's own samples are left out: {why}")),
    }
    let mut calls = Vec::new();
    for path in paths {
        calls.extend(read_harvest(&path, setup.machine)?.into_iter().map(Line::into_parts));
    }

    let mut plainest: HashMap<String, (usize, Arc<Call>)> = HashMap::new();
    for (call, _) in &calls {
        let count = call.features().len();
        if plainest.get(&call.operator).is_none_or(|known| count < known.0) {
            plainest.insert(call.operator.clone(), (count, call.clone()));
        }
    }
    let choices = Arc::new(Choices::new(setup.adapter));
    let sample = |(call, freedoms): (Arc<Call>, Freedoms)| -> Box<dyn Instance> {
        Box::new(Sample { plainest: plainest[&call.operator].1.clone(), call, freedoms, choices: choices.clone() })
    };
    unlower_fuzz_load::ordered(calls.into_iter().map(sample).collect(), setup)
}
