//! Writes a kernel as `@main`, which returns the outputs. Transform scripts follow it, after a split marker.

use std::ops::Range;

use unlower_fuzz_core::listed;

use super::affine::{Affine, is_rising};
use super::scalar::{Printer, scalar_type};
use super::script_name;
use crate::expr::{Expr, Op, Ty};
use crate::kernel::{Form, Habit, Kernel, Tensor, name};

/// A value and its type.
type Typed = (String, String);
/// Writes the innermost body of a nest, from the values that the loops carry to those that they carry on.
type Body<'a, 'k> = &'a dyn Fn(&mut Printer<'k>, &[String]) -> Vec<String>;

fn typed_list(values: &[Typed]) -> String {
    format!("{} : {}", listed(values.iter().map(|value| &value.0)), listed(values.iter().map(|value| &value.1)))
}

pub(crate) fn print(kernel: &Kernel) -> String {
    let mut printer = Printer::new(kernel);
    let typed = |tensor: &Tensor| (format!("%{}", tensor.name()), printer.type_of(tensor.id));
    let (inputs, outputs): (Vec<Typed>, Vec<Typed>) =
        (kernel.inputs().map(typed).collect(), kernel.outputs().map(typed).collect());
    let parameters = listed(inputs.iter().map(|(name, ty)| format!("{name}: {ty}")));
    printer.open(format!("func.func @main({parameters}) -> ({}) {{", listed(outputs.iter().map(|output| &output.1))));
    printer.symbol();
    // Between two nests, an allocation would keep them from being fused.
    for stage in kernel.stages().filter(|_| kernel.form != Form::Linalg) {
        printer.text.line(format!("%{} = {}", stage.name(), printer.blank(&stage.shape, stage.ty).0));
    }
    kernel.stages().for_each(|stage| printer.stage(stage));
    printer.text.line(format!("return {}", typed_list(&outputs)));
    printer.close("}");
    printer.scripts();
    printer.text.written
}

/// The loads that are made at every point.
fn unguarded_loads<'a>(expr: &'a Expr, loads: &mut Vec<&'a Expr>) {
    let reached = if expr.op == Op::If { &expr.args[..1] } else { &expr.args };
    reached.iter().for_each(|arg| unguarded_loads(arg, loads));
    if matches!(expr.op, Op::Load(_)) && !loads.contains(&expr) {
        loads.push(expr);
    }
}

impl<'k> Printer<'k> {
    fn symbol(&mut self) {
        let kernel = self.kernel;
        let place =
            |input: &Tensor| Some((input.id, input.shape.iter().position(|&extent| kernel.is_symbolic(extent))?));
        let Some((id, axis)) = kernel.inputs().find_map(place) else { return };
        let axis = self.emit(format!("arith.constant {axis} : index"));
        let dialect = if kernel.form == Form::Linalg { "tensor" } else { "memref" };
        self.text.line(format!("%n = {dialect}.dim %{}, {axis} : {}", name(id), self.type_of(id)));
    }

    fn scripts(&mut self) {
        let steps = self.kernel.steps.iter().enumerate();
        let scripts: Vec<_> =
            steps.filter_map(|(number, step)| Some((script_name(step, number)?, step.text()))).collect();
        if scripts.is_empty() {
            return;
        }
        self.open("\n// -----\n\n!op = !transform.any_op\nmodule attributes {transform.with_named_sequence} {");
        for (name, text) in scripts {
            self.open(format!("transform.named_sequence @{name}(%module: !op {{transform.readonly}}) {{"));
            self.open("transform.sequence %module : !op failures(suppress) {\n^bb0(%root: !op):");
            self.text.line(text);
            self.close("}\ntransform.yield");
            self.close("}");
        }
        self.close("}");
    }

    /// The op that makes a tensor or a memref with no contents, and its type.
    fn blank(&self, shape: &[usize], ty: Ty) -> Typed {
        let sizes = listed(shape.iter().filter(|&&extent| self.kernel.is_symbolic(extent)).map(|_| "%n"));
        let (op, ty) = (
            if self.kernel.form == Form::Linalg { "tensor.empty" } else { "memref.alloc" },
            self.shaped_type(shape, ty),
        );
        (format!("{op}({sizes}) : {ty}"), ty)
    }

    fn new_blank(&mut self, shape: &[usize], ty: Ty) -> Typed {
        let (op, ty) = self.blank(shape, ty);
        (self.emit(op), ty)
    }

    fn stage(&mut self, stage: &Tensor) {
        let Some(value) = stage.value() else { return };
        self.axes.clear();
        match self.kernel.form {
            Form::Linalg if stage.is_recurrence() => self.filled_in_turn(stage, value),
            Form::Linalg => self.generic(stage, value),
            _ => self.loops(stage, value),
        }
    }

    /// Whether a load can be an operand of the stage's `linalg.generic`, whose loops must span its plain dimensions.
    fn is_operand(&self, load: &Expr, domain: &[usize]) -> bool {
        let Op::Load(id) = load.op else { return false };
        let fits = |(index, &extent): (&Expr, &usize)| match index.op {
            Op::Axis(axis) => domain[axis] == extent,
            _ => index.ty == self.kernel.index && is_rising(index),
        };
        self.kernel.tensor(id).is_some_and(|tensor| load.args.iter().zip(&tensor.shape).all(fits))
    }

