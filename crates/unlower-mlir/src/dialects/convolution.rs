//! A convolution's dimension numbers, and their spelling: `[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]`.

use unlower_ir::{AttrId, Context};

/// For the input, the kernel and the output: the letters of the two dimensions that are not spatial.
pub(crate) const LETTERS: [[&str; 2]; 3] = [["b", "f"], ["i", "o"], ["b", "f"]];

/// Spells the nine fields of the record; `None` unless each tensor's dimensions are a permutation.
pub(crate) fn layout_text(context: &Context, fields: &[AttrId]) -> Option<String> {
    let mut tensors = fields.chunks_exact(3).zip(LETTERS).map(|(fields, letters)| {
        let spatial = context.as_integers(fields[2])?;
        let lettered = [context.as_integer(fields[0])?, context.as_integer(fields[1])?];
        let mut labels = vec![None; 2 + spatial.len()];
        let numbered = (0..).map(|index: usize| index.to_string()).zip(spatial);
        for (label, dimension) in letters.map(String::from).into_iter().zip(lettered).chain(numbered) {
            *labels.get_mut(usize::try_from(dimension).ok()?)? = Some(label);
        }
        Some(labels.into_iter().collect::<Option<Vec<_>>>()?.join(", "))
    });
    Some(format!("[{}]x[{}]->[{}]", tensors.next()??, tensors.next()??, tensors.next()??))
}
