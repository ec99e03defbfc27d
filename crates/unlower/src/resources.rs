//! Constants whose data is kept beside the ops.

use unlower_ir::{Blob, Context, Dense, TypeId};

/// `blob` as the elements of the plain type `ty`, if its size fits.
pub(crate) fn as_dense(context: &Context, ty: TypeId, blob: &Blob) -> Option<Dense> {
    let ((scalar, is_complex), count) = context.element_kind(ty).zip(context[ty].element_count())?;
    Dense::new(ty, scalar, is_complex, count, blob.clone()).filter(|_| blob.len() as u64 >= count)
}
