"""usage: networks.py FOLDER

Writes each program below as StableHLO, as VHLO and as XLA's optimised HLO, and prints XLA's count of its FLOPs as JSON.
"""

import json
import os
import sys
from pathlib import Path

os.environ["JAX_PLATFORMS"] = "cpu"

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

# Otherwise the weights become arguments.
jax.config.update("jax_use_simplified_jaxpr_constants", False)

RANDOM = np.random.default_rng(0)
WIDTH, HEAD = 64, 16


def weight(*shape):
    return RANDOM.standard_normal(shape, np.float32) / 8


def layer_norm(x):
    variance = jnp.maximum((x * x).mean(-1, keepdims=True) - x.mean(-1, keepdims=True) ** 2, 0)
    return (x - x.mean(-1, keepdims=True)) * (lax.rsqrt(variance + 1e-5) * weight(WIDTH)) + weight(WIDTH)


def rms_norm(x):
    return x / jnp.sqrt((x**2).mean(-1, keepdims=True) + 1e-6) * (1 + weight(WIDTH))


def angles(x):
    turns = jnp.arange(x.shape[1])[:, None, None] * 1e4 ** -jnp.linspace(0, 1, HEAD // 2)
    return jnp.cos(turns), jnp.sin(turns)


def rope_of_halves(x):
    cos, sin = (jnp.tile(table, 2) for table in angles(x))
    return x * cos + jnp.concatenate([-x[..., HEAD // 2 :], x[..., : HEAD // 2]], -1) * sin


def rope_of_neighbours(x, sign=-1):
    (cos, sin), a, b = angles(x), x[..., ::2], x[..., 1::2]
    first = a * cos - b * sin if sign < 0 else a * cos + b * sin
    return jnp.stack([first, b * cos + a * sin], -1).reshape(x.shape)


def encoder(x):
    for _ in range(3):
        q, k, v = jnp.split((layer_norm(x) @ weight(WIDTH, 3 * WIDTH)).reshape(*x.shape[:2], -1, HEAD), 3, 2)
        x += jax.nn.dot_product_attention(q, k, v).reshape(x.shape) @ weight(WIDTH, WIDTH)
        x += jax.nn.gelu(layer_norm(x) @ weight(WIDTH, 96) + weight(96), approximate=False) @ weight(96, WIDTH)
    return x


def decoder(x):
    x = rms_norm(x)
    q, k, v = ((x @ weight(WIDTH, n * HEAD)).reshape(*x.shape[:2], n, HEAD) for n in (4, 2, 2))
    mixed = jax.nn.dot_product_attention(rope_of_neighbours(q), rope_of_halves(k), v, is_causal=True)
    return jax.nn.log_softmax(jax.nn.silu(mixed.reshape(x.shape)))


def convolve(x, kernel, **options):
    options = {"window_strides": (1,), "padding": "SAME"} | options
    return lax.conv_general_dilated(x, kernel, dimension_numbers=("NWC", "WIO", "NWC"), **options)


def convolutions(x):
    x = convolve(x, weight(5, WIDTH, 8), window_strides=(2,), rhs_dilation=(2,))
    x = convolve(x, weight(3, 2, 12), feature_group_count=4, padding=((2, 0),))
    return convolve(x, weight(3, 12, 4), lhs_dilation=(2,), padding=((1, 1),))


def matmuls(x):
    return jnp.einsum("btd,bsd->bts", x @ weight(WIDTH, 24), x[..., :24])


def vision(x):
    x = (convolve(x, weight(3, WIDTH, 8)) - weight(8)) * lax.rsqrt(jnp.asarray(weight(8) ** 2) + 1e-3)
    return lax.reduce_window(jax.nn.hard_swish(x), -jnp.inf, lax.max, (1, 2, 1), (1, 2, 1), "VALID").mean(1)


def polynomial_gelu(x):
    """With formula 7.1.28 of Abramowitz and Stegun for the error function."""
    z, terms = jnp.abs(x) * 0.5**0.5, [0.0000430638, 0.0002765672, 0.0001520143, 0.0092705272, 0.0422820123, 0.0705230784]
    total = 0.0
    for term in terms:
        total = (total + term) * z
    return 0.5 * x * (1 + jnp.sign(x) * (1 - (1 + total) ** -16))


def near_misses(x):
    square = x[0, :, :40]
    powers, centred = jnp.exp(square), square - square.mean(1, keepdims=True)
    return [
        powers / powers.sum(0)[:, None],
        powers / jnp.exp(square.T).sum(1, keepdims=True),
        centred * lax.rsqrt((centred**2).mean(0)[:, None] + 1e-5),
        square * lax.rsqrt(jnp.abs(square).mean(1, keepdims=True) + 1e-5),
        jnp.exp(x.reshape(2, -1)) / (1 + jnp.exp(x.reshape(2, -1)).sum(1, keepdims=True)),
        0.5 * x * (1 + lax.erf(x)),
        rope_of_neighbours(x.reshape(2, 40, 4, HEAD), sign=1),
    ]


def sum_over_queries(x):
    return jax.nn.softmax(x[0] @ x[1].T, axis=0) @ x[1]


def not_attention(x):
    dense = jax.nn.softmax(x[0] @ weight(WIDTH, 8) + weight(8)) @ weight(8, 4)
    return dense, jax.nn.softmax(jax.nn.relu(x[0] @ x[1].T)) @ x[1]


def scanned(x):
    return lax.scan(lambda state, matrix: (jnp.tanh(state @ matrix), None), x, weight(5, WIDTH, WIDTH))[0]


PROGRAMS = [
    encoder,
    decoder,
    convolutions,
    matmuls,
    vision,
    polynomial_gelu,
    near_misses,
    sum_over_queries,
    not_attention,
    scanned,
]


def main(folder):
    flops, shape = {}, jax.ShapeDtypeStruct((2, 40, WIDTH), jnp.float32)
    for program in PROGRAMS:
        jitted, name = jax.jit(program), program.__name__
        lowered = jitted.lower(shape)
        (folder / f"{name}.mlir").write_text(lowered.as_text(debug_info=True))
        (folder / f"{name}.mlirbc").write_bytes(jax.export.export(jitted)(shape).mlir_module_serialized)
        (folder / f"{name}.hlo").write_text(lowered.compile().as_text())
        flops[name] = int(lowered.cost_analysis()["flops"])
    dynamic = jax.ShapeDtypeStruct(jax.export.symbolic_shape(f"b, t, {WIDTH}"), jnp.float32)
    (folder / "dynamic.mlirbc").write_bytes(jax.export.export(jax.jit(encoder))(dynamic).mlir_module_serialized)
    print(json.dumps(flops))


main(Path(sys.argv[1]))
