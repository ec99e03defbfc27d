//! Builds the spelling of a dialect's attribute or type.

use unlower_ir::{AttrId, Attribute, Context, Piece, Spelling, Type, TypeId};

/// Text and nested parts, in order. Adjacent text is joined.
#[derive(Default)]
pub(crate) struct Spelled {
    /// Each part, with the text before it.
    parts: Vec<(Vec<u8>, Piece)>,
    tail: Vec<u8>,
}

impl Spelled {
    pub fn new(text: impl AsRef<[u8]>) -> Self {
        Self::default().text(text)
    }

    pub fn text(mut self, text: impl AsRef<[u8]>) -> Self {
        self.tail.extend_from_slice(text.as_ref());
        self
    }

    pub fn piece(mut self, piece: Piece) -> Self {
        self.parts.push((std::mem::take(&mut self.tail), piece));
        self
    }

    pub fn attribute(self, attribute: AttrId) -> Self {
        self.piece(Piece::Attribute(attribute))
    }

    pub fn ty(self, ty: TypeId) -> Self {
        self.piece(Piece::Type(ty))
    }

    /// Appends each item, with commas between them.
    pub fn list<T>(self, items: impl IntoIterator<Item = T>, mut each: impl FnMut(Self, T) -> Self) -> Self {
        (0..)
            .zip(items)
            .fold(self, |spelled, (index, item)| each(spelled.text(if index > 0 { ", " } else { "" }), item))
    }

    pub fn types(self, types: &[TypeId]) -> Self {
        self.list(types.iter().copied(), Self::ty)
    }

    pub fn finish(self, context: &mut Context) -> Spelling {
        let mut text = |text: Vec<u8>| (!text.is_empty()).then(|| Piece::Text(context.symbol(text)));
        let mut pieces: Vec<_> =
            self.parts.into_iter().flat_map(|(before, piece)| [text(before), Some(piece)]).collect();
        pieces.push(text(self.tail));
        pieces.into_iter().flatten().collect()
    }

    pub fn into_attribute(self, context: &mut Context, meaning: Option<AttrId>) -> AttrId {
        let spelling = self.finish(context);
        context.attribute(Attribute::Dialect { spelling, ty: None, meaning })
    }

    pub fn into_type(self, context: &mut Context, meaning: Option<TypeId>) -> TypeId {
        let spelling = self.finish(context);
        context.ty(Type::Dialect { spelling, meaning })
    }
}
