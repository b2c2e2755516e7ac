"""The `r` functions of the continuous distributions."""

from __future__ import annotations

from functools import partial
from math import inf, pi

import numpy as np
from numpy.typing import ArrayLike

from rmle.arrays import Floats
from rmle.conditions import warn
from rmle.rng.arguments import Sampler, as_numbers, recycled
from rmle.rng.arithmetic import Real, either, exp, log, power, quotient, sqrt, tan
from rmle.rng.drivers import by_formula, by_rejection
from rmle.rng.gamma import beta, exponential, gamma, scaled_gamma, unscaled_gamma
from rmle.rng.lanes import Algorithm
from rmle.rng.poisson import poisson
from rmle.rng.stream import STREAM, Source


def _location_scale(standard: Algorithm, *, signed_scale: bool = False) -> Sampler:
    least = -np.finfo(float).max.item() if signed_scale else 0.0
    return Sampler(
        valid=lambda location, scale: (abs(location) <= inf) & (scale >= least) & (scale < inf),
        certain=lambda location, scale: ((scale == 0) | (abs(location) == inf), location),
        generate=partial(
            by_formula, lambda source, location, scale: location + scale * standard(source)
        ),
    )


def _logistic(source: Source) -> Real:
    u = source.uniform()
    return log(u / (1 - u))


def _weibull(source: Source, shape: Real, scale: Real) -> Real:
    return scale * power(-log(source.uniform()), 1 / shape)


def _scaled_exponentials(count: int, scale: Real) -> Floats:
    return scale * by_rejection(exponential, count)


def _gammas(count: int, shape: Real, scale: Real) -> Floats:
    if type(scale) is float:
        return by_rejection(gamma, count, shape, scale)
    # Varying scales, as in a regression, stay out of the rejection so that it can run in lanes.
    return scaled_gamma(by_rejection(unscaled_gamma, count, shape), scale)


def _chi_squared(source: Source, df: float) -> Real:
    return gamma(source, df / 2, 2.0) if 0 < df / 2 < inf else df


def _noncentral_chi_squared(source: Source, df: float, ncp: float) -> Real:
    pairs = poisson(source, ncp / 2)
    excess = gamma(source, pairs, 2.0) if pairs > 0 else 0.0
    return excess + _chi_squared(source, df)


def _mean_square(source: Source, df: float) -> Real:
    return _chi_squared(source, df) / df if df < inf else 1.0


def _student(source: Source, df: float) -> Real:
    return quotient(source.normal(), sqrt(_mean_square(source, df)))


def _fisher(source: Source, df1: float, df2: float) -> Real:
    return quotient(_mean_square(source, df1), _mean_square(source, df2))


def _certain_beta(a: Real, b: Real) -> tuple[Real, Real]:
    one, zero = (a == inf) | ((b == 0) & (a > 0)), (b == inf) | ((a == 0) & (b > 0))
    return one | zero, either(one & zero, 0.5, 1.0 * one)


_NORMAL = _location_scale(lambda source: source.normal())
_LOGISTIC = _location_scale(_logistic, signed_scale=True)
_CAUCHY = _location_scale(lambda source: tan(pi * source.uniform()))
_UNIFORM = Sampler(
    valid=lambda low, high: (-inf < low) & (low <= high) & (high < inf),
    certain=lambda low, high: (low == high, low),
    generate=partial(by_formula, lambda source, low, high: low + (high - low) * source.uniform()),
)
_WEIBULL = Sampler(
    valid=lambda shape, scale: (
        (scale == 0) | ((shape > 0) & (shape < inf) & (scale > 0) & (scale < inf))
    ),
    certain=lambda shape, scale: (scale == 0, 0.0),
    generate=partial(by_formula, _weibull),
)
_EXPONENTIAL = Sampler(
    valid=lambda scale: (scale >= 0) & (scale < inf),
    certain=lambda scale: (scale == 0, 0.0),
    generate=_scaled_exponentials,
)
_GAMMA = Sampler(
    valid=lambda shape, scale: (
        ((shape > 0) & (scale > 0))
        | ((shape == 0) & (abs(scale) <= inf))
        | ((scale == 0) & (abs(shape) <= inf))
    ),
    certain=lambda shape, scale: (
        (shape == 0) | (scale == 0) | (shape == inf) | (scale == inf),
        either((shape == 0) | (scale == 0), 0.0, inf),
    ),
    generate=_gammas,
)
_CHI_SQUARED = Sampler(
    valid=lambda df: (df >= 0) & (df < inf),
    generate=partial(by_rejection, _chi_squared),
)
_NONCENTRAL_CHI_SQUARED = Sampler(
    valid=lambda df, ncp: (df >= 0) & (ncp >= 0) & (ncp < inf),
    generate=partial(by_rejection, _noncentral_chi_squared),
)
_STUDENT = Sampler(valid=lambda df: df > 0, generate=partial(by_rejection, _student))
_FISHER = Sampler(
    valid=lambda df1, df2: (df1 > 0) & (df2 > 0),
    generate=partial(by_rejection, _fisher),
)
_BETA = Sampler(
    valid=lambda a, b: (a >= 0) & (b >= 0),
    certain=_certain_beta,
    generate=partial(by_rejection, beta),
)


