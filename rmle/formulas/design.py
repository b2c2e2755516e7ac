"""The columns of a model matrix: their names, and how each comes from the variables."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from rmle.arrays import Floats
from rmle.conditions import listing, suggestion
from rmle.formulas.contrasts import Coding, contrast_coding, indicators
from rmle.formulas.schema import Input, Schema
from rmle.formulas.terms import Terms, uses_contrasts

MOST_COLUMNS = 10_000
INTERCEPT = "(Intercept)"


@dataclass(slots=True, eq=False)
class Term:
    """The product of some predictors' columns, the first varying fastest.

    `codings` has a coding for each factor and `None` for each number or matrix. The intercept is
    the product of no predictors.
    """

    label: str
    variables: tuple[int, ...]
    codings: tuple[Coding | None, ...]
    widths: tuple[int, ...]
    names: list[str]

    def expand(self, predictors: Sequence[Any], rows: slice) -> Any:
        """The term's columns on these rows, as something that broadcasts to (columns × rows)."""
        if self.codings == (None,):
            return predictors[self.variables[0]][..., rows]
        columns: Any = 1.0
        for position, (variable, coding) in enumerate(zip(self.variables, self.codings)):
            values = predictors[variable][..., rows]
            values = coding.expand(values) if coding else values
            if position == 0:
                columns = values
            elif values.ndim == 1 or columns.ndim == 1:
                columns = columns * values
            else:
                columns = (values[:, None] * columns).reshape(len(values) * len(columns), -1)
        return columns


class Design:
    """The terms of a model matrix, the intercept first if there is one."""

    __slots__ = ("names", "spans", "terms")

    def __init__(self, terms: Iterable[Term]) -> None:
        self.terms = list(terms)
        names: list[str] = []
        self.names = names
        self.spans: list[slice] = []
        for term in self.terms:
            start = len(names)
            names += term.names
            self.spans.append(slice(start, len(names)))

    @property
    def has_intercept(self) -> bool:
        return bool(self.terms) and not self.terms[0].variables

    def term_columns(self) -> dict[str, slice]:
        """The columns of each term but the intercept, by its label."""
        return {term.label: span for term, span in zip(self.terms, self.spans) if term.variables}

    def keeping(self, labels: Iterable[str]) -> Design:
        """The intercept and the named terms, each coded as it is here."""
        wanted = set(labels)
        return Design(term for term in self.terms if term.label in wanted or not term.variables)

    def expand(self, predictors: Sequence[Any], rows: slice, out: Floats | None = None) -> Floats:
        """The (columns × rows) model matrix of a slice of rows whose start and stop are given."""
        if out is None:
            out = np.empty((len(self.names), rows.stop - rows.start))
        for term, span in zip(self.terms, self.spans):
            out[span] = term.expand(predictors, rows)
        return out


def build_design(schema: Schema, contrasts: Mapping[str, Any] | None = None) -> Design:
    terms, inputs = schema.terms, schema.predictors
    choices = _contrast_choices(inputs, contrasts) if contrasts is not None else {}
    is_factor = [each.levels is not None for each in inputs]
    contrasted = uses_contrasts(terms, is_factor) if any(is_factor) else None
    # Terms of one-column numbers need no coding. The others are sized before any is built.
    is_plain = [each.levels is None and each.width is None for each in inputs].__getitem__
    keys = {
        place: list(zip(term, contrasted[place] if contrasted else [False] * len(term)))
        for place, term in enumerate(terms.terms)
        if not all(map(is_plain, term))
    }
    widths = {place: tuple(_width(inputs[i], flag) for i, flag in keys[place]) for place in keys}
    if widths:
        _check_size(terms, widths)
    columns = {
        (i, flag): _columns_of(inputs[i], flag, choices.get(i))
        for i, flag in set().union(*keys.values())
    }
    built = [Term(INTERCEPT, (), (), (), [INTERCEPT])] if terms.intercept else []
    for place, (label, term) in enumerate(zip(terms.labels, terms.terms)):
        if place in keys:
            codings, names = zip(*(columns[key] for key in keys[place]))
            crossed = [":".join(parts[::-1]) for parts in product(*names[::-1])]
            built.append(Term(label, term, codings, tuple(map(len, names)), crossed))
        else:
            built.append(Term(label, term, (None,) * len(term), (1,) * len(term), [label]))
    return Design(built)


def _contrast_choices(inputs: Sequence[Input], contrasts: Mapping[str, Any]) -> dict[int, Any]:
    if not isinstance(contrasts, Mapping):
        raise TypeError(
            f"'contrasts' must be a dict, as in {{'f': 'contr.sum'}}, not {contrasts!r}"
        )
    factors = {each.label.strip("`"): i for i, each in enumerate(inputs) if each.levels is not None}
    for name in contrasts:
        if name not in factors:
            raise ValueError(
                f"'contrasts' names '{name}', which is not a factor in the formula."
                + (suggestion(name, factors) or f" Its factors are {listing(factors) or 'none'}.")
            )
    return {factors[name]: choice for name, choice in contrasts.items()}


def _width(each: Input, contrasted: bool) -> int:
    if each.levels is None:
        return each.width or 1
    if len(each.levels) < 2:
        raise ValueError(
            "contrasts can be applied only to factors with 2 or more levels, and on the rows in "
            f"use '{each.label}' is always {listing(each.levels)}; leave it out of the formula"
        )
    return len(each.levels) - contrasted


def _check_size(terms: Terms, widths: Mapping[int, Sequence[int]]) -> None:
    sizes = [math.prod(widths.get(place, ())) for place in range(len(terms.terms))]
    if terms.intercept + sum(sizes) > MOST_COLUMNS:
        size, label = max(zip(sizes, terms.labels))
        raise ValueError(
            f"the model would have {terms.intercept + sum(sizes):,} columns, and the limit is "
            f"{MOST_COLUMNS:,}. The term '{label}' has {size:,}; if it holds an id, leave it out, "
            "or else merge its rare levels"
        )


def _columns_of(each: Input, contrasted: bool, choice: Any) -> tuple[Coding | None, list[str]]:
    if each.levels is None:
        if each.width is None or each.width == 1:
            return None, [each.label]
        return None, [f"{each.label}{name}" for name in each.names or range(1, each.width + 1)]
    if contrasted:
        choice = each.contrasts if choice is None else choice
        coding = contrast_coding(each.label, each.levels, each.ordered, choice)
    else:
        coding = indicators(each.levels)
    return coding, [each.label + suffix for suffix in coding.suffixes]
