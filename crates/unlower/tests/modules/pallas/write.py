"""Writes the modules in this folder: the Triton IR of a Pallas kernel. It needs jax==0.12.1, and no GPU."""

import io
from pathlib import Path

import jax
import jax.numpy as jnp
from jax._src.pallas.triton import lowering
from jax.experimental import pallas
from jax.experimental.pallas import triton

HERE = Path(__file__).parent
lower = lowering.lower_jaxpr_to_triton_module


def kernel(x, out):
    product = x[...] @ x[...]
    out[...] = jnp.exp(product - product.max(1, keepdims=True))


def lower_and_write(*arguments, **keywords):
    lowered, stored = lower(*arguments, **keywords), io.BytesIO()
    operation = lowered.module.operation
    operation.write_bytecode(stored)
    (HERE / "kernel.mlirbc").write_bytes(stored.getvalue())
    (HERE / "kernel.mlir").write_text(operation.get_asm(enable_debug_info=True))
    (HERE / "kernel.generic.mlir").write_text(operation.get_asm(enable_debug_info=True, print_generic_op_form=True))
    return lowered


lowering.lower_jaxpr_to_triton_module = lower_and_write
jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
tile = jax.ShapeDtypeStruct((16, 16), jnp.float32)
device = jax.sharding.AbstractDevice("NVIDIA H100 80GB HBM3", None, "cuda")
with jax.sharding.use_abstract_mesh(jax.sharding.AbstractMesh((1,), ("x",), abstract_device=device)):
    call = pallas.pallas_call(kernel, out_shape=tile, compiler_params=triton.CompilerParams())
    jax.jit(call).trace(tile).lower(lowering_platforms=("cuda",))
