"""usage: jaxlib_tool.py export FOLDER | generic FILE... | upgraded FILE...

export: writes each program below as text, as bytecode of every version, and as VHLO.
generic, upgraded: writes jaxlib's own generic form of each file beside it; `upgraded` turns VHLO into StableHLO first.
"""

import os
import sys
from pathlib import Path

os.environ.update(XLA_FLAGS="--xla_force_host_platform_device_count=4", JAX_PLATFORMS="cpu")

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax._src.interpreters import mlir
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxlib import _jax
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo


def vision(x):
    kernel = np.arange(216, dtype=np.float32).reshape(3, 3, 2, 12)
    y = lax.conv_general_dilated(x, kernel, (2, 1), ((1, 2), (0, 1)), None, (1, 2), ("NHWC", "HWIO", "NHWC"), 2)
    y = lax.reduce_window(y, -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "SAME")
    y = lax.pad(y, 0.0, ((0, 0, 0), (1, -1, 1), (0, 2, 0), (0, 0, 0)))[:, ::2, ::-1].transpose(0, 3, 1, 2)
    return jnp.einsum("bchw,bchv->bwv", y, y, precision="highest"), jnp.fft.rfft(y), lax.reduce_precision(y, 5, 10)


def control(x):
    table, ids = x[0, :, :, 0], jnp.argmax(x[0, :, 0], 1)
    total, rows = lax.scan(lambda carry, row: (carry + row, carry.sum()), jnp.zeros(8), table.at[ids].add(table[ids]))
    total = lax.switch(ids[0], [jnp.sin, lax.erf, lambda value: lax.top_k(value, 8)[0]], total)
    mask = np.arange(128).reshape(16, 8) % 3 == 0
    return jnp.where(mask, total, 0).astype(jnp.float8_e4m3fn), lax.sort_key_val(rows, ids), jnp.linalg.cholesky(table)


def sharded(x):
    mesh = Mesh(np.array(jax.devices()).reshape(2, 2), ("a", "b"))
    x = lax.with_sharding_constraint(x, NamedSharding(mesh, PartitionSpec(None, "a", "b")))
    spec = PartitionSpec(None, "a", "b")
    return jax.shard_map(lambda part: lax.psum(part, "b"), mesh=mesh, in_specs=spec, out_specs=PartitionSpec(None, "a"))(x)


def context():
    made = mlir.make_ir_context()
    # A round trip loads the VHLO dialect.
    stablehlo.deserialize_portable_artifact(made, stablehlo.serialize_portable_artifact_str("module {}", "1.0.0"))
    return made


def export(folder):
    for program in (vision, control, sharded):
        module = jax.jit(program).lower(jax.ShapeDtypeStruct((1, 8, 8, 4), jnp.float32)).compiler_ir("stablehlo")
        text = module.operation.get_asm(enable_debug_info=True)
        (folder / f"{program.__name__}.mlir").write_text(text)
        with context():
            for version in range(7):
                with (folder / f"{program.__name__}.v{version}.mlirbc").open("wb") as file:
                    ir.Module.parse(text).operation.write_bytecode(file, desired_version=version)
            for target in {"vision": ["0.9.0"], "control": ["1.0.0"], "sharded": []}[program.__name__] + ["1.20.0"]:
                artifact = _jax.mlir.serialize_portable_artifact(ir.Module.parse(text), target, True)
                (folder / f"{program.__name__}.vhlo{target}.mlirbc").write_bytes(artifact)
            (folder / f"{program.__name__}.vhlo.mlir").write_text(
                ir.Module.parse(artifact).operation.get_asm(enable_debug_info=True)
            )


def write_generic(path, is_upgraded):
    with context() as made:
        data = path.read_bytes()
        module = stablehlo.deserialize_portable_artifact(made, data) if is_upgraded else ir.Module.parse(data)
        text = module.operation.get_asm(print_generic_op_form=True, enable_debug_info=True, use_local_scope=True)
    Path(f"{path}.generic").write_text(text)


mode, *paths = sys.argv[1:]
for given in map(Path, paths):
    export(given) if mode == "export" else write_generic(given, mode == "upgraded")
