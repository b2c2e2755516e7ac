"""The tree of an R expression, and ways to traverse it that no long sum can overflow."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from rmle.conditions import FormulaError

# R's precedence, as in ?Syntax: the higher binds the tighter.
PREFIX = {"~": 1, "!": 4, "+": 10, "-": 10}
_INFIX = {
    "~": 1,
    **dict.fromkeys(["|", "||"], 2),
    **dict.fromkeys(["&", "&&"], 3),
    **dict.fromkeys(["==", "!=", "<", ">", "<=", ">="], 5),
    **dict.fromkeys(["+", "-"], 6),
    **dict.fromkeys(["*", "/"], 7),
    "|>": 8,
    ":": 9,
    "^": 11,
}
COMPARISON, SPECIAL, POSTFIX = 5, 8, 12
CONSTANTS = frozenset({"NA", "NA_integer_", "NA_real_", "NA_character_", "NULL", "Inf", "NaN"})


def infix_precedence(operator: str) -> int:
    """How tightly a binary operator binds, or 0 when `operator` is none."""
    if len(operator) > 1 and operator[0] == operator[-1] == "%":
        return SPECIAL
    return _INFIX.get(operator, 0)


Place: TypeAlias = tuple[str, int, int]
"""The text that a node was read from, with the node's start and end in it."""


@dataclass(frozen=True, slots=True)
class _Placed:
    place: Place | None = field(default=None, compare=False, repr=False, kw_only=True)

    def error(self, problem: str) -> FormulaError:
        """An error that states `problem` and underlines this node in its text."""
        return FormulaError.at(problem, *self.place) if self.place else FormulaError(problem)


@dataclass(frozen=True, slots=True)
class Symbol(_Placed):
    """A name. `NA`, `NULL`, `Inf` and `T` are names too, and so is an empty argument, `""`.

    `quoted` is set only on a variable that is spelt like a constant, such as a column `NA`.
    """

    name: str
    quoted: bool = False

    @classmethod
    def variable(cls, name: str, place: Place | None = None) -> Symbol:
        """The symbol of the variable `name`, whatever its spelling."""
        return cls(name, name in CONSTANTS, place=place)

    @property
    def is_constant(self) -> bool:
        """Whether this is one of R's reserved constants, which no variable can mask."""
        return self.name in CONSTANTS and not self.quoted


@dataclass(frozen=True, slots=True, eq=False)
class Literal(_Placed):
    """A number, a string, `TRUE` or `FALSE`. `integer` marks a number written as `2L`."""

    value: float | str | bool
    integer: bool = False

    def _key(self) -> tuple[object, ...]:
        # Python's True equals 1.0; R's TRUE is another constant than 1.
        return self.value, isinstance(self.value, bool), self.integer

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Literal) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Call(_Placed):
    """A function or an operator with its arguments; `names` has `None` for an unnamed one.

    `nesting` is the depth of recursion that a traversal needs if it follows `left_chain`.
    """

    function: str
    args: tuple[Node, ...] = ()
    names: tuple[str | None, ...] = ()
    nesting: int = field(init=False)
    _hash: int = field(init=False)

    def __post_init__(self) -> None:
        if not self.names:
            object.__setattr__(self, "names", (None,) * len(self.args))
        depths = [arg.nesting if isinstance(arg, Call) else 0 for arg in self.args]
        if self.is_infix and isinstance(self.args[0], Call) and self.args[0].is_infix:
            depths[0] -= 1
        object.__setattr__(self, "nesting", 1 + max(depths, default=0))
        object.__setattr__(self, "_hash", hash((self.function, self.args, self.names)))

    @property
    def is_infix(self) -> bool:
        """Whether this is a binary operator, such as `a + b` or `a %in% b`."""
        return len(self.args) == 2 and infix_precedence(self.function) > 0

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Call)
            and self._hash == other._hash
            and all(_head(a) == _head(b) for a, b in zip(walk(self), walk(other)))
        )

    def __reduce__(self) -> tuple[Any, ...]:
        heads = [(_head(node), node.place) for node in walk(self)]
        return _rebuild, (heads,)

    def __repr__(self) -> str:
        shown = ", ".join(
            f"Call({arg.function!r}, ...)" if isinstance(arg, Call) else repr(arg)
            for arg in self.args
        )
        return f"Call({self.function!r}, ({shown}))"


Node: TypeAlias = Symbol | Literal | Call
_Head: TypeAlias = Symbol | Literal | tuple[str, tuple[str | None, ...]]


def _head(node: Node) -> _Head:
    return (node.function, node.names) if isinstance(node, Call) else node


def _rebuild(heads: list[tuple[_Head, Place | None]]) -> Node:
    built: list[Node] = []
    for head, place in reversed(heads):
        if isinstance(head, tuple):
            function, names = head
            built.append(Call(function, tuple(built.pop() for _ in names), names, place=place))
        else:
            built.append(head)
    return built[0]


def walk(node: Node) -> Iterator[Node]:
    """Every node of the tree, each call before its arguments."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, Call):
            pending.extend(reversed(node.args))


def left_chain(node: Node) -> tuple[Node, list[Call]]:
    """The first operand of `a + b * c - d`, and the binary calls that then apply, in order.

    Each call's `args[1]` is its other operand. Looping over the chain, and recursing only into
    the operands, keeps the depth of recursion at `nesting` however long a sum is.
    """
    steps = []
    while isinstance(node, Call) and node.is_infix:
        steps.append(node)
        node = node.args[0]
    return node, steps[::-1]


def symbols(node: Node) -> list[str]:
    """The names in an expression that are not functions, in order, as R's `all.vars`."""
    names = (part.name for part in walk(node) if isinstance(part, Symbol) and not part.is_constant)
    return [name for name in dict.fromkeys(names) if name]
