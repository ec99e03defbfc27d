//! Expressions.

use unlower_wgsl::{BinaryOp, Builtin, Expr, ExprId, ExprKind, Type, TypeId, UnaryOp};

use super::builder::Operand;
use super::place::{Mode, Place};
use super::types::mismatch;
use super::{Compiler, Item};
use crate::error::{Error, Result};
use crate::{Op, Scalar};

impl Compiler<'_> {
    /// The scalars of a value. There is at least one, and they match the expression's type.
    pub(super) fn value(&mut self, id: ExprId) -> Result<Vec<Operand>> {
        match self.item(id)? {
            Item::Value(value) if !value.is_empty() => Ok(value),
            _ => Err(mismatch().at(self.shader[id].span)),
        }
    }

    pub(super) fn values(&mut self, ids: &[ExprId]) -> Result<Vec<Vec<Operand>>> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    pub(super) fn single(&mut self, id: ExprId, scalar: Scalar) -> Result<Operand> {
        match self.value(id)?[..] {
            [value] if value.scalar == scalar => Ok(value),
            _ => Err(mismatch().at(self.shader[id].span)),
        }
    }

    pub(super) fn place(&mut self, id: ExprId) -> Result<Place> {
        match self.item(id)? {
            Item::Place(place) => Ok(place),
            Item::Value(_) => Err(mismatch().at(self.shader[id].span)),
        }
    }

    pub(super) fn item(&mut self, id: ExprId) -> Result<Item> {
        let expression = &self.shader[id];
        self.nested(expression.span, |this| match this.expression(expression)? {
            Item::Value(_) if this.shader[expression.ty] == Type::Void => Ok(Item::Value(Vec::new())),
            Item::Value(value) => this.conform(value, expression.ty).map(Item::Value),
            place => Ok(place),
        })
    }

    fn expression(&mut self, expression: &Expr) -> Result<Item> {
        let (shader, &Expr { ty, span, .. }) = (self.shader, expression);
        if let Some(value) = &expression.value {
            return self.constant(value, ty).map(Item::Value);
        }
        Ok(Item::Value(match expression.kind {
            ExprKind::Unknown(_) | ExprKind::Literal | ExprKind::Const(_) => {
                return Err(Error::unsupported("an expression that is not known"));
            }
            ExprKind::Override(id) => {
                let missing = || Error::invalid(format!("the override `{}` has no value", shader[id].name));
                let value = self.pipeline.override_value(id).ok_or_else(missing)?.clone();
                self.constant(&value, ty)?
            }
            ExprKind::Global(id) => return self.globals.get(&id).cloned().map(Item::Place).ok_or_else(mismatch),
            ExprKind::Local(id) => return self.locals.get(&id).cloned().ok_or_else(mismatch),
            ExprKind::AddressOf(inner) | ExprKind::Deref(inner) => return self.place(inner).map(Item::Place),
            ExprKind::Load(reference) => {
                let place = self.place(reference)?;
                self.load(&place, ty, Mode::Read, span)?
            }
            ExprKind::Unary(op, operand) => {
                let op = if op == UnaryOp::Negate { Op::Neg } else { Op::Not };
                self.value(operand)?.iter().map(|&part| self.code.unary(op, part)).collect()
            }
            ExprKind::Binary(BinaryOp::LogicalAnd, left, right) => vec![self.short_circuit(Op::And, left, right)?],
            ExprKind::Binary(BinaryOp::LogicalOr, left, right) => vec![self.short_circuit(Op::Or, left, right)?],
            ExprKind::Binary(op, left, right) => {
                let (a, b) = (self.value(left)?, self.value(right)?);
                self.operator(op, (&a, shader[left].ty), (&b, shader[right].ty))?
            }
            ExprKind::Index(base, index) => return self.index(expression, base, index),
            ExprKind::Member(base, position) => {
                let base_type = shader.store_type(shader[base].ty);
                match self.item(base)? {
                    Item::Place(place) => return self.member(place, base_type, position).map(Item::Place),
                    Item::Value(value) => {
                        let start = self.scalars_before(base_type, position)?;
                        slice(&value, start, self.leaves(ty)?.len() as u32)?
                    }
                }
            }
            ExprKind::Swizzle(base, ref pattern) => swizzle(&self.value(base)?, pattern)?,
            ExprKind::Construct(ref parts) if parts.is_empty() => self.zero(ty)?,
            ExprKind::Construct(ref parts) => {
                let (parts, leaves) = (self.values(parts)?.concat(), self.leaves(ty)?);
                let converted: Vec<_> =
                    parts.iter().zip(&leaves).map(|(&part, leaf)| self.code.convert(part, leaf.scalar)).collect();
                if converted.len() == 1 { converted.repeat(leaves.len()) } else { converted }
            }
            ExprKind::Call(function, ref arguments) => {
                let arguments = arguments.iter().map(|&argument| self.item(argument)).collect::<Result<_>>()?;
                self.call(function, arguments)?
            }
            ExprKind::Builtin(builtin, ref arguments) => self.builtin(builtin, arguments, expression)?,
        }))
    }

    fn builtin(&mut self, builtin: Builtin, arguments: &[ExprId], call: &Expr) -> Result<Vec<Operand>> {
        let name = builtin.name();
        if let (Builtin::ArrayLength, &[pointer]) = (builtin, arguments) {
            let place = self.place(pointer)?;
            Ok(vec![self.runtime_length(&place, self.shader.store_type(self.shader[pointer].ty))?])
        } else if name.ends_with("Barrier") || builtin == Builtin::WorkgroupUniformLoad {
            self.synchronise(builtin, arguments, call)
        } else if builtin.is_texture() {
            self.texture(builtin, arguments, call)
        } else if builtin.is_atomic() {
            self.atomic(builtin, arguments, call)
        } else {
            let values = self.values(arguments)?;
            let values: Vec<&[Operand]> = values.iter().map(Vec::as_slice).collect();
            if name.starts_with("subgroup") || name.starts_with("quad") {
                self.subgroup(builtin, &values, call.span)
            } else if name.to_lowercase().contains("pack") || builtin == Builtin::Bitcast {
                self.code.packing(builtin, &values, self.scalar(call.ty)?)
            } else if let (Builtin::Transpose, &Type::Matrix { columns, .. }, [matrix]) =
                (builtin, &self.shader[call.ty], &values[..])
            {
                Ok(super::numeric::rows(matrix, columns.into()).concat())
            } else {
                self.code.numeric(builtin, &values)
            }
        }
    }

    fn index(&mut self, expression: &Expr, base: ExprId, index: ExprId) -> Result<Item> {
        let shader = self.shader;
        let (base_type, item) = (shader.store_type(shader[base].ty), self.item(base)?);
        let index = self.value(index)?[0];
        let value = match item {
            Item::Place(place) => return self.element(place, base_type, index).map(Item::Place),
            Item::Value(value) => value,
        };
        if let ((Some(length), scalars), Some(index)) = (self.parts(base_type)?, self.code.known(index))
            && index < length
        {
            return slice(&value, index * scalars, scalars).map(Item::Value);
        }
        let name = match shader[base].kind {
            ExprKind::Const(id) => &shader[id].name,
            ExprKind::Local(id) => &shader[id].name,
            _ => "",
        };
        let place = self.spill(name, &value);
        let place = self.element(place, base_type, index)?;
        self.load(&place, expression.ty, Mode::Read, expression.span).map(Item::Value)
    }

    fn short_circuit(&mut self, op: Op, left: ExprId, right: ExprId) -> Result<Operand> {
        let first = self.single(left, Scalar::Bool)?;
        let goes_on = if op == Op::And { first } else { self.code.unary(Op::Not, first) };
        match self.code.known(goes_on) {
            Some(0) => return Ok(first),
            Some(_) => return self.single(right, Scalar::Bool),
            None => {}
        }
        self.code.begin_if(goes_on, self.shader[left].span);
        let second = self.single(right, Scalar::Bool)?;
        self.code.end_guard();
        Ok(self.code.binary(op, first, second))
    }

    /// A binary operator that evaluates both sides, each given with its type.
    pub(super) fn operator(
        &mut self,
        op: BinaryOp,
        (a, left): (&[Operand], TypeId),
        (b, right): (&[Operand], TypeId),
    ) -> Result<Vec<Operand>> {
        let op = scalar_op(op);
        if a[0].scalar != b[0].scalar && !matches!(op, Op::Shl | Op::Shr) {
            return Err(mismatch());
        }
        let (rows, inner) = match (op, &self.shader[left], &self.shader[right]) {
            (Op::Mul, &Type::Matrix { columns, rows, .. }, Type::Matrix { .. } | Type::Vector(..)) => (rows, columns),
            (Op::Mul, &Type::Vector(size, _), Type::Matrix { .. }) => (1, size),
            _ => return Ok(self.code.each([a, b], |code, [a, b]| code.binary(op, a, b))),
        };
        let rows = super::numeric::rows(a, rows.into());
        let pairs = b.chunks(inner.into()).flat_map(|column| rows.iter().map(move |row| (row, column)));
        Ok(pairs.map(|(row, column)| self.code.dot(row, column)).collect())
    }
}

