//! What each SSA value stands for at one moment of a walk.

use std::num::NonZeroU32;

use unlower_ir::ValueId;
use unlower_tensor::{NodeId, Tracer};

use crate::item::Item;

#[derive(Clone)]
pub(crate) struct Bindings<'t> {
    tracer: &'t Tracer,
    /// For a recorded tensor, which nearly every value of a recording is. It hides what `places` says.
    nodes: Vec<Option<NodeId>>,
    /// For anything else: its place in `items`, from 1.
    places: Vec<Option<NonZeroU32>>,
    items: Vec<Option<Item<'t>>>,
}

impl<'t> Bindings<'t> {
    pub fn new(tracer: &'t Tracer, value_count: usize) -> Self {
        Self { tracer, nodes: vec![None; value_count], places: vec![None; value_count], items: Vec::new() }
    }

    pub fn value_count(&self) -> usize {
        self.nodes.len()
    }

    #[inline]
    pub fn get(&self, id: ValueId) -> Option<Item<'t>> {
        match self.node(id) {
            Some(node) => self.tracer.recorded(node).map(Item::Tensor),
            None => self.items[self.places[id.index()]?.get() as usize - 1].clone(),
        }
    }

    /// `None` unless it is a recorded tensor.
    #[inline]
    pub fn node(&self, id: ValueId) -> Option<NodeId> {
        self.nodes[id.index()]
    }

    #[inline]
    pub fn set(&mut self, id: ValueId, item: Item<'t>) {
        if let Item::Tensor(value) = &item
            && let Some(node) = value.node()
        {
            return self.set_node(id, node);
        }
        self.nodes[id.index()] = None;
        let place = *self.places[id.index()].get_or_insert_with(|| {
            self.items.push(None);
            NonZeroU32::MIN.saturating_add(self.items.len() as u32 - 1)
        });
        self.items[place.get() as usize - 1] = Some(item);
    }

    #[inline]
    pub fn set_node(&mut self, id: ValueId, node: NodeId) {
        self.nodes[id.index()] = Some(node);
    }

    /// Frees an evaluated value.
    pub fn forget(&mut self, id: ValueId) {
        if let Some(place) = self.places[id.index()] {
            self.items[place.get() as usize - 1] = None;
        }
    }
}
