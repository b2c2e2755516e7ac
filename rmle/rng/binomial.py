"""One binomial deviate: Kachitvichyanukul and Schmeiser (1988), with the paper's letters."""

from __future__ import annotations

import numpy as np
from scipy import special

from rmle.rng.arithmetic import Real, either, floor, log, sqrt
from rmle.rng.lanes import REJECTED, anywhere, largest, until_accepted
from rmle.rng.stream import LARGEST_INTEGER, Source

_SEARCHED_BELOW = 30
_LONGEST_SEARCH = 111
# Up to this size the probabilities sum to 1 within a uniform's resolution, so no search fails.
_LARGEST_SURE_SEARCH = 1e5


def binomial(source: Source, size: float, prob: float) -> Real:
    """A deviate for a size from 1 and a probability strictly between 0 and 1."""
    p = prob if prob <= 0.5 else 1 - prob
    if size >= LARGEST_INTEGER:
        u = source.uniform()
        count = _upper_quantile(u if prob <= 0.5 else 1 - u, size, p)
    elif size * p >= _SEARCHED_BELOW:
        count = _btpe(source, size, p)
    else:
        count = _completed_search(source, size, p)
    return count if prob <= 0.5 else size - count


def takes_one_uniform(size: Real, prob: Real) -> Real:
    """Whether `binomial` is sure to be `search_binomial` of the next uniform."""
    few = (size * prob < _SEARCHED_BELOW) | (size * (1 - prob) < _SEARCHED_BELOW)
    return few & (size <= _LARGEST_SURE_SEARCH)


def search_binomial(u: Real, size: Real, prob: Real) -> Real:
    count = _search(u, size, np.minimum(prob, 1 - prob))
    return either(prob <= 0.5, count, size - count)


@until_accepted
def _completed_search(source: Source, n: float, p: float) -> Real:
    count = _search(source.uniform(), n, p)
    return either(count > _LONGEST_SEARCH, REJECTED, count)


def _search(u: Real, n: Real, p: Real) -> Real:
    """Algorithm BINV, which gives up one step past the longest search."""
    odds = p / (1 - p)
    g = odds * (n + 1)
    term = (1 - p) ** n
    count, k, beyond = 0.0 * u, 0, True
    while anywhere(beyond := beyond & (u >= term)) and k <= _LONGEST_SEARCH:
        count += beyond
        k += 1
        u = u - term
        term = term * (g / k - odds)
    return count


@until_accepted
def _btpe(source: Source, n: float, p: float) -> Real:
    """Rejection from a triangle, two parallelograms and two exponential tails."""
    q = 1 - p
    peak = n * p + p
    mode = floor(peak)
    p1 = floor(2.195 * sqrt(n * p * q) - 4.6 * q) + 0.5
    middle = mode + 0.5
    left, right = middle - p1, middle + p1
    c = 0.134 + 20.5 / (15.3 + mode)
    a = (peak - left) / (peak - left * p)
    left_rate = a * (1 + 0.5 * a)
    a = (right - peak) / (right * q)
    right_rate = a * (1 + 0.5 * a)
    p2 = p1 * (1 + c + c)
    p3 = p2 + c / left_rate
    p4 = p3 + c / right_rate
    u, v = source.uniform() * p4, source.uniform()
    if u <= p1:
        return floor(middle - p1 * v + u)
    if u <= p2:
        x = left + (u - p1) / c
        v = v * c + 1 - abs(middle - x) / p1
        possible = (v > 0) & (v <= 1)
    elif u <= p3:
        x = left + log(v) / left_rate
        v = v * (u - p2) * left_rate
        possible = x >= 0
    else:
        x = right - log(v) / right_rate
        v = v * (u - p3) * right_rate
        possible = x < n + 1
    y = floor(x)
    return either(_under_density(v, y, n, p, mode), y, REJECTED) if possible else REJECTED


def _under_density(v: Real, y: Real, n: float, p: float, mode: float) -> Real:
    """Whether `v` is at most the probability of `y` over that of the mode."""
    q = 1 - p
    variance = n * p * q
    k = abs(y - mode)
    if (k <= 20) | (k >= variance / 2 - 1):
        odds = p / q
        lower = either(y < mode, y, mode)
        ratio, g = 1.0, odds * (n + 1)
        for step in range(1, largest(k) + 1):
            ratio = ratio * (1 + (step <= k) * (g / (lower + step) - odds - 1))
        return either(y < mode, v * ratio <= 1, v <= ratio)
    rho = k / variance * ((k * (k / 3 + 0.625) + 1 / 6) / variance + 0.5)
    # R accepts too much once k * k overflows 32 bits (test_huge_binomials_have_the_right_tails).
    t = -k * k / (2 * variance)
    log_v = log(v)
    if abs(log_v - t) > rho:
        return log_v < t
    x1, f1, z, w = y + 1, mode + 1, n + 1 - mode, n - y + 1
    bound = (mode + 0.5) * log(f1 / x1) + (n - mode + 0.5) * log(z / w)
    bound = bound + (y - mode) * log(w * p / (x1 * q))
    return log_v <= bound + _stirling(f1) + _stirling(z) + _stirling(x1) + _stirling(w)


def _stirling(x: Real) -> Real:
    square = x * x
    return (13860 - (462 - (132 - (99 - 140 / square) / square) / square) / square) / x / 166320


def _upper_quantile(u: Real, n: float, p: float) -> Real:
    """The least count that is exceeded with probability at most `u`, for a huge `n`."""
    q = 1 - p
    variance = n * p * q
    sd, z = sqrt(variance), -special.ndtri(u)
    # Cornish and Fisher's expansion with Sheppard's correction, whose error falls as 1 / variance.
    wobble = (z**3 - 3 * z) * (1 - 6 * p * q) / 24 - (2 * z**3 - 5 * z) * (q - p) ** 2 / 36
    k = floor(n * p + sd * z + (z * z - 1) * (q - p) / 6 + (wobble - z / 24) / max(sd, 1.0) + 0.5)
    if variance > 1e7:
        return k
    k = np.maximum(k, 0.0)
    while anywhere(low := special.betainc(k + 1, n - k, p) > u):
        k = k + low
    while anywhere(high := (k > 0) & (special.betainc(k, n - k + 1, p) <= u)):
        k = k - high
    return k
