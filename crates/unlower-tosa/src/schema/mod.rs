//! What the numbers in a file mean. TOSA 1.0 numbered operators, attributes and element types anew.

mod current;
mod legacy;

use unlower_ir::FloatKind;

const RESIZE_MODES: &[(u32, &str)] = &[(1, "NEAREST_NEIGHBOR"), (2, "BILINEAR")];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Schema {
    Legacy,
    Current,
}

/// An element type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Element {
    Integer(u32),
    Unsigned(u32),
    Float(FloatKind),
    /// A `bf16` that is stored as an `f32`.
    WideBfloat,
    Index,
    MxInt8,
}

/// The values of an enum.
pub(crate) struct Choices {
    /// The name of the dialect's attribute; `None` if the value is a plain string.
    pub mnemonic: Option<&'static str>,
    /// Whether the dialect lets the attribute be left out.
    pub has_default: bool,
    pub names: &'static [(u32, &'static str)],
}

/// How a field of an operator's attribute table is stored, and what it becomes. Widths are those in the dialect.
#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Number(u32),
    Flag,
    /// A flag that earlier releases of the dialect lack, so it is given only when it is set.
    AddedFlag,
    Ints(u32),
    Shorts,
    Type,
    Choice(&'static Choices),
    Text,
    /// The bytes of a number of the first input's element type.
    LikeInput,
    /// The bytes of an `f32`.
    Single,
    /// The name of the graph that is the op's next region.
    Graph,
    /// This field and the next, as the dialect's attribute of this name, if the input is of integers.
    ZeroPoints(&'static str, [&'static str; 2]),
    /// The dialect takes this as a constant operand.
    Permutation,
    /// Likewise.
    Table,
    /// Likewise, and the value to pad with, from the next two fields.
    Padding,
    /// Unused, or read with an earlier field.
    Skipped,
}

/// The dialect's name and the kind of each field, by slot.
pub(crate) type Fields = &'static [(&'static str, Kind)];

#[derive(Clone, Copy)]
pub(crate) struct Operator {
    /// Without `tosa.`.
    pub name: &'static str,
    /// The number of its table in the `Attribute` union.
    pub member: u8,
    pub fields: Fields,
}

impl Schema {
    pub fn operator(self, code: u32) -> Option<Operator> {
        let index = code.checked_sub(1)? as usize;
        match self {
            Self::Legacy => {
                legacy::OPERATORS.get(index).map(|&(name, (member, fields))| Operator { name, member, fields })
            }
            Self::Current => {
                current::OPERATORS.get(index).map(|&(name, fields)| Operator { name, member: code as u8, fields })
            }
        }
    }

    pub fn element(self, code: u32) -> Option<Element> {
        let elements = if self == Self::Legacy { legacy::ELEMENTS } else { current::ELEMENTS };
        elements.get(code.checked_sub(1)? as usize).copied()
    }

    /// One of two spellings in the dialect.
    pub fn pick(self, legacy: &'static str, current: &'static str) -> &'static str {
        if self == Self::Legacy { legacy } else { current }
    }
}
