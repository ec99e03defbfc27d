"""Whole JAX functions."""

import cases
import jax
import jax.numpy as jnp
import numpy as np
from hlo_forms import BF16, BOOL, F16, F32, F64, I32, INTEGERS, RANDOM, compile_and_run, sample
from jax import export, lax


def check(name, function, *inputs, edge=None):
    compile_and_run(name, jax.jit(function, keep_unused=True).lower(*inputs).as_text(), inputs, edge)


def attention(x, w):
    q, k, v = jnp.split((jax.nn.standardize(x) @ w).reshape(2, 5, 6, 4), 3, axis=2)
    scores = jnp.where(jnp.tri(5, dtype=bool), jnp.einsum("bqhd,bkhd->bhqk", q, k) / 2, -jnp.inf)
    return jax.nn.gelu(jnp.einsum("bhqk,bkhd->bqhd", jax.nn.softmax(scores), v).reshape(2, 5, 8)) + x


def pooled(x, w):
    image = lax.conv_general_dilated(x, w, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
    return lax.reduce_window(jax.nn.relu(image), -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID").sum()


def loops(x, n):
    state, history = lax.scan(lambda state, row: (jnp.tanh(state + row), state * 2), x[0], x)
    halved = lax.while_loop(lambda pair: pair[0] < n, lambda pair: (pair[0] + 1, pair[1] / 2), (n * 0, state))[1]
    return history, lax.cond(n > 2, jnp.sin, jnp.cos, halved), lax.switch(n, [jnp.exp, jnp.abs, jnp.negative], state)


def moves(x, at):
    window = lax.dynamic_slice(x, (at[0], at[1], at[2]), (2, 2, 3))
    turned = jnp.concatenate([x.transpose(2, 0, 1).reshape(5, 12), jnp.flip(x, (0, 2)).reshape(12, 5).T], 1)
    updated = lax.dynamic_update_slice(x, window, (at[2], at[0], at[1]))
    return turned, x[1:, ::2, 4:0:-2], updated, lax.optimization_barrier(x)[:0], jnp.tile(x, (2, 1, 2)).T


def lookups(x, at):
    numbers = lax.ScatterDimensionNumbers((1, 2), (), (0,))
    partly_outside = lax.scatter_add(x, at[:, None] % 4, jnp.stack([x[:1]] * 4), numbers)
    return x[at], jnp.take_along_axis(x, at[None, :] % 3, 1), x.at[at].max(x[1]), x.at[2, 1:].set(x[0, 1:]), partly_outside


def orders(x, y):
    pairs = lax.sort((jnp.round(x), y), dimension=1, num_keys=2)
    return jnp.argmax(x, 1), jnp.argmin(x, 0), jnp.sort(x, 0), jnp.argsort(x, descending=True), *lax.top_k(x, 3), *pairs


def totals(x):
    return jnp.cumsum(x, 1), lax.cummax(x, 0, reverse=True), lax.cumprod(x[:, :3], 1), x.max(), x.sum(0), (x > 0).any(1)


def in_layouts(x):
    return jnp.einsum("abc,dbc->dab", x, x).reshape(9, 4).T, x.transpose(1, 2, 0).reshape(20, 3) @ x[:, 0]


check("attention", attention, sample(F32, 2, 5, 8), sample(F32, 8, 24) / 4)
check("attention.gradient", jax.grad(lambda x, w: attention(x, w).sum(), 1), sample(F64, 2, 5, 8), sample(F64, 8, 24) / 4)
check("pooled.gradient", jax.value_and_grad(pooled, (0, 1)), sample(F32, 2, 6, 6, 3), sample(F32, 3, 3, 3, 4))
for n in [-1, 1, 4]:
    check(f"loops.{n}", loops, sample(F32, 6, 3), np.int32(n))
for dtype in [F32, F64, F16, BF16, I32, INTEGERS[3]]:
    check(f"moves.{dtype}", moves, sample(dtype, 3, 4, 5), np.array([-1, 1, 7], I32))
    check(f"lookups.{dtype}", lookups, sample(dtype, 4, 3), np.array([3, -1, 9, 0], I32))
    check(f"totals.{dtype}", totals, sample(dtype, 3, 20))
    check(f"layouts.{dtype}", in_layouts, sample(dtype, 3, 4, 5))
    x, y = sample(dtype, 4, 11), sample(dtype, 4, 11)
    special = np.resize([0.0, -0.0, np.nan, np.inf, -0.0, -np.inf, 0.0], x.shape)
    edge = [np.where(y > 0, special, x).astype(dtype), y] if dtype.kind not in "iu" else None
    check(f"orders.{dtype}", orders, x, y, edge=edge)
check("sort_of_rounded", lambda x: jnp.argsort(jnp.tanh(x)), sample(F32, 3, 9))
check("moves.bool", moves, sample(BOOL, 3, 4, 5), np.array([1, 1, 1], I32))
for narrow, wide in [(BF16, F32), (np.dtype("int8"), I32), (F32, BF16)]:
    product = jax.tree_util.Partial(jnp.matmul, preferred_element_type=wide)
    check(f"mixed.{narrow}", product, sample(narrow, 5, 9), sample(narrow, 9, 4))
check("long_sums", lambda x: (x @ x.T, x.sum(1), jnp.var(x, 1), jax.nn.logsumexp(x, 1)), sample(F32, 3, 4000))


def of_any_size(x, at):
    padded = jnp.pad(x, ((x.shape[0], 1), (0, 0)))[1::2]
    ramp = jnp.arange(x.shape[0], dtype=x.dtype)[:, None]
    image = lax.conv(x[None, None], jnp.ones((1, 1, 3, 2), x.dtype), (2, 1), "SAME")
    top = lax.top_k(x.reshape(-1), x.shape[0])
    return padded, (x * ramp).reshape(-1), x.mean(0), x[:, at], jnp.cumsum(x, 0), jnp.argmax(x, 0), image, *top


shapes = [jax.ShapeDtypeStruct(export.symbolic_shape("n, 4"), F32), jax.ShapeDtypeStruct((2,), I32)]
exported = export.export(jax.jit(of_any_size))(*shapes)
for size in [1, 4, 7]:
    inputs = [sample(F32, size, 4), np.array([3, 1], I32)]
    cases.add(f"any_size.{size}", exported.mlir_module_serialized, inputs, exported.call(*inputs))


UNARY = [jnp.exp, jnp.tanh, jnp.sin, jnp.log, jnp.sqrt, jnp.floor, jnp.square, jax.nn.sigmoid, jax.nn.relu, lax.erf, jnp.abs]
UNARY += [jax.nn.softmax, lambda x: jnp.cumsum(x, 1), lambda x: x.astype(BF16).astype(x.dtype), jnp.sort, jnp.log1p]
BINARY = [jnp.add, jnp.subtract, jnp.multiply, jnp.divide, jnp.maximum, jnp.matmul, jnp.arctan2, jnp.fmod, jnp.power]
BINARY += [lambda x, y: jnp.where(x < y, x, -y), lambda x, y: x - y.mean(0), lambda x, y: x.at[np.arange(8) % 3].add(y)]


def chain(*values):
    """Each step takes the errors of earlier ones, which the bounds must carry along."""
    values = [*values]
    for _ in range(14):
        x, y = (values[-1 - at] for at in RANDOM.integers(0, min(len(values), 4), 2))
        values.append(RANDOM.choice(UNARY)(x) if RANDOM.integers(2) else RANDOM.choice(BINARY)(x, y))
    return values


for number in range(24):
    dtype = [F32, F64, F16, BF16][number % 4]
    inputs = [(RANDOM.normal(size=(8, 8)) * 10 ** RANDOM.uniform(-1.5, 1, (8, 8))).astype(dtype) for _ in range(3)]
    check(f"chain.{number}.edge", lambda *values: chain(*values), *inputs)
