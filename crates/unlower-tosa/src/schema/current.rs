//! TOSA 1.0 and later, with the names that the MLIR dialect has from LLVM 22 on.

use unlower_ir::FloatKind::{BF16, F4E2M1FN, F6E2M3FN, F6E3M2FN, F8E4M3FN, F8E5M2, F8E8M0FNU, F16, F32};

use super::Element::{self, Float, Index, Integer, MxInt8};
use super::Kind::{AddedFlag, Choice, Flag, Graph, Ints, LikeInput, Number, Text, Type};
use super::{Choices, Fields};

/// By `DType`, from 1.
pub(super) const ELEMENTS: &[Element] = &[
    Integer(1),
    Integer(4),
    Integer(8),
    Integer(16),
    Integer(32),
    Integer(48),
    Float(F32),
    Float(F16),
    Float(BF16),
    Index,
    Float(F8E4M3FN),
    Float(F8E5M2),
    Float(F6E2M3FN),
    Float(F6E3M2FN),
    Float(F4E2M1FN),
    Float(F8E8M0FNU),
    Integer(64),
    MxInt8,
];

const NAN_MODE: Choices =
    Choices { mnemonic: Some("nan_mode"), has_default: true, names: &[(1, "PROPAGATE"), (2, "IGNORE")] };
const RESIZE_MODE: Choices = Choices { mnemonic: Some("resize_mode"), has_default: false, names: super::RESIZE_MODES };
const ROUNDING_MODE: Choices = Choices {
    mnemonic: Some("rounding_mode"),
    has_default: false,
    names: &[(1, "SINGLE_ROUND"), (2, "INEXACT_ROUND"), (3, "DOUBLE_ROUND")],
};
const BLOCK_SIZE: Choices =
    Choices { mnemonic: Some("block_size"), has_default: false, names: &[(1, "BLOCK_SIZE_1"), (32, "BLOCK_SIZE_32")] };

const ACCUMULATOR: Fields = &[("acc_type", Type)];
const ASSERTION: Fields = &[("allow_broadcast", Flag)];
const AVERAGE_POOL: Fields = &[("kernel", Ints(64)), ("stride", Ints(64)), ("pad", Ints(64)), ("acc_type", Type)];
const AXIS: Fields = &[("axis", Number(32))];
const AXIS_AND_NAN: Fields = &[("axis", Number(32)), ("nan_mode", Choice(&NAN_MODE))];
const BLOCK: Fields = &[("block_size", Choice(&BLOCK_SIZE))];
const CAST: Fields = &[("input_unsigned", AddedFlag)];
const CLAMP: Fields = &[("min_val", LikeInput), ("max_val", LikeInput), ("nan_mode", Choice(&NAN_MODE))];
const CONVOLUTION: Fields =
    &[("pad", Ints(64)), ("stride", Ints(64)), ("dilation", Ints(64)), ("local_bound", Flag), ("acc_type", Type)];
const CUSTOM: Fields = &[("operator_name", Text), ("domain_name", Text), ("implementation_attrs", Text)];
const FFT: Fields = &[("inverse", Flag), ("local_bound", Flag)];
const MAX_POOL: Fields =
    &[("kernel", Ints(64)), ("stride", Ints(64)), ("pad", Ints(64)), ("nan_mode", Choice(&NAN_MODE))];
const NAN: Fields = &[("nan_mode", Choice(&NAN_MODE))];
const REAL_FFT: Fields = &[("local_bound", Flag)];
const RESCALE: Fields = &[
    ("scale32", Flag),
    ("rounding_mode", Choice(&ROUNDING_MODE)),
    ("per_channel", Flag),
    ("input_unsigned", Flag),
    ("output_unsigned", Flag),
];
const RESIZE: Fields = &[("mode", Choice(&RESIZE_MODE))];
const ROUND: Fields = &[("round", Flag)];
const TRANSPOSE: Fields = &[("perms", Ints(32))];
const TRANSPOSED_CONVOLUTION: Fields =
    &[("out_pad", Ints(64)), ("stride", Ints(64)), ("local_bound", Flag), ("acc_type", Type)];
