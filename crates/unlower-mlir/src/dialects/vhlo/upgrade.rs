//! Turns VHLO ops of any version into the StableHLO and `func` ops that they stand for.

use hashbrown::HashMap;
use unlower_ir::{
    AttrId, Attribute, Context, DenseLayout, Module, NamedAttribute, OpId, Symbol, Type, TypeId, ValueId,
};

use super::forms::unversioned;
use crate::dialects::hlo::{self, Record};
use crate::tables::{Slot, all_slots};

/// Rewrites the VHLO ops of `module`, if it has any, as StableHLO's own deserializer would. Returns whether it had any.
pub fn upgrade(module: &mut Module) -> bool {
    let names = new_names(&mut module.context);
    if names.iter().all(Option::is_none) || !module.ops().any(|op| names[module[op].name.index()].is_some()) {
        return false;
    }
    let [func, own_return, func_return] =
        ["func.func", "stablehlo.return", "func.return"].map(|name| module.context.symbol(name));
    let mut converted = HashMap::new();
    for id in module.ops() {
        let op = &module[id];
        let (old_name, old) = (op.name, (op.properties, op.attributes));
        let Some(name) = names[old_name.index()] else { continue };
        let (properties, attributes) = match old {
            (AttrId::EMPTY, AttrId::EMPTY) => old,
            _ => *converted.entry((old_name, old)).or_insert_with(|| convert(&mut module.context, old_name, name, old)),
        };
        let returns_from_function =
            name == own_return && module.parent(id).is_some_and(|parent| module[parent].name == func);
        let op = &mut module[id];
        (op.name, op.properties, op.attributes) =
            (if returns_from_function { func_return } else { name }, properties, attributes);
    }
    remove_casts(module);
    for value in module.values() {
        module[value].ty = module.context.plain_type(module[value].ty);
    }
    true
}

/// For each name, by id, what it becomes if it is a VHLO op's.
fn new_names(context: &mut Context) -> Vec<Option<Symbol>> {
    let renamed = |context: &mut Context, old: Symbol| {
        let (base, version) = str::from_utf8(context[old].strip_prefix(b"vhlo.")?).ok()?.rsplit_once("_v")?;
        version.parse::<u32>().ok()?;
        let name = format!("{}.{base}", if matches!(base, "func" | "call") { "func" } else { "stablehlo" });
        Some(context.symbol(name))
    };
    (0..context.symbol_count()).map(|index| renamed(context, Symbol::new(index))).collect()
}

/// Drops the casts between a VHLO type and its plain twin, which surround the ops of other dialects.
fn remove_casts(module: &mut Module) {
    let Some(cast) = module.context.find_symbol("builtin.unrealized_conversion_cast") else { return };
    let mut source: Vec<ValueId> = module.values().collect();
    let mut is_removed = vec![false; module.ops().len()];
    let original = |source: &mut [ValueId], mut value: ValueId| {
        while source[value.index()] != value {
            source[value.index()] = source[source[value.index()].index()];
            value = source[value.index()];
        }
        value
    };
    for op in module.ops().filter(|&op| module[op].name == cast && module.regions(op).is_empty()) {
        let (&[input], Some(output), 1) = (module.operands(op), module.results(op).next(), module.results(op).len())
        else {
            continue;
        };
        let (from, to) = (module[input].ty, module[output].ty);
        let input = original(&mut source, input);
        if from != to && module.context.plain_type(from) == module.context.plain_type(to) && input != output {
            (source[output.index()], is_removed[op.index()]) = (input, true);
        }
    }
    module.map_operands(|value| original(&mut source, value));
    module.retain_ops(|op: OpId| !is_removed[op.index()]);
}

/// The op's own attributes while they are converted.
struct Own<'a> {
    context: &'a mut Context,
    /// The op's name without its dialect and version.
    op: &'a str,
    entries: Vec<NamedAttribute>,
}

