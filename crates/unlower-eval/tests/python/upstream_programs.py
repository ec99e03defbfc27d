"""The programs of `tests/upstream`. Comments before each give its name, its levels, and what it is recorded as."""

import re
from pathlib import Path

import upstream_levels

LLVM22 = [level for level, (_, version) in upstream_levels.LEVELS.items() if version == 22]

for path in sorted((Path(__file__).parents[1] / "upstream").glob("*.mlir")):
    for text in path.read_text().split("// -----\n"):
        notes = dict(re.findall(r"^// (name|levels|also|operators|raised):(.*)$", text, re.MULTILINE))
        levels = (notes.get("levels", "").split() or LLVM22) + notes.get("also", "").split()
        upstream_levels.add(notes["name"].strip(), text, levels, notes.get("operators"), raised=notes.get("raised", ""))
