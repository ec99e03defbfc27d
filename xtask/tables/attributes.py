"""How an op's custom syntax spells each of its attributes, and what each defaults to."""

import re
from collections.abc import Iterator

from records import Record, Records, is_a

PLAIN = {
    "SymbolNameAttr": "name", "UnitAttr": "unit", "BoolAttr": "bool", "StrAttr": "string", "StringBasedAttr": "string",
    "TypeAttrBase": "type", "DenseI64ArrayAttr": "array:i64", "DenseI32ArrayAttr": "array:i32",
    "DenseI8ArrayAttr": "array:i8", "DenseBoolArrayAttr": "array:i1",
}  # fmt: skip


def builtin_type(call: str | None) -> str | None:
    """The type that a C++ builder call makes, where it is a fixed one."""
    call = call or ""
    if integer := re.search(r"getIntegerType\((\d+)(, (?:/\*\w+=\*/)?(true|false))?\)|getI(\d+)Type", call):
        return {None: "i", "true": "si", "false": "ui"}[integer[3]] + (integer[1] or integer[4])
    if real := re.search(r"getF(\d+)Type|Float(\d+)Type", call):
        return f"f{real[1] or real[2]}"
    return "index" if "IndexType" in call else None


def with_bases(records: Records, attribute: Record) -> Iterator[Record]:
    yield attribute
    if attribute.get("baseAttr"):
        yield from with_bases(records, records[attribute["baseAttr"]])


def cases(records: Records, enum: Record) -> list[Record]:
    return [records[case] for case in enum["enumerants"]]


def numbered(records: Records, enum: Record) -> str:
    return ",".join(f"{case['str']}={case['value']}" for case in cases(records, enum) if " " not in case["str"])


def spelling(records: Records, attribute: Record) -> str:
    if is_a(attribute, "Property") and "enum" in attribute:
        return f"flags:{attribute.get('mnemonic', '')}:{numbered(records, records[attribute['enum']])}"
    if is_a(attribute, "Property"):
        return "flag" if attribute["storageType"] == "bool" else "any"
    value_type = attribute.get("valueType") and builtin_type(records[attribute["valueType"]].get("builderCall"))
    for record in with_bases(records, attribute):
        if is_a(record, "AttrDef") and record["mnemonic"]:
            style = "bare" if (record["assemblyFormat"] or "").strip() == "$value" else "angle"
            return f"{style}:{records[record['dialect']]['name']}.{record['mnemonic']}"
        if "enumerants" in record and value_type:
            return f"enum:{value_type}:{numbered(records, record)}"
        if plain := next((kind for name, kind in PLAIN.items() if is_a(record, name)), None):
            return plain
    is_number = re.search("IntegerAttr|FloatAttr", attribute["storageType"] or "")
    return f"number:{value_type}" if value_type and is_number else "any"


def default(records: Records, attribute: Record) -> str | None:
    """The value that a parser fills in when the text has none, in the attribute's own spelling."""
    value: str | None = attribute.get("defaultValue")
    if not value or attribute.get("isOptional") or (is_a(attribute, "Property") and "enum" not in attribute):
        return None
    for record in with_bases(records, attribute):
        enum = records[record["enum"]] if "enum" in record else record
        if "enumerants" in enum:
            symbol = re.findall(r"\w+", value)[-1:]
            zero = [case for case in cases(records, enum) if case["value"] == 0 and value == "{}"]
            named = [case for case in cases(records, enum) if [case["symbol"]] == symbol]
            return next((str(case["str"]) for case in named + zero), None)
    if re.fullmatch(r'true|false|-?\d+|"\w*"', value):
        return value
    if keyword := re.fullmatch(r"[\w:]*(CConv|Linkage|TailCallKind)::(\w+)", value):
        return f"#llvm.{keyword[1].lower()}<{'ccc' if keyword[2] == 'C' else keyword[2].lower()}>"
    if "Poison" in attribute["storageType"]:
        return "#ub.poison"
    return "[]" if value == "{}" and "Array" in attribute["storageType"] else None
