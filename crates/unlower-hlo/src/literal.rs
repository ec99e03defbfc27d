//! Constants: the text of their values, and what stands for a value that a file leaves out.

use unlower_decode::{Error, Result};
use unlower_ir::{AttrId, Attribute, Blob, FloatKind, ScalarKind, Signedness, TypeId};

use crate::attributes::spelled;
use crate::element::Element;
use crate::graph::Graph;
use crate::limits::NESTING;
use crate::scanner::Scanner;
use crate::shape::Array;

impl Graph {
    /// A constant of type `ty` whose values are not in the file: a resource that the module does not have.
    pub fn absent_literal(&mut self, ty: TypeId, name: &[u8]) -> AttrId {
        self.notes.add("The file leaves out the values of a constant".to_owned());
        let sized = self.array_of(ty).and_then(|array| Some(array.tensor_of(self.context(), &array.largest_sizes()?)));
        let context = self.context();
        let Some(ty) = sized else { return spelled(context, b"{...}", None) };
        let name = context.symbol(name);
        context.attribute(Attribute::Resource { ty, name })
    }

    /// `data` is row-major, and has every element.
    pub fn dense_literal(&mut self, array: &Array, sizes: &[i64], data: Blob, offset: usize) -> Result<AttrId> {
        let ty = array.tensor_of(self.context(), sizes);
        self.context()
            .dense(ty, data)
            .ok_or_else(|| Error::new(offset, "the values of this constant do not fit its shape"))
    }

    /// Reads the value of the constant called `name`. That of a tuple is an array.
    pub fn parse_literal(&mut self, scanner: &mut Scanner<'_>, ty: TypeId, name: &[u8]) -> Result<AttrId> {
        let mut ahead = *scanner;
        if ahead.eat(b'{') && ahead.eat_text("...") && ahead.eat(b'}') {
            *scanner = ahead;
            return Ok(self.absent_literal(ty, name));
        }
        if let Some(elements) = self.elements_of(ty) {
            scanner.expect(b'(')?;
            let mut values = Vec::new();
            for &element in elements.iter() {
                if !values.is_empty() {
                    scanner.expect(b',')?;
                }
                values.push(self.parse_literal(scanner, element, name)?);
            }
            return scanner.expect(b')').map(|()| self.context().array(values));
        }
        // Old versions repeat the shape before the values.
        if scanner.peek().is_ascii_alphabetic() && scanner.is_at_shape() {
            scanner.skip_value()?;
        }
        let start = scanner.start();
        let Some((sizes, array)) = self.array_of(ty).and_then(|array| Some((array.largest_sizes()?, array))) else {
            scanner.skip_value()?;
            return Ok(self.undecoded_literal());
        };
        let mut data = Vec::new();
        parse_elements(scanner, array.element, &sizes, &mut data)?;
        self.dense_literal(&array, &sizes, Blob::new(data), start)
    }

    /// Reads values that each have their own shape before them, as in `(f32[] 1, s32[2]{0} {1, 2})`.
    pub fn parse_shaped_literal(&mut self, scanner: &mut Scanner<'_>, depth: usize) -> Result<AttrId> {
        NESTING.check(depth, scanner.at)?;
        if scanner.peek() == b'(' {
            let values = scanner.list(b"()", |scanner| self.parse_shaped_literal(scanner, depth + 1))?;
            return Ok(self.context().array(values));
        }
        // Only the space tells the values from a layout.
        let start = scanner.start();
        scanner.skip_value()?;
        let ty = self.parse_shape(&mut Scanner::new(scanner.since(start)), depth)?;
        self.parse_literal(scanner, ty, b"literal")
    }

    /// A constant that is not an array of known numbers.
    pub fn undecoded_literal(&mut self) -> AttrId {
        self.notes.add("A constant is not an array of a known element type and size, so it has no value".to_owned());
        let id = self.notes.total() as u32;
        self.context().attribute(Attribute::Unknown { id })
    }
}

fn parse_elements(scanner: &mut Scanner<'_>, element: &Element, sizes: &[i64], data: &mut Vec<u8>) -> Result<()> {
    let Some((&size, inner)) = sizes.split_first() else {
        if !element.is_complex {
            return parse_scalar(scanner, element, data);
        }
        for before in *b"(," {
            scanner.expect(before)?;
            parse_scalar(scanner, element, data)?;
        }
        return scanner.expect(b')');
    };
    let (start, mut count) = (scanner.start(), 0);
    scanner.expect(b'{')?;
    while !scanner.eat(b'}') {
        parse_elements(scanner, element, inner, data)?;
        scanner.eat(b',');
        count += 1;
    }
    if count == size {
        Ok(())
    } else {
        Err(Error::new(start, format!("this list has {count} items, and its shape says {size}")))
    }
}

#[inline]
fn parse_scalar(scanner: &mut Scanner<'_>, element: &Element, data: &mut Vec<u8>) -> Result<()> {
    let before = *scanner;
    let bits = match (element.scalar, scanner.atom()) {
        (ScalarKind::Float(kind), atom @ ("nan" | "-nan")) if scanner.eat(b'(') => {
            nan_bits(scanner, kind, atom == "-nan")
        }
        // Rounding twice, through `f64`, could differ.
        (ScalarKind::Float(FloatKind::F32), atom) => atom.parse::<f32>().ok().map(|value| value.to_bits().into()),
        (ScalarKind::Float(kind), atom) => atom.parse().ok().map(|value| kind.round(value)),
        (ScalarKind::BOOL, atom @ ("true" | "false")) => Some((atom == "true").into()),
        (ScalarKind::Integer { width, signedness }, atom) => {
            let is_unsigned = signedness == Signedness::Unsigned || element.scalar == ScalarKind::BOOL;
            let least: i128 = if is_unsigned { 0 } else { -(1 << (width - 1)) };
            let value = atom.parse::<i128>().ok().filter(|value| (least..least + (1 << width)).contains(value));
            value.map(|value| value.cast_unsigned() & ((1 << width) - 1))
        }
    };
    let bits = bits.ok_or_else(|| before.expected(&format!("a value of type {}", element.name)))?;
    data.extend_from_slice(&bits.to_le_bytes()[..element.scalar.bytes()]);
    Ok(())
}

/// Reads the rest of `nan(0x1234)`, which gives the mantissa.
fn nan_bits(scanner: &mut Scanner<'_>, kind: FloatKind, is_negative: bool) -> Option<u128> {
    let payload = u128::from_str_radix(scanner.atom().strip_prefix("0x")?, 16).ok()?;
    let mantissa = (1 << (kind.precision() - 1)) - 1;
    let bits = kind.round(f64::NAN.copysign(if is_negative { -1.0 } else { 1.0 })) & !mantissa | payload;
    (scanner.eat(b')') && payload <= mantissa && kind.to_f64(bits).is_nan()).then_some(bits)
}
