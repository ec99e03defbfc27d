"""The modules that the benchmark reads, written by MLIR itself."""

from pathlib import Path

import numpy as np
from jax._src.interpreters import mlir
from jaxlib import _jax
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

OPS = 200_000
WEIGHT_TENSORS = 100


class Network:
    """Gated feed-forward layers with an RMS norm. Every op has a name of its own and a call stack, as JAX gives it."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.layer = 0

    def op(self, name: str, rest: str) -> str:
        number = len(self.lines)
        stack = f'callsite("layer"("model.py":{10 + number % 13}:8) at "net"("model.py":90:4))'
        self.lines.append(f'%v{number} = stablehlo.{name}{rest} loc("net/{self.layer}/{name}.{number % 13}"({stack}))')
        return f"%v{number}"

    def add_layer(self, x: str, width: int) -> str:
        wide, row, weight = f"tensor<{width}x128xf32>", f"tensor<{width}xf32>", "tensor<128x128xf32>"

        def dense(value: str) -> str:
            return self.op("dot_general", f" {value}, %w, contracting_dims = [1] x [0] : ({wide}, {weight}) -> {wide}")

        x = self.op("pad", f" {x}, %zero, low = [0, 0], high = [0, 0], interior = [0, 0] : ({wide}, tensor<f32>) -> {wide}")
        square = self.op("multiply", f" {x}, {x} : {wide}")
        total = self.op(
            "reduce", f"({square} init: %zero) applies stablehlo.add across dimensions = [1] : ({wide}, tensor<f32>) -> {row}"
        )
        scale = self.op("constant", f" dense<{1 / (self.layer + 2):.6e}> : {row}")
        mean = self.op("multiply", f" {total}, {scale} : {row}")
        spread = self.op("broadcast_in_dim", f" {self.op('rsqrt', f' {mean} : {row}')}, dims = [0] : ({row}) -> {wide}")
        normed = self.op("multiply", f" {x}, {spread} : {wide}")
        gate = self.op("logistic", f" {dense(normed)} : {wide}")
        self.layer += 1
        return self.op("add", f" {x}, {dense(self.op('multiply', f' {gate}, {normed} : {wide}'))} : {wide}")


def large_module() -> ir.Module:
    network, x, ty = Network(), "%x", "tensor<64x128xf32>"
    # Each reduction has two more ops in its body.
    while len(network.lines) + 2 * network.layer < OPS:
        x = network.add_layer(x, 64)
    body = "\n".join(network.lines)
    arguments = f"%x: {ty}, %w: tensor<128x128xf32>, %zero: tensor<f32>"
    return ir.Module.parse(f"func.func @main({arguments}) -> {ty} {{\n{body}\nreturn {x} : {ty}\n}}")


def weights_module() -> ir.Module:
    ty = "tensor<1024x1280xf32>"
    module = ir.Module.parse("".join(f"%{index} = stablehlo.constant dense<0.0> : {ty}\n" for index in range(WEIGHT_TENSORS)))
    for index, constant in enumerate(module.body.operations):
        data = np.random.default_rng(index).random((1024, 1280), dtype=np.float32)
        constant.attributes["value"] = ir.DenseResourceElementsAttr.get_from_buffer(data, f"w{index}", constant.result.type)
    return module


def write(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with mlir.make_ir_context(), ir.Location.unknown():
        module = large_module()
        (folder / "large.mlir").write_text(module.operation.get_asm(enable_debug_info=True))
        (folder / "generic.mlir").write_text(module.operation.get_asm(enable_debug_info=True, print_generic_op_form=True))
        for name, written in (("large.mlirbc", module), ("weights.mlirbc", weights_module())):
            with (folder / name).open("wb") as file:
                written.operation.write_bytecode(file)
        (folder / "vhlo.mlirbc").write_bytes(stablehlo.serialize_portable_artifact(module, "1.0.0"))
        computation = _jax.mlir.mlir_module_to_xla_computation(
            (folder / "large.mlirbc").read_bytes(), use_tuple_args=False, return_tuple=False
        )
    (folder / "large.hlo").write_text(computation.as_hlo_module().to_string())
    (folder / "large.hlo.pb").write_bytes(computation.as_serialized_hlo_module_proto())
