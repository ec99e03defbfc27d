//! The opcodes of XLA, present and past.

/// Their result has the shape of their first operand.
const SHAPE_KEEPING: &str = "acos acosh add add-dependency and asin asinh atan2 atanh batch-norm-inference cbrt ceil \
    cholesky collective-broadcast copy cosh cosine count-leading-zeros divide domain dynamic-update-slice erf \
    exponential exponential-minus-one exp2 floor fma log log-plus-one log2 logistic maximum minimum mulhi multiply \
    negate not opt-barrier or popcnt power reduce-precision remainder reverse round-nearest-afz round-nearest-even \
    rsqrt select-and-scatter shift-left shift-right-arithmetic shift-right-logical shuffle sign sine sinh sqrt \
    subtract tan tanh while xor";

const OTHERS: &str = "abs after-all all-gather all-gather-done all-gather-start all-reduce all-reduce-done \
    all-reduce-start all-to-all async-done async-start async-update batch-norm-grad batch-norm-training bitcast \
    bitcast-convert broadcast call clamp collective-permute collective-permute-done collective-permute-start \
    collective-reduce compare complex concatenate conditional constant convert convolution copy-done copy-start \
    custom-call dot dot-general dynamic-reshape dynamic-slice fft fusion gather get-dimension-size get-tuple-element \
    imag infeed iota is-finite map outfeed pad parameter partition-id ragged-all-to-all ragged-dot real recv \
    recv-done reduce reduce-scatter reduce-window replica-id reshape rng rng-bit-generator rng-get-and-update-state \
    scaled-dot scan scatter select send send-done set-dimension-size slice sort stochastic-convert topk trace \
    transpose triangular-solve tuple tuple-select";

/// Whether `word` is one of `words`, which have a space between them.
pub(crate) fn is_among(word: &[u8], words: &str) -> bool {
    words.split(' ').any(|known| known.as_bytes() == word)
}

pub(crate) fn keeps_shape(opcode: &[u8]) -> bool {
    is_among(opcode, SHAPE_KEEPING)
}

pub(crate) fn is_known(opcode: &[u8]) -> bool {
    keeps_shape(opcode) || is_among(opcode, OTHERS)
}

/// For a short form such as `reduce-scatter-start`: the real opcode, and the one that it runs asynchronously.
pub(crate) fn asynchronous(opcode: &[u8]) -> Option<(&'static str, &[u8])> {
    let wrapped = |real: &'static str| Some((real, opcode.strip_suffix(&real.as_bytes()["async".len()..])?));
    let found = ["async-start", "async-update", "async-done"].into_iter().find_map(wrapped);
    found.filter(|&(_, wrapped)| is_known(wrapped) && !is_known(opcode))
}
