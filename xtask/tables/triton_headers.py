"""The TableGen files that Triton's wheel ships."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from records import Records


def first_llvm(op: str) -> int:
    """Since when the op's dialect has had its name. The op is the same since then, unless the written table differs."""
    return 18 if op.startswith("tt.") else 21


def op_records(archive: zipfile.ZipFile, mlir_include: Path) -> Iterator[Records]:
    folder = Path(f"{archive.filename}.files")
    for name in archive.namelist():
        if name.endswith(".td"):
            # A memory resource takes a second argument in an MLIR newer than any release. It has no bearing on syntax.
            text = re.sub(r'(Resource<\s*"[\w:]+"),\s*\[\{.*?\}\]', r"\1", archive.read(name).decode(), flags=re.S)
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
    for file in sorted(folder.glob("**/IR/*Ops.td")):
        yield Records(file, folder / "triton/include", mlir_include)
