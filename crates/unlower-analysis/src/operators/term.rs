//! What a node computes for one lane of its input, as a small expression that can be run on test numbers.
//!
//! A term grows from its root towards the inputs, the latest node first. Layouts prove that every reduction in it runs
//! along the same lane that its result is spread over again, so the term says the same for every lane and every size.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::fast::FixedState;
use smallvec::SmallVec;
use unlower_tensor::{Binary, NodeId, Primitive, Window};

use super::layout::Layout;
use super::scene::Scene;

#[derive(Clone, Copy, PartialEq)]
enum Work {
    /// Not looked into: the input or a parameter.
    Open,
    /// It cannot be looked into, or holds a parameter.
    Closed,
    Number(f64),
    Elementwise,
    Reduce(Binary),
}

pub(super) struct Entry {
    node: NodeId,
    /// An index into `Term::layouts`.
    layout: u16,
    work: Work,
    operands: [u16; 3],
    is_under_reduction: bool,
}

#[derive(Default)]
pub(super) struct Term {
    entries: Vec<Entry>,
    /// From the places of the root.
    layouts: Vec<Layout>,
    open: Vec<u16>,
    /// Users before their operands.
    expanded: Vec<u16>,
    /// The reductions, with all their stages.
    merged: Vec<NodeId>,
    /// The places of the root that make up one lane, once there is a reduction.
    pub lane: Option<Layout>,
    /// Whether a reduction takes the first axis: with others, or as one of two.
    pub reduces_batch: bool,
}

/// The entry through which a term gets its input.
#[derive(Clone, Copy)]
pub(super) struct Cut(u16);

impl Term {
    pub fn restart(&mut self, scene: &Scene<'_>, root: NodeId) {
        self.entries.clear();
        self.layouts.clear();
        [&mut self.open, &mut self.expanded].into_iter().for_each(Vec::clear);
        self.merged.clear();
        (self.lane, self.reduces_batch) = (None, false);
        self.layouts.push(scene.whole(root));
        self.add(scene, root, 0, false);
    }

    fn intern(&mut self, layout: Layout) -> u16 {
        let index = self.layouts.iter().position(|known| *known == layout).unwrap_or(self.layouts.len());
        if index == self.layouts.len() {
            self.layouts.push(layout);
        }
        index as u16
    }

    fn add(&mut self, scene: &Scene<'_>, mut node: NodeId, mut layout: u16, is_under_reduction: bool) -> u16 {
        let number = scene.uniform(node);
        if number.is_none() && scene.is_transparent(node) {
            let resolved = scene.resolve(node, self.layouts[usize::from(layout)].clone());
            (node, layout) = (resolved.0, self.intern(resolved.1));
        }
        let is_same = |&&index: &&u16| (self[index].node, self[index].layout) == (node, layout);
        if let Some(&known) = self.open.iter().find(is_same) {
            self.entries[usize::from(known)].is_under_reduction |= is_under_reduction;
            return known;
        }
        let index = self.entries.len() as u16;
        self.entries.push(Entry {
            node,
            layout,
            work: number.map_or(Work::Open, Work::Number),
            operands: [0; 3],
            is_under_reduction,
        });
        if number.is_none() {
            self.open.push(index);
        }
        index
    }

    fn latest(&self) -> Option<usize> {
        (0..self.open.len()).max_by_key(|&place| self[self.open[place]].node)
    }

