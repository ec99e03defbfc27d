//! Writes scalar expressions as ops.

use unlower_fuzz_core::listed;

use super::affine::Affine;
use crate::expr::{Expr, Op, Ty};
use crate::kernel::{Form, Habit, Kernel, Reduction, name};
use crate::text::Text;

pub(super) const INDENT: usize = 2;

pub(super) struct Printer<'a> {
    pub kernel: &'a Kernel,
    pub text: Text,
    values_made: usize,
    /// The current stage's axes, of type `index`.
    pub axes: Vec<String>,
    /// Loads whose values are at hand, as a `linalg.generic`'s operands are.
    pub loaded: Vec<(Expr, String)>,
    /// A tensor that a loop is filling, and its latest value.
    pub filling: Option<(usize, String)>,
}

pub(super) fn scalar_type(ty: Ty) -> String {
    format!("{}{}", if ty.is_float() { "f" } else { "i" }, ty.width())
}

impl<'a> Printer<'a> {
    pub(super) fn new(kernel: &'a Kernel) -> Self {
        Self { kernel, text: Text::default(), values_made: 0, axes: Vec::new(), loaded: Vec::new(), filling: None }
    }

    pub(super) fn has(&self, habit: Habit) -> bool {
        self.kernel.habits.contains(&habit)
    }

    pub(super) fn fresh(&mut self) -> String {
        self.values_made += 1;
        format!("%v{}", self.values_made)
    }

    /// Writes an op, and gives its result.
    pub(super) fn emit(&mut self, op: impl AsRef<str>) -> String {
        let result = self.fresh();
        self.text.line(format!("{result} = {}", op.as_ref()));
        result
    }

    pub(super) fn open(&mut self, line: impl AsRef<str>) {
        self.text.line(line);
        self.text.depth += INDENT;
    }

    pub(super) fn close(&mut self, line: impl AsRef<str>) {
        self.text.depth -= INDENT;
        self.text.line(line);
    }

    pub(super) fn shaped_type(&self, shape: &[usize], ty: Ty) -> String {
        let extents = shape
            .iter()
            .map(|&extent| if self.kernel.is_symbolic(extent) { "?x".into() } else { format!("{extent}x") });
        let kind = if self.kernel.form == Form::Linalg { "tensor" } else { "memref" };
        format!("{kind}<{}{}>", extents.collect::<String>(), scalar_type(ty))
    }

    pub(super) fn type_of(&self, id: usize) -> String {
        self.kernel.tensor(id).map(|tensor| self.shaped_type(&tensor.shape, tensor.ty)).unwrap_or_default()
    }

    pub(super) fn constant(&mut self, ty: Ty, number: i64) -> String {
        let literal = if ty.is_float() { format!("{:?}", ty.real(number)) } else { number.to_string() };
        self.emit(format!("arith.constant {literal} : {}", scalar_type(ty)))
    }

    fn in_map(&self) -> Affine {
        Affine::of_map(self.kernel.index, self.axes.len())
    }

    /// An affine map or set with its operands. `body` follows the dimensions.
    fn applied(&self, kind: &str, body: String) -> String {
        let (formal, actual) = if self.kernel.symbolic.is_some() { ("[s0]", "[%n]") } else { ("", "") };
        format!("affine_{kind}<({}){formal} {body}>({}){actual}", listed(self.in_map().axes), listed(&self.axes))
    }

    /// Of type `index`, if an op of the affine dialect can compute it.
    fn affine_index(&mut self, expr: &Expr) -> Option<String> {
        let (op, results) = match expr.op {
            Op::Axis(axis) => return self.axes.get(axis).cloned(),
            Op::Symbol => return Some("%n".into()),
            _ if self.kernel.form == Form::Scf || expr.args.is_empty() => return None,
            Op::Min | Op::Max => (expr.op.name(), self.in_map().all(&expr.args)?),
            _ => ("apply".into(), self.in_map().all([expr])?),
        };
        Some(self.emit(format!("affine.{op} {}", self.applied("map", format!("-> ({})", listed(results))))))
    }

