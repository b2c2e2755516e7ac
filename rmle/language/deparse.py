"""Writing an expression as R writes it: its spacing, its constants and its line breaks."""

from __future__ import annotations

import math

from rmle.formatting import as_character, quote_string
from rmle.language.nodes import (
    POSTFIX,
    PREFIX,
    Call,
    Literal,
    Node,
    Symbol,
    infix_precedence,
    left_chain,
)
from rmle.language.tokens import is_plain_name

# R puts no spaces around these, and never breaks a line after them.
_TIGHT = frozenset({"/", "^", ":", "%%", "%/%"})
_ACCESSORS = frozenset({"$", "@", "::", ":::"})


def deparse(node: Node, backtick: bool = True, *, suffix: bool = True) -> str:
    """The expression on one line.

    `backtick=False` leaves an odd name bare when it is the whole expression, as in the columns
    of R's model frame. `suffix=False` writes `2L` as `2`, as in R's term labels.
    """
    if isinstance(node, Symbol) and not node.is_constant:
        return quote_name(node.name) if backtick else node.name
    return _Writer(math.inf, suffix).lines_of(node)[0]


def deparse_lines(node: Node, width: int = 60) -> list[str]:
    """The lines of R's `deparse(node, width.cutoff = width)`, trailing blanks included."""
    return _Writer(width, suffix=True).lines_of(node)


def formula_text(node: Node) -> str:
    """A formula as R's `print` shows it."""
    return "\n".join(deparse_lines(node))


def quote_name(name: str) -> str:
    """The name, in backticks if R needs them to read it."""
    if not name or is_plain_name(name):
        return name
    return "`" + quote_string(name)[1:-1].replace('\\"', '"').replace("`", "\\`") + "`"


def binding(node: Node) -> int:
    """How tightly the outermost operator of `node` binds; a name or a call binds the tightest."""
    if isinstance(node, Call):
        if node.is_infix:
            return infix_precedence(node.function)
        return PREFIX.get(node.function, POSTFIX)
    return POSTFIX


class _Writer:
    """R breaks a line at the first chance after it has grown past the width, not before."""

    def __init__(self, width: float, suffix: bool) -> None:
        self.width, self.suffix = width, suffix
        self.lines: list[list[str]] = [[]]
        self.length = 0
        self.indent = 0

    def lines_of(self, node: Node) -> list[str]:
        self.expression(node)
        return ["".join(pieces) for pieces in self.lines]

    def write(self, text: str) -> None:
        self.lines[-1].append(text)
        self.length += len(text.encode(errors="replace"))  # R counts bytes here

    def break_if_long(self, level: int) -> None:
        """Start a line one step further in than `level`, if this one is full."""
        if self.length > self.width:
            self.lines.append([])
            self.length, self.indent = 0, level + 1
            self.write("    " * min(self.indent, 4) + "  " * (self.indent - 4))

    def expression(self, node: Node) -> None:
        first, steps = left_chain(node)
        self.operand(first)
        level = self.indent
        for step in steps:
            if step.function in _TIGHT:
                self.write(step.function)
            else:
                self.write(f" {step.function} ")
                self.break_if_long(level)
            self.expression(step.args[1])
            self.indent = level

    def operand(self, node: Node) -> None:
        if isinstance(node, Symbol):
            self.write(node.name if node.is_constant else quote_name(node.name))
        elif isinstance(node, Literal):
            self.write(self.constant(node))
        elif node.function in PREFIX:
            self.write(node.function)
            self.expression(node.args[0])
        elif node.function in _ACCESSORS:
            self.expression(node.args[0])
            self.write(node.function)
            self.expression(node.args[1])
        elif node.function in ("[", "[["):
            self.expression(node.args[0])
            self.arguments(node, 1, node.function, "]" * len(node.function))
        elif node.function == "(":
            self.arguments(node, 0, "(", ")")
        else:
            name = node.function if "::" in node.function else quote_name(node.function)
            self.arguments(node, 0, name + "(", ")")

    def arguments(self, call: Call, skip: int, opener: str, closer: str) -> None:
        self.write(opener)
        level = self.indent
        for index, (name, value) in enumerate(zip(call.names[skip:], call.args[skip:])):
            if index:
                self.write(", ")
                self.break_if_long(level)
            if name:
                self.write(f"{quote_name(name)} = ")
            self.expression(value)
        self.indent = level
        self.write(closer)

    def constant(self, node: Literal) -> str:
        if isinstance(node.value, bool):
            return "TRUE" if node.value else "FALSE"
        if isinstance(node.value, str):
            return quote_string(node.value)
        if node.integer:
            return f"{int(node.value)}{'L' if self.suffix else ''}"
        return as_character(float(node.value))
