//! Flatbuffers: tables that point at each other. Every offset is checked as it is followed.

use std::ops::Range;

use crate::{Error, Result};

/// A table. A field is named by its slot: its place in the schema from 0, where a union takes two.
///
/// Offsets to tables only point forward, so following them ends. But many may point at one table, so a reader
/// must bound its total work.
#[derive(Clone, Copy, Debug)]
pub struct Table<'a> {
    file: &'a [u8],
    /// Where it is in the file.
    pub offset: usize,
    slots: &'a [[u8; 2]],
}

fn outside(offset: usize) -> Error {
    Error::new(offset, "a flatbuffer offset or length points outside the file")
}

fn array<const N: usize>(file: &[u8], at: usize) -> Result<[u8; N]> {
    file.get(at..).and_then(|rest| rest.first_chunk().copied()).ok_or_else(|| outside(at.min(file.len())))
}

/// Where the offset at `at` points.
fn follow(file: &[u8], at: usize) -> Result<usize> {
    let distance = u32::from_le_bytes(array(file, at)?) as usize;
    at.checked_add(distance).filter(|&target| distance > 0 && target < file.len()).ok_or_else(|| outside(at))
}

/// The items of the vector that the offset at `at` points to.
fn items(file: &[u8], at: usize, item_bytes: usize) -> Result<Range<usize>> {
    let start = follow(file, at)?;
    let length = (u32::from_le_bytes(array(file, start)?) as usize).checked_mul(item_bytes);
    let end = length.and_then(|length| length.checked_add(start + 4)).filter(|&end| end <= file.len());
    end.map(|end| start + 4..end).ok_or_else(|| outside(start))
}

impl<'a> Table<'a> {
    /// The table that `file` starts by pointing to.
    pub fn root(file: &'a [u8]) -> Result<Self> {
        Self::behind(file, 0)
    }

    fn behind(file: &'a [u8], at: usize) -> Result<Self> {
        let offset = follow(file, at)?;
        let back = i32::from_le_bytes(array(file, offset)?) as isize;
        let layout = offset.checked_sub_signed(back).filter(|&at| at < file.len()).ok_or_else(|| outside(offset))?;
        let length = usize::from(u16::from_le_bytes(array(file, layout)?));
        let slots = file.get(layout + 4..layout + length).ok_or_else(|| outside(layout))?;
        Ok(Self { file, offset, slots: slots.as_chunks().0 })
    }

    fn place(&self, slot: usize) -> Option<usize> {
        let distance = usize::from(u16::from_le_bytes(*self.slots.get(slot)?));
        (distance > 0).then_some(self.offset + distance)
    }

    /// The little-endian bytes of a number; `None` if it has the schema's default.
    pub fn scalar<const N: usize>(&self, slot: usize) -> Result<Option<[u8; N]>> {
        self.place(slot).map(|at| array(self.file, at)).transpose()
    }

    /// Where the items of a vector of numbers are in the file.
    pub fn vector(&self, slot: usize, item_bytes: usize) -> Result<Option<Range<usize>>> {
        self.place(slot).map(|at| items(self.file, at, item_bytes)).transpose()
    }

    /// The little-endian bytes of each number in a vector; none if it is absent.
    pub fn scalars<const N: usize>(&self, slot: usize) -> Result<&'a [[u8; N]]> {
        Ok(self.file[self.vector(slot, N)?.unwrap_or_default()].as_chunks().0)
    }

    /// A string, or a vector of bytes.
    pub fn bytes(&self, slot: usize) -> Result<Option<&'a [u8]>> {
        Ok(self.vector(slot, 1)?.map(|range| &self.file[range]))
    }

    /// A table.
    pub fn table(&self, slot: usize) -> Result<Option<Self>> {
        self.place(slot).map(|at| Self::behind(self.file, at)).transpose()
    }

    /// A vector of tables; none if it is absent.
    pub fn tables(&self, slot: usize) -> Result<Vec<Self>> {
        self.vector(slot, 4)?.unwrap_or_default().step_by(4).map(|at| Self::behind(self.file, at)).collect()
    }

    /// A vector of strings; none if it is absent.
    pub fn strings(&self, slot: usize) -> Result<Vec<&'a [u8]>> {
        let string = |at| items(self.file, at, 1).map(|range| &self.file[range]);
        self.vector(slot, 4)?.unwrap_or_default().step_by(4).map(string).collect()
    }
}
