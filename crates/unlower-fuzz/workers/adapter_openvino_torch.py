"""OpenVINO's CPU plugin, through `convert_model`. It gets an exported program, or with the setting `trace` a TorchScript one."""

from typing import Any

from api import Array, Description, Test, Unsupported
from openvino_passes import EXCUSES, SNIPPETS, VERSION, is_refusal, run_openvino
from torch_models import exported, torch_inputs, torch_model, warm_up

# `openvino_passes` turns telemetry off, so it comes first.
# isort: split
import openvino as ov
import torch


def describe() -> Description:
    # Newer releases of PyTorch have no TorchScript.
    choices = {"trace": ["fixed shapes", "open shapes"]} if hasattr(torch.jit, "trace") else {}
    return Description(
        "openvino",
        VERSION,
        "torch",
        ["load"],
        seconds=40,
        has_plain_mode=False,
        can_disable=True,
        passes=[SNIPPETS],
        excuses=EXCUSES,
        abilities={"choices": choices, "reduction_steps": 40},
    )


def prepare() -> None:
    # Converting would start threads, so only PyTorch's part is done.
    warm_up(lambda test: exported(test).run_decompositions())


def converted_trace(test: Test) -> Any:
    examples = tuple(torch_inputs(test))
    try:
        with torch.no_grad():
            trace = torch.jit.trace(torch_model(test), tuple(torch_inputs(test)), check_trace=False)
    except Exception as error:
        raise Unsupported(f"torch.jit.trace fails: {error}") from error
    shapes = [ov.PartialShape(list(x.shape)) for x in examples if test.settings["trace"] == "fixed shapes"]
    return ov.convert_model(trace, example_input=examples, input=shapes or None)


def run(test: Test) -> list[Array]:
    model = converted_trace(test) if "trace" in test.settings else ov.convert_model(exported(test))
    arguments = list(test.inputs.values())
    if len(model.inputs) < len(arguments):  # It drops the inputs that it does not need.
        arguments = [test.inputs[min(port.names & test.inputs.keys())] for port in model.inputs]
    return run_openvino(model, arguments, test)


def is_unsupported(error: Exception) -> bool:
    return is_refusal(error) or "Unexpected value of" in str(error)
