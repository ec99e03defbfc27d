"""The TableGen records of one dialect file."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Record = dict[str, Any]


class Records:
    def __init__(self, file: Path, *includes: Path) -> None:
        folders = [f"-I{folder}" for folder in (*includes, file.parent)]
        dump = subprocess.check_output(["llvm-tblgen-22", "--dump-json", *folders, str(file)])
        self.by_name: dict[str, Record] = json.loads(dump)

    def __getitem__(self, reference: Record) -> Record:
        return self.by_name[reference["def"]]

    def all_of(self, class_name: str) -> list[Record]:
        names: list[str] = self.by_name["!instanceof"].get(class_name, [])
        return [self.by_name[name] for name in names]

    def members(self, dag: Record) -> Iterator[tuple[str, Record]]:
        """The named constraints of an `ins`, `outs`, `region` or `successor` list."""
        for index, (reference, name) in enumerate(dag["args"]):
            record = self[reference]
            yield name or f"_{index}", self[record["constraint"]] if is_a(record, "OpVariable") else record

    def traits(self, references: list[Record]) -> Iterator[Record]:
        for reference in references:
            trait = self[reference]
            yield trait
            if is_a(trait, "TraitList"):
                yield from self.traits(trait["traits"])


def is_a(record: Record, *classes: str) -> bool:
    return any(name in record["!superclasses"] or name == record["!name"] for name in classes)
