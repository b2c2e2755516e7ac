"""Functions that reduce a whole column to a few numbers, which the fit then keeps."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rmle.arrays import Floats
from rmle.formulas.functions.elementwise import elementwise
from rmle.formulas.functions.registry import r_function, whole_number
from rmle.formulas.variables import Variable, constant
from rmle.language.values import Matrix, is_missing, marked_like, numbers, vector_numbers
from rmle.sources.threads import add

_MOST_QUANTILES = 10_001


def count_missing(x: Variable) -> int:
    return x.fold(lambda value: int(is_missing(value).sum()), add)


def count_and_sum(x: Variable) -> tuple[int, float]:
    return x.fold_present(lambda values: (len(values), values.sum()), add)


def mean_of(x: Variable) -> float:
    count, total = count_and_sum(x)
    return total / count if count else np.nan


def spread_about(x: Variable, centre: float) -> float:
    """The mean square about `centre`, on one degree of freedom fewer than there are values."""
    count, squares = x.fold_present(lambda v: (len(v), np.square(v - centre).sum()), add)
    return squares / (count - 1) if count > 1 else np.nan


def range_of(x: Variable) -> tuple[float, float]:
    return x.fold_present(
        lambda values: (values.min(initial=np.inf), values.max(initial=-np.inf)),
        lambda left, right: (min(left[0], right[0]), max(left[1], right[1])),
    )


def _median_deviation(x: Variable) -> Floats:
    centre = x.quantiles([0.5])
    return 1.4826 * x.map(partial(_distance, centre=centre)).quantiles([0.5])


def _distance(x: Any, centre: Floats) -> Floats:
    return np.abs(numbers(x) - centre)


def _variance(x: Variable) -> float:
    return spread_about(x.map(vector_numbers), mean_of(x))


_SUMMARIES: dict[str, Callable[[Variable], Any]] = {
    "IQR": lambda x: np.diff(x.quantiles([0.25, 0.75])),
    "mad": _median_deviation,
    "mean": mean_of,
    "median": lambda x: x.quantiles([0.5]),
    "range": range_of,
    "sd": lambda x: np.sqrt(spread_about(x, mean_of(x))),
    "var": _variance,
}
_SUMMARIES_OF_MANY: dict[str, tuple[Callable[[Variable], float], Callable[..., Any]]] = {
    "max": (lambda x: range_of(x)[1], max),
    "min": (lambda x: range_of(x)[0], min),
    "sum": (lambda x: count_and_sum(x)[1], sum),
}
# The summary of dates is a date.
_LOCATIONS = frozenset({"max", "mean", "median", "min", "range"})


def _result(found: Any, missing: bool = False, like: Variable | None = None) -> Variable:
    values = np.array(found, dtype=float, ndmin=1)
    return constant(
        marked_like(values * np.nan if missing else values, like.value if like else None)
    )


def _enter(name: str, summarise: Callable[[Variable], Any]) -> None:
    def summary(x: Variable, na_rm: bool = False) -> Variable:
        missing = not na_rm and count_missing(x) > 0
        return _result(summarise(x), missing, x if name in _LOCATIONS else None)

    def by_name(x: Variable, *, na_rm: bool = False) -> Variable:
        return summary(x, na_rm)

    # The second argument of the others is something else in R, as in mean(x, trim).
    r_function(name)(summary if name in ("IQR", "median", "sd") else by_name)


def _enter_many(name: str, each: Callable[[Variable], float], overall: Callable[..., Any]) -> None:
    @r_function(name)
    def _(*values: Variable, na_rm: bool = False) -> Variable:
        missing = not na_rm and any(map(count_missing, values))
        like = values[0] if name in _LOCATIONS else None
        return _result(overall(map(each, values)), missing, like)


for _name, _summarise in _SUMMARIES.items():
    _enter(_name, _summarise)
for _name, _pair in _SUMMARIES_OF_MANY.items():
    _enter_many(_name, *_pair)


@r_function("quantile")
def quantile(x: Variable, probs: Floats | None = None, na_rm: bool = False) -> Variable:
    probabilities = np.linspace(0, 1, 5) if probs is None else probs
    whole_number(len(probabilities), "length(probs)", 1, _MOST_QUANTILES)
    if (outside := ~((probabilities >= 0) & (probabilities <= 1 + 1e-14))).any():
        raise ValueError(f"'probs' must lie between 0 and 1, not {probabilities[outside][0]:g}")
    if not na_rm and count_missing(x):
        raise ValueError("missing values are not allowed in quantile(); add na.rm = TRUE")
    return _result(x.quantiles(np.minimum(probabilities, 1).tolist()), like=x)


@r_function("weighted.mean")
def weighted_mean(x: Variable, w: Variable, *, na_rm: bool = False) -> Variable:
    pairs = elementwise(_weighted, [x, w])
    total, weight = pairs.fold(lambda pair: tuple(pair.values.sum(axis=1)), add)
    return _result(total / weight, not na_rm and count_missing(x) > 0, x)


def _weighted(x: Any, w: Any) -> Matrix:
    values, weights = np.broadcast_arrays(vector_numbers(x), vector_numbers(w))
    return Matrix(np.where(np.isnan(values), 0, [values * weights, weights]))


@r_function("nrow", "NROW")
def nrow(x: Variable) -> Variable:
    return _result(x.fold(len, add))


@r_function("length")
def length(x: Variable) -> Variable:
    return _result(x.fold(len, add) * (len(x.value.values) if isinstance(x.value, Matrix) else 1))
