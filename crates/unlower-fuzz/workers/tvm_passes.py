"""Builds and runs TVM modules for the CPU, and records what the passes do."""

import ctypes
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import tvm
import tvm_ffi
from api import Array, Test, Unsupported
from tvm import relax

# They only hold other passes.
PIPELINES = {"sequential", "_pipeline"}
# Nothing runs without these, so they are neither counted as fired nor turned off.
LOWERINGS = {
    *["LegalizeOps", "ToNonDataflow", "RemovePurityChecking", "CallTIRRewrite", "LowerAllocTensor", "LowerRuntimeBuiltin"],
    *["ComputePrimValue", "VMShapeLower", "AttachGlobalSymbol", "DispatchSortScan", "BindTarget", "Filter", "LowerInitBlock"],
    *["PlanAndUpdateBufferAllocationLocation", "ConvertBlocksToOpaque", "LowerMatchBuffer", "LowerOpaqueBlock"],
    *["FlattenBuffer", "AnnotateEntryFunc", "AnnotateDeviceRegions", "SplitHostDevice", "MakePackedAPI", "LowerIntrin"],
    *["LowerDeviceKernelLaunch", "LowerTVMBuiltin", "BF16ComputeLegalize", "BF16StorageLegalize"],
    *["FP8ComputeLegalize", "FP8StorageLegalize", "DecomposeOpsForInference"],
}
# What `settings["passes"]` may list, in any order. Each keeps a program's meaning and its arguments.
RELAX_PASSES = [
    *["AdjustMatmulOrder", "AnnotateTIROpPattern", "CanonicalizeBindings", "CombineParallelMatmul", "ConvertToDataflow"],
    *["DeadCodeElimination", "EliminateCommonSubexpr", "ExpandMatmulOfSum", "ExpandTupleArguments", "FoldConstant", "FuseOps"],
    *["FuseTIR", "InlinePrivateFunctions", "LegalizeOps", "Normalize", "RemoveUnusedOutputs", "RemoveUnusedParameters"],
    *["ReorderPermuteDimsAfterConcat", "ReorderTakeAfterMatmul", "TopologicalSort"],
]
# TVM's default build has none of these.
FUSION = ["LegalizeOps", "AnnotateTIROpPattern", "FoldConstant", "FuseOps", "FuseTIR"]
REFUSAL = re.compile(
    r"unsupported|not (yet |currently )?(support|implement)|only support|supports only|only .* supported"
    r"|must be (a )?constant|must be .* for Relax|should be one of|cannot handle"
    r"|only applies to|requires the input tensor to have",
    re.IGNORECASE,
)
PACKED = re.compile(r"u?int[24]$|float[46]_")


@tvm.ir.instrument.pass_instrument
class PassRecorder:
    """Fills in a test's record. A pass that another pass runs counts as part of that one."""

    def __init__(self, test: Test) -> None:
        self.test = test
        self.running: Any = None
        self.hashed: tuple[Any, int] = (None, 0)
        self.hash_before = 0
        self.text_before = b""

    def hash(self, module: Any) -> int:
        self.hashed = (module, tvm_ffi.structural_hash(module, map_free_vars=True))
        return self.hashed[1]

    def should_run(self, module: Any, info: Any) -> bool:
        name = str(info.name)
        if self.running is not None or name in PIPELINES:
            return True
        is_optional = name.split(".")[-1] not in LOWERINGS
        if is_optional and name in self.test.disabled:
            return False
        self.running, self.test.failed_pass = info, name
        if is_optional:
            self.hash_before = self.hashed[1] if module.same_as(self.hashed[0]) else self.hash(module)
        if name == self.test.watched:
            self.text_before = module.script().encode()
            # Of a pass that runs twice, the first run that changes something is kept.
            if self.test.after is None:
                self.test.before, self.test.suffix = self.text_before, "py"
        return True

    def run_after_pass(self, module: Any, info: Any) -> None:
        if not info.same_as(self.running):
            return
        name = str(info.name)
        self.running = self.test.failed_pass = None
        if name.split(".")[-1] in LOWERINGS:
            self.hashed = (None, 0)
        elif self.hash(module) != self.hash_before and name not in self.test.fired:
            self.test.fired.append(name)
        if name == self.test.watched and self.test.after is None:
            text = module.script().encode()
            self.test.after = None if text == self.text_before else text


@contextmanager
def recording(test: Test) -> Iterator[None]:
    """The passes that run inside heed `test.disabled` and `test.watched`, and fill in the rest of `test`."""
    with tvm.transform.PassContext(instruments=[PassRecorder(test)]):
        yield


def cpu_target() -> Any:
    """LLVM's own optimisations take most of the time, and are not under test."""
    return tvm.target.Target({"kind": "llvm", "opt-level": 0})


def unpacked(tensor: Any) -> Any:
    """TVM packs elements of under eight bits, and NumPy does not."""
    if PACKED.match(str(tensor.dtype)):
        raise Unsupported("tensors with packed elements cannot be passed")
    return tensor


def flattened(result: Any) -> list[Array]:
    """The arrays in what Relax's virtual machine returns."""
    if hasattr(result, "numpy"):
        return [unpacked(result).numpy()]
    if isinstance(result, tvm_ffi.Shape):
        return [np.array(list(result), np.int64)]
    if isinstance(result, bool | int | float):
        return [np.array(result)]
    return [array for part in result for array in flattened(part)]


@contextmanager
def poisoned_memory() -> Iterator[None]:
    """Where the C library is GNU's, new memory is all NaN, so that an element that is never written always shows."""
    set_option, perturb = getattr(ctypes.CDLL(None), "mallopt", lambda *_: 0), -6
    set_option(perturb, 0x100)
    try:
        yield
    finally:
        set_option(perturb, 0)


def is_training(module: Any) -> bool:
    """Whether a batch norm takes the statistics of its batch, which decomposing it for inference would undo."""
    nodes: list[Any] = []
    relax.analysis.post_order_visit(module["main"], nodes.append)
    return any(getattr(node.attrs, "training", False) for node in nodes if isinstance(node, relax.Call))


def run_relax(module: Any, arguments: list[Array], test: Test) -> list[Array]:
    """Builds a Relax module and calls its `main`. To optimise is to run `settings["passes"]`, and then to fuse."""
    names = [*test.settings.get("passes", []), *FUSION] if test.optimise else []
    target, tensors = cpu_target(), [tvm.runtime.tensor(unpacked(argument)) for argument in arguments]
    with target, recording(test):
        if not is_training(module):
            module = relax.transform.DecomposeOpsForInference()(module)
        # Sorts and scans have no other lowering, and must get it before they are fused.
        module = relax.backend.DispatchSortScan()(module)
        for name in names:
            module = getattr(relax.transform, name)()(module)
        executable = relax.build(module, target)
    machine = relax.VirtualMachine(executable, tvm.cpu(), memory_cfg="naive")
    with poisoned_memory():
        return flattened(machine["main"](*tensors))


def is_refusal(error: Exception) -> bool:
    """Whether TVM says that it lacks something. Python's own "unsupported operand" is an accident."""
    is_accident = str(error).startswith("unsupported operand") or "not supported between" in str(error)
    return isinstance(error, NotImplementedError) or (not is_accident and REFUSAL.search(str(error)[:600]) is not None)
