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
    r"getMemRefType": "memref", r"getPointeeType": "pointee",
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


def cpp_class(constraint: Record) -> str:
    return str(constraint.get("cppType") or constraint.get("cppClassName"))


def dialect_type(records: Records, constraint: Record) -> tuple[str, bool] | None:
    """The one type of a dialect that the constraint allows: its name, and whether it has parameters."""
    base = records[constraint["baseType"]] if constraint.get("baseType") else constraint
    if not is_a(base, "TypeDef"):
        # A narrower constraint, such as a pointer to some types, names the class of the type.
        base = next((known for known in records.all_of("TypeDef") if cpp_class(known) == cpp_class(base)), base)
    if not is_a(base, "TypeDef") or not base["mnemonic"]:
        return None
    return f"{records[base['dialect']]['name']}.{base['mnemonic']}", bool(base["parameters"]["args"])


def short_form(records: Records, constraint: Record) -> str | None:
    """A format may write such a type as its `<…>` alone."""
    name, has_parameters = dialect_type(records, constraint) or ("", False)
    return f"angle:{name}" if has_parameters else None


def related_type(result: str, operands: list[str], traits: list[Record], spelled: set[str]) -> str | None:
    """How the type of a result that the syntax leaves out follows from another type."""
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
    return None


def fixed_type(records: Records, constraint: Record) -> str | None:
    call = constraint.get("builderCall") or ""
    if "LLVMPointerType" in call:
        return "!llvm.ptr"
    if shape := re.search(r"shape::(Size|Shape|Witness)Type", call):
        return f"!shape.{shape[1].lower()}"
    name, has_parameters = dialect_type(records, constraint) or ("", True)
    return attributes.builtin_type(call) if has_parameters else f"!{name}"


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
    spelled = {name for names in re.findall(r"(?:type|fn)\((.*?)\)", syntax.format) for name in names.split(",")}
    operands = []
    for name, constraint in records.members(op["arguments"]):
        if is_a(constraint, "TypeConstraint"):
            operands.append(name)
            short = short_form(records, constraint) if name in spelled else None
            syntax.values.append(f"%{name}{arity(constraint)}" + (f":{short}" if short else ""))
        else:
            default = attributes.default(records, constraint)
            optional = constraint.get("isOptional") or constraint.get("defaultValue") or is_a(constraint, "UnitAttr")
            entry = f"@{name}{'?' * bool(optional)}:{attributes.spelling(records, constraint)}"
            syntax.attributes[name] = entry + (f"~{default}" if default else "")
    for name, constraint in records.members(op["results"]):
        if {name, "results"} & spelled:
            rule = short_form(records, constraint) if name in spelled else None
        elif arity(constraint) == "?":
            # Only the text can say whether it is there.
            rule = None
        else:
            rule = related_type(name, operands, traits, spelled) or fixed_type(records, constraint)
        syntax.values.append(f"={name}{arity(constraint)}" + (f":{rule}" if rule else ""))
    for sigil, key in (("&", "regions"), ("^", "successors")):
        syntax.values += [f"{sigil}{name}{arity(constraint)}" for name, constraint in records.members(op[key])]
    terminators = {cpp_name(other): full_name(records, other) for other in records.all_of("Op")}
    syntax.flags = flags(records, op, traits, {"YieldOp": "linalg.yield"} | terminators)
    return syntax
