"""The onnx package's own cases for its operators. Each name starts with the operator, or with `expanded`."""

import warnings

import cases
import numpy as np
from onnx import TensorProto, helper, numpy_helper
from onnx.backend.test.case.node import collect_testcases

# No evaluation gives this, so a case that expects it must be refused.
IMPOSSIBLE = np.zeros((0,) * 9, np.float32)


def tensors(data):
    """Those in a tensor, a sequence or an optional."""
    if data is None:
        return []
    if isinstance(data, list):
        return [tensor for item in data for tensor in tensors(item)]
    return [numpy_helper.to_array(data) if isinstance(data, TensorProto) else np.asarray(data)]


def is_numeric(tensor):
    return tensor.dtype.kind not in "OUSc"


def tensor_input(name, tensor):
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(tensor.dtype), tensor.shape)


def with_tensor_inputs(graph, inputs):
    """The evaluator takes tensors of numbers, so the graph is made to build its other inputs."""
    declared, nodes, given = [], [], []
    for info, data in zip(graph.input, inputs, strict=True):
        parts = tensors(data)
        names = [f"{info.name}.{index}" for index in range(len(parts))]
        if data is None:
            nodes.append(helper.make_node("Optional", [], [info.name]))
        elif isinstance(data, list):
            nodes.append(helper.make_node("SequenceConstruct" if parts else "SequenceEmpty", names, [info.name]))
        else:
            names = [info.name]
        for name, part in zip(names, parts, strict=True):
            if is_numeric(part):
                declared.append(tensor_input(name, part))
                given.append(part)
            else:
                graph.initializer.append(numpy_helper.from_array(part, name))
    del graph.input[:]
    graph.input.extend(declared)
    for node in nodes:
        graph.node.insert(0, node)
    return given


with warnings.catch_warnings(action="ignore"):
    node_cases = collect_testcases(None)
for case in node_cases:
    graph = case.model.graph
    operator = graph.node[0].op_type if len(graph.node) == 1 and "_expanded" not in case.name else "expanded"
    ((inputs, outputs),) = case.data_sets
    inputs = with_tensor_inputs(graph, inputs)
    outputs = [tensor if is_numeric(tensor) else IMPOSSIBLE for tensor in tensors(list(outputs))]
    cases.add(f"{operator}.{case.name}", case.model.SerializeToString(), inputs, outputs)
