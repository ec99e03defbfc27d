//! Typed indices into a module's arenas.

use std::num::NonZeroU32;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(NonZeroU32);

        impl $name {
            /// The id of the item at `index` in its arena.
            #[inline]
            pub const fn new(index: usize) -> Self {
                Self(NonZeroU32::MIN.saturating_add(index as u32))
            }

            /// The item's place in its arena.
            #[inline]
            pub const fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}({})", stringify!($name), self.index())
            }
        }
    )*};
}

ids! {
    /// An op. Ids follow pre-order, and the root is 0.
    OpId,
    /// An op's result or a block's argument.
    ValueId,
    /// A block of ops.
    BlockId,
    /// An interned type: equal types have equal ids.
    TypeId,
    /// An interned attribute: equal attributes have equal ids, but for large constants.
    AttrId,
    /// A source location. Equal locations may have different ids.
    LocId,
    /// A place in a source file.
    SpanId,
    /// An interned byte string: equal strings have equal ids.
    Symbol,
}
