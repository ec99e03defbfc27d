//! Ops as JSON.

mod write;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

use hashbrown::HashMap;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use unlower_analysis::{Cost, Flows};
use unlower_eval::SymbolTable;
use unlower_ir::{AttrId, Attribute, LocId, Module, OpId, ValueId};

use super::attributes::AttributeEntry;
use super::locations::Source;
use super::operators::CostEntry;
use super::types::TypeEntry;
use super::{digests, name_text};
use crate::Analysis;

/// Ops share dictionaries, so each one's JSON is kept, until there is this much of it.
const CACHE_BYTES: usize = 16 << 20;

/// One op.
#[derive(Serialize, JsonSchema)]
pub(super) struct Node<'a> {
    op: Cow<'a, str>,
    /// Its own name: that of a function, an HLO instruction or an ONNX node.
    name: Option<Cow<'a, str>>,
    /// Null for the module.
    parent: Option<Parent>,
    /// The ids of the values that it uses.
    operands: Vec<u32>,
    results: Vec<Value<'a>>,
    /// The blocks of each region.
    regions: Vec<Vec<Block<'a>>>,
    /// The numbers of the blocks, in its own region, that it may branch to.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    successors: &'a [u32],
    /// The node of the function that it calls.
    #[serde(skip_serializing_if = "Option::is_none")]
    callee: Option<usize>,
    /// `[from, to]` pairs of value ids: what a branch, a call, a loop or a conditional passes on to block
    /// arguments and to its own results.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    flows: Vec<[u32; 2]>,
    /// Properties and other attributes together.
    #[schemars(with = "BTreeMap<String, AttributeEntry>")]
    attributes: Rc<RawValue>,
    /// Properties that no known layout names: each number in the file, and the attribute that it would be
    /// in a required and in an optional slot.
    #[serde(skip_serializing_if = "Option::is_none")]
    unnamed_slots: Option<Vec<BTreeMap<String, AttributeEntry>>>,
    /// Its own, without that of the ops inside it or of the function that it calls. Left out if it is nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    cost: Option<CostEntry>,
    /// The first file position in its location: the innermost frame, which may be a framework's.
    source: Option<Source<'a>>,
    /// An index into `locations`.
    pub location: usize,
}

#[derive(Serialize, JsonSchema)]
struct Parent {
    node: usize,
    region: u32,
    block: u32,
}

#[derive(Serialize, JsonSchema)]
struct Block<'a> {
    arguments: Vec<Value<'a>>,
}

/// A result or a block argument.
#[derive(Serialize, JsonSchema)]
struct Value<'a> {
    id: u32,
    /// Where the file names its tensors.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<Cow<'a, str>>,
    #[serde(flatten)]
    ty: Rc<TypeEntry>,
    #[serde(skip)]
    ty_json: Rc<RawValue>,
    /// For a block argument that has one: an index into `locations`.
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<usize>,
}

/// One line, with its values called by their ids.
impl fmt::Display for Node<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST: usize = 6;
        let list = |items: Vec<String>| super::first(items.into_iter(), MOST).join(", ");
        let results = list(self.results.iter().map(|result| format!("%{}", result.id)).collect());
        let types =
            list(self.results.iter().map(|result| result.ty.text.clone().unwrap_or_else(|| "?".to_owned())).collect());
        let (equals, colon) = if self.results.is_empty() { ("", "") } else { (" = ", " : ") };
        let name = self.name.as_ref().map(|name| format!(" @{name}")).unwrap_or_default();
        write!(
            out,
            "{results}{equals}{}{name}({}){colon}{types}",
            self.op,
            list(self.operands.iter().map(|id| format!("%{id}")).collect())
        )
    }
}

/// Makes the node of any op.
pub(super) struct Nodes<'a> {
    pub module: &'a Module,
    costs: &'a [Cost],
    wants_digests: bool,
    value_bytes: usize,
    numbers: Vec<u32>,
    first_positions: Vec<Option<LocId>>,
    symbols: SymbolTable<'a>,
    flows: Flows<'a>,
    types: Vec<Option<(Rc<TypeEntry>, Rc<RawValue>)>>,
    digests: HashMap<AttrId, Option<String>>,
    dictionaries: HashMap<(AttrId, AttrId), Rc<RawValue>>,
    cached_bytes: usize,
}

