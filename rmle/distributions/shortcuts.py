"""Densities of ordinary arguments in the fewest array operations, for use inside objectives.

At a hundred values the checks for edge cases cost more than the formula. A shortcut skips them:
anything unusual shows as a value that is not finite, and it then gives None for the careful route
to take over. `x` is a vector of float64 or int64; a parameter is a float or a vector of float64.
"""

from __future__ import annotations

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import special

from rmle.arrays import Floats
from rmle.distributions.closed_forms import plain_norm_density, plain_norm_log_density
from rmle.distributions.elementwise import Operand
from rmle.distributions.saddlepoint import count_rest, log_poisson

# Up to here, a plain sum of log factorials keeps twelve digits of a probability.
_SMALL = 256
_LOG_FACTORIALS = np.array([math.log(math.factorial(k)) for k in range(_SMALL)])


def _small_counts(x: Operand, kind: type[np.integer] = np.uint8) -> NDArray[np.integer] | None:
    """`x` as an unsigned `kind`, if it survives the trip: one test for whole and in range."""
    counts = x.astype(kind)
    return counts if counts.astype(x.dtype).tobytes() == x.tobytes() else None


@cache
def _rests() -> Floats:
    return count_rest(np.arange(2.0**16))


def _holds(condition: Operand) -> bool:
    return condition is True or np.count_nonzero(condition) == getattr(condition, "size", 1)


def _log_pois(x: Operand, mean: Operand) -> Floats | None:
    counts = _small_counts(x)
    if counts is not None:
        result = x * np.log(mean)
        result -= mean
        result -= _LOG_FACTORIALS.take(counts)
        return result
    counts, x = _small_counts(x, np.uint16), x.astype(float, copy=False)
    if counts is not None:
        # The error is x roundings, which leaves eleven digits. The offset only keeps 0 log 0 at 0.
        result = x * np.log(mean / (x + 1e-100))
        result += x - mean
        result -= _rests().take(counts)
        return result
    if np.rint(abs(x)).tobytes() == x.tobytes() and _holds(mean > 0):
        return log_poisson(x, np.float64(mean), count_rest)
    return None


def _log_binom(x: Operand, size: Operand, prob: Operand) -> Floats | None:
    failures = size - x
    trials, wins, losses = (
        _small_counts(np.asarray(size)),
        _small_counts(x),
        _small_counts(failures),
    )
    if trials is None or wins is None or losses is None:
        return None
    ways = _LOG_FACTORIALS.take(trials) - _LOG_FACTORIALS.take(wins) - _LOG_FACTORIALS.take(losses)
    return ways + x * np.log(prob) + failures * np.log1p(-prob)


def _log_nbinom(x: Operand, size: Operand, log_p: Operand, log_q: Operand) -> Floats | None:
    counts = _small_counts(x)
    if counts is None or not _holds((size > 0) & (size < _SMALL)):
        return None
    ways = special.gammaln(x + size) - special.gammaln(size) - _LOG_FACTORIALS.take(counts)
    return ways + size * log_p + x * log_q


def _if_finite(values: Floats) -> Floats | None:
    return values if math.isfinite(values.dot(values)) else None


def _on_scale(log: bool, logs: Floats | None) -> Floats | None:
    if logs is None or _if_finite(logs) is None:
        return None
    return logs if log else np.exp(logs)


def norm(log: bool, x: Operand, mean: Operand, sd: Operand) -> Floats | None:
    if log:
        return _if_finite(plain_norm_log_density(x, mean, sd))
    return _if_finite(plain_norm_density(x, mean, sd)) if _holds(sd > 0) else None


def pois(log: bool, x: Operand, mean: Operand) -> Floats | None:
    return _on_scale(log, _log_pois(x, mean))


def binom(log: bool, x: Operand, size: Operand, prob: Operand) -> Floats | None:
    return _on_scale(log, _log_binom(x, size, prob))


def nbinom(log: bool, x: Operand, size: Operand, prob: Operand) -> Floats | None:
    return _on_scale(log, _log_nbinom(x, size, np.log(prob), np.log1p(-prob)))


def nbinom_mu(log: bool, x: Operand, size: Operand, mean: Operand) -> Floats | None:
    odds = np.divide(mean, size)
    return _on_scale(log, _log_nbinom(x, size, -np.log1p(odds), -np.log1p(1 / odds)))
