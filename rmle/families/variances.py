"""Variance functions, each with the deviance that it implies."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from rmle.arrays import Floats

Weights: TypeAlias = Floats | float
_TINY = np.array(1e-300)  # an array, since numpy converts a Python number at every use


def _the_response(y: Floats, weights: Weights) -> Floats:
    return y


@dataclass(frozen=True, repr=False)
class Variance:
    """How the variance of a response depends on its mean.

    Args:
        name: Such as "mu^2".
        function: The variance as a function of μ, up to the dispersion.
        unit_deviance: Each row's deviance at weight 1, as a function of y and μ.
        mu_range: The open interval of valid means.
        allows_edge: Whether y may lie on the ends of `mu_range`, as a count of zero does.
        mustart: The means that the iteration starts from, as a function of y and the weights.
        total_deviance: The sum of `unit_deviance`, if there is a quicker way to it.
        deviance_at_ends: Whether a mean on an end of `mu_range` has a deviance: 0 if y is there
            too, and otherwise infinite.
    """

    name: str
    function: Callable[[Floats], Floats]
    unit_deviance: Callable[[Floats, Floats], Floats]
    mu_range: tuple[float, float] = (-math.inf, math.inf)
    allows_edge: bool = True
    mustart: Callable[[Floats, Weights], Floats] = _the_response
    total_deviance: Callable[[Floats, Floats], float] | None = None
    deviance_at_ends: bool = False

    def __repr__(self) -> str:
        return f"Variance({self.name!r})"


def _log_ratio(y: Floats, mu: Floats) -> Floats:
    """log(y / μ), but finite at y = 0."""
    ratio = y / mu
    ratio += _TINY
    return np.log(ratio, ratio)


def y_log_ratio(y: Floats, mu: Floats) -> Floats:
    """y log(y / μ), which is 0 at y = 0. This costs a fraction of what `special.xlogy` does."""
    return y * _log_ratio(y, mu)


def constant(mu: Floats) -> Floats:
    return np.ones_like(mu, dtype=float)


def linear(mu: Floats) -> Floats:
    return mu


def cubic(mu: Floats) -> Floats:
    return mu * mu * mu


def bernoulli(mu: Floats) -> Floats:
    return mu * (1 - mu)


def _squared_error(y: Floats, mu: Floats) -> Floats:
    return np.square(y - mu)


def _total_squared_error(y: Floats, mu: Floats) -> float:
    errors = y - mu
    return errors.dot(errors)


def _count_deviance(y: Floats, mu: Floats) -> Floats:
    return 2 * (y_log_ratio(y, mu) - (y - mu))


def _total_count_deviance(y: Floats, mu: Floats) -> float:
    return 2 * (y.dot(_log_ratio(y, mu)) - np.add.reduce(y - mu))


def _proportion_deviance(y: Floats, mu: Floats) -> Floats:
    return 2 * (y_log_ratio(y, mu) + y_log_ratio(1 - y, 1 - mu))


def _total_proportion_deviance(y: Floats, mu: Floats) -> float:
    failures = 1 - y
    if not y.dot(failures):
        # Where every y is 0 or 1, one logarithm does: that of the chance of what happened.
        chances = (y - failures) * mu
        chances += failures
        return -2 * np.add.reduce(np.log(chances, chances))
    return 2 * (y.dot(_log_ratio(y, mu)) + failures.dot(_log_ratio(failures, 1 - mu)))


def _gamma_deviance(y: Floats, mu: Floats) -> Floats:
    ratio = y / mu
    # Only a quasi family admits y = 0, whose infinite part of the deviance does not depend on μ.
    logs = np.log(ratio) if y.all() else np.log(np.where(y == 0, 1, y) / mu)
    return 2 * (ratio - 1 - logs)


def _inverse_gaussian_deviance(y: Floats, mu: Floats) -> Floats:
    return np.square((y - mu) / mu) / y


def _off_zero(y: Floats, weights: Weights) -> Floats:
    return y + 0.1 * (y == 0)


def _off_the_ends(y: Floats, weights: Weights) -> Floats:
    return np.clip(y, 0.001, 0.999)


_POSITIVE = (0.0, math.inf)
VARIANCES: dict[str, Variance] = {
    variance.name: variance
    for variance in (
        Variance("constant", constant, _squared_error, total_deviance=_total_squared_error),
        Variance(
            "mu",
            linear,
            _count_deviance,
            _POSITIVE,
            mustart=_off_zero,
            total_deviance=_total_count_deviance,
            deviance_at_ends=True,
        ),
        Variance(
            "mu(1-mu)",
            bernoulli,
            _proportion_deviance,
            (0.0, 1.0),
            mustart=_off_the_ends,
            total_deviance=_total_proportion_deviance,
            deviance_at_ends=True,
        ),
        Variance("mu^2", np.square, _gamma_deviance, _POSITIVE, mustart=_off_zero),
        Variance("mu^3", cubic, _inverse_gaussian_deviance, _POSITIVE, False, _off_zero),
    )
}
