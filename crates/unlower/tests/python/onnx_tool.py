"""usage: onnx_tool.py suite FOLDER | samples FOLDER | compare FOLDER | run MODEL

suite: writes the onnx package's own test models.
samples: writes the models below, which have what that suite lacks.
compare: checks that each NAME.written is valid if NAME.onnx is, and is the same model.
run: checks a model, evaluates it on inputs that count from 1, and prints its outputs as JSON.
"""

import json
import sys
import warnings
from pathlib import Path

import numpy as np
import onnx
from onnx import AttributeProto, TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

FLOAT = TensorProto.FLOAT
TRACE = """File "/lib/site-packages/torch/nn/module.py", line 90, in call
    return self.forward(x)
  File "net.py", line 12, in forward
    return x.relu()"""


def tensor(name, shape=(2,), element=FLOAT):
    return helper.make_tensor_value_info(name, element, shape)


def model(nodes, inputs, outputs, initializers=(), functions=(), domains=(), **more):
    graph = helper.make_graph(nodes, "sample", inputs, outputs, initializers, **more)
    opsets = [helper.make_opsetid("", onnx.defs.onnx_opset_version()), *(helper.make_opsetid(name, 1) for name in domains)]
    return helper.make_model(graph, opset_imports=opsets, functions=functions, producer_name="tests", producer_version="1.0")


def every_element_type():
    """Each raw and in its typed field, and short and long: long constants are not decoded when they are read."""
    constants = []
    for name, code in TensorProto.DataType.items():
        if code in (TensorProto.UNDEFINED, TensorProto.STRING):
            continue
        for count in (0, 7, 70001):
            values = (np.arange(count) % 3 - 1).astype(np.float32).astype(helper.tensor_dtype_to_np_dtype(code))
            constants.append(numpy_helper.from_array(values, f"{name}_raw_{count}"))
            if count:
                constants.append(helper.make_tensor(f"{name}_typed_{count}", code, [count], values))
        constants.append(numpy_helper.from_array(np.ones(5, helper.tensor_dtype_to_np_dtype(code)), f"{name}_uniform"))
    constants.append(helper.make_tensor("words", TensorProto.STRING, [2], [b"one", "zwölf".encode()]))
    return model([], [], [tensor("FLOAT_raw_7", [7])], constants)


def structure():
    def branch(op):
        return helper.make_graph([helper.make_node(op, ["rectified"], ["y"])], op, [], [tensor("y", ["batch", 2])])

    relu = helper.make_node("Relu", ["x"], ["rectified"], name="act")
    helper.set_metadata_props(relu, {"pkg.torch.onnx.stack_trace": TRACE})
    nodes = [
        relu,
        helper.make_node("If", ["flag"], ["y"], then_branch=branch("Neg"), else_branch=branch("Abs")),
        helper.make_node("Clip", ["y", "", "most"], ["clipped"], doc_string="old.py(7): forward\nmain.py(3): <module>\n"),
        helper.make_node("LayerNormalization", ["clipped", "scale"], ["normal", "", "spread"]),
        helper.make_node("nn.Leak", ["normal"], ["z"], domain="my.layers", slope=0.5),
    ]
    leak = helper.make_node("LeakyRelu", ["a"], ["b"])
    leak.attribute.append(helper.make_attribute_ref("alpha", AttributeProto.FLOAT, ref_attr_name="slope"))
    function = helper.make_function(
        "my.layers",
        "nn.Leak",
        ["a"],
        ["b"],
        [leak],
        model([], [], []).opset_import,
        ["unused"],
        [helper.make_attribute("slope", 0.25)],
    )
    inputs = [tensor("x", ["batch", 2]), tensor("most", []), tensor("flag", [], TensorProto.BOOL)]
    inputs[0].doc_string = "The samples."
    inputs[0].type.denotation = "TENSOR"
    inputs[0].type.tensor_type.shape.dim[0].denotation = "DATA_BATCH"
    weights = [numpy_helper.from_array(np.array(6, np.float32), "most"), numpy_helper.from_array(np.float32([1, 2]), "scale")]
    made = model(nodes, inputs, [tensor("z", [None, 2])], weights, [function], ["my.layers"], value_info=[tensor("y", None)])
    helper.set_model_props(made, {"licence": "none", "author": "nobody"})
    return made


def rare_features():
    values = helper.make_tensor("thin", FLOAT, [2], [1.5, 2.5])
    flat = helper.make_sparse_tensor(values, helper.make_tensor("", TensorProto.INT64, [2], [1, 5]), [2, 3])
    rows = helper.make_sparse_tensor(values, helper.make_tensor("", TensorProto.INT64, [2, 2], [0, 1, 1, 2]), [2, 3])
    plain, empty = helper.make_tensor_type_proto(FLOAT, [1]), helper.make_graph([], "empty", [], [])
    by_name = helper.make_map_type_proto(TensorProto.STRING, plain)
    nested = helper.make_optional_type_proto(helper.make_sequence_type_proto(by_name))
    opaque = onnx.TypeProto(opaque_type=onnx.TypeProto.Opaque(domain="my.ops", name="Handle"))
    node = helper.make_node(
        "Odd",
        ["nested", "opaque", "sparse"],
        ["y"],
        domain="my.ops",
        overload="fast",
        floats=[0.5, 2.0],
        strings=["a", "b"],
        tensors=[values, values],
        graphs=[empty, empty],
        one_sparse=rows,
        sparses=[flat],
        one_type=nested,
        types=[plain],
    )
    for kind in ("FLOATS", "INTS", "STRINGS", "TENSORS", "GRAPHS"):
        node.attribute.add(name=f"no_{kind}", type=getattr(AttributeProto, kind))
    sharding = node.device_configurations.add(configuration_id="pair", pipeline_stage=0).sharding_spec.add(tensor_name="y")
    sharding.device.extend([0, 1])
    sharding.sharded_dim.add(axis=0).simple_sharding.add(dim_value=2, num_shards=2)
    inputs = [
        helper.make_value_info("nested", nested),
        helper.make_value_info("opaque", opaque),
        helper.make_sparse_tensor_value_info("sparse", FLOAT, [3, "n"]),
    ]
    made = model([node], inputs, [tensor("y")], domains=["my.ops"], sparse_initializer=[flat])
    made.configuration.add(name="pair", num_devices=2, device=["a", "b"])
    made.graph.quantization_annotation.add(tensor_name="y").quant_parameter_tensor_names.add(key="SCALE_TENSOR", value="thin")
    return made


