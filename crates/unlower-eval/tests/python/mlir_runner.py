"""Lowers a module with `mlir-opt-22`, and runs its first function with `mlir-runner-22`."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np

TOSA_TO_LINALG = "func.func(tosa-to-scf,tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith{include-apply-rescale},tosa-to-tensor)"
TO_LLVM = (
    "convert-elementwise-to-linalg,one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops},"
    "convert-bufferization-to-memref,convert-linalg-to-loops,expand-strided-metadata,lower-affine,convert-scf-to-cf,convert-vector-to-llvm,"
    "convert-math-to-llvm,convert-math-to-libm,arith-expand,convert-to-llvm,reconcile-unrealized-casts"
)
DTYPES = {"i1": np.bool_, "index": np.int64} | {f"i{width}": f"int{width}" for width in (8, 16, 32, 64)}
DTYPES |= {f"f{width}": f"float{width}" for width in (16, 32, 64)}


def tool(arguments, text):
    done = subprocess.run(arguments, input=text, capture_output=True, text=True, timeout=300, check=False)
    if done.returncode:
        raise RuntimeError(f"{arguments[0]} failed:\n{done.stderr[:3000]}")
    return done.stdout


def optimised(module_text, passes, version=22):
    return tool([f"mlir-opt-{version}", f"--pass-pipeline=builtin.module({passes})"], module_text)


def element_type(array):
    return "i1" if array.dtype == bool else f"{'f' if array.dtype.kind == 'f' else 'i'}{8 * array.itemsize}"


def tensor_type(array):
    return f"tensor<{''.join(f'{size}x' for size in array.shape)}{element_type(array)}>"


def dense(array):
    """The attribute, without its type."""
    if array.dtype == bool:
        return f"dense<{str(array.tolist()).lower()}>"
    return f'dense<"0x{array.tobytes().hex()}">' if array.size else "dense<>"


def parts(type_text):
    """The rank and the element type."""
    match = re.fullmatch(r"tensor<((?:[\d?]+x)*)(\w+)>", type_text)
    return (match[1].count("x"), match[2]) if match else (0, type_text)


def passing(name, array, declared):
    if not declared.startswith("tensor"):
        element = declared if declared == "index" else element_type(array)
        bits = hex(array.view(f"u{array.itemsize}").item()) if array.dtype.kind == "f" else str(array.item()).lower()
        return f"{name} = arith.constant {bits}" + ("" if element == "i1" else f" : {element}")
    own = tensor_type(array).replace("i64", "index" if "index" in declared else "i64")
    return f"{name}_own = arith.constant {dense(array)} : {own}\n{name} = tensor.cast {name}_own : {own} to {declared}"


def printing(value, name, declared):
    """Prints the sizes, and then each element's bits."""
    (rank, element), lines = parts(declared), []
    for axis in range(rank):
        lines.append(f"{name}_axis{axis} = arith.constant {axis} : index")
        lines.append(f"{name}_size{axis} = tensor.dim {value}, {name}_axis{axis} : {declared}")
        lines.append(f"vector.print {name}_size{axis} : index")
    lines += [f"scf.for {name}_at{axis} = %zero to {name}_size{axis} step %one {{" for axis in range(rank)]
    if declared != element:
        indices = ", ".join(f"{name}_at{axis}" for axis in range(rank))
        lines.append(f"{name}_element = tensor.extract {value}[{indices}] : {declared}")
        value = f"{name}_element"
    if element.startswith("f"):
        lines.append(f"{name}_bits = arith.bitcast {value} : {element} to i{element[1:]}")
        value, element = f"{name}_bits", f"i{element[1:]}"
    return "\n".join([*lines, f"vector.print {value} : {element}", "}" * rank])


def run(module_text, inputs):
    """The function takes and gives tensors and scalars. Unsigned inputs are passed as their bits."""
    module_text = optimised(module_text, TOSA_TO_LINALG if "tosa." in module_text else "")
    header = re.search(r"func\.func (?:\w+ )?(@[\w.]+)\((.*?)\)(?: -> \(?(.*?)\)?)? (?:attributes .*)?\{\n", module_text)
    takes, gives = re.findall(r"%\w+: ([^, ]+)", header[2]), header[3].split(", ")
    arguments = [f"%in{index}" for index in range(len(takes))]
    lines = ["func.func @run_and_print() {", "%zero = arith.constant 0 : index", "%one = arith.constant 1 : index"]
    lines += [passing(*each) for each in zip(arguments, map(np.asarray, inputs), takes, strict=True)]
    lines.append(f"%out:{len(gives)} = call {header[1]}({', '.join(arguments)}) : ({', '.join(takes)}) -> ({header[3]})")
    lines += [printing(f"%out#{index}", f"%out{index}", declared) for index, declared in enumerate(gives)]
    whole = "\n".join([module_text[: header.start()], *lines, "return }", module_text[header.start() :]])
    libraries = Path(shutil.which("mlir-runner-22")).resolve().parents[1] / "lib"
    support = next(libraries.glob("libmlir_c_runner_utils.so*"))
    command = ["mlir-runner-22", "-e", "run_and_print", "--entry-point-result=void", f"--shared-libs={support}"]
    numbers, outputs = map(int, tool(command, optimised(whole, TO_LLVM)).split()), []
    for rank, element in map(parts, gives):
        shape, dtype = [next(numbers) for _ in range(rank)], np.dtype(DTYPES[element])
        bits = np.array([next(numbers) % 2**64 for _ in range(int(np.prod(shape)))], np.uint64)
        outputs.append(bits.astype(f"u{dtype.itemsize}").view(dtype).reshape(shape))
    return outputs
