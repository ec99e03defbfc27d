"""Compiles and runs OpenVINO models for the CPU, and records what the passes do."""

import os
import re
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from typing import Any

# Importing OpenVINO sends an event if it finds this package.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import numpy as np  # noqa: E402
import openvino as ov  # noqa: E402
from api import Array, Test, Unsupported  # noqa: E402

VERSION: str = ov.__version__.split("-")[0]
# By default the plugin computes in bfloat16 or float16 where the processor can, and quantises activations.
EXACT = {"EXECUTION_MODE_HINT": "ACCURACY", "INFERENCE_PRECISION_HINT": "f32", "DYNAMIC_QUANTIZATION_GROUP_SIZE": "0"}
ONE_THREAD = {"INFERENCE_NUM_THREADS": "1", "NUM_STREAMS": "1", "ENABLE_CPU_PINNING": "NO"}
# The plugin computes 64-bit types in 32 bits, and documents that 8-bit products saturate without VNNI.
EXCUSES = ["values beyond int32", "values beyond float32", "8-bit products that may saturate"]
# Its compiler of fused kernels, and the only part that can be turned off.
SNIPPETS = "Snippets"
# The profile of passes triples the time to compile, so one model in so many has it.
PROFILED = 6
REFUSAL = re.compile(
    r"unsupported|(not|n't) (yet |currently )?(support|implement)|only support|supports only|only .* supported"
    r"|no conversion rule|type must be \w+, |for low precision|the supported|cannot operate with|output_size must be a 1D input"
    r"|scalar value can't be derived|mask must be boolean or match",
    re.IGNORECASE,
)
# What comes before and after the cause of an error.
BOILERPLATE = re.compile(
    r"Exception from \S+|Check '.*?' failed at \S+|While validating .*?:\n|FrontEnd API failed with \w+:"
    r"|Model wasn't fully converted\.|Failed operations detailed log:|Summary:\s+-- Conversion is failed.*",
    re.DOTALL,
)


@cache
def core() -> Any:
    return ov.Core()


@contextmanager
def logging_into(lines: list[str]) -> Iterator[None]:
    """OpenVINO writes its profile of passes to the standard output."""
    with tempfile.TemporaryFile() as log:
        saved = os.dup(1)
        os.dup2(log.fileno(), 1)
        os.environ["OV_ENABLE_PROFILE_PASS"] = "1"
        try:
            yield
        finally:
            del os.environ["OV_ENABLE_PROFILE_PASS"]
            os.dup2(saved, 1)
            os.close(saved)
            log.seek(0)
            lines += log.read().decode(errors="replace").splitlines()


def claimed(lines: list[str]) -> list[str]:
    """The passes that say that they changed the model."""
    names = [line.split()[0].split("::")[-1] for line in lines if line.startswith(" ") and line.endswith("ms +")]
    return [name for name in dict.fromkeys(names) if name not in ("GraphRewrite", "CommonOptimizations")]


@cache
def boasters() -> list[str]:
    """Some passes say so of every model."""
    parameter = ov.op.Parameter(ov.Type.f32, ov.Shape([2]))
    lines: list[str] = []
    with logging_into(lines):
        core().compile_model(ov.Model([parameter.output(0)], [parameter]), "CPU", EXACT | ONE_THREAD)
    return claimed(lines)


@contextmanager
def recording(test: Test) -> Iterator[None]:
    """Adds the passes that change a model inside to `test.fired`."""
    lines: list[str] = []
    try:
        with nullcontext() if zlib.crc32(test.model) % PROFILED else logging_into(lines):
            yield
    finally:
        test.fired += [name for name in claimed(lines) if name not in boasters() + test.fired]


@contextmanager
def plain_errors() -> Iterator[None]:
    """An error inside comes out with only its cause."""
    try:
        yield
    except RuntimeError as error:
        raise RuntimeError(" ".join(BOILERPLATE.sub("", str(error)).split()) or str(error)) from error


@plain_errors()
def run_openvino(model: Any, arguments: list[Array], test: Test) -> list[Array]:
    """Compiles an `openvino.Model`, and calls it with one argument for each of its inputs."""
    config = EXACT | ONE_THREAD | ({"SNIPPETS_MODE": "DISABLE"} if SNIPPETS in test.disabled else {})
    for port in [*model.inputs, *model.outputs]:
        if port.element_type.bitwidth < 8 and port.element_type.is_static():
            raise Unsupported("tensors with packed elements cannot be passed")
        if port.element_type == ov.Type.f64 and any(np.isinf(argument).any() for argument in arguments):
            raise Unsupported("the plugin narrows doubles to the range of float32")
    with recording(test):
        compiled = core().compile_model(model, "CPU", config)
    if any(node.rt_info["layerType"].astype(str) == "Subgraph" for node in compiled.get_runtime_model().get_ops()):
        test.fired.append(SNIPPETS)
    request = compiled.create_infer_request()
    for index, (port, argument) in enumerate(zip(model.inputs, arguments, strict=True)):
        tensor = ov.Tensor(port.element_type, ov.Shape(list(argument.shape)))
        if argument.size:
            tensor.data[...] = argument.view(tensor.data.dtype)
        request.set_input_tensor(index, tensor)
    request.infer()
    return [as_array(request.get_output_tensor(index)) for index in range(len(model.outputs))]


def as_array(tensor: Any) -> Array:
    """OpenVINO gives the types that NumPy lacks as other types of the same size."""
    names = {"bf16": "bfloat16", "f8e4m3": "float8_e4m3fn", "f8e5m2": "float8_e5m2", "f8e8m0": "float8_e8m0fnu"}
    array: Array = np.array(tensor.data)
    if name := names.get(tensor.element_type.get_type_name()):
        import ml_dtypes

        array = array.view(getattr(ml_dtypes, name))
    return array


def is_refusal(error: Exception) -> bool:
    """Whether OpenVINO says that it lacks something. A dynamic rank in a static model is its own mistake."""
    return REFUSAL.search(str(error)) is not None and "with dynamic rank" not in str(error)