    fn index(&mut self, expr: &Expr) -> String {
        self.affine_index(expr).unwrap_or_else(|| match expr.as_constant() {
            Some(number) => self.emit(format!("arith.constant {number} : index")),
            None => {
                let value = self.value(expr);
                self.emit(format!("arith.index_cast {value} : {} to index", scalar_type(expr.ty)))
            }
        })
    }

    pub(super) fn value(&mut self, expr: &Expr) -> String {
        if let Some(index) = self.affine_index(expr) {
            return self.emit(format!("arith.index_cast {index} : index to {}", scalar_type(expr.ty)));
        }
        match expr.op {
            Op::Const(number) => self.constant(expr.ty, number),
            Op::Load(id) => self.load(id, expr),
            Op::If => self.branch(expr),
            op => {
                let args: Vec<String> = expr.args.iter().map(|arg| self.value(arg)).collect();
                let from = expr.args.last().map_or(expr.ty, |arg| arg.ty);
                if op == Op::Cast { self.cast(&args[0], from, expr.ty) } else { self.operator(op, from, &args) }
            }
        }
    }

    fn load(&mut self, id: usize, load: &Expr) -> String {
        if let Some((_, value)) = self.loaded.iter().find(|loaded| loaded.0 == *load) {
            return value.clone();
        }
        let inline = Affine { index: self.kernel.index, axes: self.axes.clone(), symbol: "symbol(%n)" };
        let (op, indices) = match inline.all(&load.args).filter(|_| self.kernel.form == Form::Affine) {
            Some(indices) => ("affine.load", indices),
            None => {
                let op = if self.kernel.form == Form::Linalg { "tensor.extract" } else { "memref.load" };
                (op, load.args.iter().map(|index| self.index(index)).collect())
            }
        };
        let source = self.filling.clone().filter(|filling| filling.0 == id).map_or(format!("%{}", name(id)), |it| it.1);
        self.emit(format!("{op} {source}[{}] : {}", listed(indices), self.type_of(id)))
    }

    fn branch(&mut self, choice: &Expr) -> String {
        let constraints = self.in_map().constraints(&choice.args[0]).filter(|_| self.kernel.form == Form::Affine);
        let (dialect, condition) = match constraints {
            Some(constraints) => ("affine", self.applied("set", format!(": ({constraints})"))),
            None => ("scf", self.value(&choice.args[0])),
        };
        let (result, ty) = (self.fresh(), scalar_type(choice.ty));
        self.text.line(format!("{result} = {dialect}.if {condition} -> ({ty}) {{"));
        for (side, end) in choice.args[1..].iter().zip(["} else {", "}"]) {
            self.text.depth += INDENT;
            let value = self.value(side);
            self.text.line(format!("{dialect}.yield {value} : {ty}"));
            self.close(end);
        }
        result
    }

    fn cast(&mut self, value: &str, from: Ty, to: Ty) -> String {
        let sign = |ty: Ty| if ty.is_unsigned() { "u" } else { "s" };
        let op = match (from.is_float(), to.is_float()) {
            _ if to == Ty::Bool => {
                let zero = self.constant(from, 0);
                return self.operator(Op::Ne, from, &[value.into(), zero]);
            }
            (true, true) => if to.width() > from.width() { "extf" } else { "truncf" }.into(),
            (true, false) => format!("fpto{}i", sign(to)),
            (false, true) => format!("{}itofp", sign(from)),
            _ if to.width() == from.width() => return value.into(),
            _ if to.width() > from.width() => format!("ext{}i", sign(from)),
            _ => "trunci".into(),
        };
        self.emit(format!("arith.{op} {value} : {} to {}", scalar_type(from), scalar_type(to)))
    }

