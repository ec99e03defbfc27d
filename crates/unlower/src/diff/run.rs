//! What evaluating two modules showed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use unlower_analysis::diff::{self, Comparison, Difference, Outcome, Run, Severity};
use unlower_analysis::{Operator, Sources};
use unlower_ir::OpId;

use super::{Pair, source_of};
use crate::report::{float, label, short};

/// About a minute of work for each module.
const DEFAULT_STEPS: u64 = 40_000_000_000;
const DEFAULT_DYNAMIC_SIZE: usize = 8;

/// How to compare. Start from [`DiffOptions::default`], and set what you need.
#[derive(Clone, Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DiffOptions {
    /// Also evaluate both on the same inputs, and name the first value that differs
    #[arg(long)]
    #[serde(default)]
    pub run: bool,
    /// With `run`: the seed of the inputs
    #[arg(long, value_name = "N", default_value_t = 0, requires = "run")]
    #[serde(default)]
    pub seed: u64,
    /// With `run`: the budget of each evaluation, at about one step for each multiply-add. The default is 4e10
    #[arg(long, value_name = "N", requires = "run")]
    pub steps: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct RunEntry {
    /// `equal` or `different`, for these inputs; or `unknown`, with a reason.
    pub verdict: &'static str,
    pub reason: Option<String>,
    /// The first value that differs, in the order in which the first module runs. It may not reach the outputs.
    pub first_difference: Option<FirstDifference>,
    /// Those that differ come first.
    pub outputs: Vec<Output>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct FirstDifference {
    #[serde(flatten)]
    pub ops: Pair<Place>,
    /// The operator of the first module that it is in.
    pub operator: Option<String>,
    /// Null for a constant that is too large to keep.
    pub element: Option<Element>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Place {
    pub node: usize,
    pub op: String,
    pub source: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    pub index: usize,
    #[serde(rename = "type")]
    pub ty: String,
    pub equal: bool,
    /// Where they are furthest apart. Null if it has no elements.
    pub element: Option<Element>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Element {
    /// In row-major order.
    pub index: usize,
    #[serde(flatten)]
    pub numbers: Pair<Value>,
    #[serde(skip)]
    pub difference: Difference,
}

impl From<Difference> for Element {
    fn from(difference: Difference) -> Self {
        Self { index: difference.index, numbers: difference.numbers.map(float).into(), difference }
    }
}

impl RunEntry {
    pub fn of(
        comparison: &Comparison<'_>,
        operators: [&[Operator]; 2],
        sources: &[Sources<'_>; 2],
        options: &DiffOptions,
        dynamic_size: Option<usize>,
    ) -> Self {
        let modules = comparison.digests.each_ref().map(|digest| digest.module);
        let place = |side: usize, op: OpId| Place {
            node: op.index(),
            op: short(modules[side].name(op)),
            source: source_of(modules[side], &sources[side], op),
        };
        let unknown = |reason: String| Self {
            verdict: "unknown",
            reason: Some(reason),
            first_difference: None,
            outputs: Vec::new(),
        };
        let run = Run {
            seed: options.seed,
            dynamic_size: dynamic_size.unwrap_or(DEFAULT_DYNAMIC_SIZE),
            steps: options.steps.unwrap_or(DEFAULT_STEPS),
        };
        let outcome = diff::run(comparison, operators, run);
        let severity = outcome.severity();
        let (outputs, first, vacuous) = match outcome {
            Outcome::Failed { side, failure } => {
                return unknown(format!(
                    "{} cannot be run: {}: {}",
                    ["A", "B"][side],
                    place(side, failure.op),
                    failure.reason
                ));
            }
            Outcome::Incomparable(reason) => return unknown(reason),
            Outcome::Compared { outputs, first, vacuous } => (outputs, first, vacuous),
        };
        let output =
            |(index, (ty, furthest)): (usize, &(std::rc::Rc<unlower_tensor::Ty>, Option<Difference>))| Output {
                index,
                ty: ty.to_string(),
                equal: furthest.is_none_or(|furthest| furthest.severity == Severity::Rounding),
                element: furthest.map(Element::from),
            };
        let mut outputs: Vec<Output> = outputs.iter().enumerate().map(output).collect();
        outputs.sort_by_key(|output| output.equal);
        let first_difference = first.map(|(ops, element)| FirstDifference {
            ops: [0, 1].map(|side| place(side, ops[side])).into(),
            operator: operators[0]
                .iter()
                .find(|operator| operator.ops.contains(&ops[0]))
                .map(|operator| label(modules[0], operator)),
            element: element.map(Element::from),
        });
        let (verdict, reason) = match (severity, vacuous) {
            (Some(Severity::Real), _) => ("different", None),
            (Some(Severity::Unclear), _) => (
                "unknown",
                Some("they differ, but rounding might explain it, in a narrow type or near zero".to_owned()),
            ),
            (_, Some(output)) => {
                ("unknown", Some(format!("they agree, but on these inputs output {output} is NaN or undefined")))
            }
            _ => ("equal", None),
        };
        Self { verdict, reason, first_difference, outputs }
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            out,
            "{} (node {}{})",
            self.op,
            self.node,
            self.source.as_ref().map(|source| format!(", {source}")).unwrap_or_default()
        )
    }
}
