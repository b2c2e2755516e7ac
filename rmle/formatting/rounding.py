"""Rounding to decimal places and to significant digits, with R's results."""

from __future__ import annotations

import math
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from rmle.arrays import Floats

_MAX_EXPONENT = 308
_SURE_DIGITS = 15


def _powers_of_ten() -> Floats:
    """1 to 1e308 by repeated squaring. Past 1e22 that is inexact, in the same way as R is."""
    powers, square = np.ones(1), 10.0
    while len(powers) <= _MAX_EXPONENT:
        powers = np.append(powers, powers[: _MAX_EXPONENT + 1 - len(powers)] * square)
        square *= square
    return powers


_POWERS_OF_TEN = _powers_of_ten()


def _as_given(result: Any) -> Any:
    return float(result) if result.ndim == 0 else result


@overload
def round(x: float, digits: float = 0) -> float: ...
@overload
def round(x: ArrayLike, digits: float = 0) -> Floats: ...
def round(x: ArrayLike, digits: float = 0) -> Any:
    """Round as R 4 does: to the nearer of the two doubles with `digits` decimals, ties to even.

    A number gives a float and anything else an array.
    """
    values = np.asarray(x, dtype=float)
    places = math.floor(min(max(digits, -400), 400) + 0.5)
    if places == 0:
        return _as_given(np.rint(values))
    if places > _MAX_EXPONENT + _SURE_DIGITS:
        return _as_given(values.copy())
    if places < -_MAX_EXPONENT:
        return _as_given(np.where(np.isfinite(values), 0.0, values))
    # A scale past the largest double is applied in two parts.
    scale = (
        _POWERS_OF_TEN[min(places, _MAX_EXPONENT)] if places > 0 else 1 / _POWERS_OF_TEN[-places]
    )
    rest = 10.0 ** max(places - _MAX_EXPONENT, 0)
    size = np.abs(values)
    with np.errstate(all="ignore"):
        scaled = size * scale * rest
        whole = np.floor(scaled)
        below, above = whole / scale / rest, np.ceil(scaled) / scale / rest
        down, up = size - below, above - size
        nearer = np.where((down < up) | ((down == up) & (whole % 2 == 0)), below, above)
    too_fine = places + (np.frexp(size)[1] - 0.5) * math.log10(2) > _SURE_DIGITS
    return _as_given(np.copysign(np.where(too_fine, size, nearer), values))


@overload
def signif(x: float, digits: float = 6) -> float: ...
@overload
def signif(x: ArrayLike, digits: float = 6) -> Floats: ...
def signif(x: ArrayLike, digits: float = 6) -> Any:
    """Round to `digits` significant digits. A number gives a float and anything else an array."""
    values = np.asarray(x, dtype=float)
    if digits > 22:
        return _as_given(values.copy())
    ordinary = np.isfinite(values) & (values != 0)
    size = np.where(ordinary, np.abs(values), 1.0)
    places = math.floor(max(digits, 1) + 0.5) - 1 - np.floor(np.log10(size)).astype(int)
    scale = _POWERS_OF_TEN[np.minimum(np.abs(places), _MAX_EXPONENT)]
    rest = _POWERS_OF_TEN[np.maximum(places - _MAX_EXPONENT, 0)]
    with np.errstate(all="ignore"):
        rounded = np.where(
            places > 0, np.rint(size * scale * rest) / scale / rest, np.rint(size / scale) * scale
        )
        rounded = np.where(np.isinf(rounded), np.floor(size / scale) * scale, rounded)
    return _as_given(np.where(ordinary, np.copysign(rounded, values), values))


def zapsmall(x: ArrayLike, digits: int = 7) -> Floats:
    """Round so that values that are tiny beside the largest become zero."""
    values = np.asarray(x, dtype=float)
    largest = np.fmax.reduce(np.abs(values), axis=None, initial=0.0)
    return round(values, max(0.0, digits - math.log10(largest)) if largest > 0 else digits)
