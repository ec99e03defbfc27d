"""Records what ONNX Runtime makes of the things that the onnx package has no cases for.

The tests read the recording, since this needs onnxruntime (1.32), torch, onnxscript and transformers. To renew it, run
this with an empty `tests/recorded/onnx` as its argument.
"""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import cases
import numpy as np
import onnx.parser
import onnxruntime
import torch
import transformers
from onnx import helper, numpy_helper

RANDOM = np.random.default_rng(0)
OPTIONS = onnxruntime.SessionOptions()
OPTIONS.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL


def floats(*shape):
    return RANDOM.uniform(-1, 1, shape).astype(np.float32)


def int32(values):
    return np.array(values, np.int32)


def packed(*shape):
    return RANDOM.integers(0, 256, shape, np.uint8)


def record(name, model, inputs):
    data = model.SerializeToString()
    session = onnxruntime.InferenceSession(data, OPTIONS)
    feeds = {info.name: value for info, value in zip(model.graph.input, inputs, strict=True)}
    cases.add(name, data, inputs, session.run(None, feeds))


def node(name, opset, operator, operands, outputs=("y",), **attributes):
    """The first operand is the model's input and the others are initializers, or left out if they are `None`."""
    domain, _, operator = operator.rpartition(".")
    names = ["" if operand is None else f"x{index}" for index, operand in enumerate(operands)]
    first = helper.make_tensor_value_info("x0", helper.np_dtype_to_tensor_dtype(operands[0].dtype), operands[0].shape)
    graph = helper.make_graph(
        [helper.make_node(operator, names, outputs, domain=domain, **attributes)],
        "main",
        [first],
        [helper.make_empty_tensor_value_info(output) for output in outputs if output],
        [numpy_helper.from_array(np.asarray(x), key) for key, x in zip(names[1:], operands[1:], strict=True) if key],
    )
    imports = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
    record(name, helper.make_model(graph, opset_imports=imports, ir_version=10), operands[:1])


def fused(name, operator, operands, outputs=("y",), **attributes):
    node(name, 17, f"com.microsoft.{operator}", operands, outputs, **attributes)


def text(name, source, *inputs):
    header = '<ir_version: 10, opset_import: ["" : 18, "local" : 1]>'
    record(name, onnx.parser.parse_model(header + source), inputs)


def early_operator_sets():
    x, image, scales = floats(2, 3, 2), floats(1, 1, 3, 4), np.float32([1, 1, 1.7, 0.6])
    for operator in ["Softmax", "LogSoftmax", "Hardmax"]:
        node(f"{operator}_11", 11, operator, [x])
    node("slice_9", 9, "Slice", [x], starts=[1, -1], ends=[9, 2], axes=[1, 2])
    node("pad_2", 10, "Pad", [x], pads=[0, 1, 0, 0, -1, 1], value=1.5)
    node("clip_6", 10, "Clip", [x], min=-0.25)
    node("split_11", 11, "Split", [x], ["a", "b"], axis=1, split=[1, 2])
    node("unsqueeze_11", 11, "Unsqueeze", [x], axes=[-1, 0])
    node("squeeze_11", 11, "Squeeze", [image], axes=[1])
    node("reduce_sum_11", 11, "ReduceSum", [x], axes=[-1, 0], keepdims=0)
    node("top_k_1", 9, "TopK", [x], ["a", "b"], k=2, axis=1)
    node("upsample_7", 7, "Upsample", [image], scales=[1.0, 1.0, 2.0, 1.5], mode="linear")
    node("resize_10", 10, "Resize", [image, scales])


