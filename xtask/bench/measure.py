"""usage: measure.py UNLOWER FOLDER RUNS

Times unlower and jaxlib's C++ readers on the same files, in turn, and prints a Markdown table.
"""

import resource
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import workloads
from jax._src.interpreters import mlir
from jaxlib import _hlo
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

CASES = (
    ("large.mlirbc", "--brief"),
    ("vhlo.mlirbc", "--brief"),
    ("large.mlir", "--brief"),
    ("generic.mlir", "--brief"),
    ("large.hlo", "--brief"),
    ("large.hlo.pb", "--brief"),
    ("large.mlirbc", ""),
    ("large.mlirbc", "--json"),
    ("weights.mlirbc", ""),
)


def peer_read(path: Path, context: ir.Context) -> object:
    if path.suffix == ".hlo":
        return _hlo.hlo_module_from_text(path.read_text())
    if path.suffix == ".pb":
        return _hlo.HloModule.from_serialized_hlo_module_proto(path.read_bytes())
    if path.stem == "vhlo":
        return stablehlo.deserialize_portable_artifact(context, path.read_bytes())
    return ir.Module.parseFile(str(path))


def peer_seconds(path: Path) -> float:
    """The parse alone: not Python's start-up, and not freeing the module."""
    with mlir.make_ir_context() as context:
        start = time.process_time()
        module = peer_read(path, context)
        seconds = time.process_time() - start
        del module
    return seconds


def own_seconds_and_megabytes(command: list[str]) -> tuple[float, float]:
    """The whole process. GNU time gives its peak, since a direct child would inherit that of this one."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(["/usr/bin/time", "-f", "%M", *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, int(done.stderr) / 1024


def main(binary: str, folder: Path, runs: int) -> None:
    workloads.write(folder)
    print("| file | flag | jaxlib, ms | unlower, ms | ratio (range) | unlower's peak, MB |\n|---|---|--:|--:|--:|--:|")
    for name, flag in CASES:
        path = folder / name
        samples = [(peer_seconds(path), *own_seconds_and_megabytes([binary, str(path), *flag.split()])) for _ in range(runs)]
        peer, own, megabytes = zip(*samples, strict=True)
        ratios = [theirs / ours for theirs, ours in zip(peer, own, strict=True)]
        print(
            f"| {name}, {path.stat().st_size / 1e6:.0f} MB | {flag} | {median(peer) * 1e3:.0f} | {median(own) * 1e3:.0f} "
            f"| {median(ratios):.1f} ({min(ratios):.1f} to {max(ratios):.1f}) | {max(megabytes):.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
