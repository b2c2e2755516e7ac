"""R expressions in the coefficients of a model, with exact derivatives by the chain rule."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from rmle.arrays import Floats
from rmle.conditions import FormulaError, listing, suggestion
from rmle.formulas.design import INTERCEPT
from rmle.formulas.evaluate import DEEPEST, Scope
from rmle.language.deparse import deparse, quote_name
from rmle.language.nodes import Call, Literal, Node, Symbol, left_chain, symbols
from rmle.language.syntax import parse
from rmle.language.values import numbers
from rmle.sources.tables import no_table


def _density(x: Any) -> Any:
    return np.exp(-x * x / 2) / math.sqrt(2 * math.pi)


# The slope of each function of one argument, from the argument x and the value y.
SLOPES: dict[str, Callable[[Any, Any], Any]] = {
    "exp": lambda x, y: y,
    "expm1": lambda x, y: np.exp(x),
    "log": lambda x, y: 1 / x,
    "log1p": lambda x, y: 1 / (1 + x),
    "log2": lambda x, y: 1 / (x * math.log(2)),
    "log10": lambda x, y: 1 / (x * math.log(10)),
    "sqrt": lambda x, y: 0.5 / y,
    "abs": lambda x, y: x / y,
    "sin": lambda x, y: np.cos(x),
    "cos": lambda x, y: -np.sin(x),
    "tan": lambda x, y: np.cos(x) ** -2,
    "asin": lambda x, y: ((1 - x) * (1 + x)) ** -0.5,
    "acos": lambda x, y: -(((1 - x) * (1 + x)) ** -0.5),
    "atan": lambda x, y: 1 / (1 + x * x),
    "sinh": lambda x, y: np.cosh(x),
    "cosh": lambda x, y: np.sinh(x),
    "tanh": lambda x, y: np.cosh(x) ** -2,
    "asinh": lambda x, y: 1 / np.cosh(y),
    "acosh": lambda x, y: 1 / np.sinh(y),
    "atanh": lambda x, y: 1 / ((1 - x) * (1 + x)),
    "gamma": lambda x, y: y * special.digamma(x),
    "factorial": lambda x, y: y * special.digamma(x + 1),
    "lgamma": lambda x, y: special.digamma(x),
    "digamma": lambda x, y: special.polygamma(1, x),
    "pnorm": lambda x, y: _density(x),
    "dnorm": lambda x, y: -x * y,
    "qnorm": lambda x, y: 1 / _density(y),
    "plogis": lambda x, y: y * special.expit(-x),
    "qlogis": lambda x, y: 1 / (x * (1 - x)),
}
# The slopes of `a op b` in a and in b, from them and the value y.
_OPERATORS: dict[str, Callable[[Any, Any, Any], tuple[Any, Any]]] = {
    "+": lambda a, b, y: (1, 1),
    "-": lambda a, b, y: (1, -1),
    "*": lambda a, b, y: (b, a),
    "/": lambda a, b, y: (1 / b, -y / b),
    "^": lambda a, b, y: (b * a ** (b - 1), y * np.log(a)),
}
DIFFERENTIABLE = frozenset({*SLOPES, *_OPERATORS, "("})

_NUMBER = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_WORD = re.compile(r"[\w.]+(?:\s*\()?|`[^`]*`|.", re.DOTALL)
_IN_WORD = re.compile(r"[\w.]{2}|[\w.]\(")


def with_quoted_names(text: str, names: Sequence[str]) -> str:
    """`text` as R source, with each name such as `factor(g)2` or `a:b` in backticks.

    The longest name that fits is taken, however it is spaced, and `2 x` becomes `2 * x`.
    """
    by_squeezed = {"".join(name.split()): name for name in names}
    lengths = sorted(set(map(len, by_squeezed)) - {0}, reverse=True)
    places = [place for place, character in enumerate(text) if not character.isspace()]
    squeezed = "".join(text[place] for place in places)
    n_before = list(accumulate((not character.isspace() for character in text), initial=0))

    def name_at(start: int) -> tuple[str, int] | None:
        at = n_before[start]
        for length in lengths:
            if at + length <= len(places) and (name := by_squeezed.get(squeezed[at : at + length])):
                end = places[at + length - 1] + 1
                if not _IN_WORD.match(text, end - 1):
                    return name, end
        return None

    pieces, start, after_number = [], 0, False
    while start < len(text):
        if text[start].isspace():
            piece, end = text[start], start + 1
        elif found := name_at(start):
            piece, end, after_number = "* " * after_number + quote_name(found[0]), found[1], False
        else:
            match = _NUMBER.match(text, start) or _WORD.match(text, start)
            assert match is not None
            piece, end = match[0], match.end()
            piece = "* " * (after_number and piece[0].isalpha()) + piece
            after_number = match.re is _NUMBER
        pieces.append(piece)
        start = end
    return "".join(pieces)


class Sloped(NamedTuple):
    """A value and its gradient in the coefficients, which is `None` for a constant."""

    value: Any
    gradient: Floats | None


@dataclass(frozen=True, slots=True)
class Differentiator:
    """Evaluates expressions at the `values` of the coefficients, whose `places` it has by name.

    Any other name is one of the `constants`. If `is_linear`, only linear expressions are allowed.
    """

    places: Mapping[str, int]
    values: Floats
    constants: Mapping[str, Any]
    is_linear: bool

    @classmethod
    def of(
        cls, names: Sequence[str], values: Floats, constants: Mapping[str, Any], is_linear: bool
    ) -> Differentiator:
        places = {name: place for place, name in enumerate(names)}
        if INTERCEPT in places:
            places.setdefault("Intercept", places[INTERCEPT])
        return cls(places, values, constants, is_linear)

    def __call__(self, source: str) -> Sloped:
        try:
            node = parse(source)
        except FormulaError as error:
            raise ValueError(
                f"'{source.strip()}' is not an expression in the coefficients {self._known()}. "
                f"Read as R, it has this fault: {error}"
            ) from None
        if isinstance(node, Call) and node.nesting > DEEPEST:
            raise node.error(f"this expression is more than {DEEPEST} operations deep")
        with np.errstate(all="ignore"):
            return self._evaluate(node)

    def _evaluate(self, node: Node) -> Sloped:
        if isinstance(node, Symbol) and node.name in self.places:
            place = self.places[node.name]
            return Sloped(self.values[place], np.eye(1, len(self.values), place)[0])
        if self.places.keys().isdisjoint(symbols(node)):
            return Sloped(self._constant(node), None)
        assert isinstance(node, Call)
        if not node.is_infix:
            return self._function(node)
        first, steps = left_chain(node)
        result = self._evaluate(first)
        for step in steps:
            result = self._operator(step, result, self._evaluate(step.args[1]))
        return result

    def _constant(self, node: Node) -> Any:
        names = [name for name in symbols(node) if name != "pi"]
        # After a known name come others that only the evaluator can judge, as in `mean(d$x)`.
        if names and names[0] not in self.constants:
            raise node.error(
                f"'{deparse(node).strip('`')}' is not among the "
                f"coefficients {self._known()}." + suggestion(names[0], self.places)
            )
        value = numbers(Scope(no_table(), self.constants).evaluate(node).value).ravel()
        if len(value) != 1:
            raise node.error(
                f"'{deparse(node)}' is no coefficient, so it must be one number,"
                f" but it has {len(value)} values"
            )
        return value[0]

    def _known(self) -> str:
        return listing(list(self.places)[: len(self.values)])

    def _applied(self, node: Call, *arguments: Any) -> Any:
        if node.function == "dnorm":
            return _density(*arguments)
        call = Call(node.function, tuple(Literal(float(each)) for each in arguments))
        return numbers(Scope(no_table(), {}).evaluate(call).value)[0]

    def _operator(self, node: Call, left: Sloped, right: Sloped) -> Sloped:
        if node.function not in _OPERATORS:
            raise self._refusal(node)
        varies = left.gradient is not None, right.gradient is not None
        is_curved = {"*": all(varies), "/": varies[1], "^": any(varies)}.get(node.function)
        if self.is_linear and is_curved:
            raise self._refusal(node)
        value = self._applied(node, left.value, right.value)
        slopes = _OPERATORS[node.function](left.value, right.value, value)
        parts = [
            s * side.gradient for s, side in zip(slopes, (left, right)) if side.gradient is not None
        ]
        return Sloped(value, sum(parts[1:], parts[0]) if parts else None)

    def _function(self, node: Call) -> Sloped:
        name = node.function
        is_sign = name in ("(", "+", "-")
        if len(node.args) != 1 or not (is_sign or (name in SLOPES and not self.is_linear)):
            raise self._refusal(node)
        inner, gradient = self._evaluate(node.args[0])
        assert gradient is not None
        if is_sign:
            return Sloped(-inner, -gradient) if name == "-" else Sloped(inner, gradient)
        value = self._applied(node, inner)
        return Sloped(value, SLOPES[name](inner, value) * gradient)

    def _refusal(self, node: Call) -> ValueError:
        start = f"'{deparse(node)[:200]}' is not one of the coefficients {self._known()}"
        if self.is_linear:
            return node.error(
                f"{start}, nor linear in them; for a nonlinear hypothesis, use deltaMethod()"
            )
        return node.error(
            f"{start}, and '{node.function}' with these "
            "arguments is not in the derivatives table; use arithmetic and functions of one "
            "argument, such as exp, log, sqrt, pnorm and plogis"
        )
