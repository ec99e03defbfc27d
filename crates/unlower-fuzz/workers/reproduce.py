"""The end of every reproducer. It follows the adapter, whose `run` it calls."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from api import Array, Broken, Invalid, Test, Unsupported
from arrays import dtype_called
from isolation import Died, Isolated, blames_machine

MOST_RETRIES = 10
SECONDS_OF_RETRIES = 30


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


def fault_on_retries() -> str | None:
    """A bug that reads memory which was never written may pass by luck, and only a new process has other addresses."""
    script, start = Path(__file__).resolve(), time.monotonic()
    kind = json.loads(script.with_name("finding.json").read_text(encoding="utf-8"))["kind"]
    for _ in range(MOST_RETRIES if kind in ("wrong_result", "crash") else 0):
        done = subprocess.run([sys.executable, script, "--once"], capture_output=True, text=True, errors="replace")
        if done.returncode == 1 and "BUG:" in done.stdout:
            return done.stdout[done.stdout.index("BUG:") :] + "It does not show in every run."
        if time.monotonic() - start > SECONDS_OF_RETRIES:
            break
    return None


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
    if fault is None and "--once" not in sys.argv:
        fault = fault_on_retries()
    print(fault or "The bug is gone.")
    sys.exit(0 if fault is None else 1 if fault.startswith("BUG:") else 2)
