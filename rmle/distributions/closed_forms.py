"""Distributions whose three functions are all formulas.

Here and in the neighbouring modules the first operand is an array without NaN and the parameters
are valid. A quantile function never sees a probability of 0 or 1.
"""

from __future__ import annotations

import math

import numpy as np
from scipy import special

from rmle.arrays import Floats
from rmle.distributions.elementwise import Operand, amend, choose
from rmle.distributions.saddlepoint import LOG_SQRT_2PI
from rmle.distributions.tail import Tail, log_complement

# numpy takes an array of no dimensions faster than it takes a float.
_SQRT_2PI_INVERSE = np.array(0.3989422804014327)
_LOG_SQRT_2PI = np.array(LOG_SQRT_2PI)
_ONE, _MINUS_HALF = np.array(1.0), np.array(-0.5)
# Below this logarithm of h, 1 - exp(-h) is h to the last bit, and h is about to underflow.
_LOG_TINY = -700.0


def log_spike(x: Operand, place: Operand = 0.0) -> Operand:
    """The log density of a distribution that has shrunk to a point."""
    return choose(x == place, np.inf, -np.inf)


def _c_log(x: Operand) -> Operand:
    """The C library's logarithm, which R uses; numpy's own can differ in the last bit."""
    return math.log(x) if isinstance(x, float) and x > 0 else special.xlogy(_ONE, x)


def _norm_limit(x: Operand, mean: Operand, sd: Operand) -> Operand:
    return choose(sd == np.inf, -np.inf, choose(np.isnan(x - mean), np.nan, log_spike(x, mean)))


def plain_norm_log_density(x: Floats, mean: Operand, sd: Operand) -> Floats:
    """The formula, for 0 < sd < inf. An optimiser's path hangs on its last bits, which are R's."""
    result = x - mean
    result /= sd
    result *= result
    result *= _MINUS_HALF
    result -= _LOG_SQRT_2PI
    result -= _c_log(sd)
    return result


def plain_norm_density(x: Floats, mean: Operand, sd: Operand) -> Floats:
    """The formula, for 0 < sd < inf."""
    z = (x - mean) / sd
    return _SQRT_2PI_INVERSE * np.exp(_MINUS_HALF * z * z) / sd


def norm_log_density(x: Floats, mean: Operand, sd: Operand) -> Floats:
    result = plain_norm_log_density(x, mean, sd)
    return amend(result, (sd == 0) | (sd == np.inf), _norm_limit, x, mean, sd)


def norm_density(x: Floats, mean: Operand, sd: Operand) -> Floats:
    result = plain_norm_density(x, mean, sd)
    return amend(result, (sd == 0) | (sd == np.inf), _exp_of_norm_limit, x, mean, sd)


def _exp_of_norm_limit(x: Operand, mean: Operand, sd: Operand) -> Operand:
    return np.exp(_norm_limit(x, mean, sd))


def standard_norm_area(z: Operand, tail: Tail) -> Operand:
    return (special.log_ndtr if tail.log else special.ndtr)(z if tail.lower else -z)


def norm_area(x: Floats, mean: Operand, sd: Operand, tail: Tail) -> Floats:
    gap = x - mean
    z = gap / sd
    z = amend(z, np.isnan(z) & ~np.isnan(gap), lambda gap: np.where(gap < 0, -np.inf, np.inf), gap)
    return standard_norm_area(z, tail)


def standard_norm_quantile(p: Operand, tail: Tail) -> Operand:
    z = (special.ndtri_exp if tail.log else special.ndtri)(p)
    if tail.log:
        # ndtri_exp has twelve digits here; the slope of log(area) is nearly |z| + 1 / |z|.
        far = (z < -30) & (z > -1e100)
        z = amend(z, far, lambda z, p: z + (special.log_ndtr(z) - p) / (z + 1 / z), z, p)
    return z if tail.lower else -z


def norm_quantile(p: Floats, mean: Operand, sd: Operand, tail: Tail) -> Floats:
    return mean + sd * standard_norm_quantile(p, tail)


def lnorm_log_density(x: Floats, meanlog: Operand, sdlog: Operand) -> Floats:
    log_x = np.log(x)
    return amend(norm_log_density(log_x, meanlog, sdlog) - log_x, x <= 0, -np.inf)


def lnorm_area(x: Floats, meanlog: Operand, sdlog: Operand, tail: Tail) -> Floats:
    return np.where(x > 0, norm_area(np.log(x), meanlog, sdlog, tail), tail.step(np.False_))


def lnorm_quantile(p: Floats, meanlog: Operand, sdlog: Operand, tail: Tail) -> Floats:
    return np.exp(norm_quantile(p, meanlog, sdlog, tail))


def exp_log_density(x: Floats, scale: Operand) -> Floats:
    result = amend(-x / scale - np.log(scale), x < 0, -np.inf)
    return amend(result, scale == 0, np.nan)


