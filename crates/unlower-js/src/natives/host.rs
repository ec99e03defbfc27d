//! The event loop, the recording of calls, and the app's files.

use super::first;
use crate::limits::{MAX_KNOWN_BYTES, MAX_REALMS};
use crate::machine::modules::Realm;
use crate::machine::value::{Text, Value};
use crate::machine::{Exit, Flow, Machine};
use crate::source::folder::Missing;
use crate::source::{Location, html, resolve, url};

pub const NAMES: &[&str] = &[
    "record",
    "resume",
    "microtask",
    "task",
    "cancel",
    "optional",
    "handOver",
    "runOwnJob",
    "uncaught",
    "note",
    "global",
    "addRealm",
    "inRealm",
    "isTrial",
    "isTriggered",
];
pub const LOADERS: &[&str] = &[
    "join",
    "display",
    "blob",
    "text",
    "bytes",
    "page",
    "script",
    "inlineScript",
    "evaluate",
    "import",
    "require",
    "mapImport",
    "shader",
];

pub fn call(machine: &mut Machine, name: &'static str, _: &Value, arguments: &[Value]) -> Flow {
    let [a, b, c, d, e] = first(arguments);
    let items =
        |machine: &Machine, array: &Value| machine.heap.list(array).map(|list| list.items.clone()).unwrap_or_default();
    match name {
        "record" => {
            let name = machine.text(a)?;
            machine.record(&name, b, &items(machine, c), d)?;
            return Ok(d.clone());
        }
        "resume" => {
            let sent = match b.text().map(|how| &**how) {
                Some("throw") => Err(Exit::Throw(c.clone())),
                Some("return") => Err(Exit::Return(c.clone())),
                _ => Ok(c.clone()),
            };
            return machine.resume(a, sent);
        }
        "microtask" => {
            let job = machine.job(a, arguments.get(1..).unwrap_or_default());
            machine.jobs.add_microtask(job);
        }
        "task" => {
            let (mut job, delay) = (machine.job(a, &items(machine, b)), c.size().unwrap_or(0));
            job.period = (e.truth() == Some(true)).then_some(delay);
            return Ok(machine.jobs.add_task(job, delay, d.text().cloned()).into());
        }
        "cancel" => machine.cancel_timer(a),
        "optional" => {
            let trigger = machine.text(c)?;
            machine.add_optional(a, &items(machine, b), &trigger);
        }
        "handOver" => {
            let trigger = machine.text(b)?;
            machine.hand_over(a, &trigger);
        }
        "runOwnJob" => return machine.run_own_job().map(Value::from),
        "uncaught" => machine.uncaught(a)?,
        "note" => {
            let text = machine.text(a)?;
            machine.note_here(&text);
        }
        "isTrial" => return Ok(machine.recording.is_trial.into()),
        "isTriggered" => return Ok(machine.circumstances.trigger.is_some().into()),
        "global" => return Ok(machine.realms[machine.realm].global.into()),
        "addRealm" if machine.realms.len() > MAX_REALMS => drop(machine.beyond("MAX_REALMS", MAX_REALMS)),
        "addRealm" => {
            let name = machine.text(a)?;
            machine.realms.extend(b.id().map(|global| Realm::new(name, global)));
            return Ok(b.clone());
        }
        _ => {
            let realm = machine.realms.iter().position(|realm| Some(realm.global) == a.id()).unwrap_or(machine.realm);
            let outer = std::mem::replace(&mut machine.realm, realm);
            let result = machine.call(b, Value::Undefined, &[]);
            machine.realm = outer;
            return result;
        }
    }
    Ok(Value::Undefined)
}

