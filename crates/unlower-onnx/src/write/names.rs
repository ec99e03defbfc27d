//! A name for each value: its label where that is free, and otherwise a new one.

use std::borrow::Cow;
use std::io;

use hashbrown::{HashMap, HashSet};
use unlower_ir::{Module, Type, ValueId};

use super::refusal;

pub(super) type Name<'m> = Cow<'m, [u8]>;

pub(super) struct Names<'m> {
    module: &'m Module,
    /// New names avoid these.
    labels: HashSet<&'m [u8]>,
    /// Of the values that are in scope, in the order of definition.
    defined: Vec<ValueId>,
    names: HashMap<ValueId, Name<'m>>,
    taken: HashSet<Name<'m>>,
    invented: usize,
}

impl<'m> Names<'m> {
    pub fn new(module: &'m Module) -> Self {
        let labels = module.values().filter_map(|value| Some(&module.context[module.value_label(value)?])).collect();
        Self { module, labels, defined: Vec::new(), names: HashMap::new(), taken: HashSet::new(), invented: 0 }
    }

    /// A name that nothing else has.
    pub fn invent(&mut self, stem: &str) -> Name<'m> {
        loop {
            let name = format!("{stem}{}", self.invented).into_bytes();
            self.invented += 1;
            if !self.labels.contains(&name[..]) {
                return name.into();
            }
        }
    }

    /// Brings `value` into scope. One of type `none` is an omitted input or output, which has the empty name.
    pub fn define(&mut self, value: ValueId, stem: &str) -> Name<'m> {
        let module = self.module;
        let name = match module.value_label(value).map(|label| &module.context[label]) {
            _ if module.context[module[value].ty] == Type::None => Name::default(),
            Some(label) if !label.is_empty() && !self.taken.contains(label) => label.into(),
            _ => self.invent(stem),
        };
        self.defined.push(value);
        self.taken.insert(name.clone());
        self.names.insert(value, name.clone());
        name
    }

    pub fn of(&self, value: ValueId) -> io::Result<Name<'m>> {
        self.names.get(&value).cloned().ok_or_else(|| refusal("a value is used before it is defined"))
    }

    /// A mark for [`Self::leave`].
    pub fn enter(&self) -> usize {
        self.defined.len()
    }

    /// Forgets the values defined since `mark`, so that a later graph may have the same names.
    pub fn leave(&mut self, mark: usize) {
        for name in self.defined.drain(mark..).filter_map(|value| self.names.remove(&value)) {
            self.taken.remove(&name);
        }
    }
}
