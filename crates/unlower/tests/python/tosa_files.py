"""Writes the TOSA 1.x files in ../tosa. Run it with the Python of an environment that has tosa-tools 2026.11.0.

That package pins a NumPy that jax does not accept, so the tests use committed files.
NAME.tosa is what tosa-translate writes, and NAME.mlir is what it reads back. The files in odd/ are written by flatc.
"""

import importlib.util
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
FOLDER = TESTS / "tosa"
SCHEMA = Path(importlib.util.find_spec("tosa_tools").submodule_search_locations[0]) / "bin/tosa.fbs"
BLOCK_SCALED = "!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f4E2M1FN"
SCALED_CONSTANT = f"""func.func @main() -> tensor<1x64x{BLOCK_SCALED}>> {{
  %0 = tosa.const values(dense<tensor<1x64x{BLOCK_SCALED}, {{2.0, 0.5}}>> : 1.5 : f4E2M1FN>) : () -> tensor<1x64x{BLOCK_SCALED}>>
  return %0 : tensor<1x64x{BLOCK_SCALED}>>
}}"""


def run(program, *arguments, given=b""):
    return subprocess.run(
        [Path(sys.executable).with_name(program), *arguments], input=given, stdout=subprocess.PIPE, check=True
    ).stdout


def as_one_function(text):
    """The writer takes only one, so the functions of a generic module are joined."""
    arguments, body = [], []
    for number, function in enumerate(re.findall(r'^  "func.func".*?^  }\)', text, re.S | re.M)):
        _, header, *ops, _, _ = re.sub(r"%(\w+)", rf"%f{number}_\1", function).splitlines()
        arguments.append(header.strip().removeprefix("^bb0(").removesuffix("):"))
        body += ops
    variables = re.findall(r'^  "tosa.variable".*', text, re.M)
    return "\n".join(
        [
            *variables,
            f"func.func @main({', '.join(arguments)}) -> tensor<1x8x8xf32> {{",
            *body,
            f"return {arguments[0].split(', ')[-1].replace(': ', ' : ')}",
            "}",
        ]
    )


def translate(name, source):
    path = FOLDER / f"{name}.tosa"
    run("tosa-translate", "--serialize", "-o", path, given=source.encode())
    back = run("tosa-opt", "--mlir-print-op-generic", given=run("tosa-translate", "--deserialize", path))
    # The translator has a newer name for this type than LLVM 22 has.
    path.with_suffix(".mlir").write_bytes(back.replace(b"mxi8", b"!tosa.mxint8"))


def step(op, inputs, outputs, table=None, **fields):
    attribute = {"attribute_type": f"{table}Attribute", "attribute": fields} if table else {}
    return {"op": op, "inputs": inputs, "outputs": outputs, **attribute}


def region(name, operators, **changes):
    tensors = [{"name": name, "shape": [2], "type": "INT8"} for name in "xty"]
    constant = {"name": "w", "shape": [2], "type": "INT8", "data": [1, 254]} | changes
    block = {"name": name, "operators": operators, "tensors": [*tensors, constant], "inputs": ["x"], "outputs": ["y"]}
    return {"name": name, "blocks": [block | {"shapes": []}]}


def branching(name, target):
    return region(name, [step("COND_IF", ["x", "x"], ["y"], "CondIf", then_graph=target, else_graph=target)])


def odd_files():
    plain = [step("CONST", [], ["w"]), step("ABS", ["x"], ["t"]), step("ADD", ["t", "w"], ["y"])]
    early = region("main", plain)
    del early["blocks"][0]["shapes"]

    def graph(*regions, version=(1, 0), draft=False, **more):
        return {"version": {"_major": version[0], "_minor": version[1], "_patch": 0, "_draft": draft}, "regions": regions, **more}

    return {
        "unsorted": graph(region("main", plain[::-1])),
        "new_operator": graph(region("main", [plain[0], step(999, ["x"], ["t"]), plain[2]])),
        "new_element": graph(region("main", plain, type=99)),
        "new_feature": graph(region("main", plain), compatibility={"features": 64}),
        "no_data": graph(region("main", plain, data=[])),
        "outside_data": graph(region("main", plain, data=[], offset=4, size=2)),
        "unpacked_floats": graph(
            region("main", plain, type="FP4E2M1", data=[2, 10]),
            version=(1, 1),
            draft=True,
            software_version={"_major": 2026, "_minor": 2, "_micro": 0},
        ),
        "short_data": graph(region("main", plain, shape=[1 << 30])),
        "undefined": graph(region("main", plain[2:])),
        "wrong_table": graph(region("main", [step("ABS", ["x"], ["y"], "Concat", axis=1)])),
        "recursive": graph(branching("main", "main")),
        "exponential": graph(
            branching("main", "1"), *(branching(str(level), str(level + 1)) for level in range(1, 24)), region("24", plain)
        ),
        "early_draft": graph(early, draft=True),
        "version_0.90": graph(region("main", plain), version=(0, 90)),
        "version_2": graph(region("main", plain), version=(2, 0)),
    }


def main():
    wide = subprocess.check_output(["mlir-opt-22", "--mlir-print-op-generic", TESTS / "modules/llvm22/tosa_wide.mlir"], text=True)
    translate("wide", as_one_function(wide))
    translate("newer", (FOLDER / "newer.source.mlir").read_text())
    with tempfile.TemporaryDirectory() as scratch:
        for name, graph in odd_files().items():
            path = Path(scratch) / f"{name}.json"
            path.write_text(json.dumps(graph))
            run("flatc", "--binary", "-o", FOLDER / "odd", SCHEMA, path)
    run("tosa-translate", "--serialize", "-o", FOLDER / "odd/scaled_constant.tosa", given=SCALED_CONSTANT.encode())


if __name__ == "__main__":
    main()