def windows():
    x, ceiling = floats(1, 2, 5, 4), {"kernel_shape": [2, 3], "strides": [2, 2], "ceil_mode": 1}
    node("average_overhang", 19, "AveragePool", [x], count_include_pad=1, pads=[0, 1, 0, 1], **ceiling)
    node("average_dilated_overhang", 19, "AveragePool", [x], count_include_pad=1, dilations=[2, 1], **ceiling)
    node("max_places", 19, "MaxPool", [x], ["y", "i"], pads=[1, 1, 0, 0], storage_order=1, **ceiling)
    node("conv_same", 19, "Conv", [x, floats(4, 1, 2, 3), floats(4)], group=2, auto_pad="SAME_LOWER", strides=[2, 2])
    node("transposed_groups", 19, "ConvTranspose", [x, floats(2, 2, 2, 2)], group=2, strides=[1, 2], pads=[1, 0, 0, 1])


def recurrent():
    both, lengths = {"hidden_size": 2, "direction": "bidirectional"}, int32([3, 2])
    x, state = floats(3, 2, 2), floats(2, 2, 2)
    lstm = [x, floats(2, 8, 2), floats(2, 8, 2), floats(2, 16), lengths, state, 3 * state, floats(2, 6)]
    node("lstm", 14, "LSTM", lstm, ["y", "h", "c"], clip=0.8, **both)
    gru = [x, floats(2, 6, 2), floats(2, 6, 2), floats(2, 12), lengths, state]
    node("gru", 14, "GRU", gru, ["y", "h"], linear_before_reset=1, **both)


def control():
    text(
        "local_functions",
        """main (float[N,3] x) => (float[N,3] a, float[N,3] b) {
            a = local.Outer <slope = 0.25, along = 0> (x)
            b = local.Outer (x)
        }
        <domain: "local", opset_import: ["" : 18, "local" : 1]>
        Outer <slope: float = 0.5, along> (x) => (y) {
            leaked = local.Leak <alpha: float = @slope> (x)
            y = Softmax <axis: int = @along> (leaked)
        }
        <domain: "local", opset_import: ["" : 18]>
        Leak <alpha> (x) => (y) { y = LeakyRelu <alpha: float = @alpha> (x) }""",
        floats(2, 3),
    )
    text(
        "while_with_branch",
        """main (float x) => (float last, float[N] all) <int64 most = {99}, bool go = {1}, float ten = {10}> {
            last, all = Loop (most, go, x) <body = turn (int64 i, bool c, float v) => (bool more, float w, float o) {
                first = Equal (v, x)
                w = If (first) <
                    then_branch = yes () => (float a) { a = Abs (v) },
                    else_branch = no () => (float b) { b = Add (v, v) }
                >
                more = Less (w, ten)
                o = Neg (w)
            }>
        }""",
        np.array(-1.5, np.float32),
    )
    text(
        "scan_backwards",
        """main (float[2] s, float[2,N] x) => (float[2] last, float[2,N] all) {
            last, all = Scan <
                num_scan_inputs = 1, scan_input_axes = [1], scan_input_directions = [1], scan_output_axes = [-1],
                body = turn (float[2] a, float[2] b) => (float[2] c, float[2] d) { c = Add (a, b) d = Mul (a, b) }
            > (s, x)
        }""",
        floats(2),
        floats(2, 3),
    )
    text(
        "sequences",
        """main (float[3,2] x) => (float[2,2] y, float[2] z, int64 n) <int64 one = {1}, int64 back = {-3}> {
            rows = SplitToSequence <keepdims = 0> (x)
            rest = SequenceErase (rows, one)
            y = ConcatFromSequence <axis = -1, new_axis = 1> (rest)
            z = SequenceAt (rows, back)
            n = SequenceLength (rest)
        }""",
        floats(3, 2),
    )


