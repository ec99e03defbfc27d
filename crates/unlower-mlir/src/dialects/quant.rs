//! Quantised types.

use unlower_ir::{Context, FloatKind, Quantized, Scheme, Type, TypeId};

use super::Spelled;
use crate::print::double_text;

/// The range that a storage type has when the text gives none.
pub(crate) fn full_range(storage: &Type, signed: bool) -> Option<(i64, i64)> {
    match *storage {
        Type::Integer { width: width @ 1..=63, .. } if signed => Some((-1 << (width - 1), (1 << (width - 1)) - 1)),
        Type::Integer { width: width @ 1..=62, .. } => Some((0, (1 << width) - 1)),
        Type::Float(FloatKind::F8E5M2) => Some((-57344, 57344)),
        Type::Float(FloatKind::F8E4M3FN) => Some((-448, 448)),
        Type::Float(FloatKind::F4E2M1FN) => Some((-6, 6)),
        _ => None,
    }
}

/// A type that has no scales yet.
pub(crate) fn unscaled(storage: TypeId, signed: bool, range: (i64, i64), expressed: Option<TypeId>) -> Quantized {
    Quantized { storage, signed, range, expressed, scheme: Scheme::Any, scales: [].into(), zero_points: [].into() }
}

/// A float type with the range that was measured for it.
pub(crate) fn calibrated(context: &mut Context, expressed: TypeId, least: u64, greatest: u64) -> TypeId {
    let range = format!("<{}:{}>>", double_text(least), double_text(greatest));
    Spelled::new("!quant.calibrated<").ty(expressed).text(range).into_type(context, None)
}
