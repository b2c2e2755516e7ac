"""Estimating an ARIMA model from checked arrays."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from rmle.arrays import Floats
from rmle.conditions import warn
from rmle.optimizers.problem import Control, NonFiniteDifference
from rmle.timeseries.innovations import informative
from rmle.timeseries.objectives import ConditionalSquares, ExactLikelihood, Sample
from rmle.timeseries.orders import Orders
from rmle.timeseries.regression import least_squares, principal_axes, recentred
from rmle.timeseries.search import Minimiser, Parameters

_AR_PARTS = {"ar": "AR part", "sar": "seasonal AR part"}
# About the upper 0.5% point of n (root - 1) for a random walk (the Dickey-Fuller distribution).
_EXPLOSIVE = 1.5
# The band of the covariance matrix takes 8 bytes for each time and lag.
_MOST_BAND_ENTRIES = 2**28


@dataclass(frozen=True)
class Settings:
    """The arguments of `arima` that steer the fit. `fixed` and `init` are NaN where not given."""

    method: str
    fixed: Floats
    init: Floats
    transform: bool
    n_cond: int
    kappa: float
    optim_method: str
    control: Control
    own_parscale: bool
    insist: bool


@dataclass(frozen=True)
class Estimate:
    """A fit in arrays. `origin` is the row taken from the series and regressors beforehand."""

    coefficients: Floats
    covariance: Floats
    sigma2: float
    loglik: float
    residuals: Floats
    errors: Floats
    origin: Floats
    nobs: int
    n_cond: int
    code: int


def estimate(sample: Sample, orders: Orders, names: Sequence[str], settings: Settings) -> Estimate:
    """Fit by R's method, from R's starting values. `names` are those of the regressors."""
    free, size = np.isnan(settings.fixed), orders.size
    nobs = int(informative(sample.missing, orders.delta).sum())
    check_length(orders, len(sample.x), nobs, int(free.sum()))
    basis = principal_axes(sample) if len(names) > 1 and free[size:].all() else np.eye(len(names))
    ordinary = least_squares(sample, orders.delta, names, basis)
    origin = np.zeros(len(names) + 1)
    if orders.differenced_lags:
        sample, origin = recentred(sample, basis @ ordinary.coefficients, ordinary.deviation)
    turned = replace(sample, regressors=sample.regressors @ basis)
    rotation = np.eye(len(free))
    rotation[size:, size:] = basis

    start = np.append(np.zeros(size), basis @ ordinary.coefficients)
    for given in (settings.init, settings.fixed):
        start = np.where(np.isnan(given), start, given)
    start = rotation.T @ start
    if not settings.own_parscale:
        scales = np.append(np.ones(size), 10 * ordinary.errors)[free]
        settings = replace(settings, control=replace(settings.control, parscale=scales))

    n_cond = orders.differenced_lags + max(settings.n_cond, orders.ar_lags)
    criterion: ConditionalSquares | ExactLikelihood
    if settings.method == "CSS":
        criterion = _checked_squares(turned, orders, n_cond, int(free.sum()))
    else:
        if settings.method == "CSS-ML" and free.any() and not sample.missing.any():
            start = _start_by_squares(turned, orders, n_cond, start, settings)
        _check_stationary(orders, start)
        criterion, n_cond = ExactLikelihood(turned, orders, settings.kappa), 0
    if not math.isfinite(criterion(start)):
        raise ValueError("the likelihood is not finite at the start; change 'init' or 'fixed'")
    found = _minimiser(criterion, orders, settings).minimum(start, nobs)
    residuals, sigma2 = criterion.residuals(found.coefficients)
    coefficients, to_free = rotation @ found.coefficients, rotation[np.ix_(free, free)]
    return Estimate(
        coefficients=coefficients,
        covariance=to_free @ found.covariance @ to_free.T,
        sigma2=sigma2,
        loglik=-nobs * (found.value + 0.5 + 0.5 * math.log(2 * math.pi)),
        residuals=residuals,
        errors=np.where(sample.missing, np.nan, sample.errors(coefficients[size:])),
        origin=origin,
        nobs=nobs,
        n_cond=n_cond,
        code=found.code,
    )


def check_length(orders: Orders, length: int, nobs: int, estimated: int) -> None:
    """Refuse a series that cannot determine the model."""
    if nobs <= estimated:
        after = " after differencing" if orders.differenced_lags else ""
        raise ValueError(
            f"too few non-missing observations: 'x' has {max(nobs, 0)}{after}, and {orders} "
            f"needs at least {estimated + 1}. The series is too short; lower the order"
        )
    lag = max(orders.p, orders.q, max(orders.P, orders.Q) * orders.period)
    if estimated and lag >= length - orders.differenced_lags:
        raise ValueError(
            f"too few non-missing observations: {orders} has a coefficient at lag {lag}, and no "
            f"two of the {length - orders.differenced_lags} usable values of 'x' are that far "
            "apart. The series is too short; lower the order"
        )
    check_memory(orders, length)


def check_memory(orders: Orders, length: int) -> None:
    """Refuse a covariance matrix whose band would be too large."""
    if orders.band_width * length > _MOST_BAND_ENTRIES:
        raise ValueError(
            f"{orders} over {length} times would take more than 2 GB. Use fewer times, or model a "
            "long season with sine and cosine columns in 'xreg'"
        )


def _minimiser(
    criterion: ConditionalSquares | ExactLikelihood, orders: Orders, settings: Settings
) -> Minimiser:
    transform = settings.transform and isinstance(criterion, ExactLikelihood)
    parameters = Parameters(orders, settings.fixed, np.isnan(settings.fixed), transform)
    return Minimiser(
        criterion, parameters, settings.optim_method, settings.control, settings.insist
    )


def _checked_squares(
    sample: Sample, orders: Orders, n_cond: int, estimated: int
) -> ConditionalSquares:
    squares = ConditionalSquares(sample, orders, n_cond)
    if squares.wasted:
        raise ValueError(
            f'with MA terms, method="CSS" cannot get past a missing value, and would ignore the '
            f'{squares.wasted} observations after it; use method="ML"'
        )
    if squares.terms <= estimated:
        raise ValueError(
            f'too few non-missing observations: method="CSS" conditions on the first {n_cond}, '
            f'which leaves {squares.terms}. The series is too short; use method="ML"'
        )
    return squares


def _start_by_squares(
    sample: Sample, orders: Orders, n_cond: int, start: Floats, settings: Settings
) -> Floats:
    """The conditional estimates if they are fit to start from, and otherwise `start`."""
    squares = ConditionalSquares(sample, orders, n_cond)
    minimiser, found = _minimiser(squares, orders, settings), None
    working = minimiser.parameters.working(start)
    if squares.terms > len(working) and math.isfinite(squares(start)):
        with suppress(NonFiniteDifference):
            found = minimiser.descend(working)
    if found is None or found.convergence:
        return start
    conditional = minimiser.parameters.coefficients(found.par)
    for part, label in _AR_PARTS.items():
        growth = orders.growth(conditional, part)
        cycles = len(sample.x) / (orders.period if part == "sar" else 1)
        if growth > 1 + _EXPLOSIVE / cycles:
            raise ValueError(
                f"non-stationary {label} from CSS: it grows by a factor of {growth:.4g}. "
                'Difference the series or take its logarithm, or insist with method="ML"'
            )
        if growth >= 1:
            warn(
                f'non-stationary {label} from CSS, so the fit is that of method="ML"; '
                "the series may need differencing"
            )
            return start
    return conditional


def _check_stationary(orders: Orders, start: Floats) -> None:
    for part, label in _AR_PARTS.items():
        if start[orders.parts[part]].any() and orders.growth(start, part) >= 1:
            raise ValueError(
                f"non-stationary {label}: 'init' and 'fixed' start it at "
                f"{start[orders.parts[part]].tolist()}. Give stationary values, or difference"
            )
