"""`predict` for regressions."""

from __future__ import annotations

import inspect
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd
from scipy import special

from rmle.arrays import Floats, Mask
from rmle.conditions import match_arg, refuse_unsupported, warn
from rmle.diagnostics.effects import (
    chosen_terms,
    covariance_root,
    non_estimable,
    term_constant,
    term_values,
    with_attribute,
)
from rmle.diagnostics.new_rows import future_variances, rows_to_predict
from rmle.diagnostics.results import Prediction
from rmle.engine.observations import Block, Observations
from rmle.families.family import Family
from rmle.generics import predict
from rmle.models.accessors import shown_dispersion
from rmle.models.fit import GlmFit, LinearFit, Regression, labels
from rmle.models.rows import squared_lengths

_RANK_DEFICIENT = ("warnif", "simple", "NA", "NAwarn")
_MEAN_STEP = 1e-5
_Method = TypeVar("_Method", bound=Callable[..., Any])


@dataclass(frozen=True, slots=True)
class _Request:
    """What to work out for each row, beyond the linear predictor.

    `scale` is the residual standard deviation if errors are wanted, and `quantile` multiplies
    them for an interval, which `future` widens. `blanked` marks rows that get NaN.
    """

    scale: float | None = None
    quantile: float | None = None
    future: Callable[[Block], Any] | None = None
    respond: Callable[[Floats], tuple[Floats, Callable[[], Floats]]] | None = None
    blanked: Callable[[Block], Mask] | None = None

    def finish(self, block: Block, fit: Floats, unscaled: Floats | None) -> list[Floats]:
        """The fit, then any standard errors, then any lower and upper limits."""
        if self.blanked:
            fit[..., self.blanked(block)] = np.nan
        slopes = None
        if self.respond:
            fit, slopes = self.respond(fit)
        if unscaled is None or self.scale is None:
            return [fit]
        errors = unscaled * (self.scale if slopes is None else self.scale * np.abs(slopes()))
        if self.quantile is None:
            return [fit, errors]
        spread = np.sqrt(np.square(errors) + self.future(block)) if self.future else errors
        return [fit, errors, fit - self.quantile * spread, fit + self.quantile * spread]


def _taking_abbreviations(method: _Method) -> _Method:
    """R completes the names of arguments, and courses write `se = TRUE` or `int = "c"`."""
    names = [name for name in inspect.signature(method).parameters if name != "others"]

    @wraps(method)
    def completed(*args: Any, **given: Any) -> Any:
        for short in given.keys() - names:
            begun = [name for name in names if name.startswith(short) and name not in given]
            if len(begun) == 1:
                given[begun[0]] = given.pop(short)
        return method(*args, **given)

    return cast(_Method, completed)


@predict.register
@_taking_abbreviations
def predict_lm(
    object: LinearFit,
    newdata: Any = None,
    se_fit: bool = False,
    scale: float | None = None,
    df: float = math.inf,
    interval: str = "none",
    level: float = 0.95,
    type: str = "response",
    terms: Any = None,
    na_action: str = "na.pass",
    pred_var: Any = None,
    weights: Any = None,
    rankdeficient: str = "warnif",
    tol: float = 1e-6,
    **others: Any,
) -> Any:
    """R's `predict.lm`: a Series, a table of `fit`, `lwr` and `upr`, or a `Prediction`."""
    _refuse(others)
    by_term = match_arg("type", type, ("response", "terms")) == "terms"
    interval = match_arg("interval", interval, ("none", "confidence", "prediction"))
    if not 0 < level < 1:
        raise ValueError(f"'level' must be between 0 and 1, such as 0.95, not {level!r}")
    if scale is not None and not (scale > 0 and df > 0):
        raise ValueError(f"'scale' and 'df' must be positive, not {scale!r} and {df!r}")
    rows = rows_to_predict(object, newdata, na_action, by_term)
    blanked = _check_rank(object, rows, rankdeficient, tol)
    if not se_fit and interval == "none":
        return _predict(object, rows, _Request(blanked=blanked), by_term, terms)[0]
    if scale is None:
        scale, df = math.sqrt(object.dispersion), object.df_residual
    quantile = None if interval == "none" else -float(special.stdtrit(df, (1 - level) / 2))
    future = None
    if interval == "prediction":
        future = future_variances(object, rows, scale**2, pred_var, weights)
    request = _Request(scale, quantile, future, blanked=blanked)
    fit, errors, *limits = _predict(object, rows, request, by_term, terms)
    if not (se_fit or by_term):
        return fit
    named = _names_errors(object, rows) and (newdata is not None or object.is_weighted)
    return Prediction(
        fit,
        errors,
        scale,
        df,
        *limits,
        names_errors=named,
        counts_from_zero=rows.frame.counts_from_zero,
    )


