"""A precedence parser for the R expressions that formulas are made of."""

from __future__ import annotations

import math
import re
from functools import lru_cache

from rmle.conditions import FormulaError
from rmle.language.nodes import (
    COMPARISON,
    PREFIX,
    Call,
    Literal,
    Node,
    Place,
    Symbol,
    infix_precedence,
)
from rmle.language.tokens import KEYWORDS, Token, tokenize

MAX_LENGTH = 200_000
MAX_NESTING = 100

_CLOSERS = {"(": ")", "[": "]", "[[": "]"}
_NAME_HINT = "A name with spaces or signs in it goes in backticks: `my name`."
_HINTS = {
    "and": "In R, 'and' is written &.",
    "or": "In R, 'or' is written |.",
    "not": "In R, 'not' is written !, and 'not in' is !(x %in% c(1, 2)).",
    "in": "In R, 'in' is written x %in% c(1, 2).",
    "is": "Compare with ==, and test for a missing value with is.na(x).",
    "=": "Compare with ==. A model is written with ~, as in y ~ x.",
    "<-": "Nothing can be assigned here. To compare with a negative number, write x < -1.",
    "[": "In R, a vector is written c(1, 2).",
    "{": "Arithmetic in a formula goes inside I(), as in I(x + z).",
    "%": "In R, the remainder is written %%.",
    ",": "Terms are joined by +, and a vector is written c(1, 2).",
    "function": "Define the function in Python and call it by its name.",
    **dict.fromkeys(["if", "else"], "Use ifelse(test, yes, no)."),
    **dict.fromkeys(["'", '"', "`"], "This quote is never closed."),
    **dict.fromkeys(")]", "This bracket closes nothing."),
    **dict.fromkeys("“”‘’", "Use straight quotes, \" or '."),
    **dict.fromkeys("−–—", "Use the keyboard's minus sign, -."),
    **dict.fromkeys("∼˜～", "Use the keyboard's tilde, ~."),
    "_": "A name that starts with _ goes in backticks: `_name`.",
}