def samples(folder):
    (folder / "odd").mkdir()
    for make in (every_element_type, structure, rare_features):
        onnx.save(make(), folder / f"{make.__name__}.onnx")
    onnx.save(every_element_type(), folder / "external.onnx", save_as_external_data=True, location="weights.bin")

    def changed(name, change):
        made = structure()
        change(made)
        onnx.save(made, folder / "odd" / f"{name}.onnx")

    def nest(made):
        ty = made.graph.input[0].type
        for _ in range(70):
            ty = ty.sequence_type.elem_type
        ty.tensor_type.elem_type = FLOAT

    def nest_graphs(made):
        graph = made.graph
        for _ in range(70):
            graph = graph.node.add(op_type="Loop").attribute.add(name="body").g
        graph.name = "innermost"

    changed("unsorted", lambda made: made.graph.node.reverse())
    changed("cycle", lambda made: made.graph.node[0].input.append("z"))
    changed("new_element", lambda made: setattr(made.graph.initializer[1], "data_type", 99))
    changed("new_field", lambda made: made.graph.node[0].MergeFromString(b"\xf8\x07\x01"))
    changed("short_data", lambda made: made.graph.initializer[1].dims.append(1 << 40))
    changed("deep_type", nest)
    changed("deep_graph", nest_graphs)
    changed("long_text", lambda made: setattr(made, "doc_string", "words " * 20000))


def suite(folder):
    from onnx.backend.test.case import model as model_cases
    from onnx.backend.test.case import node as node_cases

    for case in [*node_cases.collect_testcases(None), *model_cases.collect_testcases()]:
        if case.model:
            onnx.save(case.model, folder / f"{case.name}.onnx")
    for path in (Path(onnx.__file__).parent / "backend/test/data").rglob("light_*.onnx"):
        (folder / path.name).write_bytes(path.read_bytes())


def canonical(message, is_named=False):
    """A message as plain data, without the choices that writers are free to make."""
    if isinstance(message, TensorProto):
        array = numpy_helper.to_array(message)
        data = array.tolist() if message.data_type == TensorProto.STRING else array.tobytes()
        return [is_named and message.name, message.data_type, list(message.dims), data]
    if isinstance(message, onnx.SparseTensorProto):
        indices = numpy_helper.to_array(message.indices)
        flat = indices if indices.ndim == 1 else np.ravel_multi_index(indices.T, message.dims)
        return [canonical(message.values, is_named), flat.tolist(), list(message.dims)]
    fields = {}
    for field, value in message.ListFields():
        if field.message_type and field.is_repeated:
            value = [canonical(item, field.name.endswith("initializer")) for item in value]
            if field.name in ("attribute", "attribute_proto", "opset_import", "metadata_props", "value_info"):
                value.sort(key=lambda item: [str(item.get(key, "")) for key in ("name", "domain", "key")])
        elif field.message_type:
            value = canonical(value)
        elif field.is_repeated:
            value = repr(list(value))
        if value != "" and (field.name, value) != ("domain", "ai.onnx") and (field.name, value) != ("type", {}):
            fields[field.name] = repr(value) if isinstance(value, float) else value
    if "value_info" in fields:
        stated = {
            item.name
            for name in ("input", "output", "initializer")
            for item in getattr(message, name, [])
            if not isinstance(item, str)
        }
        stated.update(node.output[0] for node in message.node if node.op_type == "Constant")
        if news := [item for item in fields.pop("value_info") if item["name"] not in stated and "type" in item]:
            fields["value_info"] = news
    return fields


def is_valid(path):
    try:
        onnx.checker.check_model(path, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError, ValueError):
        return False
    return True


def compare(folder):
    paths, valid, different = sorted(folder.glob("*.onnx")), 0, []
    for path in paths:
        written = path.with_suffix(".written")
        if is_valid(path):
            valid += 1
            onnx.checker.check_model(written, full_check=True)
        if canonical(onnx.load(path)) != canonical(onnx.load(written, "protobuf")):
            different.append(path.stem)
    print(json.dumps({"models": len(paths), "valid": valid, "different": different}))


def run(path):
    onnx.checker.check_model(path, full_check=True)
    loaded, inputs = onnx.load(path), {}
    for value in loaded.graph.input:
        ty = value.type.tensor_type
        shape = [size.dim_value for size in ty.shape.dim]
        inputs[value.name] = np.arange(1, np.prod(shape) + 1).reshape(shape).astype(helper.tensor_dtype_to_np_dtype(ty.elem_type))
    outputs = ReferenceEvaluator(loaded).run(None, inputs)
    print(json.dumps({value.name: output.tolist() for value, output in zip(loaded.graph.output, outputs, strict=True)}))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    {"suite": suite, "samples": samples, "compare": compare, "run": run}[sys.argv[1]](Path(sys.argv[2]))
