//! A convolution's dimension numbers, and their spelling: `[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]`.

use unlower_ir::{AttrId, Context};

use crate::print::listed;

const MOST_UNUSED: usize = 16;

/// For the input, the kernel and the output: the letters of the two dimensions that are not spatial.
pub(crate) const LETTERS: [[&str; 2]; 3] = [["b", "f"], ["i", "o"], ["b", "f"]];

/// Spells the nine fields of the record; `None` if two of a tensor's dimensions are one.
pub(crate) fn layout_text(context: &Context, fields: &[AttrId]) -> Option<String> {
    let mut tensors = fields.chunks_exact(3).zip(LETTERS).map(|(fields, letters)| {
        let spatial = context.as_integers(fields[2])?;
        let lettered = [context.as_integer(fields[0])?, context.as_integer(fields[1])?];
        // MHLO allows dimensions that are neither spatial nor lettered.
        let (count, last) = (2 + spatial.len(), *spatial.iter().chain(&lettered).max()?);
        let mut labels = vec![None; usize::try_from(last).ok().filter(|&last| last < count + MOST_UNUSED)? + 1];
        let numbered = (0..).map(|index: usize| index.to_string()).zip(spatial);
        for (label, dimension) in letters.map(String::from).into_iter().zip(lettered).chain(numbered) {
            labels.get_mut(usize::try_from(dimension).ok()?)?.replace(label).is_none().then_some(())?;
        }
        Some(listed(labels.iter().map(|label| label.as_deref().unwrap_or("?"))))
    });
    Some(format!("[{}]x[{}]->[{}]", tensors.next()??, tensors.next()??, tensors.next()??))
}
