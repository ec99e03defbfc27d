//! The methods of arrays that take no callback.

use super::{first, position, unknown_from};
use crate::machine::heap::List;
use crate::machine::value::Value;
use crate::machine::{Flow, Machine};

pub const NAMES: &[&str] = &["push", "slice", "splice", "fill", "join", "reverse"];

pub fn call(machine: &mut Machine, name: &'static str, this: &Value, arguments: &[Value]) -> Flow {
    let Some(list) = machine.heap.list(this) else {
        let array = machine.hook("toArray", std::slice::from_ref(this))?;
        return if machine.heap.list(&array).is_some() {
            call(machine, name, &array, arguments)
        } else {
            Ok(this.derived())
        };
    };
    let (length, [a, b, c]) = (list.items.len(), first(arguments));
    let reason = list.tail.as_ref().map(|tail| tail.reason.clone());
    let doubt = |machine: &Machine| reason.clone().unwrap_or_else(|| unknown_from(machine, arguments).reason());
    match name {
        "push" => {
            let record = machine.at.map(|at| (at, arguments.len() as u32));
            machine.charge(size_of_val(arguments));
            let Some(list) = machine.list_mut(this) else { return Ok(Value::Undefined) };
            list.records = record.filter(|_| length == 0 || list.records == record);
            arguments.iter().for_each(|item| list.push(item.clone()));
            Ok(list.length())
        }
        "slice" => {
            let range = position(a, length, 0).zip(position(b, length, length));
            let copy = match range {
                _ if arguments.is_empty() => list.clone(),
                Some((start, end)) if reason.is_none() => List::of(list.items[start..end.max(start)].to_vec()),
                _ => {
                    let mut copy = list.clone();
                    copy.blur(&doubt(machine));
                    copy
                }
            };
            Ok(machine.list(copy))
        }
        "join" => {
            let items = list.items.iter().map(|item| if item.is_nullish() { "".into() } else { item.clone() });
            let parts: Vec<_> = items.chain(reason.map(Value::unknown)).collect();
            let separator = if let Value::Undefined = a { ",".into() } else { machine.text(a)? };
            machine.lessons.steps += parts.len() as u64;
            machine.join(&parts, &separator)
        }
        _ => {
            let doubt = doubt(machine);
            machine.charge(length + size_of_val(arguments));
            let Some(list) = machine.list_mut(this) else { return Ok(Value::Undefined) };
            let count = match arguments {
                [] => Some(0.0),
                [_] => Some(f64::INFINITY),
                _ => b.number(),
            };
            match (name, position(a, length, 0).zip(count), position(b, length, 0).zip(position(c, length, length))) {
                ("reverse", ..) if reason.is_none() => list.items.reverse(),
                ("fill", _, Some((start, end))) => {
                    list.items[start..end.max(start)].fill(a.clone());
                    list.tail.iter_mut().for_each(|tail| tail.candidates = vec![a.clone()]);
                }
                ("splice", Some((start, count)), _) if reason.is_none() => {
                    let end = start + (count as usize).min(length - start);
                    let removed = list.items.splice(start..end, arguments.iter().skip(2).cloned()).collect();
                    return Ok(machine.array(removed));
                }
                _ => {
                    list.blur(&doubt);
                    let added = if name == "fill" {
                        &arguments[..arguments.len().min(1)]
                    } else {
                        arguments.get(2..).unwrap_or_default()
                    };
                    added.iter().for_each(|item| list.push(item.clone()));
                    if name == "splice" {
                        let removed = list.clone();
                        return Ok(machine.list(removed));
                    }
                }
            }
            Ok(this.clone())
        }
    }
}