    /// Looks into the latest open node. False if that fails for the input's path, or the term has `most` entries.
    pub fn grow(&mut self, scene: &Scene<'_>, most: usize, with_reductions: bool) -> bool {
        let Some(index) = self
            .latest()
            .filter(|_| self.entries.len() < most && scene.look(2))
            .map(|place| self.open.swap_remove(place))
        else {
            return false;
        };
        let Entry { node, layout, is_under_reduction, .. } = self[index];
        let (mut operands, primitive) = ([0; 3], &scene.graph[node].primitive);
        let work = match *primitive {
            _ if !scene.is_free(node) => None,
            Primitive::Reduce(op, _) if with_reductions => {
                self.reduction(scene, node, op, layout).map(|(source, layout)| {
                    operands[0] = self.add(scene, source, layout, true);
                    Work::Reduce(op)
                })
            }
            _ => primitive.on_reals(scene.graph[node].ty.dtype, [1.0; 3]).map(|_| {
                for (slot, &operand) in operands.iter_mut().zip(&scene.graph[node].operands) {
                    *slot = self.add(scene, operand, layout, is_under_reduction);
                }
                Work::Elementwise
            }),
        };
        let entry = &mut self.entries[usize::from(index)];
        (entry.work, entry.operands) = (work.unwrap_or(Work::Closed), operands);
        if work.is_some() {
            self.expanded.push(index);
        }
        work.is_some() || with_reductions && !is_under_reduction
    }

    /// What is reduced, and where each place's own element of the lane is in that. Compilers reduce in stages.
    fn reduction(&mut self, scene: &Scene<'_>, mut node: NodeId, op: Binary, layout: u16) -> Option<(NodeId, u16)> {
        let (graph, mut kept, mut lane) = (scene.graph, self.layouts[usize::from(layout)].clone(), Layout::default());
        let (first_merged, mut reduces_batch) = (self.merged.len(), false);
        while lane.count() < kept.repeats() && scene.look(1) {
            node = std::iter::successors(Some(node), |&id| {
                (graph[id].primitive == Primitive::Reshape).then(|| graph[id].operands[0])
            })
            .take(8)
            .last()?;
            let Primitive::Reduce(stage, axes) = graph[node].primitive else { break };
            (stage == op).then_some(())?;
            self.merged.push(node);
            node = graph[node].operands[0];
            while let Primitive::Window(stage, windows) = &graph[node].primitive
                && *stage == op
                && scene.look(1)
            {
                let sizes = graph[graph[node].operands[0]].ty.shape.iter().zip(&graph[node].ty.shape);
                let fits = |(axis, (window, (&size, &tiles))): (usize, (&Window, _))| {
                    *window == Window::UNIT || axes.contains(axis) && is_tiling(window, size, tiles)
                };
                if !windows.iter().zip(sizes).enumerate().all(fits) {
                    break;
                }
                self.merged.push(node);
                node = graph[node].operands[0];
            }
            let shape = &graph[node].ty.shape;
            let is_staged = lane.count() > 1;
            reduces_batch |= axes.contains(0) && (is_staged || axes.iter().nth(1).is_some() || shape.len() == 2);
            let rest = Layout::of_axes(shape, |axis| !axes.contains(axis));
            (kept, lane) = (
                kept.through(&rest)?,
                lane.through(&rest)?.joined(&Layout::of_axes(shape, |axis| axes.contains(axis))),
            );
        }
        let spread = kept
            .spread(&lane)
            .filter(|(_, places)| places.count() > 1 && self.lane.as_ref().is_none_or(|lane| lane == places));
        let Some((layout, places)) = spread else {
            self.merged.truncate(first_merged);
            return None;
        };
        (self.lane, self.reduces_batch) = (Some(places), reduces_batch);
        Some((node, self.intern(layout)))
    }

    /// The latest open entry, if all that varies goes through it.
    pub fn only_input(&self) -> Option<Cut> {
        if let [only] = self.open[..] { Some(Cut(only)) } else { None }
    }

    /// The latest open entry, if all that is reduced goes through it. The other open ones are then parameters.
    pub fn reduced_input(&self) -> Option<Cut> {
        let latest = self.open[self.latest()?];
        self.open.iter().all(|&index| self[index].is_under_reduction == (index == latest)).then_some(Cut(latest))
    }

    pub fn source(&self, Cut(index): Cut) -> (NodeId, &Layout) {
        (self[index].node, &self.layouts[usize::from(self[index].layout)])
    }

