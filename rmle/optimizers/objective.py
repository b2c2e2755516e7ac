"""The user's side of an optimiser: their numbers, their function and what it returns."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from rmle.arrays import Floats
from rmle.conditions import muted, warn
from rmle.optimizers.problem import LARGEST, Objective


def numbers(argument: str, values: Any) -> Floats:
    """A fresh flat array of `values`, which may also be a dict or one number."""
    try:
        listed = list(values.values()) if isinstance(values, Mapping) else values
        return np.array(listed, dtype=float).ravel(order="F")
    except (TypeError, ValueError):
        raise TypeError(f"'{argument}' must hold numbers only, not {values!r}") from None


def starting_point(argument: str, values: Any) -> tuple[Floats, list[str] | None]:
    """Finite starting values, and their names if they come as a dict or Series."""
    start = numbers(argument, values)
    if not np.isfinite(start).all():
        raise ValueError(f"'{argument}' has a missing or infinite value: {values!r}; give numbers")
    if not isinstance(values, Mapping | pd.Series):
        return start, None
    if len(values) != len(start):
        raise ValueError(f"'{argument}' must have one number for each name, not {values!r}")
    return start, [str(name) for name in values.keys()]  # noqa: SIM118 (a Series yields values)


def one_each(argument: str, values: Any, size: int) -> Floats:
    """`values` as a number for each of `size` parameters; one number stands for them all."""
    given = numbers(argument, values)
    if len(given) not in (1, size) or np.isnan(given).any():
        raise ValueError(
            f"'{argument}' is of the wrong length or has a missing value: {given.tolist()}. "
            f"Give one number, or one for each of the {size} parameters"
        )
    return np.full(size, given)


def setting(argument: str, value: Any, least: float = -math.inf) -> float:
    """One number that is at least `least`."""
    given = numbers(argument, value)
    if len(given) != 1 or not given[0] >= least:
        floor = f" of at least {least:g}" if math.isfinite(least) else ""
        raise ValueError(f"'{argument}' must be one number{floor}, not {value!r}")
    return float(given[0])


def require_function(argument: str, function: object) -> None:
    if not callable(function):
        raise TypeError(
            f"'{argument}' must be a function, not a {type(function).__name__}; "
            "check the order of the arguments"
        )


def with_arguments(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: Mapping[str, Any]
) -> Callable[[Any], Any]:
    """`function` of the point alone, which as in R goes to the first argument left unnamed."""
    named, leading = dict(kwargs), []
    if named:
        with suppress(ValueError):  # a compiled function may have no signature
            names = inspect.signature(function).parameters
            leading = [named.pop(name) for name in takewhile(named.__contains__, names)]
    return lambda x: function(*leading, x, *args, **named)


def single_number(result: Any) -> float:
    """What an objective returned, as a float."""
    if isinstance(result, float):
        return float(result)
    try:
        array = np.asarray(result)
    except ValueError:
        array = np.empty(len(result), dtype=object)
    if array.size != 1:
        raise ValueError(
            f"the objective function evaluates to length {array.size} not 1: it must return a "
            "single number (a scalar), not an array. For a likelihood, sum over the observations"
        )
    if result is None or array.dtype.kind not in "biufO":
        raise TypeError(f"the objective function returned {result!r}; it must return a real number")
    return math.nan if array.item() is pd.NA else float(array.item())


def finite_start(value: float, start: Floats) -> float:
    """`value`, the objective's at `start`, if a search can begin from it."""
    if not math.isfinite(value):
        raise ValueError(
            f"the objective function cannot be evaluated at initial parameters {start.tolist()}: "
            f"its value, {value}, is not finite. Choose other starting values"
        )
    return value


def made_finite(value: float) -> float:
    """`value`, or the largest number in its place with R's warning."""
    if math.isfinite(value):
        return value
    if value < 0:
        warn("-Inf replaced by maximally negative value")
        return -LARGEST
    warn(f"{'Inf' if value > 0 else 'NA/NaN'} replaced by maximum positive value")
    return LARGEST


def exploring(f: Callable[[Floats], float]) -> Objective:
    """`f` for points that R would not visit, where leaving its domain is no fault of the user's."""

    def tolerant(x: Floats) -> float:
        try:
            return muted("NaNs produced", f, x)
        except (ArithmeticError, ValueError):
            return math.nan

    return tolerant


def warn_of_no_minimum(function: str, value: float) -> None:
    warn(
        f"{function} did not converge: the objective goes on to {value:g} and beyond from the "
        "point returned. It may be unbounded; check its sign and the starting values"
    )
