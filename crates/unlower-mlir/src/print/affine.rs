//! Affine maps and sets as text.

use std::fmt::{Result, Write};

use unlower_ir::{AffineExpr, AffineMap, AffineOp, IntegerSet};

use super::spell::separated;

pub(super) fn map(out: &mut impl Write, map: &AffineMap) -> Result {
    inputs(out, "affine_map", map)?;
    out.write_str(" -> (")?;
    separated(out, &map.results, |out, result| expression(out, result, false))?;
    out.write_str(")>")
}

pub(super) fn set(out: &mut impl Write, set: &IntegerSet) -> Result {
    inputs(out, "affine_set", &set.map)?;
    out.write_str(" : (")?;
    separated(out, set.map.results.iter().zip(&set.equalities), |out, (constraint, &is_equality)| {
        expression(out, constraint, false)?;
        out.write_str(if is_equality { " == 0" } else { " >= 0" })
    })?;
    out.write_str(")>")
}

/// One result of a map, as MLIR spells it.
pub fn expression_text(expr: &AffineExpr) -> String {
    let mut text = String::new();
    let _ = expression(&mut text, expr, false);
    text
}

fn inputs(out: &mut impl Write, keyword: &str, map: &AffineMap) -> Result {
    write!(out, "{keyword}<(")?;
    separated(out, 0..map.dimensions, |out, index| write!(out, "d{index}"))?;
    out.write_char(')')?;
    if map.symbols > 0 {
        out.write_char('[')?;
        separated(out, 0..map.symbols, |out, index| write!(out, "s{index}"))?;
        out.write_char(']')?;
    }
    Ok(())
}

fn expression(out: &mut impl Write, expr: &AffineExpr, binds_tightly: bool) -> Result {
    match expr {
        AffineExpr::Dimension(index) => write!(out, "d{index}"),
        AffineExpr::Symbol(index) => write!(out, "s{index}"),
        AffineExpr::Constant(value) => write!(out, "{value}"),
        AffineExpr::Binary(..) if binds_tightly => {
            out.write_char('(')?;
            expression(out, expr, false)?;
            out.write_char(')')
        }
        AffineExpr::Binary(AffineOp::Add, sides) => sum(out, &sides.0, &sides.1),
        AffineExpr::Binary(AffineOp::Mul, sides) if sides.1 == AffineExpr::Constant(-1) => {
            out.write_char('-')?;
            expression(out, &sides.0, true)
        }
        AffineExpr::Binary(op, sides) => {
            expression(out, &sides.0, true)?;
            out.write_str(match op {
                AffineOp::Mod => " mod ",
                AffineOp::FloorDiv => " floordiv ",
                AffineOp::CeilDiv => " ceildiv ",
                AffineOp::Mul | AffineOp::Add => " * ",
            })?;
            expression(out, &sides.1, true)
        }
    }
}

/// A negative right side is written as a subtraction.
fn sum(out: &mut impl Write, left: &AffineExpr, right: &AffineExpr) -> Result {
    expression(out, left, false)?;
    match right {
        AffineExpr::Constant(value @ ..0) => return write!(out, " - {}", value.unsigned_abs()),
        AffineExpr::Binary(AffineOp::Mul, sides) => {
            if let (term, AffineExpr::Constant(factor @ ..0)) = &**sides {
                out.write_str(" - ")?;
                expression(out, term, *factor != -1 || matches!(term, AffineExpr::Binary(AffineOp::Add, _)))?;
                return if *factor == -1 { Ok(()) } else { write!(out, " * {}", factor.unsigned_abs()) };
            }
        }
        _ => {}
    }
    out.write_str(" + ")?;
    expression(out, right, false)
}
