//! Reading and writing properties.

use super::heap::{Content, Kind, Property};
use super::holes::has_holes;
use super::value::{Id, SYMBOL, Text, Value};
use super::{Flow, Machine, utf16};
use crate::limits::{MAX_ARRAY_ITEMS, MAX_OPTIONS};

pub fn array_index(key: &str) -> Option<usize> {
    let is_canonical =
        key.starts_with(|first: char| first.is_ascii_digit()) && (key.len() == 1 || !key.starts_with('0'));
    if is_canonical { key.parse().ok() } else { None }
}

fn index_of(key: &Value) -> Option<usize> {
    match key {
        Value::Number(number) if *number >= 0.0 && number.fract() == 0.0 => Some(*number as usize),
        Value::String(text) => array_index(text),
        _ => None,
    }
}

impl Machine<'_, '_> {
    pub fn get(&mut self, target: &Value, key: &str) -> Flow {
        let holder = match target.present() {
            Value::Object(id) => *id,
            Value::String(_) if key == "length" => return Ok(self.string_length(target.present())),
            Value::String(_) => self.heap.prototype("String"),
            Value::Number(_) => self.heap.prototype("Number"),
            Value::Bool(_) => self.heap.prototype("Boolean"),
            Value::Undefined | Value::Null => return Ok(self.absent(&format!("the object of `.{key}`"))),
            Value::Unknown(unknown) => {
                let Some(options) = target.options() else { return Ok(target.derived()) };
                let present = options.iter().filter(|option| !option.is_nullish());
                let values = present.map(|option| self.get(option, key)).collect::<Flow<Vec<_>>>()?;
                return Ok(Value::one_of(&values, &unknown.reason));
            }
        };
        Ok(match self.lookup(holder, key, target.present())? {
            Some(value) => value,
            None if key.starts_with(SYMBOL) => Value::Undefined,
            None => self.heap[holder].open.clone().map_or(Value::Undefined, Value::unknown),
        })
    }

    /// Stands for a `TypeError`. The analysis goes on, because its own model may be what lacks the value.
    pub fn absent(&mut self, what: &str) -> Value {
        if self.forks.is_empty() && self.circumstances.condition.is_none() && !self.circumstances.is_optional {
            self.note_here(&format!("The analysis has no value for {what}, and goes on with an unknown one."));
        }
        Value::unknown(format!("the analysis has no value for {what}"))
    }

    /// A property of an object or of its prototypes.
    pub fn lookup(&mut self, id: Id, key: &str, receiver: &Value) -> Flow<Option<Value>> {
        match &self.heap[id].kind {
            Kind::Array(list) if key == "length" => return Ok(Some(list.length())),
            Kind::Array(_) | Kind::View(_) if array_index(key).is_some() => {
                return self.get_computed(&id.into(), &key.into()).map(Some);
            }
            Kind::View(_) | Kind::Buffer(_) => {
                if let Some(value) = self.binary_property(id, key) {
                    return Ok(Some(value));
                }
            }
            Kind::Closure(_) if !self.heap[id].properties.contains_key(key) => {
                if let Some(value) = self.function_property(id, key) {
                    return Ok(Some(value));
                }
            }
            &Kind::Proxy { target, handler } => {
                return self.hook("proxyGet", &[target.into(), handler.into(), key.into(), receiver.clone()]).map(Some);
            }
            _ => {}
        }
        let Some(property) = self.find(id, key) else { return Ok(None) };
        Ok(Some(match property.content.clone() {
            Content::Data(value) => value,
            Content::Accessor { get: Some(getter), .. } => self.call(&getter.into(), receiver.clone(), &[])?,
            Content::Accessor { .. } => Value::Undefined,
            Content::Variable(scope, slot) => scope.slots.borrow()[slot as usize].clone(),
            Content::Forward(namespace, name) => self.nested(|machine| machine.get(&namespace.into(), &name))?,
        }))
    }

    pub fn find(&self, id: Id, key: &str) -> Option<&Property> {
        self.heap.chain(id).find_map(|id| self.heap[id].properties.get(key))
    }

