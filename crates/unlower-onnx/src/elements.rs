//! Element types, by their numbers in `TensorProto.DataType`.

use unlower_ir::{Context, FloatKind, Piece, Signedness, Type, TypeId};

use crate::dialect::{self, Term};

pub(crate) const STRING: i64 = 8;

#[derive(Clone, Copy, PartialEq)]
enum Element {
    Signed(u32),
    Unsigned(u32),
    Float(FloatKind),
    Complex(FloatKind),
}

use Element::{Complex, Float, Signed, Unsigned};

const NUMBERS: [(i64, Element); 27] = [
    (1, Float(FloatKind::F32)),
    (2, Unsigned(8)),
    (3, Signed(8)),
    (4, Unsigned(16)),
    (5, Signed(16)),
    (6, Signed(32)),
    (7, Signed(64)),
    (9, Signed(1)),
    (10, Float(FloatKind::F16)),
    (11, Float(FloatKind::F64)),
    (12, Unsigned(32)),
    (13, Unsigned(64)),
    (14, Complex(FloatKind::F32)),
    (15, Complex(FloatKind::F64)),
    (16, Float(FloatKind::BF16)),
    (17, Float(FloatKind::F8E4M3FN)),
    (18, Float(FloatKind::F8E4M3FNUZ)),
    (19, Float(FloatKind::F8E5M2)),
    (20, Float(FloatKind::F8E5M2FNUZ)),
    (21, Unsigned(4)),
    (22, Signed(4)),
    (23, Float(FloatKind::F4E2M1FN)),
    (24, Float(FloatKind::F8E8M0FNU)),
    (25, Unsigned(2)),
    (26, Signed(2)),
    (27, Float(FloatKind::F6E2M3FN)),
    (28, Float(FloatKind::F6E3M2FN)),
];

/// The type that `code` names; `None` if it is newer than this crate.
pub(crate) fn type_of(context: &mut Context, code: i64) -> Option<TypeId> {
    let ty = match code {
        0 => Type::Unknown,
        STRING => Type::Dialect { spelling: dialect::spell(context, dialect::STRING, &[]), meaning: None },
        _ => match NUMBERS.iter().find(|known| known.0 == code)?.1 {
            Signed(width) => Type::int(width),
            Unsigned(width) => Type::Integer { width, signedness: Signedness::Unsigned },
            Float(kind) => Type::Float(kind),
            Complex(kind) => Type::Complex(context.ty(Type::Float(kind))),
        },
    };
    Some(context.ty(ty))
}

/// A type that only remembers `code`.
pub(crate) fn placeholder(context: &mut Context, code: i64) -> TypeId {
    let code = Piece::Attribute(context.integer(64, code));
    let spelling = dialect::spell(context, dialect::NEW_ELEMENT, &[code]);
    context.ty(Type::Dialect { spelling, meaning: None })
}

/// The number of `ty`, if ONNX has such elements.
pub(crate) fn code_of(context: &Context, ty: TypeId) -> Option<i64> {
    let element = match &context[ty] {
        Type::Unknown => return Some(0),
        Type::Integer { width, signedness: Signedness::Unsigned } => Unsigned(*width),
        Type::Integer { width, .. } => Signed(*width),
        Type::Float(kind) => Float(*kind),
        Type::Complex(part) if let Type::Float(kind) = context[*part] => Complex(kind),
        Type::Dialect { spelling, .. } => {
            let term = Term::of(context, spelling);
            return match term.head {
                dialect::STRING => Some(STRING),
                dialect::NEW_ELEMENT => context.as_integer(*term.attributes.first()?),
                _ => None,
            };
        }
        _ => return None,
    };
    NUMBERS.iter().find(|known| known.1 == element).map(|known| known.0)
}

/// How many bits `raw_data` gives a number of `width` bits: a boolean has a byte, and other narrow ones are packed.
pub(crate) fn stored_bits(width: u32) -> u32 {
    if width == 1 { 8 } else { width }
}
