"""Poisson and binomial terms that keep their digits for huge arguments.

A difference of log-gammas cancels. Loader (2000), "Fast and accurate computation of binomial
probabilities", takes the large parts out of each factorial and gathers them in a deviance.
"""

from __future__ import annotations

import numpy as np
from scipy import special

from rmle.distributions.elementwise import Formula, Operand, amend, choose, count, either

LOG_SQRT_2PI = 0.9189385332046728
_ABOVE_MINUS_ONE = np.nextafter(-1.0, 0.0)


def _rest_by_log_gamma(x: Operand) -> Operand:
    return special.gammaln(x + 1) - special.xlogy(x, x) + x


def _rest_by_stirling(x: Operand) -> Operand:
    inverse = 1 / x
    w = inverse * inverse
    series = 1 / 12 - w * (1 / 360 - w * (1 / 1260 - w * (1 / 1680 - w / 1188)))
    return LOG_SQRT_2PI + 0.5 * np.log(x) + inverse * series


def factorial_rest(x: Operand) -> Operand:
    """log(x!) - (x log x - x), for real x >= 0."""
    return either(x < 15, _rest_by_log_gamma, _rest_by_stirling, x)


_RESTS = factorial_rest(np.arange(8192.0))


def _rest_by_table(x: Operand) -> Operand:
    return _RESTS.take(x.astype(np.intp), mode="clip")


def _rest_beyond_table(x: Operand) -> Operand:
    return LOG_SQRT_2PI + 0.5 * np.log(x) + (1 / 12) / x


def count_rest(x: Operand) -> Operand:
    """`factorial_rest` of whole numbers, which is mostly a look-up."""
    return either(x < _RESTS.size, _rest_by_table, _rest_beyond_table, x)


def _deviance_by_series(x: Operand, gap: Operand) -> Operand:
    v = (0.5 * gap) / (x - 0.5 * gap)
    w = v * v
    return v * (gap + x * w * (2 / 3 + w * (2 / 5 + w * (2 / 7 + w * (2 / 9)))))


def _deviance_by_logs(x: Operand, mean: Operand) -> Operand:
    deviance = x * (np.log(x) - np.log(mean) - 1) + mean
    return choose((x == 0) | (mean == np.inf), mean, deviance)


def half_deviance(x: Operand, mean: Operand, gap: Operand) -> Operand:
    """x log(x / mean) - gap, where `gap` is x - mean, as exact as the caller can make it."""
    deviance = x * np.log1p(np.maximum(gap / mean, _ABOVE_MINUS_ONE)) - gap
    # That is wrong by a rounding of `gap`, which shows only if `gap` is large.
    distance = abs(gap)
    if count(distance + deviance < 5000) == deviance.size:
        return deviance
    deviance = amend(deviance, ~np.isfinite(deviance), _deviance_by_logs, x, mean)
    close = (distance > 5000) & (distance < 0.04 * x)
    return amend(deviance, close, _deviance_by_series, x, gap)


def log_poisson(x: Operand, mean: Operand, rest: Formula = factorial_rest) -> Operand:
    """log(mean^x exp(-mean) / x!), for finite x >= 0."""
    return 0.0 - half_deviance(x, mean, x - mean) - rest(x)


def success_gap(successes: Operand, failures: Operand, p: Operand, q: Operand) -> Operand:
    """Successes less their expected number, without forming a large total."""
    return successes * q - failures * p


def log_binomial(
    successes: Operand, failures: Operand, p: Operand, q: Operand, rest: Formula = factorial_rest
) -> Operand:
    """The log probability of so many successes and failures; `q` is 1 - `p`."""
    trials = successes + failures
    gap = success_gap(successes, failures, p, q)
    deviance = half_deviance(successes, trials * p, gap) + half_deviance(failures, trials * q, -gap)
    return rest(trials) - rest(successes) - rest(failures) - deviance


def _log_half_harmonic_mean(a: Operand, b: Operand) -> Operand:
    small, large = np.minimum(a, b), np.maximum(a, b)
    return np.log(small) - np.log1p(small / large)


def log_beta_term(x: Operand, y: Operand, a: Operand, b: Operand) -> Operand:
    """log(x^a y^b / B(a, b)), where `y` is 1 - `x`."""
    return log_binomial(a, b, x, y) + _log_half_harmonic_mean(a, b)


def _log_beta_of_large(a: Operand, b: Operand) -> Operand:
    small, large = np.minimum(a, b), np.maximum(a, b)
    ratio = np.log1p(small / large)
    entropy = small * (np.log(large) - np.log(small) + ratio) + large * ratio
    rests = factorial_rest(a) + factorial_rest(b) - factorial_rest(a + b)
    return rests - entropy - _log_half_harmonic_mean(a, b)


def log_beta(a: Operand, b: Operand) -> Operand:
    """log B(a, b). scipy's `betaln` loses six digits when one argument is near a million."""
    return either(a + b < 100, special.betaln, _log_beta_of_large, a, b)
