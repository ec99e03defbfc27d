"""The registry packages that the tables are read from, fetched once into a cache folder."""

import re
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

DEBIAN = (16, 19, 22)
CONDA = ("17.0.6", "20.1.8", "21.1.8")

# Wheels are built from LLVM's main branch, so they show the layouts between releases.
# Those of TensorFlow ship generated C++ and do not say which LLVM they hold.
TENSORFLOW = {"tensorflow-cpu==2.16.2": 18, "tensorflow-cpu==2.22.0": 24}
BINDINGS = (
    *(f"jaxlib==0.4.{patch}" for patch in (18, 23, 26, 30, 34, 38)),
    *(f"jaxlib=={version}" for version in ("0.5.3", "0.6.2", "0.7.2", "0.8.3", "0.9.2", "0.10.2", "0.11.2", "0.12.1")),
    *(f"iree-compiler=={version}" for version in ("20231218.742", "20240410.859", "20240828.999")),
    *(f"iree-base-compiler==3.{minor}" for minor in ("1.0", "3.0", "5.0", "7.1", "9.0", "11.0", "12.0", "13.0", "14.0")),
    "torch-mlir==20261001",
)
# The first release that ships its TableGen files.
TRITON = "triton==3.9.0"


@dataclass(frozen=True)
class Release:
    """The headers of one LLVM release."""

    llvm: int
    include: Path


def run(*command: str | Path, cwd: Path | None = None) -> None:
    subprocess.run([str(word) for word in command], cwd=cwd, check=True, stdout=sys.stderr)


def releases(cache: Path) -> Iterator[Release]:
    for llvm in DEBIAN:
        folder = cache / f"debian-{llvm}"
        include = folder / f"usr/lib/llvm-{llvm}/include"
        if not include.exists():
            folder.mkdir(parents=True, exist_ok=True)
            run("apt-get", "download", f"libmlir-{llvm}-dev", cwd=folder)
            run("dpkg", "--extract", next(folder.glob("*.deb")), folder)
        yield Release(llvm, include)
    for version in CONDA:
        folder = cache / f"conda-{version}"
        if not folder.exists():
            run("micromamba", "create", "-qy", "--no-deps", "-p", folder, "-c", "conda-forge", f"mlir={version}")
        yield Release(int(version.split(".")[0]), folder / "include")


def wheel(cache: Path, requirement: str) -> zipfile.ZipFile:
    folder = cache / requirement.replace("==", "-")
    for python in ("3.12", "3.11"):
        if not any(folder.glob("*.whl")):
            download = ["download", "-q", "--no-deps", "--only-binary=:all:", "--python-version", python, "-d", str(folder)]
            subprocess.run([sys.executable, "-m", "pip", *download, requirement], check=False)
    return zipfile.ZipFile(next(folder.glob("*.whl")))


def llvm_of(archive: zipfile.ZipFile) -> int:
    """The LLVM version in the producer string that the wheel's bytecode writer uses."""
    remembered = Path(f"{archive.filename}.llvm")
    if not remembered.exists():
        remembered.write_bytes(producer_version(archive))
    return int(remembered.read_text())


def producer_version(archive: zipfile.ZipFile) -> bytes:
    libraries = [entry for entry in archive.infolist() if ".so" in entry.filename]
    for entry in sorted(libraries, key=lambda entry: -entry.file_size):
        if found := re.search(rb"MLIR(\d\d)\.0\.0git", archive.read(entry)):
            return found[1]
    raise LookupError(f"{archive.filename} names no MLIR version")
