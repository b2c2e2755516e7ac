"""The `r` functions of the distributions of counts."""

from __future__ import annotations

import sys
from functools import partial
from math import inf
from typing import Any

from numpy.typing import ArrayLike, NDArray

from rmle.arrays import Floats
from rmle.rng.arguments import Sampler, as_numbers, whole_numbers
from rmle.rng.arithmetic import Real, floor
from rmle.rng.binomial import binomial, search_binomial, takes_one_uniform
from rmle.rng.drivers import by_rejection, by_search_or_rejection
from rmle.rng.gamma import exponential, gamma
from rmle.rng.poisson import SEARCHED_BELOW, poisson, search_poisson
from rmle.rng.stream import Source

# R's stand-in for an infinite size, at which the negative binomial is the Poisson.
_HUGE_SIZE = sys.float_info.max / 2


def _poissons(count: int, mean: Real) -> Floats:
    return by_search_or_rejection(poisson, search_poisson, mean < SEARCHED_BELOW, count, mean)


def _binomials(count: int, size: Real, prob: Real) -> Floats:
    searched = takes_one_uniform(size, prob)
    return by_search_or_rejection(binomial, search_binomial, searched, count, size, prob)


def _geometric(source: Source, prob: float) -> Real:
    return poisson(source, exponential(source) * ((1 - prob) / prob))


def _gamma_poisson(source: Source, size: float, scale: float) -> Real:
    return poisson(source, gamma(source, size, scale) if 0 < scale < inf else scale)


def _negative_binomial_by_prob(source: Source, size: float, prob: float) -> Real:
    return _gamma_poisson(source, size if size < inf else _HUGE_SIZE, (1 - prob) / prob)


def _negative_binomial_by_mean(source: Source, size: float, mu: float) -> Real:
    size = size if size < inf else _HUGE_SIZE
    return _gamma_poisson(source, size, mu / size)


_POISSON = Sampler(
    valid=lambda mean: (mean >= 0) & (mean < inf),
    certain=lambda mean: (mean == 0, 0.0),
    generate=_poissons,
)
_BINOMIAL = Sampler(
    valid=lambda size, prob: (size >= 0) & (size - floor(size) == 0) & (prob >= 0) & (prob <= 1),
    certain=lambda size, prob: ((size == 0) | (prob == 0) | (prob == 1), size * prob),
    generate=_binomials,
)
_GEOMETRIC = Sampler(
    valid=lambda prob: (prob > 0) & (prob <= 1), generate=partial(by_rejection, _geometric)
)
_NEGATIVE_BINOMIAL_BY_PROB = Sampler(
    valid=lambda size, prob: (size > 0) & (prob > 0) & (prob <= 1),
    generate=partial(by_rejection, _negative_binomial_by_prob),
)
_NEGATIVE_BINOMIAL_BY_MEAN = Sampler(
    valid=lambda size, mu: (size > 0) & (mu >= 0) & (mu < inf),
    generate=partial(by_rejection, _negative_binomial_by_mean),
)


def rpois(n: ArrayLike, lambda_: ArrayLike) -> NDArray[Any]:
    """`n` Poisson counts with mean `lambda_`.

    Counts come as integers, here and from the other discrete distributions, unless impossible
    parameters make one of them `nan`.
    """
    return whole_numbers(_POISSON(n, as_numbers("lambda_", lambda_)))


def rbinom(n: ArrayLike, size: ArrayLike, prob: ArrayLike) -> NDArray[Any]:
    """`n` counts of the successes in `size` trials, each with probability `prob`."""
    return whole_numbers(_BINOMIAL(n, as_numbers("size", size), as_numbers("prob", prob)))


def rgeom(n: ArrayLike, prob: ArrayLike) -> NDArray[Any]:
    """`n` counts of the failures before the first success, which has probability `prob`."""
    return whole_numbers(_GEOMETRIC(n, as_numbers("prob", prob)))


def rnbinom(
    n: ArrayLike, size: ArrayLike, prob: ArrayLike | None = None, mu: ArrayLike | None = None
) -> NDArray[Any]:
    """`n` negative binomial counts, given either `prob` or `mu`.

    With `prob` they count the failures before success number `size`. With `mu` they have that mean
    and variance `mu + mu^2 / size`, so that `size` is the theta of `glm_nb`.
    """
    if prob is not None and mu is not None:
        raise ValueError("'prob' and 'mu' both specified; give one of them")
    if prob is None and mu is None:
        raise TypeError("argument 'prob' is missing, with no default; give 'prob' or 'mu'")
    sizes = as_numbers("size", size)
    if mu is None:
        return whole_numbers(_NEGATIVE_BINOMIAL_BY_PROB(n, sizes, as_numbers("prob", prob)))
    return whole_numbers(_NEGATIVE_BINOMIAL_BY_MEAN(n, sizes, as_numbers("mu", mu)))
