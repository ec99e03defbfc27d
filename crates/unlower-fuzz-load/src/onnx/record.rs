//! Reads the lines that `harvest_onnx.py` and `hook_onnx.py` write.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use unlower_fuzz_core::{Array, Rng, dtype_named};
use unlower_fuzz_graph::onnx::schema;
use unlower_fuzz_graph::{Attribute, data};

use super::call::Call;
use crate::Harvested;

/// What the sizes of a call with large operands become, in order. Smaller ones stay.
const SMALL_SIZES: std::ops::RangeInclusive<usize> = 6..=9;

#[derive(Deserialize)]
pub(super) struct Record {
    pub operator: String,
    pub opset: i64,
    call: Option<RecordedCall>,
    pub stored: Option<Stored>,
}

#[derive(Deserialize)]
struct RecordedCall {
    attributes: BTreeMap<String, Attribute>,
    operands: Vec<Option<Operand>>,
    results: usize,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Operand {
    Whole(Array),
    Large { dtype: String, shape: Vec<usize> },
}

/// A whole model, and the answers of the library's test.
#[derive(Deserialize)]
pub(super) struct Stored {
    #[serde(with = "hex")]
    pub model: Vec<u8>,
    pub ops: Vec<String>,
    pub inputs: Vec<(String, Array)>,
    pub outputs: Vec<Array>,
}

impl Harvested for Record {
    const FORMAT: &str = "onnx";
    const VERSION: u32 = 1;
}

impl Record {
    /// If an operand is large, all the sizes are made small, and the call may need [`super::refit::refit`].
    pub fn call(&self) -> Option<Call> {
        let RecordedCall { attributes, operands, results } = self.call.as_ref()?;
        let (op, version, schema) = (self.operator.clone(), self.opset, schema(&self.operator, self.opset)?);
        let (attributes, results) = (attributes.clone(), Some(*results).filter(|results| (1..=64).contains(results))?);
        let mut call = Call { op, version, schema, operands: Vec::new(), attributes, results };
        let is_large = operands.iter().flatten().any(|operand| matches!(operand, Operand::Large { .. }));
        let sizes = operands.iter().flatten().flat_map(Operand::shape).copied();
        let large: BTreeSet<usize> = sizes.filter(|size| is_large && size >= SMALL_SIZES.start()).collect();
        let small = |&size: &usize| match large.iter().position(|&other| other == size) {
            Some(rank) => (SMALL_SIZES.start() + rank).min(*SMALL_SIZES.end()),
            None => size,
        };
        let mut rng = Rng::with_seed(0);
        for (index, operand) in operands.iter().enumerate().filter_map(|(index, each)| Some((index, each.as_ref()?))) {
            let shape: Vec<usize> = operand.shape().iter().map(small).collect();
            (shape.len() <= 6).then_some(())?;
            match operand {
                Operand::Whole(array) => call.put(index, array.resized(&shape)),
                Operand::Large { dtype, .. } => call.put(index, data::random(&mut rng, dtype_named(dtype)?, &shape)),
            }
        }
        Some(call)
    }
}

impl Operand {
    fn shape(&self) -> &[usize] {
        match self {
            Self::Whole(array) => array.shape(),
            Self::Large { shape, .. } => shape,
        }
    }
}
