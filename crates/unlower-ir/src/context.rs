//! The tables of names, types, attributes and locations that a module's ops refer to.

use std::borrow::Cow;
use std::hash::{BuildHasher, Hash};
use std::ops::Index;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::labels::Labels;
use crate::symbols::Symbols;
use crate::{AttrId, Attribute, Extent, Label, LocId, Location, NamedAttribute, Span, SpanId, Symbol, Type, TypeId};

#[derive(Debug)]
struct Interner<T> {
    items: Vec<T>,
    extents: Vec<Extent>,
    table: HashTable<(u32, u32)>,
}

impl<T: Hash + Eq> Interner<T> {
    fn new() -> Self {
        Self { items: Vec::new(), extents: Vec::new(), table: HashTable::new() }
    }

    /// The table keeps half of each hash, so that growing it reads no item.
    fn spread(hash: u32) -> u64 {
        u64::from(hash) << 32 | u64::from(hash)
    }

    fn find(&self, hash: u32, is_it: impl Fn(&T) -> bool) -> Option<usize> {
        let matches = |&(index, known): &(u32, u32)| known == hash && is_it(&self.items[index as usize]);
        self.table.find(Self::spread(hash), matches).map(|&(index, _)| index as usize)
    }

    fn insert(&mut self, hash: u32, item: T, extent: Extent) -> usize {
        let index = self.items.len();
        self.items.push(item);
        self.extents.push(extent);
        self.table.insert_unique(Self::spread(hash), (index as u32, hash), |&(_, hash)| Self::spread(hash));
        index
    }
}

/// Names, types, attributes and locations. Index it with an id to get the item.
#[derive(Debug)]
pub struct Context {
    symbols: Symbols,
    labels: Labels,
    types: Interner<Type>,
    attributes: Interner<Attribute>,
    locations: Vec<Location>,
    location_depths: Vec<u16>,
    spans: Vec<Span>,
    fused_parts: Vec<LocId>,
    hasher: RandomState,
}

impl LocId {
    /// The location that says nothing.
    pub const UNKNOWN: Self = Self::new(0);
}

impl TypeId {
    /// [`Type::Unknown`].
    pub const UNKNOWN: Self = Self::new(0);
}

impl AttrId {
    /// The dictionary with no entries.
    pub const EMPTY: Self = Self::new(0);
}

impl Default for Context {
    fn default() -> Self {
        let mut context = Self {
            symbols: Symbols::default(),
            labels: Labels::default(),
            types: Interner::new(),
            attributes: Interner::new(),
            locations: vec![Location::Unknown],
            location_depths: vec![0],
            spans: Vec::new(),
            fused_parts: Vec::new(),
            hasher: RandomState::default(),
        };
        context.ty(Type::Unknown);
        context.dictionary(&mut []);
        context
    }
}

impl Context {
    /// Interns a name.
    pub fn symbol(&mut self, text: impl AsRef<[u8]>) -> Symbol {
        Symbol::new(self.symbols.intern(text.as_ref()))
    }

    /// The id of a name, if anything uses it.
    pub fn find_symbol(&self, text: &str) -> Option<Symbol> {
        self.symbols.find(text.as_bytes()).map(Symbol::new)
    }

    /// How many names there are; their ids are below this.
    pub fn symbol_count(&self) -> usize {
        self.symbols.len()
    }

