//! Hashes by which ops of different modules can be compared.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::quality::FixedState;
use hashbrown::HashMap;
use unlower_eval::{Interface, SymbolTable};
use unlower_ir::{AttrId, Attribute, Blob, DenseLayout, Module, OpId, Owner, Symbol, TypeId, ValueId};
use unlower_mlir::print::{attribute_text, type_text};

use crate::weights::DATA_ATTRIBUTES;

/// Aliases can make an attribute's text of any length. Beyond this, differences are not seen.
const LONGEST_TEXT: usize = 1 << 18;
/// Caches, and lists of SSA names.
const IGNORED: [&str; 3] = ["linalg.memoized_indexing_maps", "control-predecessors", "metadata"];

/// Defaults that bytecode stores and text leaves out, where the text's version does not say that the op has them.
const DEFAULTS: [(&str, &str, &str); 3] = [
    ("tosa.", "nan_mode", "#tosa.nan_mode<PROPAGATE>"),
    (
        "linalg.matmul",
        "indexing_maps",
        "[affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>]",
    ),
    (
        "linalg.batch_matmul",
        "indexing_maps",
        "[affine_map<(d0, d1, d2, d3) -> (d0, d1, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d3, d2)>, \
         affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>]",
    ),
];

fn is_default(module: &Module, op: OpId, name: Symbol, value: AttrId) -> bool {
    DEFAULTS.iter().any(|(prefix, attribute, text)| {
        module.context[name] == *attribute.as_bytes()
            && module.name(op).starts_with(prefix.as_bytes())
            && attribute_text(&module.context, value, 256) == *text
    })
}

/// Something that an op uses: a result or an argument of another op, or a function.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Link {
    pub op: OpId,
    pub slot: [u32; 3],
}

/// What each op of a module is, with no names of values and no locations.
pub struct Digest<'m> {
    /// Whose.
    pub module: &'m Module,
    local: Vec<u64>,
    data: Vec<u64>,
    links: Vec<Link>,
    link_starts: Vec<usize>,
}

pub(super) fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

struct Hashes<'m> {
    module: &'m Module,
    resources: HashMap<Symbol, &'m Blob>,
    types: HashMap<TypeId, u64>,
    /// Of what it is, and of its numbers if it is a constant.
    attributes: HashMap<(AttrId, bool), (u64, u64)>,
}

impl Hashes<'_> {
    fn ty(&mut self, ty: TypeId) -> u64 {
        *self.types.entry(ty).or_insert_with(|| hash(type_text(&self.module.context, ty, LONGEST_TEXT)))
    }

    fn attribute(&mut self, id: AttrId, is_data: bool) -> (u64, u64) {
        if let Some(&known) = self.attributes.get(&(id, is_data)) {
            return known;
        }
        let context = &self.module.context;
        let (attribute, text) = (context.plain(id), || hash(attribute_text(context, id, LONGEST_TEXT)));
        let of_blob = |blob: &Blob, element: usize| {
            // A splat and a list of equal numbers are the same constant.
            let first = blob.read(0, element);
            let is_uniform = element.is_power_of_two()
                && blob.chunks().all(|chunk| chunk.chunks(element).all(|other| *other == *first));
            if is_uniform { hash(first) } else { blob.chunks().fold(0, |total, chunk| hash((total, chunk))) }
        };
        let numbers = match attribute {
            Attribute::Dense(dense) if dense.layout == DenseLayout::Bits => of_blob(
                &Blob::new(
                    (0..dense.count).map(|index| dense.get(index).as_i64().unwrap_or(0) as u8).collect::<Vec<_>>(),
                ),
                1,
            ),
            Attribute::Dense(dense) => of_blob(&dense.data, dense.scalar_bytes << usize::from(dense.is_complex)),
            Attribute::Resource { ty, name } => {
                let element = context
                    .element_kind(context.plain_type(*ty))
                    .map_or(0, |(scalar, is_complex)| scalar.bytes() << usize::from(is_complex));
                self.resources.get(name).map_or(0, |blob| of_blob(blob, element))
            }
            _ => text(),
        };
        let hashes = match attribute.ty().map(|ty| self.ty(ty)) {
            Some(ty) if is_data => (ty, numbers),
            ty => (hash((ty, numbers)), 0),
        };
        self.attributes.insert((id, is_data), hashes);
        hashes
    }
}

