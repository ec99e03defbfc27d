"""Compiles and runs the model beside this file. While the bug is there it prints `BUG:` and exits with 1.

`run` calls the compiler; the rest loads the arrays, and survives a crash or a hang.
"""

from __future__ import annotations

import os
import sys

# Status 1 is for the bug, and not for a package that is missing.
sys.excepthook = lambda *error: (sys.__excepthook__(*error), os._exit(2))
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["DO_NOT_TRACK"] = "1"
os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["MKL_NUM_THREADS"] = "1"
os.environ["OMP_NUM_THREADS"] = "1"
os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["TVM_NUM_THREADS"] = "1"

"""Upstream MLIR: `mlir-opt` runs `settings["passes"]` and lowers the result, and `mlir-runner` runs that.

The model has `@main`, and after `// -----` the transform scripts that the passes name. `settings["outputs"]` describes
the results. `UNLOWER_MLIR_BIN` names the folder of the two tools, if they are not on the path.
"""

import functools
import math
import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import numpy as np
"""What an adapter takes and gives. docs/adapters.md explains how to write one.

An adapter is a module with these functions, of which the last three are optional:

    def describe() -> Description
    def run(test: Test) -> list[Array]
    def prepare() -> None
    def is_unsupported(error: Exception) -> bool
    def run_pack(tests: list[Test]) -> list[list[Array] | Exception]
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]


@dataclass
class Description:
    """What the engine must know of a compiler."""

    compiler: str
    version: str
    format: str
    """What `Test.model` holds: `onnx`, `stablehlo`, `torch`, `tir` or `linalg`."""
    stages: list[str]
    seconds: float = 20
    """A test that takes longer on an idle machine hangs."""
    pack: int = 1
    """How many tests `run_pack` should get."""
    has_plain_mode: bool = True
    """Whether `Test.optimise` makes a difference."""
    can_disable: bool = False
    """Whether it heeds `Test.disabled`."""
    passes: list[str] = field(default_factory=list)
    """Those to try disabling after a crash or a hang, which loses `Test.fired`."""
    excuses: list[str] = field(default_factory=list)
    """Features with which the compiler fails by design. A failure that needs one is counted as unsupported."""
    abilities: dict[str, Any] = field(default_factory=dict)
    """For the generators, such as the newest `opset`."""


@dataclass
class Test:
    """A model to compile and run, and the adapter's record of it, which counts even if `run` raises."""

    model: bytes
    inputs: dict[str, Array]
    """In the order of the model's arguments."""
    settings: dict[str, Any] = field(default_factory=dict)
    optimise: bool = True
    disabled: list[str] = field(default_factory=list)
    watched: str | None = None
    """The pass whose `before` and `after` are wanted."""

    fired: list[str] = field(default_factory=list)
    """The passes that changed the program, in order."""
    failed_pass: str | None = None
    """The pass that was running when an error came, if that is known."""
    before: bytes | None = None
    after: bytes | None = None
    suffix: str = "txt"
    """The file name extension of `before` and `after`."""
    bounds: list[Array] | None = None
    """From a library: how far from each output a right answer may be."""
    shader: dict[str, Any] | None = None
    """In place of outputs: WGSL for the engine to run; see docs/adapters.md."""


class Unsupported(Exception):
    """The compiler says that it lacks something."""


class Invalid(Exception):
    """The model is at fault."""


class Crashed(Exception):
    """A process that the adapter started was killed by a signal. The message should name the signal and the place."""


class Broken(Exception):
    """The machine is at fault, as when a tool is missing. It ends the campaign."""



VERSION_SUFFIXES = ["-22", "", "-23", "-21"]
LOWERING = [
    "func.func(lower-vector-mask)",
    "one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map"
    " allow-return-allocs-from-loops}",
    "convert-linalg-to-loops",
    "scf-forall-to-for",
    "func.func(lower-vector-multi-reduction)",
    "convert-vector-to-scf",
    "expand-strided-metadata",
    "lower-affine",
    "convert-vector-to-llvm",
    "arith-expand",
    "convert-scf-to-cf",
    "convert-math-to-llvm",
    "finalize-memref-to-llvm",
    "convert-func-to-llvm",
    "convert-arith-to-llvm",
    "convert-cf-to-llvm",
    "convert-index-to-llvm",
    "convert-ub-to-llvm",
    "reconcile-unrealized-casts",
]
DUMP = re.compile(r"^// -----// IR Dump After (.*)\n", re.M)
QUIET = ["--mlir-disable-threading", "--mlir-print-op-on-diagnostic=false"]