fn convert(
    context: &mut Context,
    old_name: Symbol,
    name: Symbol,
    (properties, attributes): (AttrId, AttrId),
) -> (AttrId, AttrId) {
    let (old_name, name) = (context[old_name].to_vec(), context.text(name).into_owned());
    let plain =
        |dictionary: AttrId| context.entries(dictionary).iter().map(|&(key, value)| (key, unversioned(context, value)));
    // Before bytecode version 5 an op's own attributes stand among the others.
    let is_own = |entry: &NamedAttribute| all_slots(&old_name).any(|slot| slot.name.as_bytes() == &context[entry.0]);
    let (mut entries, mut others): (Vec<_>, Vec<_>) = plain(attributes).partition(is_own);
    entries.retain(|entry| plain(properties).all(|property| property.0 != entry.0));
    entries.extend(plain(properties));
    let has_unnamed_slots = matches!(context[properties], Attribute::Array(_));
    let mut own = Own { context, op: name.split_once('.').map_or("", |(_, op)| op), entries };
    own.regroup();
    own.drop_defaults(all_slots(name.as_bytes()));
    own.change_kinds(all_slots(name.as_bytes()));
    let Own { context, mut entries, .. } = own;
    (if has_unnamed_slots { properties } else { context.dictionary(&mut entries) }, context.dictionary(&mut others))
}

