//! Recurrent layers.

use unlower_tensor::{Comparison, Dtype, Error, Result, Unary, Value, ensure};

use super::control::run_scan;
use super::node::{plus, share, unknown_mode};
use super::slicing::chunks;
use crate::attribute::Attr;
use crate::item::{Item, items, values};
use crate::site::Rule::{self, Many};
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(Many(match name {
        "RNN" => |site| layer(site, Kind::Plain),
        "GRU" => |site| layer(site, Kind::Gated),
        "LSTM" => |site| layer(site, Kind::Memory),
        _ => return None,
    }))
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Plain,
    Gated,
    Memory,
}

/// The parameters of one direction.
struct Cell<'t> {
    recurrence: Value<'t>,
    bias: Option<Value<'t>>,
    peepholes: Option<[Value<'t>; 3]>,
    activations: Vec<&'t str>,
    clip: Option<f64>,
    resets_last: bool,
}

fn parts<'t, const N: usize>(x: &Value<'t>) -> Result<[Value<'t>; N]> {
    let last = x.axis(-1)?;
    chunks(x, last, N, share(x.size(last)?, N)?)?.try_into().map_err(|_| Error::invalid("a gate is missing"))
}

fn linear<'t>(x: &Value<'t>, weights: &Value<'t>, bias: Option<Value<'t>>) -> Result<Value<'t>> {
    plus(x.contract(weights, [&[], &[]], [&[x.axis(-1)?], &[1]], x.dtype())?, bias)
}

impl<'t> Cell<'t> {
    fn activate(&self, number: usize, x: Value<'t>) -> Result<Value<'t>> {
        // The third one of an LSTM is applied to the cell's state, which is no gate.
        let x = self.clip.filter(|_| number < 2).map_or(Ok(x.clone()), |clip| x.clamp(-clip, clip))?;
        match self.activations.get(number).copied().unwrap_or_default() {
            "Sigmoid" => x.unary(Unary::Logistic),
            "Tanh" => x.tanh(),
            "Relu" => x.max(0.0),
            other => Err(unknown_mode("activations", other)),
        }
    }

    /// The next state. `input` has been through its weights.
    fn step(&self, kind: Kind, state: &[Value<'t>], input: &Value<'t>) -> Result<Vec<Value<'t>>> {
        let recurrent = |hidden: &Value<'t>| linear(hidden, &self.recurrence, self.bias.clone());
        match (kind, state) {
            (Kind::Plain, [hidden]) => Ok(vec![self.activate(0, input.add(recurrent(hidden)?)?)?]),
            (Kind::Gated, [hidden]) => Ok(vec![self.gated(hidden, input)?]),
            (Kind::Memory, [hidden, cell]) => self.remember(cell, &input.add(recurrent(hidden)?)?),
            _ => Err(Error::invalid("its state does not fit")),
        }
    }

    fn gated(&self, hidden: &Value<'t>, input: &Value<'t>) -> Result<Value<'t>> {
        let ([update, reset, candidate], size) = (parts(input)?, hidden.size(1)?);
        let through = |x: &Value<'t>, gate: usize| {
            let rows = |all: &Value<'t>| all.slice_axis(0, (gate * size) as i64, size, 1);
            linear(x, &rows(&self.recurrence)?, self.bias.as_ref().map(rows).transpose()?)
        };
        let update = self.activate(0, update.add(through(hidden, 0)?)?)?;
        let reset = self.activate(0, reset.add(through(hidden, 1)?)?)?;
        let recalled =
            if self.resets_last { reset.mul(through(hidden, 2)?)? } else { through(&reset.mul(hidden)?, 2)? };
        update.neg()?.add(1.0)?.mul(self.activate(1, candidate.add(recalled)?)?)?.add(update.mul(hidden)?)
    }

    fn remember(&self, cell: &Value<'t>, gates: &Value<'t>) -> Result<Vec<Value<'t>>> {
        let [input, output, forget, candidate] = parts(gates)?;
        let gate = |sum: Value<'t>, number: usize, cell: &Value<'t>| {
            let peephole = self.peepholes.as_ref().and_then(|all| all.get(number));
            self.activate(0, plus(sum, peephole.map(|weights| cell.mul(weights)).transpose()?)?)
        };
        let next = gate(forget, 2, cell)?.mul(cell)?.add(gate(input, 0, cell)?.mul(self.activate(1, candidate)?)?)?;
        Ok(vec![gate(output, 1, &next)?.mul(self.activate(2, next.clone())?)?, next])
    }
}

/// An operand or a result with the batch as its second axis, or the other way round.
fn time_major<'t>(site: &Site<'t>, x: Value<'t>) -> Result<Value<'t>> {
    if site.attr("layout").flag()? { x.move_axes(&[1], &[]) } else { Ok(x) }
}

