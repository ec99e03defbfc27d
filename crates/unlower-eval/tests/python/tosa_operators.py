"""Each TOSA operator in the forms of LLVM 16, 19 and 22, with the results of that version's own lowering."""

import re

import cases
import numpy as np
from mlir_runner import TOSA_TO_LINALG, dense, optimised, run, tensor_type

RANDOM = np.random.default_rng(0)


def floats(*shape):
    return RANDOM.normal(size=shape).astype("float32")


def ints(width, *shape, limit=None):
    limit = limit or 2 ** (width - 1)
    return RANDOM.integers(-limit, limit, shape).astype(f"int{width}")


def array(*numbers, of="i64"):
    return f"array<{of}: {', '.join(map(str, numbers))}>"


class Operators:
    """An operand is an array for an input, a tuple for a shape, or a list with one array for a constant."""

    def __init__(self, version):
        self.version, self.is_new, self.cases = version, version > 20, []

    def add(self, op, operands, result, regions="", **attributes):
        """`result` is a type without `tensor<>`, or an array of that type."""
        name, inputs, lines, values = f"%v{len(self.cases)}", {}, [], {}
        for index, operand in enumerate(operands):
            value = f"{name}_{index}"
            if isinstance(operand, tuple):
                values[value], data = f"!tosa.shape<{len(operand)}>", f"dense<{list(operand)}> : tensor<{len(operand)}xindex>"
                lines.append(f"{value} = tosa.const_shape {{values = {data}}} : () -> {values[value]}")
            elif isinstance(operand, list):
                values[value], key = tensor_type(operand[0]), "values" if self.is_new else "value"
                lines.append(
                    f'{value} = "tosa.const"() {{{key} = {dense(operand[0])} : {values[value]}}} : () -> {values[value]}'
                )
            else:
                values[value], inputs[value] = tensor_type(operand), operand
        result = f"tensor<{result}>" if isinstance(result, str) else tensor_type(result)
        listed = ", ".join(f"{key} = {value}" for key, value in attributes.items())
        lines.append(
            f'{name} = "tosa.{op}"({", ".join(values)}) {regions} {{{listed}}} : ({", ".join(values.values())}) -> {result}'
        )
        self.cases.append((op, inputs, lines, name, result))

    def axis(self, number):
        return f"{number} : {'i64' if self.version == 16 else 'i32'}"

    def case(self, kind, name):
        return f"#tosa.{kind}<{name}>" if self.is_new else f'"{name}"'

    def points(self, kind, x, **points):
        """The operands and the attributes that give the zero points."""
        if self.is_new:
            return [[np.array([point], x.dtype)] for point in points.values()], {}
        fields = ", ".join(f"{name} = {point}" for name, point in points.items())
        return [], {} if x.dtype.kind == "f" else {"quantization_info": f"#tosa.{kind}_quant<{fields}>"}

    def shapes(self, **lists):
        return (list(lists.values()), {}) if self.is_new else ([], {name: array(*each) for name, each in lists.items()})

    def write(self):
        """They run together, and are judged one by one."""
        lowered = optimised(module(self.cases), f"func.func(tosa-optional-decompositions),{TOSA_TO_LINALG}", self.version)
        # These ops of the lowered form are spelled otherwise now.
        lowered = re.sub(r"arith\.(max|min)f", r"arith.\1imumf", lowered)
        lowered = re.sub(r"(tensor.expand_shape \S+ \[.*\]) (: \S+ into tensor<([\dx]+)x\w+>)", with_output_shape, lowered)
        outputs = run(lowered, [each for case in self.cases for each in case[1].values()])
        for index, (case, output) in enumerate(zip(self.cases, outputs, strict=True)):
            cases.add(f"{self.version}.{index}.{case[0]}", module([case]), case[1].values(), [output])


def with_output_shape(match):
    return match[0] if "output_shape" in match[0] else f"{match[1]} output_shape [{match[3].replace('x', ', ')}] {match[2]}"


def module(ops):
    _, inputs, lines, names, results = zip(*ops, strict=True)
    takes = ", ".join(f"{name}: {tensor_type(value)}" for each in inputs for name, value in each.items())
    body, gives = "\n".join(line for each in lines for line in each), ", ".join(results)
    return f"func.func @main({takes}) -> ({gives}) {{\n{body}\nreturn {', '.join(names)} : {gives}\n}}"


