"""Each term's share of the linear predictor, and which new rows a fit can estimate."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from rmle.arrays import Floats, Mask
from rmle.conditions import listing, suggestion
from rmle.engine.layout import Layout, Spread
from rmle.engine.observations import Block
from rmle.engine.rank import find_rank
from rmle.formulas.schema import Part
from rmle.models.fit import Regression
from rmle.models.rows import squared_lengths
from rmle.sources.threads import add

T = TypeVar("T")


def once_per_fit(compute: Callable[[Regression], T]) -> Callable[[Regression], T]:
    """Keep an answer as long as its fit lives, so that predicting a row need not read them all."""
    known: WeakKeyDictionary[Regression, T] = WeakKeyDictionary()

    @wraps(compute)
    def remembered(fit: Regression) -> T:
        if fit not in known:
            known[fit] = compute(fit)
        return known[fit]

    return remembered


@once_per_fit
def covariance_root(fit: Regression) -> Floats:
    """The combinations of the columns whose squares add up to x'(X'WX)⁻¹x, one in each row."""
    return np.ascontiguousarray(fit.solution.triangle.root().T)


def whitening(fit: Regression) -> Spread:
    """The spread under which `block.x.times` gives rows in coordinates where X'WX is I."""
    return fit.observations.layout.spread(covariance_root(fit))


@once_per_fit
def column_centres(fit: Regression) -> Floats:
    """R centres terms on the plain means of their columns, if the model has an intercept."""
    if not fit.design.has_intercept:
        return np.zeros(len(fit.design.names))
    sums = fit.observations.fold(lambda block: block.x.transposed_times(np.ones(len(block))), add)
    return fit.observations.layout.vector(sums) / fit.frame.n_rows


def term_constant(fit: Regression) -> float:
    return float(column_centres(fit) @ fit.solution.coefficients)


def chosen_terms(fit: Regression, terms: Any) -> list[str]:
    """The labels of the terms that the user gave by label or, as in R, by number from 1."""
    labels = list(fit.design.term_columns())
    if terms is None:
        return labels
    chosen = []
    for term in np.array(terms, dtype=object, ndmin=1):
        if term in labels:
            chosen.append(term)
        elif term in range(1, len(labels) + 1):
            chosen.append(labels[int(term) - 1])
        else:
            raise ValueError(
                f"'terms' has {term!r}, which is not a term of the model."
                f"{suggestion(str(term), labels)} Its terms, from 1, are {listing(labels, 30)}"
            )
    return list(dict.fromkeys(chosen))


@dataclass(frozen=True, slots=True)
class Effect:
    """One centred term, as a model of its own, so that a gap in another term does not touch it."""

    layout: Layout
    coefficients: Spread
    root: Spread | None
    factors: Sequence[int]

    @classmethod
    def of(cls, fit: Regression, label: str, with_errors: bool) -> Effect:
        design, span = fit.design.keeping([label]), fit.design.term_columns()[label]
        layout, term = Layout(design, fit.frame.n_rows), design.terms[-1]

        def centred(combinations: Any) -> Spread:
            if design.has_intercept:
                shift = -combinations @ column_centres(fit)[span]
                combinations = np.concatenate([shift[..., None], combinations], axis=-1)
            return layout.spread(combinations)

        root = (
            centred(np.linalg.qr(covariance_root(fit)[:, span], mode="r")) if with_errors else None
        )
        factors = [variable for variable, coding in zip(term.variables, term.codings) if coding]
        return cls(layout, centred(fit.solution.coefficients[span]), root, factors)

    def __call__(self, part: Part, rows: slice) -> Floats:
        """The term's values and, if it has a `root`, their unscaled standard errors below them."""
        block = Block(self.layout, part, None, rows, owns=True)
        values = [block.x.times(self.coefficients)]
        if self.root is not None:
            values.append(np.sqrt(squared_lengths(block, self.root)))
        stacked = np.array(values)
        for variable in self.factors:
            stacked[:, part.predictors[variable][rows] < 0] = np.nan
        return stacked


def term_values(
    fit: Regression, labels: Sequence[str], with_errors: bool = False
) -> Callable[[Block], Floats]:
    """A task that gives a (values and errors × terms × rows) array for a block."""
    spans, estimated = fit.design.term_columns(), fit.solution.estimated
    effects = {
        place: Effect.of(fit, label, with_errors)
        for place, label in enumerate(labels)
        if estimated[spans[label]].any()
    }

    def on_block(block: Block) -> Floats:
        values = np.zeros((1 + with_errors, len(labels), len(block)))
        for place, effect in effects.items():
            values[:, place] = effect(block.part, block.rows)
        return values

    return on_block


@once_per_fit
def _vanishing_combinations(fit: Regression) -> tuple[Floats, Floats]:
    """The combinations of columns that are 0 on the fitted rows, and the size of their parts."""
    observations = fit.observations
    with np.errstate(all="ignore"):
        null = find_rank(observations, lambda block: block.prior_weights() > 0, None).null
    sums = observations.fold(lambda block: block.x.gram(np.sign(block.prior_weights())), add)
    sizes = np.sqrt(observations.layout.gram(sums).diagonal() / fit.n_used)
    return null, np.abs(null) @ sizes


def non_estimable(fit: Regression, layout: Layout, tol: float) -> Callable[[Block], Mask]:
    """A task that marks rows whose prediction depends on which of the aliased columns was dropped.

    Each combination is measured against its own parts, so the columns' units have no say.
    """
    null, sizes = _vanishing_combinations(fit)
    spread = layout.spread(null / np.where(sizes > 0, sizes, 1)[:, None])
    return lambda block: squared_lengths(block, spread) > tol**2


def with_attribute(table: T, name: str, value: Any) -> T:
    """R's `attr(table, name)`, which pandas would otherwise take for a new column."""
    object.__setattr__(table, name, value)
    if isinstance(table, pd.DataFrame):
        # pandas pickles the attributes that are listed here.
        object.__setattr__(table, "_metadata", [name])
    return table


def in_memory(rows: Any) -> Any:
    """A result by row as pandas, for work that needs all the rows at once."""
    return rows if isinstance(rows, pd.Series | pd.DataFrame) else rows.compute()
