"""Records the nodes of each ONNX model that a process runs, as operator instances.

docs/load-stage.md describes the records.
"""

import functools
import hashlib
import importlib
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

Record = dict[str, Any]

VERSION = 1
# A larger operand is recorded without its elements.
MOST_ELEMENTS = 4096
RANDOM_OPS = {"Bernoulli", "Multinomial", "RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike"}


class Unfit(Exception):
    """A record cannot hold it."""


def tensor_record(value: Any) -> Record:
    import onnx

    array = onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value
    if not isinstance(array, np.ndarray | np.generic) or array.dtype.kind in "OSUc" or array.dtype.names:
        raise Unfit
    data = {"data": array.tobytes().hex()} if array.size <= MOST_ELEMENTS else {}
    return {"dtype": array.dtype.name, "shape": list(array.shape)} | data


def attribute_record(attribute: Any) -> Record:
    import onnx

    value = onnx.helper.get_attribute_value(attribute)
    match onnx.AttributeProto.AttributeType.Name(attribute.type):
        case "INT":
            return {"Integer": value}
        case "INTS":
            return {"Integers": list(value)}
        case "FLOAT" if np.isfinite(value):
            return {"Float": value}
        case "FLOATS" if np.isfinite(value).all():
            return {"Floats": list(value)}
        case "STRING":
            return {"Text": value.decode(errors="replace")}
        case "STRINGS":
            return {"Texts": [text.decode(errors="replace") for text in value]}
        case "TENSOR" if "data" in (tensor := tensor_record(value)):
            return {"Tensor": tensor}
    raise Unfit


def standard_opset(model: Any) -> int:
    return max((int(used.version) for used in model.opset_import if used.domain in ("", "ai.onnx")), default=0)


def is_random(node: Any, values: dict[str, Any]) -> bool:
    is_training = node.op_type == "Dropout" and len(node.input) > 2 and bool(values.get(node.input[2], True))
    return is_training or node.op_type in RANDOM_OPS


def node_record(node: Any, opset: int, values: dict[str, Any]) -> Record:
    """One node of the standard domain, with the values of its operands."""
    if node.domain not in ("", "ai.onnx") or is_random(node, values):
        raise Unfit
    call = {
        "attributes": {attribute.name: attribute_record(attribute) for attribute in node.attribute},
        "operands": [tensor_record(values.get(name)) if name else None for name in node.input],
        "results": len(node.output),
    }
    return {"version": VERSION, "format": "onnx", "operator": node.op_type, "opset": opset, "call": call}


def every_value(model: Any, feeds: dict[str, Any]) -> dict[str, Any]:
    """Runs a model again, to learn what each node gets."""
    import onnx.reference

    values = {tensor.name: tensor for tensor in model.graph.initializer} | feeds
    if len(model.graph.node) < 2:
        return values
    if "onnxruntime" not in sys.modules:
        return dict(onnx.reference.ReferenceEvaluator(model).run(None, feeds, intermediate=True))
    exposed = onnx.ModelProto()
    exposed.CopyFrom(model)
    del exposed.graph.output[:]
    names = [name for node in model.graph.node for name in node.output if name]
    exposed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session = sys.modules["onnxruntime"].InferenceSession(exposed.SerializeToString(), providers=["CPUExecutionProvider"])
    return values | dict(zip(names, session.run(names, feeds), strict=True))


def model_records(model: Any, feeds: dict[str, Any]) -> Iterator[Record]:
    values = every_value(model, feeds)
    for node in model.graph.node:
        try:
            yield node_record(node, standard_opset(model), values)
        except Unfit:
            continue


def install(record: Callable[[Record], None]) -> None:
    """Wraps `run` of ONNX Runtime's sessions and of the reference evaluator. The hooks need the onnx package."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    seen: set[bytes] = set()
    inside: list[bool] = []

    def observe(model: Any, feeds: dict[str, Any]) -> None:
        shapes = [(name, getattr(value, "shape", None)) for name, value in feeds.items()]
        digest = hashlib.sha256(model.SerializeToString() + repr(shapes).encode()).digest()
        if digest not in seen:
            seen.add(digest)
            for found in model_records(model, feeds):
                record(found)

    def wrap(owner: Any, model_of: Callable[[Any], Any]) -> None:
        original = owner.run

        @functools.wraps(original)
        def run(self: Any, *arguments: Any, **options: Any) -> Any:
            if inside:
                return original(self, *arguments, **options)
            inside.append(True)
            try:
                results = original(self, *arguments, **options)
                feeds = arguments[1] if len(arguments) > 1 else options.get("input_feed", options.get("feed_inputs"))
                try:
                    observe(model_of(self), dict(feeds or {}))
                except Exception as error:  # The tests that are watched must not fail because of it.
                    print(f"unlower: a model is not harvested: {error!r:.200}", file=sys.stderr)
                return results
            finally:
                inside.pop()

        owner.run = run

    def session_model(session: Any) -> Any:
        import onnx

        return onnx.load_from_string(session._model_bytes) if session._model_bytes else onnx.load(session._model_path)

    for module, name, model_of in [
        ("onnx.reference", "ReferenceEvaluator", lambda evaluator: evaluator.proto_),
        ("onnxruntime", "InferenceSession", session_model),
    ]:
        try:
            wrap(getattr(importlib.import_module(module), name), model_of)
        except ImportError:
            continue
