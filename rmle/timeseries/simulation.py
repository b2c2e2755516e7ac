"""Simulating an ARIMA process from R's random stream."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from rmle.arrays import Floats
from rmle.conditions import listing
from rmle.rng import rnorm
from rmle.timeseries.orders import three_orders
from rmle.timeseries.polynomials import apply, differencing, growth, lag_polynomial, undo
from rmle.timeseries.series import read_series, whole_number

# The burn-in lasts until the start has shrunk by this many powers of e.
_FORGETTING = 6
_LONGEST_BURN_IN = 10**8


def arima_sim(
    model: Mapping[str, Any],
    n: int,
    rand_gen: Callable[..., Any] = rnorm,
    innov: Any = None,
    n_start: int | None = None,
    start_innov: Any = None,
    **arguments: Any,
) -> Floats:
    """Simulate an ARIMA series. After the same `set_seed`, the values are R's.

    Args:
        model: A dict with any of `ar`, `ma` and `order`, such as `{"ar": 0.7, "ma": [0.4, 0.2]}`.
        n: The length of the series. With `d` differences, `d` zeros come before it.
        rand_gen: The function that draws innovations, given their number and `arguments`.
        innov: The `n` innovations, in place of draws.
        n_start: The length of the burn-in; by default, long enough to forget the start.
        start_innov: The innovations of the burn-in, in place of draws.
        arguments: Passed to `rand_gen`, such as `sd=0.5`.
    """
    if not isinstance(model, Mapping) or set(model) - {"ar", "ma", "order"}:
        raise ValueError(f"'model' must be a dict with any of {listing(['ar', 'ma', 'order'])}")
    n = whole_number("n", n, least=1)
    ar, ma = (_complete(model.get(part, []), part) for part in ("ar", "ma"))
    p, d, q = three_orders("order", model.get("order", (len(ar), 0, len(ma))))
    if (p, q) != (len(ar), len(ma)):
        raise ValueError(
            f"inconsistent specification of 'order': it has p = {p} and q = {q}, but 'ar' has "
            f"{len(ar)} coefficients and 'ma' has {len(ma)}"
        )
    rate = growth(lag_polynomial(-ar))
    if rate >= 1 or (n_start is None and rate > 1 - _FORGETTING / _LONGEST_BURN_IN):
        raise ValueError(
            f"'ar' part of model is not stationary: {ar.tolist()}. For a unit root, give 'order' "
            "a degree of differencing"
        )
    if n_start is None:
        n_start = p + q + (math.ceil(-_FORGETTING / math.log(rate)) if rate else 0)
    n_start = whole_number("n_start", n_start, least=p + q)

    def innovations(given: Any, count: int, argument: str) -> Floats:
        values = _complete(rand_gen(count, **arguments) if given is None else given, argument)
        if len(values) < count:
            raise ValueError(f"'{argument}' is too short: need {count} points, not {len(values)}")
        return values[:count]

    shocks = np.append(
        innovations(start_innov, n_start, "start_innov"), innovations(innov, n, "innov")
    )
    moving_average = apply(lag_polynomial(ma), shocks)
    moving_average[:q] = 0
    stationary = undo(lag_polynomial(-ar), moving_average)[n_start:]
    return undo(differencing(d), np.append(np.zeros(d), stationary))


def _complete(given: Any, argument: str) -> Floats:
    values = read_series([] if given is None else given, argument).values
    if np.isnan(values).any():
        raise ValueError(f"'{argument}' has a missing value; give a number for each")
    return values
