"""From a formula to its terms, in R's order and with R's labels and choice of coding."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial, reduce
from itertools import accumulate
from operator import and_
from typing import TypeAlias

from rmle.conditions import listing
from rmle.formulas.algebra import MAX_TERMS, NULL, OPERATORS, Expansion, operator_chain
from rmle.language.deparse import binding, deparse
from rmle.language.nodes import POSTFIX, PREFIX, Call, Node, Symbol, left_chain, symbols
from rmle.language.syntax import parse

DOT = Symbol(".")
_MAX_LABEL_TEXT = 20_000_000
Columns: TypeAlias = Iterable[str] | Callable[[], Iterable[str] | None] | None


@dataclass(frozen=True)
class Terms:
    """What R's `terms` finds in a formula.

    `variables` are those of the right side, even if their terms were removed, since they decide
    which rows are complete. Each of `terms` lists its variables by ascending index.
    `response_dropped` says that the response stood as a term on the right too.
    """

    formula: Node
    response: Node | None
    variables: tuple[Node, ...]
    variable_labels: tuple[str, ...]
    terms: tuple[tuple[int, ...], ...]
    labels: tuple[str, ...]
    intercept: bool
    offsets: tuple[Node, ...]
    response_dropped: bool

    @cached_property
    def text(self) -> str:
        """The formula on one line, with `.` written out."""
        return deparse(self.formula)

    @cached_property
    def response_label(self) -> str:
        return "" if self.response is None else deparse(self.response)

    @cached_property
    def sources(self) -> tuple[str, ...]:
        """Each term as it must be written in a formula: the label `x > 1:z` is `(x > 1):z`."""
        written = [
            deparse(variable) if binding(variable) == POSTFIX else f"({deparse(variable)})"
            for variable in self.variables
        ]
        return tuple(":".join(written[index] for index in term) for term in self.terms)

    def variables_in_terms(self) -> set[int]:
        return {index for term in self.terms for index in term}

    def __repr__(self) -> str:
        return f"Terms({self.text!r})"


def expand(formula: str, columns: Columns = None) -> Terms:
    """The terms of `formula`, of which there may be 10,000.

    `columns` are the names that `.` stands for, or a function that gives them. They are
    touched only if the formula has a dot.
    """
    if not isinstance(formula, str):
        raise TypeError(
            f'the formula must be a string such as "y ~ x", not a {type(formula).__name__}'
        )
    terms = _expand_without_columns(formula)
    if isinstance(terms, Terms):
        return terms
    names = columns() if callable(columns) else columns
    if names is None:
        raise terms.error("'.' in formula and no 'data' argument: pass data=, or name the terms")
    return _expand_with_columns(formula, tuple(map(str, names)))


@lru_cache(maxsize=512)
def _expand_without_columns(formula: str) -> Terms | Node:
    """The terms, or else the dot that makes them depend on the data."""
    tree = parse_formula(formula)
    terms = terms_of(tree)
    return terms.variables[terms.variables.index(DOT)] if DOT in terms.variables else terms


@lru_cache(maxsize=64)
def _expand_with_columns(formula: str, columns: tuple[str, ...]) -> Terms:
    tree, dot = parse_formula(formula), _expand_without_columns(formula)
    assert isinstance(dot, Symbol)
    *left, right = tree.args
    taken = {name for side in left for name in symbols(side)}
    names = [name for name in columns if name not in taken]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise dot.error(f"duplicated name {listing(repeated)} in data frame using '.'; rename it")
    if "" in names:
        raise dot.error("'.' takes in a column that has no name; name it or drop it")
    if len(names) > MAX_TERMS:
        raise dot.error(
            f"too many terms: '.' stands for {len(names):,} columns and the limit is {MAX_TERMS:,}"
        )
    operands: list[Node] = [Symbol.variable(name, dot.place) for name in names]
    total = reduce(lambda a, b: Call("+", (a, b), place=dot.place), operands or [NULL])
    right = replace_dot(right, total, everywhere=False)
    return terms_of(Call("~", (*left, right), place=tree.place))


def parse_formula(formula: str) -> Call:
    """The tree of `formula`: a call of `~` on the response, if any, and the right side."""
    tree = parse(formula)
    if not (isinstance(tree, Call) and tree.function == "~"):
        raise tree.error("a formula needs a ~ between the response and the terms, as in y ~ x")
    for side in tree.args:
        if isinstance(side, Call) and side.function == "~":
            raise tree.error("invalid model formula: it has more than one ~")
    return tree


def replace_dot(node: Node, replacement: Node, *, everywhere: bool, floor: int = 0) -> Node:
    """`node` with `replacement` for each `.`, in brackets where R puts them.

    Only a dot that is a term is replaced, unless `everywhere`. `floor` is how tightly an operand
    must bind to stand in the place of `node` with no brackets.
    """
    replace = partial(replace_dot, replacement=replacement, everywhere=everywhere)
    first, steps = left_chain(node) if everywhere else operator_chain(node)
    if first == DOT:
        if steps:
            floor = binding(steps[0]) + (steps[0].function in ("-", "^"))
        first = replacement if binding(replacement) >= floor else Call("(", (replacement,))
    elif isinstance(first, Call) and (everywhere or first.function in OPERATORS):
        floor = POSTFIX if first.function in ("[", "[[", "$") else PREFIX.get(first.function, 0)
        args = tuple(replace(arg, floor=floor) for arg in first.args)
        first = Call(first.function, args, first.names, place=first.place)
    for step in steps:
        right = replace(step.args[1], floor=binding(step) + 1)
        first = Call(step.function, (first, right), place=step.place)
    return first


def terms_of(formula: Call, drop_response: bool = True) -> Terms:
    """The terms of a parsed formula, in which `.` counts as an ordinary name."""
    response = formula.args[0] if len(formula.args) == 2 else None
    expansion = Expansion(response)
    found = expansion.terms(formula.args[-1])
    response_dropped = drop_response and response is not None and frozenset([0]) in found
    if response_dropped:
        del found[frozenset([0])]

    met = dict(enumerate(expansion.variables))
    if response is not None and not any(0 in term for term in found):
        del met[0]
    for variable in met.values():
        _refuse_unsupported(variable)
    offsets = {index: node for index, node in met.items() if _is_call(node, "offset")}
    positions = {index: at for at, index in enumerate(i for i in met if i not in offsets)}
    variables = tuple(met[index] for index in positions)
    kept = sorted((term for term in found if offsets.keys().isdisjoint(term)), key=len)
    terms = tuple(tuple(sorted(positions[index] for index in term)) for term in kept)
    names = tuple(deparse(variable, suffix=False) for variable in variables)
    if sum(len(names[index]) for term in terms for index in term) > _MAX_LABEL_TEXT:
        raise max(variables, key=lambda variable: len(deparse(variable))).error(
            "the labels of the terms are too long; compute this variable beforehand, as a column"
        )
    return Terms(
        formula=formula,
        response=response,
        variables=variables,
        variable_labels=names,
        terms=terms,
        labels=tuple(":".join(names[index] for index in term) for term in terms),
        intercept=expansion.intercept,
        offsets=tuple(offsets.values()),
        response_dropped=response_dropped,
    )


def _is_call(node: Node, *functions: str) -> bool:
    return isinstance(node, Call) and node.function in functions


def _refuse_unsupported(variable: Node) -> None:
    if _is_call(variable, "|", "||"):
        raise variable.error(
            "'|' is not supported in a formula: rmle fits no random effects, such as (1 | g), and "
            "no models in several parts. For fixed effects write + factor(g); "
            "for a logical 'or', I(a | b)."
        )
    if _is_call(variable, "Error"):
        raise variable.error("Error() strata are not supported; enter the blocks as a factor")
    if isinstance(variable, Call) and variable.function == "I" and any(variable.names):
        raise variable.error("inside I(), = names an argument; to compare, write ==")
    if _is_call(variable, "~"):
        raise variable.error("invalid model formula: it has more than one ~")


def uses_contrasts(terms: Terms, is_factor: Sequence[bool]) -> tuple[tuple[bool, ...], ...]:
    """For each variable of each term, whether a factor there gets contrasts or full dummies.

    It gets contrasts if it stands alone or an earlier term contains the rest of its term. With
    no intercept, the first factor met gets full dummies. `is_factor` has an entry per variable.
    """
    # Bit k of a variable's entry says that term k holds it.
    holders: defaultdict[int, int] = defaultdict(int)
    if terms.response_dropped and terms.variables[:1] == (terms.response,):
        holders[0] = 1  # R chooses the coding before it drops the response's term.
    coding = []
    for position, term in enumerate(terms.terms, 1):
        held = [holders[variable] for variable in term]
        before = accumulate(held[:-1], and_, initial=-1)
        after = list(accumulate(reversed(held[1:]), and_, initial=-1))
        coding.append([bool(a & b) for a, b in zip(before, reversed(after))])
        for variable in term:
            holders[variable] |= 1 << position
    if not terms.intercept:
        for term, row in zip(terms.terms, coding):
            if factors := [at for at, variable in enumerate(term) if is_factor[variable]]:
                row[factors[0]] = False
                break
    return tuple(map(tuple, coding))