@lru_cache(maxsize=512)
def parse(text: str) -> Node:
    """The tree of one R expression. Any text that is not one raises `FormulaError`.

    The text may have 200,000 characters and be nested 100 deep; a long sum is not nesting.
    """
    if len(text) > MAX_LENGTH:
        raise FormulaError(
            f"the formula is too long: it has {len(text):,} characters and the limit is "
            f"{MAX_LENGTH:,}. Write '.' for all the other columns, or use a matrix as a predictor."
        )
    parser = _Parser(text)
    if parser.next.kind == "end":
        raise FormulaError("the formula or expression is empty; a model is written as y ~ x")
    node = parser.expression(0)
    if parser.next.kind != "end":
        raise parser.unexpected()
    return node


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = tokenize(text)
        self.last = self.next = next(self.tokens)
        self.depth = 0

    def take(self) -> Token:
        self.last, self.next = self.next, next(self.tokens)
        return self.last

    def expression(self, floor: int) -> Node:
        """The longest expression whose operators bind more tightly than `floor`."""
        self.depth += 1
        self.check_nesting(self.depth - 1)
        start = self.next.start
        node, previous = self.operand(), 0
        while True:
            if self.next.kind in ("(", "[", "[[", "$", "@"):
                node = self.postfix(node, start)
                continue
            precedence = infix_precedence(self.next.kind)
            if precedence <= floor:
                break
            if precedence == previous == COMPARISON:
                raise self.unexpected("Comparisons do not chain in R: write a < x & x < b.")
            operator, previous = self.take().kind, precedence
            right = self.expression(precedence - 1 if operator == "^" else precedence)
            if operator == "|>":
                node = self.pipe(node, right, start)
            else:
                node = self.call(operator, start, (node, right))
        self.depth -= 1
        return node

    def operand(self) -> Node:
        kind, value, start, _ = self.next
        if kind in PREFIX:
            self.take()
            return self.call(kind, start, (self.expression(PREFIX[kind]),))
        if kind == "(":
            opener = self.take()
            inner = self.expression(0)
            self.close(opener)
            return self.call("(", start, (inner,))
        if kind == "number":
            self.take()
            return _number(value, self.since(start))
        if kind == "string":
            self.take()
            return Literal(value, place=self.since(start))
        if kind == "name" and value in ("TRUE", "FALSE"):
            self.take()
            return Literal(value == "TRUE", place=self.since(start))
        symbol = self.name()
        if self.next.kind in ("::", ":::"):
            return self.call(self.take().kind, start, (symbol, self.name()))
        return symbol

    def name(self) -> Symbol:
        kind, value, start, _ = self.next
        if kind not in ("name", "quoted", "string"):
            raise self.unexpected()
        if kind == "name" and value in KEYWORDS:
            reserved = f"R reserves this word, so a variable of that name is written `{value}`."
            raise self.unexpected(f"{reserved} {_HINTS.get(value, '')}".strip())
        if not value:
            raise self.unexpected("A name cannot be empty.")
        self.take()
        place = self.since(start)
        return Symbol(value, place=place) if kind == "name" else Symbol.variable(value, place)

    def postfix(self, node: Node, start: int) -> Node:
        opener = self.take()
        if opener.kind in ("$", "@"):
            return self.call(opener.kind, start, (node, self.name()))
        if opener.kind == "(":
            return self.call(_function_name(node), start, *self.arguments(opener))
        args, names = self.arguments(opener)
        return self.call(opener.kind, start, (node, *args), (None, *names))

    def arguments(self, opener: Token) -> tuple[tuple[Node, ...], tuple[str | None, ...]]:
        args: list[Node] = []
        names: list[str | None] = []
        more = not (opener.kind == "(" and self.next.kind == ")")
        while more:
            name, value = None, self.argument()
            if self.next.kind == "=" and value.place and value.place[1] == self.last.start:
                if self.last.kind not in ("name", "quoted", "string") or not self.last.value:
                    raise self.unexpected()
                name = self.last.value
                self.take()
                value = self.argument()
            names.append(name)
            args.append(value)
            if more := self.next.kind == ",":
                self.take()
        self.close(opener)
        return tuple(args), tuple(names)

    def argument(self) -> Node:
        if self.next.kind in (",", ")", "]"):
            return Symbol("", place=(self.text, self.next.start, self.next.end))
        return self.expression(0)

    def close(self, opener: Token) -> None:
        closer = _CLOSERS[opener.kind]
        for _ in opener.kind:
            if self.next.kind == "end":
                problem = f"unexpected end of input: this '{opener.kind}' is never closed"
                raise FormulaError.at(problem, self.text, opener.start, opener.end)
            if self.next.kind != closer:
                mismatched = self.next.kind in (")", "]")
                raise self.unexpected(f"Expected '{closer}'." if mismatched else "")
            self.take()

    def pipe(self, left: Node, right: Node, start: int) -> Call:
        if not (isinstance(right, Call) and _is_function_name(right.function)):
            raise right.error("the pipe |> needs a function call on its right, as in x |> log()")
        return self.call(right.function, start, (left, *right.args), (None, *right.names))

    def call(
        self, function: str, start: int, args: tuple[Node, ...], names: tuple[str | None, ...] = ()
    ) -> Call:
        node = Call(function, args, names, place=self.since(start))
        self.check_nesting(node.nesting)
        return node

    def since(self, start: int) -> Place:
        return self.text, start, self.last.end

    def check_nesting(self, depth: int) -> None:
        if depth > MAX_NESTING:
            raise FormulaError.at(
                f"the formula is nested too deeply: the limit is {MAX_NESTING} levels. "
                "Compute this part beforehand, as a column of the data.",
                self.text,
                self.last.start,
                self.last.end,
            )

    def unexpected(self, hint: str = "") -> FormulaError:
        kind, _, start, end = self.next
        if kind == "end":
            problem = f"unexpected end of input: something must follow '{self.last.value}'"
            return FormulaError.at(problem, self.text, self.last.start, self.last.end)
        problem = f"unexpected {self.text[start : min(end, start + 40)]!r}. {hint or self.hint()}"
        return FormulaError.at(problem, self.text, start, end)

    def hint(self) -> str:
        """A guess at what was meant by the next token, which cannot stand where it does."""
        kind, value, _, _ = self.next
        if self.last[:2] == ("name", "not"):
            return _HINTS["not"]
        if self.last.kind == kind == "/":
            return "In R, whole-number division is written %/%."
        if value in _HINTS and kind not in ("string", "quoted"):
            return _HINTS[value]
        if kind in ("name", "number", "string", "quoted"):
            missing = "+" if "~" in self.text else "~ or +"
            return f"An operator such as {missing} may be missing. {_NAME_HINT}"
        return "A name or a number must come before it." if infix_precedence(kind) else _NAME_HINT


def _number(text: str, place: Place) -> Node:
    digits = text.removesuffix("L")
    try:
        value = float.fromhex(digits) if digits[:2] in ("0x", "0X") else float(digits)
    except OverflowError:
        value = math.inf
    if value == math.inf:
        return Symbol("Inf", place=place)
    return Literal(value, digits != text and value.is_integer() and value < 2**31, place=place)


def _is_function_name(name: str) -> bool:
    """Operators are not: whoever meets one in a tree can rely on its number of arguments."""
    return re.match(r"[\w.]", name) is not None


def _function_name(node: Node) -> str:
    if isinstance(node, Symbol) and _is_function_name(node.name):
        return node.name
    if isinstance(node, Call) and node.function in ("::", ":::"):
        package, name = node.args
        if isinstance(package, Symbol) and isinstance(name, Symbol):
            return _function_name(package) + node.function + name.name
    raise node.error(
        "only a function's name can stand before '('. An operator such as + or * may be missing."
    )
