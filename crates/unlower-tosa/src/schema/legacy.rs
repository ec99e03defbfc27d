//! TOSA 0.70 and 0.80, with the names that the MLIR dialect has in LLVM 19.

use unlower_ir::FloatKind::{F16, F32};

use super::Element::{self, Float, Index, Integer, Unsigned, WideBfloat};
use super::Kind::{
    AddedFlag, Choice, Flag, Graph, Ints, Number, Padding, Permutation, Shorts, Single, Skipped, Table, Text, Type,
    ZeroPoints,
};
use super::{Choices, Fields, Kind};

/// By `DType`, from 1.
pub(super) const ELEMENTS: &[Element] = &[
    Integer(1),
    Unsigned(8),
    Integer(4),
    Integer(8),
    Integer(16),
    Integer(32),
    Integer(48),
    Float(F32),
    Unsigned(16),
    Float(F16),
    WideBfloat,
    Index,
];

/// A table of the `Attribute` union, with its number there.
type Member = (u8, Fields);

const RESIZE_MODE: Choices = Choices { mnemonic: None, has_default: false, names: super::RESIZE_MODES };
const SKIPPED: (&str, Kind) = ("", Skipped);
const CONVOLUTION_ZEROS: (&str, Kind) = ("quantization_info", ZeroPoints("conv_quant", ["input_zp", "weight_zp"]));
const UNARY_ZEROS: (&str, Kind) = ("quantization_info", ZeroPoints("unary_quant", ["input_zp", "output_zp"]));

const NONE: Member = (0, &[]);
const AVERAGE_POOL: Member =
    (1, &[("pad", Ints(64)), ("kernel", Ints(64)), ("stride", Ints(64)), UNARY_ZEROS, SKIPPED, ("acc_type", Type)]);
const MAX_POOL: Member =
    (1, &[("pad", Ints(64)), ("kernel", Ints(64)), ("stride", Ints(64)), SKIPPED, SKIPPED, SKIPPED]);
const CONVOLUTION: Member = (
    2,
    &[
        ("pad", Ints(64)),
        ("stride", Ints(64)),
        ("dilation", Ints(64)),
        CONVOLUTION_ZEROS,
        SKIPPED,
        ("local_bound", AddedFlag),
    ],
);
const TRANSPOSED_CONVOLUTION: Member = (
    3,
    &[
        ("out_pad", Ints(64)),
        ("stride", Ints(64)),
        ("out_shape", Ints(64)),
        CONVOLUTION_ZEROS,
        SKIPPED,
        ("local_bound", AddedFlag),
    ],
);
const PAD: Member = (4, &[("", Padding), SKIPPED, SKIPPED]);
const AXIS: Member = (5, &[("axis", Number(32))]);
const RESHAPE: Member = (6, &[("new_shape", Ints(64))]);
const SLICE: Member = (7, &[("start", Ints(64)), ("size", Ints(64))]);
const TILE: Member = (8, &[("multiples", Ints(64))]);
const RESIZE: Member =
    (9, &[("scale", Shorts), ("offset", Shorts), ("border", Shorts), ("mode", Choice(&RESIZE_MODE))]);
const CLAMP: Member = (10, &[("min_int", Number(64)), ("max_int", Number(64)), ("min_fp", Single), ("max_fp", Single)]);
const RESCALE: Member = (
    11,
    &[
        ("input_zp", Number(32)),
        ("output_zp", Number(32)),
        ("multiplier", Ints(32)),
        ("shift", Ints(8)),
        ("scale32", Flag),
        ("double_round", Flag),
        ("per_channel", Flag),
        ("input_unsigned", AddedFlag),
        ("output_unsigned", AddedFlag),
    ],
);
const MUL: Member = (12, &[("shift", Number(8))]);
const ROUND: Member = (13, &[("round", Flag)]);
const COND_IF: Member = (14, &[("", Graph), ("", Graph)]);
const WHILE_LOOP: Member = (15, &[("", Graph), ("", Graph)]);
const TRANSPOSE: Member = (16, &[("", Permutation)]);
const TABLE: Member = (17, &[("", Table)]);
const MATMUL: Member = (18, &[("quantization_info", ZeroPoints("matmul_quant", ["a_zp", "b_zp"])), SKIPPED]);
const FULLY_CONNECTED: Member = (19, &[CONVOLUTION_ZEROS, SKIPPED]);
const NEGATE: Member = (20, &[UNARY_ZEROS, SKIPPED]);
const CUSTOM: Member = (21, &[("operator_name", Text), ("domain_name", Text), ("implementation_attrs", Text)]);
const FFT: Member = (22, &[("inverse", Flag), ("local_bound", AddedFlag)]);
const REAL_FFT: Member = (23, &[("local_bound", AddedFlag)]);

/// By `Op`, from 1.
pub(super) const OPERATORS: &[(&str, Member)] = &[
    ("argmax", AXIS),
    ("avg_pool2d", AVERAGE_POOL),
    ("conv2d", CONVOLUTION),
    ("conv3d", CONVOLUTION),
    ("depthwise_conv2d", CONVOLUTION),
    ("fully_connected", FULLY_CONNECTED),
    ("matmul", MATMUL),
    ("max_pool2d", MAX_POOL),
    ("transpose_conv2d", TRANSPOSED_CONVOLUTION),
    ("clamp", CLAMP),
    ("reserved", NONE),
    ("sigmoid", NONE),
    ("tanh", NONE),
    ("add", NONE),
    ("arithmetic_right_shift", ROUND),
    ("bitwise_and", NONE),
    ("bitwise_or", NONE),
    ("bitwise_xor", NONE),
    ("int_div", NONE),
    ("logical_and", NONE),
    ("logical_left_shift", NONE),
    ("logical_right_shift", NONE),
    ("logical_or", NONE),
    ("logical_xor", NONE),
    ("maximum", NONE),
    ("minimum", NONE),
    ("mul", MUL),
    ("pow", NONE),
    ("sub", NONE),
    ("table", TABLE),
    ("abs", NONE),
    ("bitwise_not", NONE),
    ("ceil", NONE),
    ("clz", NONE),
    ("exp", NONE),
    ("floor", NONE),
    ("log", NONE),
    ("logical_not", NONE),
    ("negate", NEGATE),
    ("reciprocal", NONE),
    ("rsqrt", NONE),
    ("select", NONE),
    ("equal", NONE),
    ("greater", NONE),
    ("greater_equal", NONE),
    ("reduce_any", AXIS),
    ("reduce_all", AXIS),
    ("reduce_max", AXIS),
    ("reduce_min", AXIS),
    ("reduce_prod", AXIS),
    ("reduce_sum", AXIS),
    ("concat", AXIS),
    ("pad", PAD),
    ("reshape", RESHAPE),
    ("reverse", AXIS),
    ("slice", SLICE),
    ("tile", TILE),
    ("transpose", TRANSPOSE),
    ("gather", NONE),
    ("scatter", NONE),
    ("resize", RESIZE),
    ("cast", NONE),
    ("rescale", RESCALE),
    ("const", NONE),
    ("identity", NONE),
    ("custom", CUSTOM),
    ("cond_if", COND_IF),
    ("while_loop", WHILE_LOOP),
    ("fft2d", FFT),
    ("rfft2d", REAL_FFT),
    ("erf", NONE),
    ("dim", AXIS),
];