def elementwise(ops):
    x, y, i, j, small = floats(3, 4), floats(1, 4), ints(32, 3, 4, limit=1000), ints(32, 3, 4, limit=1000) | 1, ints(8, 3, 4)
    shifts, p, q = np.arange(12, dtype="int32").reshape(3, 4), x > 0, i > 0
    for op in ["abs", "ceil", "floor", "exp", "sigmoid", "tanh", "reciprocal", "identity"] + ["erf", "sin", "cos"] * (
        ops.version > 16
    ):
        ops.add(op, [x], x)
    for op, operands in [
        *((op, [abs(x)]) for op in ("log", "rsqrt")),
        *((op, [i]) for op in ("abs", "bitwise_not", "clz")),
        *((op, pair) for op in ("add", "sub", "maximum", "minimum") for pair in ([x, y], [i, j])),
        *((f"bitwise_{op}", [i, j]) for op in ("and", "or", "xor")),
        *((f"logical_{op}", [p, q]) for op in ("and", "or", "xor")),
        *((f"logical_{side}_shift", [i, shifts]) for side in ("left", "right")),
        ({16: "div", 19: "int_div", 22: "intdiv"}[ops.version], [i, j]),
        ("logical_not", [p]),
        ("pow", [abs(x), y]),
    ]:
        ops.add(op, operands, operands[0])
    for op in ("equal", "greater", "greater_equal"):
        ops.add(op, [x.round(), y.round()], p)
    ops.add("select", [p, x, y], x)
    for rounds in ("true", "false"):
        ops.add("arithmetic_right_shift", [i, shifts], i, round=rounds)
    for a, b, shift, result in ((x, y, 0, x), (i, j, 0, i), (small, small, 0, i), (i * 30000, j, 13, i)):
        if ops.is_new:
            ops.add("mul", [a, b, [np.int8([shift])]], result)
        else:
            ops.add("mul", [a, b], result, shift=f"{shift} : {'i32' if ops.version == 16 else 'i8'}")
    for value, point in ((x, 0), (small, 90)):
        operands, attributes = ops.points("unary", value, input_zp=point, output_zp=point // 3)
        ops.add("negate", [value, *operands], value, **attributes)
    for value, low, high in ((x, "-0.5 : f32", "0.75 : f32"), (small, "-20 : i8", "127 : i8")):
        old = {"min_fp": "-0.5 : f32", "max_fp": "0.75 : f32", "min_int": "-20", "max_int": "127"}
        ops.add("clamp", [value], value, **({"min_val": low, "max_val": high} if ops.is_new else old))
    # LLVM 16 rounds halves away from zero, and later versions to even, as the specification does.
    halves = np.float32([[-2.5, -1.5, -0.5, 0.5], [1.5, 2.5, 0.4, -7.7], [300, -300, 127.5, 1e6]]) + np.float32(
        0.125 * (ops.version == 16)
    )
    for value, result in ((halves, small), (halves, i), (i, x), (i, small), (small, i), (i & 2, p), (p, i), (x, "3x4xf16")):
        ops.add("cast", [value], result)
    ops.add("table", [small, [ints(8, 256)]], small)
    ops.add("table", [ints(16, 40), [ints(16, 513, limit=2**14)]], "40xi32")
    for op in ("sum", "max", "min", "product" if ops.is_new else "prod"):
        ops.add(f"reduce_{op}", [x], "3x1xf32", axis=ops.axis(1))
    for op in ("all", "any"):
        ops.add(f"reduce_{op}", [p], "1x4xi1", axis=ops.axis(0))
    ops.add("argmax", [x.round()], "3xi32", axis=ops.axis(1))


def nan_modes(ops):
    x = np.float32([[1, np.nan, 3], [np.nan] * 3, [np.nan, -1, -2], [2, 5, 4]])
    for mode in ("PROPAGATE", "IGNORE"):
        mode = {"nan_mode": ops.case("nan_mode", mode)}
        ops.add("maximum", [x, x[::-1].copy()], x, **mode)
        ops.add("clamp", [x], x, min_val="0.0 : f32", max_val="2.0 : f32", **mode)
        ops.add("reduce_min", [x], "4x1xf32", axis=ops.axis(1), **mode)
        ops.add("argmax", [x], "4xi32", axis=ops.axis(1), **mode)
        window = {"kernel": array(2, 2), "stride": array(1, 1), "pad": array(0, 0, 0, 0)}
        ops.add("max_pool2d", [x.reshape(1, 4, 3, 1)], "1x3x2x1xf32", **window, **mode)


def rescaling(ops):
    # Values on both sides of where the two roundings differ.
    near_halves = np.arange(-48, 48, dtype="int32").reshape(-1, 2)
    for x, result, multipliers, shifts, points, twice, unsigned in [
        (near_halves, "int8", np.int32([2**30 + 5, 1374389535]), [33, 34], (0, -5), True, False),
        (near_halves, "int8", np.int32([2**30 + 5, 1374389535]), [33, 34], (0, -5), False, False),
        (ints(8, 20, 2), "int8", np.int32([1546188227]), [30], (-17, 9), True, False),
        (ints(16, 20, 2), "int32", np.int16([23456]), [17], (0, 0), False, False),
        *[(ints(8, 20, 2), "int8", np.int32([1546188227]), [30], (-100, -128), False, True)] * ops.is_new,
    ]:
        flags = {"scale32": multipliers.dtype == "int32", "per_channel": len(shifts) > 1}
        if ops.is_new:
            operands = [[multipliers], [np.int8(shifts)], [np.array(points[:1], x.dtype)], [np.array(points[1:], result)]]
            flags |= {"input_unsigned": unsigned, "output_unsigned": unsigned}
            attributes = {"rounding_mode": ops.case("rounding_mode", "DOUBLE_ROUND" if twice else "SINGLE_ROUND")}
        else:
            operands, flags = [], flags | {"double_round": twice}
            attributes = {"input_zp": f"{points[0]} : i32", "output_zp": f"{points[1]} : i32"}
            attributes["multiplier"] = array(*multipliers, of="i32")
            attributes["shift"] = array(*shifts, of="i32" if ops.version == 16 else "i8")
        ops.add("rescale", [x, *operands], x.astype(result), **attributes, **{key: str(on).lower() for key, on in flags.items()})


def layers(ops, make, sums, point):
    x, bias = make(2, 6, 5, 2), floats(4) if sums == "f32" else ints(32, 4, limit=999)
    element, accumulator = "f32" if sums == "f32" else "i8", {"acc_type": sums}
    points, quantised = ops.points("conv", x, input_zp=point, weight_zp=-point // 3)
    quantised |= accumulator if ops.is_new else {}
    window = {"pad": array(1, 0, 0, 2), "stride": array(2, 1), "dilation": array(1, 2)}
    ops.add("conv2d", [x, make(4, 3, 2, 2), bias, *points], f"2x3x5x4x{sums}", **window, **quantised)
    ops.add("depthwise_conv2d", [x, make(3, 2, 2, 2), bias, *points], f"2x3x5x4x{sums}", **window, **quantised)
    if ops.version > 16:
        window = {"pad": array(0, 1, 0, 0, 1, 0), "stride": array(1, 2, 1), "dilation": array(1, 1, 1)}
        ops.add("conv3d", [x[None], make(4, 2, 2, 3, 2), bias, *points], f"1x2x3x4x4x{sums}", **window, **quantised)
        shape = {} if ops.is_new else {"out_shape": array(2, 14, 12, 4)}
        window = {"out_pad": array(1, 0, 0, 2), "stride": array(2, 2)}
        ops.add("transpose_conv2d", [x, make(4, 3, 2, 2), bias, *points], f"2x14x12x4x{sums}", **window, **shape, **quantised)
    if not ops.is_new:
        ops.add("fully_connected", [make(3, 5), make(4, 5), bias], f"3x4x{sums}", **quantised)
    points, quantised = ops.points("matmul", x, a_zp=point, b_zp=point // 2)
    ops.add("matmul", [make(2, 3, 4), make(2, 4, 5), *points], f"2x3x5x{sums}", **quantised)
    points, quantised = ops.points("unary", x, input_zp=point, output_zp=point // 2)
    for pad, size in (((0, 0, 0, 0), "4x4"), ((1, 2, 0, 1), "7x5")):
        window = {"kernel": array(3, 2), "stride": array(1, 1), "pad": array(*pad)}
        ops.add("max_pool2d", [x], f"2x{size}x2x{element}", **window)
        if ops.version > 16:
            ops.add("avg_pool2d", [x, *points], f"2x{size}x2x{element}", **window, **quantised, **accumulator)
    # The lowering extrapolates integers at negative offsets, where the specification repeats the edge.
    centred = ((4, 2, 4, 2), (-1, -1), (1, 1), "12x10") if sums == "f32" else ((4, 2, 4, 2), (1, 1), (3, 3), "12x10")
    for scale, offset, border, size in (centred, ((3, 5, 3, 2), (0, 0), (0, 0), "4x7")):
        operands, attributes = ops.shapes(scale=scale, offset=offset, border=border)
        for mode, result in (("BILINEAR", sums), ("NEAREST_NEIGHBOR", element)):
            ops.add("resize", [x, *operands], f"2x{size}x2x{result}", mode=ops.case("resize_mode", mode), **attributes)


def movement(ops):
    x, indices = floats(2, 3, 4), np.int32([[2, 0], [1, 2]])
    ops.add("concat", [x, x[:, :1].copy()], "2x4x4xf32", axis=ops.axis(1))
    ops.add("reverse", [x], x, axis=ops.axis(2))
    for op, lists, result in (
        ("reshape", {"new_shape": (4, -1)}, "4x6"),
        ("slice", {"start": (1, 0, 1), "size": (1, 3, 2)}, "1x3x2"),
        ("tile", {"multiples": (2, 1, 2)}, "4x3x8"),
    ):
        operands, attributes = ops.shapes(**lists)
        ops.add(op, [x, *operands], f"{result}xf32", **attributes)
    if ops.is_new:
        ops.add("transpose", [x], "4x2x3xf32", perms=array(2, 0, 1, of="i32"))
        ops.add("pad", [x, (0, 1, 2, 0, 0, 0), [np.float32([1.5])]], "3x5x4xf32")
    else:
        amounts = [np.int32([[0, 1], [2, 0], [0, 0]])]
        ops.add("transpose", [x, [np.int32([2, 0, 1])]], "4x2x3xf32")
        ops.add("pad", [x, amounts], "3x5x4xf32")
        ops.add("pad", [ints(8, 2, 3, 4), amounts], "3x5x4xi8", quantization_info="#tosa.pad_quant<input_zp = 7>")
    ops.add("gather", [x, indices], "2x2x4xf32")
    ops.add("gather", [x[:1], indices[:1]], "1x2x4xf32")
    if ops.version > 16:
        ops.add("scatter", [x, indices, floats(2, 2, 4)], x)


def control(ops):
    def region(op, result="tensor<f32>", operands=("%a", "%a")):
        types = ", ".join(["tensor<f32>"] * len(operands))
        step = f'%b = "tosa.{op}"({", ".join(operands)}) : ({types}) -> {result}'
        return f'{{ ^entry(%a: tensor<f32>): {step}\n"tosa.yield"(%b) : ({result}) -> () }}'

    x = np.array(1.5, "float32")
    for truth in (True, False):
        ops.add("cond_if", [np.array(truth), x], x, f"({region('add')}, {region('exp', operands=['%a'])})")
    # It doubles while 2a > a^a.
    signature = "(%a, %a) : (tensor<f32>, tensor<f32>) -> tensor<f32>"
    sides = f'%c = "tosa.pow"{signature}\n%d = "tosa.add"{signature}\n%b ='
    test = region("greater", "tensor<i1>", ("%d", "%c")).replace("%b =", sides)
    ops.add("while_loop", [np.array(0.45, "float32")], x, f"({test}, {region('add')})")


for version in (16, 19, 22):
    operators = Operators(version)
    for family in (elementwise, rescaling, movement, control, *[nan_modes] * operators.is_new):
        family(operators)
    layers(operators, floats, "f32", 0)
    layers(operators, lambda *shape: ints(8, *shape), "i32", 21)
    operators.write()
