//! Chooses the primitive that combines a term over some axes: a convolution, a matmul, a pool or a reduction.

use hashbrown::HashSet;
use unlower_tensor::{Binary, Convolution, Result, Shape, Value, Window};

use super::super::operands::malformed;
use super::linear::{AxisSet, each, has};
use super::{Nest, Term, TermId};
use crate::walk::Site;

/// An index `stride * position + dilation * tap`, where only the taps are combined.
struct Slide {
    position: usize,
    tap: usize,
    window: Window,
    /// How many elements of the buffer's axis the windows slide over, and how far apart they are.
    extent: usize,
    stride: i64,
}

/// A term that is a function of one load, whose indices slide.
struct Sliding {
    term: TermId,
    load: TermId,
    /// The terms on the way from the one to the other.
    between: HashSet<TermId>,
    slides: Vec<Slide>,
}

impl Sliding {
    fn at(&self, axis: usize) -> Option<&Slide> {
        self.slides.iter().find(|slide| slide.position == axis)
    }

    fn other_reduced(&self, over: AxisSet) -> Shape {
        each(over).filter(|&axis| self.slides.iter().all(|slide| slide.tap != axis)).collect()
    }
}

impl<'t> Nest<'t> {
    /// `term` combined over the axes `over`, with the axes `axes`.
    pub(super) fn total(
        &mut self,
        site: &mut Site<'t>,
        op: Binary,
        term: TermId,
        over: AxisSet,
        axes: &[usize],
    ) -> Result<Value<'t>> {
        if let Some([a, b]) = self.factors(site, term).filter(|_| op == Binary::Add) {
            for (image, kernel) in [(a, b), (b, a)] {
                if let Some(image) = self.sliding(image, over)
                    && image.slides.iter().all(|slide| !has(self[kernel].axes, slide.position))
                {
                    return self.convolve(site, &image, kernel, over, axes);
                }
            }
            let shared = self[a].axes & self[b].axes;
            // A sum of squares is left as it is, for the norms that it is a part of.
            if a != b && over & shared != 0 && self.repeating(over & !shared) == 0 {
                return self.contract(site, [a, b], over, axes);
            }
        }
        if let Some(image) = self.sliding(term, over) {
            return self.pool(site, op, &image, over, axes);
        }
        let mut all: Shape = axes.iter().copied().chain(each(over)).collect();
        all.sort_unstable();
        let (reduced, kept): (Vec<_>, Vec<_>) = all.iter().copied().enumerate().partition(|&(_, axis)| has(over, axis));
        let total =
            self.arranged(site, term, &all)?.reduce(op, &reduced.iter().map(|pair| pair.0).collect::<Shape>())?;
        self.rearranged(&total, &kept.iter().map(|pair| pair.1).collect::<Shape>(), axes)
    }

    fn factors(&self, site: &Site<'t>, term: TermId) -> Option<[TermId; 2]> {
        match (&self[term].term, self.op_of(site, term)) {
            (&Term::Binary(Binary::Mul, [a, b]), _) | (_, Some((b"arith.mulf" | b"arith.muli", &[a, b]))) => {
                Some([a, b])
            }
            _ => None,
        }
    }

    fn contract(
        &mut self,
        site: &mut Site<'t>,
        [a, b]: [TermId; 2],
        over: AxisSet,
        axes: &[usize],
    ) -> Result<Value<'t>> {
        let (left, right) = (self[a].axes, self[b].axes);
        let among = |set: AxisSet| -> Shape { axes.iter().copied().filter(|&axis| has(set, axis)).collect() };
        let (batch, rows, columns) = (among(left & right), among(left & !right), among(right & !left));
        let summed: Shape = each(over).collect();
        let left = self.arranged(site, a, &[&batch[..], &rows, &summed].concat())?;
        let right = self.arranged(site, b, &[&batch[..], &summed, &columns].concat())?;
        let run = |start: usize, length: usize| -> Shape { (start..start + length).collect() };
        let (both, count) = (run(0, batch.len()), summed.len());
        let contracted = [&run(batch.len() + rows.len(), count)[..], &run(batch.len(), count)];
        let product = left.contract(&right, [&both, &both], contracted, left.dtype())?;
        self.rearranged(&product, &[&batch[..], &rows, &columns].concat(), axes)
    }

    fn sliding(&self, term: TermId, over: AxisSet) -> Option<Sliding> {
        let (mut pending, mut between, mut load) = (vec![term], HashSet::new(), None);
        while let Some(id) = pending.pop() {
            self.tracer.spend(1).ok()?;
            match &self[id].term {
                _ if self[id].axes == 0 || !between.insert(id) => {}
                Term::Op { operands, .. } => pending.extend(operands),
                Term::Load(..) if load.is_none() => load = Some(id),
                _ => return None,
            }
        }
        let (access, mut slides) = (self.viewed(load?)?, Vec::new());
        for ((&id, &size), &stride) in access.indices.iter().zip(&access.buffer.shape).zip(&access.buffer.strides) {
            let index = self.linear(id)?;
            let (taps, positions): (Vec<_>, Vec<_>) = index.steps().partition(|&(axis, _)| has(over, axis));
            let (&[(tap, dilation @ 1..)], &[(position, step @ 1..)]) = (&taps[..], &positions[..]) else { continue };
            (access.indices.iter().filter(|&&other| self[other].axes & index.axes() != 0).count() == 1).then_some(())?;
            let window =
                Window { size: self.size(tap), stride: step as usize, dilation: dilation as usize, ..Window::UNIT };
            let reach = (window.size - 1).checked_mul(window.dilation)?;
            let used = (self.size(position) - 1).checked_mul(window.stride)?.checked_add(reach)?.checked_add(1)?;
            // Elements at the end that no window reaches need not be sliced off.
            let rest = index.origin().as_constant().map(|first| size.saturating_sub(first as usize));
            let extent = rest.filter(|&rest| window.positions(rest) == Some(self.size(position))).unwrap_or(used);
            slides.push(Slide { position, tap, window, extent, stride });
        }
        (!slides.is_empty()).then_some(Sliding { term, load: load?, between, slides })
    }

    /// The term before any windows are taken, with these axes. A position stands for all that it slides over.
    fn unslid(&mut self, site: &mut Site<'t>, image: &Sliding, axes: &[usize]) -> Result<Value<'t>> {
        let access = self.viewed(image.load).ok_or_else(malformed)?;
        let step =
            |(&axis, stride)| image.at(axis).map_or((self.size(axis), stride), |slide| (slide.extent, slide.stride));
        let (shape, strides) = axes.iter().zip(access.strides(axes)).map(step).unzip();
        let source = access.view(shape, strides)?.read()?;
        let forget = |nest: &mut Self| image.between.iter().for_each(|&id| nest[id].value = None);
        forget(self);
        self[image.load].value = Some(source);
        let value = self.value(site, image.term);
        forget(self);
        value
    }

    fn pool(
        &mut self,
        site: &mut Site<'t>,
        op: Binary,
        image: &Sliding,
        over: AxisSet,
        axes: &[usize],
    ) -> Result<Value<'t>> {
        let all = [axes, &image.other_reduced(over)].concat();
        let windows: Vec<Window> =
            all.iter().map(|&axis| image.at(axis).map_or(Window::UNIT, |slide| slide.window)).collect();
        self.unslid(site, image, &all)?
            .reduce_windows(op, &windows)?
            .reduce(op, &(axes.len()..all.len()).collect::<Shape>())
    }

    fn convolve(
        &mut self,
        site: &mut Site<'t>,
        image: &Sliding,
        kernel: TermId,
        over: AxisSet,
        axes: &[usize],
    ) -> Result<Value<'t>> {
        let (own, other) = (self[image.term].axes, self[kernel].axes);
        let among = |set: AxisSet| -> Shape {
            axes.iter().copied().filter(|&axis| has(set, axis) && image.at(axis).is_none()).collect()
        };
        let (batch, groups, filters, channels) =
            (among(!other), among(own & other), among(other & !own), image.other_reduced(over));
        let (positions, taps): (Shape, Shape) = image.slides.iter().map(|slide| (slide.position, slide.tap)).unzip();
        let count = |parts: &[&Shape]| self.count(parts.iter().copied().flatten().copied());
        let extents = image.slides.iter().map(|slide| slide.extent);
        let image_shape: Shape = [count(&[&batch]), count(&[&groups, &channels])].into_iter().chain(extents).collect();
        let kernel_shape = [&[count(&[&groups, &filters]), count(&[&channels])], &self.shape(&taps)[..]].concat();
        let convolution =
            Convolution { windows: image.slides.iter().map(|slide| slide.window).collect(), groups: count(&[&groups]) };
        let input =
            self.unslid(site, image, &[&batch[..], &groups, &channels, &positions].concat())?.reshape(&image_shape)?;
        let kernel =
            self.arranged(site, kernel, &[&groups[..], &filters, &channels, &taps].concat())?.reshape(&kernel_shape)?;
        let result_axes = [&batch[..], &groups, &filters, &positions].concat();
        let result = input.convolve(&kernel, convolution, input.dtype())?.reshape(&self.shape(&result_axes))?;
        self.rearranged(&result, &result_axes, axes)
    }
}
