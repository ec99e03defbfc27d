"""Runs a program once with `mlir-runner`, and adds it as a case at each level that it can be lowered to."""

import re

import cases
import mlir_runner
import numpy as np

BUFFERS = "one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map"
BUFFERS += " allow-return-allocs-from-loops}"
AFFINE = f"{BUFFERS},convert-linalg-to-affine-loops"
OLD_BUFFERS = "empty-tensor-to-alloc-tensor,one-shot-bufferize{allow-return-allocs}"
# The passes, and the version of LLVM that has them.
LEVELS = {
    "written": (None, 22),
    "generic": ("linalg-generalize-named-ops", 22),
    "buffers": (BUFFERS, 22),
    "affine": (AFFINE, 22),
    "scf": (f"{BUFFERS},convert-linalg-to-loops,expand-strided-metadata,lower-affine", 22),
    "scf_parallel": (f"{BUFFERS},convert-linalg-to-parallel-loops", 22),
    "affine_parallel": (f"{AFFINE},func.func(affine-parallelize{{parallel-reductions}})", 22),
    "tiled": (f"{AFFINE},func.func(affine-loop-tile{{tile-size=2}})", 22),
    "cf": (f"{BUFFERS},convert-linalg-to-loops,lower-affine,convert-scf-to-cf", 22),
    "llvm19": ("linalg-generalize-named-ops,one-shot-bufferize,convert-linalg-to-affine-loops", 19),
    "llvm16": (f"{OLD_BUFFERS},func.func(convert-linalg-to-affine-loops)", 16),
}
# At these a loop's bounds may vary, or there are no loops left, so not every operator is found.
UNRAISED = {"tiled", "cf"}


def random_inputs(text):
    """Each `?` is 6. Integers are from 0 to 3, so that they can be indices, but those of 8 bits are anything."""
    generator, inputs = np.random.default_rng(0), []
    for declared in re.findall(r"%\w+: ([^,\s]+)", re.search(r"func\.func @main\((.*?)\)", text, re.DOTALL)[1]):
        *sizes, element = declared.removeprefix("tensor<").removesuffix(">").replace("index", "i64").split("x")
        shape = [6 if size == "?" else int(size) for size in sizes]
        low, high = (-128, 128) if element == "i8" else (0, 4)
        numbers = generator.normal(size=shape) if element[0] == "f" else generator.integers(low, high, shape)
        inputs.append(np.asarray(numbers).astype(mlir_runner.DTYPES[element]))
    return inputs


def add(name, text, levels, recorded_as=None, inputs=None, raised=()):
    inputs = random_inputs(text) if inputs is None else inputs
    outputs = mlir_runner.run(text, inputs)
    for level in levels:
        passes, version = LEVELS[level]
        module = text if passes is None else mlir_runner.optimised(text, passes, version)
        is_checked = recorded_as is not None and (level not in UNRAISED or level in raised)
        cases.add(f"{name}.{level}", f"// recorded as: {recorded_as}\n" * is_checked + module, inputs, outputs)
