//! Explains addresses as an affine function of the digits of a place.

use crate::limits::FITTING_CHOICES;

/// No tensor has addresses this far apart, and sums of many such distances do not overflow.
const FARTHEST: u64 = 1 << 48;

/// One digit of a place: `place / weight % size`. Each step of it moves `stride` on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mode {
    pub weight: u64,
    pub size: u64,
    pub stride: i64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Affine {
    pub offset: i64,
    /// The least significant first.
    pub modes: Vec<Mode>,
}

impl Affine {
    pub fn at(&self, place: u64) -> i64 {
        self.offset + self.modes.iter().map(|mode| (place / mode.weight % mode.size) as i64 * mode.stride).sum::<i64>()
    }
}

pub(crate) fn divisors(number: u64) -> Vec<u64> {
    let small: Vec<u64> = (1..=number.isqrt()).filter(|divisor| number.is_multiple_of(*divisor)).collect();
    let large = small.iter().rev().map(|divisor| number / divisor).filter(|&other| other > number.isqrt());
    small.iter().copied().chain(large).collect()
}

pub(crate) fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// `samples` are places with their addresses, by rising place; they need not be all. A digit starts at each of
/// `cuts`, which rise to the number of places. Digits are as long as they can be.
pub(crate) fn fit(samples: &[(u64, i64)], cuts: &[u64]) -> Option<Affine> {
    let mut affine = digits_from(samples, 1, cuts, 0, &mut { FITTING_CHOICES })?;
    affine.modes.reverse();
    Some(affine)
}

/// The samples' places are in units of `weight`. `carried` is the stride that would continue the last digit.
fn digits_from(samples: &[(u64, i64)], weight: u64, cuts: &[u64], carried: i64, choices: &mut u32) -> Option<Affine> {
    let Some(cut) = cuts.iter().find(|&&cut| cut > weight) else {
        return Some(Affine { offset: samples.first()?.1, modes: Vec::new() });
    };
    for size in divisors(cut / weight).into_iter().skip(1).rev() {
        let Ok(seen) = stride_within(samples, size) else { continue };
        let guesses = if carried == 0 { &[0][..] } else { &[carried, 0] };
        for &stride in seen.as_ref().map_or(guesses, std::slice::from_ref) {
            *choices = choices.checked_sub(1)?;
            let Some(next) = stride.checked_mul(size as i64).filter(|next| next.unsigned_abs() <= FARTHEST) else {
                continue;
            };
            let mut rest: Vec<_> = samples
                .iter()
                .map(|&(place, address)| (place / size, address - (place % size) as i64 * stride))
                .collect();
            rest.dedup();
            if let Some(mut affine) = digits_from(&rest, weight * size, cuts, next, choices) {
                affine.modes.push(Mode { weight, size, stride });
                return Some(affine);
            }
        }
    }
    None
}

/// The one stride within blocks of `size` places; `None` if no block has two samples.
fn stride_within(samples: &[(u64, i64)], size: u64) -> Result<Option<i64>, ()> {
    let mut stride = None;
    for pair in samples.windows(2).filter(|pair| pair[0].0 / size == pair[1].0 / size) {
        let (steps, distance) = ((pair[1].0 - pair[0].0) as i64, pair[1].1 - pair[0].1);
        if stride.get_or_insert(distance.checked_div(steps).ok_or(())?).checked_mul(steps) != Some(distance) {
            return Err(());
        }
    }
    Ok(stride)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tiles_of_a_transpose_give_the_whole_of_it() {
        let address = |place: u64| (place % 96 * 700 + place / 96 % 700 + place / 67_200 * 67_200) as i64 + 5;
        let tile = |corner: u64| (0..64).map(move |index| corner + index / 8 * 96 + index % 8);
        let samples: Vec<_> =
            [0, 8, 30_000, 70_000, 200_000].into_iter().flat_map(tile).map(|place| (place, address(place))).collect();
        let mut samples = samples;
        samples.sort_unstable();
        let affine = fit(&samples, &[3 * 67_200]).unwrap();
        assert!((0..3 * 67_200).all(|place| affine.at(place) == address(place)), "{affine:?}");
    }

    #[test]
    fn samples_that_would_need_huge_strides_are_refused() {
        let last = (1 << 36) - 1;
        assert_eq!(fit(&[(0, 7), (last - 1, 0), (last, 1 << 32)], &[1 << 18, 1 << 36]), None);
    }

    #[test]
    fn a_rotation_is_refused() {
        let samples: Vec<_> = (0..12).map(|place| (place, (place as i64 + 1) % 12)).collect();
        assert_eq!(fit(&samples, &[12]), None);
    }
}