@predict.register
@_taking_abbreviations
def predict_glm(
    object: GlmFit,
    newdata: Any = None,
    type: str = "link",
    se_fit: bool = False,
    dispersion: float | None = None,
    terms: Any = None,
    na_action: str = "na.pass",
    *,
    rankdeficient: str = "warnif",
    tol: float = 1e-6,
    **others: Any,
) -> Any:
    """R's `predict.glm`: a Series, a table of terms, or with `se_fit` a `Prediction`."""
    if others.pop("interval", "none") != "none":
        raise TypeError(
            "predict() has no 'interval' for a glm (R ignores it). Take p = predict(m, newdata, "
            "se_fit=True), and pass p.fit ± 1.96 * p.se_fit through m.family.linkinv"
        )
    _refuse(others)
    type = match_arg("type", type, ("link", "response", "terms"))
    rows = rows_to_predict(object, newdata, na_action, type == "terms")
    family, respond = object.family, None
    if se_fit or dispersion is not None or family.mean:
        dispersion = shown_dispersion(object, dispersion)
    if type == "response":
        respond = _responder(family, dispersion or 0.0)
    scale = math.sqrt(dispersion) if se_fit and dispersion is not None else None
    blanked = _check_rank(object, rows, rankdeficient, tol)
    request = _Request(scale, respond=respond, blanked=blanked)
    results = _predict(object, rows, request, type == "terms", terms)
    if scale is None:
        return results[0]
    named = _names_errors(object, rows) or (type == "response" and family.link != "identity")
    return Prediction(
        results[0],
        results[1],
        scale,
        names_errors=named,
        counts_from_zero=rows.frame.counts_from_zero,
    )


def _names_errors(fit: Regression, rows: Observations) -> bool:
    return rows.frame.n_rows != 1 and fit.rank != 1


def _refuse(others: dict[str, Any]) -> None:
    if "data" in others:
        raise TypeError("predict() takes the new rows as newdata=, not data= (which R ignores)")
    refuse_unsupported("predict", others)


def _responder(family: Family, dispersion: float) -> Callable[[Floats], Any]:
    """From η to the means, and a function for their slopes."""
    link, mean = family.link_functions, family.mean
    if mean is None:
        return lambda eta: (link.linkinv(eta), lambda: link.mu_eta(eta))

    def means(eta: Floats) -> Floats:
        return mean(link.linkinv(eta), dispersion)

    return lambda eta: (
        means(eta),
        lambda: (means(eta + _MEAN_STEP) - means(eta - _MEAN_STEP)) / (2 * _MEAN_STEP),
    )


def _check_rank(
    fit: Regression, rows: Observations, choice: str, tol: float
) -> Callable[[Block], Mask] | None:
    """Give R's warning about new rows that are not estimable, and mark any that are to be NaN."""
    choice = match_arg("rankdeficient", choice, _RANK_DEFICIENT)
    if rows is fit.observations or fit.rank == len(fit.design.names):
        return None
    if choice == "simple":
        warn('prediction from rank-deficient fit; consider predict(., rankdeficient="NA")')
        return None
    doubtful = non_estimable(fit, rows.layout, tol)
    if choice != "NA" and rows.fold(lambda block: doubtful(block).any(), operator.or_):
        warn(
            "prediction from rank-deficient fit: NAs produced for non-estimable cases"
            if choice == "NAwarn"
            else 'prediction from rank-deficient fit; attr(*, "non-estim") has doubtful cases. '
            'Pass rankdeficient="NA" to see which'
        )
    return None if choice == "warnif" else doubtful


def _predict(
    fit: Regression, rows: Observations, request: _Request, by_term: bool, terms: Any
) -> list[Any]:
    if by_term:
        return _predict_terms(fit, rows, request, chosen_terms(fit, terms))
    if terms is not None:
        raise ValueError("'terms' chooses among the columns of type=\"terms\"; pass that too")
    spread = rows.layout.spread(fit.solution.coefficients)
    if request.scale is None:
        return [rows.per_row(lambda block: request.finish(block, block.eta(spread), None)[0])]
    root = rows.layout.spread(covariance_root(fit))

    def on_block(block: Block) -> Floats:
        unscaled = np.sqrt(squared_lengths(block, root))
        means, errors, *limits = request.finish(block, block.eta(spread), unscaled)
        return np.array([errors, means, *limits])

    names = ["se", "fit"] if request.quantile is None else ["se", "fit", "lwr", "upr"]
    table = rows.per_row(on_block, labels(names))
    means = _column(table, 1) if request.quantile is None else _columns(table, 1, names[1:])
    return [means, _column(table, 0)]


def _predict_terms(
    fit: Regression, rows: Observations, request: _Request, chosen: list[str]
) -> list[Any]:
    values = term_values(fit, chosen, request.scale is not None)
    n_tables = 1 if request.scale is None else 2 if request.quantile is None else 4

    def on_block(block: Block) -> Floats:
        effects, *unscaled = values(block)
        return np.vstack(request.finish(block, effects, unscaled[0] if unscaled else None))

    whole = rows.per_row(on_block, [str(place) for place in range(n_tables * len(chosen))])
    tables = [_columns(whole, place * len(chosen), chosen) for place in range(n_tables)]
    for table in (tables[0], *tables[2:]):
        with_attribute(table, "constant", term_constant(fit))
    return tables


def _column(table: Any, place: int) -> Any:
    if isinstance(table, pd.DataFrame):
        return pd.Series(table.values[:, place].copy(), table.index.view(), copy=False)
    return table[table.columns[place]].rename(None)


def _columns(table: Any, start: int, names: list[str]) -> Any:
    span = slice(start, start + len(names))
    if isinstance(table, pd.DataFrame):
        return pd.DataFrame(table.values[:, span], table.index.view(), labels(names), copy=True)
    own = list(table.columns[span])
    return table[own].rename(columns=dict(zip(own, names)))
