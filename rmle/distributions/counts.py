"""Distributions of counts. Densities and areas see only whole, finite x >= 0."""

from __future__ import annotations

from functools import partial

import numpy as np
from scipy import special

from rmle.arrays import Floats
from rmle.distributions import incomplete
from rmle.distributions.closed_forms import standard_norm_quantile
from rmle.distributions.elementwise import Operand, amend, choose
from rmle.distributions.inversion import count_quantile
from rmle.distributions.saddlepoint import count_rest, log_binomial, log_poisson
from rmle.distributions.tail import Tail


def _cornish_fisher(
    p: Floats, mean: Operand, variance: Operand, lean: Operand, tail: Tail
) -> Floats:
    """A guess at a quantile; `lean` is the third central moment over the variance."""
    z = standard_norm_quantile(p, tail)
    return mean + np.sqrt(variance) * z + lean * (z * z - 1) / 6 + 0.5


def pois_log_density(x: Floats, mean: Operand) -> Floats:
    return log_poisson(x, mean, count_rest)


def pois_area(x: Floats, mean: Operand, tail: Tail) -> Floats:
    return incomplete.gamma_area(mean, x + 1, tail.opposite)


def pois_quantile(p: Floats, mean: Operand, tail: Tail) -> Floats:
    start = _cornish_fisher(p, mean, mean, 1.0, tail)
    return count_quantile(pois_area, p, start, (mean,), tail)


def binom_log_density(x: Floats, size: Operand, prob: Operand) -> Floats:
    failures = np.rint(size) - x
    result = log_binomial(x, abs(failures), prob, 1 - prob, count_rest)
    result = amend(result, size == np.inf, lambda x, p: np.log((x == 0) * (p == 0) * 1.0), x, prob)
    return amend(result, failures < 0, -np.inf)


def binom_area(x: Floats, size: Operand, prob: Operand, tail: Tail) -> Floats:
    failures = np.rint(size) - x
    area = incomplete.beta_area(prob, 1 - prob, x + 1, failures, tail.opposite)
    return amend(area, failures <= 0, tail.step(np.True_))


def binom_quantile(p: Floats, size: Operand, prob: Operand, tail: Tail) -> Floats:
    size = np.rint(size)
    mean = size * prob
    start = np.minimum(_cornish_fisher(p, mean, mean * (1 - prob), 1 - 2 * prob, tail), size)
    return count_quantile(binom_area, p, start, (size, prob), tail)


def _from_prob(size: Operand, prob: Operand) -> tuple[Operand, Operand, Operand, Operand]:
    """The negative binomial's size, chances of success and of failure, and mean."""
    return size, prob, 1 - prob, choose(prob == 1, 0.0, size * (1 - prob) / prob)


def _from_mean(size: Operand, mean: Operand) -> tuple[Operand, Operand, Operand, Operand]:
    return size, 1 / (1 + mean / size), 1 / (1 + size / mean), choose(size == 0, 0.0, mean)


def _is_poisson(size: Operand) -> Operand:
    """Whether the negative binomial has reached a limit; at size 0 its mean is 0."""
    return (size == 0) | (size == np.inf)


def _nbinom_log_density(x: Floats, size: Operand, p: Operand, q: Operand, mean: Operand) -> Floats:
    result = log_binomial(size, x, p, q) - np.log1p(x / size)
    return amend(result, _is_poisson(size), pois_log_density, x, mean)


def _nbinom_area(
    x: Floats, size: Operand, p: Operand, q: Operand, mean: Operand, tail: Tail
) -> Floats:
    area = incomplete.beta_area(p, q, size, x + 1, tail)
    return amend(area, _is_poisson(size), partial(pois_area, tail=tail), x, mean)


def _nbinom_quantile(p: Floats, parameters: tuple[Operand, ...], tail: Tail) -> Floats:
    _, prob, _, mean = parameters
    start = _cornish_fisher(p, mean, mean / prob, 2 / prob - 1, tail)
    return count_quantile(_nbinom_area, p, start, parameters, tail)


def nbinom_log_density(x: Floats, size: Operand, prob: Operand) -> Floats:
    return _nbinom_log_density(x, *_from_prob(size, prob))


def nbinom_area(x: Floats, size: Operand, prob: Operand, tail: Tail) -> Floats:
    return _nbinom_area(x, *_from_prob(size, prob), tail)


def nbinom_quantile(p: Floats, size: Operand, prob: Operand, tail: Tail) -> Floats:
    return _nbinom_quantile(p, _from_prob(size, prob), tail)


def nbinom_mu_log_density(x: Floats, size: Operand, mean: Operand) -> Floats:
    return _nbinom_log_density(x, *_from_mean(size, mean))


def nbinom_mu_area(x: Floats, size: Operand, mean: Operand, tail: Tail) -> Floats:
    return _nbinom_area(x, *_from_mean(size, mean), tail)


def nbinom_mu_quantile(p: Floats, size: Operand, mean: Operand, tail: Tail) -> Floats:
    return _nbinom_quantile(p, _from_mean(size, mean), tail)


def geom_log_density(x: Floats, prob: Operand) -> Floats:
    return np.log(prob) + special.xlog1py(x, -prob)


def geom_area(x: Floats, prob: Operand, tail: Tail) -> Floats:
    return tail.from_log_upper((x + 1) * np.log1p(-prob))


def geom_quantile(p: Floats, prob: Operand, tail: Tail) -> Floats:
    # The margin keeps a probability that is a step, but for rounding, on that step.
    return np.maximum(0.0, np.ceil(tail.to_log_upper(p) / np.log1p(-prob) - 1 - 1e-12)) + 0.0
