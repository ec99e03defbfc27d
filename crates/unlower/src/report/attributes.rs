//! Attributes as JSON.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use unlower_analysis::stored_bytes;
use unlower_ir::{
    AffineExpr, AffineMap, AttrId, Attribute, Context, Dense, DenseLayout, FloatKind, Scalar, ScalarKind, Symbol,
    TypeId,
};
use unlower_mlir::print::{attribute_text, expression_text, location_text, type_text};

use super::types::TypeEntry;
use super::{TEXT_LIMIT, float, integer, size};

/// A larger tensor is described rather than listed, so that weights are not read.
const MOST_ELEMENTS: u64 = 256;
/// JSON readers limit nesting; this keeps a report within their usual 128 levels.
const DEEPEST: usize = 48;

#[derive(Serialize, JsonSchema)]
pub(super) struct AttributeEntry {
    /// As MLIR's generic form spells it, cut after 256 characters. Null if it could not be decoded.
    text: Option<String>,
    /// The same fact as plain JSON. Null if it has no such form, or if that is too large.
    value: Value,
    /// With digests: of a dense constant's bytes, as MLIR would print them in hexadecimal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
}

impl AttributeEntry {
    /// `budget` is about how many bytes of JSON the value may take.
    pub fn of(context: &Context, attribute: AttrId, budget: usize) -> Self {
        let is_known = !matches!(context[attribute], Attribute::Unknown { .. });
        let value = Plain { context, budget }.value(attribute, 0).unwrap_or_default();
        Self { text: is_known.then(|| attribute_text(context, attribute, TEXT_LIMIT)), value, sha256: None }
    }
}

/// Makes plain values until its budget is spent, and then gives `None`.
struct Plain<'a> {
    context: &'a Context,
    budget: usize,
}

fn scalar(scalar: &Scalar) -> Value {
    match scalar {
        Scalar::Bool(value) => (*value).into(),
        Scalar::Integer(value) => integer(*value),
        Scalar::WideInteger(value) => value.to_string().into(),
        // The shortest decimal that is the same `f32`, as people write it, rather than its 17 digits as an `f64`.
        Scalar::Float(FloatKind::F32, bits) => {
            float(f32::from_bits(*bits as u32).to_string().parse().unwrap_or(f64::NAN))
        }
        Scalar::Float(kind, bits) => float(kind.to_f64(*bits)),
    }
}