    /// A name as text, with invalid UTF-8 replaced.
    pub fn text(&self, symbol: Symbol) -> Cow<'_, str> {
        String::from_utf8_lossy(&self[symbol])
    }

    /// Lets labels that are parts of `input` point into it. Call it before adding any.
    pub fn share_labels_with(&mut self, input: bytes::Bytes) {
        self.labels.shared = input;
    }

    /// Stores the name of a location.
    #[inline]
    pub fn label(&mut self, text: &[u8]) -> Label {
        self.labels.add(text)
    }

    /// Makes room for `count` more locations.
    pub(crate) fn reserve_locations(&mut self, count: usize) {
        let _ = (self.locations.try_reserve(count), self.location_depths.try_reserve(count));
    }

    /// Interns a type.
    pub fn ty(&mut self, ty: Type) -> TypeId {
        let hash = self.hasher.hash_one(&ty) as u32;
        TypeId::new(self.types.find(hash, |known| *known == ty).unwrap_or_else(|| {
            let extent = self.measure_type(&ty);
            self.types.insert(hash, ty, extent)
        }))
    }

    /// Interns an attribute.
    pub fn attribute(&mut self, attribute: Attribute) -> AttrId {
        if let Attribute::Dictionary(mut entries) = attribute {
            return self.dictionary(&mut entries);
        }
        let hash = self.hasher.hash_one(&attribute) as u32;
        let found = self.attributes.find(hash, |known| *known == attribute);
        found.map_or_else(|| self.insert_attribute(hash, attribute), AttrId::new)
    }

    /// Sorts `entries` by name and interns them. Their names must differ.
    pub fn dictionary(&mut self, entries: &mut [NamedAttribute]) -> AttrId {
        entries.sort_unstable_by(|a, b| self[a.0].cmp(&self[b.0]));
        let hash = self.hasher.hash_one(&*entries) as u32;
        let found =
            self.attributes.find(hash, |known| matches!(known, Attribute::Dictionary(known) if **known == *entries));
        found.map_or_else(|| self.insert_attribute(hash, Attribute::Dictionary((&*entries).into())), AttrId::new)
    }

    fn insert_attribute(&mut self, hash: u32, attribute: Attribute) -> AttrId {
        let extent = self.measure_attribute(&attribute);
        AttrId::new(self.attributes.insert(hash, attribute, extent))
    }

    /// Stores a location.
    #[inline(always)]
    pub fn location(&mut self, location: Location) -> LocId {
        let depth = |part: LocId| self.location_depths[part.index()];
        let below = match location {
            Location::Unknown => return LocId::UNKNOWN,
            Location::File(_) | Location::Input { .. } => 0,
            Location::Name { child, .. } => depth(child),
            Location::CallSite { callee, caller } => depth(callee).max(depth(caller)),
            Location::Fused { metadata, .. } => {
                let parts = self.fused_parts(&location).iter().map(|&part| depth(part));
                parts.chain(metadata.map(|metadata| self.attribute_extent(metadata).depth)).max().unwrap_or(0)
            }
        };
        self.locations.push(location);
        self.location_depths.push(below.saturating_add(1));
        LocId::new(self.locations.len() - 1)
    }

    /// Stores a location in a source file.
    pub fn file_location(&mut self, span: Span) -> LocId {
        self.spans.push(span);
        self.location(Location::File(SpanId::new(self.spans.len() - 1)))
    }

    /// Stores a location made of several.
    pub fn fused(&mut self, parts: &[LocId], metadata: Option<AttrId>) -> LocId {
        let first = self.fused_parts.len() as u32;
        self.fused_parts.extend_from_slice(parts);
        self.location(Location::Fused { first, count: parts.len() as u32, metadata })
    }

    /// The parts of a fused location; none for any other.
    pub fn fused_parts(&self, location: &Location) -> &[LocId] {
        match *location {
            Location::Fused { first, count, .. } => &self.fused_parts[first as usize..][..count as usize],
            _ => &[],
        }
    }

    /// Every type, by id.
    pub fn types(&self) -> &[Type] {
        &self.types.items
    }

    /// Every attribute, by id.
    pub fn attributes(&self) -> &[Attribute] {
        &self.attributes.items
    }

    /// Every location, by id.
    pub fn locations(&self) -> &[Location] {
        &self.locations
    }

    /// How large a type is, written out.
    pub fn type_extent(&self, ty: TypeId) -> Extent {
        self.types.extents[ty.index()]
    }

    /// How large an attribute is, written out.
    pub fn attribute_extent(&self, attribute: AttrId) -> Extent {
        self.attributes.extents[attribute.index()]
    }

    /// How deeply a location nests.
    #[inline]
    pub fn location_depth(&self, location: LocId) -> u16 {
        self.location_depths[location.index()]
    }
}

macro_rules! index {
    ($($id:ty => $item:ty, |$context:ident, $index:ident| $get:expr;)*) => {$(
        impl Index<$id> for Context {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                let ($context, $index) = (self, id.index());
                $get
            }
        }
    )*};
}

index! {
    Symbol => [u8], |context, index| context.symbols.pool.get(index);
    TypeId => Type, |context, index| &context.types.items[index];
    AttrId => Attribute, |context, index| &context.attributes.items[index];
    SpanId => Span, |context, index| &context.spans[index];
    LocId => Location, |context, index| &context.locations[index];
}

impl Index<Label> for Context {
    type Output = [u8];

    fn index(&self, label: Label) -> &[u8] {
        self.labels.get(label)
    }
}
