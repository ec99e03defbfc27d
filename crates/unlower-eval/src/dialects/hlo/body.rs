//! The code that an op holds as a region or, in HLO, names as a computation.

use unlower_ir::{Attribute, OpId, Owner, Scalar, ValueId};
use unlower_tensor::{Binary, Dtype, Result, Value};

use super::elementwise::{binary_operator, direction, is_total_order};
use super::is_xla;
use super::quantized::quantization;
use crate::Interface;
use crate::item::{Item, dtype_of, items, values};
use crate::walk::Site;

/// Longer bodies are none that we look for.
const MOST_SPELLED_OPS: usize = 96;

#[derive(Clone, Copy)]
pub(super) enum Body {
    /// Of the current op.
    Region(usize),
    Computation(OpId),
}

impl Body {
    pub fn of(site: &Site<'_>, region: usize, attribute: &'static str) -> Result<Self> {
        if is_xla(site) { site.function(site.attr(attribute)).map(Self::Computation) } else { Ok(Self::Region(region)) }
    }

    pub fn run<'t>(self, site: &mut Site<'t>, arguments: Vec<Item<'t>>) -> Result<Vec<Item<'t>>> {
        match self {
            Self::Region(index) => site.run_region(index, arguments),
            Self::Computation(function) => site.call(function, arguments),
        }
    }

    /// Applies a body for scalars to each element of tensors of one shape.
    pub fn apply<'t>(self, site: &mut Site<'t>, arguments: Vec<Value<'t>>) -> Result<Vec<Value<'t>>> {
        let like = arguments.last().cloned();
        let results = site.within_op(|site| self.run(site, items(arguments)))?;
        let results = if let [Item::List(parts)] = &*results { values(parts) } else { values(&results) }?;
        results.iter().map(|result| result.broadcast_to(like.as_ref().map_or(&[], Value::shape))).collect()
    }

    pub fn interface(self, site: &mut Site<'_>) -> Interface {
        let module = site.module;
        match self {
            Self::Computation(function) => site.interface(function),
            Self::Region(index) => match module.regions(site.op).get(index).map(|blocks| &**blocks) {
                Some(blocks @ [_]) => Interface::of_region(module, blocks),
                _ => Interface::default(),
            },
        }
    }

    /// `values` in the types of its first parameters, which may be wider.
    pub fn promote<'t>(self, site: &mut Site<'t>, values: &[Value<'t>]) -> Result<Vec<Value<'t>>> {
        let (module, interface) = (site.module, self.interface(site));
        let promoted = |(value, &id): (&Value<'t>, &ValueId)| value.convert(dtype_of(&module.context, module[id].ty));
        values.iter().zip(interface.inputs.iter()).map(promoted).collect()
    }

    /// Its results as formulas such as `add(p0,p1)`, with the operands of commutative ops sorted. It is empty if the
    /// body is long or unusual.
    pub fn formula(self, site: &mut Site<'_>) -> String {
        let interface = self.interface(site);
        let mut speller = Speller { site, parameters: &interface.inputs, ops_left: MOST_SPELLED_OPS };
        interface.outputs.first().and_then(|outputs| speller.spell_all(outputs)).unwrap_or_default().join(",")
    }
}

/// The associative operator that a formula is.
pub(super) fn operator(formula: &str) -> Option<Binary> {
    binary_operator(formula.strip_suffix("(p0,p1)")?).filter(|op| op.is_associative())
}

struct Speller<'a, 't> {
    site: &'a Site<'t>,
    parameters: &'a [ValueId],
    ops_left: usize,
}

impl Speller<'_, '_> {
    fn spell_all(&mut self, ids: &[ValueId]) -> Option<Vec<String>> {
        ids.iter().map(|&id| self.spell(id)).collect()
    }

    fn spell(&mut self, id: ValueId) -> Option<String> {
        let (site, module) = (self.site, self.site.module);
        self.ops_left = self.ops_left.checked_sub(1)?;
        quantization(&module.context, module[id].ty).is_none().then_some(())?;
        if let Some(number) = self.parameters.iter().take(MOST_SPELLED_OPS).position(|&parameter| parameter == id) {
            return Some(format!("p{number}"));
        }
        let Owner::Op(op) = module[id].owner() else {
            return None;
        };
        let (dialect, name) = str::from_utf8(module.name(op)).ok()?.split_once('.')?;
        matches!(dialect, "hlo" | "mhlo" | "stablehlo").then_some(())?;
        let mut operands = self.spell_all(module.operands(op))?;
        let name = match name {
            "tuple" => return Some(operands.join(",")),
            "convert" if self.is_lossless(id) && self.is_lossless(*module.operands(op).first()?) => {
                return operands.pop();
            }
            "constant" => {
                let Attribute::Dense(dense) = site.attr_of(op, "value").plain()? else {
                    return None;
                };
                return match (dense.count == 1).then(|| dense.get(0))? {
                    Scalar::Float(kind, bits) => Some(kind.to_f64(bits).to_string()),
                    other => other.as_i64().map(|integer| integer.to_string()),
                };
            }
            "compare" => {
                format!("{}{:?}", if is_total_order(site, op) { "Total" } else { "" }, direction(site, op).ok()?)
            }
            "bitcast" | "bitcast-convert" => format!("as_{}", dtype_of(&module.context, module[id].ty)),
            name => name.to_owned(),
        };
        if matches!(&*name, "Eq" | "Ne") || binary_operator(&name).is_some_and(Binary::is_associative) {
            operands.sort();
        }
        Some(format!("{name}({})", operands.join(",")))
    }

    /// Whether `id` has the first parameter's type or a wider float. XLA does narrow floats' arithmetic in those.
    fn is_lossless(&self, id: ValueId) -> bool {
        let dtype = |id: ValueId| dtype_of(&self.site.module.context, self.site.module[id].ty);
        let (own, first) = (dtype(id), self.parameters.first().map_or(Dtype::UNKNOWN, |&first| dtype(first)));
        first.is_float() && (own == first || own.is_float() && own.width() > first.width())
    }
}
