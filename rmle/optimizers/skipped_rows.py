"""Objectives that add up a pandas Series, whose `sum` leaves out NaN where R's gives NaN.

Outside the domain (a negative variance, say) such a likelihood loses the rows that are undefined.
It then looks better than at any valid point, and a search would end there with a value of 0.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rmle.arrays import Floats
from rmle.conditions import MADE_NAN, muted


def keeping_nan(function: Callable[[Floats], Any]) -> Callable[[Floats], Any]:
    """`function`, but NaN at points where it made a NaN and then lost it in a sum."""
    watched = np.errstate(invalid="call", call=lambda *_: MADE_NAN.set(True))(function)
    is_routine: bool | None = None
    skips_nan: bool | None = None

    def value_at(x: Floats) -> float:
        try:
            return _value(muted("NaNs produced", function, x))
        except Exception:
            return math.nan

    def strict(x: Floats) -> Any:
        nonlocal is_routine, skips_nan
        token = MADE_NAN.set(False)
        try:
            result, made_nan = watched(x), MADE_NAN.get()
        finally:
            MADE_NAN.reset(token)
        if is_routine is None:
            is_routine = made_nan  # as in the branch of a `where` that is not taken
        value = _value(result)
        # pandas' own arithmetic gives no sign of a NaN, but a sum of nothing is 0 all around.
        is_suspect = (made_nan and not is_routine and math.isfinite(value)) or (
            value == 0 and value_at(x * (1 + 1e-6) + 1e-9) == 0
        )
        if is_suspect and skips_nan is None:
            skips_nan = math.isfinite(value_at(np.full(len(x), np.nan)))
        if not (is_suspect and skips_nan):
            return result
        return (math.nan, *result[1:]) if isinstance(result, tuple) else math.nan

    return strict


def _value(result: Any) -> float:
    """The value in what an objective returned, if it is of the type that pandas' sums are."""
    value = result[0] if isinstance(result, tuple) and result else result
    return value if isinstance(value, float) else math.nan