impl Plain<'_> {
    fn spend(&mut self, bytes: usize) -> Option<()> {
        self.budget = self.budget.checked_sub(bytes)?;
        Some(())
    }

    fn text(&mut self, text: Symbol) -> Option<String> {
        self.spend(self.context[text].len() + 3).map(|()| self.context.text(text).into_owned())
    }

    fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut each: impl FnMut(&mut Self, T) -> Option<Value>,
    ) -> Option<Value> {
        items.into_iter().map(|item| self.spend(4).and_then(|()| each(self, item))).collect()
    }

    fn value(&mut self, id: AttrId, depth: usize) -> Option<Value> {
        let context = self.context;
        (depth < DEEPEST).then_some(())?;
        Some(match context.plain(id) {
            Attribute::Unit => true.into(),
            Attribute::Integer { ty, value } if context.scalar_kind(*ty) == Some(ScalarKind::BOOL) => {
                (*value != 0).into()
            }
            Attribute::Integer { value, .. } => integer(*value),
            Attribute::WideInteger { value, .. } => {
                self.spend(value.bits() as usize / 3).map(|()| value.to_string())?.into()
            }
            Attribute::Float { ty, bits } => match context.scalar_kind(*ty) {
                Some(ScalarKind::Float(kind)) => scalar(&Scalar::Float(kind, *bits)),
                _ => Value::Null,
            },
            Attribute::String { text, .. } => self.text(*text)?.into(),
            Attribute::Type(ty) => self.spelled(type_text(context, *ty, self.budget))?,
            Attribute::Location(location) => self.spelled(location_text(context, *location, self.budget))?,
            Attribute::Array(items) => self.list(items, |plain, &item| plain.value(item, depth + 1))?,
            Attribute::Dictionary(entries) => {
                let entry = |&(name, value): &(Symbol, AttrId)| Some((self.text(name)?, self.value(value, depth + 1)?));
                Value::Object(entries.iter().map(entry).collect::<Option<_>>()?)
            }
            Attribute::SymbolRef(path) => {
                path.iter().map(|&name| self.text(name)).collect::<Option<Vec<_>>>()?.join("::").into()
            }
            // In a list of sizes or offsets, the lowest number marks a dynamic one.
            Attribute::DenseArray { element, data } => {
                self.list(context.scalars(*element, data), |_, item| match item {
                    Scalar::Integer(value) if value == unlower_ir::DYNAMIC.into() => Some(Value::Null),
                    _ => Some(scalar(&item)),
                })?
            }
            Attribute::Dense(dense) => self.dense(dense, depth)?,
            Attribute::DenseStrings { strings, .. } => {
                self.list(strings, |plain, &text| plain.text(text).map(Value::from))?
            }
            Attribute::Resource { ty, name } => {
                json!({"resource": self.text(*name)?, "shape": self.shape(*ty)?, "dtype": self.dtype(*ty)})
            }
            Attribute::Sparse { ty, indices, values } => json!({
                "shape": self.shape(*ty)?, "dtype": self.dtype(*ty), "bytes": stored_bytes(context, id),
                "indices": self.value(*indices, depth + 1)?, "values": self.value(*values, depth + 1)?,
            }),
            Attribute::AffineMap(map) => self.affine(map, "results", |_, text| text.unwrap_or_else(Value::from))?,
            Attribute::IntegerSet(set) => self.affine(&set.map, "constraints", |index, text| {
                let text = text.map_or_else(|text| text, |number| number.to_string());
                format!("{text} {} 0", if set.equalities[index] { "==" } else { ">=" }).into()
            })?,
            Attribute::Strided { strides, offset } => {
                json!({"strides": self.list(strides, |_, &stride| Some(size(stride)))?, "offset": size(*offset)})
            }
            Attribute::Distinct { id, .. } => json!({"distinct": id}),
            Attribute::Dialect { .. } | Attribute::Unknown { .. } => Value::Null,
        })
    }

    fn spelled(&mut self, text: String) -> Option<Value> {
        self.spend(text.len()).map(|()| text.into())
    }

    fn shape(&mut self, ty: TypeId) -> Option<Value> {
        self.spend(64)?;
        self.context[ty].shape().map_or(Some(Value::Null), |shape| self.list(shape, |_, &length| Some(size(length))))
    }

    fn dtype(&self, ty: TypeId) -> Option<String> {
        TypeEntry::of(self.context, ty, 0).dtype
    }

    /// `each` gets a result's place, and its value if it is a constant or else its text.
    fn affine(
        &mut self,
        map: &AffineMap,
        key: &str,
        each: impl Fn(usize, Result<Value, String>) -> Value,
    ) -> Option<Value> {
        let results = self.list(map.results.iter().enumerate(), |plain, (index, result)| {
            plain.spend(4 * result.size())?;
            Some(each(
                index,
                if let AffineExpr::Constant(value) = result {
                    Ok(integer((*value).into()))
                } else {
                    Err(expression_text(result))
                },
            ))
        })?;
        Some(json!({"dimensions": map.dimensions, "symbols": map.symbols, key: results}))
    }

    /// Nested lists for a small tensor, and a description of any other.
    fn dense(&mut self, dense: &Dense, depth: usize) -> Option<Value> {
        let element = |index: u64| match dense.is_complex {
            true => json!([scalar(&dense.get(2 * index)), scalar(&dense.get(2 * index + 1))]),
            false => scalar(&dense.get(index)),
        };
        let shape = self.context[dense.ty].shape().unwrap_or(&[]);
        let cost = (dense.count.min(MOST_ELEMENTS) as usize * 3 * (dense.scalar_bytes + shape.len()))
            << usize::from(dense.is_complex);
        if dense.count > MOST_ELEMENTS || depth + shape.len() > DEEPEST || self.spend(cost).is_none() {
            let mut description =
                json!({"shape": self.shape(dense.ty)?, "dtype": self.dtype(dense.ty), "bytes": dense.data.len()});
            if dense.layout == DenseLayout::Splat {
                description["splat"] = element(0);
            }
            return Some(description);
        }
        let mut level: Vec<Value> = (0..dense.count).map(element).collect();
        for &length in shape.iter().rev().filter(|_| dense.count > 0) {
            level = level.chunks(length as usize).map(Value::from).collect();
        }
        Some(level.pop().unwrap_or_else(|| json!([])))
    }
}
