//! Constants whose data is kept beside the ops.

use unlower_ir::{Blob, Context, Dense, Module, ResourceValue, Symbol, TypeId};

/// Those of the dialects, with their names. A tool's are no constants.
pub(crate) fn blobs(module: &Module) -> impl Iterator<Item = (Symbol, &Blob)> + Clone {
    module.resources.iter().filter_map(|resource| match &resource.value {
        ResourceValue::Blob { data, .. } if !resource.is_external => Some((resource.name, data)),
        _ => None,
    })
}

/// `blob` as the elements of the plain type `ty`, if its size fits.
pub(crate) fn as_dense(context: &Context, ty: TypeId, blob: &Blob) -> Option<Dense> {
    let ((scalar, is_complex), count) = context.element_kind(ty).zip(context[ty].element_count())?;
    Dense::new(ty, scalar, is_complex, count, blob.clone()).filter(|_| blob.len() as u64 >= count)
}
