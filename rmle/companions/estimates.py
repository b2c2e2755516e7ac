"""What every Wald test starts from: the estimates of any model, with a covariance to match."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rmle import generics
from rmle.arrays import Floats
from rmle.companions.heteroscedastic import TYPES_IN_CAR, vcovHC
from rmle.conditions import listing, match_arg
from rmle.language.calls import ModelCall
from rmle.language.deparse import formula_text
from rmle.language.syntax import parse
from rmle.models.fit import Regression

# A correlation matrix with a smaller eigenvalue than this share of its largest is singular.
_SINGULAR = 1e-15


class Estimates(NamedTuple):
    names: list[str]
    values: Floats
    covariance: Floats

    def at(self, places: Any) -> Estimates:
        places = np.arange(len(self.names))[places]
        names = [self.names[place] for place in places]
        return Estimates(names, self.values[places], self.covariance[np.ix_(places, places)])

    def not_aliased(self) -> Estimates:
        return self.at(~np.isnan(self.values))

    def errors(self) -> Floats:
        with np.errstate(invalid="ignore"):
            return np.sqrt(self.covariance.diagonal())


def supports(verb: Any, fit: Any) -> bool:
    return verb.dispatch(type(fit)) is not verb.dispatch(object)


def residual_df(fit: Any) -> float:
    """The residual degrees of freedom, or infinity for a model that has no such thing."""
    return generics.df_residual(fit) if supports(generics.df_residual, fit) else math.inf


def formula_of(fit: Any) -> str | None:
    """The formula of a model that has one, broken into lines as R breaks it."""
    if isinstance(fit, Regression):
        return formula_text(fit.terms.formula)
    call = getattr(fit, "call", None)
    source = dict(call.arguments).get("formula") if isinstance(call, ModelCall) else None
    return source and formula_text(parse(source))


def estimates_of(
    fit: Any,
    vcov: Any = None,
    arguments: Mapping[str, Any] | None = None,
    values: pd.Series | None = None,
) -> Estimates:
    """The coefficients that a covariance covers: the fit's own, a matrix, or a function's result.

    A labelled matrix is matched by name. It may leave out what is aliased or was held fixed.
    """
    values = generics.coef(fit) if values is None else values
    if callable(vcov):
        matrix = vcov(fit, **(arguments or {}))
    elif arguments:
        raise TypeError(f"{listing(arguments)} can be passed on only if 'vcov' is a function")
    else:
        matrix = generics.vcov(fit) if vcov is None else vcov
    names, numbers = list(map(str, values.index.tolist())), values.to_numpy(dtype=float)
    try:
        covariance = np.array(matrix, dtype=float, ndmin=2)
    except (TypeError, ValueError):
        raise TypeError(
            f"'vcov' must be a matrix, or a function such as vcovHC, not {matrix!r}"
        ) from None
    places = np.arange(len(names))
    if covariance.shape != (len(covariance),) * 2:
        raise ValueError(f"'vcov' must be a square matrix, but its shape is {covariance.shape}")
    if isinstance(matrix, pd.DataFrame) and not isinstance(matrix.index, pd.RangeIndex):
        covered = list(map(str, matrix.index.tolist()))
        if covered != names:
            places, own = _matched(fit, names, numbers, covered)
            covariance = covariance[np.ix_(own, own)]
    elif len(covariance) != len(names):
        places = np.flatnonzero(~np.isnan(numbers))
        if len(covariance) != len(places):
            raise ValueError(
                f"'vcov' has {len(covariance)} rows for the {len(places)} coefficients "
                f"{listing(names[place] for place in places)}; pass this model's own matrix"
            )
    return Estimates([names[place] for place in places], numbers[places], covariance)


def _matched(fit: Any, names: list[str], numbers: Floats, covered: list[str]) -> tuple[Any, Any]:
    """The places of the covered coefficients among all of them, and in the matrix."""
    estimated = np.flatnonzero(~np.isnan(numbers))
    if covered == [names[place] for place in estimated]:
        return estimated, np.arange(len(covered))
    row_of = {name: row for row, name in enumerate(covered)}
    missing = {names[place] for place in estimated} - row_of.keys()
    if missing and supports(generics.vcov, fit):
        missing &= set(generics.vcov(fit).index)
    # A matrix with more names belongs to a larger model, whose variances are not this one's.
    if odd := sorted(missing) or [name for name in covered if name not in set(names)]:
        problem = "has no row for" if missing else "has rows for other coefficients,"
        raise ValueError(f"'vcov' {problem} {listing(odd)}; pass this model's own matrix")
    places = np.array([place for place, name in enumerate(names) if name in row_of], dtype=int)
    return places, [row_of[names[place]] for place in places]


def white_adjusted(fit: Any, white_adjust: Any, vcov: Any) -> Any:
    """The covariance that car's `white.adjust` asks for, or else `vcov`."""
    if not white_adjust:
        return vcov
    if vcov is not None:
        raise TypeError("give either 'white_adjust' or 'vcov', not both")
    kind = "hc3" if white_adjust is True else white_adjust
    return vcovHC(fit, match_arg("white_adjust", kind, TYPES_IN_CAR).upper())


def refuse_aliased(values: pd.Series, way_out: str) -> None:
    if values.hasnans:
        raise ValueError(
            "there are aliased coefficients in the model: "
            f"{listing(values.index[values.isna()])}. {way_out}"
        )


def wald_statistic(values: Floats, covariance: Floats, n_given: int = 0) -> float:
    """b'V⁻¹b, less the part of it that is due to the first `n_given` values."""
    if not np.isfinite(covariance).all():
        return math.nan
    scales = np.sqrt(np.abs(covariance.diagonal()))
    scales[scales == 0] = 1
    values, correlation = values / scales, covariance / np.outer(scales, scales)
    sizes = np.abs(np.linalg.eigvalsh(correlation))
    if sizes.min() <= _SINGULAR * len(sizes) * sizes.max():
        raise ValueError(
            f"the covariance of the {len(values)} quantities under test is singular. Leave out "
            "any that follow from the others; with clusters, test fewer than there are clusters"
        )
    if n_given:
        given, rest = slice(n_given), slice(n_given, None)
        slopes = np.linalg.solve(correlation[given, given], correlation[given, rest]).T
        values = values[rest] - slopes @ values[given]
        correlation = correlation[rest, rest] - slopes @ correlation[given, rest]
    return float(values @ np.linalg.solve(correlation, values))
