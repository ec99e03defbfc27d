//! The functions that the prelude is built on. It reaches them as members of `$`, and the app does not see them.

mod array;
mod binary;
mod host;
mod math;
mod object;
mod regex;
mod string;

use crate::machine::heap::{Kind, Property};
use crate::machine::value::{Id, Value};
use crate::machine::{Flow, Machine};

/// Serves a group of functions. It gets the name of the one that is called, `this` and the arguments.
pub type Native = for<'s, 'a> fn(&mut Machine<'s, 'a>, &'static str, &Value, &[Value]) -> Flow;

const GROUPS: [(&str, Native, &[&str]); 8] = [
    ("array", array::call, array::NAMES),
    ("binary", binary::call, binary::NAMES),
    ("host", host::call, host::NAMES),
    ("math", math::call, math::NAMES),
    ("object", object::call, object::NAMES),
    ("string", string::method, string::METHODS),
    ("text", string::function, string::FUNCTIONS),
    ("load", host::load, host::LOADERS),
];

/// Makes `$`.
pub fn install(machine: &mut Machine) -> Id {
    let all = machine.object();
    for (group, native, names) in GROUPS {
        let holder = machine.object();
        for name in names {
            let function = machine.allocate(Kind::Native(native, name), "Function");
            machine.define(holder, (*name).into(), Property::data(function.into()));
        }
        machine.define(all, group.into(), Property::data(holder.into()));
    }
    machine.define(all, "hooks".into(), Property::data(machine.hooks.into()));
    all
}

/// The first `N` arguments.
fn first<const N: usize>(arguments: &[Value]) -> [&Value; N] {
    std::array::from_fn(|index| arguments.get(index).unwrap_or(&Value::Undefined))
}

/// A position as `slice` takes it: negative ones count from the end.
fn position(value: &Value, length: usize, default: usize) -> Option<usize> {
    let number = if let Value::Undefined = value { return Some(default) } else { value.number()?.trunc() };
    Some((if number < 0.0 { length as f64 + number } else { number } as usize).min(length))
}

/// The unknown that a function gives when one of its arguments is not known.
fn unknown_from(machine: &Machine, arguments: &[Value]) -> Value {
    machine.derived(arguments.iter().find(|argument| argument.is_uncertain()).unwrap_or(&Value::Undefined))
}
