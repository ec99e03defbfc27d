"""usage: hlo_tool.py FOLDER FILE...

Writes XLA's own text (`.hlo`) and proto (`.pb`) of each file of HLO text, and of some JAX programs before and after
optimisation.
"""

import os
import sys
from pathlib import Path

os.environ.update(XLA_FLAGS="--xla_force_host_platform_device_count=4", JAX_PLATFORMS="cpu")

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh, PartitionSpec
from jaxlib import _hlo


def vision(x):
    kernel = np.arange(216, dtype=np.float32).reshape(3, 3, 2, 12)
    y = lax.conv_general_dilated(x, kernel, (2, 1), ((1, 2), (0, 1)), None, (1, 2), ("NHWC", "HWIO", "NHWC"), 2)
    y = lax.reduce_window(y, -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "SAME")
    return jax.nn.softmax(jnp.einsum("bchw,bchv->bwv", y, y, precision="highest"))


def control(x):
    table, ids = x[0, :, :, 0], jnp.argmax(x[0, :, 0], 1)
    total, rows = lax.scan(lambda carry, row: (carry + row, carry.sum()), jnp.zeros(8), table.at[ids].add(table[ids]))
    total = lax.switch(ids[0], [jnp.sin, lax.erf, lambda value: lax.top_k(value, 8)[0]], total)
    return total, lax.sort_key_val(rows, ids), jnp.linalg.cholesky(table)


def sharded(x):
    def local(part):
        return lax.psum(lax.all_gather(part, "a", axis=1, tiled=True), "b")

    mesh, spec = Mesh(np.array(jax.devices()).reshape(2, 2), ("a", "b")), PartitionSpec(None, "a", "b")
    return jax.shard_map(local, mesh=mesh, in_specs=spec, out_specs=PartitionSpec(None, "a"))(x)


def write(module, stem):
    options = _hlo.HloPrintOptions()
    options.print_large_constants = True
    Path(f"{stem}.hlo").write_text(module.to_string(options), encoding="utf-8")
    Path(f"{stem}.pb").write_bytes(module.as_serialized_hlo_module_proto())


def main():
    folder, *files = map(Path, sys.argv[1:])
    for file in files:
        write(_hlo.hlo_module_from_text(file.read_text(encoding="utf-8")), folder / file.stem)
    for program in (vision, control, sharded):
        lowered = jax.jit(program).lower(jnp.ones((2, 8, 8, 4)))
        write(lowered.compiler_ir("hlo").get_hlo_module(), folder / program.__name__)
        write(lowered.compile().runtime_executable().hlo_modules()[0], folder / f"{program.__name__}-optimised")


if __name__ == "__main__":
    main()
