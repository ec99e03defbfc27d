"""Property layouts: which slots an op's bytecode blob has, in wire order."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from records import Record, Records, is_a

# The attribute class that a slot stores, as the reader's kinds. Any other class is a dialect's own.
KINDS = {
    "AffineMap": "map", "Array": "array", "Attribute": "any", "Bool": "int", "Dictionary": "dict", "Elements": "elements",
    "FlatSymbolRef": "symbol", "Float": "float", "Integer": "int", "IntegerSet": "set", "String": "string",
    "SymbolRef": "symbol", "Type": "type", "Typed": "any", "Unit": "unit",
}  # fmt: skip
NATIVE = ("varint", "overflow", "flag")


@dataclass(frozen=True)
class Slot:
    name: str
    kind: str
    optional: bool = False

    def __str__(self) -> str:
        return f"{self.name}{'?' * self.optional}:{self.kind}"


Layout = tuple[Slot, ...]


def kind_of(cpp_class: str) -> str:
    name = cpp_class.strip().split("::")[-1].removesuffix("Attr")
    if re.fullmatch(r"Dense\w+Array", name):
        return "dense-array"
    if name.endswith("Elements"):
        return "elements"
    return KINDS.get(name, "any" if name.endswith("Interface") else "other")


def from_generated_cpp(header: str, source: str) -> Iterator[tuple[str, Layout]]:
    """Reads the order from each `readProperties`, and names and classes from the declarations."""
    names = dict(re.findall(r'^class (\w+) : public ::mlir::Op<.*?StringLiteral\("([^"]+)"\)', header, re.S | re.M))
    fields = dict(
        re.findall(r"^class (\w+)GenericAdaptorBase \{\npublic:\n +struct Properties \{(.*?)^  \};", header, re.S | re.M)
    )
    for cpp_name, body in re.findall(r"LogicalResult (\w+)::readProperties\((.*?)^\}", source, re.S | re.M):
        classes = dict(re.findall(r"using (\w+)Ty = ([^;]+);", fields[cpp_name]))
        slots: dict[str, Slot] = {}
        for optional, attribute, native in re.findall(r"read(Optional)?Attribute\(prop\.(\w+)\)|propStorage = prop\.(\w+)", body):
            if attribute:
                slots[attribute] = Slot(attribute, kind_of(classes[attribute]), bool(optional))
            elif count := re.search(r"array<int32_t, (\d+)>", classes[native]):
                slots.setdefault(native, Slot(native, f"segments{count[1]}"))
            elif classes[native] == "bool":
                slots[native] = Slot(native, "flag")
            else:
                shown_by_name = re.search(rf"prop\.{native};.{{0,200}}?convertToAttribute\(ctx, propStorage\)", source, re.S)
                slots[native] = Slot(native, "overflow" if shown_by_name else "varint")
        yield names[cpp_name], tuple(slots.values())


def from_records(records: Records, op: Record) -> Layout:
    """For an op whose properties are all attributes."""
    slots = []
    for name, constraint in records.members(op["arguments"]):
        if is_a(constraint, "AttrConstraint"):
            optional = bool(constraint["isOptional"] or constraint["defaultValue"])
            slots.append(Slot(name, kind_of(constraint["storageType"] or "Attribute"), optional))
    traits = {trait.get("trait") for trait in records.traits(op["traits"])}
    for which, key in (("Operand", "arguments"), ("Result", "results")):
        if f"AttrSized{which}Segments" in traits:
            count = sum(is_a(constraint, "TypeConstraint") for _, constraint in records.members(op[key]))
            slots.append(Slot(f"{which.lower()}SegmentSizes", f"segments{count}"))
    return in_wire_order(slots)


def in_wire_order(slots: Iterable[Slot]) -> Layout:
    """Attributes by name, then native properties. `dlti` was appended to existing layouts, under a dialect version."""
    return tuple(sorted(slots, key=lambda slot: (slot.name == "dlti" or slot.kind in NATIVE, slot.name)))


class Layouts:
    """Every layout seen for each op, with the LLVM versions that have it."""

    def __init__(self) -> None:
        self.versions: dict[str, dict[Layout, set[int]]] = defaultdict(lambda: defaultdict(set))
        # Those that are certain, since they were seen in a release rather than in a snapshot of the main branch.
        self.releases: dict[tuple[str, Layout], set[int]] = defaultdict(set)

    def add(self, op: str, layout: Layout, llvm: int, *, is_release: bool = False) -> None:
        if layout:
            self.versions[op][layout].add(llvm)
            self.releases[op, layout] |= {llvm} if is_release else set()

    def rows(self) -> Iterator[tuple[str, set[int], str]]:
        for op, known in self.versions.items():
            for layout, versions in known.items():
                releases = ",".join(map(str, sorted(self.releases[op, layout]))) or "none"
                yield op, versions, f"{releases}\t{' '.join(map(str, layout))}"

    def nearest(self, op: str, llvm: int) -> list[Layout]:
        known = self.versions.get(op, {})
        return sorted(known, key=lambda layout: min((abs(version - llvm), -version) for version in known[layout]))

    def add_first_vhlo_versions(self) -> None:
        """VHLO has no bindings. An op too new for its headers has the StableHLO op's attributes, all required."""
        versioned = {op.rsplit("_v", 1)[0] for op in self.versions if op.startswith("vhlo.")}
        for op in [op for op in self.versions if op.startswith("stablehlo.")]:
            if (name := op.replace("stablehlo.", "vhlo.")) not in versioned:
                first = self.nearest(op, 0)[0]
                self.add(f"{name}_v1", tuple(Slot(slot.name, "any") for slot in first), min(self.versions[op][first]))

    def add_from_bindings(self, op: str, slots: list[Slot], llvm: int, *, knows_defaults: bool) -> None:
        """Python bindings hide native properties and some kinds; the nearest known layout supplies them."""
        known = next(iter(self.nearest(op, llvm)), ())
        by_name = {slot.name: slot for slot in known}
        completed = {slot.name: slot for slot in known if slot.kind in NATIVE}
        for slot in slots:
            twin = by_name.get(slot.name, slot)
            kind = twin.kind if slot.kind == "any" and twin.kind not in NATIVE else slot.kind
            completed[slot.name] = replace(slot, kind=kind, optional=slot.optional or (twin.optional and not knows_defaults))
        self.add(op, in_wire_order(completed.values()), llvm)
