//! Chooses what the printer names by an alias, so that shared parts are written once.

use std::fmt;

use hashbrown::HashSet;
use unlower_ir::{AttrId, Attribute, Context, LocId, Location, Module, Piece, Type, TypeId};

/// Anything larger that occurs twice gets an alias.
const LARGEST_REPEATED: u32 = 1024;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Item {
    Type(TypeId),
    Attribute(AttrId),
    Location(LocId),
}

impl fmt::Display for Item {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Type(id) => write!(out, "!type{}", id.index()),
            Self::Attribute(id) => write!(out, "#attr{}", id.index()),
            Self::Location(id) => write!(out, "#loc{}", id.index()),
        }
    }
}

#[derive(Default)]
pub(crate) struct Aliases {
    /// Every item in use, each after its parts.
    in_order: Vec<Item>,
    seen: HashSet<Item>,
    named: HashSet<Item>,
    /// Whether spellings are not MLIR, so that their meanings must be written in their place.
    pub(super) prefers_meanings: bool,
    /// Whether a vector's scalable dimensions share one pair of brackets, as LLVM 16 needs.
    pub(super) joins_scalable: bool,
}

impl Aliases {
    pub(super) fn choose(module: &Module) -> Self {
        let (prefers_meanings, context) = (module.habits.is_spelled_as_hlo, &module.context);
        let mut aliases = Self { prefers_meanings, joins_scalable: module.habits.may_be_llvm_16, ..Self::default() };
        for op in module.ops() {
            let arguments = module.regions(op).iter().flatten().flat_map(|&block| module.argument_locations(block));
            let locations = arguments.copied().chain([module[op].location]).map(Item::Location);
            let attributes = module.attributes(op).map(|(_, value)| Item::Attribute(value));
            let unnamed_slots =
                Some(module[op].properties).filter(|&slots| matches!(context[slots], Attribute::Array(_)));
            let attributes =
                attributes.chain(unnamed_slots.into_iter().flat_map(|slots| parts(context, Item::Attribute(slots))));
            let operands = module.operands(op).iter().map(|&value| Item::Type(module[value].ty));
            locations.chain(attributes).chain(operands).for_each(|item| aliases.visit(context, item));
        }
        module.values().for_each(|value| aliases.visit(context, Item::Type(module[value].ty)));
        aliases
    }

    pub(super) fn has(&self, item: Item) -> bool {
        self.named.contains(&item)
    }

    /// The items that have an alias, each after those it uses.
    pub(super) fn definitions(&self) -> impl Iterator<Item = Item> {
        self.in_order.iter().copied().filter(|&item| self.has(item))
    }

    fn visit(&mut self, context: &Context, item: Item) {
        let is_new = self.seen.insert(item);
        if is_new {
            parts(context, item).into_iter().for_each(|part| self.visit(context, part));
            self.in_order.push(item);
        }
        let deserves_a_name = match item {
            Item::Location(id) => !matches!(context[id], Location::Unknown | Location::Input { .. }),
            Item::Type(id) => !is_new && context.type_extent(id).size > LARGEST_REPEATED,
            Item::Attribute(id) => !is_new && context.attribute_extent(id).size > LARGEST_REPEATED,
        };
        if deserves_a_name {
            self.named.insert(item);
        }
    }
}

fn parts(context: &Context, item: Item) -> Vec<Item> {
    let types = |types: &[TypeId]| types.iter().copied().map(Item::Type).collect::<Vec<_>>();
    let pieces = |pieces: &[Piece]| {
        let item = |piece: &Piece| match *piece {
            Piece::Text(_) => None,
            Piece::Attribute(id) => Some(Item::Attribute(id)),
            Piece::Type(id) => Some(Item::Type(id)),
        };
        pieces.iter().filter_map(item).collect::<Vec<_>>()
    };
    let shaped = |element: TypeId, attributes: &[Option<AttrId>]| {
        attributes.iter().flatten().copied().map(Item::Attribute).chain([Item::Type(element)]).collect()
    };
    match item {
        Item::Type(id) => match &context[id] {
            Type::Complex(element) | Type::Vector { element, .. } => shaped(*element, &[]),
            Type::Tensor { element, encoding, .. } => shaped(*element, &[*encoding]),
            Type::MemRef { element, layout, space, .. } => shaped(*element, &[*layout, *space]),
            Type::Tuple(members) => types(members),
            Type::Function { inputs, results } => [types(inputs), types(results)].concat(),
            Type::Quantized(quantized) => [types(&[quantized.storage]), types(quantized.expressed.as_slice())].concat(),
            Type::Dialect { spelling, .. } => pieces(spelling),
            _ => Vec::new(),
        },
        Item::Attribute(id) => {
            let mut parts = match &context[id] {
                Attribute::Type(ty) => types(&[*ty]),
                Attribute::Array(items) => items.iter().copied().map(Item::Attribute).collect(),
                Attribute::Dictionary(entries) => entries.iter().map(|&(_, value)| Item::Attribute(value)).collect(),
                Attribute::Location(location) => vec![Item::Location(*location)],
                Attribute::Distinct { referenced, .. } => vec![Item::Attribute(*referenced)],
                // Tensors are listed in place, but bytecode can put any attribute here.
                Attribute::Sparse { indices, values, .. } => [*indices, *values]
                    .into_iter()
                    .filter(|&part| !matches!(context[part], Attribute::Dense(_) | Attribute::DenseStrings { .. }))
                    .map(Item::Attribute)
                    .collect(),
                Attribute::Dialect { spelling, .. } => pieces(spelling),
                _ => Vec::new(),
            };
            parts.extend(context[id].ty().map(Item::Type));
            parts
        }
        Item::Location(id) => match context[id] {
            Location::Name { child, .. } => vec![Item::Location(child)],
            Location::CallSite { callee, caller } => vec![Item::Location(callee), Item::Location(caller)],
            fused @ Location::Fused { metadata, .. } => {
                let parts = context.fused_parts(&fused).iter().copied().map(Item::Location);
                parts.chain(metadata.map(Item::Attribute)).collect()
            }
            _ => Vec::new(),
        },
    }
}
