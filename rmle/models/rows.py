"""What a fit says about each row of a block: means, weights and residuals."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rmle.arrays import Floats
from rmle.engine.layout import Layout, Spread
from rmle.engine.observations import Block
from rmle.engine.problem import starting_eta
from rmle.engine.solve import Solution
from rmle.families.family import Family

_COMBINATIONS_AT_ONCE = 32


@dataclass(frozen=True, slots=True)
class Predictor:
    family: Family
    spread: Spread
    weights_at: Spread | None

    @classmethod
    def of(cls, family: Family, layout: Layout, solution: Solution) -> Predictor:
        earlier = None if solution.weights_at is None else layout.spread(solution.weights_at)
        return cls(family, layout.spread(solution.coefficients), earlier)

    def __call__(self, block: Block) -> FittedRows:
        eta = block.eta(self.spread)
        return FittedRows(self, block, eta, self.family.link_functions.linkinv(eta))


@dataclass(frozen=True, slots=True)
class FittedRows:
    predictor: Predictor
    block: Block
    eta: Floats
    mu: Floats

    @property
    def y(self) -> Floats:
        return self.block.outcome.y

    def prior_weights(self) -> Floats:
        return self.block.prior_weights()

    def working_weights(self) -> Floats:
        """Those of the last step, which as in R were worked out before it was taken."""
        family, earlier, eta = self.predictor.family, self.predictor.weights_at, self.eta
        if not family.has_constant_weights:
            eta = starting_eta(family, self.block) if earlier is None else self.block.eta(earlier)
        weights, _ = family.working(self.block.outcome, eta, family.link_functions.linkinv(eta))
        return np.broadcast_to(weights, len(eta))

    def response_residuals(self) -> Floats:
        return self.y - self.mu

    def working_residuals(self) -> Floats:
        return (self.y - self.mu) / self.predictor.family.link_functions.mu_eta(self.eta)

    def pearson_residuals(self) -> Floats:
        variance = self.predictor.family.variance_functions.function(self.mu)
        return (self.y - self.mu) * np.sqrt(self.prior_weights() / variance)

    def deviance_residuals(self) -> Floats:
        deviances = self.predictor.family.variance_functions.unit_deviance(self.y, self.mu)
        sizes = np.sqrt(np.maximum(deviances * self.prior_weights(), 0))
        return np.where(self.y > self.mu, sizes, -sizes) + 0.0


def squared_lengths(block: Block, spread: Spread) -> Floats:
    """For each row x, the sum of (a · x)² over the combinations a in `spread`.

    With the spread of `Triangle.root().T`, that is x'(X'WX)⁻¹x.
    """
    total = np.zeros(len(block))
    for start in range(0, len(spread[0]), _COMBINATIONS_AT_ONCE):
        values = block.x.times([each[start : start + _COMBINATIONS_AT_ONCE] for each in spread])
        total += np.einsum("ij,ij->j", values, values)
    return total
