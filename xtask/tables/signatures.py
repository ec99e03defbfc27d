"""An op's signature: its operands, results, attributes, regions and successors (see docs/tables.md)."""

import re
from dataclasses import dataclass, field

import attributes
import formats
from records import Record, Records, is_a

HAND_WRITTEN = "?"

# What a constraint's C++ does to one type to get another, as a rule that the reader knows.
TRANSFORMS = {
    r"^\$_self$": "same", r"getI1SameShape|getI1Type|IntegerType::get\(\$_ctxt, 1\)": "boolean",
    r"getElementType\(\)$|getElementTypeOrSelf": "element", r"getTensorTypeFromMemRefType": "tensor",
    r"getMemRefType": "memref",
}  # fmt: skip


@dataclass
class Syntax:
    values: list[str] = field(default_factory=list)
    attributes: dict[str, str] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)
    format: str = HAND_WRITTEN

    def columns(self) -> tuple[str, str]:
        return " ".join([*self.values, *self.attributes.values(), *self.flags]), self.format


def arity(constraint: Record) -> str:
    if is_a(constraint, "VariadicOfVariadic"):
        return f"**:{constraint['segmentAttrName']}"
    return "*" if is_a(constraint, "Variadic", "VariadicRegion", "VariadicSuccessor") else "?" * is_a(constraint, "Optional")


def result_rule(result: str, constraint: Record, operands: list[str], traits: list[Record], spelled: set[str]) -> str | None:
    """How to get the type of a result that the syntax leaves out."""
    for trait in traits:
        group = trait["values"] if is_a(trait, "AllTypesMatch") else []
        if is_a(trait, "SameOperandsAndResultType"):
            group = [result, *operands]
        if result in group:
            others = [name for name in group if name != result]
            if sources := [name for name in others if name in spelled] or [name for name in others if name in operands]:
                return f"same({sources[0]})"
            return f"same({others[0]})" if others else None
    for trait in traits:
        if is_a(trait, "TypesMatchWith") and trait["rhs"] == result:
            for pattern, rule in TRANSFORMS.items():
                if re.search(pattern, trait["transformer"].strip()):
                    return f"{rule}({trait['lhs']})"
    call = constraint.get("builderCall") or ""
    if "LLVMPointerType" in call:
        return "!llvm.ptr"
    if shape := re.search(r"shape::(Size|Shape|Witness)Type", call):
        return f"!shape.{shape[1].lower()}"
    return attributes.builtin_type(call)


def flags(records: Records, op: Record, traits: list[Record], terminators: dict[str, str]) -> list[str]:
    found = []
    for trait in traits:
        name = trait.get("trait") or ""
        if simple := {"AttrSizedOperandSegments": "segments", "AttrSizedResultSegments": "result-segments"}.get(name):
            found.append(f"+{simple}")
        elif name == "IsIsolatedFromAbove":
            found.append("+isolated")
        elif terminator := re.match(r"SingleBlockImplicitTerminator<(?:.*::)?(\w+)>", name):
            found.append(f"+ends:{terminators[terminator[1]]}")
    return sorted(set(found))


def cpp_name(op: Record) -> str:
    return str(op["!name"].split("_", 1)[-1])


def full_name(records: Records, op: Record) -> str:
    return f"{records[op['opDialect']]['name']}.{op['opName']}"


def syntax_of(records: Records, op: Record) -> Syntax | None:
    """None for an op that has only the generic form."""
    if not op["assemblyFormat"] and not op["hasCustomAssemblyFormat"]:
        return None
    syntax = Syntax(format=formats.translate(op["assemblyFormat"]) if op["assemblyFormat"] else HAND_WRITTEN)
    traits = list(records.traits(op["traits"]))
    operands = []
    for name, constraint in records.members(op["arguments"]):
        if is_a(constraint, "TypeConstraint"):
            operands.append(name)
            syntax.values.append(f"%{name}{arity(constraint)}")
        else:
            default = attributes.default(records, constraint)
            optional = constraint.get("isOptional") or constraint.get("defaultValue") or is_a(constraint, "UnitAttr")
            entry = f"@{name}{'?' * bool(optional)}:{attributes.spelling(records, constraint)}"
            syntax.attributes[name] = entry + (f"~{default}" if default else "")
    spelled = {name for names in re.findall(r"(?:type|fn)\((.*?)\)", syntax.format) for name in names.split(",")}
    for name, constraint in records.members(op["results"]):
        rule = None if {name, "results"} & spelled else result_rule(name, constraint, operands, traits, spelled)
        syntax.values.append(f"={name}{arity(constraint)}" + (f":{rule}" if rule else ""))
    for sigil, key in (("&", "regions"), ("^", "successors")):
        syntax.values += [f"{sigil}{name}{arity(constraint)}" for name, constraint in records.members(op[key])]
    terminators = {cpp_name(other): full_name(records, other) for other in records.all_of("Op")}
    syntax.flags = flags(records, op, traits, {"YieldOp": "linalg.yield"} | terminators)
    return syntax
