"""Writes cases for `cases.rs` into the folder that the script was given."""

import json
import sys
from pathlib import Path

import numpy as np

FOLDER = Path(sys.argv[1])


def dtype_name(dtype):
    """As MLIR names it."""
    name = dtype.name.replace("float", "f").replace("int", "i").replace("bool", "i1")
    head, _, tail = name.partition("_")
    return head + tail.upper()


def encoded(array):
    array = np.asarray(array)
    bits = np.frombuffer(array.tobytes(), f"u{array.dtype.itemsize}")
    return {"dtype": dtype_name(array.dtype), "shape": array.shape, "bits": bits.tolist()}


def add(name, module, inputs, outputs):
    """`module` is a file's content in any format that unlower reads."""
    file = FOLDER / f"{name}.module"
    file.write_bytes(module.encode() if isinstance(module, str) else module)
    case = {"name": name, "file": file.name, "inputs": [*map(encoded, inputs)], "outputs": [*map(encoded, outputs)]}
    with (FOLDER / "cases.jsonl").open("a") as out:
        print(json.dumps(case), file=out)
