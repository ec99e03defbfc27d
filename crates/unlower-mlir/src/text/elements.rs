//! Constants with many elements: dense and sparse tensors, arrays and resources.

use unlower_decode::{Error, Result};
use unlower_ir::{AttrId, Attribute, Blob, Dense, ScalarKind, Type, TypeId};

use super::Parser;
use super::scanner::Scanner;
use crate::limits;
use crate::print::{listed, type_text};

impl Scanner<'_> {
    /// Appends the bytes of one number or boolean.
    fn scalar(&mut self, kind: ScalarKind, out: &mut Vec<u8>) -> Result<()> {
        match self.peek_word() {
            word @ (b"true" | b"false") if kind.width() == 1 => {
                self.advance(word.len());
                out.push(u8::from(word == b"true"));
                Ok(())
            }
            _ => self.number()?.encode(kind, out),
        }
    }

    /// Reads one element or nested lists of them, and returns the lists' shape.
    fn nested_elements(&mut self, depth: usize, element: &mut impl FnMut(&mut Self) -> Result<()>) -> Result<Vec<i64>> {
        if self.peek() != b'[' {
            return element(self).map(|()| Vec::new());
        }
        limits::ATTRIBUTE_DEPTH.check(depth, self.at)?;
        let mut inner = None;
        let rows = self.list(b"[]", |text| {
            let at = text.at;
            let shape = text.nested_elements(depth + 1, element)?;
            let is_like_the_first = inner.as_ref().is_none_or(|first| *first == shape);
            inner = Some(shape);
            if is_like_the_first { Ok(()) } else { Err(Error::new(at, "the rows of a tensor differ in shape")) }
        })?;
        Ok([rows.len() as i64].into_iter().chain(inner.into_iter().flatten()).collect())
    }

    /// Moves past a tensor's elements, whose type comes only after them.
    fn skip_elements(&mut self) -> Result<()> {
        match self.peek() {
            b'[' | b'(' => self.bracketed().map(drop),
            b'"' => self.raw_string().map(drop),
            b'>' => Ok(()),
            _ if self.is_at_number() => self.number().map(drop),
            _ => self.word("the elements of a tensor").map(drop),
        }
    }
}

