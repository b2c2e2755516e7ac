"""Minimising a criterion along R's path, then checking the end point and its Hessian."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack

from rmle.arrays import Floats, Mask
from rmle.optimizers.methods import difference_hessian, search
from rmle.optimizers.problem import Control, NonFiniteDifference, Search
from rmle.timeseries.orders import Orders
from rmle.timeseries.polynomials import invertible

# R's estimates and standard errors stand unless they are off by this share of a standard error.
_TOLERATED = 0.01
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
        whole = self._whole(working)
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

    criterion: Callable[[Floats], float]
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
        found = self.descend(working)
        working, code = parameters.made_invertible(found.par), found.convergence
        local = self._quadratic(working)
        for _ in range(_MOST_RESTARTS if self.insist else 0):
            if local.is_minimum(nobs):
                break
            further, code = self._go_on(working, local)
            if nobs * (local.value - self.objective(further)) < _TOLERATED**2 / 2:
                break
            working = parameters.made_invertible(further)
            local = self._quadratic(working)
        if self.insist and local.is_minimum(nobs):
            code = 0
        jacobian = parameters.jacobian(working)
        covariance = jacobian @ self._inverse_hessian(working, local) @ jacobian.T / nobs
        return Minimum(parameters.coefficients(working), covariance, local.value, code)

    def _go_on(self, working: Floats, local: _Quadratic) -> tuple[Floats, int]:
        """Search again, along axes in which the criterion curves alike."""
        axes = np.diag(local.scales)
        if np.isfinite(local.hessian).all():
            curvatures, directions = np.linalg.eigh(local.hessian)
            axes = axes @ directions / np.sqrt(np.maximum(np.abs(curvatures), 1e-3))

        def objective(step: Floats) -> float:
            # The stopping rule is relative, so the criterion's size must not depend on units.
            return self.objective(working + axes @ step) - local.value + 1

        control = Control(ndeps=1e-5, reltol=1e-12, maxit=200)
        try:
            found = search("BFGS", objective, np.zeros(len(working)), control)
        except NonFiniteDifference:
            return working, 1
        return working + axes @ found.par, found.convergence

    def _inverse_hessian(self, working: Floats, local: _Quadratic) -> Floats:
        """R's, unless its fixed steps suit the scale of a coefficient so badly that it is off."""
        units = np.outer(local.scales, local.scales)
        try:
            rough = _inverse(difference_hessian(self.objective, working, self.control) * units)
        except NonFiniteDifference:
            return local.inverse * units
        agree = np.abs(np.sqrt(np.diag(rough) / np.diag(local.inverse)) - 1) <= _TOLERATED
        return units * (rough if agree.all() or not local.curves_upward else local.inverse)

    def _quadratic(self, working: Floats) -> _Quadratic:
        """Differences whose steps are set by the curvature, whatever the units."""
        value, size = self.objective(working), len(working)

        def sides(steps: Floats) -> Floats:
            return np.array(
                [[self.objective(working + s * step) for step in steps] for s in (1, -1)]
            )

        guess = np.full(size, self.control.parscale, dtype=float)
        curvatures = (sides(np.diag(1e-4 * guess)).sum(axis=0) - 2 * value) / 1e-8
        scales = guess / np.sqrt(np.clip(np.nan_to_num(np.abs(curvatures), nan=1e8), 1e-2, 1e8))
        steps = np.diag(1e-3 * scales)
        above, below = sides(steps)
        rises = above + below - 2 * value
        hessian = np.diag(rises)
        for i in range(1, size):
            both = sides(steps[i] + steps[:i]).sum(axis=0) - 2 * value
            hessian[i, :i] = hessian[:i, i] = (both - rises[i] - rises[:i]) / 2
        hessian /= 1e-6
        return _Quadratic(scales, value, (above - below) / 2e-3, hessian, _inverse(hessian))


@dataclass(frozen=True)
class _Quadratic:
    """The criterion near a point, as a function of the step divided by `scales`."""

    scales: Floats
    value: float
    gradient: Floats
    hessian: Floats
    inverse: Floats

    @property
    def curves_upward(self) -> bool:
        return bool(np.isfinite(self.inverse).all() and not lapack.dpotrf(self.hessian)[1])

    def is_minimum(self, nobs: int) -> bool:
        """Whether Newton's step is negligible beside the standard errors."""
        errors = np.sqrt(np.diag(self.inverse) / nobs)
        step = self.inverse @ self.gradient
        return self.curves_upward and bool((np.abs(step) <= _TOLERATED * errors).all())


def _inverse(matrix: Floats) -> Floats:
    _, _, inverse, singular = lapack.dgesv(matrix, np.eye(len(matrix)))
    return np.full_like(matrix, math.nan) if singular else inverse
