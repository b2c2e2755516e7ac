"""Minus a log-likelihood near a point, by differences measured in standard errors."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from rmle.arrays import Floats
from rmle.optimizers.problem import Objective

# R's estimates and standard errors stand unless they are off by this share of a standard error.
TOLERATED = 0.01
_STEP = 0.005


@dataclass(frozen=True)
class Quadratic:
    """The value and derivatives of `function(point + axes @ step)` at a step of zero."""

    function: Objective
    point: Floats
    axes: Floats
    value: float
    gradient: Floats
    hessian: Floats

    @cached_property
    def covariance(self) -> Floats:
        return self.axes @ inverse(self.hessian) @ self.axes.T

    @property
    def curves_upward(self) -> bool:
        return bool(np.isfinite(self.covariance).all() and not lapack.dpotrf(self.hessian)[1])

    def is_minimum(self) -> bool:
        """Whether Newton's step is negligible beside the standard errors."""
        step = self.axes @ inverse(self.hessian) @ self.gradient
        small = step**2 <= TOLERATED**2 * np.diag(self.covariance)
        return self.curves_upward and bool(small.all())

    def confirms(self, covariance: Floats) -> bool:
        """Whether another estimate gives much the same standard errors."""
        ratios = np.sqrt(np.diag(covariance) / np.diag(self.covariance))
        return bool((np.abs(ratios - 1) <= TOLERATED).all())

    def even_axes(self) -> Floats:
        """Axes along which the estimates are about uncorrelated, each one standard error long."""
        if not np.isfinite(self.hessian).all():
            return self.axes / 10
        curvatures, directions = np.linalg.eigh(self.hessian)
        return self.axes @ directions / np.sqrt(np.maximum(np.abs(curvatures), 1e-4))

    def refined(self) -> Quadratic:
        """The same along `even_axes`, where nearly cancelling roots do not magnify the errors."""
        return _differences(self.function, self.point, self.value, self.even_axes())


def quadratic(function: Objective, point: Floats, scales: Floats) -> Quadratic:
    """The first estimate, along each parameter. `scales` are their sizes, to within 1e4."""
    value = function(point)
    rises = _both_sides(function, point, np.diag(1e-4 * scales)).sum(axis=0) - 2 * value
    curvatures = np.clip(np.nan_to_num(np.abs(rises), nan=1) / 1e-8, 1, 1e10)
    return _differences(function, point, value, np.diag(scales / np.sqrt(curvatures)))


def _differences(function: Objective, point: Floats, value: float, axes: Floats) -> Quadratic:
    steps = _STEP * axes.T
    above, below = _both_sides(function, point, steps)
    rises = above + below - 2 * value
    hessian = np.diag(rises)
    for i in range(1, len(point)):
        joint = _both_sides(function, point, steps[i] + steps[:i]).sum(axis=0) - 2 * value
        hessian[i, :i] = hessian[:i, i] = (joint - rises[i] - rises[:i]) / 2
    gradient = (above - below) / (2 * _STEP)
    return Quadratic(function, point, axes, value, gradient, hessian / _STEP**2)


def _both_sides(function: Objective, point: Floats, steps: Floats) -> Floats:
    return np.array([[function(point + sign * step) for step in steps] for sign in (1, -1)])


def inverse(matrix: Floats) -> Floats:
    """The inverse, or NaN where there is none."""
    _, _, solution, singular = lapack.dgesv(matrix, np.eye(len(matrix)))
    return np.full_like(matrix, np.nan) if singular else solution
