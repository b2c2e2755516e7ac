"""The log-likelihoods of R's families, with the dispersion estimated as R's `logLik` does."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy import special

from rmle.arrays import Floats
from rmle.distributions import dbinom, dgamma, dpois
from rmle.families.family import Outcome, Totals
from rmle.formatting import format_c


def _total(values: Any, weights: Floats | None) -> float:
    return float(np.sum(values) if weights is None else weights[weights > 0] @ values[weights > 0])


def normal(outcome: Outcome, mu: Floats, totals: Totals) -> float:
    """Weights are precisions here, while in the other families they count rows."""
    weights = outcome.weights
    logs = np.zeros(len(mu)) if weights is None else np.log(weights[weights > 0])
    per_row = np.log(2 * math.pi * totals.deviance / totals.n_rows) + 1
    return float(logs.sum() - len(logs) * per_row) / 2


def lognormal(outcome: Outcome, mu: Floats, totals: Totals) -> float:
    log_y = outcome.y if outcome.weights is None else outcome.y[outcome.weights > 0]
    return normal(outcome, mu, totals) - float(log_y.sum())


def poisson(outcome: Outcome, mu: Floats, totals: Totals) -> float:
    if non_integer_counts(outcome):
        return -math.inf
    return _total(dpois(outcome.y, mu, log=True), outcome.weights)


def binomial(outcome: Outcome, mu: Floats, totals: Totals) -> float:
    y, weights, trials = outcome
    if trials is None:
        trials, repeats = np.ones(1) if weights is None else weights, None
    else:
        repeats = np.divide(weights, trials, out=np.zeros(len(y)), where=trials > 0)  # type: ignore[arg-type]
    return _total(dbinom(np.rint(trials * y), np.rint(trials), mu, log=True), repeats)


def gamma(outcome: Outcome, mu: Floats, totals: Totals) -> float:
    dispersion = totals.deviance / totals.weight
    if dispersion <= 0:
        return math.nan
    densities = dgamma(outcome.y, 1 / dispersion, scale=mu * dispersion, log=True)
    return _total(densities, outcome.weights)


def inverse_gaussian(outcome: Outcome, mu: Floats, totals: Totals) -> float:
    per_row = np.log(2 * math.pi * totals.deviance / totals.weight) + 1
    return -_total(per_row + 3 * np.log(outcome.y), outcome.weights) / 2


def negative_binomial(theta: float, outcome: Outcome, mu: Floats, totals: Totals) -> float:
    """Written with gamma functions, so that it has a value for counts that are not whole."""
    y = outcome.y
    densities = special.xlogy(y, mu / (mu + theta)) - theta * np.log1p(mu / theta)
    densities -= special.betaln(theta, y + 1) + np.log(theta + y)
    return _total(densities, outcome.weights)


def _first_fraction(values: Floats, tolerance: Any) -> float | None:
    errors = np.rint(values) - values
    if not np.count_nonzero(errors):
        return None
    fractions = values[np.abs(errors) > tolerance(values)]
    return float(fractions[0]) if len(fractions) else None


def non_integer_counts(outcome: Outcome) -> str | None:
    fraction = _first_fraction(outcome.y, lambda y: 1e-9 * np.maximum(y, 1))
    return None if fraction is None else f"non-integer x = {format_c(fraction, 6, 'f')}"


def non_integer_successes(outcome: Outcome) -> str | None:
    y, weights, trials = outcome
    if trials is not None:
        counts, what = np.concatenate([trials * y, trials * (1 - y)]), "counts"
    else:
        counts, what = y if weights is None else weights * y, "#successes"
    if _first_fraction(counts, lambda _: 1e-3) is None:
        return None
    return f"non-integer {what} in a binomial glm!"