    pub fn parameters(&self, Cut(input): Cut) -> impl Iterator<Item = NodeId> {
        let is_parameter = move |(index, entry): &(usize, &Entry)| {
            *index != usize::from(input) && matches!(entry.work, Work::Open | Work::Closed)
        };
        self.entries.iter().enumerate().filter(is_parameter).map(|(_, entry)| entry.node)
    }

    pub fn reduction_count(&self) -> usize {
        self.merged.len()
    }

    pub fn members(&self) -> impl Iterator<Item = NodeId> {
        self.expanded.iter().map(|&index| self[index].node).chain(self.merged.iter().copied())
    }

    /// Equal for terms that compute the same in the same way.
    pub fn key(&self, scene: &Scene<'_>, Cut(input): Cut) -> u64 {
        let mut hasher = FixedState::default().build_hasher();
        (input, self.lane.as_ref().map(Layout::count)).hash(&mut hasher);
        for entry in &self.entries {
            match entry.work {
                Work::Open | Work::Closed => hasher.write_u8(0),
                Work::Number(number) => (1u8, number.to_bits()).hash(&mut hasher),
                Work::Elementwise | Work::Reduce(_) => {
                    (2u8, &scene.graph[entry.node].primitive, entry.operands).hash(&mut hasher)
                }
            }
        }
        hasher.finish()
    }

    /// The root's value for each of `inputs`, which stand for a lane that has `weights` of each. Each parameter gets a
    /// number of its own.
    pub fn run(&self, scene: &Scene<'_>, Cut(input): Cut, inputs: &[f64], weights: &[f64]) -> Option<Vec<f64>> {
        scene.look(self.entries.len()).then_some(())?;
        let (width, mut values) = (inputs.len(), Vec::with_capacity(self.entries.len() * inputs.len()));
        for (index, entry) in self.entries.iter().enumerate() {
            match entry.work {
                _ if index == usize::from(input) => values.extend(inputs),
                Work::Number(number) => values.resize(values.len() + width, number),
                _ => values.resize(values.len() + width, 1.25 + 0.0625 * index as f64),
            }
        }
        for &index in self.expanded.iter().rev() {
            let (entry, node) = (&self[index], &scene.graph[self[index].node]);
            let operands = entry.operands.map(|operand| &values[usize::from(operand) * width..][..width]);
            let apply = |primitive: &Primitive, numbers| primitive.on_reals(node.ty.dtype, numbers);
            let total =
                match entry.work {
                    Work::Reduce(Binary::Add) if node.ty.dtype.is_float() => {
                        Some(operands[0].iter().zip(weights).map(|(value, weight)| value * weight).sum())
                    }
                    Work::Reduce(Binary::Mul | Binary::Xor) => return None,
                    Work::Reduce(op) => Some(operands[0].iter().try_fold(operands[0][0], |total, &value| {
                        apply(&Primitive::Binary(op), [total, value, 0.0])
                    })?),
                    _ => None,
                };
            for place in 0..width {
                let operands = entry.operands.map(|operand| values[usize::from(operand) * width + place]);
                values[usize::from(index) * width + place] = total.or_else(|| apply(&node.primitive, operands))?;
            }
        }
        values.truncate(width);
        Some(values)
    }
}

/// Whether each element falls in exactly one of the window's `tiles` positions.
fn is_tiling(window: &Window, size: usize, tiles: usize) -> bool {
    let Window { padding, .. } = window;
    window.stride == window.size
        && window.dilation == 1
        && padding.interior == 0
        && padding.low >= 0
        && tiles.saturating_mul(window.size) >= size + padding.low as usize
}

impl std::ops::Index<u16> for Term {
    type Output = Entry;

    #[inline]
    fn index(&self, index: u16) -> &Entry {
        &self.entries[usize::from(index)]
    }
}

/// Nodes of one operator.
pub(super) type Members = SmallVec<[NodeId; 16]>;
