"""New responses from a fitted model, drawn in R's order from R's stream."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from rmle.arrays import Floats
from rmle.conditions import listing, warn
from rmle.diagnostics.effects import in_memory
from rmle.diagnostics.influence import regression
from rmle.models.fit import Regression
from rmle.rng import rbinom, rgamma, rnorm, rpois, runif, set_seed
from rmle.rng.stream import STREAM

_NEWTON_STEPS = 50


class _Cells(NamedTuple):
    """The mean and prior weight of each response to be drawn, one simulation after another."""

    means: Floats
    weights: Floats


def _normal(fit: Regression, cells: _Cells) -> Floats:
    variance = fit.deviance / fit.df_residual
    return cells.means + rnorm(len(cells.means)) * np.sqrt(variance / cells.weights)


def _poisson(fit: Regression, cells: _Cells) -> Any:
    if (cells.weights != 1).any():
        warn("ignoring prior weights")
    return rpois(len(cells.means), cells.means)


def _binomial(fit: Regression, cells: _Cells) -> Any:
    if (cells.weights % 1 != 0).any():
        raise ValueError(
            "cannot simulate from non-integer prior.weights: the weights of a binomial fit must be "
            "whole numbers of trials"
        )
    return rbinom(len(cells.means), cells.weights, cells.means)


def _gamma(fit: Regression, cells: _Cells) -> Any:
    shapes = gamma_shape(fit) * cells.weights
    return rgamma(len(shapes), shapes, rate=shapes / cells.means)


def _negative_binomial(fit: Regression, cells: _Cells) -> Any:
    theta = getattr(fit, "theta", None) or 1 / (fit.family.variance(1.0) - 1)
    rates = cells.means * rgamma(len(cells.means), theta) / theta
    counts = rpois(len(rates), np.nan_to_num(rates))
    return np.where(np.isnan(rates), np.nan, counts) if np.isnan(rates).any() else counts


def _inverse_gaussian(fit: Regression, cells: _Cells) -> Floats:
    """Michael, Schucany and Haas (1976): one of the two roots that share a χ² value."""
    means = cells.means
    half = np.square(rnorm(len(means))) * means * fit.dispersion / (2 * cells.weights)
    ratio = 1 + half + np.sqrt(half * (half + 2))
    return np.where(runif(len(means)) * (1 + ratio) <= ratio, means / ratio, means * ratio)


_DRAWS: dict[str, Callable[[Regression, _Cells], Any]] = {
    "gaussian": _normal,
    "lognormal": lambda fit, cells: np.exp(_normal(fit, cells)),
    "poisson": _poisson,
    "binomial": _binomial,
    "Gamma": _gamma,
    "inverse.gaussian": _inverse_gaussian,
    "Negative Binomial": _negative_binomial,
}


def gamma_shape(fit: Regression) -> float:
    """The maximum-likelihood shape at the fitted means, by Newton's method on its logarithm."""
    shape = fit.n_used / fit.deviance
    for _ in range(_NEWTON_STEPS):

        def sums(rows: Any, shape: float = shape) -> Floats:
            weights = rows.prior_weights()
            shapes = shape * weights[weights > 0]
            level = shapes @ (np.log(shapes) - special.digamma(shapes))
            return np.array([level, shapes @ (shapes * special.polygamma(1, shapes) - 1)])

        level, fall = fit.total(sums)
        step = math.log(2 * level / (shape * fit.deviance)) * level / fall
        shape *= math.exp(step)
        if abs(step) < 1e-7:
            break
    return shape


def simulate(object: Any, nsim: int = 1, seed: int | None = None) -> pd.DataFrame:
    """Draw `nsim` new responses for each row, as the columns `sim_1`, `sim_2`, and so on.

    After `set_seed` they are R's draws. A `seed` given here serves this call only, and leaves the
    stream as it was. A binomial response comes back in its own form: a factor, proportions, or
    for `cbind(successes, failures)` two columns under each `sim_` heading. A row that was
    excluded, or whose weight of zero leaves its variance infinite, is NaN.
    """
    fit = regression("simulate", object)
    if not isinstance(nsim, numbers.Real) or nsim < 1 or nsim % 1:
        raise ValueError(f"'nsim' must be a whole number from 1 up, not {nsim!r}")
    name, nsim = fit.family.family.partition("(")[0], int(nsim)
    if name not in _DRAWS:
        raise ValueError(
            f"family '{name}' not implemented: it has no distribution to draw from. "
            f"simulate() takes {listing(_DRAWS)}"
        )
    has_scale = fit.family.n_scale_parameters > 0 and name != "Negative Binomial"
    if has_scale and not (fit.df_residual and fit.deviance > 0):
        raise ValueError("the fit is exact, so it has no variance to simulate with; drop a term")
    columns = ["mean", "weight"]
    table = in_memory(fit.per_row(lambda r: np.array([r.mu, r.prior_weights()]), columns, pad=True))
    means, weights = table.to_numpy().T
    drawn = weights > 0 if has_scale else ~np.isnan(weights)
    if name == "Negative Binomial" or (
        name == "gaussian" and "weights" not in fit.frame.schema.extras
    ):
        # For these, R spends a draw on each row that `na.exclude` puts back.
        drawn, weights = np.ones(len(means), dtype=bool), np.ones(len(means))
    cells = _Cells(np.tile(means[drawn], nsim), np.tile(weights[drawn], nsim))
    with nullcontext() if seed is None else STREAM.set_aside():
        if seed is not None:
            set_seed(seed)
        draws = np.reshape(_DRAWS[name](fit, cells), (nsim, -1))
    if not drawn.all():
        draws, known = np.full((nsim, len(means)), np.nan), draws
        draws[:, drawn] = known
    result = pd.DataFrame(draws.T, table.index, [f"sim_{place + 1}" for place in range(nsim)])
    return _as_response(fit, result, weights) if name == "binomial" else result


def _as_response(fit: Regression, successes: pd.DataFrame, trials: Floats) -> pd.DataFrame:
    response = fit.frame.schema.response
    assert response is not None
    if response.width == 2:
        names = [name or place for place, name in enumerate(response.names or ("", ""), 1)]
        counts = np.stack([successes, trials[:, None] - successes.to_numpy()], axis=-1)
        columns = pd.MultiIndex.from_product([successes.columns, names])
        table = pd.DataFrame(counts.reshape(len(trials), -1), successes.index, columns)
        return table.astype(successes.dtypes.iloc[0])
    if not np.isin(trials[~np.isnan(trials)], 1).all():
        return successes.div(trials, axis=0)
    if response.levels is None or response.is_logical:
        return successes
    codes = successes.fillna(-1).astype(int)
    kinds = {name: pd.Categorical.from_codes(codes[name], response.levels[:2]) for name in codes}
    return pd.DataFrame(kinds, successes.index)
