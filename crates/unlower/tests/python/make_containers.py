"""usage: make_containers.py FOLDER

Has JAX write a serialized export with its VJP, a module with a Pallas kernel for TPUs, and a folder of XLA dumps.
"""

import os
import sys
from pathlib import Path

os.environ.update(
    JAX_PLATFORMS="cpu", XLA_FLAGS=f"--xla_dump_to={sys.argv[1]}/dumps --xla_dump_hlo_as_text --xla_dump_hlo_pass_re=.*"
)

import jax
import jax.numpy as jnp
from jax.experimental import pallas

FOLDER = Path(sys.argv[1])
SHAPE = jax.ShapeDtypeStruct((8, 128), jnp.float32)


def wave(x):
    return jnp.negative(-jnp.sin(x))


def double(source, target):
    target[...] = source[...] + source[...]


exported = jax.export.export(jax.jit(wave))(SHAPE)
(FOLDER / "wave.export").write_bytes(exported.serialize(vjp_order=1))
(FOLDER / "wave.mlirbc").write_bytes(exported.mlir_module_serialized)
kernel = jax.export.export(jax.jit(pallas.pallas_call(double, SHAPE)), platforms=["tpu"])(SHAPE)
(FOLDER / "pallas.export").write_bytes(kernel.serialize())
jax.jit(wave).lower(SHAPE).compile()
