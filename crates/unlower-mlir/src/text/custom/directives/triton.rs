//! Tokens, barriers and warp partitions in Triton's dialects.

use unlower_decode::Result;
use unlower_ir::OpId;

use super::Directive;
use crate::dialects::Spelled;
use crate::text::custom::draft::Reading;
use crate::text::custom::syntax::Target;
use crate::text::locations::INHERITED;
use crate::text::regions::RegionForm;
use crate::versions::Versions;

const HOLDER_HAS_OPERANDS: Versions = Versions::since(23);

pub(super) const ALL: &[(&str, Directive)] = &[
    ("Token", token),
    ("BarriersAndPreds", barriers_and_predicates),
    ("Offsets", offsets),
    ("OnThisLine", |reading, targets| match reading.text().is_on_same_line() {
        true => reading.variable(targets[0]),
        false => Ok(()),
    }),
    ("LastType", last_type),
    ("LastOperand", last_operand),
    ("Partitions", |reading, targets| {
        let op = reading.op_for_region()?;
        partitions(reading, op, targets[0], false)
    }),
    ("HeldPartitions", held_partitions),
];

/// `[%dependency]` or `[]`. Either makes the op return a token.
fn token(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let &[dependency, result] = targets else { return Err(reading.absent()) };
    if !reading.text().eat(b'[') {
        return Ok(());
    }
    reading.variable(dependency)?;
    reading.text().expect(b']')?;
    let ty = Spelled::new("!ttg.async.token").into_type(reading.context(), None);
    reading.set_types(result, &[ty])
}

/// `, %barrier[%predicate]`, any number of times.
fn barriers_and_predicates(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let &[barriers, predicates] = targets else { return Err(reading.absent()) };
    while reading.text().eat(b',') {
        reading.operand(barriers.group())?;
        reading.text().expect(b'[')?;
        reading.operand(predicates.group())?;
        reading.text().expect(b']')?;
    }
    Ok(())
}

/// The first target's type. The second's may stand before it, with an arrow or a comma between them.
fn last_type(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let &[last, before] = targets else { return Err(reading.absent()) };
    let mut ty = reading.parser.spelled_type(Some("tt.ptr"))?;
    if reading.text().eat_token("->") || reading.text().eat(b',') {
        reading.set_types(before, &[ty])?;
        ty = reading.parser.ty()?;
    }
    reading.set_types(last, &[ty])
}

/// The first target's operand. The second's may stand before it.
fn last_operand(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let &[last, before] = targets else { return Err(reading.absent()) };
    let mut operand = reading.parser.operand()?;
    if reading.text().eat(b',') {
        reading.draft.operands.push((before.group(), operand));
        operand = reading.parser.operand()?;
    }
    reading.draft.operands.push((last.group(), operand));
    Ok(())
}

/// `0, 32`
fn offsets(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let mut offsets = Vec::new();
    while offsets.is_empty() || reading.text().eat(b',') {
        offsets.push(reading.text().signed(32)?);
    }
    let offsets = reading.context().integer_array(32, &offsets);
    reading.set(targets[0], offsets)
}

/// `partition0(%a: i32) num_warps(4) {…} partition1…`, as the regions of `op`. Only isolated ones have arguments.
fn partitions(reading: &mut Reading<'_, '_, '_>, op: OpId, warp_counts: Target, is_isolated: bool) -> Result<()> {
    let mut counts = Vec::new();
    while reading.text().eat_token(&format!("partition{}", counts.len())) {
        let arguments = if is_isolated { reading.parser.list(b"()", |parser| parser.argument())? } else { Vec::new() };
        reading.text().expect_tokens("num_warps (")?;
        let count = reading.text().signed(32)?;
        reading.text().expect(b')')?;
        reading.parser.region(op, counts.len(), &arguments, RegionForm { is_isolated, ..RegionForm::default() })?;
        counts.push(count);
    }
    let counts = reading.context().integer_array(32, &counts);
    reading.set(warp_counts, counts)
}

/// The partitions and the type of a `ttg.warp_specialize`. Its second region holds an op that the text does not name,
/// and that op holds the partitions. A second target gives the operands to that op.
fn held_partitions(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let (outer, name) = (reading.op_for_region()?, reading.context().symbol("ttg.warp_specialize.partitions"));
    let block = reading.parser.ir.open_block(outer, 1);
    let holder = reading.parser.ir.add_op(name, INHERITED);
    partitions(reading, holder, targets[0], true)?;
    reading.parser.ir.close_block(block);
    reading.text().expect(b':')?;
    reading.function_type(Target::AllOperands, Target::AllResults)?;
    let (is_held, likely) = (targets.len() > 1, reading.parser.evidence.likely());
    if is_held && !reading.draft.operands.is_empty() && !likely.without(HOLDER_HAS_OPERANDS).is_empty() {
        reading.parser.notes.add(
            "The text does not say which op has the operands of `ttg.warp_specialize`: \
             they are given to its partitions, as Triton does from 3.7 on"
                .to_owned(),
        );
    }
    if is_held {
        reading.draft.operands.drain(..).try_for_each(|operand| reading.parser.add_operand(holder, operand.1))?;
    }
    Ok(())
}
