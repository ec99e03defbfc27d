//! Where a type's scalars are, and where someone who misjudges WGSL's padding would put them.

use unlower_wgsl::{ArraySize, ExprKind, Scalar, Shader, StructId, Type, TypeId};

use crate::limits::{MAX_CELLS, MAX_RECORD_BYTES, MAX_TYPE_DEPTH};

/// One scalar.
pub(super) struct Cell {
    pub offset: u64,
    pub scalar: Scalar,
    /// Which component of its vector it is, and of how many.
    pub component: (u8, u8),
    /// An index into [`Shape::members`].
    pub member: usize,
    /// Its offset if nothing were padded.
    pub packed: u64,
    /// Its offset if each `vec3` took the room of a `vec4`.
    pub widened: u64,
}

impl Cell {
    pub fn end(&self) -> u64 {
        self.offset + u64::from(self.scalar.size())
    }
}

/// A scalar, a vector or a matrix in a type.
pub(super) struct Member {
    /// From the type, such as `.lights[1].color`.
    pub path: String,
    pub ty: TypeId,
    /// Its first cell.
    pub cell: usize,
    /// The innermost struct that it is in, and its position there.
    pub declared: Option<(StructId, usize)>,
    /// Whether the shader can make use of it. What is only there to pad may hold anything.
    pub is_used: bool,
}

/// A type of fixed size, taken apart.
#[derive(Default)]
pub(super) struct Shape {
    /// By rising offset.
    pub cells: Vec<Cell>,
    pub members: Vec<Member>,
    /// The sum of the cells' sizes.
    pub packed: u64,
    /// The bytes that widened vectors have added so far.
    shift: u64,
}

/// The members of structs that some expression names.
pub(super) fn named_members(shader: &Shader) -> hashbrown::HashSet<(StructId, usize)> {
    let member = |kind: &ExprKind| match *kind {
        ExprKind::Member(base, index) => match shader[shader.store_type(shader[base].ty)] {
            Type::Struct(id) => Some((id, index as usize)),
            _ => None,
        },
        _ => None,
    };
    shader.expressions.iter().filter_map(|expression| member(&expression.kind)).collect()
}

impl Shape {
    /// Without a runtime-sized array at its end. `None` if a part is not known, or if it is very large.
    pub fn of(shader: &Shader, ty: TypeId, is_named: impl Fn((StructId, usize)) -> bool) -> Option<Self> {
        let mut shape = Self::default();
        shape.add(shader, Member { path: String::new(), ty, cell: 0, declared: None, is_used: true }, 0, 0)?;
        for member in &mut shape.members {
            member.is_used = member.declared.is_none_or(&is_named);
        }
        Some(shape).filter(|shape| !shape.cells.is_empty())
    }

    fn add(&mut self, shader: &Shader, member: Member, offset: u64, depth: usize) -> Option<()> {
        let layout = shader.layout(member.ty)?;
        // A runtime-sized array adds no cell, however large its elements are.
        let is_huge = layout.size > MAX_RECORD_BYTES
            && !matches!(shader.runtime_array(member.ty), Some((..=MAX_RECORD_BYTES, _)));
        if is_huge || depth > MAX_TYPE_DEPTH || self.cells.len() > MAX_CELLS {
            return None;
        }
        let stride = shader.stride(member.ty).map_or(0, u64::from);
        let (columns, rows, scalar) = match shader[member.ty] {
            Type::Scalar(scalar) | Type::Atomic(scalar) => (1, 1, scalar),
            Type::Vector(rows, scalar) => (1, rows, scalar),
            Type::Matrix { columns, rows, scalar } => (columns, rows, scalar),
            Type::Array(_, ArraySize::Runtime) => return Some(()),
            Type::Array(ty, ArraySize::Fixed(count)) if count as usize <= MAX_CELLS => {
                return (0..u64::from(count)).try_for_each(|index| {
                    let element = Member { path: format!("{}[{index}]", member.path), ty, ..member };
                    self.add(shader, element, offset + index * stride, depth + 1)
                });
            }
            Type::Struct(id) if !shader[id].incomplete && !shader[id].members.is_empty() => {
                return shader[id].members.iter().enumerate().try_for_each(|(index, inner)| {
                    let (path, declared) = (format!("{}.{}", member.path, inner.name), Some((id, index)));
                    self.add(
                        shader,
                        Member { path, ty: inner.ty, declared, ..member },
                        offset + u64::from(inner.layout?.offset),
                        depth + 1,
                    )
                });
            }
            _ => return None,
        };
        let (size, first) = (u64::from(scalar.size()), self.cells.len());
        // A scalar that shares a vec3's last slot is pushed on, and so is what follows until padding takes that up.
        if let Some(last) = self.cells.last() {
            let wide_end = last.widened + u64::from(last.scalar.size()) * if last.component.1 == 3 { 2 } else { 1 };
            self.shift = wide_end.next_multiple_of(layout.align.into()).saturating_sub(offset);
        }
        for (column, row) in (0..columns).flat_map(|column| (0..rows).map(move |row| (column, row))) {
            let offset = offset + u64::from(column) * stride + u64::from(row) * size;
            let (member, packed, widened) = (self.members.len(), self.packed, offset + self.shift);
            self.cells.push(Cell { offset, scalar, component: (row, rows), member, packed, widened });
            self.packed += size;
        }
        self.members.push(Member { cell: first, ..member });
        Some(())
    }

    /// The cell that has this byte.
    pub fn cell_at(&self, offset: u64) -> Option<&Cell> {
        self.cells.get(self.cells.partition_point(|cell| cell.end() <= offset)).filter(|cell| cell.offset <= offset)
    }

    /// Whether this is the slot that a `vec3` leaves.
    pub fn follows_vec3(&self, offset: u64) -> bool {
        offset.checked_sub(1).and_then(|before| self.cell_at(before)).is_some_and(|cell| cell.component == (2, 3))
    }

    /// The first member that `place` puts elsewhere than WGSL does.
    pub fn first_moved(&self, place: fn(&Cell) -> u64) -> Option<&Cell> {
        self.cells.iter().find(|cell| place(cell) != cell.offset)
    }

    /// Where the last cell ends.
    pub fn extent(&self) -> u64 {
        self.cells.last().map_or(0, Cell::end)
    }
}
