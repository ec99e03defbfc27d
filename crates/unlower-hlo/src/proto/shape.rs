//! `ShapeProto` and `LayoutProto`.

use unlower_decode::protobuf::Message;
use unlower_decode::{Error, Result};
use unlower_ir::TypeId;

use super::Reader;
use super::record::{Record, variant_name};
use crate::element::Element;
use crate::limits::{NESTING, RANK};
use crate::shape::{Array, Layout, Size, array_text, joined, tuple_body};

const TUPLE: i64 = 13;
const BUFFER: i64 = 34;
/// As a size, one with no bound; in a tile, a dimension that is combined with the next.
const NO_SIZE: i64 = i64::MIN;

fn element_name(code: i64) -> String {
    match (code, Element::find(|element| element.code == code)) {
        (_, Some(element)) => element.name.to_owned(),
        (14, _) => "opaque".to_owned(),
        (17, _) => "token".to_owned(),
        _ => format!("type{code}"),
    }
}

impl<'a> Reader<'a> {
    #[inline]
    pub(super) fn shape(&mut self, shape: Message<'a>, depth: usize) -> Result<TypeId> {
        match self.shapes.get(shape.bytes()) {
            Some(&known) => Ok(known),
            None => self.new_shape(Record::of(shape)?, depth).inspect(|&ty| _ = self.shapes.insert(shape.bytes(), ty)),
        }
    }

    fn new_shape(&mut self, shape: Record<'a>, depth: usize) -> Result<TypeId> {
        NESTING.check(depth, shape.offset())?;
        shape.note_unknown("ShapeProto", &mut self.graph.notes, |number| matches!(number, 2..=6));
        let is_known = |number| matches!(number, 1 | 4 | 6..=17);
        shape.record(5)?.note_unknown("LayoutProto", &mut self.graph.notes, is_known);
        let (code, elements) = (shape.integer(2)?, shape.map(4, |element| self.shape(element.message, depth + 1))?);
        let ty = match (code, &elements[..]) {
            (TUPLE, _) => self.graph.tuple_type(elements),
            (BUFFER, &[array]) => self.graph.buffer_type(array),
            _ => {
                let (sizes, layout) = sizes_and_layout(shape, depth)?;
                match Element::find(|element| element.code == code) {
                    Some(element) => self.graph.array_type(Array { element, sizes, layout }),
                    None => self.graph.other_type(&element_name(code), &sizes, layout.as_ref()),
                }
            }
        };
        Ok(ty)
    }
}

/// The text of a shape that stands in an attribute.
pub(super) fn shape_text(shape: Record<'_>, depth: usize) -> Result<String> {
    NESTING.check(depth, shape.offset())?;
    let elements = || shape.map(4, |element| shape_text(element, depth + 1)).map(tuple_text);
    match shape.integer(2)? {
        TUPLE => elements(),
        BUFFER => elements().map(|array| format!("b{array}")),
        code => sizes_and_layout(shape, depth)
            .map(|(sizes, layout)| array_text(&element_name(code), &sizes, layout.as_ref())),
    }
}

pub(super) fn tuple_text(elements: Vec<String>) -> String {
    format!("({})", tuple_body(&elements))
}

fn sizes_and_layout(shape: Record<'_>, depth: usize) -> Result<(Vec<Size>, Option<Layout>)> {
    let (sizes, are_dynamic) = (shape.integers(3)?, shape.integers(6)?);
    RANK.check(sizes.len(), shape.offset())?;
    let size = |(index, size)| match size {
        NO_SIZE => Ok(Size::Unbounded),
        _ if size < 0 => Err(Error::new(shape.offset(), format!("this shape has a dimension of size {size}"))),
        _ if are_dynamic.get(index).is_some_and(|&is_dynamic: &i64| is_dynamic != 0) => Ok(Size::AtMost(size)),
        _ => Ok(Size::Fixed(size)),
    };
    let sizes = sizes.into_iter().enumerate().map(size).collect::<Result<_>>()?;
    Ok((sizes, shape.has(5).then(|| layout(shape.record(5)?, depth)).transpose()?))
}

fn layout(layout: Record<'_>, depth: usize) -> Result<Layout> {
    let mut details = String::new();
    let levels = layout.integers(9)?;
    if levels.iter().any(|&level| level != 0) {
        details += &format!("D({})", joined(levels.into_iter().map(|level| variant_name(level, "D C S H")), ","));
    }
    let tiles = layout.map(6, |tile| {
        let size = |size: i64| if size == NO_SIZE { "*".to_owned() } else { size.to_string() };
        Ok(format!("({})", joined(tile.integers(1)?.into_iter().map(size), ",")))
    })?;
    let splits = layout.map(17, |split| Ok(format!("({}:{})", split.integer(1)?, joined(split.integers(2)?, ","))))?;
    let above = |number, default| layout.integer(number).map(|value| (value > default).then(|| format!("({value})")));
    let element = |number| layout.integer(number).map(|code| (code != 0).then(|| format!("({})", element_name(code))));
    let physical = layout.has(10).then(|| shape_text(layout.record(10)?, depth + 1)).transpose()?;
    let parts = [
        ("T", (!tiles.is_empty()).then(|| tiles.concat())),
        ("L", above(16, 1)?),
        ("#", element(11)?),
        ("*", element(12)?),
        ("E", above(7, 0)?),
        ("S", above(8, 0)?),
        ("SC", (!splits.is_empty()).then(|| splits.concat())),
        ("P", physical.map(|shape| format!("({shape})"))),
        ("M", above(15, 0)?),
    ];
    details.extend(parts.into_iter().filter_map(|(letter, value)| Some(letter.to_owned() + &value?)));
    Ok(Layout { minor_to_major: layout.integers(1)?, details })
}
