//! An operator's attribute table, as the dialect's properties.

use unlower_decode::flatbuffer::Table;
use unlower_decode::{Error, Result};
use unlower_ir::{AttrId, Attribute, Blob, FloatKind, Piece, Scalar, ScalarKind, Type, TypeId};

use crate::Reader;
use crate::schema::{Choices, Kind, Operator};
use crate::tables::Fields;

/// How many slots past the known ones are looked at, for fields of a later schema.
const LATER_SLOTS: usize = 8;

#[derive(Default)]
pub(crate) struct Attributes {
    pub properties: Vec<(&'static str, AttrId)>,
    /// What the dialect takes as further operands.
    pub constants: Vec<AttrId>,
}

impl<'a> Reader<'a> {
    /// `input` is the element type of the op's first operand.
    pub(crate) fn attributes(
        &mut self,
        operator: Operator,
        table: Option<Table<'a>>,
        input: TypeId,
    ) -> Result<Attributes> {
        let mut found = Attributes::default();
        let Some(table) = table else {
            let is_optional = |kind| {
                matches!(
                    kind,
                    Kind::AddedFlag
                        | Kind::Skipped
                        | Kind::ZeroPoints(..)
                        | Kind::Choice(Choices { has_default: true, .. })
                )
            };
            if !operator.fields.iter().all(|field| is_optional(field.1)) {
                self.notes.add(format!("A `tosa.{}` has no attributes in the file", operator.name));
            }
            return Ok(found);
        };
        for (slot, &(name, kind)) in operator.fields.iter().enumerate() {
            found.constants.extend(self.operands(kind, table, slot, input)?);
            found.properties.extend(self.property(kind, table, slot, input)?.map(|value| (name, value)));
        }
        if (operator.fields.len()..).take(LATER_SLOTS).any(|slot| matches!(table.scalar::<1>(slot), Ok(Some(_)))) {
            self.notes.add(format!("A `tosa.{}` has an attribute that is not known, which is left out", operator.name));
        }
        Ok(found)
    }

    fn property(&mut self, kind: Kind, table: Table<'a>, slot: usize, input: TypeId) -> Result<Option<AttrId>> {
        let context = &mut self.module.context;
        Ok(Some(match kind {
            Kind::Number(width) => context.integer(width, fitting(&[table.signed(slot)?], width, table)?[0]),
            Kind::AddedFlag if table.byte(slot)? == 0 => return Ok(None),
            Kind::Flag | Kind::AddedFlag => context.boolean(table.byte(slot)? != 0),
            Kind::Ints(width) => {
                let values = self.integers(table, slot)?;
                self.module.context.integer_array(width, fitting(&values, width, table)?)
            }
            Kind::Shorts => {
                let values = self.shorts(table, slot)?;
                self.module.context.integer_array(64, &values)
            }
            Kind::Type => {
                let ty = self.element_type(table.unsigned(slot)?);
                self.module.context.attribute(Attribute::Type(ty))
            }
            Kind::Choice(choices) => return Ok(self.choice(choices, table.unsigned(slot)?)),
            Kind::Text => {
                self.budget.spend(table.text(slot)?.len(), table.offset)?;
                context.string(table.text(slot)?)
            }
            Kind::LikeInput => self.number(input, table.text(slot)?),
            Kind::Single => {
                let ty = context.ty(Type::Float(FloatKind::F32));
                self.number(ty, table.text(slot)?)
            }
            Kind::ZeroPoints(mnemonic, names) if matches!(context[input], Type::Integer { .. }) => {
                let values = [table.signed(slot)?, table.signed(slot + 1)?];
                let entries = [0, 1].map(|index| (names[index], context.integer(64, values[index])));
                let meaning = context.record(entries);
                self.spelled(mnemonic, &format!("{} = {}, {} = {}", names[0], values[0], names[1], values[1]), meaning)
            }
            Kind::ZeroPoints(..) | Kind::Graph | Kind::Permutation | Kind::Table | Kind::Padding | Kind::Skipped => {
                return Ok(None);
            }
        }))
    }

