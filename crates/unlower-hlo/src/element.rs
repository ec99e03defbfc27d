//! XLA's types of array elements.

use unlower_ir::FloatKind::{self, *};
use unlower_ir::Signedness::{Signed, Signless, Unsigned};
use unlower_ir::{Context, ScalarKind, Type, TypeId};

#[derive(Debug)]
pub(crate) struct Element {
    pub name: &'static str,
    /// Its `PrimitiveType`.
    pub code: i64,
    /// The field of `LiteralProto` that holds its values.
    pub literal_field: u32,
    /// What it is, or what each half of a complex number is.
    pub scalar: ScalarKind,
    pub is_complex: bool,
}

const fn real(name: &'static str, code: i64, literal_field: u32, scalar: ScalarKind) -> Element {
    Element { name, code, literal_field, scalar, is_complex: false }
}

/// Signed integers are signless, as in StableHLO, but for `s1`, which would then be a boolean.
const fn signed(width: u32) -> ScalarKind {
    ScalarKind::Integer { width, signedness: if width == 1 { Signed } else { Signless } }
}

const fn unsigned(width: u32) -> ScalarKind {
    ScalarKind::Integer { width, signedness: Unsigned }
}

const fn float(kind: FloatKind) -> ScalarKind {
    ScalarKind::Float(kind)
}

static ELEMENTS: [Element; 32] = [
    real("f32", 11, 8, float(F32)),
    real("bf16", 16, 13, float(BF16)),
    real("s32", 4, 4, signed(32)),
    real("pred", 1, 2, ScalarKind::BOOL),
    real("s1", 30, 30, signed(1)),
    real("s2", 26, 26, signed(2)),
    real("s4", 21, 21, signed(4)),
    real("s8", 2, 15, signed(8)),
    real("s16", 3, 17, signed(16)),
    real("s64", 5, 5, signed(64)),
    real("u1", 31, 31, unsigned(1)),
    real("u2", 27, 27, unsigned(2)),
    real("u4", 22, 22, unsigned(4)),
    real("u8", 6, 3, unsigned(8)),
    real("u16", 7, 16, unsigned(16)),
    real("u32", 8, 6, unsigned(32)),
    real("u64", 9, 7, unsigned(64)),
    real("f16", 10, 11, float(F16)),
    real("f64", 12, 9, float(F64)),
    real("f8e5m2", 19, 19, float(F8E5M2)),
    real("f8e4m3", 28, 28, float(F8E4M3)),
    real("f8e4m3fn", 20, 20, float(F8E4M3FN)),
    real("f8e4m3b11fnuz", 23, 23, float(F8E4M3B11FNUZ)),
    real("f8e3m4", 29, 29, float(F8E3M4)),
    real("f8e5m2fnuz", 24, 24, float(F8E5M2FNUZ)),
    real("f8e4m3fnuz", 25, 25, float(F8E4M3FNUZ)),
    real("f8e8m0fnu", 33, 33, float(F8E8M0FNU)),
    real("f6e3m2fn", 35, 35, float(F6E3M2FN)),
    real("f6e2m3fn", 36, 36, float(F6E2M3FN)),
    real("f4e2m1fn", 32, 32, float(F4E2M1FN)),
    Element { is_complex: true, ..real("c64", 15, 12, float(F32)) },
    Element { is_complex: true, ..real("c128", 18, 18, float(F64)) },
];

impl Element {
    pub fn find(wanted: impl Fn(&Self) -> bool) -> Option<&'static Self> {
        ELEMENTS.iter().find(|element| wanted(element))
    }

    pub fn named(name: &[u8]) -> Option<&'static Self> {
        Self::find(|element| element.name.as_bytes() == name)
    }

    /// How many bytes one takes in a constant.
    pub fn bytes(&self) -> usize {
        self.scalar.bytes() << usize::from(self.is_complex)
    }

    pub fn ty(&self, context: &mut Context) -> TypeId {
        let scalar = context.ty(match self.scalar {
            ScalarKind::Integer { width, signedness } => Type::Integer { width, signedness },
            ScalarKind::Float(kind) => Type::Float(kind),
        });
        if self.is_complex { context.ty(Type::Complex(scalar)) } else { scalar }
    }
}
