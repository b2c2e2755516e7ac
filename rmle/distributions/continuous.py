"""R's d, p and q functions for measurements."""

from __future__ import annotations

import numpy as np

from rmle.conditions import warn
from rmle.distributions import table
from rmle.distributions.law import Law
from rmle.distributions.recycling import Numbers, Values


def _gamma(rate: Numbers, scale: Numbers) -> tuple[Law, Numbers]:
    if rate is None:
        return table.GAMMA, 1 if scale is None else scale
    if scale is None:
        return table.GAMMA_RATE, rate
    problem = "specify 'rate' or 'scale' but not both"
    if not np.all(abs(np.asarray(rate, float) * np.asarray(scale, float) - 1) < 1e-15):
        raise ValueError(problem)
    warn(problem)
    return table.GAMMA, scale


def dnorm(x: Numbers, mean: Numbers = 0, sd: Numbers = 1, log: bool = False) -> Values:
    """The normal density at `x`, or its logarithm if `log`.

    `sd` is the standard deviation, not the variance.
    Arguments recycle. An invalid parameter gives NaN, with a warning.
    """
    return table.NORM.d(log, x, mean, sd)


def pnorm(
    q: Numbers, mean: Numbers = 0, sd: Numbers = 1, lower_tail: bool = True, log_p: bool = False
) -> Values:
    """The normal distribution function, P(X <= q).

    `sd` is the standard deviation, not the variance.
    `lower_tail=False` gives P(X > q), and `log_p=True` the logarithm. Arguments recycle.
    """
    return table.NORM.p(lower_tail, log_p, q, mean, sd)


def qnorm(
    p: Numbers, mean: Numbers = 0, sd: Numbers = 1, lower_tail: bool = True, log_p: bool = False
) -> Values:
    """The normal quantile: the x with P(X <= x) = p.

    `sd` is the standard deviation, not the variance.
    `p` is P(X > x) if `lower_tail=False`, and a logarithm if `log_p=True`. Arguments recycle.
    """
    return table.NORM.q(lower_tail, log_p, p, mean, sd)


def dlnorm(x: Numbers, meanlog: Numbers = 0, sdlog: Numbers = 1, log: bool = False) -> Values:
    """The log-normal density at `x`, or its logarithm if `log`.

    `meanlog` and `sdlog` are the mean and standard deviation of the logarithm.
    Arguments recycle. An invalid parameter gives NaN, with a warning.
    """
    return table.LNORM.d(log, x, meanlog, sdlog)