def fused_layers():
    x, vectors = floats(2, 2, 4), [floats(4) for _ in range(3)]
    fused("gelu", "Gelu", [x])
    fused("bias_gelu", "BiasGelu", [x, floats(4)])
    fused("fast_gelu", "FastGelu", [x, floats(4)])
    fused("quick_gelu", "QuickGelu", [x])
    fused("fused_matmul", "FusedMatMul", [x, floats(2, 3, 4)], transB=1, alpha=0.5)
    fused("skip_norm", "SkipLayerNormalization", [x, floats(2, 2, 4), *vectors], ["y", "", "", "sum"])
    fused("skip_rms", "SkipSimplifiedLayerNormalization", [x, floats(2, 2, 4), *vectors[:2]], ["y", "", "", "sum"])
    node("simplified_norm", 17, "SimplifiedLayerNormalization", [x, floats(4)])
    ids, mask, tables = int32([[2, 0], [1, 1]]), int32([[1, 0], [1, 1]]), [floats(3, 4) for _ in range(3)]
    fused("embed", "EmbedLayerNormalization", [ids, mask, *tables, *vectors[:2], mask], ["y", "lengths"])
    sizes, weights = {"K": 40, "N": 2, "bits": 4, "block_size": 16}, [floats(1, 40), packed(2, 3, 8), floats(2, 3)]
    fused("four_bits", "MatMulNBits", weights, **sizes)
    fused("four_bits_zero_points", "MatMulNBits", [*weights, packed(2, 2), None, floats(2)], **sizes)


def fused_attention():
    x, mask, cached = floats(2, 2, 4), int32([[1, 0], [1, 1]]), ["y", "keys", "values"]
    projection = [x, floats(4, 12), floats(12)]
    fused("attention_lengths", "Attention", [*projection, int32([1, 2])], num_heads=2)
    fused("attention_causal", "Attention", [*projection, None, None, floats(1, 2, 2, 2)], num_heads=2, unidirectional=1)
    three, past = [x, floats(2, 2, 4), floats(2, 2, 4)], [floats(2, 2, 1, 2), floats(2, 2, 1, 2)]
    fused("heads_mask", "MultiHeadAttention", [*three, floats(12), mask], num_heads=2, scale=0.3)
    fused("heads_past", "MultiHeadAttention", [*three, None, None, None, *past], cached, num_heads=2, unidirectional=1)
    tables, groups = [floats(4, 8), floats(4, 8)], {"num_heads": 2, "kv_num_heads": 1}
    step = [floats(1, 1, 32), floats(1, 1, 16), floats(1, 1, 16), floats(1, 1, 2, 16), floats(1, 1, 2, 16)]
    fused("group_step", "GroupQueryAttention", [*step, int32([2]), int32(3), *tables], cached, do_rotary=1, **groups)
    prompt = [floats(1, 3, 32), None, None, None, None, int32([2]), int32(3)]
    fused("group_window", "GroupQueryAttention", prompt, cached, local_window_size=2, softcap=0.5, **groups)
    tables = [floats(4, 1), floats(4, 1)]
    fused("rotary_offset", "RotaryEmbedding", [x, np.int64([1]), *tables])
    positions = np.int64([[0, 3], [2, 1]])
    fused("rotary_part", "RotaryEmbedding", [x, positions, *tables], interleaved=1, num_heads=1, rotary_embedding_dim=2)


class Llama(torch.nn.Module):
    def __init__(self):
        super().__init__()
        sizes = {"vocab_size": 6, "hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
        config = transformers.LlamaConfig(num_attention_heads=2, num_key_value_heads=1, **sizes)
        self.model = transformers.LlamaForCausalLM(config)

    def forward(self, tokens):
        return self.model(tokens, use_cache=False).logits


def torch_export(opset):
    torch.manual_seed(0)
    example, dynamic = (torch.randint(0, 6, (2, 4)),), ({0: "batch", 1: "length"},)
    model = torch.onnx.export(Llama().eval(), example, opset_version=opset, dynamic_shapes=dynamic).model_proto
    # Without the stack traces, and without the types between the nodes, as many models come.
    del model.graph.value_info[:]
    for part in [model.graph, *model.graph.node, *model.graph.input, *model.graph.output, *model.graph.initializer]:
        del part.metadata_props[:]
    record(f"llama_{opset}", model, [RANDOM.integers(0, 6, (1, 3))])


early_operator_sets()
windows()
recurrent()
control()
fused_layers()
fused_attention()
torch_export(18)
torch_export(23)
