//! The bounds and subscripts of affine ops.

use unlower_decode::Result;
use unlower_ir::{AffineExpr, AffineMap, Attribute};

use super::Directive;
use crate::tables::SYNTAX;
use crate::text::affine::Inputs;
use crate::text::custom::draft::Reading;
use crate::text::custom::spelling::case_number;
use crate::text::custom::syntax::Target;

pub(super) const ALL: &[(&str, Directive)] = &[
    ("MapOperands", map_operands),
    ("Subscripts", subscripts),
    ("AffineBound", bound),
    ("ParallelBounds", parallel_bounds),
    ("ParallelSteps", parallel_steps),
    ("BareMap", |reading, targets| reading.parser.affine_map().and_then(|map| set_map(reading, targets[0], map))),
];

fn set_map(reading: &mut Reading<'_, '_, '_>, target: Target, map: AffineMap) -> Result<()> {
    let map = reading.context().attribute(Attribute::AffineMap(Box::new(map)));
    reading.set(target, map)
}

/// `(%dimensions)[%symbols]`
fn map_operands(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let mut operands = reading.parser.list(b"()", |parser| parser.operand())?;
    if reading.text().peek() == b'[' {
        operands.extend(reading.parser.list(b"[]", |parser| parser.operand())?);
    }
    reading.draft.operands.extend(operands.into_iter().map(|operand| (targets[0].group(), operand)));
    Ok(())
}

/// The values that the expressions used become operands, and the expressions a map.
fn set_applied<'s>(
    reading: &mut Reading<'_, 's, '_>,
    targets: &[Target],
    inputs: Inputs<'s>,
    results: Vec<AffineExpr>,
) -> Result<()> {
    let map = inputs.map(results);
    if let Inputs::Values { dimensions, symbols } = inputs {
        reading
            .draft
            .operands
            .extend(dimensions.into_iter().chain(symbols).map(|operand| (targets[0].group(), operand)));
    }
    set_map(reading, targets[1], map)
}

/// `[%i + 1, symbol(%n)]`
fn subscripts(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let mut inputs = Inputs::values();
    let results = reading.parser.list(b"[]", |parser| parser.affine_expression(&mut inputs))?;
    set_applied(reading, targets, inputs, results)
}

/// A number, a value, or a map with its operands, after `min` or `max` if it has several results.
fn bound(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let _ = reading.text().eat_token("min") || reading.text().eat_token("max");
    let (symbols, result) = if reading.text().peek() == b'%' {
        reading.operand(targets[0].group()).map(|()| (1, AffineExpr::Symbol(0)))?
    } else if reading.text().is_at_number() {
        (0, AffineExpr::Constant(reading.text().integer()?))
    } else {
        return reading.variable(targets[1]).and_then(|()| map_operands(reading, targets));
    };
    set_map(reading, targets[1], AffineMap { dimensions: 0, symbols, results: vec![result] })
}

/// `(0, min(%a, %b))`: all the expressions make one map, with a tensor that says how many each loop has.
fn parallel_bounds(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let mut inputs = Inputs::values();
    let groups =
        reading.parser.list(b"()", |parser| match parser.text.eat_token("min") || parser.text.eat_token("max") {
            true => parser.list(b"()", |parser| parser.affine_expression(&mut inputs)),
            false => Ok(vec![parser.affine_expression(&mut inputs)?]),
        })?;
    let sizes: Vec<i64> = groups.iter().map(|group| group.len() as i64).collect();
    let sizes = reading.context().integer_tensor(32, &[sizes.len() as i64], &sizes).ok_or_else(|| reading.absent())?;
    reading.set(targets[2], sizes)?;
    set_applied(reading, targets, inputs, groups.concat())
}

/// `step (1, 2) reduce ("addf")`, each of which may be left out.
fn parallel_steps(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let steps = reading.parser.after("step", |parser| parser.text.list(b"()", |text| text.integer()))?;
    let steps = steps.unwrap_or_else(|| vec![1; reading.draft.arguments.len()]);
    let start = *reading.text();
    let names =
        reading.parser.after("reduce", |parser| parser.text.list(b"()", |text| text.string()))?.unwrap_or_default();
    // The kinds are those of an atomic update, whose numbers differ between versions.
    let numbered = |(versions, columns): (_, &str)| {
        let cases = columns.split_once("@kind:enum:i64:")?.1.split([' ', '\t']).next()?;
        Some((versions, names.iter().map(|name| case_number(cases, name)).collect::<Option<Vec<_>>>()?))
    };
    let evidence = &mut reading.parser.evidence;
    let fitting =
        SYNTAX.rows(b"memref.atomic_rmw").filter_map(numbered).min_by_key(|fit| !evidence.likely().overlaps(fit.0));
    let (versions, kinds) = fitting.ok_or_else(|| start.error("unknown kind of reduction"))?;
    if !kinds.is_empty() {
        evidence.chose(versions);
    }
    targets.iter().zip([steps, kinds]).try_for_each(|(&target, numbers)| {
        let items: Vec<_> = numbers.into_iter().map(|number| reading.context().integer(64, number)).collect();
        let array = reading.context().array(items);
        reading.set(target, array)
    })
}
