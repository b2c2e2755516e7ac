"""Numbers as text: R's `format`, `as.character`, `formatC` and `format.pval`."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

EPSILON = sys.float_info.epsilon
_FINEST_DIGITS = 22


def _floats(values: Any) -> list[float]:
    if isinstance(values, Iterable) and not hasattr(values, "__len__"):
        values = list(values)
    return np.asarray(values, dtype=float).ravel().tolist()


def _special(x: float, na: str) -> str:
    return na if x != x else "Inf" if x > 0 else "-Inf"


def _layout(
    finite: list[float], digits: int, nsmall: int, scientific: bool | int | None
) -> tuple[int, str]:
    """The width and the `%` conversion that show every value to `digits` significant digits."""
    if not 1 <= digits <= _FINEST_DIGITS:
        raise ValueError(f"'digits' must be from 1 to {_FINEST_DIGITS}, not {digits!r}")
    if not finite:
        return 0, "f"
    template = f"%#.{digits - 1}e"
    significant, decimals, exponent_digits = 1, 0, 2
    for x in finite:
        mantissa, _, exponent = (template % abs(x)).partition("e")
        needed = len(mantissa.rstrip("0")) - 1
        if needed > significant:
            significant = needed
        if (places := needed - 1 - int(exponent)) > decimals:
            decimals = places
        if len(exponent) > 3:
            exponent_digits = 3
    lowest = min(finite)
    leading = max(_leading_width(x, digits) for x in {lowest, max(finite)})
    scientific_width = (lowest < 0) + significant + (significant > 1) + 2 + exponent_digits
    penalty = {True: -100, False: 310}[scientific] if isinstance(scientific, bool) else scientific
    if leading + decimals + (decimals > 0) > scientific_width + (penalty or 0):
        return scientific_width, f".{significant - 1}e"
    decimals = max(decimals, nsmall)
    return leading + decimals + (decimals > 0), f".{decimals}f"


def _leading_width(x: float, digits: int) -> int:
    """The columns that `x` takes before the decimal point in fixed notation."""
    size = abs(x)
    exponent = int(f"{size:.{digits - 1}e}".partition("e")[2])
    # 9996 to three digits is 1e+04, but fixed notation still shows four figures.
    carried = 0 < exponent <= 27 and size < 10**exponent - 0.5 / 10 ** max(digits - exponent, 0)
    return (x < 0) + max(exponent + 1 - carried, 1)


def format_numbers(
    values: Any,
    digits: int = 7,
    nsmall: int = 0,
    scientific: bool | int | None = None,
    na: str = "NA",
) -> list[str]:
    """R's `format` of a numeric vector: one layout for all, padded on the left to one width.

    An array of an integer dtype is shown as R shows integers (`100000`, never `1e+05`).
    `scientific` forces a notation or, as an integer, is R's `scipen`. NaN is shown as `na`.
    """
    if getattr(getattr(values, "dtype", None), "kind", "") in ("i", "u") and scientific is not True:
        cells = [
            str(x) if isinstance(x, int) else na
            for x in np.asarray(values, object).ravel().tolist()
        ]
        width = max(map(len, cells), default=0)
        return [cell.rjust(width) for cell in cells]
    numbers = _floats(values)
    finite = list(filter(math.isfinite, numbers))
    width, conversion = _layout(finite, digits, nsmall, scientific)
    if len(finite) < len(numbers):
        width = max(width, *(len(_special(x, na)) for x in numbers if not math.isfinite(x)))
    template = f"%{width}{conversion}"
    # Adding zero drops the sign of a negative zero, which R never shows.
    return [
        template % (x + 0.0) if math.isfinite(x) else _special(x, na).rjust(width) for x in numbers
    ]


def format_number(x: float, digits: int = 7, na: str = "NA") -> str:
    """One number as `cat` shows it. An `int` is shown as R shows an integer, in full."""
    if isinstance(x, int | np.integer):
        return str(int(x))
    if not math.isfinite(x):
        return _special(x, na)
    return format(float(x) + 0.0, _layout([float(x)], digits, 0, None)[1])


def as_character(x: float, na: str = "NA") -> str:
    """R's `as.character` of a number: 15 significant digits, as in `0.5`, `123456`, `1e+05`."""
    return format_number(x, 15, na)


def format_c(
    x: float,
    digits: int | None = None,
    format: str = "g",
    width: int | None = 0,
    flag: str = "",
    na: str = "NA",
) -> str:
    """R's `formatC` of one number, for the formats "d", "f", "e", "E", "g" and "G".

    `width=0` pads nothing, like `sprintf`. Where R's call gives no width, pass `width=None`:
    R then pads to `digits + 1`, so that an R-squared of 1 is "    1". A negative `width` pads
    on the right. `flag` holds C's flags.
    """
    if format not in ("d", "f", "e", "E", "g", "G"):
        raise ValueError(f"'format' should be one of d, f, e, E, g, G, not {format!r}")
    if width is None:
        width = (digits or 0) + 1
    if width < 0:
        flag, width = flag + "-", -width
    if not math.isfinite(x):
        return (str.ljust if "-" in flag else str.rjust)(_special(x, na), width)
    if format == "d":
        digits, format = 0, "f"
    precision = "" if digits is None or digits < 0 else f".{digits}"
    return f"%{flag}{width or ''}{precision}{format}" % x


def format_pval(values: Any, digits: int = 5, eps: float = EPSILON, na: str = "NA") -> list[str]:
    """R's `format.pval`: small and large p-values apart, and those under `eps` as `< 2.2e-16`."""
    numbers = _floats(values)
    large: list[int] = []
    small: list[int] = []
    lowest_fixed_power = -4 if digits > 1 else -3
    for index, p in enumerate(numbers):
        if p >= eps:
            (large if p > 0 and math.log10(p) >= lowest_fixed_power else small).append(index)
    cells = [na] * len(numbers)
    widest = 0
    for group in filter(None, (large, small)):
        texts = format_numbers([numbers[index] for index in group], digits)
        widest = max(widest, *map(len, texts))
        for index, text in zip(group, texts):
            cells[index] = text
    # The bound gives up digits, and then its space, to be no wider than its neighbours.
    bound_digits = max(1, digits - 2)
    if widest and bound_digits + 6 > widest:
        bound_digits = max(1, widest - 7)
    bound = ("<" if bound_digits == 1 and widest <= 6 else "< ") + format_number(eps, bound_digits)
    return [bound if p < eps else cell for p, cell in zip(numbers, cells)]
