"""Rewrites a declarative assembly format in the notation of the syntax table (see docs/tables.md)."""

import re

TOKEN = re.compile(r'`[^`]*`|"(?:[^"\\]|\\.)*"|\$\w+|[\w-]+(?:<\w+>)?|\S')
WORDS = {"attr-dict": "attrs", "attr-dict-with-keyword": "attributes", "prop-dict": "props"}


class Translator:
    def __init__(self, assembly_format: str) -> None:
        self.tokens = TOKEN.findall(assembly_format)[::-1]

    def accept(self, token: str) -> bool:
        if self.tokens[-1:] != [token]:
            return False
        self.tokens.pop()
        return True

    def sequence(self) -> str:
        elements = []
        while self.tokens and self.tokens[-1] not in ")|,":
            elements.append(self.element())
            self.accept("^")
        return " ".join(filter(None, elements))

    def parenthesised(self, separator: str) -> list[str]:
        self.accept("(")
        parts = [self.sequence()]
        while self.accept(separator):
            parts.append(self.sequence())
        self.accept(")")
        return parts

    def operands(self) -> str:
        """A directive's arguments, by name. A type argument stands for the operand or result that has it."""
        names = (re.sub(r"^type\((.*)\)$|^\$", r"\1", part).replace(" ", "") for part in self.parenthesised(","))
        return ",".join(name for name in names if re.fullmatch(r"\w+", name))

    def element(self) -> str:
        if self.tokens[-1] == "(":
            branches = self.parenthesised("|")
            if self.accept(":"):
                branches += self.parenthesised("|")
            self.accept("?")
            return f"[ {' | '.join(branches)} ]"
        token: str = self.tokens.pop()
        if token.startswith("`"):
            return "" if token[1:-1] in ("", " ", "\\n") else f"'{token[1:-1]}'"
        if token in ("qualified", "ref"):
            return self.parenthesised(",")[0]
        if token == "oilist":
            return f"{{ {' | '.join(self.parenthesised('|'))} }}"
        if token in ("type", "functional-type"):
            return f"{'type' if token == 'type' else 'fn'}({self.operands()})"
        if token.startswith("custom<"):
            return f"{token[7:-1]}({self.operands()})"
        return WORDS.get(token, token)


def translate(assembly_format: str) -> str:
    return Translator(assembly_format).sequence()