impl<'s> Parser<'s, '_> {
    /// What stands inside `array<…>`.
    pub(super) fn dense_array(&mut self) -> Result<Attribute> {
        let (start, element, mut data) = (self.text, self.ty()?, Vec::new());
        let kind = self.ir.context.scalar_kind(element).ok_or_else(|| start.expected("an integer or float type"))?;
        while self.text.eat(if data.is_empty() { b':' } else { b',' }) {
            self.text.scalar(kind, &mut data)?;
        }
        Ok(Attribute::DenseArray { element, data: data.into() })
    }

    /// `[1, 2]` as a dense array of integers.
    #[inline]
    pub(super) fn integer_array(&mut self, width: u32) -> Result<AttrId> {
        let values = self.text.list(b"[]", |text| match width {
            64 => text.integer(),
            1 => text.boolean().map(i64::from),
            _ => text.signed(width),
        })?;
        Ok(self.context().integer_array(width, &values))
    }

    fn type_of_elements(&mut self) -> Result<TypeId> {
        self.text.expect(b':')?;
        self.static_type()
    }

    fn static_type(&mut self) -> Result<TypeId> {
        let (start, ty) = (self.text, self.ty()?);
        self.ir.context[ty]
            .element_count()
            .map(|_| ty)
            .ok_or_else(|| start.error("a constant needs a type with a static shape"))
    }

    pub(super) fn dense_resource_of(&mut self, known: Option<TypeId>) -> Result<Attribute> {
        let name = self.inside(b"<>", |parser| parser.text.word_or_string("a resource's name"))?;
        let ty = known.map_or_else(|| self.text.expect(b':').and_then(|()| self.ty()), Ok)?;
        Ok(Attribute::Resource { name: self.context().symbol(name), ty })
    }

    /// What follows the word `dense`. An op's syntax may have given the type already.
    pub(super) fn dense_of(&mut self, known: Option<TypeId>) -> Result<AttrId> {
        let opening = self.text;
        // A complex number starts as a function's type does.
        let is_type_first = self.text.eat(b'<') && self.text.peek() != b'(' && self.is_at_type();
        self.text = opening;
        if is_type_first {
            return self.type_first_dense();
        }
        let elements = self.inside(b"<>", Self::skipped_elements)?;
        let ty = known.map_or_else(|| self.type_of_elements(), Ok)?;
        self.elements_of(elements, ty)
    }

    /// `<tensor<2xi8> : [1 : i8, 2 : i8]>`, whose elements are attributes.
    fn type_first_dense(&mut self) -> Result<AttrId> {
        let opening = self.text;
        self.text.expect(b'<')?;
        let ty = self.static_type()?;
        let Some((kind, is_complex)) = self.ir.context.element_kind(ty) else {
            // Only their dialect knows the bytes of such elements.
            self.text = opening;
            let spelling = [b"dense", self.text.bracketed()?].concat();
            return Ok(self.spelled(&spelling).into_attribute(self.context(), None));
        };
        self.text.expect(b':')?;
        let (start, mut bytes, mut text) = (self.text, Vec::new(), self.text);
        let mut shape = text.nested_elements(0, &mut |text| {
            text.scalar(kind, &mut bytes)?;
            self.text = *text;
            let stated = self.after(":", Self::ty)?;
            if stated.is_some_and(|stated| self.ir.context.scalar_kind(stated) != Some(kind)) {
                return Err(text.error("this is not the type of the constant's elements"));
            }
            *text = self.text;
            Ok(())
        })?;
        self.text = text;
        if is_complex && !bytes.is_empty() && shape.pop() != Some(2) {
            return Err(start.error("a complex number has two parts"));
        }
        self.expect_shape(&shape, ty, start)?;
        self.text.expect(b'>')?;
        self.listed_dense(ty, kind, is_complex, bytes, shape.is_empty()).ok_or_else(|| start.expected("elements"))
    }

    fn skipped_elements(&mut self) -> Result<Scanner<'s>> {
        let start = self.text;
        self.text.skip_elements().map(|()| start)
    }

    /// What follows the word `sparse`.
    pub(super) fn sparse_of(&mut self, known: Option<TypeId>) -> Result<Attribute> {
        let (indices, values) = self.inside(b"<>", |parser| {
            let indices = parser.skipped_elements()?;
            Ok((indices, parser.after(",", Self::skipped_elements)?.unwrap_or(indices)))
        })?;
        let ty = known.map_or_else(|| self.type_of_elements(), Ok)?;
        let index_shape = match indices.peek() {
            b'[' => indices.clone().nested_elements(0, &mut |text| text.integer().map(drop))?,
            first => vec![i64::from(first != b'>'), self.ir.context[ty].shape().map_or(0, <[i64]>::len) as i64],
        };
        let context = self.context();
        let (index, element) = (context.ty(Type::int(64)), context[ty].element().unwrap_or(ty));
        let (index_type, value_type) =
            (context.ty(Type::tensor(&index_shape, index)), context.ty(Type::tensor(&index_shape[..1], element)));
        Ok(Attribute::Sparse {
            ty,
            indices: self.elements_of(indices, index_type)?,
            values: self.elements_of(values, value_type)?,
        })
    }

    /// Goes back to elements that were skipped, now that their type is known.
    fn elements_of(&mut self, mut text: Scanner<'s>, ty: TypeId) -> Result<AttrId> {
        let start = text;
        let Some((kind, is_complex)) = self.ir.context.element_kind(ty) else { return self.strings_of(text, ty) };
        let data = match text.peek() {
            b'"' => self.hexadecimal(&mut text)?,
            b'>' => Blob::new(Vec::new()),
            _ => {
                let mut bytes = Vec::new();
                let shape = text.nested_elements(0, &mut |text| match is_complex {
                    true => match text.list(b"()", |text| text.scalar(kind, &mut bytes))?.len() {
                        2 => Ok(()),
                        _ => Err(text.error("a complex number has two parts")),
                    },
                    false => text.scalar(kind, &mut bytes),
                })?;
                self.expect_shape(&shape, ty, start)?;
                return self
                    .listed_dense(ty, kind, is_complex, bytes, shape.is_empty())
                    .ok_or_else(|| start.expected("elements"));
            }
        };
        let (size, count) = (data.len() as u64, self.ir.context[ty].element_count().unwrap_or(0));
        self.ir.habits.packs_booleans |= kind.width() == 1 && size > 1 && size < count;
        let dense = self.context().dense(ty, data);
        dense.ok_or_else(|| {
            start.error(format!("{size} bytes do not make a constant of type {}", type_text(&self.ir.context, ty, 80)))
        })
    }

    fn listed_dense(
        &mut self,
        ty: TypeId,
        kind: ScalarKind,
        is_complex: bool,
        mut bytes: Vec<u8>,
        is_splat: bool,
    ) -> Option<AttrId> {
        if is_splat && kind.width() == 1 && bytes == [1] {
            // A single byte of 1 would be eight packed booleans.
            bytes[0] = 0xFF;
        }
        let dense = Dense::new(ty, kind, is_complex, self.ir.context[ty].element_count()?, Blob::new(bytes))?;
        Some(self.context().attribute(Attribute::Dense(Box::new(dense.splat_if_uniform()))))
    }

    fn strings_of(&mut self, mut text: Scanner<'s>, ty: TypeId) -> Result<AttrId> {
        let (start, mut strings) = (text, Vec::new());
        if text.peek() != b'>' {
            let shape = text.nested_elements(0, &mut |text| {
                text.string().map(|string| strings.push(self.ir.context.symbol(string)))
            })?;
            self.expect_shape(&shape, ty, start)?;
        } else if self.ir.context[ty].element_count() != Some(0) {
            return Err(start.expected("elements"));
        }
        if strings.windows(2).all(|pair| pair[0] == pair[1]) {
            strings.truncate(1);
        }
        Ok(self.context().attribute(Attribute::DenseStrings { ty, strings: strings.into() }))
    }

    fn expect_shape(&self, written: &[i64], ty: TypeId, start: Scanner<'_>) -> Result<()> {
        if written.is_empty() || self.ir.context[ty].shape() == Some(written) {
            return Ok(());
        }
        let shape = listed(written.iter().take(16));
        Err(start.error(format!(
            "elements of shape [{shape}] do not make a constant of type {}",
            type_text(&self.ir.context, ty, 80)
        )))
    }

    /// The bytes that a string of hexadecimal digits spells, without decoding them.
    pub(super) fn hexadecimal(&self, text: &mut Scanner<'s>) -> Result<Blob> {
        self.hexadecimal_digits(text).map(Blob::from_hex)
    }

    pub(super) fn hexadecimal_digits(&self, text: &mut Scanner<'s>) -> Result<bytes::Bytes> {
        let start = *text;
        let digits = text
            .raw_string()?
            .strip_prefix(b"0x")
            .ok_or_else(|| start.error("expected hexadecimal data that starts with `0x`"))?;
        // Without an early exit inside a chunk, this loop is vectorised.
        let is_hex = |chunk: &[u8]| chunk.iter().fold(true, |all, digit| all & digit.is_ascii_hexdigit());
        if !digits.chunks(4096).all(is_hex) {
            let wrong = digits.iter().position(|digit| !digit.is_ascii_hexdigit()).unwrap_or(0);
            return Err(Error::new(start.at + 3 + wrong, "expected a hexadecimal digit").into_final());
        }
        if digits.len() % 2 == 1 {
            return Err(start.error("hexadecimal data has an odd number of digits"));
        }
        Ok(self.source.slice_ref(digits))
    }
}
