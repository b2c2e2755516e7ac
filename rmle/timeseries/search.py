"""Minimising a criterion along R's path, then checking the end point and its Hessian."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from rmle.arrays import Floats, Mask
from rmle.optimizers.methods import difference_hessian, search
from rmle.optimizers.problem import Control, NonFiniteDifference, Search
from rmle.timeseries.curvature import TOLERATED, Quadratic, inverse, quadratic
from rmle.timeseries.objectives import ConditionalSquares, ExactLikelihood
from rmle.timeseries.orders import Orders
from rmle.timeseries.polynomials import invertible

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
        scales = np.full(len(working), self.control.parscale, dtype=float)
        local = quadratic(minus_loglik, working, scales)
        for _ in range(_MOST_RESTARTS if self.insist else 0):
            if local.is_minimum() or (local := local.refined()).is_minimum():
                code = 0
                break
            further, further_code = _go_on(local)
            gain = local.value - minus_loglik(further)
            if gain < TOLERATED**2 / 2 or self._runs_away(further):
                break
            working, code = parameters.made_invertible(further), further_code
            local = quadratic(minus_loglik, working, scales)
        jacobian = parameters.jacobian(working)
        covariance = jacobian @ self._covariance(local) @ jacobian.T
        return Minimum(parameters.coefficients(working), covariance, local.value / nobs, code)

    def _runs_away(self, working: Floats) -> bool:
        """Conditional squares have no minimum to seek once a moving average is not invertible."""
        orders, coefficients = self.parameters.orders, self.parameters.coefficients(working)
        return isinstance(self.criterion, ConditionalSquares) and any(
            orders.growth(coefficients, part) > 1 for part in ("ma", "sma")
        )

    def _covariance(self, local: Quadratic) -> Floats:
        """R's, unless its fixed steps suit the scale of a coefficient so badly that it is off."""
        try:
            rough = inverse(difference_hessian(local.function, local.point, self.control))
        except NonFiniteDifference:
            return local.refined().covariance
        if local.confirms(rough) or (local := local.refined()).confirms(rough):
            return rough
        return local.covariance if local.curves_upward else rough


def _go_on(local: Quadratic) -> tuple[Floats, int]:
    """Search again, along axes in which the function curves alike."""
    axes = local.even_axes()

    def objective(step: Floats) -> float:
        # The stopping rule is relative, so the function's size must not depend on units.
        return local.function(local.point + axes @ step) - local.value + 1

    try:
        found = search("BFGS", objective, np.zeros(len(axes)), Control(reltol=1e-9, maxit=200))
    except NonFiniteDifference:
        return local.point, 1
    return local.point + axes @ found.par, found.convergence
