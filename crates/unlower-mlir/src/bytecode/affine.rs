//! Affine maps and sets in binary, as LLVM 24 stores them. Earlier versions store their text.

use unlower_decode::Result;
use unlower_ir::{AffineExpr, AffineMap, AffineOp, IntegerSet};

use super::cursor::Cursor;
use crate::limits;

fn input_count(cursor: &Cursor<'_>, count: u64) -> Result<u32> {
    limits::AFFINE_INPUTS.check(count.try_into().unwrap_or(usize::MAX), cursor.offset()).map(|()| count as u32)
}

/// The header's low two bits choose the identity, a permutation, a projection or a list of expressions.
pub(super) fn map(cursor: &mut Cursor<'_>) -> Result<AffineMap> {
    let header = cursor.varint()?;
    let dimensions = input_count(cursor, header >> 2)?;
    let dimension = |cursor: &mut Cursor<'_>| cursor.index(dimensions as usize, "dimension").map(|index| index as u32);
    let picked: Vec<u32> = match header & 3 {
        0 => (0..dimensions).collect(),
        1 => (0..dimensions).map(|_| dimension(cursor)).collect::<Result<_>>()?,
        2 => cursor.list(dimension)?,
        _ => return expressions(cursor, dimensions),
    };
    Ok(AffineMap::selecting(dimensions, picked))
}

pub(super) fn set(cursor: &mut Cursor<'_>) -> Result<IntegerSet> {
    let dimensions = cursor.varint()?;
    let map = expressions(cursor, input_count(cursor, dimensions)?)?;
    let equalities = cursor.take(map.results.len() as u64)?.rest().iter().map(|&flag| flag != 0).collect();
    Ok(IntegerSet { map, equalities })
}

fn expressions(cursor: &mut Cursor<'_>, dimensions: u32) -> Result<AffineMap> {
    let symbols = cursor.varint()?;
    let symbols = input_count(cursor, symbols)?;
    Ok(AffineMap { dimensions, symbols, results: cursor.list(|cursor| expression(cursor, dimensions, symbols, 0))? })
}

fn expression(cursor: &mut Cursor<'_>, dimensions: u32, symbols: u32, depth: usize) -> Result<AffineExpr> {
    const OPERATORS: [AffineOp; 5] =
        [AffineOp::Add, AffineOp::Mul, AffineOp::Mod, AffineOp::FloorDiv, AffineOp::CeilDiv];
    limits::ATTRIBUTE_DEPTH.check(depth, cursor.offset())?;
    Ok(match cursor.index(3 + OPERATORS.len(), "kind of affine expression")? {
        0 => AffineExpr::Dimension(cursor.index(dimensions as usize, "dimension")? as u32),
        1 => AffineExpr::Symbol(cursor.index(symbols as usize, "symbol")? as u32),
        2 => AffineExpr::Constant(cursor.signed()?),
        kind => {
            let left = expression(cursor, dimensions, symbols, depth + 1)?;
            AffineExpr::binary(OPERATORS[kind - 3], left, expression(cursor, dimensions, symbols, depth + 1)?)
        }
    })
}
