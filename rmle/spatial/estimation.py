"""Maximum likelihood for the spatial lag and error models (Ord 1975; Anselin 1988)."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg

from rmle.arrays import Floats
from rmle.conditions import warn
from rmle.optimizers.brent import brent_minimum
from rmle.spatial.operators import Operator, eigenvalue_bound, limit

# What is left of the response, as a share of its size, when only rounding error is left.
_ROUNDING = 1e-13
# The share of the interval within which an estimate counts as being at its end.
_EDGE = 1e-6


@dataclass(frozen=True)
class Estimate:
    """A fit in arrays. `covariance` has the spatial coefficient first, and then `beta`.

    `spread` is the mean diagonal of W (I - ρW)⁻¹, and `ols_loglik` the likelihood at ρ = 0.
    """

    rho: float
    beta: Floats
    covariance: Floats
    residuals: Floats
    s2: float
    loglik: float
    ols_loglik: float
    interval: tuple[float, float]
    spread: float


def estimate(
    X: Floats,
    y: Floats,
    operator: Operator,
    in_errors: bool,
    interval: tuple[float, float] | None,
    tolerance: float,
) -> Estimate:
    """Fit y = ρWy + Xβ + e or, `in_errors`, y = Xβ + u with u = ρWu + e. X has full rank."""
    n, k = X.shape
    columns = np.column_stack([X, y])
    lagged = operator.matrix @ (columns if in_errors else y[:, None])
    # One triangle stands for all the rows, whatever ρ is.
    reduced = _triangle(np.column_stack([columns, lagged]))

    def filtered(rho: float) -> Floats:
        result = reduced[:, : k + 1].copy()
        result[:, -lagged.shape[1] :] -= rho * reduced[:, k + 1 :]
        return _triangle(result)

    def loglik(rho: float) -> float:
        left = abs(float(filtered(rho)[k, k]))
        if left <= _ROUNDING * size:
            raise ValueError("the response is fitted exactly, so the likelihood has no maximum")
        return normal_loglik(left**2, n) + (operator.log_determinant(rho) if rho else 0)

    size = linalg.norm(y)
    ols_loglik = loglik(0)
    rho, interval = _maximise(loglik, operator, interval, tolerance)
    triangle = filtered(rho)
    inverse = np.linalg.inv(triangle[:k, :k])
    beta, s2 = inverse @ triangle[:k, k], float(triangle[k, k] ** 2) / n
    combination = np.append(-beta, 1)
    residuals = columns @ combination - rho * lagged @ combination[-lagged.shape[1] :]

    # The information matrix is inverted by blocks, so the columns' units do no harm.
    traces = operator.traces(rho)
    information = traces.quadratic - 2 * traces.linear**2 / n
    shared: Any = np.zeros(k)
    if not in_errors:
        signal = operator.matrix @ operator.solve(rho, X @ beta)
        regression = _triangle(np.column_stack([X, signal]))
        shared = np.linalg.solve(regression[:k, :k], regression[:k, k])
        information += regression[k, k] ** 2 / s2
    moves = np.append(1, -shared)
    covariance = np.outer(moves, moves) / information
    covariance[1:, 1:] += s2 * inverse @ inverse.T
    return Estimate(
        rho, beta, covariance, residuals, s2, loglik(rho), ols_loglik, interval, traces.linear / n
    )


def normal_loglik(sum_of_squares: float, n: int) -> float:
    return -n / 2 * (math.log(2 * math.pi * sum_of_squares / n) + 1)


def _triangle(columns: Floats) -> Floats:
    return np.asarray(np.linalg.qr(columns, mode="r"))


def _maximise(
    loglik: Callable[[float], float],
    operator: Operator,
    wanted: tuple[float, float] | None,
    tolerance: float,
) -> tuple[float, tuple[float, float]]:
    """The best ρ for which I - ρW stays invertible, and the interval that was searched."""
    upper = limit(operator, 1)

    def best(low: float, high: float) -> float:
        return brent_minimum(lambda rho: -loglik(rho), low, high, tolerance * upper)

    if wanted is None and operator.eigenvalues is None:
        # The lowest eigenvalue is slow to find, and seldom matters.
        lower = -upper if operator.matrix.min() >= 0 else -1 / eigenvalue_bound(operator)
        rho = best(lower, upper)
        if min(rho - lower, upper - rho) > _EDGE * (upper - lower):
            return rho, (lower, upper)
    valid = limit(operator, -1), upper
    low, high = valid if wanted is None else (max(wanted[0], valid[0]), min(wanted[1], valid[1]))
    if low >= high:
        raise ValueError(
            f"'interval' {list(wanted or ())} lies outside the range that these weights allow, "
            f"{valid[0]:.4g} to {valid[1]:.4g}"
        )
    rho = best(low, high)
    if min(rho - low, high - rho) <= _EDGE * (high - low):
        warn(
            f"the spatial coefficient is on the boundary of its interval, {low:.4g} to {high:.4g}, "
            "where its standard error and tests do not hold"
        )
    return rho, (low, high)