fn scalar_op(op: BinaryOp) -> Op {
    match op {
        BinaryOp::Add => Op::Add,
        BinaryOp::Subtract => Op::Sub,
        BinaryOp::Multiply => Op::Mul,
        BinaryOp::Divide => Op::Div,
        BinaryOp::Remainder => Op::Rem,
        BinaryOp::And | BinaryOp::LogicalAnd => Op::And,
        BinaryOp::Or | BinaryOp::LogicalOr => Op::Or,
        BinaryOp::Xor => Op::Xor,
        BinaryOp::ShiftLeft => Op::Shl,
        BinaryOp::ShiftRight => Op::Shr,
        BinaryOp::Equal => Op::Eq,
        BinaryOp::NotEqual => Op::Ne,
        BinaryOp::Less => Op::Lt,
        BinaryOp::LessEqual => Op::Le,
        BinaryOp::Greater => Op::Gt,
        BinaryOp::GreaterEqual => Op::Ge,
    }
}

pub(super) fn swizzle(vector: &[Operand], pattern: &[u8]) -> Result<Vec<Operand>> {
    pattern.iter().map(|&at| vector.get(usize::from(at)).copied().ok_or_else(mismatch)).collect()
}

fn slice(value: &[Operand], start: u32, count: u32) -> Result<Vec<Operand>> {
    value.get(start as usize..(start + count) as usize).map(<[_]>::to_vec).ok_or_else(mismatch)
}
