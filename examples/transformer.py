"""Exports one transformer block with JAX, and writes it to transformer.mlirbc beside this file."""

from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

WIDTH, HEADS = 16, 2
SHAPES = {"qkv": (WIDTH, 3 * WIDTH), "out": (WIDTH, WIDTH), "up": (WIDTH, 2 * WIDTH), "down": (2 * WIDTH, WIDTH)}
WEIGHTS = {name: np.random.default_rng(0).standard_normal(shape, np.float32) / 4 for name, shape in SHAPES.items()}


def norm(x: Any) -> Any:
    return x * jax.lax.rsqrt(jnp.mean(x * x, -1, keepdims=True) + 1e-6)


def block(x: Any) -> Any:
    with jax.named_scope("attention"):
        q, k, v = (part.reshape(*x.shape[:2], HEADS, -1) for part in jnp.split(norm(x) @ WEIGHTS["qkv"], 3, -1))
        x += jax.nn.dot_product_attention(q, k, v, is_causal=True).reshape(x.shape) @ WEIGHTS["out"]
    with jax.named_scope("mlp"):
        return x + jax.nn.gelu(norm(x) @ WEIGHTS["up"]) @ WEIGHTS["down"]


if __name__ == "__main__":
    jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
    exported = jax.export.export(jax.jit(block))(jax.ShapeDtypeStruct((1, 8, WIDTH), jnp.float32))
    Path(__file__).with_suffix(".mlirbc").write_bytes(exported.mlir_module_serialized)