const TWO_GRAPHS: Fields = &[("", Graph), ("", Graph)];

/// By `Op`, from 1. Each has a table of its own in the `Attribute` union, under the same number.
pub(super) const OPERATORS: &[(&str, Fields)] = &[
    ("argmax", AXIS_AND_NAN),
    ("avg_pool2d", AVERAGE_POOL),
    ("conv2d", CONVOLUTION),
    ("conv3d", CONVOLUTION),
    ("depthwise_conv2d", CONVOLUTION),
    ("fft2d", FFT),
    ("matmul", &[]),
    ("max_pool2d", MAX_POOL),
    ("rfft2d", REAL_FFT),
    ("transpose_conv2d", TRANSPOSED_CONVOLUTION),
    ("clamp", CLAMP),
    ("erf", &[]),
    ("sigmoid", &[]),
    ("tanh", &[]),
    ("add", &[]),
    ("arithmetic_right_shift", ROUND),
    ("bitwise_and", &[]),
    ("bitwise_or", &[]),
    ("bitwise_xor", &[]),
    ("intdiv", &[]),
    ("logical_and", &[]),
    ("logical_left_shift", &[]),
    ("logical_right_shift", &[]),
    ("logical_or", &[]),
    ("logical_xor", &[]),
    ("maximum", NAN),
    ("minimum", NAN),
    ("mul", &[]),
    ("pow", &[]),
    ("sub", &[]),
    ("table", &[]),
    ("abs", &[]),
    ("bitwise_not", &[]),
    ("ceil", &[]),
    ("clz", &[]),
    ("cos", &[]),
    ("exp", &[]),
    ("floor", &[]),
    ("log", &[]),
    ("logical_not", &[]),
    ("negate", &[]),
    ("reciprocal", &[]),
    ("rsqrt", &[]),
    ("sin", &[]),
    ("select", &[]),
    ("equal", &[]),
    ("greater", &[]),
    ("greater_equal", &[]),
    ("reduce_all", AXIS),
    ("reduce_any", AXIS),
    ("reduce_max", AXIS_AND_NAN),
    ("reduce_min", AXIS_AND_NAN),
    ("reduce_product", AXIS),
    ("reduce_sum", AXIS),
    ("concat", AXIS),
    ("pad", &[]),
    ("reshape", &[]),
    ("reverse", AXIS),
    ("slice", &[]),
    ("tile", &[]),
    ("transpose", TRANSPOSE),
    ("gather", &[]),
    ("scatter", &[]),
    ("resize", RESIZE),
    ("cast", CAST),
    ("rescale", RESCALE),
    ("const", &[]),
    ("identity", &[]),
    ("custom", CUSTOM),
    ("cond_if", TWO_GRAPHS),
    ("while_loop", TWO_GRAPHS),
    ("variable", &[]),
    ("variable_write", &[]),
    ("variable_read", &[]),
    ("const_shape", &[]),
    ("matmul_t_block_scaled", BLOCK),
    ("cast_from_block_scaled", BLOCK),
    ("cast_to_block_scaled", BLOCK),
    ("dim", AXIS),
    ("concat_shape", &[]),
    ("add_shape", &[]),
    ("sub_shape", &[]),
    ("mul_shape", &[]),
    ("slice_shape", &[]),
    ("exp2_shape", &[]),
    ("log2_ceil_shape", &[]),
    ("log2_floor_shape", &[]),
    ("max_shape", &[]),
    ("min_shape", &[]),
    ("mod_shape", &[]),
    ("div_ceil_shape", &[]),
    ("div_floor_shape", &[]),
    ("assert_equal_shape", ASSERTION),
    ("conv2d_block_scaled", BLOCK),
    ("max_pool2d_adaptive", NAN),
    ("avg_pool2d_adaptive", ACCUMULATOR),
    ("reshape_block_scaled", BLOCK),
    ("row_gather_block_scaled", BLOCK),
    ("row_gather", &[]),
    ("matmul_t", &[]),
    ("argmin", AXIS_AND_NAN),
];
