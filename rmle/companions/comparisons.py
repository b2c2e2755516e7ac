"""Tests between nested models, each against the one before: `lrtest` and `waldtest`."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from rmle.caller import Caller
from rmle.companions.estimates import (
    estimates_of,
    formula_of,
    residual_df,
    supports,
    wald_statistic,
)
from rmle.companions.refitting import refitted
from rmle.conditions import listing, match_arg, suggestion
from rmle.formatting import AnovaTable
from rmle.formulas.scopes import update_formula
from rmle.formulas.terms import Terms, expand
from rmle.generics import coef, logLik, nobs, vcov
from rmle.inference.same_rows import require_same_rows
from rmle.inference.tables import chisq_tail, f_tail, falls, table_of
from rmle.language.calls import ModelCall
from rmle.language.deparse import deparse, formula_text
from rmle.models.fit import Regression
from rmle.models.regression import lm
from rmle.models.updating import scope_of

_ROUNDING = 1e-9


class _Model(NamedTuple):
    """A fit, and for a regression its formula as it is to be shown and updated."""

    fit: Any
    terms: Terms | None

    @classmethod
    def of(cls, fit: Any) -> _Model:
        return cls(fit, fit.terms if isinstance(fit, Regression) else None)

    def name(self, number: int) -> str:
        if self.terms is not None:
            return formula_text(self.terms.formula)
        call = getattr(self.fit, "call", None)
        if isinstance(call, ModelCall):
            return formula_of(self.fit) or str(call)
        return Caller().name_of(self.fit, str(number))


def lrtest(
    object: Any, *others: Any, name: Callable[[Any], str] | None = None, data: Any = None
) -> AnovaTable:
    """Likelihood ratio tests between nested models of any kind that has `logLik`.

    Args:
        object: A fit, or a formula to be fitted by `lm` to `data`.
        *others: Each is a fit, or says how to change the regression before it: a formula such as
            `". ~ . - x"`, or the labels or numbers (from 1) of terms to drop. With none, the
            comparison is with the intercept and any offset alone.
        name: A function that gives the text to show for a fit.
        data: The data for a formula, or for a fit from a pickle that is to gain a variable.
    """
    first = _first(object, data)
    offsets = "".join(f" + {deparse(node)}" for node in first.terms.offsets) if first.terms else ""
    models = _models("lrtest", first, others or [". ~ 1" + offsets], data)
    likelihoods = [logLik(model.fit) for model in models]
    df = np.array([likelihood.df for likelihood in likelihoods], dtype=float)
    gained, statistics = 0.0 - falls(df), 2 * np.abs(falls(likelihoods))
    # Models of one size are not nested, so a difference between them has no such test.
    is_same = (gained == 0) & (statistics <= _ROUNDING * np.abs(likelihoods))
    statistics[is_same] = 0
    tails = np.where(is_same, 1, chisq_tail(statistics, gained))
    columns = {"#Df": df, "LogLik": likelihoods, "Df": gained, "Chisq": statistics}
    return _table("Likelihood ratio test", models, name, columns | {"Pr(>Chisq)": tails})


def waldtest(
    object: Any,
    *others: Any,
    vcov: Any = None,
    test: str | None = None,
    name: Callable[[Any], str] | None = None,
    data: Any = None,
) -> AnovaTable:
    """Wald tests between nested models, which are given as for `lrtest`.

    `vcov` is a function such as `vcovHC`, applied to the larger model of each pair, or for two
    models the larger one's matrix. `test` is "F", the default for a regression, or "Chisq".
    """
    first = _first(object, data)
    default = "Chisq" if first.terms is None else "F"
    test = match_arg("test", default if test is None else test, ("F", "Chisq"))
    trivial = ". ~ 0" if first.terms and not first.terms.intercept else ". ~ 1"
    models = _models("waldtest", first, others or [trivial], data)
    if len(models) > 2 and vcov is not None and not callable(vcov):
        raise ValueError("to compare more than 2 models 'vcov' needs to be a function")
    fits = [model.fit for model in models]
    pairs = [_wald_between(*pair, vcov, number) for number, pair in enumerate(pairwise(fits), 1)]
    gained, statistics = np.array([(math.nan, math.nan), *pairs]).T
    df = np.array([_wald_df(fit) for fit in fits], dtype=float)
    if test == "F":
        if np.isnan(df).any():
            raise ValueError('these models have no residual degrees of freedom; use test="Chisq"')
        statistics = statistics / np.abs(gained)
        tails = f_tail(statistics, gained, np.minimum(df, np.roll(df, 1)))
    else:
        tails = chisq_tail(statistics, gained)
    columns = {"Res.Df": df, "Df": gained, test: statistics, f"Pr(>{test})": tails}
    return _table("Wald test", models, name, columns)


def _wald_df(fit: Any) -> float:
    if math.isfinite(df := residual_df(fit)):
        return df
    return nobs(fit) - len(_estimated_names(fit)) if supports(nobs, fit) else math.nan


def _estimated_names(fit: Any) -> list[str]:
    if isinstance(fit, Regression):
        return fit.estimated_names
    return list(coef(fit).dropna().index.intersection(vcov(fit).index))


def _wald_between(earlier: Any, later: Any, covariance: Any, number: int) -> tuple[int, float]:
    """How many coefficients the later model has gained, and the statistic that they are zero."""
    grows = len(_estimated_names(later)) > len(_estimated_names(earlier))
    smaller, larger = (earlier, later) if grows else (later, earlier)
    # `a:b` and `b:a` are one column, named by the order in which a formula mentions them.
    kept = {_unordered(name): name for name in _estimated_names(smaller)}
    known = set(map(_unordered, _estimated_names(larger)))
    if strays := [name for key, name in kept.items() if key not in known]:
        raise ValueError(
            f"models {number} and {number + 1} are not nested: the larger has no coefficient "
            f"{listing(strays)}. Use lrtest(), or state the restriction with linearHypothesis()"
        )
    estimates = estimates_of(larger, covariance).not_aliased()
    tested = estimates.at([_unordered(name) not in kept for name in estimates.names])
    if not tested.names:
        raise ValueError(
            f"models {number} and {number + 1} have the same coefficients, so there is nothing "
            "to test; drop a term from one of them"
        )
    count = len(tested.names)
    return count if grows else -count, wald_statistic(tested.values, tested.covariance)


def _unordered(name: str) -> tuple[str, ...]:
    return tuple(sorted(name.split(":")))


def _first(object: Any, data: Any) -> _Model:
    return _Model.of(lm(object, data) if isinstance(object, str) else object)


def _models(verb: str, first: _Model, others: Sequence[Any], data: Any) -> list[_Model]:
    models = [first]
    for other in others:
        if not isinstance(other, str | Integral | list | tuple | range | np.ndarray):
            models.append(_Model.of(other))
            continue
        fit, terms = models[-1]
        if terms is None:
            raise TypeError(
                f"{verb}() can change the formula only of an lm, glm or glm_nb, not of a "
                f"{type(fit).__name__}; fit both models and pass them"
            )
        changed = expand(update_formula(terms, _change(terms, other)))
        models.append(
            _Model(
                refitted(fit, changed, fit.terms, scope_of(fit.frame, fit.arguments, data)), changed
            )
        )
    fits = [model.fit for model in models]
    if all(isinstance(fit, Regression) for fit in fits):
        require_same_rows(fits)
        return models
    sizes = [nobs(fit) for fit in fits if supports(nobs, fit)]
    if len({size for size in sizes if not math.isnan(size)}) > 1:
        raise ValueError(
            "models were not all fitted to the same size of dataset: they have "
            f"{', '.join(map(str, sizes))} rows. Fit them all to the same rows"
        )
    return models


def _change(terms: Terms, change: Any) -> str:
    """An update formula, from one or from the labels or numbers of terms to drop."""
    if isinstance(change, str) and "~" in change:
        return change
    text = ". ~ ."
    for term in [change] if np.ndim(change) == 0 else change:
        if isinstance(term, Integral) and 1 <= abs(int(term)) <= len(terms.labels):
            place = abs(int(term)) - 1
        elif term in terms.labels:
            place = terms.labels.index(term)
        else:
            raise ValueError(
                f"the model has no term '{term}'; its terms are {listing(terms.labels)}."
                + suggestion(str(term), terms.labels)
            )
        text += f" - {terms.sources[place]}"
    return text


def _table(
    title: str, models: Sequence[_Model], name: Callable[[Any], str] | None, columns: dict[str, Any]
) -> AnovaTable:
    width = len(str(len(models)))
    lines = (
        f"Model {number:>{width}}: {name(model.fit) if name else model.name(number)}"
        for number, model in enumerate(models, 1)
    )
    rows = [str(number) for number in range(1, len(models) + 1)]
    return table_of([f"{title}\n", "\n".join(lines)], rows, columns)
