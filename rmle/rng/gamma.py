"""One exponential, gamma or beta deviate. Letters and constants are those of the papers."""

from __future__ import annotations

import math
import sys
from itertools import accumulate

from rmle.rng.arithmetic import Real, either, entry, exp, floor, log, polynomial, sqrt
from rmle.rng.lanes import REJECTED, rejoining, until_accepted
from rmle.rng.stream import Source

_LOG_2 = math.log(2)
# Summed rather than multiplied, to round as R does.
_MULTIPLES_OF_LOG_2 = (0.0, *accumulate([_LOG_2] * 33))
_POWERS_OF_2 = tuple(2.0**k for k in range(1, 35))
_SERIES_SUMS = (*accumulate(_LOG_2**k / math.factorial(k) for k in range(1, 16)), math.inf)

_Q0_SERIES = (2.424e-4, 2.4511e-4, -7.388e-5, 0.00144121, 0.00801191, 0.02083148, 0.04166669, 0.0)
_Q_SERIES = (0.1233795, -0.1367177, 0.1423657, -0.1662921, 0.2000062, -0.250003, 0.3333333, 0.0)
_RECIPROCAL_OF_E = math.exp(-1)
_LARGEST = sys.float_info.max


@rejoining
def exponential(source: Source) -> Real:
    """Ahrens and Dieter (1972), algorithm SA."""
    u = source.uniform()
    # The allowance, far below a uniform's resolution, settles the exact powers of two.
    leading_zeros = floor(1e-12 - log(u) / _LOG_2)
    whole = entry(_MULTIPLES_OF_LOG_2, leading_zeros)
    u = u * entry(_POWERS_OF_2, leading_zeros) - 1
    if u <= _LOG_2:
        return whole + u
    least = source.uniform()
    for bound in _SERIES_SUMS[1:]:
        another = source.uniform()
        least = either(another < least, another, least)
        if u <= bound:
            break
    return whole + least * _LOG_2


def gamma(source: Source, shape: Real, scale: Real) -> Real:
    """A deviate for a positive, finite shape."""
    return scaled_gamma(unscaled_gamma(source, shape), scale)


def scaled_gamma(x: Real, scale: Real) -> Real:
    return either(x < 0, scale * x * x, scale * x)


@rejoining
def unscaled_gamma(source: Source, shape: Real) -> Real:
    """Ahrens and Dieter (1982), algorithm GD, or GS for a shape below 1, for `scaled_gamma`.

    A deviate from the last step comes as minus its square root: it rounds as R's does only when it
    is scaled before it is squared.
    """
    if shape < 1:
        return _small_gamma(source, shape)
    s = sqrt(shape - 0.5)
    t = source.normal()
    x = s + 0.5 * t
    if t >= 0:
        return x * x
    u = source.uniform()
    if (5.656854 - 12 * s) * u <= t * t * t:
        return x * x
    if x > 0 and log(1 - u) <= _log_quotient(t, shape, s):
        return x * x
    return -s - 0.5 * _under_laplace_hat(source, shape, s, *_laplace_hat(shape, s))


@until_accepted
def _small_gamma(source: Source, shape: Real) -> Real:
    """Ahrens and Dieter (1974), algorithm GS."""
    b = 1 + shape * _RECIPROCAL_OF_E
    p = b * source.uniform()
    if p >= 1:
        x = -log((b - p) / shape)
        threshold = (1 - shape) * log(x)
    else:
        x = threshold = exp(log(p) / shape)
    return either(exponential(source) >= threshold, x, REJECTED)


@until_accepted
def _under_laplace_hat(source: Source, shape: Real, s: Real, b: Real, sigma: Real, c: Real) -> Real:
    e = exponential(source)
    u = 2 * source.uniform() - 1
    t = b + either(u < 0, -sigma, sigma) * e
    q = _log_quotient(t, shape, s)
    under = c * abs(u) <= (exp(q) - 1) * exp(e - 0.5 * t * t)
    return either((t >= -0.71874483771719) & (q > 0) & under, t, REJECTED)


def _log_quotient(t: Real, shape: Real, s: Real) -> Real:
    """The log of the ratio of the density of `t` to the normal density."""
    q0 = polynomial(_Q0_SERIES, 1 / shape)
    v = t / (s + s)
    near = q0 + 0.5 * t * t * polynomial(_Q_SERIES, v)
    far = q0 - s * t + 0.25 * t * t + 2 * (shape - 0.5) * log(abs(1 + v))
    return either(abs(v) <= 0.25, near, far)


def _laplace_hat(shape: Real, s: Real) -> tuple[Real, Real, Real]:
    """The centre, spread and height of the double exponential hat."""
    if shape <= 3.686:
        return 0.463 + s + 0.178 * (shape - 0.5), 1.235, 0.195 / s - 0.079 + 0.16 * s
    if shape <= 13.022:
        return 1.654 + 0.0076 * (shape - 0.5), 1.68 / s + 0.275, 0.062 / s + 0.024
    return 1.77, 0.75, 0.1515 / s


def beta(source: Source, shape1: float, shape2: float) -> Real:
    """Cheng (1978), for positive, finite shapes; or a fair coin when both are 0."""
    if shape1 == shape2 == 0:
        return either(source.uniform() < 0.5, 0.0, 1.0)
    small, large = (shape1, shape2) if shape1 <= shape2 else (shape2, shape1)
    if small > 1:
        w = _humped_beta(source, small, large)
        return (w if shape1 == small else large) / (large + w)
    w = _unhumped_beta(source, large, small)
    return (small if shape1 == small else w) / (small + w)


def _log_logistic(u: Real, a: float, spread: float) -> tuple[Real, Real]:
    """Cheng's candidates V and W, the latter kept finite."""
    v = spread * log(u / (1 - u))
    w = a * exp(v)
    return v, either(w > _LARGEST, _LARGEST, w)


@until_accepted
def _humped_beta(source: Source, a: float, b: float) -> Real:
    """W of algorithm BB, for 1 < a <= b."""
    alpha = a + b
    spread = sqrt((alpha - 2) / (2 * a * b - alpha))
    if not spread > 0:
        # The shapes are so large that their product overflows, and the draw is the mean.
        return a + 0 * source.uniform() * source.uniform()
    u1, u2 = source.uniform(), source.uniform()
    v, w = _log_logistic(u1, a, spread)
    z = u1 * u1 * u2
    r = (a + 1 / spread) * v - 1.3862944
    s = a + r - w
    if s + 2.609438 >= 5 * z:
        return w
    t = log(z)
    return either((s <= t) & (r + alpha * log(alpha / (b + w)) < t), REJECTED, w)


@until_accepted
def _unhumped_beta(source: Source, a: float, b: float) -> Real:
    """W of algorithm BC, for b <= a and b <= 1."""
    alpha = a + b
    delta = 1 + a - b
    k1 = delta * (0.0138889 + 0.0416667 * b) / (a / b - 0.777778)
    k2 = 0.25 + (0.5 + 0.25 / delta) * b
    u1, u2 = source.uniform(), source.uniform()
    z = u1 * u1 * u2
    if either(u1 < 0.5, 0.25 * u2 + z - u1 * u2 >= k1, (z > 0.25) & (z >= k2)):
        return REJECTED
    v, w = _log_logistic(u1, a, 1 / b)
    under = alpha * (log(alpha / (b + w)) + v) - 1.3862944 >= log(z)
    return either(under | ((u1 >= 0.5) & (z <= 0.25)), w, REJECTED)