    fn operands(&mut self, kind: Kind, table: Table<'a>, slot: usize, input: TypeId) -> Result<Vec<AttrId>> {
        let (width, values, columns) = match kind {
            Kind::Permutation => (32, self.integers(table, slot)?, None),
            Kind::Padding => (32, self.integers(table, slot)?, Some(2)),
            Kind::Table if self.module.context[input] == Type::int(8) => (8, self.shorts(table, slot)?, None),
            Kind::Table => (16, self.shorts(table, slot)?, None),
            _ => return Ok(Vec::new()),
        };
        let wrong = || Error::new(table.offset, "an attribute does not have the size that its operator needs");
        let context = &mut self.module.context;
        let shape: Vec<i64> = [values.len() as i64 / columns.unwrap_or(1)].into_iter().chain(columns).collect();
        let mut constants =
            vec![context.integer_tensor(width, &shape, fitting(&values, width, table)?).ok_or_else(wrong)?];
        if let (Kind::Padding, Some(scalar)) = (kind, context.scalar_kind(input)) {
            let bits = match scalar {
                ScalarKind::Float(format) => format
                    .round(table.text(slot + 2)?.first_chunk().map_or(0.0, |&bytes| f32::from_le_bytes(bytes)).into()),
                ScalarKind::Integer { .. } => i128::from(table.signed(slot + 1)?).cast_unsigned(),
            };
            let ty = context.ty(Type::tensor(&[], input));
            constants
                .push(context.dense(ty, Blob::new(bits.to_le_bytes()[..scalar.bytes()].to_vec())).ok_or_else(wrong)?);
        }
        Ok(constants)
    }

    fn shorts(&mut self, table: Table<'a>, slot: usize) -> Result<Vec<i64>> {
        let items = table.scalars(slot)?;
        self.budget.spend(2 * items.len(), table.offset)?;
        Ok(items.iter().map(|&item| i16::from_le_bytes(item).into()).collect())
    }

    /// The number of type `ty` that `bytes` start with.
    fn number(&mut self, ty: TypeId, bytes: &[u8]) -> AttrId {
        let kind = self.module.context.scalar_kind(ty);
        let scalar: Option<Scalar> = kind.and_then(|kind| Some(kind.decode(bytes.get(..kind.bytes())?)));
        match scalar {
            Some(scalar) => self.module.context.number(ty, scalar),
            None => self.unknown_attribute("A bound of a `tosa.clamp` is not a number of its type".to_owned()),
        }
    }

    fn choice(&mut self, choices: &Choices, code: u32) -> Option<AttrId> {
        let Some(&(_, name)) = choices.names.iter().find(|choice| choice.0 == code) else {
            let why = format!("Value {code} of `{}` is not known", choices.mnemonic.unwrap_or("mode"));
            return (code != 0 || !choices.has_default).then(|| self.unknown_attribute(why));
        };
        let meaning = self.module.context.string(name);
        Some(choices.mnemonic.map_or(meaning, |mnemonic| self.spelled(mnemonic, name, meaning)))
    }

    fn spelled(&mut self, mnemonic: &str, body: &str, meaning: AttrId) -> AttrId {
        let context = &mut self.module.context;
        let spelling = [Piece::Text(context.symbol(format!("#tosa.{mnemonic}<{body}>")))].into();
        context.attribute(Attribute::Dialect { spelling, ty: None, meaning: Some(meaning) })
    }
}

/// `values`, unless the dialect's `width` would cut one.
fn fitting<'v>(values: &'v [i64], width: u32, table: Table<'_>) -> Result<&'v [i64]> {
    match values.iter().find(|&&value| !matches!(value >> (width - 1), 0 | -1)) {
        Some(value) => Err(Error::new(table.offset, format!("an attribute holds {value}, which is not an `i{width}`"))),
        None => Ok(values),
    }
}
