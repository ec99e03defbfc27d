"""Each elementwise op in each element type, on ordinary values and on those at the edges."""

import numpy as np
from hlo_forms import BOOL, FLOATS, INTEGERS, compile_and_run, edges, interpret, module, one_op, sample, tensor

ROUNDINGS = ["abs", "negate", "sign", "floor", "ceil", "round_nearest_even", "round_nearest_afz"]
FUNCTIONS = ["cbrt", "exponential", "exponential_minus_one", "logistic", "sine", "cosine", "tan", "tanh"]
OF_POSITIVE = ["sqrt", "rsqrt", "log", "log_plus_one"]
CHLO = ["asin", "acos", "atan", "sinh", "cosh", "asinh", "atanh", "erf", "erfc", "square"]
ARITHMETIC = ["add", "subtract", "multiply", "divide", "remainder", "maximum", "minimum"]
BITWISE = ["and", "or", "xor"]
SHIFTS = ["shift_left", "shift_right_arithmetic", "shift_right_logical"]


def check(name, dtype, ops, arity, low=-2, high=2, is_interpreted=True):
    """`ops` are triples of a name, attributes and the result's element type. One module has them all."""
    extreme = [grid.ravel() for grid in np.meshgrid(*[edges(dtype)] * arity)]
    if arity == 1:
        extreme = [np.resize(extreme[0], 256)]
    if name == "power" and dtype in INTEGERS:
        # XLA reads only six bits of an exponent.
        extreme[1] = np.minimum(extreme[1], 63)
    count = extreme[0].size
    ordinary = [sample(dtype, count, low=low, high=high) for _ in range(arity)]
    results = [tensor(result, count) for _, _, result in ops]
    operands, types = ", ".join(["%a", "%b", "%c"][:arity]), ", ".join([tensor(dtype, count)] * arity)
    lines = [
        f'%r{index} = "{op}"({operands}) {{{attributes}}} : ({types}) -> {result}'
        for index, ((op, attributes, _), result) in enumerate(zip(ops, results, strict=False))
    ]
    text = module(ordinary, results, "\n".join(lines)).replace("%r#", "%r")
    compile_and_run(f"{name}.{dtype}", text, ordinary, extreme)
    if is_interpreted:
        interpret(f"{name}.{dtype}", text, ordinary)
        interpret(f"{name}.{dtype}.edge", text, extreme)


def plain(names, dtype, dialect="stablehlo"):
    return [(f"{dialect}.{name}", "", dtype) for name in names]


def comparisons(order=""):
    direction = "comparison_direction = #stablehlo<comparison_direction {}>"
    return [("stablehlo.compare", direction.format(name) + order, BOOL) for name in ["EQ", "NE", "LT", "LE", "GT", "GE"]]


for dtype in FLOATS:
    check("roundings", dtype, plain(ROUNDINGS, dtype) + plain(["is_finite"], BOOL), 1)
    # The interpreter's `logistic` overflows on the way.
    check("functions", dtype, plain(FUNCTIONS, dtype), 1, is_interpreted=dtype != FLOATS[4])
    check("of_positive", dtype, plain(OF_POSITIVE, dtype), 1, low=0.1, high=9)
    check("arithmetic", dtype, plain([*ARITHMETIC, "atan2"], dtype) + comparisons(), 2)
    check("power", dtype, plain(["power"], dtype), 2, low=0.1)
    total = comparisons(", compare_type = #stablehlo<comparison_type TOTALORDER>")
    check("total_order", dtype, total, 2, is_interpreted=False)
for dtype in FLOATS[:4]:
    tests = plain(["is_inf", "is_pos_inf", "is_neg_inf"], BOOL, "chlo")
    check("chlo", dtype, plain(CHLO, dtype, "chlo") + tests, 1, low=-0.9, high=0.9, is_interpreted=False)
    check("acosh", dtype, plain(["acosh"], dtype, "chlo"), 1, low=1.1, high=9, is_interpreted=False)
    formats = [(8, 7), (5, 10), (4, 3), (5, 2), (2, 1), (11, 52), (8, 20)]
    reductions = [f"exponent_bits = {bits[0]} : i32, mantissa_bits = {bits[1]} : i32" for bits in formats]
    check("reduce_precision", dtype, [("stablehlo.reduce_precision", bits, dtype) for bits in reductions], 1)
for dtype in INTEGERS:
    signed = ["abs", "sign"] if dtype.kind == "i" else []
    check("unary", dtype, plain([*signed, "negate", "not", "popcnt", "count_leading_zeros"], dtype), 1)
    names = [name for name in ARITHMETIC if name not in ("divide", "remainder")] + BITWISE + SHIFTS
    check("binary", dtype, plain(names, dtype) + comparisons(), 2)
    check("division", dtype, plain(["divide", "remainder"], dtype), 2, low=1, high=9, is_interpreted=False)
    check("power", dtype, plain(["power"], dtype), 2, low=0, is_interpreted=False)
check("unary", BOOL, plain(["not"], BOOL), 1)
check("binary", BOOL, plain([*BITWISE, "add", "multiply", "maximum", "minimum"], BOOL) + comparisons(), 2)

ALL = [*FLOATS, *INTEGERS, BOOL]
for dtype in ALL:
    check("convert", dtype, [("stablehlo.convert", "", other) for other in ALL], 1, low=0, is_interpreted=False)
for dtype in [FLOATS[0], INTEGERS[0], INTEGERS[-1]]:
    check("clamp", dtype, plain(["clamp"], dtype), 3)
for source, target in [["f4", "u4"], ["f4", "u1"], ["i8", "i2"], ["f2", "u8"], ["u1", "f2"]]:
    source, target = np.dtype(source), np.dtype(target)
    x = sample(source, 3, *[target.itemsize // source.itemsize] * (target.itemsize > source.itemsize), low=0)
    shape = [3, *[source.itemsize // target.itemsize] * (target.itemsize < source.itemsize)]
    text = one_op("stablehlo.bitcast_convert", [x], [tensor(target, *shape)])
    compile_and_run(f"bitcast.{source}.{target}", text, [x])
