//! Reading an op's attributes by what they mean, however a dialect spells them.

use unlower_ir::{AttrId, Attribute, Context, Scalar, ScalarKind};
use unlower_tensor::{Error, Result, Shape};

/// An attribute that may be absent. It knows its name, for errors.
#[derive(Clone, Copy)]
pub(crate) struct Attr<'t> {
    pub context: &'t Context,
    pub id: Option<AttrId>,
    pub name: &'static str,
}

impl<'t> Attr<'t> {
    pub fn is_present(self) -> bool {
        self.id.is_some()
    }

    /// What it means, if it is there.
    pub fn plain(self) -> Option<&'t Attribute> {
        self.id.map(|id| self.context.plain(id))
    }

    /// This one, or else `other`.
    pub fn or(self, other: Self) -> Self {
        if self.is_present() { self } else { other }
    }

    /// What `read` gives, or `None` if it is absent.
    pub fn optional<T>(self, read: impl FnOnce(Self) -> Result<T>) -> Result<Option<T>> {
        self.is_present().then(|| read(self)).transpose()
    }

    pub fn is_not(self, what: &str) -> Error {
        let name = self.name;
        Error::invalid(if self.is_present() {
            format!("`{name}` is not {what}")
        } else {
            format!("`{name}` is missing")
        })
    }

    /// An entry of a dictionary or a structure.
    pub fn field(self, name: &'static str) -> Self {
        Self { id: self.id.and_then(|id| self.context.entry(id, name)), name, ..self }
    }

    pub fn items(self) -> Result<Vec<Self>> {
        match self.plain() {
            Some(Attribute::Array(items)) => Ok(items.iter().map(|&item| Self { id: Some(item), ..self }).collect()),
            _ => Err(self.is_not("a list")),
        }
    }

    /// A string, or an enum's case.
    pub fn text(self) -> Result<&'t str> {
        let text = self.id.and_then(|id| self.context.as_string(id));
        text.and_then(|text| str::from_utf8(&self.context[text]).ok()).ok_or_else(|| self.is_not("a word"))
    }

    pub fn text_or(self, default: &'t str) -> Result<&'t str> {
        Ok(self.optional(Self::text)?.unwrap_or(default))
    }

    pub fn integer(self) -> Result<i64> {
        self.id.and_then(|id| self.context.as_integer(id)).ok_or_else(|| self.is_not("an integer"))
    }

    pub fn integer_or(self, default: i64) -> Result<i64> {
        Ok(self.optional(Self::integer)?.unwrap_or(default))
    }

    /// An integer that is not negative.
    pub fn size(self) -> Result<usize> {
        self.integer()?.try_into().map_err(|_| self.is_not("a size"))
    }

    /// Whether it is a unit, `true`, or an integer other than 0.
    pub fn flag(self) -> Result<bool> {
        Ok(matches!(self.plain(), Some(Attribute::Unit)) || self.integer_or(0)? != 0)
    }

    /// A float or an integer.
    pub fn number(self) -> Result<f64> {
        match self.plain() {
            Some(&Attribute::Float { ty, bits })
                if let Some(ScalarKind::Float(kind)) = self.context.scalar_kind(ty) =>
            {
                Ok(kind.to_f64(bits))
            }
            Some(&Attribute::Integer { value, .. }) => Ok(value as f64),
            _ => Err(self.is_not("a number")),
        }
    }

    pub fn number_or(self, default: f64) -> Result<f64> {
        Ok(self.optional(Self::number)?.unwrap_or(default))
    }

    /// Any list of integers, flattened if it is a tensor. It is empty if it is absent.
    pub fn integers(self) -> Result<Vec<i64>> {
        self.id
            .map_or(Some(Vec::new()), |id| self.context.as_integers(id))
            .ok_or_else(|| self.is_not("a list of integers"))
    }

    /// Likewise, for sizes or axes, none of which is negative.
    pub fn sizes(self) -> Result<Shape> {
        sizes(&self.integers()?).map_err(|_| self.is_not("a list of sizes"))
    }

    /// Any list of numbers. It is empty if it is absent.
    pub fn numbers(self) -> Result<Vec<f64>> {
        let number = |scalar: Scalar| match scalar {
            Scalar::Float(kind, bits) => kind.to_f64(bits),
            other => other.as_i64().map_or(f64::NAN, |integer| integer as f64),
        };
        match self.plain() {
            None => Ok(Vec::new()),
            Some(Attribute::DenseArray { element, data }) => {
                Ok(self.context.scalars(*element, data).map(number).collect())
            }
            _ => self.items()?.into_iter().map(Self::number).collect(),
        }
    }
}

/// Integers that must not be negative.
pub(crate) fn sizes(integers: &[i64]) -> Result<Shape> {
    integers
        .iter()
        .map(|&integer| integer.try_into().map_err(|_| Error::invalid("a size or an axis is negative")))
        .collect()
}