    fn generic(&mut self, stage: &Tensor, value: &Expr) {
        let (domain, rank, mut loads) = (stage.domain(), stage.shape.len(), Vec::new());
        unguarded_loads(value, &mut loads);
        loads.retain(|load| self.is_operand(load, &domain));
        let affine = Affine::of_map(self.kernel.index, domain.len());
        let (mut ins, mut maps, mut arguments) = (Vec::new(), Vec::new(), Vec::new());
        for load in &loads {
            let Op::Load(id) = load.op else { continue };
            ins.push((format!("%{}", name(id)), self.type_of(id)));
            maps.push(affine.all(&load.args).unwrap_or_default());
            arguments.push((self.fresh(), load.ty));
        }
        self.loaded =
            loads.iter().zip(&arguments).map(|(&load, argument)| (load.clone(), argument.0.clone())).collect();
        // As in linalg's poolings, an operand that is never read gives the extents that no other does.
        if !(rank..domain.len()).all(|axis| maps.iter().flatten().any(|index| *index == affine.axes[axis])) {
            ins.push(self.new_blank(&domain[rank..], Ty::F32));
            maps.push(affine.axes[rank..].into());
            arguments.push((self.fresh(), Ty::F32));
        }
        let mut outs = Vec::new();
        let starts = stage.reduction().map(|how| self.starts(how, value.ty));
        for (start, ty) in starts.unwrap_or_else(|| vec![(String::new(), stage.ty)]) {
            let (mut out, shaped) = self.new_blank(&stage.shape, ty);
            if stage.reduction().is_some() {
                out = self
                    .emit(format!("linalg.fill ins({start} : {}) outs({out} : {shaped}) -> {shaped}", scalar_type(ty)));
            }
            outs.push((out, shaped));
            maps.push(affine.axes[..rank].into());
            arguments.push((self.fresh(), ty));
        }
        let maps =
            listed(maps.iter().map(|map| format!("affine_map<({}) -> ({})>", listed(&affine.axes), listed(map))));
        let kinds = listed((0..domain.len()).map(|axis| if axis < rank { r#""parallel""# } else { r#""reduction""# }));
        let results = listed(["", "_best"].iter().take(outs.len()).map(|suffix| format!("%{}{suffix}", stage.name())));
        let ins = if ins.is_empty() { String::new() } else { format!("ins({}) ", typed_list(&ins)) };
        self.open(format!(
            "{results} = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}\n    \
             {ins}outs({}) attrs = {{stage = {:?}}} {{\n^bb0({}):",
            typed_list(&outs),
            stage.name(),
            listed(arguments.iter().map(|(name, ty)| format!("{name}: {}", scalar_type(*ty)))),
        ));
        self.generic_body(stage, value, &arguments[arguments.len() - outs.len()..]);
        self.close(format!("}} -> ({})", listed(outs.iter().map(|out| &out.1))));
        self.loaded.clear();
    }

    fn generic_body(&mut self, stage: &Tensor, value: &Expr, outs: &[(String, Ty)]) {
        // An index that is not needed would keep the op from being taken for a named one.
        let mut rest = value.clone();
        self.loaded.iter().for_each(|(load, _)| rest.replace(load, &Expr::constant(load.ty, 0)));
        let has_indices = outs.len() > 1 || rest.nodes().iter().any(|node| matches!(node.op, Op::Axis(_)));
        let indexed = if has_indices { stage.domain().len() } else { 0 };
        self.axes = (0..indexed).map(|axis| self.emit(format!("linalg.index {axis} : index"))).collect();
        let running: Vec<String> = outs.iter().map(|out| out.0.clone()).collect();
        let results = match stage.reduction() {
            Some(how) => self.combine(how, value, &running),
            None => vec![self.value(value)],
        };
        let results: Vec<Typed> =
            results.into_iter().zip(outs).map(|(result, out)| (result, scalar_type(out.1))).collect();
        self.text.line(format!("linalg.yield {}", typed_list(&results)));
    }

    /// A recurrence on tensors: loops that carry the tensor.
    fn filled_in_turn(&mut self, stage: &Tensor, value: &Expr) {
        let (blank, ty) = self.new_blank(&stage.shape, stage.ty);
        let filled = self.nest(stage, 0..stage.shape.len(), &[(blank, ty.clone())], &|printer, carried| {
            printer.filling = Some((stage.id, carried[0].clone()));
            let element = printer.value(value);
            vec![printer.emit(format!("tensor.insert {element} into {}[{}] : {ty}", carried[0], listed(&printer.axes)))]
        });
        self.filling = None;
        self.text.line(format!("%{} = tensor.cast {} : {ty} to {ty}", stage.name(), listed(filled)));
    }

    fn loops(&mut self, stage: &Tensor, value: &Expr) {
        let mut buffers = vec![(format!("%{}", stage.name()), self.type_of(stage.id))];
        if stage.reduction().is_some_and(|how| how.gives_position) {
            buffers.push(self.new_blank(&stage.shape, value.ty));
        }
        let (rank, dialect) = (stage.shape.len(), if self.kernel.form == Form::Affine { "affine" } else { "memref" });
        let element = |printer: &Self, (name, ty): &Typed| format!("{name}[{}] : {ty}", listed(&printer.axes[..rank]));
        let store = |printer: &mut Self, values: Vec<String>| {
            for (value, buffer) in values.iter().zip(&buffers) {
                printer.text.line(format!("{dialect}.store {value}, {}", element(printer, buffer)));
            }
            Vec::new()
        };
        self.nest(stage, 0..rank, &[], &|printer, _| {
            let Some(how) = stage.reduction() else {
                let result = printer.value(value);
                return store(printer, vec![result]);
            };
            let starts: Vec<Typed> =
                printer.starts(how, value.ty).into_iter().map(|(start, ty)| (start, scalar_type(ty))).collect();
            let reduced = rank..stage.domain().len();
            if printer.has(Habit::CarriedValues) {
                let results =
                    printer.nest(stage, reduced, &starts, &|printer, running| printer.combine(how, value, running));
                return store(printer, results);
            }
            store(printer, starts.into_iter().map(|start| start.0).collect());
            printer.nest(stage, reduced, &[], &|printer, _| {
                let read = |buffer| printer.emit(format!("{dialect}.load {}", element(printer, buffer)));
                let running: Vec<String> = buffers.iter().map(read).collect();
                let results = printer.combine(how, value, &running);
                store(printer, results)
            })
        });
    }

    /// Loops over `axes`, and gives what they carry in the end.
    fn nest(&mut self, stage: &Tensor, mut axes: Range<usize>, carried: &[Typed], body: Body<'_, 'k>) -> Vec<String> {
        let Some(axis) = axes.next() else {
            return body(self, &carried.iter().map(|value| value.0.clone()).collect::<Vec<_>>());
        };
        let results: Vec<String> = carried.iter().map(|_| self.fresh()).collect();
        let inner: Vec<Typed> = carried.iter().map(|value| (self.fresh(), value.1.clone())).collect();
        let (mut head, mut tail) = (String::new(), String::new());
        if !carried.is_empty() {
            let pairs = listed(inner.iter().zip(carried).map(|(inner, outer)| format!("{} = {}", inner.0, outer.0)));
            head = format!("{} = ", listed(&results));
            tail = format!(" iter_args({pairs}) -> ({})", listed(carried.iter().map(|value| &value.1)));
        }
        let dialect = self.open_loop(stage, axis, &head, &tail);
        let yielded = self.nest(stage, axes, &inner, body);
        if !carried.is_empty() {
            let yielded: Vec<Typed> = yielded.into_iter().zip(inner).map(|(value, inner)| (value, inner.1)).collect();
            self.text.line(format!("{dialect}.yield {}", typed_list(&yielded)));
        }
        self.axes.pop();
        self.close("}");
        results
    }

    /// Adds its axis, and gives its dialect.
    fn open_loop(&mut self, stage: &Tensor, axis: usize, head: &str, tail: &str) -> &'static str {
        let (extent, variable) = (stage.domain()[axis], self.fresh());
        let start = if self.has(Habit::OffsetLoops) { [2, -3, 0][(stage.id + axis) % 3] } else { 0 };
        let step = if self.has(Habit::StridedLoops) { [3, 1, 2][(stage.id + 2 * axis) % 3] } else { 1 };
        // The last turn is a short one.
        let end = match self.kernel.is_symbolic(extent) {
            true => format!("affine_map<()[s0] -> (s0 * {step} + {})>()[%n]", start - step + 1),
            false => (start + step * (extent as i64 - 1) + 1).to_string(),
        };
        if self.kernel.form == Form::Affine {
            self.open(format!("{head}affine.for {variable} = {start} to {end} step {step}{tail} {{"));
            let counted = format!("affine.apply affine_map<(d0) -> ((d0 - {start}) floordiv {step})>({variable})");
            let count = if (start, step) == (0, 1) { variable } else { self.emit(counted) };
            self.axes.push(count);
            return "affine";
        }
        let end = if self.kernel.is_symbolic(extent) {
            format!("affine.apply {end}")
        } else {
            format!("arith.constant {end} : index")
        };
        let (end, [from, by]) =
            (self.emit(end), [start, step].map(|number| self.emit(format!("arith.constant {number} : index"))));
        match self.has(Habit::ParallelLoops) && axis < stage.shape.len() && !stage.is_recurrence() {
            true => self.open(format!("scf.parallel ({variable}) = ({from}) to ({end}) step ({by}) {{")),
            false => self.open(format!("{head}scf.for {variable} = {from} to {end} step {by}{tail} {{")),
        }
        let count = if start == 0 { variable } else { self.emit(format!("arith.subi {variable}, {from} : index")) };
        let count = if step == 1 { count } else { self.emit(format!("arith.divsi {count}, {by} : index")) };
        self.axes.push(count);
        "scf"
    }
}