/// Each of these takes an address first. Those that load code give `[namespace, ...functions to run]`.
pub fn load(machine: &mut Machine, name: &'static str, _: &Value, arguments: &[Value]) -> Flow {
    let [a, b, c, d, e] = first(arguments);
    let (address, second) = (machine.text(a)?, machine.text(b)?);
    let uncertain = [Value::from(address.clone()), b.clone()].into_iter().find(Value::is_uncertain);
    if let Some(uncertain) = uncertain.filter(|_| !matches!(name, "join" | "display" | "blob" | "shader")) {
        let library = uncertain.text().and_then(|text| machine.library_at(&url::display(text), ""));
        if library.is_none() && !matches!(name, "text" | "bytes") {
            machine.note_here("Code is loaded from an address or a text that is not known, and is left out.");
        }
        return Ok(library.unwrap_or_else(|| machine.derived(&uncertain)));
    }
    let place = c
        .size()
        .zip(d.size())
        .zip(e.size())
        .and_then(|((file, start), end)| machine.sources.location(file, start..end));
    let mut bodies = Vec::new();
    let namespace = match name {
        "join" => return Ok(url::join(&address, &second).into()),
        "display" => return Ok(url::display(&address).into()),
        "blob" => {
            machine.blobs.insert(address.clone(), second);
            return Ok(address.into());
        }
        "shader" => {
            let at = std::mem::replace(&mut machine.at, place);
            machine.note_template(b);
            machine.at = at;
            return Ok(Value::Undefined);
        }
        "text" => {
            let text = machine.open(&address).map(|at| machine.sources.text(at).to_owned());
            return Ok(text.map_or_else(|unknown| unknown, |text| machine.string(text)));
        }
        "bytes" => return Ok(bytes(machine, &address)),
        "page" => return Ok(machine.open(&address).map_or_else(|unknown| unknown, |at| page(machine, at))),
        "require" => return machine.require(&address, &second),
        "mapImport" => {
            let realm = machine.realm;
            machine.realms[realm].import_map.push((second.to_string(), address.to_string()));
            return Ok(Value::Undefined);
        }
        "import" => machine.import(&address, &second, &mut bodies)?,
        _ => {
            let (script, is_module) = match (name, place) {
                ("script", _) => (machine.open_script(&address), false),
                ("inlineScript", Some(at)) => (machine.parse(at), &*second == "module"),
                _ => (machine.open_text("script", &second).and_then(|at| machine.parse(at)), c.truth() == Some(true)),
            };
            match script {
                Err(unknown) => return Ok(unknown),
                Ok(script) if is_module || script.has_module_syntax => {
                    machine.inline_module(script, &address, &mut bodies)?
                }
                Ok(script) => {
                    bodies.push(machine.classic(script, &address)?);
                    Value::Undefined
                }
            }
        }
    };
    bodies.insert(0, namespace);
    Ok(machine.array(bodies))
}

/// A file as an `ArrayBuffer`. Of a large one only the size is taken.
fn bytes(machine: &mut Machine, address: &Text) -> Value {
    let folder = &machine.sources.folder;
    let name = url::file_of(address).ok().and_then(|name| resolve::existing(folder, &name));
    let size = name.as_ref().and_then(|name| folder.size(name).ok());
    let content = name.filter(|_| size <= Some(MAX_KNOWN_BYTES)).map(|name| folder.read(&name));
    let (size, why) = match content {
        Some(Err(Missing::LfsPointer)) => (None, "a Git LFS pointer"),
        _ => (size, "not read"),
    };
    let content: Option<Vec<_>> = content.and_then(Result::ok).map(|bytes| bytes.into_iter().map(Some).collect());
    let length = size.map_or_else(
        || Value::unknown(format!("the size of `{}`, which is {why}", url::display(address))),
        Value::from,
    );
    let buffer = machine.buffer(length, None);
    machine.write_bytes(buffer, Some(0), size, content.as_deref());
    buffer.into()
}

/// A page's elements, each with its tag, attributes, text and place.
fn page(machine: &mut Machine, at: Location) -> Value {
    let page = html::parse(machine.sources.text(at));
    let mut elements = Vec::new();
    for element in page.elements {
        let pairs = element
            .attributes
            .into_iter()
            .map(|(name, value)| machine.array(vec![name.into(), value.into()]))
            .collect();
        let attributes = machine.array(pairs);
        // Text is copied for each element around it, so only those have it that scripts can find.
        let is_found = matches!(&*element.tag, "script" | "textarea" | "pre" | "code" | "template")
            || element.text.len() < 1 << 14;
        let text = if is_found {
            machine.string(page.text[element.text].to_owned())
        } else {
            Value::unknown("the text of a page")
        };
        let place = [at.file, element.content.start, element.content.end].map(|number| f64::from(number).into());
        let place = machine.array(place.to_vec());
        elements.push(machine.object_with([
            ("tag", element.tag.into()),
            ("attributes", attributes),
            ("text", text),
            ("place", place),
        ]));
    }
    machine.array(elements)
}
