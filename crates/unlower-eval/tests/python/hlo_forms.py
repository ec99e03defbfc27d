"""Runs StableHLO with XLA and with the reference interpreter, and writes a case for each form of the module."""

import cases
import jax
import ml_dtypes
import numpy as np
from jax.extend.backend import get_backend
from jax.interpreters import mlir
from jaxlib import xla_client
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

jax.config.update("jax_enable_x64", True)

RANDOM = np.random.default_rng(0)
F32, F64, F16, BF16 = map(np.dtype, (np.float32, np.float64, np.float16, ml_dtypes.bfloat16))
FLOATS = [F32, F64, F16, BF16, np.dtype(ml_dtypes.float8_e4m3fn), np.dtype(ml_dtypes.float8_e5m2)]
INTEGERS = [*map(np.dtype, ("int8", "int32", "int64", "uint8", "uint16", "uint64"))]
I32, BOOL = np.dtype("int32"), np.dtype(bool)


def sample(dtype, *shape, low=-2, high=2):
    if dtype in FLOATS:
        return RANDOM.uniform(low, high, shape).astype(dtype)
    if dtype == BOOL:
        return RANDOM.integers(0, 2, shape).astype(dtype)
    return RANDOM.integers(low * 4, high * 4, shape).astype(dtype)


def edges(dtype):
    """Without the subnormal numbers that XLA flushes to zero."""
    if dtype == BOOL:
        return np.array([False, True])
    if dtype not in FLOATS:
        info = np.iinfo(dtype)
        numbers = [0, 1, 2, 7, -1, -2, info.bits - 1, info.bits, info.min, info.min + 1, info.max, info.max - 1]
        return np.array([number % 2**64 for number in numbers], np.uint64).astype(dtype)
    info = ml_dtypes.finfo(dtype)
    sizes = [0, info.smallest_normal, 1e-3, 0.5, 1 - float(info.epsneg), 1, 1.5, 2.5, 3, 10, 88, 300, info.max, np.inf]
    numbers = np.array([sign * float(size) for size in sizes for sign in (1, -1)]).astype(dtype)
    return np.append(numbers[numbers == numbers], np.array([np.nan]).astype(dtype))


def tensor(dtype, *shape):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{cases.dtype_name(np.dtype(dtype))}>"


def type_of(array):
    return tensor(array.dtype, *array.shape)


def module(inputs, results, body):
    """`body` takes `%a`, `%b` and so on, and makes the results `%r`."""
    arguments = ", ".join(f"%{name}: {type_of(array)}" for name, array in zip("abcdefg", inputs, strict=False))
    names, types = ", ".join(f"%r#{index}" for index in range(len(results))), ", ".join(results)
    return f"func.func @main({arguments}) -> ({types}) {{\n{body}\nreturn {names} : {types}\n}}"


def one_op(op, inputs, results, attributes="", *regions):
    operands = ", ".join(f"%{name}" for name in "abcdefg"[: len(inputs)])
    held = f"({', '.join(regions)})" if regions else ""
    signature = f"({', '.join(map(type_of, inputs))}) -> ({', '.join(results)})"
    return module(inputs, results, f'%r:{len(results)} = "{op}"({operands}) {held} {{{attributes}}} : {signature}')


def attribute(array):
    if array.dtype == BOOL:
        return ir.Attribute.parse(f"dense<{str(array.tolist()).lower()}> : {type_of(array)}")
    return ir.Attribute.parse(f'dense<"0x{array.tobytes().hex()}"> : {type_of(array)}')


def array_of(dense):
    """The bindings cannot read narrow floats, so the interpreter turns them into bits."""
    dtype = next((dtype for dtype in FLOATS[2:] if cases.dtype_name(dtype) == str(dense.type.element_type)), None)
    if dtype is None:
        return np.array(dense).reshape(dense.type.shape)
    like = np.zeros(dense.type.shape, dtype)
    cast = one_op("stablehlo.bitcast_convert", [like], [tensor(f"u{dtype.itemsize}", *like.shape)])
    return array_of(stablehlo.eval_module(ir.Module.parse(cast), [dense])[0]).view(dtype)


def interpret(name, text, inputs):
    with mlir.make_ir_context(), ir.Location.unknown():
        outputs = stablehlo.eval_module(ir.Module.parse(text), [*map(attribute, inputs)])
        cases.add(f"{name}.interpreted", text, inputs, [*map(array_of, outputs)])


def compile_and_run(name, text, inputs, edge_inputs=None):
    """The bounds of the cases called `edge` may be wide."""
    backend, options = get_backend(), xla_client.CompileOptions()
    # Otherwise XLA drops conversions to a narrower float and back.
    options.env_option_overrides = [("xla_allow_excess_precision", False)]
    executable = backend.compile_and_load(text, backend.devices()[:1], options)
    computation = xla_client._xla.mlir.mlir_module_to_xla_computation(text, use_tuple_args=False, return_tuple=False)
    forms = {
        "stablehlo": text,
        "hlo": computation.as_serialized_hlo_module_proto(),
        "optimised": executable.hlo_modules()[0].as_serialized_hlo_module_proto(),
    }
    for label, arrays in [(name, inputs)] + ([(f"{name}.edge", edge_inputs)] if edge_inputs else []):
        outputs = executable.execute([*map(jax.device_put, arrays)])
        for form, content in forms.items():
            cases.add(f"{label}.{form}", content, arrays, outputs)


def both(name, text, inputs):
    interpret(name, text, inputs)
    compile_and_run(name, text, inputs)
