//! Where each byte that a step reads comes from.
//!
//! The app model takes a dispatch to write all of a writable binding. Here its true extent is known, which is what
//! tells tensors apart in pooled and shared buffers.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;
use unlower_webgpu::Resource;

use super::Step;
use crate::limits::{LAYERS, RUNS};

/// No address is greater, and sums of a few do not overflow.
const END: u64 = 1 << 56;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Origin {
    /// Nothing has written there.
    Untouched,
    Cleared,
    Upload(usize),
    Piece {
        step: usize,
        output: usize,
        piece: usize,
    },
    /// What a step wrote to a source, in a way that is not understood.
    Opaque {
        step: usize,
        source: usize,
    },
    /// A draw, a texture copy, or a write to an unknown place, by its number in the timeline.
    Foreign(usize),
}

impl Origin {
    pub fn step(self) -> Option<usize> {
        match self {
            Self::Piece { step, .. } | Self::Opaque { step, .. } => Some(step),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
struct Layer {
    origin: Origin,
    /// Where the origin's byte 0 is, or for a piece its source's.
    base: i64,
    visible: Range<u64>,
    has_gaps: bool,
}

/// Bytes with one origin. `from` counts a piece's own bytes, without its gaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    pub at: u64,
    pub size: u64,
    pub origin: Origin,
    pub from: u64,
}

/// A binding at one moment.
#[derive(Clone, Debug, Default)]
pub(crate) struct View {
    /// The oldest first.
    layers: Arc<Vec<Layer>>,
    start: u64,
    pub size: u64,
}

/// Whether it is a texture, its index, and its mip level.
type Space = (bool, usize, u16);

#[derive(Default)]
pub(super) struct Memory {
    spaces: HashMap<Space, Arc<Vec<Layer>>>,
}

fn locate(resource: &Resource) -> Option<(Space, Range<u64>, bool)> {
    match resource {
        Resource::Buffer(range) => {
            let start = range.offset.unwrap_or(0).min(END);
            let end = range.offset.and(range.size).map_or(END, |size| start + size.min(END));
            Some(((false, range.buffer, 0), start..end, range.offset.is_some()))
        }
        // A kernel's addresses count from the view's first layer, so they are the texture's only for layer 0.
        Resource::Texture(view) => Some(((true, view.texture, view.mip_levels.start), 0..END, view.layers.start == 0)),
        _ => None,
    }
}

impl Memory {
    /// What is not known is the work of the event `now`.
    pub fn view(&self, resource: &Resource, now: usize) -> View {
        match locate(resource) {
            Some((space, range, true)) => View {
                layers: self.spaces.get(&space).cloned().unwrap_or_default(),
                start: range.start,
                size: range.end - range.start,
            },
            _ => {
                let layer = Layer { origin: Origin::Foreign(now), base: 0, visible: 0..END, has_gaps: false };
                View { layers: Arc::new(vec![layer]), start: 0, size: END }
            }
        }
    }

    /// `bytes` are within the resource; `None` is all of it.
    pub fn write(
        &mut self,
        resource: &Resource,
        origin: Origin,
        bytes: Option<Range<u64>>,
        has_gaps: bool,
        now: usize,
    ) {
        let Some((space, range, is_exact)) = locate(resource) else { return };
        let layer = match bytes {
            _ if !is_exact => Layer { origin: Origin::Foreign(now), base: 0, visible: range, has_gaps: false },
            Some(bytes) => Layer {
                origin,
                base: range.start as i64,
                visible: range.start + bytes.start..range.start + bytes.end,
                has_gaps,
            },
            None => Layer { origin, base: range.start as i64, visible: range, has_gaps },
        };
        self.push(space, layer, now);
    }

    fn push(&mut self, space: Space, layer: Layer, now: usize) {
        let layers = Arc::make_mut(self.spaces.entry(space).or_default());
        if !layer.has_gaps {
            layers.retain(|old| old.visible.start < layer.visible.start || old.visible.end > layer.visible.end);
        }
        if layers.len() >= LAYERS {
            layers.splice(
                ..LAYERS / 2,
                [Layer { origin: Origin::Foreign(now), base: 0, visible: 0..END, has_gaps: false }],
            );
        }
        layers.push(layer);
    }

    pub fn copy(&mut self, source: &Resource, destination: &Resource, now: usize) {
        let (view, is_buffers) = (self.view(source, now), source.buffer().is_some() && destination.buffer().is_some());
        let Some((space, range, true)) = locate(destination).filter(|_| is_buffers) else {
            return self.write(destination, Origin::Foreign(now), None, false, now);
        };
        self.write(destination, Origin::Untouched, None, false, now);
        let (shift, end) =
            (range.start as i64 - view.start as i64, view.start + view.size.min(range.end - range.start));
        for layer in view.layers.iter().filter(|layer| layer.visible.start < end && layer.visible.end > view.start) {
            let [start, end] = [layer.visible.start.max(view.start), layer.visible.end.min(end)]
                .map(|at| at.wrapping_add_signed(shift));
            self.push(space, Layer { base: layer.base + shift, visible: start..end, ..*layer }, now);
        }
    }
}

impl View {
    /// In order and without gaps; `None` if they are too many.
    pub fn runs(&self, bytes: Range<u64>, steps: &[Step]) -> Option<Vec<Run>> {
        let (mut open, mut runs) = (vec![self.start + bytes.start..self.start + bytes.end; 1], Vec::new());
        for layer in self.layers.iter().rev() {
            let mut left = Vec::new();
            for range in open {
                let (mut next, inside) =
                    (range.start, range.start.max(layer.visible.start)..range.end.min(layer.visible.end));
                for run in layer.runs(inside, steps).take(RUNS) {
                    left.extend((next < run.at).then_some(next..run.at));
                    next = run.at + run.size;
                    runs.push(run);
                }
                left.extend((next < range.end).then_some(next..range.end));
                (runs.len() < RUNS).then_some(())?;
            }
            open = left;
            if open.is_empty() {
                break;
            }
        }
        runs.extend(open.into_iter().map(|range| Run {
            at: range.start,
            size: range.end - range.start,
            origin: Origin::Untouched,
            from: 0,
        }));
        runs.iter_mut().for_each(|run| run.at -= self.start);
        runs.sort_unstable_by_key(|run| run.at);
        Some(runs)
    }
}

impl Layer {
    fn runs<'a>(&'a self, range: Range<u64>, steps: &'a [Step]) -> Box<dyn Iterator<Item = Run> + 'a> {
        let own = |at: u64| at.wrapping_add_signed(-self.base);
        let Some((piece, element)) = super::piece(steps, self.origin).filter(|_| !range.is_empty()) else {
            let run = |range: Range<u64>| Run {
                at: range.start,
                size: range.end - range.start,
                origin: self.origin,
                from: own(range.start),
            };
            return Box::new((!range.is_empty()).then(|| run(range)).into_iter());
        };
        let width = element.bits() / 8;
        let (mut place, end) = (piece.place(own(range.start) / width), piece.place(own(range.end).div_ceil(width)));
        Box::new(std::iter::from_fn(move || {
            let first = (place < end).then_some(place)?;
            place = piece.run_end(first).min(end);
            // A copy may start inside an element, which then starts before the buffer does.
            let at = piece.address(first) * width;
            let (start, stop) = (at.max(own(range.start)), (at + (place - first) * width).min(own(range.end)));
            let from = first * width + start - at;
            Some(Run { at: start.wrapping_add_signed(self.base), size: stop - start, origin: self.origin, from })
        }))
    }
}
