//! The arguments of a harvested call. Whatever reaches a model's text is checked as it is read.

use serde::Deserialize;
use unlower_fuzz_core::{Array, dtype_name, dtype_named};
use unlower_fuzz_load::Argument;

use crate::module::{Module, float_text, is_torch_dtype};

const MOST_ELEMENTS: usize = 1 << 16;
const PYTHON_NAMES: [&str; 4] = ["None", "True", "False", "Ellipsis"];
const TORCH_NAMES: [&str; 5] = ["contiguous_format", "preserve_format", "channels_last", "channels_last_3d", "strided"];

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Value {
    Input(Array),
    Constant(Array),
    /// In a twist: the tensor that was here, in this shape.
    Like {
        dtype: String,
        shape: Vec<usize>,
    },
    List(Vec<Value>),
    Tuple(Vec<Value>),
    Slice(Vec<Value>),
    /// Such as `None` or `float32`.
    Name(String),
    Integer(i64),
    /// JSON has no infinity.
    #[serde(deserialize_with = "float")]
    Float(f64),
    Text(String),
}

fn float<'de, D: serde::Deserializer<'de>>(source: D) -> Result<f64, D::Error> {
    String::deserialize(source)?.parse().map_err(serde::de::Error::custom)
}

impl Value {
    fn parts(&self) -> Option<&[Self]> {
        match self {
            Self::List(parts) | Self::Tuple(parts) | Self::Slice(parts) => Some(parts),
            _ => None,
        }
    }

    /// What it holds, or else itself.
    pub fn leaves(&self) -> Vec<&Self> {
        self.parts().map_or_else(|| vec![self], |parts| parts.iter().flat_map(Self::leaves).collect())
    }

    pub fn leaves_mut(&mut self) -> Vec<&mut Self> {
        match self {
            Self::List(parts) | Self::Tuple(parts) | Self::Slice(parts) => {
                parts.iter_mut().flat_map(Self::leaves_mut).collect()
            }
            leaf => vec![leaf],
        }
    }

    pub fn array(&self) -> Option<&Array> {
        match self {
            Self::Input(array) | Self::Constant(array) => Some(array),
            _ => None,
        }
    }

    pub fn check(&self, is_twist: bool) -> Result<(), String> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_ ,.->".contains(c);
        let is_fit = |leaf: &&Self| match leaf {
            Self::Input(array) | Self::Constant(array) => {
                is_torch_dtype(dtype_name(array.dtype())) && is_small(array.shape())
            }
            Self::Like { dtype, shape } => is_twist && is_torch_dtype(dtype) && is_small(shape),
            Self::Name(name) => {
                is_torch_dtype(name) || PYTHON_NAMES.iter().chain(&TORCH_NAMES).any(|known| known == name)
            }
            Self::Text(text) => text.len() <= 64 && text.chars().all(is_plain),
            _ => true,
        };
        match self.leaves().into_iter().find(|leaf| !is_fit(leaf)) {
            Some(leaf) => Err(format!("the argument {:.80} is not allowed", format!("{leaf:?}"))),
            None => Ok(()),
        }
    }

    /// This part of a twist, with the elements of the tensors in `old`.
    pub fn filled_from(&self, old: &Self) -> Option<Self> {
        let (mut new, mut tensors) = (self.clone(), old.leaves().into_iter().filter(|leaf| leaf.array().is_some()));
        for leaf in new.leaves_mut() {
            if let Self::Like { dtype, shape } = leaf {
                let old = tensors.next()?;
                let array = old.array()?.resized(shape).cast(dtype_named(dtype)?);
                *leaf = if matches!(old, Self::Constant(_)) { Self::Constant(array) } else { Self::Input(array) };
            }
        }
        Some(new)
    }

    /// As Python. Its tensors are added to `module`.
    pub fn text(&self, module: &mut Module) -> String {
        let parts: Vec<String> = self.parts().into_iter().flatten().map(|part| part.text(module)).collect();
        match self {
            Self::Input(array) => {
                let name = format!("x{}", module.inputs.len());
                module.inputs.push((name.clone(), array.clone()));
                name
            }
            Self::Constant(array) => {
                let name = format!("c{}", module.buffers.len());
                module.buffers.push((name.clone(), array.clone()));
                format!("self.{name}")
            }
            Self::Like { .. } => "None".into(),
            Self::List(_) => format!("[{}]", parts.join(", ")),
            Self::Tuple(_) => format!("({}{})", parts.join(", "), if parts.len() == 1 { "," } else { "" }),
            Self::Slice(_) => format!("slice({})", parts.join(", ")),
            Self::Name(name) if PYTHON_NAMES.contains(&name.as_str()) => name.clone(),
            Self::Name(name) => format!("torch.{name}"),
            Self::Integer(integer) => integer.to_string(),
            Self::Float(number) => float_text(*number),
            Self::Text(text) => format!("\"{text}\""),
        }
    }

    /// For the ordering.
    pub fn argument(&self) -> Argument {
        match self {
            Self::Input(array) | Self::Constant(array) => array.into(),
            Self::Like { dtype, shape } => Argument::Tensor { dtype: dtype.clone(), shape: shape.clone() },
            Self::List(parts) | Self::Tuple(parts) | Self::Slice(parts) => {
                Argument::List(parts.iter().map(Self::argument).collect())
            }
            Self::Name(name) if name == "None" => Argument::None,
            Self::Name(text) | Self::Text(text) => Argument::Text(text.clone()),
            Self::Integer(integer) => Argument::Integer(*integer),
            Self::Float(number) => Argument::Float(*number),
        }
    }
}

/// An empty tensor counts as it would be once reduction has filled it.
fn is_small(shape: &[usize]) -> bool {
    let count = shape.iter().try_fold(1usize, |count, &extent| count.checked_mul(if extent == 0 { 2 } else { extent }));
    count.is_some_and(|count| count <= MOST_ELEMENTS)
}