impl<'m> Digest<'m> {
    /// Reads all the weights.
    pub fn of(module: &'m Module) -> Self {
        let (context, symbols) = (&module.context, SymbolTable::of(module));

        let mut hashes =
            Hashes { module, resources: module.blobs().collect(), types: HashMap::new(), attributes: HashMap::new() };
        let names: Vec<u64> = (0..context.symbol_count()).map(|index| hash(&context[Symbol::new(index)])).collect();
        let [ignored, holds_data] = [&IGNORED[..], &DATA_ATTRIBUTES]
            .map(|names| names.iter().filter_map(|name| context.find_symbol(name)).collect::<Vec<_>>());
        let mut digest = Self { module, local: Vec::new(), data: Vec::new(), links: Vec::new(), link_starts: vec![0] };
        for op in module.ops() {
            let (is_computation, mut attributes, mut data) = (module.name(op) == b"hlo.computation", 0u64, 0u64);
            digest.links.extend(module.operands(op).iter().map(|&value| link(module, value)));
            if is_computation {
                digest
                    .links
                    .extend(Interface::of(module, op).outputs.iter().flatten().map(|&value| link(module, value)));
            }
            for (name, value) in module
                .attributes(op)
                .filter(|&(name, value)| !is_default(module, op, name, value))
                .filter(|(name, _)| !(ignored.contains(name) || is_computation && &context[*name] == b"root"))
            {
                let references = if let Attribute::Array(items) = context.plain(value) {
                    items
                } else {
                    std::slice::from_ref(&value)
                };
                let is_reference = |&id: &AttrId| matches!(context.plain(id), Attribute::SymbolRef(_));
                let functions: Option<Vec<OpId>> =
                    references.iter().map(|id| is_reference(id).then(|| symbols.resolve(op, *id))?).collect();
                let (what, numbers) =
                    if functions.is_some() { (0, 0) } else { hashes.attribute(value, holds_data.contains(&name)) };
                digest
                    .links
                    .extend(functions.into_iter().flatten().map(|function| Link { op: function, slot: [u32::MAX; 3] }));
                // A sum, since properties and other attributes come in different orders from different versions.
                (attributes, data) =
                    (attributes.wrapping_add(hash((names[name.index()], what))), data.wrapping_add(numbers));
            }
            let mut hasher = FixedState::default().build_hasher();
            (names[module[op].name.index()], attributes, module.successors(op)).hash(&mut hasher);
            let arguments = module.regions(op).iter().flatten().flat_map(|&block| module.arguments(block));
            module.results(op).chain(arguments).for_each(|value| hasher.write_u64(hashes.ty(module[value].ty)));
            digest.local.push(hasher.finish());
            digest.data.push(data);
            digest.link_starts.push(digest.links.len());
        }
        digest
    }

    /// Of its name, its attributes and its types.
    pub(super) fn local(&self, op: OpId) -> u64 {
        self.local[op.index()]
    }

    /// Of its numbers; 0 unless it is a constant whose data is in the file.
    pub(super) fn data(&self, op: OpId) -> u64 {
        self.data[op.index()]
    }

    pub(super) fn links(&self, op: OpId) -> &[Link] {
        &self.links[self.link_starts[op.index()]..self.link_starts[op.index() + 1]]
    }

    /// By op: a hash of it, of what is inside it, and of all that it is computed from.
    pub(super) fn deep(&self, with_data: bool) -> Vec<u64> {
        let own = |op: OpId| hash((self.local(op), with_data.then(|| self.data(op))));
        let mut sums = vec![0u64];
        self.module.ops().for_each(|op| sums.push(sums[op.index()].wrapping_add(own(op))));
        let content = |op: OpId| sums[self.module.end_of(op)].wrapping_sub(sums[op.index()]);
        let mut deep: Vec<u64> = Vec::with_capacity(self.local.len());
        for op in self.module.ops() {
            let of_link = |link: &Link| match link.slot {
                [u32::MAX, ..] => content(link.op),
                [_, 0, _] => deep.get(link.op.index()).copied().unwrap_or(0),
                // An argument is the same whatever else its function holds.
                _ => 0,
            };
            deep.push(self.links(op).iter().fold(content(op), |total, link| hash((total, of_link(link), link.slot))));
        }
        deep
    }

    /// How many ops there are of each name and each form, where a form covers what makes its operands.
    pub fn census(&self, ops: impl Iterator<Item = OpId>) -> BTreeMap<(String, u64), usize> {
        let mut census = BTreeMap::new();
        for op in ops {
            let form = self.links(op).iter().fold(hash((self.local(op), self.data(op))), |total, link| {
                hash((total, self.module.name(link.op), link.slot))
            });
            *census.entry((self.module.context.text(self.module[op].name).into_owned(), form)).or_default() += 1;
        }
        census
    }
}

/// The slot is the value's place, then 0 for a result, or 1 more than its region and then its block for an argument.
fn link(module: &Module, value: ValueId) -> Link {
    let place = |first: Option<ValueId>| (value.index() - first.map_or(0, ValueId::index)) as u32;
    match module[value].owner() {
        Owner::Op(op) => Link { op, slot: [place(module.results(op).next()), 0, 0] },
        Owner::Block(id) => Link {
            op: module[id].owner,
            slot: [place(module.arguments(id).next()), 1 + module[id].region, module[id].number],
        },
    }
}
