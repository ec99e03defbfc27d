"""What the generated Python bindings of a wheel say about each op."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass

from dialects import is_covered


@dataclass(frozen=True)
class BoundAttribute:
    name: str
    optional: bool
    constraint: str
    """The TableGen record that defines it, where the bindings name one."""
    python_class: str
    has_default: bool


@dataclass(frozen=True)
class BoundOp:
    name: str
    attributes: list[BoundAttribute]
    segments: dict[str, int]
    has_builder: bool
    """Only the builder shows that an attribute with a default may be left out."""


def attributes_of(body: str) -> list[BoundAttribute]:
    found = []
    for accessor in body.split("@builtins.property")[1:]:
        getter = accessor.split("  @")[0]
        key = re.search(r'attributes\["(\w+)"\]|"(\w+)" in self.operation.attributes', getter)
        if key and "_ods_segmented_accessor" not in getter:
            name, is_unit = key[1] or key[2], bool(key[2])
            may_be_absent = is_unit or "return None" in getter
            has_default = not may_be_absent and f'is not None: attributes["{name}"]' in body
            constraint = re.search(rf"""attributes\["{name}"\] = \(.*?contains\('(?:\w+\.)?(\w+)'\)""", body, re.S)
            annotation = re.search(r"-> .*_ods_ir\.(\w+)", getter)
            python_class = "UnitAttr" if is_unit else annotation[1] if annotation else "Attribute"
            record = constraint[1] if constraint and not is_unit else ""
            found.append(BoundAttribute(name, may_be_absent or has_default, record, python_class, has_default))
    return found


def bound_ops(archive: zipfile.ZipFile) -> Iterator[BoundOp]:
    for path in archive.namelist():
        if not path.endswith("_ops_gen.py"):
            continue
        source = re.sub(r'r""".*?"""', "", archive.read(path).decode(), flags=re.S)
        for body in re.split(r"^(?=class |def )", source, flags=re.M):
            name = re.search(r'OPERATION_NAME = "(.+)"', body)
            if name and is_covered(name[1]) and "(_ods_ir.OpView)" in body:
                segments = {
                    f"{which.lower()}SegmentSizes": sizes.count(",")
                    for which, sizes in re.findall(r"_ODS_(OPERAND|RESULT)_SEGMENTS = \[(.*)\]", body)
                }
                yield BoundOp(name[1], attributes_of(body), segments, "def __init__" in body)
