//! The shapes that hand-written text may leave out, as in `y = add(negate(x), x)`.

use unlower_decode::{Result, excerpt};
use unlower_ir::{AttrId, TypeId, ValueId};

use crate::element::Element;
use crate::graph::Graph;
use crate::limits::{INFERRED_SHAPE_BYTES, NESTING, RANK};
use crate::opcodes;
use crate::shape::{Array, Layout, Size};

impl Graph {
    /// The shape of the instruction at `offset`; unknown, with a note, if there is no rule for it here.
    pub(super) fn infer_shape(
        &mut self,
        opcode: &[u8],
        operands: &[ValueId],
        attributes: AttrId,
        offset: usize,
    ) -> Result<TypeId> {
        let types: Vec<TypeId> = operands.iter().map(|&operand| self.builder[operand].ty).collect();
        let inferred = (!types.contains(&TypeId::UNKNOWN)).then(|| self.inferred(opcode, &types, attributes)).flatten();
        let Some(ty) = inferred else {
            self.notes
                .add(format!("The text leaves out the shape of a `{}`, and it was not worked out", excerpt(opcode)));
            return Ok(TypeId::UNKNOWN);
        };
        let extent = self.context().type_extent(ty);
        // A tuple's type is two levels: its spelling and its meaning.
        NESTING.check(usize::from(extent.depth) / 2, offset)?;
        RANK.check(self.array_of(ty).map_or(0, |array| array.sizes.len()), offset)?;
        INFERRED_SHAPE_BYTES.check(extent.size as usize, offset).map(|()| ty)
    }

    pub(super) fn element_type(&self, tuple: TypeId, index: i64) -> Option<TypeId> {
        self.elements_of(tuple)?.get(usize::try_from(index).ok()?).copied()
    }

    fn inferred(&mut self, opcode: &[u8], types: &[TypeId], attributes: AttrId) -> Option<TypeId> {
        let context = &self.builder.context;
        match (opcode, types) {
            (b"tuple", _) => Some(self.tuple_type(types.to_vec())),
            (b"after-all", _) => Some(self.other_type("token", &[], None)),
            (b"get-tuple-element", &[tuple]) => {
                self.element_type(tuple, context.as_integer(context.entry(attributes, "index")?)?)
            }
            (b"select" | b"clamp" | b"triangular-solve", &[_, ty, ..]) => Some(ty),
            (b"sort" | b"all-reduce" | b"collective-permute", &[ty]) | (b"scatter", &[ty, _, _]) => Some(ty),
            (_, &[ty, ..]) if opcodes::keeps_shape(opcode) => Some(ty),
            _ => self.inferred_array(opcode, types, attributes).map(|array| self.array_type(array)),
        }
    }

    fn inferred_array(&self, opcode: &[u8], types: &[TypeId], attributes: AttrId) -> Option<Array> {
        let (context, first) = (&self.builder.context, self.array_of(*types.first()?)?);
        let list = |name| context.entry(attributes, name).map_or(Some(Vec::new()), |list| context.as_integers(list));
        let with_element = |element: Option<&'static Element>| Some(Array { element: element?, ..(*first).clone() });
        let with_parts =
            |is_complex| Element::find(|other| (other.scalar, other.is_complex) == (first.element.scalar, is_complex));
        let sizes = match opcode {
            b"compare" | b"is-finite" => return with_element(Element::named(b"pred")),
            b"abs" | b"real" | b"imag" => return with_element(with_parts(false)),
            b"complex" => return with_element(with_parts(true)),
            b"transpose" => return transposed(&first, &list("dimensions")?),
            b"reduce" if types.len() == 2 => others(&first, &list("dimensions")?),
            b"concatenate" => {
                let (axis, mut sizes) = (usize::try_from(*list("dimensions")?.first()?).ok()?, first.sizes.clone());
                let add = |total: i64, &ty: &TypeId| match self.array_of(ty)?.sizes.get(axis)? {
                    Size::Fixed(size) => total.checked_add(*size),
                    _ => None,
                };
                *sizes.get_mut(axis)? = Size::Fixed(types.iter().try_fold(0, add)?);
                sizes
            }
            b"dot" => {
                let second =
                    self.array_of(*types.get(1)?).filter(|second| second.element.code == first.element.code)?;
                let left = [list("lhs_batch_dims")?, list("lhs_contracting_dims")?];
                let right = [list("rhs_batch_dims")?, list("rhs_contracting_dims")?];
                [picked(&first, &left[0])?, others(&first, &left.concat()), others(&second, &right.concat())].concat()
            }
            _ => return None,
        };
        Some(Array::row_major(first.element, sizes))
    }
}

/// XLA permutes the layout with the sizes, so that no data moves.
fn transposed(array: &Array, axes: &[i64]) -> Option<Array> {
    let old = array.layout.as_ref().filter(|layout| layout.minor_to_major.len() == axes.len())?;
    let moved = |axis| axes.iter().position(|other| other == axis).map(|place| place as i64);
    let layout = Layout { minor_to_major: old.minor_to_major.iter().map(moved).collect::<Option<_>>()?, ..old.clone() };
    Some(Array { element: array.element, sizes: picked(array, axes)?, layout: Some(layout) })
}

fn picked(array: &Array, axes: &[i64]) -> Option<Vec<Size>> {
    axes.iter().map(|&axis| array.sizes.get(usize::try_from(axis).ok()?).copied()).collect()
}

fn others(array: &Array, axes: &[i64]) -> Vec<Size> {
    (0..).zip(&array.sizes).filter(|(axis, _)| !axes.contains(axis)).map(|(_, &size)| size).collect()
}
