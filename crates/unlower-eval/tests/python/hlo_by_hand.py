"""Ops that JAX does not write. NumPy stands in where neither XLA's CPU back end nor the interpreter runs one."""

import cases
import numpy as np
from hlo_forms import F32, both, compile_and_run, module, one_op, sample, tensor

x, per_feature, settings = sample(F32, 4, 3, 5), tensor(F32, 3), "epsilon = 0.001 : f32, feature_index = 1"
scale, offset, mean, variance = (sample(F32, 3, low=0.5) for _ in range(4))
for op, inputs, extra in [
    ("inference", [x, scale, offset, mean, variance], 0),
    ("training", [x, scale, offset], 2),
    ("grad", [x, scale, mean, variance, sample(F32, 4, 3, 5)], 2),
]:
    results = [tensor(F32, 4, 3, 5)] + [per_feature] * extra
    compile_and_run(f"batch_norm_{op}", one_op(f"stablehlo.batch_norm_{op}", inputs, results, settings), inputs)

inputs, scalar, vector = [sample(F32, 3), sample(F32, 3)], tensor(F32), tensor(F32, 3)
mapped = f"""{{ ^bb0(%x: {scalar}, %y: {scalar}):
    %two = stablehlo.constant dense<2.0> : {scalar}
    %s = stablehlo.multiply %x, %two : {scalar}
    %z = stablehlo.subtract %s, %y : {scalar}
    stablehlo.return %z : {scalar} }}"""
both("map", one_op("stablehlo.map", inputs, [vector], "dimensions = array<i64: 0>", mapped), inputs)
for truth in [False, True]:
    chosen = [*inputs, np.array(truth)]
    branches = f"""%t = stablehlo.tuple %a, %b : tuple<{vector}, {vector}>
        %second = stablehlo.get_tuple_element %t[1] : (tuple<{vector}, {vector}>) -> {vector}
        %r = "stablehlo.if"(%c) ({{ stablehlo.return %a : {vector} }}, {{ stablehlo.return %second : {vector} }})
            : (tensor<i1>) -> {vector}"""
    both(f"if.{truth}", module(chosen, [vector], branches), chosen)
inputs = [sample(F32, 3), sample(F32, 3, 2)]
placed = one_op("chlo.broadcast_subtract", inputs, [tensor(F32, 3, 2)], "broadcast_dimensions = array<i64: 0>")
cases.add("broadcast_subtract", placed, inputs, [inputs[0][:, None] - inputs[1]])

inputs, matrix = [sample(F32, 4, 4), sample(F32, 4, 4)], tensor(F32, 4, 4)
first, second, third = (f"tensor<4x4x!quant.uniform<{kind}>>" for kind in ["i8:f32, 0.03:-5", "i8:f32, 0.02", "u8:f32, 0.07:128"])
for op in ["add", "multiply", "maximum"]:
    quantized = f"""%x = stablehlo.uniform_quantize %a : ({matrix}) -> {first}
        %y = stablehlo.uniform_quantize %b : ({matrix}) -> {second}
        %z = "stablehlo.{op}"(%x, %y) : ({first}, {second}) -> {second}
        %w = stablehlo.uniform_quantize %z : ({second}) -> {third}
        %r = stablehlo.uniform_dequantize %w : ({third}) -> {matrix}"""

    def snapped(x, scale, zero, low):
        return (np.clip(np.round(x / np.float32(scale) + zero), low, low + 255) - zero) * np.float32(scale)

    exact = getattr(np, op)(snapped(inputs[0], 0.03, -5, -128), snapped(inputs[1], 0.02, 0, -128))
    cases.add(
        f"quantized.{op}.edge",
        module(inputs, [matrix], quantized),
        inputs,
        [snapped(snapped(exact, 0.02, 0, -128), 0.07, 128, 0)],
    )


def instruction(name, inputs, text, output):
    parameters = [
        f"{letter} = f32{[*x.shape]} parameter({number})" for number, (letter, x) in enumerate(zip("abc", inputs, strict=False))
    ]
    cases.add(name, "\n".join(["HloModule m", "ENTRY e {", *parameters, text, "}"]), inputs, [output])


x = sample(F32, 2, 3, 4)
stored = "t = f32[2,3,4]{1,0,2} copy(a)\nr = f32[6,4]{0,1} bitcast(t)"
instruction("bitcast", [x], stored, x.transpose(2, 0, 1).ravel().reshape(4, 6).T)
softmax = """r = f32[2,3,4] custom-call(a), custom_call_target="__onednn$softmax",
    backend_config={"onednn_softmax_config":{"softmax_axis":1}}"""
instruction("onednn", [x], softmax, np.exp(x) / np.exp(x).sum(1, keepdims=True))
a, b, c = sample(F32, 2, 3), sample(F32, 4, 3), sample(F32, 2, 4)
gemm = """t = (f32[2,4], s8[16]) custom-call(a, b, c), custom_call_target="__cublas$lt$matmul",
    backend_config={"gemm_backend_config":{"alpha_real":0.5,"beta":%d,"epilogue":"%s",
    "dot_dimension_numbers":{"lhs_contracting_dimensions":["1"],"rhs_contracting_dimensions":["1"]}}}
    r = f32[2,4] get-tuple-element(t), index=0"""
instruction("cublas.beta", [a, b, c], gemm % (2, "DEFAULT"), a @ b.T / 2 + 2 * c)
instruction("cublas.bias", [a, b, c[0]], gemm % (0, "BIAS_RELU"), np.maximum(a @ b.T / 2 + c[0], 0))
kernel = sample(F32, 5, 3, 2)
convolution = """t = (f32[2,5,2], u8[0]) custom-call(a, b), custom_call_target="__cudnn$convForward",
    window={size=2 stride=2}, dim_labels=bf0_oi0->bf0, backend_config={"conv_result_scale":1}
    r = f32[2,5,2] get-tuple-element(t), index=0"""
instruction("cudnn", [x, kernel], convolution, np.einsum("bfpt,oft->bop", x.reshape(2, 3, 2, 2), kernel))
