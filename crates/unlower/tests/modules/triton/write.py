"""Writes the modules in this folder. It needs triton==3.9.0, and no GPU."""

import re
from pathlib import Path

import triton
import triton.language as tl
from triton._C.libtriton import ir
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource, make_backend

HERE = Path(__file__).parent


@triton.jit
def assorted(x, counter, n):
    at = tl.program_id(0) * 64 + tl.arange(0, 64)
    a = tl.load(x + at, mask=at < n, other=0.0, cache_modifier=".cg")
    left, right = tl.split(tl.join(a, tl.cumsum(a)))
    b = tl.clamp(left, 0.0, tl.max(right), propagate_nan=tl.PropagateNan.ALL) + tl.gather(a, at % 8, 0)
    b = tl.inline_asm_elementwise("mov.b32 $0, $1;", "=r,r", [b], tl.float32, True, 1)
    while tl.atomic_cas(counter, 0, 1) == 1:
        tl.device_print("waiting", at, hex=True)
    tl.atomic_add(x + at, b.to(tl.float16, fp_downcast_rounding="rtz").to(tl.float32), sem="relaxed", scope="cta")


@triton.jit
def matmul(a, c, n):
    at = tl.arange(0, 64)[:, None] * n + tl.arange(0, 64)[None, :]
    total = tl.zeros((64, 64), tl.float32)
    for k in tl.range(0, n, 64, num_stages=2):
        tile = tl.load(a + at + k)
        total = tl.dot(tile, tile, total)
    tl.store(c + at, total)


@triton.jit
def specialized(a, n):
    tiles = tl.make_tensor_descriptor(a, [n, n], [n, 1], [128, 128])
    total = tl.zeros((128, 128), tl.float32)
    for k in tl.range(0, n, 128, num_stages=2, warp_specialize=True):
        tile = tiles.load([0, k])
        total = tl.dot(tile, tile.T, total)
    tiles.store([0, 0], total.to(tl.float16))


def text_of(module):
    return re.sub(r'"/[^"]*/', '"', module.str())


def write(kernel, types, target, last_stage):
    backend, context, stages = make_backend(target), ir.context(), {}
    ir.load_dialects(context)
    backend.load_dialects(context)
    hints = {(place,): [["tt.divisibility", 16], ["tt.pointer_range", 32]][: 1 + ("*" in ty)] for place, ty in enumerate(types)}
    source, options = ASTSource(kernel, dict(zip(kernel.arg_names, types, strict=True)), {}, hints), backend.parse_options({})
    backend.add_stages(stages, options, source.language)
    module = source.make_ir(target, options, backend.get_codegen_implementation(options), backend.get_module_map(), context)
    for stage in dict.fromkeys(["ttir", last_stage]):
        module = stages[stage](module, {})
    path = HERE / f"{kernel.__name__}_{target.arch}.mlir"
    path.write_text(text_of(module))
    # MLIR prints the generic form of a module that does not verify, as one with an attribute of no dialect.
    parsed = ir.parse_mlir_module(str(path), context)
    parsed.set_attr("zzz", ir.builder(context).get_unit_attr())
    path.with_suffix(".generic.mlir").write_text(re.sub(r", zzz| \{zzz\}", "", text_of(parsed)))


write(assorted, ["*fp32", "*i32", "i32"], GPUTarget("cuda", 80, 32), "ttir")
write(matmul, ["*fp16", "*fp32", "i32"], GPUTarget("cuda", 90, 32), "ttgir")
write(matmul, ["*fp16", "*fp32", "i32"], GPUTarget("hip", "gfx950", 64), "ttgir")
write(specialized, ["*fp16", "i32"], GPUTarget("cuda", 100, 32), "ttgir")
