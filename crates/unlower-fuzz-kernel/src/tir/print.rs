//! Writes a kernel as a Python file: `main` in TVMScript, and `steps`, each a function of a schedule.

use unlower_fuzz_core::listed;

use crate::expr::{Expr, Op, Ty};
use crate::kernel::{Form, Habit, Kernel, Reduction, Tensor, name};
use crate::text::Text;

const INDENT: usize = 4;
const LOOP_OFFSET: usize = 2;
const MOST_LANES: usize = 17;

struct Printer<'a> {
    kernel: &'a Kernel,
    text: Text,
    /// What the current stage's axes are called.
    axes: Vec<String>,
}

pub(crate) fn print(kernel: &Kernel) -> String {
    let mut printer = Printer { kernel, text: Text::default(), axes: Vec::new() };
    let target = if kernel.form == Form::Gpu { r#"{"kind": "webgpu"}"# } else { r#"{"kind": "llvm", "opt-level": 0}"# };
    printer.text.line("import tvm\nfrom tvm.script import tirx as T\n");
    printer.text.line(format!("target, config, passes = {target}, {{}}, []\n\n\n@T.prim_func(s_tir=True)"));
    printer.declarations();
    kernel.stages().for_each(|stage| printer.stage(stage));
    let (mut text, mut names) = (printer.text, Vec::new());
    for (number, step) in kernel.steps.iter().enumerate() {
        names.push(format!("{}_{number}", step.name()));
        text.depth = 0;
        text.line(format!("\n\ndef {}(s):", names[number]));
        text.depth = INDENT;
        text.line(step.text());
    }
    text.depth = 0;
    text.line(format!("\n\nsteps = [{}]", listed(names)));
    text.written
}

/// A bare literal is an `int32`.
fn constant(ty: Ty, number: i64, may_be_bare: bool) -> String {
    match ty {
        Ty::I32 if may_be_bare => number.to_string(),
        Ty::Bool => format!("T.bool({})", if number == 0 { "False" } else { "True" }),
        _ if ty.is_float() => format!("T.{}({:?})", ty.name(), ty.real(number)),
        _ => format!("T.{}({number})", ty.name()),
    }
}

fn element(buffer: &str, indices: &[String]) -> String {
    format!("{buffer}[{}]", if indices.is_empty() { "()".into() } else { listed(indices) })
}

fn identity(op: Op, ty: Ty) -> String {
    match op {
        Op::Max => format!("T.min_value({:?})", ty.name()),
        Op::Min => format!("T.max_value({:?})", ty.name()),
        Op::BitAnd if ty.is_unsigned() => constant(ty, ty.range().1, true),
        Op::BitAnd => constant(ty, -1, true),
        _ => constant(ty, if op == Op::Mul { ty.one() } else { 0 }, true),
    }
}

/// How an operator is written: between its operands, or else as a function of `T`.
fn spelling(op: Op) -> Result<&'static str, &'static str> {
    Ok(match op {
        Op::Add => "+",
        Op::Sub => "-",
        Op::Mul => "*",
        Op::FloorDiv => "//",
        Op::FloorMod => "%",
        Op::Divide => "/",
        Op::ShiftLeft => "<<",
        Op::ShiftRight => ">>",
        Op::BitAnd => "&",
        Op::BitOr => "|",
        Op::BitXor => "^",
        Op::Lt => "<",
        Op::Le => "<=",
        Op::Gt => ">",
        Op::Ge => ">=",
        Op::Eq => "==",
        Op::Ne => "!=",
        Op::And => "and",
        Op::Or => "or",
        Op::Not => return Err("Not"),
        Op::Select => return Err("Select"),
        Op::If => return Err("if_then_else"),
        _ => return Err(""),
    })
}

fn call(op: Op, args: &[String]) -> String {
    match spelling(op) {
        Ok(sign) => args.join(&format!(" {sign} ")),
        Err("") => format!("T.{}({})", op.name(), listed(args)),
        Err(function) => format!("T.{function}({})", listed(args)),
    }
}

impl Printer<'_> {
    fn open(&mut self, line: String) {
        self.text.line(line);
        self.text.depth += INDENT;
    }

    fn extent(&self, extent: usize) -> String {
        if self.kernel.is_symbolic(extent) { "n".into() } else { constant(self.kernel.index, extent as i64, true) }
    }

    fn buffer_type(&self, shape: &[usize], ty: Ty) -> String {
        let comma = if shape.len() == 1 { "," } else { "" };
        format!("({}{comma}), {:?}", listed(shape.iter().map(|&extent| self.extent(extent))), ty.name())
    }

    fn declarations(&mut self) {
        let kernel = self.kernel;
        let parameters: Vec<&Tensor> = kernel.inputs().chain(kernel.outputs()).collect();
        let declared = parameters.iter().map(|tensor| match kernel.symbolic {
            Some(_) => format!("var_{}: T.handle", tensor.name()),
            None => format!("{}: T.Buffer({})", tensor.name(), self.buffer_type(&tensor.shape, tensor.ty)),
        });
        self.open(format!("def main({}):", listed(declared)));
        self.text.line(r#"T.func_attr({"tirx.noalias": True})"#);
        if kernel.symbolic.is_some() {
            self.text.line(format!("n = T.{}()", kernel.index.name()));
            for tensor in parameters {
                let ty = self.buffer_type(&tensor.shape, tensor.ty);
                self.text.line(format!("{0} = T.match_buffer(var_{0}, {ty})", tensor.name()));
            }
        }
        let allocate = if kernel.form == Form::Statements { "alloc_buffer" } else { "sblock_alloc_buffer" };
        for stage in kernel.stages() {
            let own = (!stage.is_output).then_some(("", stage.ty));
            let best = stage.value().filter(|_| stage.reduction().is_some_and(|how| how.gives_position));
            for (suffix, ty) in own.into_iter().chain(best.map(|value| ("_best", value.ty))) {
                self.text.line(format!(
                    "{}{suffix} = T.{allocate}({})",
                    stage.name(),
                    self.buffer_type(&stage.shape, ty)
                ));
            }
        }
    }

    fn stage(&mut self, stage: &Tensor) {
        let Some(value) = stage.value() else { return };
        let (rank, domain, depth) = (stage.shape.len(), stage.domain(), self.text.depth);
        self.axes =
            (0..domain.len()).map(|at| if at < rank { format!("i{at}") } else { format!("k{}", at - rank) }).collect();
        if self.kernel.form == Form::Statements {
            (0..rank).for_each(|axis| self.serial_loop(stage, axis));
            self.start(stage, value);
            (rank..domain.len()).for_each(|axis| self.serial_loop(stage, axis));
        } else {
            self.block(stage);
            if stage.reduction().is_some() {
                self.open("with T.init():".into());
                self.start(stage, value);
                self.text.depth -= INDENT;
            }
        }
        self.store(stage, value);
        self.text.depth = depth;
    }

    fn serial_loop(&mut self, stage: &Tensor, axis: usize) {
        let (size, has) = (stage.domain()[axis], |habit| self.kernel.habits.contains(&habit));
        let (variable, extent) = (self.axes[axis].clone(), self.extent(size));
        let is_short = !self.kernel.is_symbolic(size) && size <= MOST_LANES;
        let range = if has(Habit::VectorLoops) && is_short && axis + 1 == stage.shape.len() && !stage.is_recurrence() {
            format!("vectorized({extent})")
        } else {
            let kind = if has(Habit::UnrolledLoops) && is_short && axis == 0 { "unroll" } else { "serial" };
            let offset = constant(self.kernel.index, LOOP_OFFSET as i64, true);
            if has(Habit::OffsetLoops) {
                self.axes[axis] = format!("({variable} - {offset})");
                format!("{kind}({offset}, {extent} + {offset})")
            } else {
                format!("{kind}({extent})")
            }
        };
        self.open(format!("for {variable} in T.{range}:"));
    }

    fn block(&mut self, stage: &Tensor) {
        let (loops, domain) = (self.axes.clone(), stage.domain());
        if !loops.is_empty() {
            self.open(format!(
                "for {} in T.grid({}):",
                listed(&loops),
                listed(domain.iter().map(|&extent| self.extent(extent)))
            ));
        }
        self.open(format!("with T.sblock({:?}):", stage.name()));
        self.axes = loops.iter().map(|variable| format!("v{variable}")).collect();
        if loops.is_empty() {
            self.text.line("unit = T.axis.spatial(1, 0)");
        } else if stage.is_recurrence() {
            for (variable, &extent) in loops.iter().zip(&domain) {
                self.text.line(format!("v{variable} = T.axis.opaque({}, {variable})", self.extent(extent)));
            }
        } else {
            let kinds = "S".repeat(stage.shape.len()) + &"R".repeat(stage.reduced_extents().len());
            self.text.line(format!("{} = T.axis.remap({kinds:?}, [{}])", listed(&self.axes), listed(&loops)));
        }
    }

    fn target(&self, stage: &Tensor, suffix: &str) -> String {
        element(&(stage.name() + suffix), &self.axes[..stage.shape.len()])
    }

    fn start(&mut self, stage: &Tensor, value: &Expr) {
        let Some(how) = stage.reduction() else { return };
        let start = how.start.map_or_else(|| identity(how.op, value.ty), |start| constant(value.ty, start, true));
        if how.gives_position {
            self.text.line(format!("{} = {}", self.target(stage, ""), constant(stage.ty, -1, true)));
        }
        self.text.line(format!("{} = {start}", self.target(stage, if how.gives_position { "_best" } else { "" })));
    }

    fn store(&mut self, stage: &Tensor, value: &Expr) {
        if let (Form::Statements, Op::If, [condition, yes, no]) = (self.kernel.form, value.op, value.args.as_slice()) {
            for (line, branch) in [(format!("if {}:", self.expr(condition)), yes), ("else:".into(), no)] {
                self.open(line);
                self.store(stage, branch);
                self.text.depth -= INDENT;
            }
            return;
        }
        let target = self.target(stage, "");
        match stage.reduction() {
            None => self.text.line(format!("{target} = {}", self.expr(value))),
            Some(how) if how.gives_position => self.keep_best(stage, how, value),
            Some(how) => self.text.line(format!("{target} = {}", call(how.op, &[target.clone(), self.operand(value)]))),
        }
    }

    /// In the one form that `rfactor` and reductions across threads recognise.
    fn keep_best(&mut self, stage: &Tensor, how: &Reduction, value: &Expr) {
        let (place, best, new) = (self.target(stage, ""), self.target(stage, "_best"), self.operand(value));
        let (at, stays) =
            (listed(self.axes.last()), format!("{best} {} {new}", if how.op == Op::Max { ">" } else { "<" }));
        let (index, ty, name) = (stage.ty.name(), value.ty.name(), stage.name());
        self.text.line(format!(
            "{name}_place: T.let[T.{index}] = T.Select({stays} or {best} == {new} and {place} < {at}, {place}, {at})\n\
             {name}_value: T.let[T.{ty}] = T.Select({stays}, {best}, {new})\n\
             {place} = {name}_place\n\
             {best} = {name}_value"
        ));
    }

    fn operand(&self, expr: &Expr) -> String {
        if spelling(expr.op).is_ok() { format!("({})", self.expr(expr)) } else { self.expr(expr) }
    }

    fn expr(&self, expr: &Expr) -> String {
        let is_infix = spelling(expr.op).is_ok();
        // Python would fold bare literals by its own rules.
        let has_variable =
            matches!(expr.op, Op::Load(_)) || expr.args.iter().rev().take(2).any(|arg| arg.as_constant().is_none());
        let arg = |arg: &Expr| match arg.as_constant() {
            Some(number) => constant(arg.ty, number, has_variable),
            None if is_infix => self.operand(arg),
            None => self.expr(arg),
        };
        let args: Vec<String> = expr.args.iter().map(arg).collect();
        match expr.op {
            Op::Const(number) => constant(expr.ty, number, false),
            Op::Axis(axis) => self.axes[axis].clone(),
            Op::Symbol => "n".into(),
            Op::Load(id) => element(&name(id), &args),
            Op::Cast => format!("T.Cast({:?}, {})", expr.ty.name(), listed(args)),
            op => call(op, &args),
        }
    }
}
