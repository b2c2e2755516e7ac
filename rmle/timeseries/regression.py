"""The regression part of an ARIMA model: its checks, starting values and working basis."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rmle.arrays import Floats
from rmle.timeseries.objectives import Sample
from rmle.timeseries.polynomials import apply

# What is left of a column, as a share of its size, when only rounding error is left.
_ROUNDING = 1e-13
# From this many innovations away from zero, R's prior for the first values bends the fit.
_FAR_LEVEL = 1e4


@dataclass(frozen=True)
class LeastSquares:
    """The regression that ignores autocorrelation."""

    coefficients: Floats
    errors: Floats
    deviation: float


def least_squares(
    sample: Sample, delta: Floats, names: Sequence[str], basis: Floats
) -> LeastSquares:
    """Regress the differenced series on the differenced regressors, turned by `basis`."""
    columns, count = np.column_stack([sample.regressors, sample.x]), len(names)
    sizes = np.sqrt(np.mean(columns**2, axis=0))
    for name, size, column in zip([*names, "x"], sizes, columns.T):
        if not 0 < size < np.inf and column.any():
            raise ValueError(f"'{name}' is too large or too small to square; change its units")
    complete = apply(np.abs(delta), sample.missing.astype(float)) == 0
    complete[: len(delta) - 1] = False
    if complete.sum() > count:
        columns = np.column_stack([apply(delta, column) for column in columns.T])[complete]
    else:
        columns = columns[~sample.missing]
    triangle = np.asarray(np.linalg.qr(columns, mode="r"))
    left = np.abs(np.diag(triangle)) / np.sqrt(len(columns))
    for spent in np.flatnonzero(left <= _ROUNDING * sizes).tolist():
        differenced = ", once differenced," if len(delta) > 1 else ""
        if spent == count:
            raise ValueError(
                f"'x'{differenced} is constant or is fitted exactly by its regressors, "
                "so there is no variation left to model"
            )
        raise ValueError(
            f"the regressor '{names[spent]}'{differenced} is constant or a combination of "
            "earlier ones; drop it from 'xreg'"
        )
    inverse = basis.T @ np.linalg.inv(triangle[:-1, :-1])
    deviation = abs(triangle[-1, -1]) / np.sqrt(len(columns) - count)
    errors = deviation * np.sqrt(np.sum(inverse**2, axis=1))
    return LeastSquares(inverse @ triangle[:-1, -1], errors, deviation)


def principal_axes(sample: Sample) -> Floats:
    """The rotation that makes the regressors orthogonal, in which R's search moves."""
    return np.linalg.svd(sample.regressors, full_matrices=False)[2].T


def recentred(sample: Sample, beta: Floats, deviation: float) -> tuple[Sample, Floats]:
    """A series that will be differenced, less its first row if it lies far from zero; that row.

    Differencing should make the level irrelevant, but R's prior for the first values is centred
    at zero with a finite variance, so in R adding a large constant changes the estimates.
    """
    first = int(np.argmin(sample.missing))
    origin = np.append(sample.x[first], sample.regressors[first])
    if abs(origin[0] - origin[1:] @ beta) < _FAR_LEVEL * deviation:
        return sample, np.zeros_like(origin)
    shifted = np.column_stack([sample.x, sample.regressors]) - origin
    return Sample(shifted[:, 0].copy(), shifted[:, 1:], sample.missing), origin
