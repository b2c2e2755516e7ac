"""Functions that reduce a whole column to a few numbers, which the fit then keeps."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from rmle.formulas.functions.registry import r_function
from rmle.formulas.variables import Variable, constant
from rmle.language.values import is_missing
from rmle.sources.threads import add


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


_SUMMARIES: dict[str, Callable[[Variable], Any]] = {
    "IQR": lambda x: np.diff(x.quantiles([0.25, 0.75])),
    "mean": mean_of,
    "median": lambda x: x.quantiles([0.5]),
    "range": range_of,
    "sd": lambda x: np.sqrt(spread_about(x, mean_of(x))),
    "var": lambda x: spread_about(x, mean_of(x)),
}
_SUMMARIES_OF_MANY: dict[str, tuple[Callable[[Variable], float], Callable[..., Any]]] = {
    "max": (lambda x: range_of(x)[1], max),
    "min": (lambda x: range_of(x)[0], min),
    "sum": (lambda x: count_and_sum(x)[1], sum),
}


def _result(numbers: Any, missing: bool) -> Variable:
    values = np.array(numbers, dtype=float, ndmin=1)
    return constant(values * np.nan if missing else values)


def _enter(name: str, summarise: Callable[[Variable], Any]) -> None:
    @r_function(name)
    def _(x: Variable, *, na_rm: bool = False) -> Variable:
        return _result(summarise(x), not na_rm and count_missing(x) > 0)


def _enter_many(name: str, each: Callable[[Variable], float], overall: Callable[..., Any]) -> None:
    @r_function(name)
    def _(*values: Variable, na_rm: bool = False) -> Variable:
        return _result(overall(map(each, values)), not na_rm and any(map(count_missing, values)))


for _name, _summarise in _SUMMARIES.items():
    _enter(_name, _summarise)
for _name, _pair in _SUMMARIES_OF_MANY.items():
    _enter_many(_name, *_pair)


@r_function("quantile")
def quantile(x: Variable, probs: Any = (0, 0.25, 0.5, 0.75, 1), na_rm: bool = False) -> Variable:
    probabilities = np.atleast_1d(np.asarray(probs, dtype=float))
    if not ((probabilities >= 0) & (probabilities <= 1 + 1e-14)).all():
        raise ValueError(f"'probs' must lie between 0 and 1, not {probs}")
    if not na_rm and count_missing(x):
        raise ValueError("missing values are not allowed in quantile(); add na.rm = TRUE")
    return constant(x.quantiles(np.minimum(probabilities, 1).tolist()))


@r_function("length", "nrow", "NROW")
def length(x: Variable) -> Variable:
    return _result(x.fold(len, add), False)