def runif(n: ArrayLike, min: ArrayLike = 0, max: ArrayLike = 1) -> Floats:
    """`n` draws from the uniform distribution between `min` and `max`.

    These rules are R's, and hold for all the `r` functions. After `set_seed` the draws are the ones
    that R makes. A vector as `n` asks for as many draws as it has elements. Parameters may be
    vectors, which are recycled to length `n`. Impossible parameters give `nan` and a warning. They
    take nothing from the stream, and nor does a distribution that has only one value.
    """
    return _UNIFORM(n, as_numbers("min", min), as_numbers("max", max))


def rnorm(n: ArrayLike, mean: ArrayLike = 0, sd: ArrayLike = 1) -> Floats:
    """`n` normal draws with the given `mean` and standard deviation `sd`."""
    return _NORMAL(n, as_numbers("mean", mean), as_numbers("sd", sd))


def rlnorm(n: ArrayLike, meanlog: ArrayLike = 0, sdlog: ArrayLike = 1) -> Floats:
    """`n` draws whose logarithms are normal with mean `meanlog` and standard deviation `sdlog`."""
    return exp(_NORMAL(n, as_numbers("meanlog", meanlog), as_numbers("sdlog", sdlog)))


def rlogis(n: ArrayLike, location: ArrayLike = 0, scale: ArrayLike = 1) -> Floats:
    """`n` logistic draws, with mean `location` and standard deviation `scale` π / √3."""
    return _LOGISTIC(n, as_numbers("location", location), as_numbers("scale", scale))


def rcauchy(n: ArrayLike, location: ArrayLike = 0, scale: ArrayLike = 1) -> Floats:
    """`n` Cauchy draws, with median `location` and quartiles `scale` away from it."""
    return _CAUCHY(n, as_numbers("location", location), as_numbers("scale", scale))


def rweibull(n: ArrayLike, shape: ArrayLike, scale: ArrayLike = 1) -> Floats:
    """`n` Weibull draws, which exceed x with probability `exp(-(x / scale)^shape)`."""
    return _WEIBULL(n, as_numbers("shape", shape), as_numbers("scale", scale))


def rexp(n: ArrayLike, rate: ArrayLike = 1) -> Floats:
    """`n` exponential draws with mean `1 / rate`."""
    return _EXPONENTIAL(n, quotient(1.0, as_numbers("rate", rate)))


def rgamma(
    n: ArrayLike, shape: ArrayLike, rate: ArrayLike | None = None, scale: ArrayLike | None = None
) -> Floats:
    """`n` gamma draws with mean `shape / rate`, or `shape * scale`. The default rate is 1."""
    if scale is None:
        scales = 1.0 if rate is None else quotient(1.0, as_numbers("rate", rate))
    else:
        scales = as_numbers("scale", scale)
        if rate is not None:
            problem = "specify 'rate' or 'scale' but not both"
            if not np.all(abs(as_numbers("rate", rate) * scales - 1) < 1e-15):
                raise ValueError(problem)
            warn(problem)
    return _GAMMA(n, as_numbers("shape", shape), scales)


def rchisq(n: ArrayLike, df: ArrayLike, ncp: ArrayLike | None = None) -> Floats:
    """`n` chi-squared draws on `df` degrees of freedom, with non-centrality `ncp` if given."""
    if ncp is None:
        return _CHI_SQUARED(n, as_numbers("df", df))
    return _NONCENTRAL_CHI_SQUARED(n, as_numbers("df", df), as_numbers("ncp", ncp))


def rt(n: ArrayLike, df: ArrayLike, ncp: ArrayLike | None = None) -> Floats:
    """`n` draws of Student's t on `df` degrees of freedom, with non-centrality `ncp` if given.

    As in R, `ncp=0` gives other draws than no `ncp`.
    """
    dfs = as_numbers("df", df)
    if ncp is None:
        return _STUDENT(n, dfs)
    with STREAM.lock, np.errstate(all="ignore"):
        return _NORMAL(n, as_numbers("ncp", ncp), 1.0) / np.sqrt(_per_df(rchisq(n, dfs), dfs))


def rf(n: ArrayLike, df1: ArrayLike, df2: ArrayLike, ncp: ArrayLike | None = None) -> Floats:
    """`n` draws of F on `df1` and `df2` degrees of freedom, with non-centrality `ncp` if given.

    As in R, `ncp=0` gives other draws than no `ncp`.
    """
    upper, lower = as_numbers("df1", df1), as_numbers("df2", df2)
    if ncp is None:
        return _FISHER(n, upper, lower)
    with STREAM.lock, np.errstate(all="ignore"):
        return _per_df(rchisq(n, upper, ncp), upper) / _per_df(rchisq(n, lower), lower)


def rbeta(
    n: ArrayLike, shape1: ArrayLike, shape2: ArrayLike, ncp: ArrayLike | None = None
) -> Floats:
    """`n` beta draws with mean `shape1 / (shape1 + shape2)`, or with non-centrality `ncp`.

    As in R, `ncp=0` gives other draws than no `ncp`.
    """
    a, b = as_numbers("shape1", shape1), as_numbers("shape2", shape2)
    if ncp is None:
        return _BETA(n, a, b)
    with STREAM.lock, np.errstate(all="ignore"):
        part = rchisq(n, 2 * a, ncp)
        return part / (part + rchisq(n, 2 * b))


def _per_df(chi_squares: Floats, df: Real) -> Floats:
    return chi_squares / recycled(df, len(chi_squares))
