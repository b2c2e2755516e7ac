"""Functions of a float or of an array, quick on both and with the same bits from both.

numpy's own `log` and `exp` differ from the C library's in the last bit on some processors. R uses
the C library's, as `math` and `scipy.special` do. Where `math` would raise, these follow IEEE 754.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from scipy import special

from rmle.arrays import Floats

# A float or an array of floats; for a condition, a bool or an array of bools.
Real: TypeAlias = Any


def _unboxed(x: Real) -> Real:
    """numpy's scalars are slow, and warn of overflow where floats are silent."""
    return x if x.ndim else float(x)


def log(x: Real) -> Real:
    return math.log(x) if type(x) is float and x > 0 else _unboxed(special.xlogy(1.0, x))


def exp(x: Real) -> Real:
    return math.exp(x) if type(x) is float and x < 709 else _unboxed(special.inv_boxcox(x, 0.0))


def sqrt(x: Real) -> Real:
    return math.sqrt(x) if type(x) is float and x >= 0 else _unboxed(np.sqrt(x))


def floor(x: Real) -> Real:
    return x // 1.0 if type(x) is float else np.floor(x)


def tan(x: Real) -> Real:
    if type(x) is float:
        return math.tan(x)
    return np.fromiter(map(math.tan, x.tolist()), float, len(x))


def power(base: Real, exponent: Real) -> Real:
    if type(base) is float and type(exponent) is float and 0 < base <= 1 and exponent >= 0:
        return base**exponent
    with np.errstate(all="ignore"):
        return _unboxed(np.float_power(base, exponent))


def quotient(numerator: Real, denominator: Real) -> Real:
    """Division where the denominator may be zero."""
    if type(denominator) is float and type(numerator) is float and denominator:
        return numerator / denominator
    with np.errstate(all="ignore"):
        return _unboxed(np.divide(numerator, denominator))


def either(condition: Real, if_true: Real, if_false: Real) -> Real:
    """A choice that, unlike `if`, keeps the elements of an array together."""
    if not isinstance(condition, np.ndarray):
        return if_true if condition else if_false
    chosen: Real = np.where(condition, if_true, if_false)
    return condition.__array_wrap__(chosen)


def entry(table: Sequence[float] | Floats, index: Real) -> Real:
    """`table[index]`, for whole numbers held as floats."""
    if not isinstance(index, np.ndarray):
        return table[int(index)]
    return index.__array_wrap__(np.take(table, index.astype(np.intp), mode="clip"))


def polynomial(coefficients: Sequence[float], x: Real) -> Real:
    """Horner's rule, from the highest power down."""
    total = coefficients[0] * x
    for coefficient in coefficients[1:-1]:
        total += coefficient
        total *= x
    return total + coefficients[-1]
