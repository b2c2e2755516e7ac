"""The maximum-likelihood estimate of the negative binomial's θ at given means."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from rmle.arrays import Floats
from rmle.engine.observations import Block, Observations
from rmle.models.rows import Predictor
from rmle.optimizers.brent import brent_root
from rmle.sources.threads import add

# MASS stops at a step this small, and prints ten digits of where it stopped.
_SMALL_STEP = np.finfo(float).eps ** 0.25
_NEWTON_STEPS = 24
# Beyond these, the likelihood cannot be told from its limit in double precision.
_LEAST, _GREATEST = 1e-10, 1e10
_LARGEST_TALLIED_COUNT = 10_000


class Theta(NamedTuple):
    """If θ `is_infinite`, then `value` is only where the iteration stopped."""

    value: float
    error: float
    is_infinite: bool = False


@dataclass(frozen=True, slots=True)
class ThetaLikelihood:
    observations: Observations
    predictor: Predictor

    def maximum(self) -> Theta:
        """Newton's method from the moment estimate, as in MASS, and a bracket where that fails."""
        weight, spread, excess = self.observations.fold(partial(_moments, self.predictor), add)
        theta, information = min(weight / spread, _GREATEST), math.nan
        for _ in range(_NEWTON_STEPS):
            score, information = self.derivatives(theta)
            step = score / information
            if not _LEAST < abs(theta + step) < _GREATEST:
                break
            if abs(step) <= min(_SMALL_STEP, 0.01 * theta) and information > 0 and score:
                return Theta(theta + step, information**-0.5)
            theta = abs(theta + step)
        # `excess` is twice the slope of the likelihood in 1/θ at 0, which is the Poisson model.
        if excess <= 0:
            return Theta(theta, information**-0.5 if information > 0 else math.inf, True)
        return self._bracketed(min(max(weight / spread, _LEAST), _GREATEST))

    def _bracketed(self, start: float) -> Theta:
        def score(log_theta: float) -> float:
            return float(self.derivatives(math.exp(log_theta))[0])

        near = far = math.log(start)
        at_near = at_far = score(near)
        while at_near * at_far > 0:
            near, at_near, far = far, at_far, far + math.copysign(1, at_far)
            if not _LEAST < math.exp(far) < _GREATEST:
                return Theta(math.exp(near), math.inf, far > near)
            at_far = score(far)
        theta = math.exp(brent_root(score, (near, far), (at_near, at_far), 1e-12, 100).location)
        return Theta(theta, self.derivatives(theta)[1] ** -0.5)

    def derivatives(self, theta: float) -> Floats:
        """The score and the observed information of θ."""
        return self.observations.fold(partial(_derivatives, self.predictor, theta), add)


def _moments(predictor: Predictor, block: Block) -> Floats:
    y, mu, weights = block.outcome.y, predictor(block).mu, block.prior_weights()
    squares = np.square(y - mu)
    return np.array([weights.sum(), weights @ (squares / mu / mu), weights @ (squares - y)])


def _derivatives(predictor: Predictor, theta: float, block: Block) -> Floats:
    y, mu, weights = block.outcome.y, predictor(block).mu, block.prior_weights()
    inverse = 1 / (mu + theta)
    gap = (mu - y) * inverse
    score = weights @ (gap - np.log1p(mu / theta))
    information = weights @ ((gap - mu / theta) * inverse)
    first, second = _gamma_sums(theta, y, weights)
    return np.array([score + first, information + second])


def _gamma_sums(theta: float, y: Floats, weights: Floats) -> tuple[float, float]:
    """The weighted sums of ψ(θ + y) - ψ(θ) and of ψ'(θ) - ψ'(θ + y)."""
    if y.max() <= _LARGEST_TALLIED_COUNT and ((counts := y.astype(np.intp)) == y).all():
        # For whole counts these are sums of 1/(θ + j) and its square, j < y, so nothing cancels.
        exceeding = np.bincount(counts, weights)[:0:-1].cumsum()[::-1]
        inverse = 1 / (theta + np.arange(len(exceeding)))
        return exceeding @ inverse, exceeding @ np.square(inverse)
    first = special.digamma(theta + y) - special.digamma(theta)
    return weights @ first, weights @ (special.zeta(2, theta) - special.zeta(2, theta + y))
