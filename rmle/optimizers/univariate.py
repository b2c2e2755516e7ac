"""R's `optimize` and `uniroot`."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rmle.conditions import match_arg, warn
from rmle.optimizers.brent import brent_minimum, brent_root
from rmle.optimizers.objective import (
    made_finite,
    numbers,
    require_function,
    setting,
    single_number,
    with_arguments,
)
from rmle.optimizers.problem import EPSILON, LARGEST
from rmle.optimizers.results import OptimizeResult, UnirootResult

# The sign that the function should have at the upper end; 0 if either will do.
_CROSSINGS = {"no": None, "yes": 0, "downX": -1, "upX": 1}


@np.errstate(all="ignore")
def optimize(
    f: Callable[..., Any],
    interval: Any = None,
    *args: Any,
    lower: float | None = None,
    upper: float | None = None,
    maximum: bool = False,
    tol: float = EPSILON**0.25,
    **kwargs: Any,
) -> OptimizeResult:
    """Find a minimum of a function of one number by Brent's method, stopping where R stops.

    Args:
        f: Gets a float, then `args` and `kwargs`, and returns a number.
        interval: The two ends of the search; or give `lower` and `upper`.
        maximum: Whether to look for a maximum instead.
        tol: The accuracy wanted in the location.

    Returns:
        `minimum` (or `maximum`), the location, and `objective`, the value there.
    """
    function = _of_one_number(f, args, kwargs)
    sign = -1.0 if maximum else 1.0
    best = brent_minimum(
        lambda x: made_finite(sign * function(x)),
        *search_interval(interval, lower, upper),
        _tolerance(tol),
    )
    return OptimizeResult(None if maximum else best, best if maximum else None, function(best))


optimise = optimize


@np.errstate(all="ignore")
def uniroot(
    f: Callable[..., Any],
    interval: Any = None,
    *args: Any,
    lower: float | None = None,
    upper: float | None = None,
    f_lower: float | None = None,
    f_upper: float | None = None,
    extendInt: str = "no",
    check_conv: bool = False,
    tol: float = EPSILON**0.25,
    maxiter: int = 1000,
    trace: int = 0,
    **kwargs: Any,
) -> UnirootResult:
    """Find a zero of a function of one number by Brent's method, stopping where R stops.

    Args:
        f: Gets a float, then `args` and `kwargs`, and returns a number.
        interval: Two ends at which `f` has opposite signs; or give `lower` and `upper`.
        f_lower: The value at the lower end, if known; `f_upper` likewise.
        extendInt: "yes" widens the interval until the sign changes; "upX" and "downX" do so for
            a function known to rise or to fall through its root.
        check_conv: Whether reaching `maxiter` is an error and not a warning.
        tol: The accuracy wanted in the root.
        maxiter: The most iterations to make.
        trace: 1 or 2 to report the widening of the interval.

    Returns:
        `root`, `f_root`, `iter`, `init_it` (the steps spent widening) and `estim_prec`.
    """
    function = _of_one_number(f, args, kwargs)
    crossing = _CROSSINGS[match_arg("extendInt", extendInt, list(_CROSSINGS))]
    maxiter, tol = int(setting("maxiter", maxiter, 1)), _tolerance(tol)
    ends = list(search_interval(interval, lower, upper))
    values = []
    for name, end, known in zip(("lower", "upper"), ends, (f_lower, f_upper)):
        values.append(function(end) if known is None else single_number(known))
        if math.isnan(values[-1]):
            raise ValueError(f"f.{name} = f({name}) is NA at {end:g}; choose another interval")
    widenings = 0
    if crossing is not None and _ends_to_move(values, crossing):
        widenings = _widen(function, ends, values, crossing, maxiter, trace)
    if _ends_to_move(values, 0):
        raise ValueError(
            f"f() values at end points not of opposite sign: f({ends[0]:g}) = {values[0]:g} and "
            f"f({ends[1]:g}) = {values[1]:g}. Choose another interval, or pass extendInt='yes'"
        )
    low, high = (min(max(value, -LARGEST), LARGEST) for value in values)
    root = brent_root(
        lambda x: made_finite(function(x)), (ends[0], ends[1]), (low, high), tol, maxiter
    )
    if not root.converged:
        message = f"_NOT_ converged in {maxiter} iterations"
        if check_conv:
            raise ValueError(f"{message}; raise 'maxiter' or 'tol'")
        warn(message)
    return UnirootResult(
        root.location,
        function(root.location),
        root.iterations + widenings,
        widenings or math.nan,
        root.precision,
    )


def search_interval(interval: Any, lower: float | None, upper: float | None) -> tuple[float, float]:
    """The ends of a search: `lower` and `upper`, or those of `interval` where one is not given."""
    given = numbers("interval", [] if interval is None else interval)
    if (lower is None or upper is None) and len(given) < 2:
        raise ValueError(
            f"give 'interval' as two numbers, not {interval!r}, or 'lower' and 'upper'"
        )
    low = float(given.min()) if lower is None else setting("lower", lower)
    high = float(given.max()) if upper is None else setting("upper", upper)
    if not (low < high and math.isfinite(high - low)):
        raise ValueError(
            f"'lower' and 'upper' must be finite values with lower < upper, not {low} and {high}"
        )
    return low, high


def _of_one_number(
    f: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Callable[[float], float]:
    require_function("f", f)
    f = with_arguments(f, args, kwargs)
    # numpy's float divides by zero and overflows as R does, where Python's would raise.
    return lambda x: single_number(f(np.float64(x)))


def _tolerance(tol: float) -> float:
    return setting("tol", tol, 1e-300)


def _ends_to_move(values: list[float], crossing: int) -> list[int]:
    """Which ends (0 the lower, 1 the upper) must go outward next for the sign to change."""
    if crossing == 0:
        return [0, 1] if min(values) > 0 or max(values) < 0 else []
    return [0] if crossing * values[0] > 0 else [1] if crossing * values[1] < 0 else []


def _widen(
    f: Callable[[float], float],
    ends: list[float],
    values: list[float],
    crossing: int,
    maxiter: int,
    trace: int,
) -> int:
    """Move `ends` outward in doubling steps, with their `values`, and count the steps."""
    if trace:
        print(f"search in [{ends[0]:g},{ends[1]:g}]", end="\n" if trace >= 2 else " ... ")
    strides = [outward * 0.01 * max(1e-4, abs(end)) for outward, end in zip((-1, 1), ends)]
    steps = 0
    while sides := _ends_to_move(values, crossing):
        steps += 1
        if steps > maxiter:
            raise ValueError(f"no sign change found in {maxiter} iterations; try another interval")
        for side in sides:
            end = ends[side] + strides[side]
            value = f(end) if math.isfinite(end) else math.nan
            if math.isnan(value):
                strides[side] /= 4
            else:
                ends[side], values[side] = end, value
            strides[side] *= 2
        if trace >= 2 and crossing == 0:
            print(f" .. modified lower,upper: ({ends[0]:15g},{ends[1]:15g})")
        elif trace >= 2:
            print(f" .. modified {('lower', 'upper')[side]}: {ends[side]:g}")
    if trace == 1:
        print(f"extended to [{ends[0]:g}, {ends[1]:g}] in {steps} steps")
    return steps
