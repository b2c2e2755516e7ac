"""The operators of a formula's right side, applied to ordered sets of terms.

formulaic's operators are not used here: its `^` forms all n^k products before it removes
repeats, and its `+` copies the sum so far, so neither can be bounded in time.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeAlias

from rmle.language.deparse import deparse
from rmle.language.nodes import Call, Literal, Node, Symbol, left_chain

MAX_TERMS = 10_000
# Products of terms that overlap are mostly repeats, so work needs a limit of its own. Its unit
# is one variable copied into a product.
_MAX_WORK = 8_000_000
_OPERATOR_WORK = 70

OPERATORS = frozenset({"+", "-", "*", "/", ":", "^", "%in%", "("})
NULL = Symbol("NULL")

Term: TypeAlias = frozenset[int]
TermSet: TypeAlias = dict[Term, None]


def operator_chain(node: Node) -> tuple[Node, list[Call]]:
    """`left_chain`, as far as it consists of formula operators: `x > 1` is one variable."""
    first, steps = left_chain(node)
    for index in reversed(range(len(steps))):
        if steps[index].function not in OPERATORS:
            return steps[index], steps[index + 1 :]
    return first, steps


class Expansion:
    """Expands a right side, numbering the variables as it meets them and noting the intercept."""

    def __init__(self, response: Node | None) -> None:
        self.variables: dict[Node, int] = {} if response is None else {response: 0}
        self.intercept = True
        self._work = 0

    def terms(self, node: Node, adding: bool = True) -> TermSet:
        """The terms of `node` in R's order; `adding` is false to the right of a minus sign."""
        first, steps = operator_chain(node)
        terms = self._operand(first, adding)
        for step in steps:
            if step.function == "^":
                terms = self._power(terms, step)
            else:
                right = self.terms(step.args[1], adding != (step.function == "-"))
                terms = self._combine(terms, right, step)
            self._check_limits(terms, _OPERATOR_WORK, step)
        return terms

    def _operand(self, node: Node, adding: bool) -> TermSet:
        if isinstance(node, Literal):
            if node.value not in (0, 1):
                raise node.error(_misplaced_constant(node))
            self.intercept = bool(node.value) == adding
            return {}
        if node == NULL:
            return {}
        if isinstance(node, Call) and node.function in OPERATORS:
            inner = self.terms(node.args[0], adding != (node.function == "-"))
            return {} if node.function == "-" else inner
        return {frozenset([self.variables.setdefault(node, len(self.variables))]): None}

    def _combine(self, left: TermSet, right: TermSet, step: Call) -> TermSet:
        """`left` may be changed in place, which keeps a long sum linear."""
        if step.function == "+":
            left.update(right)
        elif step.function == "-":
            for term in right:
                left.pop(term, None)
        elif step.function == ":":
            return self._products(left, right, step)
        elif step.function == "%in%":
            return self._products(left, [_all_variables(right)], step)
        elif not left:
            # As in R, `1 * x` and `1 / x` have no terms.
            return {}
        elif step.function == "*":
            return left | right | self._products(left, right, step)
        else:
            left.update(self._products([_all_variables(left)], right, step))
        return left

    def _power(self, base: TermSet, step: Call) -> TermSet:
        power = step.args[1]
        if not isinstance(power, Literal) or isinstance(power.value, str) or power.value < 2:
            raise power.error(
                "invalid power in formula: ^ crosses terms, and takes a whole number from 2 up. "
                f"For arithmetic write I({_brief(step)})."
            )
        terms = base
        for _ in range(int(power.value) - 1):
            previous, terms = terms, self._products(base, terms, step)
            if list(terms) == list(previous):
                break
        return terms

    def _products(self, left: Iterable[Term], right: Iterable[Term], step: Call) -> TermSet:
        products: TermSet = {}
        right = list(right)
        right_size = sum(map(len, right))
        for term in left:
            self._check_limits(products, right_size + len(right) * len(term), step)
            products.update(dict.fromkeys(map(term.union, right)))
        return products

    def _check_limits(self, terms: TermSet, work: int, step: Call) -> None:
        self._work += work
        if len(terms) > MAX_TERMS:
            problem = f"too many terms: '{_brief(step)}' expands past the limit of {MAX_TERMS:,}"
        elif self._work > _MAX_WORK:
            problem = f"'{_brief(step)}' is too large to expand"
        else:
            return
        raise step.error(f"{problem}. Cross fewer variables, or to a lower order.")


def _all_variables(terms: TermSet) -> Term:
    return frozenset().union(*terms)


def _brief(node: Node) -> str:
    """The node as the user wrote it, so with `.` unexpanded, and cut short."""
    text = node.place[0][node.place[1] : node.place[2]] if node.place else deparse(node)
    return text if len(text) <= 60 else f"{text[:28]} ... {text[-27:]}"


def _misplaced_constant(node: Literal) -> str:
    if isinstance(node.value, str):
        return (
            f"invalid term in model formula: a name goes in backticks, `{node.value}`, not quotes"
        )
    return (
        f"invalid model formula: the number {deparse(node)} is not a term. "
        "Arithmetic goes inside I(), as in I(2 * x)."
    )
