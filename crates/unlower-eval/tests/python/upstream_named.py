"""The named linalg ops. `mlir-opt` knows their indexing maps, and we derive ours from their names."""

import upstream_levels

CONTRACTIONS = """dot 5 5 -; matvec 3x5 5 3; vecmat 5 5x4 4; matmul 3x5 5x4 3x4; mmt4d 2x3x4x5 3x3x2x5 2x3x4x2
batch_matmul 2x3x5 2x5x4 2x3x4; batch_matvec 2x3x5 2x5 2x3; batch_vecmat 2x5 2x5x4 2x4
batch_mmt4d 2x2x3x4x5 2x3x3x2x5 2x2x3x4x2; batch_reduce_matmul 2x3x5 2x5x4 3x4
quantized_matmul 3x5 5x4 3x4; quantized_batch_matmul 2x3x5 2x5x4 2x3x4"""
PLAIN_CONVOLUTIONS = "conv_1d 7 3 5; conv_2d 5x6 2x3 4x4; conv_3d 4x5x4 2x3x2 3x3x3"
CONVOLUTIONS = """conv_1d_ncw_fcw nfw; conv_1d_nwc_wcf nwf; conv_2d_nchw_fchw nfhw; conv_2d_nchw_fchw_q nfhw
conv_2d_ngchw_fgchw ngfhw; conv_2d_ngchw_gfchw ngfhw; conv_2d_ngchw_gfchw_q ngfhw; conv_2d_nhwc_fhwc nhwf
conv_2d_nhwc_fhwc_q nhwf; conv_2d_nhwc_hwcf nhwf; conv_2d_nhwc_hwcf_q nhwf; conv_2d_nhwgc_gfhwc nhwgf
conv_2d_nhwgc_gfhwc_q nhwgf; conv_3d_ncdhw_fcdhw nfdhw; conv_3d_ndhwc_dhwcf ndhwf; conv_3d_ndhwc_dhwcf_q ndhwf
depthwise_conv_1d_ncw_cw ncw; depthwise_conv_1d_nwc_wc nwc; depthwise_conv_1d_nwc_wcm nwcm
depthwise_conv_2d_nchw_chw nchw; depthwise_conv_2d_nhwc_hwc nhwc; depthwise_conv_2d_nhwc_hwc_q nhwc
depthwise_conv_2d_nhwc_hwcm nhwcm; depthwise_conv_2d_nhwc_hwcm_q nhwcm; depthwise_conv_3d_ncdhw_cdhw ncdhw
depthwise_conv_3d_ndhwc_dhwc ndhwc; depthwise_conv_3d_ndhwc_dhwcm ndhwcm"""
POOLS = """nchw_max nchw_sum ncw_max ncw_sum ndhwc_max ndhwc_min ndhwc_sum nhwc_max nhwc_min nhwc_sum nwc_max nwc_min
nwc_sum nhwc_max_unsigned nhwc_min_unsigned nwc_max_unsigned nwc_min_unsigned"""
SIZES = {"n": 2, "c": 3, "f": 4, "g": 2, "m": 2}
# For each spatial axis: the input's size, the window's, the output's, the stride and the dilation.
SPACE = {"d": (3, 2, 2, 1, 1), "h": (8, 2, 3, 2, 2), "w": (9, 3, 2, 3, 2)}


def entries(table):
    return [entry.split() for entry in table.replace("\n", ";").split(";")]


def op(name, shapes, attributes=""):
    """Its text, in which `@` stands for a prefix of its own, and the types of its operands."""
    is_quantised = name.endswith("_q") or "quantized" in name
    elements = ["i8", "i8", "i32"] if is_quantised else ["i8"] * 3 if "unsigned" in name else ["f32"] * 3
    a, b, out = (f"tensor<{shape}x{element}>".replace("-x", "") for shape, element in zip(shapes, elements, strict=True))
    inputs = f"@0, @1, %three, %five : {a}, {b}, i32, i32" if is_quantised else f"@0, @1 : {a}, {b}"
    return f"@r = linalg.{name} {attributes} ins({inputs}) outs(@2 : {out}) -> {out}", [a, b, out]


def windowed(name, *layouts):
    shapes = ["x".join(str(SIZES.get(axis) or SPACE[axis][at]) for axis in own) for at, own in enumerate(layouts)]
    space = [SPACE[axis] for axis in layouts[0] if axis in SPACE]
    strides, dilations = (f"dense<{[axis[at] for axis in space]}> : tensor<{len(space)}xi64>" for at in (3, 4))
    return op(name, shapes, f"{{strides = {strides}, dilations = {dilations}}}")


def add(name, ops, recorded_as):
    takes = [f"%v{number}_{at}: {own}" for number, (_, types) in enumerate(ops) for at, own in enumerate(types)]
    gives, results = ", ".join(types[-1] for _, types in ops), ", ".join(f"%v{at}_r" for at in range(len(ops)))
    body = "\n".join(text.replace("@", f"%v{number}_") for number, (text, _) in enumerate(ops))
    constants = "%three = arith.constant 3 : i32\n%five = arith.constant -5 : i32"
    text = f"func.func @main({', '.join(takes)}) -> ({gives}) {{\n{constants}\n{body}\nreturn {results} : {gives}\n}}"
    upstream_levels.add(name, text, ["written", "generic", "buffers", "affine", "scf", "scf_parallel"], recorded_as)


def elementwise(head, count, element="f32"):
    own = f"tensor<3x4x{element}>"
    inputs = f"{', '.join(f'@{at}' for at in range(count))} : {', '.join([own] * count)}"
    return f"@r = linalg.{head} ins({inputs}) outs(@{count} : {own}) -> {own}", [own] * (count + 1)


def layouts(name):
    return name.removesuffix("_q").split("_")[-2:]


add("contractions", [op(name, shapes) for name, *shapes in entries(CONTRACTIONS)], "matmul")
convolutions = [windowed(name, *layouts(name), output) for name, output in entries(CONVOLUTIONS)]
add("convolutions", convolutions + [op(name, shapes) for name, *shapes in entries(PLAIN_CONVOLUTIONS)], "convolution")
pools = {name: name.split("_")[0] for name in POOLS.split()}
pools = {name: windowed(f"pooling_{name}", own, own.strip("nc"), own) for name, own in pools.items()}
add("pools", [pool for name, pool in pools.items() if "unsigned" not in name], "window")
add("unsigned_pools", [pool for name, pool in pools.items() if "unsigned" in name], None)
UNARY = ["abs", "ceil", "copy", "erf", "exp", "floor", "log", "negf", "reciprocal", "round", "rsqrt", "sqrt", "square"]
BINARY = ["add", "sub", "mul", "div", "max", "min", "powf", "elementwise kind=#linalg.elementwise_kind<sub>"]
add("elementwise", [elementwise(name, 1) for name in UNARY] + [elementwise(name, 2) for name in BINARY], "")