/// The hidden state at each step, and then the last state, each with an axis for the direction.
fn direction<'t>(site: &mut Site<'t>, kind: Kind, number: usize, is_backward: bool) -> Result<Vec<Value<'t>>> {
    let own = |input: usize| site.optional(input)?.map(|all| all.at(0, number as i64)).transpose();
    let (x, recurrence) = (time_major(site, site.operand(0)?)?, site.operand(2)?.at(0, number as i64)?);
    let ([length, batch, _], size) = (x.sizes()?, recurrence.size(1)?);
    let (input_bias, bias) =
        own(3)?.map(|both| parts(&both)).transpose()?.map(|[first, second]| (first, second)).unzip();
    let defaults: &[&str] = match kind {
        Kind::Plain => &["Tanh"],
        Kind::Gated => &["Sigmoid", "Tanh"],
        Kind::Memory => &["Sigmoid", "Tanh", "Tanh"],
    };
    let activations = match site.attr("activations").optional(Attr::items)? {
        Some(all) => all.into_iter().skip(number * defaults.len()).map(Attr::text).collect::<Result<_>>()?,
        None => defaults.to_vec(),
    };
    let (clip, resets_last) = (site.attr("clip").optional(Attr::number)?, site.attr("linear_before_reset").flag()?);
    let cell = Cell {
        recurrence,
        bias,
        peepholes: own(7)?.map(|all| parts(&all)).transpose()?,
        activations,
        clip,
        resets_last,
    };
    let initial = |input| match site.optional(input)? {
        Some(all) => time_major(site, all)?.at(0, number as i64),
        None => site.tracer.fill(x.dtype(), &[batch, size], 0.0),
    };
    let state: Vec<_> = (5..if kind == Kind::Memory { 7 } else { 6 }).map(initial).collect::<Result<_>>()?;
    let directed = |x: Value<'t>| if is_backward { x.reverse(&[0]) } else { Ok(x) };
    let mut inputs = vec![directed(linear(&x, &site.operand(1)?.at(0, number as i64)?, input_bias)?)?];
    if let Some(lengths) = site.optional(4)? {
        let steps = site.tracer.iota(Dtype::I64, &[length, 1, 1], 0)?;
        inputs.push(directed(steps.compare(Comparison::Lt, lengths.convert(Dtype::I64)?.reshape(&[batch, 1])?)?)?);
    }
    let carried = state.len();
    let (last, outputs) = run_scan(site, items(state), &inputs, |_, arguments| {
        let arguments = values(&arguments)?;
        let Some((state, [input, is_running @ ..])) = arguments.split_at_checked(carried) else {
            return Err(Error::invalid("it has no input"));
        };
        let mut next = cell.step(kind, state, input)?;
        next.extend(next.first().cloned());
        // After the end of a sequence its state stands still, and its outputs are zero.
        for is_running in is_running {
            for (index, new) in next.iter_mut().enumerate() {
                *new = is_running.select(new, state.get(index).cloned().map_or_else(|| new.filled(0.0), Ok)?)?;
            }
        }
        Ok(items(next))
    })?;
    let outputs = outputs.into_iter().map(|y| directed(y)?.unsqueeze(&[1]));
    outputs.chain(last.iter().map(|state| state.value()?.unsqueeze(&[0]))).collect()
}

fn layer<'t>(site: &mut Site<'t>, kind: Kind) -> Result<Vec<Item<'t>>> {
    if site.attr("input_forget").flag()? {
        return Err(unknown_mode("input_forget", 1));
    }
    let ways: &[bool] = match site.attr("direction").text_or("forward")? {
        "forward" => &[false],
        "reverse" => &[true],
        "bidirectional" => &[false, true],
        other => return Err(unknown_mode("direction", other)),
    };
    ensure(site.operand(1)?.size(0)? == ways.len(), "its weights are not for its directions")?;
    let runs = ways.iter().enumerate().map(|(number, &is_backward)| direction(site, kind, number, is_backward));
    let runs: Vec<Vec<Value<'t>>> = runs.collect::<Result<_>>()?;
    let joined = |index: usize| {
        let parts: Vec<_> = runs.iter().filter_map(|run| run.get(index).cloned()).collect();
        match index {
            0 if site.attr("layout").flag()? => Value::concat(&parts, 1)?.move_axes(&[2], &[]),
            0 => Value::concat(&parts, 1),
            _ => time_major(site, Value::concat(&parts, 0)?),
        }
    };
    (0..runs.first().map_or(0, Vec::len)).map(|index| joined(index).map(Item::Tensor)).collect()
}
