//! A node's operands, in two thirds of the room of a `SmallVec`. Nodes are most of the memory of a large recording.

use std::ops::Deref;

use crate::NodeId;

const FEW: usize = 3;

/// It dereferences to a slice.
#[derive(Clone, Debug)]
pub struct Operands(Storage);

#[derive(Clone, Debug)]
enum Storage {
    /// How many there are, and those with padding after them.
    Few(u8, [NodeId; FEW]),
    /// The second box makes the pointer thin.
    Many(Box<Box<[NodeId]>>),
}

impl From<&[NodeId]> for Operands {
    #[inline]
    fn from(ids: &[NodeId]) -> Self {
        Self(match ids.len() {
            count @ ..=FEW => {
                Storage::Few(count as u8, std::array::from_fn(|place| *ids.get(place).unwrap_or(&NodeId::FIRST)))
            }
            _ => Storage::Many(Box::new(ids.into())),
        })
    }
}

impl Deref for Operands {
    type Target = [NodeId];

    #[inline]
    fn deref(&self) -> &[NodeId] {
        match &self.0 {
            Storage::Few(count, ids) => &ids[..usize::from(*count).min(FEW)],
            Storage::Many(ids) => ids,
        }
    }
}

impl<'a> IntoIterator for &'a Operands {
    type Item = &'a NodeId;
    type IntoIter = std::slice::Iter<'a, NodeId>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