def plnorm(
    q: Numbers,
    meanlog: Numbers = 0,
    sdlog: Numbers = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Values:
    """The log-normal distribution function, P(X <= q).

    `meanlog` and `sdlog` are the mean and standard deviation of the logarithm.
    `lower_tail=False` gives P(X > q), and `log_p=True` the logarithm. Arguments recycle.
    """
    return table.LNORM.p(lower_tail, log_p, q, meanlog, sdlog)


def qlnorm(
    p: Numbers,
    meanlog: Numbers = 0,
    sdlog: Numbers = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Values:
    """The log-normal quantile: the x with P(X <= x) = p.

    `meanlog` and `sdlog` are the mean and standard deviation of the logarithm.
    `p` is P(X > x) if `lower_tail=False`, and a logarithm if `log_p=True`. Arguments recycle.
    """
    return table.LNORM.q(lower_tail, log_p, p, meanlog, sdlog)


def dgamma(
    x: Numbers, shape: Numbers, rate: Numbers = None, scale: Numbers = None, log: bool = False
) -> Values:
    """The gamma density at `x`, or its logarithm if `log`.

    Give `rate` (1 by default) or `scale`, its inverse. The mean is `shape / rate`.
    Arguments recycle. An invalid parameter gives NaN, with a warning.
    """
    law, spread = _gamma(rate, scale)
    return law.d(log, x, shape, spread)


def pgamma(
    q: Numbers,
    shape: Numbers,
    rate: Numbers = None,
    scale: Numbers = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Values:
    """The gamma distribution function, P(X <= q).

    Give `rate` (1 by default) or `scale`, its inverse. The mean is `shape / rate`.
    `lower_tail=False` gives P(X > q), and `log_p=True` the logarithm. Arguments recycle.
    """
    law, spread = _gamma(rate, scale)
    return law.p(lower_tail, log_p, q, shape, spread)


def qgamma(
    p: Numbers,
    shape: Numbers,
    rate: Numbers = None,
    scale: Numbers = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Values:
    """The gamma quantile: the x with P(X <= x) = p.

    Give `rate` (1 by default) or `scale`, its inverse. The mean is `shape / rate`.
    `p` is P(X > x) if `lower_tail=False`, and a logarithm if `log_p=True`. Arguments recycle.
    """
    law, spread = _gamma(rate, scale)
    return law.q(lower_tail, log_p, p, shape, spread)


def dexp(x: Numbers, rate: Numbers = 1, log: bool = False) -> Values:
    """The exponential density at `x`, or its logarithm if `log`.

    The mean is `1 / rate`.
    Arguments recycle. An invalid parameter gives NaN, with a warning.
    """
    return table.EXP.d(log, x, rate)


def pexp(q: Numbers, rate: Numbers = 1, lower_tail: bool = True, log_p: bool = False) -> Values:
    """The exponential distribution function, P(X <= q).

    The mean is `1 / rate`.
    `lower_tail=False` gives P(X > q), and `log_p=True` the logarithm. Arguments recycle.
    """
    return table.EXP.p(lower_tail, log_p, q, rate)


def qexp(p: Numbers, rate: Numbers = 1, lower_tail: bool = True, log_p: bool = False) -> Values:
    """The exponential quantile: the x with P(X <= x) = p.

    The mean is `1 / rate`.
    `p` is P(X > x) if `lower_tail=False`, and a logarithm if `log_p=True`. Arguments recycle.
    """
    return table.EXP.q(lower_tail, log_p, p, rate)


def dunif(x: Numbers, min: Numbers = 0, max: Numbers = 1, log: bool = False) -> Values:
    """The uniform density at `x`, or its logarithm if `log`.

    The values lie between `min` and `max`.
    Arguments recycle. An invalid parameter gives NaN, with a warning.
    """
    return table.UNIF.d(log, x, min, max)


def punif(
    q: Numbers, min: Numbers = 0, max: Numbers = 1, lower_tail: bool = True, log_p: bool = False
) -> Values:
    """The uniform distribution function, P(X <= q).

    The values lie between `min` and `max`.
    `lower_tail=False` gives P(X > q), and `log_p=True` the logarithm. Arguments recycle.
    """
    return table.UNIF.p(lower_tail, log_p, q, min, max)


def qunif(
    p: Numbers, min: Numbers = 0, max: Numbers = 1, lower_tail: bool = True, log_p: bool = False
) -> Values:
    """The uniform quantile: the x with P(X <= x) = p.

    The values lie between `min` and `max`.
    `p` is P(X > x) if `lower_tail=False`, and a logarithm if `log_p=True`. Arguments recycle.
    """
    return table.UNIF.q(lower_tail, log_p, p, min, max)


def dweibull(x: Numbers, shape: Numbers, scale: Numbers = 1, log: bool = False) -> Values:
    """The Weibull density at `x`, or its logarithm if `log`.

    The chance of exceeding x is `exp(-(x / scale) ** shape)`.
    Arguments recycle. An invalid parameter gives NaN, with a warning.
    """
    return table.WEIBULL.d(log, x, shape, scale)


def pweibull(
    q: Numbers, shape: Numbers, scale: Numbers = 1, lower_tail: bool = True, log_p: bool = False
) -> Values:
    """The Weibull distribution function, P(X <= q).

    The chance of exceeding x is `exp(-(x / scale) ** shape)`.
    `lower_tail=False` gives P(X > q), and `log_p=True` the logarithm. Arguments recycle.
    """
    return table.WEIBULL.p(lower_tail, log_p, q, shape, scale)


def qweibull(
    p: Numbers, shape: Numbers, scale: Numbers = 1, lower_tail: bool = True, log_p: bool = False
) -> Values:
    """The Weibull quantile: the x with P(X <= x) = p.

    The chance of exceeding x is `exp(-(x / scale) ** shape)`.
    `p` is P(X > x) if `lower_tail=False`, and a logarithm if `log_p=True`. Arguments recycle.
    """
    return table.WEIBULL.q(lower_tail, log_p, p, shape, scale)


def dlogis(x: Numbers, location: Numbers = 0, scale: Numbers = 1, log: bool = False) -> Values:
    """The logistic density at `x`, or its logarithm if `log`.

    With the defaults, `plogis` is the inverse logit and `qlogis` the logit.
    Arguments recycle. An invalid parameter gives NaN, with a warning.
    """
    return table.LOGIS.d(log, x, location, scale)


def plogis(
    q: Numbers,
    location: Numbers = 0,
    scale: Numbers = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Values:
    """The logistic distribution function, P(X <= q).

    With the defaults, `plogis` is the inverse logit and `qlogis` the logit.
    `lower_tail=False` gives P(X > q), and `log_p=True` the logarithm. Arguments recycle.
    """
    return table.LOGIS.p(lower_tail, log_p, q, location, scale)


def qlogis(
    p: Numbers,
    location: Numbers = 0,
    scale: Numbers = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Values:
    """The logistic quantile: the x with P(X <= x) = p.

    With the defaults, `plogis` is the inverse logit and `qlogis` the logit.
    `p` is P(X > x) if `lower_tail=False`, and a logarithm if `log_p=True`. Arguments recycle.
    """
    return table.LOGIS.q(lower_tail, log_p, p, location, scale)


def dcauchy(x: Numbers, location: Numbers = 0, scale: Numbers = 1, log: bool = False) -> Values:
    """The Cauchy density at `x`, or its logarithm if `log`.

    `location` is the median, and `scale` half the interquartile range.
    Arguments recycle. An invalid parameter gives NaN, with a warning.
    """
    return table.CAUCHY.d(log, x, location, scale)


def pcauchy(
    q: Numbers,
    location: Numbers = 0,
    scale: Numbers = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Values:
    """The Cauchy distribution function, P(X <= q).

    `location` is the median, and `scale` half the interquartile range.
    `lower_tail=False` gives P(X > q), and `log_p=True` the logarithm. Arguments recycle.
    """
    return table.CAUCHY.p(lower_tail, log_p, q, location, scale)


def qcauchy(
    p: Numbers,
    location: Numbers = 0,
    scale: Numbers = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Values:
    """The Cauchy quantile: the x with P(X <= x) = p.

    `location` is the median, and `scale` half the interquartile range.
    `p` is P(X > x) if `lower_tail=False`, and a logarithm if `log_p=True`. Arguments recycle.
    """
    return table.CAUCHY.q(lower_tail, log_p, p, location, scale)