impl<'a> Nodes<'a> {
    /// `value_bytes` is about how much JSON one attribute's value may take.
    pub fn of(analysis: &'a Analysis, value_bytes: usize) -> Self {
        let module = analysis.module();
        Self {
            module,
            costs: if analysis.options.brief { &[] } else { &analysis.network().costs },
            wants_digests: analysis.options.digests,
            value_bytes,
            numbers: module.value_numbers(),
            first_positions: module.context.first_positions(|_| true),
            symbols: SymbolTable::of(module),
            flows: Flows::of(module),
            types: vec![None; module.context.types().len()],
            digests: HashMap::new(),
            dictionaries: HashMap::new(),
            cached_bytes: 0,
        }
    }

    pub fn node(&mut self, id: OpId) -> Node<'a> {
        let (module, op) = (self.module, &self.module[id]);
        let context = &module.context;
        let callee = self.symbols.callee(id);
        let mut block = |&block| Block {
            arguments: module
                .arguments(block)
                .zip(module.argument_locations(block))
                .map(|(value, &location)| self.value(value, location))
                .collect(),
        };
        let regions = module.regions(id).iter().map(|blocks| blocks.iter().map(&mut block).collect()).collect();
        let parent = op.parent.map(|block| &module[block]);
        Node {
            op: name_text(&context[op.name]),
            name: module.own_name(id).map(name_text),
            parent: parent.map(|block| Parent { node: block.owner.index(), region: block.region, block: block.number }),
            operands: module.operands(id).iter().map(|value| self.numbers[value.index()]).collect(),
            results: module.results(id).map(|value| self.value(value, LocId::UNKNOWN)).collect(),
            regions,
            successors: module.successors(id),
            callee: callee.map(OpId::index),
            flows: self
                .flows
                .through(id, &self.symbols)
                .iter()
                .map(|pair| pair.map(|value| self.numbers[value.index()]))
                .collect(),
            attributes: self.attributes(id),
            unnamed_slots: match &context[op.properties] {
                Attribute::Array(slots) => {
                    Some(slots.iter().map(|&slot| self.entries(context.entries(slot).iter().copied())).collect())
                }
                _ => None,
            },
            cost: self.costs.get(id.index()).filter(|&&cost| cost != Cost::ZERO).map(|&cost| cost.into()),
            source: self.first_positions[op.location.index()]
                .and_then(|first| context.position(first))
                .map(|position| Source::of(context, position)),
            location: op.location.index(),
        }
    }

    fn value(&mut self, value: ValueId, location: LocId) -> Value<'a> {
        let ty = self.module[value].ty;
        let (entry, json) = self.types[ty.index()].get_or_insert_with(|| {
            let entry = TypeEntry::of(&self.module.context, ty, self.value_bytes);
            let json = to_raw_value(&entry).unwrap_or_default();
            (entry.into(), json.into())
        });
        Value {
            id: self.numbers[value.index()],
            name: self.module.value_label(value).map(|label| name_text(&self.module.context[label])),
            ty: Rc::clone(entry),
            ty_json: Rc::clone(json),
            location: (location != LocId::UNKNOWN).then(|| location.index()),
        }
    }

    fn attributes(&mut self, op: OpId) -> Rc<RawValue> {
        let key = (self.module[op].properties, self.module[op].attributes);
        if let Some(known) = self.dictionaries.get(&key) {
            return Rc::clone(known);
        }
        let json: Rc<RawValue> = to_raw_value(&self.entries(self.module.attributes(op))).unwrap_or_default().into();
        self.cached_bytes += json.get().len();
        if self.cached_bytes > CACHE_BYTES {
            self.dictionaries.clear();
            self.cached_bytes = 0;
        }
        self.dictionaries.insert(key, Rc::clone(&json));
        json
    }

    fn entries(
        &mut self,
        attributes: impl Iterator<Item = unlower_ir::NamedAttribute>,
    ) -> BTreeMap<String, AttributeEntry> {
        let (module, mut entries) = (self.module, BTreeMap::new());
        for (name, value) in attributes {
            let mut entry = AttributeEntry::of(&module.context, value, self.value_bytes);
            if self.wants_digests {
                entry.sha256 =
                    self.digests.entry(value).or_insert_with(|| digests::of_attribute(module, value)).clone();
            }
            // A property comes first, and hides another attribute of its name, as it does in MLIR.
            entries.entry(name_text(&module.context[name]).into_owned()).or_insert(entry);
        }
        entries
    }
}
