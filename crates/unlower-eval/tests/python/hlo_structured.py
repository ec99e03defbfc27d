"""Ops with many attributes, which are drawn at random."""

import numpy as np
from hlo_forms import BF16, BOOL, F16, F32, F64, I32, INTEGERS, RANDOM, both, interpret, one_op, sample, tensor

DTYPES = [F32, I32, BF16, F64, INTEGERS[3], F16]
ROUNDS = 18


def draw(low, high, count=None):
    return RANDOM.integers(low, high + 1, count).tolist()


def shuffled(count):
    return RANDOM.permutation(count).tolist()


def array(numbers, element="i64"):
    return f"array<{element}: {', '.join(map(str, numbers)).lower()}>" if numbers else f"array<{element}>"


def pairs(rows):
    return f"dense<{rows if rows else ''}> : tensor<{len(rows)}x2xi64>"


def placed(sizes, places):
    return [size for _, size in sorted(zip(places, sizes, strict=False))]


def body(dtype, op):
    """`twice` is not associative, and `other` is an addition that is not plain to see."""
    ty = tensor(dtype)
    lines = {
        "replace": f"stablehlo.return %y : {ty}",
        "twice": f"%s = stablehlo.add %x, %x : {ty}\n%z = stablehlo.subtract %s, %y : {ty}",
        "other": f"%s = stablehlo.negate %y : {ty}\n%z = stablehlo.subtract %x, %s : {ty}",
    }.get(op, f"%z = stablehlo.{op} %x, %y : {ty}")
    return f"{{ ^bb0(%x: {ty}, %y: {ty}):\n{lines}\n{'' if op == 'replace' else f'stablehlo.return %z : {ty}'} }}"


