"""Minimising a criterion along R's path, then checking the end point and its Hessian."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack

from rmle.arrays import Floats, Mask
from rmle.optimizers.curvature import (
    BEND,
    Quadratic,
    dependable_hessian,
    fit_quadratic,
)
from rmle.optimizers.methods import difference_hessian, search
from rmle.optimizers.problem import Control, NonFiniteDifference, Objective, Search
from rmle.timeseries.objectives import ConditionalSquares, ExactLikelihood
from rmle.timeseries.orders import Orders
from rmle.timeseries.polynomials import invertible

# R's estimates stand unless they are off by this share of a standard error.
_TOLERATED = 0.01
# The second difference of a log-likelihood over half of that step.
_BEND = (_TOLERATED / 2) ** 2
_MOST_RESTARTS = 4
_JACOBIAN_STEP = 1e-3


@dataclass(frozen=True)
class Parameters:
    """The map from the numbers that the optimiser moves to the whole vector of coefficients."""

    orders: Orders
    fixed: Floats
    free: Mask
    transformed: bool

    def coefficients(self, working: Floats) -> Floats:
        whole = self._whole(working)
        return self.orders.constrained(whole) if self.transformed else whole

    def working(self, coefficients: Floats) -> Floats:
        whole = self.orders.unconstrained(coefficients) if self.transformed else coefficients
        return self.made_invertible(whole[self.free])

    def made_invertible(self, working: Floats) -> Floats:
        """The same model, with each moving average that is wholly free in invertible form."""
        whole = self._whole(working).copy()
        for part in (self.orders.parts["ma"], self.orders.parts["sma"]):
            if self.transformed and part.stop > part.start and self.free[part].all():
                whole[part] = invertible(whole[part])
        return whole[self.free]

    def jacobian(self, working: Floats) -> Floats:
        """The derivatives of the free coefficients.

        R's standard errors show the bias of a forward difference in their fourth digit.
        """
        jacobian, base = np.eye(len(working)), self.coefficients(working)
        places = np.cumsum(self.free) - 1
        for part in self.orders.ar_parts if self.transformed else ():
            for place in places[part]:
                moved = working.copy()
                moved[place] += _JACOBIAN_STEP
                jacobian[:, place] = (self.coefficients(moved) - base)[self.free] / _JACOBIAN_STEP
        return jacobian

    def _whole(self, working: Floats) -> Floats:
        if len(working) == len(self.fixed):
            return working
        whole = self.fixed.copy()
        whole[self.free] = working
        return whole


@dataclass(frozen=True)
class Minimum:
    """All coefficients, the covariance of the free ones, the criterion and `optim`'s code."""

    coefficients: Floats
    covariance: Floats
    value: float
    code: int


@dataclass(frozen=True)
class Minimiser:
    """A criterion with its parameters and settings. `insist` goes on where R stops short."""

    criterion: ConditionalSquares | ExactLikelihood
    parameters: Parameters
    method: str
    control: Control
    insist: bool

    def objective(self, working: Floats) -> float:
        return self.criterion(self.parameters.coefficients(working))

    def descend(self, working: Floats) -> Search:
        """R's search, with shorter differences if R's own reach out of the stationary region."""
        try:
            return search(self.method, self.objective, working, self.control)
        except NonFiniteDifference:
            return search(self.method, self.objective, working, replace(self.control, ndeps=1e-7))

    def minimum(self, start: Floats, nobs: int) -> Minimum:
        """The estimates, from coefficients `start` at which the criterion is finite."""
        parameters = self.parameters
        working = parameters.working(start)
        if not len(working):
            return Minimum(start, np.empty((0, 0)), self.criterion(start), 0)

        def minus_loglik(point: Floats) -> float:
            return nobs * self.objective(point)

        found = self.descend(working)
        working, code = parameters.made_invertible(found.par), found.convergence
        scales = np.full(len(working), self.control.parscale)
        variances = np.full(len(working), np.nan)
        for _ in range(_MOST_RESTARTS if self.insist else 0):
            value, steps = minus_loglik(working), np.diag(scales * np.sqrt(_BEND / nobs))
            local = fit_quadratic(minus_loglik, working, value, steps, _BEND)
            step, spread = _newton(local)
            if (step**2 <= _TOLERATED**2 * spread).all():
                variances, code = spread, 0
                break
            further = _go_on(_levelled(minus_loglik, working, 1), working, local)
            if 1 - further.value < _TOLERATED**2 / 2 or self._runs_away(further.par):
                break
            working, code = parameters.made_invertible(further.par), further.convergence
        jacobian = parameters.jacobian(working)
        covariance = jacobian @ _covariance(minus_loglik, working, self.control, variances)
        return Minimum(
            parameters.coefficients(working), covariance @ jacobian.T, self.objective(working), code
        )

    def _runs_away(self, working: Floats) -> bool:
        """Conditional squares have no minimum to seek once a moving average is not invertible."""
        orders, coefficients = self.parameters.orders, self.parameters.coefficients(working)
        return isinstance(self.criterion, ConditionalSquares) and any(
            orders.growth(coefficients, part) > 1 for part in ("ma", "sma")
        )


def _levelled(function: Objective, point: Floats, level: float) -> Objective:
    """`function`, shifted to be `level` at `point`.

    Steps and stopping rules are relative to a function's size, which would depend on units.
    """
    shift = function(point) - level
    return lambda other: function(other) - shift


def _newton(local: Quadratic) -> tuple[Floats, Floats]:
    """Newton's step and the variances of the estimates; NaN where there is no minimum."""
    curvatures, directions = local.spectrum()
    directions = directions / np.sqrt(curvatures)
    axes = local.basis @ directions
    return -axes @ (local.slopes @ directions), np.sum(axes**2, axis=1)


def _covariance(function: Objective, point: Floats, control: Control, variances: Floats) -> Floats:
    """R's covariance, unless its fixed steps suit the scale of a coefficient too badly.

    Agreement with `variances`, from other steps, settles that without further work.
    """
    try:
        rough = difference_hessian(function, point, control)
    except NonFiniteDifference:
        rough = np.full((len(point), len(point)), np.nan)
    covariance = _inverse(rough)
    if (np.abs(np.sqrt(np.diag(covariance) / variances) - 1) <= _TOLERATED).all():
        return covariance
    return _inverse(dependable_hessian(_levelled(function, point, _BEND / BEND), point, rough))


def _go_on(function: Objective, point: Floats, local: Quadratic) -> Search:
    """Search again, along uncorrelated axes that are each a standard error long."""
    curvatures, directions = local.spectrum()
    axes = local.basis @ directions / np.sqrt(np.maximum(np.abs(curvatures), 1e-4))
    control = Control(reltol=1e-9, maxit=200)

    def along(step: Floats) -> float:
        return function(point + axes @ step)

    # At a saddle there is no slope to follow, so the search starts a little way down it.
    start = min(np.zeros(len(point)), np.where(curvatures < 0, 0.1, 0.0), key=along)
    try:
        found = search("BFGS", along, start, control)
    except NonFiniteDifference:
        return Search(point, function(point), None, None, 1)
    return replace(found, par=point + axes @ found.par)


def _inverse(matrix: Floats) -> Floats:
    """The inverse, or NaN where there is none."""
    _, _, solution, singular = lapack.dgesv(matrix, np.eye(len(matrix)))
    return np.full_like(matrix, np.nan) if singular else solution
