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

"""XLA for CPUs, through jaxlib, on StableHLO text."""

import os
import re
import tempfile
from pathlib import Path
from typing import Any

os.environ.update(JAX_PLATFORMS="cpu", JAX_ENABLE_X64="1", TF_CPP_MIN_LOG_LEVEL="2", PJRT_NPROC="1")

import jax
import jaxlib.version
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


from jax.extend.backend import get_backend
from jaxlib import xla_client

OPTIONAL_PASSES = [
    "algsimp",
    "constant_folding",
    "cse",
    "reshape-mover",
    "transpose-folding",
    "tree_reduction_rewriter",
    "simplify-sorts",
    "simplify-conditional",
    "simplify-while-loops",
    "while-loop-constant-sinking",
    "dot-library-rewriter",
    "fusion",
]
"""A module compiles without them."""

CHOICES: dict[str, list[Any]] = {
    "xla_cpu_prefer_vector_width": [128, 512],
    "xla_backend_optimization_level": [1, 2],
    "xla_cpu_copy_insertion_use_region_analysis": [True],
    "xla_cpu_enable_concurrency_optimized_scheduler": [False],
}

# Otherwise XLA may drop a conversion to a narrower float, and lose a NaN in a minimum.
EXACT: dict[str, Any] = {"xla_allow_excess_precision": False, "xla_cpu_enable_fast_min_max": False}


def describe() -> Description:
    return Description(
        "xla",
        jaxlib.version.__version__,
        "stablehlo",
        ["load", "graph"],
        seconds=30,
        can_disable=True,
        passes=OPTIONAL_PASSES,
        abilities={"choices": CHOICES},
    )


def record_passes(test: Test, folder: Path) -> None:
    """XLA dumps the module at the start of each pipeline, and after each pass that changed it."""
    previous = None
    for path in sorted(folder.glob("*.after_*.before_*.txt")):
        name = path.name.split(".after_")[-1].split(".before_")[0]
        if name != "pipeline-start" and name not in test.fired:
            test.fired.append(name)
            if name == test.watched and previous:
                test.before, test.after, test.suffix = previous.read_bytes(), path.read_bytes(), "hlo"
        previous = path


def run(test: Test) -> list[Array]:
    backend, options = get_backend("cpu"), xla_client.CompileOptions()
    flags = EXACT | {name: value for name, value in test.settings.items() if name in CHOICES and test.optimise}
    if not test.optimise:
        flags["xla_backend_optimization_level"] = 0
    with tempfile.TemporaryDirectory() as scratch:
        debug = options.executable_build_options.debug_options
        debug.xla_disable_hlo_passes = ",".join(test.disabled if test.optimise else OPTIONAL_PASSES)
        debug.xla_dump_to, debug.xla_dump_hlo_pass_re, debug.xla_dump_hlo_as_text = scratch, ".*", True
        options.env_option_overrides = [*flags.items()]
        try:
            if hasattr(backend, "compile_and_load"):
                executable = backend.compile_and_load(test.model, xla_client.DeviceList(tuple(backend.devices()[:1])), options)
            else:
                executable = backend.compile(test.model, options)
        except Exception as error:
            blamed = re.search(r"Failed after (\S+)", str(error))
            if not blamed:
                raise
            test.failed_pass = blamed[1]
            # The other lines quote instructions, which differ from test to test.
            raise RuntimeError(f"{str(error).splitlines()[0]}\n{blamed[0]}") from error
        finally:
            record_passes(test, Path(scratch))
    return [np.array(output) for output in executable.execute([jax.device_put(array) for array in test.inputs.values()])]


def is_unsupported(error: Exception) -> bool:
    return re.search(r"^UNIMPLEMENTED|No registered implementation|can't be translated to XLA HLO", str(error)) is not None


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
    reproduce(run, seconds=300)
