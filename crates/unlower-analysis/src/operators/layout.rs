//! Which element of one tensor stands at each place of another, through any reshapes, transposes and broadcasts.

use smallvec::SmallVec;
use unlower_tensor::row_major_strides;

/// One digit of a place: it has `size` values, and each moves `stride` elements on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Mode {
    pub size: i64,
    pub stride: i64,
}

type Modes = SmallVec<[Mode; 4]>;

/// A function from the places `0..count` to row-major offsets in a tensor. Equal functions are equal layouts.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Layout {
    pub offset: i64,
    /// The most significant first. None has size 1, and no two neighbours could be one.
    modes: Modes,
}

/// A copy of the slice, which is much quicker than the derived one.
impl Clone for Layout {
    #[inline]
    fn clone(&self) -> Self {
        Self { offset: self.offset, modes: Modes::from_slice(&self.modes) }
    }
}

impl Layout {
    pub fn new(offset: i64, modes: impl IntoIterator<Item = Mode>) -> Self {
        let mut layout = Self { offset, modes: Modes::new() };
        modes.into_iter().for_each(|mode| layout.push(mode));
        layout
    }

    #[inline]
    fn push(&mut self, mode: Mode) {
        match self.modes.last_mut() {
            _ if mode.size == 1 => {}
            Some(last) if Some(last.stride) == mode.size.checked_mul(mode.stride) => {
                *last = Mode { size: last.size * mode.size, ..mode }
            }
            _ => self.modes.push(mode),
        }
    }

    /// `size` elements, `stride` apart.
    #[inline]
    pub fn run(size: usize, stride: usize) -> Self {
        let mode = Mode { size: size as i64, stride: stride as i64 };
        Self { offset: 0, modes: Modes::from_buf_and_len([mode; 4], usize::from(size != 1)) }
    }

    pub fn strided(offset: i64, shape: &[usize], strides: &[i64]) -> Self {
        Self::new(offset, shape.iter().zip(strides).map(|(&size, &stride)| Mode { size: size as i64, stride }))
    }

    /// The elements of `shape` that differ only along the axes that `wanted` accepts.
    pub fn of_axes(shape: &[usize], wanted: impl Fn(usize) -> bool) -> Self {
        let strides = row_major_strides(shape);
        let axes = shape.iter().zip(&strides).enumerate().filter(|(axis, _)| wanted(*axis));
        Self::new(0, axes.map(|(_, (&size, &stride))| Mode { size: size as i64, stride }))
    }

    pub fn modes(&self) -> &[Mode] {
        &self.modes
    }

    pub fn count(&self) -> u64 {
        self.modes.iter().fold(1, |count, mode| count.saturating_mul(mode.size as u64))
    }

    /// How many places share each element.
    pub fn repeats(&self) -> u64 {
        self.modes.iter().filter(|mode| mode.stride == 0).map(|mode| mode.size as u64).product()
    }

    /// The same elements, with those of `other` around each, in the order of memory.
    pub fn joined(&self, other: &Self) -> Self {
        let mut modes = Modes::from_slice(&self.modes);
        other.modes.iter().for_each(|&mode| modes.push(mode));
        modes.sort_by_key(|mode| std::cmp::Reverse(mode.stride));
        Self::new(0, modes)
    }

    /// The same elements in the order of memory, from its start.
    pub fn sorted(&self) -> Self {
        if self.modes.len() < 2 { Self { offset: 0, ..self.clone() } } else { self.joined(&Self::default()) }
    }

    /// `view` after this; `None` if that is no layout.
    pub fn through(&self, view: &Self) -> Option<Self> {
        // Each of the view's digits, with its weight in the view's own places, and how far it has to go before it carries.
        let mut digits: SmallVec<[(Mode, i64, i64); 4]> = SmallVec::new();
        let (mut result, mut weight) = (Self { offset: view.offset, modes: Modes::new() }, 1);
        for &digit in view.modes.iter().rev() {
            let start = if self.offset == 0 { 0 } else { self.offset.checked_div(weight)?.checked_rem(digit.size)? };
            result.offset += start * digit.stride;
            digits.push((digit, weight, digit.size - 1 - start));
            weight *= digit.size;
        }
        for &(mut mode) in &self.modes {
            let mut parts = Modes::new();
            while mode.size > 1 && mode.stride != 0 {
                let (digit, weight, room) = digits
                    .iter_mut()
                    .find(|(digit, weight, _)| (*weight..weight * digit.size).contains(&mode.stride))?;
                let step = exact(mode.stride, *weight)?;
                let size = if (mode.size - 1) * step < digit.size { mode.size } else { exact(digit.size, step)? };
                *room -= (size - 1) * step;
                (*room >= 0).then_some(())?;
                parts.push(Mode { size, stride: step * digit.stride });
                mode = Mode { size: exact(mode.size, size)?, stride: mode.stride * size };
            }
            result.push(mode);
            parts.into_iter().rev().for_each(|part| result.push(part));
        }
        Some(result)
    }

    /// With the places that share an element spread along `lane` instead. Also gives those places.
    pub fn spread(&self, lane: &Self) -> Option<(Self, Self)> {
        let (mut left, mut modes, mut places, mut weight) =
            (Modes::from_slice(&lane.modes), Modes::new(), Modes::new(), 1);
        for &(mut mode) in self.modes.iter().rev() {
            if mode.stride == 0 {
                places.push(Mode { stride: weight, ..mode });
            }
            weight *= mode.size;
            while mode.stride == 0 && mode.size > 1 {
                let next = left.pop()?;
                let size = next.size.min(mode.size);
                modes.push(Mode { size, ..next });
                if size < next.size {
                    left.push(Mode { size: exact(next.size, size)?, stride: next.stride * size });
                }
                mode.size = exact(mode.size, size)?;
            }
            modes.push(mode);
        }
        left.is_empty()
            .then(|| (Self::new(self.offset, modes.into_iter().rev()), Self::new(0, places.into_iter().rev())))
    }
}

#[inline]
fn exact(dividend: i64, divisor: i64) -> Option<i64> {
    match divisor {
        1 => Some(dividend),
        _ if dividend == divisor => Some(1),
        _ => (divisor > 0 && dividend % divisor == 0).then(|| dividend / divisor),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offsets(layout: &Layout) -> Vec<i64> {
        let extend = |offsets: Vec<i64>, mode: &Mode| {
            offsets.iter().flat_map(|offset| (0..mode.size).map(move |index| offset + index * mode.stride)).collect()
        };
        layout.modes.iter().fold(vec![layout.offset], extend)
    }

    #[test]
    fn a_composition_is_exact_or_refused() {
        let mut state = 1u64;
        let mut below = |limit: i64| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 33) as i64 % limit
        };
        let mut composed = 0;
        for _ in 0..50_000 {
            let [outer, view] =
                [0; 2].map(|_| Layout::new(below(3), [0; 3].map(|_| Mode { size: 1 + below(4), stride: below(9) })));
            let (places, viewed) = (offsets(&outer), offsets(&view));
            if let Some(result) =
                outer.through(&view).filter(|_| places.iter().all(|&place| place < viewed.len() as i64))
            {
                assert_eq!(
                    offsets(&result),
                    places.iter().map(|&place| viewed[place as usize]).collect::<Vec<_>>(),
                    "{outer:?} {view:?}"
                );
                composed += 1;
            }
        }
        assert!(composed > 2000, "{composed}");
    }
}
