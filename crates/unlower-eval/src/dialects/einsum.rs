//! Einstein summation, which several dialects have.

use unlower_tensor::{Binary, Error, Result, Shape, Value, ensure, row_major_strides};

/// A tensor with a label for each axis: a letter, or for an axis of the ellipsis, how far it is from the last one.
struct Labeled<'t> {
    value: Value<'t>,
    labels: Vec<u8>,
}

const FIRST_LETTER: u8 = b'A';

/// `hidden` gives the number of axes in the ellipsis from the number of letters.
fn labels(term: &str, hidden: impl FnOnce(usize) -> usize) -> Result<Vec<u8>> {
    let (before, after, hidden) = match term.split_once("...") {
        Some((before, after)) => (before, after, hidden(term.len() - 3)),
        None => (term, "", 0),
    };
    let are_letters = before.bytes().chain(after.bytes()).all(|label| label.is_ascii_alphabetic());
    ensure(are_letters && term.len() <= 64, "the equation is malformed")?;
    Ok(before.bytes().chain((0..hidden as u8).rev()).chain(after.bytes()).collect())
}

impl<'t> Labeled<'t> {
    /// Takes the diagonal where a label is repeated.
    fn new(value: &Value<'t>, term: &str) -> Result<Self> {
        let all = labels(term, |letters| value.rank().saturating_sub(letters))?;
        ensure(all.len() == value.rank(), "a term does not have its operand's rank")?;
        let mut axes: Vec<(u8, usize, i64)> = Vec::new();
        for ((label, &size), stride) in all.into_iter().zip(value.shape()).zip(row_major_strides(value.shape())) {
            match axes.iter_mut().find(|axis| axis.0 == label) {
                Some(axis) => ensure(axis.1 == size, "a diagonal is not square").map(|()| axis.2 += stride)?,
                None => axes.push((label, size, stride)),
            }
        }
        let (shape, strides): (Shape, Vec<i64>) = axes.iter().map(|axis| (axis.1, axis.2)).unzip();
        Ok(Self { value: value.view(&shape, 0, &strides)?, labels: axes.iter().map(|axis| axis.0).collect() })
    }

    fn axis(&self, label: u8) -> Option<usize> {
        self.labels.iter().position(|&own| own == label)
    }

    fn axes(&self, labels: &[u8]) -> Shape {
        labels.iter().filter_map(|&label| self.axis(label)).collect()
    }

    fn size(&self, label: u8) -> Option<usize> {
        self.value.size(self.axis(label)?).ok()
    }

    /// Sums over the other axes.
    fn keep(&self, is_kept: impl Fn(u8) -> bool) -> Result<Self> {
        let (labels, summed): (Vec<u8>, Vec<u8>) = self.labels.iter().partition(|&&label| is_kept(label));
        Ok(Self { value: self.value.reduce(Binary::Add, &self.axes(&summed))?, labels })
    }

    /// With each axis of size 1 as long as that of `other`.
    fn matching(&self, other: &Self) -> Result<Value<'t>> {
        let size = |(&label, &size): (&u8, &usize)| if size == 1 { other.size(label).unwrap_or(1) } else { size };
        self.value.broadcast_to(&self.labels.iter().zip(self.value.shape()).map(size).collect::<Shape>())
    }

    fn times(&self, other: &Self, is_needed: impl Fn(u8) -> bool) -> Result<Self> {
        let left = self.keep(|label| is_needed(label) || other.axis(label).is_some())?;
        let right = other.keep(|label| is_needed(label) || self.axis(label).is_some())?;
        let (shared, own): (Vec<u8>, Vec<u8>) = left.labels.iter().partition(|&&label| right.axis(label).is_some());
        let (batch, summed): (Vec<u8>, Vec<u8>) = shared.iter().partition(|&&label| is_needed(label));
        let value = left.matching(&right)?.contract(
            &right.matching(&left)?,
            [&left.axes(&batch), &right.axes(&batch)],
            [&left.axes(&summed), &right.axes(&summed)],
            left.value.dtype(),
        )?;
        let others = right.labels.iter().copied().filter(|label| !shared.contains(label));
        Ok(Self { value, labels: batch.into_iter().chain(own).chain(others).collect() })
    }
}

/// As NumPy's, two operands at a time from the left.
pub(super) fn einsum<'t>(equation: &str, operands: &[Value<'t>]) -> Result<Value<'t>> {
    ensure(equation.len() <= 4096 && operands.len() <= 64, "the equation is too long")?;
    let equation = equation.replace(' ', "");
    let (inputs, output) = equation.split_once("->").map_or((&*equation, None), |(terms, last)| (terms, Some(last)));
    ensure(inputs.split(',').count() == operands.len(), "the equation does not have a term for each operand")?;
    let terms: Vec<_> =
        operands.iter().zip(inputs.split(',')).map(|(x, term)| Labeled::new(x, term)).collect::<Result<_>>()?;
    let in_ellipsis = |term: &Labeled<'t>| term.labels.iter().filter(|&&label| label < FIRST_LETTER).count();
    let hidden = terms.iter().map(in_ellipsis).max().unwrap_or(0);
    let is_once = |&letter: &u8| inputs.bytes().filter(|&label| label == letter).count() == 1;
    let output = match output {
        Some(term) => labels(term, |_| hidden)?,
        None => (0..hidden as u8).rev().chain((FIRST_LETTER..=b'z').filter(is_once)).collect(),
    };
    let mut rest = terms.into_iter();
    let mut product = rest.next().ok_or(Error::invalid("it has no operand"))?;
    while let Some(next) = rest.next() {
        let is_later = |label| rest.as_slice().iter().any(|term| term.axis(label).is_some());
        product = product.times(&next, |label| output.contains(&label) || is_later(label))?;
    }
    let product = product.keep(|label| output.contains(&label))?;
    ensure(product.labels.len() == output.len(), "the result has a label that no operand has")?;
    product.value.transpose(&product.axes(&output))
}
