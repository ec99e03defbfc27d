"""Writes the modules in this folder. It needs torch==2.16.0 and torch-mlir==20261001."""

import io
import re
from pathlib import Path

import torch
from torch_mlir import fx, ir
from torch_mlir.dialects import torch as torch_dialect

HERE = Path(__file__).parent


class Network(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.convolution = torch.nn.Conv1d(2, 4, 3)

    def forward(self, x):
        return self.convolution(x).relu().softmax(1).flatten(1)


class Ranks(torch.nn.Module):
    def forward(self, x):
        return x.sort(0)[0].cumsum(0)


def write(name, module):
    operation, stored = module.operation, io.BytesIO()
    operation.write_bytecode(stored)
    (HERE / f"{name}.mlirbc").write_bytes(stored.getvalue())
    (HERE / f"{name}.mlir").write_text(operation.get_asm(enable_debug_info=True))
    (HERE / f"{name}.generic.mlir").write_text(operation.get_asm(enable_debug_info=True, print_generic_op_form=True))


def exported(model, example, sizes=None):
    program = torch.export.export(model.eval(), (example,), dynamic_shapes=sizes).run_decompositions({})
    for node in program.graph.nodes:
        node.meta["stack_trace"] = re.sub(r'File "[^"]*/', 'File "', node.meta.get("stack_trace") or "")
    return program


torch.manual_seed(0)
network = exported(Network(), torch.randn(3, 2, 5), [{0: torch.export.Dim("batch", min=2, max=64)}])
write("network", fx.export_and_import(network, decomposition_table={}, import_symbolic_shape_expressions=True))
write("ranks", fx.export_and_import(exported(Ranks(), torch.randn(4)), decomposition_table={}, output_type="linalg-on-tensors"))
with ir.Context() as context:
    torch_dialect.register_dialect(context)
    write("script", ir.Module.parse((HERE / "script.source.mlir").read_text()))