Finished = subprocess.CompletedProcess[bytes]


class InvalidIR(Exception):
    """A pass left what the verifier refuses."""


@functools.cache
def tool(name: str) -> str:
    for suffix in VERSION_SUFFIXES:
        if found := shutil.which(name + suffix, path=os.environ.get("UNLOWER_MLIR_BIN")):
            return found
    raise Broken(f"{name} is not on the path: install mlir-22-tools, or set UNLOWER_MLIR_BIN to its folder")


def call(name: str, arguments: list[str], text: str = "") -> Finished:
    # Naming the frames of a crash takes seconds.
    environment = {**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"}
    return subprocess.run([tool(name), *arguments], input=text.encode(), capture_output=True, env=environment)


def describe() -> Description:
    tool("mlir-runner")
    version = re.search(rb"version (\S+)", call("mlir-opt", ["--version"]).stdout)
    flags = re.findall(r"^ {6}--([\w-]+)", call("mlir-opt", ["--help"]).stdout.decode(), re.M)
    abilities = {"passes": [*flags, "transform"], "reduction_steps": 60}
    return Description(
        "mlir", version[1].decode() if version else "unknown", "linalg", ["kernel"], can_disable=True, abilities=abilities
    )


def diagnostic(done: Finished) -> str:
    """The first error, without its place and the types that differ from test to test."""
    found = re.search(r"error: (.*)", done.stderr.decode(errors="replace"))
    return re.sub(r"\b(tensor|memref|vector)<\S*>", r"\1", found[1])[:300] if found else ""


def raise_if_killed(done: Finished, place: str) -> None:
    if done.returncode < 0:
        stderr = done.stderr.decode(errors="replace")
        cause = re.search(r"Assertion .*|UNREACHABLE .*|LLVM ERROR: .*", stderr)
        # Several passes may reach one faulty analysis. The stack has the names that a shared library exports.
        functions = re.findall(r"^\d+ +\S+ +0x\w+ (mlir::[\w:]+)\(", stderr, re.M)[:2]
        if len(functions) == 2 and not any("OpToOpPassAdaptor" in function for function in functions):
            place = " from ".join(functions)
        raise Crashed(
            f"the process is killed by {signal.Signals(-done.returncode).name} in {place}"
            + (f": {cause[0][:300]}" if cause else "")
        )


def optimise(source: str, library: Path, passes: list[dict[str, str]], *more: str) -> tuple[Finished, list[str]]:
    """Also gives the module before the first of `passes`, and after each one that succeeded."""
    loading = [f"transform-preload-library{{transform-library-paths={library}}}"] if library.exists() else []
    pipelines = ["symbol-dce", *(entry["pipeline"] for entry in passes)]
    names = {re.split(r"[{)]", pipeline.removeprefix("func.func("))[0] for pipeline in pipelines}
    dumping = [f"--mlir-print-ir-after={','.join(sorted(names))}", "--mlir-print-ir-module-scope", "--mlir-print-local-scope"]
    pipeline = f"--pass-pipeline=builtin.module({','.join([*loading, *pipelines, *LOWERING])})"
    done = call("mlir-opt", [pipeline, *QUIET, *dumping, *more], source)
    pieces = DUMP.split(done.stderr.decode(errors="replace"))[1:]
    dumps = [
        text.partition("\n}\n")[0] + "\n}\n"
        for title, text in zip(pieces[::2], pieces[1::2], strict=True)
        if " Failed" not in title
    ]
    return done, dumps[: len(pipelines)]


def lowered(test: Test, passes: list[dict[str, str]], folder: Path) -> str:
    """In the LLVM dialect. A pass or a script that declines is left out."""
    source, _, scripts = test.model.decode().partition("// -----")
    library = folder / "scripts.mlir"
    if scripts:
        library.write_text(scripts)
    while True:
        done, dumps = optimise(source, library, passes)
        test.fired, test.after, test.suffix = [], None, "mlir"
        for entry, before, after in zip(passes, dumps, dumps[1:], strict=False):
            if before != after and entry["name"] not in test.fired:
                test.fired.append(entry["name"])
            if entry["name"] == test.watched and test.after is None and before != after:
                test.before, test.after = before.encode(), after.encode()
        if b"not thread safe" in done.stderr:
            raise Unsupported("a reduction is tiled across threads")
        if done.returncode == 0:
            return done.stdout.decode()
        at = len(dumps) - 1
        test.failed_pass = passes[at]["name"] if 0 <= at < len(passes) else None
        raise_if_killed(done, test.failed_pass or "the lowering")
        if at < 0:
            raise Unsupported(f"this release cannot read the model: {diagnostic(done)}")
        # The verifier's word ends a pass just as the pass's own refusal does. Only a run without it tells them apart.
        unchecked, more_dumps = optimise(source, library, passes, "--verify-each=false")
        if len(more_dumps) > len(dumps) or (test.failed_pass is None and diagnostic(unchecked) != diagnostic(done)):
            raise InvalidIR(diagnostic(done))
        if test.failed_pass is None:
            raise Unsupported(f"the lowering fails: {diagnostic(done)}")
        del passes[at]
        test.failed_pass = None


def with_caller(module: str, test: Test) -> str:
    """Adds `@run`, which calls `@main` on the inputs and writes the results' bytes to the standard output."""
    signature = re.search(r"llvm\.func @main\((.*)\) -> (.*?)(?: attributes .*)? \{$", module, re.M)
    if signature is None:
        raise Unsupported("the lowering leaves ops that it does not know")
    results, outputs = signature[2], test.settings["outputs"]
    data, arguments = [], []
    body: list[str] = []

    def integer(number: int, width: int = 64) -> str:
        body.append(f"%n{len(body)} = llvm.mlir.constant({number} : i{width}) : i{width}")
        return f"%n{len(body) - 1}"

    for at, array in enumerate(test.inputs.values()):
        text = "".join(f"\\{byte:02X}" for byte in array.tobytes())
        data.append(f'llvm.mlir.global private @input{at}("{text}") {{alignment = 64}}')
        body.append(f"%input{at} = llvm.mlir.addressof @input{at} : !llvm.ptr")
        strides = [math.prod(array.shape[axis + 1 :]) for axis in range(array.ndim)]
        arguments += [(f"%input{at}", "!llvm.ptr")] * 2 + [(integer(number), "i64") for number in (0, *array.shape, *strides)]
    values, types = (", ".join(argument[side] for argument in arguments) for side in (0, 1))
    body.append(f"%results = llvm.call @main({values}) : ({types}) -> {results}")
    for at, output in enumerate(outputs):
        stream, size = integer(1, 32), integer(size_of(output["dtype"], output["shape"]))
        body.append(f"%data{at} = llvm.extractvalue %results[{f'{at}, ' if len(outputs) > 1 else ''}1] : {results}")
        body.append(f"llvm.call @write({stream}, %data{at}, {size}) : (i32, !llvm.ptr, i64) -> i64")
    added = [*data, "llvm.func @write(i32, !llvm.ptr, i64) -> i64", "llvm.func @run() {", *body, "llvm.return", "}", "}"]
    return "\n".join([module.rstrip().removesuffix("}"), *added])


def size_of(dtype: str, shape: list[int]) -> int:
    return int(np.dtype(dtype).itemsize * math.prod(shape))


def run(test: Test) -> list[Array]:
    """The lowering is our own choice of passes. What it cannot take is no bug, so the last pass is then left out."""
    passes = [entry for entry in test.settings["passes"] if test.optimise and entry["name"] not in test.disabled]
    while passes:
        try:
            return run_passes(test, passes)
        except Unsupported:
            del passes[-1:]
    return run_passes(test, [])


def run_passes(test: Test, passes: list[dict[str, str]]) -> list[Array]:
    with tempfile.TemporaryDirectory() as folder:
        module = with_caller(lowered(test, passes, Path(folder)), test)
    flags = ["-e", "run", "--entry-point-result=void"]
    if "@memrefCopy" in module:
        libraries = Path(tool("mlir-runner")).resolve().parents[1].glob("lib/libmlir_c_runner_utils.*")
        flags += [f"--shared-libs={path}" for path in sorted(libraries)[:1]]
    done = call("mlir-runner", flags, module)
    raise_if_killed(done, "the compiled program")
    if done.returncode != 0:
        raise Unsupported(f"the runner refuses the lowered module: {diagnostic(done) or done.stderr[:200]!r}")
    outputs, rest = [], done.stdout
    for output in test.settings["outputs"]:
        size = size_of(output["dtype"], output["shape"])
        outputs.append(np.frombuffer(rest[:size].ljust(size, b"\0"), output["dtype"]).reshape(output["shape"]))
        rest = rest[size:]
    return outputs


"""The end of every reproducer. It follows the adapter, whose `run` it calls."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
"""Element types by name."""

from typing import Any

import numpy as np


def dtype_called(name: str) -> np.dtype[Any]:
    if hasattr(np, name) or name == "bool":
        return np.dtype(name)
    import ml_dtypes

    dtype: np.dtype[Any] = np.dtype(getattr(ml_dtypes, name))
    return dtype


"""Calls a function in a child process, whose crash, hang or greed is then a result."""

import contextlib
import ctypes
import errno
import faulthandler
import multiprocessing
import os
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

MOST_RESIDENT_BYTES = 6 << 30
# Where CPU time can be read, the clock only catches deadlocks, so that a busy machine does not look like a hang.
WALL_TIME_FACTOR = 8
KEPT_OUTPUT_BYTES = 8000
SET_PARENT_DEATH_SIGNAL = 1


def blames_machine(message: str) -> bool:
    """Whether it tells of a full disk, or of another limit that is no compiler's fault."""
    limits = errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENFILE, errno.EROFS, errno.EFBIG, errno.EAGAIN, errno.ENOMEM
    return any(os.strerror(number) in message for number in limits)


class Died(Exception):
    """`how` is `crash`, `hang`, `memory`, or `killed` from outside, and `output` the end of what the child printed."""

    def __init__(self, how: str, message: str, output: str) -> None:
        super().__init__(message)
        self.how, self.output = how, output


def usage_of(process: int) -> tuple[float, int] | None:
    """The CPU seconds and resident bytes of a process and its descendants, on Linux."""
    try:
        with open(f"/proc/{process}/stat", "rb") as stat:
            fields = stat.read().rpartition(b")")[2].split()
    except OSError:
        return None
    seconds, resident = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK"), int(fields[21]) * os.sysconf("SC_PAGESIZE")
    with contextlib.suppress(OSError), open(f"/proc/{process}/task/{process}/children", "rb") as children:
        for more_seconds, more_resident in filter(None, map(usage_of, map(int, children.read().split()))):
            seconds, resident = seconds + more_seconds, resident + more_resident
    return seconds, resident


def serve_calls(function: Callable[[Any], Any], pipe: Any, parents_end: Any, log: str) -> None:
    parents_end.close()
    if sys.platform != "win32":
        import resource

        os.setsid()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    output = os.open(log, os.O_WRONLY | os.O_APPEND)
    os.dup2(output, 1)
    os.dup2(output, 2)
    faulthandler.enable(output, all_threads=False)
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            argument = pipe.recv()
            os.ftruncate(output, 0)
            pipe.send(function(argument))


class Isolated:
    """The child serves one call after another, and is replaced when it dies."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function
        self.child: Any = None
        self.pipe: Any = None
        self.folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.log = Path(self.folder.name) / "output"

    def start(self) -> None:
        # A fork is as fresh as its parent, which has imported the compiler and never run it.
        context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        self.log.write_bytes(b"")
        self.pipe, childs_end = context.Pipe()
        self.child = context.Process(target=serve_calls, args=(self.function, childs_end, self.pipe, str(self.log)))
        self.child.start()
        childs_end.close()

    def stop(self) -> None:
        if self.child is not None:
            if sys.platform != "win32":
                with contextlib.suppress(OSError):
                    os.killpg(self.child.pid, signal.SIGKILL)
            self.child.kill()
            self.child.join()
            self.pipe.close()
            self.child = None

    def death(self, how: str, message: str) -> Died:
        self.stop()
        return Died(how, message, self.log.read_bytes()[-KEPT_OUTPUT_BYTES:].decode(errors="replace"))

    def call(self, argument: Any, seconds: float, is_wanted: Callable[[], bool] = lambda: True) -> Any:
        """Raises `Died`; or `EOFError`, once the result is not wanted."""
        usage = usage_of(self.child.pid) if self.child else None
        # What earlier calls leaked is not this one's fault.
        if self.child is None or not self.child.is_alive() or (usage and usage[1] > MOST_RESIDENT_BYTES / 3):
            self.stop()
            self.start()
            usage = None
        start, cpu_before = time.monotonic(), usage[0] if usage else 0
        with contextlib.suppress(BrokenPipeError, ConnectionResetError):
            self.pipe.send(argument)
        while not self.pipe.poll(0.1) and self.child.is_alive():
            usage, wall = usage_of(self.child.pid), time.monotonic() - start
            if not is_wanted():
                raise EOFError
            if usage and usage[1] > MOST_RESIDENT_BYTES:
                raise self.death("memory", f"it takes more than {MOST_RESIDENT_BYTES >> 30} GiB of memory")
            if (max(usage[0] - cpu_before, wall / WALL_TIME_FACTOR) if usage else wall) > seconds:
                raise self.death("hang", f"it does not finish in {seconds:g} s")
        with contextlib.suppress(EOFError, OSError):
            if self.pipe.poll():
                return self.pipe.recv()
        self.child.join(5)
        status = self.child.exitcode or 0
        names = {-number: number.name for number in signal.Signals}
        how = "killed" if names.get(status) in ("SIGKILL", "SIGTERM") else "crash"
        raise self.death(how, f"killed by {names[status]}" if status in names else f"exits with status {status}")




def stored_array(folder: Path, entry: dict[str, Any]) -> Array:
    array: Array = np.load(folder / entry["file"]).view(dtype_called(entry["dtype"]))
    return array


def difference(number: int, expected: Array, tolerance: Array, actual: Array) -> str | None:
    if (expected.dtype.name, expected.shape) != (actual.dtype.name, actual.shape):
        return f"output {number} is {actual.dtype}{list(actual.shape)}, not {expected.dtype}{list(expected.shape)}"
    exact = int if "int" in expected.dtype.name or expected.dtype == bool else float
    for index, (right, got, allowed) in enumerate(zip(expected.flat, actual.flat, tolerance.flat, strict=True)):
        right, got = exact(right), exact(got)
        is_same = right == got or (right != right and got != got)
        if not (is_same or allowed == np.inf or abs(right - got) <= allowed):
            return f"element {index} of output {number} is {got}, not {right}"
    return None


def fault_in(run: Callable[[Test], list[Array]], folder: Path) -> str | None:
    finding = json.loads((folder / "finding.json").read_text(encoding="utf-8"))
    inputs = {entry["name"]: stored_array(folder, entry) for entry in finding["inputs"]}
    test = Test((folder / finding["model"]).read_bytes(), inputs, finding["settings"], finding["optimise"])
    try:
        outputs = [np.asarray(output) for output in run(test)]
    except Exception as error:
        if isinstance(error, Broken | Invalid | ImportError) or blames_machine(str(error)):
            raise
        is_refusal = isinstance(error, Unsupported) or globals().get("is_unsupported", lambda _: False)(error)
        # To say that it lacks something is a fix, unless only optimisation lacked it.
        is_fixed = is_refusal and (finding["kind"], finding["cause"]["scope"]) != ("rejected", "optimised")
        return None if is_fixed else f"BUG: {type(error).__name__}: {error}"
    if test.shader is not None:
        is_same = test.shader == finding["shader"]
        return "BUG: it writes the same wrong shader" if is_same else "cannot run: the shader differs; use `unlower replay`"
    if finding["expected"] is None:
        return None
    if len(outputs) != len(finding["expected"]):
        return f"BUG: there are {len(outputs)} outputs, not {len(finding['expected'])}"
    for number, (entry, actual) in enumerate(zip(finding["expected"], outputs, strict=True)):
        if text := difference(number, stored_array(folder, entry), np.load(folder / entry["tolerance"]), actual):
            return f"BUG: {text}"
    return None


def verdict_on(run: Callable[[Test], list[Array]]) -> str | None:
    try:
        return fault_in(run, Path(__file__).resolve().parent)
    except Exception as error:
        return f"cannot run: {type(error).__name__}: {error}"


def reproduce(run: Callable[[Test], list[Array]], seconds: float) -> None:
    """Exits with 1 while the bug is there, 0 once it is fixed, and 2 if that cannot be told."""
    globals().get("prepare", lambda: None)()
    child = Isolated(verdict_on)
    try:
        fault = child.call(run, seconds)
    except Died as died:
        fault = f"{'cannot run' if died.how == 'killed' else 'BUG'}: {died}\n{died.output}"
    finally:
        child.stop()
    print(fault or "The bug is gone.")
    sys.exit(0 if fault is None else 1 if fault.startswith("BUG:") else 2)


if __name__ == "__main__":
    reproduce(run, seconds=200)