    pub fn get_computed(&mut self, target: &Value, key: &Value) -> Flow {
        let target = target.present();
        match (self.heap.kind(target), index_of(key)) {
            (Some(Kind::Array(list)), Some(index)) => {
                return Ok(match (list.items.get(index), &list.tail) {
                    (Some(item), _) => item.clone(),
                    (None, Some(tail)) => {
                        Value::one_of(tail.candidates.iter().chain([&Value::Undefined]), &tail.reason)
                    }
                    (None, None) => Value::Undefined,
                });
            }
            (Some(Kind::View(_)), Some(_)) => return Ok(self.read_element(target, key)),
            (Some(Kind::View(_)), None) if key.is_unknown() => return Ok(self.read_element(target, key)),
            (Some(Kind::Array(list)), None) if key.is_unknown() => {
                let items = list.items.iter().chain(list.candidates());
                return Ok(if list.items.len() > MAX_OPTIONS {
                    key.derived()
                } else {
                    Value::one_of(items, &key.reason())
                });
            }
            (None, Some(index)) if target.text().is_some() => return Ok(self.character(target, index)),
            _ => {}
        }
        if let Some(keys) = key.options() {
            let values = keys.iter().map(|key| self.get_computed(target, key)).collect::<Flow<Vec<_>>>()?;
            return Ok(Value::one_of(&values, &key.reason()));
        }
        let name = self.text(key)?;
        if !has_holes(&name) {
            return self.get(target, &name);
        }
        let unknown = self.derived(&name.into());
        let Some(id) = target.id().filter(|&id| self.heap[id].properties.len() < MAX_OPTIONS) else {
            return Ok(unknown);
        };
        if !matches!(self.heap[id].kind, Kind::Plain) || self.heap[id].open.is_some() {
            return Ok(unknown);
        }
        let keys: Vec<Text> = self.heap[id].properties.keys().cloned().collect();
        let values = keys.iter().map(|key| self.get(target, key)).collect::<Flow<Vec<_>>>()?;
        Ok(Value::one_of(values.iter().chain([&Value::Undefined]), &unknown.reason()))
    }

    pub fn set(&mut self, target: &Value, key: &str, value: Value) -> Flow<()> {
        let target = target.present();
        let Some(id) = target.id() else {
            // Which of the objects changes is not known, so each may have its old value or the new one.
            for option in target.options().unwrap_or_default().iter().filter(|option| option.id().is_some()) {
                let old = self.get(option, key)?;
                self.set(option, key, Value::one_of([&old, &value], &target.reason()))?;
            }
            if target.is_unknown() && self.heap.closure(&value).is_some() {
                self.hand_over(&value, &key.strip_prefix("on").map_or("a callback".into(), |it| format!("{it} event")));
            }
            return Ok(());
        };
        match self.heap[id].kind {
            Kind::Array(_) if key == "length" => {
                self.resize(target, &value);
                return Ok(());
            }
            Kind::Proxy { target: inner, handler } => {
                return self
                    .hook("proxySet", &[inner.into(), handler.into(), key.into(), value, target.clone()])
                    .map(drop);
            }
            _ => {}
        }
        self.set_from(id, target, key, value)
    }

    /// Assigns to a property of `target`, and looks for a setter from `start` on.
    pub fn set_from(&mut self, start: Id, target: &Value, key: &str, value: Value) -> Flow<()> {
        let Some(id) = target.id() else { return Ok(()) };
        if let Some(Property { content: Content::Accessor { set, .. }, .. }) = self.find(start, key) {
            return set.map_or(Ok(()), |setter| self.call(&setter.into(), target.clone(), &[value]).map(drop));
        }
        let (key, is_enumerable) = match self.heap[id].properties.get_key_value(key) {
            Some((key, property)) => (key.clone(), property.is_enumerable),
            None => (key.into(), true),
        };
        self.define(id, key, Property { content: Content::Data(value), is_enumerable });
        Ok(())
    }

    pub fn set_computed(&mut self, target: &Value, key: &Value, value: Value) -> Flow<()> {
        let (target, index) = (target.present(), index_of(key));
        match self.heap.kind(target) {
            Some(Kind::View(_)) if index.is_some() || key.is_unknown() => self.write_element(target, key, &value),
            Some(Kind::Array(list)) if index.is_some() || key.is_unknown() => {
                let (length, is_closed) = (list.items.len(), list.tail.is_none());
                match index {
                    Some(index) if index > length && is_closed => self.resize(target, &index.into()),
                    Some(_) => self.charge(if index == Some(length) { size_of::<Value>() } else { 0 }),
                    None => self.charge(length * size_of::<Value>()),
                }
                let Some(list) = self.list_mut(target) else { return Ok(()) };
                match index {
                    Some(index) if index < list.items.len() => list.items[index] = value,
                    Some(_) => list.push(value),
                    // An array that has been made with its final length is being filled.
                    None if is_closed && length > MAX_OPTIONS => list.items.fill(key.derived()),
                    None => {
                        list.items.iter_mut().for_each(|item| *item = Value::one_of([&*item, &value], &key.reason()));
                        list.open(&key.reason());
                        list.push(value);
                    }
                }
            }
            _ => {
                let name = self.text(key)?;
                if let Some(id) = target.id().filter(|_| has_holes(&name)) {
                    self.heap[id].open = Some(self.derived(&name.clone().into()).reason());
                }
                self.set(target, &name, value)?;
            }
        }
        Ok(())
    }

