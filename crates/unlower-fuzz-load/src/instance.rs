//! One call of an operator.

use unlower_fuzz_core::{Array, Program, Rng, dtype_name};

/// An argument, as far as the ordering cares.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Argument {
    None,
    Integer(i64),
    Float(f64),
    /// Also a boolean, or the name of an element type.
    Text(String),
    List(Vec<Argument>),
    Tensor {
        dtype: String,
        shape: Vec<usize>,
    },
}

impl From<&Array> for Argument {
    fn from(array: &Array) -> Self {
        Self::Tensor { dtype: dtype_name(array.dtype()).into(), shape: array.shape().into() }
    }
}

/// A call that a library's tests made.
pub trait Instance: Send + Sync {
    /// The operator's name. Its programs should have the feature `op:NAME`.
    fn operator(&self) -> &str;

    /// Each with its name, or its position.
    fn arguments(&self) -> Vec<(String, Argument)>;

    /// The call as a model.
    fn program(&self) -> Option<Box<dyn Program>>;

    /// The same with a twist or a few, within the operator's specification. `turn` counts the operator's variations:
    /// kinds of twist that take turns are covered sooner than by chance.
    fn varied(&self, turn: u64, rng: &mut Rng) -> Option<Box<dyn Program>>;
}
