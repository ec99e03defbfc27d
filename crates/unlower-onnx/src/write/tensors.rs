//! A constant as a `TensorProto` or a `SparseTensorProto`.

use std::io;

use unlower_decode::excerpt;
use unlower_ir::{AttrId, Attribute, Context, TypeId};

use super::encoded::{Encoded, check_size};
use super::{refusal, types};
use crate::elements;
use crate::schema::{sparse, tensor};

/// `message` may have the tensor's name and description.
pub(super) fn dense<'m>(context: &'m Context, value: AttrId, mut message: Encoded<'m>) -> io::Result<Encoded<'m>> {
    let ty = context.plain(value).ty().unwrap_or(TypeId::UNKNOWN);
    context[ty].shape().into_iter().flatten().for_each(|&size| message.integer(tensor::DIMS, size));
    match context.plain(value) {
        Attribute::Dense(dense) => {
            message.integer(tensor::DATA_TYPE, types::element(context, context[ty].element().unwrap_or(ty))?);
            message.raw_data(tensor::RAW_DATA, dense)?;
        }
        Attribute::DenseStrings { strings, .. } => {
            let count = context[ty].element_count().unwrap_or(u64::MAX);
            if let [repeated] = **strings {
                check_size(count.saturating_mul(context[repeated].len() as u64 + 2))?;
            }
            message.integer(tensor::DATA_TYPE, elements::STRING);
            for &string in strings.iter().cycle().take(count as usize) {
                message.text(tensor::STRING_DATA, &context[string])?;
            }
        }
        Attribute::Resource { name, .. } => {
            return Err(refusal(format!("the data of a tensor is not at hand: `{}`", excerpt(&context[*name]))));
        }
        _ => return Err(refusal("a tensor's data was not read, or is of a kind that ONNX does not have")),
    }
    Ok(message)
}

/// `described` is as for [`dense`].
pub(super) fn sparse<'m>(context: &'m Context, value: AttrId, described: Encoded<'m>) -> io::Result<Encoded<'m>> {
    let &Attribute::Sparse { ty, indices, values } = context.plain(value) else {
        return Err(refusal("a list mixes sparse tensors with other values"));
    };
    let mut message = Encoded::default();
    message.message(sparse::VALUES, dense(context, values, described)?)?;
    message.message(sparse::INDICES, dense(context, indices, Encoded::default())?)?;
    context[ty].shape().into_iter().flatten().for_each(|&size| message.integer(sparse::DIMS, size));
    Ok(message)
}