impl Own<'_> {
    fn get(&self, name: &str) -> Option<AttrId> {
        self.entries.iter().find(|entry| &self.context[entry.0] == name.as_bytes()).map(|entry| entry.1)
    }

    fn remove(&mut self, name: &str) {
        self.entries.retain(|entry| &self.context[entry.0] != name.as_bytes());
    }

    fn set(&mut self, name: &str, value: AttrId) {
        self.remove(name);
        self.entries.push((self.context.symbol(name), value));
    }

    /// Replaces the flat attributes called `fields` by one record. They stay if they do not make one.
    fn gather<'f>(&mut self, name: &str, record: &Record, fields: impl Iterator<Item = &'f str> + Clone) {
        let given: Vec<_> = fields.clone().map(|field| self.get(field)).collect();
        if given.iter().any(Option::is_some)
            && let Some(gathered) = record.attribute(self.context, "stablehlo", &given)
        {
            fields.for_each(|field| self.remove(field));
            self.set(name, gathered);
        }
    }

    fn regroup(&mut self) {
        let fields = |record: &Record| record.fields.iter().map(|field| field.0);
        match self.op {
            "convolution" | "dynamic_conv" => {
                self.gather("dimension_numbers", &hlo::CONVOLUTION, fields(&hlo::CONVOLUTION))
            }
            "gather" | "dynamic_gather" => self.gather("dimension_numbers", &hlo::GATHER, fields(&hlo::GATHER)),
            "scatter" => self.gather("scatter_dimension_numbers", &hlo::SCATTER, fields(&hlo::SCATTER)),
            "dot_general" => {
                self.gather("dot_dimension_numbers", &hlo::DOT, fields(&hlo::DOT));
                let is_none =
                    |count| matches!(self.context[count], Attribute::Type(ty) if self.context[ty] == Type::None);
                if self.get("lhs_component_count").is_some_and(is_none) {
                    fields(&hlo::DOT_ALGORITHM).for_each(|field| self.remove(field));
                }
                self.gather("algorithm", &hlo::DOT_ALGORITHM, fields(&hlo::DOT_ALGORITHM));
            }
            _ => {}
        }
        if self.op == "dynamic_conv" {
            // Its first version also stored a padding, which the operand overrides.
            self.remove("padding");
        }
        if self.get("channel_type").is_none()
            && self.get("channel_id").and_then(|id| self.context.as_integer(id)) == Some(0)
        {
            self.remove("channel_id");
        }
        self.gather("channel_handle", &hlo::CHANNEL, ["channel_id", "channel_type"].into_iter());
    }

    fn drop_defaults(&mut self, slots: impl Iterator<Item = Slot>) {
        let optional = slots.filter(|slot| slot.is_optional).map(|slot| slot.name);
        let defaulted: Vec<_> =
            optional.filter(|name| self.get(name).is_some_and(|value| self.is_default(name, value))).collect();
        defaulted.into_iter().for_each(|name| self.remove(name));
    }

    fn is_default(&self, name: &str, value: AttrId) -> bool {
        let context = &*self.context;
        let is_word =
            |value: AttrId, word: &str| context.as_string(value).is_some_and(|text| &context[text] == word.as_bytes());
        let is_empty_array =
            |name: &str| self.get(name).is_some_and(|value| context[value] == Attribute::Array([].into()));
        let is_splat_of = |number: i64| matches!(&context[value], Attribute::Dense(dense) if dense.layout == DenseLayout::Splat && dense.get(0).as_i64() == Some(number));
        match (name, &context[value]) {
            ("window_strides" | "lhs_dilation" | "rhs_dilation" | "base_dilations" | "window_dilations", _) => {
                is_splat_of(1)
            }
            ("padding" | "window_reversal", _) => is_splat_of(0),
            ("operand_layouts" | "result_layouts", _) => {
                is_empty_array("operand_layouts") && is_empty_array("result_layouts")
            }
            ("precision_config", Attribute::Array(items)) => items.iter().all(|&item| is_word(item, "DEFAULT")),
            // MLIR fills these in again as it builds the op.
            ("infeed_config" | "outfeed_config", _) => false,
            ("compare_type", _) => is_word(value, "NOTYPE"),
            ("api_version", _) => context.as_integer(value) == Some(1),
            ("dimension", _) => context.as_integer(value) == Some(-1),
            ("result_accuracy", _) => context
                .entries(value)
                .iter()
                .all(|&(_, field)| hlo::is_zero_or_empty(context, field) || is_word(field, "DEFAULT")),
            (_, Attribute::Integer { value, .. }) => *value == 0,
            (_, Attribute::String { .. }) => is_word(value, ""),
            (_, Attribute::Array(items)) => items.is_empty(),
            (_, Attribute::Dictionary(entries)) => entries.is_empty(),
            (_, Attribute::Dense(dense)) => dense.count == 0,
            _ => false,
        }
    }

    /// VHLO has no dense arrays, symbols or units: it stores tensors, strings and booleans for them.
    fn change_kinds(&mut self, slots: impl Iterator<Item = Slot>) {
        let mut seen = Vec::new();
        for slot in slots {
            if let Some(value) = self.get(slot.name).filter(|_| !seen.contains(&slot.name))
                && let Some(changed) = changed_kind(self.context, slot, value)
            {
                self.set(slot.name, changed);
            }
            seen.push(slot.name);
        }
    }
}

fn changed_kind(context: &mut Context, slot: Slot, value: AttrId) -> Option<AttrId> {
    let symbol = |context: &mut Context, name: AttrId| {
        Some(context.attribute(Attribute::SymbolRef([context.as_string(name)?].into())))
    };
    match (slot.kind, context[value].clone()) {
        ("dense-array", Attribute::Dense(dense)) => {
            let is_boolean =
                context[dense.ty].element().is_some_and(|element: TypeId| context[element] == Type::int(1));
            Some(context.integer_array(if is_boolean { 1 } else { 64 }, &context.as_integers(value)?))
        }
        ("symbol", _) => symbol(context, value),
        ("unit", Attribute::Integer { value: 1, .. }) => Some(context.attribute(Attribute::Unit)),
        (_, Attribute::Array(names)) if slot.name == "called_computations" => {
            let symbols = names.iter().map(|&name| symbol(context, name)).collect::<Option<Vec<_>>>()?;
            Some(context.array(symbols))
        }
        _ => None,
    }
}
