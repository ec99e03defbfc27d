"""The property layouts that follow from the signatures in a written table, for ops that no package describes."""

import re
from collections.abc import Iterator
from pathlib import Path

from layouts import Layout, Slot, in_wire_order

# Their entries list every attribute that the op has.
DIALECTS = ("amdg", "nvg", "nvws", "proton", "proton_gpu", "tm_tensor")

# The kind of attribute that each spelling is stored as.
KINDS = {
    "name": "string", "string": "string", "unit": "unit", "type": "type", "bool": "int", "enum": "int", "number": "int",
    "array": "dense-array", "angle": "other", "bare": "other", "flags": "int", "any": "any",
}  # fmt: skip


def versions_of(column: str, known: range) -> set[int]:
    """Reads `19-22`, `23-` or `21`. An empty column is every version."""
    first, dash, last = column.partition("-")
    return set(range(int(first), int(last or (known[-1] if dash else first)) + 1) if column else known)


def layout_of(signature: list[str]) -> Layout:
    slots = []
    for item in signature:
        if attribute := re.match(r"@(\w+)(\??):(\w+)(:f)?", item):
            slots.append(Slot(attribute[1], "float" if attribute[4] else KINDS[attribute[3]], bool(attribute[2])))
    for flag, sigil, name in (("+segments", "%", "operand"), ("+result-segments", "=", "result")):
        if flag in signature:
            slots.append(Slot(f"{name}SegmentSizes", f"segments{sum(item.startswith(sigil) for item in signature)}"))
    return in_wire_order(slots)


def layouts(file: Path, known: range) -> Iterator[tuple[str, Layout, set[int]]]:
    lines = [line for line in file.read_text().splitlines() if line and not line.startswith("#")]
    entries = list(zip(lines[::3], lines[1::3], strict=True))
    shared = {head.replace("shared: ", ".."): signature for head, signature in entries if head.startswith("shared: ")}
    for head, signature in entries:
        names, _, versions = head.partition(" @")
        dialects, ops = names.split(": ")
        layout = layout_of([item for word in signature.split() for item in shared.get(word, word).split()])
        for op in (f"{dialect}.{op}" for dialect in dialects.split() if dialect in DIALECTS for op in ops.split()):
            yield op, layout, versions_of(versions, known)