    /// `ty` is that of its last operand.
    pub(super) fn operator(&mut self, op: Op, ty: Ty, args: &[String]) -> String {
        let (kind, sign) = (if ty.is_float() { "f" } else { "i" }, if ty.is_unsigned() { "u" } else { "s" });
        let mut flags = String::new();
        let mnemonic = match op {
            Op::Add | Op::Sub | Op::Mul | Op::ShiftLeft => {
                if self.has(Habit::OverflowFlags) && !ty.is_float() {
                    flags = format!(" overflow<n{sign}w>");
                }
                format!("arith.{}{kind}", if op == Op::ShiftLeft { "shl".into() } else { op.name() })
            }
            Op::FloorMod if !ty.is_unsigned() => {
                // The dialect lacks it. The product may wrap, and the difference is right even so.
                let (quotient, ty) = (self.operator(Op::FloorDiv, ty, args), scalar_type(ty));
                let product = self.emit(format!("arith.muli {quotient}, {} : {ty}", args[1]));
                return self.emit(format!("arith.subi {}, {product} : {ty}", args[0]));
            }
            Op::Not => {
                let truth = self.constant(Ty::Bool, 1);
                return self.operator(Op::BitXor, ty, &[args[0].clone(), truth]);
            }
            Op::FloorDiv if !ty.is_unsigned() => "arith.floordivsi".into(),
            Op::FloorDiv | Op::TruncDiv => format!("arith.div{sign}i"),
            Op::FloorMod | Op::TruncMod => format!("arith.rem{sign}i"),
            Op::CeilDiv => format!("arith.ceildiv{sign}i"),
            Op::Divide => "arith.divf".into(),
            Op::Min | Op::Max if ty.is_float() => format!("arith.{}imumf", op.name()),
            Op::Min | Op::Max => format!("arith.{}{sign}i", op.name()),
            Op::Abs => format!("math.abs{kind}"),
            Op::Floor | Op::Ceil => format!("math.{}", op.name()),
            Op::ShiftRight => format!("arith.shr{sign}i"),
            Op::BitAnd | Op::And => "arith.andi".into(),
            Op::BitOr | Op::Or => "arith.ori".into(),
            Op::BitXor => "arith.xori".into(),
            Op::Select => "arith.select".into(),
            _ if ty.is_float() => format!("arith.cmpf o{},", op.name()),
            Op::Eq | Op::Ne => format!("arith.cmpi {},", op.name()),
            _ => format!("arith.cmpi {sign}{},", op.name()),
        };
        self.emit(format!("{mnemonic} {}{flags} : {}", listed(args), scalar_type(ty)))
    }

    /// A reduction's running values before its first term. A position comes before its value.
    pub(super) fn starts(&mut self, how: &Reduction, ty: Ty) -> Vec<(String, Ty)> {
        let (least, most) = ty.range();
        let start = how.start.unwrap_or(match how.op {
            Op::Max => least,
            Op::Min => most,
            Op::BitAnd => -1,
            Op::Mul => ty.one(),
            _ => 0,
        });
        let position = how.gives_position.then(|| (self.constant(self.kernel.index, -1), self.kernel.index));
        position.into_iter().chain([(self.constant(ty, start), ty)]).collect()
    }

    /// The running values after one more term.
    pub(super) fn combine(&mut self, how: &Reduction, term: &Expr, running: &[String]) -> Vec<String> {
        let (new, ty, index) = (self.value(term), term.ty, self.kernel.index);
        let [place, best] = running else { return vec![self.operator(how.op, ty, &[running[0].clone(), new])] };
        let at = self.value(&self.kernel.axis(self.axes.len() - 1));
        let pair = [new, best.clone()];
        let is_better = self.operator(if how.op == Op::Max { Op::Gt } else { Op::Lt }, ty, &pair);
        let is_tie = self.operator(Op::Eq, ty, &pair);
        let is_earlier = self.operator(Op::Lt, index, &[at.clone(), place.clone()]);
        let wins_tie = self.operator(Op::And, Ty::Bool, &[is_tie, is_earlier]);
        let wins = self.operator(Op::Or, Ty::Bool, &[is_better, wins_tie]);
        vec![self.operator(Op::Select, index, &[wins, at, place.clone()]), self.operator(how.op, ty, &pair)]
    }
}
