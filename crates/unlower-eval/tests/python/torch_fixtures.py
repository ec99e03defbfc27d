"""Writes `tests/torch` anew: modules by torch-mlir, with the results that torch gives.

    python torch_fixtures.py EMPTY_FOLDER

It needs torch and torch-mlir, which are too large to install for each run of the tests.
"""

import io

import cases
import torch
from torch_expressions import FAMILIES, Program, unsimplified
from torch_mlir import fx, passmanager

# The output type, and whether torch first rewrites the program in its core operators.
STAGES = {"raw": ("raw", False), "core": ("raw", True), "torch": ("torch", False)}


def bytecode(program, inputs, stage, dynamic_shapes=None):
    output_type, is_core = STAGES[stage]
    exported = torch.export.export(program, inputs, dynamic_shapes=dynamic_shapes)
    exported = exported.run_decompositions() if is_core else exported
    module = fx.export_and_import(
        exported, output_type=output_type, decomposition_table={}, import_symbolic_shape_expressions=True
    )
    passmanager.PassManager.parse("builtin.module(strip-debuginfo,cse)", module.context).run(module.operation)
    module.operation.write_bytecode(out := io.BytesIO())
    return out.getvalue()


def sizes(x):
    rows = x.shape[0]
    yield from (x.reshape(rows * 2, -1), torch.arange(rows + 1), x[: rows - 1] / rows)


def main():
    for stage in STAGES:
        for family, inputs in FAMILIES.items():
            if family is not unsimplified or stage != "torch":
                cases.add(f"{family.__name__}.{stage}", bytecode(Program(family), inputs, stage), inputs, family(*inputs))
    # Exported with one size, and run with another.
    program, x = Program(sizes), torch.randn(7, 2)
    module = bytecode(program, (torch.randn(4, 2),), "raw", {"inputs": ({0: torch.export.Dim.DYNAMIC},)})
    cases.add("sizes.raw", module, [x], program(x))


if __name__ == "__main__":
    main()
