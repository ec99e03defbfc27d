//! Kernels that a module carries in the strings of its custom calls.
//!
//! Pallas keeps bytecode there: as it is for Triton and Mosaic GPU, and in base64 inside JSON for TPUs.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use bytes::Bytes;
use hashbrown::HashSet;
use memchr::memmem::Finder;
use unlower_ir::{Module, Symbol};
use unlower_mlir::bytecode::MAGIC;

use super::carve;
use crate::language::Language;
use crate::{Part, Place};

/// The characters that the magic number fixes.
const MAGIC_IN_BASE64: &[u8] = b"TUzvU";
/// No bytecode is shorter.
const SHORTEST: usize = 32;

/// The distinct kernels in `module`, whose number is `host`.
pub(crate) fn kernels(module: &Module, host: usize) -> Vec<Part> {
    let (context, mut found) = (&module.context, Vec::<Bytes>::new());
    let (plain, encoded) = (Finder::new(MAGIC), Finder::new(MAGIC_IN_BASE64));
    for text in
        (0..context.symbol_count()).map(|index| &context[Symbol::new(index)]).filter(|text| text.len() >= SHORTEST)
    {
        if plain.find(text).is_some() {
            found.extend(carved(&Bytes::copy_from_slice(text)));
        }
        let mut rest = text;
        while let Some(start) = encoded.find(rest) {
            let length =
                rest[start..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte)).count();
            found.extend(
                STANDARD_NO_PAD.decode(&rest[start..][..length]).into_iter().flat_map(|bytes| carved(&bytes.into())),
            );
            rest = &rest[start + length..];
        }
    }
    let mut seen = HashSet::new();
    found.retain(|kernel| seen.insert(kernel.clone()));
    found.into_iter().map(|bytes| Part::new(Language::MlirBytecode, Place::Kernel { host, bytes })).collect()
}

fn carved(bytes: &Bytes) -> Vec<Bytes> {
    let slice = |part: Part| if let Place::Bytes(range) = part.place { Some(bytes.slice(range)) } else { None };
    carve::parts(bytes).unwrap_or_default().into_iter().filter_map(slice).collect()
}
