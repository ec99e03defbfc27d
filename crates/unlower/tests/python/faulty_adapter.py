"""A vendor's adapter: ONNX Runtime with a fault put into one operator, as `FAULT` says."""

import errno
import os
import signal

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnx
import onnxruntime
from api import Description, Unsupported

FAULT = os.environ.get("FAULT", "")
PASSES = ["prepare", "rewrite", "tidy"]
# The first process that finds this file missing is spared the fault.
LUCK = os.environ.get("LUCK")
if LUCK and not os.path.exists(LUCK):
    os.mkdir(LUCK)
    FAULT = ""


def describe():
    return Description("faulty", "1", "onnx", ["graph"], seconds=1, can_disable=True, passes=PASSES, abilities={"opset": 18})


def run(test):
    model = onnx.load_from_string(test.model)
    targets = [node for node in model.graph.node if node.op_type == "Relu"]
    if test.optimise:
        test.fired = [name for name in PASSES if name not in test.disabled]
    # The rewrite works only on what the first pass has prepared.
    if targets and {"prepare", "rewrite"} <= set(test.fired):
        if FAULT == "crash":
            os.kill(os.getpid(), signal.SIGSEGV)
        while FAULT == "hang":
            pass
        if FAULT == "memory":
            raise MemoryError
        if FAULT == "rejected":
            raise ValueError(f"\x1b[31m``` cannot rewrite '{targets[0].output[0]}'")
        if FAULT == "disk":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        if FAULT == "wrong_result":
            for node in targets:
                node.op_type = "Abs"
    if FAULT == "everything":
        raise RuntimeError("libfaulty.so: cannot open shared object file")
    if test.watched:
        test.before, test.after, test.suffix = test.model, model.SerializeToString(), "onnx"
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, test.inputs)
    except Exception as error:
        raise Unsupported(str(error)) from error