def positions(size, window, stride, padding, spread=1, dilation=1):
    return max(0, ((size - 1) * spread + 1 + sum(padding) - (window - 1) * dilation - 1) // stride + 1)


def dot(dtype):
    batch, summed, rows, columns = (draw(1, 4, draw(0, 2)) for _ in range(4))
    left, right = shuffled(len(batch + summed + rows)), shuffled(len(batch + summed + columns))
    shared = len(batch + summed)
    left[shared:], right[shared:] = sorted(left[shared:]), sorted(right[shared:])
    inputs = [sample(dtype, *placed(batch + summed + rows, left)), sample(dtype, *placed(batch + summed + columns, right))]
    numbers = f"""dot_dimension_numbers = #stablehlo.dot<lhs_batching_dimensions = {left[: len(batch)]},
        rhs_batching_dimensions = {right[: len(batch)]}, lhs_contracting_dimensions = {left[len(batch) : shared]},
        rhs_contracting_dimensions = {right[len(batch) : shared]}>"""
    return one_op("stablehlo.dot_general", inputs, [tensor(dtype, *batch, *rows, *columns)], numbers), inputs


def convolution(dtype):
    rank, (feature_groups, batch_groups) = draw(1, 2), [(1, 1), (2, 1), (1, 2)][draw(0, 2)]
    batch, depth, filters = draw(1, 2), draw(1, 2), draw(1, 2) * feature_groups * batch_groups
    space, taps, padding = draw(5, 7, rank), draw(1, 2, rank), [draw(-1, 2, 2) for _ in range(rank)]
    strides, spreads, dilations = (draw(1, 2, rank) for _ in range(3))
    orders = [shuffled(rank + 2) for _ in range(3)]
    labels = [
        f"[{', '.join(placed([*pair, *'01'[:rank]], order))}]" for pair, order in zip(["bf", "oi", "bf"], orders, strict=False)
    ]
    inputs = [
        sample(dtype, *placed([batch * batch_groups, depth * feature_groups, *space], orders[0]), low=0),
        sample(dtype, *placed([filters, depth, *taps], orders[1]), low=0),
    ]
    shape = placed([batch, filters, *map(positions, space, taps, strides, padding, spreads, dilations)], orders[2])
    attributes = f"""dimension_numbers = #stablehlo.conv<{labels[0]}x{labels[1]}->{labels[2]}>,
        window_strides = {array(strides)}, padding = {pairs(padding)}, lhs_dilation = {array(spreads)},
        rhs_dilation = {array(dilations)}, window_reversal = {array([*map(bool, draw(0, 1, rank))], "i1")},
        feature_group_count = {feature_groups}, batch_group_count = {batch_groups}"""
    return one_op("stablehlo.convolution", inputs, [tensor(dtype, *shape)], attributes), inputs


def reducer(dtype):
    op = ["add", "maximum", "minimum", "multiply", "other"][draw(0, 4)]
    least, greatest = (np.iinfo(dtype).min, np.iinfo(dtype).max) if dtype.kind in "iu" else (-np.inf, np.inf)
    return body(dtype, op), np.array({"maximum": least, "minimum": greatest, "multiply": 1}.get(op, 0), dtype)


def reduce(dtype):
    shape, axes, (region, initial) = draw(1, 3, 3), shuffled(3)[: draw(0, 2)], reducer(dtype)
    inputs, kept = [sample(dtype, *shape), initial], [size for axis, size in enumerate(shape) if axis not in axes]
    return one_op("stablehlo.reduce", inputs, [tensor(dtype, *kept)], f"dimensions = {array(axes)}", region), inputs


def reduce_window(dtype):
    shape, taps, padding = draw(4, 6, 2), draw(1, 2, 2), [draw(0, 2, 2) for _ in range(2)]
    (strides, spreads, dilations), (region, initial) = (draw(1, 2, 2) for _ in range(3)), reducer(dtype)
    inputs = [sample(dtype, *shape), initial]
    result = tensor(dtype, *map(positions, shape, taps, strides, padding, spreads, dilations))
    attributes = f"""window_dimensions = {array(taps)}, window_strides = {array(strides)}, padding = {pairs(padding)},
        base_dilations = {array(spreads)}, window_dilations = {array(dilations)}"""
    return one_op("stablehlo.reduce_window", inputs, [result], attributes, region), inputs


def select_and_scatter(dtype):
    shape, taps, strides, ty = draw(4, 6, 2), draw(2, 3, 2), draw(1, 2, 2), tensor(dtype)
    padding = [draw(0, 1, 2) for _ in range(2)]
    source = sample(dtype, *map(positions, shape, taps, strides, padding))
    # XLA does not always give a tie to the first.
    inputs = [RANDOM.permutation(np.prod(shape)).reshape(shape).astype(dtype), source, np.array(0, dtype)]
    select = f"""{{ ^bb0(%x: {ty}, %y: {ty}):
        %z = stablehlo.compare {["GE", "LE"][draw(0, 1)]}, %x, %y : ({ty}, {ty}) -> tensor<i1>
        stablehlo.return %z : tensor<i1> }}"""
    attributes = f"window_dimensions = {array(taps)}, window_strides = {array(strides)}, padding = {pairs(padding)}"
    result = [tensor(dtype, *shape)]
    return one_op("stablehlo.select_and_scatter", inputs, result, attributes, select, body(dtype, "add")), inputs


def windows(names, is_in_range=False):
    """The operand's shape, the indices, the windows' sizes, the shape of all windows, and the dimension numbers."""
    shape, order = draw(2, 4, 4), shuffled(4)
    batching, others = order[: (split := draw(0, 1))], order[split:]
    dropped = sorted(others[: draw(0, 2)])
    indexed = [others[at] for at in shuffled(len(others))[: draw(1, 3)]]
    sizes = [1 if axis in batching + dropped else draw(1, size) for axis, size in enumerate(shape)]
    batch = [shape[axis] for axis in batching] + draw(1, 3, draw(0, 2))
    columns = [draw(0, shape[axis] - sizes[axis], batch) if is_in_range else draw(-1, 3, batch) for axis in indexed]
    vector_axis = draw(0, len(batch))
    indices = np.stack(columns, vector_axis).astype([I32, "int8", "int64"][draw(0, 2)])
    # The interpreter reads an unsigned index with its top bit set as negative.
    indices = indices.astype("uint32") if indices.min() >= 0 else indices
    if len(indexed) == 1 and vector_axis == len(batch):
        indices = indices[..., 0]
    window = [size for axis, size in enumerate(sizes) if axis not in batching + dropped]
    places = shuffled(len(batch + window))
    offsets = sorted(places[len(batch) :])
    lists = [offsets, dropped, batching, [int(vector_axis == 0)] * split, indexed]
    numbers = "".join(f"{name} = {axes}, " for name, axes in zip(names.split(), lists, strict=False))
    whole = placed(batch + window, sorted(places[: len(batch)]) + offsets)
    return shape, indices, sizes, whole, f"{numbers}index_vector_dim = {vector_axis}"


def gather(dtype):
    names = "offset_dims collapsed_slice_dims operand_batching_dims start_indices_batching_dims start_index_map"
    shape, indices, sizes, whole, numbers = windows(names)
    inputs = [sample(dtype, *shape), indices]
    attributes = f"dimension_numbers = #stablehlo.gather<{numbers}>, slice_sizes = {array(sizes)}"
    return one_op("stablehlo.gather", inputs, [tensor(dtype, *whole)], attributes), inputs


def scatter(dtype, ops=("add", "maximum", "other", "multiply"), is_in_range=True):
    names = """update_window_dims inserted_window_dims input_batching_dims scatter_indices_batching_dims
        scatter_dims_to_operand_dims"""
    shape, indices, _, whole, numbers = windows(names, is_in_range)
    inputs, region = [sample(dtype, *shape), indices, sample(dtype, *whole)], body(dtype, ops[draw(0, len(ops) - 1)])
    attributes = f"scatter_dimension_numbers = #stablehlo.scatter<{numbers}>"
    return one_op("stablehlo.scatter", inputs, [tensor(dtype, *shape)], attributes, region), inputs


def pad(dtype):
    shape, low, high, interior = draw(3, 5, 2), draw(-1, 2, 2), draw(-1, 2, 2), draw(0, 2, 2)
    inputs = [sample(dtype, *shape), sample(dtype)]
    result = tensor(
        dtype, *[size + (size - 1) * gap + a + b for size, a, b, gap in zip(shape, low, high, interior, strict=False)]
    )
    attributes = f"edge_padding_low = {array(low)}, edge_padding_high = {array(high)}, interior_padding = {array(interior)}"
    return one_op("stablehlo.pad", inputs, [result], attributes), inputs


def broadcast(dtype):
    shape, places = draw(2, 4, 4), shuffled(4)[: draw(0, 4)]
    inputs = [sample(dtype, *[shape[place] if draw(0, 3) else 1 for place in places])]
    attributes = f"broadcast_dimensions = {array(places)}"
    return one_op("stablehlo.broadcast_in_dim", inputs, [tensor(dtype, *shape)], attributes), inputs


for number in range(ROUNDS):
    dtype = DTYPES[number % len(DTYPES)]
    for make in [dot, convolution, reduce, reduce_window, select_and_scatter, gather, scatter, pad, broadcast]:
        both(f"{make.__name__}.{number}", *make(dtype))
    # XLA differs from the specification on a window that is partly out of range.
    op = ["add", "replace", "other"][draw(0, 2)]
    interpret(f"scatter_anywhere.{op}.{number}", *scatter(dtype, [op], is_in_range=False))
    # XLA also takes an initial value for an identity, and breaks ties in its own way.
    for make in [reduce, reduce_window, select_and_scatter]:
        text, inputs = make(I32)
        interpret(
            f"{make.__name__}.anyhow.{number}",
            text,
            [sample(I32, *x.shape) if x.ndim or make != select_and_scatter else x for x in inputs],
        )
    inputs = [sample(I32, 3, 4), sample(I32)]
    folded = one_op("stablehlo.reduce", inputs, [tensor(I32)], f"dimensions = {array(shuffled(2))}", body(I32, "twice"))
    interpret(f"fold.{number}", folded, inputs)
for make in [dot, gather, pad]:
    both(f"{make.__name__}.bool", *make(BOOL))