    /// Sets an array's `length`.
    pub fn resize(&mut self, array: &Value, length: &Value) {
        let (size, reason) = match length.size() {
            Some(size) if size > MAX_ARRAY_ITEMS as u64 => {
                (None, self.beyond("MAX_ARRAY_ITEMS", MAX_ARRAY_ITEMS).reason())
            }
            size => (size.map(|size| size as usize), length.reason()),
        };
        let Some(list) = self.list_mut(array) else { return };
        let Some(size) = size else { return list.blur(&reason) };
        let (added, filler) =
            (size.saturating_sub(list.items.len()), list.tail.take().map(|tail| Value::unknown(tail.reason)));
        list.items.resize(size, filler.unwrap_or_default());
        self.charge(added * size_of::<Value>());
    }

    /// The `in` operator, or with `is_own` `Object.hasOwn`.
    pub fn has(&mut self, target: &Value, key: &Value, is_own: bool) -> Flow {
        let name = self.text(key)?;
        let Some(id) = target.present().id() else { return Ok(target.derived()) };
        let object = &self.heap[id];
        let property = if is_own { object.properties.get(&name) } else { self.find(id, &name) };
        Ok(match (&object.kind, property.map(|property| &property.content)) {
            (&Kind::Proxy { target, .. }, _) => return self.has(&target.into(), key, is_own),
            (Kind::Plain, _) if object.properties.is_empty() && object.open.is_none() && is_own => false.into(),
            _ if has_holes(&name) => self.derived(&name.into()),
            // One side of a branch has not set it.
            (_, Some(Content::Data(value))) if value.options().is_some_and(|all| all.iter().any(Value::is_nullish)) => {
                value.derived()
            }
            (_, Some(_)) => true.into(),
            (Kind::Array(_) | Kind::View(_) | Kind::Buffer(_), _) => {
                (!matches!(self.lookup(id, &name, target)?, None | Some(Value::Undefined))).into()
            }
            _ => object.open.clone().map_or(false.into(), Value::unknown),
        })
    }

    /// Own string keys in ECMAScript's order.
    pub fn keys(&mut self, target: &Value, with_hidden: bool) -> Vec<Text> {
        let Some(id) = target.id() else { return Vec::new() };
        let object = &self.heap[id];
        let indices = match &object.kind {
            Kind::Array(list) => list.items.len(),
            &Kind::Proxy { target, .. } => return self.keys(&target.into(), with_hidden),
            _ => 0,
        };
        let named =
            object.properties.iter().filter(|(key, it)| (it.is_enumerable || with_hidden) && !key.starts_with(SYMBOL));
        let mut keys: Vec<Text> = (0..indices).map(|index| index.to_string().into()).collect();
        keys.extend(named.map(|(key, _)| key.clone()));
        keys[indices..].sort_by_key(|key| array_index(key).unwrap_or(usize::MAX));
        self.charge(size_of_val(&keys[..]));
        keys
    }

    /// Why an object may have more keys than are known.
    pub fn openness(&self, target: &Value) -> Option<Text> {
        match target {
            Value::Object(id) => {
                self.heap[*id].open.clone().or_else(|| Some(self.heap.list(target)?.tail.as_ref()?.reason.clone()))
            }
            Value::Unknown(unknown) => Some(unknown.reason.clone()),
            _ => None,
        }
    }

    /// Spreads an object into a new one.
    pub fn copy_properties(&mut self, into: Id, from: &Value, except: &[Text]) -> Flow<()> {
        let sources = from.options().unwrap_or(std::slice::from_ref(from));
        if let Some(reason) = sources.iter().find_map(|source| self.openness(source)) {
            for key in self.keys(&into.into(), false) {
                // An unknown object may override any default. Objects are kept, to have something to follow.
                if self.heap.own(into, &key).is_some_and(|value| value.id().is_none()) {
                    self.define(into, key, Property::data(Value::unknown(reason.clone())));
                }
            }
            self.heap[into].open = Some(reason);
        }
        let keys: indexmap::IndexSet<Text> = sources.iter().flat_map(|source| self.keys(source, false)).collect();
        for key in keys.into_iter().filter(|key| !except.contains(key)) {
            let mut values = Vec::new();
            for source in sources {
                let is_there = sources.len() == 1 || source.id().is_some_and(|id| self.find(id, &key).is_some());
                values.push(if is_there {
                    self.get(source, &key)?
                } else {
                    self.heap.own(into, &key).cloned().unwrap_or_default()
                });
            }
            let value = if let [only] = &values[..] { only.clone() } else { Value::one_of(&values, &from.reason()) };
            self.define(into, key, Property::data(value));
        }
        Ok(())
    }

    fn string_length(&mut self, string: &Value) -> Value {
        match string.text().filter(|_| !string.is_uncertain()) {
            Some(text) => {
                self.charge_scan(text);
                utf16::units(text).into()
            }
            None => self.derived(string),
        }
    }

    fn character(&mut self, string: &Value, index: usize) -> Value {
        let Some(text) = string.text().filter(|_| !string.is_uncertain()) else { return self.derived(string) };
        self.charge_scan(text);
        utf16::unit(text, index).map_or(Value::Undefined, |unit| String::from_utf16_lossy(&[unit]).into())
    }
}