def exp_density(x: Floats, scale: Operand) -> Floats:
    result = amend(np.exp(-x / scale) / scale, x < 0, 0.0)
    return amend(result, scale == 0, np.nan)


def exp_area(x: Floats, scale: Operand, tail: Tail) -> Floats:
    return tail.from_log_upper(amend(-x / scale, x <= 0, 0.0))


def exp_quantile(p: Floats, scale: Operand, tail: Tail) -> Floats:
    return -scale * tail.to_log_upper(p)


def _log_ratio(x: Floats, scale: Operand) -> Floats:
    """log(x / scale), also where the quotient underflows or overflows."""
    result = np.log(x / scale)
    return amend(result, np.isinf(result), lambda x, scale: np.log(x) - np.log(scale), x, scale)


def weibull_log_density(x: Floats, shape: Operand, scale: Operand) -> Floats:
    hazard = (x / scale) ** shape
    power = amend((shape - 1) * _log_ratio(x, scale), shape == 1, 0.0)
    result = power + (np.log(shape) - np.log(scale)) - hazard
    return amend(result, (x < 0) | (x == np.inf) | (hazard == np.inf), -np.inf)


def weibull_area(x: Floats, shape: Operand, scale: Operand, tail: Tail) -> Floats:
    area = tail.from_log_upper(-(amend(x / scale, x <= 0, 0.0) ** shape))
    if tail.lower and tail.log:
        tiny = (area < _LOG_TINY) & (x > 0)
        return amend(area, tiny, lambda x, k, scale: k * _log_ratio(x, scale), x, shape, scale)
    return area


def weibull_quantile(p: Floats, shape: Operand, scale: Operand, tail: Tail) -> Floats:
    z = (-tail.to_log_upper(p)) ** (1 / shape)
    if tail.lower and tail.log:
        z = amend(z, p < _LOG_TINY, lambda p, shape: np.exp(p / shape), p, shape)
    return scale * z


def logis_log_density(x: Floats, location: Operand, scale: Operand) -> Floats:
    minus_z = -abs((x - location) / scale)
    return minus_z - 2 * np.log1p(np.exp(minus_z)) - np.log(scale)


def logis_area(x: Floats, location: Operand, scale: Operand, tail: Tail) -> Floats:
    z = (x - location) / scale
    return (special.log_expit if tail.log else special.expit)(z if tail.lower else -z)


def logis_quantile(p: Floats, location: Operand, scale: Operand, tail: Tail) -> Floats:
    z = p - log_complement(p) if tail.log else special.logit(p)
    return location + scale * (z if tail.lower else -z)


def log1p_square(x: Floats, scale: Operand) -> Floats:
    """log(1 + (x / scale)^2), also where the square overflows."""
    result = np.log1p(np.square(x / scale))
    return amend(result, result == np.inf, lambda x, s: 2 * (np.log(abs(x)) - np.log(s)), x, scale)


def cauchy_log_density(x: Floats, location: Operand, scale: Operand) -> Floats:
    return -np.log(np.pi * scale) - log1p_square(x - location, scale)


def cauchy_area(x: Floats, location: Operand, scale: Operand, tail: Tail) -> Floats:
    z = (x - location) / (scale if tail.lower else -scale)
    if not tail.log:
        return np.arctan2(1, -z) / np.pi
    smaller = np.arctan2(1, abs(z)) / np.pi
    return np.where(z > 0, np.log1p(-smaller), np.log(smaller))


def cauchy_quantile(p: Floats, location: Operand, scale: Operand, tail: Tail) -> Floats:
    lower, upper = tail.to_lower(p), tail.to_upper(p)
    smaller = np.minimum(lower, upper)
    z = np.where(smaller > 0.25, np.tan(np.pi * (0.5 - smaller)), 1 / np.tan(np.pi * smaller))
    z = amend(z, smaller == 0.25, 1.0)
    return location + scale * np.where(lower < upper, -z, z)


def unif_density(x: Floats, low: Operand, high: Operand) -> Floats:
    return amend(np.where((x >= low) & (x <= high), 1 / (high - low), 0.0), low == high, np.nan)


def unif_log_density(x: Floats, low: Operand, high: Operand) -> Floats:
    result = np.where((x >= low) & (x <= high), 0.0 - np.log(high - low), -np.inf)
    return amend(result, low == high, np.nan)


def unif_area(x: Floats, low: Operand, high: Operand, tail: Tail) -> Floats:
    below, above = (x - low) / (high - low), (high - x) / (high - low)
    area, other = (below, above) if tail.lower else (above, below)
    if tail.log:
        area = np.where(other < 0.5, np.log1p(-other), np.log(area))
    return amend(area, (x <= low) | (x >= high), tail.step, x >= high)


def unif_quantile(p: Floats, low: Operand, high: Operand, tail: Tail) -> Floats:
    return low + tail.to_lower(p) * choose(low == high, 0.0, high - low)
