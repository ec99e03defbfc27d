"""usage: load_weights.py write MODULE | check SAFETENSORS FOLDER

write: makes a module with a global for each array below, with MLIR's own library.
check: loads the exports of that module with the real packages, and compares them bit for bit.
"""

import json
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import safetensors
import safetensors.numpy
from jax._src.interpreters import mlir
from jaxlib.mlir import ir

RANDOM = np.random.default_rng(0)
IN_BOTH = ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "c8"]


def noise(dtype, *shape):
    """Any bits at all, so NaNs with payloads too."""
    return np.frombuffer(RANDOM.bytes(np.dtype(dtype).itemsize * int(np.prod(shape))), dtype).reshape(shape)


ARRAYS = {name: noise(name, 3, 5, 7) for name in IN_BOTH} | {
    "mask": RANDOM.random((41, 53)) > 0.5,
    "scalar": np.array(-0.0, np.float32),
    "empty": np.zeros((0, 3), np.int32),
    "ones": np.ones((300, 70), np.float16),
    "large": noise("f4", 600, 500),
    "../../escape": noise("i1", 2),
    "__metadata__": noise("i1", 3),
    "bf16": noise(ml_dtypes.bfloat16, 9),
    "e4m3": noise(ml_dtypes.float8_e4m3fn, 9),
    "e3m4": noise(ml_dtypes.float8_e3m4, 9),
    "c16": noise("c16", 2, 2),
}


def write(path):
    with mlir.make_ir_context() as context, ir.Location.unknown():
        context.allow_unregistered_dialects = True
        module = ir.Module.create()
        for name, array in ARRAYS.items():
            attributes = {"sym_name": ir.StringAttr.get(name), "value": mlir.ir_attribute(array)}
            module.body.append(ir.Operation.create("demo.global", attributes=attributes))
        path.write_text(module.operation.get_asm())
        with path.with_suffix(".mlirbc").open("wb") as file:
            module.operation.write_bytecode(file)


def check(file, folder):
    stored = dict(safetensors.deserialize(file.read_bytes()))
    index = {entry["name"]: entry for entry in json.loads((folder / "index.json").read_text())["tensors"]}
    assert len(stored) == len(index) == len(ARRAYS) == len(list(folder.glob("*.npy")))
    with safetensors.safe_open(file, "numpy") as opened:
        for given, array in ARRAYS.items():
            name = "__metadata__#2" if given == "__metadata__" else given
            loaded = np.load(folder / index[name]["file"])
            assert bytes(stored[name]["data"]) == loaded.tobytes() == array.tobytes(), name
            assert loaded.shape == array.shape, name
            if name not in ("bf16", "e4m3", "e3m4"):
                assert loaded.dtype == array.dtype, name
            if name not in ("bf16", "e4m3", "e3m4", "c16"):
                tensor = opened.get_tensor(name)
                assert (tensor.dtype, tensor.shape) == (array.dtype, array.shape), name
        assert json.loads(opened.metadata()["e3m4"])["type"] == index["e3m4"]["type"] == "tensor<9xf8E3M4>"
    assert [stored[name]["dtype"] for name in ("bf16", "e4m3", "e3m4", "c16")] == ["BF16", "F8_E4M3", "U8", "F64"]
    assert stored["c16"]["shape"] == [2, 2, 2]
    print("all equal")


mode, *paths = sys.argv[1:]
{"write": write, "check": check}[mode](*map(Path, paths))
