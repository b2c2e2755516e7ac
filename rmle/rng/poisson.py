"""One Poisson deviate: Ahrens and Dieter (1982), algorithm PD, with the paper's letters."""

from __future__ import annotations

import math

from rmle.rng.arithmetic import Real, either, entry, exp, floor, log, polynomial, sqrt
from rmle.rng.gamma import exponential
from rmle.rng.lanes import REJECTED, anywhere, rejoining, until_accepted
from rmle.rng.stream import Source

SEARCHED_BELOW = 10.0
_FACTORIALS = tuple(float(math.factorial(k)) for k in range(10))
_LOG_SERIES = (0.125006, -0.1384794, 0.1421878, -0.1661269, 0.2000118, -0.2500068, 0.3333333, -0.5)
_NORMAL_HEIGHT = 1 / math.sqrt(2 * math.pi)


@rejoining
def poisson(source: Source, mean: Real) -> Real:
    """A deviate for any mean from 0, which may itself have been drawn."""
    if mean < SEARCHED_BELOW:
        return search_poisson(source.uniform(), mean) if mean > 0 else 0.0
    return _near_normal(source, mean) if mean < math.inf else math.nan


def search_poisson(u: Real, mean: Real) -> Real:
    """The quantile of `u`, which is at most 35 for any 32-bit uniform and any mean below 10."""
    term = total = exp(-mean)
    count, k = 0.0 * u, 0
    while anywhere(beyond := u > total):
        count += beyond
        k += 1
        term = term * (mean / k)
        total = total + term
    return count


def _near_normal(source: Source, mean: Real) -> Real:
    s = sqrt(mean)
    k = floor(mean + s * source.normal())
    if k >= floor(mean - 1.1484):
        return k
    if k >= 0:
        u = source.uniform()
        shortfall = mean - k
        if 6 * mean * mean * u >= shortfall * shortfall * shortfall:
            return k
        px, py, fx, fy = _probabilities(k, mean, s)
        if fy - u * fy <= py * exp(px - fx):
            return k
    return _under_laplace_hat(source, mean, s)


@until_accepted
def _under_laplace_hat(source: Source, mean: Real, s: Real) -> Real:
    e = exponential(source)
    u = 2 * source.uniform() - 1
    t = 1.8 + either(u < 0, -e, e)
    if t <= -0.6744:
        return REJECTED
    k = floor(mean + s * t)
    px, py, fx, fy = _probabilities(k, mean, s)
    return either(0.1069 / mean * abs(u) <= py * exp(px + e) - fy * exp(fx + e), k, REJECTED)


def _probabilities(k: Real, mean: Real, s: Real) -> tuple[Real, Real, Real, Real]:
    """Procedure F: Poisson's probability of `k` is py exp(px), and the normal's is fy exp(fx)."""
    shortfall = mean - k
    if k < 10:
        px, py = -mean, mean**k / entry(_FACTORIALS, k)
    else:
        delta = 1 / 12 / k
        delta = delta - 4.8 * delta * delta * delta
        v = shortfall / k
        near = k * v * v * polynomial(_LOG_SERIES, v)
        px = either(abs(v) <= 0.25, near, k * log(1 + v) - shortfall) - delta
        py = _NORMAL_HEIGHT / sqrt(k)
    b1 = 1 / 24 / mean
    b2 = 0.3 * b1 * b1
    c3 = b1 * b2 / 7
    hermite = (c3, b2 - 15 * c3, b1 - 6 * b2 + 45 * c3, 1 - b1 + 3 * b2 - 15 * c3)
    x = (0.5 - shortfall) / s
    return px, py, -0.5 * x * x, _NORMAL_HEIGHT / s * polynomial(hermite, x * x)
